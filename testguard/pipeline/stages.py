"""Run, judge, sign and verify."""

import os
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from pathlib import Path

from testguard.change.change import Change, open_change
from testguard.evidence.bundle import REVIEW_FILE, read_document, read_manifest
from testguard.evidence.facts import gather_facts
from testguard.evidence.merging import merge_evidence, open_evidence
from testguard.execution.options import RunOptions
from testguard.model.approval import Review, ReviewRecord
from testguard.model.codes import Code
from testguard.model.evidence import Manifest, Shard, Trigger
from testguard.model.finding import GateError
from testguard.model.plan import Isolation
from testguard.model.result import Ledger, Result, Signer
from testguard.pipeline.output import Output, attempts_at
from testguard.pipeline.static import StrPath, diff_facts
from testguard.rules.decision import execution_of
from testguard.rules.verdict import verdict


def check(
    path: StrPath = ".",
    base: str | None = None,
    *,
    candidate: str | None = None,
    out: StrPath | None = None,
    retry_of: Sequence[StrPath] = (),
    jobs: int = 1,
    review: Review | None = None,
    trigger: Trigger | None = None,
    least_isolation: Isolation | None = None,
    hidden: Sequence[Path] = (),
    cache: bool = True,
    progress: Callable[[str], None] | None = None,
) -> Result:
    """Freeze the base's plan, run the candidate's tests, and judge the evidence."""
    from testguard.execution.run import execute, select_jobs

    hidden = [*hidden, *map(Path, retry_of)]
    options = RunOptions((), None, None, jobs, trigger, least_isolation, hidden, cache, progress)
    with Output() as output, open_change(path, base, candidate) as change:
        retried = _retried(retry_of, change, review)
        bundle = output.start(change, out)
        execute(change, select_jobs(change, options), bundle, options)
        manifest = merge_evidence(bundle, read_manifest(bundle), [], retried)
        output.finish(*_judged(change, bundle, manifest, review), review)
    return output.result


def run(
    path: StrPath = ".",
    base: str | None = None,
    *,
    candidate: str | None = None,
    out: StrPath | None = None,
    suites: Sequence[str] = (),
    environment: str | None = None,
    shard: Shard | None = None,
    jobs: int = 1,
    trigger: Trigger | None = None,
    least_isolation: Isolation | None = None,
    hidden: Sequence[Path] = (),
    cache: bool = True,
    progress: Callable[[str], None] | None = None,
) -> Result:
    """Collect evidence without judging it. The result has no findings when the evidence was written."""
    from testguard.execution.run import execute, select_jobs

    options = RunOptions(suites, environment, shard, jobs, trigger, least_isolation, hidden, cache, progress)
    with Output() as output, open_change(path, base, candidate) as change:
        selected = select_jobs(change, options)
        errors = execute(change, selected, output.start(change, out), options)
        output.finish(Result(execution=execution_of(errors), findings=errors, binding=change.binding))
    return output.result


def judge(
    bundles: StrPath | Sequence[StrPath],
    path: StrPath = ".",
    base: str | None = None,
    *,
    candidate: str | None = None,
    out: StrPath | None = None,
    retry_of: Sequence[StrPath] = (),
    review: Review | None = None,
) -> Result:
    """Decide from git objects and raw evidence, and store the whole in a new bundle. Runs no project code."""
    with Output() as output, open_change(path, base, candidate) as change:
        current = _opened([bundles] if isinstance(bundles, str | os.PathLike) else bundles, change)
        retried = _retried(retry_of, change, review)
        bundle = output.start(change, out)
        manifest = merge_evidence(bundle, Manifest(binding=change.binding), current, retried)
        output.finish(*_judged(change, bundle, manifest, review), review)
    return output.result


def sign(bundle: StrPath, private_key: bytes) -> None:
    """Add `attestation.json` to a judged bundle, with a PEM key. Raises `GateError`."""
    from testguard.evidence.signing import sign_bundle

    sign_bundle(Path(bundle), private_key)


def verify(
    bundle: StrPath,
    path: StrPath = ".",
    base: str | None = None,
    *,
    candidate: str | None = None,
    public_keys: Sequence[bytes] = (),
) -> Result:
    """Check a bundle's signature, digests and binding, and judge it again. Keys default to the base plan's."""
    from testguard.evidence.signing import check_signature

    folder = Path(bundle).absolute()
    with Output() as output, open_change(path, base, candidate) as change:
        keys = public_keys or [key.encode() for key in change.plan.keys]
        if not keys:
            advice = "add the public key to `keys` in the base's plan, or name it with --pubkey"
            raise GateError(Code.EVIDENCE_INVALID, "there is no trusted key to check the signature with", help=advice)
        # 1. Signature first, so that only what a trusted key covered is parsed.
        signer = Signer(key_id=check_signature(folder, keys), trusted_by="caller" if public_keys else "plan")
        # 2. Genuine evidence could be replayed from another commit.
        manifest = open_evidence(folder, change.binding)
        # 3. The recorded verdict is not believed, only the recorded approval.
        result, _ = _judged(change, folder, manifest, _recorded_review(folder))
        output.finish(result.model_copy(update={"signer": signer, "bundle": str(folder)}))
    return output.result


def _opened(bundles: Sequence[StrPath], change: Change, *, as_earlier: bool = False) -> list[tuple[Path, Manifest]]:
    return [(folder, open_evidence(folder, change.binding, as_earlier=as_earlier)) for folder in map(Path, bundles)]


def _retried(named: Sequence[StrPath], change: Change, review: Review | None) -> list[tuple[Path, Manifest]]:
    """On a platform, the earlier attempts are the signed ones that the caller names. Here they are the checkout's."""
    local = attempts_at(change).with_failures() if review is None else []
    return [*_opened(named, change, as_earlier=True), *local]


def _judged(change: Change, bundle: Path, manifest: Manifest, review: Review | None) -> tuple[Result, Ledger]:
    diff = diff_facts(change, unrun=change.suites.keys() - set(change.frozen.jobs()))
    return verdict(gather_facts(change, bundle, manifest, diff, datetime.now(UTC).date()), review)


def _recorded_review(bundle: Path) -> Review | None:
    if not (bundle / REVIEW_FILE).exists():
        return None
    record = read_document(bundle, REVIEW_FILE, ReviewRecord)
    return Review(record.pull_request, lambda _: record.approval, record.findings)
