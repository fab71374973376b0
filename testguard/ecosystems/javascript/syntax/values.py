"""JavaScript's values that the shape has no word for."""

from testguard.source.braces.notation import NONE, op, record
from testguard.source.shape import Attr, Const, Expr

PATTERN = "<pattern>"
"""A member of texts and regular expressions alike: what to search for."""
IS_SCALAR = "<is scalar>"
"""A member that is true of what is known to be a text, a number or the like."""


class _Null(bytes):
    """False, and equal to no other value, because JavaScript has no bytes."""

    def __repr__(self) -> str:
        return "null"


NULL, UNDEFINED = Const(_Null()), NONE


def is_nullish(value: Expr) -> Expr:
    return op("or", op("is", value, UNDEFINED), op("is", value, NULL))


def loosely_equal(left: Expr, right: Expr) -> Expr:
    """`==` is spelt so that `===` is seen to imply it."""
    if NULL in (left, right) or UNDEFINED in (left, right):
        return is_nullish(right if left in (NULL, UNDEFINED) else left)
    return op("or", op("is", left, right), op("loosely equal", left, right))


def regex(source: Expr, flags: str) -> Expr:
    modes = "".join(sorted(set(flags) & set("ims")))
    return record({PATTERN: op("concat", Const(f"(?{modes})"), source) if modes else source, "flags": Const(flags)})


def found_in(text: Expr, sought: Expr) -> Expr:
    return op("matches", text, Attr(sought, PATTERN))


def member(owner: Expr, key: Expr) -> Expr:
    """`a["b"]` is `a.b`, and `a.length` is what `toHaveLength` checks."""
    if not (isinstance(key, Const) and isinstance(key.value, str)):
        return op("index", owner, key)
    return op("len", owner) if key.value == "length" else Attr(owner, key.value)
