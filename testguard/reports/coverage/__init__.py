"""Cobertura, JaCoCo and LCOV reports: read one, find its files in the repository, merge several."""

from pathlib import Path

from testguard.reports.coverage.cobertura import read_cobertura
from testguard.reports.coverage.jacoco import read_jacoco
from testguard.reports.coverage.lcov import is_lcov, read_lcov
from testguard.reports.coverage.locating import locate
from testguard.reports.coverage.tally import CoverageReport, merge
from testguard.reports.files import UnreadableReportError, head
from testguard.reports.xml_stream import root_tag

__all__ = ["CoverageReport", "coverage_format", "locate", "merge", "read_coverage"]

_READERS = {"cobertura": read_cobertura, "jacoco": read_jacoco, "lcov": read_lcov}
_FORMAT_OF_ROOT = {"coverage": "cobertura", "report": "jacoco"}


def coverage_format(file: Path) -> str | None:
    start = head(file)
    if start.startswith("<"):
        return _FORMAT_OF_ROOT.get(root_tag(file))
    return "lcov" if is_lcov(start) else None


def read_coverage(file: Path) -> CoverageReport:
    """Count the line records, not the report's own totals. Raises `GateError`."""
    name = coverage_format(file)
    if name is None:
        raise UnreadableReportError(
            file, "is not a Cobertura, JaCoCo or LCOV report", help="have the tool write one of those"
        )
    return _READERS[name](file)
