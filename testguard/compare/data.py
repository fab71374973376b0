"""Compares two versions of a file of test data by what it holds. Layout and additions are no loss."""

import csv
import json
import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePath
from typing import Any, NamedTuple

from testguard.adapters.conventions import in_data_folder
from testguard.compare.documents import examples_of
from testguard.compare.excerpts import excerpt
from testguard.compare.formats import parsed
from testguard.model.observations import DataLoss, Unexamined
from testguard.model.paths import ancestors, folder_of, name_of
from testguard.model.regex import Regex
from testguard.model.source import MAX_SOURCE_BYTES, Diff, FileChange, clean, source_text

_NOT_DATA = Regex(
    r"(?i)\..*|(readme|licen[cs]e|requirements|constraints|(expected|known)[-_]failures)\b.*|py\.typed|.*\.pyi"
)
_LOCK_FILE = Regex(r"(?i)(?!.*(expect|golden|snapshot)).*(\.lock(b|file)?|-lock\.(json|yaml))")
_VERSION = Regex(r"""^\s*"?version"?\s*[=:]\s*["'](\d[^"']*)""", re.MULTILINE)
_MAX_GROWN_ROWS = 200
_MAX_NEW_BYTES = 2**20


class Loss(NamedTuple):
    before: object = None
    after: object = None
    is_removal: bool = False
    is_submodule: bool = False


class KeptData(NamedTuple):
    """Data that only grew or moved. The base's tests are read with it, so that it makes no difference."""

    contents: Mapping[str, bytes]
    moves: Mapping[str, str]


def kept(diff: Diff, changes: Sequence[FileChange]) -> KeptData:
    pairs = {change.old: change.new for change in changes if change.old and change.new}
    # Another suffix may send the file to another reader.
    moves = {old: new for old, new in pairs.items() if old != new and PurePath(old).suffix == PurePath(new).suffix}
    contents = {old: diff.head.read(new) or b"" for old, new in pairs.items()}
    # A list that grew may name a new file.
    added = (change.new for change in changes if change.new and not change.old and change.new in diff.head.paths)
    contents |= {
        path: diff.head.read(path) or b"" for path in added if pairs and diff.head.size(path) <= _MAX_NEW_BYTES
    }
    return KeptData(contents, moves | _moved_folders(diff, moves))


def _moved_folders(diff: Diff, moves: Mapping[str, str]) -> dict[str, str]:
    """Find the folders whose files all went to one place, and kept their names there."""
    votes: Counter[tuple[str, str]] = Counter()
    for old, new in moves.items():
        while old and name_of(old) == name_of(new):
            old, new = posixpath.dirname(old), posixpath.dirname(new)
            votes[old, new] += 1
    sizes = Counter(folder for path in (diff.base.paths if votes else ()) for folder in ancestors(folder_of(path)))
    return {old: new for (old, new), count in votes.items() if count == sizes[old]}


def is_data(path: str) -> bool:
    """Notes, licences and tools' settings also lie among the tests."""
    return not _NOT_DATA.fullmatch(name_of(path))


def loss(diff: Diff, change: FileChange, *, only_examples: bool = False) -> Loss | None:
    if change.old is None or _LOCK_FILE.fullmatch(change.old):
        return None
    if change.new is None:
        return Loss(is_removal=True)
    if change.old not in diff.base.paths or change.new not in diff.head.paths:
        return Loss(is_submodule=True)
    if max(diff.base.size(change.old), diff.head.size(change.new)) > MAX_SOURCE_BYTES:
        is_moved = change.old != change.new and diff.base.size(change.old) == diff.head.size(change.new)
        return None if is_moved and diff.base.read(change.old) == diff.head.read(change.new) else Loss()
    old, new = clean(diff.base.read(change.old) or b""), clean(diff.head.read(change.new) or b"")
    if old == new:
        return None
    if b"\0" in old + new:
        return Loss()
    before, after = old.decode(errors="surrogateescape"), new.decode(errors="surrogateescape")
    is_manifest = _VERSION.search(before) or change.old.endswith(".toml")
    if is_manifest and any(before.replace(*bump) == after for bump in _releases(diff, change.old)):
        return None
    if only_examples:
        return _lost_lines(examples_of(before), examples_of(after))
    try:
        return _lost_value(parsed(change.old, before), parsed(change.new, after), 0)
    except (ValueError, csv.Error, RecursionError):
        return _lost_lines(before, after)


