"""The state of one symbolic run: variables, what was done to which object, and the conditions on getting here."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from testguard.compare.symbolic.folding import as_condition, build, negate
from testguard.compare.symbolic.program import Loaded, Program
from testguard.compare.symbolic.terms import FALSE, NONE, TRUE, Term, TooLargeError, conjuncts, ordered
from testguard.compare.symbolic.trace import CALLBACK, CAUGHT, EACH, Duty, Fact, Options, Skipped, Trace, swallows
from testguard.compare.symbolic.values import (
    NOTHING,
    WORLD,
    Binding,
    Cell,
    Cells,
    Collection,
    Scope,
    State,
    Symbol,
    Value,
    derived,
    forced,
    tick,
)
from testguard.source import shape

_NOWHERE = shape.Span("", 0, "")
ROLE = Term("role")
"""The place in a mock's state that says where the test first handed it."""


@dataclass(eq=False)
class Frame:
    """A function, a loop or one turn of it: something that control can leave."""

    depth: int
    """How many guards there were on entering it."""
    results: list[tuple[Term, Value]] = field(default_factory=list)
    on_yield: Callable[[Value], None] | None = None
    dropped: bool = False
    """Whether the caller ignores the result."""


FAILURE = Frame(0)


class Leave(Exception):  # noqa: N818 (control flow, not an error)
    def __init__(self, frame: Frame) -> None:
        self.frame = frame


class Query(NamedTuple):
    """A call whose result was kept, and which may or may not have changed its arguments."""

    call: bytes
    touches: Cells
    result: Cells
    raised: bool


Variables = dict[str, Binding]
Changes = dict[tuple[int, str], tuple[Variables, Binding]]


