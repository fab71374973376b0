"""Lowers Python expressions."""

from collections.abc import Callable
from itertools import pairwise
from typing import Literal

from tree_sitter import Node

from testguard.ecosystems.python.nodes import field, operands
from testguard.ecosystems.python.syntax.cleanups import registers, registration
from testguard.ecosystems.python.syntax.idioms import comparison, decoded_body, platform_test, returning
from testguard.ecosystems.python.syntax.literals import formatted, percent_formatted, string_literal, value_of
from testguard.ecosystems.python.syntax.mock_records import FIELDS, binds_record, by_field, field_of, is_record
from testguard.source import shape
from testguard.source.nodes import line_of, text
from testguard.source.shape import Attr, Call, Const, Expr, Name, Op

MODELS = "models.py"
"""The path under which TestGuard's own models are read. Only they can use `__op__` and the like."""
SELF = "<self>"

_NAMED_CONSTANTS = {"true": True, "false": False, "none": None}
_DISPLAYS = {
    **dict.fromkeys(("tuple", "expression_list", "pattern_list", "tuple_pattern"), "tuple"),
    **dict.fromkeys(("list", "list_pattern"), "list"),
    **dict.fromkeys(("list_splat", "list_splat_pattern"), "*"),
    "set": "set",
    "not_operator": "not",
    "await": "await",
}
_COLLECTORS = {"set_comprehension": "as set", "dictionary_comprehension": "as dict"}


