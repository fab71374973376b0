"""JavaScript's values that the shape has no word for."""

from testguard.model.assumptions import Assumption
from testguard.source.braces.notation import NONE, equal, negation, op, record
from testguard.source.shape import Attr, Const, Expr
from testguard.source.walk import dotted

PATTERN = "<pattern>"
"""A member of texts and regular expressions alike: what to search for."""
IS_SCALAR = "<is scalar>"
"""A member that is true of what is known to be a text, a number or the like."""


class _Null(bytes):
    """False, and equal to no other value, because JavaScript has no bytes."""

    def __repr__(self) -> str:
        return "null"


NULL, UNDEFINED = Const(_Null()), NONE


def assuming(assumption: Assumption, condition: Expr) -> Expr:
    """Spell a check as its plain relative, from which it differs only on a result that breaks the assumption."""
    return op("assuming", Const(assumption.value), condition)


def is_nullish(value: Expr) -> Expr:
    return op("or", op("is", value, UNDEFINED), op("is", value, NULL))


def loosely_equal(left: Expr, right: Expr) -> Expr:
    """`==` is spelt so that `===` is seen to imply it."""
    if NULL in (left, right) or UNDEFINED in (left, right):
        return is_nullish(right if left in (NULL, UNDEFINED) else left)
    return op("or", op("is", left, right), op("loosely equal", left, right))


def strictly_equal(left: Expr, right: Expr) -> Expr:
    """Unlike `toBe`, `===` takes -0 for 0."""
    return assuming(Assumption.EQUAL_VALUES, op("is", left, right))


def never_equal_if_nan(value: Expr) -> Expr:
    """Prepare an operand of `===`, to which not even NaN is NaN."""
    return op("equal to nothing") if dotted(value) in ("NaN", "Number.NaN") else value


def deeply_equal(left: Expr, right: Expr) -> Expr:
    """Chai's lies between Jest's two: it minds a property that is undefined, but not an object's class."""
    alike = op("and", equal(left, right), op("same keys", left, right))
    return op("or", op("strict==", left, right), assuming(Assumption.EQUAL_VALUES, alike))


def holds(container: Expr, wanted: Expr, how: str) -> Expr:
    """Look for a value in a way that also finds an object which merely resembles it."""
    resembles = op("and", negation(Attr(wanted, IS_SCALAR)), op(how, container, wanted))
    return assuming(Assumption.ORDINARY_CONTAINERS, op("or", op("in", wanted, container), resembles))


def regex(source: Expr, flags: str) -> Expr:
    modes = "".join(sorted(set(flags) & set("imsy")))
    return record({PATTERN: op("concat", Const(f"(?{modes})"), source) if modes else source, "flags": Const(flags)})


def found_in(text: Expr, sought: Expr) -> Expr:
    return op("matches", text, Attr(sought, PATTERN))


def member(owner: Expr, key: Expr) -> Expr:
    """`a["b"]` is `a.b`, and `a.length` is what `toHaveLength` checks."""
    if not (isinstance(key, Const) and isinstance(key.value, str)):
        return op("index", owner, key)
    return op("len", owner) if key.value == "length" else Attr(owner, key.value)
