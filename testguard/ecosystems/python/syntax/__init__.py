"""Python, as pytest, unittest and Django run it."""

from collections.abc import Sequence
from functools import cache, partial

from testguard.adapters.reader import Reader
from testguard.ecosystems.python.syntax import doctests
from testguard.ecosystems.python.syntax.collection import collect
from testguard.ecosystems.python.syntax.dialect import DIALECT, model
from testguard.ecosystems.python.syntax.outline import Outline, Outlines
from testguard.model.paths import folder_of
from testguard.model.plan import Suite
from testguard.model.source import Tree
from testguard.source import shape


class PythonReader(Reader):
    dialect = DIALECT

    def __init__(self, tree: Tree) -> None:
        super().__init__(tree)
        self._outlines = Outlines(tree)

    def for_suite(self, suite: Suite) -> Reader:
        if suite.runner not in ("unittest", "django"):
            return self
        from testguard.ecosystems.python.syntax.unittest import reader_for

        return reader_for(suite, self.tree)

    def read(self, path: str, source: bytes) -> shape.Module:
        outline = self._outlines.of(path)
        tests = cache(partial(self._collect, outline))
        return shape.Module(path, outline.lowering.block(outline.root), tests, outline.error_line)

    def _collect(self, outline: Outline) -> tuple[shape.Test, ...]:
        return collect(self._outlines, outline)

    def member(self, path: str, name: str) -> shape.Expr | None:
        submodule = self._outlines.modules.submodule(path, name)
        return shape.Source(submodule) if submodule else None

    def importable(self, path: str, name: str) -> shape.Expr | None:
        return self._outlines.modules.module(path, name)

    def model(self, name: str) -> shape.Function | None:
        return model(name)

    def may_import(self, user: str, path: str) -> bool:
        return self._outlines.modules.may_import(user, path, self.handle(path))

    def ambient(self, path: str) -> Sequence[str]:
        return self._outlines.modules.plugins_in(folder_of(path))

    def inline_tests(self, path: str, source: bytes) -> Sequence[bytes]:
        return doctests.sessions(source)

    def splice(self, path: str, base: bytes, head: bytes) -> bytes:
        return doctests.splice(path, base, head)
