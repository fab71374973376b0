"""Builds terms in one normal form, and computes those whose operands are known.

Only spellings that mean the same are folded. What holds one way, or under an assumption, belongs in `lemmas`.
"""

import math
import operator
import re
import shlex
import textwrap
from collections.abc import Callable
from functools import lru_cache, partial, reduce
from typing import Any

from testguard.compare.symbolic.terms import (
    CONTAINERS,
    FALSE,
    MAPPINGS,
    NONE,
    SEQUENCES,
    TRUE,
    TYPE,
    Term,
    const,
    number,
    ordered,
    parts,
    string,
)
from testguard.compare.symbolic.trace import EACH
from testguard.model.regex import Regex
from testguard.source.shape import Scalar

MAX_FOLDED_SIZE = 10_000
EQUALITIES = ("is", "strict==", "==")
"""From the strictest."""
TESTS = frozenset(
    {*EQUALITIES, "<", "<=", "in", "near", "not", "isinstance", "startswith", "endswith", "matches", "tag"}
)

TEXT, DEFAULT = "text", "default"
"""Marks: on an `in` that fails unless it looks in text, and on a `near` with the default tolerance of `approx`."""

_NEGATED = {"!=": "==", "is not": "is", "not in": "in"}
_MIRRORED = {">": "<", ">=": "<="}
_ON_CONSTANTS: dict[str, Callable[..., Any]] = {
    "<": operator.lt,
    "<=": operator.le,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
    "**": operator.pow,
    "neg": operator.neg,
    "falsy": operator.not_,
    "abs": abs,
    "len": lambda text: len(text.encode("ascii") if isinstance(text, str) else text),  # Else languages differ.
    "index": operator.getitem,
    "in": lambda item, text: item in text,
    "startswith": lambda text, prefix: text.startswith(prefix),
    "endswith": lambda text, suffix: text.endswith(suffix),
    "escape": re.escape,
    "repr": repr,
    "float": float,
    "int": int,
    "dedent": textwrap.dedent,
    "shell words": shlex.split,
}
_ON_TEXT = frozenset({"strip", "lstrip", "rstrip", "lower", "upper", "split", "splitlines", "removeprefix", "encode"})
_PLAIN_PATTERN = Regex(r"(\^?)((?:[^\\.^$*+?{}\[\]|()]|\\[^A-Za-z0-9])*)(\$?)", re.DOTALL)


def build(op: str, *args: Term) -> Term:
    if op in _NEGATED:
        return negate(build(_NEGATED[op], *args))
    if op in _MIRRORED:
        return build(_MIRRORED[op], *reversed(args))
    if op in _ON_CONSTANTS and all(arg.op == "const" for arg in args) and (known := _compute(op, args)):
        return known
    arity, rule = _RULES.get(op, (None, None))
    folded = rule(op, *args) if rule and arity in (None, len(args)) else None
    return folded or Term(op, *args)


def marked(term: Term, op: str, mark: Scalar) -> Term:
    return Term(op, *term.args, value=mark) if term.op == op else term


def is_count(term: Term) -> bool:
    return term.op == "len" or (term.op == "attr" and term.value in ("call_count", "await_count"))


def is_text(term: Term) -> bool:
    return string(term) is not None or term.op in ("concat", "str")


def truth(term: Term) -> bool | None:
    if term.op == "const":
        return bool(term.value)
    if term.op in CONTAINERS:
        return bool(term.args)
    return True if term.op in ("function", "class") else None


@lru_cache(maxsize=1024)
def negate(term: Term) -> Term:
    if (known := truth(term)) is not None:
        return const(not known)
    if term.op == "not":
        return term.args[0]
    if term.op in ("and", "or"):
        return build("or" if term.op == "and" else "and", *map(negate, term.args))
    if term.op in ("<", "<=") and any(map(is_count, term.args)):  # Other numbers may be NaN.
        return build("<=" if term.op == "<" else "<", *reversed(term.args))
    if term.op == "==" and const(0) in term.args and (count := next(filter(is_count, term.args), None)):
        return build("<", const(0), count)
    return Term("not", term)


