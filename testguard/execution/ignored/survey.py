"""What lies in the checkout's ignored files and folders."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path

from testguard.adapters.runner import Runner
from testguard.adapters.toolchain import any_of, known_tools
from testguard.execution.ignored.folders import Folders
from testguard.git.worktree import is_credential
from testguard.model.credentials import is_credential_file
from testguard.model.patterns import path_matcher

_LARGE_FILES = 5000
_LARGE_BYTES = 200 * 2**20


class FolderUse(Enum):
    PACKAGES = auto()
    """Installed dependencies."""
    TOOL_CACHE = auto()
    """A folder whose tool knows what in it is out of date."""
    FILES = auto()


@dataclass
class IgnoredItem:
    """One outermost ignored file or folder."""

    path: str
    use: FolderUse
    is_folder: bool
    files: dict[str, os.stat_result] = field(default_factory=dict)
    """Without what packages, or a tool's cache, consist of."""
    credentials: list[str] = field(default_factory=list)
    holds_packages: bool = False
    """It is a folder of packages, or has one inside."""

    @property
    def is_large(self) -> bool:
        """Copying a data set, or another language's build, for every run would cost more than the tests."""
        return len(self.files) > _LARGE_FILES or sum(status.st_size for status in self.files.values()) > _LARGE_BYTES


def survey(
    checkout: Path, ignored: Sequence[str], runner: Runner, hidden: Sequence[Path], folders: Folders | None = None
) -> list[IgnoredItem]:
    """What cannot be read is passed over: the run does without it, as a fresh clone would."""
    stays_behind = path_matcher(("/.testguard/", *known_tools().left_behind, *runner.stale))
    unwanted = {*hidden, Path(tempfile.gettempdir()).resolve()}
    folders = folders or Folders()
    items = []
    for listed in ignored:
        path = listed.rstrip("/")
        place, is_folder = checkout / path, listed.endswith("/")
        # A folder with a `.git` is another repository.
        if stays_behind(listed) or place in unwanted or os.path.lexists(place / ".git"):
            continue
        if os.path.islink(place) or os.access(place, os.R_OK | os.X_OK * is_folder):  # noqa: PTH114 - never raises
            item = IgnoredItem(path, _use_of(place, folders), is_folder or os.path.isdir(place))  # noqa: PTH112
            _look_into(item, checkout, unwanted, folders)
            items.append(item)
    return items


def digests_of(checkout: Path, items: Sequence[IgnoredItem], folders: Folders) -> dict[str, str]:
    """A tool's own cache is left out: it changes with every build, and changes no result."""
    return {item.path: folders.digest(checkout / item.path) for item in items if item.use is not FolderUse.TOOL_CACHE}


def _use_of(folder: Path, folders: Folders) -> FolderUse:
    tools, listed = known_tools(), folders.names_in(str(folder))
    names = {*listed.files, *listed.folders}
    if folder.name in tools.package_folders or any(map(any_of(tools.package_markers).fullmatch, names)):
        return FolderUse.PACKAGES
    return FolderUse.FILES if names.isdisjoint(tools.cache_markers) else FolderUse.TOOL_CACHE


def _look_into(item: IgnoredItem, checkout: Path, unwanted: set[Path], folders: Folders) -> None:
    """List its files and credentials. Packages and caches are too large to list, and are only searched for logins."""
    if not item.is_folder:
        _add_file(item, checkout, item.path)
        return
    if (checkout / item.path).is_symlink() and is_credential(checkout, item.path):
        item.credentials.append(item.path)
    pending = [item.path]
    while pending:
        folder = pending.pop()
        use = _use_of(checkout / folder, folders)
        item.holds_packages |= use is FolderUse.PACKAGES
        names = folders.names_in(str(checkout / folder))
        for path in (f"{folder}/{name}" for name in names.files):
            if use is FolderUse.FILES:
                _add_file(item, checkout, path)
            elif is_credential(checkout, path):
                item.credentials.append(path)
        for name in names.folders:
            path = f"{folder}/{name}"
            if use is FolderUse.PACKAGES:
                item.credentials += _secret_dotfiles(checkout, path, folders)
            elif use is FolderUse.FILES and name not in known_tools().bytecode_folders:
                pending += [] if checkout / path in unwanted else [path]


def _secret_dotfiles(checkout: Path, folder: str, folders: Folders) -> Iterator[str]:
    """Certificates and sample keys are parts of a package. A `.env` or a `.netrc` is not."""
    for parent, names in folders.walk(str(checkout / folder)):
        for name in names.files:
            if name[0] == "." and is_credential_file(name) and not os.path.isdir(f"{parent}/{name}"):  # noqa: PTH112
                yield Path(parent, name).relative_to(checkout).as_posix()


def _add_file(item: IgnoredItem, checkout: Path, path: str) -> None:
    with suppress(OSError):
        item.files[path] = os.lstat(f"{checkout}/{path}")
        # Reading every file of a data set would take too long, and a key has no suffix or a telling one.
        is_read = len(item.files) <= _LARGE_FILES or "." not in path.rpartition("/")[2]
        if is_credential(checkout, path, is_ignored=True) if is_read else is_credential_file(path):
            item.credentials.append(path)
