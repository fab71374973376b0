"""What a runner reported. These are plain tuples and dataclasses, because a report can hold a million cases."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from testguard.model.finding import Finding

MAX_MESSAGE_CHARACTERS = 4000
NOT_SET_UP = re.compile(
    r"No module named|Cannot find (module|package)|Failed to (resolve import|load url)|KeyError: '[A-Z_]+'"
)
"""In a failure that installing a package or setting a variable mends, so that a later pass is no luck."""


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


@dataclass(frozen=True)
class Report:
    """All that one attempt shows. Cases seen before a crash or a cut are kept."""

    cases: Sequence[Case] = ()
    problems: tuple[Finding, ...] = ()
    """`build-failed` (with `path` where one file is at fault), `report-*`, `tool-missing`, `harness-rigged`."""
    skipped_files: frozenset[str] = frozenset()
    """Source files skipped as a whole, whose cases the runner therefore never named."""
    exit_ignores_failures: bool = False
    """TestGuard told the runner to go on after failures, which also makes it exit 0."""
    test_files: frozenset[str] | None = None
    """All the files that the suite selects, from a runner that would run any other file if it were named."""
    reads: frozenset[tuple[str, str | None]] = frozenset()
    """Watched files that were opened, each with the source file that did it, or None for the runner and its plugins."""
