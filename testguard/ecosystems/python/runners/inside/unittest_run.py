"""Following a run of unittest: its loader, the choice of tests, and the outermost suite."""

from __future__ import annotations

import contextlib
import copy
import functools
import os
import unittest
from collections.abc import Callable, Iterator
from typing import Any

from . import imports, obstacles, partition, readers, startup, trials
from .channel import REQUEST, ROOT, emit, relative
from .unittest_catalogue import Catalogue, Entry, file_named, is_stand_in, leaves
from .unittest_results import Record, Witness, passes_a_failing_test, record_of, watching_method

__unittest = True  # unittest leaves such a module's frames out of its tracebacks.


def around(owner: Any, name: str, replacement: Callable[..., Any]) -> None:
    """Replace a method with a function that gets the original as its first argument."""
    original = getattr(owner, name)

    @functools.wraps(original)
    def replaced(*arguments: Any, **options: Any) -> Any:
        return replacement(original, *arguments, **options)

    setattr(owner, name, replaced)


class Ticket(Record):
    """A worker that is spawned, not forked, comes to load the observer as it unpickles its first test."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if not OBSERVER.is_installed:
            install()
            OBSERVER.main_process = None
            if REQUEST["watched"]:
                readers.watch(ROOT, REQUEST["watched"], emit)


class Observer:
    def __init__(self) -> None:
        self.is_installed = False
        self.main_process: int | None = os.getpid()
        """None in a process that was spawned."""
        self.is_busy = False
        """A suite that a test runs, or a module as it is imported, is that code's own business."""
        self._catalogue = Catalogue()
        self._traces = bool(REQUEST["haste"] and REQUEST["haste"]["traces"])
        self._in_tests, self._in_imports = trials.Tracer(ROOT), trials.Tracer(ROOT)
        self._has_dropped_tests = self._has_checked_origins = False

    @contextlib.contextmanager
    def _busy(self, tracer: trials.Tracer | None = None) -> Iterator[None]:
        was_busy, self.is_busy = self.is_busy, True
        if not was_busy:
            startup.leave_environment()
        try:
            with tracer if tracer and self._traces else contextlib.nullcontext():
                yield
        finally:
            self.is_busy = was_busy

    def load_path(self, original: Any, loader: Any, path: str, *arguments: Any, **options: Any) -> Any:
        """All files are imported even for a few tests: one may register a model, or hold the doctests of another."""
        file = path if path.endswith(".py") else f"{path}/__init__.py"
        is_traced = not self.is_busy and _is_wanted_file(relative(file, ROOT))
        with self._busy(self._in_imports if is_traced else None):
            found = original(loader, path, *arguments, **options)
        self._catalogue.note_file(found[0], file, [])
        return found

    def load_name(self, original: Any, loader: Any, name: str, *arguments: Any, **options: Any) -> Any:
        with self._busy():
            tests = original(loader, name, *arguments, **options)
        if any(map(is_stand_in, leaves([tests]))):
            self._catalogue.note_file(tests, file_named(name), [])
        return tests

    def load_module(self, original: Any, loader: Any, module: Any, *arguments: Any, **options: Any) -> Any:
        tests = original(loader, module, *arguments, **options)
        self._catalogue.note_file(tests, getattr(module, "__file__", None), list(vars(module).values()))
        return tests

    def load_class(self, original: Any, loader: Any, owner: type) -> Any:
        tests = original(loader, owner)
        unfiltered = copy.copy(loader)
        unfiltered.testNamePatterns = None
        self._catalogue.note_methods(owner, unfiltered.getTestCaseNames(owner))
        return tests

    def collect(self, suite: Any) -> None:
        """Report the suite's tests, and take out of it those that are not to run now."""
        startup.leave_environment()
        fresh = [test for test in leaves(suite) if isinstance(test, unittest.TestCase) and not record_of(test)]
        fresh = list({id(test): test for test in fresh}.values())
        unwanted = {id(test) for test in fresh if is_stand_in(test) and not self._report_stand_in(test)}
        tests = [test for test in fresh if not is_stand_in(test)]
        entries = self._catalogue.entries(tests)
        wanted = _wanted(entries)
        emit("collected", wanted, _wanted(self._catalogue.left_out(tests)))
        to_run = set() if REQUEST["listing"] else _of_this_shard(wanted)
        for test, entry in zip(tests, entries):  # noqa: B905
            vars(test)["_testguard_record"] = Ticket(entry.id)
            if entry.id not in to_run:
                unwanted.add(id(test))
            if REQUEST["listing"] and (reason := _marked_to_skip(test)):
                emit("ended", entry.id, "skipped", 0, reason)
        _remove(suite, unwanted)
        self._has_dropped_tests |= bool(unwanted)

    def _report_stand_in(self, test: Any) -> bool:
        """Return whether it is to stay in the suite, where it makes the exit status what it would be."""
        path, error = self._catalogue.path_of(test), vars(test).get("_exception")
        if path and not _is_wanted_file(path):
            return False
        if not vars(test).get("_testguard_is_reported"):
            vars(test)["_testguard_is_reported"] = True
            if error is None:
                emit("skipped-file", path)
            else:
                emit("broken", path, obstacles.described(error))
        return not REQUEST["listing"]

    def run_suite(self, original: Any, suite: Any, result: Any, *arguments: Any, **options: Any) -> Any:
        # A test may pickle itself for a process of its own, which is no worker.
        if self.is_busy or (not self.main_process and not any(map(record_of, leaves(suite)))):
            return original(suite, result, *arguments, **options)
        with self.running(suite, result), self._busy(self._in_tests):
            original(suite, Witness(result, list(leaves(suite))), *arguments, **options)
        return result

    def run_test(self, original: Any, test: Any, *arguments: Any, **options: Any) -> Any:
        record = record_of(test)
        with watching_method(test, record) if record else contextlib.nullcontext():
            return original(test, *arguments, **options)

    @contextlib.contextmanager
    def running(self, suite: Any, result: Any) -> Iterator[None]:
        """Around an outermost suite, which in a worker is a part of the main process's."""
        obstacles.stop_watching()
        emit("started")
        if self._is_main or not all(record_of(test) or is_stand_in(test) for test in leaves(suite)):
            self.collect(suite)
        result.failfast = stops_early()
        yield
        if self._has_dropped_tests and not result.testsRun:
            result.testsRun = 1  # From Python 3.12, a run without tests fails, and a script would stop there.
        trials.status = int(not result.wasSuccessful())
        self.finish()

    def finish(self) -> None:
        if self._traces:
            lines = self._in_tests.lines()
            emit("lines", lines)
            # A test that calls nothing checks what its module has computed on import. For any other, the many lines
            # that define models and forms would only draw the planted bugs away from those that it runs.
            if all(_is_wanted_file(path) or "test" in path for path in lines):
                emit("lines", self._in_imports.lines())
        if not REQUEST["haste"]:
            with self._busy():
                if passes_a_failing_test():
                    emit("rigged", None)
            if not self._has_checked_origins and (foreign := imports.foreign_code(REQUEST)):
                emit("foreign", foreign)
            self._has_checked_origins = not self._is_main  # A worker has a suite for each class.
        emit("finished")

    @property
    def _is_main(self) -> bool:
        return os.getpid() == self.main_process


