"""The processes of a run, as seen from outside, and the memory that they use."""

from contextlib import suppress

import psutil

from testguard.model.plan import Limits


class Usage:
    def __init__(self, top: int) -> None:
        self._top = top
        self._processes: list[psutil.Process] = []

    def excess(self, limits: Limits) -> str | None:
        """Say which limit the run is over at this moment."""
        with suppress(psutil.Error):
            self._processes = psutil.Process(self._top).children(recursive=True)
        if len(self._processes) > limits.processes:
            return f"it had more than `limits.processes`, {limits.processes:,}, at once"
        # Resident sizes count shared pages many times, so they only say when the exact, slow sum is worth taking.
        if all(sum(map(size, self._processes)) > limits.memory for size in (_resident, _proportional)):
            return f"it used more than `limits.memory`, {limits.memory:,} bytes"
        return None

    def note_processes(self) -> None:
        """Once the top process is dead, nothing tells which were its descendants."""
        with suppress(psutil.Error):
            self._processes += psutil.Process(self._top).children(recursive=True)

    def kill_known(self) -> None:
        for process in self._processes:
            with suppress(psutil.Error):
                process.kill()


def _resident(process: psutil.Process) -> int:
    try:
        return int(process.memory_info().rss)
    except psutil.Error:
        return 0


def _proportional(process: psutil.Process) -> int:
    try:
        usage = process.memory_full_info()
    except psutil.Error:
        return _resident(process)
    return int(getattr(usage, "pss", usage.uss))
