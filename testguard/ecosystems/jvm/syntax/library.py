"""The standard library, JUnit's and TestNG's assertions, as far as they bear on what a test checks."""

import re
from collections.abc import Callable
from functools import cache

from testguard.adapters.reader import Dialect
from testguard.ecosystems.jvm.syntax.fluent import fluent_model, thrown
from testguard.model.regex import Regex
from testguard.source import shape
from testguard.source.braces.notation import (
    ERROR,
    FALSE,
    NONE,
    NOWHERE,
    ZERO,
    Formula,
    Recipe,
    call,
    check,
    do,
    each,
    equal,
    function,
    is_empty,
    item,
    method,
    negation,
    op,
    returns,
    same,
    skip_if,
    unequal,
)
from testguard.source.braces.typed import METHODS, mapped
from testguard.source.shape import Body, Const, Expr, External, Name

_LIBRARIES = {
    r"org\.junit\.jupiter\.api\.Ass(?:ertions|umptions)": "junit5",
    r"org\.junit\.Ass(?:ert|ume)|junit\.framework\.(?:Assert|TestCase)|org\.testng\.AssertJUnit": "junit4",
    r"org\.testng\.Assert": "testng",
    r"org\.assertj\.core\.api\.(?:Assertions\w*|BDDAssertions)": "assertj",
    r"com\.google\.common\.truth\.Truth8?": "truth",
    r"org\.hamcrest\.MatcherAssert": "hamcrest",
    r"org\.hamcrest\.[\w.]*[A-Z]\w+": "matchers",
    r"org\.junit\.jupiter\.api\.Named": "Named",
    r"org\.assertj\.core\.data\.Offset": "offsets",
    r"org\.junit\.jupiter\.api\.Dynamic(?:Test|Container)": "dynamic",
    r"org\.mockito\.(?:Mockito|BDDMockito|ArgumentMatchers)": "mockito",
    r"org\.junit\.jupiter\.params\.provider\.Arguments": "Arguments",
}
_STANDARD = Regex(
    r"String|StringBuilder|Math|System|Object|Objects|Integer|Long|Short|Byte|Double|Float|Boolean|Character|Thread|Throwable"
    r"|Arrays|Collections|Optional|Stream|IntStream|(Array|Linked)?List|(Hash|Tree|LinkedHash)?(Map|Set)|Files|Paths?"
    r"|(IO|Runtime|Illegal(Argument|State)|NumberFormat|NullPointer|Arithmetic|ClassCast|NoSuchElement|UnsupportedOperation"
    r"|(Array|String)?IndexOutOfBounds)?Exception|(Assertion)?Error"
)
_RUN = "<run>"
"""The method that runs an argument of `assertAll`, which is code or a stream of it."""
_CHILDREN = {
    "Throwable": "Exception Error",
    "Error": "AssertionError",
    "Exception": "RuntimeException IOException InterruptedException",
    "IOException": "FileNotFoundException EOFException",
    "IllegalArgumentException": "NumberFormatException",
    "IndexOutOfBoundsException": "ArrayIndexOutOfBoundsException StringIndexOutOfBoundsException",
    "RuntimeException": "IllegalArgumentException IllegalStateException NullPointerException ArithmeticException"
    " ClassCastException NoSuchElementException UnsupportedOperationException IndexOutOfBoundsException",
}

DIALECT = Dialect(
    operators={
        "java.Math.abs": "abs",
        "java.String.valueOf": "str",
        "java.Objects.equals": "==",
        "java.Arrays.equals": "==",
        "java.List.of": "list",
        "java.Set.of": "set",
        "java.Map.of": "dict",
        "java.Collections.singletonList": "list",
        "java.Collections.emptyList": "list",
        "java.Collections.emptyMap": "dict",
        "java.IntStream.range": "range",
        **dict.fromkeys(("java.Stream.of", "java.IntStream.of", "java.Arrays.asList"), "list"),
        **dict.fromkeys((".size", ".length"), "len"),
        ".toString": "str",
        ".getMessage": "message",
        ".equals": "==",
        ".startsWith": "startswith",
        ".endsWith": "endswith",
    },
    harmless=frozenset({"java.System.out", "java.System.err", ".printStackTrace"}),
    effects=frozenset({"java.System.setProperty", "mockito.mockStatic", ".next", ".pop", ".poll", ".remove", ".put"}),
    handles=frozenset({"mockito.mockStatic"}),
    standard=frozenset({"java", *_LIBRARIES.values()}),
    failures=frozenset({"java.AssertionError", "java.Error", "java.Throwable"}),
    supertypes={f"java.{child}": f"java.{parent}" for parent, names in _CHILDREN.items() for child in names.split()},
    strict_booleans=True,
)


def is_standard(name: str) -> bool:
    return bool(_STANDARD.fullmatch(name))


def external(name: str) -> External:
    """Name a library's class or member. The JDK's packages are left out, because no two share a class that matters."""
    for pattern, library in _LIBRARIES.items():
        if found := re.fullmatch(rf"(?:{pattern})(\.[a-z]\w*)?", name):
            return External(library + (found[1] or ""))
    if re.fullmatch(
        r"org\.opentest4j\.\w+Error|(org\.junit|junit\.framework)\.(ComparisonFailure|AssertionFailedError)", name
    ):
        return External("java.AssertionError")
    return External(re.sub(r"^(?:java|javax)(?:\.[a-z]\w*)*(?=\.[A-Z])", "java", name))


