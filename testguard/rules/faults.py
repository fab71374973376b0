"""An approved fault must make a required test fail that passes without it."""

from collections.abc import Iterator, Sequence

from testguard.model.cases import Outcome
from testguard.model.codes import Code
from testguard.model.evidence import Purpose
from testguard.model.facts import Facts, Reading
from testguard.model.finding import Finding
from testguard.rules.attempts import trouble
from testguard.rules.standing import Standing


def caught_faults(standings: Sequence[Standing], facts: Facts) -> dict[str, bool]:
    return {
        patch: any(_catches(standing, reading) for standing in standings for reading in _planted(standing, patch))
        for patch in facts.frozen.selected("fault")
    }


def surviving_faults(caught: dict[str, bool], standings: Sequence[Standing], facts: Facts) -> Iterator[Finding]:
    if any(standing.tally.cut_short for standing in standings):
        return
    for patch in facts.applicable_faults:
        if caught.get(patch) is False:
            readings = [reading for standing in standings for reading in _planted(standing, patch)]
            problems = [finding.message for reading in readings for finding in trouble(reading)]
            detail = f"a broken run is not a catch: {problems[0]}" if problems else None
            yield Finding.of(
                Code.FAULT_SURVIVED, "no required test fails with this fault applied", path=patch, detail=detail
            )


def _planted(standing: Standing, patch: str) -> list[Reading]:
    return [reading for reading in standing.tally.facts.current(Purpose.FAULT) if reading.attempt.subject == patch]


def _catches(standing: Standing, reading: Reading) -> bool:
    tally = standing.tally
    successors = {case.id for account in standing.accounts.values() for case in account.successors}
    return any(
        case.outcome is Outcome.FAILED
        and (case.id in tally.required or case.id in successors)
        and case.id in tally.cases
        and tally.cases[case.id].outcome is Outcome.PASSED
        for case in reading.report.cases
    )
