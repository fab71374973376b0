"""One change, resolved: its commits and its plan and, on demand, its diff as the suites see it."""

from collections.abc import Mapping
from dataclasses import field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from testguard.adapters.registry import runner_for
from testguard.change.delta import Delta
from testguard.change.staged import Staged, staged_work
from testguard.change.trial import TrialPlan, read_trial_plan
from testguard.git.history import Commit, commits_between, current_author
from testguard.git.repository import Repository
from testguard.git.tree import GitTree
from testguard.model.frozen import Binding, FrozenPlan, Job, jobs_of
from testguard.model.plan import Plan, Suite
from testguard.model.source import Diff, Role
from testguard.model.structs import struct
from testguard.model.version import RULES_REVISION
from testguard.plan.freeze import base_plan, freeze_plan, plan_digest

if TYPE_CHECKING:
    from testguard.change.branch import BranchReview


@struct(frozen=True, eq=False)
class Change:
    repository: Repository
    base: GitTree
    """With any plan that is being tried."""
    committed: GitTree
    candidate: GitTree
    """With any uncommitted work."""
    tested: GitTree
    """The candidate merged into the base."""
    is_working_tree: bool
    plan: Plan
    binding: Binding
    trial: TrialPlan | None = None
    not_analysed: str | None = None
    """Why the author's code is not to be parsed: an earlier try did not survive it."""
    _reviews: dict[Job, "BranchReview"] = field(default_factory=dict, init=False)

    @cached_property
    def suites(self) -> Mapping[Job, Suite]:
        return jobs_of(self.plan)

    @cached_property
    def delta(self) -> Delta:
        return Delta(self.repository, self.base, self.tested, self.suites, not_analysed=self.not_analysed)

    @property
    def diff(self) -> Diff:
        return self.delta.diff

    @cached_property
    def frozen(self) -> FrozenPlan:
        return freeze_plan(self.plan, self.binding, self.diff, self.delta.roles)

    def command(self, job: Job) -> tuple[str, ...]:
        suite = self.suites[job]
        return suite.command or runner_for(suite.runner).default_command(suite, self.base)

    @cached_property
    def staged(self) -> Staged | None:
        return staged_work(self.repository, self.committed, self.candidate) if self.is_working_tree else None

    @cached_property
    def concealed(self) -> list[str]:
        """The edits that are tested, but that git was told to overlook and so would never commit."""
        paths = self.repository.snapshot.concealed if self.is_working_tree else ()
        edited = self.repository.differing(self.committed.commit, self.candidate.commit) if paths else set()
        return sorted(path for path in edited.intersection(paths) if self.delta.role_of(path) is not Role.OTHER)

    def without_concealed(self) -> GitTree:
        files = {path: self.committed.read(path) for path in self.concealed}
        return self.with_candidate(self.repository.overlaid(self.candidate, files, self.committed)).tested

    def with_candidate(self, candidate: GitTree) -> "Change":
        return change_between(self.repository, self.repository.tree(self.binding.base), candidate, trial=self.trial)

    @cached_property
    def faulty_trees(self) -> Mapping[str, GitTree | None]:
        """The tested tree with each approved fault applied; None where the patch no longer fits."""
        patches = {fault.patch: self.base.read(fault.patch) or b"" for fault in self.plan.faults}
        return {path: self.repository.patched(self.tested, patch) for path, patch in patches.items()}

    def branch_review(self, job: Job) -> "BranchReview":
        from testguard.change.branch import BranchReview

        if job not in self._reviews:
            suite, roles = self.suites[job], self.delta.roles[job]
            self._reviews[job] = BranchReview(self.repository, self.tested, job, suite, roles, self._commits)
        return self._reviews[job]

    @cached_property
    def _commits(self) -> list[Commit]:
        if self.not_analysed:
            return []
        commits = commits_between(self.repository.git, self.base.commit, self.candidate.commit)
        if self.candidate.commit != self.committed.commit and len(commits) > 1:
            # Uncommitted work is the last commit, and belongs to whoever would make it.
            commits[-1] = commits[-1]._replace(author=current_author(self.repository.git) or commits[-2].author)
        return commits


def resolve_change(
    repository: Repository, base: str | None, candidate: str | None, trial: Path | None = None
) -> Change:
    """This reads none of the author's files: the plan is the base's, or the one to be tried."""
    base_tree = repository.tree(repository.resolve(base or repository.default_base()))
    committed = repository.tree(repository.resolve(candidate or "HEAD"))
    return change_between(repository, base_tree, committed, None if candidate else repository.working_tree(), trial)


def change_between(
    repository: Repository,
    base: GitTree,
    committed: GitTree,
    working_tree: GitTree | None = None,
    trial: Path | TrialPlan | None = None,
) -> Change:
    candidate = working_tree or committed
    if isinstance(trial, Path):
        trial = read_trial_plan(trial, repository, base, candidate)
    plan = trial.plan if trial else base_plan(base)
    merged = repository.merged(base, candidate)
    tested = trial.laid_over(repository, merged) if trial else merged
    binding = Binding(
        base=base.commit,
        candidate=committed.commit,
        tree=tested.oid,
        plan=plan_digest(plan),
        rules=RULES_REVISION,
        trial_plan=trial.name if trial else None,
    )
    with_plan = trial.laid_over(repository, base) if trial else base
    return Change(repository, with_plan, committed, candidate, tested, working_tree is not None, plan, binding, trial)
