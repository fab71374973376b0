"""Playwright Test. It can list its tests without running them."""

import re

from testguard.adapters.ecosystem import Part
from testguard.adapters.runner import Invocation, Place, RawEvidence, Request
from testguard.ecosystems.javascript.runners.shared import REPORT, JavaScriptRunner, path_expression, selected_files
from testguard.ecosystems.javascript.runners.shared.packages import Footprint
from testguard.ecosystems.javascript.runners.shared.scripts import Call
from testguard.model.cases import Problem, Report, Trouble

_NO_BROWSER = re.compile(r"browserType\.launch\w*: .*(?:[Ee]xecutable doesn't exist|distribution .* is not found).*")


class Playwright(JavaScriptRunner):
    lists = True
    stale = (*JavaScriptRunner.stale, "test-results/", "playwright-report/", "blob-report/")
    reporter = "playwright.cjs"
    read_report = Part("testguard.ecosystems.javascript.reports.playwright:read_playwright")
    footprint = Footprint(
        runner="playwright",
        dependency="@playwright/test",
        program=re.compile(r"playwright test "),
        default=Call(("playwright", "test"), ()),
        interactive=re.compile(r"-[ux]|--(ui|headed|debug|update-snapshots|only-changed|last-failed)(=.*)?"),
    )

    def invocation(self, place: Place, request: Request) -> Invocation:
        arguments = [f"--reporter=list,json,{self.install_reporter(place, request)}", "--update-snapshots=none"]
        arguments += ("--max-failures=0", "--pass-with-no-tests")
        if request.listing:
            arguments.append("--list")
        if request.shard:
            arguments.append(f"--shard={request.shard}")
        arguments += map(path_expression, selected_files(request))
        env = {"PLAYWRIGHT_JSON_OUTPUT_FILE": str(request.outbox / REPORT)}
        argv = self.command(place, arguments)
        # `-x` would win over `--max-failures`.
        return Invocation(tuple(w for at, w in enumerate(argv) if w != "-x" or "test" not in argv[:at]), env=env)

    def read(self, raw: RawEvidence) -> Report:
        """A missing browser fails every test, but is the machine's fault and not the change's."""
        report = super().read(raw)
        missing = next(filter(None, (_NO_BROWSER.search(case.message) for case in report.cases)), None)
        if missing is None:
            return report
        advice = "install it, or add `[playwright, install]` to the suite's `setup`"
        problem = Problem(Trouble.NOT_INSTALLED, "Playwright has no browser", help=advice, detail=missing[0])
        return report._replace(problems=(problem, *report.problems))


RUNNER = Playwright()
