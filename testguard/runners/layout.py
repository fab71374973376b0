"""Where the projects of a repository are."""

import posixpath
import re
from pathlib import PurePosixPath

from testguard.model.source import Tree

_NOT_THE_PROJECT = re.compile(
    r"(?:^|/)(?:(?:[\w.]*[_-])?(?:example|fixture)s?_*|(?:sample|playground|demo)s?|templates|template-[^/]*"
    r"|test-?data|vendor|third[_-]party|node_modules|\.[^/]+|(?:__tests__|tests?|e2e)/[^/]+)/"
)


def project_folders(tree: Tree, manifest: str) -> list[str]:
    """Return the folders that have this file, parents first, without examples and test data."""
    paths = (path for path in tree.paths if path == manifest or path.endswith(f"/{manifest}"))
    folders = (posixpath.dirname(path) for path in paths if not _NOT_THE_PROJECT.search(path))
    return [folder or "." for folder in sorted(folders)]


def upwards(folder: str) -> list[str]:
    """Return a folder and its parents, up to the repository's root."""
    return [folder, *map(str, PurePosixPath(folder).parents)]


def inside(folder: str, path: str) -> str:
    return posixpath.normpath(posixpath.join(folder, path))
