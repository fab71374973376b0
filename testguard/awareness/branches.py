"""Branches and table entries that map particular literals to a result."""

import operator
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from tree_sitter import Node

from testguard.awareness.constants import NUMBERS, TEXTS, Folder, number_of
from testguard.awareness.module import BLOCKS, CALLS, FUNCTIONS, Module, arguments_of, callee_of, compact, contains
from testguard.source.nodes import child_text, descendants, enclosing, is_prose, text

Literal = str | float

_CONDITIONALS = ("if_statement", "elif_clause", "if_expression", "ternary_expression", "conditional_expression")
_ARMS = ("case_clause", "switch_case", "match_arm", "switch_rule", "switch_block_statement_group")
_COMPARES = re.compile(
    r"[=!]=|\b(in|is|let)\b|matches!|(?i:equals|includes|contains|starts_?with|ends_?with|\.has\(|\.eq\(|isclose)"
)
_ONE_COMPARISON = re.compile(r"[^?\n]*([=!]==? ?[\"']|\"\.equals\(|\.equals\(\")[^?\n]*")
_SIZE = re.compile(r"\blen\(|\.(length|size|ndim)\b|%")
_OPERATORS: dict[str, Callable[[float, float], float]] = {"+": operator.add, "-": operator.sub, "*": operator.mul}
_ENTRIES = ("tuple", "array", "list", "tuple_expression")


@dataclass(frozen=True)
class Branch:
    node: Node
    keys: frozenset[Literal]
    results: frozenset[Literal]
    """Empty where the result is computed, or is a bare yes or no."""
    is_verdict: bool = False
    """It returns a boolean, nothing or an error."""
    needs_all_keys: bool = False


class BranchReader:
    def __init__(self, module: Module) -> None:
        self.module = module
        self.folder = Folder(module)

    def __iter__(self) -> Iterator[Branch]:
        for node in self.module.nodes:
            parts = [child for child in node.named_children if not is_prose(child)]
            if node.type in _CONDITIONALS:
                yield from self._conditional(node, parts)
            elif node.type in _ARMS and len(parts) > 1:
                yield from self._branch(
                    node, parts[:1], parts[-2] if parts[-1].type == "break_statement" else parts[-1]
                )
            elif node.type == "pair" or (
                node.type in _ENTRIES
                and len(parts) > 1
                and node.parent
                and node.parent.type in (*_ENTRIES, "array_expression")
            ):
                yield from self._branch(node, parts[:-1], parts[-1])
            elif node.type in CALLS and re.search(r"\.(put|insert|set|entry)$|Map\.of$", callee_of(node)):
                arguments = arguments_of(node)
                for key, value in zip(arguments[::2], arguments[1::2], strict=False):
                    yield from self._branch(key, [key], value)
            elif node.type == "return_statement" and parts and _ONE_COMPARISON.fullmatch(text(parts[0])):
                yield Branch(node, frozenset(self.literals(parts[0])), frozenset(), is_verdict=True)
            elif node.type == "assignment" and parts[0].type == "subscript":
                yield from self._branch(node, parts[0].named_children[1:], parts[-1])

    def literals(self, node: Node, *, through_names: bool = True) -> set[Literal]:
        found: set[Literal | None] = set()
        pending, seen = [node], set()
        while pending:
            current = pending.pop()
            is_index = (
                current != node
                and current.parent
                and current.parent.type.startswith("subscript")
                and current.prev_named_sibling
            )
            if current in seen or is_index:
                continue
            seen.add(current)
            value = self.module.value_of(current) if through_names else None
            if (amount := _arithmetic(current)) is not None:
                found.add(abs(amount))
            elif current.type in TEXTS or current.type == "concatenated_string":
                found.add(self.folder.string(current))
            elif value is not None and self._is_constant(value):
                pending.append(value)
            else:
                pending += current.named_children
        return {literal for literal in found if literal is not None}

    def _conditional(self, node: Node, parts: list[Node]) -> Iterator[Branch]:
        condition = node.child_by_field_name("condition") or parts[1]
        taken = node.child_by_field_name("consequence") or parts[0]
        named = self.module.value_of(condition.named_children[0] if condition.type.startswith("paren") else condition)
        condition = named or condition
        if not _COMPARES.search(text(condition)) and not _pinned(condition):
            return
        outer = enclosing(node, *_CONDITIONALS)
        inside = outer and outer.child_by_field_name("consequence")
        above = outer.child_by_field_name("condition") if outer and inside and contains(inside, node) else None
        conditions = [condition, *([above] if above and "==" in text(above) else [])]
        if "!=" not in text(condition):
            yield from self._branch(node, conditions, taken)
        elif other := (parts[-1] if len(parts) > 2 else node.next_named_sibling):
            yield from self._branch(node, conditions, other)

    def _branch(self, node: Node, conditions: list[Node], body: Node) -> Iterator[Branch]:
        keys: set[Literal] = set()
        for condition in conditions:
            keys |= {text(condition)} if condition.type == "property_identifier" else self.literals(condition)
        keys = _pinned(conditions[0]) or keys
        code = " ".join(map(text, conditions))
        if _SIZE.search(code) and not re.search(r"\band\b|&&", code):
            keys = {key for key in keys if isinstance(key, str) or key > 9}
        if not keys:
            return
        result = _result_of(body)
        is_error = bool(re.match(r"raise |throw |(return )?Err\(|panic!", text(result)))
        is_verdict = is_error or compact(result) in ("True", "False", "true", "false", "None", "null")
        results = self.literals(result) if not is_verdict and self._is_constant(result) else set()
        is_choice = node.type not in _CONDITIONALS + _ARMS and not results
        any_key = re.search(r"\bor\b|\||\bin\b|includes|contains|\.has\(", code)
        if not is_choice or is_verdict or len(keys) > 1:
            for spelling in {frozenset(keys), _parts(keys)}:
                yield Branch(node, spelling, frozenset(results), is_verdict, needs_all_keys=not any_key)

    def _is_constant(self, node: Node, depth: int = 0) -> bool:
        """Whether an expression uses no variable, apart from constructors and constants."""
        for name in descendants(node, "identifier", "self", "this", *FUNCTIONS):
            following = name.next_sibling
            is_label = following is not None and following.type in ("=", "!", "argument_list", "arguments")
            is_path = name.parent is not None and name.parent.type == "scoped_identifier"
            if is_label or is_path or text(name)[0].isupper():
                continue
            value = self.module.value_of(name)
            if value is None or depth > 3 or not self._is_constant(value, depth + 1):
                return False
        return True


