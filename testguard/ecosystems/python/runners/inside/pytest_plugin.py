"""The plugin that TestGuard loads into a project's pytest. It streams what happens to a pipe.

It runs in the project's interpreter, so it needs nothing but pytest 7 or newer on Python 3.8 or newer.
"""

from __future__ import annotations

import contextlib
import inspect
import uuid
from collections.abc import Generator
from typing import Any

import pytest

from . import imports, partition, readers, trials
from .channel import MESSAGE_CHARACTERS, REQUEST, ROOT, Ids, emit, relative, send

_MOST_CANARIES = 50

emit("loaded")
imports.point_at_copy(REQUEST)
if REQUEST["watched"]:
    readers.watch(ROOT, REQUEST["watched"], emit)


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: Any) -> Generator[None, Any, None]:
    if REQUEST["haste"]:
        early_config.known_args_namespace.cov_source = []
        if REQUEST["orders"]:
            trials.reside(REQUEST, ROOT, send)
    yield


@pytest.hookimpl(tryfirst=True)
def pytest_cmdline_main(config: Any) -> None:
    """Whatever the project's options say, run every test, and never wait for a person."""
    for option in ("lf", "stepwise", "stepwise_skip", "stepwise_reset", "usepdb", "looponfail", "maxfail"):
        if getattr(config.option, option, None):
            setattr(config.option, option, 0)
    config.option.continue_on_collection_errors = True
    if haste := REQUEST["haste"]:
        config.option.maxfail, config.option.tbstyle = int(haste["stops_early"]), "native"
        if REQUEST["files"] is not None and hasattr(config.option, "numprocesses"):
            config.option.numprocesses, config.option.dist, config.option.tx = 0, "no", []


def pytest_configure(config: Any) -> None:
    config.pluginmanager.register(Observer(config))


class Observer:
    def __init__(self, config: Any) -> None:
        self.config = config
        self.worker = getattr(config, "workerinput", {}).get("workerid")
        self.reports_collection = self.worker in (None, "gw0")  # Under xdist, every worker collects the same tests.
        self.ids: dict[Any, str] = {}
        self.namesakes = Ids()
        self.left_out: set[Any] = set()
        self.other_shards: list[Any] = []
        self.files = None if REQUEST["files"] is None else set(REQUEST["files"])
        self.modules: dict[Any, Any] = {}
        self.current: Any = None
        self.reports: list[Any] = []
        self.calls: list[BaseException | None] = []
        self.tracer = trials.Tracer(ROOT) if REQUEST["haste"] and REQUEST["haste"]["traces"] else None
        self.names = None if REQUEST["names"] is None else set(REQUEST["names"])

    def id_of(self, item: Any) -> str:
        """Return the node id as typed, less what differs between copies and runs."""
        if item not in self.ids:
            self.ids[item] = self.namesakes.new(self.as_typed(item.nodeid, item.path))
        return self.ids[item]

    def as_typed(self, nodeid: str, file: Any) -> str:
        """pytest's ids start at its root folder, which a new config file can move."""
        return "::".join([relative(file, self.config.invocation_params.dir), *nodeid.split("::", 1)[1:]])

    def file_of(self, report: Any) -> Any:
        return self.config.rootpath / report.nodeid.partition("::")[0]

    def describe(self, item: Any) -> tuple[str, str, list[str], int | None]:
        doctest = getattr(item, "dtest", None)
        if doctest is not None:
            inside_module = doctest.name[len(doctest.globs.get("__name__", "")) + 1 :]
            names, line = [REQUEST["doctest"], inside_module if item.path.suffix == ".py" else ""], doctest.lineno
            return self.id_of(item), relative(item.path, ROOT), names, None if line is None else line + 1
        names = [node.name for node in item.listchain() if isinstance(node, pytest.Class)]
        names.append(getattr(item, "originalname", None) or item.name)
        code = getattr(inspect.unwrap(getattr(item, "_obj", None)), "__code__", None)  # type: ignore[arg-type]
        line = code.co_firstlineno if code and code.co_filename == str(item.path) else None
        return self.id_of(item), relative(item.path, ROOT), names, line

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self) -> Generator[None, Any, None]:
        with self.tracer or contextlib.nullcontext():  # A test may check what its module has computed on import.
            yield

    def pytest_ignore_collect(self, collection_path: Any) -> bool | None:
        if self.files is None or collection_path.name == "__init__.py" or not collection_path.is_file():
            return None
        return relative(collection_path, ROOT) not in self.files or None

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makeitem(self, name: str) -> list[Any] | None:
        """Collecting a large file takes longer than a few of its tests do."""
        return [] if self.names is not None and name not in self.names else None

    def pytest_itemcollected(self, item: Any) -> None:
        self.id_of(item)  # Before any hook can drop it, so that it shows as deselected.

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed and self.reports_collection:
            path = relative(self.file_of(report), ROOT)
            emit("broken" if report.failed else "skipped-file", path, _message(report))

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[Any]) -> Generator[None, Any, None]:
        yield
        only = None if REQUEST["only"] is None else set(REQUEST["only"])
        self.left_out = {
            item
            for item in [*self.ids, *items]
            if (only is not None and self.id_of(item) not in only)
            or (self.files is not None and relative(item.path, ROOT) not in self.files)
        }
        items[:] = [item for item in items if item not in self.left_out]
        if REQUEST["shard"]:
            tests = [self.describe(item)[:3] for item in items]
            index, count = REQUEST["shard"]
            mine = partition.share(tests, index, count, REQUEST["durations"])
            self.other_shards = [item for item in items if self.id_of(item) not in mine]
            items[:] = [item for item in items if self.id_of(item) in mine]

    def pytest_collection_finish(self, session: Any) -> None:
        if self.reports_collection:
            selected = dict.fromkeys([*session.items, *self.other_shards])
            deselected = [item for item in self.ids if item not in selected and item not in self.left_out]
            emit("collected", [self.describe(item) for item in selected], [self.describe(item) for item in deselected])
            for item in selected if self.config.option.collectonly else ():
                if reason := _marked_to_skip(item):
                    emit("ended", self.id_of(item), "skipped", 0, reason)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: Any) -> Generator[None, Any, None]:
        self.current, self.reports, self.calls = item, [], []
        self.modules.setdefault(item.path.parent, item.getparent(pytest.Module))
        emit("begin", self.id_of(item))
        with self.tracer or contextlib.nullcontext():
            yield
        self.current = None
        self.conclude(self.id_of(item))

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self) -> Generator[None, Any, None]:
        """See what the test itself raised, before any hook can reword it."""
        raised = (yield).excinfo
        self.calls.append(raised[1] if raised else None)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: Any) -> None:
        if self.current is None:
            if report.when == "???":  # xdist speaks for a worker that died.
                emit("failed", self.as_typed(report.nodeid, self.file_of(report)), _message(report))
        elif report.failed:
            emit("failed", self.id_of(self.current), _message(report))
        elif report.skipped or not hasattr(report, "context"):  # A subtest that passes says nothing of its test.
            self.reports.append(report)

    def conclude(self, test: str) -> None:
        """Hold the reports, which any hook can rewrite, against what the test raised. Failures are already out."""
        seconds = round(sum(report.duration for report in self.reports), 4)
        excused = [report for report in self.reports if report.skipped or hasattr(report, "wasxfail")]
        retried = [_message(report) for report in self.reports if report.outcome not in ("passed", "skipped")]
        retried += [repr(error) for error in self.calls[:-1] if error is not None]
        if excused:
            if self.calls and isinstance(self.calls[-1], Exception) and hasattr(excused[0], "wasxfail"):
                emit("failed-as-expected", test)
            emit("ended", test, "failed" if retried else "skipped", seconds, (retried or [_message(excused[0])])[0])
        elif not any(report.when == "call" and report.passed for report in self.reports):
            emit("ended", test, "listed", seconds, "")
        elif self.calls and isinstance(self.calls[-1], (AssertionError, pytest.fail.Exception)):
            emit("rigged", test)
            emit("ended", test, "failed", seconds, repr(self.calls[-1])[:MESSAGE_CHARACTERS])
        else:
            emit("ended", test, "flaky" if retried else "passed", seconds, retried[0] if retried else "")

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtestloop(self) -> Generator[None, Any, None]:
        yield
        # Hooks apply by folder, so each folder gets a canary.
        for module in list(filter(None, self.modules.values()))[: 0 if REQUEST["haste"] else _MOST_CANARIES]:
            if _passes_a_failing_test(module):
                emit("rigged", None)

    def pytest_internalerror(self, excinfo: Any) -> None:
        emit("crashed", excinfo.exconly()[:MESSAGE_CHARACTERS])

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: Any) -> None:
        if self.tracer:
            emit("lines", self.tracer.lines())
        if REQUEST["haste"]:
            trials.status = int(session.exitstatus)
        elif foreign := imports.foreign_code(REQUEST):
            emit("foreign", foreign)
        if self.worker is None:
            emit("finished")


