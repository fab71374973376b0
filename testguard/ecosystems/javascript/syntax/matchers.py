"""What each matcher of `expect` demands. `expect(a).not.toBe(b)` is lowered to `expect.that.not.toBe(a, b)`."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial, reduce

from testguard.ecosystems.javascript.syntax.values import (
    IS_SCALAR,
    NULL,
    UNDEFINED,
    assuming,
    deeply_equal,
    found_in,
    holds,
    is_nullish,
    member,
    never_equal_if_nan,
    regex,
    strictly_equal,
)
from testguard.model.assumptions import Assumption
from testguard.model.regex import Regex
from testguard.source import shape
from testguard.source.braces.notation import (
    NONE,
    NOWHERE,
    ZERO,
    Formula,
    assertion,
    call,
    check,
    do,
    equal,
    every,
    function,
    item,
    negation,
    op,
    returns,
)
from testguard.source.shape import Attr, Body, Call, Const, Expr, Name, Op
from testguard.source.walk import dotted

THAT = "that"
MODIFIERS = frozenset({"not", "resolves", "rejects"})
LENIENT = ("polled", "optional")
"""Modifiers for a check that has one more way to pass: at a later attempt, or because `a?.b` stops at `a`."""
THROWN = "thrown"
"""Like `toThrow`, and returns the error."""
ERROR = Name("<error>")
TYPEOF_NAMES = ("string", "number", "boolean", "bigint", "symbol", "function", "undefined")
SPY_CHECKS = {
    "called": "toHaveBeenCalled",
    "calledOnce": "toHaveBeenCalledOnce",
    "callCount": "toHaveBeenCalledTimes",
    **{name: f"sinon {name}" for name in ("notCalled", "calledTwice", "calledThrice", "calledWith")},
    **{name: f"sinon {name}" for name in ("calledWithExactly", "calledOnceWithExactly")},
}
"""The matcher for each word that `sinon.assert` and sinon-chai share."""


def _calls(mock: Expr) -> Expr:
    return Attr(Attr(mock, "mock"), "calls")


def _called(mock: Expr) -> Expr:
    return negation(equal(op("len", _calls(mock)), ZERO))


def _called_times(mock: Expr, times: Expr) -> Expr:
    return equal(op("len", _calls(mock)), times)


def _called_with(mock: Expr, given: Expr) -> Expr:
    """The second half is redundant. It lets the comparison see that this implies `toHaveBeenCalled`."""
    return op("and", _holds_equal(_calls(mock), op("as list", given)), _called(mock))


def _called_at(mock: Expr, position: Expr, given: Expr) -> Expr:
    return op("and", equal(op("index", _calls(mock), position), op("as list", given)), _called_with(mock, given))


def _called_with_at_least(mock: Expr, given: Expr) -> Expr:
    """Sinon lets a call have more arguments than were named."""
    return op("and", op("has a call that starts with", _calls(mock), op("as list", given)), _called(mock))


def _called_with_just(mock: Expr, given: Expr) -> Expr:
    return op("and", op("has the call", _calls(mock), op("as list", given)), _called_with_at_least(mock, given))


def _close_to(actual: Expr, expected: Expr, digits: Expr = Const(2)) -> Expr:  # noqa: B008 (a default of the model)
    margin = op("/", op("**", Const(10), op("neg", digits)), Const(2))
    return assuming(Assumption.TOLERANCE_EDGE, _near(actual, expected, margin))


def _near(actual: Expr, expected: Expr, margin: Expr) -> Expr:
    return assuming(Assumption.ORDERED_NUMBERS, op("near", actual, expected, margin, ZERO))


def _compared(sign: str) -> Formula:
    """The libraries differ in what they make of a result that is no number."""
    return lambda actual, bound: assuming(Assumption.ORDERED_NUMBERS, op(sign, actual, bound))


def _within(actual: Expr, least: Expr, most: Expr) -> Expr:
    return op("and", _compared(">=")(actual, least), _compared("<=")(actual, most))


def _length(actual: Expr) -> Expr:
    return op("len", actual)


def _has_length(actual: Expr, length: Expr) -> Expr:
    """Chai and Vitest also take the size of a set for its length."""
    return assuming(Assumption.ORDINARY_CONTAINERS, equal(_length(actual), length))


def _holds_equal(container: Expr, wanted: Expr) -> Expr:
    return holds(container, wanted, "holds an equal")


def _matches(actual: Expr, sought: Expr) -> Expr:
    return assuming(Assumption.SEARCHED_TEXT, found_in(actual, sought))


def _has_type(actual: Expr, name: Expr) -> Expr:
    """Unlike `typeof`, this takes a boxed value for a plain one."""
    return assuming(Assumption.EQUAL_VALUES, equal(op("typeof", actual), name))


_COMPARISONS: dict[str, Formula] = {
    "toBeGreaterThan": _compared(">"),
    "toBeGreaterThanOrEqual": _compared(">="),
    "toBeLessThan": _compared("<"),
    "toBeLessThanOrEqual": _compared("<="),
}


def _of_length(formula: Formula) -> Formula:
    return lambda actual, bound: assuming(Assumption.ORDINARY_CONTAINERS, formula(_length(actual), bound))


FORMULAS: dict[str, Formula] = {
    "toBe": lambda a, b: op("is", a, b),
    "toStrictEqual": lambda a, b: op("strict==", a, b),
    "toEqual": equal,
    "toBeTruthy": lambda a: a,
    "toBeFalsy": negation,
    "toBeNull": lambda a: op("is", a, NULL),
    "toBeUndefined": lambda a: op("is", a, UNDEFINED),
    "toBeDefined": lambda a: op("is not", a, UNDEFINED),
    "toBeNaN": lambda a: op("is", a, shape.External("NaN")),
    **_COMPARISONS,
    "toBeCloseTo": _close_to,
    "toBeInstanceOf": lambda a, b: op("isinstance", a, b),
    "toBeTypeOf": lambda a, b: equal(op("typeof", a), b),
    "toBeOneOf": lambda a, b: _holds_equal(b, a),
    "toContain": lambda a, b: assuming(Assumption.ORDINARY_CONTAINERS, op("in", b, a)),
    "toContainEqual": _holds_equal,
    "toHaveLength": _has_length,
    "toMatch": _matches,
    "toSatisfy": lambda a, predicate: call(predicate, a),
    "toHaveBeenCalled": _called,
    "toHaveBeenCalledOnce": lambda mock: _called_times(mock, Const(1)),
    "toHaveBeenCalledTimes": _called_times,
    "toHaveBeenCalledWith": lambda mock, *given: _called_with(mock, *given),
    "toHaveBeenLastCalledWith": lambda mock, *given: _called_at(mock, Const(-1), *given),
    "toHaveBeenNthCalledWith": lambda mock, nth, *given: _called_at(mock, op("-", nth, Const(1)), *given),
    "toHaveBeenCalledExactlyOnceWith": lambda mock, *given: op(
        "and", _called_times(mock, Const(1)), _called_at(mock, ZERO, *given)
    ),
    "sinon notCalled": lambda mock: negation(_called(mock)),
    "sinon calledTwice": lambda mock: _called_times(mock, Const(2)),
    "sinon calledThrice": lambda mock: _called_times(mock, Const(3)),
    "sinon calledWith": lambda mock, *given: _called_with_at_least(mock, *given),
    "sinon calledWithExactly": lambda mock, *given: _called_with_just(mock, *given),
    "sinon calledOnceWithExactly": lambda mock, *given: op(
        "and", _called_times(mock, Const(1)), _called_with_just(mock, *given)
    ),
    # Where Chai differs from Jest. No custom matcher can have a name with a space.
    "chai equal": strictly_equal,
    "chai eql": deeply_equal,
    "chai closeTo": _near,
    "chai within": _within,
    "chai typeof": _has_type,
    "chai type": lambda a, name: op("chai type", a, name),
    "chai oneOf": lambda a, b: assuming(Assumption.EQUAL_VALUES, op("in", a, b)),
    "chai include": lambda a, b: holds(a, b, "has the properties of"),
    "chai exist": lambda a: negation(is_nullish(a)),
    "chai empty": lambda a: op("or", _has_length(a, ZERO), op("has no keys", a)),
    "length chai within": lambda a, least, most: assuming(
        Assumption.ORDINARY_CONTAINERS, _within(_length(a), least, most)
    ),
    **{f"length {name}": _of_length(formula) for name, formula in _COMPARISONS.items()},
}
_ALIASES = {
    "toBeCalled": "toHaveBeenCalled",
    "toBeCalledTimes": "toHaveBeenCalledTimes",
    "toBeCalledWith": "toHaveBeenCalledWith",
    "lastCalledWith": "toHaveBeenLastCalledWith",
    "nthCalledWith": "toHaveBeenNthCalledWith",
    "toThrowError": "toThrow",
}
_SPECIALISED = Regex(r"toThrow|toMatchObject|toHaveProperty|to(Match|ThrowErrorMatching)(Inline)?Snapshot")
# These return a promise, so without `await` they check nothing.
_MUST_BE_AWAITED = Regex(
    r"toBe(Attached|Checked|Editable|Focused|Hidden|InViewport|OK)|toContainText|toPass|toMatch(File|Aria)Snapshot"
    r"|toHave(Count|CSS|Id|JSProperty|Screenshot|Text|Title|URL|Values)"
)
SHARED_WITH_DOM = Regex(r"toBe(Visible|Disabled|Enabled|Empty)|toHave(Attribute|Class|Value|Role|Accessible\w+)")
"""Playwright's matchers of these names must be awaited, and those of jest-dom need not."""


