"""Roles in a project whose tests unittest or Django finds."""

import re
from fnmatch import fnmatchcase
from functools import cached_property

from testguard.ecosystems.python.harness.conventions import PythonConventions
from testguard.ecosystems.python.harness.unittest.commands import DEFAULT_PATTERN
from testguard.ecosystems.python.harness.unittest.discovery import Discovery
from testguard.ecosystems.python.harness.unittest.project import RUNNER_PART, Project
from testguard.model.paths import extension, folder_of, name_of
from testguard.model.regex import Regex
from testguard.model.source import MAX_SOURCE_BYTES

_TEST_CLASS = Regex(r"(?m)^class \w+\([^)]*(TestCase|Tests?)\b|^def load_tests\(|^load_tests *=")
_TEST_FUNCTION = Regex(r"(?m)^(async )?def test")
_FACTORY = Regex(r"(?m)^(from|import) (factory|model_bakery|model_mommy|polyfactory)\b")
_FIXTURE_FORMATS = {".json", ".jsonl", ".yaml", ".yml", ".xml"}
_LOADS_FIXTURES = Regex(r"""\bfixtures\b[^=\n]*=[^\[(\n]*[\[(]([^\])]*)|["']loaddata["']([^)]*)""")


class UnittestConventions(PythonConventions):
    runner_modules = PythonConventions.runner_modules | {"django"}

    @cached_property
    def project(self) -> Project:
        return Project(self.suite, self.tree)

    @cached_property
    def discovery(self) -> Discovery:
        return Discovery(self.project)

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
        source = self.project.text(path)
        is_for_pytest = name_of(path).startswith("test_") and _TEST_FUNCTION.search(source) and "assert" in source
        return is_in_tests or self.project.has_tests(path) or bool(_TEST_CLASS.search(source) or is_for_pytest)

    def is_support(self, path: str) -> bool:
        return super().is_support(path) or path in self.project.runners & self._for_tests or self._is_fixture(path)

    def is_aside(self, path: str) -> bool:
        return name_of(path) in ("conftest.py", "pytest.ini") or super().is_aside(path)

    def makes_checks(self, path: str, source: str) -> bool:
        is_factory = "factor" in name_of(path) or _FACTORY.search(source)
        return bool(is_factory or _TEST_CLASS.search(source)) or super().makes_checks(path, source)

    @cached_property
    def loads_doctests(self) -> bool:
        is_hook = (path for path in self.tree.paths if path.endswith(".py") and "test" in path)
        return any("DocTestSuite" in self.project.text(path) for path in is_hook)

    def _is_named_as_tests(self, path: str) -> bool:
        """Discovery also takes the tests of a package's `__init__.py`, and a label can name any module."""
        if name_of(path) == "__init__.py":
            package = name_of(folder_of(path))
            is_importing = package == "tests" and "import" in self.project.text(path)
            return is_importing or ("test" in package and self.project.has_tests(path))
        return fnmatchcase(name_of(path), DEFAULT_PATTERN) or self.discovery.is_named_as_tests(path)

    @cached_property
    def _for_tests(self) -> frozenset[str]:
        return frozenset(path for path in self.project.runners if re.search("test|runner", path))

    def _holds_only_a_runner(self, path: str) -> bool:
        """Otherwise it is test code, whose helpers must be compared. Its runner is examined either way."""
        source = self.project.text(path)
        classes = re.findall(r"(?m)^class (.*)", source)
        return (
            bool(classes)
            and all(re.search(RUNNER_PART, each) for each in classes)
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
