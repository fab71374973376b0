"""Java, as JUnit 3 to 5 and TestNG run it.

One class lowers a file. It is built up in layers: `Expressions`, `Calls`, `Statements` and `Declarations`.
"""

from collections.abc import Sequence
from functools import cache

from testguard.adapters.reader import Reader, parsed
from testguard.ecosystems.jvm.syntax import library
from testguard.ecosystems.jvm.syntax.classpath import ClassPath
from testguard.ecosystems.jvm.syntax.declarations import Declarations
from testguard.ecosystems.jvm.syntax.suites import Suites
from testguard.model.source import Tree
from testguard.source.shape import Expr, Function, Module


class JavaReader(Reader):
    dialect = library.DIALECT

    def __init__(self, tree: Tree) -> None:
        super().__init__(tree)
        self._classes = ClassPath(tree)
        self._lowering = cache(lambda path: Declarations(self._classes.unit(path), self._classes))
        self._ambient = cache(lambda path: (*self._classes.tables(path), *self._classes.heirs(path)))

    def read(self, path: str, source: bytes) -> Module:
        _, error_line = parsed(path, source)
        suites = Suites(self._classes, self._lowering)
        tests = cache(lambda: tuple(suites.tests(path)))
        return Module(path, self._lowering(path).top_level(), tests, error_line, tuple(self._classes.tables(path)))

    def member(self, path: str, name: str) -> Expr | None:
        return self._classes.visible(path, name) if path in self.tree.paths and name[:1].isupper() else None

    def model(self, name: str) -> Function | None:
        return library.model(name)

    def ambient(self, path: str) -> Sequence[str]:
        return self._ambient(path)
