"""Small questions about the shape that need no evaluation. Those about a syntax tree are in `nodes`."""

import dataclasses
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache

from testguard.source import shape

LOOSE = ""
"""Stands for the statements of a module that bind no name."""


def children(node: object) -> list[object]:
    if isinstance(node, shape.Function):
        return list(node.body())
    if type(node) is tuple:
        return list(node)
    kind: type = type(node)
    return [getattr(node, name) for name in _field_names(kind)]


@cache
def _field_names(kind: type) -> list[str]:
    return [field.name for field in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else []


def bindings(body: shape.Body) -> Iterator[tuple[str, shape.Assign | shape.Define]]:
    """Yield the names that a module or class binds, conditionally or not. The last of a name is the one to take."""
    for statement in body:
        if isinstance(statement, shape.Define):
            yield statement.name, statement
        elif isinstance(statement, shape.Assign) and isinstance(statement.target, shape.Name):
            yield statement.target.name, statement
        elif isinstance(statement, shape.If):
            yield from bindings(statement.otherwise + statement.then)
        elif isinstance(statement, shape.Try):
            fallbacks = tuple(inner for handler in statement.handlers for inner in handler.body)
            yield from bindings(fallbacks + statement.body + statement.otherwise)


def definitions(body: Iterable[shape.Statement]) -> dict[str, list[shape.Statement]]:
    """Group statements by the name that they bind unconditionally, or else under `LOOSE`."""
    found: dict[str, list[shape.Statement]] = defaultdict(list)
    for statement in body:
        if isinstance(statement, shape.Define):
            found[statement.name].append(statement)
        elif isinstance(statement, shape.Assign) and isinstance(statement.target, shape.Name):
            found[statement.target.name].append(statement)
        else:
            found[LOOSE].append(statement)
    return found


def imports_library(statement: shape.Statement) -> bool:
    value = getattr(statement, "value", None)
    return isinstance(value.of if isinstance(value, shape.Attr) else value, shape.External)


def is_bound_call(statement: shape.Statement, functions: Iterable[str]) -> bool:
    """Say whether an assignment starts by calling one of these functions or methods, going by their last names."""
    if not isinstance(statement, shape.Assign) or not isinstance(statement.value, shape.Call):
        return False
    names = "|".join(re.escape(name.rpartition(".")[2]) for name in functions)
    return bool(re.match(rf"[^\n]*\b({names})\(", statement.at.text))


def root_name(node: shape.Expr) -> str | None:
    """Return the `a` of `a.b[c].d()`."""
    while not isinstance(node, shape.Name):
        if isinstance(node, shape.Attr):
            node = node.of
        elif isinstance(node, shape.Call):
            node = node.callee
        elif isinstance(node, shape.Op) and node.args:
            node = node.args[0]
        else:
            return None
    return node.name


def dotted(node: shape.Expr) -> str:
    """Spell `a.b.c`, with nothing for a part that is not a name."""
    if isinstance(node, shape.Attr):
        return f"{dotted(node.of)}.{node.name}"
    return node.name if isinstance(node, shape.Name | shape.External) else ""
