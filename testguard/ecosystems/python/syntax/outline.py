"""What a module or a class defines once it has been imported, which is what pytest looks at."""

from collections.abc import Iterator
from functools import cache, cached_property

from tree_sitter import Node

from testguard.adapters.reader import parsed
from testguard.ecosystems.python.nodes import DEFINITIONS, IMPORTS, decorators, field, operands, undecorated
from testguard.ecosystems.python.syntax.lowering import Lowering
from testguard.ecosystems.python.syntax.modules import Modules
from testguard.ecosystems.python.syntax.statements import is_never_true
from testguard.model.source import Tree, source_of
from testguard.model.structs import struct
from testguard.source import shape
from testguard.source.nodes import text

_MAX_HOPS = 20

Conditions = tuple[tuple[Node, bool], ...]


@struct(eq=False)
class Entry:
    """One binding: a definition, the value of an assignment, or an import."""

    home: "Outline"
    name: str
    node: Node
    conditions: Conditions
    """The `if`s that it is under, each with the outcome that leads to it."""
    owner: "Entry | None" = None
    imported: shape.Expr | None = None

    @property
    def kind(self) -> str:
        return undecorated(self.node).type

    @property
    def decorators(self) -> list[Node]:
        return decorators(self.node)

    @property
    def reference(self) -> shape.Expr:
        return shape.Attr(self.owner.reference if self.owner else shape.Source(self.home.path), self.name)

    @property
    def at(self) -> shape.Span:
        return self.home.lowering.span(self.node)

    @cached_property
    def text(self) -> str:
        return text(self.node)

    @cached_property
    def members(self) -> dict[str, "Entry"]:
        return self.home.names_in(field(undecorated(self.node), "body"), self)


class Outline:
    def __init__(self, path: str, source: bytes, modules: Modules) -> None:
        self.path, self.source = path, source
        self.root, error_line = parsed(path, source)
        self.error_line = error_line or _undecodable_line(source)
        self.lowering = Lowering(path, modules)
        self.wildcards: list[shape.Expr] = []
        self.names = self.names_in(self.root, None)

    def names_in(self, block: Node, owner: Entry | None) -> dict[str, Entry]:
        """A later binding replaces an earlier one, as it does when the code runs."""
        names: dict[str, Entry] = {}
        for node, conditions in _flattened(block, ()):
            if node.type in DEFINITIONS:
                name = text(field(undecorated(node), "name"))
                names[name] = Entry(self, name, node, conditions, owner)
            elif node.type in IMPORTS:
                for statement in self.lowering.imports(node):
                    if isinstance(statement, shape.ImportAll):
                        self.wildcards.append(statement.module)
                    elif isinstance(target := statement.target, shape.Name):
                        names[target.name] = Entry(self, target.name, node, conditions, owner, statement.value)
            elif node.type == "delete_statement":
                for name in text(node).removeprefix("del").split(","):
                    names.pop(name.strip(), None)
            elif node.type == "assignment" and (value := node.child_by_field_name("right")):
                name = text(field(node, "left"))
                names[name] = Entry(self, name, value, conditions, owner)
        return names


def _flattened(block: Node, conditions: Conditions) -> Iterator[tuple[Node, Conditions]]:
    for node in operands(block):
        if node.type == "if_statement":
            so_far = conditions
            for clause in (node, *node.children_by_field_name("alternative")):
                if (condition := clause.child_by_field_name("condition")) is None:
                    yield from _flattened(field(clause, "body"), so_far)
                elif not is_never_true(condition):
                    yield from _flattened(field(clause, "consequence"), (*so_far, (condition, True)))
                    so_far = (*so_far, (condition, False))
        elif node.type in ("try_statement", "with_statement", "else_clause", "block", "expression_statement"):
            yield from _flattened(node, conditions)
        else:
            yield node, conditions


