"""Reading a checkout's submodules."""

from pathlib import Path

from testguard.git.process import Git
from testguard.git.tree import GitTree


def submodule_git(parent: Git, path: str) -> Git | None:
    """Return git for a submodule that is checked out. Like its parent, it writes objects only to the scratch store."""
    folder = parent.folder / path
    if not (folder / ".git").exists():
        return None
    objects = Git(folder).line("rev-parse", "--path-format=absolute", "--git-path", "objects")
    quoted = objects.replace("\\", "\\\\").replace('"', '\\"')
    scratch = parent.env["GIT_OBJECT_DIRECTORY"]
    return Git(folder).using(GIT_OBJECT_DIRECTORY=scratch, GIT_ALTERNATE_OBJECT_DIRECTORIES=f'"{quoted}"')


def empty_submodules(checkout: Path, tree: GitTree) -> list[str]:
    return [path for path in tree.submodules if not (checkout / path / ".git").exists()]
