"""Making a command run a part of what it selects. Where that is not certain, it runs the whole."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace

from testguard.adapters.runner import Place, Request
from testguard.adapters.shards import share
from testguard.ecosystems.go.modules import TEST_SUFFIX, Modules, is_ignored, is_passed_over, module_of
from testguard.ecosystems.go.runners.gotest.command import GoCommand
from testguard.ecosystems.go.runners.gotest.sources import packages_of
from testguard.model.cases import Case
from testguard.model.evidence import Shard
from testguard.model.paths import ancestors, folder_of, is_within, join, relative

NO_TEST = "-"
"""A pattern for `-run`. A shard with nothing to do still runs, so that it writes its reports."""
_LONGEST_PATTERN = 60_000
_PLAIN_PATTERN = re.compile(r"(?P<folder>(?:(?!\.\.\.).)+?)(?P<below>/\.\.\.)?/?")


def split_id(test_id: str, directory: str) -> tuple[str, str]:
    """Return the package's folder and the name of the top-level test."""
    folder, _, name = test_id.partition("::")
    return join(directory, folder), re.split("[/ ]", name)[0]


def is_idle_shard(request: Request) -> bool:
    """Say whether another shard runs the whole of a command that cannot be split."""
    return request.shard is not None and request.shard.index > 1 and request.only is None


def with_packages(command: GoCommand, place: Place, request: Request) -> GoCommand:
    wanted = _wanted_folders(place, request)
    if wanted is None and request.shard is None:
        return command
    parts = _Parts.of(command, place)
    if parts is None:
        return command.with_flag("run", NO_TEST) if is_idle_shard(request) else command
    chosen = parts.all if wanted is None else parts.holding(wanted)
    if request.shard and request.only is None:
        chosen &= parts.share(request.shard, request)
    if not chosen:
        return replace(command.with_flag("run", NO_TEST), packages=parts.patterns([min(parts.all)]))
    return replace(command, packages=parts.patterns(chosen))


def with_names(command: GoCommand, cases: Sequence[Case]) -> GoCommand:
    """Subtests may need those before them, so their whole test runs. Each has matched the command's own `-run`."""
    names = sorted({split_id(case.id, ".")[1] for case in cases})
    pattern = f"^({'|'.join(names)})$"
    selects_subtests = "/" in (command.value("run") or "") or any("test.run" in word for word in command.rest)
    if selects_subtests or not all(map(str.isidentifier, names)) or len(pattern.encode()) > _LONGEST_PATTERN:
        return command
    return command.with_flag("run", pattern)


def _wanted_folders(place: Place, request: Request) -> set[str] | None:
    if request.only is not None:
        return {split_id(case.id, place.suite.directory)[0] for case in request.only}
    if request.files is not None and all(path.endswith(TEST_SUFFIX) for path in request.files):
        return set(map(folder_of, request.files))
    return None


class _Parts:
    """The packages that a command selects, in parts that can be named one by one.

    Go refuses the name of a package whose files are all left out by build tags, and lets a wildcard pass over it.
    So such a package makes one part with all that are below it.
    """

    def __init__(self, place: Place) -> None:
        self._tree, self._directory = place.tree, place.suite.directory
        self._packages = packages_of(place.tree)
        self._part_of: dict[str, str] = {}
        self._with_wildcard: set[str] = set()

    @classmethod
    def of(cls, command: GoCommand, place: Place) -> "_Parts | None":
        if command.packages is None or command.value("C") is not None:
            return None
        parts = cls(place)
        are_known = all(parts._add(pattern) for pattern in command.packages or ["."])
        return parts if are_known and parts.all else None

    def _add(self, pattern: str) -> bool:
        found = _PLAIN_PATTERN.fullmatch(pattern)
        if found is None:
            return False
        name, tree = found["folder"], self._tree
        is_relative = name.partition("/")[0] in (".", "..")
        top = join(self._directory, name) if is_relative else Modules(tree).folder(name, self._directory)
        if top is None or not found["below"]:
            self._part_of.setdefault(top or "", top or "")
            return top in self._packages
        module = module_of(tree, top) or top
        below = (each for each in self._packages if is_within(each, top) and not is_passed_over(relative(each, top)))
        for folder in sorted(below, key=lambda folder: len(ancestors(folder))):
            if module_of(tree, folder) == module and not is_ignored(tree, module, folder):
                self._add_found(folder)
        return True

    def _add_found(self, folder: str) -> None:
        above = [up for up in ancestors(folder) if up in self._with_wildcard]
        self._part_of[folder] = above[-1] if above else folder
        if not above and not self._packages[folder].is_always_built:
            self._with_wildcard.add(folder)

    @property
    def all(self) -> set[str]:
        return set(self._part_of.values())

    def holding(self, folders: Collection[str]) -> set[str]:
        return {self._part_of[folder] for folder in folders if folder in self._part_of}

    def share(self, shard: Shard, request: Request) -> set[str]:
        sizes: Counter[str] = Counter()
        for folder, part in self._part_of.items():
            sizes[part] += sum(len(file.functions) for file in self._packages[folder].test_files)
        seconds: dict[str, float] = defaultdict(float)
        for test_id, duration in sorted(request.durations.items()):
            # The time of a test includes that of its subtests.
            if "/" not in test_id.partition("::")[2]:
                seconds[self._part_of.get(split_id(test_id, self._directory)[0], "")] += duration
        return share(shard, sizes, seconds)

    def patterns(self, parts: Collection[str]) -> tuple[str, ...]:
        names = ((relative(part, self._directory), part in self._with_wildcard) for part in sorted(parts))
        return tuple(f"./{name}".removesuffix("/.") + "/..." * has_wildcard for name, has_wildcard in names)
