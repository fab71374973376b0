"""Files at a commit, and the difference between two commits. Paths are relative to the repository root."""

import re
from collections.abc import Callable, Collection, Hashable, Mapping
from dataclasses import field
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple, Protocol

from testguard.model.structs import struct

MAX_SOURCE_BYTES = 8 * 2**20
"""A larger file is not parsed; where it matters, that is `analysis-incomplete`."""


class Tree(Hashable, Protocol):
    """It never changes, so what is worked out from it may be kept."""

    @property
    def paths(self) -> Collection[str]:
        """Every file, links included."""

    def read(self, path: str) -> bytes | None:
        """Return the file's exact bytes, or None if there is no such file."""

    def size(self, path: str) -> int:
        """Return the size of an existing file without reading it."""


def text_of(tree: Tree, path: str) -> str | None:
    content = tree.read(path)
    return None if content is None else content.decode("utf-8-sig", errors="replace")


def clean(source: bytes) -> bytes:
    """Drop what an editor adds unseen: a byte order mark, and carriage returns."""
    return source.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")


def source_of(tree: Tree, path: str | None) -> bytes:
    """Read a file in order to search it. One that is absent, or too large to be parsed, is empty."""
    is_readable = path is not None and path in tree.paths and tree.size(path) <= MAX_SOURCE_BYTES
    return clean(tree.read(path or "") or b"") if is_readable else b""


def source_text(tree: Tree, path: str | None) -> str:
    return source_of(tree, path).decode(errors="replace")


def with_plain_line_ends(content: bytes) -> bytes:
    """To most compilers a lone carriage return ends a line, and with it a comment. To the grammars here it does not."""
    return re.sub(rb"\r(?!\n)", b"\n", content)


class FileChange(NamedTuple):
    """An addition has no `old`, a deletion no `new`, and a rename two different paths."""

    old: str | None
    new: str | None

    @property
    def paths(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(path for path in (self.old, self.new) if path is not None))


@struct(frozen=True)
class Diff:
    """From the base's tip to the candidate merged into it."""

    base: Tree
    head: Tree
    changes: tuple[FileChange, ...]
    added_lines: Callable[[str], frozenset[int]]
    """The lines, counted from 1, that the change adds to a file of `head`."""
    base_links: Mapping[str, str] = field(default_factory=dict)
    head_links: Mapping[str, str] = field(default_factory=dict)
    """Where each file that is reached through a link is stored."""
    submodules: frozenset[str] = frozenset()

    @cached_property
    def paths(self) -> frozenset[str]:
        return frozenset(path for change in self.changes for path in change.paths)


class Role(StrEnum):
    """What a file is to one suite."""

    PRODUCT = "product"
    """Code or data under test. It may hold inline tests and doctests."""
    TEST = "test"
    """Tests with their helpers, fixtures, data and snapshots."""
    HARNESS = "harness"
    """The runner's configuration and what that loads; manifests and lock files."""
    OTHER = "other"
    """Nothing that this suite runs: prose, CI files, another language's code."""


RoleOf = Callable[[str], Role]


class Overlay(NamedTuple):
    """Files to lay over a tree (None deletes one), and the test files worth running afterwards."""

    files: Mapping[str, bytes | None] = {}
    targets: frozenset[str] | None = frozenset()
    """Empty when nothing needs to run; None for the whole suite."""

    @property
    def needed(self) -> bool:
        return self.targets is None or bool(self.targets)
