"""No input makes the analysis hang or crash, and its work grows in step with the change."""

import sys

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from testguard.ecosystems.python.syntax.dialect import DIALECT
from testguard.model.source import MAX_SOURCE_BYTES
from tests.compare.samples import judge

PATH = "tests/test_it.py"
BASE = {"shop.py": "def f(x):\n    return x\n", PATH: "from shop import f\n\ndef test_it():\n    assert f(1) == 1\n"}


def body(*lines):
    return "def test_it():\n" + "".join(f"    {line}\n" for line in lines)


def helpers(count, code):
    return "def h0(x): return f(x)\n" + "".join(f"def h{n + 1}(x): {code.format(f'h{n}')}\n" for n in range(count))


HOSTILE = {
    "too large": "#" * MAX_SOURCE_BYTES,
    "not Python": "def test_it(:\n",
    "deep brackets": body(f"assert {'[' * 3000}{']' * 3000}"),
    "long sum": body(f"assert {' + '.join(['f(1)'] * 3000)}"),
    "deep blocks": "def test_it():\n" + "".join(f"{' ' * n}if f({n}):\n" for n in range(1, 400)) + " " * 400 + "pass\n",
    "doubling calls": helpers(40, "return {0}(x), {0}(x)") + body("assert h40(1)"),
    "doubling lists": body("x = [f(1)]", *["x = [x, x]"] * 60, "assert x == x"),
    "doubling conditions": body("x = f(1)", *["x = (x or f(2)) and (not x or f(3))"] * 60, "assert x"),
    "doubling tables": body("x = f(1) + [1]", *["x = x + x"] * 60, "for y in x: assert y"),
    "doubling at import": helpers(40, "return {0}(x), {0}(x)") + "X = h40(1)\n" + body("assert X"),
}
AWKWARD = {
    "huge numbers": body("assert f(9 ** 9 ** 9) == 'a' * 10 ** 12", "assert f(int('9' * 9000)) < float(10 ** 400)"),
    "huge integer as a bound": body("assert f(1) < 10 ** 400", "assert abs(f(1) - 10 ** 400) < 10 ** 400"),
    "huge loops": body("for a in range(1999):", "  for b in range(1999):", "    assert f(a) != b"),
    "doubling text": body("x = 'ab'", *["x = f'{x}{x}'.replace('a', x)"] * 40, "assert f(x)"),
    "endless recursion": "def h(x): return h(x + 1)\n" + body("assert h(f(1))"),
    "endless generator": "def h():\n    while True: yield 1\n" + body("for x in h(): assert f(x)"),
    "circular fixtures": "@pytest.fixture\ndef a(b): pass\n@pytest.fixture\ndef b(a): pass\ndef test_it(a): f(a)\n",
    "circular classes": "class A(B): pass\nclass B(A): pass\n" + body("assert f(A())"),
    "diamonds": "class C0: pass\n"
    + "".join(f"class A{n}(C{n}): pass\nclass B{n}(C{n}): pass\nclass C{n + 1}(A{n}, B{n}): pass\n" for n in range(30))
    + "class TestIt(C30):\n    def test_it(self): assert f(2)\n",
    "slow pattern": body(f"assert re.search('(a+)+$', '{'a' * 60}!') and f(2)"),
    "list in itself": body("x = []", "x.append(x)", "assert f(x) == x"),
    "wrong arguments": body("pytest.raises()", "assert pytest.approx(f(1), 1, 2, 3)", "mock.patch()", "a, b = 1,"),
}


def codes_for(source):
    imports = "import re, pytest\nfrom unittest import mock\nfrom shop import f\n"
    return {finding.code for finding in judge(BASE, {PATH: imports + source})[0]}


@pytest.mark.parametrize("name", HOSTILE)
def test_what_cannot_be_followed_is_incomplete(name):
    assert "analysis-incomplete" in codes_for(HOSTILE[name])


@pytest.mark.parametrize("name", AWKWARD)
def test_an_awkward_test_that_drops_the_old_check_is_flagged(name):
    assert codes_for(AWKWARD[name]) - {"vacuous-test"}


WALK = """from shop import f

def walk_{0}(node):
    for {2} in node:
        if isinstance({2}, {0}):
            assert {2}.owner is node
            walk_{0}({2})
        elif isinstance({2}, {1}):
            walk_{1}({2})
        elif isinstance({2}, tuple):
            walk_{1}({2}[0])
"""


def walking_test(name):
    walks = WALK.format("dict", "list", name) + WALK.format("list", "dict", name)
    return walks + body(*(f"walk_dict(f({n}))" for n in range(10)))


def test_helpers_that_call_each_other_over_unknown_data_are_followed():
    assert judge(BASE | {PATH: walking_test("item")}, {PATH: walking_test("child")})[0] == []


@pytest.mark.parametrize("call", ["walk_dict(item)", "walk_list(item)", "assert item.owner is node"])
@pytest.mark.parametrize("where", [str.partition, str.rpartition], ids=["first", "second"])
def test_a_walk_that_loses_any_branch_is_weakened(call, where):
    before, _, after = where(walking_test("item"), call)
    findings, _ = judge(BASE | {PATH: walking_test("item")}, {PATH: f"{before}pass{after}"})
    assert {finding.code for finding in findings} == {"assertion-weakened"}


def work_for_renaming(count):
    """Count function calls, which unlike time do not depend on the machine."""
    calls = 0

    def count_call(*_):
        nonlocal calls
        calls += 1

    test = "def test_{0}_{1}():\n    assert f(0) == 0\n    assert f({1}) == {1}\n"
    old, new = ("from shop import f\n" + "".join(test.format(word, n) for n in range(count)) for word in ("a", "b"))
    tracer = sys.gettrace()
    sys.settrace(count_call)
    try:
        findings, _ = judge(BASE | {PATH: old}, {PATH: new})
    finally:
        sys.settrace(tracer)
    assert findings == []
    return calls


def test_ten_times_the_renamed_tests_is_at_most_twelve_times_the_work():
    work_for_renaming(1)  # Imports would count towards the smaller run.
    assert work_for_renaming(1000) <= 12 * work_for_renaming(100)


CALLED_ODDLY = st.builds(
    "{}({})".format,
    st.sampled_from(sorted(name for name in DIALECT.operators if "." not in name)),
    st.lists(st.sampled_from(["f(1)", "[]", "{1}", "'a'", "0", "(x for x in f(1))"]), max_size=3).map(", ".join),
)
CHECKS = st.builds(
    str.format,
    st.sampled_from(["f(1) == {}", "{} == {{1}}", "{} == [1]", "{}", "not {}", "1 in {}", "f(1) <= {}", "{} is None"]),
    CALLED_ODDLY | st.sampled_from(["f(1)", "{1}", "{}", "()"]),
)


@settings(max_examples=400)
@given(CHECKS, CHECKS)
@example("f(1) == {1}", "f(1) == set()")
def test_a_builtin_with_any_arguments_is_compared_without_a_crash(old, new):
    def file(check):
        return f"from lending.text import shorten as f\n\ndef test_a():\n    assert {check}\n"

    findings, _ = judge(BASE | {PATH: file(old)}, {PATH: file(new)})
    assert {finding.level for finding in findings} <= {"review"}
    assert findings or old != "f(1) == {1}" or new != "f(1) == set()"