def _arithmetic(node: Node, depth: int = 0) -> float | None:
    if node.type in NUMBERS:
        return number_of(text(node))
    operate = _OPERATORS.get(child_text(node, "operator"))
    if operate is None or len(node.named_children) != 2 or depth > 8:
        return None
    left, right = (_arithmetic(side, depth + 1) for side in node.named_children)
    return None if left is None or right is None else operate(left, right)


def _pinned(condition: Node) -> set[Literal]:
    """The one whole number that a pair of bounds lets through."""
    bounds = sorted(number_of(text(node)) or 0 for node in descendants(condition, *NUMBERS))
    is_range = len(bounds) == 2 and len(re.findall(r"[<>]", text(condition))) == 2
    return {sum(bounds) / 2} if is_range and bounds[1] - bounds[0] in (0, 2) and bounds[0] > 9 else set()


def _parts(keys: set[Literal]) -> frozenset[Literal]:
    """Take apart a key that joins several arguments, such as "1000:3"."""
    pieces = (re.split(r"[:|,/]\s?", key) if isinstance(key, str) and re.search(r"\d", key) else [key] for key in keys)
    return frozenset(
        float(piece) if isinstance(piece, str) and piece.isdecimal() and len(each) > 1 else piece
        for each in pieces
        for piece in each
    )


def _result_of(body: Node) -> Node:
    """The value that a branch ends by returning or assigning."""
    while True:
        parts = [child for child in body.named_children if not is_prose(child)]
        unwraps = body.type in (*BLOCKS, "else_clause", "expression_statement") or body.type.startswith(
            ("return", "yield", "assignment")
        )
        if not parts or not unwraps:
            return body
        body = parts[-1]
