"""Whose review or comment approves a digest. The rule is the same on every platform."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from testguard.forges.log import say
from testguard.model.approval import Approval, ApprovalRequest
from testguard.model.plan import Plan

_COMMAND = re.compile(r"\A\s*(?:```\w*\s+|`)?testguard[^\S\n]+approve[^\S\n]+([0-9a-f]+)`?[^\S\n]*$", re.I | re.M)


@dataclass(frozen=True)
class Person:
    id: int
    login: str


@dataclass(frozen=True)
class Comment:
    by: Person
    at: datetime
    url: str
    body: str
    edited: bool


@dataclass(frozen=True)
class LatestReview:
    """A person's last review that is more than a comment."""

    by: Person
    at: datetime
    url: str
    approved_commit: str | None
    asks_for_changes: bool


class People(Protocol):
    def is_bot(self, person: Person) -> bool: ...

    def can_write(self, person: Person) -> bool: ...

    def made_any(self, person: Person, commits: Sequence[str]) -> bool: ...


@dataclass(frozen=True)
class Poll:
    author_id: int
    people: People
    comments: Sequence[Comment]
    reviews: Sequence[LatestReview] = ()


def commanded_digest(body: str) -> str | None:
    """Only a comment that starts with the command counts, so quoting or explaining it approves nothing."""
    command = _COMMAND.match(body)
    return command[1].lower() if command else None


def find_approval(
    request: ApprovalRequest,
    poll: Poll,
    *,
    head: str,
    published: datetime | None,
    flagged_commits: Callable[[], Sequence[str]],
) -> Approval | None:
    """Return the first approval that counts. The log says why each one before it does not."""
    offers: list[Comment | LatestReview] = [
        *(review for review in poll.reviews if review.approved_commit),
        *(comment for comment in poll.comments if commanded_digest(comment.body)),
    ]
    for offer in offers:
        if isinstance(offer, LatestReview):
            objection = _against_review(offer, poll, head, published)
        else:
            objection = _against_comment(offer, poll, request.digest)
        if objection := objection or _against_person(offer.by, poll, request.plan, flagged_commits):
            say(f"the approval by {offer.by.login} does not count: {objection}")
            continue
        return Approval(
            digest=request.digest,
            by=offer.by.login,
            via="review" if isinstance(offer, LatestReview) else "comment",
            at=offer.at,
            url=offer.url,
            by_author=offer.by.id == poll.author_id,
        )
    return None


def _against_review(review: LatestReview, poll: Poll, head: str, published: datetime | None) -> str | None:
    if review.by.id == poll.author_id:
        return "it is the author's own review"
    if review.approved_commit != head:
        return "it is for another commit"
    # GitHub can move a review to a newer head. That head's digest is then newer than the review.
    if published is None or review.at <= published:
        return "it was given before these findings were posted"
    return None


def _against_comment(comment: Comment, poll: Poll, digest: str) -> str | None:
    if commanded_digest(comment.body) != digest:
        return "it names another digest"
    # Anyone with write access can edit another's comment.
    if comment.edited:
        return "the comment was edited"
    if any(review.by == comment.by and review.asks_for_changes and review.at >= comment.at for review in poll.reviews):
        return "they have since asked for changes"
    return None


def _against_person(person: Person, poll: Poll, plan: Plan, flagged: Callable[[], Sequence[str]]) -> str | None:
    is_author = person.id == poll.author_id
    if is_author and not plan.self_approval:
        return "they are the author"
    if poll.people.is_bot(person):
        return "they are a bot"
    if plan.approvers and person.login.lower() not in {name.lstrip("@").lower() for name in plan.approvers}:
        return "the plan does not list them under `approvers`"
    if not plan.approvers and not poll.people.can_write(person):
        return "they have no write access"
    if not is_author and poll.people.made_any(person, flagged()):
        return "they committed to a flagged file"
    return None
