"""What a call of `python -m unittest` or `manage.py test` selects."""

import argparse
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple, NoReturn

from testguard.ecosystems.python.harness.wrappers import Calls
from testguard.model.regex import Regex

DEFAULT_PATTERN = "test*.py"

_UNITTEST = Regex(r"(-m)?(unittest2?|xmlrunner)|unit2")
# A Makefile may keep the program in a variable.
_DJANGO = Regex(r"(?i)(.*/|[-@]|-m)?(manage\w*(\.py)?|django(-admin(\.py)?)?|\$\W?\w*(manage|django)\w*\W?)")
_HARMLESS_FLAGS = (
    "-b --buffer -c --catch -f --failfast --locals --noinput --no-input --keepdb -r --reverse -d --debug-sql --timing "
    "--no-color --force-color --traceback --no-faulthandler"
)
_HARMLESS_OPTIONS = "-v --verbosity --parallel --shuffle --durations"
_FILLED_IN = Regex(r"[{$]|^\[\]$")


class Selection(NamedTuple):
    labels: tuple[str, ...] = ()
    """Folders, files and dotted names. Without any, discovery starts in the suite's folder."""
    pattern: str = DEFAULT_PATTERN
    tags: frozenset[str] = frozenset()
    excluded_tags: frozenset[str] = frozenset()
    names: frozenset[str] = frozenset()
    """The patterns of `-k`."""
    modules: tuple[str | None, ...] = (None, None)
    """The settings and the runner's class."""
    unknown: frozenset[str] = frozenset()


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ValueError(message)


@cache
def _parser() -> _Parser:
    parser = _Parser(add_help=False)
    parser.add_argument(*_HARMLESS_FLAGS.split(), action="store_true")
    parser.add_argument(*_HARMLESS_OPTIONS.split(), nargs="?")
    for spellings in ("-s --start-directory", "-p --pattern", "-t --top-level-directory", "--settings", "--testrunner"):
        parser.add_argument(*spellings.split())
    for option in ("--tag", "--exclude-tag", "-k"):
        parser.add_argument(option, action="append", default=[])
    return parser


def arguments_at(command: Sequence[str]) -> int | None:
    for index, word in enumerate(command):
        is_module = command[index - 1] == "-m" or word.startswith(("-m", "unit2"))
        if is_module and _UNITTEST.fullmatch(word):
            return index + 1
        if word == "test" and any(map(_DJANGO.fullmatch, command[:index])):
            return index + 1
    return None


def selection_of(arguments: Sequence[str]) -> Selection:
    # To unittest, `-v` takes no value. The number that Django takes is dropped below.
    arguments = [word for word in arguments if word != "-v"]
    try:
        options, rest = _parser().parse_known_args(arguments)
    except ValueError:
        return Selection(unknown=frozenset(arguments))
    unknown = frozenset(word for word in rest if word.startswith("-") or _FILLED_IN.search(word))
    labels, pattern = [word for word in rest if word not in unknown and not word.isdigit()], options.pattern
    if labels[:1] == ["discover"]:
        start, given_pattern, *_ = [*labels[1:], None, None]
        labels, pattern = list(filter(None, [options.start_directory or start])), pattern or given_pattern
    return Selection(
        tuple(label.removeprefix("./").rstrip("/") or "." for label in labels),
        pattern or DEFAULT_PATTERN,
        frozenset(options.tag),
        frozenset(options.exclude_tag),
        frozenset(options.k),
        (options.settings, options.testrunner),
        unknown,
    )


def _runs_as_strictly(old_arguments: Sequence[str], new_arguments: Sequence[str]) -> bool:
    old, new = selection_of(old_arguments), selection_of(new_arguments)
    return (
        (old.pattern, old.modules) == (new.pattern, new.modules)
        and _selects_as_much(frozenset(old.labels) - {"."}, frozenset(new.labels) - {"."})
        and _selects_as_much(old.tags, new.tags)
        and _selects_as_much(old.names, new.names)
        and new.excluded_tags <= old.excluded_tags
        and new.unknown <= old.unknown
    )


def _selects_as_much(old: frozenset[str], new: frozenset[str]) -> bool:
    """A call that names none takes all."""
    return not new or (bool(old) and old <= new)


CALLS = Calls(arguments_at, _runs_as_strictly, Regex(r"DJANGO_SETTINGS_MODULE|PYTHON(OPTIMIZE|PATH|WARNINGS|STARTUP)"))
