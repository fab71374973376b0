"""The state of one symbolic run, and the ways into the language that its parts need of each other."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

from testguard.compare.symbolic.control import FAILURE, Changes, Control, Frame, Leave, Variables
from testguard.compare.symbolic.folding import build, negate
from testguard.compare.symbolic.heap import Heap
from testguard.compare.symbolic.program import Loaded, Program
from testguard.compare.symbolic.recorder import Recorder
from testguard.compare.symbolic.terms import Term
from testguard.compare.symbolic.trace import CAUGHT, EACH, Options, Trace
from testguard.compare.symbolic.values import NOTHING, Binding, Scope, Value, derived, forced
from testguard.source import shape


class Machine(ABC):
    def __init__(self, program: Program, options: Options, budget: int, *, is_top_level: bool = False) -> None:
        self.program, self.options, self.dialect = program, options, program.reader.dialect
        self.control = Control(budget, self.dialect.failures, is_top_level=is_top_level)
        self.heap = Heap(self.control, Trace(unrolled=options.unroll), program, self.settle)
        self.recorder = Recorder(self.heap)
        self.imports: set[str] = set()
        self.captured: list[tuple[Variables, str]] = []
        """The outer variables that the functions being summarised assign to."""

    @property
    def trace(self) -> Trace:
        return self.heap.trace

    @abstractmethod
    def evaluate(self, node: shape.Expr, scope: Scope, *, dropped: bool = False) -> Value: ...

    @abstractmethod
    def execute(self, body: shape.Body, scope: Scope) -> None: ...

    @abstractmethod
    def assign(self, target: shape.Target, value: Value, scope: Scope) -> None: ...

    @abstractmethod
    def apply(self, op: str, operands: Sequence[Value], *, dropped: bool = False) -> Value: ...

    @abstractmethod
    def settle(self, value: Value) -> Value: ...

    @abstractmethod
    def defer(self, definition: shape.Define, scope: Scope) -> Binding: ...

    @abstractmethod
    def load(self, path: str) -> Loaded: ...

    def choose(self, condition: Term, then: Value, otherwise: Value) -> Value:
        if then is otherwise:
            return then
        options = [self.heap.observe(then), self.heap.observe(otherwise)]
        return derived(build("if", condition, options[0].term, options[1].term), options)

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
            self.control.put(variables, key[1], value)

    def _branch(self, condition: Term, action: Callable[[], object]) -> tuple[Changes, Leave | None]:
        """A test that passes never took a way that fails it, so what is done on that way leaves no trace."""
        control, states = self.control, dict(self.heap.states)
        control.spend(len(states) // 64)
        exits = len(control.exits)
        assigned, left = control.branch(condition, action)
        may_go_on = control.catchers or len(control.exits) > exits or any(each.op == CAUGHT for each in control.guards)
        if left and left.frame is FAILURE and not may_go_on and control.behaviour is None:
            self.heap.states = states
        return assigned, left

    @contextmanager
    def inside(self, frame: Frame, own: Variables | None = None) -> Iterator[None]:
        """Run a function, a loop or a turn. Afterwards a variable holds what any way out of it may have left there.

        `own` has the variables that end with it.
        """
        control = self.control
        frame.mark = len(control.trail)
        with control.entering(frame):
            yield
        before = control.on_entry(frame) if frame.departures else {}
        for condition, assigned in reversed(frame.departures):
            for key, (variables, value) in (before | assigned).items():
                if variables is not own and key[1] in variables:
                    control.put(variables, key[1], self.choose(condition, forced(value), forced(variables[key[1]])))

    @contextmanager
    def isolated(self) -> Iterator[None]:
        """Run something of which only the facts are kept: a row of a table, or a function that others may call."""
        control, heap, recorder = self.control, self.heap, self.recorder
        place, mark = (control.exits, control.skips, control.rows, control.clean_ups), len(control.trail)
        objects, past = (heap.states, heap.shared, heap.settled, heap.patches), (recorder.past, recorder.asked)
        heap.states, heap.shared, heap.settled = dict(heap.states), set(heap.shared), dict(heap.settled)
        control.exits, recorder.asked = list(control.exits), {}
        control.spend((len(heap.states) + len(heap.shared) + len(heap.settled)) // 64)
        try:
            with suppress(Leave):
                yield
        finally:
            control.undo(mark)
            control.exits, control.skips, control.rows, control.clean_ups = place
            heap.states, heap.shared, heap.settled, heap.patches = objects
            recorder.past, recorder.asked = past
