"""What TestGuard needs from a test runner. A runner builds command lines and reads reports; it starts nothing."""

import posixpath
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from testguard.adapters.kept import KeptCache
from testguard.adapters.packages import Packages, Probe
from testguard.model.cases import Case, Report
from testguard.model.evidence import Attempt, Shard
from testguard.model.plan import Suite
from testguard.model.source import Overlay, Tree

_LOG_EXCERPT_BYTES = 3000


class Place(NamedTuple):
    """The copy in which a suite runs."""

    suite: Suite
    tree: Tree
    checkout: Path
    copy: Path
    """Where TestGuard finds the copy. Project code may have written to it, so follow no link there."""
    root: Path
    """Where the tests find it."""
    home: Path
    is_derived: bool = False
    """The base has no plan, so TestGuard chose this runner and nobody asked for it."""


class Haste(NamedTuple):
    """For a trial of an experiment, which needs no coverage, reports or traces of failures."""

    stops_early: bool = False
    """One failure is enough."""
    traces: bool = False
    """Report which lines ran, if the runner can."""


class Request(NamedTuple):
    """One attempt. A runner may run more than a selection asks for, never less."""

    inbox: Path
    """A fresh folder for files that the runner needs, such as a plugin. Tests see it at the same path."""
    outbox: Path
    """A fresh folder for reports. All that is in it afterwards becomes evidence."""
    events: Path
    """A named pipe. What is written to it is stored at once, out of the tests' reach."""
    listing: bool = False
    only: Sequence[Case] | None = None
    files: Sequence[str] | None = None
    shard: Shard | None = None
    durations: Mapping[str, float] = {}
    watched: Sequence[str] = ()
    """Files of which to report who opens them, if the runner can."""
    haste: Haste | None = None
    orders: Path | None = None
    """A named pipe. With it the runner becomes resident: see `Runner.order`."""
    rewritten: Sequence[str] = ()
    """For a resident runner: the files that may differ from what it last saw."""
    fills_caches: bool = False
    """What this attempt writes to the runner's `kept` caches may be kept."""

    @property
    def is_partial(self) -> bool:
        """A part of a suite cannot meet the coverage that the project asks of the whole."""
        return not (self.only is None and self.files is None and self.shard is None and self.haste is None)


class Invocation(NamedTuple):
    argv: tuple[str, ...]
    reports: tuple[str, ...] = ()
    """Path patterns of reports written inside the copy. Matches are deleted before the run and kept after it."""
    env: Mapping[str, str] = {}


class Tooling(NamedTuple):
    """What every command of a suite gets, `setup` included."""

    env: Mapping[str, str] = {}
    path: tuple[Path, ...] = ()
    """Goes before the caller's PATH."""
    before_setup: tuple[tuple[str, ...], ...] = ()


class RawEvidence(NamedTuple):
    """The stored files of one attempt. Project code wrote them, so they are untrusted."""

    attempt: Attempt
    suite: Suite
    tree: Tree
    log: Path
    """Standard output and error, through one pipe."""
    events: Path | None
    outbox: Mapping[str, Path]
    reports: Mapping[str, Path]
    """By their path in the repository."""

    def log_excerpt(self) -> str:
        with self.log.open("rb") as file:
            start = file.seek(max(0, self.log.stat().st_size - _LOG_EXCERPT_BYTES))
            text = file.read().decode(errors="replace").strip()
        # The first line was cut in two.
        return (text.partition("\n")[2] or text) if start else text

    def repository_path(self, path: str) -> str:
        """Turn a path that is absolute, or relative to the suite's directory, into one from the root."""
        return posixpath.relpath(posixpath.join(self.attempt.root, self.suite.directory, path), self.attempt.root)


