"""Branches and table entries that map particular literals to a result. `special_cases` looks for them in the tests."""

import operator
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from tree_sitter import Node

from testguard.adapters.product_file import ProductFile, arguments_of, callee_of, contains, parts_of
from testguard.awareness.constants import Constants, number_of
from testguard.awareness.pool import words
from testguard.model.regex import Regex
from testguard.source.nodes import child_text, descendants, enclosing, text

Literal = str | float

_COMPARES = r"[=!]=|\b(in|is)\b|(?i:equals|includes|contains|starts_?with|ends_?with|\.has\(|\.eq\(|isclose)"
_COMPARES_TO_TEXT = Regex(r"[^?\n]*([=!]==? ?[\"']|\"\.equals\(|\.equals\(\")[^?\n]*")
_ALTERNATIVES = Regex(r"\bor\b|\||\bin\b|includes|contains|\.has\(")
_SIZE = Regex(r"\blen\(|\.(length|size|ndim)\b|%")
_OPERATORS: dict[str, Callable[[float, float], float]] = {"+": operator.add, "-": operator.sub, "*": operator.mul}
_SMALL = 9
"""Up to here, a length, a remainder or a bound is everyday logic."""


class Branch(NamedTuple):
    node: Node
    keys: frozenset[Literal]
    results: frozenset[Literal]
    """Empty where the result is computed, or is a bare yes or no."""
    is_verdict: bool = False
    """It returns a boolean, nothing or an error."""
    needs_all_keys: bool = False


