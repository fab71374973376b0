"""A pull request's reviews and comments, and who the people behind them are."""

from collections.abc import Sequence
from datetime import datetime
from functools import cache
from typing import Any

from testguard.forges.api import Api
from testguard.forges.approvals import Comment, LatestReview, Person, Poll
from testguard.model.codes import Code
from testguard.model.finding import GateError

MAX_FLAGGED_COMMITS = 250


class _People:
    def __init__(self, api: Api, root: str, bots: set[int]) -> None:
        self._api, self._root, self._bots = api, root, bots
        self._makers = cache(self._read_makers)

    def is_bot(self, person: Person) -> bool:
        return person.id in self._bots

    def can_write(self, person: Person) -> bool:
        return can_write(self._api, self._root, person.login)

    def made_any(self, person: Person, commits: Sequence[str]) -> bool:
        if len(commits) > MAX_FLAGGED_COMMITS:
            message = f"more than {MAX_FLAGGED_COMMITS} commits edit the flagged files, too many to look up"
            raise GateError(Code.LIMIT_EXCEEDED, message, help="squash them")
        return any(person.id in self._makers(commit) for commit in commits)

    def _read_makers(self, commit: str) -> set[int]:
        details = self._api.get(f"{self._root}/commits/{commit}", per_page=1)
        return {details[role]["id"] for role in ("author", "committer") if details[role]}


def can_write(api: Api, root: str, login: str) -> bool:
    access = api.find(f"{root}/collaborators/{login}/permission")
    return access is not None and access["permission"] in ("admin", "write")


def read_poll(api: Api, root: str, number: int) -> Poll:
    # A deleted account leaves no user.
    reviews = [item for item in api.items(f"{root}/pulls/{number}/reviews") if item["user"]]
    comments = [item for item in api.items(f"{root}/issues/{number}/comments") if item["user"]]
    latest = {item["user"]["id"]: item for item in reviews if item["state"] not in ("COMMENTED", "PENDING")}
    bots = {item["user"]["id"] for item in (*reviews, *comments) if item["user"]["type"] != "User"}
    return Poll(
        author_id=api.get(f"{root}/pulls/{number}")["user"]["id"],
        people=_People(api, root, bots),
        comments=[_comment(item) for item in comments],
        reviews=[_review(item) for item in latest.values()],
    )


def _comment(item: Any) -> Comment:
    return Comment(
        by=Person(item["user"]["id"], item["user"]["login"]),
        at=datetime.fromisoformat(item["created_at"]),
        url=item["html_url"],
        body=item.get("body") or "",
        edited=item["updated_at"] != item["created_at"],
    )


def _review(item: Any) -> LatestReview:
    return LatestReview(
        by=Person(item["user"]["id"], item["user"]["login"]),
        at=datetime.fromisoformat(item["submitted_at"]),
        url=item["html_url"],
        approved_commit=item["commit_id"] if item["state"] == "APPROVED" else None,
        asks_for_changes=item["state"] == "CHANGES_REQUESTED",
    )
