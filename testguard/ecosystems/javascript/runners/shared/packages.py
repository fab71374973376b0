"""The packages of a repository, and which of them have a suite of one runner."""

import json
import posixpath
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from testguard.ecosystems.javascript.config_names import is_read_unasked
from testguard.ecosystems.javascript.imports import EXTENSIONS, file_at
from testguard.ecosystems.javascript.manifest import (
    DEPENDENCY_SECTIONS,
    MANAGER_OF_LOCK,
    is_workspace_member,
    locked_install,
    settings_in,
)
from testguard.ecosystems.javascript.recognition import DECLARES_TESTS, LIKE_A_TEST
from testguard.ecosystems.javascript.runners.shared.scripts import OPTIONS, Call, builds_in, calls_in
from testguard.model.paths import ancestors, folder_of, join, name_of
from testguard.model.plan import RunnerName, Suite
from testguard.model.source import Tree, text_of
from testguard.source.config_files import table
from testguard.source.projects import is_among_tests, project_folders

_TEST_SCRIPT = re.compile(r"(test|unit|e2e|jest|vitest|playwright|mocha|spec|ci)s?\b")
_NOT_A_CHECK = re.compile(r"watch|\bui\b|debug|update|bench|\bdev\b|headed|changed|related|types|\blive\b")
_HAS_PROJECTS = re.compile(r"""\b(projects|workspace)["']?\s*[:,]""")
_NARROWS = re.compile(r"\b(include|exclude|dir|root|roots|rootDir|test(Match|Regex|Dir|\w*Ignore\w*))\b")
_NPM_INIT_SCRIPT = "no test specified"
_IMPORTED_RUNNER = re.compile(
    r"""(?:from|require\()\s*["'](node:test|bun:test|ava|tap|tape|uvu|vitest|@jest/globals|@playwright/test|mocha)["']"""
)


@dataclass(frozen=True)
class Footprint:
    """How a package shows that it uses a runner."""

    runner: RunnerName
    dependency: str
    program: re.Pattern[str]
    """Matches the start of its command line, in which each word is followed by a space."""
    default: Call
    interactive: re.Pattern[str]
    """Arguments that suit a developer's loop, and not a check of the whole suite."""
    searches_everywhere: bool = True
    """Unless it is told otherwise, it finds the tests of the packages below too."""

    @property
    def is_built_in(self) -> bool:
        return self.dependency.startswith("node:")


class Package:
    def __init__(self, tree: Tree, folder: str) -> None:
        self.tree, self.folder = tree, folder
        self.manifest = settings_in(tree, folder)
        self.scripts = {name: text for name, text in table(self.manifest, "scripts").items() if isinstance(text, str)}

    def calls(self, footprint: Footprint) -> list[Call]:
        """Return how `npm test` starts the runner, else how the plainest other test script does."""
        others = (name for name in self.scripts if _TEST_SCRIPT.match(name) and not _NOT_A_CHECK.search(name))
        for name in ("test", *sorted(others, key=len)):
            if calls := calls_in(self.scripts, name, footprint.program):
                return [self._as_check(call, footprint) for call in calls]
        return []

    def with_own_programs(self, footprint: Footprint) -> Footprint:
        """A built-in runner needs no command of its own: any file that imports it can be started."""
        words = set(" ".join(self.scripts.values()).split()) if footprint.is_built_in else set()
        files = {word: file_at(self.tree, join(self.folder, word)) for word in words if not word.startswith("-")}
        own = [
            word
            for word, file in files.items()
            if file and file.endswith(EXTENSIONS) and footprint.dependency in _imported_runners(self.tree, [file])
        ]
        if not own:
            return footprint
        starts_one = rf"(node|tsx) (?={OPTIONS}({'|'.join(map(re.escape, sorted(own)))}) )"
        return replace(footprint, program=re.compile(f"{footprint.program.pattern}|{starts_one}"))

    def depends_on(self, name: str) -> bool:
        """A workspace often installs its tools at the root."""
        manifests = (settings_in(self.tree, folder) for folder in ancestors(self.folder))
        return any(name in table(manifest, section) for manifest in manifests for section in DEPENDENCY_SECTIONS)

    def default_call(self, footprint: Footprint) -> Call:
        return self._as_check(footprint.default, footprint)

    @property
    def install_step(self) -> str:
        """As the plan's `setup` would spell it."""
        manager = next((manager for lock, manager in MANAGER_OF_LOCK.items() if self._nearest(lock)), None)
        return f"[{manager}, {', '.join(locked_install(manager))}]" if manager else "[npm, install]"

    def _nearest(self, name: str) -> str | None:
        return next((path for up in ancestors(self.folder) if (path := join(up, name)) in self.tree.paths), None)

    def _as_check(self, call: Call, footprint: Footprint) -> Call:
        arguments = tuple(word for word in call.arguments if not footprint.interactive.fullmatch(word))
        # Under Plug'n'Play there is no node_modules, and only Yarn finds the program.
        settings = self._nearest(".yarnrc.yml")
        plugged = settings and not re.search(r"nodeLinker:\W*(node-modules|pnpm)", text_of(self.tree, settings) or "")
        program = ("yarn", *call.program) if plugged and "=" not in call.program[0] else call.program
        return replace(call, program=program, arguments=arguments)


