"""Statements, imports and exports."""

from functools import cache

from tree_sitter import Node

from testguard.ecosystems.javascript import nodes
from testguard.ecosystems.javascript.syntax.calls import Calls, added_matchers, must_be_reached
from testguard.source import shape
from testguard.source.braces.flags import is_noted_and_demanded
from testguard.source.braces.notation import FALSE, TRUE, nested, op, record
from testguard.source.nodes import child_of, child_text, field, outer_nodes, parts, text
from testguard.source.shape import Body, Const, Expr, Name

_FAILS = ("fail(", "expect.fail(", "expect.unreachable(", "assert.fail(", "throw ")


class Statements(Calls):
    stmt_interface_declaration = stmt_type_alias_declaration = stmt_ambient_declaration = Calls.nothing
    stmt_function_signature = stmt_hash_bang_line = stmt_debugger_statement = stmt_string = Calls.nothing

    def stmt_statement_block(self, node: Node) -> Body:
        return nested(self.span(node), self.branch(node))

    def stmt_return_statement(self, node: Node) -> Body:
        """A CommonJS file may return before it has registered its tests."""
        is_in_function = any("function" in each.type or each.type == "method_definition" for each in outer_nodes(node))
        return super().stmt_return_statement(node) if is_in_function else (shape.Skip(self.span(node)),)

    def stmt_lexical_declaration(self, node: Node) -> Body:
        return self.statements(parts(node))

    stmt_variable_declaration = stmt_using_declaration = stmt_sequence_expression = stmt_lexical_declaration

    def stmt_variable_declarator(self, node: Node) -> Body:
        at, name, value = self.span(node), field(node, "name"), field(node, "value")
        if name and name.type == "identifier" and value and nodes.unwrapped(value).type in nodes.FUNCTIONS:
            return (shape.Define(at, text(name), cache(lambda: self.expression(value))),)
        # `const { a: b } = require("x")` is lowered just as `import { a as b } from "x"` is.
        specifier = nodes.required(value)
        taken = [(text(nodes.value_of(each)), nodes.key_of(each)) for each in parts(name)]
        if specifier and taken and all(local.isidentifier() and key.isidentifier() for local, key in taken):
            return tuple(shape.Assign(at, Name(local), self.module(specifier, key)) for local, key in taken)
        return self.bind(at, name, self.expression(value))

    def stmt_function_declaration(self, node: Node) -> Body:
        return (shape.Define(self.span(node), child_text(node, "name"), cache(lambda: self.function(node))),)

    def stmt_class_declaration(self, node: Node) -> Body:
        return (shape.Define(self.span(node), child_text(node, "name"), cache(lambda: self.expr_class(node))),)

    stmt_generator_function_declaration = stmt_function_declaration
    stmt_abstract_class_declaration = stmt_class_declaration

    def stmt_enum_declaration(self, node: Node) -> Body:
        def members() -> Expr:
            named = {nodes.key_of(each): field(each, "value") for each in parts(field(node, "body"))}
            return record({name: self.expression(value) if value else Const(name) for name, value in named.items()})

        return (shape.Define(self.span(node), child_text(node, "name"), cache(members)),)

    def stmt_for_statement(self, node: Node) -> Body:
        return self.loop(node, self.branch(field(node, "body")))

    stmt_for_in_statement = stmt_for_statement

    def loop(self, node: Node, body: Body, *, table: bool = False) -> Body:
        at = self.span(node)
        if node.type == "for_statement":
            test = next((each for each in node.children_by_field_name("condition") if each.is_named), None)
            test = nodes.first_part(test) if test and test.type.endswith("_statement") else test
            start, step = self.statement(field(node, "initializer")), self.statement(field(node, "increment"))
            return self.counted_loop(at, start, self.expression(test) if test else TRUE, step, body, table)
        items, value = self.expression(field(node, "right")), Name("<item>")
        unpacked = self.bind(at, field(node, "left"), op("await", value) if child_of(node, "await") else value)
        items = items if child_text(node, "operator") == "of" else op("keys", items)
        return (shape.For(at, value, items, unpacked + body, table),)

    def stmt_switch_statement(self, node: Node) -> Body:
        cases = []
        for case in parts(field(node, "body")):
            values, body = case.children_by_field_name("value"), case.children_by_field_name("body")
            cases.append((self.expressions(values), self.statements(body)))
        return self.switch(node, self.expression(field(node, "value")), cases)

    def stmt_try_statement(self, node: Node) -> Body:
        at, clause, error = self.span(node), field(node, "handler"), Name("<error>")
        handlers: tuple[shape.Handler, ...] = ()
        otherwise: Body = ()
        body = self.branch(field(node, "body"))
        if clause:
            handling = self.bind(at, field(clause, "parameter"), error) + self.branch(field(clause, "body"))
            handlers = (shape.Handler(None, error, handling),)
            # A `fail()` that the handler catches is still a failure if the handler goes on to check the error.
            ends_in_failure = len(body) > 1 and text(parts(field(node, "body"))[-1]).startswith(_FAILS)
            if ends_in_failure and "expect(" in text(clause):
                body, otherwise = body[:-1], body[-1:]
            elif must_be_reached(clause) or is_noted_and_demanded(node, clause):
                otherwise = (shape.Check(at, FALSE),)
        return (shape.Try(at, body, handlers, otherwise, self.branch(field(field(node, "finalizer"), "body"))),)

    # Modules

    def stmt_import_statement(self, node: Node) -> Body:
        at = self.span(node)
        if len(parts(node)) == 1 and (specifier := nodes.specifier_of(node)):
            return (shape.Do(at, self.module(specifier)),)
        # Each name's import is spelt apart, so that one is not taken to change when its neighbours do.
        return tuple(
            shape.Assign(at._replace(text=origin.spelling(name)), Name(name), self.module(*origin))
            for name, origin in nodes.imports(node)
        )

    def stmt_export_statement(self, node: Node) -> Body:
        at, declaration = self.span(node), field(node, "declaration")
        if specifier := nodes.specifier_of(node):
            is_all = child_of(node, "*")
            return (shape.ImportAll(at, self.module(specifier)),) if is_all else self.stmt_import_statement(node)
        if declaration:
            default = self._export(at, "default", field(declaration, "name")) if child_of(node, "default") else ()
            return self.statement(declaration) + default
        if clause := child_of(node, "export_clause"):
            renamed = (entry for entry in parts(clause) if field(entry, "alias"))
            return sum((self._export(at, child_text(entry, "alias"), field(entry, "name")) for entry in renamed), ())
        return self._export(at, "default", next(reversed(parts(node)), None))

    def _export(self, at: shape.Span, name: str, value: Node | None) -> Body:
        if value is None or text(value) == name:  # It is bound already, and would be defined by itself.
            return ()
        return (shape.Define(at, name, cache(lambda: self._exported(value))),)

    def _exported(self, value: Node) -> Expr:
        if value.type == "type_identifier":  # The name of a class, in TypeScript.
            return Name(text(value))
        return self.function(value) if value.type == "method_definition" else self.expression(value)

    def module_statement(self, node: Node) -> Body:
        """Lower a statement of the top level, where CommonJS exports and custom matchers are definitions."""
        inner = nodes.first_part(node) if node.type == "expression_statement" else None
        target, value = child_text(inner, "left"), field(inner, "right")
        entries = added_matchers(node)
        if target == "module.exports" and value and value.type == "object":
            entries = {nodes.key_of(entry): entry for entry in parts(value)}
        elif target == "module.exports":
            return self._export(self.span(node), "default", value)
        elif target.startswith(("exports.", "module.exports.")):
            return self._export(self.span(node), target.rpartition(".")[2], value)
        if not entries:
            return self.statement(node)
        return tuple(lowered for name, entry in entries.items() for lowered in self._exported_entry(name, entry))

    def _exported_entry(self, name: str, entry: Node) -> Body:
        if entry.type == "spread_element":
            return (shape.ImportAll(self.span(entry), self.inner(entry)),)
        return self._export(self.span(entry), name, nodes.value_of(entry))
