"""Seeing who opens a file: test code, the product, or pytest and its plugins."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Sequence
from types import FrameType
from typing import Any

_STANDARD_LIBRARY = os.path.dirname(os.__file__)  # noqa: PTH120
# Tests patch these, and pyfakefs replaces the whole module.
_absolute, _text = os.path.abspath, os.fsdecode


def watch(root: str, paths: Sequence[str], emit: Callable[..., None]) -> None:
    watched = {f"{root}/{path}": path for path in paths}
    names = tuple(path.rpartition("/")[2] for path in paths)
    told: set[tuple[str, str | None]] = set()

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event != "open" or isinstance(arguments[0], int) or not _text(arguments[0]).endswith(names):
            return
        path = watched.get(_absolute(_text(arguments[0])))
        for reader in _readers(sys._getframe(1), root) if path else ():
            if path and (path, reader) not in told:
                told.add((path, reader))
                emit("read", path, reader)

    sys.addaudithook(hook)


def _readers(frame: FrameType | None, root: str) -> list[str | None]:
    """Name the project's file that opens it, or None for pytest. A library, such as a web framework, tells nothing."""
    while frame is not None:
        file = frame.f_code.co_filename
        is_package = "-packages/" in file
        if "pytest" in str(frame.f_globals.get("__name__")).partition(".")[0] and is_package:
            return [None]
        if is_package:
            return []
        if file.startswith(f"{root}/"):
            return [file[len(root) + 1 :]]
        if not file.startswith((_STANDARD_LIBRARY, "<")):
            return []
        frame = frame.f_back
    return []
