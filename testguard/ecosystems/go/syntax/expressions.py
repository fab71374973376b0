"""Expressions other than calls. A pointer is the same as what it points to."""

import re

from tree_sitter import Node

from testguard.ecosystems.go.syntax import library
from testguard.ecosystems.go.syntax.kinds import Kinds
from testguard.ecosystems.go.syntax.values import as_tester, is_written_as, or_empty
from testguard.model.regex import Regex
from testguard.source import shape
from testguard.source.braces.literals import number
from testguard.source.braces.notation import FALSE, NONE, NOWHERE, TRUE, call, equal, negation, op
from testguard.source.nodes import child_text, field, parts, text
from testguard.source.shape import Attr, Const, Expr, Name

IOTA = Name("<iota>")
_ESCAPE = Regex(rb"\\(?:x([\da-fA-F]{2})|([0-7]{3})|(u[\da-fA-F]{4}|U[\da-fA-F]{8})|(.))")
_LETTERS = {b"a": b"\a", b"b": b"\b", b"f": b"\f", b"n": b"\n", b"r": b"\r", b"t": b"\t", b"v": b"\v"}
_NUMBERS = ("int", "int8", "int16", "int32", "int64", "uint", "uint8", "uint16", "uint32", "uint64", "uintptr")


class Expressions(Kinds):
    narrow_types = (*_NUMBERS, "byte", "rune", "float32")

    # Literals

    def expr_int_literal(self, node: Node) -> Expr:
        return number(re.sub(r"^0(?=[\d_])", "0o", text(node)))

    def expr_float_literal(self, node: Node) -> Expr:
        return number(text(node))

    def expr_interpreted_string_literal(self, node: Node) -> Expr:
        return Const(_ESCAPE.sub(_unescaped, (node.text or b"")[1:-1]).decode(errors="surrogateescape"))

    expr_rune_literal = expr_interpreted_string_literal

    def expr_raw_string_literal(self, node: Node) -> Expr:
        return Const(text(node)[1:-1].replace("\r", ""))

    def expr_nil(self, node: Node) -> Expr:
        return self._predeclared(node, NONE)

    def expr_true(self, node: Node) -> Expr:
        return self._predeclared(node, TRUE)

    def expr_false(self, node: Node) -> Expr:
        return self._predeclared(node, FALSE)

    def expr_iota(self, _: Node) -> Expr:
        return IOTA

    def _predeclared(self, node: Node, value: Expr) -> Expr:
        """They are no keywords, so code can give them another meaning."""
        return op("redeclared", value) if text(node) in self.packages.redeclared(self.file.folder) else value

    # Names and parts

    def expr_identifier(self, node: Node) -> Expr:
        return self.named(node)

    expr_type_identifier = expr_identifier

    def expr_selector_expression(self, node: Node) -> Expr:
        place = self.selected(node)
        return as_tester(place) if self.is_tester(node) else place

    expr_qualified_type = expr_selector_expression

    def selected(self, node: Node) -> Expr:
        if self.imported_member(node):
            return self.named(node)
        owner, *_, member = parts(node)
        return Attr(self.expression(owner), text(member))

    expr_package_identifier = expr_identifier
    expr_type_instantiation_expression = Kinds.inner

    def expr_index_expression(self, node: Node) -> Expr:
        """The first piece of a split text is what `strings.Cut` leaves before the separator."""
        whole = field(node, "operand")
        is_split = self.library_name(field(whole, "function")) == "std.strings.Split"
        if is_split and child_text(node, "index") == "0":
            return op("text before", *self.expressions(parts(field(whole, "arguments"))))
        return self.indexed(node)

    def expr_slice_expression(self, node: Node) -> Expr:
        whole, start, end = (self.expression(field(node, part)) for part in ("operand", "start", "end"))
        return whole if start is end else op("index", whole, op("slice", start, end, NONE))

    def expr_type_assertion_expression(self, node: Node) -> Expr:
        return self.expression(field(node, "operand"))

    def expr_variadic_argument(self, node: Node) -> Expr:
        return op("*", or_empty(self.inner(node)))

    def expr_func_literal(self, node: Node) -> Expr:
        return self.function(node)

    # Operators

    def expr_binary_expression(self, node: Node) -> Expr:
        if child_text(node, "operator") == "!=":
            return negation(equal(*self.expressions(parts(node))))
        return super().expr_binary_expression(node)

    def expr_unary_expression(self, node: Node) -> Expr:
        sign, operand = child_text(node, "operator"), field(node, "operand")
        value = self.expression(operand)
        match sign:
            case "&":
                return self._address(value) if self.local(operand) else value
            case "*":
                return call(library.POINTEE, value)
            case "<-":
                return call(Attr(value, library.RECEIVE))
        return value if sign == "+" else op({"!": "not", "-": "neg"}.get(sign, sign), value)

    def _address(self, variable: Expr) -> Expr:
        """From here on, the variable can change without being named."""
        before = Name("<before>")
        forgotten = op("if", is_written_as(before, "const"), op("addressed", before), before)
        steps = (shape.Assign(NOWHERE, before, variable), shape.Assign(NOWHERE, variable, forgotten, declares=False))
        return shape.Block(steps, before)


def _unescaped(found: re.Match[bytes]) -> bytes:
    if found[4]:
        return _LETTERS.get(found[4], found[4])
    if found[3]:
        return chr(min(int(found[3][1:], 16), 0x10FFFF)).encode(errors="replace")
    return bytes([int(found[1], 16) if found[1] else int(found[2], 8) % 256])
