"""Making a folder appear elsewhere, cheaply, so that new files land in the mirror and not in the original."""

import heapq
import os
import shutil
import stat
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from testguard.adapters.toolchain import any_of, known_tools

_MOST_SIFTED = 20_000  # Each takes time in every sandbox.


def mirror(source: Path, target: Path, seen_as: Path, depth: int) -> None:
    """Make `depth` levels of real folders, and below them links to the place where the tests see `source`."""
    target.parent.mkdir(parents=True, exist_ok=True)
    if depth == 0 or not source.is_dir():
        target.symlink_to(seen_as)
        return
    is_rewritten = any_of(known_tools().rewritten).search
    for path, entry in _make_folders(source, target, depth):
        with suppress(PermissionError, FileNotFoundError):
            if entry.is_file() and is_rewritten(path):
                shutil.copy2(entry, f"{target}/{path}")
            else:
                os.symlink(f"{seen_as}/{path}", f"{target}/{path}")  # noqa: PTH211 - thousands of them


def sift(source: Path, target: Path, depth: int, may_show: Callable[[str], bool], most: int = _MOST_SIFTED) -> None:
    """Gather the newest files that the tests may see, so that the folder around them can stay out of sight.

    They are hard links, so a folder on another file system gives none.
    """
    target.parent.mkdir(parents=True, exist_ok=True)
    for path, entry in heapq.nlargest(most, _make_folders(source, target, depth), key=lambda each: _modified(each[1])):
        with suppress(OSError):
            if entry.is_file(follow_symlinks=False) and _is_read_only_to_tests(entry) and may_show(entry.path):
                os.link(entry, f"{target}/{path}")


def _is_read_only_to_tests(entry: os.DirEntry[str]) -> bool:
    """Under root they have another uid. Otherwise it is the mount that keeps them from writing."""
    return os.getuid() != 0 or entry.stat().st_mode & (stat.S_IROTH | stat.S_IWOTH) == stat.S_IROTH


def _make_folders(source: Path, target: Path, depth: int) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """Yield all else that is in them, each with its path from `source`."""
    is_sealed = any_of(known_tools().sealed).search
    pending = [("", depth)]
    while pending:
        folder, levels = pending.pop()
        (target / folder).mkdir(exist_ok=True)
        with suppress(PermissionError, FileNotFoundError), os.scandir(source / folder) as entries:
            for entry in entries:
                path = folder + entry.name
                if levels > 1 and entry.is_dir(follow_symlinks=False) and not is_sealed(path):
                    pending.append((f"{path}/", levels - 1))
                else:
                    yield path, entry


def _modified(entry: os.DirEntry[str]) -> float:
    """The tool may be tidying its cache at this moment."""
    try:
        return entry.stat().st_mtime
    except OSError:
        return 0.0
