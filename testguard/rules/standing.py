"""Where one job stands: its sets, and the account of every required test that did not run."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass

from testguard.model.cases import Case
from testguard.model.facts import Facts, JobFacts, Wordings
from testguard.model.frozen import FrozenPlan, Job
from testguard.model.plan import Requirement
from testguard.rules.accounting import Account, accounts
from testguard.rules.tally import Tally


@dataclass(frozen=True)
class Standing:
    tally: Tally
    accounts: dict[str, Account]
    where: str
    """Ends a message with the job's name, where the plan has several."""
    wordings: Wordings


def standing_of(job: JobFacts, facts: Facts) -> Standing:
    named = [
        pattern
        for requirement in selected_requirements(facts.frozen).values()
        if applies_to(requirement, job.job)
        for pattern in requirement.tests
    ]
    tally = Tally(job, named)
    return Standing(tally, accounts(tally, facts), f" in {job.job}" if len(facts.jobs) > 1 else "", facts.wordings)


def selected_requirements(frozen: FrozenPlan) -> dict[str, Requirement]:
    return {name: frozen.plan.requirements[name] for name in frozen.selected("requirement")}


def applies_to(requirement: Requirement, job: Job) -> bool:
    in_environment = not requirement.environments or job.environment in requirement.environments
    return requirement.suite in (None, job.suite) and in_environment


def grouped(cases: Iterable[Case], key: Callable[[Case], Hashable]) -> list[list[Case]]:
    """Return groups in an order that does not depend on the order in which the tests ran."""
    groups = defaultdict(list)
    for case in sorted(cases, key=lambda case: case.id):
        groups[key(case)].append(case)
    return list(groups.values())


def subject(cases: Sequence[Case]) -> str:
    """Name a group of tests at the start of a sentence."""
    more = len(cases) - 1
    return cases[0].id + (f" and {more:,} more" if more else "")