def literal(value: object) -> Term:
    """Turn parsed data into a term."""
    if isinstance(value, dict):
        return build("dict", *(literal(part) for pair in value.items() for part in pair))
    if isinstance(value, list):
        return Term("list", *map(literal, value))
    return const(value if value is None or isinstance(value, bool | int | float | str | bytes) else str(value))


def text_method(name: str, text: Term, *args: Term) -> Term | None:
    """Compute a harmless method of a constant text."""
    if string(text) is None or not all(arg.literal for arg in args):
        return None
    if name == "join" and len(args) == 1 and args[0].op in ("list", "tuple"):
        return build("concat", *[piece for item in args[0].args for piece in (text, item)][1:])
    is_short = math.prod(len(str(each.value)) for each in (text, *args[1:])) <= 100 * MAX_FOLDED_SIZE
    if not (name in _ON_TEXT or (name == "replace" and is_short)) or any(arg.op != "const" for arg in args):
        return None
    try:
        return literal(getattr(text.value, name)(*(arg.value for arg in args)))
    except (TypeError, ValueError, LookupError):
        return None


def _compute(op: str, args: tuple[Term, ...]) -> Term | None:
    values: list[Any] = [arg.value for arg in args]
    try:
        if _too_costly(op, values):
            return None
        result = _ON_CONSTANTS[op](*values)
    except (TypeError, ValueError, ArithmeticError, LookupError, AttributeError):
        return None
    return None if isinstance(result, complex) else literal(result)


def _too_costly(op: str, values: list[Any]) -> bool:
    sizes = [len(v) if isinstance(v, str | bytes) else v.bit_length() if isinstance(v, int) else 1 for v in values]
    has_text = any(isinstance(value, str | bytes) for value in values)
    if op == "**":
        return bool(sizes[0] * abs(values[-1]) > MAX_FOLDED_SIZE)
    if op == "*" and has_text:
        return bool(math.prod(len(v) if isinstance(v, str | bytes) else v for v in values) > MAX_FOLDED_SIZE)
    return (op == "%" and has_text) or (op in ("+", "*") and sum(sizes) > MAX_FOLDED_SIZE)


def _connective(op: str, *args: Term) -> Term:
    """Keep the order, because the value of `a or b` depends on it."""
    flat = [part for arg in args for part in (arg.args if arg.op == op else (arg,))]
    kept = []
    for position, arg in enumerate(flat):
        known = truth(arg)
        if known is None or known is (op == "or") or position == len(flat) - 1:
            kept.append(arg)
        if known is (op == "or"):
            break
    kept = list(dict.fromkeys(kept))
    return Term(op, *kept) if len(kept) > 1 else kept[0] if kept else const(op == "and")


@lru_cache(maxsize=1024)
def as_condition(term: Term) -> Term:
    """Simplify a term of which only the truth matters."""
    if term.op == "bool" and len(term.args) == 1:
        return as_condition(term.args[0])
    if term.op in ("and", "or"):
        args = [as_condition(arg) for arg in term.args]
        deciding = const(term.op == "or")
        return deciding if deciding in args else build(term.op, *ordered(a for a in args if truth(a) is None))
    if term.op == "if" and {truth(way) for way in term.args[1:]} == {True, False}:
        return as_condition(term.args[0]) if truth(term.args[1]) else negate(as_condition(term.args[0]))
    return term if (known := truth(term)) is None else const(known)


def _is_choice_of_constants(term: Term) -> bool:
    """A loop over unknown items is run once, so what it counts may come to any number."""
    is_choice = term.op == "if" and all(way.op == "const" for way in term.args[1:])
    return is_choice and not any(part.op == EACH for part in parts(term.args[0]))


