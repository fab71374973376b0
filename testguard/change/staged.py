"""What `git commit` would record, where the working tree hides it."""

from typing import NamedTuple

from testguard.git.repository import Repository
from testguard.git.tree import GitTree


class Staged(NamedTuple):
    tree: GitTree
    paths: frozenset[str]
    """Staged, or overlooked by git, in a version that the working tree does not have."""
    only_staged: frozenset[str]
    """Of those, the files that the working tree has just as `HEAD` does."""


def staged_work(repository: Repository, head: GitTree, work: GitTree) -> Staged | None:
    index = repository.snapshot.staged
    concealed = repository.snapshot.concealed
    if index is None or index == work.oid or (index == head.oid and not concealed):
        return None
    paths = repository.differing(head.oid, index).union(concealed) & repository.differing(index, work.oid)
    if not paths:
        return None
    only_staged = (paths - repository.differing(head.oid, work.oid)).intersection(head.paths)
    return Staged(repository.on_head(index), frozenset(paths), frozenset(only_staged))
