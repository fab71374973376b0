"""The stages that run no project code and need no evidence."""

import os
from collections.abc import Iterable
from dataclasses import replace

from testguard.adapters.registry import harness_for
from testguard.change.change import Change, open_change
from testguard.model.facts import DiffFacts, StagedFacts
from testguard.model.frozen import FrozenPlan, Job
from testguard.model.result import Result
from testguard.model.succession import DOCTEST, Succession
from testguard.rules.decision import approval_digest, decide, in_order, undecided
from testguard.rules.diff import diff_findings

StrPath = str | os.PathLike[str]


def freeze(path: StrPath = ".", base: str | None = None, *, candidate: str | None = None) -> FrozenPlan:
    """Return the base's plan as it applies to this change. Raises `GateError`."""
    with open_change(path, base, candidate) as change:
        return change.frozen


def diff(path: StrPath = ".", base: str | None = None, *, candidate: str | None = None) -> Result:
    """Return only the findings that need no execution."""
    try:
        with open_change(path, base, candidate) as change:
            findings = in_order(diff_findings(diff_facts(change, change.suites)))
    except Exception as error:
        return undecided(error)
    return Result(
        decision=decide(findings),
        execution="completed",
        behavior="not-applicable",
        coverage="not-applicable",
        findings=findings,
        binding=change.binding,
        digest=approval_digest(findings, None, change.binding.candidate),
    )


def diff_facts(change: Change, unrun: Iterable[Job]) -> DiffFacts:
    facts = _of_candidate(change, unrun)
    if staged := change.staged:
        as_staged = Change(change.repository, change.base.commit, staged.tree.commit)
        return replace(
            facts,
            staged=StagedFacts(
                staged.paths, _of_candidate(as_staged, as_staged.suites), _of_candidate(change, change.suites)
            ),
        )
    return facts


def _of_candidate(change: Change, unrun: Iterable[Job]) -> DiffFacts:
    fates: list[Succession] = []
    for job in unrun:
        suite, successions = change.suites[job], change.analyses[job].tests.successions
        tests = [succession for succession in successions if succession.old.names[:1] != (DOCTEST,)]
        with_doctests = len(tests) < len(successions) and harness_for(suite.runner).runs_doctests(suite, change.base)
        fates += successions if with_doctests else tests
    return DiffFacts(change.observations, fates)
