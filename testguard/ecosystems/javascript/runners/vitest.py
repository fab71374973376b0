"""Vitest. Its own listing leaves out skipped tests and cannot be asked for through a script, so the base is run."""

import re
from pathlib import Path

from testguard.adapters.runner import Invocation, Place, Request
from testguard.ecosystems.javascript.reports.common import Locate
from testguard.ecosystems.javascript.reports.jest import read_jest
from testguard.ecosystems.javascript.runners.node import NodeRunner, selected_files
from testguard.ecosystems.javascript.runners.node.packages import Signs
from testguard.ecosystems.javascript.runners.node.scripts import Call
from testguard.model.cases import Report


class Vitest(NodeRunner):
    reporter = "vitest.mjs"
    signs = Signs(
        runner="vitest",
        dependency="vitest",
        config=re.compile(r"vitest\.(config|workspace|projects)\.\w+|vite\.config\.\w+"),
        program=re.compile(r"vitest(\.mjs)? (?!(bench|list|related|init|typecheck) )"),
        default=Call(("vitest",), ("run",)),
        interactive=re.compile(r"watch|dev|-w|-u|--(watch|ui|open|update|changed)(=.*)?"),
    )

    def invocation(self, place: Place, request: Request) -> Invocation:
        arguments = [f"--reporter={name}" for name in ("default", "json", self.install_reporter(request))]
        if request.shard:
            arguments.append(f"--shard={request.shard}")
        arguments += (str(place.root / path) for path in selected_files(request))
        return Invocation(self.command(place, arguments))

    def read_report(self, file: Path, locate: Locate) -> Report:
        return read_jest(file, locate=locate)


RUNNER = Vitest()
