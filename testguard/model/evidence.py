"""The manifest of a bundle: what was run, and how each command ended. It holds no verdict."""

from datetime import datetime
from enum import StrEnum
from typing import Annotated, Final, Literal, NamedTuple, Self

from pydantic import Field, model_validator

from testguard.model.experiments import Inquiry, Trial
from testguard.model.finding import Finding
from testguard.model.frozen import Binding, Job
from testguard.model.plan import Isolation
from testguard.model.wire import Printable, Wire

BUNDLE_FORMAT: Final = "testguard.bundle/v1"
MANIFEST_FILE = "bundle.json"

Identifier = Annotated[str, Field(pattern=r"^[a-z0-9][a-z0-9-]{0,79}$")]


class Purpose(StrEnum):
    SETUP = "setup"
    LISTING = "listing"
    """Names the base's tests, by running them where the runner cannot list."""
    BASELINE = "baseline"
    """Runs the base's tests, because the outcome of some of them there is in question."""
    CANDIDATE = "candidate"
    RETRY = "retry"
    REPLAY = "replay"
    """The base's tests on the candidate's product code."""
    BRANCH_REPLAY = "branch-replay"
    """An earlier commit's version of the branch's own tests on the candidate's product code."""
    PROOF = "proof"
    """The new tests on the base's product code."""
    CANARY = "canary"
    """An injected test that must be reported as failing."""
    FAULT = "fault"
    EXPERIMENT = "experiment"
    """Some tests on a product with a planted bug. The attempt's `trial` says which."""


class Stop(StrEnum):
    """How a command ended."""

    EXITED = "exited"
    TIMEOUT = "timeout"
    LIMIT = "limit"
    CANCELLED = "cancelled"
    NOT_FOUND = "not-found"
    """The program could not be started."""
    FAULT = "fault"
    """The sandbox or a service failed."""
    SETUP_FAILED = "setup-failed"
    """It was never started, because a setup command failed."""


class Exit(Wire):
    stop: Stop
    code: int | None = None
    """The exit status, negative for a signal."""
    killed: bool = False
    """TERM was not enough."""
    seconds: float = 0.0
    reason: str = ""
    """For any stop but `exited`: which limit, program or service, in a sentence."""
    unclean_services: tuple[str, ...] = ()
    """Services that died early, had to be killed, or did not print their `stopped` pattern."""


class Shard(Wire):
    index: Annotated[int, Field(ge=1)]
    count: Annotated[int, Field(ge=1, le=1024)]

    @model_validator(mode="after")
    def _index_within_count(self) -> Self:
        if self.index > self.count:
            raise ValueError(f"there is no shard {self}")
        return self

    def __str__(self) -> str:
        return f"{self.index}/{self.count}"


class Attempt(Wire):
    """One command. Its files are under `attempts/ID/`."""

    id: Identifier
    job: Job
    purpose: Purpose
    subject: str = ""
    """The patch of a fault, the name of a canary, or what a replay restores."""
    trial: Trial | None = None
    shard: Shard | None = None
    tree: str
    """The git tree that it ran on, before a trial planted anything."""
    command: tuple[Printable, ...]
    root: Printable
    """Where the tests saw the repository, which absolute paths in their reports start with."""
    isolation: Isolation
    started: datetime
    exit: Exit
    cached: bool = False
    changed_files: tuple[Printable, ...] = ()
    """Tracked files whose content differed afterwards."""
    new_files: tuple[Printable, ...] = ()
    files: dict[str, str] = Field(default_factory=dict)
    """The SHA-256 of each stored file."""


class Trigger(Wire):
    """What started a run in CI."""

    platform: Literal["github", "gitlab"]
    event: str
    url: str | None = None
    editable: bool = False
    """The author of the change could have edited the workflow that ran."""
    withheld: tuple[str, ...] = ()
    """The variables of `pass-env` that the tests did not get, because the change comes from a fork."""
    docker_socket: bool = False
    """The tests had the Docker socket, with which they can leave the sandbox."""
    secrets: tuple[str, ...] = ()
    """The variables of `pass-env` that the tests got from the workflow's test secrets."""
    services: str = ""
    """A digest of the containers that the workflow started for the tests."""


class Mismatch(Wire):
    """Something in the checkout that fits the candidate, and that the base's tests had to run with."""

    job: Job
    path: Printable
    """Build output, or the manifest that asks for another version of a package."""
    package: str | None = None


class Conditions(Wire):
    """What one job ran with. Like machines have the same digests."""

    job: Job
    digests: dict[str, str]


class BaselineUse(Wire):
    """Signed evidence of the base's tree that stood in for the base. Its excerpt is under `baselines/ID/`."""

    id: Identifier
    binding: Binding
    """What that evidence is about."""
    jobs: tuple[Job, ...]


class Run(Wire):
    """One call of `testguard run`, on one machine."""

    id: Identifier
    version: str
    machine: str
    """The identity of the runner: the CI's name for it, else the host name."""
    environment: str
    """A digest of the platform, the tools and the installed dependencies."""
    started: datetime
    finished: datetime | None = None
    jobs: tuple[Job, ...]
    shard: Shard | None = None
    trigger: Trigger | None = None
    attempts: tuple[Attempt, ...] = ()
    unlike_base: tuple[Mismatch, ...] = ()
    inquiries: tuple[Inquiry, ...] = ()
    errors: tuple[Finding, ...] = ()
    """Why the run could not go on."""
    conditions: tuple[Conditions, ...] = ()
    baseline: BaselineUse | None = None
    carried_from: Binding | None = None
    """The commits that it really ran for, if it is evidence for others with the same tree."""

    def conditions_of(self, job: Job) -> dict[str, str]:
        return next((each.digests for each in self.conditions if each.job == job), {})

    def baseline_of(self, job: Job) -> BaselineUse | None:
        return self.baseline if self.baseline and job in self.baseline.jobs else None

    @property
    def withheld(self) -> tuple[str, ...]:
        return self.trigger.withheld if self.trigger else ()


class Manifest(Wire):
    format: Literal["testguard.bundle/v1"] = Field(BUNDLE_FORMAT, alias="schema")
    binding: Binding
    runs: tuple[Run, ...] = ()
    earlier: tuple[Run, ...] = ()
    """Runs of the same tree and plan that these retry. Their failures still count."""


class SignedManifest(NamedTuple):
    """A manifest whose signature has been checked."""

    manifest: Manifest
    passed: bool
    """The signer allowed the change."""