def _choice(_: str, condition: Term, then: Term, otherwise: Term) -> Term | None:
    if (known := truth(condition)) is not None or then == otherwise:
        return otherwise if known is False else then
    if condition.op == "not":
        return build("if", condition.args[0], otherwise, then)
    if then.op == "if" and then.args[2:] == (otherwise,):
        return Term("if", as_condition(Term("and", condition, then.args[0])), *then.args[1:])
    if otherwise.op == "if" and otherwise.args[1:2] == (then,):
        return Term("if", as_condition(Term("or", condition, otherwise.args[0])), *otherwise.args[1:])
    return None


@lru_cache(maxsize=1024)
def _equality(op: str, left: Term, right: Term) -> Term:
    for actual, expected in ((left, right), (right, left)):
        if expected.op == "approx" and len(expected.args) == 3:
            return _approximately(actual, *expected.args)
        if expected.op == "anything":
            return Term("is there", actual) if actual.op in ("index", "attr") else TRUE
        if expected.op == "const" and _is_choice_of_constants(actual):
            return as_condition(build("if", actual.args[0], *(build(op, way, expected) for way in actual.args[1:])))
        if expected == NONE and actual.op == "if" and (ways := _null_by_way(op, actual)):
            return ways
        if expected in (TRUE, FALSE) and actual.op in TESTS | {"bool"}:
            return actual if expected == TRUE else negate(actual)
        if expected == NONE and actual.op in CONTAINERS | {"variant", "function"}:
            return FALSE
        if expected.op == "tuple" and len(expected.args) == 1 and _is_error_arguments(actual):
            return _equality(op, Term("str", actual.args[0]), expected.args[0])
        if expected.op == "variant" and expected.args and actual.op != "variant":
            tag, *values = expected.args
            payloads = (build(op, build("payload", actual, const(n)), value) for n, value in enumerate(values))
            return as_condition(Term("and", build("==", build("tag", actual), tag), *payloads))
    if left.op == right.op == "const" and (
        (left in (TRUE, FALSE)) == (right in (TRUE, FALSE)) or op != "==" or left.value != right.value
    ):
        return const(left.value == right.value and (op == "==" or type(left.value) is type(right.value)))
    if op != "is" and left.op == right.op and (pairs := _pairs(left, right)) is not None:
        return as_condition(Term("and", *(build(op, *pair) for pair in pairs)))
    return Term(op, *ordered((left, right))) if left != right else Term(op, left, right)


def _null_by_way(op: str, choice: Term) -> Term | None:
    """Where one way of a choice is known to be null, or known not to be, the other is all that is left to ask about."""
    condition, *ways = choice.args
    for taken, (way, other) in ((condition, ways), (negate(condition), ways[::-1])):
        if way.op == "const" or way.op in CONTAINERS:
            rest = build(op, other, NONE)
            return as_condition(Term("or", taken, rest) if way == NONE else Term("and", negate(taken), rest))
    return None


def _approximately(actual: Term, expected: Term, *tolerances: Term) -> Term:
    """The tolerance for a row or a mapping of numbers applies to each of them."""
    places = entries(expected) if expected.op == "dict" else {const(n): item for n, item in enumerate(expected.args)}
    if expected.op not in ("list", "tuple", "dict") or any(number(item) is None for item in places.values()):
        return build("near", actual, expected, *tolerances)
    items = (build("near", build("index", actual, key), item, *tolerances) for key, item in places.items())
    return as_condition(Term("and", build("==", build("len", actual), const(len(places))), *items))


def _pairs(left: Term, right: Term) -> list[tuple[Term, Term]] | None:
    """Match up the items of two containers of one kind. A pair that cannot be equal stands for unequal shapes."""
    if left.op in ("list", "tuple", "variant"):
        return list(zip(left.args, right.args, strict=True)) if len(left.args) == len(right.args) else [(TRUE, FALSE)]
    if left.op in MAPPINGS and all(key.literal for key in left.args[::2] + right.args[::2]):
        ours, theirs = entries(left), entries(right)
        if ours.keys() != theirs.keys() and TYPE in ours and ours[TYPE] == theirs.get(TYPE):
            return None  # A field that a struct leaves out has a value all the same.
        return [(ours[key], theirs[key]) for key in ours] if ours.keys() == theirs.keys() else [(TRUE, FALSE)]
    return [(TRUE, const(left == right))] if left.literal and right.literal and left.op != "const" else None


