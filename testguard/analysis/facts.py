"""Gathering what the rules need from git objects and raw evidence. No verdict in a bundle is read."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date
from pathlib import Path

from testguard.adapters.registry import runner_for, runners
from testguard.adapters.toolchain import any_of, known_tools
from testguard.analysis.changed_text import changed_code, dropped_names
from testguard.analysis.questions import diff_facts
from testguard.change.change import Change
from testguard.change.replays import ReplayPlan
from testguard.compare.skips import skips_by_machine
from testguard.evidence.bundle import attempt_folder, baseline_folder
from testguard.evidence.reading import measures_of, read_attempt
from testguard.git.tree import GitTree
from testguard.model.cases import Outcome
from testguard.model.codes import Code
from testguard.model.evidence import Attempt, Manifest, Mismatch, Purpose, Run
from testguard.model.facts import MEASURED, Facts, JobFacts, Reading, Wordings, cases_of
from testguard.model.finding import GateError
from testguard.model.frozen import Job
from testguard.model.observations import DiffObservation
from testguard.model.plan import Plan
from testguard.model.replays import OWN, EarlierVersion
from testguard.plan.freeze import base_plan

_COUNT_FROM_EARLIER_RUNS = (Purpose.CANDIDATE, Purpose.RETRY, Purpose.REPLAY)
_REPLAYS = (Purpose.REPLAY, Purpose.BRANCH_REPLAY)
# These are run again when the first try proves unfit to tell anything.
_REPEATED = (Purpose.LISTING, Purpose.BASELINE, *_REPLAYS)


def gather_facts(change: Change, bundle: Path, manifest: Manifest, today: date) -> Facts:
    jobs = [_job_facts(change, job, bundle, manifest) for job in change.frozen.jobs()]
    own = [reading for job in jobs for reading in job.current(Purpose.CANDIDATE)]
    base = [reading for job in jobs for reading in job.current(Purpose.BASELINE) if reading.attempt.subject == MEASURED]
    # Figures from only a part of the base would be too low, and excuse too much.
    whole_base = all(reading.sound for reading in base) and {reading.attempt.job for reading in base} >= {
        job.job for job in jobs if job.suite.coverage or job.suite.mutation
    }
    measures = measures_of(own)
    return Facts(
        frozen=change.frozen,
        proposed=_proposed_plan(change) if change.plan.requirements else None,
        manifest=manifest,
        jobs=jobs,
        diff=diff_facts(change, running=change.frozen.jobs()),
        measures=measures,
        base_measures=measures_of(base if whole_base else []),
        changed_paths=change.diff.paths,
        changed_code={} if measures.coverage is None else changed_code(change.delta, measures.coverage),
        applicable_faults=tuple(patch for patch, tree in change.faulty_trees.items() if tree),
        wordings=known_wordings(),
        today=today,
    )


def known_wordings() -> Wordings:
    return Wordings(*(any_of(getattr(known_tools(), kind)).pattern for kind in Wordings._fields))


def _job_facts(change: Change, job: Job, bundle: Path, manifest: Manifest) -> JobFacts:
    passed = set(change.suites[job].pass_env)
    withheld = passed.intersection(name for run in manifest.runs if job in run.jobs for name in run.withheld)
    # A test that failed without a secret, and passes with it, is not flaky.
    comparable = [run for run in manifest.earlier if passed.intersection(run.withheld) <= withheld]
    readings = [reading for run in comparable for reading in _RunReader(change, job, bundle, run).as_earlier()]
    due: Counter[tuple[Purpose, str]] = Counter()
    versions: list[EarlierVersion] = []
    observations: list[DiffObservation] = []
    trials: list[Reading] = []
    for run in manifest.runs:
        reader = _RunReader(change, job, bundle, run)
        readings += reader.as_current()
        trials += reader.trials()
        if reader.plan:
            due.update((replay.purpose, replay.subject) for replay in reader.plan.replays)
            versions += reader.plan.earlier_versions
            observations += reader.plan.observations
    unlike_base = [each for run in manifest.runs for each in run.unlike_base if each.job == job]
    return JobFacts(
        job,
        change.suites[job],
        _command_that_ran(change, job, readings),
        change.delta.analysis(job),
        readings,
        replays_due=due,
        earlier_versions=versions,
        unlike_base=unlike_base,
        withheld=sorted(withheld),
        skipped_by_machine=_skipped_by_machine(change, readings, unlike_base, withheld),
        dropped_names=dropped_names(change, readings),
        judges_services=runners()[change.suites[job].runner].judges_services,
        observations=observations,
        concealed=change.concealed,
        trials=trials,
    )


def _proposed_plan(change: Change) -> Plan | None:
    with suppress(GateError):
        return base_plan(change.tested)
    return None


def _command_that_ran(change: Change, job: Job, readings: Sequence[Reading]) -> tuple[str, ...]:
    suite = change.suites[job]
    stand_in = runner_for(suite.runner).stand_in(suite, change.base, readings[-1].attempt) if readings else None
    return stand_in or change.command(job)


def _skipped_by_machine(
    change: Change, readings: Sequence[Reading], unlike_base: Sequence[Mismatch], withheld: set[str]
) -> frozenset[str]:
    """This matters only where the base had to run with something of the candidate's, or without a secret."""
    if not unlike_base and not withheld:
        return frozenset()
    paths = [*change.base.paths, *(each.path for each in unlike_base)]
    own_names = {name for path in paths for name in re.split(r"[/.]", path)}
    files = {case.path for case in cases_of(readings) if case.outcome is Outcome.SKIPPED}
    return frozenset(path for path in files if path and skips_by_machine(change.diff.base, path, own_names))


