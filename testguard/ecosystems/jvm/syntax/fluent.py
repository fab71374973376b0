"""What the chains of AssertJ and Truth, Hamcrest's matchers and Mockito's `verify` demand."""

import re
from collections.abc import Sequence
from dataclasses import replace

from testguard.source import shape
from testguard.source.braces.notation import (
    ERROR,
    NONE,
    NOWHERE,
    TRUE,
    ZERO,
    Formula,
    call,
    check,
    contains,
    do,
    each,
    equal,
    every,
    function,
    is_empty,
    negation,
    op,
    returns,
    same,
)
from testguard.source.shape import Attr, Body, Call, Const, Expr
from testguard.source.walk import dotted


def _contains_all(whole: Expr, wanted: Expr) -> Expr:
    return op("all", op("map", function(lambda part: op("in", part, whole)), wanted))


def _compared(sign: str) -> Formula:
    return lambda a, b: op(sign, a, b)


_LINKS: dict[str, Formula] = {
    "isEqualTo": equal,
    "isTrue": same,
    "isFalse": negation,
    "isNull": lambda a: equal(a, NONE),
    "isZero": lambda a: equal(a, ZERO),
    "isOne": lambda a: equal(a, Const(1)),
    "isPositive": lambda a: op(">", a, ZERO),
    "isNegative": lambda a: op("<", a, ZERO),
    "isEmpty": is_empty,
    "isPresent": lambda a: call(Attr(a, "isPresent")),
    "hasSize": lambda a, size: equal(op("len", a), size),
    "isBetween": lambda a, low, high: op("and", op("<=", low, a), op("<=", a, high)),
    "isCloseTo": lambda a, b, delta: op("near", a, b, delta, ZERO),
    "isIn": lambda a, *options: op("in", a, *options),
    "contains": lambda a, *wanted: _contains_all(a, *wanted),
    "containsExactly": lambda a, *wanted: equal(a, op("as list", *wanted)),
    "containsExactlyElementsOf": equal,
    "containsExactlyInAnyOrder": lambda a, *wanted: op(
        "and", _contains_all(a, *wanted), equal(op("len", a), op("len", *wanted))
    ),
    "containsKey": lambda a, key: call(Attr(a, "containsKey"), key),
    "containsEntry": lambda a, key, value: equal(call(Attr(a, "get"), key), value),
    "hasToString": lambda a, expected: equal(op("str", a), expected),
    "hasMessage": lambda a, message: equal(op("str", a), message),
    "hasMessageContaining": lambda a, part: op("in", part, op("str", a)),
    "hasMessageStartingWith": lambda a, prefix: op("startswith", op("str", a), prefix),
    "hasMessageEndingWith": lambda a, suffix: op("endswith", op("str", a), suffix),
    "isExactlyInstanceOf": lambda a, kind: op("and", op("isinstance", a, kind), op("exactly", a, kind)),
    **dict.fromkeys(("isSameAs", "isSameInstanceAs"), _compared("is")),
    **dict.fromkeys(("isGreaterThanOrEqualTo", "isAtLeast"), _compared(">=")),
    **dict.fromkeys(("isLessThanOrEqualTo", "isAtMost"), _compared("<=")),
    "isGreaterThan": _compared(">"),
    "isLessThan": _compared("<"),
    "isInstanceOf": _compared("isinstance"),
    "startsWith": _compared("startswith"),
    "endsWith": _compared("endswith"),
}
_NEGATED_LINKS: dict[str, Formula] = {"doesNotContain": contains}
_CHECKS = re.compile(
    r"(is|has|contains|does|starts|ends|matches|all|any|none|are|satisfies|returns|exists|can)([A-Z]\w*)?"
)
_DESCRIBES = ("as", "describedAs", "withFailMessage", "overridingErrorMessage")
_MATCHERS = {
    "equalTo": "isEqualTo",
    "nullValue": "isNull",
    "sameInstance": "isSameAs",
    "greaterThan": "isGreaterThan",
    "greaterThanOrEqualTo": "isAtLeast",
    "lessThan": "isLessThan",
    "lessThanOrEqualTo": "isAtMost",
    "closeTo": "isCloseTo",
    "empty": "isEmpty",
    **dict.fromkeys(("instanceOf", "isA"), "isInstanceOf"),
    **{name: name for name in ("hasSize", "startsWith", "endsWith")},
}
_OTHER_MATCHERS = ("not", "is", "notNullValue", "anything", "allOf", "anyOf", "contains", "containsString", "hasItem")


