"""Noticing what a command did to the files of its copy."""

import os
import stat
from collections.abc import Collection, Sequence
from pathlib import Path

from testguard.git.tree import LINK_MODE, GitTree
from testguard.isolation.collect import regular_files, remove, stays_inside
from testguard.model.patterns import path_matcher

Stamp = tuple[int, int, int] | None


class CopyState:
    """Git is never run in a copy that project code has touched, since that code could have configured it."""

    def __init__(self, copy: Path, tree: GitTree, dependencies: Collection[str], reencoded: Collection[str]) -> None:
        self._copy = copy
        self._tree = tree
        self._skip = {".git", *dependencies, *tree.submodules}
        self._stamps = {path: self._stamp(path) for path in tree.paths}
        self._untracked = set(self._untracked_files())
        self._reencoded = {path: (copy / path).read_bytes() for path in reencoded if self._is_plain_file(path)}

    def clear(self, patterns: Sequence[str]) -> None:
        """Delete old outputs. A committed file stays, and counts as an output only if it is written again."""
        if patterns:
            for path in filter(path_matcher(tuple(patterns)), self._untracked_files()):
                remove(self._copy, path)
                self._untracked.discard(path)

    def written(self) -> tuple[list[str], list[str]]:
        """Return the tracked files that were touched, and the files that appeared, since the last call."""
        stamps = {path: self._stamp(path) for path in self._stamps}
        touched = [path for path, stamp in stamps.items() if stamp != self._stamps[path]]
        untracked = set(self._untracked_files())
        new = sorted(untracked - self._untracked)
        self._stamps, self._untracked = stamps, untracked
        return touched, new

    def differs(self, path: str) -> bool:
        file, original = self._copy / path, self._reencoded.get(path) or self._tree.read(path) or b""
        if self._stamps[path] is None or file.parent.resolve() != self._copy.resolve() / Path(path).parent:
            return True
        if self._tree.entries[path].mode == LINK_MODE:
            return not file.is_symlink() or bytes(file.readlink()) != original
        status = file.lstat()
        if not stat.S_ISREG(status.st_mode) or status.st_size > 2 * len(original):
            return True
        # A checkout may have converted line ends.
        return file.read_bytes().replace(b"\r\n", b"\n") != original.replace(b"\r\n", b"\n")

    def _is_plain_file(self, path: str) -> bool:
        """In a clone, `setup` may have put anything in its place."""
        file = self._copy / path
        return stays_inside(self._copy, path) and not file.is_symlink() and file.is_file()

    def _untracked_files(self) -> list[str]:
        return [path for path in regular_files(self._copy, self._skip) if path not in self._tree.paths]

    def _stamp(self, path: str) -> Stamp:
        try:
            status = os.lstat(f"{self._copy}/{path}")
        except OSError:
            return None
        # Unlike the modification time, the change time cannot be set back.
        return status.st_ctime_ns, status.st_ino, status.st_size
