"""What each matcher of `expect` demands. `expect(a).not.toBe(b)` is lowered to `expect.that.not.toBe(a, b)`."""

import re
from collections.abc import Sequence
from dataclasses import replace

from testguard.ecosystems.javascript.syntax.values import IS_SCALAR, NULL, UNDEFINED, found_in, is_nullish, member
from testguard.source import shape
from testguard.source.braces.notation import (
    FALSE,
    NONE,
    NOWHERE,
    TRUE,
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
)
from testguard.source.shape import Attr, Body, Call, Const, Expr, Name, Op
from testguard.source.walk import dotted

THAT = "that"
MODIFIERS = frozenset({"not", "resolves", "rejects"})
ERROR = Name("<error>")


def _calls(mock: Expr) -> Expr:
    return Attr(Attr(mock, "mock"), "calls")


def _called(mock: Expr) -> Expr:
    return negation(equal(op("len", _calls(mock)), ZERO))


def _called_times(mock: Expr, times: Expr) -> Expr:
    return equal(op("len", _calls(mock)), times)


def _called_with(mock: Expr, given: Expr) -> Expr:
    """The second half is redundant. It lets the comparison see that this implies `toHaveBeenCalled`."""
    return op("and", op("in", op("as list", given), _calls(mock)), _called(mock))


def _called_at(mock: Expr, position: Expr, given: Expr) -> Expr:
    return op("and", equal(op("index", _calls(mock), position), op("as list", given)), _called_with(mock, given))


def _close_to(actual: Expr, expected: Expr, digits: Expr = Const(2)) -> Expr:  # noqa: B008 (a default of the model)
    return op("near", actual, expected, op("/", op("**", Const(10), op("neg", digits)), Const(2)), ZERO)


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
    "toBeGreaterThan": lambda a, b: op(">", a, b),
    "toBeGreaterThanOrEqual": lambda a, b: op(">=", a, b),
    "toBeLessThan": lambda a, b: op("<", a, b),
    "toBeLessThanOrEqual": lambda a, b: op("<=", a, b),
    "toBeCloseTo": _close_to,
    "toBeWithin": lambda a, b, delta: op("near", a, b, delta, ZERO),
    "toBeInstanceOf": lambda a, b: op("isinstance", a, b),
    "toBeTypeOf": lambda a, b: equal(op("typeof", a), b),
    "toBeOneOf": lambda a, b: op("in", a, b),
    "toContain": lambda a, b: op("in", b, a),
    "toContainEqual": lambda a, b: op("in", b, a),
    "toHaveLength": lambda a, b: equal(op("len", a), b),
    "toMatch": found_in,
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
}
_ALIASES = {
    "toBeCalled": "toHaveBeenCalled",
    "toBeCalledTimes": "toHaveBeenCalledTimes",
    "toBeCalledWith": "toHaveBeenCalledWith",
    "lastCalledWith": "toHaveBeenLastCalledWith",
    "nthCalledWith": "toHaveBeenNthCalledWith",
    "toThrowError": "toThrow",
}
_SPECIALISED = re.compile(r"toThrow|toMatchObject|toHaveProperty|to(Match|ThrowErrorMatching)(Inline)?Snapshot")
# These return a promise, so without `await` they check nothing.
_MUST_BE_AWAITED = re.compile(
    r"toBe(Attached|Checked|Editable|Focused|Hidden|InViewport|OK)|toContainText|toPass|toMatch(File|Aria)Snapshot"
    r"|toHave(Count|CSS|Id|JSProperty|Screenshot|Text|Title|URL|Values)"
)
SHARED_WITH_DOM = re.compile(r"toBe(Visible|Disabled|Enabled|Empty)|toHave(Attribute|Class|Value|Role|Accessible\w+)")
"""Playwright's matchers of these names must be awaited, and those of jest-dom need not."""

