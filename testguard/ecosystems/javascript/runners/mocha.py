"""Mocha. A listing would miss the tests that hooks add, so the base is run."""

import re

from testguard.adapters.runner import Invocation, Place, Request
from testguard.ecosystems.javascript.runners.shared import JavaScriptRunner
from testguard.ecosystems.javascript.runners.shared.packages import Footprint
from testguard.ecosystems.javascript.runners.shared.scripts import Call
from testguard.ecosystems.javascript.runners.shared.thresholds import without_thresholds


class Mocha(JavaScriptRunner):
    reporter = "mocha.cjs"
    selects_by_itself = True
    footprint = Footprint(
        runner="mocha",
        dependency="mocha",
        program=re.compile(r"(_|ts-)?mocha(\.js)? (?!init )"),
        default=Call(("mocha",), ()),
        interactive=re.compile(r"-w|--(watch|inspect(-brk)?)(=.*)?"),
        searches_everywhere=False,
    )

    def invocation(self, place: Place, request: Request) -> Invocation:
        command = self.command(place, ["--require", str(self.install_reporter(place, request)), "--no-watch"])
        return Invocation(without_thresholds(command) if request.is_partial else command)


RUNNER = Mocha()
