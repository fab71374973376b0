"""Reading and deleting in folders that tests have written to. No link is ever followed."""

import os
import shutil
import stat
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

from testguard.model.codes import Code
from testguard.model.finding import GateError


def stays_inside(root: Path, relative_path: str) -> bool:
    """Say whether the path's folders lead nowhere but down from `root`. Its last part may be a link."""
    path = PurePosixPath(relative_path)
    if path.is_absolute() or ".." in path.parts or not path.parts:
        return False
    folders = [root / folder for folder in reversed(path.parents[:-1])]
    return not any(folder.is_symlink() or folder.is_file() for folder in folders)


def regular_files(root: Path, skip: Collection[str] = ()) -> Iterator[str]:
    """Yield the relative path of each regular file, without entering those in `skip`."""
    pending = [] if root.is_symlink() else [""]
    while pending:
        prefix = pending.pop()
        entries = []
        with suppress(OSError), os.scandir(root / prefix) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
        for entry in entries:
            path = prefix + entry.name
            if path in skip:
                continue
            if entry.is_dir(follow_symlinks=False):
                pending.append(f"{path}/")
            elif entry.is_file(follow_symlinks=False):
                yield path


def collect(root: Path, relative_paths: Iterable[str], destination: Path, limit: int) -> None:
    """Copy those of the paths that are regular files to the same paths under `destination`."""
    for path in relative_paths:
        try:
            if root.is_symlink() or not stays_inside(root, path) or not stat.S_ISREG((root / path).lstat().st_mode):
                continue
            descriptor = os.open(root / path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        except OSError:
            continue
        with os.fdopen(descriptor, "rb") as source:
            size = os.fstat(descriptor).st_size
            if size > limit:
                message = f"{path} has {size:,} bytes, and `limits.report` allows {limit:,}"
                raise GateError(Code.LIMIT_EXCEEDED, message)
            (destination / path).parent.mkdir(parents=True, exist_ok=True)
            with (destination / path).open("wb") as target:
                while chunk := source.read(min(size - source.tell(), 1 << 20)):
                    target.write(chunk)


def remove(root: Path, relative_path: str) -> None:
    """Delete a file, link or folder, if it is there."""
    path = root / relative_path
    if not stays_inside(root, relative_path):
        return
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
    else:
        unlock(path)
        shutil.rmtree(path)


def unlock(folder: Path) -> None:
    """Undo any `chmod` by which a test would keep its owner from deleting a folder."""
    pending = [] if os.getuid() == 0 or folder.is_symlink() else [str(folder)]
    while pending:
        path = pending.pop()
        with suppress(OSError):
            if not os.access(path, os.R_OK | os.W_OK | os.X_OK):
                Path(path).chmod(0o700)
            with os.scandir(path) as entries:
                pending += [entry.path for entry in entries if entry.is_dir(follow_symlinks=False)]
