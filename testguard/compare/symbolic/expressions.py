"""Evaluates expressions."""

from abc import ABC
from collections.abc import Sequence
from dataclasses import replace

from testguard.compare.symbolic.calls import OWNER, Calls
from testguard.compare.symbolic.folding import as_condition, text_method, truth, without_new_methods
from testguard.compare.symbolic.operations import constant
from testguard.compare.symbolic.program import covers
from testguard.compare.symbolic.signatures import Arguments, Callee
from testguard.compare.symbolic.terms import CONTAINERS, MAPPINGS, NONE, TRUE, Term, const, string
from testguard.compare.symbolic.values import (
    NOTHING,
    WORLD,
    Closure,
    Collection,
    Definition,
    Instance,
    Namespace,
    Scope,
    Symbol,
    Type,
    Value,
    derived,
    forced,
    fresh,
)
from testguard.source import shape

MODELS = ""
"""The path of the scope in which a reader's models run."""


class Expressions(Calls, ABC):
    def evaluate(self, node: shape.Expr, scope: Scope, *, dropped: bool = False) -> Value:
        self.spend()
        match node:
            case shape.Const(value):
                return constant(self.program.renames.reference(value) if isinstance(value, str) else value)
            case shape.Name(name):
                return self._lookup(name, scope)
            case shape.Attr(of, name):
                return self.attribute(self.evaluate(of, scope), name)
            case shape.Call():
                return self._call(node, scope, dropped)
            case shape.Op():
                return self._operator(node, scope, dropped)
            case shape.Function():
                return Closure(NONE, node=node, scope=scope.parent if scope.is_class and scope.parent else scope)
            case shape.Source(path):
                return self.imported(path)
            case shape.External(name):
                if not covers(self.dialect.standard, name):
                    self.act()
                return self._external(name)
            case _:
                return self._compound(node, scope.child(), dropped)

    def _compound(self, node: shape.Class | shape.Block, inner: Scope, dropped: bool) -> Value:
        if isinstance(node, shape.Block):
            self.execute(node.body, inner)
            return self.evaluate(node.result, inner, dropped=dropped) if node.result else NOTHING
        bases = [self.evaluate(base, inner) for base in node.bases]
        inner.is_class, at = not node.open_scope, self.at
        self.execute(node.members(), inner)
        self.at = at
        return Type(NONE, node=node, bases=bases, members=inner)

    # Names

    def imported(self, path: str) -> Value:
        self.act()
        if self.program.is_test_code(path):
            self.imports.add(path)
        return self.program.namespace(path)

    def _external(self, name: str) -> Value:
        symbol = self.program.external(name)
        return self._model(name, symbol) or symbol

    def _model(self, name: str, original: Value) -> Value | None:
        if (model := self.program.reader.model(name)) is None:
            return None
        closure = Closure(NONE, node=model, scope=Scope(MODELS), stands_for=original)
        return self.call(closure, Arguments()) if model.receiver == "property" and not model.parameters else closure

    def _lookup(self, name: str, scope: Scope) -> Value:
        if holder := scope.holder(name):
            return forced(holder.names[name])
        return self._imported(name, scope) or self._external(name)

    def _imported(self, name: str, scope: Scope, seen: frozenset[str] = frozenset()) -> Value | None:
        """Find a name that no scope binds."""
        current: Scope | None = scope
        while current is not None:
            for module in reversed(current.wildcards):
                if found := self._offered(module, name, seen):
                    return found
            current = current.parent
        if scope.path == MODELS:
            return None
        if not self.program.is_test_code(scope.path):
            return self.program.exported(scope.path, name)
        member = self.program.reader.member(scope.path, name)
        return self.evaluate(member, Scope(MODELS)) if member else None

    def _offered(self, module: Value, name: str, seen: frozenset[str] = frozenset()) -> Value | None:
        """Return a module's or a class's member, if it is seen to have it."""
        if isinstance(module, Namespace) and module.path not in seen:
            if not self.program.is_test_code(module.path):
                return self.program.exported(module.path, name)
            scope = self.load(module.path).scope
            return (
                forced(scope.names[name]) if name in scope.names else self._imported(name, scope, seen | {module.path})
            )
        if isinstance(module, Type):
            return self._member(module.lineage(), module, name)
        if isinstance(module, Symbol) and module.definition:
            return self.attribute(module, name) if self.program.product.member(module.definition, name) else None
        if isinstance(module, Symbol) and self.program.reader.model(f"{module.name}.{name}"):
            return self.attribute(module, name)
        return None

    def _member(self, types: Sequence[Type], receiver: Value, name: str) -> Value | None:
        owner = next((kind for kind in types if name in kind.members.names), None)
        return self.bound(forced(owner.members.names[name]), receiver, owner) if owner else None

    def attribute(self, owner: Value, name: str) -> Value:
        if found := self._transparent(owner, name):
            return found
        if isinstance(owner, Namespace):
            return self.program.symbol(Definition(str(owner.term.value), name))
        if isinstance(owner, Instance) and owner.cell:
            self.shared.add(owner.cell)  # Such as `__dict__`, through which any field may change.
        seen = self.observe(owner)
        return derived(Term("attr", seen.term, value=self.renamed(seen, name)), [seen])

    def renamed(self, owner: Value, name: str) -> str:
        return self.program.renames.names.get(name, name) if owner.term.product else name

    def _transparent(self, owner: Value, name: str) -> Value | None:
        """Take a member that is known: of test code, of a module, or one that has a model."""
        if isinstance(owner, Closure) and isinstance(owner.stands_for, Symbol):
            owner = owner.stands_for
        if isinstance(owner, Namespace | Type):
            return self._offered(owner, name)
        if isinstance(owner, Collection) and name in owner.names:
            return self.entry(owner, const(owner.names.index(name)))
        if isinstance(owner, Instance) and owner.cell not in self.shared:
            if name in owner.fields and owner.whole is None:
                return forced(owner.fields[name])
            if member := self._member(owner.types, owner.whole or owner, name):
                return member
        elif owner.term.op == "record":
            if entry := self.entry(owner, const(name)):
                return entry
        elif isinstance(owner, Symbol):
            if owner.definition is None:
                return self._external(f"{owner.name}.{name}")
            path, outer, _ = owner.definition
            member_name = self.renamed(owner, name)
            found = self.program.product.member(owner.definition, member_name)
            return self.program.symbol(Definition(path, f"{outer}.{member_name}", found.node if found else None))
        original = Value(Term("attr", owner.term, value=name))
        model = self._model(f"{owner.term.op}.{name}", original) or self._model(f".{name}", original)
        return self.bound(model, owner) if model else None

    # Calls and operators

    def _call(self, node: shape.Call, scope: Scope, dropped: bool) -> Value:
        if not isinstance(node.callee, shape.Attr):
            return self._call_value(self.evaluate(node.callee, scope), node, scope, dropped)
        receiver, name = self.evaluate(node.callee.of, scope, dropped=dropped), node.callee.name
        member = self._transparent(receiver, name)
        if member is None and isinstance(receiver, Namespace):
            member = self.attribute(receiver, name)
        is_method_model = isinstance(member, Closure) and member.stands_for is not None and bool(member.bound)
        if member is not None and not is_method_model:
            return self._call_value(member, node, scope, dropped)
        arguments = self._arguments(node, scope, checks=is_method_model and dropped)
        if isinstance(member, Closure) and (result := self.inline(member, arguments, dropped)):
            return result
        return self._method(receiver, self.renamed(receiver, name), arguments, dropped)

    def _call_value(self, callee: Value, node: shape.Call, scope: Scope, dropped: bool) -> Value:
        # `list(generator)` as a statement is there to run the generator.
        is_operator = isinstance(callee, Symbol) and callee.name in self.dialect.operators
        is_model = isinstance(callee, Closure) and callee.stands_for is not None
        arguments = self._arguments(node, scope, dropped and is_operator, checks=is_model and dropped)
        return self.call(callee, arguments, dropped=dropped)

    def _method(self, receiver: Value, name: str, arguments: Arguments, dropped: bool) -> Value:
        values = arguments.positional
        if covers(self.dialect.harmless, f".{name}"):
            return NOTHING
        if not arguments.named and not arguments.is_open:
            if op := self.dialect.operators.get(f".{name}"):
                return self.apply(op, [receiver, *values], dropped=dropped)
            if (text := text_method(name, receiver.term, *(value.term for value in values))) is not None:
                return self.lift(text)
            added = self.items_of(values[0]) if name == "extend" and values else values
            if name in ("append", "push", "add", "extend") and self.append(receiver, added):
                return NOTHING
        is_record = dropped and name in ("append", "push", "add") and receiver.term.op == "attr"
        if is_record and self.is_new_field(receiver.term.args[0], receiver.term.value):
            return NOTHING
        definition = self.program.product.member(receiver.kind, name) if receiver.kind else None
        return self.call_out(Callee(NOTHING, f".{name}", receiver, definition), arguments, dropped)

    def is_new_field(self, owner: Term, name: object) -> bool:
        """A fake is the same fake when its methods start to keep a record that no old test can have read."""
        owner = owner.args[0] if owner.op == "after" else owner
        is_receiver = (
            owner.op == "parameter"
            and str(owner.value).endswith(".0")
            and any(each.receiver == "instance" for each in self.active[-1:])
        )
        return is_receiver and self.program.is_new_member(self.at.path, str(name))

    def _arguments(self, node: shape.Call, scope: Scope, dropped: bool = False, *, checks: bool) -> Arguments:
        outer = self.checking
        self.checking |= checks
        try:
            return self._evaluated(node, scope, dropped)
        finally:
            self.checking = outer

    def _evaluated(self, node: shape.Call, scope: Scope, dropped: bool) -> Arguments:
        positional, is_open = self._spread(node.args, scope, dropped)
        named = {}
        for name, argument in node.keywords:
            value = self.evaluate(argument, scope)
            mapping = self.known(value) if name == "**" and value.term.op in MAPPINGS else None
            if mapping and all(string(key.term) for key in mapping.items[::2]):
                named.update(
                    {str(k.term.value): v for k, v in zip(mapping.items[::2], mapping.items[1::2], strict=True)}
                )
            else:
                named[name if name != "**" else f"**{len(named)}"] = value
                is_open |= name == "**"
        return Arguments(positional, named, is_open)

    def _spread(self, nodes: Sequence[shape.Expr], scope: Scope, dropped: bool = False) -> tuple[list[Value], bool]:
        values, is_open = [], False
        for node in nodes:
            if not (isinstance(node, shape.Op) and node.name == "*" and len(node.args) == 1):
                values.append(self.evaluate(node, scope, dropped=dropped))
            elif (items := self.items_of(value := self.drained(self.evaluate(node.args[0], scope)))) is not None:
                values += items
            else:
                values.append(self.operate("spread", [value]))
                is_open = True
        return values, is_open

    def _operator(self, node: shape.Op, scope: Scope, dropped: bool) -> Value:
        if node.name in ("and", "or", "if") and len(node.args) >= 2:
            return self._conditional(node, scope, dropped)
        if node.name in MAPPINGS:
            return self._mapping(node, scope)
        operands, is_open = self._spread(node.args, scope, dropped and node.name in ("await", "list", "tuple"))
        if node.name == "yield":
            if self.frame.on_yield:
                self.frame.on_yield(operands[0] if operands else NOTHING)
            return NOTHING
        if node.name in ("object", "super", "given", "file", "double"):
            return self._object(node.name, operands, scope)
        return self.apply(f"open {node.name}" if is_open else node.name, operands, dropped=dropped)

    def _object(self, op: str, operands: Sequence[Value], scope: Scope) -> Value:
        if op == "file":
            return Value(Term("file", value=operands[0].term.value))
        if op == "double":
            seen = self.observe(operands[0])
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
        return self.operate("super", operands)

    def _conditional(self, node: shape.Op, scope: Scope, dropped: bool) -> Value:
        """Evaluate only what would be, and what only may be under a guard."""
        first = self.evaluate(node.args[0], scope)
        seen = self.observe(first)
        condition = self.condition(seen)
        if node.name == "if":
            ways: Sequence[shape.Expr | None] = (*node.args[1:], shape.Const(None))[:2]
        else:
            rest = node.args[1] if len(node.args) == 2 else shape.Op(node.name, node.args[1:])
            ways = (rest, None) if node.name == "and" else (None, rest)
        results = [first, first]

        def take(side: int) -> Value:
            if (way := ways[side]) is not None:
                results[side] = self.evaluate(way, scope, dropped=dropped)
            return results[side]

        if (known := truth(condition)) is not None:
            return take(0 if known else 1)
        if node.name == "and" and self.checking:
            take(0)  # If the first half is false, the check fails anyway.
        else:
            self.fork(condition, lambda: take(0), lambda: take(1))
        if node.name == "if":
            return self.choose(condition, *results)
        return self.operate(node.name, [seen, results[node.name == "or"]])

    def condition(self, seen: Value) -> Term:
        """A list that a call has had may no longer be empty, or full."""
        if self.dialect.empty_is_true and seen.term.op in CONTAINERS:
            return TRUE
        return as_condition(Term("shared", seen.term) if seen.views & self.shared and seen.term.literal else seen.term)

    def _mapping(self, node: shape.Op, scope: Scope) -> Value:
        entries: dict[Term, tuple[Value, Value]] = {}
        is_open = False
        for key_node, value_node in zip(node.args[::2], node.args[1::2], strict=False):
            is_spread = key_node in (shape.Op("**"), shape.Const("**")) and (
                isinstance(key_node, shape.Op) or node.name == "record"
            )
            key, value = self.observe(self.evaluate(key_node, scope)), self.evaluate(value_node, scope)
            if node.name == "record" and (renamed := self.program.renames.names.get(string(key.term) or "")):
                key = constant(renamed)
            if is_spread and (other := self.known(value)) and other.term.op in MAPPINGS:
                entries.update({k.term: (k, v) for k, v in zip(other.items[::2], other.items[1::2], strict=True)})
            else:
                entries[key.term if key.term.literal and not is_spread else const(len(entries) + 0.5)] = key, value
                is_open |= is_spread
        items = [part for pair in entries.values() for part in pair]
        whole = self.operate(f"open {node.name}" if is_open else node.name, items)
        if whole.term.op == "record":
            whole.term = without_new_methods(whole.term, lambda name: self.program.is_new_member(scope.path, name))
        return whole