class _RunReader:
    """Reads what one run did for one job, and holds each attempt against the tree that it should have run on."""

    def __init__(self, change: Change, job: Job, bundle: Path, run: Run) -> None:
        self._change, self._job, self._bundle, self._run = change, job, bundle, run
        self._trials = [attempt for attempt in run.attempts if attempt.job == job and attempt.trial]
        own = [attempt for attempt in run.attempts if attempt.job == job and not attempt.trial]
        last = {(attempt.purpose, attempt.subject, attempt.shard): attempt for attempt in own}
        self._attempts = [each for each in own if each.purpose not in _REPEATED or each in last.values()]
        self.plan: ReplayPlan | None = None

    def as_earlier(self) -> Iterator[Reading]:
        for attempt in self._attempts:
            if attempt.purpose in _COUNT_FROM_EARLIER_RUNS and attempt.subject == OWN:
                with suppress(_OtherTreeError):
                    yield self._read(attempt)._replace(earlier=True)

    def as_current(self) -> list[Reading]:
        """Which replays were owed follows from the other attempts, so those are read first."""
        stored = self._from_baseline()
        readings = {each.id: self._read(each) for each in self._attempts if each.purpose not in _REPLAYS}
        listings = [each for each in (*stored, *readings.values()) if each.attempt.purpose is Purpose.LISTING]
        own = [reading for reading in readings.values() if reading.attempt.purpose is Purpose.CANDIDATE]
        if listings:
            shard = self._run.shard if any(reading.attempt.shard for reading in own) else None
            self.plan = ReplayPlan(self._change, self._job, listings[-1], own, shard)
        attempts = self._as_owed_here() if self._run.carried_from else self._attempts
        return [*stored, *(readings.get(attempt.id) or self._read(attempt) for attempt in attempts)]

    def _from_baseline(self) -> list[Reading]:
        """The run only says which baseline it took. Its signature and its fit are checked here."""
        use = self._run.baseline_of(self._job)
        levels = [each.isolation for each in self._attempts if each.purpose is Purpose.CANDIDATE]
        if use is None or not levels or any(each.purpose is Purpose.LISTING for each in self._attempts):
            return []
        from testguard.analysis.stand_in import stand_in_for
        from testguard.evidence.excerpt import open_excerpt

        try:
            excerpt = open_excerpt(baseline_folder(self._bundle, use.id), self._change.plan.keys)
            if excerpt.signed.manifest.binding != use.binding:
                raise GateError(Code.EVIDENCE_INVALID, "it is not the one that the run names")
            stand_in = stand_in_for(self._change, self._job, self._run, levels[0], excerpt)
        except GateError as error:
            message = f"{self._job}: run {self._run.id} relies on a baseline that cannot stand in for the base: {error}"
            raise GateError(Code.EVIDENCE_INVALID, message, help="run the tests again") from error
        is_measured = any(each.subject == MEASURED for each in self._attempts)
        return [stand_in.listing, *([] if is_measured else stand_in.measured)]

    def _as_owed_here(self) -> Iterator[Attempt]:
        """A rebase gives the branch's commits other names, and a squash leaves none to replay."""
        replays = [each for each in (self.plan.replays if self.plan else ()) if each.purpose is Purpose.BRANCH_REPLAY]
        owed = {self._change.repository.tree(each.commit).oid: each.subject for each in replays}
        for attempt in self._attempts:
            if attempt.purpose is not Purpose.BRANCH_REPLAY:
                yield attempt
            elif attempt.tree in owed:
                yield attempt.model_copy(update={"subject": owed[attempt.tree]})

    def trials(self) -> list[Reading]:
        # Ids have three digits, and then more.
        return [self._read(attempt) for attempt in sorted(self._trials, key=lambda each: (len(each.id), each.id))]

    def _read(self, attempt: Attempt) -> Reading:
        has_base_tests = attempt.trial and attempt.trial.has_base_tests
        tree = self._expected_tree(Purpose.REPLAY if has_base_tests else attempt.purpose, attempt.subject)
        if tree is None or (attempt.tree != tree.oid and attempt.purpose not in (Purpose.SETUP, Purpose.CANARY)):
            raise _OtherTreeError(Code.EVIDENCE_STALE, f"attempt {attempt.id} ran on another tree than it should have")
        return read_attempt(attempt, attempt_folder(self._bundle, attempt.id), self._change.suites[self._job], tree)

    def _expected_tree(self, purpose: Purpose, subject: str) -> GitTree | None:
        change = self._change
        match purpose:
            case Purpose.LISTING | Purpose.BASELINE:
                return change.base
            case Purpose.REPLAY if subject == OWN:
                return change.delta.replay_tree(self._job)
            case Purpose.REPLAY | Purpose.BRANCH_REPLAY:
                replays = self.plan.replays if self.plan else ()
                return next(
                    (
                        change.repository.tree(each.commit)
                        for each in replays
                        if (each.purpose, each.subject) == (purpose, subject)
                    ),
                    None,
                )
            case Purpose.PROOF:
                return change.delta.proof_tree(self._job)
            case Purpose.FAULT:
                return change.faulty_trees.get(subject)
        return change.tested


class _OtherTreeError(GateError):
    pass
