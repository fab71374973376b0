"""Evaluates expressions."""

from collections.abc import Sequence
from dataclasses import replace

from testguard.compare.symbolic import names
from testguard.compare.symbolic.calls import call, call_method, drained
from testguard.compare.symbolic.containers import items_of, known, pairs_of
from testguard.compare.symbolic.folding import truth
from testguard.compare.symbolic.functions import OWNER, inline
from testguard.compare.symbolic.machine import Machine
from testguard.compare.symbolic.operators import condition_of, operate
from testguard.compare.symbolic.program import covers
from testguard.compare.symbolic.terms import MAPPINGS, NONE, TYPE, Term, const, string
from testguard.compare.symbolic.values import (
    NOTHING,
    WORLD,
    Arguments,
    Closure,
    Collection,
    Instance,
    Namespace,
    Scope,
    Symbol,
    Type,
    Value,
    constant,
    fresh,
)
from testguard.source import shape


def evaluate(run: Machine, node: shape.Expr, scope: Scope, dropped: bool = False) -> Value:
    run.control.spend()
    match node:
        case shape.Const(value):
            return constant(run.program.renames.reference(value) if isinstance(value, str) else value)
        case shape.Name(name):
            return names.lookup(run, name, scope)
        case shape.Attr(of, name):
            return names.attribute(run, evaluate(run, of, scope), name)
        case shape.Call():
            return _call(run, node, scope, dropped)
        case shape.Op():
            return _operator(run, node, scope, dropped)
        case shape.Function():
            return Closure(NONE, node=node, scope=scope.parent if scope.is_class and scope.parent else scope)
        case shape.Source(path):
            return names.module(run, path)
        case shape.External(name):
            if not covers(run.dialect.standard, name):
                run.recorder.act()
            return names.external(run, name)
        case _:
            return _compound(run, node, scope.child(), dropped)


def _compound(run: Machine, node: shape.Class | shape.Block, inner: Scope, dropped: bool) -> Value:
    if isinstance(node, shape.Block):
        run.execute(node.body, inner)
        return evaluate(run, node.result, inner, dropped) if node.result else NOTHING
    bases = [evaluate(run, base, inner) for base in node.bases]
    inner.is_class, at = not node.open_scope, run.control.at
    run.execute(node.members(), inner)
    run.control.at = at
    return Type(NONE, node=node, bases=bases, members=inner)


def _call(run: Machine, node: shape.Call, scope: Scope, dropped: bool) -> Value:
    if not isinstance(node.callee, shape.Attr):
        return _call_value(run, evaluate(run, node.callee, scope), node, scope, dropped)
    receiver, name = evaluate(run, node.callee.of, scope, dropped), node.callee.name
    member = names.known_member(run, receiver, name)
    if member is None and isinstance(receiver, Namespace):
        member = names.attribute(run, receiver, name)
    is_method_model = isinstance(member, Closure) and member.stands_for is not None and bool(member.bound)
    if member is not None and not is_method_model:
        return _call_value(run, member, node, scope, dropped)
    arguments = _arguments(run, node, scope, checks=is_method_model and dropped)
    if isinstance(member, Closure) and (result := inline(run, member, arguments, dropped)):
        return result
    return call_method(run, receiver, names.renamed(run, receiver, name), arguments, dropped)


def _call_value(run: Machine, callee: Value, node: shape.Call, scope: Scope, dropped: bool) -> Value:
    # `list(generator)` as a statement is there to run the generator.
    is_operator = isinstance(callee, Symbol) and callee.name in run.dialect.operators
    is_model = isinstance(callee, Closure) and callee.stands_for is not None
    is_harmless = isinstance(callee, Symbol) and covers(run.dialect.harmless, callee.name)
    arguments = _arguments(run, node, scope, dropped and is_operator, checks=(is_model and dropped) or is_harmless)
    return call(run, callee, arguments, dropped=dropped)


def _arguments(run: Machine, node: shape.Call, scope: Scope, dropped: bool = False, *, checks: bool) -> Arguments:
    outer, named = run.control.checking, {}
    run.control.checking |= checks
    try:
        positional, is_open = _spread(run, node.args, scope, dropped)
        for name, argument in node.keywords:
            value = evaluate(run, argument, scope)
            if name != "**":
                named[name] = value
            elif (pairs := pairs_of(run.heap, value)) is not None and all(map(string, pairs)):
                named |= {str(key.value): item for key, item in pairs.items()}
            else:
                named[f"**{len(named)}"], is_open = value, True
    finally:
        run.control.checking = outer
    return Arguments(positional, named, is_open)


