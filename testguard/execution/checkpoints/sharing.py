"""Which checkpoints a copy may start from, and which of its own are worth saving."""

from collections.abc import Hashable, Sequence
from contextlib import ExitStack
from functools import cached_property
from typing import NamedTuple

from testguard.adapters.registry import runner_for
from testguard.analysis.questions import may_need_other_trees, suite_analysis
from testguard.execution.checkpoints.checkpoint import Checkpoint
from testguard.execution.ignored.supplies import Supplies
from testguard.execution.session import Session
from testguard.git.tree import GitTree
from testguard.model.evidence import Purpose
from testguard.model.frozen import Job
from testguard.model.plan import Isolation

_OF_THE_BASE = (Purpose.LISTING, Purpose.BASELINE)
_SEEN_BY_SETUP = {"runner", "directory", "setup", "env", "pass_env", "pass_home"}


class _Shelf(NamedTuple):
    """All that a checkpoint depends on, beside the tracked files."""

    is_base: bool
    recipe: Hashable
    level: Isolation
    supplies: Supplies


class Sharing:
    def __init__(self, session: Session, job: Job, purpose: Purpose, level: Isolation, supplies: Supplies) -> None:
        self._session, self._job, self._purpose = session, job, purpose
        self._shelf = _Shelf(purpose in _OF_THE_BASE, _recipe(session, job), level, supplies)
        self.suite, self.role_of = session.change.suites[job], session.change.delta.roles[job]

    def best_for(self, tree: GitTree) -> Checkpoint | None:
        is_proof = self._purpose is Purpose.PROOF
        shelves = [self._shelf, self._shelf._replace(is_base=True)] if is_proof else [self._shelf]
        known = (each for shelf in shelves for each in self._session.checkpoints.get(shelf, ()))
        fitting = (each for each in known if each.fits(tree, self.role_of, is_for_proof=is_proof))
        return max(fitting, key=lambda each: each.steps, default=None)

    @cached_property
    def saves(self) -> bool:
        """Saving takes time, so it is done only for the two sides, and where another copy may follow."""
        if not self.suite.setup:
            return False
        if self._shelf.is_base:
            return self._has_later_job or self._session.analyst.ask(suite_analysis, self._job).tests.proof.needed
        if self._purpose is not Purpose.CANDIDATE:
            return False
        return self._has_workers or self._has_later_job or self._session.analyst.ask(may_need_other_trees, self._job)

    def wants(self, checkpoint: Checkpoint, steps_left: int) -> bool:
        if checkpoint.inputs.issuperset(checkpoint.tree.paths):  # It fits no other tree.
            return steps_left == 0 and (self._has_later_job or self._has_workers)
        if self._shelf.is_base:
            # Otherwise the candidate's serves the proof as well.
            builds = not checkpoint.fits(self._session.change.tested, self.role_of, is_for_proof=True)
            return steps_left == 0 and (self._has_later_job or builds)
        # The last of several steps is often a build, which another tree has to repeat.
        return steps_left == 0 or (steps_left == 1 and len(self.suite.setup) > 1)

    def only_fetches(self, step: Sequence[str]) -> bool:
        return runner_for(self.suite.runner).only_fetches(step, self._session.change.command(self._job))

    def offer(self, checkpoint: Checkpoint, until: ExitStack) -> None:
        shelf = self._session.checkpoints.setdefault(self._shelf, [])
        shelf.append(checkpoint)
        until.callback(shelf.remove, checkpoint)

    @property
    def _has_workers(self) -> bool:
        can_share = self._purpose is Purpose.CANDIDATE and self._shelf.level is Isolation.NAMESPACE
        return can_share and self._session.options.jobs > 1 and runner_for(self.suite.runner).shards

    @property
    def _has_later_job(self) -> bool:
        return is_shared_with_later_job(self._session, self._job)


def is_shared_with_later_job(session: Session, job: Job) -> bool:
    jobs = list(session.providers)
    later = (_recipe(session, other) for other in jobs[jobs.index(job) + 1 :])
    return bool(session.change.suites[job].setup) and _recipe(session, job) in later


def _recipe(session: Session, job: Job) -> Hashable:
    """The command has a say in which steps' inputs count."""
    suite, command = session.change.suites[job], session.change.command(job)
    fetching = tuple(runner_for(suite.runner).only_fetches(step, command) for step in suite.setup)
    return suite.model_dump_json(include=_SEEN_BY_SETUP), fetching
