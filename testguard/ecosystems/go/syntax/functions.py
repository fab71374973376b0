"""Functions, with `defer`, `recover` and `go`."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from tree_sitter import Node

from testguard.ecosystems.go.syntax import library
from testguard.ecosystems.go.syntax.packages import names_of
from testguard.ecosystems.go.syntax.scopes import FUNCTIONS
from testguard.ecosystems.go.syntax.statements import Statements, results, statements_of
from testguard.ecosystems.go.syntax.values import PANIC, as_tester
from testguard.source import shape
from testguard.source.braces.notation import NONE, NOWHERE, call, do, op
from testguard.source.nodes import child_text, enclosing, field, parts, text, walk
from testguard.source.shape import Body, Expr, Name, Op

_CAUGHT = Name("<caught>")


class Functions(Statements):
    def function(self, node: Node, statements: Sequence[Node] | None = None) -> shape.Function:
        declared = [each for part in ("receiver", "parameters") for each in parts(field(node, part))]
        parameters = [
            shape.Parameter(Name(name), kind="rest" if each.type.startswith("variadic") else "plain")
            for each in declared
            for name in [text(name) for name in names_of(each)] or ["_"]
        ]
        if self._recovers(node):
            parameters.append(shape.Parameter(library.RECOVERED, op("unknown panic"), "keyword"))

        def body() -> Body:
            opening = [each for one in declared for each in self._opening(one)]
            return (
                *opening,
                *self._with_results(node, statements_of(field(node, "body")) if statements is None else statements),
            )

        return shape.Function(
            tuple(parameters), cache(body), receiver="instance" if field(node, "receiver") else "none"
        )

    def _opening(self, parameter: Node) -> Body:
        names = [Name(text(name)) for name in names_of(parameter)]
        if parameter.type.startswith("variadic"):
            return tuple(shape.Assign(NOWHERE, name, op("list", op("*", name))) for name in names)
        is_tester = self.is_tester_type(field(parameter, "type"))
        return tuple(shape.Assign(NOWHERE, name, as_tester(name)) for name in names if is_tester)

    def _with_results(self, node: Node, statements: Sequence[Node]) -> Body:
        """Deferred functions may still change results that have names."""
        body, named = self._deferring(statements), _named_results(node)
        if not named:
            return body
        zeros = (shape.Assign(NOWHERE, Name(text(name)), self.zero(field(name.parent, "type"))) for name in named)
        return (
            *zeros,
            *do(call(_closure(body))),
            shape.Return(NOWHERE, _together([Name(text(each)) for each in named])),
        )

    def stmt_return_statement(self, node: Node) -> Body:
        at, values = self.span(node), parts(next(iter(parts(node)), None))
        named = [text(name) for name in _named_results(enclosing(node, *FUNCTIONS))]
        whole = _together(self.expressions(values))
        if not named or not values:
            return (shape.Return(at, whole),)
        given = Name("<returned>")
        each = results(given, named) if len(named) > 1 else [given]
        stores = (
            shape.Assign(NOWHERE, Name(name), value, declares=False) for name, value in zip(named, each, strict=True)
        )
        return (shape.Assign(at, given, whole), *stores, shape.Return(at))

    def stmt_go_statement(self, node: Node) -> Body:
        """The test may end before the goroutine has run."""
        early, action = self._postponed(node)
        return (*early, shape.Do(self.span(node), call(library.GO, _closure((shape.Do(self.span(node), action),)))))

    # Deferred calls

    def _deferring(self, statements: Sequence[Node]) -> Body:
        position = next((n for n, node in enumerate(statements) if node.type == "defer_statement"), None)
        if position is None:
            return self.statements(statements)
        node = statements[position]
        at, (early, action), rest = self.span(node), self._postponed(node), self._deferring(statements[position + 1 :])
        if isinstance(action, shape.Call) and self._recovers(self._callee(node)):
            outcomes = (op("record", shape.Const("<panic>"), _CAUGHT), NONE)
            caught, passed = (
                (shape.Do(at, replace(action, keywords=((library.RECOVERED.name, each),))),) for each in outcomes
            )
            attempt = shape.Try(at, rest, (shape.Handler(PANIC, _CAUGHT, caught),), passed)
        else:
            attempt = shape.Try(NOWHERE, rest, finally_=do(op("clean up", _closure((shape.Do(at, action),)))))
        return (*self.statements(statements[:position]), *early, attempt)

    def stmt_defer_statement(self, node: Node) -> Body:
        """One within a branch or a loop is taken to run when the test ends. If it recovers, no more may be checked."""
        at, (early, action) = self.span(node), self._postponed(node)
        later = shape.Do(at, op("clean up later", _closure((shape.Do(at, action),))))
        swallows = (shape.If(at, op("recovers"), (shape.Return(at),)),) if self._recovers(self._callee(node)) else ()
        return (*early, later, *swallows)

    def _postponed(self, node: Node) -> tuple[Body, Expr]:
        """Return what is evaluated at once, and the call that is made later."""
        action = self.inner(node)
        if not isinstance(action, shape.Call):
            return (), action
        early: list[shape.Statement] = []

        def kept(value: Expr) -> Expr:
            if isinstance(value, Op) and value.name == "*" and len(value.args) == 1:
                return op("*", kept(value.args[0]))
            name = Name(f"<postponed {node.start_byte} {len(early)}>")
            early.append(shape.Assign(NOWHERE, name, value))
            return name

        callee = kept(action.callee) if isinstance(action.callee, shape.Call | Name) else action.callee
        later = call(callee, *map(kept, action.args))
        return tuple(early), later

    def _callee(self, statement: Node) -> Node | None:
        """Find the source of the function that a `defer` calls."""
        callee = field(parts(statement)[0], "function")
        if local := self.local(callee):
            holder = local.parent or local
            return next(iter(parts(field(holder, "value") or field(holder.parent, "right"))), None)
        found = self.declarations(callee)
        return found[0].node if found and found[0].file.is_test else callee

    def _recovers(self, node: Node | None) -> bool:
        body = field(node, "body") if node and node.type in FUNCTIONS else None
        if body is None or b"recover" not in (body.text or b""):
            return False
        own = walk(body, lambda each: each.type != "func_literal")
        return any(each.type == "call_expression" and child_text(each, "function") == "recover" for each in own)


def _named_results(function: Node | None) -> list[Node]:
    declared = field(function, "result")
    return (
        [name for each in parts(declared) for name in names_of(each)]
        if declared and declared.type == "parameter_list"
        else []
    )


def _together(values: Sequence[Expr]) -> Expr:
    return op("tuple", *values) if len(values) > 1 else values[0] if values else NONE


def _closure(body: Body) -> shape.Function:
    return shape.Function((), lambda: body)
