"""What unittest's loader has found, and where."""

from __future__ import annotations

import contextlib
import functools
import inspect
import os
import sys
import unittest
from collections.abc import Iterator
from typing import Any, NamedTuple

from .channel import REQUEST, ROOT, Ids, relative


class Entry(NamedTuple):
    """A test, as the `collected` event describes it."""

    id: str
    path: str | None
    names: list[str]
    line: int | None


def leaves(suite: Any) -> Iterator[Any]:
    for member in suite:
        if isinstance(member, unittest.BaseTestSuite):
            yield from leaves(member)
        elif member is not None:  # A suite forgets the tests that have run.
            yield member


def is_stand_in(test: Any) -> bool:
    """The loader makes a test of a module that it cannot import, or that skips itself."""
    return type(test).__module__ == "unittest.loader"


class Catalogue:
    def __init__(self) -> None:
        self._ids = Ids()
        self._methods: dict[tuple[type, str], None] = {}
        self._files: set[str] = set()

    def note_methods(self, owner: type, names: list[str]) -> None:
        self._methods.update(dict.fromkeys((owner, name) for name in names))

    def note_file(self, tests: Any, file: str | None, members: list[Any]) -> None:
        """A class belongs to the file that brings it in, as it does for the reader of that file."""
        if not file or not isinstance(tests, unittest.BaseTestSuite):
            return
        self._files.add(file)
        classes = {id(member) for member in members}
        for test in leaves(tests):
            if id(type(test)) in classes or is_stand_in(test):
                vars(test).setdefault("_testguard_file", file)

    def path_of(self, test: Any) -> str | None:
        return _in_repository(vars(test).get("_testguard_file"))

    def entries(self, tests: list[Any]) -> list[Entry]:
        """A class that a second file imports is found twice. One copy, maybe the only one, is its own file's."""
        entries: dict[int, Entry] = {}
        at_home: set[str] = set()
        for index in sorted(range(len(tests)), key=lambda index: _found_in(tests[index]) != _home(type(tests[index]))):
            test = tests[index]
            typed, home = test.id(), _home(type(test))
            file = home if home in self._files and typed not in at_home else _found_in(test)
            at_home.add(typed)
            entries[index] = _entry(self._ids.new(typed), test, file)
        return [entries[index] for index in range(len(tests))]

    def left_out(self, tests: list[Any]) -> list[Entry]:
        """Return, once, what was found and then dropped by a pattern, a tag or the project's own code."""
        kept = {(type(test), getattr(test, "_testMethodName", None)) for test in tests}
        dropped = [method for method in self._methods if method not in kept]
        self._methods.clear()
        return [
            _method_entry(f"{owner.__module__}.{owner.__qualname__}.{name}", owner, name, _home(owner))
            for owner, name in dropped
        ]


def file_named(name: str) -> str | None:
    """Find the file of a dotted name that could not be imported."""
    parts = name.split(".")
    stems = ["/".join(parts[:length]) for length in range(len(parts), 0, -1)]
    endings = (".py", "/__init__.py")
    files = (f"{folder or '.'}/{stem}{ending}" for stem in stems for folder in sys.path for ending in endings)
    return next(filter(os.path.isfile, files), None)


def _home(owner: type) -> str | None:
    return getattr(sys.modules.get(owner.__module__), "__file__", None)


def _found_in(test: Any) -> str | None:
    file: str | None = vars(test).get("_testguard_file")
    return file or _home(type(test))


@functools.lru_cache(maxsize=None)  # noqa: UP033
def _in_repository(file: str | None) -> str | None:
    path = file and relative(_real(file), ROOT)
    return None if not path or path.startswith("../") else path


def _real(file: str) -> str:
    """A link among the tests is a file of its own."""
    folder, name = os.path.split(file)
    return f"{os.path.realpath(folder)}/{name}"


def _entry(test_id: str, test: Any, file: str | None) -> Entry:
    if doctest := getattr(test, "_dt_test", None):
        inside_module = doctest.name[len(doctest.globs.get("__name__", "")) + 1 :]
        names = [REQUEST["doctest"], inside_module if str(doctest.filename).endswith(".py") else ""]
        return Entry(
            test_id, _in_repository(doctest.filename), names, None if doctest.lineno is None else doctest.lineno + 1
        )
    if isinstance(test, unittest.FunctionTestCase) and (code := _code_of(vars(test).get("_testFunc"))):
        return Entry(test_id, _in_repository(code.co_filename), [code.co_name], code.co_firstlineno)
    return _method_entry(test_id, type(test), getattr(test, "_testMethodName", ""), file)


def _method_entry(test_id: str, owner: type, name: str, file: str | None) -> Entry:
    path, code = _in_repository(file), _code_of(getattr(owner, name, None))
    # ddt and parameterized make a method for each row, whose name starts with that of the one in the source.
    is_row = code is not None and name.startswith(f"{code.co_name}_") and code.co_name.startswith("test_")
    line = code.co_firstlineno if code and _in_repository(code.co_filename) == path else None
    return Entry(test_id, path, [owner.__name__, code.co_name if is_row else name], line)


def _code_of(function: Any) -> Any:
    with contextlib.suppress(ValueError):  # It wraps itself.
        return getattr(inspect.unwrap(function), "__code__", None)
    return None
