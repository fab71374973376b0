"""Turns the checks and calls that a run reaches into facts."""

from collections.abc import Sequence
from typing import NamedTuple

from testguard.compare.symbolic.folding import as_condition, build, negate
from testguard.compare.symbolic.heap import ROLE, Heap
from testguard.compare.symbolic.terms import FALSE, NONE, TRUE, Term, callee_name, conjuncts, ordered, subterms
from testguard.compare.symbolic.trace import CALLBACK, CAUGHT, EACH, Duty, Fact
from testguard.compare.symbolic.values import Cells, Value, tick

_REMEMBERED_STEPS = 30
_SET_UP_WORKS = build("==", Term("set-up error"), NONE)
_RESULTS = ("call", "attr", "index")


class Query(NamedTuple):
    """A call whose result was kept, and which may or may not have changed its arguments."""

    call: Term
    touches: Cells
    result: Cells
    raised: bool = False


class Past(NamedTuple):
    """What came before on the path that is being taken."""

    queries: tuple[Query, ...] = ()
    steps: tuple[Term, ...] = ()
    action: tuple[Query, ...] = ()
    """The steps that no check has come between."""
    is_checked: bool = False
    """Whether a check has followed the action."""
    is_over: bool = False
    """Whether the test's own body has run."""


class Recorder:
    def __init__(self, heap: Heap) -> None:
        self.heap, self.control = heap, heap.control
        self.past = Past()
        self.asked: dict[Term, set[Cells]] = {}
        self.last_call = NONE
        self.attempts: list[Term] = []
        """What the test's statements have computed. Any of it could have raised."""
        self.unread: dict[Value, Term] = {}
        """Results that were put in a variable, which nothing has read so far."""
        self.of_classes: list[tuple[Term, list[Fact]]] = []
        """What the methods of each class check if other code calls them."""

    def act(self) -> None:
        """Note that the test does something that could raise."""
        self.heap.trace.acts |= self.control.is_exposed

    def behave(self, how: str, value: Value) -> None:
        """Add to the summary of a function, if one is being made."""
        if self.control.behaviour is not None:
            seen = self.heap.observe(value)
            conditions = ordered(part for guard in self.control.conditions() for part in conjuncts(guard))
            self.control.behaviour.append(Value(Term(how, seen.term, *conditions), seen.reads))

    def call(self, result: Value, *, is_step: bool, changed: Cells = frozenset()) -> None:
        self.act()
        control, past = self.control, self.past
        is_assertion = result.term.bare.op == "call" and callee_name(result.term.bare).startswith("assert")
        is_reported = Term("external", value=self.heap.dialect.reporter) in result.term.bare.args
        if not (result.term.product or is_assertion or is_reported) or control.behaviour is not None:
            return
        if is_step and past.is_over and (is_reported or result.term.bare in self.heap.trace.defined):
            # What the product does while the test is taken down may be there to raise.
            self.record(Term("runs", result.term.bare), Duty.STEP, control.conditions())
        duty = Duty.SET_UP if control.subject_depth is None else Duty.STEP if is_step else Duty.CALL
        self.record(Term("runs", result.term), duty, control.conditions(), frozenset() if changed else result.views)
        if past.is_checked and not control.checking:
            self.past = past = past._replace(action=(), is_checked=False)
        if duty is Duty.STEP and (call := result.term.bare) in self.heap.trace.calls:
            steps, action = past.steps[-_REMEMBERED_STEPS:], past.action[-_REMEMBERED_STEPS:]
            self.past = past._replace(steps=(*steps, call), action=(*action, Query(call, changed, result.views)))

    def check(self, value: Value) -> None:
        control, trace = self.control, self.heap.trace
        condition, guards = as_condition(value.term), control.conditions()
        if control.is_top_level and control.behaviour is not None:
            control.behaviour.append(Value(Term("checks", condition, *guards)))
        if condition == FALSE and guards and guards[-1].op not in (CAUGHT, EACH, CALLBACK):
            condition = negate(guards.pop())  # `if c: fail()` is `assert not c`.
        if condition == _SET_UP_WORKS:
            return
        is_idle = condition == TRUE or condition.op == "itself" or control.is_swallowed(guards) or self._is_solo(value)
        trace.can_fail |= not is_idle
        trace.has_idle_check |= is_idle and any(not cell.is_literal for cell in value.reads)
        needs = self._needs(value)
        # Where an empty list is true, to be false is more than to be empty.
        denied = [part.args[0] for part in conjuncts(condition) if part.op == "not" and self.heap.dialect.empty_is_true]
        for part in (*conjuncts(condition), *(Term("falsy", each) for each in denied if each.bare.op in _RESULTS)):
            self.record(part, Duty.CHECK, [*guards, *control.catchers], value.reads, needs)
        self.past = self.past._replace(is_checked=True)

    def _needs(self, value: Value) -> frozenset[Term]:
        self.control.spend(len(self.past.queries) // 32)
        needs = [
            query.call
            for query in self.past.queries
            if query.touches & (value.reads if query.raised else value.views) and not query.result & value.reads
        ]
        # A check of something that the steps before it are not seen to change is there to show that they do not.
        if value.reads and all(step.touches.isdisjoint(value.reads) for step in self.past.action):
            needs += [step.call for step in self.past.action]
        return frozenset(needs)

    def _is_solo(self, value: Value) -> bool:
        """Say whether a value comes from mocks that nothing but the test has ever had."""
        mocks = [self.heap.state(cell) for cell in value.reads if cell.is_mock]
        is_unused = bool(mocks) and not any(ROLE in mock.stores or mock.history != NONE for mock in mocks)
        return is_unused and not value.term.product and all(fact.duty is Duty.CHECK for fact in self.heap.trace.facts)

    def record(
        self,
        condition: Term,
        duty: Duty,
        guards: Sequence[Term],
        objects: Cells = frozenset(),
        needs: frozenset[Term] = frozenset(),
    ) -> None:
        control = self.control
        control.spend(1 + len(guards) // 8)
        held = frozenset(part for guard in guards for part in conjuncts(guard)) - {TRUE}
        if FALSE not in held:
            # A later turn of a loop says nothing about the order of what the first one did.
            steps = () if condition in self.asked else self.past.steps
            asked = self.asked.setdefault(condition, set())
            asked.add(objects)
            where = (control.skips, control.at, control.via, control.rows, tick())
            fact = Fact(condition, duty, held, *where, steps, needs, objects, len(asked) - 1)
            self.heap.trace.facts.append(fact)

    def finish(self) -> None:
        """What is never looked at is computed for its effect, and then it matters how often."""
        facts = self.heap.trace.facts
        steps = {Term("runs", term) for term in self.unread.values()}
        steps.update(fact.condition for fact in facts if fact.duty is Duty.STEP)
        for fact in facts:
            if fact.duty is Duty.CALL and fact.condition in steps:
                fact.duty = Duty.STEP
        self._excuse_private_classes()

    def _excuse_private_classes(self) -> None:
        """No other code calls the methods of a class that the test keeps to itself."""
        trace = self.heap.trace
        if not any(facts for _, facts in self.of_classes):
            return
        handed = subterms(Term("all", *trace.calls, *trace.effects, *(fact.condition for fact in trace.facts)))
        private = {fact for kind, facts in self.of_classes if kind not in handed for fact in facts}
        trace.facts[:] = [fact for fact in trace.facts if fact not in private]
