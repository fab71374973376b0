"""Objects that the test code makes itself: instances of its classes, mocks and patches."""

from abc import ABC
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from testguard.compare.symbolic.assignments import Assignments
from testguard.compare.symbolic.expressions import MODELS
from testguard.compare.symbolic.machine import ROLE
from testguard.compare.symbolic.operations import constant
from testguard.compare.symbolic.signatures import Arguments
from testguard.compare.symbolic.terms import CONTAINERS, MAPPINGS, Term, ordered, string
from testguard.compare.symbolic.trace import CAUGHT
from testguard.compare.symbolic.values import (
    NOTHING,
    WORLD,
    Cell,
    Closure,
    Definition,
    Instance,
    Patch,
    Pending,
    Scope,
    Symbol,
    Type,
    Value,
    derived,
    forced,
    tick,
)
from testguard.source import shape

_INTERCEPTORS = frozenset({"__new__", "__getattr__", "__getattribute__", "__setattr__"})


class Objects(Assignments, ABC):
    def apply(self, op: str, operands: Sequence[Value], *, dropped: bool = False) -> Value:
        arity, method = _OPERATORS.get(op, (None, None))
        result = method(self, *operands) if method and arity == len(operands) else None
        return result or super().apply(op, operands, dropped=dropped)

    def call(self, callee: Value, arguments: Arguments, *, dropped: bool = False) -> Value:
        if not (isinstance(callee, Type) and self._is_plain(callee)) or arguments.is_open:
            return super().call(callee, arguments, dropped=dropped)
        # To other code it is the result of a call. To the test it has the fields that its constructor sets.
        opaque, cell = super().call(callee, arguments), Cell(is_literal=True)
        reads, writes, views = (cells | {cell} for cells in (opaque.reads, opaque.writes, opaque.views))
        made = Instance(opaque.term, reads, writes, views, opaque.born, types=callee.lineage(), fields={})
        if any(self.dialect.constructor in kind.members.names for kind in made.types):
            self.call(self.attribute(made, self.dialect.constructor), arguments)
        whole = derived(made.term, [made, *map(forced, made.fields.values())])
        made.reads, made.views, made.born, made.cell = whole.reads, whole.views, whole.born, cell
        return made

    def _is_plain(self, kind: Type) -> bool:
        return (
            self.dialect.follows_instances
            and self.behaviour is None
            and all(isinstance(base, Type) for each in kind.lineage() for base in each.bases)
            and all(_INTERCEPTORS.isdisjoint(each.members.names) for each in kind.lineage())
        )

    def _get(self, owner: Value, name: Value) -> Value | None:
        return self.attribute(owner, text) if (text := string(name.term)) else None

    def _set(self, owner: Value, name: Value, value: Value) -> Value:
        text = string(name.term)
        self.store(owner, Term("field", value=text) if text else self.observe(name).term, value)
        return NOTHING

    def _is_instance(self, value: Value, kinds: Value) -> Value | None:
        """Decide it where it only steers the test. In a check it is a claim about the product."""
        options = (self.items_of(kinds) if kinds.term.op == "tuple" else None) or [kinds]
        # An abstract class of a library may claim anything as its instance.
        names = [
            kind.name for kind in options if isinstance(kind, Symbol) and (kind.definition or "." not in kind.name)
        ]
        own = (
            None
            if self.checking or not self.dialect.follows_instances or len(names) < len(options)
            else self._type_names(value)
        )
        return None if own is None else constant(not own.isdisjoint(names))

    def _type_names(self, value: Value) -> set[str] | None:
        if isinstance(value, Symbol):
            is_class = isinstance(getattr(value.definition, "node", None), shape.Class)
            return {"type"} if is_class or value.name in self.dialect.supertypes else None
        if value.kind:
            return {
                f"{each.path}:{each.name}" if isinstance(each, Definition) else each.name
                for each in self.program.product.lineage(value.kind)
            }
        if isinstance(value, Closure | Pending | Type) or value.term.op not in ("const", *CONTAINERS):
            return None
        kind = type(value.term.value) if value.term.op == "const" else None
        return {each.__name__ for each in kind.__mro__} if kind else {value.term.op}

    def _lasting(self, value: Value) -> Value:
        for cell in value.writes - {WORLD}:
            cell.is_lasting = True
        return value

    def _operand(self, value: Value) -> Value:
        return derived(value.term.args[0], [value])

    def _copy(self, value: Value) -> Value | None:
        known = self.known(value)
        return self.lift(known.term) if known and known.term.literal and not known.reads & self.shared else None

    def _mock(self, kind: Value) -> Value:
        own = frozenset({Cell(is_mock=True)})
        return Value(Term("mock", kind.term), own, own, own, tick())

    # Patches

    def _located(self, path: Value) -> Value:
        """Split a dotted name into the object that has the last part, and that part."""
        first, *rest = (string(path.term) or "").split(".")
        root = self.program.product.reader.importable(self.at.path, first) if first and rest else None
        if root is None:
            return self.collect("tuple", [Value(Term("located"), writes=frozenset({WORLD})), path])
        owner = self.evaluate(root, Scope(MODELS))
        for name in rest[:-1]:
            owner = self.attribute(owner, name)
        return self.collect("tuple", [owner, constant(rest[-1])])

    def _patcher(self, owner: Value, replacements: Value, result: Value) -> Value:
        owner, mapping = self.settle(owner), self.known(replacements)
        items = mapping.items if mapping and mapping.term.op in MAPPINGS else [constant("**"), replacements]
        places = {}
        for key, value in zip(items[::2], items[1::2], strict=True):
            name = constant(self.renamed(owner, text)) if (text := string(key.term)) else self.observe(key)
            places[Term("place", Term("bare", value=owner.term.bare), name.term)] = self._stand_in(value)
        term = Term("patcher", *(Term("patched", place, value.term) for place, value in places.items()))
        reads = derived(term, list(places.values())).reads
        return Patch(term, reads, frozenset({WORLD}), born=tick(), owner=owner, replacements=places, result=result)

    def _stand_in(self, value: Value) -> Value:
        """A function that only returns something is as good as a mock that returns it."""
        seen = self.observe(value)
        if seen.term.op == "function" and [step.op for step in seen.term.args] == ["returns"]:
            value = self._mock(constant("plain"))
            self.store(value, Term("field", value="return_value"), derived(seen.term.args[0].args[0], [seen]))
        return value if value.term.op == "mock" else seen

    def start(self, patch: Value) -> Value | None:
        if not isinstance(patch, Patch):
            return None
        conditions = ordered(guard for guard in self.conditions() if guard.op != CAUGHT)
        for place, value in patch.replacements.items():
            effect = Value(Term("patched", place, value.term), value.reads, views=value.writes)
            if effect.term.bare in self.options.ignored:
                continue
            self.trace.effects.setdefault(effect.term.bare, self.at)
            is_variable = isinstance(patch.owner, Symbol) and patch.owner.name == self.dialect.environment
            if is_variable and place not in self.patches and (name := string(place.args[1])):
                self.trace.tidying[effect.term.bare] = "" if value.term.op == "deleted" else name
                self.trace.dispensable.update([effect.term.bare] if value.term.op == "deleted" else [])
            self.change(patch.owner.writes - {WORLD}, effect, place)
            self.change([cell for cell in value.views if cell.is_mock], Value(place), ROLE)
            self.shared |= {cell for cell in value.views if cell.is_literal}
            if conditions:
                earlier = self.patches.get(place, NOTHING)
                value = derived(Term("when", value.term, earlier.term, *conditions), [value, earlier])
            self.patches = {**self.patches, place: value}
        return patch.result

    def stop(self, patch: Value, outer: Mapping[Term, Value] | None = None) -> Value | None:
        if not isinstance(patch, Patch):
            return None
        for place in patch.replacements:
            if cells := patch.owner.writes - {WORLD}:
                self.change(cells, Value(Term("restored", place)), place)
        restored = {place: value for place, value in (outer or {}).items() if place in patch.replacements}
        self.patches = {place: value for place, value in self.patches.items() if place not in patch.replacements}
        self.patches |= restored
        return NOTHING

    def _stop_by_hand(self, patch: Value) -> Value | None:
        """One that is stopped only sometimes is still in force."""
        return NOTHING if any(guard.op != CAUGHT for guard in self.conditions()) else self.stop(patch)

    def _start_by_hand(self, patch: Value) -> Value | None:
        self.trace.leaks.add(patch.term.bare)
        return self.start(patch)

    def before_call(self, arguments: Sequence[Value]) -> None:
        for value in arguments:
            if isinstance(value, Patch):
                self._start_by_hand(value)


_OPERATORS: dict[str, tuple[int, Callable[..., Any]]] = {
    "get attribute": (2, Objects._get),
    "set attribute": (3, Objects._set),
    "isinstance": (2, Objects._is_instance),
    "lasting": (1, Objects._lasting),
    "operand": (1, Objects._operand),
    "deep copy": (1, Objects._copy),
    "new mock": (1, Objects._mock),
    "located": (1, Objects._located),
    "patcher": (3, Objects._patcher),
    "patch": (1, Objects.start),
    "start patch": (1, Objects._start_by_hand),
    "stop patch": (1, Objects._stop_by_hand),
}