class BranchReader:
    def __init__(self, file: ProductFile) -> None:
        self.file = file
        self.constants = Constants(file)

    def __iter__(self) -> Iterator[Branch]:
        file = self.file
        for node in file.nodes:
            parts = parts_of(node)
            if node.type in file.conditionals:
                yield from self._conditional(node, parts)
            elif node.type in file.arms and len(parts) > 1:
                body = parts[-2] if parts[-1].type == "break_statement" else parts[-1]
                yield from self._branch(node, parts[:1], body)
            elif node.type == "pair" or (len(parts) > 1 and self._is_row(node)):
                yield from self._branch(node, parts[:-1], parts[-1])
            elif node.type in file.calls and re.search(f"{words().tables}$", callee_of(node)):
                arguments = arguments_of(node)
                for key, value in zip(arguments[::2], arguments[1::2], strict=False):
                    yield from self._branch(key, [key], value)
            elif node.type == "return_statement" and parts and _COMPARES_TO_TEXT.fullmatch(text(parts[0])):
                yield Branch(node, frozenset(self.literals(parts[0])), frozenset(), is_verdict=True)
            elif node.type in file.bindings and parts[0].type == "subscript":  # `table[key] = value`
                yield from self._branch(node, parts[0].named_children[1:], parts[-1])

    def literals(self, node: Node, *, through_names: bool = True) -> set[Literal]:
        """Numbers lose their sign, as they do where the tests are read. An index is no input, and is left out."""
        found: set[Literal | None] = set()
        pending, seen = [node], set()
        while pending:
            current = pending.pop()
            in_subscript = current != node and current.parent and current.parent.type.startswith("subscript")
            if current in seen or (in_subscript and current.prev_named_sibling):
                continue
            seen.add(current)
            value = self.file.value_of(current) if through_names else None
            if (amount := self._arithmetic(current)) is not None:
                found.add(abs(amount))
            elif current.type in self.file.strings or current.type == "concatenated_string":
                found.add(self.constants.string(current))
            elif value is not None and self._is_constant(value):
                pending.append(value)
            else:
                pending += current.named_children
        return {literal for literal in found if literal is not None}

    def _is_row(self, node: Node) -> bool:
        rows = self.file.rows
        return node.type in rows and node.parent is not None and node.parent.type in rows + self.file.lists

    def _conditional(self, node: Node, parts: list[Node]) -> Iterator[Branch]:
        # `a if condition else b` has no fields.
        condition = node.child_by_field_name("condition") or parts[1]
        taken = node.child_by_field_name("consequence") or parts[0]
        named = self.file.value_of(condition.named_children[0] if condition.type.startswith("paren") else condition)
        condition = named or condition
        if not re.search(f"{_COMPARES}|{words().comparisons}", text(condition)) and not self._pinned(condition):
            return
        # Two nested comparisons are one with `and`.
        outer = enclosing(node, *self.file.conditionals)
        inside = outer and outer.child_by_field_name("consequence")
        above = outer.child_by_field_name("condition") if outer and inside and contains(inside, node) else None
        conditions = [condition, above] if above and "==" in text(above) else [condition]
        if "!=" not in text(condition):
            yield from self._branch(node, conditions, taken)
        elif otherwise := (parts[-1] if len(parts) > 2 else node.next_named_sibling):
            yield from self._branch(node, conditions, otherwise)

    def _branch(self, node: Node, conditions: list[Node], body: Node) -> Iterator[Branch]:
        keys: set[Literal] = set()
        for condition in conditions:
            keys |= {text(condition)} if condition.type in self.file.keys else self.literals(condition)
        keys = self._pinned(conditions[0]) or keys
        code = " ".join(map(text, conditions))
        if _SIZE.search(code) and not re.search(r"\band\b|&&", code):
            keys = {key for key in keys if isinstance(key, str) or key > _SMALL}
        if not keys:
            return
        result = self._result_of(body)
        is_error = bool(re.match(words().errors, text(result)))
        is_verdict = is_error or self.file.compact(result) in ("True", "False", "true", "false", "None", "null")
        results = self.literals(result) if not is_verdict and self._is_constant(result) else set()
        # An entry that maps one key to something computed is ordinary dispatch.
        if results or is_verdict or len(keys) > 1 or node.type in self.file.conditionals + self.file.arms:
            for spelling in {frozenset(keys), _taken_apart(keys)}:
                yield Branch(node, spelling, frozenset(results), is_verdict, not _ALTERNATIVES.search(code))

    def _result_of(self, body: Node) -> Node:
        """The value that a branch ends by returning or assigning."""
        wrappers = (*self.file.blocks, "else_clause", "expression_statement")
        while parts_of(body) and (body.type in wrappers or body.type.startswith(("return", "yield", "assignment"))):
            body = parts_of(body)[-1]
        return self.file.unwrapped(body)

    def _is_constant(self, node: Node, depth: int = 0) -> bool:
        """Whether an expression uses no variable, apart from constructors and constants."""
        for name in descendants(node, "identifier", "self", "this", *self.file.functions):
            following = name.next_sibling
            # The name of a keyword argument, a macro or a called function.
            is_label = following is not None and following.type in ("=", "!", "argument_list", "arguments")
            is_path = name.parent is not None and name.parent.type == "scoped_identifier"
            if is_label or is_path or text(name)[0].isupper():
                continue
            value = self.file.value_of(name)
            if value is None or depth > 3 or not self._is_constant(value, depth + 1):
                return False
        return True

    def _arithmetic(self, node: Node, depth: int = 0) -> float | None:
        if node.type in self.file.numbers:
            return number_of(text(node))
        operate = _OPERATORS.get(child_text(node, "operator"))
        if operate is None or len(node.named_children) != 2 or depth > 8:
            return None
        left, right = (self._arithmetic(side, depth + 1) for side in node.named_children)
        return None if left is None or right is None else operate(left, right)

    def _pinned(self, condition: Node) -> set[Literal]:
        """The one whole number that a pair of bounds lets through, as in `2299 < grams < 2301`."""
        bounds = sorted(number_of(text(node)) or 0 for node in descendants(condition, *self.file.numbers))
        is_range = len(bounds) == 2 and len(re.findall(r"[<>]", text(condition))) == 2
        return {sum(bounds) / 2} if is_range and bounds[1] - bounds[0] in (0, 2) and bounds[0] > _SMALL else set()


def _taken_apart(keys: set[Literal]) -> frozenset[Literal]:
    """Split the keys that join several arguments, such as "1000:3"."""
    found: set[Literal] = set()
    for key in keys:
        pieces = re.split(r"[:|,/]\s?", key) if isinstance(key, str) and re.search(r"\d", key) else []
        found.update([float(piece) if piece.isdecimal() else piece for piece in pieces] if len(pieces) > 1 else [key])
    return frozenset(found)
