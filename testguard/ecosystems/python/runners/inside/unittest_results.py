# ruff: noqa: N802
"""Seeing what becomes of each of unittest's tests, whatever the project's own result class makes of it."""

from __future__ import annotations

import contextlib
import copy
import functools
import inspect
import re
import traceback
import unittest
from collections.abc import Callable, Iterator
from time import perf_counter
from typing import Any

from .channel import MESSAGE_CHARACTERS, ROOT, emit
from .trials import is_own

__unittest = True  # unittest leaves such a module's frames out of its tracebacks.

_FIXTURE = re.compile(r"(?P<step>setUp|tearDown)(?:Class|Module) \((?P<owner>.+)\)")
_NEVER_RAN = "it was reported as passed, but its body never ran, as with an async method in a plain TestCase"
# Tests freeze the clock by replacing every global that holds one of its functions.
_CLOCK = (perf_counter,)


class Record:
    """What is known of one test. It is an attribute of the test, and so travels with it to a worker."""

    def __init__(self, test_id: str) -> None:
        self.id = test_id
        self.calls: list[str | None] = []
        """For each call of its method: what it raised, `_NEVER_RAN`, or None."""
        self.returned: object = None
        self.started = 0.0
        self.verdict = "listed", ""
        self.has_failed_assertion = self.has_ended = False


def record_of(test: Any) -> Record | None:
    record: Record | None = getattr(test, "__dict__", {}).get("_testguard_record")
    return record


@contextlib.contextmanager
def watching_method(test: Any, record: Record) -> Iterator[None]:
    """See what the test's own method raises, before any code of the project can swallow it."""
    name, own = test._testMethodName, vars(test)
    method, had_own = getattr(test, name, None), name in own
    if not callable(method):
        yield
        return
    record.calls.append(_NEVER_RAN)
    record.returned = None
    own[name] = _watched(method, record)
    try:
        yield
    finally:
        if had_own:
            own[name] = method
        else:
            own.pop(name, None)


def _watched(method: Callable[..., Any], record: Record) -> Callable[..., Any]:
    @contextlib.contextmanager
    def noting() -> Iterator[None]:
        record.calls[-1] = None
        try:
            yield
        except unittest.SkipTest:
            raise
        except Exception as error:
            record.calls[-1] = _summary(type(error), error)
            record.has_failed_assertion = isinstance(error, AssertionError)
            raise

    @functools.wraps(method)
    async def awaited(*arguments: Any, **options: Any) -> Any:
        with noting():
            return await method(*arguments, **options)

    @functools.wraps(method)
    def called(*arguments: Any, **options: Any) -> Any:
        with noting():
            value = method(*arguments, **options)
        if inspect.isgenerator(value) or inspect.iscoroutine(value):
            record.returned = value
        return value

    return awaited if inspect.iscoroutinefunction(method) else called


