"""Finding things in a syntax tree, and spelling code without its layout, so that a formatter run changes nothing."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import lru_cache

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


def parts(node: Node | None) -> list[Node]:
    """List the named children, without comments."""
    return [child for child in node.named_children if not child.type.endswith("comment")] if node else []


def tokens(node: Node | None) -> list[Node]:
    """List the children, named or not, without comments."""
    return [child for child in node.children if not child.type.endswith("comment")] if node else []


def field(node: Node | None, name: str) -> Node | None:
    return node.child_by_field_name(name) if node else None


def child_text(node: Node | None, name: str) -> str:
    """Return the text of a field, or nothing."""
    child = field(node, name)
    return text(child) if child else ""


def child_of(node: Node | None, *types: str) -> Node | None:
    return next((child for child in node.children if child.type in types), None) if node else None


def outer_nodes(node: Node) -> Iterator[Node]:
    current = node.parent
    while current is not None:
        yield current
        current = current.parent


def text_before(node: Node, end: Node | None) -> str:
    """Return a node's text up to one of its descendants: the header of a loop, a class or a group."""
    return (node.text or b"")[: end.start_byte - node.start_byte if end else None].decode(errors="replace")


def enclosing(node: Node, *types: str) -> Node | None:
    return next((outer for outer in outer_nodes(node) if outer.type in types), None)


def descendants(node: Node, *types: str) -> Iterator[Node]:
    """The node and all below it, in source order; only those of `types` if any are given."""
    if node.parent is not None:
        return (each for each in walk(node) if each.type in types) if types else walk(node)
    nodes, places = _whole_file(node)
    if not types:
        return iter(nodes)
    return (nodes[place] for place in sorted(place for kind in set(types) for place in places.get(kind, ())))


@lru_cache(maxsize=2)  # Each check searches the two versions of a file anew.
def _whole_file(root: Node) -> tuple[list[Node], dict[str, list[int]]]:
    """List all nodes, and where in that list those of each type are."""
    nodes, places = list(walk(root)), defaultdict(list)
    for place, node in enumerate(nodes):
        places[node.type].append(place)
    return nodes, places


def walk(node: Node, enters: Callable[[Node], bool] | None = None) -> Iterator[Node]:
    """In source order. A node that `enters` turns down is left out with all below it."""
    pending = [node]
    while pending:
        current = pending.pop()
        if enters is None or enters(current):
            yield current
            pending += reversed(current.named_children)


def line_of(node: Node) -> int:
    return node.start_point[0] + 1


def string_value(node: Node) -> str:
    pieces = [part for part in node.named_children if part.type not in ("string_start", "string_end")]
    return "".join(map(text, pieces)).replace("\\'", "'").replace('\\"', '"').replace("\\\\", "\\")


def is_prose(node: Node) -> bool:
    """A comment, a docstring or a directive such as "use strict"."""
    return node.type in _IGNORED or (
        node.type == "expression_statement" and [child.type for child in node.named_children] == ["string"]
    )


def normalised(node: Node) -> str:
    """Spell code without comments, types, quote style or optional punctuation."""
    spelled: list[str] = []
    pending: list[Node | str] = [node]
    while pending:
        current = pending.pop()
        if isinstance(current, str):
            spelled.append(current)
        elif is_prose(current) or current.type in _PUNCTUATION or _is_annotation(current):
            continue
        elif current.type in STRINGS:
            spelled.append(repr(string_value(current)))
        elif not current.children:
            spelled.append(text(current))
        elif current.type in _BRACKETED:
            pending += [")", *reversed(current.children), "("]
        else:
            pending += reversed(current.children)
    return " ".join(spelled)


def _is_annotation(node: Node) -> bool:
    following = node.next_sibling if node.type in (":", "->") else node
    return following is not None and following.type == "type" and following.is_named
