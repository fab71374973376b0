"""A requirement is met only when all of its tests passed in all of its environments."""

from collections import Counter
from collections.abc import Iterator, Sequence

from testguard.model.cases import Outcome
from testguard.model.codes import Code
from testguard.model.facts import Facts
from testguard.model.finding import Finding
from testguard.model.measures import Metric
from testguard.model.patterns import id_matcher
from testguard.model.plan import PLAN_PATH, Requirement
from testguard.model.result import Proof, RequirementStatus
from testguard.rules.accounting import Absence
from testguard.rules.standing import Standing, applies_to, selected_requirements

_MOST_GAPS = 3
_WHY_NOT = {Outcome.FAILED: "failed", Outcome.FLAKY: "passed only after failing", Outcome.SKIPPED: "was skipped"}


def requirement_statuses(standings: Sequence[Standing], facts: Facts) -> tuple[RequirementStatus, ...]:
    return tuple(_status(name, item, standings) for name, item in selected_requirements(facts.frozen).items())


def unmet_requirements(statuses: Sequence[RequirementStatus]) -> Iterator[Finding]:
    for status in statuses:
        if not status.met:
            gaps = "; ".join(status.gaps[:_MOST_GAPS]) + "; ..." * (len(status.gaps) > _MOST_GAPS)
            tests = sorted({proof.test for proof in status.proofs if proof.outcome is not Outcome.PASSED})
            yield Finding.of(Code.REQUIREMENT_UNMET, f"{status.id} is not met: {gaps}", tests=tests)


def orphaned_patterns(
    statuses: Sequence[RequirementStatus], standings: Sequence[Standing], facts: Facts
) -> Iterator[Finding]:
    """A renamed test meets its requirement now, but once merged the old name would match nothing."""
    for status in statuses:
        proposed = facts.proposed.requirements.get(status.id) if facts.proposed and status.met else None
        kept = set(proposed.tests) & set(facts.frozen.plan.requirements[status.id].tests) if proposed else set()
        for pattern in sorted(kept):
            if not any(any(map(id_matcher((pattern,)), standing.tally.cases)) for standing in standings):
                message = f"once merged, the pattern {pattern} of {status.id} would match no test"
                advice = "give the test's new id in the plan, in this same change"
                yield Finding.of(Code.PROPOSED_PLAN_INVALID, message, help=advice, path=PLAN_PATH)


def requirement_metrics(statuses: Sequence[RequirementStatus]) -> dict[str, Metric]:
    totals = Counter(status.kind for status in statuses)
    met = Counter(status.kind for status in statuses if status.met)
    return {kind: Metric(covered=met[kind], total=total) for kind, total in totals.items()}


def _status(name: str, requirement: Requirement, standings: Sequence[Standing]) -> RequirementStatus:
    hosts = [standing for standing in standings if applies_to(requirement, standing.tally.job)]
    proofs: list[Proof] = []
    gaps: list[str] = []
    for pattern in requirement.tests:
        matches = [(standing, _matching(pattern, standing)) for standing in hosts]
        suites = {standing.tally.job.suite for standing, tests in matches if tests}
        if not suites:
            gaps.append(f"{pattern} matches no test")
        for standing, tests in matches:
            if standing.tally.job.suite in suites and not tests:
                gaps.append(f"{pattern} matches no test{standing.where}")
            for test in tests:
                found = _proofs(test, standing)
                proofs += found
                gaps += [
                    f"{proof.test} {_WHY_NOT.get(proof.outcome or Outcome.LISTED, 'did not run')}{standing.where}"
                    for proof in found
                    if proof.outcome is not Outcome.PASSED
                ]
    return RequirementStatus(
        id=name,
        title=requirement.title,
        kind=requirement.kind,
        origin=requirement.origin,
        met=not gaps,
        proofs=tuple(dict.fromkeys(proofs)),
        gaps=tuple(dict.fromkeys(gaps)),
    )


def _matching(pattern: str, standing: Standing) -> list[str]:
    required = standing.tally.required
    if "*" not in pattern:
        return [pattern] if pattern in required else []
    return sorted(filter(id_matcher((pattern,)), required))


def _proofs(test: str, standing: Standing) -> list[Proof]:
    tally, account = standing.tally, standing.accounts.get(test)
    succession = tally.succession_of.get(test)
    if account and account.absence is Absence.REPLACED and (succession is None or succession.fate.keeps_checks):
        return [Proof(job=tally.job, test=case.id, outcome=case.outcome) for case in account.successors]
    case = tally.cases.get(test)
    return [Proof(job=tally.job, test=test, outcome=case.outcome if case else None)]
