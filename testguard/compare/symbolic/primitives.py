"""Applies any operator, also one that runs functions or works on objects."""

from collections.abc import Callable, Sequence

from testguard.compare.symbolic import cases, patches
from testguard.compare.symbolic.assignments import store
from testguard.compare.symbolic.calls import drained, mapped, wait_for
from testguard.compare.symbolic.containers import collect, items_of, known, lift
from testguard.compare.symbolic.machine import Machine
from testguard.compare.symbolic.names import attribute
from testguard.compare.symbolic.operators import operate
from testguard.compare.symbolic.terms import CONTAINERS, NONE, Term, string
from testguard.compare.symbolic.values import NOTHING, WORLD, Collection, Joined, Symbol, Value, constant, derived
from testguard.model.assumptions import Assumption
from testguard.source import shape


def apply(run: Machine, op: str, operands: Sequence[Value], dropped: bool) -> Value:
    arity, primitive = _PRIMITIVES.get(op, (None, None))
    if primitive and arity == len(operands) and (result := primitive(run, *operands)):
        return result
    if op == "await" and operands:
        return wait_for(run, operands[0], dropped)
    if op in ("map", "filter") and len(operands) == 2 and (items := mapped(run, op, *operands)):
        return items
    if op in ("as list", "as tuple", "as set", "sorted") and len(operands) == 1:
        operands = [drained(run, operands[0])]
    return operate(run, op, operands)


def _get(run: Machine, owner: Value, name: Value) -> Value | None:
    return attribute(run, owner, text) if (text := string(name.term)) else None


def _set(run: Machine, owner: Value, name: Value, value: Value) -> Value:
    text = string(name.term)
    store(run, owner, Term("field", value=text) if text else run.heap.observe(name).term, value)
    return NOTHING


def _is_instance(run: Machine, value: Value, kinds: Value) -> Value | None:
    """Decide it where it only steers the test. In a check it is a claim about the product."""
    options = (items_of(run.heap, kinds) if kinds.term.op == "tuple" else None) or [kinds]
    # An abstract class of a library may claim anything as its instance.
    names = [kind.name for kind in options if isinstance(kind, Symbol) and (kind.definition or "." not in kind.name)]
    if run.control.checking or not run.dialect.follows_instances or len(names) < len(options):
        return None
    own = _type_names(run, value)
    return constant(not set(own).isdisjoint(names)) if own else None


def _type_names(run: Machine, value: Value) -> list[str]:
    if isinstance(value, Symbol):
        is_class = isinstance(getattr(value.definition, "node", None), shape.Class)
        return ["type"] if is_class or value.name in run.dialect.supertypes else []
    if value.kind:
        return run.program.product.ancestry(value.kind)
    if type(value) is Value and value.term.op == "const":
        return [each.__name__ for each in type(value.term.value).__mro__]
    return [value.term.op] if value.term.op in CONTAINERS else []


def _lasting(_: Machine, value: Value) -> Value:
    for cell in value.writes - {WORLD}:
        cell.is_lasting = True
    return value


def _copy(run: Machine, value: Value) -> Value | None:
    whole = known(run.heap, value)
    return lift(run.heap, whole.term) if whole and whole.term.literal and not whole.reads & run.heap.shared else None


def _assuming(run: Machine, name: Value, condition: Value) -> Value:
    run.trace.assumptions.add(Assumption(str(name.term.value)))
    return condition


def _reports(run: Machine, value: Value) -> Value | None:
    return constant(True) if value.term.bare == Term("external", value=run.dialect.reporter) else None


def _or_empty(run: Machine, value: Value) -> Value | None:
    """A container keeps its identity."""
    if value.term == NONE:
        return collect(run.heap, "list", [])
    return value if isinstance(value, Collection | Joined) else None


_PRIMITIVES: dict[str, tuple[int, Callable[..., Value | None]]] = {
    "assuming": (2, _assuming),
    "get attribute": (2, _get),
    "set attribute": (3, _set),
    "isinstance": (2, _is_instance),
    "written as": (2, lambda _, value, kind: constant(value.term.op == kind.term.value)),
    "reports": (1, _reports),
    "or empty": (1, _or_empty),
    "clean up": (1, cases.clean_up),
    "clean up later": (1, cases.clean_up_later),
    "lasting": (1, _lasting),
    "operand": (1, lambda _, value: derived(value.term.args[0], [value])),
    "deep copy": (1, _copy),
    "new mock": (1, patches.mock),
    "located": (1, patches.located),
    "patcher": (3, patches.patcher),
    "patch": (1, patches.start),
    "start patch": (1, patches.start_by_hand),
    "stop patch": (1, patches.stop_by_hand),
}
