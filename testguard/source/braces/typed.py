"""What Rust and Java, which are statically typed, have in common: operators, and methods of their collections."""

from typing import ClassVar

from tree_sitter import Node

from testguard.source import shape
from testguard.source.braces.lowering import Lowering
from testguard.source.braces.notation import ZERO, Recipe, call, contains, equal, function, op
from testguard.source.nodes import child_text, field, parts
from testguard.source.shape import Attr, Body, Const, Expr, Op

_OPERATORS = {"&&": "and", "||": "or"}
_CAST = "<cast>"
"""The method that a narrowing cast is lowered to, so that one of a constant can be left out."""


def mapped(items: Expr, action: Expr) -> Expr:
    return op("map", action, items)


# Without types, a result is known only where whole and real numbers, and every way of rounding, agree on it.
_DIVISIONS = {
    "/": function(lambda a, b: op("if", equal(op("%", a, b), ZERO), op("//", a, b), op("quotient", a, b))),
    "%": function(lambda a, b: op("if", op("<=", ZERO, op("*", a, b)), op("%", a, b), op("remainder", a, b))),
}
METHODS: dict[str, Recipe] = {
    f"const.{_CAST}": lambda value, _kind: value,
    f".{_CAST}": lambda value, kind: op("cast", value, kind),
    ".contains": contains,
    "list.map": mapped,
    "list.filter": lambda items, test: op("filter", test, items),
}


class Typed(Lowering):
    narrow_types: ClassVar[tuple[str, ...]]
    """A cast to one of these can make two different values equal. Any other cast is dropped."""

    def cast(self, node: Node) -> Expr:
        value, kind = self.expression(field(node, "value")), child_text(node, "type")
        return self.narrowed(value, kind) if kind in self.narrow_types else value

    def narrowed(self, value: Expr, kind: str) -> Expr:
        return call(Attr(value, _CAST), Const(kind))

    def indexed(self, node: Node) -> Expr:
        return Op("index", self.expressions(parts(node)))

    def expr_binary_expression(self, node: Node) -> Expr:
        sign, sides = child_text(node, "operator"), parts(node)
        is_real = sign == "/" and any("float" in side.type for side in sides)
        if sign in _DIVISIONS and not is_real:
            is_whole = all(side.type.endswith("integer_literal") for side in sides)
            operands = self.expressions(sides)
            return Op(sign.replace("/", "//"), operands) if is_whole else call(_DIVISIONS[sign], *operands)
        return Op(_OPERATORS.get(sign, sign), self.expressions(sides))

    def stmt_assignment_expression(self, node: Node) -> Body:
        target, value = self.expression(field(node, "left")), self.expression(field(node, "right"))
        if sign := child_text(node, "operator").removesuffix("="):
            value = op(sign, target, value)
        return (shape.Assign(self.span(node), target, value, declares=False),)
