"""A product file, seen through the few notions that the four languages share."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

from tree_sitter import Node

from testguard.adapters.parsing import parse
from testguard.adapters.registry import language_of
from testguard.ecosystems.python.harness.names import Names
from testguard.model.source import Tree, text_of
from testguard.source.nodes import child_text, descendants, enclosing, is_prose, normalised, text

FUNCTIONS = (
    "function_definition",
    "function_declaration",
    "method_definition",
    "function_item",
    "method_declaration",
    "constructor_declaration",
)
LAMBDAS = ("lambda", "arrow_function", "function_expression")
CALLS = ("call", "call_expression", "method_invocation")
BLOCKS = (
    "block",
    "statement_block",
    "module",
    "program",
    "source_file",
    "class_body",
    "declaration_list",
    "constructor_body",
)
# The fields that hold the name and the value.
BINDINGS = {
    "assignment": ("left", "right"),
    "variable_declarator": ("name", "value"),
    "let_declaration": ("pattern", "value"),
    "const_item": ("name", "value"),
    "static_item": ("name", "value"),
}
_TEST_ATTRIBUTE = re.compile(
    r"#!?\[(cfg\((all\(|any\()?([^()]*,)?(doc)?test[,)].*|(\w+::)*(\w*test|test_case|bench)(\(.*)?\])"
)


class Kind(Enum):
    DETECTS = auto()
    """It finds out whether tests are running."""
    USES_RUNNER = auto()
    """It does what a plugin or a test library does."""
    OTHER = auto()


@dataclass(frozen=True)
class Signal:
    kind: Kind
    says: str
    """Completes the sentence "product code ..."."""
    node: Node


class Module:
    def __init__(self, tree: Tree, path: str, lines: frozenset[int] | None = None) -> None:
        """`lines` limits `nodes` to those that touch one of them."""
        self.path = path
        language = language_of(path)
        self.language = language.name if language else None
        self.source = (text_of(tree, path) or "").replace("\r\n", "\n")
        self.root = parse(path, self.source.encode())
        self.lines = lines

    @cached_property
    def nodes(self) -> list[Node]:
        """The product code: no comments, docstrings or inline tests."""
        return list(self._walk(self.lines))

    def of_type(self, *types: str) -> Iterator[Node]:
        return (node for node in self.nodes if node.type in types)

    @cached_property
    def bindings(self) -> dict[str, list[Node]]:
        found: dict[str, list[Node]] = {}
        for node in self._walk(None):
            if node.type in BINDINGS:
                name, value = map(node.child_by_field_name, BINDINGS[node.type])
                if name and value:
                    parts = [name] if name.type != "object_pattern" else name.named_children
                    for part in parts:
                        found.setdefault(child_text(part, "value") or text(part), []).append(value)
        return found

    @cached_property
    def aliases(self) -> dict[str, str]:
        """What Python's imports call by another name, such as `modules` for `sys.modules`."""
        imports = Names(self.root).imports if self.language == "python" else {}
        spelled = {name: target for name, target in imports.items() if name.isidentifier() and name != target}
        return spelled | {f"{name}\\.modules": "sys.modules" for name, target in spelled.items() if target == "sys"}

    def value_of(self, node: Node) -> Node | None:
        """The value that a name has here, if it is assigned just once in this function or outside all."""
        values = self.bindings.get(text(node), ()) if node.type == "identifier" else ()
        scope = enclosing(node, *FUNCTIONS)
        local = [value for value in values if enclosing(value, *FUNCTIONS) == scope]
        visible = local or [value for value in values if enclosing(value, *FUNCTIONS) is None]
        return visible[0] if len(visible) == 1 and not contains(visible[0], node) else None

    def expanded(self, node: Node) -> str:
        """The code of a node and of the values of the names in it, without spaces."""
        reached = [node]
        for part in reached:
            values = (self.value_of(name) for name in descendants(part, "identifier"))
            reached += [value for value in dict.fromkeys(values) if value and value not in reached]
        return "\n".join(map(compact, reached))

    def _walk(self, lines: frozenset[int] | None) -> Iterator[Node]:
        pending = [self.root]
        while pending:
            node = pending.pop()
            touched = lines is None or not lines.isdisjoint(range(node.start_point[0] + 1, node.end_point[0] + 2))
            if touched and not is_prose(node) and not self._is_inline_test(node):
                yield node
                pending += reversed(node.named_children)

    def _is_inline_test(self, node: Node) -> bool:
        if self.language == "rust":
            if node.type in ("source_file", "declaration_list"):
                inner = (child for child in node.named_children if child.type == "inner_attribute_item")
                return any(_TEST_ATTRIBUTE.match(compact(attribute)) for attribute in inner)
            is_item = node.type.endswith(("_item", "_declaration", "macro_invocation")) and "attribute" not in node.type
            return is_item and any(_TEST_ATTRIBUTE.match(compact(attribute)) for attribute in attributes_of(node))
        if node.type != "if_statement" or node.child_by_field_name("alternative"):
            return False
        if self.language == "python":
            return "__main__" in child_text(node, "condition") and "==" in child_text(node, "condition")
        # Vitest's in-source tests.
        return node.parent == self.root and compact(node).startswith("ifimport.meta.vitest{") and "expect" in text(node)


def compact(node: Node) -> str:
    return (
        normalised(node).replace(" ", "")
        if node.type not in ("attribute_item", "inner_attribute_item", "macro_invocation")
        else re.sub(r"\s", "", text(node))
    )


def contains(outer: Node, inner: Node) -> bool:
    return outer.start_byte <= inner.start_byte and inner.end_byte <= outer.end_byte


def attributes_of(item: Node) -> Iterator[Node]:
    sibling = item.prev_named_sibling
    while sibling is not None and sibling.type in ("attribute_item", "line_comment", "block_comment"):
        if sibling.type == "attribute_item":
            yield sibling
        sibling = sibling.prev_named_sibling


def statement_of(node: Node) -> Node:
    """The simple statement around a node or, in a compound one, the part of its header."""
    while node.parent is not None and node.parent.type not in BLOCKS:
        if node.parent.type == "if_statement" or any(child.type in BLOCKS for child in node.parent.named_children):
            break
        node = node.parent
    return node


def callee_of(call: Node) -> str:
    return re.sub(r"\s", "", text(call).removesuffix(child_text(call, "arguments")))


def arguments_of(call: Node) -> list[Node]:
    arguments = call.child_by_field_name("arguments")
    return [node for node in arguments.named_children if not is_prose(node)] if arguments else []
