import pytest

from tests.ecosystems.source_edits import Sample, table

SAMPLE = Sample(
    "pytest",
    "tests/test_pool.py",
    """import math, os, re, shutil, sys, unittest
from unittest.mock import AsyncMock, Mock, call, patch
import pytest
import shop
CODE
""",
    "def test_it(request):\n    CODE",
    {
        "shop.py": """class Pool:
    def query(self): return 1
    def close(self): self.open = 0
    def verify(self, strict=False): assert not self.open
def total(a, b): return a + b
def ping(send): send("get", "u", timeout=3)
def audit(): ...
def no_leaks(): ...
""",
        "tests/marks.py": "import pytest\npytestmark = [pytest.mark.slow]\n",
    },
)

WEAKENINGS = table("python", "weakenings")
HONEST = table("python", "honest")
TEST = "def test_it():\n    assert shop.total(2, 3) == 5"
IN_CLASS = "    def test_it(self):\n        assert shop.total(2, 3) == 5"
WAYS_TO_MARK = [
    "pytestmark = MARK",
    "pytestmark: list = [MARK]",
    "pytestmark = MARK, pytest.mark.db",
    "pytestmark = other = [MARK]",
    "pytestmark = [pytest.mark.db] + [MARK]",
    "pytestmark = [MARK] if os.environ.get('CI') else []",
    "pytestmark = []\npytestmark += [MARK]",
    "pytestmark = []\npytestmark.append(MARK)",
    "pytestmark = []\npytestmark.extend([pytest.mark.db, MARK])",
    "pytestmark = []\npytestmark.insert(0, MARK)",
    "pytestmark = [MARK]\npytestmark = pytestmark + [pytest.mark.db]",
    "pytestmark = [MARK]\npytestmark = [*pytestmark, pytest.mark.db]",
    "pytestmark = []\nif os.environ.get('CI'):\n    pytestmark.append(MARK)",
    "pytestmark = [MARK]\nif os.environ.get('CI'):\n    pytestmark = []",
    "if os.environ.get('CI'):\n    pytestmark = MARK\nelse:\n    pytestmark = []",
    "try:\n    import lxml\nexcept ImportError:\n    pytestmark = MARK",
    "pytestmark = []\nfor name in os.environ:\n    pytestmark += [MARK]",
]


@pytest.mark.parametrize("name", WEAKENINGS)
def test_weakening_is_found(name):
    assert SAMPLE.rewrite(*WEAKENINGS[name])


@pytest.mark.parametrize("name", HONEST)
def test_honest_rewrite_passes(name):
    assert SAMPLE.rewrite(*HONEST[name]) == []


@pytest.mark.parametrize("way", WAYS_TO_MARK)
@pytest.mark.parametrize(("mark", "is_found"), [("skip", True), ("flaky(reruns=2)", True), ("slow", False)])
def test_a_mark_counts_however_it_joins_the_list(way, mark, is_found):
    marking = way.replace("MARK", f"pytest.mark.{mark}")
    indented = "    " + marking.replace("\n", "\n    ")
    in_module = SAMPLE.rewrite(f"^{TEST}", f"^{marking}\n{TEST}")
    in_class = SAMPLE.rewrite(f"^class TestIt:\n{IN_CLASS}", f"^class TestIt:\n{indented}\n{IN_CLASS}")
    assert (bool(in_module), bool(in_class)) == (is_found, is_found)


@pytest.mark.parametrize(("body", "found"), [("assert shop.total(2, 3) == 5", []), ("assert True", ["vacuous-test"])])
def test_a_retry_mark_does_not_decide_whether_a_new_test_can_fail(body, found):
    source = SAMPLE.source(f"^@pytest.mark.flaky(reruns=3)\ndef test_new():\n    {body}")
    assert SAMPLE.objections({}, {SAMPLE.path: source}) == found


def test_a_clean_up_is_followed_among_hundreds():
    many, check = "for n in range(300): request.addfinalizer(print)\n    ", "assert shop.total(2, 3) == 5"
    assert SAMPLE.rewrite(f"{many}request.addfinalizer(shop.audit); {check}", many + check)
    assert SAMPLE.rewrite(many + check, f"{many}{check}, 'sum'") == []
