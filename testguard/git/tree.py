"""The files of one commit, read from git's objects."""

import subprocess
import threading
from collections.abc import Collection
from functools import cached_property, lru_cache
from typing import IO, NamedTuple

from testguard.git.process import Git
from testguard.model.codes import Code
from testguard.model.finding import GateError

LINK_MODE = "120000"
SUBMODULE_MODE = "160000"
_KEPT_FILES, _KEPT_FILE_BYTES = 64, 2**19


class Entry(NamedTuple):
    mode: str
    oid: str


class Objects:
    """One `git cat-file` for all reads, started by the first and shared between threads."""

    def __init__(self, git: Git) -> None:
        self.git = git
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._sizes: dict[str, int] = {}
        # Many checks read the same few files.
        self._read_small = lru_cache(maxsize=_KEPT_FILES)(self._read)

    def __reduce__(self) -> tuple[type["Objects"], tuple[Git]]:
        """Another process gets a `cat-file` of its own."""
        return Objects, (self.git,)

    def size(self, oid: str) -> int:
        if oid not in self._sizes:
            with self._lock:
                self._sizes[oid] = self._ask("info", oid)[0]
        return self._sizes[oid]

    def read(self, oid: str) -> bytes:
        is_small = oid in self._sizes and self._sizes[oid] <= _KEPT_FILE_BYTES
        return self._read_small(oid) if is_small else self._read(oid)

    def _read(self, oid: str) -> bytes:
        with self._lock:
            size, output = self._ask("contents", oid)
            self._sizes[oid] = size
            return output.read(size + 1)[:-1]

    def identify(self, revision: str) -> str | None:
        """Return the id that `rev-parse` would give, without starting another process."""
        with self._lock:
            header, _ = self._request("info", revision)
        return header[0].decode() if len(header) == 3 else None

    def close(self) -> None:
        if self._process:
            self._process.kill()
            self._process.communicate()

    def _ask(self, command: str, oid: str) -> tuple[int, IO[bytes]]:
        header, output = self._request(command, oid)
        if len(header) != 3:
            raise GateError(Code.ENVIRONMENT_FAULT, f"git has no object {oid}", help="fetch the repository in full")
        return int(header[2]), output

    def _request(self, command: str, name: str) -> tuple[list[bytes], IO[bytes]]:
        self._process = self._process or self.git.start("cat-file", "--batch-command")
        assert self._process.stdin
        assert self._process.stdout
        if self._process.poll() is not None:
            raise GateError(Code.TOOL_MISSING, "`git cat-file --batch-command` ended", help="install git 2.38 or newer")
        self._process.stdin.write(f"{command} {name}\n".encode())
        self._process.stdin.flush()
        return self._process.stdout.readline().split(), self._process.stdout


class GitTree:
    def __init__(self, objects: Objects, commit: str) -> None:
        self._objects = objects
        self.commit = commit

    @cached_property
    def oid(self) -> str:
        tree = f"{self.commit}^{{tree}}"
        return self._objects.identify(tree) or self._objects.git.line("rev-parse", tree)

    @cached_property
    def entries(self) -> dict[str, Entry]:
        return {path: entry for path, entry in self._listing.items() if entry.mode != SUBMODULE_MODE}

    @cached_property
    def submodules(self) -> dict[str, str]:
        return {path: entry.oid for path, entry in self._listing.items() if entry.mode == SUBMODULE_MODE}

    @property
    def paths(self) -> Collection[str]:
        return self.entries.keys()

    def read(self, path: str) -> bytes | None:
        entry = self.entries.get(path)
        return None if entry is None else self._objects.read(entry.oid)

    def size(self, path: str) -> int:
        """A diff names submodules too, and one may be called `three.js`."""
        entry = self._listing[path]
        return 0 if entry.mode == SUBMODULE_MODE else self._objects.size(entry.oid)

    @cached_property
    def _listing(self) -> dict[str, Entry]:
        listing = {}
        for record in self._objects.git.fields("ls-tree", "-r", "-z", "--full-tree", self.commit):
            header, _, path = record.partition("\t")
            mode, _, oid = header.split()
            listing[path] = Entry(mode, oid)
        return listing
