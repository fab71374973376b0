"""Reads the families of checks of a typed language. In a family, the product's result `got` has one type.

A family in a table starts with `## name: type`. Then come lines of these sorts:

    value CODE [breaks ASSUMPTION...]    a result that the product may give
    $a CODE | CODE...                    constants, of which a seed picks two to fill in the checks
    gap REASON                           the comparison is known to be wrong about this family
    // COMMENT
    CODE                                 a check
"""

import random
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from string import Template

import pytest

from testguard.model.assumptions import Assumption
from tests.compare.oracle.pairs import audit, chosen

MOST_CHECKS = 90


@dataclass
class Family:
    name: str
    type: str
    values: dict = field(default_factory=dict)
    """The code of each, with the assumptions that it breaks."""
    constants: dict = field(default_factory=dict)
    templates: list = field(default_factory=list)
    gap: str = ""

    @property
    def parameter(self):
        marks = [pytest.mark.xfail(reason=self.gap, raises=AssertionError, strict=True)] if self.gap else []
        return pytest.param(self, id=self.name, marks=marks)

    def checks(self, seed):
        """Every template at least once. Few constants, so that many checks bear on each other."""
        pick = random.Random(f"{self.name} {seed}")
        pools = {name: pick.sample(options, min(2, len(options))) for name, options in self.constants.items()}
        fillings = [dict(zip(pools, row, strict=True)) for row in product(*pools.values())]
        spelt = (Template(template).substitute(filling) for filling in fillings for template in self.templates)
        checks = list(dict.fromkeys(spelt))
        first, others = checks[: len(self.templates)], checks[len(self.templates) :]
        return first + chosen(seed, others, max(MOST_CHECKS - len(first), len(first) // 2))

    def assert_sound(self, sample, passing):
        result = audit(sample, passing, self.values)
        print(f"{self.name}: {len(passing)} checks, {len(self.values)} values, {len(result.proved)} pairs proved")
        assert not result.wrong, "\n".join(result.wrong)
        if self.gap:
            return
        # Neither side may be idle: most checks tell the values apart, and the comparison sees what many have in common.
        assert sum(0 < len(passed) < len(self.values) for passed in passing.values()) > len(passing) / 2
        assert len(result.proved) >= len(passing) / 2


def families(language):
    found = []
    for line in (Path(__file__).parent / f"{language}.txt").read_text().splitlines():
        word, _, rest = line.partition(" ")
        if word == "##":
            found.append(Family(*rest.split(": ")))
        elif word == "value":
            code, _, broken = rest.partition(" breaks ")
            found[-1].values[code] = set(map(Assumption, broken.split()))
        elif word.startswith("$"):
            found[-1].constants[word[1:]] = rest.split(" | ")
        elif word == "gap":
            found[-1].gap = rest
        elif word not in ("", "//"):
            found[-1].templates.append(line)
    return found
