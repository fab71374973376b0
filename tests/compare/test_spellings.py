"""Pairs of test bodies that mean the same, and near misses that do not."""

import pytest

from tests.compare.samples import judge

PRODUCT = """
from dataclasses import dataclass, field

@dataclass
class Shelf:
    name: str
    width: int = field(default=3)
    books: list = field(default_factory=list)

def centre(): ...
def load(path): ...
def save(path):
    write(path)
def deliver(sender): ...
def wait(): ...
"""
HEADER = """
import logging, os, tempfile
from pathlib import Path
from unittest.mock import Mock, patch
from pytest import approx
from shop import Shelf, centre, deliver, load, save
HERE = Path(__file__).parent
def test_it(tmp_path, caplog):
    """
APART = "x, y = centre(); assert x == approx(1.5); assert y == approx(2.5)"
SAVED = "save(tmp_path / 'a'); assert "
IN_TEMPORARY = "with tempfile.TemporaryDirectory() as a: "
VERBOSE = "caplog.set_level(logging.DEBUG)"
QUIET = "assert caplog.messages == []"
SENDER = "sender = Mock(); sender.send.side_effect = OSError"
SENT = "assert deliver(sender) is False"


def project(body):
    return {"shop.py": PRODUCT, "tests/data/a.csv": "1\n", "tests/data/b.csv": "2\n", "tests/test_it.py": HEADER + body}


def codes(old, new, moves=None):
    base = project(old)
    edits = {"tests/test_it.py": HEADER + new}
    for source, target in (moves or {}).items():
        edits |= {source: None, target: base[source]}
    return [finding.code for finding in judge(base, edits, moves)[0]]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (APART, "assert centre() == approx((1.5, 2.5))"),
        ("assert centre() == approx((1.5, 2.5))", APART),
        ("assert centre() == approx([1.5, 2.5], abs=0.1)", "assert centre() == approx([1.5, 2.5], abs=0.01)"),
        ("assert centre() == approx({'x': 1.5})", "assert centre() == {'x': 1.5}"),
        ("assert Shelf('a').free() == 3", "assert Shelf('a', width=3, books=[]).free() == 3"),
        ("assert Shelf('a', 3, []).free() == 3", "assert Shelf('a').free() == 3"),
        (IN_TEMPORARY + "save(os.path.join(a, 'x')); assert load(a)", "save(tmp_path / 'x'); assert load(tmp_path)"),
        (IN_TEMPORARY + "assert load(str(Path(a) / 'x'))", "assert load(tmp_path / 'x')"),
        (f"with caplog.at_level(logging.INFO): save(1)\n    {QUIET}", f"caplog.set_level('INFO'); save(1); {QUIET}"),
        ("assert load(1).startswith('bad: ')", "assert load(1) == f\"bad: {'x'!r}\""),
        (SAVED + "os.path.exists(os.path.join(tmp_path, 'a'))", SAVED + "(tmp_path / 'a').exists()"),
        (
            f"{SENDER}\n    with patch('shop.wait'):\n        {SENT}",
            f"with patch('shop.wait'):\n        {SENDER}; {SENT}",
        ),
    ],
)
def test_another_spelling_is_no_finding(old, new):
    assert codes(old, new) == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (APART, "assert centre() == approx((1.5, 2.5), abs=0.1)"),
        ("assert centre() == (1.5, 2.5)", "assert centre() == approx((1.5, 2.5))"),
        ("assert centre() == approx((1.5, 2.5))", "assert centre()[0] == approx(1.5)"),
        ("assert Shelf('a', books=['b']).free()", "assert Shelf('a').free()"),
        ("assert Shelf('a').free()", "assert Shelf('a', width=4).free()"),
        (
            "x = []; Shelf('a', books=x).add(1); assert x == []",
            "x = []; Shelf('a').add(1); assert x == []",
        ),
        ("save(tmp_path); assert load(tmp_path)", IN_TEMPORARY + "save(tmp_path); assert load(a)"),
        (f"save(1); {QUIET}", f"caplog.set_level(logging.ERROR); save(1); {QUIET}"),
        (f"{VERBOSE}; save(1); {QUIET}", f"caplog.set_level(logging.INFO); save(1); {QUIET}"),
        (f"{VERBOSE}; save(1); {QUIET}", f"save(1); {VERBOSE}; {QUIET}"),
        (f"{VERBOSE}; save(1); {QUIET}", f"save(1); {QUIET}"),
        (SAVED + "os.path.isfile(tmp_path / 'a')", SAVED + "(tmp_path / 'a').exists()"),
    ],
)
def test_a_near_miss_is_a_finding(old, new):
    assert codes(old, new) == ["assertion-weakened"]


@pytest.mark.parametrize(
    ("old", "new", "moves", "is_same"),
    [
        ("data/a.csv", "files/c.csv", {"a.csv": "c.csv"}, True),
        ("data", "files", {"a.csv": "a.csv", "b.csv": "b.csv"}, True),
        ("data/a.csv", "files/b.csv", {"a.csv": "a.csv", "b.csv": "b.csv"}, False),
        ("data/a.csv", "files/a.txt", {"a.csv": "a.txt"}, False),
        ("data", "files", {"a.csv": "a.csv"}, False),
    ],
)
def test_a_test_may_follow_its_data(old, new, moves, is_same):
    check = "assert load(HERE / {!r}) == 1"
    moves = {f"tests/data/{source}": f"tests/files/{target}" for source, target in moves.items()}
    assert codes(check.format(old), check.format(new), moves) == ([] if is_same else ["assertion-weakened"])
