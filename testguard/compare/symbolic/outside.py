"""Calls that leave the test code. Each is a symbol, and an effect if it is evidently made for one."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from testguard.compare.symbolic.heap import ROLE, Heap
from testguard.compare.symbolic.machine import Machine
from testguard.compare.symbolic.product import Reach
from testguard.compare.symbolic.program import covers
from testguard.compare.symbolic.recorder import Query
from testguard.compare.symbolic.signatures import Callee, canonical
from testguard.compare.symbolic.terms import NONE, Term, callee_name, const
from testguard.compare.symbolic.trace import JUDGES, Kind
from testguard.compare.symbolic.values import (
    WORLD,
    Arguments,
    Cells,
    Namespace,
    Patch,
    Symbol,
    Type,
    Value,
    derived,
    fresh,
    tick,
)
from testguard.model.regex import Regex
from testguard.source import shape

_PATCHES = Regex(r"(?i)patch|mock|spy|stub|setattr|replace")


class _Call(NamedTuple):
    head: Term
    target: Value
    subject: Sequence[Value]
    """The receiver, if there is one."""
    given: Sequence[Value]
    inputs: Value
    """It has the call's term, and the cells of all that goes into it."""


def call_out(run: Machine, callee: Callee, arguments: Arguments, dropped: bool) -> Value:
    heap, control, recorder = run.heap, run.control, run.recorder
    dropped |= _persists(run, callee)  # It is a step even where its result is kept.
    positional, named = canonical(run, callee, arguments)
    for patch in (value for value in (*positional, *named.values()) if isinstance(value, Patch)):
        run.apply("start patch", [patch])  # Whoever gets it may start it.
    given = [heap.observe(value) for value in (*positional, *named.values())]
    subject = [heap.observe(callee.receiver)] if callee.receiver else []
    target = callee.value if isinstance(callee.value, Symbol) else heap.observe(callee.value)
    terms = [value.term for value in given]
    keywords = [Term("keyword", term, value=name) for name, term in zip(named, terms[len(positional) :], strict=True)]
    head = Term("attr", subject[0].term, value=callee.name.lstrip(".")) if subject else target.term
    term = Term("call", head, *terms[: len(positional)], *keywords)
    term = recorder.last_call = term if callee.name in run.dialect.values else heap.in_world(term)
    if control.behaviour is None:
        run.trace.calls.setdefault(term.bare, tick())
    if callee.definition:
        run.trace.defined[term.bare] = callee.definition

    inputs = derived(term, [target, *subject, *given])
    heap.shared.update(cell for cell in inputs.views if cell.is_literal)
    is_reported = any(isinstance(each, Symbol) and each.name == run.dialect.reporter for each in positional)
    if is_reported and dropped and JUDGES.search(callee_name(term.bare)):
        return _assertion(run, inputs)
    return _made(run, callee, arguments, _Call(head, target, subject, given, inputs), dropped)


def _made(run: Machine, callee: Callee, arguments: Arguments, call: _Call, dropped: bool) -> Value:
    """Note what a call changes, and return its result."""
    heap, control, recorder = run.heap, run.control, run.recorder
    head, target, subject, given, inputs = call
    term, terms = inputs.term, [value.term for value in given]
    reach = run.program.product.reach(callee.definition) if callee.definition else None
    held = subject[0].writes if subject else target.writes - {WORLD}
    passed = frozenset(cell for value in given for cell in value.writes) - {WORLD}
    effect = Value(term, inputs.reads, views=passed)
    changed: Cells = frozenset()
    is_step = dropped or term.bare in run.options.effects or _is_effect(run, callee)
    if is_step:
        heap.note(term, _kind(run, callee, given))
    if is_step and reach is not Reach.NOTHING:
        changed = held | passed | ({WORLD} if _is_global(run, callee, reach, held, given) else set())
        heap.change(changed, effect, _place(run, callee, head, terms))
        if WORLD in changed and _lasts(run, callee, reach, held):
            run.trace.leaks.add(term.bare)
    elif held and not subject and terms and terms[0].op in ("function", "class", "call"):
        # A decorator made by an object, as in `@app.route("/")`, registers the function with it.
        heap.change(held - target.views, effect, term.bare)
    elif control.behaviour is not None and not control.checking:
        control.behaviour.append(Value(term, inputs.reads, held - {WORLD}))

    result = fresh(term, inputs.reads, held | ({WORLD} if _gives_handle(run, callee, arguments) else set()))
    recorder.call(result, is_step=is_step, changed=changed)
    for cell in result.views:
        cell.is_lasting = control.is_top_level
    if callee.definition and isinstance(callee.definition.node, shape.Class):
        result.kind = callee.definition
    touches = frozenset() if control.checking else passed if reach is Reach.NOTHING else held | passed
    if term.product and (touches := touches | _mocks_in_reach(heap, head, given)) and control.behaviour is None:
        queries = (*recorder.past.queries, Query(term.bare, touches, result.views))
        recorder.past = recorder.past._replace(queries=queries)
    return result


