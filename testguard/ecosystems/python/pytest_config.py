"""Reading what configures pytest: its files, its command line, and `pytest_plugins`."""

import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from testguard.model.paths import name_of
from testguard.model.regex import Regex
from testguard.model.source import Tree
from testguard.source.commands import words
from testguard.source.config_files import Table, listed, read_ini, read_toml, table

_OWN_FILES = ("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini")
CONFIG_NAMES = (*_OWN_FILES, "pyproject.toml", "tox.ini", "setup.cfg")  # In pytest's order of precedence.
DEFAULTS = {
    "python_files": ["test_*.py", "*_test.py"],
    "python_classes": ["Test"],
    "python_functions": ["test"],
    "norecursedirs": ["*.egg", ".*", "_darcs", "build", "CVS", "dist", "node_modules", "venv", "{arch}"],
}
PYTEST = Regex(r"(\S*/)?py\.?test")
PATHS = "paths to test"  # The key of the arguments that are no options.

_BY_LINE = ("filterwarnings", "markers", "env")
_SHORT_WITH_VALUE = "kmpWocrn"
_LONG_WITH_VALUE = Regex(
    r"--(deselect|ignore(-glob)?|tb|colou?r|durations(-min)?|junit-?(xml|prefix)|maxfail|reruns(-delay)?|only-rerun|cov"
    r"|cov-(report|config|fail-under|context)|import-mode|rootdir|confcutdir|basetemp|capture|timeout|dist|assert|html"
    r"|numprocesses|override-ini|pythonwarnings|doctest-(glob|report)|log-[\w-]+|show-capture|verbosity|config-file)"
)
_PLUGINS = Regex(r"(?m)^pytest_plugins\b[^=\n]*=\s*([\[(][^\])]*|.*)")


def section_of(tree: Tree, path: str) -> Table | None:
    """Return a file's settings, or None if pytest passes it over. One of pytest's own counts even when it is empty."""
    is_own = name_of(path) in _OWN_FILES
    if not path.endswith(".toml"):
        return read_ini(tree, path).get("tool:pytest" if path.endswith(".cfg") else "pytest", {} if is_own else None)
    document = read_toml(tree, path)
    if is_own:
        return table(document, "pytest")
    native = table(document, "tool", "pytest")
    return ({k: v for k, v in native.items() if k != "ini_options"} | table(native, "ini_options")) if native else None


def entries_of(key: str, value: object) -> list[str]:
    """Spell a setting as a list, which is the same whether it was written in an ini file or in TOML."""
    if isinstance(value, str):
        return [line.strip() for line in value.splitlines() if line.strip()] if key in _BY_LINE else words(value)
    return [str(item).lower() if isinstance(item, bool) else str(item) for item in listed(value)]


def options_in(arguments: Sequence[str]) -> Iterator[tuple[str, str | bool]]:
    """Yield each option with its value, or with True. Plugins add options, so argparse cannot be told of them all."""
    pending = list(arguments)
    while pending:
        word = pending.pop(0)
        if word.startswith("--"):
            key, equals, value = word.partition("=")
            takes_next = _LONG_WITH_VALUE.fullmatch(key) and pending and not pending[0].startswith("-")
            yield key, value if equals else pending.pop(0) if takes_next else True
        elif not re.match(r"-\w", word):
            yield PATHS, word
        elif word[1] in _SHORT_WITH_VALUE:
            yield word[:2], word[2:].strip() or (pending.pop(0) if pending else "")
        else:
            yield word[:2], True
            if word[2:]:
                pending.insert(0, f"-{word[2:]}")  # `-qm fast` is `-q -m fast`.


def matches(path: str, globs: Sequence[str]) -> bool:
    """As pytest does, match a glob against the name, or against the end of the path if the glob has a folder."""
    name = name_of(path)
    return any(fnmatchcase(f"/{path}", f"*/{glob}") if "/" in glob else fnmatchcase(name, glob) for glob in globs)


def plugins_named(conftest: str) -> list[str]:
    """Search the text instead of parsing it, since this is asked of conftest files that did not change."""
    return [name for listing in _PLUGINS.findall(conftest) for name in re.findall(r"""["'](\w[\w.]*)["']""", listing)]
