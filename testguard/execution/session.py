"""What all the work of one run shares."""

import threading
from collections.abc import Hashable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass, field
from pathlib import Path

from testguard.analysis.analyst import Analyst
from testguard.change.change import Change
from testguard.execution.cache import BaselineCache
from testguard.execution.checkpoints.checkpoint import Checkpoint
from testguard.execution.ignored.supplies import Provider
from testguard.execution.options import RunOptions
from testguard.execution.recorder import Recorder
from testguard.model.frozen import Job


@dataclass(frozen=True)
class Session:
    analyst: Analyst
    options: RunOptions
    recorder: Recorder
    cache: BaselineCache | None
    providers: Mapping[Job, Provider]
    hidden: tuple[Path, ...]
    environments: Mapping[Job, Future[str]]
    """The digest of each job's tools and dependencies."""
    cancel: threading.Event = field(default_factory=threading.Event)
    checkpoints: dict[Hashable, list[Checkpoint]] = field(default_factory=dict)

    @property
    def change(self) -> Change:
        return self.analyst.change

    def say(self, text: str) -> None:
        if self.options.progress:
            self.options.progress(text)
