"""What TestGuard asks of this attempt, and the pipe that takes the answers."""

from __future__ import annotations

import collections
import contextlib
import fcntl
import functools
import json
import os
import re
from pathlib import Path

REQUEST = json.loads(Path(__file__).with_name("request.json").read_text())
ROOT = os.path.realpath(REQUEST["root"])
MESSAGE_CHARACTERS = 4000
_ADDRESS = re.compile(r"(?<= at )0x[0-9a-fA-F]+")
# Tests patch these, and pyfakefs replaces the whole module.
_open, _write, _close, _flock, _dumps = os.open, os.write, os.close, fcntl.flock, json.dumps
relative = functools.lru_cache(maxsize=None)(os.path.relpath)


def emit(*event: object) -> None:
    send((_dumps(event) + "\n").encode())


def send(data: bytes) -> None:
    # The pipe is opened each time, because tests close descriptors that they do not know.
    pipe = _open(REQUEST["events"], os.O_WRONLY | os.O_APPEND)
    try:
        with contextlib.suppress(OSError):
            _flock(pipe, fcntl.LOCK_EX)  # The lines of parallel workers must not mix.
        while data:
            data = data[_write(pipe, data) :]
    finally:
        _close(pipe)


class Ids:
    def __init__(self) -> None:
        self._seen: collections.Counter[str] = collections.Counter()

    def new(self, typed: str) -> str:
        """Return a test's id less what differs between copies and runs, with a number if another test has it too."""
        typed = _ADDRESS.sub("0x0", typed.replace(f"{ROOT}/", "")).encode(errors="backslashreplace").decode()
        self._seen[typed] += 1
        return typed if self._seen[typed] == 1 else f"{typed} #{self._seen[typed]}"
