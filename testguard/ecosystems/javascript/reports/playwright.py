"""The JSON of Playwright Test: a tree of suites, in which each spec has one test per project."""

import posixpath
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from pydantic import Field

from testguard.ecosystems.javascript.reports import common
from testguard.ecosystems.javascript.reports.common import Locate, Shape, Text
from testguard.model.cases import Case, Outcome, Problem, Report, Trouble
from testguard.reports.files import UnreadableReportError

_OUTCOMES = {
    "expected": Outcome.PASSED,
    "unexpected": Outcome.FAILED,
    "flaky": Outcome.FLAKY,
    "skipped": Outcome.SKIPPED,
}


class _Location(Shape):
    file: Text


class _Error(Shape):
    message: Text = ""
    location: _Location | None = None


class _Result(Shape):
    status: str | None = None
    duration: float = 0
    errors: tuple[_Error, ...] = ()


class _Test(Shape):
    status: Literal["expected", "unexpected", "flaky", "skipped"]
    expected_status: str = "passed"
    project_name: Text = ""
    results: tuple[_Result, ...] = ()

    @property
    def outcome(self) -> Outcome:
        """To Playwright, a failure can be "expected", and "skipped" is also a test that was cut off or only listed."""
        if self.status == "expected" and self.expected_status != "passed":
            return Outcome.SKIPPED
        if self.status == "skipped" and any(result.status == "interrupted" for result in self.results):
            return Outcome.UNFINISHED
        if self.status == "skipped" and not self.results and self.expected_status == "passed":
            return Outcome.LISTED
        return _OUTCOMES[self.status]


class _Spec(Shape):
    title: Text
    line: int | None = None
    tests: tuple[_Test, ...]


class _Suite(Shape):
    title: Text = ""
    file: Text = ""
    specs: tuple[_Spec, ...] = ()
    suites: tuple["_Suite", ...] = ()


class _Config(Shape):
    root_dir: Text = ""


class _Stats(Shape):
    unexpected: int = 0


class _Run(Shape):
    suites: tuple[_Suite, ...]
    errors: tuple[_Error, ...] = ()
    config: _Config = Field(default_factory=_Config)
    stats: _Stats = Field(default_factory=_Stats)


def read_playwright(file: Path, locate: Locate = str) -> Report:
    """Never raises: a fault is a problem of the report. Namesakes share their id."""
    try:
        run = common.load_shape(file, _Run, "Playwright")
    except UnreadableReportError as error:
        return Report(problems=(error.problem,))
    cases: list[Case] = []
    for suite in run.suites:
        cases += _cases(suite, locate(posixpath.join(run.config.root_dir, suite.file)), ())
    problems = [
        common.broken_file(locate(error.location.file), error.message, loaded=bool(cases))
        if error.location
        else Problem(Trouble.CONTRADICTION, "the run failed outside its tests", detail=common.plain(error.message))
        for error in run.errors
    ]
    if run.stats.unexpected and not problems and not common.any_failed(cases):
        problems.append(common.UNEXPLAINED_FAILURE)
    return Report(cases, tuple(problems))


def _cases(suite: _Suite, path: str, groups: tuple[str, ...]) -> Iterator[Case]:
    for spec in suite.specs:
        names = (*groups, spec.title)
        for test in spec.tests:
            seconds = sum(result.duration for result in test.results) / 1000
            message = common.plain(*(error.message for result in test.results for error in result.errors))
            name = common.case_id(test.project_name, path, names)
            yield Case(name, test.outcome, path, names, spec.line, seconds, message)
    for child in suite.suites:
        yield from _cases(child, path, (*groups, child.title) if child.title else groups)
