"""One change, resolved and frozen: its commits, its plan, and what its diff shows."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property

from testguard.changes.awareness import find_test_awareness
from testguard.changes.gate import find_gate_changes
from testguard.changes.suite import analyze_suite
from testguard.git.repository import Repository, open_repository
from testguard.git.tree import GitTree
from testguard.harness import harness_for
from testguard.model.codes import Code
from testguard.model.facts import Analysis
from testguard.model.finding import Finding, GateError
from testguard.model.frozen import Binding, Job
from testguard.model.patterns import path_matcher
from testguard.model.plan import Plan
from testguard.model.source import MAX_SOURCE_BYTES, Role, RoleOf, Tree
from testguard.model.version import RULES_REVISION
from testguard.plan.compare import compare_plans
from testguard.plan.freeze import base_plan, freeze_plan, plan_digest
from testguard.runners import runner_for

_BLANK_OR_COMMENT = re.compile(rb"\s*(?:$|#|//|/?\*|[\])}]+[;,]?\s*$)")


class Change:
    def __init__(self, repository: Repository, base: str | None, candidate: str | None) -> None:
        self.repository = repository
        self.base = repository.tree(repository.resolve(base or repository.default_base()))
        commit = repository.resolve(candidate or "HEAD")
        self.candidate = repository.tree(commit) if candidate else repository.working_tree()
        """With any uncommitted work."""
        self.plan = base_plan(self.base)
        self.tested = repository.merged(self.base, self.candidate)
        self.diff = repository.diff(self.base, self.tested)
        self.binding = Binding(
            base=self.base.commit,
            candidate=commit,
            tree=self.tested.oid,
            plan=plan_digest(self.plan),
            rules=RULES_REVISION,
        )
        self.suites = {
            Job(suite=name, environment=environment): suite.in_environment(environment)
            for name, suite in self.plan.suites.items()
            for environment in suite.environments or [None]
        }
        self.roles = {job: harness_for(suite.runner).roles(suite, self.diff) for job, suite in self.suites.items()}
        self.frozen = freeze_plan(self.plan, self.binding, self.diff, self.roles)

    def command(self, job: Job) -> tuple[str, ...]:
        suite = self.suites[job]
        return suite.command or runner_for(suite.runner).default_command(suite, self.base)

    @cached_property
    def analyses(self) -> Mapping[Job, Analysis]:
        """Environments that differ only in variables share one analysis."""
        shared: dict[str, Analysis] = {}
        analyses = {}
        for job, suite in self.suites.items():
            key = suite.model_dump_json(exclude={"env", "pass_env", "services", "timeout"})
            if key not in shared:
                shared[key] = analyze_suite(self.diff, suite, self.roles[job])
            analyses[job] = shared[key]
        return analyses

    def replay_tree(self, job: Job) -> GitTree:
        return self.repository.overlaid(self.tested, self.analyses[job].replay.files, modes_from=self.base)

    def proof_tree(self, job: Job) -> GitTree:
        return self.repository.overlaid(self.base, self.analyses[job].tests.proof.files, modes_from=self.tested)

    @cached_property
    def faulty_trees(self) -> Mapping[str, GitTree | None]:
        """The tested tree with each approved fault applied; None where the patch no longer fits."""
        patches = {fault.patch: self.base.read(fault.patch) or b"" for fault in self.plan.faults}
        return {path: self.repository.patched(self.tested, patch) for path, patch in patches.items()}

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        """What the diff shows, apart from the fates of the base's tests."""
        advice = "update the patch so that it plants the same fault, and have that approved"
        return (
            *compare_plans(self.plan, self.diff),
            *(
                Finding.of(Code.PLAN_WEAKENED, "an approved fault patch no longer applies", path=path, help=advice)
                for path, tree in self.faulty_trees.items()
                if tree is None
            ),
            *find_gate_changes(self.diff),
            *find_test_awareness(self.diff, self.role_of, path_matcher(self.plan.allow_test_aware)),
            *(finding for analysis in self.analyses.values() for finding in analysis.harness + analysis.tests.findings),
        )

    @property
    def role_of(self) -> RoleOf:
        """Over all suites: what is a test or harness to one is not product to another."""
        order = (Role.TEST, Role.HARNESS, Role.PRODUCT, Role.OTHER)
        return lambda path: min((role_of(path) for role_of in self.roles.values()), key=order.index)

    def proposed_plan(self) -> Plan | None:
        with suppress(GateError):
            return base_plan(self.tested)
        return None

    def changed_code(self) -> dict[str, frozenset[int]]:
        code = {}
        for path in self.diff.paths:
            if path in self.tested.paths and self.role_of(path) is Role.PRODUCT:
                lines = _source(self.tested, path).split(b"\n")
                added = (number for number in self.diff.added_lines(path) if number <= len(lines))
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
