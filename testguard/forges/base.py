"""What the CI stages need from a platform."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Annotated, Protocol, Self
from urllib.parse import parse_qsl, urlencode

from pydantic import Field, ValidationError

from testguard.forges.api import Download
from testguard.forges.approvals import Poll
from testguard.forges.clone import Clone
from testguard.model.approval import PullRequest
from testguard.model.codes import Code
from testguard.model.evidence import Shard, Trigger
from testguard.model.finding import GateError
from testguard.model.result import Ledger, Result
from testguard.model.wire import Wire

CHECK = "testguard"
RUN_ARTIFACT = "testguard-run"

CommitId = Annotated[str, Field(pattern=r"^([0-9a-f]{40}|[0-9a-f]{64})$")]


class PinnedChange(Wire):
    """What one run judges, as the platform named it when the run began."""

    branch: str
    default_branch: str
    base: CommitId
    candidate: CommitId
    """The result is posted on this commit."""
    pull_request: PullRequest | None = None
    pushed: bool = False
    """The candidate is already on the branch, so `base` is not the branch's tip."""
    from_fork: bool = False
    """The candidate is the head of a fork's or Dependabot's pull request. No writer has pushed or queued it."""
    advisory: bool = False
    stacked_on: str = ""
    """The branch that the pull request targets, where `branch` is the one that its whole stack lands on."""

    @property
    def check_name(self) -> str:
        """A result hangs on a commit, so a pass against one base must not count for another."""
        return check_name(None if self.branch == self.default_branch else self.branch, advisory=self.advisory)

    @property
    def is_head_of_request(self) -> bool:
        """Neither an entry of a merge queue nor a push."""
        return not self.pushed and self.pull_request is not None and self.pull_request.head == self.candidate


def check_name(other_base: str | None, *, advisory: bool) -> str:
    name = f"{CHECK}/{other_base}" if other_base else CHECK
    return f"{name} (advisory)" if advisory else name


class Mark(Wire):
    """What a posted result says to later runs. It outlives the artifacts, which any writer can delete."""

    base: CommitId
    key: str = ""
    """Names the tested tree and plan."""
    digest: str = ""
    failed: str = ""
    """Names the attempt, if a test failed in it."""
    running: str = ""
    """Names the run, if the post only says that it has started."""

    def __str__(self) -> str:
        return urlencode(self.model_dump(exclude_defaults=True))

    @classmethod
    def parse(cls, text: str) -> Self | None:
        try:
            return cls.model_validate(dict(parse_qsl(text)))
        except ValidationError:
            return None


class Post(Wire):
    commit: str
    mark: Mark
    at: datetime
    job: int | None = None
    """The GitLab job that holds its evidence."""


@dataclass(frozen=True)
class Verdict:
    result: Result
    mark: Mark
    ledger: Ledger | None = None


class NothingToJudgeError(Exception):
    """The event asks for no judgement. Never raised where a job's own success could pass for one."""


class Forge(Protocol):
    trigger: Trigger
    clone: Clone
    shard: Shard | None
    retried: bool
    """Someone pressed "re-run"."""
    run_id: str
    """The same in all jobs of one attempt at a run."""
    announces_in_resolve: bool
    """`resolve` can post. Otherwise the stage `announce` does, in a job of its own."""
    limits_file_names: bool
    """An artifact's files must have names that Windows allows."""

    def change(self, typed_number: str) -> PinnedChange:
        """Ask the platform what is current: a re-run replays an old event."""

    def targets_of(self, branch: str) -> set[str]:
        """Return the bases of the open pull requests from this branch. A fork's may have any name, so none counts."""

    def merged_as(self, commit: str) -> PullRequest | None:
        """Return the pull request whose merge, squash or rebase left its base at this commit."""

    def supersedes(self, change: PinnedChange) -> bool:
        """Whether the event made pointless the tests that other runs have started for this pull request."""

    def job_named_as_the_check(self) -> str | None:
        """Return the name of a job of this run whose own success would count as the required check."""

    def may_start_tests(self) -> bool:
        """Whether whoever caused the event may make the author's code run."""

    def announce(self, change: PinnedChange) -> None:
        """Show that the tests are running, and keep the change from merging meanwhile."""

    def fresh_evidence(self) -> Iterator[Download]:
        """Yield what this run's execute jobs uploaded."""

    def stored_evidence(self, change: PinnedChange, key: str) -> Iterator[Download]:
        """Yield what claims to be earlier evidence with this key, newest first."""

    def posts(self, change: PinnedChange) -> Sequence[Post]:
        """Return what the gate has posted for this change under its check's name, each commit's oldest first."""

    def poll(self, change: PinnedChange, pull_request: PullRequest) -> Poll | None:
        """Read the reviews and comments as they are now, if the job has a token that can."""

    def publish(self, change: PinnedChange, verdict: Verdict) -> None:
        """Post the result, or raise `GateError`."""

    def report_unresolved(self, failure: Result, refused: PinnedChange | None, *, advisory: bool) -> None:
        """Show why there is nothing to judge: the change's base is refused, or no change could be pinned."""

    def conclude(self, result: Result, summary: str, out: Path) -> None:
        """Show the result on the job's own page."""

    def set_outputs(self, outputs: Mapping[str, str]) -> None: ...


def variable(env: Mapping[str, str], name: str) -> str:
    if not env.get(name):
        raise GateError(
            Code.USAGE_ERROR,
            f"{name} is not set",
            help="see docs/github.md or docs/gitlab.md for how CI calls the gate",
        )
    return env[name]


def request_number(text: str) -> int:
    """Read a pull or merge request's number as people type it."""
    digits = text.strip().lstrip("#!")
    if not (digits.isascii() and digits.isdigit() and len(digits) < 12):
        raise GateError(
            Code.USAGE_ERROR, f"{text!r} is not the number of a pull request", help="start the run with one, such as 42"
        )
    return int(digits)


def artifact_name(key: str) -> str:
    return f"testguard-evidence-{key}"