def may_accept_undefined(matcher: str, given: Sequence[Expr], *, is_negated: bool) -> bool:
    if matcher in ("toBe", "toEqual", "toStrictEqual"):
        return (UNDEFINED in given[:1]) != is_negated
    if matcher in ("toBeFalsy", "toBeUndefined"):
        return not is_negated
    return is_negated and matcher not in ("toHaveLength", "toContain", "toMatch")


def retries(matcher: str) -> bool:
    """Say whether it is one of Playwright's, which take a timeout."""
    return bool(_MUST_BE_AWAITED.fullmatch(matcher) or SHARED_WITH_DOM.fullmatch(matcher))


def is_built_in(matcher: str) -> bool:
    return matcher in FORMULAS or matcher in _ALIASES or bool(_SPECIALISED.fullmatch(matcher))


def is_partial(matcher: str, given: Sequence[Expr]) -> bool:
    """Say whether it leaves part of the result open. Its parts then do not add up to what its negation demands."""
    is_equality = matcher in ("toEqual", "toStrictEqual")
    return matcher == "toMatchObject" or (is_equality and any(map(_is_loose, given)))


def specialised(matcher: str, given: Sequence[Expr], stored: Formula | None = None) -> tuple[str, Sequence[Expr]]:
    """Restate a matcher whose meaning depends on how its arguments are written. `stored` tests for its snapshot."""
    matcher = _ALIASES.get(matcher, matcher)
    if matcher == "toThrow":
        return matcher, expected_error(given)
    if _SPECIALISED.fullmatch(matcher) and matcher.endswith("Snapshot"):
        shapes = [each for each in given if not isinstance(each, Const)]  # A text only names the entry.

        def predicate(actual: Expr) -> Expr:
            actual = op("masked", actual, *shapes) if shapes else actual
            return stored(actual) if stored else op("has snapshot", actual)

        test = function(predicate)
        return ("toThrow", (NONE, test)) if matcher.startswith("toThrow") else ("toSatisfy", [test])
    if not given:
        return matcher, given
    if matcher == "toHaveProperty" and is_plain_path(given[0]):
        return "toSatisfy", [function(lambda actual: _has_path(actual, *given[:2]))]
    if matcher == "toContain":
        return matcher, [never_equal_if_nan(given[0])]
    if matcher == "toStrictEqual" and _is_loose(given[0]):
        return "toSatisfy", [function(lambda actual: _fits_strictly(actual, given[0]))]
    if matcher == "toMatchObject" or (matcher == "toEqual" and _is_loose(given[0])):
        return "toSatisfy", [function(lambda actual: _fits(actual, given[0], partly=matcher == "toMatchObject"))]
    return matcher, given


