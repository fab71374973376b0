"""GitHub as the stages see it."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, suppress
from functools import cached_property
from http import HTTPStatus
from pathlib import Path
from typing import Any

from testguard.forges.api import ApiError, Download
from testguard.forges.approvals import Poll
from testguard.forges.base import CHECK, RUN_ARTIFACT, PinnedChange, Post, Verdict, artifact_name, check_name, variable
from testguard.forges.clone import Clone
from testguard.forges.github import job
from testguard.forges.github.checks import CheckRuns, Outcome, Statuses
from testguard.forges.github.client import client, sign_in_app
from testguard.forges.github.events import Event, Resolver
from testguard.forges.github.reviews import can_write, read_poll
from testguard.forges.log import say
from testguard.forges.summary import ADVISORY
from testguard.model.approval import PullRequest
from testguard.model.codes import Code
from testguard.model.evidence import Shard, Trigger
from testguard.model.finding import GateError
from testguard.model.keys import APP_KEY_VARIABLE
from testguard.model.result import Result

_REQUIRED_NAME = re.compile(rf"{CHECK}(/\S+)?", re.IGNORECASE)


class GitHub:
    shard: Shard | None = None
    announces_in_resolve = False  # It parses the author's files, so it gets no key.
    limits_file_names = True

    def __init__(self, env: Mapping[str, str], scratch: Path, stack: ExitStack) -> None:
        self._env, self._stack = env, stack
        repository, server = variable(env, "GITHUB_REPOSITORY"), variable(env, "GITHUB_SERVER_URL")
        payload = json.loads(Path(variable(env, "GITHUB_EVENT_PATH")).read_bytes())
        token = env.get("TESTGUARD_TOKEN") or env.get("GITHUB_TOKEN", "")
        self._event = Event(variable(env, "GITHUB_EVENT_NAME"), payload, env.get("GITHUB_REF", ""), repository)
        self._api = client(variable(env, "GITHUB_API_URL"), token)
        self._root = f"/repos/{repository}"
        self._run = variable(env, "GITHUB_RUN_ID")
        self._run_url = f"{server}/{repository}/actions/runs/{self._run}"
        self._app_id, self._app_key = env.get("TESTGUARD_APP_ID", ""), env.get(APP_KEY_VARIABLE, "")
        self._has_app = bool(self._app_id and self._app_key)
        self._annotated = False
        self.trigger = Trigger(
            platform="github", event=self._event.name, url=self._run_url, editable=self._event.editable
        )
        self.clone = Clone(Path.cwd(), scratch, server=server, name=repository, user="x-access-token", token=token)
        attempt = env.get("GITHUB_RUN_ATTEMPT", "1")
        self.run_id, self.retried = f"{self._run}.{attempt}", attempt != "1"
        self._resolver = Resolver(self._event, self._api, self.clone)

    def change(self, typed_number: str) -> PinnedChange:
        return self._resolver.change(typed_number)

    def targets_of(self, branch: str) -> set[str]:
        return self._resolver.targets_of(branch)

    def merged_as(self, commit: str) -> PullRequest | None:
        return self._resolver.merged_as(commit)

    def supersedes(self, change: PinnedChange) -> bool:
        return not self.retried and self._resolver.supersedes(change)

    def job_named_as_the_check(self) -> str | None:
        if not self._event.job_is_a_check:
            return None
        names = []
        with suppress(ApiError):
            names = [item["name"] for item in self._api.items(f"{self._root}/actions/runs/{self._run}/jobs", "jobs")]
        # Without the list, the job's id is the best guess: it is the name, unless the workflow gives another.
        return next(filter(_REQUIRED_NAME.fullmatch, names or [self._env.get("GITHUB_JOB", "")]), None)

    def may_start_tests(self) -> bool:
        """Anyone can comment, also on a fork's pull request whose workflows still wait for a maintainer."""
        commented = self._event.name == "issue_comment"
        return not commented or can_write(self._api, self._root, self._event.payload["sender"]["login"])

    def announce(self, change: PinnedChange) -> None:
        """A job that shows on the commit says by itself that it runs, and cannot be left running."""
        if not self._event.job_is_a_check:
            self._board.announce(change)

    def fresh_evidence(self) -> Iterator[Download]:
        artifacts = self._api.items(f"{self._root}/actions/runs/{self._run}/artifacts", "artifacts")
        return self._downloads(artifact for artifact in artifacts if artifact["name"].startswith(RUN_ARTIFACT))

    def stored_evidence(self, change: PinnedChange, key: str) -> Iterator[Download]:
        try:
            artifacts = list(self._api.items(f"{self._root}/actions/artifacts", "artifacts", name=artifact_name(key)))
        except ApiError as error:
            self._excuse(error, "read earlier evidence")
            return
        yield from self._downloads(sorted(artifacts, key=lambda artifact: -artifact["id"]))

    def posts(self, change: PinnedChange) -> list[Post]:
        commits = {change.candidate, change.pull_request.head if change.pull_request else change.candidate}
        try:
            return [post for commit in commits for post in self._board.posts(commit, change.check_name)]
        except ApiError as error:
            self._excuse(error, "read earlier results")
            return []

    def poll(self, change: PinnedChange, pull_request: PullRequest) -> Poll:
        return read_poll(self._api, self._root, pull_request.number)

    def publish(self, change: PinnedChange, verdict: Verdict) -> None:
        self._publish(Outcome.of(change, verdict))

    def report_unresolved(self, failure: Result, refused: PinnedChange | None, *, advisory: bool) -> None:
        remarks = [ADVISORY] * advisory
        if refused is None:
            if commit := self._event.signalled_commit:
                self._publish(Outcome(commit, check_name(None, advisory=advisory), failure, remarks=remarks))
        # Another workflow, which does list that base, may have posted under the same name.
        elif not self.posts(refused):
            self._publish(Outcome(refused.candidate, refused.check_name, failure, remarks=remarks))

    def conclude(self, result: Result, summary: str, out: Path) -> None:
        job.append(self._env.get("GITHUB_STEP_SUMMARY"), summary)
        for command in () if self._annotated else job.annotation_commands(result):
            print(command, flush=True)

    def set_outputs(self, outputs: Mapping[str, str]) -> None:
        job.append(self._env.get("GITHUB_OUTPUT"), "".join(f"{name}={value}\n" for name, value in outputs.items()))

    def _publish(self, outcome: Outcome) -> None:
        try:
            self._board.publish(outcome)
            self._annotated = isinstance(self._board, CheckRuns)
        except ApiError as error:
            self._excuse(error, "post a status")

    def _downloads(self, artifacts: Iterable[Any]) -> Iterator[Download]:
        for artifact in artifacts:
            if not artifact["expired"]:
                yield Download(self._api, f"{self._root}/actions/artifacts/{artifact['id']}/zip")

    def _excuse(self, error: ApiError, action: str) -> None:
        """Forks and Dependabot get a read-only token. That is enough where the job's own result is the check."""
        if error.status != HTTPStatus.FORBIDDEN or not self._event.job_is_a_check or self._has_app:
            raise error
        say(f"the token may not {action}; the result of this job is the check")

    @cached_property
    def _board(self) -> CheckRuns | Statuses:
        app_id, key = self._app_id, self._app_key
        if self._has_app:
            app = sign_in_app(self._env["GITHUB_API_URL"], self._event.repository, app_id, key, self._stack)
            return CheckRuns(app, self._root, self._run_url, self.run_id)
        # A fork's workflow gets variables and no secrets. Anywhere else, half an App is a mistake.
        if key or (app_id and not self._event.editable):
            raise GateError(
                Code.USAGE_ERROR,
                f"the App's {'id' if key else 'key'} is empty",
                help=f"set `app-id`, and pass {APP_KEY_VARIABLE} by name even if it is an environment's secret",
            )
        return Statuses(self._api, self._root, self._run_url, self.run_id)
