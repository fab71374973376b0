"""The assertions of testify, gotest.tools, quicktest, is and Gomega.

An object such as `assert.New(t)` is an `Op` named after its library, of whether its failures reach the runner.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps

from testguard.ecosystems.go.syntax.values import (
    PANIC,
    TESTER,
    equal_under,
    error_as,
    error_contains,
    error_is,
    error_says,
    has_no_items,
    if_reported,
    is_nil,
    is_not_nil,
    is_written_as,
    length,
    or_empty,
)
from testguard.source import shape
from testguard.source.braces.notation import (
    ERROR,
    FALSE,
    NOWHERE,
    TRUE,
    ZERO,
    Formula,
    Recipe,
    assertion,
    call,
    check,
    contains,
    do,
    equal,
    function,
    item,
    method,
    negation,
    op,
    returns,
    same,
    skip_if,
)
from testguard.source.shape import Attr, Body, Expr, Name

LIBRARIES = {
    "github.com/stretchr/testify/assert": "testify/assert",
    "github.com/stretchr/testify/require": "testify/assert",
    "github.com/stretchr/testify/suite": "testify/suite",
    "github.com/stretchr/testify/mock": "testify/mock",
    "gotest.tools/assert": "gotest/assert",
    "gotest.tools/assert/cmp": "gotest/cmp",
    "github.com/frankban/quicktest": "quicktest",
    "github.com/matryer/is": "is",
    "github.com/onsi/gomega": "gomega",
}
SUITE, SUITE_NAME, SUITE_FIELDS = "testify/suite.Suite", "<name>", "<given>"
STANDARD = frozenset(LIBRARIES.values()) - {"testify/mock"}
TESTER_TYPES = ("testify/assert.TestingT", "testify/assert.CollectT", "gotest/assert.TestingT")
FUNCTION_TYPES = tuple(f"testify/assert.{kind}AssertionFunc" for kind in ("Error", "Value", "Bool", "Comparison"))
_FIRST = Name("<first>")


def _negated(formula: Formula) -> Formula:
    return wraps(formula)(lambda *operands: negation(formula(*operands)))


def _ordered(sign: str) -> Formula:
    return lambda left, right: op(sign, left, right)


def _alike(view: str) -> Formula:
    """Two values look the same from some point of view, as equal ones do from any."""
    return lambda left, right: equal(op(view, left), op(view, right))


def _has_length(items: Expr, count: Expr) -> Expr:
    return equal(length(items), count)


def _same_elements(left: Expr, right: Expr) -> Expr:
    return equal(op("sorted", or_empty(left)), op("sorted", or_empty(right)))


def _panics(action: Expr, condition: Expr = TRUE) -> Expr:
    return shape.Block((shape.Raises(NOWHERE, do(call(action)), PANIC, ERROR),), condition)


# Each of these also has an opposite, whose name starts with `Not`.
_DENIABLE: dict[str, Formula] = {
    "Equal": equal,
    "EqualValues": equal,
    "Same": lambda left, right: op("is", left, right),
    "Nil": is_nil,
    "Empty": has_no_items,
    "Zero": lambda value: op("is zero", value),
    "Contains": contains,
    "ElementsMatch": _same_elements,
    "Subset": lambda whole, part: op("has all of", whole, part),
    "Regexp": lambda pattern, whole: op("matches", whole, pattern),
    "ErrorIs": error_is,
    "ErrorAs": error_as,
    "Implements": lambda kind, value: op("implements", value, kind),
}
_TESTIFY: dict[str, Formula] = {
    **_DENIABLE,
    **{f"Not{name}": _negated(formula) for name, formula in _DENIABLE.items()},
    **dict.fromkeys(("Fail", "FailNow"), lambda: FALSE),
    "Exactly": equal,
    "True": same,
    "False": negation,
    "NoError": is_nil,
    "Error": is_not_nil,
    "EqualError": error_says,
    "ErrorContains": error_contains,
    "Len": _has_length,
    "Greater": _ordered(">"),
    "GreaterOrEqual": _ordered(">="),
    "Less": _ordered("<"),
    "LessOrEqual": _ordered("<="),
    "Positive": lambda value: op(">", value, ZERO),
    "Negative": lambda value: op("<", value, ZERO),
    "InDelta": lambda expected, actual, margin: op("near", actual, expected, margin, ZERO),
    "InEpsilon": lambda expected, actual, share: op("near", actual, expected, ZERO, share),
    "WithinDuration": lambda expected, actual, margin: op("near", actual, expected, margin, ZERO),
    "JSONEq": _alike("json"),
    "YAMLEq": _alike("yaml"),
    "EqualExportedValues": _alike("exported fields"),
    "Condition": lambda test: call(test),
    "Eventually": lambda test: op("eventually", test),
    "EventuallyWithT": lambda test: op("eventually passes", test),
    "Panics": lambda action: _panics(action),
    "PanicsWithValue": lambda value, action: _panics(action, equal(ERROR, value)),
    "PanicsWithError": lambda wording, action: _panics(action, equal(op("str", ERROR), wording)),
    "NotPanics": lambda action: shape.Block(do(call(action)), TRUE),
}
_ON_FILES = ("FileExists", "NoFileExists", "DirExists", "NoDirExists")
_GOTEST: dict[str, Formula] = {
    "Assert": same,
    "Check": same,
    "Equal": equal,
    "DeepEqual": lambda left, right, *options: equal_under(left, right, *options),
    "NilError": is_nil,
    "Error": error_says,
    "ErrorContains": error_contains,
    "ErrorIs": error_is,
}
_COMPARISONS: dict[str, Formula] = {
    **{name: _GOTEST[name] for name in ("Equal", "DeepEqual", "Error", "ErrorContains", "ErrorIs")},
    **{name: _TESTIFY[name] for name in ("Len", "Contains", "Nil", "Regexp")},
}
_IS: dict[str, Formula] = {"Equal": equal, "True": same, "NoErr": is_nil, "Fail": lambda: FALSE}
_CHECKERS: dict[str, Formula] = {
    **dict.fromkeys(("Equals", "DeepEquals"), equal),
    "IsNil": is_nil,
    "IsNotNil": is_not_nil,
    "IsTrue": same,
    "IsFalse": negation,
    "HasLen": _has_length,
    "Contains": contains,
    "ErrorIs": error_is,
}


_MATCHERS: dict[str, Recipe] = {
    **dict.fromkeys(("BeNil", "Succeed"), lambda: function(is_nil)),
    "Equal": lambda expected: _with(expected, equal),
    "HaveLen": lambda expected: _with(expected, _has_length),
    "ContainSubstring": lambda expected: _with(expected, contains),
    "BeTrue": lambda: function(same),
    "BeFalse": lambda: function(negation),
    "BeEmpty": lambda: function(has_no_items),
    "HaveOccurred": lambda: function(is_not_nil),
    "Not": lambda inner: function(lambda actual: negation(call(inner, actual))),
}


def _with(expected: Expr, formula: Formula) -> Expr:
    return function(lambda actual: formula(actual, expected))


def _asserting(formula: Formula, reports: Callable[[Expr], Expr], *, is_method: bool = False) -> shape.Function:
    """Make an assertion whose first argument says where it reports. If the test passes, it has returned true."""
    plain = assertion(formula, lambda holds: if_reported(reports(_FIRST), check(holds)) + returns(TRUE))
    return replace(
        plain, parameters=(shape.Parameter(_FIRST), *plain.parameters), receiver="instance" if is_method else "none"
    )


def _through_tester(tester: Expr) -> Expr:
    return op("reports", tester)


def _through_object(holder: Expr) -> Expr:
    return op("operand", holder)


def _through_suite(suite: Expr) -> Expr:
    """A suite's assertions are those of a field, which it may replace."""
    own = Attr(suite, "Assertions")
    return op(
        "if",
        is_written_as(own, "testify"),
        _through_object(own),
        op("or", is_written_as(own, "attr"), op("reports", own)),
    )