def expected_error(given: Sequence[Expr]) -> tuple[Expr, Expr]:
    """Split what `toThrow` is given into a type and a test of the error."""
    kind = next((each for each in given if is_class(each)), NONE)

    def describes(error: Expr, expected: Expr) -> Expr:
        match expected:
            case Call(callee, (message, *_)) if is_class(callee):
                return op("and", equal(op("str", error), message), op("like", error, callee))
            case shape.Function():
                return call(expected, error)
        is_object = _is_loose(expected) or _is_object(expected)
        return _fits(error, expected, partly=True) if is_object else found_in(op("str", error), expected)

    return kind, function(lambda error: every(describes(error, each) for each in given if each is not kind))


def same_error(expected: Expr, how: str) -> tuple[Expr, Expr]:
    """Like `expected_error`, for a comparison with an error that goes beyond its message, in a way of its own."""
    message = expected.args[0] if isinstance(expected, Call) else NONE
    return NONE, function(lambda error: op("and", equal(op("str", error), message), op(how, error, expected)))


def makes_error(value: Expr) -> bool:
    return isinstance(value, Call) and len(value.args) == 1 and dotted(value.callee).endswith("Error")


def is_class(value: Expr) -> bool:
    """By its name: `TypeError` is one, and `MESSAGE` is not."""
    return bool(re.fullmatch(r"[A-Z]\w*[a-z]\w*", dotted(value).rpartition(".")[2]))


