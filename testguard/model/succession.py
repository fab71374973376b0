"""What a change does to each of the base's tests, as far as the source shows."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from testguard.model.observations import DiffObservation
from testguard.model.source import Overlay

DOCTEST = "<doctest>"
"""The first of a doctest's `names`. The second is the item that it documents, "" for a module or a text file."""


class Declaration(NamedTuple):
    """A test as the source spells it. A reported `Case` belongs to it by names, else by line, else by pattern."""

    path: str
    names: tuple[str, ...]
    line: int
    end_line: int
    pattern: str | None = None
    """For a title that is computed or displayed: an expression for the case's names, joined by ` > `."""

    def __str__(self) -> str:
        return "::".join((self.path, *filter(None, self.names)))


class Fate(StrEnum):
    KEPT = "kept"
    """Its successors provably check at least as much."""
    WEAKENED = "weakened"
    CHANGED = "changed"
    """It expects something else."""
    DISABLED = "disabled"
    REMOVED = "removed"
    """The test, or a row of its table, is gone."""


@dataclass(frozen=True)
class Succession:
    old: Declaration
    new: tuple[Declaration, ...]
    """The tests of the candidate that take over its checks; usually just itself."""
    fate: Fate
    reason: str = ""
    """Continues "TEST ...", such as "no longer checks the message of the error"."""
    path: str | None = None
    """Where the cause is, if not in the test itself: a helper, a fixture or a snapshot."""
    line: int | None = None
    before: str | None = None
    after: str | None = None
    follows_rename: bool = False
    """It differs only by following a rename in the product, so the base's version is bound to fail."""
    rows_proven: bool = True
    """False if its rows come from something that was not compared, so that the run must account for them."""
    affected: bool = True
    """False for a test that only shares a changed file."""
    loosened: bool = False
    """It asks for less, or no longer runs. A test that now asks for something else, as exactly, is not loosened."""


@dataclass(frozen=True)
class TestChanges:
    successions: tuple[Succession, ...] = ()
    """One for each base test in a changed file, and for each that depends on a changed helper or fixture."""
    added: tuple[Declaration, ...] = ()
    observations: tuple[DiffObservation, ...] = ()
    """What belongs to no base test: a new test that cannot fail, an unreadable file, lost test data."""
    replay: Overlay = field(default_factory=Overlay)
    """Lays the base's tests and data over the candidate."""
    proof: Overlay = field(default_factory=Overlay)
    """Lays the candidate's tests and data over the base; targets the files of `added`."""
