"""The merge that a checkout is in the middle of, and what git makes of a merge by itself."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from testguard.git.process import Git
from testguard.model.codes import Code
from testguard.model.finding import GateError


class Merge(NamedTuple):
    tree: str
    conflicts: list[str]


def incoming_commits(worktree_dir: Path) -> list[str]:
    """Return the parents that the next commit will have beside `HEAD`."""
    listing = worktree_dir / "MERGE_HEAD"
    return listing.read_text(encoding="ascii").split() if listing.is_file() else []


def announced_commits() -> list[str]:
    """`git merge` calls its hooks before it has stored those parents, and names them in the environment."""
    return [name.removeprefix("GITHEAD_") for name in os.environ if re.fullmatch(r"GITHEAD_[0-9a-f]{40,64}", name)]


def merge_base(git: Git, one: str, other: str) -> str | None:
    return git.attempt("merge-base", one, other).stdout.decode().strip() or None


def automatic_merge(git: Git, ours: str, theirs: str) -> Merge:
    options = ("--write-tree", "--allow-unrelated-histories", "--name-only", "-z")
    merge = git.attempt("merge-tree", *options, ours, theirs)
    tree, *conflicts = os.fsdecode(merge.stdout).partition("\0\0")[0].rstrip("\0").split("\0")
    # git 2.39 takes a tree that it lacks for an empty one, and goes on.
    if b"error: Could not read" in merge.stderr:
        message = f"git lacks an object that the merge needs: {os.fsdecode(merge.stderr).strip()}"
        raise GateError(Code.ENVIRONMENT_FAULT, message, help="fetch the repository in full")
    if merge.returncode == 0:
        return Merge(tree, [])
    if merge.returncode == 1 and tree:
        # Some conflicts, such as over a renamed folder, are in no one file.
        return Merge(tree, conflicts or ["."])
    message = f"`git merge-tree --write-tree` failed: {os.fsdecode(merge.stderr).strip()}"
    raise GateError(Code.ENVIRONMENT_FAULT, message, help="it needs git 2.38 or newer, and room in the temp folder")
