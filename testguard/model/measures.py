"""Coverage and mutation figures, each with its own denominator."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from testguard.model.wire import Wire


class Metric(Wire):
    covered: int
    total: int
    excluded: int | None = None
    """Left out of `total` by the tool, such as mutants that do not compile."""

    @classmethod
    def sum(cls, parts: Iterable["Metric"]) -> "Metric":
        metrics = list(parts)
        excluded = [metric.excluded for metric in metrics if metric.excluded is not None]
        return cls(
            covered=sum(metric.covered for metric in metrics),
            total=sum(metric.total for metric in metrics),
            excluded=sum(excluded) if excluded else None,
        )

    @property
    def percent(self) -> float | None:
        """None for 0 of 0, which is never shown as 100%."""
        return 100 * self.covered / self.total if self.total else None

    def reaches(self, percent: float) -> bool:
        return 100 * self.covered >= percent * self.total

    def __str__(self) -> str:
        # Rounded down, so that a figure never reads as a threshold that it misses.
        return f"{1000 * self.covered // self.total / 10}% ({self.covered} of {self.total})" if self.total else "N/A"


class FileCoverage(NamedTuple):
    lines: Mapping[int, bool]
    """Each executable line, and whether it ran."""
    branches: Mapping[int, tuple[int, int]]
    """For each line that branches: how many were taken, and how many there are."""


Coverage = Mapping[str, FileCoverage]


class Measures(NamedTuple):
    """The reports of several attempts, merged. None where there was no report."""

    coverage: Coverage | None = None
    mutation: Metric | None = None

    def metrics(self) -> dict[str, Metric]:
        metrics = {}
        if self.coverage is not None:
            lines = [ran for file in self.coverage.values() for ran in file.lines.values()]
            branches = [branch for file in self.coverage.values() for branch in file.branches.values()]
            metrics["lines"] = Metric(covered=sum(lines), total=len(lines))
            metrics["branches"] = Metric(covered=sum(b[0] for b in branches), total=sum(b[1] for b in branches))
        if self.mutation is not None:
            metrics["mutation"] = self.mutation
        return metrics
