"""The packages of a repository, and which of them have a suite of one runner."""

import json
import posixpath
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property

from testguard.ecosystems.javascript.runners.node.scripts import Call, builds_in, calls_in
from testguard.model.paths import ancestors, join
from testguard.model.patterns import path_matcher
from testguard.model.plan import RunnerName, Suite
from testguard.model.source import Tree, text_of
from testguard.source.projects import is_among_tests, project_folders

_TEST_FILE = re.compile(r"(?:[./_-](?:test|spec|e2e)|/(?:__tests__|tests?|specs?|e2e)/.+)\.[cm]?[jt]sx?$")
_TEST_SCRIPT = re.compile(r"(test|unit|e2e|jest|vitest|playwright|ci)s?\b")
_NOT_A_CHECK = re.compile(r"watch|\bui\b|debug|update|bench|\bdev\b|headed|changed|related|types")
_HAS_PROJECTS = re.compile(r"""\b(projects|workspace)["']?\s*[:,]""")
_NARROWS = re.compile(r"\b(include|exclude|dir|root|roots|rootDir|test(Match|Regex|Dir|\w*Ignore\w*))\b")
_LOCK_FILES = {
    "pnpm-lock.yaml": "[pnpm, install, --frozen-lockfile]",
    "yarn.lock": "[yarn, install, --frozen-lockfile]",
    "bun.lock": "[bun, install, --frozen-lockfile]",
    "package-lock.json": "[npm, ci]",
}


@dataclass(frozen=True)
class Signs:
    """How a package shows that it uses a runner."""

    runner: RunnerName
    dependency: str
    config: re.Pattern[str]
    program: re.Pattern[str]
    """Matches the start of its command line, in which each word is followed by a space."""
    default: Call
    interactive: re.Pattern[str]
    """Arguments that suit a developer's loop, and not a check of the whole suite."""


class Package:
    def __init__(self, tree: Tree, folder: str) -> None:
        self.tree = tree
        self.folder = folder

    def section(self, name: str) -> dict[str, object]:
        value = self._manifest.get(name)
        return value if isinstance(value, dict) else {}

    @cached_property
    def scripts(self) -> dict[str, str]:
        return {name: text for name, text in self.section("scripts").items() if isinstance(text, str)}

    def calls(self, signs: Signs) -> list[Call]:
        """Return how `npm test` starts the runner, else how the plainest other test script does."""
        others = (name for name in self.scripts if _TEST_SCRIPT.match(name) and not _NOT_A_CHECK.search(name))
        for name in ("test", *sorted(others, key=len)):
            if calls := calls_in(self.scripts, name, signs.program):
                return [self._as_check(call, signs) for call in calls]
        return []

    def default_call(self, signs: Signs) -> Call:
        return self._as_check(signs.default, signs)

    def above(self, name: str) -> str | None:
        """Return the path of the nearest file of that name, here or in a parent folder."""
        return next((path for up in ancestors(self.folder) if (path := join(up, name)) in self.tree.paths), None)

    @property
    def is_member(self) -> bool:
        """Whether a workspace above lists this package."""
        for folder in ancestors(self.folder)[1:]:
            listed = Package(self.tree, folder)._manifest.get("workspaces")
            listed = listed.get("packages") if isinstance(listed, dict) else listed
            settings = text_of(self.tree, join(folder, "pnpm-workspace.yaml")) or ""
            patterns = [*map(str, listed)] if isinstance(listed, list) else _pnpm_members(settings)
            inner = posixpath.relpath(f"/{self.folder}", f"/{folder}")
            fitting = [pattern for pattern in patterns if _fits(inner, pattern.removeprefix("!"))]
            if fitting:
                return not any(pattern.startswith("!") for pattern in fitting)
        return False

    @property
    def install_step(self) -> str:
        return next((step for lock, step in _LOCK_FILES.items() if self.above(lock)), "[npm, install]")

    def _as_check(self, call: Call, signs: Signs) -> Call:
        arguments = tuple(word for word in call.arguments if not signs.interactive.fullmatch(word))
        # Under Plug'n'Play there is no node_modules, and only Yarn finds the program.
        settings = self.above(".yarnrc.yml")
        plugged = settings and not re.search(r"nodeLinker:\W*(node-modules|pnpm)", text_of(self.tree, settings) or "")
        program = ("yarn", *call.program) if plugged and "=" not in call.program[0] else call.program
        return replace(call, program=program, arguments=arguments)

    @cached_property
    def _manifest(self) -> dict[str, object]:
        try:
            manifest = json.loads(text_of(self.tree, join(self.folder, "package.json")) or "")
        except (ValueError, RecursionError):
            return {}
        return manifest if isinstance(manifest, dict) else {}


