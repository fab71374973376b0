"""How an ecosystem declares itself. Every command reads the declarations, so they only name the code behind them."""

from __future__ import annotations

import importlib
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar

if TYPE_CHECKING:
    from pathlib import Path

    from testguard.adapters.first_plan import Folder, Recipe
    from testguard.adapters.harness import Harness
    from testguard.adapters.mutator import Mutator
    from testguard.adapters.provisions import Provisions
    from testguard.adapters.reader import Reader
    from testguard.adapters.runner import Runner
    from testguard.adapters.signs import Signs
    from testguard.adapters.toolchain import Toolchain
    from testguard.adapters.versions import Versions
    from testguard.model.cases import Report
    from testguard.model.measures import Coverage
    from testguard.model.plan import Suite
    from testguard.model.source import Diff, Tree
    from testguard.model.succession import TestChanges
    from testguard.reports.coverage import CoverageReport

T = TypeVar("T")


class Part(Generic[T]):
    """Something at `module:name`, which is imported only when a change needs it."""

    def __init__(self, address: str) -> None:
        self.address = address

    def load(self) -> T:
        module, name = self.address.split(":")
        loaded: T = getattr(importlib.import_module(module), name)
        return loaded


class MachineSkips(NamedTuple):
    """Patterns for the ways to skip a test in which the product has no say."""

    always: str
    condition: str
    """The start of a condition that asks only the machine."""
    unless_installed: str | None = None
    """A call that skips unless the module that it names is there."""
    any_kind: str | None = None
    """All that may skip a test, in a language that has words of its own for that."""


class Language(NamedTuple):
    """A language whose tests can be compared."""

    name: str
    grammars: Mapping[str, Part[Callable[[], object]]]
    """The tree-sitter grammar for each extension."""
    reader: Part[Callable[[Tree], Reader]]
    signs: Part[Signs]
    """How its product code can know about the tests."""
    mutator: Part[type[Mutator]]
    folder_modules: tuple[str, ...] = ()
    """The stems of files that are imported by the name of their folder."""
    has_tests_in_product: bool = False
    """Its runner finds ordinary tests in the product's own files."""
    machine_skips: MachineSkips | None = None
    as_interpreted: Callable[[bytes], bytes] = bytes
    """Rewrites a file so that the grammar reads it as the compiler does. Otherwise code could hide in a comment."""
    as_parsable: Callable[[bytes], bytes] = bytes
    """Covers valid syntax that the grammar refuses with other text of the same length. Only the parser sees it."""


class ReportFormat(NamedTuple):
    """A runner's own report, as `testguard inspect` tells it from others."""

    name: str
    read: Part[Callable[[Path], Report]]
    key: str | None = None
    """For JSON: a key at its top level."""
    start: str | None = None
    """For text, or JSON with a value on each line: a pattern that a line near its start matches."""


class CoverageFormat(NamedTuple):
    """An ecosystem's own coverage report. A suite with any runner may name one."""

    name: str
    start: str
    """A pattern that its first line matches."""
    read: Part[Callable[[Path], CoverageReport]]
    locate: Part[Callable[[CoverageReport, Tree, str], Coverage]]
    """Given the tree and the suite's directory, keys it by repository path."""


class RunnerEntry(NamedTuple):
    """One value of a suite's `runner`."""

    name: str
    title: str
    """Its name in a sentence."""
    runner: Part[Runner]
    harness: Part[Harness]
    markers: tuple[str, ...] = ()
    """It is asked to detect suites only in a repository where a path ends in one of these."""
    recipe: Part[Callable[[Folder], Recipe]] | None = None
    """Works out the `setup` of a first plan."""
    comparison: Part[Callable[[Diff, Suite], TestChanges]] | None = None
    """For a runner whose tests are not code."""
    needed_keys: tuple[str, ...] = ()
    """The keys of a suite without which it cannot work."""
    own_keys: tuple[str, ...] = ()
    """The keys of a suite that no other runner uses."""
    judges_services: bool = False
    """It fails a test by itself when a service does not stop cleanly."""
    report: ReportFormat | None = None


class Ecosystem(NamedTuple):
    runners: tuple[RunnerEntry, ...]
    sources: frozenset[str]
    """The extensions of its code, also of code that cannot be compared."""
    toolchain: Part[Toolchain]
    provisions: Part[Provisions] = Part("testguard.adapters.provisions:NONE")
    versions: Part[Versions] | None = None
    language: Language | None = None
    """Without one, its tests may be in any language."""
    measured_together: frozenset[str] = frozenset()
    """A coverage report that has a file with one of these extensions should have those with the others too."""
    never_run: tuple[str, ...] = ()
    """The endings of files that hold only types, which no coverage report has."""
    coverage: CoverageFormat | None = None
