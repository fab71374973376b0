"""The part of a signed bundle that can serve as a baseline: its attestation, its manifest and the candidate's runs.

A bundle keeps the excerpt that it relies on. That leaves out the source's own, so bundles never nest deeper.
"""

import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from testguard.evidence.bundle import attempt_folder, check_attempts, copy_attempt, file_digest
from testguard.evidence.signing import ATTESTATION, signed_manifest
from testguard.model.evidence import MANIFEST_FILE, Attempt, Manifest, Purpose, SignedManifest


class Excerpt(NamedTuple):
    folder: Path
    signed: SignedManifest

    @property
    def id(self) -> str:
        return file_digest(self.folder / ATTESTATION)[:16]

    def copy_to(self, target: Path) -> None:
        target.mkdir(parents=True)
        for name in (ATTESTATION, MANIFEST_FILE):
            shutil.copyfile(self.folder / name, target / name)
        for attempt in candidate_attempts(self.signed.manifest):
            copy_attempt(attempt, attempt_folder(self.folder, attempt.id), attempt_folder(target, attempt.id))


def open_excerpt(folder: Path, keys: Sequence[str]) -> Excerpt:
    """Check an excerpt, or that part of a whole bundle, against a plan's keys. Raises `GateError`."""
    signed = signed_manifest(folder, [key.encode() for key in keys])
    check_attempts(folder, candidate_attempts(signed.manifest))
    return Excerpt(folder, signed)


def candidate_attempts(manifest: Manifest) -> Iterator[Attempt]:
    """Screenshots and the like are large, and say nothing of which tests there are."""
    for attempt in (attempt for run in manifest.runs for attempt in run.attempts):
        if attempt.purpose is Purpose.CANDIDATE:
            files = {name: digest for name, digest in attempt.files.items() if not name.startswith("artifacts/")}
            yield attempt.model_copy(update={"files": files})