def _marked_to_skip(item: Any) -> str | None:
    """Give the reason if collection alone settles that a test does not count. Then the base need not run to show it."""
    if not item.config.pluginmanager.has_plugin("skipping"):
        return None
    for mark in item.iter_markers():
        conditions = [mark.kwargs["condition"]] if "condition" in mark.kwargs else mark.args or [True]
        # A condition in a string is evaluated only when the test's turn comes.
        holds = any(condition is True for condition in conditions)
        is_expected = mark.name == "xfail" and not item.config.option.runxfail
        if mark.name == "skip" or (holds and (mark.name == "skipif" or is_expected)):
            return str(mark.kwargs.get("reason") or (mark.name == "skip" and mark.args and mark.args[0]) or mark.name)
    owners = (getattr(item, "cls", None), getattr(item, "_obj", None))
    skipped = next((owner for owner in owners if getattr(owner, "__unittest_skip__", False) is True), None)
    return skipped and (getattr(skipped, "__unittest_skip_why__", "") or "skip")


def _passes_a_failing_test(module: Any) -> bool:
    """Put a failing test through the hooks without logging it, so that it shows in no count."""

    def test() -> None:
        assert module is None

    try:
        item = pytest.Function.from_parent(module, name=f"test_{uuid.uuid4().hex[:12]}", callobj=test)
        # Plugins prepare their state when they hear of the setup. No fixture runs.
        item.ihook.pytest_runtest_makereport(item=item, call=pytest.CallInfo.from_call(lambda: None, "setup"))
        call = pytest.CallInfo.from_call(item.runtest, "call")
        return bool(item.ihook.pytest_runtest_makereport(item=item, call=call).passed)
    except Exception:
        # A plugin that cannot handle the test has not passed it.
        return False


def _message(report: Any) -> str:
    if hasattr(report, "wasxfail"):
        return f"expected to fail: {report.wasxfail}".rstrip(": ")
    if isinstance(report.longrepr, tuple):
        return str(report.longrepr[2])[:MESSAGE_CHARACTERS]
    text = str(report.longrepr or "")
    crash = getattr(getattr(report.longrepr, "reprcrash", None), "message", None)
    errors = "\n".join(line[1:].strip() for line in text.splitlines() if line.startswith("E  "))
    return (crash or errors or text[-MESSAGE_CHARACTERS:])[:MESSAGE_CHARACTERS]
