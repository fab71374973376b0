"""Functions of the test code. One that the test calls is inlined, and one that it hands to others is summarised."""

from collections.abc import Callable

from testguard.compare.symbolic.containers import collect
from testguard.compare.symbolic.control import Control, Frame
from testguard.compare.symbolic.machine import Machine
from testguard.compare.symbolic.operators import operate
from testguard.compare.symbolic.terms import NONE, TRUE, Term
from testguard.compare.symbolic.trace import CALLBACK
from testguard.compare.symbolic.values import (
    NOTHING,
    WORLD,
    Arguments,
    Cell,
    Closure,
    Pending,
    Scope,
    Type,
    Value,
    constant,
    derived,
    forced,
    fresh,
)

MAX_INLINING_DEPTH = 60
OWNER = "<class>"


def inline(run: Machine, closure: Closure, arguments: Arguments, dropped: bool) -> Value | None:
    if arguments.is_open or _has_recursed_enough(run.control, closure) or len(run.control.active) > MAX_INLINING_DEPTH:
        return None
    if (scope := _bind(run, closure, [*closure.bound, *arguments.positional], dict(arguments.named))) is None:
        return None
    if closure.node.deferred:
        return Pending(NONE, closure=closure, scope=scope)
    return enter(run, closure, scope, dropped=dropped)


def _has_recursed_enough(control: Control, closure: Closure) -> bool:
    """A walk over unknown data branches without end, so each of its calls is followed just once."""
    running = [id(node) for node in control.active]
    if closure.stands_for or id(closure.node) not in running:
        return False
    has_recursed = len(set(running)) < len(running)
    return running.count(id(closure.node)) > 2 or (has_recursed and bool(control.conditions()))


def _bind(run: Machine, closure: Closure, positional: list[Value], named: dict[str, Value]) -> Scope | None:
    scope = closure.scope.child()
    if closure.owner:
        scope.names[OWNER] = closure.owner
    for parameter in closure.node.parameters:
        name = getattr(parameter.target, "name", "")
        if parameter.kind == "rest":
            value: Value = collect(run.heap, "tuple", positional)
            positional = []
        elif parameter.kind == "keywords":
            value = collect(run.heap, "dict", [part for key in named for part in (constant(key), named[key])])
            named = {}
        elif parameter.kind == "plain" and positional:
            value = positional.pop(0)
        elif name in named:
            value = named.pop(name)
        elif parameter.default is None and closure.stands_for:
            return None
        else:
            value = run.evaluate(parameter.default, scope) if parameter.default else NOTHING
        run.assign(parameter.target, value, scope)
    return None if named or (positional and closure.stands_for) else scope


def enter(
    run: Machine, closure: Closure, scope: Scope, on_yield: Callable[[Value], None] | None = None, dropped: bool = False
) -> Value:
    control = run.control
    outer = (control.frame, control.active, control.at, control.checking)
    frame = control.frame = Frame(len(control.guards), on_yield=on_yield, dropped=dropped)
    control.active += (closure.node,)
    try:
        with run.inside(frame, scope.names):
            run.execute(closure.node.body(), scope)
            frame.results.append((TRUE, NOTHING))
    finally:
        control.frame, control.active, control.at, control.checking = outer
    result = frame.results[-1][1] if frame.results else NOTHING
    for condition, value in reversed(frame.results[:-1]):
        result = value if condition == TRUE else run.choose(condition, value, result)
    return result


def settle(run: Machine, value: Value) -> Value:
    if not isinstance(value, Closure | Pending | Type):
        return value
    if isinstance(value, Closure) and value.stands_for:
        return value.stands_for
    if value not in run.heap.settled:
        run.heap.settled[value] = Value(Term("recursion"))
        run.heap.settled[value] = _summarise_type(run, value) if isinstance(value, Type) else _summarise(run, value)
    return run.heap.settled[value]


def _summarise(run: Machine, value: Closure | Pending) -> Value:
    """Name a function by what it does. Its checks are facts apart, so that it may gain some."""
    control, recorder, closure = run.control, run.recorder, value if isinstance(value, Closure) else value.closure
    if any(node is closure.node for node in control.active) or len(control.active) > MAX_INLINING_DEPTH:
        return Value(Term("recursion"))
    outer = (control.behaviour, control.guards, recorder.last_call, control.checking)
    control.behaviour, control.checking, level = [], False, sum(guard.op == CALLBACK for guard in control.guards)
    behaviour, captures = control.behaviour, len(run.captured)
    exposed: set[Cell] = set()
    try:
        with run.isolated():
            control.guards, control.exits = (Term(CALLBACK),) * (level + 1), []
            scope = value.scope if isinstance(value, Pending) else _unknown_arguments(run, closure, level)
            result = enter(run, closure, scope, lambda item: recorder.behave("yields", item))
            recorder.behave("returns", result)
            exposed = run.heap.shared | result.views
    finally:
        control.behaviour, control.guards, recorder.last_call, control.checking = outer
    whole = derived(Term("function", *(step.term for step in behaviour)), behaviour)
    changed = frozenset(cell for step in behaviour for cell in step.writes if cell is not WORLD)
    for variables, name in run.captured[captures:]:
        if name in variables:
            unknown = fresh(Term("captured", run.heap.observe(forced(variables[name])).term, whole.term))
            control.put(variables, name, unknown)
            changed |= unknown.writes
    del run.captured[captures:]
    run.heap.shared |= changed
    run.heap.expose(exposed)
    return Value(whole.term, whole.reads - {WORLD}, changed, born=whole.born)


def _unknown_arguments(run: Machine, closure: Closure, level: int) -> Scope:
    scope = closure.scope.child()
    for position, parameter in enumerate(closure.node.parameters):
        if position < len(closure.bound):
            value = closure.bound[position]
        else:
            place = getattr(parameter.target, "name", "") if parameter.kind == "keyword" else position
            value = fresh(Term("parameter", value=f"{level}.{place}"))
            if parameter.default:
                run.recorder.behave("defaults to", run.evaluate(parameter.default, scope))
        run.assign(parameter.target, value, scope)
    return scope


def _summarise_type(run: Machine, kind: Type) -> Value:
    first_fact = len(run.trace.facts)
    members = [operate(run, "member", [constant(name), forced(it)]) for name, it in sorted(kind.members.names.items())]
    parts = [*map(run.heap.observe, kind.bases), *members]
    whole = derived(Term("class", *(part.term for part in parts)), parts)
    whole.writes -= {WORLD}
    run.recorder.of_classes.append((whole.term.bare, run.trace.facts[first_fact:]))
    return whole
