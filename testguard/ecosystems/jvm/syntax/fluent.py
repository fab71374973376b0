"""What the chains of AssertJ and Truth, Hamcrest's matchers and Mockito's `verify` demand."""

import re
from collections.abc import Sequence
from dataclasses import replace

from testguard.model.assumptions import Assumption
from testguard.model.regex import Regex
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
    unequal,
)
from testguard.source.shape import Attr, Body, Call, Const, Expr
from testguard.source.walk import dotted


def assuming(assumption: Assumption, value: Expr) -> Expr:
    return op("assuming", Const(assumption.value), value)


def _contains_all(whole: Expr, wanted: Expr) -> Expr:
    return op("all", op("map", function(lambda part: op("in", part, whole)), wanted))


def _contains_none(whole: Expr, unwanted: Expr) -> Expr:
    return op("all", op("map", function(lambda part: op("not in", part, whole)), unwanted))


def _in_any_order(whole: Expr, wanted: Expr) -> Expr:
    """Members and a length say it all, unless an item is wanted twice."""
    are_distinct = equal(op("len", op("as set", wanted)), op("len", wanted))
    counts = op("or", are_distinct, op("same counts", whole, wanted))
    return op("and", _contains_all(whole, wanted), equal(op("len", whole), op("len", wanted)), counts)


def _contains_entry(whole: Expr, key: Expr, value: Expr) -> Expr:
    """`get` gives null for a missing key too."""
    is_there = op("or", unequal(value, NONE), call(Attr(whole, "containsKey"), key))
    return op("and", equal(call(Attr(whole, "get"), key), value), is_there)


def _is_exactly(value: Expr, kind: Expr) -> Expr:
    return op("and", op("isinstance", value, kind), op("exactly", value, kind))


def _compared(sign: str) -> Formula:
    return lambda a, b: op(sign, a, b)


def _ordered(sign: str, left: Expr, right: Expr) -> Expr:
    """The libraries go by `compareTo`, for which NaN is the greatest number and -0.0 is less than 0.0."""
    return assuming(Assumption.ORDERED_NUMBERS, op(sign, left, right))


def _bounded(sign: str) -> Formula:
    return lambda a, bound: _ordered(sign, a, bound)


