"""What a fresh CI machine has of an ecosystem, and how a plan gets the rest. Only `doctor --run` asks."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

from testguard.adapters.first_plan import Folder
from testguard.adapters.registry import ecosystems
from testguard.adapters.toolchain import Patterns
from testguard.model.plan import Suite

Steps = list[list[str]]


class Lack(NamedTuple):
    """Something that a suite needs and does not get."""

    says: str
    advice: str
    keys: Mapping[str, object] = {}
    """What to add to the suite."""


class Failure(NamedTuple):
    """A run on a bare machine that went wrong."""

    suite: Suite
    folder: Folder
    checkout: Path
    """The user's own, in which the tests may well work."""
    output: str


class Provisions(NamedTuple):
    programs: tuple[str, ...] = ()
    """Those that come with the toolchain."""
    fresh_installation: tuple[str, ...] = ()
    """For a toolchain that keeps packages in itself: a command that makes one without any in `{folder}`."""
    installers: Mapping[str, Steps] = {}
    """The `setup` that gets each well-known program."""
    missing_program: Patterns = ()
    """Error messages, each with a group for the name."""
    missing_variable: Patterns = ()
    missing_packages: Callable[[Failure], Iterable[Lack]] = lambda _: ()


NONE = Provisions()


@cache
def all_provisions() -> tuple[Provisions, ...]:
    return tuple(ecosystem.provisions.load() for ecosystem in ecosystems())
