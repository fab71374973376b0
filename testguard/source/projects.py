"""Where the projects of a repository are."""

import posixpath
from collections.abc import Callable

from testguard.model.regex import Regex
from testguard.model.source import Tree

_SAMPLE = Regex(
    r"(?:^|/)(?:(?:[\w.]*[_-])?(?:example|fixture)s?_*|(?:sample|playground|demo)s?|templates|template-[^/]*"
    r"|test-?data|vendor|third[_-]party|node_modules|\.[^/]+)/"
)
_TEST_DATA = Regex(r"(?:^|/)(?:__tests__|tests?|e2e)/[^/]+/")


def is_sample(path: str) -> bool:
    """Examples, templates and other people's code hold tests that are not the project's."""
    return _SAMPLE.search(path) is not None


def is_among_tests(path: str) -> bool:
    return _TEST_DATA.search(path) is not None


def project_folders(tree: Tree, manifest: str, is_member: Callable[[str], bool] = lambda _: False) -> list[str]:
    """Return the folders that have this file, parents first, without examples and test data.

    `is_member` says of a folder among the tests that it is a project all the same.
    """
    paths = (path for path in tree.paths if (path == manifest or path.endswith(f"/{manifest}")) and not is_sample(path))
    folders = (
        folder for folder in map(posixpath.dirname, paths) if not is_among_tests(f"{folder}/") or is_member(folder)
    )
    return [folder or "." for folder in sorted(folders)]