def detect_suites(tree: Tree, usual: Footprint) -> Iterator[Suite]:
    folders = project_folders(tree, "package.json", lambda folder: is_workspace_member(tree, folder))
    if not folders:
        return
    files = _files_by_package(tree, folders, usual.runner)
    settings_above: dict[str, str] = {}
    for folder in folders:
        package = Package(tree, folder)
        footprint = package.with_own_programs(usual)
        calls = package.calls(footprint)
        # A suite above runs these tests too, unless it selects files of its own. No test is to run twice.
        outer = [settings_above[up] for up in ancestors(folder)[1:] if up in settings_above]
        if any(_HAS_PROJECTS.search(text) or not (calls and _NARROWS.search(text)) for text in outer):
            continue
        configs = [path for path in files[folder] if is_read_unasked(footprint.runner, path.removeprefix(f"{folder}/"))]
        inline_config = json.dumps(table(package.manifest, footprint.runner))
        settings = "\n".join((*(text_of(tree, path) or "" for path in configs), inline_config))
        # In a package that lies among the tests, every path looks like a test's.
        start = len(folder) + 1 if is_among_tests(f"{folder}/") else 0
        tests = [path for path in files[folder] if LIKE_A_TEST.search(f"/{path[start:]}")]
        if not calls and tests and _uses(package, footprint, configs, tests):
            calls = [package.default_call(footprint)]
        if calls and (tests or _runs_others(package, footprint, settings, files)):
            is_narrow = any(map(_names_files, calls)) or not footprint.searches_everywhere
            settings_above[folder] = f"{settings} include" if is_narrow else settings
            shared = _builds_of_the_root(package, footprint)
            calls = [replace(call, builds=(*shared, *call.builds)) for call in calls]
            for command, env in dict.fromkeys((call.command(), tuple(call.env.items())) for call in calls):
                yield Suite(runner=footprint.runner, directory=folder, command=command, env=dict(env))


def _builds_of_the_root(package: Package, footprint: Footprint) -> tuple[str, ...]:
    """The root's test script may build the packages first, because they import each other's output."""
    steps = builds_in(Package(package.tree, ".").scripts, "test", footprint.program) if package.folder != "." else ()
    return (f"(cd {posixpath.relpath('/', f'/{package.folder}')} && {' && '.join(steps)})",) if steps else ()


def _uses(package: Package, footprint: Footprint, configs: Collection[str], tests: Collection[str]) -> bool:
    """Say whether the runner is the package's own, although no script starts it."""
    has_no_script = _NPM_INIT_SCRIPT in package.scripts.get("test", _NPM_INIT_SCRIPT)
    # A `vite.config.ts` alone says nothing about Vitest.
    is_configured = any(footprint.runner in name_of(path) for path in configs)
    if footprint.is_built_in:
        return has_no_script and _imported_runners(package.tree, tests) == {footprint.dependency}
    if is_configured or table(package.manifest, footprint.runner):
        # The config may be left over from before a move to another runner.
        is_there = has_no_script or package.depends_on(footprint.dependency)
    else:
        # A bare dependency is too little where the test script runs something else: a plugin has one too.
        is_there = has_no_script and footprint.dependency in table(package.manifest, "devDependencies")
    return is_there and not _all_import_another(package.tree, tests, footprint)


def _imported_runners(tree: Tree, tests: Collection[str]) -> set[str]:
    return {name for path in tests for name in _IMPORTED_RUNNER.findall(text_of(tree, path) or "")}


def _all_import_another(tree: Tree, tests: Collection[str], footprint: Footprint) -> bool:
    declaring = [path for path in tests if DECLARES_TESTS.search(text_of(tree, path) or "")] or tests
    imported = (_imported_runners(tree, [path]) for path in declaring)
    return all(names and not any(footprint.runner in name for name in names) for names in imported)


def _runs_others(package: Package, footprint: Footprint, settings: str, files: dict[str, list[str]]) -> bool:
    """Say whether a package without test files of its own still has tests to run."""
    is_npm_test = bool(calls_in(package.scripts, "test", footprint.program))
    if is_npm_test and package.folder == ".":
        return True
    if package.scripts.get("test") and not is_npm_test:
        return False  # `npm test` hands over to the packages' own scripts.
    inner = (paths for folder, paths in files.items() if package.folder in ancestors(folder)[1:])
    return "includeSource" in settings or any(LIKE_A_TEST.search(f"/{path}") for paths in inner for path in paths)


def _names_files(call: Call) -> bool:
    """Such arguments narrow a run just as `include` does."""
    return any(word != "run" and not word.startswith("-") for word in call.arguments)


def _files_by_package(tree: Tree, folders: list[str], runner: str) -> dict[str, list[str]]:
    """Give each test file and config to the nearest manifest. Those of an example's package go to no one."""
    files: dict[str, list[str]] = {folder: [] for folder in folders}
    for path in tree.paths:
        if LIKE_A_TEST.search(f"/{path}") or is_read_unasked(runner, name_of(path)):
            owner = next((up for up in ancestors(folder_of(path)) if f"{up}/package.json" in tree.paths), ".")
            files.get(owner, []).append(path)
    return files
