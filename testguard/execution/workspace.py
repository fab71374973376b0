"""One tree of one job, in a sandbox of its own, and the attempts that run there."""

import json
import shutil
import threading
import uuid
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache, partial
from pathlib import Path

from testguard.adapters.packages import Packages
from testguard.adapters.registry import runner_for
from testguard.adapters.runner import Haste, Invocation, Place, Request
from testguard.adapters.toolchain import any_of, known_tools
from testguard.evidence.bundle import attempt_folder, folder_digests
from testguard.evidence.reading import EVENTS_FILE, LOG_FILE, SELECTION_FILE, read_attempt
from testguard.execution.checkpoints.checkpoint import Checkpoint
from testguard.execution.checkpoints.saving import Saver
from testguard.execution.copy_state import CopyState
from testguard.execution.events import recording
from testguard.execution.kept.warmth import Warmth
from testguard.execution.leftovers import Leftovers
from testguard.execution.reach import demand_reach, out_of_reach
from testguard.execution.resident import Resident
from testguard.execution.session import Session
from testguard.execution.storing import store_redacted
from testguard.git.tree import GitTree
from testguard.isolation.collect import collect, regular_files, remove
from testguard.isolation.command import Command
from testguard.isolation.redaction import secrets_of
from testguard.isolation.sandbox import Sandbox
from testguard.model.cases import Case
from testguard.model.evidence import Attempt, Exit, Purpose, Shard, Stop
from testguard.model.experiments import Trial
from testguard.model.facts import MEASURED, Reading, unbuilt_paths
from testguard.model.finding import GateError
from testguard.model.frozen import Job
from testguard.model.patterns import path_matcher
from testguard.model.plan import PLAN_PATH

_MOST_NEW_FILES = 200


@dataclass(frozen=True)
class Task:
    """What one attempt is for, and which tests it runs."""

    purpose: Purpose
    subject: str = ""
    only: Sequence[Case] | None = None
    files: Sequence[str] | None = None
    shard: Shard | None = None
    durations: Mapping[str, float] = field(default_factory=dict)
    is_split: bool = True
    """If not, the runner is not told of `shard`, and runs all that is selected."""
    watched: Sequence[str] = ()
    precedes_trials: bool = False
    """Experiments may follow in this copy, and must then know what the tests have added to it."""
    trial: Trial | None = None
    haste: Haste | None = None
    timeout: float | None = None
    """In place of the suite's."""


