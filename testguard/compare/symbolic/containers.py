"""Lists and mappings whose items are known. Items keep their identity, so a row of a table is the value written."""

from collections.abc import Sequence

from testguard.compare.symbolic.folding import build
from testguard.compare.symbolic.heap import Heap
from testguard.compare.symbolic.terms import CONTAINERS, MAPPINGS, Term, const, string
from testguard.compare.symbolic.values import Cell, Collection, State, Value, constant, derived, tick

MAX_RANGE = 2000


def collect(heap: Heap, kind: str, items: Sequence[Value], cell: Cell | None = None) -> Collection:
    heap.control.spend(len(items) // 8)
    seen = [heap.observe(item) for item in items]
    whole = derived(build(kind, *(item.term for item in seen)), seen)
    cell = cell or Cell(is_literal=True)
    cell.is_lasting |= heap.control.is_top_level
    own = frozenset() if kind in ("tuple", "row") else frozenset({cell})
    writes = own or whole.writes
    return Collection(whole.term, whole.reads | own, writes, whole.views | own, whole.born, items=items, cell=cell)


def lift(heap: Heap, term: Term) -> Value:
    """Make a value of a literal term."""
    return collect(heap, term.op, [lift(heap, arg) for arg in term.args]) if term.op in CONTAINERS else Value(term)


def known(heap: Heap, value: Value) -> Collection | None:
    """Return a container whose items are still the ones that the test put in."""
    value = heap.current(value)
    return value if isinstance(value, Collection) and heap.state(value.cell).time <= value.born else None


def pairs_of(heap: Heap, value: Value) -> dict[Term, Value] | None:
    mapping = known(heap, value)
    if mapping is None or mapping.term.op not in MAPPINGS:
        return None
    return {key.term: item for key, item in zip(mapping.items[::2], mapping.items[1::2], strict=True)}


def items_of(heap: Heap, value: Value) -> Sequence[Value] | None:
    """List what iterating over a value gives, if that is known."""
    if (text := string(value.term)) is not None and len(text) <= MAX_RANGE:
        return [constant(character) for character in text]
    if (container := known(heap, value)) is None or (not container.items and container.cell in heap.shared):
        return None
    items = container.items[::2] if container.term.op in MAPPINGS else container.items
    return [_taken(heap, item, container) for item in items]


def entry(heap: Heap, value: Value, key: Term) -> Value | None:
    if (container := known(heap, value)) is None:
        return None
    if (pairs := pairs_of(heap, container)) is not None:
        return _taken(heap, pairs[key], container) if key in pairs else None
    items = container.items
    if container.term.op != "set" and type(key.value) is int and -len(items) <= key.value < len(items):
        return _taken(heap, items[key.value], container)
    return None


def _taken(heap: Heap, item: Value, container: Collection) -> Value:
    if container.cell not in heap.shared or type(item) is not Value:
        return item
    own = frozenset({container.cell})
    return Value(item.term, item.reads | own, item.writes, item.views | own, item.born, item.kind)


def append(heap: Heap, value: Value, items: Sequence[Value] | None) -> bool:
    container = _private(heap, value, "list")
    return container is not None and items is not None and _refill(heap, container, [*container.items, *items])


def set_entry(heap: Heap, value: Value, key: Term, item: Value) -> bool:
    container = _private(heap, value, "dict")
    if container is None or not all(each.literal for each in (key, *container.term.args[::2])):
        return False
    entries = (pairs_of(heap, container) or {}) | {key: item}
    pairs = [(Value(name), each) for name, each in entries.items() if each.term.op != "deleted"]
    return _refill(heap, container, [part for pair in pairs for part in pair])


def is_private_struct(heap: Heap, value: Value) -> bool:
    container = known(heap, value)
    return container is not None and container.cell.is_struct and _is_private(heap, container, "record")


def set_field(heap: Heap, struct: Value, name: str, item: Value) -> None:
    if (container := known(heap, struct)) and (pairs := pairs_of(heap, container)):
        fields = sorted((pairs | {const(name): item}).items(), key=lambda pair: pair[0].key)
        _refill(heap, container, [part for key, each in fields for part in (Value(key), each)])


def _private(heap: Heap, value: Value, kind: str) -> Collection | None:
    """Return a container that only this test has seen, if it is certain that control gets here."""
    container, control = known(heap, value), heap.control
    is_certain = not (control.guards or control.exits)
    return container if container and is_certain and _is_private(heap, container, kind) else None


def _is_private(heap: Heap, container: Collection, kind: str) -> bool:
    is_own = heap.control.is_top_level or not container.cell.is_lasting
    return container.term.op == kind and container.cell not in heap.shared and is_own


def _refill(heap: Heap, container: Collection, items: Sequence[Value]) -> bool:
    time = tick()
    contents = collect(heap, container.term.op, items, container.cell)
    heap.changed.add(container.cell)
    heap.states[container.cell] = State(time, term=contents.term, contents=contents)
    return True
