"""TestGuard's side of one run: it stores what the supervisor reports, and ends the run at a limit."""

import marshal
import os
import selectors
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from testguard.isolation.command import Command
from testguard.isolation.supervisor.children import GRACE_SECONDS
from testguard.isolation.supervisor.orders import Orders
from testguard.model.evidence import Exit, Stop

if TYPE_CHECKING:
    from testguard.isolation.usage import Usage

SUPERVISOR = Path(__file__).parent / "supervisor"
_CANCEL_CHECK_SECONDS = 0.1
_USAGE_CHECK_SECONDS = 0.5


def supervisor_command(folder: Path = SUPERVISOR) -> list[str]:
    start = "import sys; sys.path.append(sys.argv[1]); from supervisor.main import main; main()"
    return [str(Path(sys.executable).resolve()), "-I", "-S", "-B", "-X", "utf8", "-c", start, str(folder.parent)]


def _libraries() -> dict[str, str]:
    """Return all the environment that the supervisor gets: what a relocated Python needs to find its own library."""
    own = str(Path(sys.base_prefix, "lib"))
    return {"LD_LIBRARY_PATH": own} if own in os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep) else {}


class _Log:
    def __init__(self, file: BinaryIO, limit: int) -> None:
        self._file, self._room = file, limit

    def write(self, data: bytes) -> bool:
        """Store what there is room for, and say whether that was all."""
        self._file.write(data[: max(0, self._room)])
        self._room -= len(data)
        return self._room >= 0

    def close(self) -> None:
        self._file.write(b"" if self._room >= 0 else b"\n[cut at `limits.output`]\n")
        self._file.close()


