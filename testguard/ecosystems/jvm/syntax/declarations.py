"""Imports, classes and their members."""

import re
from collections.abc import Sequence
from functools import cache, partial
from typing import NamedTuple

from tree_sitter import Node

from testguard.ecosystems.jvm.syntax.calls import arguments
from testguard.ecosystems.jvm.syntax.classpath import TYPES, Type
from testguard.ecosystems.jvm.syntax.expressions import parameters
from testguard.ecosystems.jvm.syntax.statements import Statements
from testguard.source import shape
from testguard.source.braces.notation import NONE, NOWHERE, call, do, equal, function, op, record, returns
from testguard.source.nodes import child_of, child_text, field, parts, text
from testguard.source.shape import Attr, Body, Const, Expr, External, Name

_NEW = "<new>"
_DEFAULTS = {"boolean_type": Const(False), "integral_type": Const(0), "floating_point_type": Const(0)}
FIELDS = ("field_declaration", "constant_declaration")
METHODS = ("method_declaration", "constructor_declaration", "compact_constructor_declaration")
TEST_ANNOTATIONS = frozenset({"Test", "ParameterizedTest", "RepeatedTest", "TestFactory", "TestTemplate", "Theory"})
INERT_ANNOTATIONS = frozenset({"Override", "SuppressWarnings", "Deprecated", "SafeVarargs", "Nullable", "Rule"})


class Method(NamedTuple):
    lowering: "Declarations"
    node: Node


def all_annotations(node: Node) -> list[tuple[str, Node]]:
    """List a declaration's annotations with their simple names. Some, like `@CsvSource`, can be repeated."""
    return [(child_text(each, "name").rpartition(".")[2], each) for each in parts(child_of(node, "modifiers"))]


def annotations(node: Node) -> dict[str, Node]:
    """The first of each name."""
    return dict(reversed(all_annotations(node)))


def has_modifier(node: Node, *modifiers: str) -> bool:
    return child_of(child_of(node, "modifiers"), *modifiers) is not None


class Declarations(Statements):
    def imports(self) -> Body:
        body: list[shape.Statement] = []
        for each in self.unit.imports:
            at, origin = self.span(each.node), self.classes.qualified(self.path, each.name)
            if not each.is_wildcard:
                body.append(shape.Assign(at, Name(each.name.rpartition(".")[2]), origin))
            elif each.is_static:
                body.append(shape.ImportAll(at, origin))
        return tuple(body)

    def top_level(self) -> Body:
        return self.imports() + self.statements(node for node in parts(self.unit.root) if node.type in TYPES)

    def stmt_class_declaration(self, node: Node) -> Body:
        kind = Type(self.path, node)

        def value() -> Expr:
            interfaces = child_of(field(node, "interfaces"), "type_list")
            bases = self.expressions((*parts(field(node, "superclass")), *parts(interfaces)))
            inherited = tuple(shape.ImportAll(NOWHERE, base) for base in bases)
            maker = (shape.Define(at, _NEW, partial(self._maker, kind)),) if _is_builder(kind) else ()
            declared = cache(lambda: inherited + maker + self.members(helpers))
            return shape.Class(kind.name, bases, declared, open_scope=True, components=_components(kind))

        # Its tests are left out, so that an edit to one is not taken to touch every user of the class.
        helpers = [each for each in kind.members if TEST_ANNOTATIONS.isdisjoint(annotations(each))]
        at = self.span(node)._replace(text="\n".join((kind.header, *map(text, helpers))))
        return (shape.Define(at, kind.name, cache(value)),)

    stmt_interface_declaration = stmt_enum_declaration = stmt_record_declaration = stmt_class_declaration

    def expr_object_creation_expression(self, node: Node) -> Expr:
        kind, given = self.expression(field(node, "type")), self.expressions(arguments(node))
        if body := child_of(node, "class_body"):
            return call(shape.Class("", (kind,), cache(lambda: self.members(parts(body))), open_scope=True), *given)
        names = self.plain_records.get(child_text(node, "type"))
        if names:
            return record(dict(zip(names, given, strict=False)))
        declared = self.classes.find(self.path, child_text(node, "type").partition("<")[0])
        return call(Attr(kind, _NEW) if declared and _is_builder(declared) else kind, *given)

    def _maker(self, kind: Type) -> Expr:
        """Make an instance of a builder, whose fields are as transparent as variables."""
        own = [each for each in kind.members if not has_modifier(each, "static") and each.type not in TYPES]
        this, instance = Name("this"), shape.Class(kind.name, (), cache(lambda: self.members(own)), open_scope=True)

        def recipe(*given: Expr) -> Body:
            has_constructor = any(each.type == "constructor_declaration" for each in own)
            constructed = do(call(Attr(this, "constructor"), op("*", *given))) if has_constructor else ()
            return (shape.Assign(NOWHERE, this, instance), *constructed, *returns(this))

        return function(recipe)

    def members(self, nodes: Sequence[Node]) -> Body:
        """Lower a class that is not being run as a test. What it initialises waits until it is used."""
        body = [*overloaded([Method(self, node) for node in nodes if node.type in METHODS])]
        for position, node in enumerate(nodes):
            at = self.span(node)
            if node.type in FIELDS:
                body += self.fields(node)
            elif node.type in TYPES:
                body += self.statement(node)
            elif node.type == "enum_constant":
                body.append(shape.Define(at, child_text(node, "name"), partial(self.unknown, node)))
            elif node.type in ("block", "static_initializer"):
                run = shape.Function((), cache(partial(self.branch, child_of(node, "block") or node)))
                count = sum(other.type == node.type for other in nodes[:position])
                body.append(shape.Define(at, f"{node.type} {count}", partial(op, "initialiser", run)))
        return tuple(body)

    def fields(self, node: Node) -> list[shape.Define]:
        def value(declarator: Node) -> Expr:
            marks = [each for name, each in all_annotations(node) if name not in INERT_ANNOTATIONS]
            if initial := field(declarator, "value"):
                return self.expression(initial)
            kind = field(node, "type")
            if not marks:
                return _DEFAULTS.get(kind.type, NONE) if kind else NONE
            # A framework fills it in, as for `@Mock` or `@TempDir`.
            name = Const(child_text(declarator, "name"))
            return call(External("framework.inject"), self.expression(kind), name, *map(self.annotation, marks))

        declarators = node.children_by_field_name("declarator")
        return [
            shape.Define(self.span(node), self.variable(child_text(each, "name")), cache(partial(value, each)))
            for each in declarators
        ]

    def settings(self, annotation: Node | None) -> dict[str, Expr]:
        given = arguments(annotation) if annotation else []
        return {
            child_text(each, "key") or "value": self.expression(field(each, "value") if field(each, "key") else each)
            for each in given
        }

    def annotation(self, node: Node) -> Expr:
        settings = {key: value for key, value in self.settings(node).items() if key != "disabledReason"}
        return op("annotation", Const(child_text(node, "name").rpartition(".")[2]), record(settings))