class Machine(ABC):
    def __init__(self, program: Program, options: Options, budget: int) -> None:
        self.program, self.options, self.budget = program, options, budget
        self.dialect = program.reader.dialect
        self.trace = Trace(unrolled=options.unroll)
        self.at = self.via = _NOWHERE
        self.is_top_level = False
        """Whether this is the import of a module, whose facts belong to no test."""
        self.imports: set[str] = set()
        self.world_effects: dict[Term, shape.Span] = {}

        self.states: dict[Cell, State] = {}
        self.shared: set[Cell] = set()
        """Literals that were handed to a call, and so may no longer be what they were written as."""
        self.contexts: tuple[Term, ...] = ()
        self.catchers: tuple[Term, ...] = ()
        """A guard for each of the contexts that may swallow a failure."""
        self.patches: Mapping[Term, Value] = {}
        self.interlude: tuple[State, bytes] | None = None
        """The world as it was before one of `Options.interludes`, and the function that made it."""
        self.queries: tuple[Query, ...] = ()
        self.settled: dict[Value, Value] = {}
        self._asked: dict[Term, list[Cells]] = {}
        self._trail: list[tuple[Variables, str, Binding | None]] = []

        self.guards: tuple[Term, ...] = ()
        self.exits: list[tuple[Frame, Term]] = []
        self.skips: tuple[Skipped, ...] = ()
        self.rows: tuple[Term, ...] = ()
        self.frame = Frame(0)
        self.loop = self.turn = self.frame
        self.active: tuple[shape.Function, ...] = ()
        self.subject_depth: int | None = None
        self.checking = False
        self.last_call = NONE
        self.attempts: list[Term] = []
        """What the test's statements have computed. Any of it could have raised."""
        self.behaviour: list[Value] | None = None
        """While a function is being summarised: all that it does."""
        self.captured: list[tuple[Variables, str]] = []

    @abstractmethod
    def evaluate(self, node: shape.Expr, scope: Scope, *, dropped: bool = False) -> Value: ...

    @abstractmethod
    def execute(self, body: shape.Body, scope: Scope) -> None: ...

    @abstractmethod
    def assign(self, target: shape.Target, value: Value, scope: Scope, *, declares: bool = True) -> None: ...

    @abstractmethod
    def settle(self, value: Value) -> Value:
        """Turn a function or class, which has no term until it is handed to others, into a value that has."""

    @abstractmethod
    def load(self, path: str) -> Loaded: ...

    def spend(self, steps: int = 1) -> None:
        self.budget -= steps
        if self.budget < 0:
            raise TooLargeError

    # Objects

    def state(self, cell: Cell) -> State:
        return self.states.get(cell, cell.initial)

    def current(self, value: Value) -> Value:
        return self.state(value.cell).contents or value if isinstance(value, Collection) else value

    def observe(self, value: Value) -> Value:
        """Return the value as it is now: its term says what has been done to it since it was made."""
        value = self.settle(self.current(value))
        if isinstance(value, Symbol):
            if value.term.product:
                self.act()
            is_fixed = value.name in self.dialect.supertypes  # A standard error type is the same under any patch.
            return Value(value.term if is_fixed else self.in_world(value.term), writes=value.writes)
        self.spend(len(value.reads) // 16)
        reads = value.reads.union(*[self.state(cell).holds for cell in value.reads])
        later = [state.term for cell in reads if (state := self.state(cell)).time > value.born]
        if not later:
            return value
        return Value(Term("after", value.term, *ordered(later)), reads, value.writes, value.views, tick(), value.kind)

    def in_world(self, term: Term) -> Term:
        world, around = self.state(WORLD), [*self.contexts]
        self.spend(len(self.patches))
        around += [Term("patched", place, self.observe(value).term) for place, value in self.patches.items()]
        return Term("after", term, world.term, *ordered(around)) if world.time or around else term

    def change(self, cells: Iterable[Cell], effect: Value, place: Term | None = None) -> None:
        """Record an effect. One with a `place` is a store, which replaces only what was stored there."""
        if effect.term.bare in self.options.ignored:
            return
        self.trace.effects.setdefault(effect.term.bare, self.at)
        conditions = [part for guard in self.guards if guard.op != CAUGHT for part in conjuncts(guard)]
        term = Term("when", effect.term, *ordered(conditions)) if conditions else effect.term
        now, cells = tick(), frozenset(cells)
        if self.behaviour is not None:
            self.behaviour.append(Value(term, effect.reads, cells))
        for cell in cells:
            old = self.state(cell)
            self.spend(1 + len(old.stores) // 4)
            if cell.is_lasting and self.subject_depth is not None:
                self.trace.leaks.add(effect.term.bare)
            if place is None:
                history, stores = Term("then", old.term, term), {}
            else:
                earlier = old.stores.get(place) if conditions else None
                history, stores = old.history, {**old.stores, place: Term("then", earlier, term) if earlier else term}
            whole = Term("state", history, *ordered(stores.values()))
            if old.contents:
                whole = history = Term("then", old.contents.term, whole)
            holds = old.holds if cell is WORLD else old.holds | (effect.reads & effect.views)
            self.states[cell] = State(now, history, stores, whole, holds)
        if WORLD in cells:
            self.world_effects[term], self.interlude = self.at, None

    # Variables

    def put(self, variables: Variables, name: str, value: Binding) -> None:
        self._trail.append((variables, name, variables.get(name)))
        variables[name] = value

    def undo(self, mark: int = 0) -> Changes:
        """Take back the assignments since the trail had this length, and return what they came to."""
        changes: Changes = {}
        while len(self._trail) > mark:
            variables, name, old = self._trail.pop()
            changes.setdefault((id(variables), name), (variables, variables[name]))
            if old is None:
                del variables[name]
            else:
                variables[name] = old
        return changes

    def choose(self, condition: Term, then: Value, otherwise: Value) -> Value:
        if then is otherwise:
            return then
        options = [self.observe(then), self.observe(otherwise)]
        return derived(build("if", condition, options[0].term, options[1].term), options)

    # Control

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
            if leave.frame is not frame:
                raise
        finally:
            self.exits = [way_out for way_out in self.exits if way_out[0] is not frame]

    @contextmanager
    def isolated(self) -> Iterator[None]:
        """Run something of which only the facts are kept: a row of a table, or a function that others may call."""
        kept = (self.states, self.shared, self.settled, self._asked, self.exits, self.queries, self.skips, self.rows)
        self.states, self.shared, self.settled = dict(self.states), set(self.shared), dict(self.settled)
        self._asked, self.exits, mark = {}, list(self.exits), len(self._trail)
        surroundings = (self.patches, self.interlude)
        self.spend((len(self.states) + len(self.shared) + len(self.settled)) // 64)
        try:
            yield
        except Leave:
            pass
        finally:
            self.undo(mark)
            self.patches, self.interlude = surroundings
            self.states, self.shared, self.settled, self._asked, self.exits, self.queries, self.skips, self.rows = kept

    def since(self, frame: Frame) -> Term:
        """Return the condition on getting here from the start of a frame."""
        return as_condition(Term("and", *self.guards[frame.depth :]))

    def fork(self, condition: Term, then: Callable[[], object], otherwise: Callable[[], object]) -> None:
        """Take both ways, and go on with what either may have assigned."""
        taken, left = self._branch(condition, then)
        other, other_left = self._branch(negate(condition), otherwise)
        if left and other_left:
            raise other_left if left.frame is FAILURE else left
        surviving = other if left else taken if other_left else taken | other
        for key, (variables, value) in surviving.items():
            before = variables.get(key[1])
            first, second = (side[key][1] if key in side else before for side in (taken, other))
            if condition.op == EACH and second is None:
                second = NOTHING  # After a loop, a variable holds what the last turn left, not each value.
            if not (left or other_left) and first is not None and second is not None:
                value = self.choose(condition, forced(first), forced(second))
            self.put(variables, key[1], value)

    def _branch(self, condition: Term, action: Callable[[], object]) -> tuple[Changes, Leave | None]:
        mark, left = len(self._trail), None
        with self.guarded(condition):
            try:
                action()
            except Leave as leave:
                left = leave
                if leave.frame is not FAILURE:
                    self.exits.append((leave.frame, self.since(leave.frame)))
        return self.undo(mark), left

    # Facts

    def act(self) -> None:
        """Note that the test's own body does something that could raise."""
        if self.subject_depth is not None and self.behaviour is None and not self.is_swallowed(self.guards):
            self.trace.acts = True

    def is_swallowed(self, guards: Iterable[Term]) -> bool:
        return any(swallows(guard, self.dialect.failures) for guard in guards)

    def conditions(self) -> list[Term]:
        return [*(negate(condition) for _, condition in self.exits), *self.guards]

    def check(self, value: Value) -> None:
        condition, guards = as_condition(value.term), self.conditions()
        if self.is_top_level and self.behaviour is not None:
            self.behaviour.append(Value(Term("checks", condition, *guards)))
        if condition == FALSE and guards and guards[-1].op not in (CAUGHT, EACH, CALLBACK):
            condition = negate(guards.pop())  # `if c: fail()` is `assert not c`.
        is_idle = condition == TRUE or condition.op == "itself" or self.is_swallowed(guards) or self._is_solo(value)
        self.trace.can_fail |= not is_idle
        self.trace.has_idle_check |= is_idle and any(not cell.is_literal for cell in value.reads)
        self.spend(len(self.queries) // 32)
        needs = frozenset(
            query.call
            for query in self.queries
            if query.touches & (value.reads if query.raised else value.views) and not query.result & value.reads
        )
        for part in conjuncts(condition):
            earlier = self._asked.setdefault(part, [])
            repeat = sum(1 for reads in earlier[-50:] if reads != value.reads and reads & value.reads)
            earlier.append(value.reads)
            self.record(part, Duty.CHECK, [*guards, *self.catchers], needs, repeat)

    def _is_solo(self, value: Value) -> bool:
        """Say whether a value comes from mocks that nothing but the test has ever had."""
        mocks = [self.state(cell) for cell in value.reads if cell.is_mock]
        is_unused = bool(mocks) and not any(ROLE in mock.stores or mock.history != NONE for mock in mocks)
        return is_unused and not value.term.product and all(fact.duty is Duty.CHECK for fact in self.trace.facts)

    def record(
        self,
        condition: Term,
        duty: Duty,
        guards: Sequence[Term],
        needs: frozenset[bytes] = frozenset(),
        repeat: int = 0,
    ) -> None:
        self.spend(1 + len(guards) // 8)
        held = frozenset(part for guard in guards for part in conjuncts(guard)) - {TRUE}
        if FALSE not in held:
            fact = Fact(condition, duty, held, self.skips, self.at, self.via, self.rows, tick(), needs, repeat)
            self.trace.facts.append(fact)
