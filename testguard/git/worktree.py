"""What lies in the user's checkout beside the commits: uncommitted work, and files that git ignores."""

import os
import posixpath
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from testguard.git.process import Git
from testguard.model.evidence import BUNDLE_FORMAT, MANIFEST_FILE

# Nobody means to commit these, even where .gitignore forgets them.
_LOCAL_NAMES = ("--exclude=node_modules", "--exclude=__pycache__", "--exclude=.pytest_cache")
_LOCAL_MARKERS = {"pyvenv.cfg", "CACHEDIR.TAG"}


def snapshot(git: Git, index: Path) -> str:
    """Return the tree of the working files. `index` is a scratch file, so the user's own index stays as it is."""
    with suppress(FileNotFoundError):
        # The copy keeps its timestamp, by which git notices edits made in the same second as the index.
        shutil.copy2(git.line("rev-parse", "--path-format=absolute", "--git-path", "index"), index)
    git = git.using(GIT_INDEX_FILE=index)
    git.output("add", "--update")
    untracked = _untracked(git)
    local = tuple(f"{folder}/" for folder in _marked_folders(untracked) + _bundles(git.folder, untracked))
    work = [path for path in untracked if not path.startswith(local) and not path.endswith("/")]
    if work:
        git.output("update-index", "--add", "--replace", "-z", "--stdin", stdin=os.fsencode("\0".join(work)))
    return git.line("write-tree")


def ignored_paths(git: Git) -> list[str]:
    """Return the outermost files and folders that are part of no commit: build output and dependencies."""
    listed = git.fields("ls-files", "-z", "--others", "--ignored", "--exclude-standard", *_LOCAL_NAMES, "--directory")
    outermost: list[str] = []
    for path in sorted([*listed, *(f"{folder}/" for folder in _marked_folders(_untracked(git)))]):
        if not (outermost and outermost[-1].endswith("/") and path.startswith(outermost[-1])):
            outermost.append(path)
    return [path for path in outermost if not _is_manifest(git.folder / path / MANIFEST_FILE)]


def _untracked(git: Git) -> list[str]:
    return git.fields("ls-files", "-z", "--others", "--exclude-standard", *_LOCAL_NAMES)


def _marked_folders(paths: Iterable[str]) -> list[str]:
    return [folder for folder, name in map(posixpath.split, paths) if folder and name in _LOCAL_MARKERS]


def _bundles(root: Path, paths: Iterable[str]) -> list[str]:
    """Evidence stored inside the checkout is not part of the change."""
    return [
        posixpath.dirname(path) for path in paths if path.endswith(f"/{MANIFEST_FILE}") and _is_manifest(root / path)
    ]


def _is_manifest(file: Path) -> bool:
    if not file.is_file():
        return False
    with file.open("rb") as stream:
        return BUNDLE_FORMAT.rpartition("/")[0].encode() in stream.read(64)
