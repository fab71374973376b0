"""Decides what a call is: test code to inline, an operator, nothing at all, or a call of outside code."""

from collections.abc import Sequence
from dataclasses import replace

from testguard.compare.symbolic.containers import append, collect, items_of, lift
from testguard.compare.symbolic.folding import text_method
from testguard.compare.symbolic.functions import enter, inline
from testguard.compare.symbolic.machine import Machine
from testguard.compare.symbolic.operators import operate
from testguard.compare.symbolic.outside import call_out
from testguard.compare.symbolic.program import covers
from testguard.compare.symbolic.signatures import Callee
from testguard.compare.symbolic.terms import CONTAINERS, Term, awaited
from testguard.compare.symbolic.values import (
    NOTHING,
    Arguments,
    Cell,
    Closure,
    Instance,
    Pending,
    Symbol,
    Type,
    Value,
    derived,
    forced,
)

_INTERCEPTORS = frozenset({"__new__", "__getattr__", "__getattribute__", "__setattr__"})
_MAX_MAPPED = 200


def call(run: Machine, callee: Value, arguments: Arguments, *, dropped: bool = False) -> Value:
    if isinstance(callee, Type) and _is_plain(run, callee) and not arguments.is_open:
        return _construct(run, callee, arguments)
    if isinstance(callee, Closure):
        if (result := inline(run, callee, arguments, dropped)) is not None:
            return result
        callee = callee.stands_for or callee
    if not isinstance(callee, Symbol):
        return call_out(run, Callee(callee), arguments, dropped)
    if covers(run.dialect.harmless, callee.name):
        return NOTHING
    if (op := run.dialect.operators.get(callee.name)) and not arguments.named and not arguments.is_open:
        # `set()` converts nothing, so the rules for the operator do not apply to it.
        return run.apply(op if arguments.positional else f"new {op}", arguments.positional, dropped=dropped)
    return call_out(run, Callee(callee, callee.name, None, callee.definition), arguments, dropped)


def call_method(run: Machine, receiver: Value, name: str, arguments: Arguments, dropped: bool) -> Value:
    values = arguments.positional
    if covers(run.dialect.harmless, f".{name}"):
        return NOTHING
    if not arguments.named and not arguments.is_open:
        if op := run.dialect.operators.get(f".{name}"):
            return run.apply(op, [receiver, *values], dropped=dropped)
        if (text := text_method(name, receiver.term, *(value.term for value in values))) is not None:
            return lift(run.heap, text)
        added = items_of(run.heap, values[0]) if name == "extend" and values else values
        if name in ("append", "push", "add", "extend") and append(run.heap, receiver, added):
            return NOTHING
    definition = run.program.product.member(receiver.kind, name) if receiver.kind else None
    return call_out(run, Callee(NOTHING, f".{name}", receiver, definition), arguments, dropped)


def member_of(run: Machine, types: Sequence[Type], receiver: Value, name: str) -> Value | None:
    owner = next((kind for kind in types if name in kind.members.names), None)
    return bound(run, forced(owner.members.names[name]), receiver, owner) if owner else None


def bound(run: Machine, member: Value, receiver: Value, owner: Type | None = None) -> Value:
    """Take a member from an object or a class."""
    if not isinstance(member, Closure) or member.bound or member.node.receiver == "none":
        return member
    if isinstance(receiver, Type) and member.node.receiver != "class":
        return replace(member, owner=owner)
    method = replace(member, bound=(receiver,), owner=owner)
    return call(run, method, Arguments()) if member.node.receiver == "property" else method


def _is_plain(run: Machine, kind: Type) -> bool:
    return (
        run.dialect.follows_instances
        and run.control.behaviour is None
        and all(isinstance(base, Type) for each in kind.lineage() for base in each.bases)
        and all(_INTERCEPTORS.isdisjoint(each.members.names) for each in kind.lineage())
    )


def _construct(run: Machine, kind: Type, arguments: Arguments) -> Value:
    """To other code it is the result of a call. To the test it has the fields that its constructor sets."""
    opaque, cell = call_out(run, Callee(kind), arguments, dropped=False), Cell(is_literal=True)
    reads, writes, views = (cells | {cell} for cells in (opaque.reads, opaque.writes, opaque.views))
    made = Instance(opaque.term, reads, writes, views, opaque.born, types=kind.lineage(), fields={})
    if constructor := member_of(run, made.types, made, run.dialect.constructor):
        call(run, constructor, arguments)
    whole = derived(made.term, [made, *map(forced, made.fields.values())])
    made.reads, made.views, made.born, made.cell = whole.reads, whole.views, whole.born, cell
    return made


def wait_for(run: Machine, value: Value, dropped: bool) -> Value:
    if isinstance(value, Pending):
        return wait_for(run, enter(run, value.closure, value.scope, dropped=dropped), dropped)
    if value.term.op == "list" and (items := items_of(run.heap, value)) is not None:
        return collect(run.heap, "list", [wait_for(run, item, dropped) for item in items])
    if value.kind or _is_settled(value.term.bare):
        return value
    return call_out(run, Callee(Value(Term("await")), "await", value), Arguments(), dropped)


def _is_settled(term: Term) -> bool:
    if term.op == "if":
        return all(map(_is_settled, term.args[1:]))
    return term.literal or term.op in CONTAINERS or bool(awaited(term))


def mapped(run: Machine, op: str, function: Value, sequence: Value) -> Value | None:
    items = items_of(run.heap, sequence) if run.options.unroll else None
    if items is None or not isinstance(function, Closure) or len(items) > _MAX_MAPPED:
        return None
    results = [call(run, function, Arguments([item])) for item in items]
    if op == "map":
        return collect(run.heap, "list", results)
    if any(result.term.op != "const" for result in results):
        return None
    return collect(run.heap, "list", [item for item, result in zip(items, results, strict=True) if result.term.value])


def drained(run: Machine, value: Value) -> Value:
    """Turn a generator of the test code into a list, if it is certain what it yields."""
    if not isinstance(value, Pending):
        return value
    yielded: list[tuple[list[Term], Value]] = []
    outer = run.control.conditions()
    enter(run, value.closure, value.scope, lambda item: yielded.append((run.control.conditions(), item)))
    if all(conditions == outer for conditions, _ in yielded):
        return collect(run.heap, "list", [item for _, item in yielded])
    items = [operate(run, "when", [item, *map(Value, conditions)]) for conditions, item in yielded]
    return operate(run, "generated", items)
