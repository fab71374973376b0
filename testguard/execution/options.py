"""How a run is asked for."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from testguard.model.evidence import Shard, Trigger
from testguard.model.plan import Isolation


@dataclass(frozen=True)
class RunOptions:
    suites: Sequence[str] = ()
    environment: str | None = None
    shard: Shard | None = None
    jobs: int = 1
    trigger: Trigger | None = None
    least_isolation: Isolation | None = None
    hidden: Sequence[Path] = ()
    cache: bool = True
    progress: Callable[[str], None] | None = None
    is_bare: bool = False
    """The tests get nothing that is installed in the checkout, and none of the caller's package caches."""
    baseline: Path | None = None
    """Signed evidence of the base's tree."""