class Watch:
    def __init__(self, command: Command, cancel: threading.Event) -> None:
        self._command, self._cancel = command, cancel
        self._stack = ExitStack()
        self._logs: dict[str, _Log] = {}
        self._facts: dict[str, str] = {}
        self._unclean: list[str] = []
        self._stop: tuple[Stop, str] | None = None
        self._usage: Usage | None = None
        self._service_seconds = sum(s.ready_timeout + 2 * GRACE_SECONDS for s in command.services.values())
        self._deadline = time.monotonic() + command.timeout + self._service_seconds + GRACE_SECONDS

    def run(self, argv: Sequence[str], orders: Orders, on_start: Callable[[int], None]) -> Exit:
        started = time.monotonic()
        with self._stack, tempfile.TemporaryFile() as errors:
            self._log("output")
            pipe = subprocess.PIPE
            top = subprocess.Popen(
                argv, 0, stdin=pipe, stdout=pipe, stderr=errors, cwd="/", env=_libraries(), start_new_session=True
            )
            try:
                on_start(top.pid)
                self._follow(top, marshal.dumps(dict(orders)))
            finally:
                self._end(top)
            errors.seek(0)
            return self._exit(errors.read(4000).decode(errors="replace").strip(), time.monotonic() - started)

    def _follow(self, top: subprocess.Popen[bytes], orders: bytes) -> None:
        """Send the orders and listen to the end. At a limit, ask the supervisor to stop, and give up if it does not."""
        assert top.stdin and top.stdout  # noqa: PT018
        with suppress(BrokenPipeError):
            while orders:
                orders = orders[os.write(top.stdin.fileno(), orders) :]
        selector = self._stack.enter_context(selectors.DefaultSelector())
        selector.register(top.stdout, selectors.EVENT_READ)
        unread, next_check, give_up = b"", time.monotonic() + _USAGE_CHECK_SECONDS, None
        while "done" not in self._facts:
            if selector.select(_CANCEL_CHECK_SECONDS):
                if not (data := os.read(top.stdout.fileno(), 1 << 17)):
                    return
                unread = self._take_frames(unread + data)
            now = time.monotonic()
            if now > next_check:
                if excess := self._usage_of(top).excess(self._command.limits):
                    self._halt(Stop.LIMIT, excess)
                next_check = time.monotonic() + _USAGE_CHECK_SECONDS
            self._check_time(now)
            # Until it has read its orders, it would take the request for a part of them.
            if self._stop and give_up is None and ("listening" in self._facts or now > self._deadline):
                give_up = now + 3 * GRACE_SECONDS
                with suppress(BrokenPipeError):
                    top.stdin.write(b".")
            if give_up is not None and now > give_up:
                self._facts["killed"] = ""
                return

    def _take_frames(self, data: bytes) -> bytes:
        """A frame is a line `KIND SIZE` and that many bytes. Return the start of one that is not whole yet."""
        while True:
            header, newline, rest = data.partition(b"\n")
            kind, _, size = header.decode(errors="replace").rpartition(" ")
            if newline and not size.isdecimal():
                self._halt(Stop.FAULT, "something other than the supervisor wrote to its pipe")
                return b""
            if not newline or len(rest) < int(size):
                return data
            self._hear(kind, rest[: int(size)])
            data = rest[int(size) :]

    def _hear(self, kind: str, payload: bytes) -> None:
        if kind == "output":
            if not self._log(kind).write(payload):
                self._halt(Stop.LIMIT, f"it printed more than `limits.output`, {self._command.limits.output:,} bytes")
        elif kind.startswith("service:"):
            self._log(kind).write(payload)
        elif kind == "unclean":
            self._unclean.append(payload.decode())
        else:
            self._facts[kind] = payload.decode(errors="replace")
            if kind == "started":
                self._deadline = time.monotonic() + self._command.timeout
            elif kind == "code":
                self._deadline = time.monotonic() + self._service_seconds + 3 * GRACE_SECONDS

    def _log(self, channel: str) -> _Log:
        if channel not in self._logs:
            log = self._command.log
            path = log if channel == "output" else log.with_name(f"service-{channel.partition(':')[2]}.log")
            path.parent.mkdir(parents=True, exist_ok=True)
            self._logs[channel] = _Log(path.open("wb", buffering=0), self._command.limits.output)
            self._stack.callback(self._logs[channel].close)
        return self._logs[channel]

    def _halt(self, stop: Stop, reason: str) -> None:
        self._stop = self._stop or (stop, reason)

    def _check_time(self, now: float) -> None:
        if self._cancel.is_set():
            self._halt(Stop.CANCELLED, "the run was cancelled")
        elif now > self._deadline:
            self._halt(Stop.TIMEOUT, f"it ran for more than its `timeout` of {self._command.timeout:g} s")

    def _usage_of(self, top: subprocess.Popen[bytes]) -> "Usage":
        # Not sooner: psutil is slow to import, and now the command is running.
        from testguard.isolation.usage import Usage

        self._usage = self._usage or Usage(top.pid)
        return self._usage

    def _end(self, top: subprocess.Popen[bytes]) -> None:
        """Closing its pipes tells the supervisor to kill everything, just as TestGuard's own death does."""
        for stream in filter(None, (top.stdin, top.stdout)):
            stream.close()
        if "done" not in self._facts:
            with suppress(subprocess.TimeoutExpired):
                top.wait(GRACE_SECONDS)
            if top.poll() is None:
                self._usage_of(top).note_processes()
            with suppress(PermissionError):
                top.kill()
        if self._usage:
            self._usage.kill_known()
        top.wait()

    def _exit(self, errors: str, seconds: float) -> Exit:
        if "not-found" in self._facts:
            self._halt(Stop.NOT_FOUND, self._facts["not-found"])
        elif "fault" in self._facts:
            self._halt(Stop.FAULT, self._facts["fault"])
        elif "done" not in self._facts:
            self._halt(Stop.FAULT, f"the sandbox failed: {errors.splitlines()[-1] if errors else 'it was killed'}")
        stop, reason = self._stop or (Stop.EXITED, "")
        return Exit(
            stop=stop,
            code=int(self._facts["code"]) if "code" in self._facts else None,
            killed="killed" in self._facts,
            seconds=round(seconds, 3),
            reason=reason[:600],
            unclean_services=tuple(self._unclean),
        )
