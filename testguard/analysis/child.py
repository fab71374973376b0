"""A child process that calls functions on request. It may be subverted, so only plain data is taken from it."""

import errno
import gc
import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from enum import Enum
from typing import Any, NoReturn, ParamSpec, Self, TypeVar

from testguard.model.codes import Code
from testguard.model.finding import GateError
from testguard.rules.decision import finding_for

P = ParamSpec("P")
T = TypeVar("T")

# It finds the modules that this process finds. With -P, it does not look in the working folder, which is the author's.
_START = (
    "import sys; sys.path[:] = sys.argv[1:]; from testguard.model.start import start_quickly; start_quickly();"
    " from testguard.analysis.child import serve; serve({}, {})"
)
_FLAGS = {"-I": sys.flags.isolated, "-E": sys.flags.ignore_environment, "-s": sys.flags.no_user_site, "-P": True}
_STANDARD_TYPES = {
    "Counter": "collections",
    "TzInfo": "pydantic_core._pydantic_core",
    **dict.fromkeys(("date", "datetime", "timedelta", "timezone"), "datetime"),
}


class ChildDiedError(Exception):
    def __init__(self, status: int) -> None:
        super().__init__(f"the child process ended with status {status}")
        self.status = status
        """Negative for a signal, and `ENOMEM` if it ran out of memory."""


class Child:
    def __init__(self, pid: int, requests: int, answers: int, wait: Callable[[], int]) -> None:
        self.pid = pid
        self._requests, self._answers, self._wait = os.fdopen(requests, "wb"), os.fdopen(answers, "rb"), wait
        self._status: int | None = None

    @classmethod
    def spawned(cls, env: Mapping[str, str]) -> Self:
        """Start a new interpreter, which has nothing of this one's memory."""
        (its_requests, requests), (answers, its_answers) = os.pipe(), os.pipe()
        options = [*filter(_FLAGS.get, _FLAGS), "-X", f"utf8={sys.flags.utf8_mode}"]
        command = [sys.executable, *options, "-c", _START.format(its_requests, its_answers)]
        process = subprocess.Popen(
            [*command, *map(os.path.abspath, sys.path)], env=env, pass_fds=(its_requests, its_answers)
        )
        os.close(its_requests)
        os.close(its_answers)
        return cls(process.pid, requests, answers, process.wait)

    @classmethod
    def forked(cls) -> Self:
        """Copy this process, which saves importing everything again."""
        (its_requests, requests), (answers, its_answers) = os.pipe(), os.pipe()
        pid = os.fork()
        for end in (its_requests, its_answers) if pid else (requests, answers):
            os.close(end)
        if not pid:
            gc.freeze()  # A collection would write to every inherited object, and so copy all of the memory.
            serve(its_requests, its_answers)
        return cls(pid, requests, answers, lambda: os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))

    def call(self, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        self.send(function, *args, **kwargs)
        answer: T = self.answer()
        return answer

    def send(self, function: Callable[P, object], *args: P.args, **kwargs: P.kwargs) -> None:
        """Start a call without waiting for it."""
        with suppress(BrokenPipeError):  # If it is dead, waiting for the answer will tell.
            self._requests.write(pickle.dumps((function, args, kwargs)))
            self._requests.flush()

    def fileno(self) -> int:
        """It can be read once the call has ended."""
        return self._answers.fileno()

    def answer(self) -> Any:
        """Wait for the last call to end. Raise what it raised, as `GateError`."""
        try:
            error, answer = _PlainData(self._answers).load()
        except (EOFError, pickle.UnpicklingError):
            raise ChildDiedError(self.stop()) from None
        if error:
            raise GateError(
                error.code, error.message, help=error.help, path=error.path, line=error.line, detail=error.detail
            )
        return answer

    def stop(self) -> int:
        if self._status is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGKILL)
            self._status = self._wait()
            with suppress(BrokenPipeError), self._answers:
                self._requests.close()
        return self._status


def serve(requests: int, answers: int) -> NoReturn:
    """Answer until the parent goes. A copy of the parent must never return into its code or run its clean-up."""
    status = 1
    try:
        # Only the exit closes these, so that the status is set before the parent sees their end.
        source, target = os.fdopen(requests, "rb"), os.fdopen(answers, "wb")
        while source.peek():
            target.write(_outcome(*pickle.load(source)))
            target.flush()
    except MemoryError:
        status = errno.ENOMEM
    finally:
        os._exit(status)


def _outcome(function: Callable[..., object], args: tuple[object, ...], kwargs: Mapping[str, object]) -> bytes:
    try:
        return pickle.dumps((None, function(*args, **kwargs)))
    except MemoryError:
        raise
    except Exception as error:
        return pickle.dumps((finding_for(error), None))


def _enum_member(kind: object, name: str) -> Enum:
    """Early releases of Python 3.11 pickle one as a call of `getattr`, which could reach anything."""
    if not (isinstance(kind, type) and issubclass(kind, Enum) and name in kind.__members__):
        raise GateError(Code.CHECKER_ERROR, f"the analysis answered with the attribute {name}, which is not plain data")
    return kind[name]


class _PlainData(pickle.Unpickler):
    """Builds Python's own values and the classes of the model. An answer can name no function, so it runs no code."""

    def find_class(self, module: str, name: str) -> Callable[..., object]:
        if (module, name) == ("builtins", "getattr"):
            return _enum_member
        is_of_model = module.startswith("testguard.model.") and name.isidentifier()
        found = super().find_class(module, name) if is_of_model or _STANDARD_TYPES.get(name) == module else None
        # A module of the model also has the names that it imports.
        if not isinstance(found, type) or found.__module__ != module:
            raise GateError(Code.CHECKER_ERROR, f"the analysis answered with {module}.{name}, which is not plain data")
        return found
