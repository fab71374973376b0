"""The role of each file of one tree. A family of runners fills in what is particular to it."""

from abc import ABC, abstractmethod
from functools import cache, cached_property

from testguard.adapters.registry import source_extensions
from testguard.model.paths import ancestors, extension, folder_of, is_within, name_of
from testguard.model.patterns import path_matcher
from testguard.model.plan import PLAN_PATH, Suite
from testguard.model.regex import Regex
from testguard.model.source import Role, Tree
from testguard.source.commands import scripts_of

TEST_FOLDER = Regex(r"(?i)(\w+[-_])?tests?|tests?[-_]\w+|(unit|integration)tests?|testing|testsuite|specs?|e2e")
DATA_FOLDER = Regex(r"__(tests?|mocks|snapshots|fixtures)__|test[-_]?(data|fixtures)|.+-snapshots")
_FIXTURE_FOLDER = Regex(r"fixtures?|data|samples?|cases|goldens?|expected|snapshots?|resources")
_SIDE_FOLDER = Regex(r"docs?|examples?|bench(es|marks?)?|\.(github|gitlab|circleci|ci|vscode|idea|devcontainer)")
_PROSE = Regex(
    r"(?i).*\.(mdc?|markdown|rst|adoc)|(licen[cs]e|copying|notice|authors|changes|changelog|codeowners)(\.txt)?"
)
_TOOL_SETTINGS = Regex(r"\.(git\w+|gitlab-ci|editorconfig|pre-commit|prettier|eslint|readthedocs).*")


class Conventions(ABC):
    sources: frozenset[str]
    """The extensions of the code that this runner tests."""
    loading = r"^.*\b(import|from|require|use|mod)\b.*\b{module}\b"
    """A line that loads a module."""
    inline_tests: Regex[str] | None = None
    """Where the tests inside a product file start."""
    declares_tests = Regex("(?!)")
    """Marks a file with checks that the runner would take tests from, so that no test need load it."""

    def __init__(self, suite: Suite, tree: Tree) -> None:
        self.suite = suite
        self.tree = tree

    @abstractmethod
    def is_config(self, path: str) -> bool:
        """Whether the runner or its package manager reads a file of this name."""

    @abstractmethod
    def is_test_file(self, path: str) -> bool:
        """Whether the runner looks for tests in this file."""

    def is_loaded(self, path: str) -> bool:
        """Whether the config names this file, or the runner picks it up, wherever it lies."""
        return False

    def is_support(self, path: str) -> bool:
        """Whether this is a helper, data or a snapshot."""
        return any(
            folder in self.test_folders or DATA_FOLDER.fullmatch(name_of(folder))
            for folder in ancestors(folder_of(path))
        )

    def role(self, path: str) -> Role:
        declared = path_matcher((*self.suite.test_files, *self.suite.scenarios))(path)
        if self.is_loaded(path) or (path in self._scripts and not self.is_test_file(path)):
            return Role.HARNESS
        if self.is_config(path) and folder_of(path) in ancestors(self.suite.directory):
            return Role.HARNESS
        if declared:
            return Role.TEST
        if not is_within(path, self.suite.directory):
            return Role.PRODUCT if self._tests_from_outside(path) else Role.OTHER
        if self.is_test_file(path) or self.is_support(path) or extension(path) == ".feature":
            return self._role_among_tests(path)
        if self.is_config(path):
            return Role.OTHER if self.is_aside(path) else Role.HARNESS
        return Role.OTHER if self.is_aside(path) or self.is_foreign(path) or is_prose(path) else Role.PRODUCT

    def makes_checks(self, path: str, source: str) -> bool:
        """Whether this is the source of tests, or of assertions for them. A product with inline tests is not."""
        return False

    def is_always_test(self, path: str) -> bool:
        """Whether this is test code even where the plan's `test-files` leaves it out."""
        return False

    @cached_property
    def test_folders(self) -> frozenset[str]:
        """A folder named like tests is one only at the top or if it holds some: `django/test` is a product."""
        nearest = cache(lambda folder: next((f for f in ancestors(folder) if TEST_FOLDER.fullmatch(name_of(f))), None))
        found = set()
        for path in self.tree.paths:
            named = nearest(folder_of(path))
            if named and named not in found and (self._is_top_tests(named) or self.is_test_file(path)):
                found.add(named)
        return frozenset(folder for folder in found if not self._is_project(folder))

    def _is_project(self, folder: str) -> bool:
        """A package such as `packages/test-utils`, with sources of its own, only happens to have such a name."""
        if name_of(folder) in ("test", "tests"):
            return False
        return any(path.startswith(f"{folder}/src/") and not self.is_test_file(path) for path in self.tree.paths)

    def _is_top_tests(self, folder: str) -> bool:
        return name_of(folder) in ("test", "tests") and folder_of(folder) == self.suite.directory

    def _role_among_tests(self, path: str) -> Role:
        if self.suite.test_files and not self.is_always_test(path):
            return Role.OTHER if self.is_foreign(path) or is_prose(path) else Role.PRODUCT
        return Role.OTHER if self.is_foreign(path) and not in_data_folder(path) else Role.TEST

    def _tests_from_outside(self, path: str) -> bool:
        """A suite that lives in a folder such as `e2e` tests the code around it."""
        if not TEST_FOLDER.fullmatch(name_of(self.suite.directory)) or extension(path) not in self.sources:
            return False
        return not (self.is_test_file(path) or self.is_support(path) or self.is_config(path) or self.is_aside(path))

    def is_foreign(self, path: str) -> bool:
        return extension(path) in source_extensions() and extension(path) not in self.sources

    def is_aside(self, path: str) -> bool:
        inner = path.removeprefix(f"{self.suite.directory}/")
        return "/" in inner and bool(_SIDE_FOLDER.fullmatch(inner.partition("/")[0]))

    @cached_property
    def _scripts(self) -> frozenset[str]:
        return scripts_of(self.suite, self.tree)


def in_data_folder(path: str) -> bool:
    return any(_FIXTURE_FOLDER.fullmatch(part) or DATA_FOLDER.fullmatch(part) for part in path.split("/")[:-1])


def is_prose(path: str) -> bool:
    name = name_of(path)
    return path == PLAN_PATH or bool(_PROSE.fullmatch(name) or _TOOL_SETTINGS.fullmatch(name))
