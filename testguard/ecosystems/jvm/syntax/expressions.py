"""Expressions, without their types."""

import re
import textwrap
from functools import cache, cached_property

from tree_sitter import Node

from testguard.ecosystems.jvm.syntax.classpath import ClassPath, Unit
from testguard.ecosystems.jvm.syntax.fluent import assuming
from testguard.model.assumptions import Assumption
from testguard.model.regex import Regex
from testguard.source import shape
from testguard.source.braces.literals import number, unescape
from testguard.source.braces.lowering import CLike
from testguard.source.braces.notation import NONE, ZERO, call, function, op
from testguard.source.braces.typed import Typed
from testguard.source.nodes import child_of, child_text, enclosing, field, parts, text
from testguard.source.shape import Attr, Body, Const, Expr, Name, Op

_UNARY = {"!": "not", "-": "neg"}
_PRIMITIVE_LITERAL = Regex(r"(?!string)\w+_literal|true|false")
_FULL_NAME = Regex(r"(?:[a-z]\w*\.)+[A-Z]\w*")


class Expressions(Typed, CLike):
    narrow_types = ("byte", "char", "short", "int", "long", "float")

    def __init__(self, unit: Unit, classes: ClassPath) -> None:
        super().__init__(unit.path)
        self.unit, self.classes = unit, classes
        self._is_in_source = cache(lambda words: words in self.source)

    @cached_property
    def source(self) -> str:
        return text(self.unit.root)

    # Literals

    def expr_decimal_integer_literal(self, node: Node) -> Expr:
        return number(text(node).rstrip("lL"))

    expr_hex_integer_literal = expr_binary_integer_literal = expr_decimal_integer_literal

    def expr_decimal_floating_point_literal(self, node: Node) -> Expr:
        value = number(text(node).rstrip("fFdD"))
        if value != ZERO:
            return value
        # `equals` tells the two zeros apart, and `==` does not.
        if node.parent and node.parent.type == "unary_expression" and text(node.parent).startswith("-"):
            return op("signed", value)
        return assuming(Assumption.EQUAL_VALUES, value) if enclosing(node, "argument_list") else value

    def expr_null_literal(self, _: Node) -> Expr:
        return NONE

    def expr_string_literal(self, node: Node) -> Expr:
        written = text(node)
        if not written.startswith('"""'):
            return Const(unescape(written[1:-1]))
        # The closing quotes count for the indentation that a text block loses.
        block = textwrap.dedent(written[:-2].partition("\n")[2])[:-1]
        return Const(unescape(re.sub(r"[ \t]+$", "", block, flags=re.MULTILINE).replace("\\s", " ")))

    expr_character_literal = expr_string_literal

    def expr_array_initializer(self, node: Node) -> Expr:
        return Op("list", self.expressions(parts(node)))

    expr_element_value_array_initializer = expr_array_initializer

    def expr_array_creation_expression(self, node: Node) -> Expr:
        if value := field(node, "value"):
            return self.expression(value)
        sizes = (self.inner(each) for each in parts(node) if each.type == "dimensions_expr")
        return call(shape.External("java.array"), *sizes)

    # Names. Methods and variables share one namespace here, and fields are variables.

    @cached_property
    def _called_names(self) -> set[str]:
        return set(re.findall(r"(?<![\w.])([a-z]\w*)\s*\(", self.source))

    def variable(self, name: str) -> str:
        return f"{name}$" if name in self._called_names else name

    def local(self, node: Node) -> Name:
        """A parameter or a local variable is kept apart from a field that its method reaches as `this.NAME`."""
        name = text(node)
        if self._is_in_source(f"this.{name}"):
            owner = enclosing(node, "method_declaration", "constructor_declaration")
            code = text(owner) if owner else ""
            if f"this.{name}" in code and re.search(rf"(?<!return)(?<=[\w>\]])\s+{re.escape(name)}\s*[,)=;:]", code):
                return Name(f"{name}$local")
        return Name(self.variable(name))

    expr_identifier = local

    def expr_type_identifier(self, node: Node) -> Expr:
        return Name(text(node))

    expr_this = expr_super = expr_type_identifier
    expr_generic_type = expr_class_literal = CLike.inner

    def _full_name(self, name: str) -> Expr | None:
        """`a.B` is a field of a variable, unless the repository has such a class."""
        found = self.classes.qualified(self.path, name) if _FULL_NAME.fullmatch(name) else None
        return found if name.count(".") > 1 or isinstance(found, Attr) else None

    def expr_scoped_type_identifier(self, node: Node) -> Expr:
        return self._full_name(text(node)) or Attr(self.inner(node), text(parts(node)[-1]))

    def expr_field_access(self, node: Node) -> Expr:
        owner, name = field(node, "object"), child_text(node, "field")
        if full := self._full_name(text(node)):
            return full
        if child_text(node, "object") == "this":
            return Name(self.variable(name))
        if name in ("TRUE", "FALSE") and child_text(node, "object") == "Boolean":
            return Const(name == "TRUE")
        return op("len", self.expression(owner)) if name == "length" else Attr(self.expression(owner), name)

    # Operators

    expr_array_access, expr_cast_expression = Typed.indexed, Typed.cast

    def expr_binary_expression(self, node: Node) -> Expr:
        """Between objects `==` is identity, and without types only a literal shows that the sides are no objects."""
        value = super().expr_binary_expression(node)
        is_plain = any(_PRIMITIVE_LITERAL.fullmatch(side.type) for side in parts(node))
        is_equality = child_text(node, "operator") in ("==", "!=")
        return assuming(Assumption.EQUAL_VALUES, value) if is_equality and not is_plain else value

    def expr_unary_expression(self, node: Node) -> Expr:
        sign = child_text(node, "operator")
        return op(_UNARY.get(sign, sign), self.expression(field(node, "operand")))

    def expr_instanceof_expression(self, node: Node) -> Expr:
        if field(node, "right") is None:
            return self.unknown(node)
        return op("isinstance", self.expression(field(node, "left")), self.expression(field(node, "right")))

    def expr_assignment_expression(self, node: Node) -> Expr:
        return shape.Block(self.stmt_assignment_expression(node), self.expression(field(node, "left")))

    # Functions

    def function(self, node: Node) -> shape.Function:
        def body() -> Body:
            inner = field(node, "body")
            if inner is None or inner.type in ("block", "constructor_body"):
                return self.branch(inner)
            return (shape.Return(self.span(inner), self.expression(inner)),)

        declared = (
            shape.Parameter(self.local(name_of(each)), kind="rest" if each.type == "spread_parameter" else "plain")
            for each in parameters(node)
        )
        return shape.Function(tuple(declared), cache(body))

    expr_lambda_expression = function

    def expr_method_reference(self, node: Node) -> Expr:
        owner, name = self.inner(node), text(node.children[-1])
        if name == "new" or owner == Name("this"):
            return owner if name == "new" else Name(name)
        is_type = text(parts(node)[0]).rpartition(".")[2][:1].isupper()
        return Attr(owner, name) if is_type else function(lambda *given: call(Attr(owner, name), op("*", *given)))


def parameters(function: Node) -> list[Node]:
    listed = field(function, "parameters")
    return [listed] if listed and listed.type == "identifier" else parts(listed)


def name_of(parameter: Node) -> Node:
    return field(child_of(parameter, "variable_declarator") or parameter, "name") or parameter
