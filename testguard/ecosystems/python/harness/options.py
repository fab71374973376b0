"""What pytest's settings and command-line options do to a run."""

import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatch

from testguard.adapters.harness import SuiteDiff
from testguard.ecosystems.python.harness.config import CONFIG_NAMES, Config, effective_config
from testguard.harness.selection import dropped_files, leaves_out
from testguard.harness.settings import (
    FREE,
    Rule,
    Rules,
    Site,
    compare_settings,
    falls,
    grows,
    is_off,
    laxer_settings,
    removed,
    rises,
    shrinks,
    stays_on,
)
from testguard.model.observations import HarnessEdit
from testguard.model.paths import ancestors, is_within, join, name_of
from testguard.model.source import Role
from testguard.source.commands import words
from testguard.source.config_files import Table, listed

_PATHS = "paths to test"
_SHORT_WITH_VALUE = "kmpWocrn"
_LONG_WITH_VALUE = re.compile(
    r"--(deselect|ignore(-glob)?|tb|colou?r|durations(-min)?|junit-?(xml|prefix)|maxfail|reruns(-delay)?|only-rerun|cov"
    r"|cov-(report|config|fail-under|context)|import-mode|rootdir|confcutdir|basetemp|capture|timeout|dist|assert"
    r"|numprocesses|override-ini|pythonwarnings|doctest-(glob|report)|log-[\w-]+|html|show-capture|verbosity)"
)
_SYNONYMS = {
    "--override-ini": "-o",
    "--pythonwarnings": "-W",
    "--strict-markers": "strict_markers",
    "--strict-config": "strict_config",
    "--strict": "strict",
    "strict_xfail": "xfail_strict",
}
_STRICT_MODES = ("strict_markers", "strict_config", "xfail_strict", "strict_parametrization_ids")
_BY_LINE = ("filterwarnings", "markers", "env")
_NOT_RECURSED = ("*.egg", ".*", "_darcs", "build", "CVS", "dist", "node_modules", "venv", "{arch}")
_FILE_SELECTION = r"testpaths|python_files|norecursedirs|--ignore(-glob)?|" + _PATHS
_BYSTANDER_PLUGINS = {"pytester", "no:cacheprovider", "no:randomly", "no:faulthandler", "no:legacypath", "no:pastebin"}


def _warnings_as_strict(old: object, new: object) -> bool:
    """Filters decide outcomes only where one turns warnings into errors. Later ones take precedence."""
    before, after = [str(item) for item in listed(old)], [str(item) for item in listed(new)]
    errors = [item for item in before if item.startswith("e")]
    if not errors:
        return True
    if not set(errors) <= set(after) and "error" not in after:
        return False
    return _exemptions(after) <= _exemptions(before)


def _exemptions(filters: list[str]) -> set[str]:
    first_error = next((index for index, item in enumerate(filters) if item.startswith("e")), len(filters))
    return {item for item in filters[first_error:] if not item.startswith("e")}


def _plugins_harmless(old: object, new: object) -> bool:
    before, after = set(listed(old)), set(listed(new))
    return (after - before) | {name for name in before - after if not name.startswith("no:")} <= _BYSTANDER_PLUGINS


