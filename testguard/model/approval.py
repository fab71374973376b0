"""Approval of a change's review findings."""

from collections.abc import Callable
from datetime import datetime
from typing import Literal, NamedTuple

from pydantic import Field

from testguard.model.finding import Finding
from testguard.model.plan import Plan
from testguard.model.structs import struct
from testguard.model.wire import Wire


class PullRequest(Wire):
    repository: str
    number: int
    head: str
    """Its head commit; in a merge queue that is not the tested commit."""


class Approval(Wire):
    digest: str
    by: str
    via: Literal["review", "comment"]
    at: datetime | None = None
    url: str | None = None
    by_author: bool = False


class ApprovalRequest(NamedTuple):
    digest: str
    findings: tuple[Finding, ...]
    plan: Plan


@struct(frozen=True)
class Review:
    """What a platform adds to a judgement. With one, `process` isolation counts only if the plan says so."""

    pull_request: PullRequest | None = None
    find_approval: Callable[[ApprovalRequest], Approval | None] = lambda _: None
    findings: tuple[Finding, ...] = ()
    """What only the platform knows, such as a failed attempt whose evidence was deleted."""


class ReviewRecord(Wire):
    """`review.json`: a `Review` and its outcome. It counts only under a signature."""

    format: Literal["testguard.review/v1"] = Field("testguard.review/v1", alias="schema")
    pull_request: PullRequest | None = None
    approval: Approval | None = None
    findings: tuple[Finding, ...] = ()
