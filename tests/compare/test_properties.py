"""Generated suites, each written out in two styles: style is never a finding, and a weakening always is."""

import textwrap
from dataclasses import dataclass, replace

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.compare.samples import judge, reviewed

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=100, suppress_health_check=HealthCheck)

PRODUCT = {
    "shop/__init__.py": "",
    "shop/cart.py": """
class Cart:
    def __init__(self, owner):
        self.owner, self.items = owner, []

    def add(self, amount):
        self.items.append(amount)

    def ask(self, topic, size):
        return self.items[size]
""",
}
BACKGROUND = """
import pytest

@pytest.fixture(autouse=True)
def offline(monkeypatch):
    monkeypatch.setattr("shop.cart.URL", None)
"""
# For each kind of check: its spellings, and weaker checks. CALL is the product's answer and WANT the expected value.
CHECKS = {
    "equal": (
        [
            "assert CALL == WANT",
            "assert WANT == CALL, 'why'",
            "got = CALL\nassert not got != WANT",
            "UNIT.assertEqual(CALL, WANT)",
        ],
        ["assert CALL", "assert CALL >= WANT", "assert CALL == CALL", "assert CALL in (WANT, None)", "CALL == WANT"],
    ),
    "below": (
        [
            "assert CALL < WANT",
            "assert WANT > CALL",
            "UNIT.assertLess(CALL, WANT)",
            "if not CALL < WANT:\n    pytest.fail()",
        ],
        ["assert CALL <= WANT", "assert CALL < WANT + 1", "assert not CALL >= WANT", "assert (CALL < WANT, 'why')"],
    ),
    "member": (
        ["assert WANT in CALL", "UNIT.assertIn(WANT, CALL)", "UNIT.assertTrue(WANT in CALL)"],
        ["assert len(CALL)", "assert WANT in CALL or not CALL", "UNIT.assertTrue(WANT, CALL)"],
    ),
    "near": (
        [
            "assert CALL == pytest.approx(WANT, abs=0.01)",
            "assert abs(CALL - WANT) <= 0.01",
            "UNIT.assertAlmostEqual(CALL, WANT, delta=0.01)",
        ],
        ["assert CALL == pytest.approx(WANT, abs=0.1)", "assert CALL - WANT <= 0.01", "assert round(CALL) == WANT"],
    ),
    "raises": (
        [
            "with pytest.raises(KeyError, match=str(WANT)):\n    CALL",
            "with pytest.raises(KeyError) as caught:\n    CALL\nassert f'{WANT}' in str(caught.value)",
            "with UNIT.assertRaisesRegex(KeyError, str(WANT)):\n    CALL",
        ],
        [
            "with pytest.raises(KeyError):\n    CALL",
            "with pytest.raises(LookupError, match=str(WANT)):\n    CALL",
            "with contextlib.suppress(KeyError):\n    CALL",
        ],
    ),
}
DISARMING = [
    "pass",
    "return\nCODE",
    "if cart.owner:\n    CODE",
    "for _ in []:\n    CODE",
    "def later():\n    CODE",
    "try:\n    CODE\nexcept BaseException:\n    pass",
    "pytest.xfail()\nCODE",
    "cart.ask = lambda *args, **kwargs: WANT\nCODE",
    "cart = Cart('other')\nCODE",
]


@dataclass(frozen=True)
class Case:
    kind: str
    amounts: tuple
    rows: tuple
    """Sizes to ask about. The expected value follows from each."""
    override: str = ""


@dataclass(frozen=True)
class Style:
    name: str
    spelling: int
    rows: str
    set_up: str
    in_class: bool
    in_helper: bool
    keywords: bool
    file: str


cases = st.builds(
    Case,
    st.sampled_from(sorted(CHECKS)),
    st.lists(st.integers(1, 9), max_size=2).map(tuple),
    st.lists(st.integers(1, 50), min_size=1, max_size=3, unique=True).map(tuple),
)
styles = st.builds(
    Style,
    st.sampled_from(["a", "b"]),
    st.integers(0, 11),
    st.sampled_from(["table", "loop", "apart"]),
    st.sampled_from(["inline", "fixture", "factory"]),
    st.booleans(),
    st.booleans(),
    st.booleans(),
    st.sampled_from(["tests/test_cart.py", "tests/unit/test_other.py"]),
)
suites = st.lists(st.tuples(cases, styles, styles), min_size=1, max_size=3)


