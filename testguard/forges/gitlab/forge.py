"""GitLab as the stages see it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property, partial
from pathlib import Path
from typing import Any
from urllib.parse import quote

from testguard.forges.api import Api, ApiError, Download
from testguard.forges.approvals import Poll
from testguard.forges.base import (
    Mark,
    NothingToJudgeError,
    PinnedChange,
    Post,
    Verdict,
    check_name,
    request_number,
    variable,
)
from testguard.forges.clone import Clone
from testguard.forges.gitlab.edits import unedited_comments
from testguard.forges.gitlab.events import Push, change_of_pipeline, hooked_number, hooked_push
from testguard.forges.gitlab.hold import release_hold
from testguard.forges.gitlab.notes import SUMMARY_BYTES, OwnNote, read_poll
from testguard.forges.gitlab.statuses import Place, Statuses, StatusRefusedError
from testguard.forges.gitlab.superseded import cancel_superseded, running_description
from testguard.forges.log import say
from testguard.forges.summary import remarks_on, summary
from testguard.model.approval import PullRequest
from testguard.model.evidence import Shard, Trigger
from testguard.model.result import Decision, Result
from testguard.render.codequality import codequality
from testguard.render.words import headline

_PIPELINES_MUST_SUCCEED = "only_allow_merge_if_pipeline_succeeds"


class GitLab:
    retried = False  # A retried job keeps what `resolve` decided.
    announces_in_resolve = True
    limits_file_names = False

    def __init__(self, env: Mapping[str, str], scratch: Path) -> None:
        self._env = env
        self._in_gate = not env.get("CI_MERGE_REQUEST_IID")
        self._project = variable(env, "TESTGUARD_PROJECT" if self._in_gate else "CI_MERGE_REQUEST_PROJECT_PATH")
        self._root = f"/projects/{quote(self._project.strip(), safe='')}"
        self._jobs_root = f"/projects/{variable(env, 'CI_PROJECT_ID')}"
        # The job token can neither post nor read members. Without a bot, only a merge request's own pipeline works.
        self._has_bot = self._in_gate or bool(env.get("TESTGUARD_TOKEN"))
        self.run_id = variable(env, "CI_PIPELINE_ID")
        self.trigger = Trigger(
            platform="gitlab",
            event=env.get("CI_MERGE_REQUEST_EVENT_TYPE") or variable(env, "CI_PIPELINE_SOURCE"),
            url=env.get("CI_PIPELINE_URL"),
            editable=not self._in_gate or env.get("CI_COMMIT_REF_PROTECTED") != "true",
        )
        self.clone = Clone(
            # The gate project's checkout is not the judged repository.
            scratch if self._in_gate else Path.cwd(),
            scratch,
            server=variable(env, "CI_SERVER_URL"),
            name=self._project.strip(),
            user="gitlab-ci-token",
            token=env.get("CI_JOB_TOKEN", ""),
            ssh_host=env.get("CI_SERVER_SHELL_SSH_HOST", ""),
        )
        count = int(env.get("CI_NODE_TOTAL") or 1)
        self.shard = Shard(index=int(env["CI_NODE_INDEX"]), count=count) if count > 1 else None

    def change(self, typed_number: str) -> PinnedChange:
        if not self._in_gate:
            return change_of_pipeline(self._env, self.clone)
        hook = None if typed_number else self._env.get("TRIGGER_PAYLOAD")
        if push := hook and hooked_push(Path(hook)):
            return self._of_push(push)
        request = self._request(self._number(typed_number))
        if request["state"] != "opened":
            raise NothingToJudgeError(f"merge request {request['iid']} is {request['state']}")
        return self._pinned(request, base=self.clone.tip(f"refs/heads/{request['target_branch']}"))

    def targets_of(self, branch: str) -> set[str]:
        if not self._has_bot:
            return set()
        requests = self._api.items(f"{self._root}/merge_requests", state="opened", source_branch=branch)
        return {each["target_branch"] for each in requests if each["source_project_id"] == each["target_project_id"]}

    def merged_as(self, commit: str) -> PullRequest | None:
        path = f"{self._root}/repository/commits/{commit}/merge_requests"
        for request in self._api.items(path) if self._has_bot else ():
            # A fast-forward makes no merge commit, and leaves the branch at the squashed commit or at the head.
            tip = request.get("merge_commit_sha") or request.get("squash_commit_sha") or request["sha"]
            if request["state"] == "merged" and tip == commit:
                return self._pinned(request, base=commit).pull_request
        return None

    def supersedes(self, change: PinnedChange) -> bool:
        """No CI file acts on this here. `announce` cancels them."""
        return False

    def job_named_as_the_check(self) -> str | None:
        """GitLab requires no check by name."""
        return None

    def may_start_tests(self) -> bool:
        """Opening a merge request starts them anyway."""
        return True

    def announce(self, change: PinnedChange) -> None:
        """A running status blocks a merge, so an advisory run posts none."""
        if not self._in_gate or change.advisory or change.pushed:
            return
        pull_request = _pull_request(change)
        try:
            self._set_status(change, "running", running_description(pull_request))
        except (ApiError, StatusRefusedError) as error:
            # GitLab refuses to repeat a live state. Any other refusal the judge meets too, and explains in its note.
            say(f"cannot show that the tests are running: {error}")
        try:
            if self._request(pull_request.number)["sha"] == pull_request.head:
                cancel_superseded(self._api, self._root, self._jobs_root, pull_request, self._bot_id)
        except ApiError as error:
            say(f"cannot cancel the runs for earlier commits: {error}")

    def fresh_evidence(self) -> Iterator[Download]:
        """Fetched as data: artifacts that the runner hands over can set the variables of the job with the key."""
        path = f"{self._jobs_root}/pipelines/{variable(self._env, 'CI_PIPELINE_ID')}/jobs"
        for job in self._api.items(path, include_retried="true"):
            if job["name"].startswith("testguard-execute") and job.get("artifacts_file"):
                yield Download(self._api, f"{self._jobs_root}/jobs/{job['id']}/artifacts")

    def stored_evidence(self, change: PinnedChange, key: str) -> Iterator[Download]:
        for job in dict.fromkeys(post.job for post in reversed(self.posts(change)) if post.mark.key == key):
            yield Download(self._api, f"{self._jobs_root}/jobs/{job}/artifacts")

    def posts(self, change: PinnedChange) -> Sequence[Post]:
        if not self._has_bot:
            return ()
        notes = [self._own_note(change)] if change.pull_request else []
        if change.pushed:
            comments = (
                {"id": None, "author": each["author"], "body": each["note"]}
                for each in self._api.items(self._comments(change))
            )
            notes += [OwnNote.among([each], self._bot_id, _note_name(change)) for each in comments]
        return [post for note in notes for post in note.posts]

    def poll(self, change: PinnedChange, pull_request: PullRequest) -> Poll | None:
        if not self._has_bot:
            say("approvals cannot be read without TESTGUARD_TOKEN")
            return None
        unedited = partial(unedited_comments, self._graphql, pull_request)
        return read_poll(self._api, self._root, self._request(pull_request.number), self._notes(change), unedited)

    def publish(self, change: PinnedChange, verdict: Verdict) -> None:
        if not self._has_bot:
            say("nothing is posted without TESTGUARD_TOKEN; the result of this job is the check")
            return
        job = int(variable(self._env, "CI_JOB_ID"))
        post = Post(commit=change.candidate, mark=verdict.mark, at=datetime.now(UTC), job=job)
        if change.pushed:
            # A status on a protected branch takes the right to merge into it, which the bot must not have.
            text = summary(verdict.result, verdict.ledger, remarks_on(change), SUMMARY_BYTES)
            self._api.send("POST", self._comments(change), {"note": OwnNote(_note_name(change)).body_with(post, text)})
        else:
            self._show(change, verdict, post)

    def report_unresolved(self, failure: Result, refused: PinnedChange | None, *, advisory: bool) -> None:
        """In the merge request's own pipeline the job shows it. A base that is not judged must not be blocked."""
        if not self._in_gate:
            return
        if refused:
            if not refused.advisory and not refused.pushed:
                release_hold(self._api, self._graphql, self._place(refused))
            return
        with suppress(NothingToJudgeError):
            request = self._request(self._number(self._env.get("TESTGUARD_PULL_REQUEST", "")))
            # The base's tip is unknown, and nothing of this failure is remembered.
            change = self._pinned(request, base=request["sha"]).model_copy(update={"advisory": advisory})
            if request["state"] == "opened" and change.branch == change.default_branch:
                self._show(change, Verdict(failure, Mark(base=change.base)), None)

    def conclude(self, result: Result, summary: str, out: Path) -> None:
        (out / "codequality.json").write_text(codequality(result), encoding="utf-8")

    def set_outputs(self, outputs: Mapping[str, str]) -> None:
        """Jobs hand over files here."""

    def _number(self, typed_number: str) -> int:
        hook = None if typed_number else self._env.get("TRIGGER_PAYLOAD")
        return hooked_number(Path(hook), self._bot_id) if hook else request_number(typed_number)

    def _of_push(self, push: Push) -> PinnedChange:
        """Whoever has the trigger's token can send any payload, so both commits must really be on the branch."""
        default = self._api.get(self._root)["default_branch"]
        holders = list(self._branches_with(push.after))
        # The payload names no branch, so another than the default is known only if it alone has the commit.
        branch = holders[0] if len(holders) == 1 else default
        if branch not in holders or branch not in self._branches_with(push.before):
            raise NothingToJudgeError(f"the push from {push.before[:12]} to {push.after[:12]} is not on {branch}")
        return PinnedChange(
            branch=branch,
            default_branch=default,
            base=push.before,
            candidate=push.after,
            pull_request=self.merged_as(push.after),
            pushed=True,
        )

    def _branches_with(self, commit: str) -> Iterator[str]:
        refs = self._api.items(f"{self._root}/repository/commits/{commit}/refs", type="branch")
        return (ref["name"] for ref in refs)

    def _comments(self, change: PinnedChange) -> str:
        return f"{self._root}/repository/commits/{change.candidate}/comments"

    def _pinned(self, request: Any, base: str) -> PinnedChange:
        project = self._api.get(self._root)
        return PinnedChange(
            branch=request["target_branch"],
            default_branch=project["default_branch"],
            base=base,
            candidate=request["sha"],
            pull_request=PullRequest(
                repository=project["path_with_namespace"], number=request["iid"], head=request["sha"]
            ),
        )

    def _show(self, change: PinnedChange, verdict: Verdict, post: Post | None) -> None:
        passed, remarks = verdict.result.decision is Decision.ALLOW, remarks_on(change)
        try:
            # If only one of the two can be posted, it must not be a green status alone, nor a note over an old one.
            if not passed:
                # A failed status fails its pipeline, and GitLab has no way to allow that.
                self._set_status(change, "skipped" if change.advisory else "failed", headline(verdict.result))
            self._update_note(change, verdict, post, remarks)
            if passed:
                self._set_status(change, "success", headline(verdict.result))
        except StatusRefusedError as error:
            self._update_note(change, verdict, post, [f"{error}: {error.finding.help}.", *remarks])
            raise

    def _update_note(self, change: PinnedChange, verdict: Verdict, post: Post | None, remarks: Sequence[str]) -> None:
        pull_request, own = _pull_request(change), self._own_note(change)
        request = self._request(pull_request.number)
        current = (request["sha"], request["target_branch"]) == (pull_request.head, change.stacked_on or change.branch)
        body = own.body_with(post, summary(verdict.result, verdict.ledger, remarks, SUMMARY_BYTES) if current else None)
        notes = f"{self._root}/merge_requests/{pull_request.number}/notes"
        self._api.send(*(("PUT", f"{notes}/{own.id}") if own.id else ("POST", notes)), {"body": body})

    def _own_note(self, change: PinnedChange) -> OwnNote:
        return OwnNote.among(self._notes(change), self._bot_id, _note_name(change))

    def _set_status(self, change: PinnedChange, state: str, description: str) -> None:
        place = self._place(change)
        if place.is_invalid:
            say("no status is posted, since it would hide that the project's pipeline file is invalid; see the note")
            return
        if change.advisory and place.can_pass_alone and self._api.get(self._root).get(_PIPELINES_MUST_SUCCEED):
            say("no status is posted, since it alone would count as the pipeline that must succeed; see the note")
            return
        self._statuses.post(place, change.check_name, state, description)
        # Only now, so that the pipeline never passes without the status.
        if self._in_gate and not change.advisory:
            release_hold(self._api, self._graphql, place)

    def _place(self, change: PinnedChange) -> Place:
        if not self._in_gate:
            return Place(self._jobs_root, self._env["CI_COMMIT_SHA"], {"pipeline_id": int(self.run_id)})
        return self._statuses.deciding_place(self._root, self._request(_pull_request(change).number), change.candidate)

    def _request(self, number: int) -> Any:
        return self._api.get(f"{self._root}/merge_requests/{number}")

    def _notes(self, change: PinnedChange) -> list[Any]:
        path = f"{self._root}/merge_requests/{_pull_request(change).number}/notes"
        return list(self._api.items(path, order_by="created_at", sort="asc"))

    @cached_property
    def _api(self) -> Api:
        return Api(variable(self._env, "CI_API_V4_URL"), variable(self._env, "TESTGUARD_TOKEN"))

    @cached_property
    def _graphql(self) -> Api:
        return Api(variable(self._env, "CI_API_V4_URL").removesuffix("/v4"), variable(self._env, "TESTGUARD_TOKEN"))

    @property
    def _statuses(self) -> Statuses:
        return Statuses(self._api, variable(self._env, "CI_PIPELINE_URL"))

    @cached_property
    def _bot_id(self) -> int:
        return int(self._api.get("/user")["id"])


def _note_name(change: PinnedChange) -> str:
    return check_name(None, advisory=change.advisory)


def _pull_request(change: PinnedChange) -> PullRequest:
    assert change.pull_request, "only a push may have no merge request"
    return change.pull_request
