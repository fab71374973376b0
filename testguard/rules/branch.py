"""A test that the branch brought, that a later commit loosened or took over, and whose earlier version fails."""

import re
from collections.abc import Iterator, Sequence

from testguard.model.cases import Case
from testguard.model.codes import Code, Level
from testguard.model.evidence import Purpose
from testguard.model.facts import Facts, Reading
from testguard.model.finding import Finding
from testguard.model.replays import EarlierVersion
from testguard.model.succession import Declaration
from testguard.rules.attempts import trouble
from testguard.rules.diff import finding_of
from testguard.rules.fates import fate_findings
from testguard.rules.matching import Declarations
from testguard.rules.replay import fails_only_in_replay
from testguard.rules.standing import Standing


def undone_tests(standing: Standing, facts: Facts) -> Iterator[Finding]:
    job = standing.tally.facts
    versions = {version.commit: version for version in job.earlier_versions}
    for reading in job.current(Purpose.BRANCH_REPLAY):
        failed = [case for case in reading.report.cases if fails_only_in_replay(case, standing.tally)]
        if version := versions.get(reading.attempt.subject):
            yield from _of_version(version, failed, reading, standing)
        elif failed or (not reading.sound and all(own.sound for own in standing.tally.own_runs)):
            yield _needs_concealed_edit(job.concealed, failed[0].message if failed else reading.log_excerpt)


def _needs_concealed_edit(paths: Sequence[str], detail: str) -> Finding:
    message = f"the tests pass only with an edit to {', '.join(paths)} that git was told to overlook"
    advice = "run `git update-index --no-assume-unchanged FILE` and `--no-skip-worktree FILE`, and commit the edit"
    return Finding.of(Code.ENVIRONMENT_FAULT, message, help=advice, path=paths[0], detail=detail)


def _of_version(version: EarlierVersion, failed: list[Case], reading: Reading, standing: Standing) -> Iterator[Finding]:
    tally = standing.tally
    # What the change does to a test of the base is a finding already.
    known = {(each.old.path, each.old.names) for each in tally.successions if not each.fate.keeps_checks}
    rows = Declarations(version.tests).group(failed)
    for test in version.tests:
        if test in version.seemingly_idle:
            why = next((case.message for case in rows.get(test, ()) if not tally.executed(case.id)), None)
        else:
            why = rows[test][0].message if test in rows else _why_not_run(test, reading, standing)
        if why is None or (test.path, test.names) in known or _follows_rename(test, version, rows):
            continue
        # An author who takes back a function of their own takes its tests along.
        if version.withdrawn.get(test, frozenset()).isdisjoint(_missing_names(why, standing)):
            yield _undone(_what_became_of(test, version), version, why)
    yield from (_undone(finding_of(loss), version, failed[0].message) for loss in version.data if failed)


def _missing_names(failure: str, standing: Standing) -> set[str]:
    complaints = re.finditer(standing.wordings.unknown_name, failure)
    return {word for complaint in complaints for word in re.findall(r"\w+", complaint[0])}


def _why_not_run(test: Declaration, reading: Reading, standing: Standing) -> str | None:
    """A test that does not build fails. A replay that gave no answer has shown nothing."""
    if any(case.path == test.path and case.outcome.executed for case in reading.report.cases) and reading.sound:
        return None
    for problem in trouble(reading):
        stops_it = problem.path == test.path or not reading.report.cases
        if problem.level is Level.ERROR or (stops_it and problem.path not in standing.tally.broken_paths):
            return f"{problem.message}\n{problem.detail or ''}"
    return None


def _follows_rename(test: Declaration, version: EarlierVersion, rows: dict[Declaration, list[Case]]) -> bool:
    fate = version.tests[test]
    is_kept = fate is None or fate.fate.keeps_checks
    return bool(fate and fate.follows_rename) or (is_kept and test not in rows and test.path in version.explained)


def _what_became_of(test: Declaration, version: EarlierVersion) -> Finding:
    fate = version.tests[test]
    if fate and not fate.fate.keeps_checks:
        return next(fate_findings([fate]))
    if test in version.seemingly_idle:
        return Finding.of(Code.TEST_DISABLED, f"{test} no longer runs", path=test.path, tests=[str(test)])
    message = f"{test} passes only since another author changed the test code"
    return Finding.of(Code.EXPECTATION_CHANGED, message, path=test.path, line=test.line, tests=[str(test)])


def _undone(finding: Finding, version: EarlierVersion, why: str) -> Finding:
    """The commit is only detail, so that an approval outlasts a rebase in a merge queue."""
    message = f"{finding.message}; its earlier version on this branch fails on this code"
    return finding.model_copy(update={"message": message, "detail": f"as of {version.commit[:12]}: {why}".strip()})