def entries(mapping: Term) -> dict[Term, Term]:
    return dict(zip(mapping.args[::2], mapping.args[1::2], strict=True))


def _order(op: str, left: Term, right: Term) -> Term | None:
    if left.op == "abs" and left.args[0].op == "-" and len(operands := left.args[0].args) == 2:
        actual, expected = operands if not operands[0].literal else operands[::-1]
        return marked(build("near", actual, expected, right, const(0)), "near", op)
    return build("==", left, const(0)) if is_count(left) and right == const(int(op == "<")) else None


def _near(_: str, actual: Term, expected: Term, absolute: Term, relative: Term) -> Term | None:
    if actual.literal and not expected.literal and relative == const(0):
        actual, expected = expected, actual
    value, centre, margin, share = map(number, (actual, expected, absolute, relative))
    if centre is None or margin is None or share is None or abs(centre) > 1e300:
        return None
    tolerance = max(margin, share * abs(centre))
    if value is not None and abs(value) < 1e300:
        return const(abs(value - centre) <= tolerance)
    mark = DEFAULT if (margin, share) == (1e-12, 1e-6) else None
    return Term("near", actual, const(float(centre)), const(tolerance), const(0), value=mark)


def _membership(_: str, item: Term, container: Term) -> Term | None:
    if container.op not in CONTAINERS:
        return None
    options = container.args[::2] if container.op in MAPPINGS else container.args
    return as_condition(Term("or", *(build("==", item, option) for option in options)))


def _search(_: str, text: Term, pattern: Term) -> Term | None:
    def holds(words: Term) -> Term:
        return marked(build("in", words, text), "in", None if is_text(text) else TEXT)

    if pattern.op == "escape":
        return holds(pattern.args[0])
    if (source := string(pattern)) is None:
        return None
    if plain := _PLAIN_PATTERN.fullmatch(source.removeprefix(".*").removesuffix(".*")):
        words = const(re.sub(r"\\(.)", r"\1", plain[2], flags=re.DOTALL))
        found = build("startswith", text, words) if plain[1] else holds(words)
        if not plain[3]:
            return found
        if text == words or (string(text) is not None and not plain[1] and build("endswith", text, words) == TRUE):
            return TRUE
        return build("and", found, Term("matches", text, pattern))  # `$` may also stand before a last line break.
    # Only a pattern that cannot backtrack for long is run.
    repeats = sum(map(source.count, "*+?{|"))
    if (known := string(text)) is None or len(known) > 200 or repeats > 3 or re.search(r"\)[*+{]", source):
        return None
    try:
        return const(re.search(source, known) is not None)
    except (re.error, OverflowError):
        return None


def _is_error_arguments(term: Term) -> bool:
    return term.op == "attr" and term.value == "args" and term.args[0].op == "error"


def _index(_: str, container: Term, key: Term) -> Term | None:
    if container.op in MAPPINGS:
        return entries(container).get(key)
    if _is_error_arguments(container) and key == const(0):
        return Term("str", container.args[0])
    if key.op == "position" and key.args[0].args[:1] in ((container,), (Term("or empty", container),)):
        return key.args[0]
    position = key.value
    if container.op in ("list", "tuple") and type(position) is int:
        return container.args[position] if -len(container.args) <= position < len(container.args) else None
    return None


def _variant_part(_: str, variant: Term, *position: Term) -> Term | None:
    index = 1 + position[0].value if position and type(position[0].value) is int else 0
    return variant.args[index] if variant.op == "variant" and index < len(variant.args) else None


def _keys(_: str, mapping: Term) -> Term | None:
    return Term("list", *mapping.args[::2]) if mapping.op in MAPPINGS else None


