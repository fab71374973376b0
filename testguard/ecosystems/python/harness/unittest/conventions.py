"""Roles in a project whose tests unittest or Django finds."""

import re
from fnmatch import fnmatchcase
from functools import cached_property

from testguard.ecosystems.python.harness.conventions import PythonConventions
from testguard.ecosystems.python.harness.unittest.commands import DEFAULT_PATTERN
from testguard.ecosystems.python.harness.unittest.project import Project
from testguard.model.paths import extension, folder_of, name_of
from testguard.model.source import MAX_SOURCE_BYTES

_TEST_CLASS = re.compile(r"(?m)^class \w+\([^)]*(TestCase|Tests?)\b|^def load_tests\(|^load_tests *=")
_FACTORY = re.compile(r"(?m)^(from|import) (factory|model_bakery|model_mommy|polyfactory)\b")
_RUNNER_PART = re.compile(r"Runner|Result|Suite|Loader|Command")
_FIXTURE_FORMATS = {".json", ".jsonl", ".yaml", ".yml", ".xml"}
_LOADS_FIXTURES = re.compile(r"""\bfixtures\b[^=\n]*=[^\[(\n]*[\[(]([^\])]*)|["']loaddata["']([^)]*)""")
_GLOB = re.compile(r"""["']([\w*?\[\]]*\*[\w*?\[\]]*\.py)["']""")


class UnittestConventions(PythonConventions):
    runner_modules = PythonConventions.runner_modules | {"django"}

    @cached_property
    def project(self) -> Project:
        return Project(self.suite, self.tree)

    def is_loaded(self, path: str) -> bool:
        project = self.project
        if path in project.launchers or path in project.settings:
            return True
        return (path in project.runners and self._holds_only_a_runner(path)) or super().is_loaded(path)

    def is_test_file(self, path: str) -> bool:
        if not path.endswith(".py") or not self._is_named_as_tests(path):
            return False
        if path not in self.tree.paths or self.tree.size(path) > MAX_SOURCE_BYTES:
            return True  # Where the content cannot be seen, the name decides.
        # A management command may be called `test_connection.py`, and holds no test.
        is_in_tests = name_of(folder_of(path)) == "tests" or name_of(path) == "tests.py"
        return is_in_tests or self.project.has_tests(path) or bool(_TEST_CLASS.search(self.project.text(path)))

    def is_support(self, path: str) -> bool:
        return super().is_support(path) or path in self.project.runners & self._for_tests or self._is_fixture(path)

    def makes_checks(self, path: str, source: str) -> bool:
        is_factory = "factor" in name_of(path) or _FACTORY.search(source)
        return bool(is_factory or _TEST_CLASS.search(source)) or super().makes_checks(path, source)

    @cached_property
    def patterns(self) -> frozenset[str]:
        """What the names of test files look like, to the command or to a program of the project's own."""
        own = (glob for path in self.project.programs for glob in _GLOB.findall(self.project.text(path)))
        return frozenset({*own, *(selection.pattern for selection in self.project.selections)})

    @cached_property
    def loads_doctests(self) -> bool:
        is_hook = (path for path in self.tree.paths if path.endswith(".py") and "test" in path)
        return any("DocTestSuite" in self.project.text(path) for path in is_hook)

    def _is_named_as_tests(self, path: str) -> bool:
        """Discovery also takes the tests of a package's `__init__.py`, and a label can name any module."""
        if name_of(path) == "__init__.py":
            return "test" in name_of(folder_of(path)) and self.project.has_tests(path)
        patterns = (DEFAULT_PATTERN, *self.patterns)
        return any(fnmatchcase(name_of(path), pattern) for pattern in patterns) or path in self._labelled

    @cached_property
    def _labelled(self) -> frozenset[str]:
        labels = [label.removesuffix(".py") for each in self.project.selections for label in each.labels]
        modules = (label.rsplit(".", inner)[0] for label in labels for inner in range(3))  # A class, or a method.
        return frozenset(path for module in modules for path in self.project.files_of(module))

    @cached_property
    def _for_tests(self) -> frozenset[str]:
        return frozenset(path for path in self.project.runners if re.search("test|runner", path))

    def _holds_only_a_runner(self, path: str) -> bool:
        """Otherwise it is test code, whose helpers must be compared. Its runner is examined either way."""
        source = self.project.text(path)
        classes = re.findall(r"(?m)^class (.*)", source)
        return (
            bool(classes)
            and all(map(_RUNNER_PART.search, classes))
            and "assert" not in source
            and not super().is_support(path)
        )

    def _is_fixture(self, path: str) -> bool:
        """Django finds a fixture by its name, with or without the format, in any app's `fixtures` folder."""
        if extension(path) not in _FIXTURE_FORMATS or "fixture" not in path:
            return False
        by_tests, by_product = self._loaded_fixtures
        endings = {f"/{path}", f"/{path.removesuffix(extension(path))}"}

        def is_among(names: set[str]) -> bool:
            return any(each.endswith(f"/{name}") for name in names for each in endings)

        return is_among(by_tests) and not is_among(by_product)

    @cached_property
    def _loaded_fixtures(self) -> tuple[set[str], set[str]]:
        """The names that tests load, and those that other code does, such as a migration."""
        by_tests: set[str] = set()
        by_product: set[str] = set()
        for path in (path for path in self.tree.paths if path.endswith(".py")):
            listings = " ".join(map("".join, _LOADS_FIXTURES.findall(self.project.text(path))))
            if names := re.findall(r"""["']([\w./-]+)["']""", listings):
                (by_tests if self.is_test_file(path) or self.is_support(path) else by_product).update(names)
        return by_tests, by_product
