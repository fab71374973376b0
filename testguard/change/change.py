"""One change, resolved and frozen: its commits, its plan, and what its diff shows."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache, cached_property
from typing import TYPE_CHECKING

from testguard.adapters.registry import runner_for
from testguard.awareness import find_test_awareness
from testguard.change.delta import Delta
from testguard.change.encodings import reencoded_files
from testguard.change.staged import Staged, staged_work
from testguard.compare.gate import find_gate_changes
from testguard.git.history import Commit, commits_between, current_author
from testguard.git.repository import Repository, open_repository
from testguard.git.tree import GitTree
from testguard.model.facts import Analysis
from testguard.model.finding import GateError
from testguard.model.frozen import Binding, Job
from testguard.model.observations import DiffObservation, LostFault
from testguard.model.patterns import path_matcher
from testguard.model.plan import Plan
from testguard.model.source import MAX_SOURCE_BYTES, Role, Tree
from testguard.model.version import RULES_REVISION
from testguard.plan.freeze import base_plan, freeze_plan, plan_digest
from testguard.plan.strictness import compare_plans

if TYPE_CHECKING:
    from testguard.change.branch import BranchReview

_BLANK_OR_COMMENT = re.compile(rb"\s*(?:$|#|//|/?\*|[\])}]+[;,]?\s*$)")


class Change:
    def __init__(self, repository: Repository, base: str | None, candidate: str | None) -> None:
        self.repository = repository
        self.base = repository.tree(repository.resolve(base or repository.default_base()))
        self._committed = repository.tree(repository.resolve(candidate or "HEAD"))
        self.is_working_tree = not candidate
        self.candidate = repository.working_tree() if self.is_working_tree else self._committed
        """With any uncommitted work."""
        self.plan = base_plan(self.base)
        self.tested = repository.merged(self.base, self.candidate)
        self.binding = Binding(
            base=self.base.commit,
            candidate=self._committed.commit,
            tree=self.tested.oid,
            plan=plan_digest(self.plan),
            rules=RULES_REVISION,
        )
        self.suites = {
            Job(suite=name, environment=environment): suite.in_environment(environment)
            for name, suite in self.plan.suites.items()
            for environment in suite.environments or [None]
        }
        self.delta = Delta(repository, self.base, self.tested, self.suites)
        self.diff, self.role_of = self.delta.diff, self.delta.role_of
        self.frozen = freeze_plan(self.plan, self.binding, self.diff, self.delta.roles)
        self.branch_review = cache(self._branch_review)

    def command(self, job: Job) -> tuple[str, ...]:
        suite = self.suites[job]
        return suite.command or runner_for(suite.runner).default_command(suite, self.base)

    @cached_property
    def analyses(self) -> Mapping[Job, Analysis]:
        return {job: self.delta.analysis(job) for job in self.suites}

    @cached_property
    def staged(self) -> Staged | None:
        return staged_work(self.repository, self._committed, self.candidate) if self.is_working_tree else None

    @cached_property
    def concealed(self) -> list[str]:
        """The edits that are tested, but that git was told to overlook and so would never commit."""
        paths = self.repository.snapshot.concealed if self.is_working_tree else ()
        edited = self.repository.differing(self._committed.commit, self.candidate.commit) if paths else set()
        return sorted(path for path in edited.intersection(paths) if self.role_of(path) is not Role.OTHER)

    def without_concealed(self) -> GitTree:
        files = {path: self._committed.read(path) for path in self.concealed}
        return self.repository.merged(self.base, self.repository.overlaid(self.candidate, files, self._committed))

    def _branch_review(self, job: Job) -> "BranchReview":
        from testguard.change.branch import BranchReview

        return BranchReview(self.repository, self.tested, job, self.suites[job], self.delta.roles[job], self._commits)

    @cached_property
    def _commits(self) -> list[Commit]:
        commits = commits_between(self.repository.git, self.base.commit, self.candidate.commit)
        if self.candidate.commit != self._committed.commit and len(commits) > 1:
            commits[-1] = replace(commits[-1], author=current_author(self.repository.git) or commits[-2].author)
        return commits

    @cached_property
    def faulty_trees(self) -> Mapping[str, GitTree | None]:
        """The tested tree with each approved fault applied; None where the patch no longer fits."""
        patches = {fault.patch: self.base.read(fault.patch) or b"" for fault in self.plan.faults}
        return {path: self.repository.patched(self.tested, patch) for path, patch in patches.items()}

    @cached_property
    def observations(self) -> tuple[DiffObservation, ...]:
        """What the diff shows, apart from the fates of the base's tests."""
        return (
            *compare_plans(self.plan, self.delta.stored),
            *(LostFault(patch, is_edited=False) for patch, tree in self.faulty_trees.items() if tree is None),
            *find_gate_changes(self.delta.stored),
            *reencoded_files(self.repository, self.base, self.tested, self.diff, self.role_of),
            *find_test_awareness(self.diff, self.role_of, path_matcher(self.plan.allow_test_aware)),
            *(
                each
                for analysis in self.analyses.values()
                for each in (*analysis.harness, *analysis.tests.observations)
            ),
        )

    def proposed_plan(self) -> Plan | None:
        with suppress(GateError):
            return base_plan(self.tested)
        return None

    def changed_code(self) -> dict[str, frozenset[int]]:
        code = {}
        for path in self.diff.paths:
            if path in self.tested.paths and path not in self.diff.head_links and self.role_of(path) is Role.PRODUCT:
                lines = _source(self.diff.head, path).splitlines()
                added = (number for number in self.diff.added_lines(path) if number <= len(lines)) if lines else ()
                code[path] = frozenset(number for number in added if not _BLANK_OR_COMMENT.match(lines[number - 1]))
        return code

    def drops_text(self, text: str) -> bool:
        before, after = self._changed_text
        return before.count(text.encode()) > after.count(text.encode())

    @cached_property
    def _changed_text(self) -> tuple[bytes, ...]:
        return tuple(b"\0".join(_source(tree, path) for path in self.diff.paths) for tree in (self.base, self.tested))


def _source(tree: Tree, path: str) -> bytes:
    return tree.read(path) or b"" if path in tree.paths and tree.size(path) <= MAX_SOURCE_BYTES else b""


@contextmanager
def open_change(path: str | os.PathLike[str], base: str | None, candidate: str | None) -> Iterator[Change]:
    with open_repository(path) as repository:
        yield Change(repository, base, candidate)
