"""Roles in a Python project."""

import re
from fnmatch import fnmatch
from functools import cached_property

from testguard.adapters.conventions import TEST_FOLDER, Conventions
from testguard.ecosystems.python import ECOSYSTEM
from testguard.ecosystems.python.harness.config import CONFIG_NAMES, Config, config_or_default, module_files
from testguard.model.paths import ancestors, folder_of, is_within, join, name_of
from testguard.model.source import MAX_SOURCE_BYTES

_CONFIGS = {*CONFIG_NAMES, "setup.py", "noxfile.py", "toxfile.py", "tox.toml", "hatch.toml", ".coveragerc", "Pipfile"}
_LOCKS = {"uv.lock", "uv.toml", "poetry.lock", "pdm.lock", "Pipfile.lock", "pylock.toml", "Makefile"}
REQUIREMENTS = re.compile(r"(^|/)([\w.-]*(requirements|constraints)[\w.-]*|requirements/[\w.-]+)\.(txt|in)$")
STARTUP = re.compile(r"(^|/)((site|user)customize(\.py|/__init__\.py)|[^/]+\.(dist|egg)-info/entry_points\.txt)$")
_RUNNER_MODULES = {"pytest", "_pytest", "py", "pluggy", "iniconfig", "coverage", "xdist", "hypothesis", "mock"}
_MACHINERY = {"unittest", "doctest", "warnings", "traceback", "inspect", "ast", "pdb", "xml", "runpy", "difflib"}
# What `python -m pytest` imports after putting its folder first on the path.
_STANDARD = {"argparse", "dataclasses", "decimal", "fnmatch", "json", "logging", "pprint", "shlex", "tempfile"}
_MODULE = re.compile(r"((?P<root>.+?)/)??(?P<module>\w+)(/__(init|main)__)?\.(pyc?|so)")
_ASSERTION = re.compile(r"(?m)^[ \t]+(assert |self\.assert|raise AssertionError|(with )?pytest\.(raises|fail))")
_FUNCTIONS_PER_CHECK = 3
_LARGEST_PTH = 2**16  # The same extension is used for model weights.


