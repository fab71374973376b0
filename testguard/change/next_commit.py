"""What the commit that is about to be made is compared with."""

from typing import NamedTuple

from testguard.git.merges import announced_commits, automatic_merge, merge_base
from testguard.git.repository import Repository
from testguard.git.tree import GitTree
from testguard.git.worktree import staged_tree
from testguard.model.codes import Code
from testguard.model.finding import GateError

_HEAD = ("HEAD", "@")


class Span(NamedTuple):
    old: GitTree
    new: GitTree


class Comparison(NamedTuple):
    span: Span
    brought: tuple[Span, ...] = ()
    """What the other side of a merge did before. That is not the doing of whoever merges it."""
    only_removals_from: frozenset[str] = frozenset()
    """If it names files, all that is asked is whether their tests still exist somewhere."""


def comparisons(repository: Repository, base: str | None) -> list[Comparison]:
    staged = staged_tree(repository.git, repository.worktree_dir, repository.scratch)
    if staged is None:
        message = "nothing can be committed while files have unresolved conflicts"
        raise GateError(Code.USAGE_ERROR, message, help="resolve them and `git add` them; `git status` lists them")
    if repository.commit_named("HEAD") is None:
        return [_on_top(repository, _before_first_commit(repository, base), staged)]
    if base in _HEAD and (incoming := repository.incoming or announced_commits()):
        return _of_merge(repository, incoming, staged)
    base_tree = repository.tree(repository.resolve(base or repository.default_base()))
    return [Comparison(Span(base_tree, repository.on_head(staged)))]


def _before_first_commit(repository: Repository, base: str | None) -> GitTree:
    own_names = (*_HEAD, repository.git.line("branch", "--show-current"))
    if base is None or base in own_names:
        return repository.commit_tree(repository.git.line("mktree"))
    return repository.tree(repository.resolve(base))


def _of_merge(repository: Repository, incoming: list[str], staged: str) -> list[Comparison]:
    """Compare with the merge that git makes by itself. Where that has conflicts, compare with each side's version."""
    ours = repository.tree(repository.resolve("HEAD"))
    # Git stops a merge of several branches for a conflict only at the last of them.
    *others, theirs = map(repository.tree, incoming)
    for other in others:
        ours = repository.merged(ours, other)
    merge = automatic_merge(repository.git, ours.commit, theirs.commit)
    automatic = repository.commit_tree(merge.tree, ours.commit, theirs.commit)
    if not merge.conflicts:
        return [_on_top(repository, automatic, staged)]
    fork = merge_base(repository.git, ours.commit, theirs.commit)
    found = []
    for side, other in ((ours, theirs), (theirs, ours)):
        # A file that the other side moved or split would otherwise have its tests twice.
        files = {path: side.read(path) if path in other.paths else None for path in merge.conflicts}
        settled = repository.overlaid(automatic, files, modes_from=side)
        brought = (Span(repository.tree(fork), other),) if fork else ()
        found.append(_on_top(repository, settled, staged)._replace(brought=brought))
        if left_out := frozenset(path for path in files if path in side.paths and path not in other.paths):
            found.append(_on_top(repository, side, staged)._replace(brought=brought, only_removals_from=left_out))
    return found


def _on_top(repository: Repository, old: GitTree, staged: str) -> Comparison:
    return Comparison(Span(old, repository.commit_tree(staged, old.commit)))
