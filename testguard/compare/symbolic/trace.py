"""What one test does, as far as it matters to its strength."""

from dataclasses import field
from enum import Enum, auto
from typing import NamedTuple

from testguard.compare.symbolic.terms import TRUE, Term
from testguard.compare.symbolic.values import Cells, Definition
from testguard.model.assumptions import Assumption
from testguard.model.regex import Regex
from testguard.model.structs import struct
from testguard.source.shape import Span, Statement

CAUGHT, EACH, CALLBACK = "<caught>", "<each>", "<callback>"
"""Guards that are not conditions: inside a `try`, a loop over unknown items, or a function that others may call."""

JUDGES = Regex(
    r"(?i)assert|expect|verify|check|should|equal|close|match|compar|snapshot|approx|ignor|subset|^validate$"
)
"""The name of a function that may decide whether a check passes. More arguments may make it more lenient."""

ANY_ERROR = Term("any error")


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


class Kind(Enum):
    """What sort of thing an effect is."""

    SET_UP = auto()
    STEP = auto()
    """A call in the test's own body."""
    ALTERATION = auto()
    """The test's own body changes a value by hand: it stores into it, sorts it or takes from it."""
    STAND_IN = auto()
    """Something takes the place of code of the product or of the tests."""
    DISPENSABLE = auto()
    """A test checks no less without it."""


class Effect(NamedTuple):
    at: Span
    kind: Kind
    time: int


@struct(slots=True, eq=False)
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
    steps: tuple[Term, ...] = ()
    """The latest steps before it. A successor that makes one of them must make it first too."""
    needs: frozenset[Term] = frozenset()
    """Earlier calls that a successor must make, since they may be what the check is about."""
    objects: Cells = frozenset()
    """Tells apart the results of calls that look alike."""
    repeat: int = 0
    """Of how many such results the same was asked before."""


@struct(eq=False)
class Trace:
    """Calls and effects are known by their bare terms."""

    facts: list[Fact] = field(default_factory=list)
    calls: dict[Term, int] = field(default_factory=dict)
    """When each call was first made."""
    defined: dict[Term, Definition] = field(default_factory=dict)
    """The calls whose callee was found in the product's source."""
    effects: dict[Term, Effect] = field(default_factory=dict)
    leaks: set[Term] = field(default_factory=set)
    """Effects on something that other tests see, which nothing is seen to undo."""
    skips: list[Skipped] = field(default_factory=list)
    assumptions: set[Assumption] = field(default_factory=set)
    """What the reader took for granted to spell its checks."""
    modules: list[str] = field(default_factory=list)
    reached: dict[Span, Statement] = field(default_factory=dict)
    written: set[Span] = field(default_factory=set)
    """The statements of its own body, reached or not."""
    rows_known: bool = True
    unrolled: bool = True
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
        return [fact for fact in self.facts if fact.duty in wanted and fact.condition != TRUE]


@struct(frozen=True)
class Options:
    unroll: bool = True
    """If false, a loop's body runs once on an unknown row, and each row is a fact of its own."""
    effects: frozenset[Term] = frozenset()
    """Calls to take for effects even where their result is used, because the other version drops it."""