_UNARY: dict[str, Formula] = {
    "True": same,
    "False": negation,
    "Null": lambda a: equal(a, NONE),
    "NotNull": lambda a: op("!=", a, NONE),
}
_BINARY: dict[str, Formula] = {
    **dict.fromkeys(("Equals", "ArrayEquals", "IterableEquals"), equal),
    "NotEquals": unequal,
    "Same": lambda a, b: op("is", a, b),
    "NotSame": lambda a, b: op("is not", a, b),
}


def _junit(library: str, name: str, finish: Callable[[Expr], Body]) -> shape.Function:
    """JUnit 4 takes a message first, and the others last. The reader passes a tolerance as `within`."""
    positions = range(2 if name in _BINARY else 1)

    def recipe(*given: Expr, within: Expr = op("tuple")) -> Body:  # noqa: B008 (a default of the model)
        operands = [item(given[0], n - len(positions) if library == "junit4" else n) for n in positions]
        exact = (_UNARY | _BINARY)[name](*operands)
        if not name.endswith("Equals"):
            return finish(exact)
        # TestNG takes the actual value first, and JUnit the expected one.
        near = op("near", *(operands if library == "testng" else operands[::-1]), item(within, 0), ZERO)
        return finish(op("if", op("len", within), negation(near) if name == "NotEquals" else near, exact))

    return function(recipe)


def _assume(condition: Expr) -> Body:
    return skip_if(NOWHERE, negation(condition))


def run_dynamic(tests: Expr) -> Body:
    """Run what a `@TestFactory` returns. A dynamic test is lowered to its code."""
    return (shape.For(NOWHERE, Name("<test>"), tests, do(call(Name("<test>"))), table=True),)


def _throws_exactly(kind: Expr, action: Expr, *_: Expr) -> Body:
    *attempt, result = thrown(action, kind)
    return (*attempt, *check(op("exactly", ERROR, kind)), result)


_FUNCTIONS: dict[str, Recipe] = {
    **dict.fromkeys(("java.Arrays.stream", "java.Integer.valueOf", "java.Long.valueOf", "java.Double.valueOf"), same),
    **dict.fromkeys(("Arguments.of", "Arguments.arguments"), lambda *values: op("row", *values, op("tuple"))),
    **dict.fromkeys(
        ("junit5.assertThrows", "testng.assertThrows", "testng.expectThrows"),
        lambda kind, action, *_: thrown(action, kind),
    ),
    **dict.fromkeys(
        ("junit5.assertTimeout", "junit5.assertTimeoutPreemptively"), lambda _limit, action, *_: call(action)
    ),
    **dict.fromkeys(
        (f"{library}.fail" for library in ("junit4", "junit5", "testng", "assertj")), lambda *_: check(FALSE)
    ),
    **dict.fromkeys(
        ("hamcrest.assertThat", "junit4.assertThat"), lambda *given: check(call(item(given[0], -1), item(given[0], -2)))
    ),
    **dict.fromkeys(("Named.of", "Named.named"), lambda _title, value: value),
    "Arguments.argumentSet": lambda _title, *values: op("row", *values, op("tuple")),
    "junit4.assertThrows": lambda *given: thrown(item(given[0], -1), item(given[0], -2)),
    "junit5.assertThrowsExactly": _throws_exactly,
    "junit5.assertDoesNotThrow": lambda action, *_: call(action),
    "junit5.assertInstanceOf": lambda kind, value, *_: check(op("isinstance", value, kind)) + returns(value),
    "junit5.assertAll": lambda *actions: each(actions[0], function(lambda action: call(shape.Attr(action, _RUN)))),
    "junit5.assumingThat": lambda condition, action: (shape.If(NOWHERE, condition, do(call(action))),),
    "dynamic.dynamicTest": lambda _title, action: action,
    "dynamic.dynamicContainer": lambda _title, tests: function(lambda: run_dynamic(tests)),
    "junit5.abort": lambda *_: (shape.Skip(NOWHERE),),
    "java.String.format": lambda template, *values: op("format", template, *values),
    "java.ArrayList": lambda items=op("list"): op("as list", items),  # noqa: B008 (a default of the model)
    "java.Optional.of": lambda value: op("variant", Const(True), value),
    "java.Optional.empty": lambda: op("variant", FALSE),
}
_METHODS: dict[str, Recipe] = {
    **METHODS,
    **dict.fromkeys(("list.stream", "list.toList", "list.iterator", "range.boxed"), same),
    **dict.fromkeys(("list.get", "dict.get"), lambda whole, key: op("index", whole, key)),
    "range.mapToObj": mapped,
    ".forEach": each,
    "dict.forEach": lambda whole, action: each(op("items", whole), function(lambda pair: call(action, op("*", pair)))),
    f".{_RUN}": lambda action: call(action),
    f"list.{_RUN}": lambda actions: each(actions, function(lambda action: call(action))),
    ".isEmpty": is_empty,
}
_JUNIT = Regex(r"(junit4|junit5|testng)\.(assert|assume)(\w+)")


@cache
def model(name: str) -> shape.Function | None:
    if name in _FUNCTIONS:
        return function(_FUNCTIONS[name])
    if name in _METHODS:
        return method(_METHODS[name])
    owner, is_component, component = name.partition(".component ")
    # The reader cannot tell whether the object is the record that has such a component.
    if is_component and owner in ("record", ""):
        return method(lambda it: shape.Attr(it, component) if owner == "record" else call(shape.Attr(it, component)))
    found = _JUNIT.fullmatch(name)
    if found and found[3] in _UNARY | _BINARY:
        return _junit(found[1], found[3], check if found[2] == "assert" else _assume)
    if found and found[2] == "assume":
        return function(lambda *given: _assume(op(name, *given)))
    return fluent_model(name)