def _spread(run: Machine, nodes: Sequence[shape.Expr], scope: Scope, dropped: bool) -> tuple[list[Value], bool]:
    values, is_open = [], False
    for node in nodes:
        if not (isinstance(node, shape.Op) and node.name == "*" and len(node.args) == 1):
            values.append(evaluate(run, node, scope, dropped))
        elif (items := items_of(run.heap, value := drained(run, evaluate(run, node.args[0], scope)))) is not None:
            values += items
        else:
            values.append(operate(run, "spread", [value]))
            is_open = True
    return values, is_open


def _operator(run: Machine, node: shape.Op, scope: Scope, dropped: bool) -> Value:
    if node.name in ("and", "or", "if") and len(node.args) >= 2:
        return _conditional(run, node, scope, dropped)
    if node.name in MAPPINGS:
        return _mapping(run, node, scope)
    operands, is_open = _spread(run, node.args, scope, dropped and node.name in ("await", "list", "tuple"))
    if node.name == "yield":
        if run.control.frame.on_yield:
            run.control.frame.on_yield(operands[0] if operands else NOTHING)
        return NOTHING
    if node.name in ("object", "super", "given", "file", "double"):
        return _object(run, node.name, operands, scope)
    return run.apply(f"open {node.name}" if is_open else node.name, operands, dropped=dropped)


def _object(run: Machine, op: str, operands: Sequence[Value], scope: Scope) -> Value:
    if op == "file":
        return Value(Term("file", value=operands[0].term.value))
    if op == "double":
        seen = run.heap.observe(operands[0])
        return fresh(seen.term, seen.reads | {WORLD}, seen.writes)
    if op == "given":
        return fresh(Term("given", *(operand.term for operand in operands)))
    if op == "object":
        own = fresh(Term("self"))
        types = [kind for operand in operands if isinstance(operand, Type) for kind in operand.lineage()]
        return Instance(own.term, own.reads, own.writes, own.views, own.born, types=types, fields={})
    holder = scope.holder(OWNER)
    owner = holder.names[OWNER] if holder else None
    if operands and isinstance(whole := operands[0], Instance) and isinstance(owner, Type) and owner in whole.types:
        return replace(whole, types=whole.types[whole.types.index(owner) + 1 :], whole=whole)
    return operate(run, "super", operands)


def _conditional(run: Machine, node: shape.Op, scope: Scope, dropped: bool) -> Value:
    """Evaluate only what would be, and what only may be under a guard."""
    first = evaluate(run, node.args[0], scope)
    seen = run.heap.observe(first)
    condition = condition_of(run.heap, seen)
    if node.name == "if":
        ways: Sequence[shape.Expr | None] = (*node.args[1:], shape.Const(None))[:2]
    else:
        rest = node.args[1] if len(node.args) == 2 else shape.Op(node.name, node.args[1:])
        ways = (rest, None) if node.name == "and" else (None, rest)
    results = [first, first]

    def take(side: int) -> Value:
        if (way := ways[side]) is not None:
            results[side] = evaluate(run, way, scope, dropped)
        return results[side]

    if (decided := truth(condition)) is not None:
        return take(0 if decided else 1)
    if node.name == "and" and run.control.checking:
        take(0)  # If the first half is false, the check fails anyway.
    else:
        run.fork(condition, lambda: take(0), lambda: take(1))
    if node.name == "if":
        return run.choose(condition, *results)
    return operate(run, node.name, [seen, results[node.name == "or"]])


def _mapping(run: Machine, node: shape.Op, scope: Scope) -> Value:
    entries: dict[Term, tuple[Value, Value]] = {}
    is_open, is_record = False, node.name == "record"
    for key_node, value_node in zip(node.args[::2], node.args[1::2], strict=False):
        is_spread = key_node == shape.Op("**") or (is_record and key_node == shape.Const("**"))
        key, value = run.heap.observe(evaluate(run, key_node, scope)), evaluate(run, value_node, scope)
        if is_record and (renamed := run.program.renames.names.get(string(key.term) or "")):
            key = constant(renamed)
        if is_spread and (other := known(run.heap, value)) and other.term.op in MAPPINGS:
            entries.update({k.term: (k, v) for k, v in zip(other.items[::2], other.items[1::2], strict=True)})
        elif not (is_spread and type(value) is Value and value.term.op == "const" and not value.term.value):
            entries[key.term if key.term.literal and not is_spread else const(len(entries) + 0.5)] = key, value
            is_open |= is_spread
    items = [part for pair in entries.values() for part in pair]
    whole = operate(run, f"open {node.name}" if is_open else node.name, items)
    if whole.term.op == "record":
        # The order of its fields means nothing.
        fields = sorted(zip(whole.term.args[::2], whole.term.args[1::2], strict=True), key=lambda pair: pair[0].key)
        whole.term = Term("record", *(part for pair in fields for part in pair))
    if isinstance(whole, Collection):
        whole.cell.is_struct = TYPE in entries
    return whole