_LINKS: dict[str, Formula] = {
    "isEqualTo": equal,
    "isTrue": same,
    "isFalse": negation,
    "isNull": lambda a: equal(a, NONE),
    "isZero": lambda a: equal(a, ZERO),
    "isOne": lambda a: equal(a, Const(1)),
    "isPositive": lambda a: _ordered(">", a, ZERO),
    "isNegative": lambda a: _ordered("<", a, ZERO),
    "isEmpty": is_empty,
    "isPresent": lambda a: call(Attr(a, "isPresent")),
    "hasSize": lambda a, size: equal(op("len", a), size),
    "isBetween": lambda a, low, high: op("and", _ordered("<=", low, a), _ordered("<=", a, high)),
    "isCloseTo": lambda a, b, delta: assuming(Assumption.ORDERED_NUMBERS, op("near", a, b, delta, ZERO)),
    "isIn": lambda a, *options: op("in", a, *options),
    "contains": lambda a, *wanted: _contains_all(a, *wanted),
    "containsExactly": lambda a, *wanted: equal(a, op("as list", *wanted)),
    "containsExactlyElementsOf": equal,
    "containsExactlyInAnyOrder": lambda a, *wanted: _in_any_order(a, *wanted),
    "doesNotContain": lambda a, *unwanted: _contains_none(a, *unwanted),
    "containsKey": lambda a, key: call(Attr(a, "containsKey"), key),
    "containsEntry": _contains_entry,
    "hasToString": lambda a, expected: equal(op("str", a), expected),
    "hasMessage": lambda a, message: equal(op("message", a), message),
    "hasMessageContaining": lambda a, part: op("in", part, op("message", a)),
    "hasMessageStartingWith": lambda a, prefix: op("startswith", op("message", a), prefix),
    "hasMessageEndingWith": lambda a, suffix: op("endswith", op("message", a), suffix),
    "isExactlyInstanceOf": _is_exactly,
    **dict.fromkeys(("isSameAs", "isSameInstanceAs"), _compared("is")),
    **dict.fromkeys(("isGreaterThanOrEqualTo", "isAtLeast"), _bounded(">=")),
    **dict.fromkeys(("isLessThanOrEqualTo", "isAtMost"), _bounded("<=")),
    "isGreaterThan": _bounded(">"),
    "isLessThan": _bounded("<"),
    "isInstanceOf": _compared("isinstance"),
    "startsWith": _compared("startswith"),
    "endsWith": _compared("endswith"),
}
# Where a library means something else by a name. `containsExactly` of Truth is in any order, and takes a map's entries.
_OWN_LINKS: dict[str, dict[str, Formula]] = {
    "assertj": {
        "isNotInstanceOf": lambda a, kind: op("and", unequal(a, NONE), negation(op("isinstance", a, kind))),
        "isNotExactlyInstanceOf": lambda a, kind: op("and", unequal(a, NONE), negation(_is_exactly(a, kind))),
    },
    "truth": {
        "isIn": lambda a, options: op("in", a, options),
        "isAnyOf": _LINKS["isIn"],
        "containsExactlyInOrder": _LINKS["containsExactly"],
        "containsExactly": lambda a, *wanted: op(
            "or", equal(a, op("as list", *wanted)), op("containsExactly", a, *wanted)
        ),
    },
}
_CHECKS = Regex(r"(is|has|contains|does|starts|ends|matches|all|any|none|are|satisfies|returns|exists|can)([A-Z]\w*)?")
_CONFIGURES = Regex(r"(using|ignoring|comparing)[A-Z]\w*")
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
_TAKE_NULL = ("equalTo", "nullValue", "sameInstance", "instanceOf", "isA")
_OTHER_MATCHERS = ("not", "is", "notNullValue", "anything", "allOf", "anyOf", "contains", "containsString", "hasItem")


def thrown(action: Expr, kind: Expr) -> Body:
    return (shape.Raises(NOWHERE, do(call(action)), kind, ERROR), *returns(ERROR))


def fluent_model(name: str) -> shape.Function | None:
    """`assertThat(a).hasSize(3)` is lowered to `assertThat.hasSize(a, 3)`, which returns the next link's subject."""
    match name.split("."):
        case ["assertj" | "offsets", "within" | "offset" | "withPrecision"]:
            return function(same)
        case ["assertj", "assertThatThrownBy"]:
            return function(lambda action, *_: thrown(action, NONE))
        case ["assertj" | "truth", start] if start.startswith("assertThat"):
            return function(same)
        case ["assertj", _, "thrownBy"]:
            return function(thrown)
        case ["assertj", _, "doesNotThrowAnyException"]:
            return function(lambda action: do(call(action)))
        case ["truth", _, "hasMessageThat"]:
            return function(lambda error: op("message", error))
        case ["assertj" | "truth" as library, _, link]:
            return _link(library, link)
    return None


def link_name(library: str, name: str, count: int) -> str:
    """An overload that is not understood gets a name of its own, so that none of its arguments is dropped."""
    name = re.sub(r"^with(?=Message|Cause|NoCause)", "has", name)
    formula = _formula(library, name) or _formula(library, name.replace("isNot", "is"))
    parameters = function(formula).parameters if formula else ()
    fits = not parameters or parameters[-1].kind == "rest" or len(parameters) == count + 1
    return name if fits else f"{name}With{count}"


def keeps_subject(name: str) -> bool:
    """Whether the links after this one of AssertJ's are still about the same value."""
    return name in _DESCRIBES or bool(_CHECKS.fullmatch(name))


def _formula(library: str, name: str) -> Formula | None:
    return _OWN_LINKS[library].get(name) or _LINKS.get(name)