@cache
def _pnpm_members(settings: str) -> list[str]:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    with suppress(YAMLError, TypeError, LookupError):
        return [str(pattern) for pattern in YAML(typ="safe").load(settings)["packages"]]
    return []


def _fits(folder: str, pattern: str) -> bool:
    """Unlike a line of `.gitignore`, `a/*` does not take in what lies deeper."""
    pattern = posixpath.normpath(pattern)
    return path_matcher((f"/{pattern}",))(folder) and ("**" in pattern or pattern.count("/") == folder.count("/"))


def detect_suites(tree: Tree, signs: Signs) -> Iterator[Suite]:
    folders = project_folders(tree, "package.json", lambda folder: Package(tree, folder).is_member)
    if not folders:
        return
    files = _files_by_package(tree, set(folders), signs)
    settings_above: dict[str, str] = {}
    for folder in folders:
        package = Package(tree, folder)
        configs = [path for path in files[folder] if signs.config.fullmatch(posixpath.relpath(path, folder))]
        settings = "\n".join((*(text_of(tree, path) or "" for path in configs), _inline_config(package, signs)))
        # In a package that lies among the tests, every path looks like a test's.
        start = len(folder) + 1 if is_among_tests(f"{folder}/") else 0
        has_tests = any(_TEST_FILE.search(f"/{path[start:]}") for path in files[folder])
        outer = [settings_above[up] for up in ancestors(folder)[1:] if up in settings_above]
        calls = package.calls(signs)
        if any(_HAS_PROJECTS.search(text) or not (calls and _NARROWS.search(text)) for text in outer):
            continue
        if not calls and has_tests and _uses(package, signs, configs):
            calls = [package.default_call(signs)]
        if calls and (has_tests or _runs_others(package, signs, settings, files)):
            settings_above[folder] = " ".join((settings, *(word for call in calls for word in _selects(call))))
            shared = _builds_of_the_root(package, signs)
            calls = [replace(call, builds=(*shared, *call.builds)) for call in calls]
            for command, env in dict.fromkeys((call.command(), tuple(call.env.items())) for call in calls):
                yield Suite(runner=signs.runner, directory=folder, command=command, env=dict(env))


def _builds_of_the_root(package: Package, signs: Signs) -> tuple[str, ...]:
    """The root's test script may build the packages first, because they import each other's output."""
    steps = builds_in(Package(package.tree, ".").scripts, "test", signs.program) if package.folder != "." else ()
    return (f"(cd {posixpath.relpath('/', f'/{package.folder}')} && {' && '.join(steps)})",) if steps else ()


def _uses(package: Package, signs: Signs, configs: Collection[str]) -> bool:
    """A bare dependency is too little where the test script runs something else: a plugin has one too."""
    configured = any(signs.runner in posixpath.basename(path) for path in configs) or package.section(signs.runner)
    depends = signs.dependency in package.section("devDependencies")
    return bool(configured) or (depends and "no test specified" in package.scripts.get("test", "no test specified"))


def _runs_others(package: Package, signs: Signs, settings: str, files: dict[str, list[str]]) -> bool:
    """Say whether a package without test files of its own still has tests to run."""
    if calls_in(package.scripts, "test", signs.program) and package.folder == ".":
        return True
    inner = (paths for folder, paths in files.items() if package.folder in ancestors(folder)[1:])
    if package.scripts.get("test") and not calls_in(package.scripts, "test", signs.program):
        return False  # `npm test` hands over to the packages' own scripts.
    return "includeSource" in settings or any(_TEST_FILE.search(f"/{path}") for paths in inner for path in paths)


def _selects(call: Call) -> list[str]:
    """Arguments can narrow a run just as settings do."""
    return ["include" for word in call.arguments if word != "run" and not word.startswith("-")]


def _inline_config(package: Package, signs: Signs) -> str:
    return json.dumps(package.section(signs.runner))


def _files_by_package(tree: Tree, folders: set[str], signs: Signs) -> dict[str, list[str]]:
    files: dict[str, list[str]] = {folder: [] for folder in folders}
    for path in tree.paths:
        if _TEST_FILE.search(f"/{path}") or signs.config.fullmatch(path.rpartition("/")[2]):
            owner = path
            while (owner := owner.rpartition("/")[0]) and f"{owner}/package.json" not in tree.paths:
                pass
            files.get(owner or ".", []).append(path)
    return files
