"""Items with their attributes, and the conditions that `cfg` puts on them."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from tree_sitter import Node

from testguard.source.braces.notation import FALSE, TRUE, every, negation, op
from testguard.source.nodes import child_text, field, parts, text
from testguard.source.shape import Const, Expr

_MAKES_TESTS = ("test", "rstest", "test_case", "test_matrix", "quickcheck", "wasm_bindgen_test", "proptest")


class Attribute(NamedTuple):
    name: str
    """The last part of its path."""
    node: Node
    tokens: Sequence[Node]
    """Its arguments, or its value."""
    path: str
    condition: Expr = TRUE
    """What `cfg_attr` makes it depend on."""


class Item(NamedTuple):
    node: Node
    preamble: Sequence[Node]
    """The attributes and doc comments before it."""

    @property
    def name(self) -> str:
        return child_text(self.node, "name").removeprefix("r#")

    @property
    def first(self) -> Node:
        return self.preamble[0] if self.preamble else self.node

    @property
    def module_body(self) -> Node | None:
        """The braces of an inline module."""
        return field(self.node, "body") if self.node.type == "mod_item" else None

    @property
    def holds_tests(self) -> bool:
        return any(each.is_test for each in items(self.module_body))

    @property
    def attributes(self) -> list[Attribute]:
        """With those written as `#![...]` inside it. A whole file is an item too."""
        body = self.node if self.node.type == "source_file" else field(self.node, "body")
        inner = (node for node in parts(body) if node.type == "inner_attribute_item")
        nodes = (node for node in (*self.preamble, *inner) if node.type.endswith("attribute_item"))
        written = (path for node in nodes for path in parts(node)[:1])
        return [attribute for node in written for attribute in _expanded(node, node.children, TRUE)]

    @property
    def is_test(self) -> bool:
        return self.node.type == "function_item" and any(each.name in _MAKES_TESTS for each in self.attributes)

    @property
    def is_test_only(self) -> bool:
        """Whether it is a test, or is compiled only for tests."""
        conditions = (each.tokens for each in self.attributes if each.name == "cfg")
        return self.is_test or any(map(_needs_test, conditions))

    @property
    def text(self) -> str:
        return "\n".join([*(text(each) for each in self.preamble if each.type == "attribute_item"), text(self.node)])


def attributes_before(node: Node) -> Iterator[str]:
    """Yield the text of an item's outer attributes, nearest first."""
    other = node.prev_named_sibling
    while other and other.type.endswith(("comment", "attribute_item")):
        yield from [text(other)] if other.type == "attribute_item" else []
        other = other.prev_named_sibling


def items(container: Node | None) -> Iterator[Item]:
    preamble: list[Node] = []
    for node in container.named_children if container else ():
        if node.type == "attribute_item" or field(node, "outer"):
            preamble.append(node)
        elif not node.type.endswith("comment") and node.type != "inner_attribute_item":
            # Outside a block, a macro's call is an item, even where the grammar wraps it as a statement.
            is_macro = node.type == "expression_statement" and node.children[0].type == "macro_invocation"
            yield Item(node.children[0] if is_macro and container and container.type != "block" else node, preamble)
            preamble = []


def added_impls(container: Node | None, *, is_test_code: bool) -> Iterator[Node]:
    """Yield the `impl` blocks by which test code adds methods of its own to a type of the product."""
    listed = list(items(container))
    declared = {each.name for each in listed if is_test_code or each.is_test_only}
    for each in listed:
        if each.module_body:
            yield from added_impls(each.module_body, is_test_code=is_test_code or each.is_test_only)
        elif each.node.type == "impl_item" and (is_test_code or each.is_test_only):
            trait = child_text(each.node, "trait")
            if child_text(each.node, "type").partition("<")[0] not in declared and (not trait or trait in declared):
                yield each.node


def _expanded(node: Node, tokens: Sequence[Node], condition: Expr) -> Iterator[Attribute]:
    """Yield an attribute, or each of those that a `cfg_attr` applies: it can hide an `ignore`."""
    end = next((n for n, token in enumerate(tokens) if token.type in ("token_tree", "=")), len(tokens))
    path = "".join(map(text, tokens[:end]))
    given = inside(tokens[end]) if tokens[end:] and tokens[end].type == "token_tree" else tokens[end + 1 :]
    if path == "cfg_attr" and given:
        predicate, *applied = split(given)
        for each in applied:
            yield from _expanded(node, each, op("and", condition, holds(predicate)))
    else:
        yield Attribute(path.rpartition("::")[2], node, given, path, condition)


def inside(tree: Node) -> list[Node]:
    return [token for token in tree.children[1:-1] if not token.type.endswith("comment")]


def split(tokens: Sequence[Node], separator: str = ",") -> list[list[Node]]:
    groups: list[list[Node]] = [[]]
    for token in tokens:
        if token.type == separator:
            groups.append([])
        else:
            groups[-1].append(token)
    return [group for group in groups if group]


def holds(predicate: Sequence[Node]) -> Expr:
    """Lower the condition of a `cfg`, for a build of the tests."""
    spelling = "".join(map(text, predicate))
    if len(predicate) == 2 and predicate[1].type == "token_tree":
        name, operands = text(predicate[0]), [holds(each) for each in split(inside(predicate[1]))]
        if name in ("all", "not"):
            return every(operands) if name == "all" else negation(every(operands))
        if name == "any":
            return op("or", FALSE, *operands)
    return {"test": TRUE, "true": TRUE, "false": FALSE}.get(spelling) or op("cfg", Const(spelling))


def compiled(found: Iterable[Attribute]) -> Expr | None:
    conditions = [op("or", negation(each.condition), holds(each.tokens)) for each in found if each.name == "cfg"]
    return every(conditions) if conditions else None


def _needs_test(predicate: Sequence[Node]) -> bool:
    if len(predicate) == 2 and text(predicate[0]) == "all":
        return any(map(_needs_test, split(inside(predicate[1]))))
    return [text(token) for token in predicate] == ["test"]
