"""Go's way with values, in the terms of the common shape: `nil`, `range`, errors and the test's `t`."""

from testguard.model.assumptions import Assumption
from testguard.source import shape
from testguard.source.braces.notation import NONE, NOWHERE, ZERO, call, equal, function, is_empty, item, negation, op
from testguard.source.shape import Body, Const, Expr, External, Op

TESTER = External("std.tester")
"""The `t` that the runner gives to every test and subtest."""
PANIC = External("std.panic value")
"""What `recover` catches. A failed check is not one."""


def is_written_as(value: Expr, *kinds: str) -> Expr:
    tests = [op("written as", value, Const(kind)) for kind in kinds]
    return op("or", *tests) if len(tests) > 1 else tests[0]


def or_empty(value: Expr) -> Op:
    return op("or empty", value)


def length(value: Expr) -> Op:
    return op("len", or_empty(value))


def has_no_items(value: Expr) -> Op:
    return is_empty(or_empty(value))


def is_nil(value: Expr) -> Op:
    return equal(value, NONE)


def is_not_nil(value: Expr) -> Op:
    return negation(is_nil(value))


def holds_text(whole: Expr, part: Expr) -> Op:
    return op("matches", whole, op("escape", part))


def same_items(left: Expr, right: Expr) -> Expr:
    """Unlike `reflect.DeepEqual`, this takes `nil` for an empty slice."""

    def is_blank(side: Expr) -> Expr:
        return op("and", is_written_as(side, "const", "list", "dict"), has_no_items(side))

    return op(
        "if", is_blank(left), has_no_items(right), op("if", is_blank(right), has_no_items(left), equal(left, right))
    )


def equal_under(left: Expr, right: Expr, options: Expr) -> Expr:
    """`options` is a tuple of those of go-cmp, any of which may make unequal values equal."""
    return op("if", options, equal(op("seen with", left, options), op("seen with", right, options)), equal(left, right))


def new_error(wording: Expr) -> Expr:
    """It is a tuple, which is known not to be `nil` and cannot change."""
    return op("tuple", Const("<error>"), wording)


def message_of(error: Expr) -> Expr:
    return op("if", is_written_as(error, "tuple"), item(error, 1), op("str", error))


def error_is(error: Expr, target: Expr) -> Expr:
    """A target that has a name is taken not to be `nil`."""
    is_it = op("assuming", Const(Assumption.WRAPPED_ERRORS.value), equal(error, target))
    return op("if", is_written_as(target, "product", "external", "tuple"), op("and", is_not_nil(error), is_it), is_it)


def error_as(error: Expr, kind: Expr) -> Expr:
    return op("and", is_not_nil(error), op("wraps a", error, kind))


def error_says(error: Expr, wording: Expr) -> Expr:
    return op("and", is_not_nil(error), equal(message_of(error), wording))


def error_contains(error: Expr, part: Expr) -> Expr:
    return op("and", is_not_nil(error), holds_text(message_of(error), part))


def if_reported(reports: Expr, body: Body) -> Body:
    return (shape.If(NOWHERE, reports, body),)


_AS_TESTER = function(lambda value: op("if", is_written_as(value, "parameter", "attr"), TESTER, value))


def as_tester(value: Expr) -> Expr:
    """Something of the right type, whose origin does not show, is taken for the test's own."""
    return call(_AS_TESTER, value)


def _pairs(source: Expr) -> Expr:
    is_number = op("and", is_written_as(source, "const"), negation(op("is text", source)))
    items = op("if", is_written_as(source, "len"), op("operand", source), source)
    numbered = op("enumerate", op("if", is_number, op("range", ZERO, source), items))
    return op("if", is_written_as(source, "dict"), op("items", source), numbered)


_PAIRS = function(_pairs)
_VALUES = function(lambda source: op("if", is_written_as(source, "dict"), op("values", source), source))


def range_pairs(source: Expr) -> Expr:
    """What `range` gives, of a map, a slice or a number."""
    return call(_PAIRS, or_empty(source))


def range_values(source: Expr) -> Expr:
    return call(_VALUES, or_empty(source))
