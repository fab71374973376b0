"""From findings to a decision."""

import errno
import traceback
from collections.abc import Iterable, Sequence

from testguard.model.approval import Approval, PullRequest
from testguard.model.codes import Code, Level
from testguard.model.finding import Finding, GateError
from testguard.model.result import Decision, Execution, Result
from testguard.model.wire import digest_of

_DIGEST_LENGTH = 32
# What a reviewer must see first, in this order. One that a planted bug witnesses goes before them all.
_LOSSES = (Code.ASSERTION_WEAKENED, Code.TEST_REMOVED, Code.TEST_DISABLED, Code.EXPECTATION_CHANGED)
_MACHINE_ERRORS = {errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.EACCES, errno.ENOMEM, errno.EMFILE, errno.EIO}


def decide(findings: Sequence[Finding], *, is_approved: bool = False) -> Decision | None:
    """The first row that applies decides. An approval lifts only the review findings."""
    levels = {finding.level for finding in findings}
    if Level.ERROR in levels:
        return None
    if Level.BLOCK in levels:
        return Decision.BLOCK
    if Level.REVIEW in levels and not is_approved:
        return Decision.REQUIRE_APPROVAL
    return Decision.ALLOW


def with_approval(result: Result, approval: Approval | None) -> Result:
    if approval is None or approval.digest != result.digest:
        return result
    return result.model_copy(update={"approval": approval, "decision": decide(result.findings, is_approved=True)})


def approval_digest(findings: Iterable[Finding], pull_request: PullRequest | None, candidate: str) -> str | None:
    """Return what an approval must name, or None if nothing needs one.

    Lines and run details are left out, so that the same findings keep their digest in a merge queue.
    """
    covered = sorted(
        finding.model_dump_json(include={"code", "message", "path", "tests", "before", "after"})
        + "\0".join(finding.also_in)
        for finding in findings
        if finding.level is Level.REVIEW
    )
    if not covered:
        return None
    subject = pull_request.model_dump() if pull_request else {"head": candidate}
    return digest_of([subject, covered]).removeprefix("sha256:")[:_DIGEST_LENGTH]


def in_order(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """Drop repeats and put the most serious first."""
    rank = {member: index for members in (Level, Code) for index, member in enumerate(members)}
    distinct: dict[Finding, Finding] = {}
    for finding in findings:
        # Jobs that share a test file replay it each with its own trace, but there is one change to review.
        subject = finding.model_copy(update={"detail": None}) if finding.level is Level.REVIEW else finding
        distinct.setdefault(subject, finding)

    def position(finding: Finding) -> tuple[int, bool, int, str, int]:
        is_loss = finding.level is Level.REVIEW and finding.code in _LOSSES
        has_witness = is_loss and bool(finding.bugs)
        kind = _LOSSES.index(finding.code) if is_loss else len(_LOSSES) + rank[finding.code]
        return rank[finding.level], not has_witness, kind, finding.path or "", finding.line or 0

    return tuple(sorted(distinct.values(), key=position))


def execution_of(findings: Sequence[Finding]) -> Execution:
    errors = {finding.code for finding in findings if finding.level is Level.ERROR}
    return "cancelled" if Code.CANCELLED in errors else "error" if errors else "completed"


def finding_for(error: BaseException) -> Finding:
    """Whatever went wrong, say it as a finding of level `error`."""
    if isinstance(error, GateError):
        # Whatever its code, it ended a stage early, and no approval may make up for the rest of that stage.
        return error.finding.model_copy(update={"level": Level.ERROR})
    if isinstance(error, KeyboardInterrupt):
        return Finding.of(Code.CANCELLED, "the check was cancelled")
    if isinstance(error, OSError) and error.errno in _MACHINE_ERRORS:
        return Finding.of(Code.ENVIRONMENT_FAULT, str(error))
    frames = traceback.extract_tb(error.__traceback__)[-4:]
    where = "\n".join(f"{frame.filename}:{frame.lineno} in {frame.name}" for frame in frames)
    return Finding.of(Code.CHECKER_ERROR, f"{type(error).__name__}: {error}", detail=where)


def cancelled() -> Finding:
    return Finding.of(Code.CANCELLED, "the run was cancelled")


def undecided(error: BaseException) -> Result:
    findings = (finding_for(error),)
    return Result(execution=execution_of(findings), findings=findings)
