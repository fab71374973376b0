"""Starting, hearing, and ending every process of one run."""
# ruff: noqa: PTH110, PTH123, PTH208, SIM105

from __future__ import annotations

import errno
import os
import select
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    import signal
    from collections.abc import Callable, Sequence

    from .orders import Orders
else:
    # `signal` only dresses this up in enums, whose import would be a seventh of a sandbox's start.
    import _signal as signal

GRACE_SECONDS = 3.0
_REMEMBERED_BYTES = 1 << 17


class StoppedError(Exception):
    """TestGuard asked for the run to end."""


class NotStartedError(Exception):
    """A program could not be executed."""


class FaultError(Exception):
    """The sandbox or a service failed."""


def send(kind: str, payload: bytes | str = b"") -> None:
    data = payload.encode(errors="replace") if isinstance(payload, str) else payload
    frame = b"%s %d\n%s" % (kind.encode(), len(data), data)
    while frame:
        frame = frame[os.write(1, frame) :]


class Child:
    def __init__(self, pid: int, channel: str) -> None:
        self.pid, self.channel = pid, channel
        self.code: int | None = None
        self.recent = b""
        """The end of its output."""

    def ended(self) -> bool:
        return self.code is not None

    def signal(self, number: int) -> None:
        try:
            os.killpg(self.pid, number)
        except (ProcessLookupError, PermissionError):
            pass


class Children:
    def __init__(self, orders: Orders) -> None:
        self._orders = orders
        self._running: dict[int, Child] = {}
        self._outputs: dict[int, Child] = {}
        self._wakeup, writer = os.pipe()
        os.set_blocking(writer, False)
        signal.set_wakeup_fd(writer, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)

    def start(self, argv: Sequence[str], channel: str, stdin: int | None = None) -> Child:
        """Start a confined process in a session of its own. Its output goes to TestGuard as `channel`."""
        output, writer = os.pipe()
        failure, failure_writer = os.pipe()
        if "identity" in self._orders["confinement"]:
            # Or the tests could not open /dev/stdout.
            os.fchown(writer, *self._orders["confinement"]["identity"])
        pid = os.fork()
        if pid == 0:
            try:
                self._become(argv, os.open(os.devnull, os.O_RDONLY) if stdin is None else stdin, writer)
            except BaseException as error:
                kind = "!" if isinstance(error, NotStartedError) else "?"
                os.write(failure_writer, f"{kind}{error}".encode(errors="replace"))
            finally:
                os._exit(127)
        os.close(writer)
        os.close(failure_writer)
        child = self._running[pid] = self._outputs[output] = Child(pid, channel)
        with open(failure, encoding="utf-8") as file:
            reason = file.read()
        if reason:
            raise NotStartedError(reason[1:]) if reason[0] == "!" else FaultError(f"the sandbox failed: {reason[1:]}")
        return child

    def _become(self, argv: Sequence[str], stdin: int, output: int) -> None:
        os.setsid()
        for source, target in ((stdin, 0), (output, 1), (output, 2)):
            os.dup2(source, target)
        for number in (signal.SIGPIPE, signal.SIGXFSZ, signal.SIGINT, signal.SIGQUIT, signal.SIGHUP, signal.SIGTERM):
            signal.signal(number, signal.SIG_DFL)
        os.umask(0o022)
        if sys.platform == "linux":
            from .linux import confine

            confine(self._orders["confinement"])
        try:
            os.chdir(self._orders["directory"])
        except OSError as error:
            raise NotStartedError(f"cannot enter {self._orders['directory']}: {error.strerror}") from error
        _execute(argv, self._orders["env"])

    def wait(self, done: Callable[[], object], seconds: float | None = None, watch: int | None = None) -> bool:
        """Pass output on until `done` holds or `watch` can be read. Return False if the time ran out first."""
        deadline = None if seconds is None else time.monotonic() + seconds
        while not done():
            left = None if deadline is None else deadline - time.monotonic()
            if left is not None and left <= 0:
                return False
            watched = [0, self._wakeup, *self._outputs, *([] if watch is None else [watch])]
            ready = select.select(watched, [], [], left)[0]
            if 0 in ready:
                raise StoppedError if os.read(0, 1) else BrokenPipeError
            self._relay(ready)
            if self._wakeup in ready:
                os.read(self._wakeup, 4096)
                self._reap()
            if watch in ready:
                break
        return True

    def drain(self) -> None:
        """Pass on what has been printed so far. It is bounded, because a survivor may print for ever."""
        for _ in range(32):
            ready = select.select(list(self._outputs), [], [], 0)[0]
            if not ready:
                return
            self._relay(ready)

    def terminate(self, *children: Child) -> bool:
        """Send TERM and then, to those for which it was not enough, KILL. Return whether there were any."""
        running = [child for child in children or self._running.values() if not child.ended()]
        for child in running:
            child.signal(signal.SIGTERM)
        if self.wait(lambda: all(child.ended() for child in running), GRACE_SECONDS):
            return False
        for child in running:
            child.signal(signal.SIGKILL)
        self.wait(lambda: all(child.ended() for child in running), GRACE_SECONDS)
        return True

    def kill_all(self) -> None:
        """Orphans become this process's children, so when it has none, nothing of the run is left."""
        for child in {*self._running.values(), *self._outputs.values()} if sys.platform != "linux" else ():
            child.signal(signal.SIGKILL)
        while self._reap():
            for pid in _descendants():
                try:
                    os.kill(pid, signal.SIGKILL)
                except (ProcessLookupError, PermissionError):
                    pass
            if select.select([self._wakeup], [], [], 0.05)[0]:
                os.read(self._wakeup, 4096)

    def _relay(self, ready: Sequence[int]) -> None:
        for descriptor in self._outputs.keys() & ready:
            child = self._outputs[descriptor]
            if data := os.read(descriptor, 1 << 16):
                child.recent = (child.recent + data)[-_REMEMBERED_BYTES:]
                send(child.channel, data)
            else:
                os.close(descriptor)
                del self._outputs[descriptor]

    def _reap(self) -> bool:
        """Collect the dead, and return whether any child lives."""
        while True:
            try:
                pid, status = os.waitpid(-1, os.WNOHANG)
            except ChildProcessError:
                return False
            if pid == 0:
                return True
            if pid in self._running:
                self._running.pop(pid).code = os.waitstatus_to_exitcode(status)


def _execute(argv: Sequence[str], env: dict[str, str]) -> None:
    """Like `os.execvpe`, which imports a module that the confined process may no longer read."""
    program, reason = argv[0], "it was not found"
    for path in [program] if "/" in program else [f"{folder}/{program}" for folder in env["PATH"].split(":")]:
        try:
            os.execve(path, list(argv), env)
        except OSError as error:
            if os.path.exists(path):
                reason = "its interpreter was not found" if error.errno == errno.ENOENT else str(error.strerror).lower()
    raise NotStartedError(f"cannot start `{program}`: {reason}")


def _descendants() -> list[int]:
    children: dict[int, list[int]] = {}
    for name in filter(str.isdigit, os.listdir("/proc") if sys.platform == "linux" else ()):
        try:
            with open(f"/proc/{name}/stat", "rb") as file:
                children.setdefault(int(file.read().rpartition(b")")[2].split()[1]), []).append(int(name))
        except (OSError, IndexError):
            continue
    found = children.pop(os.getpid(), [])
    for pid in found:
        found.extend(children.pop(pid, ()))
    return found
