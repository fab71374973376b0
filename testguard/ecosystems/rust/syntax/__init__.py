"""Rust, as `cargo test` runs it: test files, inline test modules and doctests.

One class lowers a file. It is built up in layers: `Expressions`, `Control`, `Macros`, `Items` and `Suites`.
"""

import re
from collections.abc import Sequence
from functools import cache

from testguard.adapters.parsing import parse
from testguard.adapters.reader import Reader, parsed
from testguard.ecosystems.rust.crates import Crates
from testguard.ecosystems.rust.syntax import doctests, inline, library
from testguard.ecosystems.rust.syntax.suites import Suites
from testguard.model.paths import folder_of, is_within
from testguard.model.source import Tree, clean, source_text
from testguard.source.shape import Expr, Function, Module


class RustReader(Reader):
    dialect = library.DIALECT

    def __init__(self, tree: Tree) -> None:
        super().__init__(tree)
        self._crates = Crates(tree)

    def read(self, path: str, source: bytes) -> Module:
        root, error_line = parsed(path, source)
        suites = Suites(path, root, self._crates)
        return Module(path, suites.top_level(), cache(lambda: (*suites.tests(), *doctests.tests(suites))), error_line)

    def member(self, path: str, name: str) -> Expr | None:
        return self._crates.library(path, name)

    def model(self, name: str) -> Function | None:
        return library.model(name)

    def may_import(self, user: str, path: str) -> bool:
        """A crate's root has to declare a module. Any other file can reach one by a path."""
        crates, name = self._crates, self.handle(path)
        if path in crates.lineage(user) or not self._words(user).isdisjoint(crates.names_of(path)):
            return True
        if name not in self._words(user):
            return False
        declares = rf"\bmod\s+{name}\s*;" if is_within(path, folder_of(user)) else "(?!)"
        reaches = "(?!)" if crates.is_root(user) else rf"\b{name}::|::{name}\b"
        includes = rf'(path\s*=|include!)[^;]*\b{name}(/mod)?\.rs"'
        return bool(re.search(f"{declares}|{reaches}|{includes}", source_text(self.tree, user)))

    def inline_tests(self, path: str, source: bytes) -> Sequence[bytes]:
        return inline.texts(parse(path, clean(source))) if inline.MAY_HAVE_TESTS.search(source) else ()

    def splice(self, path: str, base: bytes, head: bytes) -> bytes:
        return inline.splice(parse(path, clean(base)), parse(path, clean(head)), clean(head))
