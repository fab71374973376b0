"""Computes operators on containers whose items are known, so that a table can be built in any way."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from testguard.compare.symbolic.containers import MAX_RANGE, collect, entry, items_of, pairs_of
from testguard.compare.symbolic.heap import Heap
from testguard.compare.symbolic.terms import SEQUENCES, Term, const
from testguard.compare.symbolic.values import Cell, Collection, Value, constant, tick

_ON_ITEMS = frozenset({"zip", "enumerate", "flatten", "sorted", "reversed", *(f"as {kind}" for kind in SEQUENCES)})


def computed(heap: Heap, op: str, operands: Sequence[Value]) -> Value | None:
    first = operands[0]
    if op == "index" and len(operands) == 2:
        return _sliced(heap, first, operands[1].term) or entry(heap, first, operands[1].term)
    if op == "named tuple" and (names := items_of(heap, first)) and (values := items_of(heap, operands[-1])):
        return replace(collect(heap, "tuple", values), names=[name.term.value for name in names])
    if op == "range":
        return _range([operand.term.value for operand in operands])
    is_listed = op in ("items", "keys", "values") and items_of(heap, first) is not None  # A call may have filled it.
    if is_listed and (pairs := pairs_of(heap, first)) is not None:
        rows = [(Value(key), value) for key, value in pairs.items()]
        return collect(heap, "list", [collect(heap, "tuple", r) if op == "items" else r[op == "values"] for r in rows])
    if op in ("|", "as dict", "as record"):
        return _merged(heap, op, operands)
    if op in ("+", "*") and first.term.op in ("list", "tuple") and len(operands) == 2:
        return _extended(heap, op, first, operands[1])
    if op not in _ON_ITEMS:
        return None
    sequences = [items for operand in operands if (items := items_of(heap, operand)) is not None]
    return _on_items(heap, op, sequences) if len(sequences) == len(operands) else None


def _merged(heap: Heap, op: str, operands: Sequence[Value]) -> Value | None:
    entries: dict[Term, Value] = {}
    for operand in operands:
        if operand.term.op == "dict" and (own := pairs_of(heap, operand)) is not None:
            entries |= own
        elif op == "as dict" and (rows := items_of(heap, operand)) is not None:
            pairs = [pair for row in rows if (pair := items_of(heap, row)) and len(pair) == 2]
            if len(pairs) < len(rows):
                return None
            entries |= {key.term: value for key, value in pairs}
        else:
            return None
    items = [part for key, value in entries.items() for part in (Value(key), value)]
    return collect(heap, "record" if op == "as record" else "dict", items) if all(k.literal for k in entries) else None


def _range(bounds: Sequence[object]) -> Value | None:
    whole = [bound for bound in bounds if type(bound) is int and abs(bound) < 2**60]
    if len(whole) != len(bounds) or len(whole) > 3 or whole[2:] == [0] or len(range(*whole)) > MAX_RANGE:
        return None
    span = range(*whole)
    term = Term("range", const(span.start), const(span.stop), const(span.step))
    return Collection(term, born=tick(), items=[constant(each) for each in span], cell=Cell(is_literal=True))


def _sliced(heap: Heap, value: Value, key: Term) -> Value | None:
    bounds: list[Any] = [arg.value for arg in key.args]
    if key.op != "slice" or value.term.op not in ("list", "tuple") or (items := items_of(heap, value)) is None:
        return None
    if not all(arg.op == "const" and isinstance(arg.value, int | None) for arg in key.args) or bounds[2:] == [0]:
        return None
    return collect(heap, value.term.op, items[slice(*bounds)])


def _extended(heap: Heap, op: str, first: Value, second: Value) -> Value | None:
    items, more, times = items_of(heap, first), items_of(heap, second), second.term.value
    if items is not None and op == "+" and more is not None and second.term.op == first.term.op:
        return collect(heap, first.term.op, [*items, *more])
    if items is not None and op == "*" and type(times) is int and 0 <= len(items) * times <= MAX_RANGE >= times:
        return collect(heap, first.term.op, [*items] * times)
    return None


def _on_items(heap: Heap, op: str, sequences: Sequence[Sequence[Value]]) -> Value | None:
    items = sequences[0]
    if op == "zip":
        return collect(heap, "list", [collect(heap, "tuple", row) for row in zip(*sequences, strict=False)])
    if len(sequences) > 1:
        return None
    if op == "enumerate":
        return collect(heap, "list", [collect(heap, "tuple", (constant(n), item)) for n, item in enumerate(items)])
    if op == "flatten":
        inner = [items_of(heap, item) for item in items]
        return None if None in inner else collect(heap, "list", [item for part in inner for item in part or ()])
    if op == "sorted":
        kinds = {type(item.term.value) if item.term.op == "const" else None for item in items}
        is_sortable = kinds <= {int, float} or kinds == {str}
        return collect(heap, "list", sorted(items, key=_by_value)) if is_sortable else None
    return collect(heap, "list", items[::-1]) if op == "reversed" else collect(heap, op.removeprefix("as "), items)


def _by_value(item: Value) -> Any:
    return item.term.value
