"""Keeping a bundle's manifest up to date while a run goes on."""

import itertools
import json
import threading
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from testguard.evidence.bundle import PROCESSES_FILE, attempt_folder, write_atomically, write_document
from testguard.execution.machine import machine_name
from testguard.execution.options import RunOptions
from testguard.model.evidence import MANIFEST_FILE, Attempt, BaselineUse, Conditions, Manifest, Mismatch, Purpose, Run
from testguard.model.experiments import Inquiry
from testguard.model.finding import Finding
from testguard.model.frozen import Binding, Job
from testguard.model.version import VERSION
from testguard.model.wire import digest_of


def new_run(jobs: Sequence[Job], environment: str, options: RunOptions) -> Run:
    return Run(
        id=uuid.uuid4().hex[:8],
        version=VERSION,
        machine=machine_name(),
        environment=environment,
        started=datetime.now(UTC),
        jobs=tuple(jobs),
        shard=options.shard,
        trigger=options.trigger,
    )


class Recorder:
    """Safe to call from several threads."""

    def __init__(self, bundle: Path, binding: Binding, run: Run) -> None:
        self.bundle = bundle
        self._binding = binding
        self._run = run
        self._numbers = itertools.count(1)
        self._processes: dict[str, int] = {}
        self._lock = threading.Lock()
        self._update()

    def new_attempt(self, purpose: Purpose) -> tuple[str, Path]:
        attempt_id = f"{self._run.id}-{next(self._numbers):03}-{purpose}"
        folder = attempt_folder(self.bundle, attempt_id)
        folder.mkdir()
        return attempt_id, folder

    def add(self, attempt: Attempt) -> None:
        with self._lock:
            self._update(attempts=tuple(sorted((*self._run.attempts, attempt), key=lambda known: known.id)))

    def count_as_setup(self, attempt: Attempt) -> None:
        """It showed only that its copy was unfit. It stays in the evidence, and another attempt does its job."""
        kept = attempt.model_copy(update={"purpose": Purpose.SETUP, "subject": attempt.purpose.value})
        with self._lock:
            self._update(attempts=tuple(kept if known.id == kept.id else known for known in self._run.attempts))

    def note_mismatch(self, mismatch: Mismatch) -> None:
        with self._lock:
            self._update(unlike_base=tuple(dict.fromkeys((*self._run.unlike_base, mismatch))))

    @property
    def run(self) -> Run:
        return self._run

    def note_baseline(self, use: BaselineUse | None) -> None:
        with self._lock:
            self._update(baseline=use)

    def note_inquiry(self, inquiry: Inquiry) -> None:
        with self._lock:
            self._update(inquiries=(*self._run.inquiries, inquiry))

    def note_conditions(self, conditions: Conditions) -> None:
        with self._lock:
            known = (*self._run.conditions, conditions)
            self._update(conditions=known, environment=digest_of([each.digests for each in known]))

    def finish(self, errors: tuple[Finding, ...] = ()) -> None:
        with self._lock:
            self._update(finished=datetime.now(UTC), errors=errors)

    def note_process(self, attempt_id: str, pid: int) -> None:
        with self._lock:
            self._processes[attempt_id] = pid
            self._write_processes()

    @contextmanager
    def running(self, attempt_id: str) -> Iterator[None]:
        try:
            yield
        finally:
            with self._lock:
                self._processes.pop(attempt_id, None)
                self._write_processes()

    def _write_processes(self) -> None:
        if self._processes:
            write_atomically(self.bundle / PROCESSES_FILE, json.dumps(self._processes).encode())
        else:
            (self.bundle / PROCESSES_FILE).unlink(missing_ok=True)

    def _update(self, **fields: object) -> None:
        self._run = self._run.model_copy(update=fields)
        write_document(self.bundle, MANIFEST_FILE, Manifest(binding=self._binding, runs=(self._run,)))
