"""What an import names, and what a name in a file is declared as."""

import posixpath
import re
from collections.abc import Iterator
from functools import cache
from pathlib import PurePosixPath
from typing import NamedTuple

from tree_sitter import Node

from testguard.adapters.parsing import parse
from testguard.adapters.reader import clean
from testguard.adapters.registry import language_of
from testguard.ecosystems.javascript import LANGUAGE
from testguard.model.source import MAX_SOURCE_BYTES, Tree, text_of
from testguard.source.braces.lowering import ancestors, child_of, field, parts, word
from testguard.source.nodes import text

FUNCTIONS = ("arrow_function", "function_expression", "function_declaration", "generator_function")
_EXTENSIONS = (".ts", ".tsx", ".js", ".jsx", ".mts", ".mjs", ".cts", ".cjs", ".json")
_WRAPPERS = ("parenthesized_expression", "as_expression", "satisfies_expression", "non_null_expression")
_ALIAS = re.compile(r"""["']([^"'\n]+)["']\s*:\s*\[\s*["']([^"'\n]+)["']""")
_BASE_URL = re.compile(r'"baseUrl"\s*:\s*"([^"]*)"')


class Imported(NamedTuple):
    specifier: str
    name: str
    """`*` for the module itself."""


Declared = Node | Imported


class Project:
    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self._aliases = cache(self._read_aliases)
        self._manifest = cache(self._read_manifest)
        self.declarations = cache(_declarations)
        self.root = cache(self._parse)

    def resolve(self, importer: str, specifier: str) -> str | None:
        """Find the file that an import names, by its relative path, the project's `paths`, or a customary alias."""
        folder, specifier = posixpath.dirname(importer), specifier.partition("?")[0]
        stems = [posixpath.join(folder, specifier)] if specifier.startswith(".") else self._aliased(folder, specifier)
        candidates = (path for stem in stems for path in self._files(posixpath.normpath(stem)))
        return next((path for path in candidates if path in self.tree.paths), None)

    def _files(self, stem: str) -> Iterator[str]:
        yield from _candidates(stem)
        if main := re.search(r'"main"\s*:\s*"([^"]+)"', self._manifest(stem)):
            yield from _candidates(posixpath.normpath(posixpath.join(stem, main[1])))

    def _read_manifest(self, folder: str) -> str:
        return text_of(self.tree, posixpath.normpath(posixpath.join(folder, "package.json"))) or ""

    def _aliased(self, folder: str, specifier: str) -> Iterator[str]:
        homes = [folder, *map(str, PurePosixPath(folder).parents)]
        for home in homes:
            for alias, target in self._aliases(home):
                if alias == specifier or (alias.endswith("*") and specifier.startswith(alias[:-1])):
                    yield target.replace("*", specifier[len(alias) - 1 :])
        if specifier.startswith(("@/", "~/", "#/")):
            yield from (posixpath.join(home, inner, specifier[2:]) for home in homes for inner in ("src", ""))

    def _read_aliases(self, folder: str) -> list[tuple[str, str]]:
        aliases = []
        for name in ("tsconfig.json", "tsconfig.base.json", "jsconfig.json"):
            config = text_of(self.tree, posixpath.normpath(posixpath.join(folder, name))) or ""
            base = _BASE_URL.search(config)
            home = posixpath.join(folder, base[1] if base else "")
            listed = _ALIAS.findall(config.partition('"paths"')[2].partition("}")[0])
            aliases += [(alias, posixpath.join(home, target)) for alias, target in listed]
            aliases += [("*", posixpath.join(home, "*"))] if base else []
        return aliases

    def source(self, path: str) -> bytes:
        return clean(self.tree.read(path) or b"") if self.tree.size(path) <= MAX_SOURCE_BYTES else b""

    def _parse(self, path: str) -> Node | None:
        return parse(path, self.source(path)) if language_of(path) is LANGUAGE else None

    def declaration(self, name: Node) -> Declared | None:
        """Find the value, the function or the import that a name stands for where it is used."""
        blocks = (block for block in ancestors(name) if block.type in ("statement_block", "program"))
        return next(filter(None, (self.declarations(block).get(text(name)) for block in blocks)), None)

    def value(self, node: Node) -> Node:
        """See through casts and one constant."""
        node = unwrapped(node)
        declared = self.declaration(node) if node.type == "identifier" else None
        return unwrapped(declared) if isinstance(declared, Node) else node


def unwrapped(node: Node) -> Node:
    while node.type in _WRAPPERS and parts(node):
        node = parts(node)[0]
    return node


def arguments(call: Node) -> list[Node]:
    return parts(field(call, "arguments"))


def required(node: Node | None) -> str | None:
    """Return the specifier of `require("x")` or `await import("x")`. In-source tests get Vitest in another way."""
    if node and unwrapped(node).text == b"import.meta.vitest":
        return "vitest"
    if node and node.type == "await_expression":
        node = next(iter(parts(node)), None)
    if node is None or node.type != "call_expression" or word(node, "function") not in ("require", "import"):
        return None
    return next((text(first)[1:-1] for first in arguments(node)[:1] if first.type == "string"), None)


def imports(statement: Node) -> Iterator[tuple[str, Imported]]:
    """Yield the names that an `import` or an `export ... from` binds."""
    clause = child_of(statement, "import_clause", "import_require_clause") or statement
    specifier = (word(statement, "source") or word(clause, "source"))[1:-1]
    for part in parts(clause) if specifier and not child_of(statement, "type") else ():
        if part.type == "identifier":
            yield text(part), Imported(specifier, "default" if clause.type == "import_clause" else "*")
        elif part.type in ("namespace_import", "namespace_export"):
            yield text(part.children[-1]), Imported(specifier, "*")
        elif part.type in ("named_imports", "export_clause"):
            for entry in (entry for entry in parts(part) if not child_of(entry, "type")):
                yield word(entry, "alias") or word(entry, "name"), Imported(specifier, word(entry, "name"))


def _declarations(block: Node) -> dict[str, Declared]:
    found: dict[str, Declared] = {}
    for outer in parts(block):
        statement = field(outer, "declaration") or outer
        if statement.type in ("import_statement", "export_statement"):
            found.update(imports(statement))
        elif statement.type == "function_declaration":
            found[word(statement, "name")] = statement
        elif statement.type in ("lexical_declaration", "variable_declaration"):
            found.update(pair for declarator in parts(statement) for pair in _declared(declarator))
    return found


def _declared(declarator: Node) -> Iterator[tuple[str, Declared]]:
    name, value = field(declarator, "name"), field(declarator, "value")
    if name is None or value is None:
        return
    specifier = required(value)
    if name.type == "identifier":
        yield text(name), Imported(specifier, "*") if specifier else value
    elif specifier:
        for entry in parts(name):
            yield word(entry, "value") or text(entry), Imported(specifier, word(entry, "key") or text(entry))


def _candidates(stem: str) -> Iterator[str]:
    yield stem
    yield from (stem + extension for extension in _EXTENSIONS)
    yield re.sub(r"\.([cm]?)js(x?)$", r".\1ts\2", stem)
    yield from (posixpath.normpath(f"{stem}/index{extension}") for extension in _EXTENSIONS)
