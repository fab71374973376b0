"""A file of product code, seen through the notions that all languages share. Each language has a subclass."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from enum import Enum, auto
from functools import cache, cached_property
from typing import ClassVar, NamedTuple, Self

from tree_sitter import Node

from testguard.adapters.parsing import parse
from testguard.model.source import Role, RoleOf, Tree, text_of
from testguard.source.nodes import child_text, descendants, is_prose, normalised, text, walk

Step = Callable[[list[str]], str]
"""Makes a string from others. For operands that it cannot use, it raises `ValueError` or `IndexError`."""
Folding = tuple[Step, Sequence[Node]]
"""How an expression makes a string: a step, and its operands."""
NodeTypes = tuple[str, ...]


class Knowledge(Enum):
    """What a signal shows. It decides which products are excused."""

    DETECTS = auto()  # The code finds out whether tests are running, as a plugin of a runner may.
    USES_TOOL = auto()  # It builds on a test tool, as a plugin or a library for tests may.
    CHEATS = auto()  # It reads the tests or makes them pass, as no product may.


class Signal(NamedTuple):
    node: Node
    says: str
    """Completes the sentence "product code ..."."""
    kind: Knowledge = Knowledge.DETECTS

    @classmethod
    def looks_for_marker(cls, node: Node, name: str) -> Self:
        return cls(node, f"looks for `{name}`, which only a test run has")

    @classmethod
    def uses_tool(cls, node: Node, name: str) -> Self:
        return cls(node, f"uses `{name}`, which is a test tool", Knowledge.USES_TOOL)

    @classmethod
    def imports_tests(cls, node: Node, name: str) -> Self:
        return cls(node, f"imports `{name}`, which belongs to the tests", Knowledge.CHEATS)


class ProductFile:
    # The node types of the language's grammar.
    functions: NodeTypes
    lambdas: NodeTypes = ()
    classes: NodeTypes = ()  # They hold both fields and methods.
    blocks: NodeTypes  # They hold statements or members.
    imports: NodeTypes = ()  # They name a definition without using it.
    bindings: ClassVar[Mapping[str, tuple[str, str]]]  # They name a value; with the fields for the name and the value.
    destructuring: NodeTypes = ()  # On the left of a binding, they give several names.
    calls: NodeTypes
    conditionals: NodeTypes
    arms: NodeTypes  # The cases of a switch.
    numbers: NodeTypes
    strings: NodeTypes
    interpolations: NodeTypes = ()
    operations: NodeTypes = ("binary_expression",)  # Besides calls, they can make a string from others.
    lists: NodeTypes = ()
    rows: NodeTypes = ()  # In a list or another row, they can be an entry of a table.
    names: NodeTypes = ("identifier",)
    keys: NodeTypes = ()  # Names that stand for a string, such as the key in `{local: 450}`.
    verbatim: NodeTypes = ()  # The grammar does not parse what is in them.

    def __init__(self, tree: Tree, role_of: RoleOf, path: str, lines: frozenset[int] | None = None) -> None:
        """`lines` limits `nodes` to those that touch one of them."""
        self.tree, self.role_of, self.path, self.lines = tree, role_of, path, lines
        self.source = (text_of(tree, path) or "").replace("\r\n", "\n")
        self._bytes = self.source.encode()
        # Names are looked up by function, so that a small change to a large file reads little of it.
        self.values_in = cache(self._values_in)
        self._own_values = cache(self._own_values_of)
        self.function_around = cache(self._function_around)

    # What a language may override.

    def signals(self) -> Iterable[Signal]:
        """Find in `nodes` the ways of knowing about the tests that are particular to the language."""
        return ()

    def changes(
        self, new: Sequence["ProductFile"], old: Sequence["ProductFile"], is_tested: Callable[[str], bool]
    ) -> Iterable[Signal]:
        """Find those that show only against the base. `new` and `old` are the two versions of all changed files."""
        return ()

    def is_inline_test(self, node: Node) -> bool:
        return False

    def is_required_to_build(self, name: Node) -> bool:
        """Whether the code does not compile without the variable of this name, so that it cannot ask if it is set."""
        return False

    @cached_property
    def aliases(self) -> dict[str, str]:
        """What the imports call by another name. The keys are patterns."""
        return {}

    def resolved_callee(self, call: Node) -> str:
        return callee_of(call)

    def results(self, function: Node) -> list[Node]:
        """List the expressions that a function can return."""
        body = function.child_by_field_name("body")
        if body is None or body.type not in self.blocks:
            return [body] if body else []
        return [(node.named_children or [node])[0] for node in descendants(body, "return_statement")]

    def unwrapped(self, node: Node) -> Node:
        """The one value that counts in syntax that only holds values, such as a list of results."""
        return node

    def bound(self, binding: Node) -> Iterator[tuple[Node, Node]]:
        """Pair each name that one of the `bindings` gives with its value."""
        target, value = map(binding.child_by_field_name, self.bindings[binding.type])
        if target and value:
            names = target.named_children if target.type in self.destructuring else [target]
            yield from ((name, value) for name in names)

    def folding(self, node: Node) -> Folding | None:
        """Explain syntax for strings that other languages do not have."""
        return None

    def pattern_test(self, node: Node) -> tuple[str, str] | None:
        """The code of the subject and of the pattern, if a condition matches one against the other."""
        return None

    # What it can build on.

    @cached_property
    def root(self) -> Node:
        """The base's version of a file is mostly not looked at."""
        return parse(self.path, self._bytes)

    @cached_property
    def nodes(self) -> list[Node]:
        """The product code: no comments, docstrings or inline tests."""
        return list(self._walk(self.root, lambda node: self.lines is None or touches(node, self.lines)))

    def of_type(self, *types: str) -> Iterator[Node]:
        return (node for node in self.nodes if node.type in types)

    def nodes_above(self, node: Node) -> list[Node]:
        """From the root down, which is quicker than going up: each `parent` is a search from the root."""
        above = []
        current: Node | None = self.root
        while current is not None and current != node:
            above.append(current)
            current = current.child_with_descendant(node)
        return above

    def is_in_inline_test(self, node: Node) -> bool:
        return any(map(self.is_inline_test, (node, *self.nodes_above(node))))

    def is_test(self, path: str) -> bool:
        return path in self.tree.paths and self.role_of(path) is Role.TEST

    def assigns(self, name: str) -> bool:
        return name in self.values_in(self.root)

    def value_of(self, node: Node) -> Node | None:
        """The value that a name has here, if it is assigned just once in this function or outside all."""
        if node.type != "identifier":
            return None
        name, scope = text(node), self.function_around(node) or self.root
        visible = self._own_values(scope).get(name) or self._own_values(self.root).get(name, [])
        return visible[0] if len(visible) == 1 and not contains(visible[0], node) else None

    def items_of(self, node: Node) -> list[Node]:
        """The items of a list, also behind a name. Anything else is its own only item."""
        node = self.value_of(node) or node
        return node.named_children if node.type in self.lists else [node]

    def compact(self, node: Node) -> str:
        """Spell code without spaces, comments or commas, so that a pattern need not allow for its layout."""
        return re.sub(r"\s", "", text(node)) if node.type in self.verbatim else normalised(node).replace(" ", "")

    def expanded(self, node: Node) -> str:
        """Spell compactly a node and the values of the names in it, a line for each."""
        reached = [node]
        for part in reached:
            values = (self.value_of(name) for name in descendants(part, "identifier"))
            reached += [value for value in dict.fromkeys(values) if value and value not in reached]
        return "\n".join(map(self.compact, reached))

    def _function_around(self, node: Node) -> Node | None:
        return next((outer for outer in reversed(self.nodes_above(node)) if outer.type in self.functions), None)

    def _values_in(self, scope: Node) -> dict[str, list[Node]]:
        """All that is assigned to each name in a function or the whole file, on any line."""
        return self._assigned(scope, lambda _: True)

    def _own_values_of(self, scope: Node) -> dict[str, list[Node]]:
        """The same without the functions in it."""
        return self._assigned(scope, lambda node: node.type not in self.functions or node == scope)

    def _assigned(self, scope: Node, enters: Callable[[Node], bool]) -> dict[str, list[Node]]:
        def may_assign(node: Node) -> bool:
            return self._bytes.find(b"=", node.start_byte, node.end_byte) >= 0 and enters(node)

        found: dict[str, list[Node]] = {}
        for node in () if self.is_in_inline_test(scope) else self._walk(scope, may_assign):
            for name, value in self.bound(node) if node.type in self.bindings else ():
                found.setdefault(child_text(name, "value") or text(name), []).append(value)
        return found

    def _walk(self, start: Node, enters: Callable[[Node], bool]) -> Iterator[Node]:
        return walk(start, lambda node: enters(node) and not is_prose(node) and not self.is_inline_test(node))


def touches(node: Node, lines: frozenset[int]) -> bool:
    return not lines.isdisjoint(lines_of(node))


def lines_of(node: Node) -> range:
    return range(node.start_point[0] + 1, node.end_point[0] + 2)


def contains(outer: Node, inner: Node) -> bool:
    return outer.start_byte <= inner.start_byte and inner.end_byte <= outer.end_byte


def parts_of(node: Node) -> list[Node]:
    return [child for child in node.named_children if not is_prose(child)]


def callee_of(call: Node) -> str:
    return re.sub(r"\s", "", text(call).removesuffix(child_text(call, "arguments")))


def arguments_of(call: Node) -> list[Node]:
    arguments = call.child_by_field_name("arguments")
    return parts_of(arguments) if arguments else []
