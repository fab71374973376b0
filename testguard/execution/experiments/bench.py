"""A workspace that has run its tests, and in which files are now changed for one trial at a time."""

from collections.abc import Mapping

from testguard.execution.experiments.planting import Planter
from testguard.execution.resident import Resident
from testguard.execution.workspace import Task, Workspace
from testguard.model.evidence import Stop
from testguard.model.facts import Reading


class Bench:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._planter = Planter(workspace.copy)
        self._resident: Resident | None = None
        self._restored: list[str] = []
        self.can_reside = workspace.can_reside
        self.has_seen_a_bug = False
        """A resident runner has shown that it runs the files as they are, and not what was built before it started."""
        self.cold_seconds = 0.0
        """How long it took to start a resident runner and have it do its first trial."""

    @property
    def is_warm(self) -> bool:
        return self._resident is not None and not self._resident.is_closed

    def warm_up(self, task: Task) -> None:
        if self.can_reside:
            self._tidy()
            self._started(task)

    def run(self, task: Task, files: Mapping[str, bytes], *, fresh: bool) -> Reading:
        """Run with these files in place of the copy's. Unless it must be `fresh`, a resident runner may do it."""
        self._tidy()
        if self.can_reside and task.files and not fresh:
            reading = self._in_resident(task, files)
            if reading and reading.attempt.exit.stop is not Stop.FAULT:
                return reading
            self.can_reside = False
        self.close()
        with self._planter.planted(files):
            return self._workspace.attempt(task)

    def close(self) -> None:
        if self._resident:
            self._resident.close()

    def _tidy(self) -> None:
        self._workspace.take_turn()
        if self._workspace.leftovers:
            self.close()  # It may count on a file that it has made.
            self._workspace.remove_leftovers()

    def _started(self, task: Task) -> Resident:
        if self._resident is None or self._resident.is_closed:
            self._resident = self._workspace.start_resident(task)
        return self._resident

    def _in_resident(self, task: Task, files: Mapping[str, bytes]) -> Reading | None:
        # It starts before the bug is planted, or its command could build that bug in for good.
        resident = self._started(task)
        if not resident.becomes_ready():
            return None
        with self._planter.planted(files):
            reading = self._workspace.attempt_in(resident, task, sorted({*self._restored, *files}))
        self._restored = list(files)
        self.cold_seconds = self.cold_seconds or resident.start_seconds + reading.attempt.exit.seconds
        return reading
