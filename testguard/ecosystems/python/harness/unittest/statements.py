"""Python code as a flat list of statements, each with the conditions that it runs under."""

from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from testguard.ecosystems.python.nodes import DEFINITIONS, IMPORTS, operands
from testguard.source.nodes import descendants, is_prose, normalised, text

_MAIN_GUARD = "if __name__ == '__main__' :"


class Statement(NamedTuple):
    node: Node
    guards: tuple[str, ...]
    """The headers of the conditions, loops and handlers around it."""
    is_header: bool = False
    """Whether the node is only what a compound statement evaluates first."""


def flattened(block: Node, guards: tuple[str, ...] = ()) -> Iterator[Statement]:
    """A definition counts as one statement. Imports are left out."""
    for node in operands(block):
        if is_prose(node) or node.type in ("pass_statement", *IMPORTS) or _only_imports(node) or _raises_again(node):
            continue
        if node.type in DEFINITIONS or not any(map(_is_branch, node.children)):
            yield Statement(node, guards)
        else:
            yield from _branches(node, guards)


def _branches(node: Node, guards: tuple[str, ...]) -> Iterator[Statement]:
    """Each branch is under its own header and those before it. The body of a `try` is under what can swallow."""
    headers = [] if node.type in ("try_statement", "with_statement") else [_header(node)]
    headers += [_header(part) for part in operands(node) if _swallows(part)]
    for part in operands(node):
        if not _is_branch(part):
            yield Statement(part, guards, is_header=True)
        elif part.type == "block":
            yield from flattened(part, (*guards, *(header for header in headers if header != _MAIN_GUARD)))
        elif part.type == "finally_clause":
            yield from flattened(operands(part)[-1], guards)
        else:
            yield from _branches(part, (*guards, *headers))
            headers.append(_header(part))


def _is_branch(node: Node) -> bool:
    return node.type == "block" or (node.type.endswith("_clause") and any(map(_is_branch, node.children)))


def _header(node: Node) -> str:
    return " ".join(normalised(part) for part in node.children if not (_is_branch(part) or is_prose(part)))


def _swallows(clause: Node) -> bool:
    return clause.type.startswith("except") and not _raises_again(operands(operands(clause)[-1])[-1])


def _raises_again(node: Node) -> bool:
    handler = node.parent and node.parent.parent
    if node.type != "raise_statement" or handler is None or handler.type != "except_clause":
        return False
    return not operands(node) or _header(handler).endswith(f" as {text(node).removeprefix('raise').strip()} :")


def _only_imports(node: Node) -> bool:
    """`try: import x`, with handlers that only explain why it failed."""
    if node.type != "try_statement" or "Exit" in text(node):
        return False
    inner = (each for block in descendants(node, "block") for each in operands(block))
    return all(each.type in ("raise_statement", "try_statement", *IMPORTS) for each in inner)
