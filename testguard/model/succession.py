"""What a change does to each of the base's tests, as far as the source shows."""

from collections.abc import Iterable
from dataclasses import field
from enum import StrEnum
from typing import NamedTuple

from testguard.model.assumptions import Assumption
from testguard.model.observations import DiffObservation
from testguard.model.source import Overlay
from testguard.model.structs import struct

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
    """From the best to the worst."""

    KEPT = "kept"
    """Its successors provably check at least as much."""
    EDITED = "edited"
    """Every check is kept, while set-up or input grows or follows the product. Only an experiment can say more."""
    CHANGED = "changed"
    """It expects something else."""
    WEAKENED = "weakened"
    REMOVED = "removed"
    """The test, or a row of its table, is gone."""
    DISABLED = "disabled"

    @property
    def keeps_checks(self) -> bool:
        return self in (Fate.KEPT, Fate.EDITED)


class Edit(NamedTuple):
    """A piece of source that changed, and what that does to a test."""

    fate: Fate
    reason: str
    """Continues "TEST ...", such as "no longer checks the message of the error"."""
    path: str
    line: int
    before: str | None = None
    after: str | None = None
    is_shared: bool = False
    """It lies outside the test: in a helper, a fixture or a constant."""


@struct(frozen=True)
class Succession:
    old: Declaration
    new: tuple[Declaration, ...]
    """The tests of the candidate that take over its checks; usually just itself."""
    edits: tuple[Edit, ...] = ()
    """Those that keep it from being proved as strong."""
    assumptions: frozenset[Assumption] = frozenset()
    """What the proof takes for granted."""
    follows_rename: bool = False
    """It differs only by following a rename in the product, so the base's version is bound to fail."""
    rows_proven: bool = True
    """False if its rows come from something that was not compared, so that the run must account for them."""
    affected: bool = True
    """False for a test that only shares a changed file."""
    loosened: bool = False
    """It asks for less, or no longer runs. A test that now asks for something else, as exactly, is not loosened."""

    @property
    def fate(self) -> Fate:
        return worst(edit.fate for edit in self.edits)


def worst(fates: Iterable[Fate]) -> Fate:
    return max(fates, key=list(Fate).index, default=Fate.KEPT)


@struct(frozen=True)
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
