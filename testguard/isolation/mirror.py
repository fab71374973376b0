"""Making a folder appear elsewhere, cheaply, so that new files land in the mirror and not in the original."""

import heapq
import os
import shutil
import stat
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from pathlib import Path

from testguard.adapters.toolchain import any_of, known_tools

MOST_SIFTED = 20_000  # Each takes time in every sandbox.
_FEWEST_RECENT, _MOST_RECENT = 200, 2000
_TOUCH_SECONDS = 3600  # A tool notes the use of a file no more often than this.
_SMALL_BYTES = 4096
_LONG_UNUSED_SECONDS = 24 * 3600


def mirror(source: Path, target: Path, seen_as: Path, depth: int, *, shows_use: bool = False) -> None:
    """Make `depth` levels of real folders, and below them links to the place where the tests see `source`.

    With `shows_use`, what is copied looks long unused, so that the tool touches what it uses.
    """
    target.parent.mkdir(parents=True, exist_ok=True)
    if depth == 0 or not source.is_dir():
        target.symlink_to(seen_as)
        return
    is_rewritten = any_of(known_tools().rewritten).search
    long_ago = time.time() - _LONG_UNUSED_SECONDS
    for path, entry in _make_folders(source, target, depth):
        with suppress(PermissionError, FileNotFoundError):
            if not (is_rewritten(path) and entry.is_file()):
                os.symlink(f"{seen_as}/{path}", f"{target}/{path}")  # noqa: PTH211 - thousands of them
            else:
                _copy_small_file(entry, f"{target}/{path}", long_ago if shows_use else entry.stat().st_mtime)


def _copy_small_file(source: os.DirEntry[str], target: str, modified: float) -> None:
    """There are thousands, and `shutil.copy2` makes three times as many system calls."""
    status = source.stat()
    if status.st_size > _SMALL_BYTES:
        shutil.copy(source, target)
    else:
        with open(source, "rb", buffering=0) as old:  # noqa: PTH123
            new = os.open(target, os.O_WRONLY | os.O_CREAT | os.O_EXCL, stat.S_IMODE(status.st_mode))
            try:
                os.write(new, old.read())
            finally:
                os.close(new)
    os.utime(target, (modified, modified))


def sift(
    source: Path,
    target: Path,
    depth: int,
    may_show: Callable[[str], bool],
    most: int = MOST_SIFTED,
    kept: Collection[str] = (),
) -> None:
    """Gather the newest files that the tests may see, so that the folder around them can stay out of sight.

    They are hard links, so a folder on another file system gives none. If the base's files are `kept` elsewhere,
    only those of the caller's last builds are still of use.
    """
    target.parent.mkdir(parents=True, exist_ok=True)
    files = ((path, entry) for path, entry in _make_folders(source, target, depth) if path not in kept)
    newest = heapq.nlargest(_MOST_RECENT if kept else most, files, key=lambda each: _modified(each[1]))
    for rank, (path, entry) in enumerate(newest):
        if kept and rank >= _FEWEST_RECENT and _modified(entry) < _modified(newest[0][1]) - _TOUCH_SECONDS:
            break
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
