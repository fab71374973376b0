"""Dealing out the parts of a suite, such as classes or packages, so that every shard works out the same deal."""

import heapq
from collections.abc import Mapping

from testguard.model.evidence import Shard


def share(shard: Shard, sizes: Mapping[str, int], seconds: Mapping[str, float]) -> set[str]:
    """Give each part, heaviest first, to the lightest shard. `sizes` has the number of tests of every part."""
    weights = _weights(sizes, seconds)
    loads = [(0.0, index) for index in range(1, shard.count + 1)]
    mine = set()
    for name in sorted(weights, key=lambda name: (-weights[name], name)):
        load, index = loads[0]
        heapq.heapreplace(loads, (load + weights[name], index))
        if index == shard.index:
            mine.add(name)
    return mine


def _weights(sizes: Mapping[str, int], seconds: Mapping[str, float]) -> dict[str, float]:
    """A part with no recorded time is reckoned by its number of tests."""
    timed = sorted(sizes.keys() & seconds.keys())
    each = sum(seconds[name] for name in timed) / max(1, sum(sizes[name] for name in timed)) or 1.0
    return {name: seconds.get(name, each * (size or 0.1)) for name, size in sizes.items()}