def _may_hold_tests(source: bytes) -> bool:
    return any(
        sign in source for sign in (b"pytest", b"def test", b"unittest", b"TestCase", b"def setUp", b"self.assert")
    )


class Outlines:
    """All the files of one tree."""

    def __init__(self, tree: Tree) -> None:
        self.tree, self.modules = tree, Modules(tree)
        self.of = cache(lambda path: Outline(path, source_of(self.tree, path), self.modules))
        self._visible: dict[str, dict[str, Entry]] = {}
        self._is_test_code = cache(lambda path: _may_hold_tests(source_of(self.tree, path)))

    def visible(self, path: str) -> dict[str, Entry]:
        """Map a module's names to their definitions, through imports of anything that may hold tests or fixtures."""
        if path not in self._visible:
            names = self._visible[path] = {}  # Modules may import each other.
            outline = self.of(path)
            for module in outline.wildcards:
                names.update({name: entry for name, entry in self._offered(module).items() if not name.startswith("_")})
            for name, entry in outline.names.items():
                if isinstance(origin := entry.imported, shape.Attr):
                    entry = self._offered(origin.of).get(origin.name, entry)
                names[name] = entry
        return self._visible[path]

    def _offered(self, module: shape.Expr) -> dict[str, Entry]:
        """Tests import the product too, and parsing all of that would be slow."""
        return self.visible(module.path) if isinstance(module, shape.Source) and self._is_test_code(module.path) else {}

    def resolve(self, home: Outline, node: Node) -> Entry | None:
        """Find what `name` or `module.name` stands for."""
        first, *rest = text(node).split(".")
        entry = self.visible(home.path).get(first)
        for name in rest:
            if entry is None:
                break
            if entry.kind == "class_definition":
                entry = entry.members.get(name)
            elif module := self._module_of(entry):
                submodule = self.modules.submodule(module, name)
                inner = Entry(home, name, node, (), imported=shape.Source(submodule)) if submodule else None
                entry = self._offered(shape.Source(module)).get(name, inner)
            else:
                entry = None
        return entry

    def _module_of(self, entry: Entry) -> str | None:
        origin = entry.imported
        if isinstance(origin, shape.Attr) and isinstance(origin.of, shape.Source):
            return self.modules.submodule(origin.of.path, origin.name)
        return origin.path if isinstance(origin, shape.Source) else None

    def lineage(self, kind: Entry, hops: int = 0) -> tuple[list[Entry], list[str]]:
        """List a class with its ancestors in the test code, nearest first, and the spellings of its other ancestors."""
        line = [kind]
        foreign: list[str] = []
        bases = undecorated(kind.node).child_by_field_name("superclasses")
        for written in operands(bases) if bases and hops < _MAX_HOPS else ():
            base, entry = written, self.resolve(kind.home, written.child_by_field_name("value") or written)
            if entry and entry.kind in ("identifier", "attribute"):  # It is a second name for a class.
                base, entry = entry.node, self.resolve(entry.home, entry.node)
            if entry and entry is not kind and entry.kind == "class_definition" and len(line) < _MAX_HOPS:
                known, unknown = self.lineage(entry, hops + 1)
                line, foreign = line + known, foreign + unknown
            else:
                foreign.append(_spelled(entry, base))
        return list(reversed(dict.fromkeys(reversed(line)))), foreign  # A shared ancestor comes after all its heirs.


def _spelled(entry: Entry | None, base: Node) -> str:
    """Spell a base class as the library that it is imported from does."""
    origin = entry.imported if entry else None
    if not isinstance(origin, shape.Attr):
        return text(base)
    return f"{origin.of.name}.{origin.name}" if isinstance(origin.of, shape.External) else origin.name


def _undecodable_line(source: bytes) -> int | None:
    """Python source arrives here as UTF-8, unless Python itself cannot decode it."""
    try:
        source.decode()
    except UnicodeDecodeError as error:
        return source.count(b"\n", 0, error.start) + 1
    return None
