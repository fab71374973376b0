"""The one list of ecosystems, and the ways of looking something up in it.

They are imported by name, so that no module of the core depends on one.
"""

from __future__ import annotations

import importlib
import posixpath
import re
from functools import cache
from typing import TYPE_CHECKING

from testguard.adapters.ecosystem import CoverageFormat, Ecosystem, Language, RunnerEntry
from testguard.model.paths import extension

if TYPE_CHECKING:
    from testguard.adapters.harness import Harness
    from testguard.adapters.runner import Runner

_FOLDERS = ("python", "javascript", "rust", "jvm", "go", "generic")


@cache
def ecosystems() -> tuple[Ecosystem, ...]:
    return tuple(importlib.import_module(f"testguard.ecosystems.{name}").ECOSYSTEM for name in _FOLDERS)


@cache
def runners() -> dict[str, RunnerEntry]:
    return {entry.name: entry for ecosystem in ecosystems() for entry in ecosystem.runners}


def runner_for(name: str) -> Runner:
    return runners()[name].runner.load()


def harness_for(runner: str) -> Harness:
    return runners()[runner].harness.load()


def own_coverage_format(start: str) -> CoverageFormat | None:
    """Tell an ecosystem's coverage report by its start."""
    formats = (ecosystem.coverage for ecosystem in ecosystems())
    return next((each for each in formats if each and re.match(each.start, start)), None)


def languages() -> tuple[Language, ...]:
    return tuple(ecosystem.language for ecosystem in ecosystems() if ecosystem.language)


def languages_of(runner: str) -> tuple[Language, ...]:
    """List the languages that a runner's tests may be in."""
    [own] = (ecosystem.language for ecosystem in ecosystems() if runners()[runner] in ecosystem.runners)
    return (own,) if own else languages()


def language_of(path: str) -> Language | None:
    return _languages_by_extension().get(extension(path))


def module_path(path: str) -> list[str]:
    """Split a source file's path into the names by which it is imported."""
    parts = posixpath.splitext(path)[0].split("/")
    stands_for_folder = len(parts) > 1 and any(parts[-1] in language.folder_modules for language in languages())
    return parts[:-1] if stands_for_folder else parts


@cache
def source_extensions() -> frozenset[str]:
    """The extensions of code in any ecosystem, as opposed to data."""
    return frozenset().union(*(ecosystem.sources for ecosystem in ecosystems()))


@cache
def _languages_by_extension() -> dict[str, Language]:
    return {suffix: language for language in languages() for suffix in language.grammars}
