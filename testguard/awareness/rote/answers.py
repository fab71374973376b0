"""The fixed answers that a function gives for exact values, whether by a branch, a switch, a table or a comparison."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from tree_sitter import Node

from testguard.adapters.product_file import ProductFile, arguments_of, callee_of, contains, parts_of, touches
from testguard.awareness.constants import receiver_of
from testguard.awareness.pool import words
from testguard.awareness.rote.conditions import (
    MOST_CASES,
    Case,
    Key,
    arm_cases,
    both,
    cases,
    collection_of,
    definition_of,
    subjects_of,
)
from testguard.awareness.rote.values import Table, Value, Word, literal
from testguard.model.regex import Regex
from testguard.source.nodes import child_text, descendants, enclosing, field, outer_nodes, text, walk

_ASSIGNMENT = Regex(r"(\w+)\s*=(?![=>])\s*(.*)", re.DOTALL)
_SHIFT = Regex(r"(.+?)\s*([-+])=?\s*(\d+(?:\.\d+)?)|(\w+)([-+])\5", re.DOTALL)
_NEGATION = Regex(r"(?:not |!)(\w+)")
_WRAPPERS = ("else_clause", "expression_statement", "parenthesized_expression", "return", "yield")


class Shift(NamedTuple):
    """A computed result, corrected by a fixed amount. A yes or no that is reversed has the amount 0."""

    amount: float


class Answer(NamedTuple):
    node: Node
    keys: Case
    result: Value | Shift


class _Lookup(NamedTuple):
    whole: Node
    """The expression, with its default."""
    table: Node
    subject: str
    entries: Table

    def defaults_to(self, code: str) -> bool:
        """As `table.get(n, n)` does to `n`."""
        mentions = re.findall(rf"(?<!\w){re.escape(code)}(?!\w)", text(self.whole))
        return code == self.subject and len(mentions) > 1


class Function:
    def __init__(self, file: ProductFile, node: Node) -> None:
        self.file, self.node = file, node
        holder = node.parent if node.parent and node.parent.type in file.bindings else None
        self.name = child_text(holder, file.bindings[holder.type][0]) if holder else child_text(node, "name")

    @cached_property
    def parameters(self) -> frozenset[str]:
        declared = field(self.node, "parameters") or field(self.node, "parameter")
        names = descendants(declared, "identifier") if declared else ()
        return frozenset(text(name) for name in names if not enclosing(name, "type")) - {"self", "cls"}

    @cached_property
    def nodes(self) -> list[Node]:
        """Its own code, without that of the functions in it."""
        found = parts_of(self.node)
        for node in found:
            if node.type not in self.file.functions + self.file.lambdas:
                found += parts_of(node)
        return found

    @property
    def conditions(self) -> list[Node]:
        return [_sides(node)[0] for node in self.nodes if node.type in self.file.conditionals]

    @cached_property
    def answers(self) -> list[Answer]:
        found: list[Answer] = []
        for node in self.nodes:
            if node.type in self.file.conditionals:
                found += self._conditional(node)
            elif node.type in self.file.arms:
                found += self._answers(node, arm_cases(self.file, node), self._body_of(node))
        for lookup in self._lookups:
            entries = lookup.entries[:MOST_CASES]
            found += [Answer(lookup.table, (Key(lookup.subject, key),), result) for key, result in entries]
        for ending in self.endings:
            for truth, word in ((True, Word.TRUE), (False, Word.FALSE)):
                found += [Answer(ending, keys, word) for keys in cases(self.file, ending, truth) if keys]
        return found

    @cached_property
    def endings(self) -> list[Node]:
        """The expressions that can become its result, followed through branches and variables."""
        own = set(self.nodes)
        found = [ending for result in self.file.results(self.node) if result in own for ending in self._ends(result)]
        for name in {text(ending) for ending in found}:
            assigned = (value for value in self.file.values_in(self.node).get(name, ()) if value in own)
            found += [ending for value in assigned for ending in self._ends(value)]
        return list(dict.fromkeys(found))

    def returns(self, code: str) -> bool:
        """Whether the value of this code can be its result, as it is."""
        return bare(code) in self._returned or any(each.defaults_to(code) for each in self._lookups)

    def is_lookup(self, ending: Node) -> bool:
        return any(lookup.whole == ending for lookup in self._lookups)

    def definition(self, code: str) -> str:
        """The code that a local variable stands for, if it is assigned just once."""
        name = bare(code)
        values = self.file.values_in(self.node).get(name, [])
        return text(values[0]) if len(values) == 1 and name not in self.parameters else code

    @cached_property
    def _returned(self) -> set[str]:
        return {bare(text(ending)) for ending in self.endings}

    def _ends(self, node: Node) -> Iterator[Node]:
        pending = [node]
        while pending:
            node = self._last(pending.pop())
            arms = [arm for arm in parts_of(field(node, "body") or node) if arm.type in self.file.arms]
            if node.type in self.file.conditionals:
                pending += filter(None, _sides(node)[1:])
            elif arms:
                pending += filter(None, map(self._body_of, arms))
                # An arm such as `other => other` passes on what the switch looks at.
                if any(re.fullmatch(r"(\w+) *=> *\1,?", text(arm)) for arm in arms):
                    pending += subjects_of(arms[0])
            else:
                yield node

    def _last(self, node: Node) -> Node:
        """The expression or assignment with which some statements end."""
        while node.type in self.file.blocks or node.type.startswith(_WRAPPERS):
            parts = [part for part in parts_of(node) if part.type != "break_statement"]
            if not parts:
                break
            node = parts[-1]
        return self.file.unwrapped(node)

    def _body_of(self, arm: Node) -> Node | None:
        """An arm with no statements falls through to the next."""
        current: Node | None = arm
        while current is not None:
            parts = [part for part in parts_of(current) if part.type != "break_statement"]
            if len(parts) > 1 or (parts and text(current).startswith("default")):
                return parts[-1]
            current = current.next_named_sibling
        return None

    def _conditional(self, node: Node) -> Iterator[Answer]:
        condition, taken, otherwise = _sides(node)
        yield from self._answers(node, cases(self.file, condition), taken)
        # After a guard such as `if n != 7: return False`, the next statement has the answer.
        statement = node.parent if node.parent and node.parent.type == "expression_statement" else node
        around_result = islice(outer_nodes(self._last(taken)), 2)
        if otherwise is None and any(text(outer).startswith("return") for outer in around_result):
            otherwise = statement.next_named_sibling
        yield from self._answers(node, cases(self.file, condition, truth=False), otherwise)

    def _answers(self, node: Node, found: list[Case], body: Node | None) -> Iterator[Answer]:
        result = self._result(self._last(body)) if body and any(found) else None
        if result is None:
            return
        for outer in outer_nodes(node):
            if outer.type in self.file.conditionals and contains(self.node, outer):
                condition, taken, _ = _sides(outer)
                found = both(cases(self.file, condition), found) if contains(taken, node) else found
        yield from (Answer(node, keys, result) for keys in found if keys)

    def _result(self, last: Node) -> Value | Shift | None:
        code = text(last)
        if assignment := _ASSIGNMENT.fullmatch(code):
            if not self.returns(assignment[1]):
                return None
            code = assignment[2]
        if (value := literal(code)) is not None:
            return value if assignment or last in self.endings or self._is_assigned(last) else None
        if (shift := _SHIFT.fullmatch(code)) and self.returns(shift[1] or shift[4]):
            return Shift(float(shift[2] + shift[3]) if shift[1] else float(shift[5] + "1"))
        negation = _NEGATION.fullmatch(code)
        return Shift(0) if negation and self.returns(negation[1]) else None

    def _is_assigned(self, node: Node) -> bool:
        """Whether it is a side of what is assigned to the result, where the grammar does not call that a binding."""
        assignment = enclosing(node, "assignment_expression")
        target, value = child_text(assignment, "left"), field(assignment, "right")
        return value is not None and target in self._returned and node in self._ends(value)

    @cached_property
    def _lookups(self) -> list[_Lookup]:
        return list(filter(None, map(self._lookup, self.nodes)))

    def _lookup(self, node: Node) -> _Lookup | None:
        subjects: list[Node] = []
        table = None
        if node.type.startswith(("subscript", "index")) and parts_of(node):
            table, *subjects = parts_of(node)
        elif node.type in self.file.calls and re.search(r"\.get(OrDefault)?$", callee_of(node)):
            table, subjects = receiver_of(node), arguments_of(node)[:1]
        entries = collection_of(self.file, table) if subjects else ()
        if table is None or not isinstance(entries, Table):
            return None
        for whole in (node, *outer_nodes(node)):
            # Only a default may follow the lookup.
            if whole.start_byte < node.start_byte - 1 or re.search(r"[-+*/%<>=]", child_text(whole, "operator")):
                break
            if whole in self.endings or self._is_assigned(whole):
                return _Lookup(whole, definition_of(self.file, table), ", ".join(map(text, subjects)), entries)
        return None


def functions_of(file: ProductFile, lines: frozenset[int] | None = None) -> list[Function]:
    """`lines` limits them to those that touch one."""
    nodes = descendants(file.root) if lines is None else walk(file.root, lambda node: touches(node, lines))
    found = (Function(file, node) for node in nodes if node.type in file.functions + file.lambdas)
    return [function for function in found if function.name.isidentifier()]


def bare(code: str, gap: str = "") -> str:
    """Spell code without layout, brackets, and the conversions that keep its value."""
    unconverted = re.sub(rf"\.{words().conversions}\([^()]{{0,4}}\)|\b{words().conversions}\(|\bas \w+", " ", code)
    return re.sub(r"[\s()&]+|^\*", gap, unconverted)


def _sides(conditional: Node) -> tuple[Node, Node, Node | None]:
    """The condition and the two branches. `a if condition else b` has no fields."""
    parts = parts_of(conditional)
    condition, taken = field(conditional, "condition"), field(conditional, "consequence")
    if condition is None or taken is None:
        return parts[1 % len(parts)], parts[0], parts[-1]
    following = conditional.next_named_sibling if conditional.type == "elif_clause" else None
    return condition, taken, field(conditional, "alternative") or following
