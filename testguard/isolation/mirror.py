"""Making a folder appear elsewhere, cheaply, so that new files land in the mirror and not in the original."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from testguard.adapters.toolchain import any_of, known_tools


def mirror(source: Path, target: Path, seen_as: Path, depth: int) -> None:
    """Make `depth` levels of real folders, and below them links to the place where the tests see `source`."""
    target.parent.mkdir(parents=True, exist_ok=True)
    if depth == 0 or not source.is_dir():
        target.symlink_to(seen_as)
        return
    is_rewritten = any_of(known_tools().rewritten).search
    is_sealed = any_of(known_tools().sealed).search
    pending = [("", depth)]
    while pending:
        folder, levels = pending.pop()
        (target / folder).mkdir(exist_ok=True)
        with suppress(PermissionError, FileNotFoundError), os.scandir(source / folder) as entries:
            for entry in entries:
                path = folder + entry.name
                if levels > 1 and entry.is_dir(follow_symlinks=False) and not is_sealed(path):
                    pending.append((f"{path}/", levels - 1))
                elif entry.is_file() and is_rewritten(path):
                    shutil.copy2(entry, f"{target}/{path}")
                else:
                    os.symlink(f"{seen_as}/{path}", f"{target}/{path}")  # noqa: PTH211 - thousands of them
