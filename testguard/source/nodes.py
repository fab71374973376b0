"""Finding things in a syntax tree, and spelling code without its layout, so that a formatter run changes nothing."""

from collections.abc import Iterator

from tree_sitter import Node

STRINGS = frozenset({"string", "string_literal", "raw_string_literal"})
_PUNCTUATION = frozenset({",", ";", "(", ")"})
_IGNORED = frozenset({"comment", "line_comment", "block_comment", "type_annotation", "line_continuation"})
# Written parentheses are dropped, so these get their own: `(a or b) and c` must differ from `a or (b and c)`.
_BRACKETED = frozenset(
    {"block", "binary_expression", "binary_operator", "boolean_operator", "not_operator", "arguments", "argument_list"}
)


def text(node: Node) -> str:
    """Bytes that are not UTF-8 stay distinct, as they are to a compiler that was told of another encoding."""
    return (node.text or b"").decode(errors="backslashreplace")


def descendants(node: Node, *types: str) -> Iterator[Node]:
    """The node and all below it, in source order; only those of `types` if any are given."""
    pending = [node]
    while pending:
        current = pending.pop()
        if not types or current.type in types:
            yield current
        pending += reversed(current.named_children)


def enclosing(node: Node, *types: str) -> Node | None:
    parent = node.parent
    while parent is not None and parent.type not in types:
        parent = parent.parent
    return parent


def child_text(node: Node, field: str) -> str:
    child = node.child_by_field_name(field)
    return text(child) if child else ""


def line_of(node: Node) -> int:
    return node.start_point[0] + 1


def string_value(node: Node) -> str:
    parts = [part for part in node.named_children if part.type not in ("string_start", "string_end")]
    return "".join(map(text, parts)).replace("\\'", "'").replace('\\"', '"').replace("\\\\", "\\")


def is_prose(node: Node) -> bool:
    """A comment, a docstring or a directive such as "use strict"."""
    return node.type in _IGNORED or (
        node.type == "expression_statement" and [child.type for child in node.named_children] == ["string"]
    )


def normalised(node: Node) -> str:
    """Spell code without comments, types, quote style or optional punctuation."""
    tokens: list[str] = []
    pending: list[Node | str] = [node]
    while pending:
        current = pending.pop()
        if isinstance(current, str):
            tokens.append(current)
        elif is_prose(current) or current.type in _PUNCTUATION or _is_python_annotation(current):
            continue
        elif current.type in STRINGS:
            tokens.append(repr(string_value(current)))
        elif not current.children:
            tokens.append(text(current))
        elif current.type in _BRACKETED:
            pending += [")", *reversed(current.children), "("]
        else:
            pending += reversed(current.children)
    return " ".join(tokens)


def _is_python_annotation(node: Node) -> bool:
    following = node.next_sibling if node.type in (":", "->") else node
    return following is not None and following.type == "type" and following.is_named
