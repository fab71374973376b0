"""All the attempts of one job, in order. This only gathers evidence; the rules decide what it means."""

import uuid
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, closing
from dataclasses import replace
from functools import cached_property, partial

from pydantic import TypeAdapter, ValidationError

from testguard.adapters.registry import runner_for
from testguard.analysis.questions import agenda, proof_commit, suite_analysis
from testguard.change.replays import files_of_suite, may_lack_neighbours, replays_owed
from testguard.compare.shared_files import worth_watching
from testguard.execution.baseline import Baseline
from testguard.execution.checkpoints.sharing import is_shared_with_later_job
from testguard.execution.dependencies import Dependencies
from testguard.execution.experiments import Experiments, OwnRun
from testguard.execution.ignored.missed import missed, not_found
from testguard.execution.levels import best_workspace
from testguard.execution.opening import open_workspace
from testguard.execution.questions import Questions
from testguard.execution.session import Session
from testguard.execution.workspace import Task, Workspace
from testguard.git.tree import GitTree
from testguard.model.cases import Case, Outcome
from testguard.model.codes import Code
from testguard.model.evidence import Mismatch, Purpose, Shard, Stop
from testguard.model.facts import MEASURED, Analysis, Reading, cases_of, unbuilt_paths
from testguard.model.finding import GateError
from testguard.model.frozen import Job
from testguard.model.plan import Isolation
from testguard.model.replays import OWN, Replay
from testguard.model.source import Overlay, Role
from testguard.model.wire import digest_of


