"""What a runner passes to a test: Jest's `done`, Vitest's context, and the fixtures of `test.extend`."""

from collections.abc import Iterator, Sequence
from functools import cache

from tree_sitter import Node

from testguard.ecosystems.javascript.syntax.calls import enclosing_function
from testguard.ecosystems.javascript.syntax.expressions import parameters, pattern_of
from testguard.ecosystems.javascript.syntax.outline import Level
from testguard.ecosystems.javascript.syntax.project import FUNCTIONS, arguments
from testguard.ecosystems.javascript.syntax.statements import Statements
from testguard.source import shape
from testguard.source.braces.lowering import field, parts, word
from testguard.source.braces.notation import call, op, record
from testguard.source.nodes import text
from testguard.source.shape import Attr, Body, Const, Expr, External, Name

_CODE = (*FUNCTIONS, "method_definition", "identifier", "call_expression")
_CONTEXT_MEMBERS = {"expect": "expect", "skip": "context.skip", "task": "context.task"}


class Fixtures(Statements):
    def fixtures(self, node: Node) -> Expr:
        """Lower `test.extend({...})` to a class that has each fixture as a member."""

        def define(entry: Node) -> shape.Define:
            return shape.Define(self.span(entry), _key(entry), lambda: self.entry(entry)[1])

        entries = [entry for given in arguments(node) for entry in parts(given)]
        base = self.expression(field(field(node, "function"), "object"))
        return shape.Class("fixtures", (base,), cache(lambda: tuple(map(define, entries))))

    def expr_await_expression(self, node: Node) -> Expr:
        """In a fixture, the test runs at `await use(value)`."""
        awaited = next(iter(parts(node)), node)
        if word(awaited, "function").isidentifier() and (owner := enclosing_function(node)):
            declared = [text(pattern_of(each)) for each in parameters(owner)]
            given_to = owner.parent.parent.parent if owner.parent and owner.parent.parent else None
            is_fixture = given_to is not None and word(given_to.parent, "function").endswith(".extend")
            if is_fixture and declared[1:2] == [word(awaited, "function")]:
                return op("yield", *self.expressions(arguments(awaited)))
        return super().expr_await_expression(node)

    def context(self, test: Level, callback: Node, position: int) -> Expr:
        """Return the argument that follows the row."""
        names = _asked_for(self.project.value(callback), position)
        return External("context") if names is None else record({name: self._fixture(test, name) for name in names})

    def with_fixtures(self, test: Level, body: Body) -> Body:
        """Set up, around a test and its hooks, the fixtures that they ask for and those that are automatic."""
        if test.registrar is None or not test.registrar.fixtures:
            return body
        at, entries = self.span(test.node), _entries(test)
        code = [test.callback, *(hook for level in test.line for _, hook in level.hooks)]
        wanted = [name for each in code if each for name in _asked_for(self.project.value(each), -1) or ()]
        wanted += [name for name, entry in entries.items() if "auto" in text(entry).rpartition("{")[2]]
        owner = test.node
        while inner := field(owner, "function") or field(owner, "object"):
            owner = inner
        for name in reversed(dict.fromkeys(_in_order(wanted, entries, ()))):
            declared, value = Attr(self.expression(owner), name), _value(entries[name])
            if _awaits_use(value):
                entered = call(declared, self.context(test, value, 0))
                body = (shape.With(at, entered, _holder(name), body),)
            elif any(each.type in _CODE for each in (value, *parts(value)[: value.type == "array"])):
                body = (shape.With(at, call(External(f"fixture.{name}"), declared), _holder(name), body),)
            else:
                body = (shape.Assign(at, _holder(name), declared), *body)
        return body

    def _fixture(self, test: Level, name: str) -> Expr:
        if name in _entries(test):
            return _holder(name)
        if name in _CONTEXT_MEMBERS:
            return External(_CONTEXT_MEMBERS[name])
        return call(External(f"fixture.{name}"), Const(name))


def _holder(name: str) -> Name:
    return Name(f"<fixture {name}>")


def _key(entry: Node) -> str:
    return word(entry, "key") or word(entry, "name") or word(entry, "left") or text(entry)


def _value(entry: Node) -> Node:
    return field(entry, "value") or entry


def _awaits_use(value: Node) -> bool:
    """Say whether a fixture plainly runs the test. Any other is taken as a whole."""
    use = [text(pattern_of(each)) for each in parameters(value)[1:2]] if value.type in FUNCTIONS else []
    return any(text(each).startswith(f"await {name}(") for name in use for each in parts(field(value, "body")))


def _entries(test: Level) -> dict[str, Node]:
    return {_key(entry): entry for entry in test.registrar.fixtures} if test.registrar else {}


def _asked_for(function: Node, position: int) -> list[str] | None:
    """List the names that a parameter takes apart."""
    declared = [pattern_of(each) for each in parameters(function)[position:]]
    return list(map(_key, parts(declared[0]))) if declared and declared[0].type == "object_pattern" else None


def _in_order(names: Sequence[str], entries: dict[str, Node], pending: tuple[str, ...]) -> Iterator[str]:
    """Yield fixtures, each after those that it asks for."""
    for name in names:
        if name in entries and name not in pending and len(pending) < 8:
            yield from _in_order(_asked_for(_value(entries[name]), 0) or (), entries, (*pending, name))
            yield name