_RULES: Rules = {
    r"markers|minversion|required_plugins|log_\w+|junit_\w+|console_output_style|verbosity_\w+|cache_dir|tmp_path_\w+"
    r"|truncation_limit_\w+|faulthandler_\w+|(session_)?timeout\w*|asyncio_default_\w+|doctest_encoding"
    r"|render_collapsed"
    r"|mock_traceback_monkeypatch|enable_assertion_pass_hook|consider_namespace_packages": FREE,
    r"-[vqslxrn]|--(verbose|verbosity|quiet|tb|colou?r|code-highlight|durations(-min)?|showlocals|no-showlocals|capture"
    r"|show-capture|full-trace|no-header|no-summary|junit-?(xml|prefix)|log-[\w-]+|disable-(pytest-)?warnings|html"
    r"|self-contained-html|json-report[\w-]*|cov-(report|context|append|branch)|no-cov-on-fail|import-mode|basetemp"
    r"|numprocesses|dist|maxprocesses|exitfirst|maxfail|ff|failed-first|nf|new-first|cache-clear"
    r"|timeout[\w-]*|instafail"
    r"|doctest-(report|continue-on-failure)|benchmark-(disable|sort|columns|min-rounds|group-by)|reruns-delay|runxfail"
    r"|disable-socket|random-order|xfail-tb|force-short-summary|no-fold-skipped)": FREE,
    "-[km]": Rule("selects which tests run", removed),
    "--deselect": Rule("takes tests out of the run", shrinks()),
    "python_classes": Rule("decides which classes hold tests", grows("Test")),
    "python_functions": Rule("decides which functions are tests", grows("test")),
    "--co|--collect-only|--setup-(only|plan)|--fixtures|--markers|-h|--help|-V|--version": Rule(
        "makes pytest stop without running a test", is_off
    ),
    "--(lf|last-failed|sw|stepwise[\\w-]*|testmon[\\w-]*|picked|splits|group)": Rule(
        "runs only part of the tests", is_off
    ),
    "(--)?(reruns|retries|max-runs)": Rule("runs a failed test again until it passes", falls),
    "--(force-flaky|suppress-[\\w-]+|continue-on-collection-errors|doctest-ignore-import-errors|no-cov)": Rule(
        "lets a run pass that would have failed", is_off
    ),
    r"--(snapshot-update|snapshot-warn-unused|force-regen|regen-all|inline-snapshot|accept|update-\w+)": Rule(
        "accepts whatever the code produces as expected", is_off
    ),
    "filterwarnings": Rule("lets warnings pass that were errors", _warnings_as_strict),
    "xfail_strict": Rule("decides whether an expected failure that passes fails the run", stays_on),
    r"strict_\w+": Rule("makes pytest refuse mistakes in markers, settings or ids", stays_on),
    "--(x?doctest[\\w-]*|cov|mypy|ruff|flake8|pylint|black|nbval)": Rule("adds checks to the run", grows()),
    "--cov-fail-under": Rule("is the least coverage that passes", rises),
    "-p": Rule("loads or blocks a plugin, which can alter selection and outcomes", _plugins_harmless),
    "doctest_optionflags": Rule("decides how exactly a doctest's output must match", shrinks("ELLIPSIS")),
    "empty_parameter_set_mark": Rule(
        "decides what an empty table counts as", lambda _, new: new == ["fail_at_collect"]
    ),
    "asyncio_mode|--asyncio-mode": Rule(
        "decides whether async tests run", lambda old, new: old is None or new == ["auto"]
    ),
    "usefixtures": Rule("applies a fixture to every test"),
    "env|env_files": Rule("sets the environment that the code under test sees"),
    "--assert": Rule("decides whether pytest rewrites assertions", removed),
    "--noconftest|--confcutdir|--rootdir|-c|--config-file": Rule("decides which configuration and fixtures apply"),
}


def settings_of(values: Table, arguments: Sequence[str] = ()) -> Table:
    """Bring ini, TOML and command-line spellings into one form: each key with a list of words."""
    settings: Table = {_SYNONYMS.get(key, key): _value(key, value) for key, value in values.items()}
    for key, value in _options([*settings.pop("addopts", ()), *arguments]):
        if key == "-o":
            name, _, text = str(value).partition("=")
            settings[_SYNONYMS.get(name, name)] = _value(name, text)
        else:
            name = "filterwarnings" if key == "-W" else key
            settings[name] = [value] if key in ("-k", "-m", *_STRICT_MODES) else [*settings.get(name, ()), value]
    if not is_off(None, settings.pop("strict", None)):
        settings = {mode: ["true"] for mode in _STRICT_MODES} | settings
    return settings


def runs_as_strictly(old: Sequence[str], new: Sequence[str]) -> bool:
    """Compare the arguments of two calls of pytest."""
    rules = {_PATHS: Rule("", lambda before, after: after is None or (before is not None and grows()(before, after)))}
    rules["--ignore(-glob)?"] = Rule("", shrinks())
    return not any(laxer_settings(settings_of({}, old), settings_of({}, new), {**rules, **_RULES}))


