"""Attempts on the base. Its copy is made only when the cache has no answer."""

from contextlib import ExitStack
from functools import cached_property
from pathlib import Path

from testguard.evidence.bundle import attempt_folder
from testguard.evidence.reading import read_attempt
from testguard.execution.session import Session
from testguard.execution.workspace import Task, Workspace, open_workspace
from testguard.model.facts import Reading
from testguard.model.frozen import Job
from testguard.model.plan import Isolation
from testguard.model.wire import digest_of


class Baseline:
    def __init__(self, session: Session, job: Job, level: Isolation, stack: ExitStack) -> None:
        self._session = session
        self._job = job
        self._level = level
        self._stack = stack

    def attempt(self, task: Task) -> Reading:
        session, key = self._session, self._key(task)
        if cached := self._fetch(key, task):
            return cached
        reading = self._workspace.attempt(task)
        if session.cache and reading.sound and not session.cancel.is_set():
            session.cache.store(key, reading.attempt, attempt_folder(session.recorder.bundle, reading.attempt.id))
        return reading

    @cached_property
    def _workspace(self) -> Workspace:
        return self._stack.enter_context(
            open_workspace(self._session, self._job, self._session.change.base, self._level)
        )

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
            change.base.oid,
            change.binding.plan,
            str(self._job),
            self._session.environments[self._job],
            self._level,
        ]
        only = None if task.only is None else sorted(case.id for case in task.only)
        return digest_of([world, task.purpose, task.subject, only, str(task.shard)])
