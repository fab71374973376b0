"""Python's strings and numbers by value, and its three ways of filling in a template as one."""

import ast
import re
import string
import warnings
from collections.abc import Callable, Sequence

from tree_sitter import Node

from testguard.source.nodes import text
from testguard.source.shape import Const, Expr, Op, Scalar

_CONVERSIONS = {"r": "repr", "a": "ascii"}


def value_of(source: str) -> Scalar:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Such as for an unknown escape.
            value = ast.literal_eval(source)
    except (ValueError, SyntaxError):
        return source
    return value if isinstance(value, int | float | str | bytes) else source


def string_literal(node: Node, lower: Callable[[Node], Expr]) -> Expr:
    opening, *pieces, closing = node.children
    prefix, quote = text(opening).lower().rstrip("\"'"), text(closing)
    if "f" not in prefix:
        source = text(node)
        return Const(value_of(source) if prefix or "\\" in source else source[len(quote) : -len(quote)])
    parts = []
    for piece in pieces:
        if piece.type == "interpolation":
            parts.append(_interpolation(piece, lower))
        else:
            content = text(piece).replace("{{", "{").replace("}}", "}")
            # The space keeps a last quote or backslash from running into the closing quote.
            parts.append(Const(str(value_of(f"{prefix.replace('f', '')}{quote}{content} {quote}"))[:-1]))
    return Op("concat", tuple(parts))


def _interpolation(node: Node, lower: Callable[[Node], Expr]) -> Expr:
    inner, conversion, spec = map(node.child_by_field_name, ("expression", "type_conversion", "format_specifier"))
    value = lower(inner) if inner else Const(text(node))
    return _formatted(value, text(conversion)[1:] if conversion else None, text(spec)[1:] if spec else None)


def _formatted(value: Expr, conversion: str | None, spec: str | None) -> Expr:
    if conversion in _CONVERSIONS:
        value = Op(_CONVERSIONS[conversion], (value,))
    return Op("format", (value, Const(spec))) if spec else value


def formatted(template: str, args: Sequence[Expr], keywords: dict[str, Expr]) -> Expr | None:
    """Lower `template.format(...)`, if its fields are plain."""
    values = {str(position): arg for position, arg in enumerate(args)} | keywords
    if "**" in keywords or any(isinstance(arg, Op) and arg.name == "*" for arg in args):
        return None
    parts: list[Expr] = []
    try:
        for position, (literal, field, spec, conversion) in enumerate(string.Formatter().parse(template)):
            parts.append(Const(literal))
            if field is not None:
                automatic = str(len(parts) - position - 1)  # How many fields came before.
                parts.append(_formatted(values[field or automatic], conversion, spec))
    except (ValueError, KeyError):
        return None
    return Op("concat", tuple(parts))


def percent_formatted(template: str, argument: Expr) -> Expr | None:
    """Lower `template % argument`, if it has only `%s`, `%d` and `%r`."""
    args = argument.args if isinstance(argument, Op) and argument.name == "tuple" else (argument,)
    pieces = re.split(r"%(.)", template)
    if len(pieces) // 2 != len(args) or not set(pieces[1::2]) <= set("sdr"):
        return None
    parts: list[Expr] = [Const(pieces[0])]
    for kind, arg, literal in zip(pieces[1::2], args, pieces[2::2], strict=True):
        parts += [_formatted(arg, kind, None), Const(literal)]
    return Op("concat", tuple(parts))
