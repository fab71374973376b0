"""An id that holds a line number or a random value is the same test in the next run."""

import pytest

from tests.rules.world import World, said
from tests.support import codes

SEEDED = """import random, pytest, shop

@pytest.mark.parametrize('n', [random.getrandbits(40) for _ in range(shop.ROWS)])
def test_any(n):
    assert shop.double(n) == n + n
"""


@pytest.mark.parametrize(("rows", "found"), [(2, set()), (1, {"test-removed"})])
def test_random_rows_are_counted(shop, rows, found):
    shop.commit({"tests/test_any.py": SEEDED, "shop.py": "ROWS = 2\ndouble = lambda n: n * 2\n"})
    shop.change({"shop.py": f"ROWS = {rows}\ndouble = lambda n: n + n\n"})
    assert codes(shop.check()) == found


@pytest.mark.parametrize(
    "shape",
    [
        "README.md::line:{},column:1",
        "a.py::test_docs[docs/a.md:{}-99]",
        "a.md::[Fence][line:{}]",
        "a.js::example at line {}",
        "a.py::test_table[row {}]",
        "a.py::test_table[L{}]",
    ],
)
@pytest.mark.parametrize(
    ("now", "found"),
    [
        ({20: "passed", 30: "skipped", 40: "failed"}, ["already-failing"]),
        ({20: "skipped", 30: "skipped", 40: "passed"}, ["test-skipped"]),
    ],
)
def test_examples_that_moved_are_paired_in_order(shape, now, found):
    before = {10: "passed", 20: "skipped", 30: "failed"}
    world = World().attempt("listing", {shape.format(line): outcome for line, outcome in before.items()})
    world.ran({shape.format(line): outcome for line, outcome in now.items()})
    assert said(world.judge()) == found


def test_another_number_in_a_row_is_another_test():
    world = World().listed("a.py::test_limit[5]").ran({"a.py::test_limit[6]": "passed"})
    assert said(world.judge()) == ["test-removed"]


def test_random_rows_may_be_skipped_on_both_sides(shop):
    rows = "[random.getrandbits(40), pytest.param(random.getrandbits(40), marks=pytest.mark.skip)]"
    shop.commit({"tests/test_any.py": SEEDED.replace("[random.getrandbits(40) for _ in range(shop.ROWS)]", rows)})
    shop.change({"README.md": "Hello\n"})
    assert shop.check().decision == "ALLOW"
