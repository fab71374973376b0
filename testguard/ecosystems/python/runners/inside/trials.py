"""Running many short trials from one process, and seeing which lines they run."""

from __future__ import annotations

import atexit
import collections
import contextlib
import gc
import inspect
import json
import os
import signal
import sys
import threading
from collections.abc import Callable
from typing import Any

status = 1
"""What this process is to exit with."""


def reside(request: dict[str, Any], root: str, write: Callable[[bytes], None]) -> None:
    """Fork for each order, before any code of the project is loaded. Only the children return."""
    if threading.active_count() > 1 or _has_loaded(root):
        os._exit(0)
    write(b"#ready\n")
    gc.freeze()
    with open(request["orders"], "rb") as orders:  # noqa: PTH123
        for line in orders:
            child = os.fork()
            if not child:
                os.setpgid(0, 0)
                request.update(json.loads(line))
                atexit.register(lambda: os._exit(status))  # It runs last, and saves taking the interpreter apart.
                return
            _, ended = os.waitpid(child, 0)
            with contextlib.suppress(OSError):
                os.killpg(child, signal.SIGKILL)
            write(b"#done %d\n" % (os.WEXITSTATUS(ended) if os.WIFEXITED(ended) else -os.WTERMSIG(ended)))
    os._exit(0)


def _has_loaded(root: str) -> bool:
    files = (getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values()))
    return any(is_own(file, root) for file in files if isinstance(file, str))


def is_own(file: str, root: str) -> bool:
    return file.startswith(f"{root}/") and "-packages/" not in file and not file.startswith(f"{sys.prefix}/bin/")


class Tracer:
    def __init__(self, root: str) -> None:
        self._root = root
        self._lines: dict[str, set[int]] = collections.defaultdict(set)

    def __enter__(self) -> None:
        threading.settrace(self._call)
        sys.settrace(self._call)

    def __exit__(self, *error: object) -> None:
        sys.settrace(None)

    def lines(self) -> dict[str, list[int]]:
        return {file[len(self._root) + 1 :]: sorted(lines) for file, lines in list(self._lines.items())}

    def _call(self, frame: Any, event: str, value: object) -> Any:
        is_function = frame.f_code.co_flags & inspect.CO_OPTIMIZED
        return self._line if is_function and is_own(frame.f_code.co_filename, self._root) else None

    def _line(self, frame: Any, event: str, value: object) -> Any:
        self._lines[frame.f_code.co_filename].add(frame.f_lineno or 0)
        return self._line
