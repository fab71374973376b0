"""What a runner passes to a test: `done`, the context of Vitest or Node, and the fixtures of `test.extend`."""

from collections.abc import Iterator, Sequence
from functools import cache

from tree_sitter import Node

from testguard.ecosystems.javascript import nodes
from testguard.ecosystems.javascript.syntax.outline import Level
from testguard.ecosystems.javascript.syntax.statements import Statements
from testguard.source import shape
from testguard.source.braces.notation import call, op, record
from testguard.source.nodes import child_text, enclosing, field, parts, text
from testguard.source.shape import Attr, Body, Const, Expr, External, Name

_CODE = (*nodes.FUNCTIONS, "method_definition", "identifier", "call_expression")
_CONTEXT_MEMBERS = {"expect": "expect"} | {name: f"context.{name}" for name in ("skip", "task", "assert", "mock")}


class Fixtures(Statements):
    def fixtures(self, node: Node) -> Expr:
        """Lower `test.extend({...})` to a class that has each fixture as a member."""

        def define(entry: Node) -> shape.Define:
            return shape.Define(self.span(entry), nodes.key_of(entry), lambda: self.entry(entry)[1])

        entries = [entry for given in nodes.arguments(node) for entry in parts(given)]
        base = self.expression(nodes.receiver_of(node))
        return shape.Class("fixtures", (base,), cache(lambda: tuple(map(define, entries))))

    def expr_await_expression(self, node: Node) -> Expr:
        """In a fixture, the test runs at `await use(value)`."""
        awaited = nodes.first_part(node) or node
        callee = child_text(awaited, "function")
        if callee.isidentifier() and (owner := enclosing(node, *nodes.FUNCTIONS)) and callee == _use_of(owner):
            table = owner.parent.parent if owner.parent else None
            if nodes.callee_given(table).endswith(".extend"):
                return op("yield", *self.expressions(nodes.arguments(awaited)))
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
        # An automatic one is written `[function, { auto: true }]`.
        wanted += [name for name, entry in entries.items() if "auto" in text(entry).rpartition("{")[2]]
        owner = test.node  # Down to the `test` of `test.each(rows)(...)`, which has the fixtures as members.
        while inner := field(owner, "function") or field(owner, "object"):
            owner = inner
        for name in reversed(dict.fromkeys(_in_order(wanted, entries, ()))):
            declared, value = Attr(self.expression(owner), name), nodes.value_of(entries[name])
            if _awaits_use(value):
                entered = call(declared, self.context(test, value, 0))
                body = (shape.With(at, entered, _holder(name), body),)
            elif _may_be_code(value):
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


def _use_of(fixture: Node) -> str | None:
    """The name of a fixture's second parameter, by which it runs the test."""
    return next((text(nodes.pattern_of(each)) for each in nodes.parameters(fixture)[1:2]), None)


def _awaits_use(value: Node) -> bool:
    """Say whether a fixture plainly runs the test. Any other is taken as a whole."""
    use = _use_of(value) if value.type in nodes.FUNCTIONS else None
    return use is not None and any(text(each).startswith(f"await {use}(") for each in parts(field(value, "body")))


def _may_be_code(value: Node) -> bool:
    """A plain value has no effect on a test. Either may come first in a pair with its options."""
    bare = nodes.first_part(value) if value.type == "array" else value
    return bare is not None and bare.type in _CODE


def _entries(test: Level) -> dict[str, Node]:
    return {nodes.key_of(entry): entry for entry in test.registrar.fixtures} if test.registrar else {}


def _asked_for(function: Node, position: int) -> list[str] | None:
    """List the names that a parameter takes apart."""
    declared = [nodes.pattern_of(each) for each in nodes.parameters(function)[position:]]
    return list(map(nodes.key_of, parts(declared[0]))) if declared and declared[0].type == "object_pattern" else None


def _in_order(names: Sequence[str], entries: dict[str, Node], pending: tuple[str, ...]) -> Iterator[str]:
    """Yield fixtures, each after those that it asks for."""
    for name in names:
        if name in entries and name not in pending and len(pending) < 8:
            yield from _in_order(_asked_for(nodes.value_of(entries[name]), 0) or (), entries, (*pending, name))
            yield name
