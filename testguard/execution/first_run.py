"""A job's `setup` and the listing of its tests, with nothing from the checkout or the caller's package caches."""

import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import NamedTuple

from testguard.analysis.analyst import Analyst
from testguard.change.change import Change
from testguard.evidence.bundle import create_bundle, read_manifest
from testguard.execution.ignored.supplies import Supplies
from testguard.execution.levels import best_workspace
from testguard.execution.opening import open_workspace
from testguard.execution.options import RunOptions
from testguard.execution.recorder import Recorder, new_run
from testguard.execution.session import Session
from testguard.execution.workspace import Task
from testguard.model.evidence import Purpose
from testguard.model.facts import Reading
from testguard.model.frozen import Job


class FirstRun(NamedTuple):
    listing: Reading
    changed_files: list[str]
    """The tracked files that it, or `setup`, wrote to."""


def first_run(change: Change, job: Job, progress: Callable[[str], None] | None) -> FirstRun:
    """It leaves no evidence. A runner that cannot list its tests runs them."""
    options = RunOptions(is_bare=True, progress=progress)
    with tempfile.TemporaryDirectory(prefix="testguard-") as folder, ExitStack() as stack:
        bundle = create_bundle(change.repository.root, Path(folder))
        recorder = Recorder(bundle, change.binding, new_run([job], "", options))
        session = Session(Analyst(change), options, recorder, None, {}, (bundle, change.repository.root), {})
        opened = partial(open_workspace, session, job, change.tested, supplies=Supplies(), purpose=None)
        listing = best_workspace(session, job, opened, stack).attempt(Task(Purpose.LISTING))
        [run] = read_manifest(bundle).runs
        return FirstRun(listing, sorted({path for attempt in run.attempts for path in attempt.changed_files}))
