"""The signs of all languages together. `adapters.signs` says why they are pooled."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING

from testguard.adapters.registry import language_of, languages
from testguard.adapters.signs import Signs, Words
from testguard.model.source import RoleOf, Tree

if TYPE_CHECKING:
    from testguard.adapters.product_file import ProductFile

# What belongs to no ecosystem in particular.
_COMMON = Words(
    markers=r"TESTGUARD\w*",
    hints="expected",
    environment=r"environ(?!ment)|getenv",
    command_line=r"argv(?!\[[12]\]|\.slice)|cmdline",  # The first arguments are a user's, not the runner's name.
    lookups=r"exists\(",
    reads=r"open\(|read|path|file|join\(|resolve\(|import|glob",
    own_folder="parent",
    exits="exit|quit",
    at_exit="atexit",
    interruptions=r"\bfork\(|SIG(INT|TERM|HUP)|signum|BrokenPipe|EPIPE",
    programs=r"\A#!/",
    tables=r"\.(put|insert|set|entry)",
    errors="raise |throw ",
    snapshots="snap|txt",
    helper_names=r"test(ing|[-_]?(utils?|helpers?|support|kit|case))",
)


def signs_of(path: str) -> Signs:
    language = language_of(path)
    assert language is not None
    return language.signs.load()


def open_product(tree: Tree, role_of: RoleOf, path: str, lines: frozenset[int] | None = None) -> ProductFile:
    return signs_of(path).file.load()(tree, role_of, path, lines)


@cache
def all_signs() -> tuple[Signs, ...]:
    return tuple(language.signs.load() for language in languages())


@cache
def words() -> Words:
    """Each is in brackets, so that it can be part of a larger pattern."""
    columns = zip(_COMMON, *(signs.words for signs in all_signs()), strict=True)
    return Words(*(f"(?:{'|'.join(filter(None, column))})" for column in columns))
