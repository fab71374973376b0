"""Gathering what the rules need from git objects and raw evidence. No verdict in a bundle is read."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from functools import cache
from pathlib import Path

from testguard.evidence.bundle import attempt_folder
from testguard.evidence.reading import measures_of, read_attempt
from testguard.git.tree import GitTree
from testguard.model.codes import Code
from testguard.model.evidence import Manifest, Purpose
from testguard.model.facts import MEASURED, Facts, JobFacts, Reading
from testguard.model.finding import Finding, GateError
from testguard.model.frozen import Job
from testguard.plan.change import Change

_COUNT_FROM_EARLIER_RUNS = (Purpose.CANDIDATE, Purpose.RETRY, Purpose.REPLAY)


def gather_facts(
    change: Change, bundle: Path, manifest: Manifest, diff_findings: tuple[Finding, ...], today: date
) -> Facts:
    jobs = [
        JobFacts(job, change.suites[job], change.command(job), change.analyses[job], readings)
        for job in change.frozen.jobs()
        for readings in [list(_readings(change, job, bundle, manifest))]
    ]
    own = [reading for job in jobs for reading in job.current(Purpose.CANDIDATE)]
    base = [reading for job in jobs for reading in job.current(Purpose.BASELINE) if reading.attempt.subject == MEASURED]
    # Figures from only a part of the base would be too low, and excuse too much.
    whole_base = all(reading.sound for reading in base) and {reading.attempt.job for reading in base} >= {
        job.job for job in jobs if job.suite.coverage or job.suite.mutation
    }
    return Facts(
        frozen=change.frozen,
        proposed=change.proposed_plan() if change.plan.requirements else None,
        manifest=manifest,
        jobs=jobs,
        diff_findings=diff_findings,
        measures=measures_of(own),
        base_measures=measures_of(base if whole_base else []),
        changed_paths=change.diff.paths,
        changed_code=change.changed_code,
        drops_text=change.drops_text,
        applicable_faults=tuple(patch for patch, tree in change.faulty_trees.items() if tree),
        today=today,
    )


def _readings(change: Change, job: Job, bundle: Path, manifest: Manifest) -> Iterator[Reading]:
    @cache
    def expected_tree(purpose: Purpose, subject: str) -> GitTree | None:
        match purpose:
            case Purpose.LISTING | Purpose.BASELINE:
                return change.base
            case Purpose.REPLAY:
                return change.replay_tree(job)
            case Purpose.PROOF:
                return change.proof_tree(job)
            case Purpose.FAULT:
                return change.faulty_trees.get(subject)
        return change.tested

    for earlier, runs in ((True, manifest.earlier), (False, manifest.runs)):
        for attempt in (attempt for run in runs for attempt in run.attempts if attempt.job == job):
            if earlier and attempt.purpose not in _COUNT_FROM_EARLIER_RUNS:
                continue
            tree = expected_tree(attempt.purpose, attempt.subject)
            if tree is None or (attempt.tree != tree.oid and attempt.purpose not in (Purpose.SETUP, Purpose.CANARY)):
                if earlier:
                    continue
                raise GateError(Code.EVIDENCE_STALE, f"attempt {attempt.id} ran on another tree than it should have")
            reading = read_attempt(attempt, attempt_folder(bundle, attempt.id), change.suites[job], tree)
            yield replace(reading, earlier=earlier)
