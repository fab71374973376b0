"""Coverage and mutation figures, each with its own denominator."""

from collections.abc import Mapping
from dataclasses import dataclass

from testguard.model.wire import Wire


class Metric(Wire):
    covered: int
    total: int
    excluded: int | None = None
    """Left out of `total` by the tool, such as mutants that do not compile."""

    @property
    def percent(self) -> float | None:
        """None for 0 of 0, which is never shown as 100%."""
        return 100 * self.covered / self.total if self.total else None

    def __str__(self) -> str:
        return "N/A" if self.percent is None else f"{self.percent:.1f}% ({self.covered} of {self.total})"


@dataclass(frozen=True)
class FileCoverage:
    lines: Mapping[int, bool]
    """Each executable line, and whether it ran."""
    branches: Mapping[int, tuple[int, int]]
    """For each line that branches: how many were taken, and how many there are."""


Coverage = Mapping[str, FileCoverage]
