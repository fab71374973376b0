"""The judge stage. It reads git objects and evidence as data, and is the only one that holds a key."""

import functools
import glob
import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

import testguard
from testguard.analysis.analyst import open_checkout
from testguard.change.change import Change, resolve_change
from testguard.ci import attempts
from testguard.ci.archive import BUNDLE_FOLDER, download_bundle
from testguard.ci.attempts import Bundle
from testguard.ci.baselines import Baselines
from testguard.ci.carrying import Carrying
from testguard.ci.posting import Posting
from testguard.ci.settings import Settings
from testguard.evidence.bundle import read_record
from testguard.evidence.signing import sign_bundle
from testguard.forges.approvals import find_approval
from testguard.forges.base import Forge, Mark, PinnedChange, Verdict
from testguard.forges.log import say
from testguard.model.approval import Approval, ApprovalRequest, Review
from testguard.model.codes import Code, Level
from testguard.model.evidence import MANIFEST_FILE
from testguard.model.finding import GateError
from testguard.model.keys import KEY_VARIABLE, private_key, public_key
from testguard.model.result import Decision, Result
from testguard.rules.decision import undecided
from testguard.rules.policy import under_policy

_ROUNDS = 2


@dataclass
class Judgement:
    forge: Forge
    settings: Settings
    change: PinnedChange
    executed: bool
    scratch: Path
    out: Path
    carried: str = ""

    def deliver(self) -> tuple[Verdict, bool]:
        """Judge and post, and say whether nothing is left to post.

        Whatever goes wrong in judging is posted too, so that no earlier pass stays standing.
        """
        for _ in range(_ROUNDS):
            verdict = self._verdict()
            cancelled = verdict.result.execution == "cancelled" or bool(self.settings.jobs_that("cancelled"))
            try:
                self._posting.publish(verdict, cancelled=cancelled and verdict.result.decision is None)
                # A withdrawal, or another run's failure, can arrive between reading and posting.
                if verdict.result.decision is not Decision.ALLOW or self._still_holds(verdict.result):
                    break
            except GateError as error:
                findings = (error.finding, *verdict.result.findings)
                result = verdict.result.model_copy(update={"decision": None, "findings": findings})
                unposted = Verdict(result, verdict.mark, verdict.ledger)
                with suppress(GateError):
                    self._posting.close(unposted)
                return unposted, False
        return verdict, True

    @property
    def _posting(self) -> Posting:
        return Posting(self.forge, self.change)

    def _verdict(self) -> Verdict:
        try:
            return self._judge()
        except Exception as error:
            return Verdict(undecided(error), Mark(base=self.change.base))

    def _judge(self) -> Verdict:
        change, bundle = self.change, self.out / BUNDLE_FOLDER
        if bundle.exists():
            shutil.rmtree(bundle)
        self._check_plan_is_current()
        latest, earlier = self._evidence
        lost = attempts.lost_failures(self._posting.remembered(), self._key, [*latest, *earlier])
        result = testguard.judge(
            [item.folder for item in latest],
            self.forge.clone.path,
            base=change.base,
            candidate=change.candidate,
            out=bundle,
            retry_of=[item.folder for item in earlier],
            review=Review(change.pull_request, self._find_approval, lost),
        )
        if not (bundle / MANIFEST_FILE).exists():
            return Verdict(result, Mark(base=change.base))
        record = read_record(bundle)
        if self.settings.signing_key:
            sign_bundle(bundle, self.settings.signing_key)
        failed = attempts.failure_mark(result, record.manifest)
        mark = Mark(base=change.base, key=self._key, digest=result.digest or "", failed=failed)
        lacks_a_part = self.executed and any(finding.code is Code.EVIDENCE_INVALID for finding in result.findings)
        if lacks_a_part and (cause := self._why_a_job_left_no_evidence()):
            result = result.model_copy(update={"findings": (cause.finding, *result.findings)})
        return Verdict(result, mark, record.ledger)

    @functools.cached_property
    def _pinned(self) -> Change:
        return self._resolved(self.change.base, self.change.candidate)

    def _resolved(self, base: str, candidate: str) -> Change:
        """Only for its plan and binding, which need no analysis process."""
        self.forge.clone.fetch(base, candidate)
        with open_checkout(self.forge.clone.path) as repository:
            return resolve_change(repository, base, candidate)

    @property
    def _key(self) -> str:
        return attempts.evidence_key(self._pinned.binding)

    @functools.cached_property
    def _evidence(self) -> tuple[Sequence[Bundle], Sequence[Bundle]]:
        """Return the bundles to judge, and the earlier attempts."""
        downloads = self.forge.stored_evidence(self.change, self._key)
        stored = attempts.signed_bundles(downloads, self._key, self._public_keys(), self.scratch)
        if self.executed:
            latest, retried = attempts.latest_and_retried(self._fresh_folders)
            if not latest:
                raise self._why_a_job_left_no_evidence() or _no_evidence("the execute stage left no evidence")
            Baselines(self.forge, self.change).demand_origin(latest)
        else:
            latest, retried = self._stored_for_this_change(stored), []
            if not latest:
                # `resolve` also starts no tests if this fails, and then that is the error to report.
                testguard.freeze(self.forge.clone.path, base=self.change.base, candidate=self.change.candidate)
                raise GateError(Code.EVIDENCE_INVALID, "the stored evidence is gone", help="run all jobs again")
        # A job that was run again after the base moved has tested another tree.
        retried = [item for item in retried if attempts.evidence_key(item.manifest.binding) == self._key]
        return latest, list(attempts.adding_runs([*stored, *retried], latest))

    def _stored_for_this_change(self, stored: Sequence[Bundle]) -> list[Bundle]:
        binding = self._pinned.binding
        if own := [item for item in stored if item.manifest.binding == binding]:
            return own[:1]
        return Carrying(self.forge, self.change, binding, self.scratch).with_run(stored, self.carried)

    def _why_a_job_left_no_evidence(self) -> GateError | None:
        if reason := attempts.reason_for_no_run(self._fresh_folders):
            return reason
        if cancelled := self.settings.jobs_that("cancelled"):
            message = f"the {cancelled[0]} job was cancelled or ran out of time, and left no evidence"
            return GateError(Code.CANCELLED, message, help="run all jobs again")
        if failed := self.settings.jobs_that("failure"):
            return _no_evidence(f"the {failed[0]} job failed, and left no evidence")
        return None

    @functools.cached_property
    def _fresh_folders(self) -> list[Path]:
        if self.settings.evidence:
            return [Path(name) for name in glob.glob(self.settings.evidence)]  # noqa: PTH207 - it may be absolute
        return [download_bundle(download, self.scratch) for download in self.forge.fresh_evidence()]

    def _public_keys(self) -> list[bytes]:
        listed = [key.encode() for key in self._pinned.plan.keys]
        if not self.settings.signing_key:
            say(f"{KEY_VARIABLE} is empty, so the evidence is not signed and an approval runs the tests again")
            return listed
        try:
            own = private_key(self.settings.signing_key).public_key()
        except ValueError as error:
            message = f"cannot use {KEY_VARIABLE}: {error}"
            raise GateError(Code.USAGE_ERROR, message, help="`testguard keygen` makes a key") from error
        if own not in map(public_key, listed):
            say("the base's plan does not list the signing key under `keys`, so an approval runs the tests again")
        return [*listed, own.public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo)]

    def _find_approval(self, request: ApprovalRequest) -> Approval | None:
        change, pull_request = self.change, self.change.pull_request
        if pull_request is None or (poll := self.forge.poll(change, pull_request)) is None:
            return None
        shown = [post.at for post in self._posting.remembered() if post.mark.digest == request.digest]
        paths = {path for finding in request.findings for path in (finding.path, *finding.also_in)}
        return find_approval(
            request,
            poll,
            head=pull_request.head,
            published=min(shown, default=None),
            flagged_commits=functools.cache(
                lambda: self.forge.clone.commits_touching(change.base, pull_request.head, paths)
            ),
        )

    def _still_holds(self, result: Result) -> bool:
        latest, earlier = self._evidence
        lost = attempts.lost_failures(self._posting.remembered(), self._key, [*latest, *earlier])
        if not set(under_policy(lost, self._pinned.plan)) <= set(result.findings):
            return False
        if result.approval is None:
            return True
        findings = tuple(finding for finding in result.findings if finding.level is Level.REVIEW)
        return self._find_approval(ApprovalRequest(result.approval.digest, findings, self._pinned.plan)) is not None

    def _check_plan_is_current(self) -> None:
        """A job can be re-run for weeks with its old pin. The base may move on meanwhile, but not its plan."""
        pinned, clone = self._pinned.binding.plan, self.forge.clone
        if self.change.pushed or (tip := clone.tip(f"refs/heads/{self.change.branch}")) == self.change.base:
            return
        if self._resolved(tip, tip).binding.plan != pinned:
            message = f"the plan on {self.change.branch} has changed since this run began"
            raise GateError(Code.EVIDENCE_STALE, message, help="run all jobs again")


def _no_evidence(message: str) -> GateError:
    return GateError(Code.EVIDENCE_INVALID, message, help="read that job's log, then run all jobs again")
