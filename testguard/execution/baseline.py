"""Attempts on the base. Its copy is made only when neither a signed baseline nor the cache has the answer."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from testguard.adapters.registry import runner_for
from testguard.analysis.questions import suite_analysis
from testguard.evidence.bundle import attempt_folder
from testguard.evidence.reading import read_attempt
from testguard.execution.ignored.missed import missed
from testguard.execution.ignored.supplies import Withheld
from testguard.execution.opening import open_workspace
from testguard.execution.questions import Questions
from testguard.execution.session import Session
from testguard.execution.signed_baseline import SignedBaseline
from testguard.execution.workspace import Task, Workspace
from testguard.git.submodules import empty_submodules
from testguard.model.cases import Outcome
from testguard.model.evidence import Mismatch, Purpose
from testguard.model.facts import MEASURED, Reading
from testguard.model.frozen import Job
from testguard.model.plan import Isolation
from testguard.model.wire import digest_of


class Baseline:
    def __init__(self, session: Session, job: Job, level: Isolation, stack: ExitStack) -> None:
        self._session = session
        self._job = job
        self._level = level
        self._stack = stack
        self._workspace: Workspace | None = None
        self._outdated = session.providers[job].outdated(session.change.base)
        for output in session.providers[job].irreplaceable(self._outdated):
            self._run_with(output)
        self._signed = SignedBaseline(session, job, level)
        self._listing = Task(Purpose.LISTING)

    def confirmed(self, listing: Reading, candidate: Sequence[Reading]) -> Reading:
        """Return the listing to go on with. Nobody is blamed on the word of a stored run: the base then runs."""
        session, stand_in = self._session, self._signed.stand_in
        if stand_in is None:
            return listing
        facts = (
            session.change.suites[self._job],
            session.analyst.ask(suite_analysis, self._job),
            session.change.diff.paths,
        )
        # A shard cannot see where a test of its share has gone, so there each one that is lost counts.
        views = ((stand_in.listing, stand_in.share.attempt.shard), (stand_in.share, None))
        if not any(Questions(*facts, stored, candidate).doubts_a_test(shard) for stored, shard in views):
            return listing
        self._signed.drop("a test that it names is missing, skipped or failing here")
        return self.attempt(self._listing)

    def attempt(self, task: Task) -> Reading:
        if stand_in := self._signed.stand_in:
            if task.purpose is Purpose.LISTING:
                self._listing = task
                return stand_in.listing
            if task.subject == MEASURED and stand_in.measured:
                return stand_in.measured[0]
        reading = self._attempt(task)
        if found := missed([reading], self._outdated):
            self._run_with(found[0])
            return self.attempt(task)
        return reading

    def _run_with(self, output: Withheld) -> None:
        """Nothing can build it for the base. The candidate's lets the tests be named, but is no excuse for any."""
        self._session.recorder.note_mismatch(Mismatch(job=self._job, path=output.path))
        self._outdated.remove(output)
        self._workspace = None

    def _attempt(self, task: Task) -> Reading:
        session, key = self._session, self._key(task)
        if cached := self._fetch(key, task):
            return cached
        if task.purpose is Purpose.LISTING and not runner_for(session.change.suites[self._job].runner).lists:
            session.say(f"{self._job}: running the base's tests")
        if self._workspace is None:
            supplies = session.providers[self._job].supplies(self._outdated)
            opened = open_workspace(session, self._job, session.change.base, self._level, supplies, task.purpose)
            self._workspace = self._stack.enter_context(opened)
        reading = self._workspace.attempt(task)
        if session.cache and reading.sound and not session.cancel.is_set() and self._is_repeatable(reading):
            session.cache.store(key, reading.attempt, attempt_folder(session.recorder.bundle, reading.attempt.id))
        return reading

    def _is_repeatable(self, reading: Reading) -> bool:
        """With the network, a test may have skipped or failed only because a server was down."""
        has_excuses = any(case.outcome in (Outcome.SKIPPED, Outcome.FAILED) for case in reading.report.cases)
        return not (has_excuses and self._session.change.suites[self._job].network)

    def _fetch(self, key: str, task: Task) -> Reading | None:
        session = self._session
        made: list[tuple[str, Path]] = []

        def new_folder() -> Path:
            made.append(session.recorder.new_attempt(task.purpose))
            return made[0][1]

        stored = session.cache and session.cache.fetch(key, new_folder)
        if not stored:
            return None
        [(attempt_id, folder)] = made
        attempt = stored.model_copy(update={"id": attempt_id, "cached": True})
        session.recorder.add(attempt)
        return read_attempt(attempt, folder, session.change.suites[self._job], session.change.base)

    def _key(self, task: Task) -> str:
        change = self._session.change
        world = [
            change.base.commit,
            change.binding.plan,
            str(self._job),
            self._session.environments[self._job].result(),
            self._level,
            sorted(each.path for each in self._session.providers[self._job].supplies(self._outdated).withheld),
            empty_submodules(change.repository.root, change.base),
        ]
        only = None if task.only is None else sorted(case.id for case in task.only)
        return digest_of([world, task.purpose, task.subject, only, str(task.shard)])
