"""Which changes to pytest's settings and options can let more pass. One that no rule knows is taken to."""

from collections.abc import Iterator, Sequence
from fnmatch import fnmatch

from testguard.adapters.harness import SuiteDiff
from testguard.ecosystems.python.harness.config import Config, effective_config
from testguard.ecosystems.python.pytest_config import DEFAULTS, PATHS, entries_of, matches, options_in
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
from testguard.source.config_files import Table, listed

_SYNONYMS = {
    "--override-ini": "-o",
    "--pythonwarnings": "filterwarnings",
    "-W": "filterwarnings",
    "--strict-markers": "strict_markers",
    "--strict-config": "strict_config",
    "--strict": "strict",
    "strict_xfail": "xfail_strict",
}
_STRICT_MODES = ("strict_markers", "strict_config", "xfail_strict", "strict_parametrization_ids")
_FILE_SELECTION = r"testpaths|python_files|norecursedirs|--ignore(-glob)?|" + PATHS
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
    unloaded = {name for name in before - after if not name.startswith("no:")}
    return (after - before) | unloaded <= _BYSTANDER_PLUGINS


_RULES: Rules = {
    # These concern how a run is shown, ordered or set up, or can only make it fail sooner.
    r"markers|minversion|required_plugins|log_\w+|junit_\w+|console_output_style|verbosity_\w+|cache_dir|tmp_path_\w+"
    r"|truncation_limit_\w+|faulthandler_\w+|(session_)?timeout\w*|asyncio_default_\w+|doctest_encoding"
    r"|render_collapsed|mock_traceback_monkeypatch|enable_assertion_pass_hook|consider_namespace_packages": FREE,
    r"-[vqslxrn]|--(verbose|verbosity|quiet|tb|colou?r|code-highlight|durations(-min)?|showlocals|no-showlocals|capture"
    r"|show-capture|full-trace|no-header|no-summary|junit-?(xml|prefix)|log-[\w-]+|disable-(pytest-)?warnings|html"
    r"|self-contained-html|json-report[\w-]*|cov-(report|context|append|branch)|no-cov-on-fail|import-mode|basetemp"
    r"|numprocesses|dist|maxprocesses|exitfirst|maxfail|ff|failed-first|nf|new-first|cache-clear|timeout[\w-]*"
    r"|doctest-(report|continue-on-failure)|benchmark-(disable|sort|columns|min-rounds|group-by)|reruns-delay|runxfail"
    r"|instafail|disable-socket|random-order|xfail-tb|force-short-summary|no-fold-skipped)": FREE,
    "-[km]": Rule("selects which tests run", removed),
    "--deselect": Rule("takes tests out of the run", shrinks()),
    "python_classes": Rule("decides which classes hold tests", grows(*DEFAULTS["python_classes"])),
    "python_functions": Rule("decides which functions are tests", grows(*DEFAULTS["python_functions"])),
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


def _settings(values: Table, arguments: Sequence[str] = ()) -> Table:
    """Bring settings and options into one form, so that moving one to `addopts` or to another file is no change."""
    settings: Table = {_SYNONYMS.get(key, key): entries_of(key, value) for key, value in values.items()}
    for option, value in options_in([*settings.pop("addopts", ()), *arguments]):
        key = _SYNONYMS.get(option, option)
        if key == "-o":
            name, _, text = str(value).partition("=")
            settings[_SYNONYMS.get(name, name)] = entries_of(name, text)
        elif key in _STRICT_MODES:
            settings[key] = ["true"]
        elif key in ("-k", "-m"):
            settings[key] = [value]  # Only the last one counts.
        else:
            settings[key] = [*settings.get(key, ()), value]
    if not is_off(None, settings.pop("strict", None)):
        settings = {mode: ["true"] for mode in _STRICT_MODES} | settings
    return settings


def runs_as_strictly(old: Sequence[str], new: Sequence[str]) -> bool:
    """Compare the arguments of two calls of pytest. A call that names no path runs everything."""
    paths = Rule("", lambda before, after: after is None or (before is not None and grows()(before, after)))
    rules = {PATHS: paths, "--ignore(-glob)?": Rule("", shrinks()), **_RULES}
    return not any(laxer_settings(_settings({}, old), _settings({}, new), rules))


def changed_settings(change: SuiteDiff) -> Iterator[HarnessEdit]:
    diff = change.diff
    touched = change.harness_paths(lambda path: path.endswith((".ini", ".cfg", ".toml")))
    if not touched:
        return
    old, new = effective_config(change.suite, diff.base), effective_config(change.suite, diff.head)
    before, after = _settings(old.values), _settings(new.values)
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
    shown = next((path for path in (new.path, old.path) if path and path in touched), touched[0])
    yield from compare_settings(Site(diff, shown), before, after, rules)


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
        settings = DEFAULTS | _settings(config.values, config.command)
        self.change = change
        self.globs, self.not_recursed = settings["python_files"], settings["norecursedirs"]
        self.doctests = "--doctest-modules" in settings
        ignored = [*settings.get("--ignore", ()), *settings.get("--ignore-glob", ())]
        self.ignored = [join(config.folder, str(path)) for path in ignored]
        given = [path for path in settings.get(PATHS, ()) if "{" not in path]  # `{args}` is the plan's, and no path.
        self.roots = [join(config.folder, path) for path in given or settings.get("testpaths") or ["."]]

    def __call__(self, path: str) -> bool:
        # A file that is named outright is collected whatever `python_files` says.
        if not (matches(path, self.globs) or (self.doctests and path.endswith(".py")) or path in self.roots):
            return False
        is_test = self.change.role_of(path) is Role.TEST
        if not is_test and not (self.doctests and b">>>" in (self.change.diff.head.read(path) or b"")):
            return False
        levels = ancestors(path)
        if any(fnmatch(level, pattern) for level in levels for pattern in self.ignored):
            return False
        # `norecursedirs` applies only to the folders between a root and the file.
        for level in levels:
            if any(fnmatch(level, root) for root in self.roots):
                return True
            if level != path and matches(level, self.not_recursed):
                return False
        return False