def _testify(name: str) -> Formula | None:
    plain = name if name in _TESTIFY else name.removesuffix("f")
    if plain in _ON_FILES:
        return lambda path: call(shape.External(f"files.{plain}"), path)
    return _TESTIFY.get(plain)


def _unknown(name: str) -> Formula:
    return lambda *given: op(f"assert {name.removesuffix('f')}", *given)


def _checked(actual: Expr, checker: Expr, *expected: Expr) -> Expr:
    return call(checker, actual, op("*", *expected))


def _expectation(reports: Expr, actual: Expr, extra: Expr) -> Body:
    """Any further value must be `nil`. An unknown matcher is a function of the value like the others."""
    others = shape.For(NOWHERE, Name("<extra>"), extra, if_reported(reports, check(is_nil(Name("<extra>")))))
    return (others, *returns(op("expectation", op("tuple", reports, actual))))


def _verdict(wanted: Callable[[Expr], Expr]) -> Recipe:
    def decide(expectation: Expr, matcher: Expr, *_: Expr) -> Body:
        reports, actual = (item(op("operand", expectation), position) for position in range(2))
        return if_reported(reports, check(wanted(call(matcher, actual))))

    return decide


def _suite_run(_suite: Expr, _name: Expr, action: Expr) -> Body:
    return (shape.Case(NOWHERE, do(call(action)), is_test=True), *returns(TRUE))