_CHAI = {
    **dict.fromkeys(("equal", "equals", "eq"), "toBe"),
    **dict.fromkeys(("eql", "eqls"), "toStrictEqual"),
    **dict.fromkeys(("above", "gt", "greaterThan"), "toBeGreaterThan"),
    **dict.fromkeys(("below", "lt", "lessThan"), "toBeLessThan"),
    **dict.fromkeys(("least", "gte"), "toBeGreaterThanOrEqual"),
    **dict.fromkeys(("most", "lte"), "toBeLessThanOrEqual"),
    **dict.fromkeys(("include", "includes", "contain", "contains", "string"), "toContain"),
    **dict.fromkeys(("length", "lengthOf"), "toHaveLength"),
    **dict.fromkeys(("instanceOf", "instanceof"), "toBeInstanceOf"),
    **dict.fromkeys(("closeTo", "approximately"), "toBeWithin"),
    **dict.fromkeys(("throw", "throws"), "toThrow"),
    **dict.fromkeys(("a", "an"), "toBeTypeOf"),
    **dict.fromkeys(("match", "matches"), "toMatch"),
    "property": "toHaveProperty",
    "oneOf": "toBeOneOf",
    "satisfy": "toSatisfy",
}
CHAI_PROPERTIES: dict[str, tuple[str, tuple[Expr, ...]]] = {
    "true": ("toBe", (TRUE,)),
    "false": ("toBe", (FALSE,)),
    "ok": ("toBeTruthy", ()),
    "null": ("toBeNull", ()),
    "undefined": ("toBeUndefined", ()),
    "NaN": ("toBeNaN", ()),
    "empty": ("toHaveLength", (ZERO,)),
    "exist": ("toSatisfy", (function(lambda actual: negation(is_nullish(actual))),)),
    "called": ("toHaveBeenCalled", ()),
    "calledOnce": ("toHaveBeenCalledOnce", ()),
}
_CHAI_FILLERS = frozenset({"to", "be", "been", "is", "that", "which", "and", "has", "have", "with", "at", "of", "does"})


def is_built_in(matcher: str) -> bool:
    return matcher in FORMULAS or matcher in _ALIASES or bool(_SPECIALISED.fullmatch(matcher))


def from_chai(words: Sequence[str], given: Sequence[Expr]) -> tuple[str, Sequence[Expr]]:
    """Name Jest's matcher for a chain of Chai's. One with unknown flags keeps them in its name, so no edit is lost."""
    *flags, last = [word for word in words if word not in _CHAI_FILLERS | MODIFIERS] or [""]
    if flags == ["deep"] and _CHAI.get(last) == "toBe":
        return "toStrictEqual", given
    if flags:
        return " ".join((*flags, last)), given
    return CHAI_PROPERTIES.get(last) or (_CHAI.get(last, last), given)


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
    if matcher == "toHaveProperty" and given and isinstance(path := given[0], Const):
        return "toSatisfy", [function(lambda actual: _has_property(actual, str(path.value), given[1:]))]
    if given and (matcher == "toMatchObject" or (matcher in ("toEqual", "toStrictEqual") and _is_loose(given[0]))):
        return "toSatisfy", [function(lambda actual: _fits(actual, given[0], partly=matcher == "toMatchObject"))]
    return matcher, given


def expected_error(given: Sequence[Expr]) -> tuple[Expr, Expr]:
    """Split what `toThrow` is given into a type and a test of the error."""
    kind = next((each for each in given if _is_class(each)), NONE)

    def describes(error: Expr, expected: Expr) -> Expr:
        match expected:
            case Call(callee, (message, *_)) if _is_class(callee):
                return op("and", equal(op("str", error), message), op("like", error, callee))
            case shape.Function():
                return call(expected, error)
        is_object = _is_loose(expected) or _is_object(expected)
        return _fits(error, expected, partly=True) if is_object else found_in(op("str", error), expected)

    return kind, function(lambda error: every(describes(error, each) for each in given if each is not kind))


def _is_class(value: Expr) -> bool:
    """By its name: `TypeError` is one, and `MESSAGE` is not."""
    return bool(re.fullmatch(r"[A-Z]\w*[a-z]\w*", dotted(value).rpartition(".")[2]))


