"""The command with which unittest or Django finds all of a project's test classes."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from testguard.adapters.first_plan import Folder
from testguard.ecosystems.python.harness.unittest.commands import DEFAULT_PATTERN, selection_of
from testguard.ecosystems.python.runners.detection.own_calls import LAUNCHER, Call, own_calls
from testguard.model.paths import ancestors, extension, folder_of, is_within, join, name_of, relative
from testguard.model.plan import Suite
from testguard.model.source import text_of
from testguard.source.projects import is_sample

_PATTERNS = (DEFAULT_PATTERN, "*_test.py", "*_tests.py", "*test*.py", "*[Tt]est*.py")
_SETTINGS = "DJANGO_SETTINGS_MODULE"
_GIVEN_SETTINGS = re.compile(rf"""(?:{_SETTINGS}|--ds)["'\] \t]*[,=: ]\s*["']?([A-Za-z_][\w.]*)""")
_TEST_SETTINGS = re.compile(
    r"(^|/)(test\w*/(\w+/)?settings(/__init__)?|settings[/_]test(s|ing)?|test(s|ing)?_?settings)\.py$"
)
_IS_SETTINGS = re.compile(r"(?m)^(INSTALLED_APPS|from \S+ import \*)")
_IMPORTS_DJANGO = re.compile(r"(?m)^\s*(from|import) (django|rest_framework)\b")
_COMPILED = {".c", ".cc", ".cpp", ".pyx", ".rs"}


def unittest_suites(folder: Folder, tests: Sequence[str]) -> Iterator[Suite]:
    """Discovery enters only packages, so each folder from which tests are imported needs a suite."""
    calls = [call for call in own_calls(folder) if not call.is_django] if tests else []
    env = _source_path(folder) | dict(calls[0].env if calls else {})
    by_root: dict[str, list[str]] = defaultdict(list)
    for path in tests:
        by_root[_import_root(folder, path)].append(path)
    for call in calls:
        if _finds_all(folder, call, tests):
            yield _suite("unittest", folder, ["-m", "unittest", *call.arguments], _source_path(folder) | {**call.env})
            return
    for root, own in by_root.items():
        common = posixpath.commonpath([f"/{folder_of(path)}" for path in own]).lstrip("/") or "."
        inner = [each for each in ancestors(common) if is_within(each, root) and "test" in name_of(each).lower()]
        start = inner[-1] if inner else root
        arguments = ["-s", relative(start, folder.path)] * (start != folder.path)
        arguments += ["-t", relative(root, folder.path)] * (start != root) + _pattern("-p", own)
        yield _suite("unittest", folder, ["-m", "unittest", *["discover"] * bool(arguments), *arguments], env)


def django_suites(folder: Folder, sites: Sequence[str], tests: Sequence[str]) -> tuple[list[Suite], list[str]]:
    """`sites` are the folders with a manage.py. Return the suites, and the files of tests that are not Django's."""
    by_site: dict[str | None, list[str]] = defaultdict(list)
    for path in tests:
        by_site[next((each for each in ancestors(folder_of(path)) if each in sites), None)].append(path)
    suites, outside = [], by_site.pop(None, [])
    if any(_IMPORTS_DJANGO.search(text_of(folder.tree, path) or "") for path in outside):
        if app := _app_suite(folder, outside, has_site=bool(sites)):
            suites, outside = [app], []
        elif sites:
            by_site[sites[0]] += outside
            outside = []
    return suites + [_site_suite(Folder(folder.tree, site), by_site[site]) for site in sites if by_site[site]], outside


def _site_suite(site: Folder, tests: Sequence[str]) -> Suite:
    calls = [call for call in own_calls(site) if call.is_django and not _is_for_another_site(site, call)]
    arguments, env = _django_arguments(site, calls, tests)
    script = site.text("manage.py")
    # The project's own call, or a manage.py that looks for `test`, knows which settings it wants.
    is_settled = _names_settings(arguments, env) or (_SETTINGS in script and (calls or "test" in script.lower()))
    if not is_settled and (module := _settings_for_tests(site)):
        arguments.append(f"--settings={module}")
    return _suite("django", site, ["manage.py", "test", *arguments], env)


def _app_suite(folder: Folder, tests: Sequence[str], *, has_site: bool) -> Suite | None:
    """A reusable app has a script of its own, or settings for its tests. Its manage.py, if any, may be a sample's."""
    calls = own_calls(folder)
    direct = [call for call in calls if call.is_django and not (has_site and call.is_of_manage)]
    scripts = [name for name in sorted(folder.names(), key=len) if LAUNCHER.fullmatch(name) and not is_sample(name)]
    script = next((name for name in scripts if "django" in folder.text(name)), None)
    if script and not direct:
        own = next((call for call in calls if call.launcher and join(call.launcher) == script), None)
        arguments = own.arguments if own and own.is_plain else ()
        # A script in a subfolder does not see the app by itself.
        env = _source_path(folder) or ({"PYTHONPATH": "."} if "/" in script else {})
        return _suite("django", folder, [script, *arguments], env | dict(own.env if own else {}))
    if has_site and not direct:
        return None
    options, env = _django_arguments(folder, direct, tests)
    if not _names_settings(options, env):
        if (module := _settings_for_tests(folder)) is None:
            return None
        options.append(f"--settings={module}")
    return _suite("django", folder, ["-m", "django", "test", *options], _source_path(folder) | env)


def settings_for_pytest(folder: Folder, site: str, configuration: str) -> dict[str, str]:
    """pytest-django does not read manage.py's choice of settings. The project's tasks may have made their own."""
    named = _GIVEN_SETTINGS.findall(configuration) or _GIVEN_SETTINGS.findall(
        Folder(folder.tree, site).text("manage.py")
    )
    path = {} if site == folder.path else {"PYTHONPATH": relative(site, folder.path)}
    return {_SETTINGS: min(named, key=lambda name: "test" not in name), **path} if named else {}


def _suite(runner: str, folder: Folder, arguments: Sequence[str], env: dict[str, str]) -> Suite:
    return Suite(runner=runner, directory=folder.path, command=("python", *arguments), env=env)


def _django_arguments(folder: Folder, calls: Sequence[Call], tests: Sequence[str]) -> tuple[list[str], dict[str, str]]:
    """Of the project's own calls, take the one that leaves out least."""
    call = min(calls, key=_narrowness, default=None)
    if call is None:
        return [*_labels(folder, tests), *_pattern("--pattern", tests)], {}
    arguments = [_from_here(folder, word) for word in call.arguments] if call.is_plain else []
    selection = selection_of(arguments if call.is_plain else call.arguments)
    if not call.is_plain and (settings := selection.modules[0]) and re.fullmatch(r"[\w.]+", settings):
        arguments = [f"--settings={settings}"]
    if not (call.is_plain and selection.labels):
        arguments = [*_labels(folder, tests), *arguments]
    if not (call.is_plain and selection.pattern != DEFAULT_PATTERN):
        arguments += _pattern("--pattern", tests)
    return arguments, dict(call.env)


def _narrowness(call: Call) -> tuple[bool, int, bool, int]:
    selection = selection_of(call.arguments)
    only = len(selection.tags | selection.names)
    return bool(only), not call.is_plain, bool(selection.labels), len(selection.excluded_tags)


def _is_for_another_site(site: Folder, call: Call) -> bool:
    scripts = [join(word) for word in call.program if word.endswith("/manage.py") and "{" not in word]
    return any(not f"/{site.path_of('manage.py')}".endswith(f"/{script}") for script in scripts)


def _from_here(folder: Folder, word: str) -> str:
    """A call from the repository's root names its folders from there."""

    def is_folder(path: str) -> bool:
        return path == "." or any(each.startswith(f"{path}/") for each in folder.tree.paths)

    is_from_root = not is_folder(folder.path_of(word)) and is_folder(join(word))
    return relative(join(word), folder.path) if is_from_root else word


def _labels(folder: Folder, tests: Sequence[str]) -> list[str]:
    """Name the folders that discovery would not enter, because they or a parent have no `__init__.py`."""
    hidden = [path for path in tests if _import_root(folder, path) != folder.path]
    starts = sorted({_outermost_package(folder, path) or folder_of(path) for path in hidden})
    labels = [relative(start, folder.path) for start in starts]
    # Otherwise Django imports the tests under other names than the settings use, and then each model twice.
    is_from_here = all(_is_imported_from(folder, label) for label in labels) and (labels or folder.has("__init__.py"))
    here = ["."] if labels and len(hidden) < len(tests) else []
    return [*here, *labels, *["--top-level-directory=."] * bool(is_from_here)]


def _is_imported_from(folder: Folder, label: str) -> bool:
    if label.startswith("..") or not folder.has(f"{label}/__init__.py"):
        return False
    sources = (name for name in folder.names() if name.endswith(".py") and ("settings" in name or "test" in name))
    return any(label.replace("/", ".") in folder.text(name) for name in sources)


def _outermost_package(folder: Folder, path: str) -> str | None:
    package = None
    for each in ancestors(folder_of(path)):
        if each in (folder.path, ".") or join(each, "__init__.py") not in folder.tree.paths:
            break
        package = each
    return package


def _import_root(folder: Folder, path: str) -> str:
    return folder_of(_outermost_package(folder, path) or path)


def _pattern(option: str, tests: Sequence[str]) -> list[str]:
    names = {name_of(path) for path in tests} - {"__init__.py"}
    pattern = next((each for each in _PATTERNS if all(fnmatchcase(name, each) for name in names)), _PATTERNS[-1])
    return [] if pattern == DEFAULT_PATTERN else [option, pattern]


def _finds_all(folder: Folder, call: Call, tests: Sequence[str]) -> bool:
    """A call that names modules would not find those that are added later."""
    selection = selection_of(call.arguments)
    if call.launcher or not call.is_plain or selection.names or selection.unknown:
        return False
    if selection.labels and "discover" not in call.arguments:
        return False
    start = Folder(folder.tree, folder.path_of(selection.labels[0] if selection.labels else "."))
    is_entered = all(is_within(path, start.path) and _import_root(start, path) == start.path for path in tests)
    return is_entered and all(fnmatchcase(name_of(path), selection.pattern) for path in tests if "__init__" not in path)


def _names_settings(arguments: Sequence[str], env: dict[str, str]) -> bool:
    return _SETTINGS in env or any(word.startswith("--settings") for word in arguments)


def _settings_for_tests(folder: Folder) -> str | None:
    names = [name for name in folder.names() if _TEST_SETTINGS.search(name) and not is_sample(name)]
    usable = [name for name in names if _IS_SETTINGS.search(folder.text(name)) and "def test" not in folder.text(name)]
    name = min(sorted(usable), key=len, default=None)
    return name and name.removeprefix("src/").removesuffix(".py").removesuffix("/__init__").replace("/", ".")


def _source_path(folder: Folder) -> dict[str, str]:
    """With this, a project in `src` need not be installed. One with compiled modules must be."""
    sources = {extension(name) for name in folder.names() if name.startswith("src/")}
    return {"PYTHONPATH": "src"} if ".py" in sources and _COMPILED.isdisjoint(sources) else {}
