"""Roles in a Python project: which files are tests, which support them, and which pytest loads by itself."""

import re
from fnmatch import fnmatch
from functools import cached_property
from typing import cast

from testguard.adapters.conventions import TEST_FOLDER, Conventions
from testguard.adapters.registry import harness_for
from testguard.ecosystems.python import ECOSYSTEM
from testguard.ecosystems.python.harness.config import Config, config_or_default, module_files
from testguard.ecosystems.python.manifests import LOCK_FILES, PROJECT_FILES, PROJECT_NAME, REQUIREMENTS
from testguard.ecosystems.python.pytest_config import CONFIG_NAMES, matches, plugins_named
from testguard.model.paths import ancestors, folder_of, is_within, join, name_of
from testguard.model.plan import Suite
from testguard.model.regex import Regex
from testguard.model.source import MAX_SOURCE_BYTES, Tree, text_of

_TOOL_FILES = {"noxfile.py", "toxfile.py", "tox.toml", "hatch.toml", "uv.toml", ".coveragerc", "Pipfile", "Makefile"}
_STARTUP = Regex(r"(^|/)((site|user)customize(\.py|/__init__\.py)|[^/]+\.(dist|egg)-info/entry_points\.txt)$")
_MACHINERY = {"unittest", "doctest", "warnings", "traceback", "inspect", "ast", "pdb", "xml", "runpy", "difflib"}
# What `python -m RUNNER` imports after putting its folder first on the path.
_STANDARD = {"argparse", "dataclasses", "decimal", "fnmatch", "json", "logging", "pprint", "shlex", "tempfile"}
_MODULE = Regex(r"((?P<root>.+?)/)??(?P<module>\w+)(/__(init|main)__)?\.(pyc?|so)")
_ASSERTION = Regex(r"(?m)^[ \t]+(assert |self\.assert|raise AssertionError|(with )?pytest\.(raises|fail))")
_FUNCTIONS_PER_CHECK = 3
_LARGEST_PTH = 2**16  # The same extension is used for model weights.


class PythonConventions(Conventions):
    """What holds whichever runner starts the tests."""

    sources = ECOSYSTEM.sources
    # A name in an import may stand on a line of its own.
    loading = r"^\s*(import|from)\b.*\b{module}\b|^\s+{module},$"
    config_names: tuple[str, ...] = ("pyproject.toml", "tox.ini", "setup.cfg")
    runner_modules = frozenset({"coverage", "hypothesis", "mock"})
    """The packages that the run relies on, besides the standard library."""

    @cached_property
    def config(self) -> Config:
        """pytest's settings, of which another runner has none."""
        return Config(self.suite.directory)

    def is_loaded(self, path: str) -> bool:
        return self.runs_at_startup(path) or bool(self.shadows(path))

    def is_config(self, path: str) -> bool:
        name = name_of(path)
        if name == "setup.py":  # Inside a package it is an ordinary module.
            return join(folder_of(path), "__init__.py") not in self.tree.paths or folder_of(path) == "."
        return name in _TOOL_FILES or name in self.config_names or name in LOCK_FILES or bool(REQUIREMENTS.search(path))

    def makes_checks(self, path: str, source: str) -> bool:
        """A product may have a `test_connection` too, but among many other functions."""
        functions = re.split(r"(?m)^[ \t]*(?:async )?def (?!_)", source)[1:]
        # In a module that is named for testing, a function that asserts is a check under any name.
        starts = ("",) if re.search(r"test|assert", name_of(path)) else ("test_", "assert_")
        checks = [each for each in functions if each.startswith(starts) and _ASSERTION.search(each)]
        return bool(checks) and len(functions) <= _FUNCTIONS_PER_CHECK * len(checks)

    def runs_at_startup(self, path: str) -> bool:
        if path.endswith(".pth"):
            return path in self.tree.paths and self.tree.size(path) < _LARGEST_PTH
        return bool(_STARTUP.search(path))

    def shadows(self, path: str) -> str | None:
        """Name the module of the runner or the standard library that this file would be imported in place of."""
        found = _MODULE.fullmatch(path)
        if found is None:
            return None
        root, module = found["root"] or ".", found["module"]
        if module in _STANDARD:
            is_found_first = root == self.suite.directory
        else:
            is_found_first = (module in self.runner_modules or module in _MACHINERY) and root in self.import_roots
        return module if is_found_first and not self._is_own(module) else None

    def _is_own(self, module: str) -> bool:
        """The repository of pytest or coverage.py holds that package as its product."""
        return any(found["module"] == module.lstrip("_") for found in PROJECT_NAME.finditer(self._manifests))

    @cached_property
    def _manifests(self) -> str:
        return "\n".join(text_of(self.tree, join(self.suite.directory, name)) or "" for name in PROJECT_FILES)

    @cached_property
    def import_roots(self) -> set[str]:
        """Also the test folders that are no package: the runner puts those on the path."""
        bare = [folder for folder in self.test_folders if join(folder, "__init__.py") not in self.tree.paths]
        return {self.suite.directory, *self.config.import_roots, *bare}


