"""Vitest. Its own listing leaves out skipped tests and cannot be asked for through a script, so the base is run."""

import re

from testguard.adapters.ecosystem import Part
from testguard.adapters.runner import Invocation, Place, Request
from testguard.ecosystems.javascript.runners.shared import JavaScriptRunner, selected_files
from testguard.ecosystems.javascript.runners.shared.kept import TYPES
from testguard.ecosystems.javascript.runners.shared.packages import Footprint
from testguard.ecosystems.javascript.runners.shared.scripts import Call


class Vitest(JavaScriptRunner):
    reporter = "vitest.mjs"
    cache = TYPES
    read_report = Part("testguard.ecosystems.javascript.reports.jest:read_jest")
    footprint = Footprint(
        runner="vitest",
        dependency="vitest",
        program=re.compile(r"vitest(\.mjs)? (?!(bench|list|related|init|typecheck) )"),
        default=Call(("vitest",), ("run",)),
        interactive=re.compile(r"watch|dev|-w|-u|--(watch|ui|open|update|changed)(=.*)?"),
    )

    def invocation(self, place: Place, request: Request) -> Invocation:
        arguments = [f"--reporter={name}" for name in ("default", "json", self.install_reporter(place, request))]
        if request.shard:
            arguments.append(f"--shard={request.shard}")
        arguments += (str(place.root / path) for path in selected_files(request))
        return Invocation(self.command(place, arguments))

    def can_reside(self, place: Place) -> bool:
        return True

    def order(self, place: Place, request: Request) -> object:
        return {
            "files": [str(place.root / path) for path in request.files or ()],
            "rewritten": [str(place.root / path) for path in request.rewritten],
        }


RUNNER = Vitest()
