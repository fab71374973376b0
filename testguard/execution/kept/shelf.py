"""The folder of kept caches. An entry is written once and whole, and a damaged one is a miss."""

import fcntl
import json
import os
import shutil
import stat
import tempfile
import time
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from pydantic import TypeAdapter

MAX_KEPT_BYTES = 2 * 2**30
_MOST_FILES = 200_000
_ENTRIES_PER_SLOT = 2  # For a branch that is checked against two bases in turn.
_UNUSED_SECONDS = 7 * 24 * 3600
_ABANDONED_SECONDS = 3600
_INDEX = "index.json"


class Key(NamedTuple):
    slot: str
    """Entries of one slot are versions of the same cache, so that a newer one makes older ones needless."""
    version: str


class KeptFile(NamedTuple):
    path: str
    size: int
    checksum: int
    modified: int
    is_program: bool


class Entry(NamedTuple):
    folder: Path
    files: list[KeptFile]

    def located(self) -> Iterator[tuple[KeptFile, str]]:
        """Stored files have numbers for names, so that no name from a sandbox means anything here."""
        return ((file, f"{self.folder}/{number}") for number, file in enumerate(self.files))


class Shelf:
    def __init__(self, folder: Path, max_bytes: int = MAX_KEPT_BYTES) -> None:
        self._folder = folder
        self._max_bytes = max_bytes

    def has(self, key: Key) -> bool:
        return os.path.exists(self._place(key) / _INDEX)  # noqa: PTH110 - never raises

    def paths(self, key: Key) -> frozenset[str]:
        return frozenset(file.path for file in _index(self._place(key)))

    @contextmanager
    def opened(self, key: Key) -> Iterator[Entry | None]:
        """Nobody evicts the entry while it is open."""
        with self._lock(fcntl.LOCK_SH):
            entry = _verified(self._place(key))
            yield entry
        if entry is None:
            with self._lock(fcntl.LOCK_EX):
                shutil.rmtree(self._place(key), ignore_errors=True)

    def store(self, key: Key, sources: Mapping[str, Path]) -> None:
        """Keep these regular files, each under its path in the cache. All are kept, or none."""
        with suppress(OSError):
            if len(sources) > _MOST_FILES or sum(file.lstat().st_size for file in sources.values()) > self._max_bytes:
                return
            self._make_folder()
            with tempfile.TemporaryDirectory(prefix=".new-", dir=self._folder) as temporary:
                new = Path(temporary, "entry")
                new.mkdir()
                files = [_kept(path, sources[path], new / str(number)) for number, path in enumerate(sources)]
                (new / _INDEX).write_text(json.dumps(files))
                with self._lock(fcntl.LOCK_EX):
                    new.rename(self._place(key))  # It fails if a concurrent check was first.
                    self._evict()

    def _place(self, key: Key) -> Path:
        return self._folder / "-".join(digest.rpartition(":")[2][:32] for digest in key)

    def _make_folder(self) -> None:
        self._folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._folder.mkdir(mode=0o700, exist_ok=True)

    @contextmanager
    def _lock(self, kind: int) -> Iterator[None]:
        with (self._folder / ".lock").open("a+b") as file:
            fcntl.flock(file, kind)
            yield

    def _evict(self) -> None:
        """Keep the entries that were used last, and sweep up after a check that was killed."""
        now, size, slots = time.time(), 0, list[str]()
        for folder in self._folder.glob(".new-*"):
            if now - folder.stat().st_mtime > _ABANDONED_SECONDS:
                shutil.rmtree(folder, ignore_errors=True)
        for place in sorted(self._folder.glob("[!.]*"), key=lambda place: -place.stat().st_mtime):
            slots.append(place.name.partition("-")[0])
            own = sum(file.size for file in _index(place))
            is_old = slots.count(slots[-1]) > _ENTRIES_PER_SLOT or now - place.stat().st_mtime > _UNUSED_SECONDS
            if is_old or not own or size + own > self._max_bytes:
                shutil.rmtree(place, ignore_errors=True)
            else:
                size += own


def _kept(path: str, source: Path, target: Path) -> KeptFile:
    with os.fdopen(os.open(source, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as old:
        status, checksum = os.fstat(old.fileno()), 0
        if not stat.S_ISREG(status.st_mode):
            raise OSError(f"{path} is not a regular file")
        with target.open("xb") as new:
            while chunk := old.read(1 << 20):
                checksum = zlib.crc32(chunk, checksum)
                new.write(chunk)
    is_program = bool(status.st_mode & stat.S_IXUSR)
    target.chmod(0o755 if is_program else 0o644)
    return KeptFile(path, status.st_size, checksum, status.st_mtime_ns, is_program)


@cache
def _index_format() -> TypeAdapter[list[KeptFile]]:
    return TypeAdapter(list[KeptFile])


def _index(place: Path) -> list[KeptFile]:
    try:
        return _index_format().validate_json((place / _INDEX).read_bytes())
    except (OSError, ValueError):
        return []


def _verified(place: Path) -> Entry | None:
    entry = Entry(place, _index(place))
    with suppress(OSError):
        if entry.files and all(_checksum(stored) == file.checksum for file, stored in entry.located()):
            os.utime(place)
            return entry
    return None


def _checksum(file: str) -> int:
    checksum = 0
    with open(file, "rb", buffering=0) as stream:  # noqa: PTH123 - thousands of them
        while chunk := stream.read(1 << 16):
            checksum = zlib.crc32(chunk, checksum)
    return checksum
