"""The patch of uncommitted work that a bundle keeps."""

import os
import shutil
from collections.abc import Collection
from contextlib import closing
from typing import BinaryIO

from testguard.git.process import Git
from testguard.git.submodules import submodule_git
from testguard.git.tree import GitTree, Objects
from testguard.model.codes import Code
from testguard.model.credentials import holds_credential, is_credential_file
from testguard.model.finding import GateError
from testguard.model.source import MAX_SOURCE_BYTES

_PATHS_PER_CALL = 500


def write_patch(
    git: Git, old: GitTree, new: GitTree, target: BinaryIO, concealed: Collection[str] = (), prefix: str = ""
) -> None:
    """Stream the patch. A line before it names each file that it leaves out, and why."""
    shown, submodules = [], []
    for path in git.fields("diff-tree", "-r", "-z", "--name-only", "--ignore-submodules=none", old.commit, new.commit):
        if path in old.submodules and path in new.submodules:
            submodules.append(path)
        elif reason := _why_left_out(path, old, new, concealed):
            target.write(os.fsencode(f"# Left out, since {reason}: {prefix + path!r}\n"))
        else:
            shown.append(path)
    options = ("-r", "-p", "--binary", "--no-ext-diff", "--no-textconv")
    prefixes = (f"--src-prefix=a/{prefix}", f"--dst-prefix=b/{prefix}")
    for start in range(0, len(shown), _PATHS_PER_CALL):
        paths = (f":(literal){path}" for path in shown[start : start + _PATHS_PER_CALL])
        with git.start("diff-tree", *options, *prefixes, old.commit, new.commit, "--", *paths) as process:
            assert process.stdout
            shutil.copyfileobj(process.stdout, target)
        if process.returncode:
            raise GateError(Code.ENVIRONMENT_FAULT, "`git diff-tree` cannot write the patch of the uncommitted work")
    for path in submodules:
        if (inner := submodule_git(git, path)) and inner.has(old.submodules[path]):
            with closing(Objects(inner)) as objects:
                before, after = (GitTree(objects, tree.submodules[path]) for tree in (old, new))
                write_patch(inner, before, after, target, prefix=f"{prefix}{path}/")


def _why_left_out(path: str, old: GitTree, new: GitTree, concealed: Collection[str]) -> str | None:
    sides = [tree for tree in (old, new) if path in tree.paths]
    if path in concealed:
        return "git was told to overlook it"
    if any(tree.size(path) > MAX_SOURCE_BYTES for tree in sides):
        return f"it is larger than {MAX_SOURCE_BYTES // 2**20} MiB"
    if is_credential_file(path) or any(holds_credential(path, tree.read(path) or b"") for tree in sides):
        return "it may hold a credential"
    return None
