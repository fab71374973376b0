"""What the settings of Vitest, Jest and Playwright do to a run. A change to one that is not listed is reported."""

import re

from testguard.ecosystems.javascript.harness.values import STATEMENTS, Opaque, literals
from testguard.harness.settings import (
    FREE,
    Rule,
    Rules,
    adds_only,
    falls,
    grows,
    is_off,
    not_off,
    number,
    removed,
    stays_on,
)
from testguard.model.regex import Regex
from testguard.source.config_files import Table, listed, table

# Packages in wide use that add matchers or browser features, compile or print, and leave outcomes alone.
SETUP_PACKAGES = Regex(
    r"(@testing-library/[\w-]+|jest-(extended|canvas-mock|axe|fetch-mock|localstorage-mock)"
    r"|vitest-(canvas-mock|axe)|core-js"
    r"|reflect-metadata|dotenv|regenerator-runtime|fake-indexeddb|whatwg-fetch|cross-fetch|zone\.js"
    r"|@vitest/web-worker|ts-node|tsx|@babel/register|esbuild-register|@swc(-node)?/register|tsconfig-paths|esm"
    r"|source-map-support|(global-)?jsdom(-global)?|chai|should|sinon)(/.*)?"
)
_TRANSFORMERS = r"ts-jest.*|babel-jest|@swc/jest|esbuild-jest"
_REPORTERS = r"[a-z]+(-(actions|flat|process|junit|sonar|silent))?(-reporter)?|jest-html-reporters?"
_BUILD_PLUGINS = Regex(
    r"@vitejs/plugin-.*|@sveltejs/.*|@tailwindcss/vite|vite-(plugin-(dts|solid|svgr)|tsconfig-paths)"
)

PLAIN_VARIABLES = r"TZ|LANG|LC_\w+|(NO|FORCE)_COLOR|DEBUG|LOG_LEVEL"
_ASSETS = Regex(r"\b(s?css|less|svg|png|jpe?g)\b")


def added(old: object, new: object) -> list[object]:
    return [entry for entry in listed(new) if entry not in listed(old)]


def _reporters_known(old: object, new: object) -> bool:
    """An entry may be `[name, options]`, or a choice between plain names such as `CI ? "dot" : "list"`."""
    names: list[object] = []
    for name in (name for entry in added(old, new) for name in listed(entry)[:1]):
        names += name.strings if isinstance(name, Opaque) and "?" in name.code and not name.uses else [name]
    return all(isinstance(name, dict) or re.fullmatch(_REPORTERS, str(name)) for name in names)


def _plugins_known(old: object, new: object) -> bool:
    """A plugin goes by the package that it comes from. A function among the options could rewrite code."""
    plugins = [list(literals(plugin)) for plugin in added(old, new)]
    return all(names and _BUILD_PLUGINS.fullmatch(names[-1]) and "=>" not in str(new) for names in plugins)


def _aliases_harmless(old: object, new: object) -> bool:
    """A new short name for a source folder, or a stub for style sheets, cannot redirect an import that worked."""
    before = _aliases(old)
    covered = tuple(re.sub(r"^\^|(/\W*)?$", "", name) + "/" for name in before)

    def is_harmless(name: str, target: object) -> bool:
        if name in before:
            return _module_of(before[name]) == _module_of(target)
        is_short_name = re.fullmatch(r"\^?[@~#](\w*|[\w-]+/[\w-]+)(/\(\.[*+]\)\$?|/\*?)?", name)
        is_double = re.search(r"(?i)mock|stub|fake|test", f"{name} {target}")
        return bool(is_short_name and not is_double and not name.lstrip("^").startswith(covered))

    return all(_ASSETS.search(name) or is_harmless(name, target) for name, target in _aliases(new).items())


def _aliases(value: object) -> Table:
    """Vite also takes a list of `{find, replacement}`."""
    return value if isinstance(value, dict) else {str(table(each).get("find", each)): each for each in listed(value)}


def _module_of(target: object) -> str:
    """A module stays the same when it moves to TypeScript or into a folder of its own."""
    return re.sub(r"(/index)?\.[jt]sx?$", "", " ".join(map(str, listed(target))))


def _threshold_holds(old: object, new: object) -> bool:
    """Jest reads a negative threshold as the most that may be uncovered."""
    if isinstance(old, dict):
        return all(_threshold_holds(value, table(new).get(key)) for key, value in old.items() if key != "autoUpdate")
    if old is None or isinstance(old, bool):
        return stays_on(old, new)
    before, after = number(old), number(new)
    if new is None or before is None or after is None:
        return False
    return after >= before and (before >= 0) == (after >= 0)


ALIAS = Rule("makes an import load another file than the one it names", _aliases_harmless)
CONFIG_CODE: Rules = {
    re.escape(STATEMENTS): Rule("is code that runs when the config is loaded", adds_only(r"import'dotenv/config'"))
}
RULES: Rules = {
    # These bear on output, speed, time limits or the build: not on which tests run, or on what they demand.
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
    # An exit status is one byte, so 256 is success.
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
    **CONFIG_CODE,
}
