"""The exact values that a condition singles out."""

import re
from itertools import islice, product
from typing import NamedTuple

from tree_sitter import Node

from testguard.adapters.product_file import ProductFile, arguments_of, callee_of, parts_of
from testguard.awareness.constants import receiver_of
from testguard.awareness.pool import words
from testguard.awareness.rote.values import Table, Value, literal, split, tokens_of, value_of
from testguard.model.regex import Regex
from testguard.source.nodes import text, tokens

_EQUALS = Regex(r"eq|(deepE|e)quals?|equalsIgnoreCase|is(DeepStrict)?Equal|isclose")
_CONTAINS = Regex(r"includes|has|contains(_?[kK]ey)?")
MOST_CASES = 200
_MAX_DEPTH = 40


class Key(NamedTuple):
    subject: str
    """The code that is compared with the value."""
    value: Value


Case = tuple[Key, ...]
"""Keys that all hold. With none, it stands for a condition that singles out nothing."""


def cases(file: ProductFile, node: Node, truth: bool = True, depth: int = 0) -> list[Case]:
    """List the ways in which a condition can be true, or false."""
    if depth > _MAX_DEPTH:
        return [()]
    node, depth = file.value_of(node) or node, depth + 1
    parts = parts_of(node)
    operator = " ".join(text(token) for token in tokens(node) if not token.is_named)
    if len(parts) == 1 and operator in ("( )", "not", "!"):
        return cases(file, parts[0], truth == (operator == "( )"), depth)
    if node.type in file.calls and len(arguments_of(node)) == 1 and re.fullmatch(words().conversions, callee_of(node)):
        return cases(file, arguments_of(node)[0], truth, depth)
    if len(parts) == 2 and operator in ("and", "&&", "or", "||"):
        left, right = (cases(file, part, truth, depth) for part in parts)
        return both(left, right) if truth == (operator in ("and", "&&")) else left + right
    is_negated = operator in ("!=", "!==", "not in")
    found = _compared(file, node, operator) if truth != is_negated else []
    return found or [()]


def both(left: list[Case], right: list[Case]) -> list[Case]:
    return [one + other for one, other in islice(product(left, right), MOST_CASES)]


def arm_cases(file: ProductFile, arm: Node) -> list[Case]:
    if not (subjects := subjects_of(arm)):  # Then the arm has a condition of its own.
        return [case for condition in parts_of(arm)[:1] for case in cases(file, file.unwrapped(condition))]
    pattern = split(tokens_of(text(arm).removeprefix("case")), ":", "=>", "->", "if")[0]
    return _pattern_cases(", ".join(map(text, subjects)), pattern)


def subjects_of(arm: Node) -> list[Node]:
    """What the switch around an arm looks at. Most grammars have a body between the two."""
    holder = arm.parent
    switch = holder.parent if holder and not holder.type.endswith("switch_statement") else holder
    fields = (switch.children_by_field_name(name) for name in ("subject", "value", "condition")) if switch else ()
    return [node for nodes in fields for node in nodes if node.is_named]


def collection_of(file: ProductFile, node: Node | None) -> tuple[Value, ...]:
    """The items of a literal, also behind a name."""
    value = literal(text(definition_of(file, node))) if node else None
    return value if isinstance(value, tuple) else ()


def definition_of(file: ProductFile, node: Node) -> Node:
    """A class's table may be reached through `self` or the name of the class."""
    is_member = re.fullmatch(r"\w+(\.|::)\w+", text(node)) and node.named_children
    return file.value_of(node.named_children[-1] if is_member else node) or node


def _compared(file: ProductFile, node: Node, operator: str) -> list[Case]:
    parts = parts_of(node)
    if matched := file.pattern_test(node):
        return _pattern_cases(matched[0], split(tokens_of(matched[1]), "if")[0])
    if len(parts) == 2 and operator in ("==", "===", "!=", "!=="):
        return _equal(file, *parts)
    if len(parts) == 2 and operator in ("in", "not in"):
        return _member(file, *parts)
    if node.type not in file.calls:
        return []
    method = callee_of(node).rpartition(".")[2]
    operands = [operand for operand in (receiver_of(node), *arguments_of(node)) if operand]
    if len(operands) > 1 and _EQUALS.fullmatch(method):
        return _equal(file, *operands[-2:])
    return _member(file, operands[1], operands[0]) if len(operands) == 2 and _CONTAINS.fullmatch(method) else []


def _equal(file: ProductFile, left: Node, right: Node) -> list[Case]:
    """A single value that has a name, such as `NOT_FOUND`, means something in the domain, and is not followed."""
    for subject, other in ((left, right), (right, left)):
        value = literal(text(other))
        if value is None and not collection_of(file, subject):
            value = collection_of(file, other) or None
        if value is not None:
            return [(Key(text(subject), value),)]
    return []


def _member(file: ProductFile, subject: Node, collection: Node) -> list[Case]:
    items = collection_of(file, collection)
    values = [key for key, _ in items] if isinstance(items, Table) else items
    return [(Key(text(subject), value),) for value in values[:MOST_CASES]]


def _pattern_cases(subject: str, pattern: list[str]) -> list[Case]:
    # Commas part the items of a tuple if the subject is one, and otherwise alternatives.
    pieces = [["(", *piece, ")"] for piece in split(pattern, "|")] if "," in subject else split(pattern, "|", ",")
    return [(Key(subject, value),) for value in map(value_of, pieces) if value is not None]
