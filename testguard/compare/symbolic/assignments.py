"""Assigns to variables, patterns, fields and items."""

from abc import ABC

from testguard.compare.symbolic.expressions import Expressions
from testguard.compare.symbolic.operations import constant
from testguard.compare.symbolic.terms import MAPPINGS, Term, const
from testguard.compare.symbolic.trace import Duty
from testguard.compare.symbolic.values import WORLD, Instance, Scope, Type, Value
from testguard.source import shape


class Assignments(Expressions, ABC):
    def assign(self, target: shape.Target, value: Value, scope: Scope, *, declares: bool = True) -> None:
        if isinstance(target, shape.Name):
            holder = scope if declares else scope.holder(target.name) or scope
            if holder is not scope and self.behaviour is not None:
                self._capture(holder, target.name, value)
            self.put(holder.names, target.name, value)
        elif isinstance(target, shape.Attr):
            self.store(self.evaluate(target.of, scope), Term("field", value=target.name), value)
        elif isinstance(target, shape.Op) and target.name == "index":
            self.store(
                self.evaluate(target.args[0], scope), self.observe(self.evaluate(target.args[1], scope)).term, value
            )
        elif isinstance(target, shape.Op) and target.name in MAPPINGS:
            for key, inner in zip(target.args[::2], target.args[1::2], strict=False):
                name = str(key.value) if isinstance(key, shape.Const) else "**"
                self.assign(
                    inner, self.entry(value, const(name)) or self.attribute(value, name), scope, declares=declares
                )
        elif isinstance(target, shape.Op):
            for inner, item in zip(target.args, self._unpacked(target, self.drained(value)), strict=True):
                self.assign(
                    inner.args[0] if _is_rest(inner) and isinstance(inner, shape.Op) else inner,
                    item,
                    scope,
                    declares=declares,
                )

    def _capture(self, holder: Scope, name: str, value: Value) -> None:
        """A function that others may call assigns to a variable outside it, so that variable is unknown from now on."""
        self.behave("assigns", value)
        self.captured.append((holder.names, name))

    def _unpacked(self, pattern: shape.Op, value: Value) -> list[Value]:
        count, items = len(pattern.args), self.items_of(value)
        rest = next((position for position, inner in enumerate(pattern.args) if _is_rest(inner)), None)
        if items is not None and rest is None and len(items) >= count:
            return list(items[:count])
        if items is not None and rest is not None and len(items) >= count - 1:
            end = len(items) - (count - rest - 1)
            return [*items[:rest], self.collect("list", items[rest:end]), *items[end:]]
        if rest is None and self.dialect.unpacks_exactly and self.behaviour is None:
            length = self.operate("==", [self.operate("len", [value]), constant(count)])
            self.record(length.term, Duty.IMPLIED, self.conditions())
        positions = [n if rest is None or n < rest else n - count for n in range(count)]
        return [self.operate("rest" if n == rest else "index", [value, constant(at)]) for n, at in enumerate(positions)]

    def store(self, owner: Value, key: Term, value: Value) -> None:
        if isinstance(owner, Instance) and key.op == "field" and self.behaviour is None:
            self.put(owner.fields, str(key.value), value)
            if owner.cell is None:
                return
        if key.op == "field" and self.is_new_field(owner.term, key.value):
            return
        if key.op != "field" and self.set_entry(owner, key, value):
            return
        is_class = isinstance(owner, Type) or owner.term.op == "type" or owner.term.value == "__class__"
        owner, seen = self.settle(owner), self.observe(value)
        cells = owner.writes | {WORLD} if is_class or not owner.writes else owner.writes
        if key.op == "field":
            key = Term("field", value=self.renamed(owner, str(key.value)))
        place = Term("place", Term("bare", value=owner.term.bare), key)
        effect = Value(Term("store", place, seen.term), seen.reads, views=seen.writes)
        self.last_call = effect.term
        if not any(cell.is_mock for cell in cells):
            self.act()
        if WORLD in cells:
            self.trace.leaks.add(effect.term.bare)
        self.change(cells, effect, place)


def _is_rest(target: shape.Target) -> bool:
    return isinstance(target, shape.Op) and target.name == "*" and len(target.args) == 1
