"""Going through folders that may hold a million files."""

import hashlib
import os
import uuid
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from testguard.adapters.toolchain import known_tools


class Names(NamedTuple):
    files: list[str]
    """A link is among them, wherever it leads."""
    folders: list[str]


class Folders:
    """Reads each folder once, however many questions are asked about it. One that cannot be read is empty."""

    def __init__(self) -> None:
        self.names_in = cache(_names_in)
        self.digest = cache(self._digest)

    def walk(self, top: str, skipped: Collection[str] = ()) -> Iterator[tuple[str, Names]]:
        pending = [top]
        while pending:
            folder = pending.pop()
            names = self.names_in(folder)
            yield folder, names
            pending += [f"{folder}/{name}" for name in names.folders if name not in skipped]

    def _digest(self, place: Path, most_files: int = 1_000_000) -> str:
        """Cover the name, size and time of everything under a path, less the caches that any run may write.

        What is too large to go through never gets the same digest twice.
        """
        digest, count = hashlib.sha256(), 0
        with suppress(OSError):
            digest.update(repr(_stamp(place.stat()) if place.is_file() else None).encode())
        skipped = {".git", *known_tools().bytecode_folders, *known_tools().module_caches}
        for folder, (files, folders) in self.walk(os.fspath(place), skipped):
            count += len(files) + len(folders)
            if count > most_files:
                return uuid.uuid4().hex
            if files:
                digest.update(repr((folder, _stamps(folder, files))).encode())
        return digest.hexdigest()


def _names_in(folder: str) -> Names:
    files: list[str] = []
    folders: list[str] = []
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            (folders if entry.is_dir(follow_symlinks=False) else files).append(entry.name)
    return Names(sorted(files), sorted(folders))


def _stamps(folder: str, names: list[str]) -> dict[str, tuple[int, int, int]]:
    stamps = {}
    for name in names:
        try:
            stamps[name] = _stamp(os.lstat(f"{folder}/{name}"))
        except OSError:
            continue
    return stamps


def _stamp(status: os.stat_result) -> tuple[int, int, int]:
    # Not the change time: the hard links of a copy move that.
    return status.st_ino, status.st_mtime_ns, status.st_size