def _assertion(run: Machine, call: Value) -> Value:
    """It changes nothing. One in a clean-up is about all that the test has done by then, whatever that is."""
    term = call.term.bare if run.recorder.past.is_over else call.term
    run.recorder.act()
    run.recorder.check(derived(Term("passes", term), [call]))
    return fresh(call.term, call.reads)


def _is_effect(run: Machine, callee: Callee) -> bool:
    if callee.definition and callee.definition.node is None and "." in callee.definition.name:
        return f".{callee.name.rpartition('.')[2]}" in run.dialect.effects  # Such as `RATES.update`.
    return covers(run.dialect.effects, callee.name)


def _kind(run: Machine, callee: Callee, given: Sequence[Value]) -> Kind:
    if covers(run.dialect.dispensable, callee.name):
        return Kind.DISPENSABLE
    is_given_code = bool(given) and given[0].term.bare.op == "product" and not callee.definition
    if callee.name in run.dialect.judges or (is_given_code and _PATCHES.search(callee.name)):
        return Kind.STAND_IN
    if not _is_effect(run, callee) or getattr(callee.definition, "node", None):
        return Kind.STEP
    is_patch = isinstance(callee.value, Symbol) and (callee.definition or any(each.term.product for each in given[:1]))
    return Kind.STAND_IN if is_patch else Kind.ALTERATION


def _is_global(run: Machine, callee: Callee, reach: Reach | None, held: Cells, given: Sequence[Value]) -> bool:
    """Decide whether a step changes the world. One that has no object of the test's to change must."""
    if _persists(run, callee):
        return True
    if isinstance(callee.value, Symbol) and _is_effect(run, callee):
        return bool(callee.definition) or not given or not given[0].reads or WORLD in given[0].writes
    has_object = bool(held) or any(not cell.is_literal for value in given for cell in value.writes - {WORLD})
    is_file = callee.receiver is not None and callee.receiver.term.op == "file"
    return not has_object or is_file or (reach in (Reach.WORLD, Reach.GLOBALS) and not held)


def _persists(run: Machine, callee: Callee) -> bool:
    if isinstance(callee.value, Type):
        return bool(re.fullmatch(run.dialect.persists, callee.value.node.name))
    is_product = (callee.receiver or callee.value).term.product
    return is_product and bool(re.fullmatch(run.dialect.persists, callee.name.rpartition(".")[2]))


def _place(run: Machine, callee: Callee, head: Term, terms: Sequence[Term]) -> Term | None:
    """Patches of different things commute. What is patched is named by all but the last argument."""
    is_patch = isinstance(callee.value, Symbol) and _is_effect(run, callee)
    return Term("place", head, *(term.bare for term in terms[:-1] or terms)) if is_patch else None


def _lasts(run: Machine, callee: Callee, reach: Reach | None, held: Cells) -> bool:
    is_store = _is_effect(run, callee) and (bool(callee.definition) or "." not in callee.name)
    return is_store or reach is Reach.GLOBALS or WORLD in held or covers(run.dialect.globals, callee.name)


def _gives_handle(run: Machine, callee: Callee, arguments: Arguments) -> bool:
    """A function that takes nothing may well return something global."""
    is_getter = not arguments.positional and not arguments.named and isinstance(callee.value, Symbol | Namespace)
    is_function = callee.definition is not None and isinstance(callee.definition.node, shape.Function)
    return covers(run.dialect.handles, callee.name) or (is_getter and is_function)


def _mocks_in_reach(heap: Heap, head: Term, given: Sequence[Value]) -> Cells:
    """Mocks all look alike, so each is told apart by where it first went."""
    for position, value in enumerate(given):
        for cell in value.views:
            if cell.is_mock and ROLE not in heap.state(cell).stores and heap.state(cell).history == NONE:
                heap.change({cell}, Value(Term("role", head.bare, const(position))), ROLE)
    return frozenset(cell for value in (*given, *heap.patches.values()) for cell in value.reads if cell.is_mock)