def _is_builder(kind: Type) -> bool:
    """A builder of the test code. With no supertype, it cannot be called by the product."""
    is_class = kind.node.type == "class_declaration" and not kind.supertypes
    return is_class and "src/test/" in kind.path and "return this;" in text(kind.node)


def _components(kind: Type) -> tuple[str, ...]:
    """Name the components of a record that neither alters them nor has its own idea of equality."""
    names = tuple(child_text(each, "name") for each in parameters(kind.node))
    written = " ".join(text(each) for each in kind.members if each.type.endswith("constructor_declaration"))
    is_custom = any(child_text(each, "name") in ("equals", *names) for each in kind.members)
    return () if is_custom or re.search(r"[^=!<>]=[^=]|this\(", written) else names


def overloaded(methods: Sequence[Method], prefix: str = "") -> Body:
    """Define each name once. Of two methods with the same parameters, the first overrides the other."""
    by_name: dict[str, dict[tuple[str, ...], Method]] = {}
    for each in methods:
        if field(each.node, "body"):
            name = child_text(each.node, "name") if each.node.type == "method_declaration" else "constructor"
            by_name.setdefault(name, {}).setdefault(signature(each.node), each)
    spans = {name: next(iter(options.values())) for name, options in by_name.items()}
    return tuple(
        shape.Define(first.lowering.span(first.node), prefix + name, cache(partial(_dispatcher, by_name[name])))
        for name, first in spans.items()
    )


def signature(method: Node) -> tuple[str, ...]:
    return tuple(child_text(each, "type").partition("<")[0] or "..." for each in parameters(method))


def _dispatcher(options: dict[tuple[str, ...], Method]) -> Expr:
    """Pick an overload by the number of arguments. Where only types could tell, any of them may be the one."""
    functions = {types: each.lowering.function(each.node) for types, each in options.items()}
    if len(functions) == 1:
        return next(iter(functions.values()))

    def recipe(*given: Expr) -> Body:
        body: list[shape.Statement] = []
        order = sorted(functions, key=lambda types: ("..." in types, types))
        for position, types in enumerate(order):
            fits: Expr = Const(True) if "..." in types else equal(op("len", *given), Const(len(types)))
            if any(len(other) == len(types) for other in order[position + 1 :]):
                fits = op("and", fits, op("has types", *given, *map(Const, types)))
            body.append(shape.If(NOWHERE, fits, returns(call(functions[types], op("*", *given)))))
        return tuple(body)

    return function(recipe)
