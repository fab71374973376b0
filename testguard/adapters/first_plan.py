"""What a suite needs on a bare machine, and how its project's files are read."""

import configparser
from collections.abc import Callable, Mapping
from dataclasses import field
from typing import Any, NamedTuple

from testguard.model.codes import Code
from testguard.model.finding import GateError
from testguard.model.paths import ancestors, folder_of, join
from testguard.model.source import Tree, text_of
from testguard.model.structs import struct
from testguard.source.config_files import Table, UnreadableFileError


@struct(frozen=True)
class Recipe:
    steps: list[list[str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """For the reader of the plan: where the steps came from, and what to check."""
    env: Mapping[str, str] = field(default_factory=dict)
    network: bool = False
    """The tests' own command must download, because no step can do it beforehand."""


class Folder(NamedTuple):
    """A folder of the repository. Names are relative to it."""

    tree: Tree
    path: str
    command: tuple[str, ...] = ()
    """How the suite in this folder runs its tests."""

    def path_of(self, name: str) -> str:
        return join(self.path, name)

    def has(self, name: str) -> bool:
        return self.path_of(name) in self.tree.paths

    def names(self) -> list[str]:
        prefix = "" if self.path == "." else f"{self.path}/"
        return [path.removeprefix(prefix) for path in self.tree.paths if path.startswith(prefix)]

    def text(self, name: str) -> str:
        """Unlike `read_text`, this has no limit: a lock file can be larger than any source."""
        return (text_of(self.tree, self.path_of(name)) or "").replace("\r\n", "\n")

    def nearest(self, *names: str) -> "Folder | None":
        """This folder or the closest above it that has one of these files, as the root of a workspace does."""
        if any(map(self.has, names)):
            return self
        return None if self.path == "." else Folder(self.tree, folder_of(self.path)).nearest(*names)

    def upwards(self) -> list["Folder"]:
        """This folder, then each one above it."""
        return [Folder(self.tree, path) for path in ancestors(self.path)]

    def settings(self, name: str, read: Callable[[Tree, str], Table]) -> Table:
        """For a file that the plan does not depend on: a broken one is as empty as a missing one."""
        try:
            return read(self.tree, self.path_of(name))
        except UnreadableFileError:
            return {}

    def parsed(self, name: str, parse: Callable[[str], Any]) -> Any:
        """A missing file is an empty one. A broken one stops `init`, which would otherwise write a wrong plan."""
        try:
            return parse(self.text(name)) if self.has(name) else {}
        except (ValueError, SyntaxError, configparser.Error) as error:
            path = self.path_of(name)
            raise GateError(Code.USAGE_ERROR, f"cannot read {path}: {error}", help="fix the file", path=path) from error
