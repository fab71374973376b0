"""Expressions, functions and patterns, without their types."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import pairwise

from tree_sitter import Node

from testguard.adapters.registry import language_of
from testguard.ecosystems.javascript import LANGUAGE
from testguard.ecosystems.javascript.nodes import default_of, parameters, pattern_of, value_of
from testguard.ecosystems.javascript.syntax.library import package
from testguard.ecosystems.javascript.syntax.project import Project
from testguard.ecosystems.javascript.syntax.values import (
    NULL,
    UNDEFINED,
    is_nullish,
    loosely_equal,
    member,
    never_equal_if_nan,
    regex,
    strictly_equal,
)
from testguard.model.paths import folder_of, join
from testguard.model.regex import Regex
from testguard.source import shape
from testguard.source.braces.literals import number, unescape
from testguard.source.braces.lowering import CLike
from testguard.source.braces.notation import NONE, ZERO, call, item, negation, op
from testguard.source.nodes import child_of, child_text, field, parts, text, tokens
from testguard.source.shape import Attr, Body, Const, Expr, Name, Op

_OPERATORS = {"&&": "and", "||": "or", "instanceof": "isinstance", "in": "has key"}
_UNARY = {"!": "not", "-": "neg", "+": "number"}
_NEGATIVE_ZERO = op("negative zero")
_MEMBERS = ("method_definition", "field_definition", "public_field_definition")
_EXPORTS_ONE_VALUE = Regex(rb"^(?:module\.exports|export)\s*=\s*[^\s{]", re.MULTILINE)


class Expressions(CLike):
    def __init__(self, path: str, root: Node, project: Project) -> None:
        super().__init__(path)
        self.root, self.project = root, project

    def module(self, specifier: str, name: str = "*") -> Expr:
        """Lower an import of a module, or of one of its names."""
        path = self.project.resolve(self.path, specifier)
        if path is None:
            # A file that is only built, such as `../dist/a.js`, keeps its name when the test moves.
            return package(join(folder_of(self.path), specifier) if specifier.startswith(".") else specifier, name)
        if language_of(path) is not LANGUAGE:
            content = op("read", op("file", Const(path)))
            whole: Expr = op("json", content) if path.endswith(".json") else content
            return whole if name in ("*", "default") else Attr(whole, name)
        # `require("a")` and `import a from "a"` must agree, whichever way the module exports.
        if name == "*" and _EXPORTS_ONE_VALUE.search(self.project.source(path)):
            name = "default"
        elif name == "default" and not re.search(rb"\bdefault\b", source := self.project.source(path)):
            name = name if _EXPORTS_ONE_VALUE.search(source) else "*"
        return shape.Source(path) if name == "*" else Attr(shape.Source(path), name)

    # Literals and names

    expr_as_expression = expr_satisfies_expression = expr_non_null_expression = CLike.inner
    expr_instantiation_expression = expr_computed_property_name = expr_jsx_expression = CLike.inner
    expr_shorthand_property_identifier = expr_this = expr_super = CLike.expr_identifier

    def expr_type_assertion(self, node: Node) -> Expr:
        return self.expression(parts(node)[-1])

    def expr_identifier(self, node: Node) -> Expr:
        places = {"__dirname": folder_of(self.path), "__filename": self.path}
        return op("file", Const(places[name])) if (name := text(node)) in places else Name(name)

    def expr_number(self, node: Node) -> Expr:
        return op("bigint", number(text(node)[:-1])) if text(node).endswith("n") else number(text(node))

    def expr_null(self, _: Node) -> Expr:
        return NULL

    def expr_undefined(self, _: Node) -> Expr:
        return UNDEFINED

    def expr_string(self, node: Node) -> Expr:
        return Const(unescape(text(node)[1:-1]))

    def expr_template_string(self, node: Node) -> Expr:
        if not child_of(node, "template_substitution"):
            return self.expr_string(node)
        pieces = (
            self.inner(part) if part.type == "template_substitution" else Const(unescape(text(part)))
            for part in parts(node)
        )
        return op("concat", *pieces)

    def expr_regex(self, node: Node) -> Expr:
        return regex(Const(child_text(node, "pattern")), child_text(node, "flags"))

    def expr_jsx_text(self, node: Node) -> Expr:
        return Const(" ".join(text(node).split()))

    def expr_array(self, node: Node) -> Expr:
        items: list[Expr] = []
        for before, entry in pairwise(tokens(node)):
            if entry.is_named:
                items.append(self.expression(entry))
            elif entry.type == "," and not before.is_named:
                items.append(op("hole"))
        return Op("list", tuple(items))

    def expr_spread_element(self, node: Node) -> Expr:
        return op("*", self.inner(node))

    def expr_object(self, node: Node) -> Expr:
        return self.record(parts(node))

    def record(self, entries: Iterable[Node]) -> Expr:
        return op("record", *(half for entry in entries for half in self.entry(entry)))

    def entry(self, node: Node) -> tuple[Expr, Expr]:
        if node.type == "spread_element":
            return op("**"), self.inner(node)
        if node.type == "method_definition":
            return self.key(field(node, "name")), self.function(node)
        return self.key(field(node, "key") or node), self.expression(value_of(node))

    def key(self, node: Node | None) -> Expr:
        return Const(text(node)) if node and "identifier" in node.type else self.expression(node)

    # Operators

    def expr_member_expression(self, node: Node) -> Expr:
        owner, name = field(node, "object"), child_text(node, "property")
        if owner and owner.type == "meta_property" and name in ("url", "filename", "dirname"):
            return op("file", Const(folder_of(self.path) if name == "dirname" else self.path))
        return member(self.expression(owner), Const(name))

    def expr_subscript_expression(self, node: Node) -> Expr:
        return member(self.expression(field(node, "object")), self.expression(field(node, "index")))

    def expr_unary_expression(self, node: Node) -> Expr:
        sign, operand = child_text(node, "operator"), self.expression(field(node, "argument"))
        if sign == "void":
            return shape.Block((shape.Do(self.span(node), operand),))
        if sign == "-" and operand == ZERO:
            return _NEGATIVE_ZERO
        if sign == "delete":
            return shape.Block((shape.Assign(self.span(node), operand, op("deleted"), declares=False),))
        return op(_UNARY.get(sign, sign), operand)

    def expr_binary_expression(self, node: Node) -> Expr:
        left, right = self.expression(field(node, "left")), self.expression(field(node, "right"))
        return self.combined(node, child_text(node, "operator"), left, right)

    def combined(self, node: Node, sign: str, left: Expr, right: Expr) -> Expr:
        if sign == "??":
            held = Name("<left>")  # So that it is evaluated once.
            return shape.Block((shape.Assign(self.span(node), held, left),), op("if", is_nullish(held), right, held))
        if sign in ("==", "!=", "===", "!=="):
            left, right = never_equal_if_nan(left), never_equal_if_nan(right)
            if len(sign) == 2:
                same = loosely_equal(left, right)
            else:
                has_zero = any(side in (ZERO, _NEGATIVE_ZERO) for side in (left, right))
                same = strictly_equal(left, right) if has_zero else op("is", left, right)
            return negation(same) if sign.startswith("!") else same
        return op(_OPERATORS.get(sign, sign), left, right)

    def expr_sequence_expression(self, node: Node) -> Expr:
        return shape.Block(self.statements(parts(node)[:-1]), self.expression(parts(node)[-1]))

    def expr_await_expression(self, node: Node) -> Expr:
        awaited = self.inner(node)
        return awaited if isinstance(awaited, shape.Source | shape.External) else op("await", awaited)

    def expr_yield_expression(self, node: Node) -> Expr:
        if child_of(node, "*"):
            passed_on = (shape.Do(self.span(node), op("yield", Name("<item>"))),)
            return shape.Block((shape.For(self.span(node), Name("<item>"), self.inner(node), passed_on),))
        return op("yield", self.inner(node))

    def expr_new_expression(self, node: Node) -> Expr:
        return call(self.expression(field(node, "constructor")), *self.expressions(parts(field(node, "arguments"))))

    # Assignment

    def stmt_assignment_expression(self, node: Node) -> Body:
        value = self.expression(field(node, "right"))
        if sign := child_text(node, "operator").removesuffix("="):
            value = self.combined(node, sign, self.expression(field(node, "left")), value)
        return self.bind(self.span(node), field(node, "left"), value, declares=False)

    def expr_assignment_expression(self, node: Node) -> Expr:
        return shape.Block(self.stmt_assignment_expression(node), self.expression(field(node, "left")))

    stmt_augmented_assignment_expression = stmt_assignment_expression
    expr_augmented_assignment_expression = expr_assignment_expression

    def bind(self, at: shape.Span, pattern: Node | None, value: Expr, *, declares: bool = True) -> Body:
        """Take a pattern apart into plain assignments, so that `const { a } = b` equals `const a = b.a`."""
        if pattern is None:
            return ()
        if pattern.type not in ("object_pattern", "array_pattern"):
            target = Name(text(pattern)) if "identifier" in pattern.type else self.expression(pattern)
            return (shape.Assign(at, target, value, declares),)
        body: Body = ()
        if not isinstance(value, Name | shape.Source | shape.External):
            whole = Name(f"<{text(pattern)}>")
            body, value = (shape.Assign(at, whole, value),), whole
        pieces = self._fields(pattern, value) if pattern.type == "object_pattern" else self._items(pattern, value)
        return body + tuple(each for inner, piece in pieces for each in self.bind(at, inner, piece, declares=declares))

    def _fields(self, pattern: Node, whole: Expr) -> Iterator[tuple[Node | None, Expr]]:
        taken: list[Expr] = []
        for entry in parts(pattern):
            if entry.type == "rest_pattern":
                yield parts(entry)[0], op("without", whole, *taken)
                continue
            taken.append(key := self.key(field(entry, "key") or field(entry, "left") or entry))
            yield self._defaulted(value_of(entry), member(whole, key), op("in", key, whole))

    def _items(self, pattern: Node, whole: Expr) -> Iterator[tuple[Node | None, Expr]]:
        position = 0
        for entry in pattern.children:
            position += entry.type == ","  # A hole, as in `[, b]`, has no node.
            if entry.type == "rest_pattern":
                yield parts(entry)[0], op("index", whole, op("slice", Const(position), NONE))
            elif entry.is_named and entry.type != "comment":
                yield self._defaulted(entry, item(whole, position), op("<", Const(position), op("len", whole)))

    def _defaulted(self, pattern: Node, value: Expr, is_given: Expr) -> tuple[Node | None, Expr]:
        if not pattern.type.endswith("assignment_pattern"):
            return pattern, value
        return field(pattern, "left"), op("if", is_given, value, self.expression(field(pattern, "right")))

    # Functions and classes

    def function(self, node: Node) -> shape.Function:
        declared = [self._parameter(parameter) for parameter in parameters(node)]

        def body() -> Body:
            unpacked = tuple(
                statement
                for parameter, pattern in declared
                if pattern.type != "identifier"
                for statement in self.bind(self.span(pattern), pattern, parameter.target)
            )
            rest = (parameter.target for parameter, _ in declared if parameter.kind == "rest")
            unpacked = (*(shape.Assign(self.span(node), name, op("as list", name)) for name in rest), *unpacked)
            inner = field(node, "body")
            if inner is None or inner.type == "statement_block":
                return unpacked + self.branch(inner)
            return (*unpacked, shape.Return(self.span(inner), self.expression(inner)))

        is_deferred = child_of(node, "async", "*") is not None
        return shape.Function(tuple(parameter for parameter, _ in declared), cache(body), is_deferred)

    expr_arrow_function = expr_function_expression = expr_generator_function = function

    def _parameter(self, node: Node) -> tuple[shape.Parameter, Node]:
        pattern, default = pattern_of(node), default_of(node)
        is_rest = pattern.type == "rest_pattern"
        pattern = parts(pattern)[0] if is_rest else pattern
        name = Name(text(pattern) if pattern.type == "identifier" else f"<{text(pattern)}>")
        parameter = shape.Parameter(name, self.expression(default) if default else None, "rest" if is_rest else "plain")
        return parameter, pattern

    def expr_class(self, node: Node) -> Expr:
        heritage = child_of(node, "class_heritage")
        clause = child_of(heritage, "extends_clause")
        bases = [base for base in parts(clause or heritage)[:1] if base.type != "implements_clause"]

        def members() -> Body:
            return tuple(self._member(each) for each in parts(field(node, "body")) if each.type in _MEMBERS)

        return shape.Class(child_text(node, "name"), self.expressions(bases), cache(members))

    def _member(self, node: Node) -> shape.Define:
        def value() -> Expr:
            if node.type != "method_definition":
                return self.expression(field(node, "value"))
            lowered = self.function(node)
            lowered.parameters = (shape.Parameter(Name("this")), *lowered.parameters)
            lowered.receiver = "property" if child_of(node, "get") else "instance"
            if child_of(node, "static"):
                lowered.receiver = "class"
            return lowered

        name = child_text(node, "name") or child_text(node, "property")
        return shape.Define(self.span(node), f"set {name}" if child_of(node, "set") else name, cache(value))
