"""Finds the marks that a decorator or a `pytestmark` stands for, however the list of them is put together."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

from tree_sitter import Node

from testguard.ecosystems.python.nodes import (
    DEFINITIONS,
    IMPORTS,
    arguments_of,
    field,
    last_name,
    operands,
    undecorated,
)
from testguard.ecosystems.python.syntax.outline import Entry, Outline, Outlines
from testguard.ecosystems.python.syntax.statements import is_never_true
from testguard.model.structs import struct
from testguard.source import shape
from testguard.source.nodes import text
from testguard.source.shape import Const, Expr, Op

_MAX_ALIASES = 8
_LISTS = ("list", "tuple", "expression_list", "parenthesized_expression", "list_splat")
_ADDING = ("append", "extend", "insert")


@struct()
class Mark:
    node: Node
    on: Entry
    conditions: tuple[Expr, ...] = ()
    """It applies only where all of these hold."""
    is_unknown: bool = False
    """Whether the node is a statement that does something else to the list than add to it."""

    def lower(self, node: Node) -> Expr:
        return self.within(self.on.home.lowering.expression(node))

    def within(self, part: Expr) -> Expr:
        """Make the names in a part of it mean what they do where it is written."""
        at = self.at
        places = [shape.Source(self.on.home.path), *([self.on.owner.reference] if self.on.owner else [])]
        return shape.Block(tuple(shape.ImportAll(at, place) for place in places), part)

    @property
    def at(self) -> shape.Span:
        return self.on.home.lowering.span(self.node)


class Marks:
    def __init__(self, outlines: Outlines) -> None:
        self._outlines = outlines
        self.listed = cache(self._listed)

    def expanded(self, node: Node, on: Entry, hops: int = 0) -> list[Mark]:
        """See through lists of marks, and names that were given to marks."""
        if node.type in _LISTS or (node.type == "binary_operator" and text(field(node, "operator")) == "+"):
            return [mark for inner in operands(node) for mark in self.expanded(inner, on, hops)]
        if node.type == "conditional_expression" and len(operands(node)) == 3:
            then, test, otherwise = operands(node)
            condition = Mark(test, on).lower(test)
            return [
                *_under(self.expanded(then, on, hops), (condition,)),
                *_under(self.expanded(otherwise, on, hops), (Op("not", (condition,)),)),
            ]
        alias = self._outlines.resolve(on.home, node) if node.type in ("identifier", "attribute") else None
        if alias and alias.kind in ("call", "binary_operator", *_LISTS) and hops < _MAX_ALIASES:
            return self.listed(alias.home, alias.owner, alias.name, hops + 1)
        return [Mark(node, on)]

    def _listed(self, home: Outline, owner: Entry | None, name: str, hops: int = 0) -> list[Mark]:
        """List the marks that a name holds once a module, or the body of a class, has run."""
        marks: list[Mark] = []
        origin = None if owner else self._outlines.visible(home.path).get(name)
        is_imported = origin is not None and origin.home is not home
        if origin and is_imported and hops < _MAX_ALIASES:
            marks = self.listed(origin.home, origin.owner, origin.name, hops + 1)
        if name.encode() not in home.source:
            return marks
        block = field(undecorated(owner.node), "body") if owner else home.root
        on = Entry(home, name, block, (), owner)
        for node, conditions in _statements(block, on, ()):
            if not (node.type in IMPORTS and is_imported):
                marks = self._after(node, conditions, marks, on, hops)
        return marks

    def _after(self, node: Node, conditions: tuple[Expr, ...], marks: list[Mark], on: Entry, hops: int) -> list[Mark]:
        targets, value = [], node
        while value.type == "assignment" and (right := value.child_by_field_name("right")):
            targets.append(text(field(value, "left")))
            value = right
        if on.name in targets and not _mentions(value, on.name):
            kept = _under(marks, (Op("not", (Op("and", conditions),)),)) if conditions else []
            return [*kept, *_under(self.expanded(value, on, hops), conditions)]
        if added := _additions(node, on.name):
            return [*marks, *_under([mark for each in added for mark in self.expanded(each, on, hops)], conditions)]
        is_only_read = value is not node and not any(re.search(rf"\b{on.name}\b", target) for target in targets)
        is_annotation = value is node and node.type == "assignment"
        return marks if is_only_read or is_annotation else [*marks, Mark(node, on, conditions, is_unknown=True)]


def _under(marks: Sequence[Mark], conditions: tuple[Expr, ...]) -> list[Mark]:
    return [replace(mark, conditions=(*conditions, *mark.conditions)) for mark in marks]


def _mentions(node: Node, name: str) -> bool:
    return bool(re.search(rf"(?<![\w.]){re.escape(name)}\b", text(node)))


def _additions(node: Node, name: str) -> list[Node]:
    """List what a statement adds to the list of this name, if that is all that it does."""
    if node.type == "call" and text(field(node, "function")) in (f"{name}.{method}" for method in _ADDING):
        return arguments_of(node)[last_name(node) == "insert" :]
    if not node.type.endswith("assignment") or text(field(node, "left")) != name:
        return []
    if node.type == "augmented_assignment":
        return [field(node, "right")] if text(field(node, "operator")) == "+=" else []
    value = field(node, "right")
    parts = operands(value) if value.type in ("binary_operator", *_LISTS) else []
    others = [part for part in parts if text(part).lstrip("*") != name]
    return others if len(others) == len(parts) - 1 and not any(_mentions(part, name) for part in others) else []


def _statements(node: Node, on: Entry, conditions: tuple[Expr, ...]) -> Iterator[tuple[Node, tuple[Expr, ...]]]:
    """Yield the simple statements that mention a name, each with the conditions on its being run."""
    if node.type in (*DEFINITIONS, "string") or not _mentions(node, on.name):
        return
    if node.type == "if_statement":
        for clause in (node, *node.children_by_field_name("alternative")):
            if (test := clause.child_by_field_name("condition")) is None:
                yield from _statements(field(clause, "body"), on, conditions)
            elif not is_never_true(test):
                condition = Mark(test, on).lower(test)
                yield from _statements(field(clause, "consequence"), on, (*conditions, condition))
                conditions = (*conditions, Op("not", (condition,)))
    elif node.type in ("module", "block", "expression_statement"):
        for child in operands(node):
            yield from _statements(child, on, conditions)
    elif node.type.endswith(("_statement", "_clause")) and any(child.type == "block" for child in node.children):
        for child in operands(node):
            if child.type == "block" or child.type.endswith("_clause"):
                yield from _statements(child, on, (*conditions, *_reached(node)))
    else:
        yield node, conditions


def _reached(node: Node) -> tuple[Expr, ...]:
    """Name the unknown condition on which a loop, a handler or a case runs its block, by the text that decides it."""
    if node.type in ("try_statement", "with_statement", "finally_clause"):
        return ()
    parent = node.parent
    tried = [field(parent, "body")] if parent and parent.type == "try_statement" else []
    heading = [child for child in operands(node) if child.type != "block" and not child.type.endswith("_clause")]
    return (Op(node.type, tuple(Const(" ".join(text(part).split())) for part in (*tried, *heading))),)
