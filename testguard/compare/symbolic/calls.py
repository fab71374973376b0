"""Calls. Test code is inlined. Any other call is a symbol, and an effect if it is evidently made for one."""

import re
from abc import ABC
from collections.abc import Callable, Sequence
from dataclasses import replace

from testguard.compare.symbolic.machine import ROLE, Frame, Query
from testguard.compare.symbolic.operations import constant
from testguard.compare.symbolic.product import Reach
from testguard.compare.symbolic.program import covers
from testguard.compare.symbolic.signatures import Arguments, Callee, Signatures
from testguard.compare.symbolic.terms import NONE, TRUE, Term, conjuncts, const, ordered
from testguard.compare.symbolic.trace import CALLBACK, Duty
from testguard.compare.symbolic.values import (
    NOTHING,
    WORLD,
    Cells,
    Closure,
    Namespace,
    Pending,
    Scope,
    Symbol,
    Type,
    Value,
    derived,
    forced,
    fresh,
    tick,
)
from testguard.source import shape

MAX_INLINING_DEPTH = 60
OWNER = "<class>"
_RESETS = re.compile(r"(?i)(reset|clear|clean|flush|invalidate|deactivate)\w*$")


def _is_setting(callee: Callee, given: Sequence[Value]) -> bool:
    return callee.definition is not None and not callee.receiver and all(value.term.literal for value in given)


