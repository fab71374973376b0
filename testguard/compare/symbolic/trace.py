"""What one test does, as far as it matters to its strength."""

from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from testguard.compare.symbolic.terms import Term
from testguard.source.shape import Span

CAUGHT, EACH, CALLBACK = "<caught>", "<each>", "<callback>"
"""Guards that are not conditions: inside a `try`, a loop over unknown items, or a function that others may call."""


def swallows(guard: Term, failures: frozenset[str]) -> bool:
    """Say whether a guard is a handler that catches failed checks. One for an unknown type may."""
    if guard.op != CAUGHT or len(guard.args) != 1:
        return False
    return any(kind.args[0].op != "const" or kind.args[0].value in failures for kind in guard.args[0].args)


class Duty(Enum):
    CHECK = auto()
    STEP = auto()
    """A call of the product, in the test's own body, that is made for its effect or to see that it does not raise."""
    CALL = auto()
    """Any other call of the product there."""
    SET_UP = auto()
    IMPLIED = auto()
    """It holds if the test passes, but is not what the test is for."""


class Skipped(NamedTuple):
    condition: Term
    at: Span


@dataclass(slots=True, eq=False)
class Fact:
    """Something that holds if the test passes."""

    condition: Term
    duty: Duty
    guards: frozenset[Term]
    """It is only checked, or a failure only counts, where all of these hold."""
    skips: tuple[Skipped, ...]
    at: Span
    via: Span
    """The statement of the test itself that leads to `at`."""
    rows: tuple[Term, ...]
    time: int
    needs: frozenset[bytes] = frozenset()
    """Earlier calls that could have changed what it looks at, by `Term.bare`."""
    repeat: int = 0
    """How often the same question was put to the same object before."""


@dataclass(eq=False)
class Trace:
    facts: list[Fact] = field(default_factory=list)
    calls: dict[bytes, int] = field(default_factory=dict)
    """When each call was first made."""
    effects: dict[bytes, Span] = field(default_factory=dict)
    """What was taken to change something."""
    skips: list[Skipped] = field(default_factory=list)
    rows_known: bool = True
    unrolled: bool = True
    leaks: set[bytes] = field(default_factory=set)
    """Effects on something that other tests see, which nothing is seen to undo."""
    tidying: dict[bytes, str] = field(default_factory=dict)
    """Effects that only put the surroundings in order, provided that the product does not know the word given."""
    dispensable: set[bytes] = field(default_factory=set)
    """Effects without which a test checks no less."""
    background: set[bytes] = field(default_factory=set)
    """Patches, global stores and tidying that are in place when its own body starts."""
    settings: dict[bytes, bytes] = field(default_factory=dict)
    """Steps that give plain values to a function of the product, with that function."""
    acts: bool = False
    """Whether its own body does anything that could raise."""
    can_fail: bool = False
    """Whether it has a check whose failure is possible and would be noticed."""
    has_idle_check: bool = False
    """Whether it has one that looks at an object, yet cannot fail."""

    def obligations(self) -> list[Fact]:
        """List what a successor must keep. A test without checks is there for its calls."""
        duties = {fact.duty for fact in self.facts}
        if Duty.CHECK in duties:
            wanted = {Duty.CHECK, Duty.STEP}
        else:
            wanted = {Duty.STEP, Duty.CALL} if duties - {Duty.SET_UP, Duty.IMPLIED} else {Duty.SET_UP}
        return [fact for fact in self.facts if fact.duty in wanted]


@dataclass(frozen=True)
class Options:
    unroll: bool = True
    """If false, a loop's body runs once on an unknown row, and each row is a fact of its own."""
    effects: frozenset[bytes] = frozenset()
    """Calls to take for effects even where their result is used, because the other version drops it."""
    ignored: frozenset[bytes] = frozenset()
    """Effects that make no difference: a background that both versions have, and tidying that only one does."""
    interludes: frozenset[bytes] = frozenset()
    """Settings that the other version does not make. They last until the setting is made again, or reset."""
