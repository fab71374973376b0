"""Plans the two crosswise runs: the base's tests on the candidate's product, and the new tests on the base's."""

from collections.abc import Callable, Collection, Mapping, Sequence

from testguard.adapters.reader import Reader
from testguard.adapters.registry import language_of
from testguard.compare.renames import Renames, words
from testguard.model.source import MAX_SOURCE_BYTES, Diff, Overlay, Role, RoleOf, clean, text_of
from testguard.model.succession import Declaration, Fate, Succession

Inline = Mapping[tuple[str, str], Reader]
"""Product files whose inline tests changed, by their old and new path."""


def plan_replay(
    diff: Diff,
    role_of: RoleOf,
    inline: Inline,
    targets: Collection[str] | None,
    successions: Sequence[Succession],
    renames: Callable[[], Renames],
) -> Overlay:
    files = {path: diff.base.read(path) for path in diff.paths if role_of(path) is Role.TEST}
    wanted = None if targets is None else {path for path in targets if path in diff.base.paths}
    for (old, new), reader in inline.items():
        files[new] = reader.splice(new, clean(diff.base.read(old) or b""), clean(diff.head.read(new) or b""))
        if wanted and old in wanted:
            wanted = wanted - {old} | {new}
    if wanted:
        wanted = {path for path in wanted if path in files or path in diff.head.paths}
    moved = any(len(change.paths) == 2 and role_of(change.paths[0]) is Role.PRODUCT for change in diff.changes)
    if moved or any(each.follows_rename or each.fate is not Fate.KEPT for each in successions):
        for path in _follow(diff, role_of, files, successions, renames()):
            wanted = wanted and wanted - {path}
    return Overlay(files, None if wanted is None else frozenset(wanted))


def _follow(
    diff: Diff, role_of: RoleOf, files: dict[str, bytes | None], successions: Sequence[Succession], renames: Renames
) -> list[str]:
    """Make the restored files follow the product's renames. Return those that had to be left as the candidate's."""
    followers = {each.old.path for each in successions if each.follows_rename}
    followers -= {each.old.path for each in successions if not each.fate.keeps_checks}
    left = []
    for change in diff.changes if renames else ():
        path = change.old
        if path and language_of(path) and role_of(path) is Role.TEST and (source := files[path]):
            keep = words(text_of(diff.head, change.new) or "") if change.new else frozenset()
            files[path] = renames.apply(path, source, keep)
            if path in followers and files[path] == source:
                # Such as a class that moved to another package along with its test. The old file would not build.
                left.append(path)
                for each in change.paths:
                    files.pop(each, None)
    return left


def plan_proof(diff: Diff, role_of: RoleOf, inline: Inline, added: Sequence[Declaration]) -> Overlay:
    if not added or not any(role_of(path) is Role.PRODUCT for path in diff.paths):
        return Overlay()
    paths = [path for path in diff.paths if role_of(path) is Role.TEST]
    # It gives only a note, which is not worth holding a large file in memory.
    if any(diff.head.size(path) > MAX_SOURCE_BYTES for path in paths if path in diff.head.paths):
        return Overlay()
    files = {path: diff.head.read(path) for path in paths}
    for (old, new), reader in inline.items():
        if old == new:
            files[old] = reader.splice(old, clean(diff.head.read(new) or b""), clean(diff.base.read(old) or b""))
    return Overlay(files, frozenset(test.path for test in added if test.path in files or test.path in diff.base.paths))
