"""From the event that started a workflow to the change that is current now."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from testguard.forges.api import Api
from testguard.forges.base import NothingToJudgeError, PinnedChange, request_number
from testguard.forges.clone import Clone
from testguard.model.approval import PullRequest
from testguard.model.codes import Code
from testguard.model.finding import GateError

_PUSH_EVENTS = ("pull_request", "pull_request_target")
_PULL_EVENTS = (*_PUSH_EVENTS, "pull_request_review")
_QUEUE_BRANCH = re.compile(r"(?:refs/heads/)?gh-readonly-queue/(?P<branch>.+)/pr-(?P<number>\d+)-[0-9a-f]+")


@dataclass(frozen=True)
class Event:
    name: str
    payload: Any
    ref: str
    repository: str

    @property
    def default_branch(self) -> str:
        return str(self.payload["repository"]["default_branch"])

    @property
    def editable(self) -> bool:
        """Whether the workflow file came from a commit that the author controls."""
        if self.name == "workflow_dispatch":
            return self.ref != f"refs/heads/{self.default_branch}"
        return self.name not in ("pull_request_target", "workflow_run", "issue_comment")

    @property
    def job_is_a_check(self) -> bool:
        """Whether the job's own result shows on the commit, and can be required."""
        return self.name in (*_PULL_EVENTS, "merge_group", "push")

    @property
    def signalled_commit(self) -> str | None:
        return str(self.payload["workflow_run"]["head_sha"]) if self.name == "workflow_run" else None

    @property
    def may_bring_a_head(self) -> bool:
        """A signal does not tell a push from an edit, but it does tell both from a review."""
        if self.name == "workflow_run":
            return self.payload["workflow_run"]["event"] in _PUSH_EVENTS
        return self.name in _PUSH_EVENTS and self.payload.get("action") == "synchronize"


