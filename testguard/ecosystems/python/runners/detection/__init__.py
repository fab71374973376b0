"""Which runner each Python project has. The three are told apart in one place, so that no test is lost."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache

from testguard.adapters.first_plan import Folder
from testguard.ecosystems.python.manifests import PROJECT_FILES, REQUIREMENTS
from testguard.ecosystems.python.runners.detection.task_files import task_files
from testguard.ecosystems.python.runners.detection.test_files import NAMED_FOR_PYTEST, Kinds, candidates, kinds_of
from testguard.ecosystems.python.runners.pytest import PYTEST_COMMAND
from testguard.model.paths import ancestors, folder_of, is_within, name_of, relative
from testguard.model.plan import Suite
from testguard.model.source import Tree, source_of
from testguard.source.projects import is_sample, project_folders

_PYTEST_FILES = {"conftest.py", "pytest.ini", "pytest.toml", ".pytest.ini", ".pytest.toml"}
_PROJECT_FILES = {*PROJECT_FILES, "pytest.ini", "pytest.toml", "tox.ini"}
_SETTINGS_FILES = {*_PROJECT_FILES, *_PYTEST_FILES, "tox.toml", "noxfile.py", "Pipfile", "environment.yml"}
_OTHER_PROJECT_FILES = {"package.json", "Cargo.toml", "pom.xml", "build.gradle", "build.gradle.kts", "go.mod"}
_COMMENT = re.compile(r"(?m)(^|\s)#.*")
# Neither `.pytest_cache` nor a linter's `flake8-pytest-style` is pytest.
_PYTEST = re.compile(r"(?i)(?<![\w.-])(tool\.)?py\.?test(?!_cache)(?![a-z])")
_PYTEST_DJANGO = re.compile(r"(?i)pytest[-_]django")
_SET_UP_FOR_DJANGO = re.compile(r"DJANGO_SETTINGS_MODULE|--ds\b|django\.setup\(|settings\.configure\(")


@lru_cache(maxsize=1)  # Each of the three runners asks.
def python_suites(tree: Tree) -> tuple[Suite, ...]:
    return tuple(_suites(tree))


def _suites(tree: Tree) -> Iterator[Suite]:
    tests = candidates(tree)
    sites = [each for each in project_folders(tree, "manage.py") if "django" in Folder(tree, each).text("manage.py")]
    for folder in _project_folders(tree, tests, sites):
        own_tests, own_sites = ([path for path in paths if is_within(path, folder)] for paths in (tests, sites))
        yield from _Project(tree, folder, own_tests, own_sites).suites()


def _project_folders(tree: Tree, tests: Sequence[str], sites: Sequence[str]) -> list[str]:
    folders = _owners(tree, [path for path in tests if NAMED_FOR_PYTEST.search(path)])
    others = [path for path in tests if not any(is_within(path, folder) for folder in folders)]
    for folder in [*_owners(tree, others), *sites]:
        if not any(is_within(folder, known) or is_within(known, folder) for known in folders):
            folders.append(folder)
    return sorted(folders)


def _owners(tree: Tree, tests: Sequence[str]) -> list[str]:
    if not tests:
        return []
    projects = {folder for name in _PROJECT_FILES for folder in project_folders(tree, name)}
    # The outermost project runs the tests of those inside it.
    owners = {next((folder for folder in ancestors(path)[::-1] if folder in projects), None) for path in tests}
    # A stray script in a project of another language is not a suite.
    is_python = _OTHER_PROJECT_FILES.isdisjoint(tree.paths) or any(path.endswith("conftest.py") for path in tests)
    return sorted(filter(None, owners)) or ["."] * is_python


class _Project:
    def __init__(self, tree: Tree, folder: str, tests: Sequence[str], sites: Sequence[str]) -> None:
        self._tree, self._folder, self._tests, self._sites = tree, folder, tests, sites

    def suites(self) -> list[Suite]:
        pytest_finds_tests = any(map(NAMED_FOR_PYTEST.search, self._tests)) or "python_files" in self._settings
        has_pytest = pytest_finds_tests and self._has_pytest
        if has_pytest and (not self._sites or _SET_UP_FOR_DJANGO.search(self._pytest_settings)):
            return [self._pytest()]
        # Most projects are settled by now, and this takes time to import.
        from testguard.ecosystems.python.runners.detection import discovery

        if has_pytest and _PYTEST_DJANGO.search(self._settings):
            return [self._pytest(env=discovery.settings_for_pytest(self._here, self._sites[0], self._settings))]
        django, others = discovery.django_suites(self._here, self._sites, self._kinds.classes)
        if not django and pytest_finds_tests and (has_pytest or self._kinds.plain or not others):
            return [self._pytest()]
        # Without its plugin, pytest cannot run Django's tests. It keeps those that only it can run.
        rest = [self._pytest(self._kinds.plain)] if has_pytest and self._kinds.plain else []
        return [*django, *discovery.unittest_suites(self._here, others), *rest]

    def _pytest(self, paths: Sequence[str] = (), env: dict[str, str] | None = None) -> Suite:
        command = (*PYTEST_COMMAND, *(relative(path, self._folder) for path in paths))
        return Suite(runner="pytest", directory=self._folder, command=command, env=env or {})

    @property
    def _here(self) -> Folder:
        return Folder(self._tree, self._folder)

    @cached_property
    def _kinds(self) -> Kinds:
        return kinds_of(self._tree, self._tests)

    @property
    def _has_pytest(self) -> bool:
        if any(name_of(path) in _PYTEST_FILES for path in self._settings_files) or _PYTEST.search(self._settings):
            return True
        return any(re.search(rb"(?m)^\s*(import|from) pytest\b", source_of(self._tree, path)) for path in self._tests)

    @cached_property
    def _settings_files(self) -> list[str]:
        """A workspace may declare pytest for its members."""
        above = set(ancestors(self._folder))
        return [
            path
            for path in self._tree.paths
            if (name_of(path) in _SETTINGS_FILES or REQUIREMENTS.search(path)) and not is_sample(path)
            if is_within(path, self._folder) or folder_of(path) in above
        ]

    @cached_property
    def _settings(self) -> str:
        return self._text([*self._settings_files, *task_files(self._here)])

    @property
    def _pytest_settings(self) -> str:
        """The files of its own, and its sections of the others."""
        own = [path for path in self._settings_files if name_of(path) in _PYTEST_FILES]
        sections = re.findall(r"(?ms)^\[(?:tool[.:])?pytest.*?(?=^\[|\Z)", self._settings)
        return "\n".join([self._text(own), *sections])

    def _text(self, paths: Sequence[str]) -> str:
        return _COMMENT.sub("", b"\n".join(source_of(self._tree, path) for path in paths).decode(errors="replace"))
