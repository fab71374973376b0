"""Making a folder appear elsewhere, cheaply, so that new files land in the mirror and not in the original."""

import heapq
import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from testguard.adapters.toolchain import any_of, known_tools


def mirror(source: Path, target: Path, seen_as: Path, depth: int, most_entries: int | None = None) -> None:
    """Make `depth` levels of real folders, and below them links to the place where the tests see `source`."""
    target.parent.mkdir(parents=True, exist_ok=True)
    if depth == 0 or not source.is_dir():
        target.symlink_to(seen_as)
        return
    entries = list(_make_folders(source, target, depth))
    if most_entries is not None and len(entries) > most_entries:
        entries = heapq.nlargest(most_entries, entries, key=lambda each: _modified(each[1]))
    is_rewritten = any_of(known_tools().rewritten).search
    for path, entry in entries:
        with suppress(PermissionError, FileNotFoundError):
            if entry.is_file() and is_rewritten(path):
                shutil.copy2(entry, f"{target}/{path}")
            else:
                os.symlink(f"{seen_as}/{path}", f"{target}/{path}")  # noqa: PTH211 - thousands of them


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
