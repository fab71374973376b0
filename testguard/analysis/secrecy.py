"""What keeps the keys from the analysis process."""

import os
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import NamedTuple

from testguard.model.credentials import CREDENTIAL_NAME
from testguard.model.keys import SECRET_VARIABLES


class Secrets(NamedTuple):
    """What is known of the secrets that this process holds."""

    may_exist: bool = True
    """A program that calls the library can hold anything."""
    has_keys: bool = False
    key_files: tuple[Path, ...] = ()


_HELD = ContextVar("secrets", default=Secrets())  # noqa: B039 - it is immutable


@contextmanager
def holding(secrets: Secrets) -> Iterator[None]:
    token = _HELD.set(secrets)
    try:
        yield
    finally:
        _HELD.reset(token)


def held() -> Secrets:
    if any(map(os.environ.get, SECRET_VARIABLES)):
        return _HELD.get()._replace(may_exist=True, has_keys=True)
    return _HELD.get()


def environment_without(secrets: Secrets) -> dict[str, str]:
    """Other credentials stay unless there are keys to guard, since git may need them in a partial clone."""
    return {
        name: value
        for name, value in os.environ.items()
        if name not in SECRET_VARIABLES and "PRIVATE KEY-----" not in value
        if not (secrets.has_keys and CREDENTIAL_NAME.search(name))
    }


def lock_out(secrets: Secrets, scratch: Path) -> None:
    """Use Landlock, where the kernel has it, to close the other ways to a key for good.

    `/proc` shows the environment and the memory of the processes above. Whoever can write files can also leave code
    for the holder of a key to run.
    """
    if sys.platform == "linux":
        from testguard.isolation.supervisor.linux import confine

        readable = _all_but([Path("/proc"), *(file.resolve() for file in secrets.key_files)])
        writable = [str(scratch), os.devnull] if secrets.has_keys else readable
        confine({"listable": ["/"], "readable": readable, "writable": writable})


def _all_but(hidden: Collection[Path]) -> list[str]:
    """Landlock can only allow, so name whatever lies beside the ways to the hidden places."""
    ways = {folder for place in hidden for folder in place.parents}
    beside = {entry for folder in ways if os.access(folder, os.R_OK) for entry in folder.iterdir()}
    return [str(entry) for entry in beside - {*ways, *hidden} if not entry.is_symlink()]