def is_plain_path(path: Expr) -> bool:
    return isinstance(path, Const) and bool(re.fullmatch(r"[^.\[\]\\]+(\.[^.\[\]\\]+|\[\d+\])*", str(path.value)))


def steps_of(path: Expr) -> list[Expr]:
    """Split `a.b[0]`."""
    steps = re.findall(r"[^.\[\]]+", str(path.value)) if isinstance(path, Const) else []
    return [Const(int(step) if step.isdecimal() and len(step) < 10 else step) for step in steps]


def _has_path(actual: Expr, path: Expr, expected: Expr | None = None) -> Expr:
    *steps, last = steps_of(path)
    found = has_property(reduce(member, steps, actual), last, expected, partial(_fits, partly=False))
    return op("or", found, op("has the path as one key", actual, path)) if steps else found


def has_property(owner: Expr, key: Expr, expected: Expr | None, is_equal: Formula) -> Expr:
    """A property may be there and yet undefined."""
    value, has_key = member(owner, key), op("has key", key, owner)
    if expected is None:
        return op("or", op("is not", value, UNDEFINED), has_key)
    return op("and", is_equal(value, expected), has_key) if expected == UNDEFINED else is_equal(value, expected)


def _is_object(value: Expr) -> bool:
    """Say whether it is an object written out in full. A regular expression is a record too, known by its `flags`."""
    fields = _fields(value)
    return fields is not None and "flags" not in fields


def _fields(value: Expr) -> dict[str, Expr] | None:
    if not (isinstance(value, Op) and value.name == "record"):
        return None
    pairs = list(zip(value.args[::2], value.args[1::2], strict=True))
    fields = {str(key.value): inner for key, inner in pairs if isinstance(key, Const)}
    return fields if len(fields) == len(pairs) else None


def _is_loose(expected: Expr) -> bool:
    """Say whether an asymmetric matcher, such as `expect.any(Number)`, is written inside a value."""
    if isinstance(expected, Call):
        return dotted(expected.callee).startswith("expect.")
    return isinstance(expected, Op) and expected.name in ("list", "record") and any(map(_is_loose, expected.args))


def _fits(actual: Expr, expected: Expr, *, partly: bool) -> Expr:
    """Compare field by field where some are left open, so that each is a check of its own."""
    if isinstance(expected, Call) and _is_loose(expected):
        return _asymmetric(actual, dotted(expected.callee).removeprefix("expect."), expected.args)
    if partly or _is_loose(expected):
        if _is_object(expected):
            return _fields_fit(actual, _fields(expected) or {}, partly=partly)
        if isinstance(expected, Op) and expected.name == "list" and not any(map(_is_spread, expected.args)):
            fitting = (_fits(item(actual, n), each, partly=partly) for n, each in enumerate(expected.args))
            # Jest lets items that are undefined be missing from the end.
            return every([assuming(Assumption.EQUAL_VALUES, _has_length(actual, Const(len(expected.args)))), *fitting])
    exact = equal(actual, expected)
    # What is not written out may yet be an object, which `toMatchObject` compares only in part.
    may_have_fields = negation(Attr(expected, IS_SCALAR))
    return op("or", exact, op("and", may_have_fields, op("has fields", actual, expected))) if partly else exact


def _fields_fit(actual: Expr, fields: dict[str, Expr], *, partly: bool) -> Expr:
    if partly:
        fits = partial(_fits, partly=True)
        found = [has_property(actual, Const(key), value, fits) for key, value in fields.items()]
        return every(found) if fields else op("has fields", actual, op("record"))
    # `toEqual` does not count a property that is undefined.
    count = Const(sum(value != UNDEFINED for value in fields.values()))
    no_others = assuming(Assumption.EQUAL_VALUES, equal(op("len", op("keys", actual)), count))
    return every([no_others, *(_fits(member(actual, Const(k)), v, partly=False) for k, v in fields.items())])


