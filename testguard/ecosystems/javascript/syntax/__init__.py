"""JavaScript and TypeScript, as their test runners run them.

One class lowers a file. It is built up in layers: `expressions`, `calls`, `statements`, `fixtures` and `suites`.
"""

from collections.abc import Sequence
from functools import cache

from testguard.adapters.reader import Reader, parsed
from testguard.ecosystems.javascript.syntax import inline, library
from testguard.ecosystems.javascript.syntax.project import Project
from testguard.ecosystems.javascript.syntax.snapshots import snapshot_file
from testguard.ecosystems.javascript.syntax.suites import Suites
from testguard.model.regex import Regex
from testguard.model.source import Tree
from testguard.source.shape import Expr, External, Function, Module

_IS_TEST = Regex(r"\.(test|spec)\.\w+$")


class JavaScriptReader(Reader):
    dialect = library.DIALECT

    def __init__(self, tree: Tree) -> None:
        super().__init__(tree)
        self._project = Project(tree)

    def read(self, path: str, source: bytes) -> Module:
        root, error_line = parsed(path, source)
        suites = Suites(path, root, self._project)
        return Module(path, suites.top_level(), cache(suites.tests), error_line, (snapshot_file(path),))

    def member(self, path: str, name: str) -> Expr | None:
        """Vitest's `vi` is taken for `jest`, so that a move from one runner to the other changes no test.

        Its global `assert` is Chai's.
        """
        known = {"vi": "jest", "assert": library.CHAI_ASSERT, **library.HOOK_ALIASES}
        return External(known[name]) if name in known else None

    def model(self, name: str) -> Function | None:
        return library.model(name)

    def may_import(self, user: str, path: str) -> bool:
        named = self._project.named_by(user)
        return path in named or (not _IS_TEST.search(path) and self.handle(path) in named)

    def ambient(self, path: str) -> Sequence[str]:
        return (snapshot_file(path),)

    def inline_tests(self, path: str, source: bytes) -> Sequence[bytes]:
        return inline.texts(path, source)

    def splice(self, path: str, base: bytes, head: bytes) -> bytes:
        return inline.splice(path, base, head)

    def is_loaded_unasked(self, path: str) -> bool:
        """Jest puts a manual mock in place of a package by itself, and one of a module wherever that is mocked."""
        return "/__mocks__/" in f"/{path}"
