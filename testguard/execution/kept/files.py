"""Moving a cache's files out of a sandbox's folders and into them. No link there is ever followed."""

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

    Where a link is in the way, the caller has the file already.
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
            hand_over(root / path)
        return stat.S_ISDIR((root / path).lstat().st_mode)

    def hand_over(place: Path) -> None:
        if is_anothers:
            os.chown(place, owner.st_uid, owner.st_gid, follow_symlinks=False)

    laid = []
    try:
        for file, stored in entry.located():
            path = f"{folder}/{file.path}"
            if is_made(folder_of(path)) and _make_room(root / path):
                laid.append(root / path)
                if not (is_anothers and may_share(file.path) and _shared(stored, root / path)):
                    _copy(file._replace(modified=min(file.modified, latest)), stored, root / path)
                    hand_over(root / path)
    except OSError:
        # A tool does better with none of a cache than with a part.
        for place in laid:
            place.unlink(missing_ok=True)


def _make_room(place: Path) -> bool:
    try:
        is_plain = stat.S_ISREG(place.lstat().st_mode)
    except FileNotFoundError:
        return True
    if is_plain:
        place.unlink()
    return is_plain


def _shared(stored: Path, place: Path) -> bool:
    try:
        place.hardlink_to(stored)
    except OSError:  # It is on another file system.
        return False
    return True


def _copy(file: KeptFile, stored: Path, place: Path) -> None:
    shutil.copyfile(stored, place)
    if file.is_program:
        place.chmod(0o755)
    os.utime(place, ns=(file.modified, file.modified))
