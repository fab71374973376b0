"""Finding the isolation levels that work on this machine, and opening a sandbox at one of them."""

import os
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from testguard.model.codes import Code
from testguard.model.finding import GateError

if sys.platform == "win32":
    raise GateError(
        Code.ISOLATION_INSUFFICIENT,
        "TestGuard cannot isolate tests on Windows",
        help="run it in WSL 2 or on Linux or macOS",
    )

from testguard.git.temporary import temporary_root
from testguard.isolation.command import Command, Layout
from testguard.isolation.namespace_level import NamespaceSandbox, ways_to_start
from testguard.isolation.process_level import Sandbox
from testguard.isolation.user_level import UserSandbox
from testguard.model.plan import Isolation

__all__ = ["Sandbox", "available_levels", "empty_layout", "obstacle", "open_sandbox", "working_levels"]

_Maker = Callable[[Layout], Sandbox]
_probing = threading.Lock()


def available_levels() -> tuple[Isolation, ...]:
    """Return the levels that this machine can give, best first. `TESTGUARD_ISOLATION` caps them."""
    return tuple(working_levels())


def working_levels() -> Iterator[Isolation]:
    """Like `available_levels`, but each level is tried only when those above it have not been enough."""
    return (level for level in reversed(Isolation) if obstacle(level) is None)


def obstacle(level: Isolation) -> str | None:
    """Say why a level cannot be had here."""
    cap = os.environ.get("TESTGUARD_ISOLATION", "").strip().lower() or Isolation.NAMESPACE
    if cap not in list(Isolation):
        message = f"TESTGUARD_ISOLATION is {cap!r}"
        raise GateError(Code.USAGE_ERROR, message, help="set it to process, user or namespace, or unset it")
    if level.rank > Isolation(cap).rank:
        return f"TESTGUARD_ISOLATION is {cap}"
    with _probing:
        maker = _maker(level)
    return maker if isinstance(maker, str) else None


@contextmanager
def open_sandbox(level: Isolation, layout: Layout) -> Iterator[Sandbox]:
    with _probing:
        maker = _maker(level)
    if isinstance(maker, str):
        raise GateError(Code.ISOLATION_INSUFFICIENT, f"`{level}` isolation is not available: {maker}")
    real = {name: getattr(layout, name).resolve() for name in ("checkout", "copy", "scratch")}
    sandbox = maker(replace(layout, **real))
    with ExitStack() as stack:
        try:
            sandbox.open(stack)
        except OSError as error:
            raise GateError(Code.ENVIRONMENT_FAULT, f"cannot prepare the sandbox: {error}") from error
        yield sandbox


@contextmanager
def empty_layout(checkout: Path | None = None) -> Iterator[Layout]:
    """For a trial. Neither its copy nor, unless one is given, its checkout exists yet."""
    with tempfile.TemporaryDirectory(prefix="testguard-", dir=temporary_root(checkout)) as name:
        folder = Path(name).resolve()
        (folder / "scratch").mkdir()
        yield Layout(checkout or folder / "checkout", folder / "copy", folder / "scratch")


@cache
def _maker(level: Isolation) -> _Maker | str:
    """Return what makes a sandbox of this level, or why nothing does."""
    if level is Isolation.PROCESS:
        return Sandbox
    if sys.platform != "linux":
        return "it needs Linux"
    if level is Isolation.USER:
        return (_failure(UserSandbox) or UserSandbox) if os.getuid() == 0 else "it needs root"
    failures = []
    for bubblewrap in ways_to_start():
        maker = partial(NamespaceSandbox, bubblewrap=bubblewrap)
        if not (failure := _failure(maker, borrows=bubblewrap.overlays)):
            return maker
        failures.append(failure)
    return "; ".join(dict.fromkeys(failures)) or "bubblewrap is not installed"


def _failure(maker: _Maker, *, borrows: bool = True) -> str:
    """Really run something that writes to an ignored folder, and return what went wrong."""
    with empty_layout() as empty, ExitStack() as stack:
        layout = replace(empty, has_caches=False)
        (layout.checkout / "packages").mkdir(parents=True)
        layout.copy.mkdir()
        sandbox = maker(replace(layout, borrowed=("packages",)) if borrows else replace(layout, private=("packages",)))
        command = Command(("/bin/sh", "-c", ": > packages/cache"), layout.copy.with_name("log"), timeout=30)
        try:
            sandbox.open(stack)
            ended = sandbox.run(command)
        except OSError as error:
            return str(error)
        reason = ended.reason.removeprefix("the sandbox failed: ")
        return "" if ended.code == 0 else reason or command.log.read_text(errors="replace").strip() or "it failed"
