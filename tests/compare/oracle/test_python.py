"""The oracle for Python: the checks of `python.txt`, run with the real pytest, unittest and mock."""

import contextlib
import doctest
import random
import re
import textwrap
import unittest
import warnings
from itertools import permutations, product
from pathlib import Path
from types import SimpleNamespace

import pytest

from testguard.model.assumptions import Assumption
from tests.compare.oracle.pairs import SEEDS, audit, chosen
from tests.ecosystems.source_edits import Sample

MOST_CHECKS = 60

IMPORTS = """
import contextlib, json, math, numbers, os, re, unittest
from datetime import date, timedelta
from decimal import Decimal
from fractions import Fraction
from operator import attrgetter
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import ANY, AsyncMock, Mock, call
from warnings import warn
import pytest
"""
PRODUCT = """
from dataclasses import dataclass

class Refused(ValueError): ...

@dataclass(frozen=True)
class Box:
    item_count: int

def result(m=None):
    return backend(m)
"""
FOR_VALUES = """
from collections import Counter, UserDict, UserList, UserString, defaultdict, deque
from logging import getLogger

class AlwaysTrue(list):
    def __bool__(self):
        return True

def throw(error):
    raise error

def finish(coroutine):
    with contextlib.suppress(StopIteration):
        coroutine.send(None)
"""


class Family:
    test_case = unittest.TestCase
    definitions = IMPORTS + PRODUCT + FOR_VALUES

    def __init__(self, text):
        titles_and_bodies = re.split(r"(?m)^(\w+):\n", text)[1:]
        parts = dict(
            zip(titles_and_bodies[::2], map(str.splitlines, map(str.strip, titles_and_bodies[1::2])), strict=True)
        )
        [self.first], self.templates = parts["first"], parts["checks"]
        self.constants = {line[0]: line[4:].split(" | ") for line in parts["constants"]}
        self.same = [line.split(" | ") for line in parts["same"]]
        tagged = (line.partition(" ! ") for line in parts["values"])
        self.breaks = {value: set(map(Assumption, names.split())) for value, _, names in tagged}

    def checks(self, seed):
        """Every template is used. Few constants are, so that many pairs of checks are about the same ones."""
        chance = random.Random(seed)
        picked = {name: chance.sample(options, 2) for name, options in self.constants.items()}
        filled = [list(_filled(template, picked)) for template in self.templates]
        one_of_each = [chance.choice(options) for options in filled]
        others = [check for options in filled for check in options if check not in one_of_each]
        return one_of_each + chosen(seed, others, MOST_CHECKS - len(one_of_each))

    def body(self, check):
        return textwrap.indent("\n".join([self.first, *check.split(" ;; ")]), " " * 8)

    def passing(self, checks):
        """Run each check on a fresh copy of each value."""
        names = {"TESTS": Path(__file__).parents[2]}
        exec(self.definitions, names)
        names["shop"] = SimpleNamespace(**names)
        backends = {value: eval(f"lambda m: ({value})", names) for value in self.breaks}
        passed = {self.body(check): set() for check in checks}
        for body, values in passed.items():
            exec(f"def test(self):\n{body}", names)
            for value, names["backend"] in backends.items():
                with warnings.catch_warnings(action="ignore"), contextlib.suppress(Exception, pytest.fail.Exception):
                    names["test"](self.test_case())
                    values.add(value)
        return passed

    def audit(self, checks):
        return audit(SAMPLE, self.passing(checks), self.breaks)


def _filled(template, constants):
    used = [name for name in constants if re.search(rf"(?<![\w.]){name}\b", template)]
    for values in product(*(constants[name] for name in used)):
        check = template
        for name, value in zip(used, values, strict=True):
            check = value.join(re.split(rf"(?<![\w.]){name}\b", check))
        yield check


SAMPLE = Sample(
    "pytest",
    "tests/test_it.py",
    f"{IMPORTS}import shop\nfrom shop import Box\nCODE\n",
    "class TestIt(unittest.TestCase):\n    def test_it(self):\nCODE",
    {"shop.py": PRODUCT},
)
_SECTIONS = re.split(r"(?m)^## (.*)\n", Path(__file__).with_name("python.txt").read_text())[1:]
FAMILIES = {name: Family(text) for name, text in zip(_SECTIONS[::2], _SECTIONS[1::2], strict=True)}


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("name", FAMILIES)
def test_no_value_refutes_a_proof(name, seed):
    checks = FAMILIES[name].checks(seed)

    result = FAMILIES[name].audit(checks)

    assert result.wrong == []
    assert len(result.proved) >= len(checks) // 4


@pytest.mark.parametrize("name", FAMILIES)
def test_spellings_of_one_check_prove_each_other(name):
    family = FAMILIES[name]
    for spellings in family.same:
        result = family.audit(spellings)
        assert result.wrong == []
        assert result.proved == list(permutations(map(family.body, spellings), 2))


def test_no_value_refutes_a_proof_about_a_doctest():
    plain, alike = ["2", "'a'", '"it\'s"', "[1, 2]", "(1, 2)"], ["1", "1.0", "True"]
    passing = {}
    for expected, value in product(plain + alike, repeat=2):
        session = f">>> shop.result()\n{expected}\n"
        names = {"shop": SimpleNamespace(result=lambda value=value: eval(value))}
        example = doctest.DocTestParser().get_doctest(session, names, "example", None, None)
        outcomes = {
            f"^def example():\n    '''\n{textwrap.indent(session, '    ')}    '''": (
                not doctest.DocTestRunner(verbose=False).run(example, out=len).failed
            ),
            f"^def test_it():\n    assert shop.result() == {expected}": eval(value) == eval(expected),
        }
        for check, has_passed in outcomes.items():
            passing.setdefault(check, set()).update([value] if has_passed else [])

    result = audit(SAMPLE, passing, {value: {Assumption.EQUAL_VALUES} for value in alike})

    assert result.wrong == []
    assert len(result.proved) >= 4