class Workspace:
    def __init__(
        self,
        session: Session,
        job: Job,
        tree: GitTree,
        sandbox: Sandbox,
        *,
        start: Checkpoint | None = None,
        saver: Callable[[Checkpoint], Saver] | None = None,
        afresh: Callable[[], Sandbox] | None = None,
    ) -> None:
        """`start` is what the sandbox is a clone of, and `afresh` opens one that is no clone."""
        self.level = sandbox.level
        self.runs_beside_its_clones = sandbox.twins_run_at_once
        self._session = session
        self._job = job
        self._tree = tree
        self._suite = session.change.suites[job]
        self._runner = runner_for(self._suite.runner)
        self._secrets = secrets_of(self._suite.pass_env)
        self._saver, self._afresh = saver, afresh
        self._occupy(sandbox, start)

    def _occupy(self, sandbox: Sandbox, start: Checkpoint | None) -> None:
        session, tree, layout, home = self._session, self._tree, sandbox.layout, sandbox.stored.home
        self.copy = layout.copy
        self._sandbox = sandbox
        is_derived = PLAN_PATH not in session.change.base.paths
        self._place = Place(self._suite, tree, layout.checkout, layout.copy, sandbox.root, home, is_derived)
        self._start = start or Checkpoint(sandbox.stored, sandbox, self._runner.tooling(self._place), tree)
        self._tooling = self._start.tooling
        self._failed_setup = cache(self._run_setup)
        self._state = CopyState(
            layout.copy, tree, layout.borrowed, session.change.repository.encodings(tree, tree.paths)
        )
        self._borrowed = layout.borrowed
        self._warmth = Warmth(session, self._job, tree, sandbox.level)
        self._leftovers: Leftovers | None = None
        self._unredacted = layout.scratch.with_name("unredacted")
        self._unredacted.mkdir(mode=0o700)

    def out_of_reach(self) -> str | None:
        """Name what the suite needs and cannot use at this level."""
        suite = self._suite
        first = self._setup_commands[0] if suite.setup else self._invocation(Task(Purpose.CANDIDATE), "trial")[0].argv
        return out_of_reach(self._sandbox, suite, self._session.change.base, self._tooling, first[:1])

    def demand_reach(self, reading: Reading) -> None:
        demand_reach(self._sandbox, self._tooling, reading)

    def packages(self) -> Packages | None:
        probe = partial(self._sandbox.output_of, path=self._tooling.path, directory=self._suite.directory)
        return self._runner.packages(self._place, probe)

    def set_up(self) -> bool:
        """Say whether `setup` has succeeded."""
        return self._failed_setup() is None

    def take_turn(self) -> None:
        """Call this before touching `copy`, where a clone's files may be."""
        self._sandbox.take_turn()

    def attempt(self, task: Task) -> Reading:
        """Run the suite's command, after `setup` if that has not run here yet."""
        reading = self._attempt(task)
        afresh, self._afresh = self._afresh, None
        if afresh and _broke_without_a_word(reading):
            self._session.say(f"{self._job}: the tests did not start in a clone, so `setup` runs again")
            self._session.recorder.count_as_setup(reading.attempt)
            self._occupy(afresh(), None)
            return self._attempt(task)
        return reading

    def _attempt(self, task: Task) -> Reading:
        self._sandbox.take_turn()
        failed_setup = self._failed_setup()
        attempt_id, folder = self._new_attempt(task.purpose)
        if failed_setup:
            shutil.copyfile(self._stored(failed_setup[1]) / LOG_FILE, folder / LOG_FILE)
            return self._record(attempt_id, folder, task, (), datetime.now(UTC), failed_setup[0])
        if self._leftovers is None and task.precedes_trials:
            self._leftovers = Leftovers(self.copy, self._runner, self._borrowed)
        invocation, request = self._invocation(task, attempt_id)
        outputs = self._outputs(task, invocation)
        self._state.clear([pattern for patterns in outputs.values() for pattern in patterns])
        _store_selection(task, folder)
        started, limit = datetime.now(UTC), self._suite.limits.report
        with recording(request.events, folder / EVENTS_FILE, limit):
            ended = self._run(attempt_id, folder, invocation.argv, invocation.env, timeout=task.timeout)
        # Only what this run wrote is evidence: a report that was committed, or left by `setup`, is not.
        touched, new = self._state.written()
        try:
            collect(request.outbox, regular_files(request.outbox), folder / "outbox", limit)
            for kind, patterns in outputs.items():
                fresh = filter(path_matcher(patterns), (*touched, *new))
                collect(self._place.copy, fresh, folder / kind, limit)
        except GateError as error:
            ended = ended.model_copy(update={"stop": Stop.LIMIT, "reason": str(error)})
        declared = (*invocation.reports, *self._suite.coverage, *self._suite.mutation, *self._suite.artifacts)
        sources = [path for path in touched if not path_matcher(declared)(path)]
        reading = self._record(attempt_id, folder, task, invocation.argv, started, ended, sources, new)
        self._warmth.finish(reading)
        return reading

    @property
    def leftovers(self) -> list[str]:
        """What the tests have added to the copy since `setup`."""
        return self._leftovers.paths() if self._leftovers else []

    def remove_leftovers(self) -> None:
        for path in self.leftovers:
            remove(self.copy, path)
        self._state.written()

    @property
    def can_reside(self) -> bool:
        """Services start afresh for each command, and tests may count on that."""
        return not self._suite.services and self._runner.can_reside(self._place)

    def start_resident(self, task: Task) -> Resident:
        """Nothing else may run here until it is closed."""
        request = self._request(task, "resident")
        request = request._replace(orders=request.inbox / "orders")
        invocation = self._runner.invocation(self._place, request)
        name = f"resident-{uuid.uuid4().hex[:8]}"
        folder = self._unredacted / name
        folder.mkdir()
        run = partial(self._run, name, folder, invocation.argv, invocation.env)
        return Resident(request, invocation.argv, lambda stop: run(cancel=stop), self._session.cancel)

    def attempt_in(self, resident: Resident, task: Task, rewritten: Sequence[str]) -> Reading:
        attempt_id, folder = self._new_attempt(task.purpose)
        (folder / LOG_FILE).touch()
        _store_selection(task, folder)
        request = resident.request._replace(only=task.only, files=task.files, haste=task.haste, rewritten=rewritten)
        started, limit = datetime.now(UTC), self._suite.limits.report
        order = self._runner.order(self._place, request)
        ended = resident.run(order, folder / EVENTS_FILE, task.timeout or self._suite.timeout, limit)
        return self._record(attempt_id, folder, task, resident.argv, started, ended)

    def _new_attempt(self, purpose: Purpose) -> tuple[str, Path]:
        """Return its id and the folder for its files. Where they may hold a secret, that is not in the bundle."""
        attempt_id, folder = self._session.recorder.new_attempt(purpose)
        if self._secrets:
            folder = self._unredacted / attempt_id
            folder.mkdir()
        return attempt_id, folder

    def _stored(self, attempt_id: str) -> Path:
        return attempt_folder(self._session.recorder.bundle, attempt_id)

    @property
    def _setup_commands(self) -> tuple[tuple[str, ...], ...]:
        return (*self._tooling.before_setup, *self._suite.setup)

    def _run_setup(self) -> tuple[Exit, str] | None:
        """If it fails, return how each attempt here ends, and the id of the one with the log."""
        if self._warmth.start(self._place, self._sandbox):
            self._state.written()
        steps = self._setup_commands[self._start.steps :]
        saver = self._saver and self._saver(self._start)
        for argv in steps:
            if argv in self._suite.setup:
                self._session.say(f"{self._job}: setup: {' '.join(argv)}")
            attempt_id, folder = self._new_attempt(Purpose.SETUP)
            started = datetime.now(UTC)
            with saver.watching() if saver else nullcontext():
                ended = self._run(attempt_id, folder, argv, {}, setup=True)
            touched, new = self._state.written()
            self._record(attempt_id, folder, Task(Purpose.SETUP), argv, started, ended, touched, new)
            if ended.stop is not Stop.EXITED:
                return ended.model_copy(update={"reason": f"in setup: {ended.reason}"}), attempt_id
            if ended.code:
                return Exit(stop=Stop.SETUP_FAILED, reason=f"`{' '.join(argv)}` exited with {ended.code}"), attempt_id
            if saver:
                saver.after_step(touched, new)
        if self._suite.setup and steps:
            self._session.say(f"{self._job}: setup is done; the tests start")
        return None

    def _invocation(self, task: Task, name: str) -> tuple[Invocation, Request]:
        request = self._request(task, name)
        return self._runner.invocation(self._place, request), request

    def _request(self, task: Task, name: str) -> Request:
        inbox, outbox = self._sandbox.new_folder(f"{name}-in"), self._sandbox.new_folder(f"{name}-out")
        listing = task.purpose is Purpose.LISTING and self._runner.lists
        shard = task.shard if task.is_split else None
        selection = (task.only, task.files, shard, task.durations)
        request = Request(inbox, outbox, inbox / "events", listing, *selection, task.watched, task.haste)
        return request._replace(fills_caches=self._warmth.may_keep)

    def _outputs(self, task: Task, invocation: Invocation) -> dict[str, tuple[str, ...]]:
        """Return the path patterns to keep, by the folder that they are stored in."""
        outputs = {"reports": invocation.reports}
        if task.purpose is Purpose.CANDIDATE or task.subject == MEASURED:
            outputs |= {"coverage": self._suite.coverage, "mutation": self._suite.mutation}
        if task.purpose in (Purpose.CANDIDATE, Purpose.RETRY):
            outputs["artifacts"] = self._suite.artifacts
        return outputs

    def _run(
        self,
        attempt_id: str,
        folder: Path,
        argv: tuple[str, ...],
        env: Mapping[str, str],
        *,
        setup: bool = False,
        timeout: float | None = None,
        cancel: threading.Event | None = None,
    ) -> Exit:
        suite, recorder = self._suite, self._session.recorder
        (folder / LOG_FILE).touch()
        if self._session.cancel.is_set():
            return Exit(stop=Stop.CANCELLED, reason="the run was cancelled")
        command = Command(
            argv,
            folder / LOG_FILE,
            directory=suite.directory,
            env={**self._tooling.env, **suite.env, **env},
            pass_env=suite.pass_env,
            path=self._tooling.path,
            network=setup or bool(suite.network),
            timeout=timeout or suite.timeout,
            limits=suite.limits,
            services={} if setup else suite.services,
            console=suite.console,
        )
        with recorder.running(attempt_id):
            return self._sandbox.run(
                command, cancel or self._session.cancel, partial(recorder.note_process, attempt_id)
            )

    def _record(
        self,
        attempt_id: str,
        folder: Path,
        task: Task,
        argv: tuple[str, ...],
        started: datetime,
        ended: Exit,
        touched: Sequence[str] = (),
        new: Sequence[str] = (),
    ) -> Reading:
        is_litter = any_of(known_tools().run_litter).search
        attempt = Attempt(
            id=attempt_id,
            job=self._job,
            purpose=task.purpose,
            subject=task.subject,
            trial=task.trial,
            shard=task.shard,
            tree=self._tree.oid,
            command=argv,
            root=str(self._sandbox.root),
            isolation=self.level,
            started=started,
            exit=ended,
            changed_files=tuple(filter(self._state.differs, touched)),
            new_files=tuple([path for path in new if not is_litter(path)][:_MOST_NEW_FILES]),
            files=folder_digests(folder),
        )
        stored = self._stored(attempt_id)
        if self._secrets:
            attempt = store_redacted(attempt, folder, stored, self._suite, self._tree, self._secrets)
        self._session.recorder.add(attempt)
        return read_attempt(attempt, stored, self._suite, self._tree)


def _broke_without_a_word(reading: Reading) -> bool:
    """Neither a test nor a compiler has blamed the code. A tool may have noticed that its files were copied."""
    has_verdict = reading.sound or reading.report.cases or unbuilt_paths([reading])
    return reading.attempt.exit.stop is Stop.EXITED and not has_verdict


def _store_selection(task: Task, folder: Path) -> None:
    if task.only is not None:
        (folder / SELECTION_FILE).write_text(json.dumps([case.id for case in task.only]))
