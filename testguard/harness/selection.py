"""Settings that select files are judged by the files that they select, however they are spelled."""

from collections.abc import Callable

from testguard.model.source import Diff


def dropped_files(diff: Diff, selected_before: Callable[[str], bool], selected_now: Callable[[str], bool]) -> list[str]:
    """List the candidate's files that the old settings selected, here or before a move, and the new ones do not."""
    former = {change.new: change.old for change in diff.changes if change.old and change.new}
    return sorted(
        path
        for path in diff.head.paths
        if (selected_before(path) or (path in former and selected_before(former[path]))) and not selected_now(path)
    )


def leaves_out(paths: list[str]) -> str:
    others = f" and {len(paths) - 1} more" if len(paths) > 1 else ""
    return f"leaves out {paths[0]}{others}" if paths else ""
