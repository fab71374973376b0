"""Reading a signed baseline as the base's own run. Running and judging both do it, and so agree on what fits."""

from collections.abc import Sequence
from typing import NamedTuple

from testguard.adapters.registry import runner_for
from testguard.analysis.stored_skips import without_doubtful_skips
from testguard.change.change import Change
from testguard.change.replays import files_of_suite
from testguard.evidence.bundle import attempt_folder
from testguard.evidence.excerpt import Excerpt, candidate_attempts
from testguard.evidence.reading import read_attempt
from testguard.model.cases import Case, Outcome, Report
from testguard.model.codes import Code
from testguard.model.evidence import Attempt, Purpose, Run, Shard
from testguard.model.facts import MEASURED, Reading, cases_of
from testguard.model.finding import GateError
from testguard.model.frozen import Job
from testguard.model.plan import Isolation
from testguard.rules import baselines

# Every shard may list the tests of the others.
_MOST_TELLING_FIRST = (Outcome.PASSED, Outcome.SKIPPED, Outcome.LISTED, Outcome.DESELECTED)


class StandIn(NamedTuple):
    listing: Reading
    share: Reading
    """The part of it that ran in this run's shard."""
    measured: Sequence[Reading]
    """The figures of that part, if they can be relied on."""


def stand_in_for(change: Change, job: Job, run: Run, level: Isolation, excerpt: Excerpt) -> StandIn:
    """Return what the base would have given `run`, or raise `GateError` with the reason why the excerpt is unfit."""
    suite, manifest = change.suites[job], excerpt.signed.manifest
    runner = runner_for(suite.runner)
    need = baselines.Need(change.binding, change.base.oid, run.version, run.started, run.trigger)
    _refuse(baselines.unfit_as_baseline(excerpt.signed, need))
    _refuse(baselines.unfit_for_job(manifest, run, job, level, is_split=runner.shards))
    readings = [_read(change, excerpt, attempt) for attempt in candidate_attempts(manifest) if attempt.job == job]
    _refuse(baselines.unfit_reports(readings))
    shard = run.shard if runner.shards else None
    is_sealed = baselines.is_sealed(suite, level)
    # A test may also skip for want of its neighbours, which are others where `--jobs` split the suite.
    if not is_sealed or (shard is None and len(readings) > 1):
        readings = without_doubtful_skips(change, job, readings)
    if runner.lists:
        readings = [_as_listed(reading) for reading in readings]
    share = [reading for reading in readings if shard in (None, reading.attempt.shard)]
    has_figures = is_sealed and all(each.coverage is not None or each.mutation is not None for each in share)
    return StandIn(
        listing=_joined(readings, None) if runner.lists else _joined(share, shard),
        share=_joined(share, shard),
        measured=[_as_measurement(reading) for reading in share] if has_figures else [],
    )


def _refuse(reason: str | None) -> None:
    if reason:
        raise GateError(Code.EVIDENCE_INVALID, reason)


def _read(change: Change, excerpt: Excerpt, attempt: Attempt) -> Reading:
    listing = attempt.model_copy(update={"purpose": Purpose.LISTING, "cached": True})
    return read_attempt(listing, attempt_folder(excerpt.folder, attempt.id), change.suites[attempt.job], change.base)


def _as_listed(reading: Reading) -> Reading:
    """Each shard names all tests. A stored pass must not outweigh a skip that another shard sees on the real base."""
    cases = [case._replace(outcome=Outcome.LISTED) if case.outcome.executed else case for case in reading.report.cases]
    return reading.with_cases(cases)


def _joined(readings: Sequence[Reading], shard: Shard | None) -> Reading:
    cases: dict[str, Case] = {}
    for case in cases_of(readings):
        cases[case.id] = min(cases.get(case.id, case), case, key=lambda each: _MOST_TELLING_FIRST.index(each.outcome))
    report = Report(
        list(cases.values()),
        skipped_files=frozenset(path for reading in readings for path in reading.report.skipped_files),
        test_files=files_of_suite(readings),
    )
    return Reading(readings[0].attempt.model_copy(update={"shard": shard}), report, readings[0].log_excerpt)


def _as_measurement(reading: Reading) -> Reading:
    attempt = reading.attempt.model_copy(update={"purpose": Purpose.BASELINE, "subject": MEASURED})
    return reading._replace(attempt=attempt, report=Report())