class PytestConventions(PythonConventions):
    config_names = CONFIG_NAMES
    runner_modules = PythonConventions.runner_modules | {"pytest", "_pytest", "py", "pluggy", "iniconfig", "xdist"}

    @cached_property
    def config(self) -> Config:
        return config_or_default(self.suite, self.tree)

    def is_loaded(self, path: str) -> bool:
        return path in self.plugins or path == self.config.path or super().is_loaded(path)

    def is_always_test(self, path: str) -> bool:
        return name_of(path) == "conftest.py"

    def is_test_file(self, path: str) -> bool:
        if not path.endswith(".py"):
            return self._in_testpaths(path) and any(fnmatch(name_of(path), glob) for glob in self._doctest_globs)
        if not matches(path, self._globs):
            # Django and unittest find a `tests.py` under that name.
            return self.is_always_test(path) or (name_of(path) == "tests.py" and self._has_tests(path))
        # A library's `test_utils.py` is named like a test module, but holds none.
        return name_of(folder_of(path)) == "tests" or self._has_tests(path)

    def is_support(self, path: str) -> bool:
        if path in self._fixture_modules or super().is_support(path):
            return True
        return any(is_within(path, folder) for folder in self._dedicated_testpaths)

    @cached_property
    def plugins(self) -> frozenset[str]:
        modules = [*self.config.option("-p"), *self.suite.env.get("PYTEST_PLUGINS", "").split(",")]
        roots = [self.suite.directory, *self.config.import_roots]
        return frozenset(path for module in modules if module for path in module_files(module, roots, self.tree))

    @cached_property
    def _fixture_modules(self) -> frozenset[str]:
        """What `pytest_plugins` names, unless the project ships it as a plugin of its own."""
        folders = [self.suite.directory, *sorted(self.test_folders)]
        conftests = (text_of(self.tree, join(folder, "conftest.py")) or "" for folder in folders)
        modules = [name for conftest in conftests for name in plugins_named(conftest)]
        if not modules or "pytest11" in self._manifests:
            return frozenset()
        return frozenset(path for name in modules for path in module_files(name, self.config.import_roots, self.tree))

    def _has_tests(self, path: str) -> bool:
        if path not in self.tree.paths or self.tree.size(path) > MAX_SOURCE_BYTES:
            return True  # Where the content cannot be seen, the name decides.
        if self._globs != ["*.py"] and self._is_in_top_test_folder(path):
            return True  # There the name is enough, unless every name matches.
        return bool(self._test_definition.search(self.tree.read(path) or b""))

    def _is_in_top_test_folder(self, path: str) -> bool:
        folders = ancestors(folder_of(path))
        return any(folder_of(f) == self.suite.directory and TEST_FOLDER.fullmatch(name_of(f)) for f in folders)

    @cached_property
    def _test_definition(self) -> re.Pattern[bytes]:
        names = "|".join(map(re.escape, self.config.setting("python_functions"))).replace(r"\*", r"\w*")
        return re.compile(rf"(?m)^\s*(async )?def ({names})|^class Test\w*\(".encode())

    @cached_property
    def _globs(self) -> list[str]:
        return self.config.setting("python_files")

    @cached_property
    def _doctest_globs(self) -> list[str]:
        return self.config.option("--doctest-glob") or ["test*.txt"]

    @cached_property
    def _testpaths(self) -> list[str]:
        return [join(self.config.folder, path) for path in self.config.setting("testpaths")]

    def _in_testpaths(self, path: str) -> bool:
        if REQUIREMENTS.search(path):
            return False  # `test-requirements.txt` matches the default glob for doctests.
        folders = [*self._testpaths, *(join(self.suite.directory, word) for word in self.config.command)]
        return not self._testpaths or any(is_within(path, folder) or fnmatch(path, folder) for folder in folders)

    @cached_property
    def _dedicated_testpaths(self) -> list[str]:
        """`testpaths` may also name the product, for its doctests or for tests that lie beside their modules."""
        return [
            folder for folder in self._testpaths if name_of(folder) not in (".", "src") and self._only_tests(folder)
        ]

    def _only_tests(self, folder: str) -> bool:
        inside = (path for path in self.tree.paths if path.startswith(f"{folder}/") and path.endswith(".py"))
        modules = {path for path in inside if name_of(path) != "__init__.py"}
        tests = set(filter(self.is_test_file, modules))
        subjects = {re.sub(r"^test_|_test(?=\.py)", "", name_of(path)) for path in tests}
        holds_their_subjects = not subjects.isdisjoint(map(name_of, modules - tests))
        holds_a_test_folder = any(is_within(other, folder) and other != folder for other in self.test_folders)
        return 2 * len(tests) > len(modules) and not holds_their_subjects and not holds_a_test_folder


def conventions_of(suite: Suite, tree: Tree) -> PythonConventions:
    return cast("PythonConventions", harness_for(suite.runner).conventions(suite, tree))
