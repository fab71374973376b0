"""What lies in the user's checkout beside the commits: uncommitted work, and files that git ignores."""

import os
import posixpath
import shutil
import uuid
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from testguard.adapters.toolchain import known_tools
from testguard.git.process import Git
from testguard.git.submodules import submodule_git
from testguard.git.tree import SUBMODULE_MODE
from testguard.model.credentials import KEY_FILE_BYTES, holds_credential, is_code, is_credential_file
from testguard.model.evidence import BUNDLE_FORMAT, MANIFEST_FILE
from testguard.model.regex import Regex

_FIXTURES = Regex(r"(^|/)_*(fixtures?|test[-_]?data|samples?|cases)_*(/|$)")


class Snapshot(NamedTuple):
    tree: str
    """Of the working files."""
    staged: str | None
    """The tree that `git commit` would record. There is none in the middle of a conflict."""
    credentials: tuple[str, ...]
    """Untracked files that were left out."""
    concealed: tuple[str, ...]
    """Files whose edits git was told to overlook. That is where people keep their own settings."""


def snapshot(git: Git, worktree_dir: Path, scratch: Path) -> Snapshot:
    git = _with_copy_of_index(git, worktree_dir, scratch)
    entries = [_IndexEntry.parse(record) for record in git.fields("ls-files", "-z", "--stage", "-v")]
    staged = _written_tree(git)

    concealed = _reveal(git, entries)
    git.output("add", "--update", "--sparse")
    untracked = _untracked(git)
    local = tuple(f"{folder}/" for folder in _marked_folders(untracked) + _bundles(git.folder, untracked))
    files = [path for path in untracked if not path.startswith(local) and not path.endswith("/")]
    credentials = [path for path in files if is_credential(git.folder, path) and not _is_sample(git.folder, path)]
    _update_index(git, set(files).difference(credentials), "--add", "--replace")
    for path in (entry.path for entry in entries if entry.mode == SUBMODULE_MODE):
        credentials += _add_submodule_work(git, path, scratch)
    return Snapshot(git.line("write-tree"), staged, tuple(credentials), tuple(concealed))


def staged_tree(git: Git, worktree_dir: Path, scratch: Path) -> str | None:
    """Return `Snapshot.staged` without looking at the working files."""
    return _written_tree(_with_copy_of_index(git, worktree_dir, scratch))


def is_credential(root: Path, path: str, *, is_ignored: bool = False) -> bool:
    """A file that is about to be committed may hold a made-up token. In an ignored one, a token is likely real."""
    file, content = root / path, b""
    with suppress(OSError):
        if file.is_symlink() and is_credential_file(os.fspath(file.readlink())):
            return True
        if file.is_file() and file.stat().st_size <= KEY_FILE_BYTES:
            content = file.read_bytes()
    # Ignored code stays behind unless it is build output, in which such text is the program's own.
    is_data = is_ignored and not is_code(path)
    return is_credential_file(path, content) or (is_data and holds_credential(path, content))


def _is_sample(root: Path, path: str) -> bool:
    """A fixture, or the data of a package about credentials, has such a name and nothing secret in it."""
    folder, name = posixpath.split(path)
    if not folder or "/." in f"/{path}" or (root / path).is_symlink() or (root / path).stat().st_size > KEY_FILE_BYTES:
        return False
    is_beside_code = any(is_code(each.name) for each in (root / folder).iterdir())
    is_work = bool(_FIXTURES.search(folder)) or (is_beside_code and not is_credential_file(name))
    return is_work and not holds_credential(path, (root / path).read_bytes())


def ignored_paths(git: Git) -> list[str]:
    """Return the outermost files and folders that are part of no commit: build output and dependencies."""
    listed = git.fields("ls-files", "-z", "--others", "--ignored", "--exclude-standard", *_local_names(), "--directory")
    outermost: list[str] = []
    for path in sorted([*listed, *(f"{folder}/" for folder in _marked_folders(_untracked(git)))]):
        if not (outermost and outermost[-1].endswith("/") and path.startswith(outermost[-1])):
            outermost.append(path)
    return [path for path in outermost if not _is_manifest(git.folder / path / MANIFEST_FILE)]


