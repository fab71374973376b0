"""The standard library and the test libraries, as far as they bear on what a test checks."""

import re
from collections.abc import Sequence
from functools import cache

from testguard.adapters.reader import Dialect
from testguard.ecosystems.javascript.syntax.matchers import (
    ERROR,
    FORMULAS,
    SPY_CHECKS,
    THAT,
    TYPEOF_NAMES,
    expected_error,
    makes_error,
    matcher_model,
    raises,
    same_error,
)
from testguard.ecosystems.javascript.syntax.values import (
    IS_SCALAR,
    PATTERN,
    assuming,
    found_in,
    is_nullish,
    loosely_equal,
    member,
    regex,
)
from testguard.model.assumptions import Assumption
from testguard.model.regex import Regex
from testguard.source import shape
from testguard.source.braces.notation import (
    FALSE,
    NONE,
    NOWHERE,
    TRUE,
    Formula,
    Recipe,
    assertion,
    call,
    check,
    do,
    each,
    equal,
    every,
    function,
    method,
    negation,
    op,
    returns,
    skip_if,
)
from testguard.source.shape import Attr, Body, Const, Expr, External, Name, Op

TEST_LIBRARIES = (
    "vitest",
    "@jest/globals",
    "@playwright/test",
    "playwright/test",
    "chai",
    "expect",
    "test",
    "bun:test",
    "mocha",
)
HOOK_ALIASES = {"before": "beforeAll", "after": "afterAll", "setup": "beforeEach", "teardown": "afterEach"}
HOOK_ALIASES |= {"suiteSetup": "beforeAll", "suiteTeardown": "afterAll"}
CHAI_ASSERT = "chai.assert"
_SHOULD = "chai.should()"
_BUILT_IN = frozenset({"assert", "assert.strict", "fs", "fs.promises", "path", "url", "os", "util", "process"})
_ERRORS = ("TypeError", "RangeError", "SyntaxError", "ReferenceError", "URIError", "EvalError", "AggregateError")
_GLOBALS = "Array BigInt Buffer console Date Error JSON Map Math Number Object process Promise RegExp Set String Symbol"
_HARMLESS = (
    "console jest.setTimeout test.setTimeout test.slow test.info context.annotate context.diagnostic this.timeout"
    " this.slow .unref"
)
_PATCHERS = (
    "jest.spyOn jest.replaceProperty jest.mock context.mock.method context.mock.getter context.mock.property"
    " context.mock.module package.sinon.stub package.sinon.replace"
)
_MUTATORS = "push pop shift unshift splice sort reverse fill set delete clear next mockImplementation mockReturnValue"

DIALECT = Dialect(
    operators={
        "Math.abs": "abs",
        "String": "str",
        "Boolean": "bool",
        "Array.from": "as list",
        "Object.entries": "items",
        "Object.keys": "keys",
        "Object.values": "values",
        "JSON.parse": "json",
        "path.join": "path",
        "path.resolve": "path",
        "path.dirname": "parent",
        ".startsWith": "startswith",
        ".endsWith": "endswith",
        ".toString": "str",
        ".flat": "flatten",
        ".concat": "+",
    },
    harmless=frozenset(_HARMLESS.split()),
    effects=frozenset({*_PATCHERS.split(), *(f".{name}" for name in _MUTATORS.split())}),
    handles=frozenset({"require", "jest.spyOn", "jest.requireMock"}),
    standard=frozenset({"expect", "jest", "test", "context", "chai", *_BUILT_IN, *_GLOBALS.split()}),
    failures=frozenset({"Error", "AssertionError"}),
    supertypes=dict.fromkeys(_ERRORS, "Error"),
    judges=frozenset({"expect.extend", "expect.addEqualityTesters", "expect.addSnapshotSerializer"}),
    strict_scalars=True,
    empty_is_true=True,
)


def package(specifier: str, name: str) -> Expr:
    """Name an import from outside the repository. What a runner exports is the same as its global."""
    specifier, is_whole = specifier.removeprefix("node:"), name in ("*", "default")
    if specifier in TEST_LIBRARIES and not is_whole:
        others = {"vi": "jest", "vitest": "jest", "it": "test", "assert": CHAI_ASSERT, "mock": "context.mock"}
        return External((others | HOOK_ALIASES).get(name, name))
    dotted = specifier.replace("/", ".")
    whole = dotted if dotted in _BUILT_IN or specifier in TEST_LIBRARIES else f"package.{specifier}"
    return External(whole if is_whole else f"{whole}.{name}")


def handled(promise: Expr, handler: Expr) -> Body:
    on_error = shape.Handler(None, ERROR, returns(call(handler, ERROR)))
    return (shape.Try(NOWHERE, returns(op("await", promise)), (on_error,)),)


