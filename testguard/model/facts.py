"""All that the rules decide from: the plan, what the diff shows, and the parsed evidence."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from typing import NamedTuple

from testguard.model.cases import Case, Report, Trouble
from testguard.model.evidence import Attempt, Manifest, Mismatch, Purpose, Stop
from testguard.model.frozen import FrozenPlan, Job
from testguard.model.measures import Coverage, Measures, Metric
from testguard.model.mutants import Mutant
from testguard.model.observations import DiffObservation, HarnessEdit, Unexamined
from testguard.model.plan import Plan, Suite
from testguard.model.replays import EarlierVersion
from testguard.model.source import Overlay
from testguard.model.succession import Declaration, Succession, TestChanges

MEASURED = "measured"
"""The subject of a baseline attempt that runs the whole base for its coverage."""


class Analysis(NamedTuple):
    """What the diff does to one suite."""

    tests: TestChanges
    harness: tuple[HarnessEdit | Unexamined, ...]
    replay: Overlay
    """The base's tests and, if the harness changed, the base's harness."""
    is_of_doctests: bool = False
    """The suite runs only those, and a project need not have any."""


class Agenda(NamedTuple):
    """What a change gives one suite to ask by experiment."""

    new_tests: Sequence[Declaration] = ()
    """The candidate's tests that the change adds or edits, as far as the source shows."""
    mutants: Sequence[Mutant] = ()
    """For the changed lines, in the order in which to plant them. There are none unless the change brings tests."""
    edited: Sequence[Succession] = ()
    """The base's tests that may have got weaker."""
    with_more_items: Sequence[Succession] = ()
    """Some lists around them grow. Unless the new items are new rows, they too are edited."""

    @property
    def is_empty(self) -> bool:
        return not (self.mutants or self.edited or self.with_more_items)


class DiffFacts(NamedTuple):
    """What a change shows without being run."""

    observations: Sequence[DiffObservation] = ()
    successions: Sequence[Succession] = ()
    """Of the suites that do not run. For one that does, they are judged together with its evidence."""
    staged: "StagedFacts | None" = None


class StagedFacts(NamedTuple):
    """For a working tree that differs from what is staged."""

    paths: frozenset[str]
    in_index: DiffFacts
    in_working_tree: DiffFacts


class Reading(NamedTuple):
    """One attempt with its parsed reports."""

    attempt: Attempt
    report: Report
    log_excerpt: str = ""
    asked: frozenset[str] | None = None
    """The ids that it was asked to run, if not all."""
    coverage: Coverage | None = None
    mutation: Metric | None = None
    artifacts: tuple[str, ...] = ()
    earlier: bool = False

    @property
    def sound(self) -> bool:
        """It ran to its end and left a report with nothing wrong."""
        return self.attempt.exit.stop is Stop.EXITED and not self.report.problems

    def with_cases(self, cases: Sequence[Case]) -> "Reading":
        return self._replace(report=self.report._replace(cases=cases))


def cases_of(readings: Iterable[Reading]) -> list[Case]:
    return [case for reading in readings for case in reading.report.cases]


def unbuilt_paths(readings: Iterable[Reading]) -> set[str | None]:
    """None stands for the whole suite."""
    problems = (problem for reading in readings for problem in reading.report.problems)
    return {problem.path for problem in problems if problem.trouble is Trouble.NOT_BUILT}


class JobFacts(NamedTuple):
    job: Job
    suite: Suite
    command: tuple[str, ...]
    analysis: Analysis
    readings: Sequence[Reading]
    """Oldest first."""
    replays_due: Mapping[tuple[Purpose, str], int] = {}
    """How many runs owe a replay of each purpose and subject."""
    earlier_versions: Sequence[EarlierVersion] = ()
    unlike_base: Sequence[Mismatch] = ()
    withheld: Sequence[str] = ()
    """Variables of the suite's `pass-env` that neither side's tests got."""
    skipped_by_machine: frozenset[str] = frozenset()
    """Test files of the base whose skips are up to the machine alone."""
    dropped_names: frozenset[str] = frozenset()
    """Names of unreported tests that the changed files hold less often than they did."""
    judges_services: bool = False
    """The runner fails a test by itself when a service does not stop cleanly."""
    observations: Sequence[DiffObservation] = ()
    """What the diff shows once a run has told which files are tests, and what the branch's commits show."""
    concealed: Sequence[str] = ()
    """Edited files that git was told to overlook."""
    trials: Sequence[Reading] = ()
    """The attempts of the experiments. They are not among `readings`, since their failures are intended."""

    def current(self, *purposes: Purpose) -> list[Reading]:
        return [reading for reading in self.readings if reading.attempt.purpose in purposes and not reading.earlier]


class Wordings(NamedTuple):
    """Patterns for failures, in the words of all ecosystems. `adapters.toolchain` says what each means."""

    not_set_up: str
    unknown_name: str
    failed_check: str


class Facts(NamedTuple):
    frozen: FrozenPlan
    proposed: Plan | None
    """The plan that would rule after the merge, unless it is invalid."""
    manifest: Manifest
    jobs: Sequence[JobFacts]
    """Those that must run."""
    diff: DiffFacts
    measures: Measures
    base_measures: Measures
    changed_paths: frozenset[str]
    changed_code: Mapping[str, frozenset[int]]
    """The lines of code that the change adds to each product file that the coverage report should have."""
    applicable_faults: tuple[str, ...]
    wordings: Wordings
    today: date