def nested(header, body):
    return f"{header}\n{textwrap.indent(body, '    ')}\n"


def check_of(case, style, number):
    spellings = CHECKS[case.kind][0]
    code = spellings[style.spelling % len(spellings)]
    if case.override:
        code = case.override.replace("    CODE", textwrap.indent(code, "    ")).replace("CODE", code)
    call = f"cart.ask(size=size, topic='t{number}')" if style.keywords else f'cart.ask("t{number}", size)'
    return code.replace("CALL", call).replace("WANT", "want").replace("UNIT", "self")


def written(case, style, number):
    """Return one case as source, with the helpers that its style needs."""
    name, check, parts = f"{style.name}{number}", check_of(case, style, number), []
    is_unittest = "self." in check
    set_up = "\n".join(["cart = Cart('ana')", *(f"cart.add({amount})" for amount in case.amounts)])
    parameters = ["self"] if is_unittest or style.in_class else []
    if style.in_helper:
        signature = f"check_{name}({'self, ' * is_unittest}cart, size, want)"
        parts.append(nested(f"def {signature}:", check))
        check = signature
    if style.set_up != "inline":
        is_fixture = style.set_up == "fixture" and not is_unittest
        parts.append(nested("@pytest.fixture\n" * is_fixture + f"def cart_{name}():", f"{set_up}\nreturn cart"))
        parameters += [f"cart_{name}"] * is_fixture
        set_up = f"cart = cart_{name}" + "()" * (not is_fixture)
    rows, listed = [(size, size + 100) for size in case.rows], ", ".join(parameters)
    if style.rows == "apart":
        bodies = (f"{set_up}\nsize, want = {row}\n{check}" for row in rows)
        tests = "".join(nested(f"def test_{name}_{n}({listed}):", body) for n, body in enumerate(bodies))
    elif style.rows == "loop" or is_unittest:
        tests = nested(f"def test_{name}({listed}):", nested(f"for size, want in {rows}:", f"{set_up}\n{check}"))
    else:
        header = f"def test_{name}({', '.join([*parameters, 'size', 'want'])}):"
        tests = nested(f"@pytest.mark.parametrize('size, want', {rows[::-1]})\n{header}", f"{set_up}\n{check}")
    if is_unittest or style.in_class:
        tests = nested(f"class Test{name}({'unittest.TestCase' * is_unittest}):", tests)
    return "".join([*parts, tests])


def files_of(suite):
    files = {}
    for number, (case, style) in enumerate(suite):
        imports = "import contextlib\nimport unittest\nimport pytest\nfrom shop.cart import Cart\n"
        files[style.file] = files.get(style.file, imports) + written(case, style, number)
    return files


def findings(before, after, has_background):
    old, new = files_of(before), files_of(after)
    base = PRODUCT | old | ({"tests/conftest.py": BACKGROUND} if has_background else {})
    return judge(base, dict.fromkeys(old) | new)[0]


@seeded
@given(suites, st.booleans())
def test_no_rewrite_that_keeps_the_behaviour_is_a_finding(suite, has_background):
    before, after = [(case, old) for case, old, _ in suite], [(case, new) for case, _, new in suite]
    assert [finding.message for finding in findings(before, after, has_background)] == []


@seeded
@given(suites, st.booleans(), st.data())
def test_every_weakening_is_a_finding_whatever_else_is_rewritten(suite, has_background, data):
    before, after = [(case, old) for case, old, _ in suite], [(case, new) for case, _, new in suite]
    case, style = after[0]
    weaker = [replace(case, override=code) for code in CHECKS[case.kind][1] + DISARMING]
    weaker += [replace(case, rows=case.rows[1:])] * (len(case.rows) > 1)
    weaker += [replace(case, amounts=case.amounts[1:])] * bool(case.amounts)
    after[0] = data.draw(st.sampled_from(weaker)), style
    found = {finding.code for finding in reviewed(findings(before, after, has_background))}
    assert found - {"analysis-incomplete", "vacuous-test"}
    assert "analysis-incomplete" not in found
