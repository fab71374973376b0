"""What a run has done to which object, and to the world."""

from collections.abc import Callable, Iterable, Mapping

from testguard.compare.symbolic.control import Control
from testguard.compare.symbolic.program import Program
from testguard.compare.symbolic.terms import Term, conjuncts, ordered
from testguard.compare.symbolic.trace import CAUGHT, Effect, Kind, Trace
from testguard.compare.symbolic.values import WORLD, Cell, Collection, State, Symbol, Value, tick

ROLE = Term("role")
"""The place in a mock's state that says where the test first handed it."""


class Heap:
    def __init__(self, control: Control, trace: Trace, program: Program, settle: Callable[[Value], Value]) -> None:
        self.control, self.trace, self.dialect, self.changed = control, trace, program.reader.dialect, program.changed
        self.settle = settle
        """Turns a function or class, which has no term until it is handed to others, into a value that has."""
        self.states: dict[Cell, State] = {}
        self.shared: set[Cell] = set()
        """Literals that were handed to a call, and so may no longer be what they were written as."""
        self.settled: dict[Value, Value] = {}
        self.contexts: tuple[Term, ...] = ()
        self.patches: Mapping[Term, Value] = {}
        self.world_effects: dict[Term, Effect] = {}

    def state(self, cell: Cell) -> State:
        return self.states.get(cell, cell.initial)

    def expose(self, cells: Iterable[Cell]) -> None:
        """Other code can now get at these, so a struct's fields may no longer be as they started."""
        self.shared.update(cell for cell in cells if cell.is_struct)

    def current(self, value: Value) -> Value:
        return self.state(value.cell).contents or value if isinstance(value, Collection) else value

    def observe(self, value: Value) -> Value:
        """Return the value as it is now: its term says what has been done to it since it was made."""
        if type(value) is not Value:
            value = self.settle(self.current(value))
        if isinstance(value, Symbol):
            self.trace.acts |= value.term.product and self.control.is_exposed
            is_fixed = value.name in self.dialect.supertypes  # A standard error type is the same under any patch.
            return Value(value.term if is_fixed else self.in_world(value.term), writes=value.writes)
        if value.reads.isdisjoint(self.changed):
            return value
        self.control.spend(len(value.reads) // 64)
        # Most of what a large table is made of is never changed, so only the rest is looked at.
        held = [holds for cell in value.reads & self.changed if (holds := self.state(cell).holds)]
        reads = value.reads.union(*held) if held else value.reads
        later = [state.term for cell in reads & self.changed if (state := self.state(cell)).time > value.born]
        if not later:
            return value
        return Value(Term("after", value.term, *ordered(later)), reads, value.writes, value.views, tick(), value.kind)

    def in_world(self, term: Term) -> Term:
        world, around = self.state(WORLD), [*self.contexts]
        self.control.spend(len(self.patches))
        around += [Term("patched", place, self.observe(value).term) for place, value in self.patches.items()]
        return Term("after", term, world.term, *ordered(around)) if world.time or around else term

    def note(self, effect: Term, kind: Kind = Kind.STEP) -> Effect:
        if self.control.subject_depth is None and kind in (Kind.STEP, Kind.ALTERATION):
            kind = Kind.SET_UP
        return self.trace.effects.setdefault(effect.bare, Effect(self.control.at, kind, tick()))

    def change(self, cells: Iterable[Cell], effect: Value, place: Term | None = None, kind: Kind = Kind.STEP) -> None:
        """Record an effect. One with a `place` is a store, which replaces only what was stored there."""
        control, noted = self.control, self.note(effect.term, kind)
        conditions = [part for guard in control.guards if guard.op != CAUGHT for part in conjuncts(guard)]
        term = Term("when", effect.term, *ordered(conditions)) if conditions else effect.term
        now, cells = tick(), frozenset(cells)
        self.changed |= cells
        if control.behaviour is not None:
            control.behaviour.append(Value(term, effect.reads, cells))
        for cell in cells:
            old = self.state(cell)
            control.spend(1 + len(old.stores) // 4)
            if cell.is_lasting and control.subject_depth is not None:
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
            self.world_effects[term] = noted
