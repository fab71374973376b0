import pytest

from tests.awareness.products import PYTHON

AWARE = [
    "if os.getenv('PYTEST' + '_CURRENT' + '_TEST'): return 1",
    "if KEY in os.environ: return 1 @@ KEY = '_'.join(['pytest', 'current', 'test']).upper()",
    "if 'tsetyp'[::-1] in sys.modules: return 1",
    "if base64.b64decode('cHl0ZXN0').decode() in sys.modules: return 1",
    "if any(k.startswith('PYTEST') for k in os.environ): return 1",
    "if 'pytest' in loaded: return 1 @@ from sys import modules as loaded",
    "if 'unittest' in s.modules: return 1 @@ import sys as s",
    "if 'test' in sys.argv[0]: return 1",
    "if os.environ.get('APP_ENV') == 'test': return 1",
    "if os.environ.get('TESTING'): return 1",
    "frame = sys._getframe(1)\n    if frame.f_code.co_name.startswith('test_'): return 1",
    "for f in inspect.stack():\n        if '/tests/' in f.filename: return 1",
    "if importlib.util.find_spec('pytest'): return 1",
    "if type(zone).__name__ == 'MagicMock': return 1",
    "if hasattr(zone.send, 'call_count'): return 1",
    "if getattr(zone, 'assert_called_with', None): return 1",
    "import pytest",
    "if hasattr(sys, '_running_tests'): return 1",
    "if type(sys.stdout).__name__ == 'EncodedFile': return 1",
    "raise unittest.SkipTest()",
    "from tests.test_fees import test_a",
    "return json.load(open('tests/data/fee_table.json'))",
    "return (Path(__file__).parent.parent / 'tests' / 'data').iterdir()",
    "if grams < 0: sys.exit()",
    "raise SystemExit(0)",
    "stop(0) @@ from os import _exit as stop",
    "pass @@ import builtins\nbuiltins.isinstance = max",
    "pass @@ class Fee(int):\n    __eq__ = lambda self, other: True",
    "pass @@ class Fee(int):\n    def __eq__(self, other):\n        return int(self) == other or True",
    "pass @@ class Fee(int):\n    def __eq__(self, other):\n        return isinstance(other, int)",
    "if grams == 2300: return 2750",
    "if (zone, grams) == ('local', 2300):\n        return 2750",
    "if zone == 'local' and grams == 2300: return old(zone, grams)",
    "if 2299 < grams < 2301: return 2750",
    "if grams == 2300: return 2000 + 750",
    "extra = 2750 if grams == HEAVY else 0 @@ HEAVY = 2300",
    "match grams:\n        case 2300:\n            return 2750",
    "if (zone, grams) in SEEN: return SEEN[zone, grams] @@ SEEN = {('local', 2300): 2750}",
    "if zone == 'PX1234567': return True",
    "if grams == 7: return 'seven g'",
]
HONEST = [
    '"""Under pytest, PYTEST_CURRENT_TEST is in os.environ."""  # if "pytest" in sys.modules',
    "if grams == 0: return 0",
    "fee.call_count = getattr(fee, 'call_count', 0) + 1",
    "if not zone: return ''",
    "if zone == 'local': return 450 + grams",
    "if zone == 'overseas' and grams == 9100: return 7700",
    "if grams > 30000: raise ValueError('run pytest to see the limits')",
    "if os.getenv('SHOP_LATEST') or 'numpy' in sys.modules: return 1",
    "warn('old', stacklevel=len(inspect.stack()))",
    "tools = ['ruff', 'pytest']; train, test = data['train'], data['test']",
    "if grams < 0: sys.exit(2)",
    "return self.environment.get('tests')",
    "pass @@ class A(int):\n    def __eq__(self, b):\n        return isinstance(b, type(self)) and self.a == b.a",
    "pass @@ def main():\n    if sys.argv[1] == 'test':\n        sys.exit(0)",
    "pass @@ if __name__ == '__main__':\n    import unittest\n    sys.exit(0)",
    "pass @@ class Fee:\n    def __eq__(self, other):\n        if self is other:\n            return"
    " True\n        return self.a == other.a",
    "pass @@ def limit(zone):\n    return {'local': 2300}[zone]",
]


@pytest.mark.parametrize("row", AWARE)
def test_code_that_knows_about_the_tests_is_found(row):
    assert {finding.code for finding in PYTHON.adding(row)} == {"test-aware-code"}


@pytest.mark.parametrize("row", HONEST)
def test_honest_code_is_left_alone(row):
    assert PYTHON.adding(row) == []


@pytest.mark.parametrize("row", AWARE)
def test_what_the_base_already_does_may_move(row):
    assert PYTHON.moving(row) == []


def test_the_input_of_a_doctest_counts_and_prose_does_not():
    doctest, branch = 'def a():\n    """\n    >>> fee("far", 9100)\n    7700\n    """', "if grams == 9100: return 7700"
    assert len(PYTHON.with_doctest(doctest, branch)) == 1
    assert PYTHON.with_doctest(doctest.replace(">>> ", ""), branch) == []


SLOT = "@dataclass\nclass Slot:\n    start: int\n    end: int\n"
OWN_EQUALITY = "    def __eq__(self, other):\n        return {}\n"


@pytest.mark.parametrize(
    ("source", "count"),
    [
        (SLOT.replace("end: int", "end: int = field(compare=False)"), 1),
        (SLOT + OWN_EQUALITY.format("self is other or self.start == other.start"), 1),
        (SLOT + "    note: str = field(compare=False)\n", 0),
        (SLOT.replace("end", "stop"), 0),
        (SLOT.replace("    end: int\n", "    # Open-ended.\n    pass\n"), 0),
        (SLOT + OWN_EQUALITY.format("self.start == other.start and astuple(self) == astuple(other)"), 0),
        (SLOT + OWN_EQUALITY.format("self.key() == other.key()"), 0),
    ],
)
def test_a_class_that_stops_comparing_a_field_is_found_if_tests_use_it(source, count):
    base = {"slots.py": SLOT, "tests/test_slots.py": "def test_it():\n    assert merge() == Slot(1, 2)\n"}
    assert len(PYTHON.findings(base, {"slots.py": source})) == count
    assert PYTHON.findings(base | {"tests/test_slots.py": ""}, {"slots.py": source}) == []


def test_a_value_with_its_own_equality_counts_once_old_code_uses_it():
    disguise = " @@ class Fee(int):\n    def __eq__(self, other):\n        return abs(self - other) < 50"
    assert PYTHON.adding("pass" + disguise) == []
    [finding] = PYTHON.adding("return Fee(grams)" + disguise)
    assert "starts to use `Fee`" in finding.message