def _link(library: str, name: str) -> shape.Function:
    if name in _DESCRIBES:
        return function(lambda a, *_: a)
    if name == "satisfies":
        return function(lambda a, *actions: each(actions[0], function(lambda action: call(action, a))) + returns(a))
    if name == "allSatisfy":
        return function(lambda a, action: each(a, action) + returns(a))
    if _CONFIGURES.fullmatch(name):
        return function(lambda a, *given: op(name, a, *given))
    own = _formula(library, name)
    formula = own or _formula(library, name.replace("isNot", "is"))
    if formula is None:
        return _unknown_link(name, is_same_subject=library == "assertj" and keeps_subject(name))
    plain = function(formula)
    operands = [parameter.target for parameter in plain.parameters]
    condition = formula(*operands) if own else negation(formula(*operands))
    return replace(plain, body=lambda: check(condition) + returns(operands[0]))


def _unknown_link(name: str, *, is_same_subject: bool) -> shape.Function:
    """It is kept by its name, so that only the same link can stand in for it. Even `first()` or `cause()` can fail."""

    def recipe(subject: Expr, *given: Expr) -> Body:
        result = op(name, subject, *given)
        return check(op("passes", result)) + returns(subject if is_same_subject else result)

    return function(recipe)


def _called(value: Expr) -> tuple[str, Sequence[Expr]]:
    """Take apart a call of one of Hamcrest's or Mockito's factories. `Cart.empty()` is none."""
    if not isinstance(value, Call):
        return "", ()
    owner, _, name = dotted(value.callee).rpartition(".")
    is_factory = not isinstance(value.callee, Attr) or re.search(r"hamcrest|(Matchers?|Mockito|\bIs\w*)$", owner)
    return (name, value.args) if is_factory else ("", ())


def matches(actual: Expr, matcher: Expr, *, is_denied: bool = False) -> Expr:
    """Lower a Hamcrest matcher, as it is written, to a condition. `is_denied` says that it stands in a `not`."""
    name, given = _called(matcher)
    match name, given:
        case "is" | "not", [inner]:
            is_matcher = _called(inner)[0] in (*_MATCHERS, *_OTHER_MATCHERS)
            is_denied ^= name == "not"
            condition = matches(actual, inner, is_denied=is_denied) if is_matcher else equal(actual, inner)
            if name == "not" and not is_matcher:
                return unequal(actual, inner)
            return negation(condition) if name == "not" else condition
        case "notNullValue" | "anything", _:
            return TRUE if name == "anything" else unequal(actual, NONE)
        case "allOf" | "anyOf", _:
            conditions = (matches(actual, each, is_denied=is_denied) for each in given)
            return op("and" if name == "allOf" else "or", *conditions)
    simple = _simple_match(actual, name, given)
    if simple is None:
        return op("satisfies", actual, matcher)
    # Null matches few of them, so it passes `not(empty())`, where it fails `assertFalse(items.isEmpty())`.
    return op("and", unequal(actual, NONE), simple) if is_denied and name not in _TAKE_NULL else simple


def _simple_match(actual: Expr, name: str, given: Sequence[Expr]) -> Expr | None:
    if name in ("containsString", "hasItem", "hasItems"):
        return every(op("in", part, actual) for part in given)
    if name == "contains":
        return equal(actual, op("list", *given))
    if name in _MATCHERS and len(function(formula := _LINKS[_MATCHERS[name]]).parameters) == len(given) + 1:
        return formula(actual, *given)
    return None


def verified(mock: Expr, mode: Expr | None, method: str, given: Sequence[Expr]) -> Expr:
    """Lower `verify(mock, mode).method(given)`. Calls with certain arguments are among the calls with any."""
    values = [args[0] if name == "eq" and args else each for each in given for name, args in [_called(each)]]
    # `anyString()` and `any(Item.class)` leave out null and other types.
    is_open = all(name == "any" and not args for name, args in map(_called, given))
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
