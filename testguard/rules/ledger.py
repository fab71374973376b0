"""The counts and the test-by-test record."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from testguard.model.cases import Outcome
from testguard.model.evidence import Stop
from testguard.model.result import Counts, JobTests, Ledger
from testguard.rules.accounting import Absence
from testguard.rules.standing import Standing

_MOST_SUCCESSORS = 20


def counts_of(standings: Sequence[Standing]) -> Counts:
    outcomes: Counter[Outcome] = Counter()
    timed_out = missing = 0
    for standing in standings:
        tally = standing.tally
        own = Counter(case.outcome for case in tally.cases.values())
        outcomes += own
        ran_out = any(reading.attempt.exit.stop is Stop.TIMEOUT for reading in tally.own_runs)
        timed_out += own[Outcome.UNFINISHED] * ran_out
        counted = (Outcome.SKIPPED, Outcome.UNFINISHED) if ran_out else (Outcome.SKIPPED,)
        missing += sum(
            account.absence is not Absence.REPLACED
            and not (test in tally.cases and tally.cases[test].outcome in counted)
            for test, account in standing.accounts.items()
        )
    return Counts(
        required=sum(len(standing.tally.required) for standing in standings),
        discovered=outcomes.total() - outcomes[Outcome.DESELECTED],
        executed=sum(count for outcome, count in outcomes.items() if outcome.executed),
        passed=outcomes[Outcome.PASSED],
        failed=outcomes[Outcome.FAILED],
        skipped=outcomes[Outcome.SKIPPED],
        flaky=outcomes[Outcome.FLAKY],
        timed_out=timed_out,
        missing=missing,
    )


def ledger_of(standings: Sequence[Standing]) -> Ledger:
    return Ledger(jobs=tuple(map(_job_tests, standings)))


def _job_tests(standing: Standing) -> JobTests:
    tally = standing.tally
    history = defaultdict(list)
    for reading in tally.facts.readings:
        attempt = reading.attempt
        for case in reading.report.cases:
            if case.outcome not in (Outcome.LISTED, Outcome.DESELECTED):
                seen = {"outcome": case.outcome, "seconds": case.seconds, "message": case.message}
                history[case.id].append({"attempt": attempt.id, "purpose": attempt.purpose, **seen})
    discovered = {test: case for test, case in tally.cases.items() if case.outcome is not Outcome.DESELECTED}
    tests = [
        {
            "id": test,
            "path": case.path,
            "line": case.line,
            "required": test in tally.required,
            "discovered": test in discovered,
            "outcome": tally.cases[test].outcome if test in tally.cases else None,
            "successors": [new.id for new in standing.accounts[test].successors[:_MOST_SUCCESSORS]]
            if test in standing.accounts
            else (),
            "history": history.get(test, ()),
        }
        for test, case in sorted((tally.required | discovered).items())
    ]
    # One validation of plain data is several times faster than a model for each test.
    return JobTests.model_validate({"job": tally.job, "tests": tests})
