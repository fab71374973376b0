"""`struct` is held to what `dataclass` does with the same options."""

import dataclasses
import itertools
import math

import pytest

from testguard.model.structs import struct


def behaviour(decorator):
    @decorator
    class Point:
        x: float
        label: str = dataclasses.field(default="", compare=False, repr=False)

    @decorator
    class Heir(Point):
        y: int = 0

    def outcome(action):
        try:
            return action()
        except (TypeError, AttributeError) as error:
            return type(error)

    one = Point(1, "a")
    others = [Point(1, "b"), Point(2), Heir(1), (1,), one]
    return {
        "equal": [one == other for other in others],
        "nan": Point(math.nan) == Point(math.nan),
        "heirs": Heir(1, y=2) == Heir(1, y=3),
        "distinct": outcome(lambda: len({one, *others})),
        "spelled": repr(dataclasses.replace(Heir(1), y=5)),
        "set": outcome(lambda: setattr(one, "x", 3)),
    }


@pytest.mark.parametrize(("frozen", "eq", "slots"), list(itertools.product([False, True], repeat=3)))
def test_it_behaves_as_a_dataclass(frozen, eq, slots):
    options = {"frozen": frozen, "eq": eq, "slots": slots}
    assert behaviour(struct(**options)) == behaviour(dataclasses.dataclass(**options))
