"""What `testguard inspect` finds in one report."""

from typing import Literal

from pydantic import Field

from testguard.model.codes import Code
from testguard.model.finding import Finding
from testguard.model.measures import Metric
from testguard.model.wire import Wire


class EntryCounts(Wire):
    entries: int
    passed: int
    failed: int
    skipped: int
    flaky: int


class Inspection(Wire):
    version: Literal["testguard.inspection/v1"] = Field("testguard.inspection/v1", alias="schema")
    format: str | None = None
    counts: EntryCounts | None = None
    """Of a test report. After a fault, they cover the part before it."""
    metrics: dict[str, Metric] = Field(default_factory=dict)
    findings: tuple[Finding, ...] = ()
    """The faults of the report or the run, then the first failed and flaky tests."""

    @property
    def exit_code(self) -> int:
        codes = {finding.code for finding in self.findings}
        if Code.REPORT_UNREADABLE in codes:
            return 4
        return 2 if codes - {Code.FLAKY} else 3 if codes else 0
