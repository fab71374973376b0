"""The files of one tree, and what a name in one of them is declared as."""

from functools import cache
from pathlib import PurePosixPath

from tree_sitter import Node

from testguard.adapters.parsing import parse
from testguard.adapters.registry import language_of
from testguard.ecosystems.javascript import LANGUAGE
from testguard.ecosystems.javascript.imports import Resolver
from testguard.ecosystems.javascript.nodes import (
    Declared,
    declarations,
    unwrapped,
)
from testguard.model.regex import Regex
from testguard.model.source import Tree, source_of
from testguard.source.nodes import outer_nodes, text

_SPECIFIER = Regex(rb"""(?:\b(?:from|import)|\b(?:import|require|\w*[mM]ock)\w*(?:<.*>)?\()\s*["'`]([^"'`\n]+)""")


class Project(Resolver):
    def __init__(self, tree: Tree) -> None:
        super().__init__(tree)
        self.declarations = cache(declarations)
        self.root = cache(self._parse)
        self.named_by = cache(self._find_named)

    def source(self, path: str) -> bytes:
        return source_of(self.tree, path)

    def _find_named(self, path: str) -> set[str]:
        """Find the files that one imports or mocks. An alias that is not known here is given by its last part."""
        specifiers = {each.decode(errors="replace") for each in _SPECIFIER.findall(self.source(path))}
        return {self.resolve(path, each) or PurePosixPath(each).stem for each in specifiers}

    def _parse(self, path: str) -> Node | None:
        return parse(path, self.source(path)) if language_of(path) is LANGUAGE else None

    def declaration(self, name: Node) -> Declared | None:
        """Find the value, the function or the import that a name stands for where it is used."""
        blocks = (block for block in outer_nodes(name) if block.type in ("statement_block", "program"))
        return next(filter(None, (self.declarations(block).get(text(name)) for block in blocks)), None)

    def value(self, node: Node) -> Node:
        """See through casts and one constant."""
        node = unwrapped(node)
        declared = self.declaration(node) if node.type == "identifier" else None
        return unwrapped(declared) if isinstance(declared, Node) else node
