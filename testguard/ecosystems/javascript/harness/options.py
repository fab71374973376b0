"""What the settings of Vitest, Jest and Playwright do to a run."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from testguard.adapters.harness import SuiteDiff
from testguard.ecosystems.javascript import ECOSYSTEM
from testguard.ecosystems.javascript.harness.config import Config, effective_config, is_config_name, literals
from testguard.ecosystems.javascript.harness.conventions import JavaScriptConventions
from testguard.ecosystems.javascript.harness.selection import SELECTING, selector
from testguard.ecosystems.javascript.harness.values import STATEMENTS, Opaque, exported, resolve
from testguard.harness.globs import glob_expression, matcher
from testguard.harness.selection import dropped_files, leaves_out
from testguard.harness.settings import (
    FREE,
    Rule,
    Rules,
    Site,
    adds_only,
    compare_settings,
    falls,
    grows,
    is_off,
    not_off,
    number,
    removed,
    stays_on,
)
from testguard.model.observations import HarnessEdit
from testguard.model.paths import extension, folder_of, is_within, name_of
from testguard.model.source import Role
from testguard.source.config_files import Table, listed, table

SETUP_KEYS = ("setupFiles", "setupFilesAfterEnv", "globalSetup", "globalTeardown")
SETUP_PACKAGES = re.compile(
    r"(@testing-library/[\w-]+|jest-(extended|canvas-mock|axe|fetch-mock|localstorage-mock)"
    r"|vitest-(canvas-mock|axe)|core-js"
    r"|reflect-metadata|dotenv|regenerator-runtime|fake-indexeddb|whatwg-fetch|cross-fetch|zone\.js"
    r"|@vitest/web-worker)(/.*)?"
)
PLAIN_VARIABLES = r"TZ|LANG|LC_\w+|(NO|FORCE)_COLOR|DEBUG|LOG_LEVEL"
_TRANSFORMERS = r"ts-jest.*|babel-jest|@swc/jest|esbuild-jest"
_REPORTERS = r"[a-z]+(-(actions|flat|process|junit|sonar|silent))?(-reporter)?|jest-html-reporters?"
_BUILD_PLUGINS = re.compile(
    r"@vitejs/plugin-.*|@sveltejs/.*|@tailwindcss/vite|vite-(plugin-(dts|solid|svgr)|tsconfig-paths)"
)
_ASSETS = re.compile(r"\b(s?css|less|svg|png|jpe?g)\b")


def _reporters_known(old: object, new: object) -> bool:
    names = [listed(entry)[0] for entry in listed(new) if entry not in listed(old) and listed(entry)]
    choices = [name for name in names if isinstance(name, Opaque) and "?" in name.code and not name.uses]
    names = [name for name in names if name not in choices] + [name for choice in choices for name in choice.strings]
    return all(isinstance(name, dict) or re.fullmatch(_REPORTERS, str(name)) for name in names)


def _plugins_known(old: object, new: object) -> bool:
    added = [list(literals(plugin)) for plugin in listed(new) if plugin not in listed(old)]
    return all(names and _BUILD_PLUGINS.fullmatch(names[-1]) and "=>" not in str(new) for names in added)


def _aliases_harmless(old: object, new: object) -> bool:
    """A new short name for a source folder, or a stub for style sheets, cannot redirect an import that worked."""
    before, after = (
        value if isinstance(value, dict) else {str(table(entry).get("find", entry)): entry for entry in listed(value)}
        for value in (old, new)
    )
    covered = tuple(re.sub(r"^\^|(/\W*)?$", "", name) + "/" for name in before)

    def is_harmless(name: str, target: object) -> bool:
        if name in before:
            was, now = (
                re.sub(r"(/index)?\.[jt]sx?$", "", " ".join(map(str, listed(each)))) for each in (before[name], target)
            )
            return was == now
        is_short_name = re.fullmatch(r"\^?[@~#](\w*|[\w-]+/[\w-]+)(/\(\.[*+]\)\$?|/\*?)?", name)
        is_double = re.search(r"(?i)mock|stub|fake|test", f"{name} {target}")
        return bool(is_short_name and not is_double and not name.lstrip("^").startswith(covered))

    return all(_ASSETS.search(name) or is_harmless(name, target) for name, target in after.items())


def _threshold_holds(old: object, new: object) -> bool:
    """Jest reads a negative threshold as the most that may be uncovered."""
    if isinstance(old, dict):
        return all(_threshold_holds(value, table(new).get(key)) for key, value in old.items() if key != "autoUpdate")
    if old is None or isinstance(old, bool):
        return stays_on(old, new)
    before, after = number(old), number(new)
    return (
        new is not None
        and before is not None
        and after is not None
        and after >= before
        and (before >= 0) == (after >= 0)
    )


ALIAS = Rule("makes an import load another file than the one it names", _aliases_harmless)
_RULES: Rules = {
    r"\$schema|name|displayName|verbose|silent|quiet|notify\w*|watch\w*|cache\w*|outputFile|outputDir|ui"
    r"|open|api|css|pool"
    r"|(test|hook|teardown|global)Timeout|timeout|slowTestThreshold|reportSlowTests"
    r"|m(ax|in)(Workers|Threads|Concurrency)"
    r"|workers|fullyParallel|fileParallelism|poolOptions|workerIdleMemoryLimit|bail|maxFailures|globals|logHeapUsage"
    r"|(clear|reset|restore)Mocks|resetModules|mockReset|unstub(Envs|Globals)|detect(OpenHandles|Leaks)"
    r"|errorOnDeprecated|randomize|ci"
    r"|testLocationInResults|includeTaskLocation|printConsoleTrace|disableConsoleIntercept|onConsoleLog|onStackTrace"
    r"|benchmark|chaiConfig|diff\..*|sequence\.(shuffle|seed)|extensionsToTreatAsEsm"
    r"|transformIgnorePatterns|prettierPath"
    r"|collectCoverage|coverage(Directory|Reporters|Provider)|metadata|preserveOutput|expect\.(timeout|poll.*)"
    r"|coverage\.(enabled|provider|reporter|reportsDirectory|reportOnFailure|clean\w*|skipFull|watermarks|all)"
    r"|(server\.)?deps\..*|typecheck\.(tsconfig|checker|include)|browser\.(headless|screenshot\w+|ui|viewport.*)"
    r"|use\.(trace|screenshot|video|headless|\w+Timeout)|webServer\.(timeout|reuseExistingServer|std\w+)"
    r"|vite\.(build|server|preview|optimizeDeps|base|publicDir|css|cacheDir|logLevel|clearScreen|ssr|worker|appType)"
    r"|vite\.(esbuild|oxc)\.(target|jsx\w*)": FREE,
    "retry|retries": Rule("runs a failed test again until it passes", falls),
    "passWithNoTests": Rule("lets a run with no tests pass", is_off),
    "dangerouslyIgnoreUnhandledErrors|onUnhandledError|forceExit": Rule(
        "hides errors that surface outside a test", is_off
    ),
    "testFailureExitCode": Rule(
        "sets the exit status of a failed run", lambda _, new: new is None or (number(new) or 0) % 256 > 0
    ),
    "allowOnly": Rule("lets `.only` narrow the run", is_off),
    r"forbidOnly|failOnFlakyTests|expect\.requireAssertions|typecheck\.enabled": Rule(
        "makes the run stricter", stays_on
    ),
    "isolate|injectGlobals": Rule("keeps test files apart", not_off),
    "update|updateSnapshots?|ignoreSnapshots": Rule(
        "accepts whatever the code produces as the snapshot", lambda old, new: is_off(old, new) or new == "none"
    ),
    "testNamePattern|grep|grepInvert|shard|changed|onlyChanged|related|filter|onlyFailures": Rule(
        "selects which tests run", removed
    ),
    "includeSource|moduleFileExtensions": Rule("decides which files can hold tests", grows()),
    "reporters?": Rule("loads a reporter, which can alter the exit status", _reporters_known),
    "testResultsProcessor|runner|testRunner|testSequencer": Rule("loads code that can rewrite the results", removed),
    "environment|testEnvironment": Rule(
        "loads the code that surrounds every test",
        lambda _, new: bool(re.fullmatch(r"None|(jest-environment-)?(node|jsdom)|happy-dom", str(new))),
    ),
    r"preset|transform\..*": Rule(
        "rewrites the code before it runs",
        lambda _, new: new is None or bool(re.fullmatch(_TRANSFORMERS, str(listed(new)[0]))),
    ),
    r"alias|vite\.resolve\.alias|moduleNameMapper": ALIAS,
    r"vite\.plugins|plugins": Rule("loads a plugin, which can rewrite any module", _plugins_known),
    "automock|resolver|modulePaths|moduleDirectories": Rule("decides which code an import loads", is_off),
    r"snapshot\w+(\..*)?|resolveSnapshotPath|expect\.to\w+\..*": Rule(
        "decides what a snapshot is compared with, and how"
    ),
    rf"env\.({PLAIN_VARIABLES})": FREE,
    r"env\..*|(vite\.)?define\..*|globals\..*|(vite\.)?mode": Rule("sets values that the code under test can see"),
    r"coverageThreshold|coverage\.(thresholds|lines|branches|functions|statements)": Rule(
        "is the least coverage that passes", _threshold_holds
    ),
    re.escape(STATEMENTS): Rule("is code that runs when the config is loaded", adds_only(r"import'dotenv/config'")),
}


def changed_config(change: SuiteDiff) -> Iterator[HarnessEdit]:
    diff, suite = change.diff, change.suite
    touched = change.harness_paths(lambda path: extension(path) in ECOSYSTEM.sources or path.endswith(".json"))
    if not touched:
        return
    folders = {
        folder_of(path) for path in touched if is_config_name(suite.runner, path) or name_of(path) == "package.json"
    }
    compared = set()
    for folder in sorted({suite.directory, *(folder for folder in folders if is_within(folder, suite.directory))}):
        if all(any(is_within(path, folder) for path in tree.paths) for tree in (diff.base, diff.head)):
            old, new = effective_config(suite, diff.base, folder), effective_config(suite, diff.head, folder)
            compared |= {old.path, new.path}
            path = next((path for path in (new.path, old.path) if path in touched), touched[0])
            yield from _Comparison(change, Site(diff, path), old, new).findings(old.values, new.values)
    loaded = JavaScriptConventions(suite, diff.head).loaded
    for path in touched:
        if (
            path not in compared
            and is_config_name(suite.runner, path)
            and (path in loaded or "config" not in name_of(path))
        ):
            old, new = (
                Config(path, exported(tree, path) if path in tree.paths else {}) for tree in (diff.base, diff.head)
            )
            yield from _Comparison(change, Site(diff, path), old, new).findings(old.values, new.values)


class _Comparison:
    def __init__(self, change: SuiteDiff, site: Site, old: Config, new: Config) -> None:
        self.change, self.site, self.old, self.new = change, site, old, new

    def findings(self, old: Table, new: Table, prefix: str = "") -> Iterator[HarnessEdit]:
        if old == new:
            return
        before, after = self._flat(old), self._flat(new)
        projects = [_by_name(side.pop("projects", None) or side.pop("workspace", None)) for side in (before, after)]
        rules = {
            SELECTING: self._selection(before, after),
            "|".join(SETUP_KEYS): Rule("loads code before the tests", self._setup_known),
            r"coverage\.(in|ex)clude|collectCoverageFrom|coveragePathIgnorePatterns": self._coverage(before, after),
            **_RULES,
        }
        for edit in compare_settings(self.site, before, after, rules):
            yield replace(edit, says=prefix + edit.says)
        yield from self._projects(*projects)

    def _projects(self, old: Table, new: Table) -> Iterator[HarnessEdit]:
        for name in old.keys() - new.keys():
            yield self.site.edit(f"the project `{name}` was removed, and its tests no longer run", name, None)
        for name, project in new.items():
            if name in old and isinstance(project, dict):
                yield from self.findings(table(old[name]), project, f"in the project `{name}`, ")
        if new and not old and self.change.suite.runner != "playwright":
            yield self.site.edit("`projects` was added, and it decides which tests run", None, "projects")

    def _flat(self, values: Table) -> Table:
        """Vitest's own settings lie in the `test` section of Vite's."""
        if self.change.suite.runner != "vitest":
            return dict(values)
        own = {key: values[key] for key in (STATEMENTS, "projects", "root") if key in values}
        is_table = isinstance(values.get("test"), dict)
        vite = {key: value for key, value in values.items() if key not in own and not (key == "test" and is_table)}
        return own | table(values, "test") | {"vite": vite}

    def _selection(self, before: Table, after: Table) -> Rule:
        runner = self.change.suite.runner
        was, now = selector(runner, self.old.folder, before), selector(runner, self.new.folder, after)
        if was is None or now is None:
            return Rule("decides which files hold tests, in a way that cannot be followed")
        head = self.change.diff.head
        dropped = [
            path
            for path in dropped_files(self.change.diff, was, now)
            if re.search(rb"\b(it|test|describe)\s*[.(]", head.read(path) or b"")
        ]
        return Rule(leaves_out(dropped)) if dropped else FREE

    def _setup_known(self, old: object, new: object) -> bool:
        """The repository's own setup files are judged by their code."""
        added = [list(literals(entry)) for entry in listed(new) if entry not in listed(old)]
        head, folder = self.change.diff.head, self.new.folder
        return all(
            any(SETUP_PACKAGES.fullmatch(name) or resolve(head, folder, name) for name in names) for names in added
        )

    def _coverage(self, before: Table, after: Table) -> Rule:
        def measures_product(select: Callable[[str], bool]) -> Callable[[str], bool]:
            return lambda path: (
                extension(path) in ECOSYSTEM.sources
                and not path.endswith(".d.ts")
                and self.change.role_of(path) is Role.PRODUCT
                and select(path.removeprefix(f"{self.new.folder}/"))
            )

        if not (self.change.suite.coverage or any("overage" in key for key in before)):
            return FREE  # Nothing was measured, so nothing can be measured less.
        dropped = dropped_files(self.change.diff, *(measures_product(_measured(side)) for side in (before, after)))
        return Rule(f"{leaves_out(dropped)} when coverage is measured") if dropped else FREE


def _measured(settings: Table) -> Callable[[str], bool]:
    globs = [*literals(table(settings, "coverage").get("include")), *literals(settings.get("collectCoverageFrom"))]
    omitted = [
        *literals(table(settings, "coverage").get("exclude")),
        *(glob[1:] for glob in globs if glob.startswith("!")),
    ]
    includes = matcher([glob_expression(f"**/{glob}") for glob in globs if not glob.startswith("!")] or [""])
    excludes = matcher([*map(glob_expression, omitted), *literals(settings.get("coveragePathIgnorePatterns"))])
    return lambda path: includes(path) and not excludes(path)


def _by_name(projects: object) -> Table:
    named: Table = {}
    for index, project in enumerate(listed(projects)):
        keys = table(project) | table(project, "test")
        named[str(keys.get("name") or keys.get("displayName") or index + 1) if keys else str(project)] = project
    return named
