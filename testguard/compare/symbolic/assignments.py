"""Assigns to variables, patterns, fields and items."""

from testguard.adapters.reader import Dialect
from testguard.compare.symbolic.calls import drained
from testguard.compare.symbolic.containers import collect, entry, is_private_struct, items_of, set_entry, set_field
from testguard.compare.symbolic.folding import as_condition
from testguard.compare.symbolic.machine import Machine
from testguard.compare.symbolic.names import attribute, known_member, renamed
from testguard.compare.symbolic.operators import operate
from testguard.compare.symbolic.program import covers
from testguard.compare.symbolic.terms import MAPPINGS, Term, callee_name, const
from testguard.compare.symbolic.trace import CALLBACK, CAUGHT, EACH, Duty, Kind
from testguard.compare.symbolic.values import WORLD, Instance, Namespace, Scope, Symbol, Type, Value, constant
from testguard.model.assumptions import Assumption
from testguard.source import shape


def assign(run: Machine, target: shape.Target, value: Value, scope: Scope, declares: bool = True) -> None:
    if isinstance(target, shape.Name):
        holder = scope if declares else scope.holder(target.name) or scope
        if holder is not scope and run.control.behaviour is not None:
            # A function that others may call assigns to a variable outside it, which is unknown from now on.
            run.recorder.behave("assigns", value)
            run.captured.append((holder.names, target.name))
        run.control.put(holder.names, target.name, value)
    elif isinstance(target, shape.Attr):
        store(run, run.evaluate(target.of, scope), Term("field", value=target.name), value)
    elif isinstance(target, shape.Op) and target.name == "index":
        owner = run.evaluate(target.args[0], scope)
        store(run, owner, run.heap.observe(run.evaluate(target.args[1], scope)).term, value)
    elif isinstance(target, shape.Op) and target.name in MAPPINGS:
        for key, inner in zip(target.args[::2], target.args[1::2], strict=False):
            if isinstance(key, shape.Const) and key.value != "**":
                item = entry(run.heap, value, const(key.value)) or attribute(run, value, str(key.value))
            else:
                item = operate(run, "rest", [value])
            assign(run, inner, item, scope, declares)
    elif isinstance(target, shape.Op):
        for inner, item in zip(target.args, _unpacked(run, target, drained(run, value)), strict=True):
            assign(run, _rest(inner) or inner, item, scope, declares)


def _unpacked(run: Machine, pattern: shape.Op, value: Value) -> list[Value]:
    count, items = len(pattern.args), items_of(run.heap, value)
    rest = next((position for position, inner in enumerate(pattern.args) if _rest(inner)), None)
    if items is not None and rest is None and len(items) >= count:
        return list(items[:count])
    if items is not None and rest is not None and len(items) >= count - 1:
        end = len(items) - (count - rest - 1)
        return [*items[:rest], collect(run.heap, "list", items[rest:end]), *items[end:]]
    if rest is None and run.dialect.unpacks_exactly and run.control.behaviour is None:
        length = operate(run, "==", [operate(run, "len", [value]), constant(count)])
        # `[only] = result` is a way to check that there is just one.
        run.recorder.record(
            length.term, Duty.CHECK if count == 1 and length.term.product else Duty.IMPLIED, run.control.conditions()
        )
    run.trace.assumptions.add(Assumption.ORDINARY_CONTAINERS)
    positions = [n if rest is None or n < rest else n - count for n in range(count)]
    return [operate(run, "rest" if n == rest else "index", [value, constant(at)]) for n, at in enumerate(positions)]


def _rest(target: shape.Target) -> shape.Target | None:
    return target.args[0] if isinstance(target, shape.Op) and target.name == "*" and len(target.args) == 1 else None


def store(run: Machine, owner: Value, key: Term, value: Value) -> None:
    if isinstance(owner, Instance) and key.op == "field" and run.control.behaviour is None:
        run.control.put(owner.fields, str(key.value), value)
        if owner.cell is None:
            return
    if key.op != "field" and set_entry(run.heap, owner, key, value):
        return
    if key.op == "field" and _fills_in(run, owner, str(key.value), value):
        return
    is_class = isinstance(owner, Type) or owner.term.op == "type" or owner.term.value == "__class__"
    owner, seen = run.settle(owner), run.heap.observe(value)
    cells = owner.writes | {WORLD} if is_class or not owner.writes else owner.writes
    if key.op == "field":
        key = Term("field", value=renamed(run, owner, str(key.value)))
    place = Term("place", owner.term.bare, key)
    effect = Value(Term("store", place, seen.term), seen.reads, views=seen.writes)
    run.recorder.last_call = effect.term
    run.heap.expose(seen.views)
    if not any(cell.is_mock for cell in cells):
        run.recorder.act()
    if WORLD in cells:
        run.trace.leaks.add(effect.term.bare)
    run.heap.change(
        cells, effect, place, Kind.STAND_IN if stands_in(run.dialect, owner, seen.term) else Kind.ALTERATION
    )


def _fills_in(run: Machine, owner: Value, name: str, value: Value) -> bool:
    """To fill in a struct that only the test has seen is to write it so in the first place."""
    conditions = run.control.conditions()
    if not is_private_struct(run.heap, owner) or any(part.op in (CAUGHT, EACH, CALLBACK) for part in conditions):
        return False
    if conditions:
        before = known_member(run, owner, name) or Value(Term("left out"))
        value = run.choose(as_condition(Term("and", *conditions)), value, before)
    set_field(run.heap, owner, renamed(run, owner, name), value)
    return True


def stands_in(dialect: Dialect, owner: Value, replacement: Term) -> bool:
    """Say whether to put something in an object is to replace code of the project, or one of its constants."""
    if isinstance(owner, Symbol):
        return owner.definition is not None or covers(dialect.judges, owner.name)
    kind = owner.term.bare
    is_code = isinstance(owner, Namespace) or kind.op in ("function", "class", "type") or not owner.writes
    is_global = kind.op == "call" and callee_name(kind) in ("globals", "vars")
    return is_code or is_global or (kind.product and replacement.bare.op in ("function", "class", "mock"))
