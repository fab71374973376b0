"""From a pipeline's variables, or the webhook that started it, to the merge request or push to judge."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from testguard.forges.approvals import commanded_digest
from testguard.forges.base import NothingToJudgeError, PinnedChange, request_number, variable
from testguard.forges.clone import Clone
from testguard.model.approval import PullRequest

_JUDGE_AGAIN = re.compile(r"\s*`?testguard[^\S\n]+judge`?\s*", re.IGNORECASE)


class Push(NamedTuple):
    """The payload's `ref` is of no use: GitLab puts there the gate project's own, from the trigger's address."""

    before: str
    after: str


def change_of_pipeline(env: Mapping[str, str], clone: Clone) -> PinnedChange:
    """In a merge request's own pipeline. It needs no API."""
    commit = variable(env, "CI_COMMIT_SHA")
    # Empty in a detached pipeline, whose commit is the head.
    head = env.get("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA") or commit
    branch = variable(env, "CI_MERGE_REQUEST_TARGET_BRANCH_NAME")
    return PinnedChange(
        branch=branch,
        default_branch=variable(env, "CI_DEFAULT_BRANCH"),
        # The variables that name the target can be old, or name an unmerged car of the train.
        base=clone.tip(f"refs/heads/{branch}"),
        candidate=commit if env.get("CI_MERGE_REQUEST_EVENT_TYPE") == "merge_train" else head,
        pull_request=PullRequest(
            repository=variable(env, "CI_MERGE_REQUEST_PROJECT_PATH"),
            number=request_number(variable(env, "CI_MERGE_REQUEST_IID")),
            head=head,
        ),
    )


def hooked_push(payload: Path) -> Push | None:
    hook = json.loads(payload.read_bytes())
    if hook.get("object_kind") != "push":
        return None
    push = Push(hook["before"], hook["after"])
    if not all(re.fullmatch("[0-9a-f]+", commit) and commit.strip("0") for commit in push):
        raise NothingToJudgeError("the push does not move an existing branch")
    return push


def hooked_number(payload: Path, bot_id: int) -> int:
    """In the gate project. The webhook only says which merge request to look at; all else comes from the API."""
    hook = json.loads(payload.read_bytes())
    event = hook.get("object_attributes") or {}
    kind, action = hook.get("object_kind"), event.get("action")
    if kind == "merge_request":
        pushed, retargeted = event.get("oldrev"), "target_branch" in (hook.get("changes") or {})
        if action in ("open", "reopen") or pushed or retargeted:
            return request_number(str(event["iid"]))
    # The gate's own note must not start the gate again. Any edit of another may withdraw an approval.
    is_someones_note = kind == "note" and "merge_request" in hook and event["author_id"] != bot_id
    if is_someones_note and (
        action == "update" or commanded_digest(event["note"]) or _JUDGE_AGAIN.fullmatch(event["note"])
    ):
        return request_number(str(hook["merge_request"]["iid"]))
    raise NothingToJudgeError("the event changes neither the commits nor an approval")