def thrown_for_node(expected: Sequence[Expr]) -> tuple[Expr, Expr]:
    """Like `expected_error`. To Node a text is only the message of a failure, and a pattern also sees the name."""
    match expected:
        case [Const() | Op("concat")]:
            return expected_error(())
        case [Op("record", (Const(key), source, *_)) as pattern] if key == PATTERN:

            def test(error: Expr) -> Expr:
                in_whole = found_in(op("name and message", error), pattern)
                is_anchored = not isinstance(source, Const) or re.search(r"\^|\(\?<", str(source.value))
                return in_whole if is_anchored else op("or", found_in(op("str", error), pattern), in_whole)

            return NONE, function(test)
        case [Op("record")]:  # Each field is compared in full, and may be a pattern.
            return NONE, function(lambda error: _has_fields(error, expected[0]))
        case [error] if makes_error(error):
            return same_error(error, "has the fields of")
        case [shape.Function() as test_of_error]:
            return NONE, function(lambda error: op("is", call(test_of_error, error), TRUE))
    return expected_error(expected)


def _has_fields(error: Expr, expected: Expr) -> Expr:
    def fits(key: Expr, value: Expr) -> Expr:
        if isinstance(value, Op) and value.args[:1] == (Const(PATTERN),):
            return FORMULAS["toMatch"](member(error, key), value)
        is_plain = isinstance(key, Const) and isinstance(value, Const) and value != NONE
        return equal(member(error, key), value) if is_plain else op("has field", error, key, value)

    entries = expected.args if isinstance(expected, Op) else ()
    return every(map(fits, entries[::2], entries[1::2]))


def _then(promise: Expr, handler: Expr) -> Body:
    return (shape.Assign(NOWHERE, Name("<result>"), op("await", promise)), *returns(call(handler, Name("<result>"))))


def _each_with_index(items: Expr, action: Expr) -> Body:
    index, value = Name("<index>"), Name("<value>")
    return (shape.For(NOWHERE, op("tuple", index, value), op("enumerate", items), do(call(action, value, index))),)


def _runs(action: Expr) -> Body:
    return do(call(action))


def _same(value: Expr) -> Expr:
    return value


def _double(action: Expr = function(lambda: NONE)) -> Expr:  # noqa: B008 (a default of the model)
    return op("double", action)


def _is_a(kind: str) -> Formula:
    formula = FORMULAS["chai typeof" if kind in TYPEOF_NAMES else "chai type"]
    return lambda actual: formula(actual, Const(kind))