def _runs_suite(suite: Expr) -> Expr:
    return op("runs suite", Attr(suite, SUITE_NAME), Attr(suite, SUITE_FIELDS))


_FUNCTIONS: dict[str, Recipe] = {
    "testify/assert.New": lambda tester: op("testify", op("reports", tester)),
    "testify/assert.ObjectsAreEqual": equal,
    **dict.fromkeys(("is.New", "is.NewRelaxed"), lambda tester: op("is object", op("reports", tester))),
    "quicktest.New": lambda tester: op("quicktest object", op("reports", tester)),
    "quicktest.Not": lambda inner: function(lambda *given: negation(call(inner, op("*", *given)))),
    **dict.fromkeys(
        ("gomega.NewWithT", "gomega.NewGomegaWithT"), lambda tester: op("gomega object", op("reports", tester))
    ),
    **dict.fromkeys(("gomega.Expect", "gomega.Ω"), lambda actual, *extra: _expectation(TRUE, actual, *extra)),
    **{f"gotest/cmp.{name}": formula for name, formula in _COMPARISONS.items()},
    **{f"gomega.{name}": recipe for name, recipe in _MATCHERS.items()},
}
_METHODS: dict[str, Recipe] = {
    **dict.fromkeys(("self.Require", "self.Assert"), lambda _: op("testify", TRUE)),
    "self.Run": _suite_run,
    "self.SetT": lambda _, tester: skip_if(NOWHERE, negation(op("reports", tester))),
    "gomega object.Expect": lambda holder, actual, *extra: _expectation(_through_object(holder), actual, *extra),
    **dict.fromkeys(("expectation.To", "expectation.Should"), _verdict(same)),
    **dict.fromkeys(("expectation.NotTo", "expectation.ToNot", "expectation.ShouldNot"), _verdict(negation)),
    "is object.New": lambda _, tester: op("is object", op("reports", tester)),
    "quicktest object.Run": lambda holder, _name, action: (
        shape.Case(NOWHERE, do(call(action, holder)), is_test=True),
    ),
    "quicktest object.Cleanup": lambda _, action: do(call(Attr(TESTER, "Cleanup"), action)),
}


def model(name: str) -> shape.Function | None:
    owner, _, member = name.rpartition(".")
    if name in _FUNCTIONS:
        return function(_FUNCTIONS[name])
    if name in _METHODS:
        return method(_METHODS[name])
    match owner:
        case "testify/assert" if member not in ("AnError", "CallerInfo") and not member.startswith("Objects"):
            return _asserting(_testify(member) or _unknown(member), _through_tester)
        case "testify":
            return _asserting(_testify(member) or _unknown(member), _through_object, is_method=True)
        case "self" if formula := _testify(member):
            return _asserting(formula, _through_suite, is_method=True)
        case "testify/suite" if member == "Run":
            return _asserting(_runs_suite, _through_tester)
    return _other_model(owner, member)


def _other_model(owner: str, member: str) -> shape.Function | None:
    match owner:
        case "gotest/assert" if member in _GOTEST:
            return _asserting(_GOTEST[member], _through_tester)
        case "is object" if member in _IS:
            return _asserting(_IS[member], _through_object, is_method=True)
        case "quicktest" | "quicktest object" if member in ("Assert", "Check"):
            is_method = owner != "quicktest"
            return _asserting(_checked, _through_object if is_method else _through_tester, is_method=is_method)
        case "quicktest" if member in _CHECKERS:
            return assertion(_CHECKERS[member], returns)
        case "quicktest object" if member.startswith(("Skip", "Fatal", "Error", "Fail", "TempDir", "Setenv", "Log")):
            return method(lambda _, *given: call(Attr(TESTER, member), op("*", *given)))
    return None
