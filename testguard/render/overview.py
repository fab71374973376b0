"""The sentence that a report opens with. It is in TestGuard's own words, with none of the author's."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from testguard.model.codes import Code, Level
from testguard.model.finding import Finding
from testguard.model.result import Result
from testguard.render.bugs import is_witnessed
from testguard.render.words import plural

_MOST_CLAUSES = 4
# Each continues "This change ...". `{}` is a number of tests.
_OF_TESTS = {
    Code.TEST_FAILED: "leaves {} failing",
    Code.TEST_MISSING: "keeps {} from running",
    Code.TEST_SKIPPED: "skips {} that must run",
    Code.ASSERTION_WEAKENED: "weakens {}",
    Code.TEST_REMOVED: "removes {}",
    Code.TEST_DISABLED: "disables {}",
    Code.EXPECTATION_CHANGED: "alters what {} expect{s}",
    Code.FLAKY: "has {} that both passed and failed",
    Code.ALREADY_FAILING: "leaves {} failing as on the base",
    Code.TEST_EDITED: "edits the set-up or input of {}",
    Code.TEST_RENAMED: "renames {}",
}
# For findings that name no test. `{}` and `{tests}` count the findings, as places or as tests.
_OF_PLACES = {
    Code.BUILD_FAILED: "does not build",
    Code.NO_TESTS: "leaves a suite without tests",
    Code.HARNESS_RIGGED: "rigs the test runner",
    Code.REQUIREMENT_UNMET: "does not meet the plan's requirements",
    Code.COVERAGE_LOW: "falls short of the plan's thresholds",
    Code.FAULT_SURVIVED: "lets a known fault through",
    Code.PROPOSED_PLAN_INVALID: "breaks the plan",
    Code.TEST_REMOVED: "removes test data in {}",
    Code.EXPECTATION_CHANGED: "alters expected results in {}",
    Code.HARNESS_CHANGED: "alters how the tests run in {}",
    Code.PLAN_WEAKENED: "weakens the plan in {}",
    Code.GATE_CHANGED: "alters the gate's set-up in {}",
    Code.TEST_AWARE_CODE: "makes the product aware of its tests in {}",
    Code.VACUOUS_TEST: "adds {tests} that cannot fail",
    Code.THIN_TEST: "adds code that the tests barely check",
    Code.ANALYSIS_INCOMPLETE: "could not be fully examined in {}",
}


class _Clause(NamedTuple):
    wording: str
    findings: int
    tests: int = 0


def what_happened(result: Result) -> str:
    errors = sum(finding.level is Level.ERROR for finding in result.findings)
    serious = [finding for finding in result.findings if finding.level in (Level.BLOCK, Level.REVIEW)]
    deeds = _deeds(serious) if serious else ""
    if any(map(is_witnessed, serious)):
        deeds += "; the old tests catch a planted bug that the new ones miss"
    if errors:
        so_far = f"; as far as it got, this change {deeds}" if deeds else ""
        return f"TestGuard met {plural(errors, 'error')} and reached no decision{so_far}."
    if deeds:
        return f"This change {deeds}."
    if result.decision is None:
        return "The run has not finished." if result.execution == "running" else "The evidence has not been judged."
    run = f"{plural(result.counts.passed, 'test')} passed" if result.counts.executed else "no test was run"
    if notes := [finding for finding in result.findings if finding.code in _OF_TESTS and finding.tests]:
        return f"This change {_deeds(notes)}, which needs no review; {run}."
    return f"TestGuard found nothing to review in this change; {run}."


def _deeds(findings: Sequence[Finding]) -> str:
    clauses = list(_clauses(findings))[:_MOST_CLAUSES]
    said, has_noun = [], False
    for clause in clauses:
        # "weakens 1 test and removes 3" needs the noun only once.
        tests = f"{clause.tests:,}" if has_noun else plural(clause.tests, "test")
        count = tests if clause.tests else plural(clause.findings, "place")
        said.append(clause.wording.format(count, s="s" * (clause.tests == 1), tests=plural(clause.findings, "test")))
        has_noun = bool(clause.tests)
    if rest := len(findings) - sum(clause.findings for clause in clauses):
        said.append(f"has {plural(rest, 'other finding' if said else 'finding')}")
    return " and ".join(filter(None, (", ".join(said[:-1]), said[-1])))


def _clauses(findings: Sequence[Finding]) -> Iterator[_Clause]:
    for code in dict.fromkeys(finding.code for finding in findings):
        alike = [finding for finding in findings if finding.code is code]
        named = [finding for finding in alike if finding.tests and code in _OF_TESTS]
        if named:
            yield _Clause(_OF_TESTS[code], len(named), len({test for finding in named for test in finding.tests}))
        if len(alike) > len(named) and code in _OF_PLACES:
            yield _Clause(_OF_PLACES[code], len(alike) - len(named))
