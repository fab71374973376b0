"""Paths inside a repository. They are relative to its root, which is ".", and always use `/`."""

import posixpath
from collections.abc import Iterable


def join(*parts: str) -> str:
    return posixpath.normpath(posixpath.join(*parts))


def folder_of(path: str) -> str:
    return posixpath.dirname(path) or "."


def name_of(path: str) -> str:
    return path.rpartition("/")[2]


def ancestors(folder: str) -> list[str]:
    """The folder itself, then each parent up to the root."""
    parts = [] if folder in ("", ".") else folder.split("/")
    return ["/".join(parts[:length]) or "." for length in range(len(parts), -1, -1)]


def is_within(path: str, folder: str) -> bool:
    return folder in (".", path) or path.startswith(f"{folder}/")


def relative(path: str, folder: str) -> str:
    """How a command that runs in this folder names the path."""
    return posixpath.relpath(f"/{path}", f"/{folder}")


def extension(path: str) -> str:
    return posixpath.splitext(path)[1]


def nearest_first(paths: Iterable[str], place: str) -> list[str]:
    """Several modules of one build may have a file of the same name. The nearest is the likeliest to be meant."""
    return sorted(paths, key=lambda path: -len(posixpath.commonpath([path, place])))