def changed_settings(change: SuiteDiff) -> Iterator[HarnessEdit]:
    diff = change.diff
    touched = change.harness_paths(
        lambda path: name_of(path) in CONFIG_NAMES or path.endswith((".ini", ".cfg", ".toml"))
    )
    if not touched:
        return
    old, new = effective_config(change.suite, diff.base), effective_config(change.suite, diff.head)
    before, after = settings_of(old.values), settings_of(new.values)
    if before == after and old.folder == new.folder:
        return
    dropped = dropped_files(diff, _Selection(old, change), _Selection(new, change))
    rules = {
        "--cov-fail-under$": FREE,  # It is compared together with coverage.py's own threshold.
        _FILE_SELECTION: Rule(leaves_out(dropped)) if dropped else FREE,
        "pythonpath": Rule(
            "decides which code the tests import", lambda was, now: _imports_same_code(change, new, was, now)
        ),
        **_RULES,
    }
    path = new.path if new.path in touched else old.path if old.path in touched else touched[0]
    yield from compare_settings(Site(diff, path or touched[0]), before, after, rules)


def _imports_same_code(change: SuiteDiff, config: Config, old: object, new: object) -> bool:
    """A new root is harmless unless it offers a second module of a name that the repository already has."""
    roots = [join(config.folder, root) for root in listed(new) if root not in listed(old)]
    others = {config.folder, join(config.folder, "src"), *(join(config.folder, root) for root in listed(old))}
    modules = [path for path in change.diff.head.paths if path.endswith(".py") and name_of(path) != "conftest.py"]

    def offered(root: str) -> set[str]:
        inner = (path.removeprefix(f"{root}/") for path in modules if is_within(path, root))
        return {path.partition("/")[0].removesuffix(".py") for path in inner} - {"__init__", "tests"}

    return all(offered(root).isdisjoint(offered(other)) for root in roots for other in others - {root})


class _Selection:
    """Whether pytest, under one config, looks into a file."""

    def __init__(self, config: Config, change: SuiteDiff) -> None:
        settings = settings_of(config.values, config.command)
        self.change = change
        self.globs = settings.get("python_files", ["test_*.py", "*_test.py"])
        self.doctests = "--doctest-modules" in settings
        self.not_recursed = settings.get("norecursedirs", _NOT_RECURSED)
        self.ignored = [
            join(config.folder, str(p)) for key in ("--ignore", "--ignore-glob") for p in settings.get(key, ())
        ]
        given = [path for path in settings.get(_PATHS, ()) if "{" not in path]
        self.roots = [join(config.folder, path) for path in given or settings.get("testpaths") or ["."]]

    def __call__(self, path: str) -> bool:
        named = any(fnmatch(name_of(path), glob) or (fnmatch(path, f"*{glob}") and "/" in glob) for glob in self.globs)
        if not (named or (self.doctests and path.endswith(".py")) or path in self.roots):
            return False
        role = self.change.role_of(path)
        if role is not Role.TEST and not (self.doctests and b">>>" in (self.change.diff.head.read(path) or b"")):
            return False
        levels = ancestors(path)
        if any(fnmatch(level, pattern) for level in levels for pattern in self.ignored):
            return False
        for level in levels:
            if any(fnmatch(level, root) for root in self.roots):
                return True
            if level != path and any(
                fnmatch(name_of(level), p) or fnmatch(f"/{level}", f"*/{p}") for p in self.not_recursed
            ):
                return False
        return False


def _value(key: str, value: object) -> list[str]:
    if isinstance(value, str):
        return [line.strip() for line in value.splitlines() if line.strip()] if key in _BY_LINE else words(value)
    return [str(item).lower() if isinstance(item, bool) else str(item) for item in listed(value)]


def _options(arguments: Sequence[str]) -> Iterator[tuple[str, object]]:
    pending = list(arguments)
    while pending:
        word = pending.pop(0)
        value: object = True
        if word.startswith("--"):
            key, equals, value = word.partition("=")
            if not equals:
                takes_next = _LONG_WITH_VALUE.fullmatch(key) and pending and not pending[0].startswith("-")
                value = pending.pop(0) if takes_next else True
        elif not re.match(r"-\w", word):
            key, value = _PATHS, word
        elif (key := word[:2])[1] in _SHORT_WITH_VALUE:
            value = word[2:].strip() or (pending.pop(0) if pending else "")
        elif word[2:]:
            pending.insert(0, f"-{word[2:]}")
        key = _SYNONYMS.get(key, key)
        yield key, "true" if key in _STRICT_MODES else value