def _has_property(actual: Expr, path: str, value: Sequence[Expr]) -> Expr:
    for step in re.findall(r"[^.\[\]]+", path):
        actual = member(actual, Const(int(step) if step.isdecimal() and len(step) < 10 else step))
    return _fits(actual, value[0], partly=False) if value else op("is not", actual, UNDEFINED)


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
            fields = _fields(expected) or {}
            no_others = [] if partly else [equal(op("len", op("keys", actual)), Const(len(fields)))]
            return every([*no_others, *(_fits(member(actual, Const(k)), v, partly=partly) for k, v in fields.items())])
        if isinstance(expected, Op) and expected.name == "list" and not any(map(_is_spread, expected.args)):
            fitting = (_fits(item(actual, n), each, partly=partly) for n, each in enumerate(expected.args))
            return every([equal(op("len", actual), Const(len(expected.args))), *fitting])
    exact = equal(actual, expected)
    # What is not written out may yet be an object, which `toMatchObject` compares only in part.
    may_have_fields = negation(Attr(expected, IS_SCALAR))
    return op("or", exact, op("and", may_have_fields, op("has fields", actual, expected))) if partly else exact


def _is_spread(value: Expr) -> bool:
    return isinstance(value, Op) and value.name == "*" and len(value.args) == 1


def _asymmetric(actual: Expr, name: str, given: Sequence[Expr]) -> Expr:
    match name, given:
        case "anything", _:
            return negation(is_nullish(actual))
        case "any", [Name("String" | "Number" | "Boolean" | "Function" as kind)]:
            return equal(op("typeof", actual), Const(kind.lower()))
        case "any", [kind]:
            return op("isinstance", actual, kind)
        case "stringContaining" | "stringMatching", [sought]:
            is_source = name == "stringMatching" and isinstance(sought, Const)
            return op("matches", actual, sought) if is_source else found_in(actual, sought)
        case "closeTo", [_] | [_, _]:
            return _close_to(actual, *given)
        case "arrayContaining", [Op("list", wanted)]:
            return every(op("in", each, actual) for each in wanted)
        case "objectContaining", [wanted] if fields := _fields(wanted):
            return every(_fits(member(actual, Const(key)), value, partly=False) for key, value in fields.items())
    return op(name, actual, *given)


def raises(body: Body, kind: Expr, test: Expr) -> Body:
    return (shape.Raises(NOWHERE, body, kind, ERROR), *check(call(test, ERROR)))


def matcher_model(name: str) -> shape.Function:
    """A matcher that is not known is still a check, but one that implies only itself."""
    *modifiers, matcher = name.split(".")
    is_negated = modifiers.count("not") % 2 == 1
    is_deferred = "resolves" in modifiers or "rejects" in modifiers
    if matcher == "toThrow":
        return function(lambda f, kind, test: _throwing(f, kind, test, is_negated, is_deferred), deferred=is_deferred)
    formula: Formula = FORMULAS.get(matcher) or (lambda a, *given: op(matcher, a, *given))
    model = assertion(formula, lambda condition: check(negation(condition) if is_negated else condition))
    actual = model.parameters[0].target
    settle: Body = ()
    if "resolves" in modifiers:
        settle = (shape.Assign(NOWHERE, actual, op("await", actual)),)
    elif "rejects" in modifiers:
        settle = (shape.Raises(NOWHERE, do(op("await", actual)), None, actual),)
    is_deferred |= "later" in modifiers or bool(_MUST_BE_AWAITED.fullmatch(matcher))
    return replace(model, body=lambda: settle + model.body(), deferred=is_deferred)


def _throwing(action: Expr, kind: Expr, test: Expr, is_negated: bool, is_promise: bool) -> Body:
    attempt = do(op("await", action) if is_promise else call(action))
    if not is_negated:
        return raises(attempt, kind, test)
    # `not.toThrow(X)` lets every other error pass.
    is_any = op("and", op("is", kind, NONE), call(test, op("given", Const("error"))))
    lenient = (shape.Try(NOWHERE, attempt, (shape.Handler(None, ERROR, check(op("unlike", ERROR, kind, test))),)),)
    return (shape.If(NOWHERE, is_any, attempt, lenient),)
