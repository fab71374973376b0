"""What lies in the checkout's ignored files and folders."""

import hashlib
import itertools
import os
import tempfile
import uuid
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path

from testguard.adapters.runner import Runner
from testguard.adapters.toolchain import any_of, known_tools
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


def survey(checkout: Path, ignored: Sequence[str], runner: Runner, hidden: Sequence[Path]) -> list[IgnoredItem]:
    """What cannot be read is passed over: the run does without it, as a fresh clone would."""
    stays_behind = path_matcher(("/.testguard/", *known_tools().left_behind, *runner.stale))
    unwanted = {*hidden, Path(tempfile.gettempdir()).resolve()}
    items = []
    for listed in ignored:
        path = listed.rstrip("/")
        place, is_folder = checkout / path, listed.endswith("/")
        # A folder with a `.git` is another repository.
        if stays_behind(listed) or place in unwanted or os.path.lexists(place / ".git"):
            continue
        if os.path.islink(place) or os.access(place, os.R_OK | os.X_OK * is_folder):  # noqa: PTH114 - never raises
            item = IgnoredItem(path, _use_of(place), is_folder or os.path.isdir(place))  # noqa: PTH112
            _look_into(item, checkout, unwanted)
            items.append(item)
    return items


def contents_digest(place: Path, most_files: int = 1_000_000) -> str:
    """Cover the name, size and time of everything under a path, less the caches that any run may write.

    What is too large to go through never gets the same digest twice.
    """
    digest, numbers = hashlib.sha256(), itertools.count()
    with suppress(OSError):
        digest.update(repr(_stamp(place.stat()) if place.is_file() else None).encode())
    skipped = (".git", *known_tools().bytecode_folders, *known_tools().module_caches)
    pending = [os.fspath(place)]
    while pending:
        for child in sorted(_children(pending.pop()), key=lambda child: child.name):
            if next(numbers) > most_files:
                return uuid.uuid4().hex
            with suppress(OSError):
                if not child.is_dir(follow_symlinks=False):
                    digest.update(repr((child.path, _stamp(child.stat(follow_symlinks=False)))).encode())
                elif child.name not in skipped:
                    pending.append(child.path)
    return digest.hexdigest()


def _stamp(status: os.stat_result) -> tuple[int, int, int]:
    # Not the change time: the hard links of a copy move that.
    return status.st_ino, status.st_mtime_ns, status.st_size


def _use_of(folder: Path) -> FolderUse:
    tools, names = known_tools(), {child.name for child in _children(folder)}
    if folder.name in tools.package_folders or any(map(any_of(tools.package_markers).fullmatch, names)):
        return FolderUse.PACKAGES
    return FolderUse.FILES if names.isdisjoint(tools.cache_markers) else FolderUse.TOOL_CACHE


def _look_into(item: IgnoredItem, checkout: Path, unwanted: set[Path]) -> None:
    """List its files and credentials. Packages and caches are too large to list, and are only searched for logins."""
    if not item.is_folder:
        _add_file(item, checkout, item.path)
        return
    if (checkout / item.path).is_symlink() and is_credential(checkout, item.path):
        item.credentials.append(item.path)
    pending = [item.path]
    while pending:
        folder = pending.pop()
        use = _use_of(checkout / folder)
        item.holds_packages |= use is FolderUse.PACKAGES
        for child in _children(checkout / folder):
            path = f"{folder}/{child.name}"
            if not child.is_dir(follow_symlinks=False):
                if use is FolderUse.FILES:
                    _add_file(item, checkout, path)
                elif is_credential(checkout, path):
                    item.credentials.append(path)
            elif use is FolderUse.PACKAGES:
                item.credentials += _secret_dotfiles(checkout, path)
            elif use is FolderUse.FILES and child.name not in known_tools().bytecode_folders:
                pending += [] if Path(child) in unwanted else [path]


def _secret_dotfiles(checkout: Path, folder: str) -> Iterator[str]:
    """Certificates and sample keys are parts of a package. A `.env` or a `.netrc` is not."""
    for parent, _, names in os.walk(checkout / folder):
        dotfiles = (name for name in names if name.startswith(".") and is_credential_file(name))
        yield from (Path(parent, name).relative_to(checkout).as_posix() for name in dotfiles)


def _add_file(item: IgnoredItem, checkout: Path, path: str) -> None:
    with suppress(OSError):
        item.files[path] = os.lstat(f"{checkout}/{path}")
        # Reading every file of a data set would take too long, and a key has no suffix or a telling one.
        is_read = len(item.files) <= _LARGE_FILES or "." not in path.rpartition("/")[2]
        if is_credential(checkout, path, is_ignored=True) if is_read else is_credential_file(path):
            item.credentials.append(path)


def _children(folder: str | Path) -> Iterator[os.DirEntry[str]]:
    with suppress(OSError), os.scandir(folder) as children:
        yield from list(children)
