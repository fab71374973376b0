"""What Django's runner adds to unittest: databases, system checks and parallel workers."""

from __future__ import annotations

import functools
import sys
from typing import Any

from . import obstacles, startup
from .channel import REQUEST, emit
from .unittest_catalogue import leaves
from .unittest_run import OBSERVER, around, stops_early


def install() -> None:
    module = sys.modules["django.test.runner"]
    around(module.DiscoverRunner, "__init__", _configure)
    around(module.ParallelTestSuite, "run", _run_in_parallel)


def _configure(original: Any, runner: Any, *arguments: Any, **options: Any) -> None:
    """Whatever the project's options say, never wait for a person."""
    original(runner, *arguments, **options)
    if OBSERVER.is_busy:
        return
    startup.leave_environment()
    runner.interactive = runner.pdb = False
    if REQUEST["haste"] and REQUEST["files"] is not None:
        runner.parallel = 0
    # On the instance, these come before the methods of the project's own subclass.
    if hasattr(runner, "get_databases"):  # Before Django 2.2, the tests are collected only as they start.
        around(runner, "get_databases", _collect)
    around(runner, "setup_databases", functools.partial(_set_up_databases, runner))
    around(runner, "run_checks", functools.partial(_or_report, "its system checks found errors"))


def _collect(original: Any, suite: Any) -> Any:
    """This is the first step that gets the final suite, and it comes before any database is made."""
    # A test that names no database counts on others to do so. Without them it would write to the real one.
    databases = original(suite)
    OBSERVER.collect(suite)
    if REQUEST["listing"]:
        emit("started")
        OBSERVER.finish()
        sys.exit(0)
    if hasattr(suite, "subsuites"):
        suite.subsuites[:] = [each for each in suite.subsuites if any(True for _ in leaves(each))]
    return databases


def _set_up_databases(runner: Any, original: Any, *arguments: Any, **options: Any) -> Any:
    # A file that an earlier run has left would hide a migration that no longer works.
    connections = sys.modules["django.db"].connections
    if all("sqlite" in settings["ENGINE"] for settings in connections.databases.values()):
        runner.keepdb = False
    return _or_report("the test database could not be migrated", original, *arguments, **options)


def _or_report(reason: str, original: Any, *arguments: Any, **options: Any) -> Any:
    """Django catches some of these errors itself, and only prints them."""
    try:
        return original(*arguments, **options)
    except (Exception, SystemExit) as error:
        obstacles.report(reason, error)
        raise


def _run_in_parallel(original: Any, suite: Any, result: Any) -> Any:
    """The workers report their tests as they run them, so their replay in this process is passed over."""
    if OBSERVER.is_busy:
        return original(suite, result)
    suite.failfast = stops_early()
    with OBSERVER.running(suite, result):
        return original(suite, result)