def thrown(action: Expr, kind: Expr) -> Body:
    return (shape.Raises(NOWHERE, do(call(action)), kind, ERROR), *returns(ERROR))


def fluent_model(name: str) -> shape.Function | None:
    """`assertThat(a).hasSize(3)` is lowered to `assertThat.hasSize(a, 3)`, which returns the next link's subject."""
    match name.split("."):
        case ["assertj" | "offsets", "within" | "offset" | "withPrecision"]:
            return function(same)
        case ["assertj", start] if start.startswith("assertThat"):
            return function(same)
        case ["assertj", "catchThrowable"]:
            return function(lambda action: thrown(action, NONE))
        case ["assertj", _, "thrownBy"]:
            return function(thrown)
        case ["assertj", _, "doesNotThrowAnyException"]:
            return function(lambda action: do(call(action)))
        case ["assertj", _, link]:
            return _link(re.sub(r"^with(?=Message|Cause|NoCause)", "has", link))
    return None


def _link(name: str) -> shape.Function:
    if name in _DESCRIBES:
        return function(lambda a, *_: a)
    if name in ("satisfies", "allSatisfy"):
        run = each if name == "allSatisfy" else lambda a, action: do(call(action, a))
        return function(lambda a, action: run(a, action) + returns(a))
    if not _CHECKS.fullmatch(name):  # Such as `extracting`: it gives the chain another subject.
        return function(lambda a, *given: op(name, a, *given))
    # A check that is not known is kept by its name, so that only the same one can stand in for it.
    opposite = None if name in _LINKS else _NEGATED_LINKS.get(name) or _LINKS.get(name.replace("isNot", "is"))
    formula = opposite or _LINKS.get(name) or (lambda a, *given: op(name, a, *given))
    plain = function(formula)
    operands = [parameter.target for parameter in plain.parameters]
    condition = negation(formula(*operands)) if opposite else formula(*operands)
    return replace(plain, body=lambda: check(condition) + returns(operands[0]))


def _called(value: Expr) -> tuple[str, Sequence[Expr]]:
    return (dotted(value.callee).rpartition(".")[2], value.args) if isinstance(value, Call) else ("", ())


def matches(actual: Expr, matcher: Expr) -> Expr:
    """Lower a Hamcrest matcher, as it is written, to a condition."""
    name, given = _called(matcher)
    match name, given:
        case "is" | "not", [inner]:
            is_matcher = _called(inner)[0] in (*_MATCHERS, *_OTHER_MATCHERS)
            condition = matches(actual, inner) if is_matcher else equal(actual, inner)
            return negation(condition) if name == "not" else condition
        case "notNullValue" | "anything", _:
            return TRUE if name == "anything" else op("!=", actual, NONE)
        case "allOf" | "anyOf", _:
            return op("and" if name == "allOf" else "or", *(matches(actual, each) for each in given))
        case "containsString" | "hasItem" | "hasItems", _:
            return every(op("in", part, actual) for part in given)
        case "contains", _:
            return equal(actual, op("list", *given))
    if name in _MATCHERS and len(function(formula := _LINKS[_MATCHERS[name]]).parameters) == len(given) + 1:
        return formula(actual, *given)
    return op("satisfies", actual, matcher)


def verified(mock: Expr, mode: Expr | None, method: str, given: Sequence[Expr]) -> Expr:
    """Lower `verify(mock, mode).method(given)`. Calls with certain arguments are among the calls with any."""
    values = [args[0] if name == "eq" and args else each for each in given for name, args in [_called(each)]]
    is_open = all(_called(each)[0].startswith("any") for each in given)
    calls = op("calls", mock, Const(method))
    count = calls if is_open else op("calls", mock, Const(method), *values)
    match _called(mode) if mode else ("times", [Const(1)]):
        case "never", _:
            return equal(count, ZERO)
        case "times", [times]:
            return op("and", equal(count, times), op(">=", calls, times))
        case "atLeast" | "atLeastOnce", least:
            return every(op(">=", each, least[0] if least else Const(1)) for each in (count, calls))
    return op("verified", count, mode or NONE)
