"""One run: every job that was asked for, recorded into a bundle."""

from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack
from pathlib import Path

from testguard.adapters.registry import runner_for
from testguard.analysis.analyst import Analyst
from testguard.analysis.questions import rehearse
from testguard.change.change import Change
from testguard.evidence.reading import measures_of
from testguard.execution.cache import BaselineCache, cache_folder
from testguard.execution.experiments import Experiments
from testguard.execution.groundwork import laying_groundwork
from testguard.execution.ignored.supplies import Provider
from testguard.execution.job import JobRun
from testguard.execution.options import RunOptions
from testguard.execution.recorder import Recorder, new_run
from testguard.execution.session import Session
from testguard.git.submodules import empty_submodules
from testguard.isolation.environment import withheld_settings
from testguard.model.codes import Code
from testguard.model.evidence import Stop
from testguard.model.facts import Reading
from testguard.model.finding import Finding, GateError
from testguard.model.frozen import FrozenPlan, Job, jobs_of
from testguard.model.source import Role, text_of
from testguard.rules.decision import cancelled, finding_for


def select_jobs(frozen: FrozenPlan, options: RunOptions) -> list[Job]:
    known = {
        "suite": (options.suites, list(frozen.plan.suites)),
        "environment": (
            filter(None, [options.environment]),
            [job.environment for job in jobs_of(frozen.plan) if job.environment],
        ),
    }
    for kind, (asked, names) in known.items():
        for name in asked:
            if name not in names:
                advice = f"it has: {', '.join(dict.fromkeys(names)) or 'none'}"
                raise GateError(Code.USAGE_ERROR, f"the base's plan has no {kind} {name!r}", help=advice)
    jobs = []
    for number, job in enumerate(frozen.jobs()):
        if (options.suites and job.suite not in options.suites) or options.environment not in (None, job.environment):
            continue
        # A suite that cannot be split goes whole to one shard.
        shard = None if runner_for(frozen.suite(job).runner).shards else options.shard
        if shard is None or number % shard.count == shard.index - 1:
            jobs.append(job)
    return jobs


def execute(analyst: Analyst, jobs: list[Job], bundle: Path, options: RunOptions) -> tuple[Finding, ...]:
    """Run the jobs, and return why the run could not go on, if so. Ctrl-C ends the tests and keeps the evidence."""
    cache = cache_folder(analyst.change.repository.git_dir)
    hidden = tuple(path.absolute() for path in (bundle, cache, *options.hidden))
    suites = {job: analyst.change.suites[job] for job in jobs}
    with laying_groundwork(analyst.change.repository, suites, hidden) as groundwork:
        # Analyse now, on the one thread that Ctrl-C can interrupt.
        analyst.ask(rehearse, jobs)
        change = analyst.change
        _refuse_edits_that_are_only_staged(change)
        _refuse_nested_clones(change)
        providers = {job: Provider(change, job, groundwork.ignored[job].result()) for job in jobs}
        recorder = Recorder(bundle, change.binding, new_run(jobs, "", options))
        baselines = BaselineCache(cache) if options.cache else None
        session = Session(analyst, options, recorder, baselines, providers, hidden, groundwork.environments)
        _warn_of_gaps(session, jobs)
        return _run_to_the_end(session, jobs)


def _warn_of_gaps(session: Session, jobs: list[Job]) -> None:
    change = session.change
    for name in withheld_settings():
        if any(change.suites[job].setup and name not in change.suites[job].pass_env for job in jobs):
            session.say(f"{name} holds a credential, so `setup` does not get it; `pass-env` can pass it")
    for path in empty_submodules(change.repository.root, change.tested):
        session.say(f"the submodule {path} is empty; if the tests need it, run `git submodule update --init`")


def _run_to_the_end(session: Session, jobs: list[Job]) -> tuple[Finding, ...]:
    errors: list[Finding] = []
    with ThreadPoolExecutor(1) as pool:
        work = pool.submit(_run_jobs, session, jobs)
        while not work.done():
            try:
                wait([work])
            except KeyboardInterrupt:
                session.cancel.set()
    try:
        work.result()
    except GateError as error:
        errors.append(finding_for(error))
    if session.cancel.is_set():
        errors.append(cancelled())
    session.recorder.finish(tuple(errors))
    return tuple(errors)


def _refuse_edits_that_are_only_staged(change: Change) -> None:
    """The tests run on the working files, so a pass would say nothing of the commit that is about to be made."""
    paths = sorted(change.staged.only_staged) if change.staged else []
    if path := next((path for path in paths if change.delta.role_of(path) is not Role.OTHER), None):
        message = f"an edit to {path} is staged, and the working file does not have it"
        advice = "`git restore FILE` puts the edit into the working file, and `git restore --staged FILE` drops it"
        raise GateError(Code.USAGE_ERROR, message, path=path, help=advice)


def _refuse_nested_clones(change: Change) -> None:
    """`git add` makes a submodule of a clone, with no address from which another checkout could get it."""
    listed = text_of(change.tested, ".gitmodules") or ""
    empty = empty_submodules(change.repository.root, change.tested)
    for path in change.tested.submodules.keys() - change.base.submodules.keys():
        if path not in listed and path not in empty:
            message = f"{path} is a clone of its own that .gitmodules does not name, so no other checkout has its files"
            advice = "add it with `git submodule add`, or remove its .git folder and commit its files"
            raise GateError(Code.ENVIRONMENT_FAULT, message, path=path, help=advice)


def _run_jobs(session: Session, jobs: list[Job]) -> None:
    readings: list[Reading] = []
    with ExitStack() as kept:
        still_open: dict[Job, JobRun] = {}
        waiting: dict[Job, Experiments] = {}
        for job in jobs:
            if session.cancel.is_set():
                return
            with ExitStack() as stack:
                job_run = JobRun(session, job, stack)
                readings += _with_faults(session, job_run)
                if job_run.experiments and job_run.experiments.may_be_consulted:
                    waiting[job] = job_run.experiments
                if job in waiting or job_run.is_needed_later:
                    still_open[job] = job_run
                    kept.enter_context(stack.pop_all())
        for each in waiting.values():
            missed = [mutant for job in each.colleagues if job in waiting for mutant in waiting[job].survivors]
            each.give_second_opinion(list(dict.fromkeys(missed)))
        if _base_figures_may_matter(session, jobs, readings):
            _measure_base(session, jobs, still_open)


def _measure_base(session: Session, jobs: list[Job], still_open: dict[Job, JobRun]) -> None:
    for job in jobs:
        suite = session.change.suites[job]
        if (suite.coverage or suite.mutation) and not session.cancel.is_set():
            with ExitStack() as stack:
                (still_open.get(job) or JobRun(session, job, stack)).measure_base()


def _with_faults(session: Session, job_run: JobRun) -> list[Reading]:
    candidate = job_run.run()
    if all(reading.attempt.exit.stop is Stop.EXITED for reading in candidate):
        for patch, tree in session.change.faulty_trees.items():
            if tree is not None:
                job_run.plant(patch, tree)
    return candidate


def _base_figures_may_matter(session: Session, jobs: list[Job], readings: list[Reading]) -> bool:
    """A missed threshold is excused if the base misses it too. A part of a run cannot know whether it is missed."""
    frozen = session.change.frozen
    partial = session.options.shard is not None or jobs != frozen.jobs()
    metrics = measures_of(readings).metrics()
    thresholds = {name: getattr(frozen.plan.thresholds, name) for name in metrics}
    return any(
        threshold is not None and (partial or not metrics[name].reaches(threshold))
        for name, threshold in thresholds.items()
    )
