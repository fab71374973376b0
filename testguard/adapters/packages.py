"""What a project asks to have installed, and what is."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from testguard.model.source import Tree

Probe = Callable[[Sequence[str]], str]
"""Runs a command in the suite's sandbox, and returns what it printed."""


class Wish(NamedTuple):
    name: str
    versions: str
    """A range or an exact version, in the ecosystem's own notation."""
    is_needed_to_run: bool = False


class Package(NamedTuple):
    version: str
    modules: tuple[str, ...]
    requires: tuple[str, ...]
    is_own: bool = False
    """It is a link to code of this repository."""


class Packages(ABC):
    sources: tuple[str, ...]
    """The extensions of the files that can import a package."""

    @abstractmethod
    def is_manifest(self, path: str) -> bool:
        """Lock files count."""

    @abstractmethod
    def wishes(self, tree: Tree, path: str) -> Iterator[Wish]:
        """Raise `ValueError` for a file that cannot be read."""

    @abstractmethod
    def installed(self, name: str, manifest: str) -> Package | None: ...

    @abstractmethod
    def fits(self, version: str, wanted: str) -> bool:
        """What is no range, such as an address, fits any version."""

    @abstractmethod
    def imports(self, source: str, *, only_certain: bool = False) -> Iterator[str]:
        """Yield the modules that a file may import, or only those that it cannot do without."""

    @abstractmethod
    def runs_tests(self, name: str) -> bool:
        """Whether the runner loads this package by itself."""