@dataclass(frozen=True)
class Resolver:
    event: Event
    api: Api
    clone: Clone

    def change(self, typed_number: str) -> PinnedChange:
        name, payload = self.event.name, self.event.payload
        if name in _PULL_EVENTS:
            return self._of_pull_event(payload["pull_request"])
        if name == "workflow_run":
            return self._of_signal(payload["workflow_run"])
        if name == "merge_group":
            return self._of_queue(payload["merge_group"]["head_ref"], payload["merge_group"]["head_sha"])
        if name == "issue_comment":
            pull = self._pull(payload["issue"]["number"]) if "pull_request" in payload["issue"] else None
            if pull is None or pull["state"] != "open":
                raise NothingToJudgeError("the comment is not on an open pull request")
            return self._of_pull(pull)
        if name == "push":
            return self._of_push(payload["before"], payload["after"])
        if name == "workflow_dispatch":
            number = typed_number or (payload.get("inputs") or {}).get("pull-request", "")
            return self._of_pull(self._pull(request_number(str(number))))
        raise GateError(Code.USAGE_ERROR, f"a `{name}` event names no change", help="see the events in docs/github.md")

    def targets_of(self, branch: str) -> set[str]:
        own = (pull for pull in self._open_pulls if _repository_id(pull["head"]) == _repository_id(pull["base"]))
        return {pull["base"]["ref"] for pull in own if pull["head"]["ref"] == branch}

    def merged_as(self, commit: str) -> PullRequest | None:
        pull = self._merged_pull(commit)
        return self._request(pull) if pull else None

    def supersedes(self, change: PinnedChange) -> bool:
        """Resolving takes a while, and a head that has been replaced meanwhile must not cancel its successor."""
        if change.pull_request is None or not self.event.may_bring_a_head:
            return False
        return bool(self._pull(change.pull_request.number)["head"]["sha"] == change.candidate)

    def _of_pull_event(self, told: Any) -> PinnedChange:
        pull = self._pull(told["number"])
        # This job's result hangs on the event's commit, so it must not report on another.
        if (pull["head"]["sha"], pull["base"]["ref"]) != (told["head"]["sha"], told["base"]["ref"]):
            message = f"pull request {pull['number']} has another head or base than when this run was started"
            raise GateError(Code.EVIDENCE_STALE, message, help="see the run for its current head")
        return self._of_pull(pull)

    def _of_signal(self, run: Any) -> PinnedChange:
        """The author can edit the signal workflow, so only what GitHub itself records of its run is read."""
        if run["event"] == "merge_group":
            return self._of_queue(run["head_branch"], run["head_sha"])
        if run["event"] not in _PULL_EVENTS or run.get("conclusion") == "action_required":
            raise NothingToJudgeError("the signal is not from a pull request whose workflows may run")
        # `pull_requests` is empty for forks.
        pulls = [pull for pull in self._open_pulls if pull["head"]["sha"] == run["head_sha"]]
        if not pulls:
            raise NothingToJudgeError(f"{run['head_sha']} is no longer the head of an open pull request")
        return self._of_pull(max(pulls, key=lambda pull: _likeness(pull, run)))

    def _of_queue(self, ref: str, commit: str) -> PinnedChange:
        entry = _QUEUE_BRANCH.fullmatch(ref)
        if entry is None:
            raise GateError(Code.USAGE_ERROR, f"{ref} is not a branch of the merge queue")
        # Not the group's parent: that can be an unmerged entry, with a plan of its own.
        return self._change(entry["branch"], commit, self._pull(int(entry["number"])))

    def _of_push(self, before: str, after: str) -> PinnedChange:
        if not self.event.ref.startswith("refs/heads/") or not before.strip("0") or not after.strip("0"):
            message = "this push does not move an existing branch, so there is nothing to compare"
            raise GateError(Code.USAGE_ERROR, message, help="limit `on.push.branches` to the protected branches")
        return self._change(self.event.ref.removeprefix("refs/heads/"), after, self._merged_pull(after), before)

    def _merged_pull(self, commit: str) -> Any:
        pulls = self.api.items(f"/repos/{self.event.repository}/commits/{commit}/pulls")
        return next((pull for pull in pulls if pull["merged_at"] and pull["merge_commit_sha"] == commit), None)

    def _request(self, pull: Any) -> PullRequest:
        return PullRequest(repository=self.event.repository, number=pull["number"], head=pull["head"]["sha"])

    def _of_pull(self, pull: Any) -> PinnedChange:
        if pull["state"] != "open":
            raise GateError(Code.USAGE_ERROR, f"pull request {pull['number']} is closed", help="name an open one")
        # GitHub holds each pull request of one of its stacks to the rules of the stack's base.
        target, trunk = pull["base"]["ref"], (pull.get("stack") or pull)["base"]["ref"]
        # GitHub keeps secrets from Dependabot as from a fork, since it brings in code that nobody has read.
        is_dependabots = (pull["user"] or {}).get("login") == "dependabot[bot]"
        from_fork = is_dependabots or _repository_id(pull["head"]) != _repository_id(pull["base"])
        details = {"from_fork": from_fork, "stacked_on": "" if trunk == target else target}
        return self._change(trunk, pull["head"]["sha"], pull).model_copy(update=details)

    def _change(self, branch: str, candidate: str, pull: Any, before: str | None = None) -> PinnedChange:
        return PinnedChange(
            branch=branch,
            default_branch=self.event.default_branch,
            base=before or self.clone.tip(f"refs/heads/{branch}"),
            candidate=candidate,
            pull_request=self._request(pull) if pull else None,
            pushed=before is not None,
        )

    @cached_property
    def _open_pulls(self) -> list[Any]:
        path = f"/repos/{self.event.repository}/pulls"
        return list(self.api.items(path, state="open", sort="updated", direction="desc"))

    def _pull(self, number: int) -> Any:
        return self.api.get(f"/repos/{self.event.repository}/pulls/{number}")


def _likeness(pull: Any, run: Any) -> tuple[bool, ...]:
    """Several open pull requests can have one head. The author can set the run's title, so that only breaks a tie.

    The number outranks the title: a twin titled like this run would otherwise take the withdrawal of an approval.
    """
    title = run.get("display_title") or ""
    return (
        _repository_id(pull["head"]) == (run.get("head_repository") or {}).get("id"),
        pull["head"]["ref"] == run["head_branch"],
        title == f"TestGuard signal for #{pull['number']}",
        title == pull.get("title"),  # The run has this title unless the signal workflow names it.
    )


def _repository_id(side: Any) -> int | None:
    """A fork can be deleted while its pull request is open."""
    return int(side["repo"]["id"]) if side.get("repo") else None
