"""The standard library and the assertion macros, as far as they bear on what a test checks.

`Some(x)` and `Ok(x)` are a `variant` tagged true, and `None` and `Err(e)` one tagged false.
"""

from functools import cache

from testguard.adapters.reader import Dialect
from testguard.model.regex import Regex
from testguard.source import shape
from testguard.source.braces.notation import (
    FALSE,
    NONE,
    NOWHERE,
    TRUE,
    ZERO,
    Formula,
    Recipe,
    assertion,
    call,
    check,
    do,
    each,
    equal,
    function,
    is_empty,
    method,
    negation,
    op,
    returns,
    same,
    unequal,
)
from testguard.source.braces.typed import METHODS, mapped
from testguard.source.shape import Body, Const, Expr, Name

TAGS = {"Some": TRUE, "Ok": TRUE, "None": FALSE, "Err": FALSE}
_EPSILON = op("machine epsilon")  # Its size depends on the type.
_PRINTS = ("println!", "print!", "eprintln!", "eprint!", "log", "tracing", "env_logger")
_PRIMITIVES = "u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize f32 f64 char str bool"
_MUTATORS = "push push_str pop next next_back insert remove clear sort drain recv"

DIALECT = Dialect(
    operators={
        ".len": "len",
        ".abs": "abs",
        ".starts_with": "startswith",
        ".ends_with": "endswith",
        ".to_string": "str",
        ".enumerate": "enumerate",
        ".zip": "zip",
        ".rev": "reversed",
        ".chain": "+",
        ".eq": "==",
        ".ne": "!=",
    },
    harmless=frozenset(_PRINTS),
    effects=frozenset({"std.env.set_var", "std.env.remove_var", *(f".{name}" for name in _MUTATORS.split())}),
    standard=frozenset({"std", "String", "Vec", "Box", *_PRIMITIVES.split()}),
    strict_booleans=True,
    constructor="new",
)


def succeeded(outcome: Expr) -> Expr:
    return op("tag", outcome)


def payload(outcome: Expr, position: int = 0) -> Expr:
    return op("payload", outcome, Const(position))


def _unwrap(outcome: Expr, *_: Expr) -> Body:
    """It panics on an error, so it is a check like any assertion."""
    return check(succeeded(outcome)) + returns(payload(outcome))


def _unwrap_error(outcome: Expr, *_: Expr) -> Body:
    return check(negation(succeeded(outcome))) + returns(payload(outcome))


def _catch_unwind(action: Expr) -> Body:
    on_panic = shape.Handler(None, Name("<panic>"), returns(op("variant", FALSE, Name("<panic>"))))
    return (shape.Try(NOWHERE, returns(op("variant", TRUE, call(action))), (on_panic,)),)


def _or_else(outcome: Expr, fallback: Expr) -> Body:
    on_failure = returns(call(fallback, payload(outcome)))
    return (shape.If(NOWHERE, succeeded(outcome), (), on_failure), *returns(payload(outcome)))


def _near(actual: Expr, expected: Expr, *, epsilon: Expr = _EPSILON) -> Body:
    return check(op("near", actual, expected, epsilon, ZERO))


def _relatively_near(actual: Expr, expected: Expr, *, epsilon: Expr = _EPSILON, max_relative: Expr = _EPSILON) -> Body:
    """The share is of the larger of the two values, where that of `near` is of the expected one."""
    is_small = op("<=", op("relative difference", actual, expected), max_relative)
    return check(op("or", op("near", actual, expected, epsilon, ZERO), is_small))


_ASSERTS: dict[str, Formula] = {
    "assert!": same,
    "assert_eq!": equal,
    "assert_str_eq!": equal,
    "assert_ne!": unequal,
    "assert_ok!": succeeded,
    "assert_err!": lambda outcome: negation(succeeded(outcome)),
}
_FUNCTIONS: dict[str, Recipe] = {
    **dict.fromkeys(("panic!", "unreachable!", "todo!", "unimplemented!"), lambda *_: check(op("throw", NONE))),
    **dict.fromkeys(("dbg!", "Box.new", "Vec.from", "std.panic.AssertUnwindSafe", "std.hint.black_box"), same),
    "assert_abs_diff_eq!": _near,
    "assert_relative_eq!": _relatively_near,
    **dict.fromkeys(("tokio_test.block_on", "futures.executor.block_on"), lambda future: op("await", future)),
    "String.from": lambda value: op("str", value),
    "String.new": lambda: Const(""),
    **dict.fromkeys(("Vec.new", "Vec.with_capacity"), lambda *_: op("list")),
    "std.panic.catch_unwind": _catch_unwind,
    "assert_panics!": lambda action: (shape.Raises(NOWHERE, do(call(action))),),
    "std.panic.resume_unwind": lambda panic: check(op("throw", panic)),
    "std.fs.read_to_string": lambda file: op("variant", TRUE, op("read", file)),
}
_METHODS: dict[str, Recipe] = {
    **METHODS,
    **dict.fromkeys((".unwrap", ".expect"), _unwrap),
    **dict.fromkeys((".unwrap_err", ".expect_err"), _unwrap_error),
    **dict.fromkeys((".is_ok", ".is_some"), succeeded),
    **dict.fromkeys((".is_err", ".is_none"), lambda outcome: negation(succeeded(outcome))),
    **dict.fromkeys((".is_ok_and", ".is_some_and"), lambda x, test: op("and", succeeded(x), call(test, payload(x)))),
    **dict.fromkeys(
        (".as_str", ".as_slice", ".as_ref", ".as_deref", ".to_owned", ".to_vec", ".copied", ".cloned"), same
    ),
    ".is_err_and": lambda x, test: op("and", negation(succeeded(x)), call(test, payload(x))),
    ".unwrap_or_else": _or_else,
    ".is_empty": is_empty,
    ".for_each": each,
    ".all": lambda items, test: op("all", op("map", test, items)),
    ".any": lambda items, test: op("any", op("map", test, items)),
    ".block_on": lambda _runtime, future: op("await", future),
    # The type that is asked for chooses the code that runs, and it may be the product's.
    ".parse": lambda text: call(shape.External("conversion.parse"), text),
    "range.map": mapped,
}
_OF_LITERALS = Regex(
    r"(list|range|tuple|const|concat|record|variant)\.(iter|into_iter|clone|collect)|(const|concat)\.into"
)


@cache
def model(name: str) -> shape.Function | None:
    # Libraries such as pretty_assertions replace a macro by one that means the same.
    name = name.rpartition(".")[2].removeprefix("prop_") if name.endswith("!") else name
    if name.startswith("debug_") and (formula := _ASSERTS.get(name.removeprefix("debug_"))):
        is_debug = op("cfg", Const("debug_assertions"))  # A release build leaves these out.
        return assertion(formula, lambda holds: (shape.If(NOWHERE, is_debug, check(holds)),))
    if name in _ASSERTS:
        return assertion(_ASSERTS[name])
    if name in _FUNCTIONS:
        return function(_FUNCTIONS[name])
    recipe = same if _OF_LITERALS.fullmatch(name) else _METHODS.get(name)
    return method(recipe) if recipe else None
