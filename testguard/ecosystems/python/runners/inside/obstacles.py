"""Telling what kept a process from starting its tests."""

from __future__ import annotations

import re
import sys
import traceback
from typing import Any

from .channel import MESSAGE_CHARACTERS, ROOT, emit, relative
from .trials import is_own

_FRAME = re.compile(r'(?m)^  File "([^"]*)", line \d+, in .*\n(?:    .*\n)*')
_is_watching = False


def watch() -> None:
    global _is_watching
    _is_watching = True
    show = sys.excepthook

    def report_and_show(kind: Any, error: BaseException, trace: Any) -> None:
        report(None, error)
        show(kind, error, trace)

    sys.excepthook = report_and_show


def stop_watching() -> None:
    global _is_watching
    _is_watching = False


def report(reason: str | None, error: BaseException) -> None:
    if not _is_watching:
        return
    stop_watching()
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    text = described(error)
    # Django exits by itself where the server refuses to make the database.
    in_driver = any(frame.f_code.co_name in ("get_new_connection", "_create_test_db") for frame in frames)
    if in_driver:
        emit("no-database", described(error.__context__ or error) if isinstance(error, SystemExit) else text)
        return
    files = [frame.f_code.co_filename for frame in frames if frame.f_globals.get("__name__") != "__main__"]
    files += [error.filename] if isinstance(error, SyntaxError) and error.filename else []
    own = [relative(file, ROOT) for file in files if is_own(file, ROOT)]
    summary = traceback.format_exception_only(type(error), error)[-1].strip().partition("\n")[0]
    emit("not-started", reason or summary[:200], own[-1] if own else None, text)


def described(error: BaseException) -> str:
    """Say what went wrong, and then where in the project's own code."""
    said = "".join(traceback.format_exception_only(type(error), error))
    text = said + "".join(traceback.format_tb(error.__traceback__))
    return _FRAME.sub(lambda frame: frame[0] if is_own(frame[1], ROOT) else "", text)[:MESSAGE_CHARACTERS]
