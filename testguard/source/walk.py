"""Small questions about the shape that need no evaluation. Those about a syntax tree are in `nodes`."""

import dataclasses
from collections.abc import Iterator

from testguard.source import shape


def children(node: object) -> list[object]:
    if isinstance(node, shape.Function):
        return list(node.body())
    if type(node) is tuple:
        return list(node)
    if dataclasses.is_dataclass(node):
        return [getattr(node, field.name) for field in dataclasses.fields(node)]
    return []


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
