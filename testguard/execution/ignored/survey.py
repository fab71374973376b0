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
from testguard.git.worktree import is_credential
from testguard.isolation.ignored import NODE_CACHES
from testguard.model.credentials import is_credential_file
from testguard.model.patterns import path_matcher

_CACHES = ("/.testguard/", "__pycache__/", ".*_cache/", ".hypothesis/", ".tox/", ".nox/", ".idea/", ".vscode/")
_PACKAGE_FOLDERS = ("node_modules", "site-packages", "__pypackages__", "bower_components", ".eggs", ".yarn", "vendor")
_PACKAGE_MARKERS = ("pyvenv.cfg", "conda-meta")
_LARGE_FILES = 5000
_LARGE_BYTES = 200 * 2**20


class Kind(Enum):
    PACKAGES = auto()
    """Installed dependencies."""
    TOOL_CACHE = auto()
    """A folder such as Cargo's `target`, whose tool knows what in it is out of date."""
    FILES = auto()


@dataclass
class Entry:
    """One outermost ignored file or folder."""

    path: str
    kind: Kind
    is_folder: bool
    files: dict[str, os.stat_result] = field(default_factory=dict)
    """Without what packages, or a tool's cache, consist of."""
    credentials: list[str] = field(default_factory=list)
    packages: list[str] = field(default_factory=list)
    """Folders of packages: this one, or some inside it."""

    @property
    def is_large(self) -> bool:
        """Copying a data set, or another language's build, for every run would cost more than the tests."""
        return len(self.files) > _LARGE_FILES or sum(status.st_size for status in self.files.values()) > _LARGE_BYTES


def survey(checkout: Path, ignored: Sequence[str], runner: Runner, hidden: Sequence[Path]) -> list[Entry]:
    """What cannot be read is passed over: the run does without it, as a fresh clone would."""
    stays_behind = path_matcher((*_CACHES, *runner.stale))
    unwanted = {*hidden, Path(tempfile.gettempdir()).resolve()}
    entries = []
    for listed in ignored:
        path = listed.rstrip("/")
        place, is_folder = checkout / path, listed.endswith("/")
        if stays_behind(listed) or place in unwanted or os.path.lexists(place / ".git"):
            continue
        if os.path.islink(place) or os.access(place, os.R_OK | os.X_OK * is_folder):  # noqa: PTH114 - never raises
            entry = Entry(path, _kind(place), is_folder or os.path.isdir(place))  # noqa: PTH112
            _look_into(entry, checkout, unwanted)
            entries.append(entry)
    return entries


def contents_digest(place: Path, most_files: int = 1_000_000) -> str:
    """Cover the name, size and time of everything under a path, less the caches that any run may write.

    What is too large to go through never gets the same digest twice.
    """
    digest, numbers = hashlib.sha256(), itertools.count()
    with suppress(OSError):
        digest.update(repr(_stamp(place.stat()) if place.is_file() else None).encode())
    pending = [os.fspath(place)]
    while pending:
        for child in sorted(_children(pending.pop()), key=lambda child: child.name):
            if next(numbers) > most_files:
                return uuid.uuid4().hex
            with suppress(OSError):
                if not child.is_dir(follow_symlinks=False):
                    digest.update(repr((child.path, _stamp(child.stat(follow_symlinks=False)))).encode())
                elif child.name not in ("__pycache__", ".git", *NODE_CACHES):
                    pending.append(child.path)
    return digest.hexdigest()


def _stamp(status: os.stat_result) -> tuple[int, int, int]:
    # Not the change time: the hard links of a copy move that.
    return status.st_ino, status.st_mtime_ns, status.st_size


def _kind(folder: Path) -> Kind:
    names = [child.name for child in _children(folder)]
    if folder.name in _PACKAGE_FOLDERS or any(n in _PACKAGE_MARKERS or n.endswith(".dist-info") for n in names):
        return Kind.PACKAGES
    return Kind.TOOL_CACHE if ".rustc_info.json" in names or "CACHEDIR.TAG" in names else Kind.FILES


def _look_into(entry: Entry, checkout: Path, unwanted: set[Path]) -> None:
    if not entry.is_folder:
        _add_file(entry, checkout, entry.path)
    elif (checkout / entry.path).is_symlink() and is_credential(checkout, entry.path):
        entry.credentials.append(entry.path)
    pending = [entry.path] if entry.is_folder else []
    while pending:
        folder = pending.pop()
        kind = _kind(checkout / folder)
        entry.packages += [folder] if kind is Kind.PACKAGES else []
        for child in _children(checkout / folder):
            path = f"{folder}/{child.name}"
            if child.is_dir(follow_symlinks=False):
                is_wanted = kind is Kind.FILES and child.name != "__pycache__" and Path(child) not in unwanted
                pending += [path] if is_wanted else []
                entry.credentials += _secret_dotfiles(checkout, path) if kind is Kind.PACKAGES else ()
            elif kind is Kind.FILES:
                _add_file(entry, checkout, path)
            elif is_credential(checkout, path):
                entry.credentials.append(path)


def _secret_dotfiles(checkout: Path, folder: str) -> Iterator[str]:
    """Certificates and sample keys are parts of a package. A `.env` or a `.netrc` is not."""
    for parent, _, names in os.walk(checkout / folder):
        dotfiles = (name for name in names if name.startswith(".") and is_credential_file(name))
        yield from (Path(parent, name).relative_to(checkout).as_posix() for name in dotfiles)


def _add_file(entry: Entry, checkout: Path, path: str) -> None:
    with suppress(OSError):
        entry.files[path] = os.lstat(f"{checkout}/{path}")
        # Reading every file of a data set would take too long, and a key has no suffix or a telling one.
        is_read = len(entry.files) <= _LARGE_FILES or "." not in path.rpartition("/")[2]
        if is_credential(checkout, path, is_ignored=True) if is_read else is_credential_file(path):
            entry.credentials.append(path)


def _children(folder: str | Path) -> Iterator[os.DirEntry[str]]:
    with suppress(OSError), os.scandir(folder) as children:
        yield from list(children)