class Runner(ABC):
    lists = False
    """It can name the tests without running them. Otherwise it is never asked to, and the base runs in full."""
    shards = False
    """It can run one part of a suite. Otherwise it is never asked to, and one shard gets the whole suite."""
    traces = False
    """In a trial, it can report which lines ran."""
    stale: tuple[str, ...] = ()
    """Path patterns of ignored files that must not come along into a copy: old reports and caches."""
    dependencies: tuple[str, ...] = ()
    """Path patterns of ignored folders that a run only reads, unless `setup` installs into them."""
    build_output: tuple[str, ...] = ()
    """Path patterns of ignored folders that a run writes to, so that they are copied however large they are."""
    compiled: tuple[str, ...] = ()
    """Extensions of what a step that `only_fetches` compiles, and what may stay behind when its source is gone."""
    programs: tuple[str, ...] = ()
    """What it starts, whatever the suite's command is."""
    homes: tuple[str, ...] = ()
    """The variables that name its toolchain and its package cache."""

    def detect(self, tree: Tree) -> Iterator[Suite]:
        """Yield the suites of a repository that has no plan, each with its `command`."""
        yield from ()

    def tooling(self, place: Place) -> Tooling:
        return Tooling()

    def kept(self, place: Place) -> Iterable[KeptCache]:
        """Name the caches in the copy that the base's run fills, and later copies start with."""
        return ()

    def needs_installed(self, place: Place) -> Sequence[str]:
        """Name the programs that the machine must have. By default, a `setup` may install any of them."""
        return () if place.suite.setup else self.programs[:1]

    def stand_in(self, suite: Suite, tree: Tree, attempt: Attempt) -> tuple[str, ...] | None:
        """If this attempt ran another program in place of the suite's command, give that one's command."""
        return None

    def installed(self, suite: Suite, checkout: Path) -> Iterable[Path]:
        """Name the files and folders that change when tools or dependencies do, to key the baseline cache."""
        return ()

    def packages(self, place: Place, probe: Probe) -> Packages | None:
        """Give access to the installed packages, unless the command installs what the manifests ask for by itself."""
        return None

    def own_extensions(self, suite: Suite, checkout: Path) -> Iterable[tuple[str, int]]:
        """Name the project's compiled modules among the installed packages, each with the time of its build."""
        return ()

    def may_build(self, command: Sequence[str]) -> bool:
        """Say whether this command could compile the project's extension modules before the tests."""
        return True

    def only_fetches(self, step: Sequence[str], command: Sequence[str]) -> bool:
        """Say whether this step of `setup` reads sources only to download, or to build what `command` builds again."""
        return False

    def canary(self, name: str, suite: Suite, tree: Tree, ran: Sequence[Case]) -> Overlay | None:
        """Write a test that must fail, with `name` in its id, beside tests that ran."""
        return None

    def can_reside(self, place: Place) -> bool:
        """Say whether one process can run trial after trial, each time on the files as they are then."""
        return False

    def order(self, place: Place, request: Request) -> object:
        """Give the JSON that asks a resident runner for one trial. The request always names `files`.

        It reads each as a line from `Request.orders`. Among its events it writes the line `#ready` when it starts to
        listen, and `#done STATUS` after each trial. If it finds that it cannot reside after all, it exits.
        """
        raise NotImplementedError

    @abstractmethod
    def default_command(self, suite: Suite, tree: Tree) -> tuple[str, ...]:
        """Return the command of a suite whose plan gives none."""

    @abstractmethod
    def invocation(self, place: Place, request: Request) -> Invocation: ...

    @abstractmethod
    def read(self, raw: RawEvidence) -> Report:
        """Say what the attempt shows. The rules compare that with its exit status."""

    def command(self, place: Place, arguments: Sequence[str]) -> tuple[str, ...]:
        """Return the suite's command with these arguments at "{args}", else at its end."""
        command = place.suite.command or self.default_command(place.suite, place.tree)
        at = command.index("{args}") if "{args}" in command else len(command)
        return (*command[:at], *arguments, *command[at + 1 :])


def number_namesakes(cases: Iterable[Case]) -> list[Case]:
    """Give the second and later tests of one id a number, so that no two are merged."""
    seen: Counter[str] = Counter()
    numbered = []
    for case in cases:
        seen[case.id] += 1
        numbered.append(case if seen[case.id] == 1 else case._replace(id=f"{case.id} #{seen[case.id]}"))
    return numbered
