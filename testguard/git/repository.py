"""A repository that is only read. New objects go to a scratch store that borrows from it."""

import os
import re
import tempfile
import uuid
from collections.abc import Collection, Iterator, Mapping
from contextlib import closing, contextmanager
from functools import cache, cached_property
from pathlib import Path

from testguard.git.merges import automatic_merge, incoming_commits, merge_base
from testguard.git.process import Git
from testguard.git.refs import commit_named, default_branch, is_exact
from testguard.git.submodules import submodule_git
from testguard.git.temporary import temporary_root
from testguard.git.tree import SUBMODULE_MODE, GitTree, Objects
from testguard.git.worktree import Snapshot, snapshot
from testguard.model.codes import Code
from testguard.model.finding import GateError
from testguard.model.regex import Regex
from testguard.model.source import Diff, FileChange

_UNSHALLOW = "run `git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'` (on GitHub: `fetch-depth: 0`)"
# Whatever `.gitmodules` says, which a change can edit.
_ALL_SUBMODULES = "--ignore-submodules=none"
_HUNK = Regex(rb"^@@ -\S+ \+(\d+)(?:,(\d+))? @@", re.MULTILINE)


class Repository:
    def __init__(self, objects: Objects, git_dir: Path, worktree_dir: Path, scratch: Path) -> None:
        self.git = objects.git
        self.root = objects.git.folder
        self.git_dir = git_dir
        self.worktree_dir = worktree_dir
        """The git folder with this worktree's index and its merge in progress."""
        self.scratch = scratch
        self._objects = objects
        self._submodules: list[Objects] = []
        self._trees: dict[str, GitTree] = {}

    @cached_property
    def object_folders(self) -> tuple[Path, ...]:
        """A clone that was made with `--reference` or `--shared` keeps part of its history in another."""
        folders = [self.git_dir / "objects"]
        for folder in folders:
            listed = folder / "info/alternates"
            lines = os.fsdecode(listed.read_bytes()).splitlines() if listed.is_file() else []
            others = ((folder / line).resolve() for line in lines if line and not line.startswith("#"))
            folders += [other for other in others if other.is_dir() and other not in folders]
        return (self.scratch / "objects", *folders)

    def close(self) -> None:
        for objects in (self._objects, *self._submodules):
            objects.close()

    def tree(self, commit: str) -> GitTree:
        return self._trees.setdefault(commit, GitTree(self._objects, commit))

    def submodule(self, tree: GitTree, path: str) -> GitTree | None:
        """Return the commit that `tree` has for a submodule, if the checkout holds it."""
        git, commit = submodule_git(self.git, path), tree.submodules.get(path)
        if git is None or commit is None or not git.has(commit):
            return None
        self._submodules.append(Objects(git))
        return GitTree(self._submodules[-1], commit)

    def default_base(self) -> str:
        if name := default_branch(self.git):
            return name
        raise GateError(Code.USAGE_ERROR, "found no default branch, `main` or `master`", help="name it with --base")

    def commit_named(self, ref: str) -> str | None:
        known = self._objects.identify(f"{ref}^{{commit}}") if is_exact(ref) else None
        return known or commit_named(self.git, ref)

    def resolve(self, ref: str) -> str:
        commit = self.commit_named(ref)
        if commit:
            return commit
        advice = "check the name with `git branch --all`, or fetch it"
        if commit_named(self.git, f"origin/{ref}"):
            advice = f"there is no such local branch; use origin/{ref}"
        elif self._is_shallow():
            advice = f"this is a shallow clone; {_UNSHALLOW}"
        raise GateError(Code.USAGE_ERROR, f"{ref!r} is not a commit in {self.root}", help=advice)

    @cached_property
    def snapshot(self) -> Snapshot:
        return snapshot(self.git, self.worktree_dir, self.scratch)

    @property
    def incoming(self) -> list[str]:
        """The parents that the next commit will have beside `HEAD`."""
        return incoming_commits(self.worktree_dir)

    def working_tree(self) -> GitTree:
        """Return `HEAD`, or a commit on top of it that holds the uncommitted and untracked files."""
        return self.on_head(self.snapshot.tree)

    def on_head(self, tree: str) -> GitTree:
        """In the middle of a merge, the commit has the other parents too, as the user's own will."""
        if (commit := self.commit_named("HEAD")) is None:
            return self.commit_tree(tree)
        head, incoming = self.tree(commit), self.incoming
        return head if tree == head.oid and not incoming else self.commit_tree(tree, head.commit, *incoming)

    def differing(self, old: str, new: str) -> set[str]:
        return set(self.git.fields("diff-tree", "-r", "-z", "--name-only", _ALL_SUBMODULES, old, new))

    def encodings(self, tree: GitTree, paths: Collection[str]) -> dict[str, str]:
        """Return the `working-tree-encoding` that the attributes in `tree` give to any of these paths."""
        files = (path for path in tree.paths if path.endswith(".gitattributes"))
        if not any(b"working-tree-encoding" in (tree.read(path) or b"") for path in files):
            return {}
        command = ("check-attr", "--cached", "-z", "--stdin", "working-tree-encoding")
        fields = self._with_index(tree).fields(*command, stdin=os.fsencode("\0".join(paths)))
        values = zip(fields[::3], fields[2::3], strict=True)
        return {path: value for path, value in values if value.lower() not in ("unspecified", "unset", "utf-8", "utf8")}

    def merged(self, base: GitTree, candidate: GitTree) -> GitTree:
        common = base.commit if base is candidate else merge_base(self.git, base.commit, candidate.commit)
        if common == base.commit:
            return candidate
        if not common and self._is_shallow():
            raise GateError(
                Code.USAGE_ERROR, "this shallow clone lacks the history to merge the change", help=_UNSHALLOW
            )
        if not common:
            raise GateError(Code.MERGE_CONFLICT, "the candidate and the base share no history", help="check --base")
        tree, conflicts = automatic_merge(self.git, base.commit, candidate.commit)
        if conflicts:
            message = f"the candidate does not merge into the base: {', '.join(conflicts[:10])}"
            raise GateError(Code.MERGE_CONFLICT, message, path=conflicts[0])
        return self.commit_tree(tree, base.commit, candidate.commit)

    def diff(self, base: GitTree, head: GitTree) -> Diff:
        fields = iter(
            self.git.fields(
                "diff-tree", "-r", "-z", "-M", "-l5000", "--name-status", _ALL_SUBMODULES, base.commit, head.commit
            )
        )
        changes = []
        for status, path in zip(fields, fields, strict=True):
            new = next(fields) if status.startswith("R") else path
            changes.append(FileChange(None if status == "A" else path, None if status == "D" else new))
        origins = {change.new: change.old for change in changes}

        @cache
        def added_lines(path: str) -> frozenset[int]:
            if path not in origins or path not in head.entries:
                return frozenset()
            old = base.entries.get(origins[path] or "")
            if old is None:
                return frozenset(range(1, len((head.read(path) or b"").splitlines()) + 1))
            # Blobs, not paths: no attribute of the candidate's can declare a file binary or pick a diff driver.
            options = ("-U0", "--inter-hunk-context=0", "--text", "--no-ext-diff", "--no-color", "--ignore-cr-at-eol")
            hunks = _HUNK.findall(self.git.output("diff", *options, old.oid, head.entries[path].oid))
            return frozenset(int(start) + offset for start, count in hunks for offset in range(int(count or 1)))

        return Diff(base, head, tuple(changes), added_lines)

    def overlaid(self, tree: GitTree, files: Mapping[str, bytes | None], modes_from: GitTree) -> GitTree:
        """Return `tree` with these files written or, for None, deleted. A submodule is as in `modes_from`."""
        records, submodules = [], modes_from.submodules
        for path, content in sorted(files.items(), key=lambda item: item[1] is not None):
            known = modes_from.entries.get(path) or tree.entries.get(path)
            if content is None and path in submodules:
                records.append(f"{SUBMODULE_MODE} {submodules[path]}\t{path}\0")
            elif content is None:
                records.append(f"0 {'0' * len(tree.commit)}\t{path}\0")
            elif known and self._objects.read(known.oid) == content:
                records.append(f"{known.mode} {known.oid}\t{path}\0")
            else:
                oid = self.git.line("hash-object", "-w", "--stdin", stdin=content)
                records.append(f"{known.mode if known else '100644'} {oid}\t{path}\0")
        git = self._with_index(tree)
        git.output("update-index", "-z", "--index-info", stdin=os.fsencode("".join(records)))
        return self.commit_tree(git.line("write-tree"), tree.commit)

    def patched(self, tree: GitTree, patch: bytes) -> GitTree | None:
        """Return `tree` with the patch applied, or None if it does not apply."""
        git = self._with_index(tree)
        if git.attempt("apply", "--cached", "--whitespace=nowarn", stdin=patch).returncode:
            return None
        return self.commit_tree(git.line("write-tree"), tree.commit)

    def commit_tree(self, tree: str, *parents: str) -> GitTree:
        options = [part for parent in parents for part in ("-p", parent)]
        return self.tree(self.git.line("commit-tree", *options, "-m", "Tested tree", tree))

    def _is_shallow(self) -> bool:
        return (self.git_dir / "shallow").exists()

    def _with_index(self, tree: GitTree) -> Git:
        git = self.git.using(GIT_INDEX_FILE=self.scratch / f"index-{uuid.uuid4().hex}")
        git.output("read-tree", tree.commit)
        return git


