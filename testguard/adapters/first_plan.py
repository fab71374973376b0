"""What a suite needs on a bare machine, and how its project's files are read."""

import posixpath
from collections.abc import Callable, Mapping
from configparser import ConfigParser, Error
from dataclasses import dataclass, field
from typing import Any

from testguard.model.codes import Code
from testguard.model.finding import GateError
from testguard.model.source import Tree, text_of


@dataclass(frozen=True)
class Recipe:
    steps: list[list[str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """For the reader of the plan: where the steps came from, and what to check."""
    env: Mapping[str, str] = field(default_factory=dict)
    network: bool = False
    """The tests' own command must download, because no step can do it beforehand."""


@dataclass(frozen=True)
class Folder:
    """A folder of the repository. Names are relative to it."""

    tree: Tree
    path: str
    command: tuple[str, ...] = ()
    """How the suite in this folder runs its tests."""

    def path_of(self, name: str) -> str:
        return posixpath.normpath(posixpath.join(self.path, name))

    def has(self, name: str) -> bool:
        return self.path_of(name) in self.tree.paths

    def names(self) -> list[str]:
        prefix = "" if self.path == "." else f"{self.path}/"
        return [path.removeprefix(prefix) for path in self.tree.paths if path.startswith(prefix)]

    def text(self, name: str) -> str:
        return (text_of(self.tree, self.path_of(name)) or "").replace("\r\n", "\n")

    def nearest(self, *names: str) -> "Folder | None":
        """This folder or the closest above it that has one of these files, as the root of a workspace does."""
        if any(map(self.has, names)):
            return self
        return None if self.path == "." else Folder(self.tree, self.path_of("..")).nearest(*names)

    def parsed(self, name: str, parse: Callable[[str], Any]) -> Any:
        """A missing file is an empty one. A broken one stops `init`, which would otherwise write a wrong plan."""
        try:
            return parse(self.text(name)) if self.has(name) else {}
        except (ValueError, SyntaxError, Error) as error:
            path = self.path_of(name)
            raise GateError(Code.USAGE_ERROR, f"cannot read {path}: {error}", help="fix the file", path=path) from error


def parse_ini(text: str) -> dict[str, dict[str, str]]:
    parser = ConfigParser(interpolation=None, strict=False, inline_comment_prefixes="#")
    parser.read_string(text)
    return {name: dict(section) for name, section in parser.items()}


def table(document: object, *keys: str) -> dict[str, Any]:
    """The table under these keys, or an empty one."""
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return document if isinstance(document, dict) else {}


def strings(value: object) -> list[str]:
    """A list's strings, or a text's lines."""
    items = value.splitlines() if isinstance(value, str) else value if isinstance(value, list | tuple) else []
    return [item.strip() for item in items if isinstance(item, str) and item.strip()]
