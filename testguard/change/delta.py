"""What lies between two commits, as each suite sees it."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import cache

from testguard.change.view import View, as_stored, seen_through
from testguard.compare.roles import roles_for
from testguard.compare.suite import analyze_suite, without_analysis
from testguard.git.repository import Repository
from testguard.git.tree import GitTree
from testguard.model.facts import Analysis
from testguard.model.frozen import Job
from testguard.model.plan import Suite
from testguard.model.source import Role

_ROLE_ORDER = (Role.TEST, Role.HARNESS, Role.PRODUCT, Role.OTHER)


class Delta:
    def __init__(
        self,
        repository: Repository,
        old: GitTree,
        new: GitTree,
        suites: Mapping[Job, Suite],
        only: Collection[str] | None = None,
        not_analysed: str | None = None,
    ) -> None:
        """With `only`, changes to other paths are left out."""
        self._repository = repository
        self._suites = suites
        self._not_analysed = not_analysed
        self._analyses: dict[str, Analysis] = {}
        self.stored = repository.diff(old, new)
        """The diff as git has it."""
        if only is not None:
            changes = tuple(change for change in self.stored.changes if any(path in only for path in change.paths))
            self.stored = replace(self.stored, changes=changes)
        self._look(View(old), View(new))
        if tests := [path for path in self.stored.paths & self.diff.submodules if self.role_of(path) is Role.TEST]:
            self._look_inside(old, new, tests)
        self.replay_tree = cache(self._replay_tree)

    def role_of(self, path: str) -> Role:
        """Over all suites: what is a test or harness to one is not product to another."""
        return min((role_of(path) for role_of in self.roles.values()), key=_ROLE_ORDER.index)

    def analysis(self, job: Job) -> Analysis:
        """Environments that differ only in variables share one."""
        suite = self._suites[job]
        key = suite.model_dump_json(exclude={"env", "pass_env", "services", "timeout"})
        if key not in self._analyses:
            if self._not_analysed:
                analysis = without_analysis(self.diff, self.roles[job], self._not_analysed)
            else:
                analysis = analyze_suite(self.diff, suite, self.roles[job])
            # A judge may lack a submodule's files, and must still expect the same replay.
            if self.diff.submodules.intersection(self._repointed(job)):
                analysis = analysis._replace(replay=analysis.replay._replace(targets=None))
            self._analyses[key] = analysis
        return self._analyses[key]

    def restored(self, tree: GitTree, paths: Collection[str]) -> GitTree:
        """Return `tree` with the older commit's version of these files."""
        files = as_stored({path: self._old.read(path) for path in paths}, self._old, self._new)
        return self._repository.overlaid(tree, files, modes_from=self._old.tree)

    def proof_tree(self, job: Job) -> GitTree:
        """The new tests on the older product."""
        return self._crossed(job, self.analysis(job).tests.proof.files, self._new, self._old)

    def _replay_tree(self, job: Job) -> GitTree:
        """The older tests on the new product."""
        return self._crossed(job, self.analysis(job).replay.files, self._old, self._new)

    def _crossed(self, job: Job, files: Mapping[str, bytes | None], source: View, onto: View) -> GitTree:
        stored = as_stored(files, source, onto) | {path: source.tree.read(path) for path in self._repointed(job)}
        return self._repository.overlaid(onto.tree, stored, modes_from=source.tree)

    def _repointed(self, job: Job) -> list[str]:
        """The changed links and submodules of the tests. They can change although no file behind them does."""
        pointers = self.stored.paths & (self._old.opened | self._new.opened | self.diff.submodules)
        return [path for path in pointers if self.roles[job](path) is Role.TEST]

    def _look(self, old: View, new: View) -> None:
        self._old, self._new = old, new
        self.diff = seen_through(self.stored, old, new)
        by_base = bool(self._not_analysed)
        self.roles = {job: roles_for(suite, self.diff, by_base_alone=by_base) for job, suite in self._suites.items()}

    def _look_inside(self, old: GitTree, new: GitTree, submodules: Collection[str]) -> None:
        before, after = {}, {}
        for path in submodules:
            was, now = (self._repository.submodule(tree, path) for tree in (old, new))
            # What changed in a submodule of the submodule would stay unseen.
            if was and now and was.submodules == now.submodules:
                before[path], after[path] = was, now
        self._look(View(old, before), View(new, after))