def _type_name(_: str, value: Term) -> Term | None:
    names = {type(None): "undefined", bool: "boolean", int: "number", float: "number", str: "string"}
    name = names.get(type(value.value)) if value.op == "const" else "object" if value.op in CONTAINERS else None
    return const(name) if name else None


def _length(op: str, container: Term) -> Term | None:
    if _is_choice_of_constants(container):
        return build("if", container.args[0], *(build(op, way) for way in container.args[1:]))
    if container.op not in CONTAINERS or (container.op == "record" and TYPE in container.args):
        return None
    return const(len(container.args) // (2 if container.op in MAPPINGS else 1))


def _result(op: str, results: Term, *position: Term) -> Term | None:
    """Take one of several results. The last result of a call is spelt as the call is where it has only one."""
    if results.op == "if":
        return build("if", results.args[0], *(build(op, way, *position) for way in results.args[1:]))
    if results.op == "tuple":
        return _index(op, results, position[0] if position else const(-1))
    return None if position else results


def _or_empty(_: str, value: Term) -> Term | None:
    if value == NONE:
        return Term("list")
    if _is_choice_of_constants(value) and NONE not in value.args:
        return value
    return value if value.op in CONTAINERS or value.op in ("const", "len", "or empty") else None


def is_temporary(path: Term) -> bool:
    while path.op in ("/", "after"):
        path = path.args[0]
    return path.op == "given" and path.args == (const("tmp_path"),)


def _path(_: str, *pieces: Term) -> Term | None:
    if pieces and is_temporary(pieces[0]):
        return reduce(partial(Term, "/"), pieces)
    return reduce(partial(Term, "/"), pieces[1:], Term("path", pieces[0])) if pieces else None


def _text(_: str, value: Term) -> Term | None:
    if is_text(value) or value.op == "file" or is_temporary(value):
        return value
    return const(str(value.value)) if type(value.value) is int and abs(value.value) < 10**100 else None


def _concatenation(_: str, *args: Term) -> Term:
    pieces: list[Term] = []
    for piece in (part for arg in args for part in (arg.args if arg.op == "concat" else (build("str", arg),))):
        last, text = string(pieces[-1]) if pieces else None, string(piece)
        if last is not None and text is not None and len(last) + len(text) <= 100 * MAX_FOLDED_SIZE:
            pieces[-1] = const(last + text)
        elif text != "":
            pieces.append(piece)
    if len(pieces) > MAX_FOLDED_SIZE:
        return Term("concat", Term("long", *pieces))
    return Term("concat", *pieces) if len(pieces) > 1 else pieces[0] if pieces else const("")


def _addition(_: str, left: Term, right: Term) -> Term | None:
    return build("concat", left, right) if is_text(left) or is_text(right) else None


def _conversion(op: str, items: Term) -> Term | None:
    if op == "as list" and items.op in ("map", "sorted", "as list"):
        return items
    return build(op.removeprefix("as "), *items.args) if items.op in SEQUENCES else None


_RULES: dict[str, tuple[int | None, Callable[..., Term | None]]] = {
    "not": (1, lambda _, term: negate(as_condition(term))),
    "and": (None, _connective),
    "or": (None, _connective),
    "if": (3, _choice),
    **dict.fromkeys(EQUALITIES, (2, _equality)),
    "<": (2, _order),
    "<=": (2, _order),
    "near": (4, _near),
    "in": (2, _membership),
    "matches": (2, _search),
    "index": (2, _index),
    "len": (1, _length),
    "result": (2, _result),
    "last result": (1, _result),
    "or empty": (1, _or_empty),
    "is zero": (1, lambda _, value: const(not value.value) if value.op == "const" else None),
    "keys": (1, _keys),
    "typeof": (1, _type_name),
    "tag": (1, _variant_part),
    "payload": (2, _variant_part),
    "str": (1, _text),
    "concat": (None, _concatenation),
    "+": (2, _addition),
    "path": (None, _path),
    "set": (None, lambda _, *items: Term("set", *ordered(items))),
    **dict.fromkeys(("as list", "as tuple", "as set"), (1, _conversion)),
}