_FUNCTIONS: dict[str, Recipe] = {
    **dict.fromkeys(("Promise.all", "Promise.resolve", "Object.freeze", "jest.mocked", "url.fileURLToPath"), _same),
    **dict.fromkeys(("fs.readFileSync", "fs.promises.readFile"), lambda file, *_: op("read", file)),
    **dict.fromkeys(("beforeEach", "beforeAll"), lambda hook, *_: do(op("await", call(hook)))),
    **dict.fromkeys(("fail", "expect.fail", "expect.unreachable", "context.fail"), lambda *_: check(FALSE)),
    **dict.fromkeys(("test.skip", "test.fixme", "test.fail"), lambda when=TRUE, *_: skip_if(NOWHERE, when)),
    **dict.fromkeys(("context.skip", "pending"), lambda when=TRUE, *_: skip_if(NOWHERE, when)),
    **dict.fromkeys(("this.skip", "context.todo"), lambda *_: skip_if(NOWHERE, TRUE)),
    **dict.fromkeys(("chai.should", "should"), lambda: External(_SHOULD)),
    "context": lambda error=NONE: check(negation(error)),  # To call the context is to call `done`.
    "test.step": lambda _title, action, *_: call(action),
    **dict.fromkeys(("jest.fn", "context.mock.fn"), _double),
    "RegExp": lambda source: regex(source, ""),
    "Object.is": lambda a, b: op("is", a, b),
    "Number.isNaN": FORMULAS["toBeNaN"],
}
_METHODS: dict[str, Recipe] = {
    ".forEach": each,
    ".forEach with index": _each_with_index,
    ".map": lambda items, action: op("map", action, items),
    ".filter": lambda items, action: op("filter", action, items),
    ".flatMap": lambda items, action: op("flatten", op("map", action, items)),
    ".every": lambda items, action: op("all", op("map", action, items)),
    ".some": lambda items, action: op("any", op("map", action, items)),
    ".includes": lambda whole, part: op("in", part, whole),
    "record.test": lambda pattern, text: FORMULAS["toMatch"](text, pattern),
    "list.join": lambda items, separator: call(Attr(separator, "join"), items),
    "list.entries": lambda items: op("enumerate", items),
}
_PROMISE_METHODS: dict[str, Recipe] = {
    ".then": _then,
    ".catch": handled,
    ".catch for certain": lambda promise, handler: (
        shape.Raises(NOWHERE, do(op("await", promise)), None, ERROR),
        *returns(call(handler, ERROR)),
    ),
    ".finally": lambda promise, last: (shape.Try(NOWHERE, returns(op("await", promise)), finally_=do(call(last))),),
}
_PROPERTIES: dict[str, Recipe] = {
    **dict.fromkeys((f"const.{IS_SCALAR}", f"concat.{IS_SCALAR}"), lambda _: TRUE),
    **dict.fromkeys((f"const.{PATTERN}", f"concat.{PATTERN}"), lambda text: op("escape", text)),
    **dict.fromkeys(("error.message", "raised.message"), lambda error: op("str", error)),
}
_ASSERTS: dict[str, Formula] = {
    **dict.fromkeys(("", "ok"), _same),
    "equal": loosely_equal,
    "match": FORMULAS["toMatch"],
    "fail": lambda: FALSE,
}
_NODE_ASSERTS: dict[str, Formula] = {
    **_ASSERTS,
    "strictEqual": FORMULAS["toBe"],
    # This one compares the leaves with `==`.
    "deepEqual": lambda a, b: op("or", assuming(Assumption.EQUAL_VALUES, equal(a, b)), op("loosely alike", a, b)),
    "deepStrictEqual": lambda a, b: assuming(Assumption.EQUAL_VALUES, op("strict==", a, b)),
    "ifError": is_nullish,
    "snapshot": lambda a: op("has snapshot", a),
}
_CHAI_ASSERTS: dict[str, Formula] = {
    **_ASSERTS,
    "isOk": _same,
    "strictEqual": FORMULAS["chai equal"],
    **dict.fromkeys(("deepEqual", "deepStrictEqual"), FORMULAS["chai eql"]),
    "ifError": negation,
    "exists": FORMULAS["chai exist"],
    "isTrue": lambda a: op("is", a, TRUE),
    "isFalse": lambda a: op("is", a, FALSE),
    "isEmpty": FORMULAS["chai empty"],
    **{f"is{name}": FORMULAS[f"toBe{name}"] for name in ("Null", "Undefined", "Defined", "NaN")},
    "isAbove": FORMULAS["toBeGreaterThan"],
    "isBelow": FORMULAS["toBeLessThan"],
    "isAtLeast": FORMULAS["toBeGreaterThanOrEqual"],
    "isAtMost": FORMULAS["toBeLessThanOrEqual"],
    "closeTo": FORMULAS["chai closeTo"],
    "include": FORMULAS["chai include"],
    "instanceOf": FORMULAS["toBeInstanceOf"],
    "lengthOf": FORMULAS["toHaveLength"],
    **{f"is{kind.title()}": _is_a(kind) for kind in ("string", "number", "boolean", "function", "array", "object")},
}
_OF_SHOULD = {"exist": "exists", "not.exist": "notExists", "equal": "strictEqual", "not.equal": "notStrictEqual"}
_WHEN_STRICT = {"equal": "strictEqual", "deepEqual": "deepStrictEqual"}
_ASSERT = Regex(r"(?:(chai\.)|context\.)?assert(\.strict)?(?:\.(\w+))?")
_NEGATED = Regex(r"(?:not|doesNot|(is)Not)([A-Z])(\w+)")


@cache
def model(name: str) -> shape.Function | None:
    if matcher := name.partition(f"expect.{THAT}.")[2]:
        return matcher_model(matcher)
    if found := _ASSERT.fullmatch(name):
        return _assert_model(found[3] or "", _CHAI_ASSERTS if found[1] else _NODE_ASSERTS, is_strict=bool(found[2]))
    if (word := name.removeprefix(f"{_SHOULD}.")) != name and word in _OF_SHOULD:
        return model(f"{CHAI_ASSERT}.{_OF_SHOULD[word]}")
    if (word := name.removeprefix("package.sinon.assert.")) != name and word in SPY_CHECKS:
        return assertion(FORMULAS[SPY_CHECKS[word]])
    if name in _FUNCTIONS:
        return function(_FUNCTIONS[name])
    if recipe := _METHODS.get(name) or _PROMISE_METHODS.get(name):
        return method(recipe, deferred=name in _PROMISE_METHODS)
    return function(_PROPERTIES[name], receiver="property") if name in _PROPERTIES else None


def _assert_model(name: str, formulas: dict[str, Formula], *, is_strict: bool) -> shape.Function | None:
    if name == "doesNotReject":
        return function(lambda promise, *_: do(op("await", promise)), deferred=True)
    if name in ("throws", "rejects"):
        run = call if name == "throws" else lambda promise: op("await", promise)
        return function(lambda action, kind, test: raises(do(run(action)), kind, test), deferred=name == "rejects")
    if name == "doesNotThrow":
        # Chai's lets other errors pass if it is told which one to bar.
        return function(_runs if formulas is _CHAI_ASSERTS else lambda action, *_: _runs(action))
    if negated := _NEGATED.fullmatch(name):  # `isNotNull` negates `isNull`, and `notEqual` negates `equal`.
        name = f"is{negated[2]}{negated[3]}" if negated[1] else negated[2].lower() + negated[3]
    formula = formulas.get(_WHEN_STRICT.get(name, name) if is_strict else name)
    return assertion(formula, (lambda holds: check(negation(holds))) if negated else check) if formula else None
