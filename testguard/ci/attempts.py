"""Every attempt at one tree and plan: this run's, the signed earlier ones, and failures whose evidence is gone."""

import itertools
import shutil
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from http import HTTPStatus
from pathlib import Path

from testguard.ci.archive import download_bundle
from testguard.evidence.bundle import RESULT_FILE, read_document, read_manifest
from testguard.evidence.signing import check_signature
from testguard.forges.api import ApiError, Download
from testguard.forges.base import Post
from testguard.forges.log import say
from testguard.model.codes import Code, Level
from testguard.model.evidence import MANIFEST_FILE, Manifest
from testguard.model.finding import Finding, GateError
from testguard.model.frozen import Binding
from testguard.model.result import Result
from testguard.model.wire import digest_of
from testguard.rules.failures import lost_failure

MAX_STORED = 50

_FAILURES = {Code.TEST_FAILED, Code.FLAKY, Code.ALREADY_FAILING}


@dataclass(frozen=True)
class Bundle:
    folder: Path
    manifest: Manifest

    @property
    def run_ids(self) -> set[str]:
        return {run.id for run in (*self.manifest.runs, *self.manifest.earlier)}

    @property
    def age(self) -> tuple[datetime, int]:
        """From the signed content: anyone can upload an old bundle again."""
        return max(run.started for run in self.manifest.runs), len(self.run_ids)


def evidence_key(binding: Binding) -> str:
    """An empty commit or a rebase keeps the key, and with it the earlier failures."""
    return _short([binding.tree, binding.plan])


def signed_bundles(
    downloads: Iterable[Download], key: str, public_keys: Sequence[bytes], scratch: Path
) -> list[Bundle]:
    """Return those that a trusted key signed, newest first. Any workflow can upload under any name."""
    return sorted(each_signed(downloads, key, public_keys, scratch), key=lambda bundle: bundle.age, reverse=True)


def each_signed(
    downloads: Iterable[Download], key: str, public_keys: Sequence[bytes], scratch: Path
) -> Iterator[Bundle]:
    for download in itertools.islice(downloads, MAX_STORED) if public_keys else ():
        try:
            folder = download_bundle(download, scratch)
            bundle = _trusted(folder, public_keys)
        except GateError as error:
            if isinstance(error, ApiError) and error.status not in (HTTPStatus.NOT_FOUND, HTTPStatus.GONE):
                raise
            say(f"ignoring stored evidence: {error}")
            continue
        if evidence_key(bundle.manifest.binding) == key and bundle.manifest.runs:
            yield bundle


def _trusted(folder: Path, public_keys: Sequence[bytes]) -> Bundle:
    try:
        check_signature(folder, public_keys)
    except GateError:
        shutil.rmtree(folder)
        raise
    return Bundle(folder, read_manifest(folder))


def latest_and_retried(folders: Iterable[Path]) -> tuple[list[Bundle], list[Bundle]]:
    """A retried job uploads again. Its last bundle is the evidence; the failures of the others still count."""
    bundles = [Bundle(folder, read_manifest(folder)) for folder in folders if (folder / MANIFEST_FILE).exists()]
    ordered = sorted((bundle for bundle in bundles if bundle.manifest.runs), key=lambda bundle: bundle.age)
    latest = {tuple((run.jobs, run.shard) for run in bundle.manifest.runs): bundle for bundle in ordered}
    return list(latest.values()), [bundle for bundle in ordered if bundle not in latest.values()]


def reason_for_no_run(folders: Iterable[Path]) -> GateError | None:
    """Return the error that an execute job left in place of evidence. It is the author's text, and only ever fails."""
    stubs = [folder for folder in folders if (folder / RESULT_FILE).exists() and not (folder / MANIFEST_FILE).exists()]
    results = (read_document(folder, RESULT_FILE, Result) for folder in stubs)
    found = next((finding for result in results for finding in result.findings if finding.level is Level.ERROR), None)
    if found is None:
        return None
    return GateError(found.code, found.message, help=found.help, path=found.path, detail=found.detail)


def adding_runs(bundles: Iterable[Bundle], known: Iterable[Bundle]) -> Iterator[Bundle]:
    """Each judgement is stored with all that it was given, so most bundles repeat a later one."""
    seen = {run for bundle in known for run in bundle.run_ids}
    for bundle in bundles:
        if not bundle.run_ids <= seen:
            seen |= bundle.run_ids
            yield bundle


def failure_mark(result: Result, manifest: Manifest) -> str:
    failed = manifest.runs and any(finding.code in _FAILURES for finding in result.findings)
    return _short(max(manifest.runs, key=lambda run: run.started).id) if failed else ""


def lost_failures(posts: Iterable[Post], key: str, bundles: Iterable[Bundle]) -> tuple[Finding, ...]:
    """Deleting the evidence of a failure, as "re-run all jobs" does, must not turn it into a pass."""
    held = {_short(run) for bundle in bundles for run in bundle.run_ids}
    if all(post.mark.failed in held for post in posts if post.mark.key == key and post.mark.failed):
        return ()
    return (lost_failure(),)


def _short(value: object) -> str:
    return digest_of(value).removeprefix("sha256:")[:24]