class _IndexEntry(NamedTuple):
    mode: str
    path: str
    is_overlooked: bool

    @classmethod
    def parse(cls, record: str) -> "_IndexEntry":
        header, _, path = record.partition("\t")
        tag, mode, *_ = header.split()
        # Lower case stands for assume-unchanged, and S for skip-worktree.
        return cls(mode, path, tag.islower() or tag == "S")


def _with_copy_of_index(git: Git, worktree_dir: Path, scratch: Path) -> Git:
    """The user's own index stays as it is."""
    index = scratch / f"index-{uuid.uuid4().hex}"
    with suppress(FileNotFoundError):
        # The copy keeps its timestamp, by which git notices edits made in the same second as the index.
        shutil.copy2(_index_in_use(worktree_dir), index)
    return git.using(GIT_INDEX_FILE=index)


def _written_tree(git: Git) -> str | None:
    return git.attempt("write-tree").stdout.decode().strip() or None


def _index_in_use(worktree_dir: Path) -> Path:
    """`git commit --all` gives its hooks another index beside the usual one."""
    usual = worktree_dir / "index"
    given = Path(os.environ.get("GIT_INDEX_FILE") or usual).resolve()
    return given if given.parent == usual.parent.resolve() else usual


def _reveal(git: Git, entries: Iterable[_IndexEntry]) -> list[str]:
    """Let git see the edits that it was told to overlook, except those that put in a credential."""
    paths = [entry.path for entry in entries if entry.is_overlooked and not is_credential_file(entry.path)]
    _update_index(git, paths, "--no-assume-unchanged")
    # A sparse checkout marks its absent files in the same way. They are not deleted.
    _update_index(git, [path for path in paths if os.path.lexists(git.folder / path)], "--no-skip-worktree")
    return paths


def _add_submodule_work(git: Git, path: str, scratch: Path) -> list[str]:
    """Point the index at a commit that holds the submodule's uncommitted work. Return the credentials left out."""
    inner = submodule_git(git, path)
    if inner is None:
        return []
    work = snapshot(inner, Path(inner.line("rev-parse", "--absolute-git-dir")), scratch)
    commit, tree = inner.line("rev-parse", "HEAD", "HEAD^{tree}").split()
    if work.tree != tree:
        commit = inner.line("commit-tree", "-p", commit, "-m", "Tested tree", work.tree)
    git.output("update-index", "--add", "--cacheinfo", SUBMODULE_MODE, commit, path)
    return [f"{path}/{name}" for name in work.credentials]


def _update_index(git: Git, paths: Iterable[str], *options: str) -> None:
    if listed := "\0".join(paths):
        git.output("update-index", *options, "-z", "--stdin", stdin=os.fsencode(listed))


def _local_names() -> list[str]:
    return [f"--exclude={name}" for name in known_tools().never_committed]


def _untracked(git: Git) -> list[str]:
    return git.fields("ls-files", "-z", "--others", "--exclude-standard", *_local_names())


def _marked_folders(paths: Iterable[str]) -> list[str]:
    """A virtual environment or a build cache says by a file in it that it is no work, whatever it is called."""
    markers = {*known_tools().environment_markers, "CACHEDIR.TAG"}
    return [folder for folder, name in map(posixpath.split, paths) if folder and name in markers]


def _bundles(root: Path, paths: Iterable[str]) -> list[str]:
    """Evidence stored inside the checkout is not part of the change."""
    return [
        posixpath.dirname(path) for path in paths if path.endswith(f"/{MANIFEST_FILE}") and _is_manifest(root / path)
    ]


def _is_manifest(file: Path) -> bool:
    with suppress(OSError):
        if file.is_file():
            with file.open("rb") as stream:
                return BUNDLE_FORMAT.rpartition("/")[0].encode() in stream.read(64)
    return False