class Witness:
    """Stands between the tests and the runner's result object. Its methods have unittest's names."""

    def __init__(self, result: Any, tests: list[Any]) -> None:
        records = [(type(test), record) for test in tests if (record := record_of(test))]
        vars(self).update(_result=result, _records=records)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._result, name)

    def __setattr__(self, name: str, value: object) -> None:
        setattr(self._result, name, value)

    def __reduce_ex__(self, protocol: object) -> Any:
        return copy.copy, (self._result,)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return type(self._result)

    def startTest(self, test: Any) -> None:
        if record := record_of(test):
            record.started, record.verdict = _CLOCK[0](), ("listed", "")
            emit("begin", record.id)
        self._result.startTest(test)

    def stopTest(self, test: Any) -> None:
        if record := record_of(test):
            seconds = round(_CLOCK[0]() - record.started, 4) if record.started else 0
            outcome, message = record.verdict
            emit("ended", record.id, outcome, seconds, message)
            record.has_ended = True
        self._result.stopTest(test)

    def addSuccess(self, test: Any) -> None:
        if (record := record_of(test)) and record.verdict[0] != "skipped":
            record.verdict = _verdict_on_success(test, record)
        self._result.addSuccess(test)

    def addFailure(self, test: Any, error: Any) -> None:
        self._result.addFailure(test, self._failed(test, error))

    def addError(self, test: Any, error: Any) -> None:
        self._result.addError(test, self._failed(test, error))

    def addSubTest(self, test: Any, subtest: Any, error: Any) -> None:
        if error is not None:
            error = self._failed(test, error, f"the subtest {subtest._subDescription()}")
        if error is not None and self._is_remote:
            self._result.addFailure(test, error)
        else:
            self._result.addSubTest(test, subtest, error)

    def addSkip(self, test: Any, reason: str) -> None:
        is_subtest = isinstance(test, unittest.case._SubTest)  # type: ignore[attr-defined]
        message = str(reason)[:MESSAGE_CHARACTERS]
        if record := record_of(test.test_case if is_subtest else test):
            # A subtest has no id of its own, so only as a skip of its test can the base's run show that it is new.
            record.verdict = "skipped", message
        elif _FIXTURE.match(test.id()) and test.id().startswith("setUp"):
            for record in self._affected(test):
                emit("ended", record.id, "skipped", 0, message)
                record.has_ended = True
        self._result.addSkip(test, reason)

    def addExpectedFailure(self, test: Any, error: Any) -> None:
        if record := record_of(test):
            emit("failed-as-expected", record.id)
            record.verdict = "skipped", "expected to fail"
        self._result.addExpectedFailure(test, self._portable(error))

    def addUnexpectedSuccess(self, test: Any) -> None:
        if record := record_of(test):
            emit("failed", record.id, "Unexpected success")
        self._result.addUnexpectedSuccess(test)

    def _failed(self, test: Any, error: Any, place: str | None = None) -> Any:
        place = place if record_of(test) else test.id()
        message = _summary(error[0], error[1]) + (f"\nin {place}" if place else "")
        for record in self._affected(test):
            emit("failed", record.id, message[:MESSAGE_CHARACTERS])
        return self._portable(error)

    def _affected(self, test: Any) -> list[Record]:
        """The set-up of a class or module speaks for its tests to come, and its tear-down for the last that ran."""
        if record := record_of(test):
            return [record]
        fixture = _FIXTURE.fullmatch(test.id())
        if fixture is None:
            return []
        own = [
            record
            for owner, record in self._records
            if fixture["owner"] in (owner.__module__, f"{owner.__module__}.{owner.__qualname__}")
        ]
        if fixture["step"] == "setUp":
            return [record for record in own if not record.has_ended]
        return [record for record in own if record.has_ended][-1:] or own[-1:]

    @property
    def _is_remote(self) -> bool:
        return hasattr(self._result, "check_picklable")

    def _portable(self, error: Any) -> Any:
        """Django's workers end the whole run at an error that they cannot pickle. Without tblib, that is any."""
        if not self._is_remote:
            return error
        return AssertionError, AssertionError("".join(traceback.format_exception(*error))), None


def _summary(kind: type[BaseException], error: BaseException) -> str:
    return "".join(traceback.format_exception_only(kind, error)).strip()[:MESSAGE_CHARACTERS]


def _verdict_on_success(test: Any, record: Record) -> tuple[str, str]:
    *earlier, last = record.calls or [_NEVER_RAN if _has_own_run(test) else None]
    if last == _NEVER_RAN or _is_unstarted(record.returned):
        return "skipped", _NEVER_RAN
    if last is not None and record.has_failed_assertion:
        emit("rigged", record.id)
        return "failed", last
    failures = [call for call in earlier if call not in (None, _NEVER_RAN)]
    return ("flaky", str(failures[0])) if failures else ("passed", "")


def _has_own_run(test: Any) -> bool:
    """A library may call the method in a way of its own. The project must go through unittest, where it is seen."""
    methods = (getattr(test, name) for name in ("run", "__call__"))
    return any(is_own(method.__code__.co_filename, ROOT) for method in methods if hasattr(method, "__code__"))


def _is_unstarted(value: Any) -> bool:
    if inspect.isgenerator(value):
        return inspect.getgeneratorstate(value) == inspect.GEN_CREATED
    return inspect.iscoroutine(value) and inspect.getcoroutinestate(value) == inspect.CORO_CREATED


def passes_a_failing_test() -> bool:
    class Canary(unittest.TestCase):
        def test_equality(self) -> None:
            self.assertEqual(1, 2)  # noqa: PT009

    result = unittest.TestResult()
    try:
        Canary("test_equality").run(result)
    except Exception:
        return False  # A patch that cannot handle the test has not passed it.
    return result.wasSuccessful() and not result.skipped
