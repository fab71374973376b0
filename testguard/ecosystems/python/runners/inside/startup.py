"""Getting into the process that runs unittest.

Every Python of the command comes here as it starts, also that of tox or pip. So nothing is changed in it until it
imports unittest, Django or the project.
"""

from __future__ import annotations

import contextlib
import importlib
import os
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

from .channel import REQUEST, ROOT, emit, send

_PATCHES = {"unittest": "unittest_run", "django.test.runner": "django_run"}
_entrance = ""


def enter(file: str) -> None:
    global _entrance
    _entrance = file.rpartition("/")[0]
    sys.path[:] = [entry for entry in sys.path if entry != _entrance]
    _load_hidden_sitecustomize()
    if REQUEST["orders"]:
        _reside()
    imported = [name for name in _PATCHES if name in sys.modules]
    if imported:
        _prepare()
    for name in imported:
        _patch(name)
    sys.meta_path.insert(0, _Lookout(set() if imported else {"unittest", "django", *REQUEST["packages"]}))


def leave_environment() -> None:
    """The programs that tests start are not to be observed."""
    entries = [entry for entry in os.environ.get("PYTHONPATH", "").split(os.pathsep) if entry != _entrance]
    os.environ["PYTHONPATH"] = os.pathsep.join(entries)
    if not os.environ["PYTHONPATH"]:
        del os.environ["PYTHONPATH"]


def _load_hidden_sitecustomize() -> None:
    """The machine or the project may have one too."""
    if PathFinder.find_spec("sitecustomize"):
        own = sys.modules.pop("sitecustomize")
        try:
            importlib.import_module("sitecustomize")
        except Exception as error:  # Python too reports this and goes on.
            sys.modules["sitecustomize"] = own
            print(f"Error in sitecustomize: {error!r}", file=sys.stderr)


def _reside() -> None:
    from . import trials

    # What is imported before the fork costs the trials nothing. None of these reads Django's settings.
    for name in ("unittest.mock", "django.db.models", "django.test"):
        if name.partition(".")[0] not in REQUEST["packages"]:
            with contextlib.suppress(Exception):
                importlib.import_module(name)
    trials.reside(REQUEST, ROOT, send)


def _prepare() -> None:
    from . import imports, obstacles, readers

    obstacles.watch()
    imports.point_at_copy(REQUEST)
    if REQUEST["watched"]:
        readers.watch(ROOT, REQUEST["watched"], emit)


def _patch(name: str) -> None:
    importlib.import_module(f"{__package__}.{_PATCHES[name]}").install()


class _Lookout:
    def __init__(self, awaited: set[str]) -> None:
        self._awaited = awaited

    def find_spec(self, name: str, path: Sequence[str] | None = None, target: object = None) -> ModuleSpec | None:
        if name in self._awaited:
            self._awaited = set()
            _prepare()
        spec = PathFinder.find_spec(name, path) if name in _PATCHES else None
        if spec is not None:
            loader: Any = spec.loader
            loader.exec_module = _then_patched(loader.exec_module, name)
        return spec


def _then_patched(execute: Callable[[ModuleType], None], name: str) -> Callable[[ModuleType], None]:
    def execute_and_patch(module: ModuleType) -> None:
        execute(module)
        _patch(name)

    return execute_and_patch
