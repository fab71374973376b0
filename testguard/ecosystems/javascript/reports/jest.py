"""The JSON of `jest --json`, which Vitest writes too. Entries are counted; the header can only make a run red."""

from pathlib import Path
from typing import Literal

from pydantic import AliasChoices, Field

from testguard.ecosystems.javascript.reports import common
from testguard.ecosystems.javascript.reports.common import Locate, Shape, Text
from testguard.model.cases import Case, Outcome, Problem, Report, Trouble
from testguard.reports.files import UnreadableReportError


class _Location(Shape):
    line: int | None = None


class _Test(Shape):
    title: Text
    ancestor_titles: tuple[Text, ...] = ()
    status: Literal["passed", "failed", "skipped", "pending", "todo", "disabled", "focused"]
    duration: float | None = None
    location: _Location | None = None
    failure_messages: tuple[Text | None, ...] | None = None
    invocations: int = 1
    failing: bool = False

    @property
    def outcome(self) -> Outcome:
        if self.status == "failed":
            return Outcome.FAILED
        if self.status != "passed" or self.failing:  # `test.failing` passes by failing, which proves nothing.
            return Outcome.SKIPPED
        if self.invocations == 0:  # `--collectTests` calls a test that it never ran passed.
            return Outcome.LISTED
        # Jest shows a retry only by the count, Vitest only by the earlier attempts' messages.
        return Outcome.FLAKY if self.invocations > 1 or self.failure_messages else Outcome.PASSED


class _File(Shape):
    """The second name of each field is the one in the results that Jest hands to a reporter."""

    name: Text = Field(validation_alias=AliasChoices("name", "testFilePath"))
    tests: tuple[_Test, ...] = Field(validation_alias=AliasChoices("assertionResults", "testResults"))
    status: str = ""
    message: Text | None = Field(None, validation_alias=AliasChoices("message", "failureMessage"))
    test_exec_error: object = None


class _Run(Shape):
    test_results: tuple[_File, ...]
    success: bool = True
    was_interrupted: bool = False
    num_failed_tests: int = 0
    num_runtime_error_test_suites: int = 0


def read_jest(file: Path, locate: Locate = str) -> Report:
    """Never raises: a fault is a problem of the report. Namesakes share their id."""
    try:
        run = common.load_shape(file, _Run, "Jest or Vitest")
    except UnreadableReportError as error:
        return Report(problems=(error.problem,))
    cases: list[Case] = []
    problems = []
    for source in run.test_results:
        path = locate(source.name)
        cases += (_case(path, test) for test in source.tests)
        if (source.status == "failed" or source.test_exec_error) and all(t.status != "failed" for t in source.tests):
            problems.append(common.broken_file(path, source.message or "", loaded=bool(source.tests)))
    # Without tests, `success` is false for that reason alone.
    claims_failure = run.num_failed_tests or run.num_runtime_error_test_suites or (cases and not run.success)
    if run.was_interrupted:
        problems.append(Problem(Trouble.CONTRADICTION, "the report says that the run was interrupted"))
    elif claims_failure and not problems and not common.any_failed(cases):
        problems.append(common.UNEXPLAINED_FAILURE)
    return Report(cases, tuple(problems))


def _case(path: str, test: _Test) -> Case:
    names = (*filter(None, test.ancestor_titles), test.title)
    line = test.location.line if test.location else None
    message = common.plain(*filter(None, test.failure_messages or ()))
    return Case(common.case_id("", path, names), test.outcome, path, names, line, (test.duration or 0) / 1000, message)
