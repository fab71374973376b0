"""The options that make nextest run a part of what the suite's command selects, and nothing beside it."""

import re
from collections.abc import Collection

from testguard.adapters.runner import Place, Request
from testguard.ecosystems.rust.nextest_command import Options
from testguard.ecosystems.rust.runners.cargo.selection import libtest_name, may_select_targets, target_options
from testguard.ecosystems.rust.runners.nextest.binaries import Binary, binaries_of
from testguard.model.paths import join

_FILTERSET = ("-E", "--filterset", "--filter-expr")
_LONGEST_FILTERSET = 30_000
"""Linux allows an argument 128 KiB, and the whole command is one argument of the shell."""


def with_targets(place: Place, request: Request, options: Options) -> Options:
    """Build no more than the request needs."""
    files = {case.path or "" for case in request.only} if request.only else request.files
    is_prebuilt = options.values("--archive-file", "--binaries-metadata")
    if not files or is_prebuilt or _is_partitioned(options) or not may_select_targets(place, options.words):
        return options
    return Options((*options.words, *target_options(place.tree, files, doctests=False)))


def with_selection(place: Place, request: Request, options: Options) -> Options:
    if _is_partitioned(options):
        return options
    if wanted := _filterset(place, request):
        # Filtersets add up, so ours has to be joined to the command's own.
        own = " | ".join(f"({each})" for each in options.values(*_FILTERSET)) or "all()"
        options = Options((*options.without(valued=_FILTERSET).words, f"--filterset=({own}) & ({wanted})"))
    if shard := request.shard:
        # By its hash, a test is in the same shard on the base, on the candidate and in a replay.
        options = Options((*options.words, f"--partition=hash:{shard.index}/{shard.count}"))
    return options


def _is_partitioned(options: Options) -> bool:
    """A partition may count the selected tests, so that any other selection moves tests between its parts."""
    return bool(options.values("--partition"))


def _filterset(place: Place, request: Request) -> str | None:
    if not (request.only or request.files):
        return None
    binaries = binaries_of(place.tree, place.suite.directory).values()
    if not request.only:
        # The tests of any other file may be in several binaries.
        return _of_roots([binary for binary in binaries if binary.kind == "test"], set(request.files or ()))
    names: dict[str, set[str]] = {}
    for case in request.only:
        root = join(place.suite.directory, case.id.partition(".rs::")[0] + ".rs")
        names.setdefault(root, set()).add(f"test(={_literal(libtest_name(case))})")
    parts = []
    for root, tests in sorted(names.items()):
        if not (of_root := _of_roots(binaries, {root})):
            return None
        parts.append(f"({of_root}) & ({' | '.join(sorted(tests))})")
    filterset = " | ".join(parts)
    return filterset if len(filterset) <= _LONGEST_FILTERSET else _of_roots(binaries, names.keys())


def _of_roots(binaries: Collection[Binary], roots: Collection[str]) -> str | None:
    if not {binary.root for binary in binaries}.issuperset(roots):
        return None
    return " | ".join(f"binary_id(={_literal(binary.id)})" for binary in binaries if binary.root in roots)


def _literal(name: str) -> str:
    return re.sub(r"[^\w:-]", lambda found: f"\\u{{{ord(found[0]):x}}}", name)
