"""Moving a cache's files out of a sandbox's folders and into them. No link there is ever followed."""
# ruff: noqa: PTH101, PTH108, PTH123 - a `Path` for each of thousands of files would double the time

import os
import re
import shutil
import stat
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

from testguard.execution.kept.shelf import Entry, KeptFile
from testguard.isolation.collect import regular_files, stays_inside
from testguard.model.paths import folder_of, name_of

_SMALL_BYTES = 2**16


def next_moment(folder: Path) -> int:
    """Return a change time that nothing written so far has. The file system's clock moves in steps."""
    os.utime(folder)
    before = folder.lstat().st_ctime_ns
    while folder.lstat().st_ctime_ns == before:
        time.sleep(0.001)
        os.utime(folder)
    return folder.lstat().st_ctime_ns


def written_since(root: Path, folder: str, moment: int) -> list[str]:
    """Go by the change time, because tools set the modification time of what they unpack."""
    if not stays_inside(root, f"{folder}/.x"):
        return []
    return [path for path in regular_files(root / folder) if os.lstat(f"{root}/{folder}/{path}").st_ctime_ns >= moment]


def lay_out(entry: Entry, root: Path, folder: str, unchanging: str, latest: int) -> None:
    """Put the entry's files there for the owner of `root`, dated no later than `latest`.

    Where a link stands for a folder, the caller has that part already.
    """
    owner = root.lstat()
    is_anothers = owner.st_uid != os.getuid()
    may_share = re.compile(unchanging).search

    @cache
    def is_made(path: str) -> bool:
        if path == ".":
            return True
        if name_of(path) in ("", ".", "..") or not is_made(folder_of(path)):
            return False
        with suppress(FileExistsError):
            (root / path).mkdir()
            hand_over(f"{root}/{path}")
        return stat.S_ISDIR((root / path).lstat().st_mode)

    def hand_over(place: str) -> None:
        if is_anothers:
            os.chown(place, owner.st_uid, owner.st_gid, follow_symlinks=False)

    laid = []
    try:
        for file, stored in entry.located():
            place = f"{root}/{folder}/{file.path}"
            if is_made(folder_of(f"{folder}/{file.path}")) and _make_room(place):
                laid.append(place)
                if not (is_anothers and may_share(file.path) and _shared(stored, place)):
                    _copy(file, stored, place, min(file.modified, latest))
                    hand_over(place)
    except OSError:
        # A tool does better with none of a cache than with a part.
        for place in laid:
            Path(place).unlink(missing_ok=True)


def _make_room(place: str) -> bool:
    try:
        is_folder = stat.S_ISDIR(os.lstat(place).st_mode)
    except FileNotFoundError:
        return True
    if not is_folder:
        os.unlink(place)
    return not is_folder


def _shared(stored: str, place: str) -> bool:
    try:
        os.link(stored, place)
    except OSError:  # It is on another file system.
        return False
    return True


def _copy(file: KeptFile, stored: str, place: str, modified: int) -> None:
    if file.size > _SMALL_BYTES:
        shutil.copyfile(stored, place)
    else:
        with open(stored, "rb", buffering=0) as old, open(place, "xb") as new:
            new.write(old.read())
    if file.is_program:
        os.chmod(place, 0o755)
    os.utime(place, ns=(modified, modified))
