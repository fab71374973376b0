"""The statements that Java does not spell as JavaScript does."""

import re
from collections.abc import Iterable
from functools import cached_property

from tree_sitter import Node

from testguard.ecosystems.jvm.syntax.calls import Calls, arguments
from testguard.source import shape
from testguard.source.braces.flags import is_noted_and_demanded
from testguard.source.braces.notation import ERROR, FALSE, TRUE, call, nested, op
from testguard.source.nodes import child_of, child_text, field, parts, text
from testguard.source.shape import Body, Expr, Name


def _is_expectation(invocation: Node, rule: str) -> bool:
    return child_text(invocation, "object") == rule and child_text(invocation, "name") in ("expect", "expectMessage")


class Statements(Calls):
    @cached_property
    def _exception_rule(self) -> re.Match[str] | None:
        return re.search(r"\bExpectedException\s+(\w+)", self.source) if "ExpectedException" in self.source else None

    def statements(self, nodes: Iterable[Node]) -> Body:
        """After `thrown.expect(...)`, of JUnit 4's `ExpectedException` rule, the rest of the block must raise."""
        listed, rule = list(nodes), self._exception_rule
        calls = ((node, parts(node)[0]) for node in listed if rule and node.type == "expression_statement")
        asked = {node: each for node, each in calls if rule and _is_expectation(each, rule[1])}
        if not asked:
            return super().statements(listed)
        start = listed.index(next(iter(asked)))
        wanted = {child_text(each, "name"): self.first_argument(each) for each in asked.values()}
        at, rest = self.span(listed[start]), super().statements(node for node in listed[start:] if node not in asked)
        body = (*super().statements(listed[:start]), shape.Raises(at, rest, wanted.get("expect"), ERROR))
        message = wanted.get("expectMessage")
        return (*body, shape.Check(at, op("in", message, op("message", ERROR)))) if message else body

    def stmt_block(self, node: Node) -> Body:
        return nested(self.span(node), self.branch(node))

    def stmt_synchronized_statement(self, node: Node) -> Body:
        return self.statement(field(node, "body"))

    def stmt_local_variable_declaration(self, node: Node) -> Body:
        at, declarators = self.span(node), node.children_by_field_name("declarator")
        return tuple(
            shape.Assign(at, self.local(field(each, "name") or each), self.expression(field(each, "value")))
            for each in declarators
        )

    def stmt_assert_statement(self, node: Node) -> Body:
        """The JVM checks these only if asked to, so one is weaker than an assertion of JUnit's."""
        at = self.span(node)
        return (shape.If(at, op("assertions enabled"), (shape.Check(at, self.inner(node)),)),)

    def stmt_throw_statement(self, node: Node) -> Body:
        aborts = re.match(r"throw\s+new\s+[\w.]*(Skip|TestAborted|AssumptionViolated)Exception", text(node))
        return (shape.Skip(self.span(node)),) if aborts else super().stmt_throw_statement(node)

    def stmt_explicit_constructor_invocation(self, node: Node) -> Body:
        return (
            shape.Do(self.span(node), call(Name(child_text(node, "constructor")), *self.expressions(arguments(node)))),
        )

    def stmt_enhanced_for_statement(self, node: Node) -> Body:
        target, items = self.local(field(node, "name") or node), self.expression(field(node, "value"))
        return (shape.For(self.span(node), target, items, self.branch(field(node, "body"))),)

    def stmt_for_statement(self, node: Node) -> Body:
        start, step = (self.statements(node.children_by_field_name(name)) for name in ("init", "update"))
        test = self.expression(field(node, "condition")) if field(node, "condition") else TRUE
        return self.counted_loop(self.span(node), start, test, step, self.branch(field(node, "body")), table=False)

    def stmt_switch_expression(self, node: Node) -> Body:
        cases = []
        for group in parts(field(node, "body")):
            labels = [parts(each) for each in parts(group) if each.type == "switch_label"]
            body = self.statements(each for each in parts(group) if each.type != "switch_label")
            ending = (shape.Jump(self.span(group), "break"),) if group.type == "switch_rule" else ()  # `case A ->`
            values = [each for label in labels for each in label] if all(labels) else []  # `default` has none.
            cases.append((self.expressions(values), body + ending))
        return self.switch(node, self.expression(field(node, "condition")), cases)

    def stmt_try_statement(self, node: Node) -> Body:
        at, body = self.span(node), self.branch(field(node, "body"))
        for resource in reversed(parts(field(node, "resources"))):
            name = field(resource, "name")
            opened = self.expression(field(resource, "value") or next(iter(parts(resource)), None))
            body = (shape.Assign(self.span(resource), self.local(name) if name else Name("<resource>"), opened), *body)
        clauses = [clause for clause in parts(node) if clause.type == "catch_clause"]
        otherwise = (shape.Check(at, FALSE),) if len(clauses) == 1 and is_noted_and_demanded(node, clauses[0]) else ()
        last = self.branch(child_of(child_of(node, "finally_clause"), "block"))
        return (shape.Try(at, body, tuple(map(self._handler, clauses)), otherwise, last),)

    stmt_try_with_resources_statement = stmt_try_statement

    def _handler(self, clause: Node) -> shape.Handler:
        parameter = child_of(clause, "catch_formal_parameter")
        kinds: tuple[Expr, ...] = self.expressions(parts(child_of(parameter, "catch_type")))
        target = self.local(field(parameter, "name") or clause)
        return shape.Handler(op("tuple", *kinds), target, self.branch(field(clause, "body")))
