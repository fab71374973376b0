"""A cache that the base's run fills, and with which later copies start. `docs/caches.md` has the reasoning."""

import re
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from testguard.model.source import Tree

WORK_FOLDER = ".git/testguard-caches"
"""For a cache that a runner is told where to put. It is in the copy, and no commit can have a file there."""

Picker = Callable[[Path, list[str]], Iterable[str]]
"""Given a cache's folder and the regular files that the run wrote there, name those to keep."""
Comparison = Callable[[Tree, Tree, Collection[str]], bool]
"""Is given the base, another tree, and the paths in which they differ."""

_PACKAGE_FILE = r"\.(tgz|tar(\.\w+)?|zip|whl|crate|[aj]ar|pom|module)$"


class KeptCache(NamedTuple):
    """Only what its tool finds by content, or by a name that never changes its meaning, may be kept."""

    folder: str
    """In the home if a toolchain declares it, and in the copy if a runner does."""
    pick: Picker
    serves: Comparison | None = None
    """Says whether the tool will notice all that matters of the difference."""
    is_download: bool = False
    """What it holds depends neither on the machine's tools nor on the installed packages."""
    goes_by_paths: bool = False
    """It is of use only where every copy has the same path."""
    markers: tuple[str, ...] = ()
    """If given, it is only for a project with a file of one of these names."""
    is_sound_for: Callable[[Path], bool] | None = None
    """Says whether its tool notices every change to the project in this folder."""
    unchanging: str = "(?!)"
    """A pattern for files that the tool only reads. Where the tests cannot write to them, they are not copied."""
    replaces: str = ""
    """The variable of a sifted `PackageCache` at the same place. What the base used of that is kept too."""


def matching(pattern: str) -> Picker:
    return lambda _, paths: filter(re.compile(pattern).search, paths)


def downloads(folder: str, pick: Picker, unchanging: str = "(?!)") -> KeptCache:
    return KeptCache(folder, pick, _has_the_same_packages, is_download=True, unchanging=unchanging)


def _has_the_same_packages(base: Tree, tree: Tree, differing: Collection[str]) -> bool:
    """A package that lies in the repository can change while its name and version stay."""
    return not any(re.search(_PACKAGE_FILE, path) for path in differing)
