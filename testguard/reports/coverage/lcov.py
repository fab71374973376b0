"""LCOV tracefiles."""

import io
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from testguard.reports.coverage.tally import CoverageReport, FileName, Tally
from testguard.reports.files import UnreadableReportError, decoded

_START = re.compile(r"(?:#.*\n\s*)*(?:TN|SF):")
_LONGEST_LINE = 2**20


def is_lcov(start: str) -> bool:
    return _START.match(start) is not None


def read_lcov(file: Path) -> CoverageReport:
    records = _Records()
    for number, line in enumerate(map(str.strip, _lines(file)), 1):
        try:
            records.add(line)
        except ValueError as error:
            raise UnreadableReportError(file, f"has a damaged record at line {number}: {line[:80]!r}") from error
    if records.path is not None:
        raise UnreadableReportError(file, f"is cut off: the record of {records.path} has no end_of_record")
    return records.report()


def _lines(file: Path) -> Iterator[str]:
    newlines, unfinished = io.IncrementalNewlineDecoder(None, translate=True), ""
    # Tools copy the names of functions from the source, in any encoding, and no figure depends on them.
    with decoded(file, "replace") as (chunks, _):
        for chunk in chunks:
            *lines, unfinished = (unfinished[:_LONGEST_LINE] + newlines.decode(chunk)).split("\n")
            yield from lines
    yield unfinished


class _Records:
    def __init__(self) -> None:
        self.path: str | None = None
        self._tallies: defaultdict[str, Tally] = defaultdict(Tally)
        self._branches: defaultdict[tuple[str, int], dict[str, bool]] = defaultdict(dict)

    def add(self, line: str) -> None:
        key, _, value = line.partition(":")
        if key == "end_of_record":
            self.path = None
        elif key == "SF" and self.path is None:
            self.path = value
            self._tallies.setdefault(value, Tally())
        elif key == "DA" and self.path is not None:
            number, hits, *_ = value.split(",")
            self._tallies[self.path].add_line(int(number), float(hits) > 0)
        elif key == "BRDA" and self.path is not None:
            number, *branch, hits = value.split(",")
            taken, name = self._branches[self.path, int(number)], ",".join(branch)
            taken[name] = taken.get(name, False) or (hits != "-" and float(hits) > 0)
        elif key in ("SF", "DA", "BRDA"):
            raise ValueError(line)

    def report(self) -> CoverageReport:
        for (path, number), taken in self._branches.items():
            self._tallies[path].add_branches(number, sum(taken.values()), len(taken))
        return CoverageReport({FileName(path): tally.frozen() for path, tally in self._tallies.items()})
