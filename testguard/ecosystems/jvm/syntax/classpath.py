"""Finds classes by name, in the repository or in a library."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from tree_sitter import Node

from testguard.adapters.parsing import parse
from testguard.ecosystems.jvm.files import Files
from testguard.ecosystems.jvm.syntax.library import external, is_standard
from testguard.model.paths import folder_of, join
from testguard.model.regex import Regex
from testguard.model.source import Tree
from testguard.model.structs import struct
from testguard.source.nodes import child_of, child_text, field, outer_nodes, parts, text, text_before
from testguard.source.shape import Attr, Expr, External, Source

TYPES = ("class_declaration", "interface_declaration", "enum_declaration", "record_declaration")
_INHERITED_TESTS = Regex(rb"\b(?:abstract\s+class|interface)\s.*(?:@\w*Test\b|\bvoid\s+test)", re.DOTALL)
_SUPERTYPES = Regex(rb"\b(?:extends|implements)\s([^{;()]*)\{")


class Import(NamedTuple):
    node: Node
    name: str
    is_static: bool
    is_wildcard: bool


@struct(eq=False)
class Unit:
    path: str
    root: Node

    @cached_property
    def package(self) -> str:
        return next((text(each) for each in parts(child_of(self.root, "package_declaration"))[-1:]), "")

    @cached_property
    def imports(self) -> list[Import]:
        declared = (node for node in parts(self.root) if node.type == "import_declaration" and parts(node))
        return [
            Import(n, text(parts(n)[0]), bool(child_of(n, "static")), bool(child_of(n, "asterisk"))) for n in declared
        ]

    @property
    def types(self) -> list["Type"]:
        return list(_types_in(self.path, parts(self.root)))

    def imported(self, name: str) -> str | None:
        names = (each.name for each in self.imports if not each.is_wildcard)
        return next((full for full in names if full.endswith(f".{name}")), None)


class Type(NamedTuple):
    path: str
    node: Node

    @property
    def name(self) -> str:
        return child_text(self.node, "name")

    @property
    def members(self) -> list[Node]:
        body = field(self.node, "body")
        return [*parts(body), *parts(child_of(body, "enum_body_declarations"))]

    @property
    def header(self) -> str:
        return text_before(self.node, field(self.node, "body"))

    @property
    def enclosing(self) -> list["Type"]:
        """Outermost first."""
        return [Type(self.path, node) for node in reversed(list(outer_nodes(self.node))) if node.type in TYPES]

    @property
    def supertypes(self) -> list[str]:
        listed = child_of(child_of(self.node, "super_interfaces", "extends_interfaces"), "type_list")
        return [text(each).partition("<")[0] for each in (*parts(field(self.node, "superclass")), *parts(listed))]


def _types_in(path: str, nodes: Sequence[Node]) -> Iterator[Type]:
    """Yield the types among some declarations, each followed by those inside it."""
    for kind in (Type(path, node) for node in nodes if node.type in TYPES):
        yield kind
        yield from _types_in(path, kind.members)


class ClassPath(Files):
    def __init__(self, tree: Tree) -> None:
        super().__init__(tree)
        self.unit = cache(lambda path: Unit(path, parse(path, self.source(path))))
        self.visible = cache(self._visible)

    def qualified(self, user: str, name: str) -> Expr:
        """Lower a full name, such as `a.b.Outer.Inner.member`."""
        steps = name.split(".")
        top = next((n for n, step in enumerate(steps) if step[:1].isupper()), len(steps) - 1)
        file = self.resource(user, "/".join(steps[: top + 1]) + ".java")
        if file is None:
            return external(name)
        found: Expr = Source(file)
        for step in steps[top:]:
            found = Attr(found, step)
        return found

    def _visible(self, user: str, name: str) -> Expr:
        """Find a class that a file names without importing it by that name."""
        unit = self.unit(user)
        starred = [each.name for each in unit.imports if each.is_wildcard and not each.is_static]
        # Code that is inherited from another package names that package's classes.
        inherited = [] if is_standard(name) else [each.name.rpartition(".")[0] for each in unit.imports]
        for package in (unit.package, *starred, *inherited):
            found = self.qualified(user, f"{package}.{name}".lstrip("."))
            if isinstance(found, Attr) and self._declares(found):
                return found
        if (beside := join(folder_of(user), f"{name}.java")) in self.tree.paths:
            return Attr(Source(beside), name)
        known = (external(f"{package}.{name}") for package in starred if not package.startswith("java."))
        library = next((each for each in known if "." not in each.name), None)
        return library or External(f"java.{name}" if is_standard(name) else f"class.{name}")

    def _declares(self, member: Attr) -> bool:
        """Any name can be put after that of a class, so see whether its file has such a type."""
        declaration = rf"\b(class|interface|enum|record)\s+{re.escape(member.name)}\b".encode()
        return bool(re.search(declaration, self.source(_file_of(member))))

    def find(self, user: str, name: str) -> Type | None:
        """Find the declaration of a type that a file names."""
        unit, first, last = self.unit(user), name.partition(".")[0], name.rpartition(".")[2]
        own = [kind for kind in unit.types if kind.name in (first, last)]
        if any(kind.name == first for kind in own):
            return own[-1]
        full = name if first[:1].islower() else unit.imported(first)
        file = _file_of(self.qualified(user, full) if full else self.visible(user, first))
        return next((kind for kind in self.unit(file).types if kind.name == last), None) if file else None

    def lineage(self, kind: Type) -> list[Type]:
        """List a type and its ancestors outside the product, nearest first."""
        line = [kind]
        for current in line:
            parents = filter(None, (self.find(current.path, name) for name in current.supertypes))
            line += [parent for parent in parents if parent not in line and not self._is_product(parent.path)]
        return line

    def _is_product(self, path: str) -> bool:
        """Tests that several modules inherit are often kept among the main sources."""
        return "src/main/" in path and not _INHERITED_TESTS.search(self.source(path))

    def heirs(self, path: str) -> list[str]:
        """List the other files whose classes may inherit the tests of this one, and so decide how those run."""
        if not _INHERITED_TESTS.search(self.source(path)):
            return []
        found = [path]
        for current in found:
            names = re.findall(rb"\b(?:class|interface)\s+(\w+)", self.source(current))
            found += sorted({heir for name in names for heir in self._by_supertype.get(name, ())}.difference(found))
        return found[1:]

    @cached_property
    def _by_supertype(self) -> dict[bytes, list[str]]:
        """Every test file is searched for this, and parsing them all would be slow."""
        found = defaultdict(list)
        for path in (path for path in self.tree.paths if path.endswith(".java") and "src/main/" not in path):
            for name in re.findall(rb"\w+", b" ".join(_SUPERTYPES.findall(self.source(path)))):
                found[name].append(path)
        return found

    def tables(self, path: str) -> list[str]:
        """List the files that `@CsvFileSource` takes rows from."""
        annotations = " ".join(re.findall(r"@CsvFileSource\s*\(([^)]*)\)", self.text(path)))
        return list(filter(None, (self.resource(path, name) for name in re.findall(r'"([^"]+\.\w+)"', annotations))))


def _file_of(name: Expr) -> str:
    """Empty for a name that is not the repository's."""
    while isinstance(name, Attr):
        name = name.of
    return name.path if isinstance(name, Source) else ""
