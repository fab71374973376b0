import pytest
from hypothesis import given
from hypothesis import strategies as st

from testguard.ecosystems.javascript.globs import any_of, glob_matcher, regex_matcher, wide_matcher


@pytest.mark.parametrize(
    ("pattern", "fitting", "other"),
    [
        ("**/?(*.)+(spec|test).[jt]s?(x)", ".a/b.spec.tsx", "a/b.ts"),
        ("**/*.{test,spec}.?(c|m)[jt]s", "a.test.mjs", "a.test.json"),
        ("**/*.(test|spec).js", "a/b.spec.js", "a/b.js"),
        ("<rootDir>/(tests/unit/**/*.spec.(js|ts)|**/__tests__/*.js)", "tests/unit/a/b.spec.ts", "tests/a.spec.ts"),
        ("a/*.js|b/*.js", "b/c.js", "c/c.js"),
        ("./test/", "test/a/b.js", "tests/a.js"),
        ("**.test.js", "a/b.test.js", "a/b.js"),
        ("a/**{.js,.ts}", "a/b/c.ts", "b/c.ts"),
        ("a/**.js", "a/b.js", "a/b/c.js"),
        ("**/*@(Check|Spec).js", "a/payCheck.js", "a/pay.js"),
        ("**/?(src/)checks/*.js", "checks/a.js", "src/a.js"),
        ("app/[(]auth[)]/**", "app/(auth)/a.js", "app/a/a.js"),
        ("[!a].js", "a.js", "b.js"),
        ("*.{js}", "a.{js}", "a.js"),
        ("src/!(pay).js", "src/tax.js", "src/pay.js"),
        (r"app/\(shop\)/*.js", "app/(shop)/a.js", "app/shop/a.js"),
    ],
)
def test_globs_are_read_as_the_runners_read_them(pattern, fitting, other):
    matches = glob_matcher(pattern)
    assert matches(fitting)
    assert not matches(other)


@pytest.mark.parametrize("pattern", ["{a,b}" * 12, "{1..999999999}", "+(a|b/c)", "(a", "!({a,b}).js", "!(@(a|b)).js"])
def test_a_glob_that_cannot_be_followed_has_no_matcher(pattern):
    assert glob_matcher(pattern) is None


@pytest.mark.parametrize("pattern", ["+(a/|b/)*.check.js", "a/[!_]*.check.js"])
def test_an_uncertain_glob_hides_no_test(pattern):
    assert wide_matcher(pattern)("a/pay.check.js")
    assert not wide_matcher(pattern)("a/pay.js")


def test_an_expression_that_does_not_compile_leaves_the_others_in_force():
    assert regex_matcher("(?<name>a)") is None
    assert any_of(map(regex_matcher, ["(?<name>a)", "<rootDir>/dist/"]))("dist/a.js")


@given(st.lists(st.sampled_from([*"*?+@!()[]{},|/\\^-.a", "**", "[:alpha:]"])))
def test_no_glob_raises(pieces):
    any_of([glob_matcher("".join(pieces))])("a/a.a")
