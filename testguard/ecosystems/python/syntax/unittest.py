"""What differs where unittest or Django runs the tests."""

from collections.abc import Sequence

from testguard.adapters.reader import Reader
from testguard.ecosystems.python.harness.unittest.discovery import Discovery
from testguard.ecosystems.python.harness.unittest.project import Project
from testguard.ecosystems.python.syntax import PythonReader, cases
from testguard.ecosystems.python.syntax.dialect import DJANGO_DIALECT, model
from testguard.ecosystems.python.syntax.expressions import MODELS
from testguard.ecosystems.python.syntax.idioms import returning
from testguard.ecosystems.python.syntax.outline import Outline
from testguard.model.paths import ancestors, folder_of, join
from testguard.model.plan import Suite
from testguard.model.source import Tree
from testguard.source import shape


def reader_for(suite: Suite, tree: Tree) -> Reader:
    project = Project(suite, tree)
    return DjangoReader(project) if project.uses_django else UnittestReader(project)


class UnittestReader(PythonReader):
    def __init__(self, project: Project) -> None:
        super().__init__(project.tree)
        self._discovery = Discovery(project)

    def _collect(self, outline: Outline) -> tuple[shape.Test, ...]:
        return cases.collect(self._outlines, outline, self._discovery)

    def ambient(self, path: str) -> Sequence[str]:
        """Its packages are imported first. No conftest file is."""
        packages = (join(folder, "__init__.py") for folder in ancestors(folder_of(path)))
        return [package for package in packages if package != path]

    def is_loaded_unasked(self, path: str) -> bool:
        return path in self._discovery.project.runners


class DjangoReader(UnittestReader):
    dialect = DJANGO_DIALECT

    def model(self, name: str) -> shape.Function | None:
        if name == "django.excluded_tags":
            tags = shape.Op("tuple", tuple(map(shape.Const, self._discovery.excluded_tags)))
            return returning(shape.Span(MODELS, 1, ""), (), tags)
        return model(name, "django_models.txt") or super().model(name)
