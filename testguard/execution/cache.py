"""Attempts on the base, kept so that the next check need not repeat them. A damaged entry is a miss."""

import os
import shutil
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from filelock import FileLock
from pydantic import TypeAdapter

from testguard.evidence.bundle import copy_attempt, folder_digests, write_atomically
from testguard.execution.kept.shelf import Shelf
from testguard.model.evidence import Attempt
from testguard.model.finding import GateError

MAX_CACHE_BYTES = 512 * 2**20
# What `setup` downloads, or a service outside answers, can change without any key changing.
MAX_AGE_SECONDS = 24 * 3600

_DURATIONS = TypeAdapter(dict[str, float])


def cache_folder(git_dir: Path) -> Path:
    """Inside `.git`, where no commit can put a file."""
    return Path(os.environ.get("TESTGUARD_CACHE") or git_dir / "testguard-cache").absolute()


class BaselineCache:
    def __init__(self, folder: Path, max_bytes: int = MAX_CACHE_BYTES) -> None:
        self._folder = folder
        self._max_bytes = max_bytes
        self.shelf = Shelf(folder / "kept")

    def fetch(self, key: str, new_folder: Callable[[], Path]) -> Attempt | None:
        """Copy the stored attempt's files into a folder that is made only on a hit."""
        entry = self._entry(key)
        try:
            with self._lock():
                attempt = Attempt.model_validate_json((entry / "attempt.json").read_bytes())
                if time.time() - attempt.started.timestamp() > MAX_AGE_SECONDS:
                    return None
                if folder_digests(entry / "files") != attempt.files:
                    return None
                copy_attempt(attempt, entry / "files", new_folder())
                os.utime(entry)
                return attempt
        except (OSError, ValueError, GateError):
            return None

    def store(self, key: str, attempt: Attempt, source: Path) -> None:
        entry = self._entry(key)
        with suppress(OSError), self._lock():
            shutil.rmtree(entry, ignore_errors=True)
            copy_attempt(attempt, source, entry / "files")
            # Written last: an entry without it was cut short.
            write_atomically(entry / "attempt.json", attempt.model_dump_json().encode())
            self._evict()

    def durations(self, key: str) -> Mapping[str, float]:
        with suppress(OSError, ValueError):
            return _DURATIONS.validate_json((self._entry(key) / "durations.json").read_bytes())
        return {}

    def store_durations(self, key: str, durations: dict[str, float]) -> None:
        with suppress(OSError), self._lock():
            self._entry(key).mkdir(exist_ok=True)
            write_atomically(self._entry(key) / "durations.json", _DURATIONS.dump_json(durations))

    def _entry(self, key: str) -> Path:
        return self._folder / key.replace(":", "-")

    def _lock(self) -> FileLock:
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return FileLock(self._folder / "lock")

    def _evict(self) -> None:
        """Keep the entries that were used last."""
        size = 0
        for entry in sorted(self._folder.glob("sha256-*"), key=lambda entry: -entry.stat().st_mtime):
            size += sum(file.stat().st_size for file in entry.rglob("*"))
            if size > self._max_bytes:
                shutil.rmtree(entry)
