"""Bringing the evidence of several runs, and of the attempts that they retry, into one bundle."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from testguard.evidence.bundle import (
    attempt_folder,
    baseline_folder,
    bundle_files,
    check_attempts,
    copy_attempt,
    read_manifest,
    write_document,
)
from testguard.model.codes import Code
from testguard.model.evidence import MANIFEST_FILE, Manifest, Run
from testguard.model.finding import GateError
from testguard.model.frozen import Binding

_NAMES = {
    "base": "base commit",
    "candidate": "candidate commit",
    "tree": "tested tree",
    "plan": "plan",
    "rules": "revision of TestGuard's rules",
}
# An empty commit, or a rebase that changes nothing, is still a retry.
_SAME_ATTEMPT = ("tree", "plan")


def open_evidence(bundle: Path, binding: Binding, *, as_earlier: bool = False) -> Manifest:
    """Return the manifest of a bundle that is consistent, and is about this change."""
    manifest = read_manifest(bundle)
    if not as_earlier:
        refuse_trial(bundle, manifest)
    for field in _SAME_ATTEMPT if as_earlier else _NAMES:
        found, expected = (str(getattr(side, field)).removeprefix("sha256:") for side in (manifest.binding, binding))
        if found != expected:
            message = f"{bundle} is evidence for another {_NAMES[field]}: {found[:12]}, not {expected[:12]}"
            raise GateError(Code.EVIDENCE_STALE, message)
    attempts = [attempt for run in (*manifest.runs, *manifest.earlier) for attempt in run.attempts]
    if len({attempt.id for attempt in attempts}) != len(attempts):
        raise GateError(Code.EVIDENCE_INVALID, f"{bundle} names an attempt twice")
    check_attempts(bundle, attempts)
    return manifest


def refuse_trial(bundle: Path, manifest: Manifest) -> None:
    if name := manifest.binding.trial_plan:
        message = f"{bundle} comes from a trial of the plan {name}, not from the base's plan"
        raise GateError(Code.EVIDENCE_INVALID, message, help="merge that plan, and run again without --plan")


def merge_evidence(
    target: Path, own: Manifest, bundles: Sequence[tuple[Path, Manifest]], retried: Sequence[tuple[Path, Manifest]]
) -> Manifest:
    """Copy the runs of `bundles`, and as earlier ones those of `retried`, into `target`, which holds `own`."""
    runs = {run.id: run for run in own.runs}
    for bundle, manifest in bundles:
        for run in manifest.runs:
            if run.id in runs:
                raise GateError(Code.EVIDENCE_INVALID, f"{bundle} repeats run {run.id}", help="give each bundle once")
            runs[run.id] = _copied(run, bundle, target)
            if run.baseline:
                _copy_baseline(baseline_folder(bundle, run.baseline.id), baseline_folder(target, run.baseline.id))
    earlier: dict[str, Run] = {}
    for bundle, manifest in (*bundles, *retried):
        for run in (*manifest.earlier, *manifest.runs):
            if run.id not in runs and run.id not in earlier:
                earlier[run.id] = _copied(run, bundle, target)
    in_time = sorted(earlier.values(), key=lambda run: run.started.timestamp())
    merged = Manifest(binding=own.binding, runs=tuple(runs.values()), earlier=tuple(in_time))
    write_document(target, MANIFEST_FILE, merged)
    return merged


def _copy_baseline(source: Path, target: Path) -> None:
    """All shards have the same one. Its signature is checked when it is read."""
    if not target.exists() and bundle_files(source):
        shutil.copytree(source, target, copy_function=shutil.copyfile)


def _copied(run: Run, source: Path, target: Path) -> Run:
    for attempt in run.attempts:
        if attempt_folder(target, attempt.id).exists():
            raise GateError(Code.EVIDENCE_INVALID, f"{source} repeats attempt {attempt.id} of another run")
        copy_attempt(attempt, attempt_folder(source, attempt.id), attempt_folder(target, attempt.id))
    return run
