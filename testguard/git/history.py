"""The commits of a branch, with their authors."""

import os
from typing import NamedTuple

from testguard.git.process import Git


class Commit(NamedTuple):
    id: str
    parents: tuple[str, ...]
    author: str
    """Name and address. An agent often commits under its user's address and a name of its own."""
    paths: tuple[str, ...] = ()
    """What it changes. A merge changes what differs from the merge that git makes by itself."""


def commits_between(git: Git, base: str, head: str) -> list[Commit]:
    """Return what `head` has and `base` lacks, parents first."""
    options = ("--reverse", "--topo-order", "--remerge-diff", "--name-only", "--no-renames", "--no-show-signature")
    # No path starts with a slash.
    output = git.output("log", *options, "-z", "--format=/%H %P|%an <%ae>", f"{base}..{head}", "--")
    headers: list[Commit] = []
    paths: list[list[str]] = []
    for field in os.fsdecode(output).split("\0"):
        if field.startswith("/"):
            ids, _, author = field[1:].partition("|")
            commit, *parents = ids.split()
            headers.append(Commit(commit, tuple(parents), author.casefold()))
            paths.append([])
        elif field.strip():
            paths[-1].append(field if paths[-1] else field.removeprefix("\n"))
    authors = [commit.author for commit in headers]
    return [
        commit._replace(paths=tuple(own), author=_usual(commit.author, authors))
        for commit, own in zip(headers, paths, strict=True)
    ]


def _usual(author: str, authors: list[str]) -> str:
    """An edit in a platform's web pages has its author's name, with an address of the platform's."""
    if "@users.noreply." not in author:
        return author
    namesakes = (other for other in authors if other.partition("<")[0] == author.partition("<")[0])
    return next((other for other in namesakes if "@users.noreply." not in other), author)


def current_author(git: Git) -> str | None:
    """Return who would be the author of a commit made now, if git has been told."""
    name, address = (
        os.environ.get(f"GIT_AUTHOR_{key.upper()}") or os.fsdecode(git.attempt("config", f"user.{key}").stdout).strip()
        for key in ("name", "email")
    )
    return f"{name} <{address}>".casefold() if name and address else None