def _fits_strictly(actual: Expr, expected: Expr) -> Expr:
    def outline(value: Expr) -> Expr:
        if not _is_loose(value):
            return value
        return Op(value.name, tuple(map(outline, value.args))) if isinstance(value, Op) else op("anything")

    return op("and", _fits(actual, expected, partly=False), op("strict==", actual, outline(expected)))


def _is_spread(value: Expr) -> bool:
    return isinstance(value, Op) and value.name == "*" and len(value.args) == 1


def _asymmetric(actual: Expr, name: str, given: Sequence[Expr]) -> Expr:
    match name, given:
        case "anything", _:
            return negation(is_nullish(actual))
        case "any", [Name("String" | "Number" | "Boolean" | "Function" | "BigInt" | "Symbol" as kind)]:
            return _has_type(actual, Const(kind.lower()))
        case "any", [kind] if kind != Name("Object"):
            return op("isinstance", actual, kind)
        case "stringContaining", [sought]:
            return _matches(actual, sought)
        case "stringMatching", [sought] if isinstance(sought, Const | Op):  # Here a text is the source of a pattern.
            is_pattern = _fields(sought) is not None
            return _matches(actual, sought if is_pattern else regex(sought, ""))
        case "closeTo", [_] | [_, _]:
            return _close_to(actual, *given)
        case "arrayContaining", [Op("list", wanted)]:
            return every(_holds_equal(actual, each) for each in wanted)
        case "objectContaining", [wanted] if fields := _fields(wanted):
            return every(has_property(actual, Const(k), v, partial(_fits, partly=False)) for k, v in fields.items())
    return op(name, actual, *given)


def raises(body: Body, kind: Expr, test: Expr) -> Body:
    return (shape.Raises(NOWHERE, body, kind, ERROR), *check(call(test, ERROR)))


def matcher_model(name: str) -> shape.Function:
    """A matcher that is not known is still a check, but one that implies only itself."""
    *modifiers, matcher = name.split(".")
    is_negated = "not" in modifiers  # A second one does not undo the first.
    is_deferred = "resolves" in modifiers or "rejects" in modifiers
    if matcher == THROWN:
        return function(lambda action, kind, test: raises(do(call(action)), kind, test) + returns(ERROR))
    if matcher == "toThrow":
        return function(lambda action, kind, test: _throwing(action, kind, test, modifiers), deferred=is_deferred)
    formula: Formula = FORMULAS.get(matcher) or (lambda a, *given: op(matcher, a, *given))
    actual = function(formula).parameters[0].target

    def finish(condition: Expr) -> Body:
        condition = negation(condition) if is_negated else condition
        if is_negated and matcher == "toHaveLength":  # It still fails on a result that has none.
            condition = op("and", op(">=", _length(actual), ZERO), condition)
        escapes = [op(modifier) for modifier in modifiers if modifier in LENIENT]
        return check(op("or", condition, *escapes) if escapes else condition)

    model = assertion(formula, finish)
    settle: Body = ()
    if "resolves" in modifiers:
        settle = (shape.Assign(NOWHERE, actual, op("await", actual)),)
    elif "rejects" in modifiers:
        settle = (shape.Raises(NOWHERE, do(op("await", actual)), None, actual),)
    is_deferred |= "later" in modifiers or bool(_MUST_BE_AWAITED.fullmatch(matcher))
    return replace(model, body=lambda: settle + model.body(), deferred=is_deferred)


def _throwing(action: Expr, kind: Expr, test: Expr, modifiers: Sequence[str]) -> Body:
    is_negated, is_any = "not" in modifiers, op("and", op("is", kind, NONE), call(test, op("given", Const("error"))))
    if "resolves" in modifiers:
        # It is about what the promise gives. Tests write `resolves.not.toThrow()` to say only that it gives something.
        if is_negated:
            return do(op("await", action))
        return check(op("is thrown", op("await", action), kind, test))
    attempt = do(op("await", action) if "rejects" in modifiers else call(action))
    if not is_negated:
        return raises(attempt, kind, test)
    is_another = check(op("unlike", ERROR, kind, test))
    if "rejects" in modifiers:
        return (shape.Raises(NOWHERE, attempt, None, ERROR), *is_another)
    # `not.toThrow(X)` lets every other error pass.
    lenient = (shape.Try(NOWHERE, attempt, (shape.Handler(None, ERROR, is_another),)),)
    return (shape.If(NOWHERE, is_any, attempt, lenient),)
