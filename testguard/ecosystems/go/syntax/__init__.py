"""Go, as `go test` runs it: tests, subtests, examples, fuzz targets and testify's suites.

One class lowers a file. It is built up in layers: `Names`, `Kinds`, `Expressions`, `Calls`, `Statements`, `Functions`
and `Declarations`.
"""

from collections.abc import Sequence
from functools import cache

from testguard.adapters.reader import Reader, parsed
from testguard.ecosystems.go.modules import TEST_SUFFIX
from testguard.ecosystems.go.syntax import library
from testguard.ecosystems.go.syntax.declarations import Declarations
from testguard.ecosystems.go.syntax.packages import Packages
from testguard.ecosystems.go.syntax.suites import tests_of
from testguard.model.paths import folder_of
from testguard.model.source import Tree, source_text
from testguard.source.shape import Attr, Expr, Function, Module, Source


class GoReader(Reader):
    dialect = library.DIALECT

    def __init__(self, tree: Tree) -> None:
        super().__init__(tree)
        self._packages = Packages(tree)
        self._lowerings: dict[str, Declarations] = {}
        self._text = cache(lambda path: source_text(tree, path))
        self._import_path = cache(self._packages.modules.import_path)

    def _lowering(self, path: str) -> Declarations:
        if path not in self._lowerings:
            self._lowerings[path] = Declarations(self._packages.file(path), self._packages, self._lowering)
        return self._lowerings[path]

    def read(self, path: str, source: bytes) -> Module:
        _, error_line = parsed(path, source)
        lowering = self._lowering(path)
        return Module(path, lowering.top_level(), cache(lambda: tuple(tests_of(lowering))), error_line)

    def member(self, path: str, name: str) -> Expr | None:
        """A declaration may move to another file of its package."""
        folder = folder_of(path) if path.endswith(".go") else path
        found = [each for each in self._packages.declarations(folder, name) if not each.file.is_test]
        return Attr(Source(found[0].file.path), name) if found else None

    def model(self, name: str) -> Function | None:
        return library.model(name)

    def ambient(self, path: str) -> Sequence[str]:
        """All the test files of a folder are one program."""
        beside = self._packages.test_paths(folder_of(path)) if path.endswith(TEST_SUFFIX) else ()
        return [other for other in beside if other != path]

    def may_import(self, user: str, path: str) -> bool:
        if path.endswith(TEST_SUFFIX):
            return False
        return folder_of(user) == folder_of(path) or f'{self._import_path(folder_of(path))}"' in self._text(user)