class PytestConventions(Conventions):
    sources = ECOSYSTEM.sources
    # A name in an import may stand on a line of its own.
    loading = r"^\s*(import|from)\b.*\b{module}\b|^\s+{module},$"

    @cached_property
    def config(self) -> Config:
        return config_or_default(self.suite, self.tree)

    def is_config(self, path: str) -> bool:
        name = name_of(path)
        if name == "setup.py":  # Inside a package it is an ordinary module.
            return join(folder_of(path), "__init__.py") not in self.tree.paths or folder_of(path) == "."
        return name in _CONFIGS or name in _LOCKS or bool(REQUIREMENTS.search(path))

    def is_loaded(self, path: str) -> bool:
        return (
            path in self.plugins or path == self.config.path or self.runs_at_startup(path) or bool(self.shadows(path))
        )

    def makes_checks(self, path: str, source: str) -> bool:
        """A product may have a `test_connection` too, but among many other functions."""
        functions = re.split(r"(?m)^[ \t]*(?:async )?def (?!_)", source)[1:]
        # In a module that is named for testing, a function that asserts is a check under any name.
        starts = ("",) if re.search(r"test|assert", name_of(path)) else ("test_", "assert_")
        checks = [each for each in functions if each.startswith(starts) and _ASSERTION.search(each)]
        return bool(checks) and len(functions) <= _FUNCTIONS_PER_CHECK * len(checks)

    def is_always_test(self, path: str) -> bool:
        return name_of(path) == "conftest.py"

    def is_test_file(self, path: str) -> bool:
        if not path.endswith(".py"):
            return self._in_testpaths(path) and any(fnmatch(name_of(path), glob) for glob in self._doctest_globs)
        if not self._is_named_as_test(path):
            return name_of(path) in ("conftest.py", "tests.py") and (self.is_always_test(path) or self._has_tests(path))
        # A library's `test_utils.py` is named like a test module, but holds none.
        return name_of(folder_of(path)) == "tests" or self._has_tests(path)

    def is_support(self, path: str) -> bool:
        if path in self._fixture_modules:
            return True
        return super().is_support(path) or any(is_within(path, folder) for folder in self._dedicated_testpaths)

    def runs_at_startup(self, path: str) -> bool:
        if path.endswith(".pth"):
            return path in self.tree.paths and self.tree.size(path) < _LARGEST_PTH
        return bool(STARTUP.search(path))

    def shadows(self, path: str) -> str | None:
        """Name the module of the runner or the standard library that this file would be imported in place of."""
        found = _MODULE.fullmatch(path)
        if found is None:
            return None
        root, module = found["root"] or ".", found["module"]
        is_reserved = module in _RUNNER_MODULES or module in _MACHINERY
        is_imported = (is_reserved and root in self._import_roots) or (
            module in _STANDARD and root == self.suite.directory
        )
        return module if is_imported and not self._is_own(module) else None

    @cached_property
    def plugins(self) -> frozenset[str]:
        modules = [*self.config.option("-p"), *self.suite.env.get("PYTEST_PLUGINS", "").split(",")]
        roots = [self.suite.directory, *self.config.import_roots]
        return frozenset(path for module in modules if module for path in module_files(module, roots, self.tree))

    @cached_property
    def _fixture_modules(self) -> frozenset[str]:
        """What `pytest_plugins` names, unless the project ships it as a plugin of its own."""
        folders = [self.suite.directory, *sorted(self.test_folders)]
        conftests = b"\n".join(self.tree.read(join(folder, "conftest.py")) or b"" for folder in folders)
        lists = re.findall(rb"(?m)^pytest_plugins\b[^=\n]*=\s*([\[(][^\])]*|.*)", conftests)
        modules = [name.decode() for entries in lists for name in re.findall(rb"[\"']([\w.]+)[\"']", entries)]
        if not modules or any(b"pytest11" in manifest for manifest in self._manifests):
            return frozenset()
        return frozenset(path for name in modules for path in module_files(name, self.config.import_roots, self.tree))

    def _is_own(self, module: str) -> bool:
        """The repository of pytest or coverage.py holds that package as its product."""
        name = rf"""(?m)^\s*name\s*=\s*["']?(pytest-)?{module.lstrip("_")}["',]*\s*$""".encode()
        return any(re.search(name, manifest) for manifest in self._manifests)

    @cached_property
    def _manifests(self) -> list[bytes]:
        names = ("pyproject.toml", "setup.cfg", "setup.py")
        return [self.tree.read(join(self.suite.directory, name)) or b"" for name in names]

    @cached_property
    def _import_roots(self) -> list[str]:
        """Also the test folders that are no package: pytest puts those on the path."""
        bare = [folder for folder in self.test_folders if join(folder, "__init__.py") not in self.tree.paths]
        return list(dict.fromkeys([self.suite.directory, *self.config.import_roots, *sorted(bare)]))

    def _is_named_as_test(self, path: str) -> bool:
        return any(
            fnmatch(f"/{path}", f"*/{glob}") if "/" in glob else fnmatch(name_of(path), glob) for glob in self._globs
        )

    def _has_tests(self, path: str) -> bool:
        if path not in self.tree.paths or self.tree.size(path) > MAX_SOURCE_BYTES:
            return True
        if self._globs != ["*.py"] and self._is_in_top_test_folder(path):
            return True
        return bool(self._test_definition.search(self.tree.read(path) or b""))

    def _is_in_top_test_folder(self, path: str) -> bool:
        folders = ancestors(folder_of(path))
        return any(folder_of(f) == self.suite.directory and TEST_FOLDER.fullmatch(name_of(f)) for f in folders)

    @cached_property
    def _test_definition(self) -> re.Pattern[bytes]:
        names = "|".join(
            re.escape(name).replace(r"\*", r"\w*") for name in self.config.args("python_functions", "test")
        )
        return re.compile(rf"(?m)^\s*(async )?def ({names})|^class Test\w*\(".encode())

    @cached_property
    def _globs(self) -> list[str]:
        return self.config.args("python_files", "test_*.py", "*_test.py")

    @cached_property
    def _doctest_globs(self) -> list[str]:
        return self.config.option("--doctest-glob") or ["test*.txt"]

    @cached_property
    def _testpaths(self) -> list[str]:
        return [join(self.config.folder, path) for path in self.config.args("testpaths")]

    def _in_testpaths(self, path: str) -> bool:
        if REQUIREMENTS.search(path):
            return False
        folders = [*self._testpaths, *(join(self.suite.directory, word) for word in self.config.command)]
        return not self._testpaths or any(is_within(path, folder) or fnmatch(path, folder) for folder in folders)

    @cached_property
    def _dedicated_testpaths(self) -> list[str]:
        """`testpaths` may also name the product, for its doctests or for tests that lie beside their modules."""
        return [
            folder for folder in self._testpaths if name_of(folder) not in (".", "src") and self._only_tests(folder)
        ]

    def _only_tests(self, folder: str) -> bool:
        modules = {
            path
            for path in self.tree.paths
            if path.startswith(f"{folder}/") and path.endswith(".py") and name_of(path) != "__init__.py"
        }
        tests = {path for path in modules if self.is_test_file(path)}
        subjects = {re.sub(r"^test_|_test(?=\.py)", "", name_of(path)) for path in tests}
        nested = any(is_within(other, folder) and other != folder for other in self.test_folders)
        return 2 * len(tests) > len(modules) and not nested and subjects.isdisjoint(map(name_of, modules - tests))
