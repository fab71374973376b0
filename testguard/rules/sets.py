"""Required against discovered against executed."""

from collections.abc import Iterator

from testguard.model.cases import Outcome
from testguard.model.codes import Code
from testguard.model.facts import Facts
from testguard.model.finding import Finding
from testguard.rules.accounting import Absence
from testguard.rules.fates import fate_findings
from testguard.rules.standing import Standing, grouped, subject

_ABSENCES = {
    Absence.MISSING: (Code.TEST_MISSING, "must run, and did not"),
    Absence.SKIPPED: (Code.TEST_SKIPPED, "must run, and was skipped"),
    Absence.VANISHED: (Code.TEST_REMOVED, "ran on the base, and is no longer generated"),
}


def required_tests_not_run(standing: Standing, facts: Facts) -> Iterator[Finding]:
    tally = standing.tally
    for absence, (code, predicate) in _ABSENCES.items():
        absent = [account.case for account in standing.accounts.values() if account.absence is absence]
        for cases in grouped(absent, lambda case: case.path):
            now = tally.cases.get(cases[0].id)
            deselected = now is not None and now.outcome is Outcome.DESELECTED
            yield Finding.of(
                code,
                f"{subject(cases)} {_agreeing(predicate, len(cases))}{standing.where}",
                path=cases[0].path,
                line=(now or cases[0]).line,
                tests=[case.id for case in cases],
                detail="the runner's configuration deselects it" if deselected else now and now.message,
            )


def new_tests_not_run(standing: Standing, facts: Facts) -> Iterator[Finding]:
    """The runner meant to run them, and no shard or attempt gave a result."""
    tally = standing.tally
    dropped = [
        case
        for case in tally.cases.values()
        if case.outcome in (Outcome.LISTED, Outcome.UNFINISHED) and case.id not in tally.required
    ]
    for cases in grouped(dropped if not tally.cut_short else (), lambda case: case.path):
        message = f"{subject(cases)} {_agreeing('was collected, and gave no result', len(cases))}{standing.where}"
        yield Finding.of(Code.TEST_MISSING, message, path=cases[0].path, tests=[case.id for case in cases])


def lacks_tests(standing: Standing, facts: Facts) -> bool:
    """A suite of doctests may be empty beside one that may not. Its required tests are owed all the same."""
    job = standing.tally.facts
    may_be_empty = job.analysis.is_of_doctests and not all(each.analysis.is_of_doctests for each in facts.jobs)
    return not may_be_empty and not any(case.outcome.executed for case in standing.tally.cases.values())


def no_tests(standing: Standing, facts: Facts) -> Iterator[Finding]:
    tally = standing.tally
    if not tally.cut_short and lacks_tests(standing, facts):
        yield Finding.of(Code.NO_TESTS, f"no test was executed{standing.where}", detail=tally.own_runs[0].log_excerpt)


def changed_tests(standing: Standing, facts: Facts) -> Iterator[Finding]:
    tally = standing.tally
    return fate_findings(tally.successions, lambda each: sorted(case.id for case in tally.base_rows.get(each.old, ())))


def renamed_tests(standing: Standing, facts: Facts) -> Iterator[Finding]:
    replaced = [
        account.case
        for test, account in standing.accounts.items()
        if account.absence is Absence.REPLACED and test not in standing.tally.cases
    ]
    for cases in grouped(replaced, lambda case: case.path):
        successor = min(standing.accounts[cases[0].id].successors, key=lambda case: case.id in standing.tally.base)
        message = f"{subject(cases)} ran under another id, as {successor.id}"
        yield Finding.of(Code.TEST_RENAMED, message, path=successor.path, tests=[case.id for case in cases])


def _agreeing(predicate: str, count: int) -> str:
    return predicate if count == 1 else predicate.replace("was ", "were ").replace("is ", "are ")
