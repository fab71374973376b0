"""Where a run is, and the conditions on getting there."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import field

from testguard.compare.symbolic.folding import as_condition, negate
from testguard.compare.symbolic.terms import Term, TooLargeError
from testguard.compare.symbolic.trace import Skipped, swallows
from testguard.compare.symbolic.values import Binding, Value
from testguard.model.structs import struct
from testguard.source import shape

Variables = dict[str, Binding]
Changes = dict[tuple[int, str], tuple[Variables, Binding]]


@struct(eq=False)
class Frame:
    """A function, a loop or one turn of it: something that control can leave."""

    depth: int
    """How many guards there were on entering it."""
    results: list[tuple[Term, Value]] = field(default_factory=list)
    on_yield: Callable[[Value], None] | None = None
    dropped: bool = False
    """Whether the caller ignores the result."""
    mark: int | None = None
    """How long the trail was on entering it."""
    departures: list[tuple[Term, Changes]] = field(default_factory=list)
    """For each path that left it early: on what condition, and what had been assigned in it by then."""


FAILURE = Frame(0)


class Leave(Exception):  # noqa: N818 (control flow, not an error)
    def __init__(self, frame: Frame) -> None:
        self.frame = frame


class Control:
    def __init__(self, budget: int, failures: frozenset[str], *, is_top_level: bool) -> None:
        self.budget, self._failures = budget, failures
        self.is_top_level = is_top_level
        """Whether this is the import of a module, whose facts belong to no test."""
        self.at = self.via = shape.Span("", 0, "")
        self.guards: tuple[Term, ...] = ()
        self.exits: list[tuple[Frame, Term]] = []
        """The frames that control has left already, each under a condition."""
        self.catchers: tuple[Term, ...] = ()
        """A guard for each of the contexts that may swallow a failure."""
        self.skips: tuple[Skipped, ...] = ()
        self.rows: tuple[Term, ...] = ()
        self.clean_ups: tuple[tuple[Value, list[Term]], ...] = ()
        """The functions to call when the innermost test ends, each with the conditions on which it was registered."""
        self.frame = self.loop = self.turn = Frame(0)
        self.active: tuple[shape.Function, ...] = ()
        self.subject_depth: int | None = None
        """How many functions were active when the test's own body began. None outside that body."""
        self.checking = False
        self.behaviour: list[Value] | None = None
        """While a function is being summarised: all that it does."""
        self.trail: list[tuple[Variables, str, Binding | None]] = []

    def spend(self, steps: int = 1) -> None:
        self.budget -= steps
        if self.budget < 0:
            raise TooLargeError

    def put(self, variables: Variables, name: str, value: Binding) -> None:
        self.trail.append((variables, name, variables.get(name)))
        variables[name] = value

    def undo(self, mark: int = 0) -> Changes:
        """Take back the assignments since the trail had this length, and return what they came to."""
        changes: Changes = {}
        while len(self.trail) > mark:
            variables, name, old = self.trail.pop()
            changes.setdefault((id(variables), name), (variables, variables[name]))
            if old is None:
                del variables[name]
            else:
                variables[name] = old
        return changes

    @contextmanager
    def guarded(self, *guards: Term) -> Iterator[None]:
        outer, self.guards = self.guards, self.guards + guards
        try:
            yield
        finally:
            self.guards = outer

    @contextmanager
    def entering(self, frame: Frame) -> Iterator[None]:
        try:
            yield
        except Leave as leave:
            # The paths that left this frame earlier go on after it, wherever the last one goes.
            stayed = [negate(condition) for left, condition in self.exits if left is frame]
            if leave.frame is not frame and not stayed:
                raise
            if leave.frame not in (frame, FAILURE):
                self.exits.append((leave.frame, as_condition(Term("and", self.since(leave.frame), *stayed))))
        finally:
            self.exits = [way_out for way_out in self.exits if way_out[0] is not frame]

    def branch(self, condition: Term, action: Callable[[], object]) -> tuple[Changes, Leave | None]:
        """Take one way. Return what it assigned, which is taken back, and how it left, if it did."""
        mark, left = len(self.trail), None
        with self.guarded(condition):
            try:
                action()
            except Leave as leave:
                left = leave
                if leave.frame is not FAILURE:
                    self.exits.append((leave.frame, self.since(leave.frame)))
                    leave.frame.departures.append((self.since(leave.frame), self._assigned_in(leave.frame)))
        return self.undo(mark), left

    def _assigned_in(self, frame: Frame) -> Changes:
        return {key: (variables, variables[key[1]]) for key, (variables, _) in self.on_entry(frame).items()}

    def on_entry(self, frame: Frame) -> Changes:
        """Return the variables from outside a frame that were assigned in it, with what they held before."""
        entries = self.trail[frame.mark :] if frame.mark is not None else []
        self.spend(len(entries) // 32)
        first = {(id(variables), name): (variables, old) for variables, name, old in reversed(entries)}
        return {key: (variables, old) for key, (variables, old) in first.items() if old is not None}

    def since(self, frame: Frame) -> Term:
        """Return the condition on getting here from the start of a frame."""
        return as_condition(Term("and", *self.guards[frame.depth :]))

    def conditions(self) -> list[Term]:
        return [*(negate(condition) for _, condition in self.exits), *self.guards]

    def is_swallowed(self, guards: Iterable[Term]) -> bool:
        return any(swallows(guard, self._failures) for guard in guards)

    @property
    def is_exposed(self) -> bool:
        """Whether this is the test's own body, and an error here would fail it."""
        return self.subject_depth is not None and self.behaviour is None and not self.is_swallowed(self.guards)
