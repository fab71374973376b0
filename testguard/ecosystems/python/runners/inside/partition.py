"""Splitting collected tests over shards."""

from __future__ import annotations

import collections
from collections.abc import Mapping, Sequence

# A file stays whole, with its module fixtures and its order, unless it is this much of one shard's work.
_LARGE_FILE = 0.25


def share(
    tests: Sequence[tuple[str, str, Sequence[str]]], index: int, count: int, durations: Mapping[str, float]
) -> set[str]:
    """Return the ids of shard `index`. The answer does not depend on the order of `tests`."""
    # Whole microseconds, since a sum of floats does depend on its order.
    known = {test: int(durations[test] * 1e6) + 1000 for test, _, _ in tests if test in durations}
    usual = sum(known.values()) // len(known) if known else 1
    file_weights: collections.Counter[str] = collections.Counter()
    for test, path, _ in tests:
        file_weights[path] += known.get(test, usual)
    large = _LARGE_FILE * sum(file_weights.values()) / count

    units = collections.defaultdict(list)
    for test, path, names in tests:
        units[path, names[0] if file_weights[path] > large else ""].append(test)
    weights = {unit: sum(known.get(test, usual) for test in members) for unit, members in units.items()}

    loads = [0] * count
    mine = set()
    for unit in sorted(units, key=lambda unit: (-weights[unit], unit)):
        lightest = loads.index(min(loads))
        loads[lightest] += weights[unit]
        if lightest == index - 1:
            mine.update(units[unit])
    return mine
