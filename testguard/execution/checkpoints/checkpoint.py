"""A copy and a home as `setup` left them, before any test ran there."""

import os
import subprocess
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from testguard.adapters.registry import source_extensions
from testguard.adapters.runner import Tooling
from testguard.git.copies import make_copy
from testguard.git.repository import Repository
from testguard.git.tree import LINK_MODE, GitTree
from testguard.isolation.collect import remove, stays_inside
from testguard.isolation.sandbox import Sandbox
from testguard.isolation.seat import Folders
from testguard.model.paths import ancestors, extension, folder_of, name_of
from testguard.model.source import Role, RoleOf

# They say which commit the copy holds.
_OF_THE_COMMIT = (".git/HEAD", ".git/index")


@dataclass(frozen=True)
class Checkpoint:
    saved: Folders
    sandbox: Sandbox
    tooling: Tooling
    tree: GitTree
    steps: int = 0
    """How many commands had run."""
    inputs: frozenset[str] = frozenset()
    """The tracked files on which their result depends."""
    listed: frozenset[str] = frozenset()
    """The folders whose names they read."""
    by_products: frozenset[str] = frozenset()
    """What steps that only fetch wrote to the copy."""

    def fits(self, tree: GitTree, role_of: RoleOf, *, is_for_proof: bool = False) -> bool:
        """Say whether those commands would have done the same in this other tree."""
        paths = differing(self.tree, tree)
        if any(name_of(path) == ".gitattributes" for path in paths):  # It changes how other files are written.
            return False
        if is_for_proof:
            # It asks about the product's code. The new tests may well need the packages that the change adds.
            return not any(self._depends_on(path, role_of) for path in paths if role_of(path) is not Role.HARNESS)
        return not any(self._depends_on(path, role_of) or self._was_looked_for(path, tree) for path in paths)

    def _depends_on(self, path: str, role_of: RoleOf) -> bool:
        if entry := self.tree.entries.get(path):
            # A link is followed without being opened.
            return bool(self.inputs) if entry.mode == LINK_MODE else path in self.inputs
        if path in self.tree.submodules:
            return True  # Nothing in it is watched.
        is_generated = path not in self._below and os.path.lexists(self.saved.copy / path)
        return is_generated or self._was_kin_read(path, role_of)

    def _was_looked_for(self, path: str, other: GitTree) -> bool:
        """Say whether a step listed the folder, and may have missed what the other tree has at this path."""
        folder, suffix = folder_of(path), extension(path)
        nearest = next((each for each in ancestors(folder) if each in self._below), ".")
        if nearest not in self.listed or path not in other.entries:
            return False
        if entry := self.tree.entries.get(path):
            return entry.mode == LINK_MODE or not self.tree.read(path)  # An archiver opens neither.
        # Installers list every folder in search of packages, which says nothing of one more source among others.
        beside = (each for each in self._below.get(folder, ()) if folder_of(each) == folder)
        return suffix not in source_extensions() or suffix not in map(extension, beside)

    def _was_kin_read(self, absent: str, role_of: RoleOf) -> bool:
        """A file that was not there would have been treated as the nearest ones of its role were."""
        role = role_of(absent)
        for folder in ancestors(folder_of(absent)):
            if kin := [other for other in self._below.get(folder, ()) if role_of(other) is role]:
                return not self.inputs.isdisjoint(kin)
        return bool(self.inputs)

    @cached_property
    def _below(self) -> dict[str, list[str]]:
        """The tracked files at any depth in each folder."""
        below: dict[str, list[str]] = {}
        for path in self.tree.paths:
            for folder in ancestors(folder_of(path)):
                below.setdefault(folder, []).append(path)
        return below

    def restore(self, repository: Repository, tree: GitTree, folder: Path, compiled: tuple[str, ...]) -> Folders | None:
        """Make a clone in this new folder, with the tracked files of `tree`. Git never runs in it."""
        clone = cloned(self.saved, folder)
        if clone and tree.commit != self.tree.commit:
            make_copy(repository, tree, folder / "fresh")
            try:
                self._switch(clone.copy, differing(self.tree, tree), folder / "fresh", compiled)
            except OSError:
                return None
        return clone

    def _switch(self, copy: Path, paths: list[str], fresh: Path, compiled: tuple[str, ...]) -> None:
        # A build tool may leave the output of a source that is gone.
        names = set(map(name_of, paths))
        outdated = [path for path in self.by_products if path.endswith(compiled) or name_of(path) in names]
        for path in (*outdated, *paths, *_OF_THE_COMMIT):
            remove(copy, path)
        for path in paths:
            _prune(copy, path)
        for path in (*paths, *_OF_THE_COMMIT):
            # A file of the one tree may be a folder in the other.
            if stays_inside(fresh, path) and os.path.lexists(fresh / path):
                if not stays_inside(copy, path):
                    raise NotADirectoryError(path)
                (copy / path).parent.mkdir(parents=True, exist_ok=True)
                (fresh / path).rename(copy / path)


def differing(one: GitTree, other: GitTree) -> list[str]:
    entries = set(one.entries.items()) ^ set(other.entries.items())
    submodules = set(one.submodules.items()) ^ set(other.submodules.items())
    return sorted({path for path, _ in (*entries, *submodules)})


def cloned(source: Folders, folder: Path) -> Folders | None:
    """No file is shared, or a test could write through to the other. It fails on a full disk or an unreadable file."""
    folder.mkdir(mode=0o700)
    clone = Folders.inside(folder)
    # Modification times are kept for the build tools, and no link is followed.
    command, pairs = ("cp", "-pPR", "--"), zip(source, clone, strict=True)
    copying = [subprocess.Popen([*command, old, new], stderr=subprocess.DEVNULL) for old, new in pairs]
    codes = [each.wait() for each in copying]
    return None if any(codes) else clone


def _prune(copy: Path, path: str) -> None:
    """An empty folder can still be imported, or stand where the other tree has a file."""
    for folder in ancestors(folder_of(path))[:-1]:
        place = copy / folder
        if stays_inside(copy, f"{folder}/.x") and place.is_dir() and not any(place.iterdir()):
            place.rmdir()