class JobRun:
    def __init__(self, session: Session, job: Job, stack: ExitStack) -> None:
        self._session = session
        self._change = session.change
        self._job = job
        self._suite = session.change.suites[job]
        self._runner = runner_for(self._suite.runner)
        self._shard = session.options.shard if self._runner.shards else None
        self._stack = stack
        provider = session.providers[job]
        outdated = provider.outdated(session.change.tested)
        for output in provider.irreplaceable(outdated):
            raise output.refusal()
        self._supplies = provider.supplies(outdated)
        self._workspace = best_workspace(
            session, job, partial(self._opened, session.change.tested, Purpose.CANDIDATE), stack
        )
        self._baseline = Baseline(session, job, self._workspace.level, stack.enter_context(ExitStack()))
        self._shared_durations = self._recorded_durations()
        self._other_workers: list[Workspace] = []
        self._replayed: tuple[Workspace, Reading] | None = None
        self.experiments: Experiments | None = None

    def run(self) -> list[Reading]:
        """Return the readings of the candidate's own run."""
        dependencies = self._checked_dependencies()
        listing, candidate = self._list_and_run()
        self._blame_the_machine(candidate, dependencies)
        if any(reading.attempt.exit.stop is not Stop.EXITED for reading in candidate):
            return candidate
        self._keep_durations(candidate)
        listing = self._baseline.confirmed(listing, candidate)
        failed = self._retry([case for case in cases_of(candidate) if case.outcome is Outcome.FAILED])
        self.experiments = self._prepared_experiments(listing, candidate, failed)
        for replay in self._session.analyst.ask(replays_owed, self._job, listing, candidate, self._shard):
            self._replay(replay, listing, candidate)
        analysis = self._session.analyst.ask(suite_analysis, self._job)
        self._ask_base(analysis, listing, candidate)
        is_first = self._shard is None or self._shard.index == 1
        if is_first and analysis.harness:
            self._canary(candidate)
        is_green = not failed and not unbuilt_paths(candidate)
        self._prove_and_experiment(self._proof(analysis.tests.proof, candidate) if is_first and is_green else None)
        return candidate

    @property
    def is_needed_later(self) -> bool:
        """Then keeping its workspaces saves a run of `setup`."""
        may_be_measured = self._suite.setup and (self._suite.coverage or self._suite.mutation)
        return bool(may_be_measured) or is_shared_with_later_job(self._session, self._job)

    def plant(self, patch: str, tree: GitTree) -> Reading:
        self._say(f"running with the fault {patch}")
        return self._once(tree, Task(Purpose.FAULT, patch, shard=self._shard, durations=self._shared_durations))

    def measure_base(self) -> None:
        self._say("measuring the base")
        self._baseline.attempt(Task(Purpose.BASELINE, MEASURED, shard=self._shard, durations=self._shared_durations))

    def _checked_dependencies(self) -> Dependencies | None:
        role_of = self._change.delta.roles[self._job]
        if self._suite.setup or not any(role_of(path) is Role.HARNESS for path in self._change.diff.paths):
            return None
        if (packages := self._workspace.packages()) is None:
            return None
        dependencies = Dependencies(packages, self._change.diff, role_of)
        dependencies.demand_fit()
        for path, name in dependencies.unlike_base():
            self._session.recorder.note_mismatch(Mismatch(job=self._job, path=path, package=name))
        return dependencies

    def _blame_the_machine(self, candidate: list[Reading], dependencies: Dependencies | None) -> None:
        """Raise where the run failed for a reason that lies outside the commits."""
        for reading in candidate:
            self._workspace.demand_reach(reading)
            if dependencies:
                dependencies.demand_presence(not_found(reading))
        if found := missed(candidate, self._supplies.withheld):
            raise found[0].refusal(found[1])

    def _list_and_run(self) -> tuple[Reading, list[Reading]]:
        shard = None if self._runner.lists else self._shard
        listing = Task(Purpose.LISTING, shard=shard, durations=self._shared_durations)
        with ThreadPoolExecutor(self._session.options.jobs + 1) as pool:
            listed = pool.submit(self._baseline.attempt, listing)
            # Two real runs at once could clash over a port or a database, or slow each other into timeouts.
            if not self._runner.lists:
                listed.result()
            self._say("running the tests")
            first, *others = self._candidate_tasks()
            shares = bool(others) and self._workspace.runs_beside_its_clones
            if shares and not self._workspace.set_up():
                return listed.result(), [self._workspace.attempt(task) for task in (first, *others)]
            parts = [pool.submit(self._as_other_worker, task, shares) for task in others]
            candidate = [self._workspace.attempt(first), *(part.result() for part in parts)]
            return listed.result(), candidate

    def _as_other_worker(self, task: Task, shares_setup: bool) -> Reading:
        opened = self._opened(self._change.tested, task.purpose if shares_setup else None, self._workspace.level)
        workspace = self._stack.enter_context(opened)
        self._other_workers.append(workspace)
        return workspace.attempt(task)

    def _candidate_tasks(self) -> list[Task]:
        jobs = self._session.options.jobs if self._runner.shards else 1
        watched = worth_watching(self._change.diff, self._change.delta.roles[self._job])
        task = Task(Purpose.CANDIDATE, shard=self._shard, durations=self._shared_durations, watched=watched)
        task = replace(task, precedes_trials=self._may_experiment)
        if jobs == 1:
            return [task]
        if self._shard is None and self._session.cache:
            task = replace(task, durations=self._session.cache.durations(self._durations_key) or task.durations)
        outer = self._shard or Shard(index=1, count=1)
        shards = [Shard(index=(outer.index - 1) * jobs + part + 1, count=outer.count * jobs) for part in range(jobs)]
        return [replace(task, shard=shard) for shard in shards]

    def _retry(self, failed: list[Case]) -> list[Case]:
        """Return the tests that never passed."""
        for _ in range(self._suite.retries):
            if not failed:
                break
            self._say(f"retrying {len(failed)} failed")
            retry = self._workspace.attempt(Task(Purpose.RETRY, only=failed))
            passed = {case.id for case in retry.report.cases if case.outcome in (Outcome.PASSED, Outcome.FLAKY)}
            failed = [case for case in failed if case.id not in passed]
        return failed

    def _replay(self, replay: Replay, listing: Reading, candidate: list[Reading]) -> None:
        whose = "the base's tests" if replay.purpose is Purpose.REPLAY else "the branch's earlier tests"
        self._say(f"replaying {whose} on this code")
        task = Task(replay.purpose, replay.subject, shard=self._shard, durations=self._shared_durations)
        files = None if replay.files is None else sorted(replay.files)
        tree = self._change.repository.tree(replay.commit)
        with ExitStack() as stack:
            workspace = stack.enter_context(self._opened(tree, task.purpose, self._workspace.level))
            is_kept = self.experiments is not None and (replay.purpose, replay.subject) == (Purpose.REPLAY, OWN)
            reading = workspace.attempt(replace(task, files=files, is_split=replay.is_split, precedes_trials=is_kept))
            if is_kept:
                self._stack.enter_context(stack.pop_all())
                self._replayed = workspace, reading
        if files is not None and may_lack_neighbours(replay, reading, listing, candidate):
            self._say(f"replaying all of {whose}, since one may need those in other files")
            self._once(tree, replace(task, is_split=False))

    def _ask_base(self, analysis: Analysis, listing: Reading, candidate: list[Reading]) -> None:
        questions = Questions(self._suite, analysis, self._change.diff.paths, listing, candidate)
        if task := questions.task(self._shard):
            self._say("running the base's tests, to compare those that did not pass here")
            self._baseline.attempt(replace(task, durations=self._shared_durations))

    def _canary(self, candidate: list[Reading]) -> None:
        name = f"check{uuid.uuid4().hex[:10]}"
        ran = [case for case in cases_of(candidate) if case.outcome.executed]
        if overlay := self._runner.canary(name, self._suite, self._change.tested, ran):
            self._say("checking that a failing test is reported")
            tree = self._change.repository.overlaid(self._change.tested, overlay.files, self._change.tested)
            self._once(tree, Task(Purpose.CANARY, name, files=_targets(overlay)))

    def _proof(self, overlay: Overlay, candidate: list[Reading]) -> tuple[GitTree, Task] | None:
        if overlay.targets and (of_suite := files_of_suite(candidate)) is not None:
            overlay = overlay._replace(targets=overlay.targets & of_suite)
        if not overlay.needed:
            return None
        self._say("running the new tests on the base's code")
        tree = self._change.repository.tree(self._session.analyst.ask(proof_commit, self._job))
        return tree, Task(Purpose.PROOF, files=_targets(overlay))

    @property
    def _is_sealed(self) -> bool:
        """Two runs at once then share no port and no file."""
        return self._workspace.level is Isolation.NAMESPACE and not self._suite.network

    @cached_property
    def _may_experiment(self) -> bool:
        """Another job may ask this one for a second opinion."""
        return not all(self._session.analyst.ask(agenda, job).is_empty for job in self._session.providers)

    def _prepared_experiments(
        self, listing: Reading, candidate: list[Reading], failed: list[Case]
    ) -> Experiments | None:
        if not self._may_experiment or unbuilt_paths(candidate) - (unbuilt_paths([listing]) - {None}):
            return None
        workspaces = [self._workspace, *self._other_workers]
        own_run = OwnRun(workspaces, candidate, failed, self._shard)
        experiments = self._stack.enter_context(closing(Experiments(self._session, self._job, listing, own_run)))
        if self._is_sealed:
            experiments.warm_up()
        return experiments

    def _prove_and_experiment(self, proof: tuple[GitTree, Task] | None) -> None:
        with ThreadPoolExecutor(1) as pool:
            proved = pool.submit(lambda: proof and self._once(*proof))
            if not self._is_sealed:
                proved.result()
            if self.experiments and not self._session.cancel.is_set():
                self.experiments.run(self._replayed)
            proved.result()

    def _once(self, tree: GitTree, task: Task) -> Reading:
        with self._opened(tree, task.purpose, self._workspace.level) as workspace:
            return workspace.attempt(task)

    def _opened(self, tree: GitTree, purpose: Purpose | None, level: Isolation) -> AbstractContextManager[Workspace]:
        return open_workspace(self._session, self._job, tree, level, self._supplies, purpose)

    def _recorded_durations(self) -> Mapping[str, float]:
        """Shards on different machines must agree on a partition, so they use only the base's file."""
        path = self._change.plan.durations
        try:
            return TypeAdapter(dict[str, float]).validate_json(self._change.base.read(path) or b"") if path else {}
        except ValidationError as error:
            raise GateError(Code.PLAN_INVALID, "this is not a JSON object of seconds by test id", path=path) from error

    @property
    def _durations_key(self) -> str:
        return digest_of(["durations", str(self._change.repository.root), str(self._job)])

    def _keep_durations(self, candidate: list[Reading]) -> None:
        if self._session.cache and self._runner.shards and self._shard is None:
            durations = {case.id: case.seconds for case in cases_of(candidate) if case.outcome.executed}
            self._session.cache.store_durations(self._durations_key, durations)

    def _say(self, text: str) -> None:
        self._session.say(f"{self._job}: {text}")


def _targets(overlay: Overlay) -> list[str] | None:
    return None if overlay.targets is None else sorted(overlay.targets)
