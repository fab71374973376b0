"""The findings of `testguard inspect`, which has one report and no change to go by."""

from collections import Counter
from collections.abc import Sequence
from operator import attrgetter
from typing import Protocol

from testguard.model.cases import Outcome, Problem, Trouble
from testguard.model.codes import Code
from testguard.model.finding import Finding
from testguard.model.inspection import EntryCounts, Inspection
from testguard.rules.problems import problem_finding

_MOST_LISTED = 100
_HELP = {
    Trouble.DAMAGED_REPORT: "write the report again; the tool must run to its end",
    Trouble.CONTRADICTION: "read the runner's own output to see what broke the run",
}


class ReportedTest(Protocol):
    @property
    def id(self) -> str: ...
    @property
    def outcome(self) -> Outcome: ...
    @property
    def message(self) -> str: ...


def unreadable_report(name: str | None, problem: Problem) -> Inspection:
    return Inspection(format=name, findings=(_outside_a_run(problem),))


def inspected_tests(name: str, tests: Sequence[ReportedTest], problems: Sequence[Problem]) -> Inspection:
    tally = Counter(map(attrgetter("outcome"), tests))
    passed, flaky = tally[Outcome.PASSED], tally[Outcome.FLAKY]
    failed = tally[Outcome.FAILED] + tally[Outcome.UNFINISHED]
    skipped = len(tests) - passed - failed - flaky
    findings = [_outside_a_run(problem) for problem in problems]
    for outcome, code, what, remedy in (
        (Outcome.FAILED, Code.TEST_FAILED, "failed", None),
        (Outcome.UNFINISHED, Code.TEST_FAILED, "never finished", None),
        (Outcome.FLAKY, Code.FLAKY, "passed only on a retry", "make the test reliable"),
    ):
        noted = [test for test in tests if test.outcome is outcome][:_MOST_LISTED] if tally[outcome] else []
        findings += [Finding.of(code, f"{t.id} {what}", help=remedy, tests=[t.id], detail=t.message) for t in noted]
    if not findings and not passed:
        findings.append(Finding.of(Code.NO_TESTS, "no test passed"))
    counts = EntryCounts(entries=len(tests), passed=passed, failed=failed, skipped=skipped, flaky=flaky)
    return Inspection(format=name, counts=counts, findings=tuple(findings))


def _outside_a_run(problem: Problem) -> Finding:
    """The usual remedies point to a bundle, and here there is none."""
    return problem_finding(problem._replace(help=problem.help or _HELP.get(problem.trouble)))
