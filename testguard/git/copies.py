"""A copy of one commit to run in. It is a repository of its own, with the checkout's history and tags."""

import os
import re
import shutil
from contextlib import closing
from pathlib import Path

from testguard.git.process import Git
from testguard.git.repository import Repository
from testguard.git.submodules import submodule_git
from testguard.git.tree import GitTree, Objects
from testguard.model.codes import Code
from testguard.model.finding import GateError

_LFS_POINTER = re.compile(rb"\Aversion https://git-lfs\S+\noid sha256:((\w\w)(\w\w)\w{60})\n")
_LFS_POINTER_BYTES = 200
_SHA256_LENGTH = 64


def make_copy(repository: Repository, tree: GitTree, copy: Path) -> None:
    copy.mkdir()
    git = Git(copy).using(GIT_CONFIG_GLOBAL=os.devnull, GIT_CONFIG_NOSYSTEM="1")
    git.output("init", "--template=", f"--object-format={'sha256' if len(tree.commit) == _SHA256_LENGTH else 'sha1'}")
    own = copy / ".git"
    (own / "objects/info/alternates").write_bytes(b"\n".join(map(bytes, repository.object_folders)) + b"\n")
    # What runs must be what was analysed, and these two would put other text into a file.
    (own / "info").mkdir()
    (own / "info/attributes").write_text("* -filter -ident\n")
    refs = ("--format=%(objectname) %(refname)", "refs/heads", "refs/remotes", "refs/tags")
    (own / "packed-refs").write_bytes(repository.git.output("for-each-ref", *refs))
    (own / "HEAD").write_text(f"{tree.commit}\n")
    if (repository.git_dir / "shallow").exists():
        shutil.copyfile(repository.git_dir / "shallow", own / "shallow")
    _fetch_absent_files(repository.git, tree)
    git.output("read-tree", "--reset", "-u", tree.commit)
    _fill_submodules(repository.git, tree, copy, own / "submodule-index")
    _fill_large_files(repository.git_dir / "lfs/objects", tree, copy)


def _fetch_absent_files(git: Git, tree: GitTree) -> None:
    """A partial clone gets a file from its remote when it first needs it. The copy has no remote."""
    promisors = git.attempt("config", "--name-only", "--get-regexp", r"^remote\..*\.promisor$").stdout.split()
    if not promisors or not tree.paths:
        return
    listed = git.output("rev-list", "--objects", "--no-walk", "--missing=print", tree.commit).splitlines()
    absent = b"".join(line[1:] + b"\n" for line in listed if line.startswith(b"?"))
    remote = os.fsdecode(promisors[0]).removeprefix("remote.").removesuffix(".promisor")
    options = ("--no-tags", "--no-write-fetch-head", "--recurse-submodules=no", "--filter=blob:none", "--stdin")
    fetch = ("-c", "fetch.negotiationAlgorithm=noop", "fetch", *options, "--", remote)
    if absent and (done := git.attempt(*fetch, stdin=absent)).returncode:
        raise GateError(
            Code.ENVIRONMENT_FAULT,
            f"this partial clone lacks files of {tree.commit[:12]}, and cannot get them from {remote}",
            help="make that remote reachable, or clone without --filter",
            detail=os.fsdecode(done.stderr).strip(),
        )


def _fill_submodules(parent: Git, tree: GitTree, copy: Path, index: Path) -> None:
    for path, commit in tree.submodules.items():
        if (inner := submodule_git(parent, path)) is None:
            continue
        git = inner.using(GIT_INDEX_FILE=index)
        if git.attempt("read-tree", commit).returncode:
            advice = f"run `git -C {path} fetch origin {commit}`"
            raise GateError(Code.ENVIRONMENT_FAULT, f"the submodule lacks commit {commit}", path=path, help=advice)
        git.output("checkout-index", "--all", f"--prefix={copy / path}/")
        with closing(Objects(git)) as objects:
            _fill_submodules(git, GitTree(objects, commit), copy / path, index)


def _fill_large_files(store: Path, tree: GitTree, copy: Path) -> None:
    if not store.is_dir():
        return
    for file in (copy / path for path in tree.paths):
        if file.is_symlink() or file.stat().st_size > _LFS_POINTER_BYTES:
            continue
        if pointer := _LFS_POINTER.match(file.read_bytes()):
            oid, first, second = map(bytes.decode, pointer.groups())
            if (content := store / first / second / oid).is_file():
                shutil.copyfile(content, file)
