"""Uids and ports that no other check on this machine has. A file lock holds each, so a crash frees it."""

import fcntl
import os
import pwd
import random
import socket
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from testguard.model.codes import Code
from testguard.model.finding import GateError

# Neither Debian nor systemd hands these out, and a rootless container still maps them.
_UIDS = range(60600, 61184)
# Below the ports that Linux and macOS give to outgoing connections.
_PORTS = range(20000, 32000)


def claim_uid() -> AbstractContextManager[int]:
    return _claim("uid", _UIDS, _has_no_account)


def claim_port() -> AbstractContextManager[int]:
    return _claim("port", _PORTS, _can_listen)


@contextmanager
def _claim(kind: str, numbers: range, is_free: Callable[[int], bool]) -> Iterator[int]:
    # Not TMPDIR, which two checks need not agree on.
    shared = Path("/tmp" if os.access("/tmp", os.W_OK) else tempfile.gettempdir())
    folder = shared / f".testguard-locks-{os.getuid()}"
    folder.mkdir(mode=0o700, exist_ok=True)
    if folder.lstat().st_uid != os.getuid():
        raise GateError(Code.ENVIRONMENT_FAULT, f"{folder} belongs to another user", help="delete it")
    for number in random.SystemRandom().sample(numbers, 500):
        path = folder / f"{kind}-{number}"
        with path.open("a") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                continue
            if is_free(number):
                yield number
                return
    raise GateError(Code.ENVIRONMENT_FAULT, f"no free {kind} between {numbers[0]} and {numbers[-1]}")


def _has_no_account(uid: int) -> bool:
    try:
        pwd.getpwuid(uid)
    except KeyError:
        return True
    return False


def _can_listen(port: int) -> bool:
    with socket.socket() as probe:
        try:
            probe.bind(("127.0.0.1", port))
        except OSError:
            return False
    return True
