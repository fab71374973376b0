"""Looking into the files around a test, to follow a name. What cannot be read is reported where it is compared."""

import posixpath
from collections.abc import Iterable

from testguard.adapters.reader import clean
from testguard.model.source import MAX_SOURCE_BYTES, Tree


def source_of(tree: Tree, path: str) -> bytes:
    """A file that is missing or too large to parse is empty."""
    is_readable = path in tree.paths and tree.size(path) <= MAX_SOURCE_BYTES
    return clean(tree.read(path) or b"") if is_readable else b""


def nearest_first(paths: Iterable[str], place: str) -> list[str]:
    """Several modules of one build may have a file of the same name. The nearest is the likeliest to be meant."""
    return sorted(paths, key=lambda path: -len(posixpath.commonpath([path, place])))
