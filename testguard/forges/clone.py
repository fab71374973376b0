"""The judged repository on this machine: the job's own checkout if it has one, else a clone made here."""

import itertools
import os
from collections.abc import Collection, Iterable
from enum import Enum
from functools import cached_property
from pathlib import Path

from testguard.forges.host import Host
from testguard.forges.submodules import Submodules
from testguard.git.process import Git
from testguard.model.codes import Code
from testguard.model.finding import GateError
from testguard.model.wire import printable


class History(Enum):
    """What a clone has of the commits outside the change. Each value is git's filter for that."""

    COMMITS = "tree:0"
    """Enough to find a merge base, about which a shallow clone can be wrong."""
    PATHS = "blob:none"
    """Also tags and trees, for `git describe` and `git log -- PATH`."""
    FILES = ""


class Clone:
    history = History.FILES

    def __init__(
        self, workspace: Path, scratch: Path, *, server: str, name: str, user: str, token: str, ssh_host: str = ""
    ) -> None:
        self._own = not (workspace / ".git").exists()
        self.path = scratch / "repository" if self._own else workspace
        self._host = Host(server.rstrip("/"), ssh_host)
        self._url = f"{self._host.url}/{name}.git"
        self._credentials = self._host.credentials(user, token)

    @cached_property
    def _git(self) -> Git:
        git = Git(self.path, self._credentials)
        if self._own:
            self.path.mkdir()
            git.output("init", "--template=")
            git.output("remote", "add", "origin", self._url)
        return git

    def tip(self, ref: str) -> str:
        # git matches the end of a name, so a branch `x/refs/heads/main` is listed too.
        for line in self._git.line("ls-remote", self._url, ref).splitlines():
            commit, _, name = line.partition("\t")
            if name == ref:
                return commit
        raise GateError(Code.ENVIRONMENT_FAULT, f"{self._url} has no {ref}", help="check that it still exists")

    def fetch(self, base: str, *heads: str) -> None:
        """Get these commits with their history, and every file that comparing each head with the base can read."""
        self.fetch_history(base, *heads)
        if self._is_partial:
            self._fetch_files({base}.union(*(self._commits_of_change(base, head) for head in heads)))

    def fetch_history(self, *commits: str) -> None:
        """The job's own checkout gains objects, and no ref."""
        shallow = not self._own and self._git.line("rev-parse", "--is-shallow-repository") == "true"
        if shallow or not all(map(self._git.has, commits)):
            tags = "--tags" if self._own and self.history is not History.COMMITS else "--no-tags"
            only = [f"--filter={self.history.value}"] * self._is_partial
            self._fetch(commits, tags, *only, *["--unshallow"] * shallow)

    @property
    def _is_partial(self) -> bool:
        return self._own and self.history is not History.FILES

    def _fetch(self, objects: Iterable[str], *options: str) -> None:
        # Only this command may know of the remote. Any other would ask it for each object that it lacks, one at a time.
        partial = ("remote.origin.promisor=true", f"remote.origin.partialCloneFilter={self.history.value}")
        # With no branch here, git could offer only the tags, and the server would take their files to be here too.
        settings = (*partial, "fetch.negotiationAlgorithm=noop") if self._is_partial else ()
        options += ("--quiet", "--no-recurse-submodules", "--no-write-fetch-head", "--stdin")
        command = (*(part for setting in settings for part in ("-c", setting)), "fetch", *options, "--")
        done = self._git.attempt(*command, "origin" if self._own else self._url, stdin=_lines(objects))
        if done.returncode:
            raise GateError(Code.ENVIRONMENT_FAULT, f"`git fetch` failed: {os.fsdecode(done.stderr).strip()}")

    def _commits_of_change(self, base: str, head: str) -> set[str]:
        """Return the head's own commits, their parents, and the ancestors from which any of their merges starts."""
        own = [line.split() for line in self._git.line("rev-list", "--parents", f"{base}..{head}").splitlines()]
        merges = [[base, head], *(parents for _, *parents in own if len(parents) == 2)]
        return set().union(*own, *merges, *map(self._merge_bases, merges))

    def _merge_bases(self, sides: Collection[str]) -> set[str]:
        """Where there are several, git merges those first, so theirs count too."""
        found: set[str] = set()
        while len(sides) > 1:
            answers = (self._git.attempt("merge-base", "--all", *pair) for pair in itertools.combinations(sides, 2))
            sides = {commit for answer in answers for commit in answer.stdout.decode().split()}
            found |= sides
        return found

    def _fetch_files(self, commits: Collection[str]) -> None:
        """A tree comes with all that is in it, so this takes one request."""
        if lacking := self._lacking(commits):
            self._fetch(lacking, "--no-tags", "--no-filter")
            if lacking := self._lacking(commits):
                raise GateError(Code.ENVIRONMENT_FAULT, f"{self._url} did not send the object {lacking[0]}")

    def _lacking(self, commits: Collection[str]) -> list[str]:
        options = ("--objects", "--no-object-names", "--no-walk", "--missing=print", "--stdin")
        listed = self._git.line("rev-list", *options, stdin=_lines(commits)).split()
        return [line[1:] for line in listed if line.startswith("?")]

    def prepare_to_run(self, base: str, candidate: str, submodule_token: str = "") -> None:
        """Tests take submodule and LFS content from the checkout. Only the base says where that comes from."""
        if not self._own:
            return
        self._git.output("checkout", "--quiet", "--detach", base)
        # Both platforms ignore the user's name beside a personal or project token.
        logins = [self._credentials, *([self._host.credentials("oauth2", submodule_token)] if submodule_token else [])]
        Submodules(self._host, logins).fetch(self.path, candidate)
        if (self.path / ".git/lfs").exists():
            self._git.output("lfs", "fetch", "origin", candidate)

    def contains(self, commit: str, ancestor: str) -> bool:
        return self._git.attempt("merge-base", "--is-ancestor", ancestor, commit).returncode == 0

    def commits_touching(self, base: str, head: str, paths: Collection[str | None]) -> list[str]:
        """Return the commits of `head` that edit one of the paths, where None is any. A clean merge edits none."""
        self.fetch(base, head)
        options = ("--remerge-diff", "--name-only", "--no-renames", "-z", "--format=/%H %P")
        touching: dict[str, None] = {}
        commit = ""
        for field in os.fsdecode(self._git.output("log", *options, f"{base}..{head}")).split("\0"):
            # No path starts with a slash.
            if field.startswith("/"):
                commit, *parents = field[1:].split()
                edits = len(parents) > 2  # git cannot redo an octopus merge.
            else:
                name = printable(field)
                edits = bool(field.strip()) and (None in paths or name in paths or name.removeprefix("\n") in paths)
            if edits:
                touching[commit] = None
        return list(touching)


def _lines(names: Iterable[str]) -> bytes:
    return "".join(f"{name}\n" for name in names).encode()
