"""Coverage as a report gives it, before its files are found in the repository."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from testguard.model.measures import Coverage, FileCoverage


class FileName(NamedTuple):
    path: str
    module: str = ""
    """The group of a JaCoCo report over several modules, which may each have a file of this path."""


@dataclass(frozen=True)
class CoverageReport:
    files: Mapping[FileName, FileCoverage]
    sources: tuple[str, ...] = ()
    """The folders that the paths start from, where the report names them."""
    by_package: bool = False
    """The paths start at a Java package, below a source folder that the report does not name."""


@dataclass
class Tally:
    """One file's records. A line may come up several times: once for each class, test or run."""

    lines: dict[int, bool] = field(default_factory=dict)
    branches: dict[int, tuple[int, int]] = field(default_factory=dict)

    def add_line(self, number: int, ran: bool) -> None:
        self.lines[number] = ran or self.lines.get(number, False)

    def add_branches(self, number: int, taken: int, total: int) -> None:
        if not 0 <= taken <= total:
            raise ValueError(f"{taken} of {total} branches")
        if total:
            old_taken, old_total = self.branches.get(number, (0, 0))
            self.branches[number] = max(taken, old_taken), max(total, old_total)

    def frozen(self) -> FileCoverage:
        return FileCoverage(self.lines, self.branches)


def merge(coverages: Iterable[Coverage]) -> Coverage:
    """A line ran if it ran anywhere. Reports do not say which branches were taken, so the best count stands."""
    tallies: dict[str, Tally] = {}
    for coverage in coverages:
        for path, file in coverage.items():
            tally = tallies.setdefault(path, Tally())
            for number, ran in file.lines.items():
                tally.add_line(number, ran)
            for number, (taken, total) in file.branches.items():
                tally.add_branches(number, taken, total)
    return {path: tally.frozen() for path, tally in tallies.items()}
