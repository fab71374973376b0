"""Node's own test runner. It cannot list tests, so the base is run."""

import json
import re
from pathlib import Path

from testguard.adapters.runner import Invocation, Place, Request
from testguard.ecosystems.javascript.runners.shared import JavaScriptRunner
from testguard.ecosystems.javascript.runners.shared.packages import Footprint
from testguard.ecosystems.javascript.runners.shared.scripts import OPTIONS, Call
from testguard.ecosystems.javascript.runners.shared.thresholds import without_thresholds

_INTERACTIVE = re.compile(r"--(watch|watch-preserve-output|test-update-snapshots|inspect(-brk)?(=.*)?)")


class NodeTest(JavaScriptRunner):
    reporter = "node.cjs"
    selects_by_itself = True
    unreached_help = (
        "make the command run node:test, on Node 20 or newer, and set NODE_OPTIONS only in the suite's `env`"
    )
    footprint = Footprint(
        runner="node",
        dependency="node:test",
        # After the name of a script, `--test` would be that script's option.
        program=re.compile(rf"(node|tsx) (?={OPTIONS}--test )|borp "),
        default=Call(("node",), ("--test",)),
        interactive=_INTERACTIVE,
    )

    def invocation(self, place: Place, request: Request) -> Invocation:
        """Node takes an option after a file's name for another file, so the command gets no arguments at all."""
        options = f"{_preloading(self.install_reporter(place, request))} {place.suite.env.get('NODE_OPTIONS', '')}"
        command = tuple(word for word in self.command(place, ()) if not _INTERACTIVE.fullmatch(word))
        command = without_thresholds(command) if request.is_partial else command
        return Invocation(command, env={"NODE_OPTIONS": options.strip()})


def _preloading(file: Path) -> str:
    return f"--require={json.dumps(str(file), ensure_ascii=False)}"


RUNNER = NodeTest()
