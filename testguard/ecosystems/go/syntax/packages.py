"""Finds what a package declares, in any of its files."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property
from typing import NamedTuple

from tree_sitter import Node

from testguard.adapters.parsing import parse
from testguard.ecosystems.go.modules import TEST_SUFFIX, Modules
from testguard.model.paths import folder_of, name_of
from testguard.model.regex import Regex
from testguard.model.source import Tree, source_of
from testguard.model.structs import struct
from testguard.source.nodes import child_of, child_text, field, parts, text

TYPE_SPECS = ("type_spec", "type_alias")
FOUND_BY_INTERFACE = Regex(r"Equal|Is|As|Unwrap|Error|(Go)?String|Format|Compare|Less|(Un)?[mM]arshal\w+")
"""Methods that libraries call on whatever has them, also in order to compare it."""
_TEST_NAME = Regex(rb"(func |// )?\b((?:Test|Benchmark|Fuzz|Example)\w*)")
_GROUPS = ("var_declaration", "var_spec_list", "const_declaration", "type_declaration")
_CONSTANTS = ("true", "false", "nil")
_PREDECLARED = Regex(rb"(true|false|nil)[ \t]*(?:bool[ \t]*)?:?=[^=]")
_TESTER_FIELD = Regex(rb"(?m)(?:^|[{;])\s*(?:(\w+)[ \t]+)?\*?testing\.(TB?)[ \t]*(?:$|//|[;}])")


class Declared(NamedTuple):
    file: "File"
    node: Node
    """A function, a method, or the specification of a variable, a constant or a type."""


@struct(eq=False)
class File:
    path: str
    source: bytes

    @cached_property
    def root(self) -> Node:
        return parse(self.path, self.source)

    @cached_property
    def folder(self) -> str:
        return folder_of(self.path)

    @property
    def is_test(self) -> bool:
        return self.path.endswith(TEST_SUFFIX)

    @cached_property
    def package(self) -> str:
        return "".join(map(text, parts(child_of(self.root, "package_clause"))))

    @cached_property
    def imports(self) -> list[tuple[str, str]]:
        """Each path, after the name that the file gives it, if it gives one."""
        declarations = [node for node in parts(self.root) if node.type == "import_declaration"]
        specs = (spec for node in declarations for spec in parts(child_of(node, "import_spec_list") or node))
        return [(child_text(spec, "name"), child_text(spec, "path")[1:-1]) for spec in specs]

    @cached_property
    def names(self) -> dict[str, Node]:
        declarations = (node for node in specifications(self.root) if node.type != "method_declaration")
        return {text(name): node for node in declarations for name in names_of(node)}

    @cached_property
    def methods(self) -> dict[str, list[Node]]:
        """By the name of their receiver's type."""
        found = defaultdict(list)
        for node in parts(self.root):
            if node.type == "method_declaration":
                found[receiver_type(node)].append(node)
        return dict(found)


def specifications(node: Node) -> Iterator[Node]:
    """Yield the single declarations in a file or a group."""
    for inner in parts(node):
        if inner.type in _GROUPS:
            yield from specifications(inner)
        elif not inner.type.startswith(("package", "import")):
            yield inner


def names_of(node: Node) -> list[Node]:
    """The grammar counts the commas between some names among them."""
    return [name for name in node.children_by_field_name("name") if name.is_named]


def receiver_type(method: Node) -> str:
    receiver = next(iter(parts(field(method, "receiver"))), None)
    return child_text(receiver, "type").strip("*() ").partition("[")[0]


class Packages:
    """Each is known by its folder. A file is parsed only if it spells the name that is looked for."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self.modules = Modules(tree)
        self.file = cache(lambda path: File(path, source_of(tree, path)))
        self.imported = cache(self._imported)
        self.declarations = cache(self._declarations)
        self.test_paths = cache(lambda folder: [path for path in self._paths(folder) if path.endswith(TEST_SUFFIX)])
        self.tester_fields = cache(self._tester_fields)
        self.added_methods = cache(self._added_methods)
        self.called_tests = cache(self._called_tests)
        self.redeclared = cache(self._redeclared)

    def _paths(self, folder: str) -> list[str]:
        return self._by_folder.get(folder, [])

    @cached_property
    def _by_folder(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in sorted(path for path in self._tree.paths if path.endswith(".go")):
            if not name_of(path).startswith(("_", ".")):
                found[folder_of(path)].append(path)
        return found

    def mentioning(self, folder: str, word: str) -> list[File]:
        spelling = word.encode()
        return [file for file in map(self.file, self._paths(folder)) if spelling in file.source]

    def _imported(self, import_path: str, near: str) -> str | None:
        folder = self.modules.folder(import_path, near)
        return folder if folder and self._paths(folder) else None

    def name(self, folder: str) -> str:
        """Return the name under which a package is imported. A generator that lies in its folder is `main`."""
        names = (file.package for file in map(self.file, self._paths(folder)) if not file.is_test)
        return next((name for name in names if name != "main"), name_of(folder))

    def _declarations(self, folder: str, name: str) -> list[Declared]:
        """There are several where files are built under different constraints, or belong to the `_test` package."""
        return [Declared(file, file.names[name]) for file in self.mentioning(folder, name) if name in file.names]

    def methods(self, owner: Declared) -> list[Declared]:
        """Those that test files give to a type of the product are left out."""
        name, home = child_text(owner.node, "name"), owner.file
        if home.names.get(name) != owner.node:
            return []
        files = (file for file in self.mentioning(home.folder, name) if file.package == home.package)
        alike = (file for file in files if file.is_test == home.is_test and (file is home or name not in file.names))
        return [Declared(file, method) for file in alike for method in file.methods.get(name, ())]

    def _added_methods(self, folder: str) -> dict[str, Declared]:
        """Find the methods that test files give to the product's types, where no other method has the name."""
        found: dict[str, Declared] = {}
        for file in map(self.file, self.test_paths(folder)):
            for kind, methods in file.methods.items() if b"\nfunc (" in file.source else ():
                if not any(each.file.is_test for each in self.declarations(folder, kind)):
                    found |= {child_text(method, "name"): Declared(file, method) for method in methods}
        unique = (name for name in found if self._count_methods(folder, name) == 1)
        return {name: found[name] for name in unique if not FOUND_BY_INTERFACE.fullmatch(name)}

    def _count_methods(self, folder: str, name: str) -> int:
        methods = (each for file in self.mentioning(folder, name) for group in file.methods.values() for each in group)
        return sum(child_text(method, "name") == name for method in methods)

    def _called_tests(self, folder: str) -> frozenset[str]:
        """Name the tests that other code may use as helpers."""
        found = (each for path in self.test_paths(folder) for each in _TEST_NAME.findall(self.file(path).source))
        return frozenset(name.decode() for before, name in found if not before)

    def _redeclared(self, folder: str) -> frozenset[str]:
        """Find which of `true`, `false` and `nil` the package's test files declare anew."""
        files = map(self.file, self.test_paths(folder))
        spans = ((file, found.span(1)) for file in files for found in _PREDECLARED.finditer(file.source))
        nodes = filter(None, (file.root.descendant_for_byte_range(*span) for file, span in spans))
        return frozenset(
            text(node) for node in nodes if node.type in ("identifier", text(node)) and text(node) in _CONSTANTS
        )

    def _tester_fields(self, folder: str) -> frozenset[str]:
        """Name the fields in which the package's structs keep a `*testing.T`."""
        found = (each for file in self.mentioning(folder, "testing.T") for each in _TESTER_FIELD.findall(file.source))
        return frozenset((name or embedded).decode() for name, embedded in found)
