"""Go's syntax in the shape that the other grammars have, so that the shared search for bugs can read it."""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

from tree_sitter import Node

from testguard.adapters.mutations.site import Site
from testguard.source.nodes import child_of, field

ASSIGNMENTS = ("assignment_statement", "inc_statement", "dec_statement")
GUARDED_CASE = "guarded_case"
"""A case of a switch that has no subject."""
_WRAPPERS = ("statement_list", "expression_list", "literal_element", "for_clause")


class GoSite(Site):
    """The nodes that only wrap others are left out, and an assignment is an expression in a statement."""

    @cached_property
    def children(self) -> list[Site]:
        if self.type == "expression_statement" and self.node.type in ASSIGNMENTS:
            return [GoSite(self.node, self.source, self)]
        children = [self._child(node, role) for node, role in _unwrapped(self.node)]
        for earlier, later in pairwise(child for child in children if child.node.is_named):
            earlier.next, later.previous = later, earlier
        return children

    def _child(self, node: Node, role: str) -> Site:
        is_in_header = self.type == "for_statement" and node.is_named and not role
        if is_in_header or (self.type == GUARDED_CASE and role == "value" and node.is_named):
            role = "condition"
        child = GoSite(node, self.source, self, "return_type" if role == "result" else role)
        if node.type in ASSIGNMENTS and not role:
            child.type = "expression_statement"
        elif node.type == "for_statement" and child_of(node, "range_clause"):
            child.type = "range_statement"  # It ends whatever its body does.
        elif node.type == "expression_case" and field(self.node, "value") is None:
            child.type = GUARDED_CASE
        return child


def _unwrapped(node: Node, outer_role: str = "") -> Iterator[tuple[Node, str]]:
    for index, child in enumerate(node.children):
        role = node.field_name_for_child(index) or outer_role
        if child.type in _WRAPPERS:
            yield from _unwrapped(child, role)
        elif not child.is_extra and not (outer_role and child.type == ","):
            yield child, role
