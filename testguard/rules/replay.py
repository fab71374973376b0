"""What the base's tests say of the candidate's code, and what the new tests say of the base's."""

import re
from collections.abc import Iterable, Iterator, Sequence

from testguard.model.cases import Case, Outcome, Problem, Trouble
from testguard.model.codes import Code, Level
from testguard.model.evidence import Purpose
from testguard.model.facts import Facts, Reading, cases_of
from testguard.model.finding import Finding
from testguard.rules.attempts import trouble
from testguard.rules.matching import Declarations
from testguard.rules.standing import Standing, grouped, subject
from testguard.rules.tally import Tally

_EXPLAINS_A_FAILURE = {
    Code.TEST_REMOVED,
    Code.TEST_DISABLED,
    Code.ASSERTION_WEAKENED,
    Code.EXPECTATION_CHANGED,
    Code.TEST_MISSING,
    Code.TEST_SKIPPED,
    Code.TEST_EDITED,
}


def with_replay(findings: Iterable[Finding], standing: Standing) -> Iterator[Finding]:
    """Add each replayed failure to the finding that explains it; any other is `expectation-changed`."""
    tally = standing.tally
    replays = [reading for reading in tally.facts.readings if reading.attempt.purpose is Purpose.REPLAY]
    cases = cases_of(replays)
    failed = {case.id: case for case in cases if _is_news(case, standing)}
    passed = {case.id for case in cases if case.outcome is Outcome.PASSED}
    unbuilt = {problem.path: problem for problem in _unbuilt(replays, tally)}
    explained: set[str | None] = set()
    for finding in findings:
        if finding.code not in _EXPLAINS_A_FAILURE:
            yield finding
            continue
        paths = {tally.base[test].path for test in finding.tests if test in tally.base}
        explained |= {*finding.tests, *paths}
        if failure := next((failed[test] for test in finding.tests if test in failed), None):
            whose = f"{failure.id}: " if len(finding.tests) > 1 else ""
            yield _extended(finding, "fails", whose + failure.message)
        elif error := next((unbuilt[path] for path in unbuilt if path in paths), None):
            yield _extended(finding, "does not build", error.detail)
        elif finding.level is Level.REVIEW and finding.tests and passed.issuperset(finding.tests):
            yield _extended(finding, "passes", finding.detail)
        else:
            yield finding
    yield from _unexplained([case for test, case in failed.items() if test not in explained], standing)
    for path, error in unbuilt.items():
        if path not in explained:
            message = f"the base's tests do not build on this code{standing.where}"
            yield Finding.of(Code.EXPECTATION_CHANGED, message, path=path, detail=error.detail)
    yield from _unfinished(standing)


def unproven_change(standing: Standing, facts: Facts) -> Iterator[Finding]:
    added = Declarations(standing.tally.facts.analysis.tests.added)
    for reading in standing.tally.facts.current(Purpose.PROOF):
        cases = [case for rows in added.group(reading.report.cases).values() for case in rows if case.outcome.executed]
        if reading.sound and cases and all(case.outcome is Outcome.PASSED for case in cases):
            message = "every new test also passes without the change to the product"
            yield Finding.of(Code.UNPROVEN_CHANGE, message, path=cases[0].path, tests=sorted(case.id for case in cases))


def fails_only_in_replay(case: Case, tally: Tally) -> bool:
    """A test that fails as the candidate has it has its code already. Having been red before excuses none."""
    now = tally.cases.get(case.id)
    if case.unmarked:
        return case.unmarked is Outcome.FAILED and now is not None and now.outcome is Outcome.PASSED
    return case.outcome is Outcome.FAILED and not (now and now.outcome in (Outcome.FAILED, Outcome.FLAKY))


def _is_news(case: Case, standing: Standing) -> bool:
    tally = standing.tally
    if not fails_only_in_replay(case, tally):
        return False
    succession = tally.succession_of.get(case.id)
    # A rename excuses a wrong name. It does not excuse a wrong result where new test code could have set that right.
    is_suspect = tally.facts.analysis.replay.targets is None and re.match(standing.wordings.failed_check, case.message)
    return bool(is_suspect) or not (succession and succession.follows_rename)


def _unbuilt(replays: Sequence[Reading], tally: Tally) -> Iterator[Problem]:
    following = {succession.old.path for succession in tally.successions if succession.follows_rename}
    test_files = {case.path for case in tally.base.values()} - {None} if following else set()
    for problem in (problem for reading in replays for problem in reading.report.problems):
        # A rename can also break a helper that is no test file.
        follows_rename = problem.path in following or (following and problem.path not in test_files)
        if problem.trouble is Trouble.NOT_BUILT and problem.path not in tally.broken_paths and not follows_rename:
            yield problem


def _extended(finding: Finding, verb: str, detail: str | None) -> Finding:
    message = f"{finding.message}; the base's version {verb} on this code"
    if finding.code is Code.TEST_EDITED:
        code = Code.EXPECTATION_CHANGED
        finding = finding.model_copy(update={"code": code, "level": code.level, "help": code.remedy})
    return finding.model_copy(update={"message": message, "detail": detail or None})


def _unexplained(failed: list[Case], standing: Standing) -> Iterator[Finding]:
    for cases in grouped(failed, lambda case: (case.path, case.names or case.id)):
        yield Finding.of(
            Code.EXPECTATION_CHANGED,
            f"the base's version of {subject(cases)} fails on this code{standing.where}",
            path=cases[0].path,
            line=cases[0].line,
            tests=[case.id for case in cases],
            detail=cases[0].message,
        )


def _unfinished(standing: Standing) -> Iterator[Finding]:
    """A replay that gave no answer has shown nothing."""
    tally = standing.tally
    for reading in tally.facts.current(Purpose.REPLAY):
        for problem in trouble(reading):
            if problem.level is Level.ERROR:
                message = f"the base's tests do not run to their end on this code{standing.where}"
                yield Finding.of(Code.EXPECTATION_CHANGED, message, detail=f"{problem.message}\n{problem.detail or ''}")
            elif problem.code is Code.HARNESS_RIGGED:
                yield problem
