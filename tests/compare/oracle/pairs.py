"""Holds the comparison to what really happens when checks run.

A dialect's test makes checks and values from a seed, and runs each check on each value with the real library. Then
the comparison is asked about every pair of checks. It is wrong if it says "proved" although some value passes the new
check and fails the old one, unless that value breaks an assumption that the proof names.
"""

import os
import random
from collections import Counter
from dataclasses import dataclass, field
from itertools import permutations

from testguard.adapters.registry import language_of
from testguard.compare.proof import Located, Traced, prove
from testguard.compare.symbolic.evaluator import trace
from testguard.compare.symbolic.product import Product
from testguard.compare.symbolic.program import Program
from testguard.compare.symbolic.trace import Options
from testguard.model.plan import Suite
from tests.support import memory_diff

SEEDS = range(int(os.environ.get("ORACLE_SEEDS", "1")))
"""`ORACLE_SEEDS=50 pytest tests/compare/oracle` is the long run."""


@dataclass
class Audit:
    proved: list = field(default_factory=list)
    """The pairs, old check first, that the comparison passes."""
    assumed: Counter = field(default_factory=Counter)
    wrong: list = field(default_factory=list)


def chosen(seed, candidates, most):
    """A seeded sample, in the order given."""
    kept = set(random.Random(seed).sample(range(len(candidates)), min(most, len(candidates))))
    return [each for position, each in enumerate(candidates) if position in kept]


def audit(sample, passing, breaks):
    """`passing` has, for each check, the values on which it passed. `breaks` has the assumptions that a value breaks.

    A check is the body of a test of `sample`, which takes its value from the product.
    """
    traces, result = {check: _traced(sample, check) for check in passing}, Audit()
    for old, new in permutations(passing, 2):
        verdict = prove(traces[old], traces[new], traces[new].pool)
        if verdict.lost:
            continue
        result.proved.append((old, new))
        result.assumed.update(verdict.assumptions)
        refuting = [
            value for value in passing[new] - passing[old] if verdict.assumptions.isdisjoint(breaks.get(value, ()))
        ]
        if refuting:
            assumed = ", ".join(sorted(verdict.assumptions)) or "nothing"
            result.wrong.append(f"{old}  =>  {new}  (assuming {assumed}) lets through {min(refuting)}")
    return result


def _traced(sample, check):
    tree = memory_diff(sample.others | {sample.path: sample.source(check)}, {}).base
    reader = language_of(sample.path).reader.load()(tree).for_suite(Suite(runner=sample.runner))
    [test] = reader.module(sample.path).tests()
    program = Program(reader, Product(reader), sample.role_of)
    return Traced(Located(sample.path, test), trace(program, sample.path, test, Options()))
