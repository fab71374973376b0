"""The stages that run no project code and need no evidence."""

import os
from collections.abc import Iterable

from testguard.harness import harness_for
from testguard.model.finding import Finding
from testguard.model.frozen import FrozenPlan, Job
from testguard.model.result import Result
from testguard.model.succession import DOCTEST
from testguard.plan.change import Change, open_change
from testguard.rules.decision import approval_digest, decide, in_order, undecided
from testguard.rules.fates import fate_findings

StrPath = str | os.PathLike[str]


def freeze(path: StrPath = ".", base: str | None = None, *, candidate: str | None = None) -> FrozenPlan:
    """Return the base's plan as it applies to this change. Raises `GateError`."""
    with open_change(path, base, candidate) as change:
        return change.frozen


def diff(path: StrPath = ".", base: str | None = None, *, candidate: str | None = None) -> Result:
    """Return only the findings that need no execution."""
    try:
        with open_change(path, base, candidate) as change:
            findings = in_order(diff_findings(change, change.suites))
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


def diff_findings(change: Change, unrun: Iterable[Job]) -> tuple[Finding, ...]:
    """For a job that runs, the fates of its tests are judged together with the evidence instead."""
    findings = _of_candidate(change, unrun)
    if staged := change.staged:
        as_staged = Change(change.repository, change.base.commit, staged.tree.commit)
        known = set(_of_candidate(change, change.suites))
        found = _of_candidate(as_staged, as_staged.suites)
        findings += [_in_index(each) for each in found if each.path in staged.paths and each not in known]
    return tuple(findings)


def _in_index(finding: Finding) -> Finding:
    advice = f"stage the working file with `git add` if that is what you mean to commit; else {finding.help}"
    return finding.model_copy(update={"message": f"as staged, {finding.message}", "help": advice})


def _of_candidate(change: Change, unrun: Iterable[Job]) -> list[Finding]:
    findings = list(change.findings)
    for job in unrun:
        suite, successions = change.suites[job], change.analyses[job].tests.successions
        tests = [succession for succession in successions if succession.old.names[:1] != (DOCTEST,)]
        with_doctests = len(tests) < len(successions) and harness_for(suite.runner).runs_doctests(suite, change.base)
        findings += fate_findings(successions if with_doctests else tests)
    return findings
