"""Seeing which tracked files, and which of their folders, a command opens. Only Linux can tell."""

import os
import sys
from collections.abc import Collection
from contextlib import ExitStack, suppress
from pathlib import Path

from testguard.model.paths import ancestors, folder_of, join


class OpenedFiles:
    def __init__(self, copy: Path, tracked: Collection[str], stack: ExitStack) -> None:
        """Make it before project code has run in the copy, since it follows links."""
        folders = {folder for nearest in set(map(folder_of, tracked)) for folder in ancestors(nearest)}
        self._tracked = frozenset((*tracked, *folders))
        self._folders: dict[int, str] | None = None
        if sys.platform == "linux":
            from inotify_simple import INotify, flags

            # The kernel allows a user only so many watches.
            with suppress(OSError):
                self._events = stack.enter_context(INotify())
                self._folders = {self._events.add_watch(copy / folder, flags.OPEN): folder for folder in folders}
            _keep_git_from_rereading(copy / ".git")

    def since_last_time(self) -> frozenset[str]:
        """If that cannot be told, it is all of them."""
        if self._folders is None:
            return self._tracked
        events = self._events.read(timeout=0)
        if any(event.wd not in self._folders for event in events):  # The queue ran over.
            return self._tracked
        return self._tracked.intersection(join(self._folders[event.wd], event.name) for event in events)


def _keep_git_from_rereading(git_dir: Path) -> None:
    """Builds ask git whether the copy is clean. It opens each file with a new owner, or as young as the index."""
    with (git_dir / "config").open("a") as config:
        config.write("[core]\n\tcheckStat = minimal\n\ttrustctime = false\n")
    later = (git_dir / "index").stat().st_mtime + 1
    os.utime(git_dir / "index", (later, later))
