"""Mocks, and replacements that are in force between a start and a stop."""

from collections.abc import Mapping

from testguard.compare.symbolic.assignments import stands_in, store
from testguard.compare.symbolic.containers import collect, pairs_of
from testguard.compare.symbolic.heap import ROLE
from testguard.compare.symbolic.machine import Machine
from testguard.compare.symbolic.names import attribute, renamed
from testguard.compare.symbolic.terms import Term, const, ordered, string
from testguard.compare.symbolic.trace import CAUGHT, Kind
from testguard.compare.symbolic.values import MODELS, NOTHING, WORLD, Cell, Patch, Scope, Value, constant, derived, tick


def mock(_: Machine, kind: Value) -> Value:
    own = frozenset({Cell(is_mock=True)})
    return Value(Term("mock", kind.term), own, own, own, tick())


def located(run: Machine, path: Value) -> Value:
    """Split a dotted name into the object that has the last part, and that part."""
    first, *rest = (string(path.term) or "").split(".")
    root = run.program.product.reader.importable(run.control.at.path, first) if first and rest else None
    if root is None:
        return collect(run.heap, "tuple", [Value(Term("located"), writes=frozenset({WORLD})), path])
    owner = run.evaluate(root, Scope(MODELS))
    for name in rest[:-1]:
        owner = attribute(run, owner, name)
    return collect(run.heap, "tuple", [owner, constant(rest[-1])])


def patcher(run: Machine, owner: Value, replacements: Value, result: Value) -> Value:
    owner, pairs, places = run.settle(owner), pairs_of(run.heap, replacements), {}
    for key, value in ({const("**"): replacements} if pairs is None else pairs).items():
        name = const(renamed(run, owner, text)) if (text := string(key)) else key
        places[Term("place", owner.term.bare, name)] = _as_mock(run, value)
    term = Term("patcher", *(Term("patched", place, value.term) for place, value in places.items()))
    reads = derived(term, list(places.values())).reads
    return Patch(term, reads, frozenset({WORLD}), born=tick(), owner=owner, replacements=places, result=result)


def _as_mock(run: Machine, value: Value) -> Value:
    """A function that only returns something is as good as a mock that returns it."""
    seen = run.heap.observe(value)
    if seen.term.op == "function" and [step.op for step in seen.term.args] == ["returns"]:
        value = mock(run, constant("plain"))
        store(run, value, Term("field", value="return_value"), derived(seen.term.args[0].args[0], [seen]))
    return value if value.term.op == "mock" else seen


def start(run: Machine, patch: Value) -> Value | None:
    if not isinstance(patch, Patch):
        return None
    heap, conditions = run.heap, ordered(guard for guard in run.control.conditions() if guard.op != CAUGHT)
    for place, value in patch.replacements.items():
        effect = Value(Term("patched", place, value.term), value.reads, views=value.writes)
        kind = Kind.STAND_IN if stands_in(run.dialect, patch.owner, value.term) else Kind.STEP
        heap.change(patch.owner.writes - {WORLD}, effect, place, kind)
        heap.change([cell for cell in value.views if cell.is_mock], Value(place), ROLE)
        heap.shared |= {cell for cell in value.views if cell.is_literal}
        if conditions:
            earlier = heap.patches.get(place, NOTHING)
            value = derived(Term("when", value.term, earlier.term, *conditions), [value, earlier])
        heap.patches = {**heap.patches, place: value}
    return patch.result


def stop(run: Machine, patch: Patch, outer: Mapping[Term, Value]) -> None:
    for place in patch.replacements:
        if cells := patch.owner.writes - {WORLD}:
            run.heap.change(cells, Value(Term("restored", place)), place)
    others = {place: value for place, value in run.heap.patches.items() if place not in patch.replacements}
    run.heap.patches = others | {place: value for place, value in outer.items() if place in patch.replacements}


def start_by_hand(run: Machine, patch: Value) -> Value | None:
    run.trace.leaks.add(patch.term.bare)
    return start(run, patch)


def stop_by_hand(run: Machine, patch: Value) -> Value | None:
    """One that is stopped only sometimes is still in force."""
    if not isinstance(patch, Patch):
        return None
    if all(guard.op == CAUGHT for guard in run.control.conditions()):
        stop(run, patch, {})
    return NOTHING