OBSERVER = Observer()


def install() -> None:
    if not OBSERVER.is_installed:
        OBSERVER.is_installed = True
        around(unittest.TestLoader, "_find_test_path", OBSERVER.load_path)
        around(unittest.TestLoader, "loadTestsFromName", OBSERVER.load_name)
        around(unittest.TestLoader, "loadTestsFromModule", OBSERVER.load_module)
        around(unittest.TestLoader, "loadTestsFromTestCase", OBSERVER.load_class)
        around(unittest.TestSuite, "run", OBSERVER.run_suite)
        around(unittest.TestCase, "run", OBSERVER.run_test)


def stops_early() -> bool:
    return bool(REQUEST["haste"] and REQUEST["haste"]["stops_early"])


def _is_wanted_file(path: str | None) -> bool:
    """A package that does not import hides the files in it."""
    if REQUEST["files"] is None or path in REQUEST["files"]:
        return True
    package = path[: -len("__init__.py")] if path and path.endswith("/__init__.py") else None
    return package is not None and any(file.startswith(package) for file in REQUEST["files"])


def _wanted(entries: list[Entry]) -> list[Entry]:
    only, files = (None if REQUEST[key] is None else set(REQUEST[key]) for key in ("only", "files"))
    return [entry for entry in entries if (only is None or entry.id in only) and (files is None or entry.path in files)]


def _of_this_shard(entries: list[Entry]) -> set[str]:
    if not REQUEST["shard"]:
        return {entry.id for entry in entries}
    index, count = REQUEST["shard"]
    tests = [(entry.id, entry.path or "", entry.names) for entry in entries]
    return partition.share(tests, index, count, REQUEST["durations"])


def _marked_to_skip(test: Any) -> str | None:
    """Give the reason if loading alone settles that a test does not count. Then the base need not run to show it."""
    for owner in (type(test), getattr(test, test._testMethodName, None)):
        if getattr(owner, "__unittest_skip__", False) is True:
            return str(getattr(owner, "__unittest_skip_why__", "")) or "skip"
        if getattr(owner, "__unittest_expecting_failure__", False) is True:
            return "expected to fail"
    return None


def _remove(suite: Any, unwanted: set[int]) -> None:
    """A project's own suite may prepare something for its tests, so the suites stay as they are nested."""
    for member in suite:
        if isinstance(member, unittest.BaseTestSuite):
            _remove(member, unwanted)
    suite._tests[:] = [member for member in suite._tests if id(member) not in unwanted]
