"""The answer: a decision, the three separate answers, and the reasons."""

from enum import StrEnum
from typing import Literal

from pydantic import Field

from testguard.model.approval import Approval, PullRequest
from testguard.model.cases import Outcome
from testguard.model.evidence import Purpose, Trigger
from testguard.model.experiments import Experiment
from testguard.model.finding import Finding
from testguard.model.frozen import Binding, Job
from testguard.model.measures import Metric
from testguard.model.plan import Isolation, RequirementKind
from testguard.model.wire import Printable, Wire

Execution = Literal["running", "completed", "error", "cancelled"]
Behavior = Literal["pass", "fail", "unknown", "not-applicable"]
Completeness = Literal["complete", "incomplete", "not-applicable"]


class Decision(StrEnum):
    ALLOW = "ALLOW"
    BLOCK = "BLOCK"
    REQUIRE_APPROVAL = "REQUIRE_APPROVAL"


EXIT_CODES = {Decision.ALLOW: 0, Decision.BLOCK: 2, Decision.REQUIRE_APPROVAL: 3, None: 4}


class Counts(Wire):
    """The candidate's own run, once per environment. `executed` is `passed` + `failed` + `flaky`."""

    required: int = 0
    discovered: int = 0
    executed: int = 0
    passed: int = 0
    failed: int = 0
    skipped: int = 0
    flaky: int = 0
    timed_out: int = 0
    missing: int = 0


class JobSummary(Wire):
    job: Job
    command: tuple[str, ...]
    derived: bool
    seconds: float
    skipped_on_base: int
    baseline: Binding | None = None
    """What the signed evidence is about that stood in for the base."""


class Proof(Wire):
    """How one test, in one environment, stands for a requirement."""

    job: Job
    test: str
    outcome: Outcome | None
    """None when the candidate has no such test."""


class RequirementStatus(Wire):
    id: str
    title: str
    kind: RequirementKind
    origin: str
    met: bool
    proofs: tuple[Proof, ...]
    gaps: tuple[str, ...] = ()
    """Why it is unmet, a sentence each."""


class Signer(Wire):
    """The key whose signature was checked. Without one, nothing shows where the evidence came from."""

    key_id: str
    trusted_by: Literal["plan", "caller"]


class Result(Wire):
    format: Literal["testguard.result/v1"] = Field("testguard.result/v1", alias="schema")
    decision: Decision | None = None
    execution: Execution
    behavior: Behavior = "unknown"
    coverage: Completeness = "incomplete"
    counts: Counts = Field(default_factory=Counts)
    findings: tuple[Finding, ...] = ()
    """The most serious first."""
    metrics: dict[str, Metric] = Field(default_factory=dict)
    isolation: Isolation | None = None
    bundle: Printable | None = None
    binding: Binding | None = None
    jobs: tuple[JobSummary, ...] = ()
    requirements: tuple[RequirementStatus, ...] = ()
    experiments: tuple[Experiment, ...] = ()
    digest: str | None = None
    """What an approval of the review findings must name."""
    pull_request: PullRequest | None = None
    approval: Approval | None = None
    trigger: Trigger | None = None
    carried_from: Binding | None = None
    """The commits that the tests really ran for, if those are others with the same tree."""
    signer: Signer | None = None

    @property
    def trial_plan(self) -> str | None:
        return self.binding.trial_plan if self.binding else None

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.decision]


class Observation(Wire):
    attempt: str
    purpose: Purpose
    outcome: Outcome
    seconds: float = 0.0
    message: str = ""


class TestRecord(Wire):
    id: Printable
    path: Printable | None = None
    line: int | None = None
    required: bool
    discovered: bool
    outcome: Outcome | None
    """Over all of the candidate's attempts; None when it reported no such test."""
    successors: tuple[str, ...] = ()
    history: tuple[Observation, ...] = ()
    """Every result that it had, oldest first, on the base and in replay too."""


class JobTests(Wire):
    job: Job
    tests: tuple[TestRecord, ...]


class Ledger(Wire):
    """`tests.json`: the required, discovered and executed sets, test by test."""

    format: Literal["testguard.tests/v1"] = Field("testguard.tests/v1", alias="schema")
    jobs: tuple[JobTests, ...] = ()
