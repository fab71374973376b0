"""What a runner reported. These are plain tuples and dataclasses, because a report can hold a million cases."""

from collections.abc import Mapping, Sequence
from enum import Enum, StrEnum, auto
from typing import NamedTuple

from testguard.model.paths import ancestors

MAX_MESSAGE_CHARACTERS = 4000


class Outcome(StrEnum):
    PASSED = "passed"
    FLAKY = "flaky"
    """Passed, after a failure that the runner itself retried."""
    FAILED = "failed"
    SKIPPED = "skipped"
    """Also: to do, ignored, or marked as expected to fail."""
    LISTED = "listed"
    """The runner meant to run it, and gave no result."""
    DESELECTED = "deselected"
    """The runner found it, and its configuration left it out."""
    UNFINISHED = "unfinished"
    """It was running when the run ended."""

    @property
    def executed(self) -> bool:
        return self in (Outcome.PASSED, Outcome.FLAKY, Outcome.FAILED)


class Case(NamedTuple):
    """One test, or one row of a table, in one run."""

    id: str
    """The runner's own id, the same in every run and copy. Unique in a `Report`: namesakes get ` #2`, ` #3`."""
    outcome: Outcome
    path: str | None = None
    """The source file that declares it, relative to the repository root."""
    names: tuple[str, ...] = ()
    """Its enclosing classes, modules or groups in that file and then its own name, without row parameters."""
    line: int | None = None
    seconds: float = 0.0
    message: str = ""
    """Why it failed or was skipped."""
    unmarked: Outcome | None = None
    """For a test that is marked as expected to fail, and that ran: its outcome without that mark."""

    @property
    def name(self) -> str:
        return self.names[-1] if self.names else self.id

    @property
    def parents(self) -> list[str]:
        """For a subtest, whose id adds `/NAME` to that of the test that starts it: all such ids, the nearest first."""
        place, separator, name = self.id.partition("::")
        return [place + separator + above for above in ancestors(name)[1:-1]]


class Trouble(Enum):
    """What can go wrong with a run, other than that a test fails. `rules.problems` says which finding each is."""

    NOT_BUILT = auto()
    """Code did not compile or import."""
    NOT_INSTALLED = auto()
    UNREACHABLE = auto()
    """A server that the runner itself needs, such as a database, refused it or was not there."""
    NO_REPORT = auto()
    DAMAGED_REPORT = auto()
    CONTRADICTION = auto()
    """The report, the runner's events and its exit status do not tell one story."""
    FALSE_PASS = auto()
    """A test was seen to fail, and was reported as passed."""
    OTHER_CODE = auto()
    """The tests loaded the product from somewhere else than the copy."""
    NOTHING_FOUND = auto()
    BELOW_OWN_THRESHOLD = auto()
    """The runner's own demand for coverage was not met."""


class Problem(NamedTuple):
    trouble: Trouble
    message: str
    help: str | None = None
    """A remedy that is particular to the runner."""
    path: str | None = None
    """Where one file is at fault."""
    line: int | None = None
    tests: Sequence[str] = ()
    detail: str | None = None


class Report(NamedTuple):
    """All that one attempt shows. Cases seen before a crash or a cut are kept."""

    cases: Sequence[Case] = ()
    problems: tuple[Problem, ...] = ()
    skipped_files: frozenset[str] = frozenset()
    """Source files skipped as a whole, whose cases the runner therefore never named."""
    exit_ignores_failures: bool = False
    """TestGuard told the runner to go on after failures, which also makes it exit 0."""
    test_files: frozenset[str] | None = None
    """All the files that the suite selects, from a runner that would run any other file if it were named."""
    reads: frozenset[tuple[str, str | None]] = frozenset()
    """Watched files that were opened, each with the source file that did it, or None for the runner and its plugins."""
    lines: Mapping[str, Sequence[int]] = {}
    """The lines that the tests ran, by file, where a trial asked for them."""
