"""Finds the declaration of each local name, so that a function's variables need only one scope when it runs."""

from collections import ChainMap
from collections.abc import Iterable

from tree_sitter import Node

from testguard.ecosystems.go.syntax.packages import TYPE_SPECS, names_of
from testguard.source.nodes import child_of, field, parts, text

FUNCTIONS = ("function_declaration", "method_declaration", "func_literal")
_SHORT_DECLARATIONS = ("short_var_declaration", "range_clause", "receive_statement")
_SCOPES = ("block", "if_statement", "for_statement", "_switch_statement", "_case")

_Visible = ChainMap[str, Node]


def local_names(declaration: Node) -> dict[int, Node]:
    """Map where each local name stands, within a declaration of the top level, to the name that declares it."""
    binder = _Binder()
    for node in (declaration,) if declaration.type in FUNCTIONS else parts(declaration):
        binder.visit(node, ChainMap())
    return binder.found


class _Binder:
    def __init__(self) -> None:
        self.found: dict[int, Node] = {}

    def visit(self, node: Node | None, visible: _Visible) -> None:
        if node is None or node.type.endswith("_literal_content"):
            return
        kind = node.type
        if kind in ("identifier", "type_identifier", "package_identifier"):
            if declared := visible.get(text(node)):
                self.found[node.start_byte] = declared
        elif kind in FUNCTIONS:
            self._function(node, visible.new_child())
        elif kind in _SHORT_DECLARATIONS and child_of(node, ":="):
            self.visit(field(node, "right"), visible)
            self._declare(parts(field(node, "left")), visible)
        elif kind in ("var_spec", "const_spec"):
            self._visit_all((field(node, "type"), field(node, "value")), visible)
            self._declare(names_of(node), visible)
        elif kind in TYPE_SPECS:
            self._declare(names_of(node), visible)
            self.visit(field(node, "type"), visible)
        elif kind == "type_switch_statement":
            self._type_switch(node, visible.new_child())
        else:
            self._visit_all(node.named_children, visible.new_child() if kind.endswith(_SCOPES) else visible)

    def _visit_all(self, nodes: Iterable[Node | None], visible: _Visible) -> None:
        for node in nodes:
            self.visit(node, visible)

    def _declare(self, names: Iterable[Node], visible: _Visible) -> None:
        """`:=` only assigns to a name that its own scope already has."""
        for name in names:
            self.found[name.start_byte] = visible.maps[0].setdefault(text(name), name)

    def _function(self, node: Node, visible: _Visible) -> None:
        self._declare((name for each in parts(field(node, "type_parameters")) for name in names_of(each)), visible)
        declared = [each for part in ("receiver", "parameters", "result") for each in parts(field(node, part))]
        self._visit_all((field(each, "type") for each in declared), visible)
        self._declare((name for each in declared if "parameter" in each.type for name in names_of(each)), visible)
        self._visit_all(parts(field(node, "body")), visible)

    def _type_switch(self, node: Node, visible: _Visible) -> None:
        self._visit_all((field(node, "initializer"), field(node, "value")), visible)
        inner = visible.new_child()
        self._declare(parts(field(node, "alias")), inner)
        self._visit_all((each for each in parts(node) if each.type.endswith("_case")), inner)