class Calls(Signatures, ABC):
    def call(self, callee: Value, arguments: Arguments, *, dropped: bool = False) -> Value:
        if isinstance(callee, Closure):
            if (result := self.inline(callee, arguments, dropped)) is not None:
                return result
            callee = callee.stands_for or callee
        if not isinstance(callee, Symbol):
            return self.call_out(Callee(callee), arguments, dropped)
        if covers(self.dialect.harmless, callee.name):
            return NOTHING
        if (op := self.dialect.operators.get(callee.name)) and not arguments.named and not arguments.is_open:
            # `set()` converts nothing, so the rules for the operator do not apply to it.
            return self.apply(op if arguments.positional else f"new {op}", arguments.positional, dropped=dropped)
        return self.call_out(Callee(callee, callee.name, None, callee.definition), arguments, dropped)

    def apply(self, op: str, operands: Sequence[Value], *, dropped: bool = False) -> Value:
        """Apply an operator, which may be one that runs functions."""
        if op == "await" and operands:
            return self._await(operands[0], dropped)
        if op in ("map", "filter") and len(operands) == 2 and (mapped := self._map(op, *operands)):
            return mapped
        if op in ("as list", "as tuple", "as set", "sorted") and len(operands) == 1:
            operands = [self.drained(operands[0])]
        return self.operate(op, operands)

    def _await(self, value: Value, dropped: bool) -> Value:
        if isinstance(value, Pending):
            return self._await(self.run(value.closure, value.scope, dropped=dropped), dropped)
        if value.term.op == "list" and (items := self.items_of(value)) is not None:
            return self.collect("list", [self._await(item, dropped) for item in items])
        call = value.term.args[0] if value.term.op == "after" else value.term
        if value.term.literal or (call.op == "call" and call.args[0].value == "await"):
            return value
        return self.call_out(Callee(Value(Term("await")), "await", value), Arguments(), dropped)

    def _map(self, op: str, function: Value, sequence: Value) -> Value | None:
        items = self.items_of(sequence) if self.options.unroll else None
        if items is None or not isinstance(function, Closure) or len(items) > 200:
            return None
        results = [self.call(function, Arguments([item])) for item in items]
        if op == "map":
            return self.collect("list", results)
        if any(result.term.op != "const" for result in results):
            return None
        return self.collect("list", [item for item, result in zip(items, results, strict=True) if result.term.value])

    def drained(self, value: Value) -> Value:
        """Turn a generator of the test code into a list, if it is certain what it yields."""
        if not isinstance(value, Pending):
            return value
        yielded: list[tuple[list[Term], Value]] = []
        outer = self.conditions()
        self.run(value.closure, value.scope, lambda item: yielded.append((self.conditions(), item)))
        if all(conditions == outer for conditions, _ in yielded):
            return self.collect("list", [item for _, item in yielded])
        items = [self.operate("when", [item, *map(Value, conditions)]) for conditions, item in yielded]
        return self.operate("generated", items)

    # Test code

    def inline(self, closure: Closure, arguments: Arguments, dropped: bool) -> Value | None:
        if arguments.is_open or self._has_recursed_enough(closure) or len(self.active) > MAX_INLINING_DEPTH:
            return None
        if (scope := self._bind(closure, [*closure.bound, *arguments.positional], dict(arguments.named))) is None:
            return None
        if closure.node.deferred:
            return Pending(NONE, closure=closure, scope=scope)
        return self.run(closure, scope, dropped=dropped)

    def _has_recursed_enough(self, closure: Closure) -> bool:
        """A walk over unknown data branches without end, so each of its calls is followed just once."""
        running = [id(node) for node in self.active]
        if closure.stands_for or id(closure.node) not in running:
            return False
        has_recursed = len(set(running)) < len(running)
        return running.count(id(closure.node)) > 2 or (has_recursed and bool(self.conditions()))

    def _bind(self, closure: Closure, positional: list[Value], named: dict[str, Value]) -> Scope | None:
        scope = closure.scope.child()
        if closure.owner:
            scope.names[OWNER] = closure.owner
        for parameter in closure.node.parameters:
            name = parameter.target.name if isinstance(parameter.target, shape.Name) else ""
            if parameter.kind == "rest":
                value: Value = self.collect("tuple", positional)
                positional = []
            elif parameter.kind == "keywords":
                value = self.collect("dict", [part for key in named for part in (constant(key), named[key])])
                named = {}
            elif parameter.kind == "plain" and positional:
                value = positional.pop(0)
            elif name in named:
                value = named.pop(name)
            elif parameter.default is None and closure.stands_for:
                return None
            else:
                value = self.evaluate(parameter.default, scope) if parameter.default else NOTHING
            self.assign(parameter.target, value, scope)
        return None if named or (positional and closure.stands_for) else scope

    def run(
        self, closure: Closure, scope: Scope, on_yield: Callable[[Value], None] | None = None, *, dropped: bool = False
    ) -> Value:
        outer = (self.frame, self.active, self.at, self.checking)
        frame = self.frame = Frame(len(self.guards), on_yield=on_yield, dropped=dropped)
        self.active += (closure.node,)
        try:
            with self.entering(frame):
                self.execute(closure.node.body(), scope)
                frame.results.append((TRUE, NOTHING))
        finally:
            self.frame, self.active, self.at, self.checking = outer
        result = frame.results[-1][1] if frame.results else NOTHING
        for condition, value in reversed(frame.results[:-1]):
            result = value if condition == TRUE else self.choose(condition, value, result)
        return result

    def settle(self, value: Value) -> Value:
        if not isinstance(value, Closure | Pending | Type):
            return value
        if isinstance(value, Closure) and value.stands_for:
            return value.stands_for
        if value not in self.settled:
            self.settled[value] = Value(Term("recursion"))
            self.settled[value] = self._summarise_type(value) if isinstance(value, Type) else self._summarise(value)
        return self.settled[value]

    def _summarise(self, value: Closure | Pending) -> Value:
        """Name a function by what it does. Its checks are facts apart, so that it may gain some."""
        closure = value if isinstance(value, Closure) else value.closure
        if any(node is closure.node for node in self.active) or len(self.active) > MAX_INLINING_DEPTH:
            return Value(Term("recursion"))
        outer = (self.behaviour, self.guards, self.last_call, self.checking)
        self.behaviour, self.checking, level = [], False, sum(guard.op == CALLBACK for guard in self.guards)
        behaviour, captures = self.behaviour, len(self.captured)
        try:
            with self.isolated():
                self.guards, self.exits = (Term(CALLBACK),) * (level + 1), []
                scope = value.scope if isinstance(value, Pending) else self._unknown_arguments(closure, level)
                result = self.run(closure, scope, lambda item: self.behave("yields", item))
                self.behave("returns", result)
        finally:
            self.behaviour, self.guards, self.last_call, self.checking = outer
        whole = derived(Term("function", *(step.term for step in behaviour)), behaviour)
        changed = frozenset(cell for step in behaviour for cell in step.writes if cell is not WORLD)
        for variables, name in self.captured[captures:]:
            if name in variables:
                unknown = fresh(Term("captured", self.observe(forced(variables[name])).term, whole.term))
                self.put(variables, name, unknown)
                changed |= unknown.writes
        del self.captured[captures:]
        self.shared |= changed
        return Value(whole.term, whole.reads - {WORLD}, changed, born=whole.born)

    def behave(self, how: str, value: Value) -> None:
        if self.behaviour is not None:
            seen = self.observe(value)
            conditions = ordered(part for guard in self.conditions() for part in conjuncts(guard))
            self.behaviour.append(Value(Term(how, seen.term, *conditions), seen.reads))

    def _unknown_arguments(self, closure: Closure, level: int) -> Scope:
        scope = closure.scope.child()
        for position, parameter in enumerate(closure.node.parameters):
            if position < len(closure.bound):
                value = closure.bound[position]
            else:
                value = fresh(Term("parameter", value=f"{level}.{position}"))
                if parameter.default:
                    self.behave("defaults to", self.evaluate(parameter.default, scope))
            self.assign(parameter.target, value, scope)
        return scope

    def _summarise_type(self, kind: Type) -> Value:
        members = [
            self.operate("member", [constant(name), forced(member)])
            for name, member in sorted(kind.members.names.items())
            if kind.bases or not self.program.is_new_member(kind.members.path, name)
        ]
        parts = [*map(self.observe, kind.bases), *members]
        whole = derived(Term("class", *(part.term for part in parts)), parts)
        whole.writes -= {WORLD}
        return whole

    # Everything else

    def call_out(self, callee: Callee, arguments: Arguments, dropped: bool) -> Value:
        positional, named = self.canonical(callee, arguments)
        self.before_call([*positional, *named.values()])
        given = [self.observe(value) for value in (*positional, *named.values())]
        subject = [self.observe(callee.receiver)] if callee.receiver else []
        target = callee.value if isinstance(callee.value, Symbol) else self.observe(callee.value)
        self._end_interlude(callee, given)
        terms = [value.term for value in given]
        keywords = [
            Term("keyword", term, value=name) for name, term in zip(named, terms[len(positional) :], strict=True)
        ]
        head = Term("attr", subject[0].term, value=callee.name.lstrip(".")) if subject else target.term
        term = Term("call", head, *terms[: len(positional)], *keywords)
        term = self.last_call = term if callee.name in self.dialect.values else self.in_world(term)

        inputs = derived(term, [target, *subject, *given])
        self.shared.update(cell for cell in inputs.views if cell.is_literal)
        reach = self.program.product.reach(callee.definition) if callee.definition else None
        held = subject[0].writes if subject else target.writes - {WORLD}
        passed = frozenset(cell for value in given for cell in value.writes) - {WORLD}
        is_step = dropped or term.bare in self.options.effects or self._is_effect(callee)
        self.trace.calls.setdefault(term.bare, tick())
        if is_step:
            self.trace.effects.setdefault(term.bare, self.at)
        if is_step and reach is not Reach.NOTHING:
            changed = held | passed | self._global_reach(callee, reach, held, passed, given)
            self._step(
                callee, changed, Value(term, inputs.reads, views=passed), self._place(callee, head, terms), given
            )
            if WORLD in changed and self._lasts(callee, reach, held):
                self.trace.leaks.add(term.bare)
        elif held and not subject and terms and terms[0].op in ("function", "class", "call"):
            # A decorator made by an object, as in `@app.route("/")`, registers the function with it.
            self.change(held - target.views, Value(term, inputs.reads, views=passed), Term("bare", value=term.bare))
        elif self.behaviour is not None and not self.checking:
            self.behaviour.append(Value(term, inputs.reads, held - {WORLD}))
        self.note_call(term, is_step)

        result = fresh(term, inputs.reads, held | self._handle(callee, arguments))
        for cell in result.views:
            cell.is_lasting = self.is_top_level
        if callee.definition and isinstance(callee.definition.node, shape.Class):
            result.kind = callee.definition
        touches = frozenset() if self.checking else passed if reach is Reach.NOTHING else held | passed
        if term.product and (touches := touches | self._mocks_in_reach(head, given)):
            self.queries += (Query(term.bare, touches, result.views, raised=False),)
        return result

    def before_call(self, arguments: Sequence[Value]) -> None:
        """See the arguments that are about to leave the test code."""

    def _end_interlude(self, callee: Callee, given: Sequence[Value]) -> None:
        if self.interlude and _is_setting(callee, given):
            before, function = self.interlude
            if callee.value.term.bare == function or (not given and _RESETS.search(callee.name)):
                self.states[WORLD], self.interlude = before, None

    def _step(self, callee: Callee, cells: Cells, effect: Value, place: Term | None, given: Sequence[Value]) -> None:
        call, before, is_setting = effect.term.bare, self.state(WORLD), _is_setting(callee, given)
        is_reset = is_setting and not given and bool(_RESETS.search(callee.name))
        # A reset around the test's own body is tidying, unless it takes back what the set-up did.
        is_around = self.subject_depth is None and self.trace.settings.keys() <= self.trace.tidying.keys()
        if covers(self.dialect.tidying, callee.name) or (is_reset and is_around):
            self.trace.tidying[call] = ""
        if covers(self.dialect.tidying | self.dialect.dispensable, callee.name):
            self.trace.dispensable.add(call)
        self.change(cells, effect, place)
        if is_setting:
            self.trace.settings[call] = function = callee.value.term.bare
            self.interlude = (before, function) if call in self.options.interludes else None

    def _lasts(self, callee: Callee, reach: Reach | None, held: Cells) -> bool:
        is_store = self._is_effect(callee) and (bool(callee.definition) or "." not in callee.name)
        return is_store or reach is Reach.GLOBALS or WORLD in held or covers(self.dialect.globals, callee.name)

    def _mocks_in_reach(self, head: Term, given: Sequence[Value]) -> Cells:
        """Mocks all look alike, so each is told apart by where it first went."""
        for position, value in enumerate(given):
            for cell in value.views:
                if cell.is_mock and ROLE not in self.state(cell).stores and self.state(cell).history == NONE:
                    self.change({cell}, Value(Term("role", Term("bare", value=head.bare), const(position))), ROLE)
        return frozenset(cell for value in (*given, *self.patches.values()) for cell in value.reads if cell.is_mock)

    def note_call(self, term: Term, is_step: bool) -> None:
        self.act()
        if term.product and self.behaviour is None:
            duty = Duty.SET_UP if self.subject_depth is None else Duty.STEP if is_step else Duty.CALL
            self.record(Term("runs", term), duty, self.conditions())

    def _is_effect(self, callee: Callee) -> bool:
        if callee.definition and callee.definition.node is None and "." in callee.definition.name:
            return f".{callee.name.rpartition('.')[2]}" in self.dialect.effects  # Such as `RATES.update`.
        return covers(self.dialect.effects, callee.name)

    def _global_reach(
        self, callee: Callee, reach: Reach | None, held: Cells, passed: Cells, given: Sequence[Value]
    ) -> Cells:
        """Decide whether a step changes the world. One that has no object of the test's to change must."""
        has_object = bool(held) or any(not cell.is_literal for cell in passed)
        is_file = callee.receiver is not None and callee.receiver.term.op == "file"
        is_global = not has_object or is_file or (reach in (Reach.WORLD, Reach.GLOBALS) and not held)
        if isinstance(callee.value, Symbol) and self._is_effect(callee):
            is_global = bool(callee.definition) or not given or not given[0].reads or WORLD in given[0].writes
        return frozenset({WORLD} if is_global else ())

    def _place(self, callee: Callee, head: Term, terms: Sequence[Term]) -> Term | None:
        """Patches of different things commute. What is patched is named by all but the last argument."""
        is_patch = isinstance(callee.value, Symbol) and self._is_effect(callee)
        return (
            Term("place", head, *(Term("bare", value=term.bare) for term in terms[:-1] or terms)) if is_patch else None
        )

    def _handle(self, callee: Callee, arguments: Arguments) -> Cells:
        """A function that takes nothing may well return something global."""
        is_getter = not arguments.positional and not arguments.named and isinstance(callee.value, Symbol | Namespace)
        is_function = callee.definition is not None and isinstance(callee.definition.node, shape.Function)
        is_handle = covers(self.dialect.handles, callee.name) or (is_getter and is_function)
        return frozenset({WORLD} if is_handle else ())

    def bound(self, member: Value, receiver: Value, owner: Type | None = None) -> Value:
        """Take a member from an object or a class."""
        if not isinstance(member, Closure) or member.bound or member.node.receiver == "none":
            return member
        if isinstance(receiver, Type) and member.node.receiver != "class":
            return replace(member, owner=owner)
        method = replace(member, bound=(receiver,), owner=owner)
        return self.call(method, Arguments()) if member.node.receiver == "property" else method