def _releases(diff: Diff, fixture: str) -> Iterator[tuple[str, str]]:
    """Yield the project's version, old and new, from manifests of the fixture's kind. The fixture merely follows."""
    for old, new in diff.changes:
        if old and old != fixture and name_of(old) == name_of(fixture) and not in_data_folder(old):
            before, after = _VERSION.search(source_text(diff.base, old)), _VERSION.search(source_text(diff.head, new))
            yield from [(before[1], after[1])] if before and after else []


def observed(change: FileChange, lost: Loss) -> DataLoss | Unexamined:
    path = change.paths[-1]
    if lost.is_submodule:
        message = f"the submodule {path} is part of the tests, and this repository does not show what changed in it"
        advice = "have a reviewer read `git diff --submodule=diff` and approve the change"
        return Unexamined(message, path, advice=advice)
    before, after = (None if side is None else excerpt(_spelling(side)) for side in lost[:2])
    return DataLoss(path, change.new is None, lost.is_removal, before, after)


def _spelling(value: object) -> str:
    spelling = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
    return spelling.encode(errors="backslashreplace").decode()


def _lost_value(old: Any, new: Any, lists: int) -> Loss | None:
    """Tables may gain keys and lists may gain rows. `lists` counts the lists of rows that this value is inside."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in old.items():
            if key not in new:
                return Loss({str(key): value}, is_removal=True)
            if lost := _lost_value(value, new[key], lists):
                return lost if isinstance(value, dict | list) else Loss({str(key): value}, {str(key): new[key]})
        return None
    if isinstance(old, list) and isinstance(new, list):
        # Inside a row, a list of plain values is one value.
        has_inner_rows = lists == 1 and old and all(isinstance(row, dict | list) for row in old)
        if not lists or has_inner_rows:
            return _lost_rows(old, new, lists + (len(old) > 1))
    return None if _canonical(old) == _canonical(new) else Loss(old, new)


def _canonical(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(sorted(f"{key!r}:{_canonical(item)}" for key, item in value.items())) + "}"
    return f"[{','.join(map(_canonical, value))}]" if isinstance(value, list) else repr(value)


def _lost_rows(old: Sequence[object], new: Sequence[object], lists: int) -> Loss | None:
    ours, theirs = ({_canonical(row): row for row in rows} for rows in (old, new))
    gone = [row for key, row in ours.items() if key not in theirs]
    come = [row for key, row in theirs.items() if key not in ours][:_MAX_GROWN_ROWS]
    for row in gone:
        grown = next((at for at, other in enumerate(come) if not _lost_value(row, other, lists)), None)
        if grown is None:
            if len(old) == len(new) == 1:
                return _lost_value(row, new[0], lists)
            return Loss(row, come[0]) if len(come) >= len(gone) else Loss(row, is_removal=True)
        del come[grown]
    return None


def _lost_lines(old: str, new: str) -> Loss | None:
    """Text of no known format keeps all that it had if its lines are all still there, in their order."""
    if old.split() == new.split():
        return None
    before, after = ([" ".join(line.split()) for line in text.splitlines() if line.strip()] for text in (old, new))
    remaining = iter(after)
    if all(line in remaining for line in before):
        return None
    gone, come = (list((Counter(a) - Counter(b)).elements()) for a, b in ((before, after), (after, before)))
    return Loss("\n".join(gone) or None, "\n".join(come) or None, is_removal=bool(gone) and not come)