def locate_checkout(path: str | os.PathLike[str]) -> tuple[Path, Path]:
    """Return the checkout's root, and the git folder that all its worktrees share."""
    root, git_dir, _ = _folders_of(path)
    return root, git_dir


def _folders_of(path: str | os.PathLike[str]) -> list[Path]:
    wanted = ("--show-toplevel", "--git-common-dir", "--git-dir")
    found = Git(Path(path)).attempt("rev-parse", "--path-format=absolute", *wanted)
    if found.returncode:
        raise GateError(
            Code.USAGE_ERROR,
            f"{Path(path).absolute()} is not a git checkout that can be read",
            help="run TestGuard inside a clone of the project",
            detail=os.fsdecode(found.stderr).strip(),
        )
    return list(map(Path, os.fsdecode(found.stdout).splitlines()))


@contextmanager
def open_repository(path: str | os.PathLike[str]) -> Iterator[Repository]:
    root, git_dir, worktree_dir = _folders_of(path)
    with tempfile.TemporaryDirectory(prefix="testguard-objects-", dir=temporary_root(root)) as name:
        scratch = Path(name)
        (scratch / "objects/info").mkdir(parents=True)
        (scratch / "objects/info/alternates").write_bytes(bytes(git_dir / "objects") + b"\n")
        # Tests that run as another user read the objects through their copy's history.
        scratch.chmod(0o711)
        (scratch / "objects").chmod(0o755)
        objects = Objects(Git(root).using(GIT_OBJECT_DIRECTORY=scratch / "objects"))
        with closing(Repository(objects, git_dir, worktree_dir, scratch)) as repository:
            yield repository