class Expressions:
    def __init__(self, path: str) -> None:
        self.path = path
        self.hoisted: list[str] = []
        """Names that `:=` binds in the statement being lowered."""

    def span(self, node: Node) -> shape.Span:
        return shape.Span(self.path, line_of(node), text(node))

    def expression(self, node: Node) -> Expr:
        kind = node.type
        if method := _EXPRESSIONS.get(kind):
            return method(self, node)
        if kind in _NAMED_CONSTANTS:
            return Const(_NAMED_CONSTANTS[kind])
        inner = tuple(map(self.expression, operands(node)))
        if kind in _DISPLAYS:
            return Op(_DISPLAYS[kind], inner)
        if kind in ("parenthesized_expression", "as_pattern_target") and len(inner) == 1:
            return inner[0]
        return Op(kind, inner or (Const(text(node)),))  # Unknown syntax is kept whole, so an edit to it shows.

    def _name(self, node: Node) -> Expr:
        name = text(node)
        return Op("file", (Const(self.path),)) if name == "__file__" else Name(name)

    def _number(self, node: Node) -> Expr:
        source = text(node)
        if source.isdecimal() and len(source) < 20:
            return Const(int(source))  # Large tables are full of these, and `literal_eval` is slow.
        value = value_of(source)
        return Op("number", (Const(source.lower()),)) if isinstance(value, str) else Const(value)

    def _string(self, node: Node) -> Expr:
        return string_literal(node, self.expression)

    def _strings(self, node: Node) -> Expr:
        parts = tuple(map(self.expression, operands(node)))
        values = [part.value for part in parts if isinstance(part, Const)]
        if len(values) == len(parts) and all(isinstance(value, str) for value in values):
            return Const("".join(map(str, values)))
        binary = [value for value in values if isinstance(value, bytes)]
        return Const(b"".join(binary)) if binary else Op("concat", parts)

    def _attribute(self, node: Node) -> Expr:
        owner, name = self.expression(field(node, "object")), text(field(node, "attribute"))
        return field_of(owner, name) if name in FIELDS else Attr(owner, name)

    def _subscript(self, node: Node) -> Expr:
        keys = tuple(map(self.expression, node.children_by_field_name("subscript")))
        container = self.expression(field(node, "value"))
        match keys:
            case (Const(0 | 1 as position),) if type(position) is int and is_record(field(node, "value")):
                return field_of(container, FIELDS[position])
        return Op("index", (container, keys[0] if len(keys) == 1 else Op("tuple", keys)))

    def target(self, binding: Node) -> Expr:
        """Lower the left side of an assignment or a loop."""
        target = self.expression(field(binding, "left"))
        return by_field(target) if isinstance(target, Op) and binds_record(binding) else target

    def _slice(self, node: Node) -> Expr:
        bounds: list[Expr] = [Const(None)] * 3
        position = 0
        for child in node.children:
            if child.type == ":":
                position = min(position + 1, 2)
            elif not child.is_extra:
                bounds[position] = self.expression(child)
        return Op("slice", tuple(bounds))

    def _dictionary(self, node: Node) -> Expr:
        parts: list[Expr] = []
        for entry in operands(node):
            inner = list(map(self.expression, operands(entry)))
            parts += inner if entry.type == "pair" else [Op("**"), *inner[:1]]
        return Op("dict", tuple(parts))

    def _binary(self, node: Node) -> Expr:
        operator = text(field(node, "operator"))
        left, right = self.expression(field(node, "left")), self.expression(field(node, "right"))
        if operator == "%" and isinstance(left, Const) and isinstance(left.value, str):
            template = percent_formatted(left.value, right)
            if template and not (isinstance(right, Op) and right.name == "tuple"):
                return Op("assuming", (Const("searched-text"), template))  # `%` would spread a tuple.
            return template or Op("%", (left, right))
        return Op(operator, (left, right))

    def _unary(self, node: Node) -> Expr:
        operator = text(field(node, "operator"))
        return Op("neg" if operator == "-" else f"unary {operator}", (self.expression(field(node, "argument")),))

    def _comparison(self, node: Node) -> Expr:
        operators = [" ".join(text(operator).split()) for operator in node.children_by_field_name("operators")]
        sides = pairwise(map(self.expression, operands(node)))
        links = tuple(comparison(operator, *pair) for operator, pair in zip(operators, sides, strict=False))
        return links[0] if len(links) == 1 else Op("and", links)

    def _conditional(self, node: Node) -> Expr:
        then, *rest = map(self.expression, operands(node))
        return Op("if", (*rest[:1], then, *rest[1:]))

    def _walrus(self, node: Node) -> Expr:
        name = text(field(node, "name"))
        self.hoisted.append(name)  # The block has a scope of its own, which the name must outlive.
        assignment = shape.Assign(self.span(node), Name(name), self.expression(field(node, "value")), declares=False)
        return shape.Block((assignment,), Name(name))

    def _yield(self, node: Node) -> Expr:
        inner = tuple(map(self.expression, operands(node)))
        if not any(child.type == "from" for child in node.children):
            return Op("yield", inner)
        at, item = self.span(node), Name("<item>")
        return shape.Block((shape.For(at, item, inner[0], (shape.Do(at, Op("yield", (item,))),)),))

    def _lambda(self, node: Node) -> Expr:
        return returning(self.span(node), self.parameters(node), self.expression(field(node, "body")))

    def _comprehension(self, node: Node) -> Expr:
        """Spell it with `map` and `filter`, from the innermost loop outwards."""
        element, *clauses = operands(node)
        result = self.expression(element)
        if element.type == "pair" and isinstance(result, Op):
            result = Op("tuple", result.args)
        conditions: list[Expr] = []
        is_innermost = True
        for clause in reversed(clauses):
            if clause.type == "if_clause":
                conditions += map(self.expression, operands(clause))
                continue
            parameters = (shape.Parameter(self.target(clause)),)
            items = self.expression(field(clause, "right"))
            while conditions:
                items = Op("filter", (returning(self.span(clause), parameters, conditions.pop()), items))
            mapped = Op("map", (returning(self.span(node), parameters, result), items))
            result = mapped if is_innermost else Op("flatten", (mapped,))
            is_innermost = False
        return Op(_COLLECTORS[node.type], (result,)) if node.type in _COLLECTORS else result

    def _call(self, node: Node) -> Expr:
        callee = self.expression(field(node, "function"))
        args, keywords = self.arguments(field(node, "arguments"))
        if callee == Name("super"):
            return Op("super", (Name(SELF),))
        if callee == Name("__op__") and self.path == MODELS and isinstance(args[0], Const):
            return Op(str(args[0].value), args[1:])
        if isinstance(callee, Attr) and callee.name == "format" and isinstance(template := callee.of, Const):
            return formatted(str(template.value), args, dict(keywords)) or Call(callee, args, keywords)
        if isinstance(callee, Attr) and callee.name == "startswith" and len(args) == 1:
            return platform_test(callee.of, args[0]) or Call(callee, args, keywords)
        call = Call(callee, args, keywords)
        if body := decoded_body(call):
            return body
        return registration(self.span(node), call) if registers(call) else call

    def arguments(self, node: Node) -> tuple[tuple[Expr, ...], tuple[tuple[str, Expr], ...]]:
        args, keywords = [], []
        for argument in operands(node) if node.type == "argument_list" else [node]:
            if argument.type == "keyword_argument":
                keywords.append((text(field(argument, "name")), self.expression(field(argument, "value"))))
            elif argument.type == "dictionary_splat":
                keywords += [("**", self.expression(inner)) for inner in operands(argument)]
            else:
                args.append(self.expression(argument))
        return tuple(args), tuple(keywords)

    def parameters(self, function: Node) -> tuple[shape.Parameter, ...]:
        parameters: list[shape.Parameter] = []
        kind: Literal["plain", "keyword"] = "plain"
        listed = function.child_by_field_name("parameters")
        for child in operands(listed) if listed else ():
            inner = operands(child)[0] if child.type == "typed_parameter" else child
            name = Name(text(inner.child_by_field_name("name") or inner).lstrip("*"))
            default = inner.child_by_field_name("value")
            if inner.type == "dictionary_splat_pattern":
                parameters.append(shape.Parameter(name, kind="keywords"))
            elif inner.type == "list_splat_pattern":
                parameters.append(shape.Parameter(name, kind="rest"))
            elif not inner.type.endswith("_separator"):
                parameters.append(shape.Parameter(name, self.expression(default) if default else None, kind))
            if inner.type in ("list_splat_pattern", "keyword_separator"):
                kind = "keyword"
        return tuple(parameters)


_EXPRESSIONS: dict[str, Callable[[Expressions, Node], Expr]] = {
    "identifier": Expressions._name,
    "integer": Expressions._number,
    "float": Expressions._number,
    "string": Expressions._string,
    "concatenated_string": Expressions._strings,
    "attribute": Expressions._attribute,
    "subscript": Expressions._subscript,
    "slice": Expressions._slice,
    "dictionary": Expressions._dictionary,
    "binary_operator": Expressions._binary,
    "boolean_operator": Expressions._binary,
    "unary_operator": Expressions._unary,
    "comparison_operator": Expressions._comparison,
    "conditional_expression": Expressions._conditional,
    "named_expression": Expressions._walrus,
    "yield": Expressions._yield,
    "lambda": Expressions._lambda,
    "call": Expressions._call,
    **dict.fromkeys(("list_comprehension", "generator_expression", *_COLLECTORS), Expressions._comprehension),
}
