"""Run, judge, sign and verify."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from testguard.analysis.analyst import Analyst, open_analyst
from testguard.analysis.facts import gather_facts
from testguard.analysis.questions import frozen_plan
from testguard.change.change import Change
from testguard.evidence.bundle import REVIEW_FILE, read_document, read_manifest
from testguard.evidence.merging import merge_evidence, open_evidence
from testguard.execution.options import RunOptions
from testguard.model.approval import ApprovalRequest, Review, ReviewRecord
from testguard.model.codes import Code, Level
from testguard.model.evidence import Manifest, Shard, Trigger
from testguard.model.facts import Facts
from testguard.model.finding import GateError
from testguard.model.plan import Isolation
from testguard.model.result import Ledger, Result, Signer
from testguard.pipeline.output import Output, attempts_at
from testguard.pipeline.static import StrPath
from testguard.rules.decision import execution_of, with_approval
from testguard.rules.verdict import verdict


def check(
    path: StrPath = ".",
    base: str | None = None,
    *,
    candidate: str | None = None,
    plan: StrPath | None = None,
    out: StrPath | None = None,
    retry_of: Sequence[StrPath] = (),
    baseline: StrPath | None = None,
    jobs: int = 1,
    review: Review | None = None,
    trigger: Trigger | None = None,
    least_isolation: Isolation | None = None,
    hidden: Sequence[Path] = (),
    cache: bool = True,
    progress: Callable[[str], None] | None = None,
) -> Result:
    """Freeze the base's plan, run the candidate's tests, and judge the evidence.

    `baseline` is a signed bundle that tested the base's tree. Where it fits, the base does not run.
    """
    from testguard.execution.run import execute, select_jobs

    hidden = [*hidden, *map(Path, retry_of)]
    options = _with_baseline(
        RunOptions((), None, None, jobs, trigger, least_isolation, hidden, cache, progress), baseline
    )
    with Output() as output, open_analyst(path, base, candidate, plan) as analyst:
        retried = _retried(retry_of, analyst.change, review)
        bundle = output.start(analyst, out)
        execute(analyst, select_jobs(analyst.ask(frozen_plan), options), bundle, options)
        manifest = merge_evidence(bundle, read_manifest(bundle), [], retried)
        output.finish(*_judged(analyst, bundle, manifest, review), review)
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
    baseline: StrPath | None = None,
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
    options = _with_baseline(options, baseline)
    with Output() as output, open_analyst(path, base, candidate) as analyst:
        selected = select_jobs(analyst.ask(frozen_plan), options)
        errors = execute(analyst, selected, output.start(analyst, out), options)
        output.finish(Result(execution=execution_of(errors), findings=errors, binding=analyst.change.binding))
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
    with Output() as output, open_analyst(path, base, candidate) as analyst:
        current = _opened([bundles] if isinstance(bundles, str | os.PathLike) else bundles, analyst.change)
        retried = _retried(retry_of, analyst.change, review)
        bundle = output.start(analyst, out)
        manifest = merge_evidence(bundle, Manifest(binding=analyst.change.binding), current, retried)
        output.finish(*_judged(analyst, bundle, manifest, review), review)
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
    with Output() as output, open_analyst(path, base, candidate) as analyst:
        keys = public_keys or [key.encode() for key in analyst.change.plan.keys]
        if not keys:
            advice = "add the public key to `keys` in the base's plan, or name it with --pubkey"
            raise GateError(Code.EVIDENCE_INVALID, "there is no trusted key to check the signature with", help=advice)
        # 1. Signature first, so that only what a trusted key covered is parsed.
        signer = Signer(key_id=check_signature(folder, keys), trusted_by="caller" if public_keys else "plan")
        # 2. Genuine evidence could be replayed from another commit.
        manifest = open_evidence(folder, analyst.change.binding)
        # 3. The recorded verdict is not believed, only the recorded approval.
        result, _ = _judged(analyst, folder, manifest, _recorded_review(folder))
        output.finish(result.model_copy(update={"signer": signer, "bundle": str(folder)}))
    return output.result


def _with_baseline(options: RunOptions, baseline: StrPath | None) -> RunOptions:
    if baseline is None:
        return options
    folder = Path(baseline).absolute()
    return replace(options, baseline=folder, hidden=[*options.hidden, folder])


def _opened(bundles: Sequence[StrPath], change: Change, *, as_earlier: bool = False) -> list[tuple[Path, Manifest]]:
    return [(folder, open_evidence(folder, change.binding, as_earlier=as_earlier)) for folder in map(Path, bundles)]


def _retried(named: Sequence[StrPath], change: Change, review: Review | None) -> list[tuple[Path, Manifest]]:
    """On a platform, the earlier attempts are the signed ones that the caller names. Here they are the checkout's."""
    local = attempts_at(change).with_failures() if review is None else []
    return [*_opened(named, change, as_earlier=True), *local]


def _judged(analyst: Analyst, bundle: Path, manifest: Manifest, review: Review | None) -> tuple[Result, Ledger]:
    return judge_facts(analyst.ask(gather_facts, bundle, manifest, datetime.now(UTC).date()), review)


def judge_facts(facts: Facts, review: Review | None = None) -> tuple[Result, Ledger]:
    """Apply the rules and then, on a platform, look for an approval of what they found."""
    if review is None:
        return verdict(facts)
    result, ledger = verdict(facts, ReviewRecord(pull_request=review.pull_request, findings=review.findings))
    if result.digest is None:
        return result, ledger
    to_approve = tuple(finding for finding in result.findings if finding.level is Level.REVIEW)
    approval = review.find_approval(ApprovalRequest(result.digest, to_approve, facts.frozen.plan))
    return with_approval(result, approval), ledger


def _recorded_review(bundle: Path) -> Review | None:
    if not (bundle / REVIEW_FILE).exists():
        return None
    record = read_document(bundle, REVIEW_FILE, ReviewRecord)
    return Review(record.pull_request, lambda _: record.approval, record.findings)
