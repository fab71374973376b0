"""Literal values with their signs and their order, read from text.

Tests give them in macros, doctests and annotations, which no grammar parses. The languages write them much alike.
"""

import re
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from functools import cache

from testguard.awareness.constants import number_of, unescaped
from testguard.awareness.pool import words
from testguard.model.regex import Regex


class Word(Enum):
    """These are not booleans, which would equal 0 and 1."""

    TRUE = auto()
    FALSE = auto()
    NOTHING = auto()


Scalar = float | str | Word
Value = Scalar | tuple["Value", ...]
Tokens = Sequence[str]


class Table(tuple[tuple[Value, Value], ...]):
    """The keys and values of a mapping."""


_WORDS = {"true": Word.TRUE, "false": Word.FALSE} | dict.fromkeys(("none", "null", "nil", "undefined"), Word.NOTHING)
_STRING = r"""\"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`[^`\n$]*`"""
_NUMBER = r"\d\w*(?:\.\d\w*)?(?:(?<=[eE])-\d+)?"
_CALLEE = r"(?:new\s+)?\w+(?:(?:\.|::)\w+)*(?:<[\w, <>]{0,60}>)?(?:(?:\[\])+\s*|!)?"
_SPELLED_NUMBERS = Regex(r"[\[(]?-?\d+(\.\d+)?([\])]*[,:| ] ?[\[(]*-?\d+(\.\d+)?)*[\])]*")
_OPENERS, _CLOSERS = ("(", "[", "{"), (")", "]", "}")
_MAX_DEPTH = 8


@cache
def _token() -> re.Pattern[str]:
    """An opening bracket is one token with what it calls or indexes."""
    ignored = rf"(?:#\s|//\s).*|&|\.{words().conversions}\(\)|\bas const\b|\b[rbu](?=[\"'])"
    opener = rf"{words().literal_types}\{{|{_CALLEE}[(\[{{]"
    return re.compile(rf"{ignored}|({_STRING}|{_NUMBER}|{opener}|\w+(?:\.\w+)*|[=!<>]=+|[-=]>|\S)")


def tokens_of(code: str) -> list[str]:
    return list(filter(None, _token().findall(code)))


def literal(code: str) -> Value | None:
    return value_of(tokens_of(code))


def value_of(tokens: Tokens, depth: int = 0) -> Value | None:
    """The value of these tokens, if together they are one literal."""
    if len(tokens) == 1:
        return _scalar(tokens[0])
    if len(tokens) == 2 and tokens[0] == "-":
        number = _scalar(tokens[1])
        return -number if isinstance(number, float) else None
    if tokens and depth < _MAX_DEPTH and _opens_literal(tokens[0]) and end_of(tokens, 0) == len(tokens):
        return _collection(tokens[0], split(tokens[1:-1], ","), depth + 1)
    return None


def values_in(tokens: Tokens) -> Iterator[Value]:
    """Find the outermost literals."""
    start = 0
    while start < len(tokens):
        end = end_of(tokens, start) if _opens_literal(tokens[start]) else start + 1 + (tokens[start] == "-")
        value = value_of(tokens[start:end])
        if value is not None:
            yield value
        start = start + 1 if value is None else end


def end_of(tokens: Tokens, start: int) -> int:
    """The position after the bracket that closes the one at `start`."""
    depth = 0
    for position in range(start, len(tokens)):
        depth += nesting(tokens[position])
        if depth <= 0:
            return position + 1
    return len(tokens) + 1


def nesting(token: str) -> int:
    return token.endswith(_OPENERS) - (token in _CLOSERS)


def split(tokens: Tokens, *separators: str) -> list[list[str]]:
    """Split at the separators that are outside all brackets."""
    pieces: list[list[str]] = [[]]
    depth = 0
    for token in tokens:
        depth += nesting(token)
        if depth == 0 and token in separators:
            pieces.append([])
        else:
            pieces[-1].append(token)
    return pieces


def leaves(value: Value) -> tuple[Scalar, ...]:
    """Flatten a value, so that `[1, 2]`, `(1, 2)` and `"1,2"` are the same key."""
    if isinstance(value, tuple):
        return tuple(leaf for item in value for leaf in leaves(item))
    if isinstance(value, str) and _SPELLED_NUMBERS.fullmatch(value):
        return tuple(map(float, re.findall(r"-?[\d.]+", value)))
    return (value,)


def _scalar(token: str) -> Scalar | None:
    if len(token) > 1 and token[0] in "\"'`":
        return unescaped(token[1:-1])
    if token[0].isdigit():
        # Whoever writes another base means bits or a code, and not a test's input.
        return None if re.match("0[xXbBoO]", token) else number_of(token)
    return _WORDS.get(token.lower())


def _opens_literal(token: str) -> bool:
    return token in _OPENERS or bool(re.fullmatch(rf"({words().containers}|{words().mappings})\s*[(\[{{]", token))


def _collection(opener: str, pieces: list[list[str]], depth: int) -> Value | None:
    entries = [split(piece, ":") for piece in pieces if piece and piece[1:2] != ["="]]
    if entries and all(len(entry) == 2 for entry in entries):
        return _table([side for key, item in entries for side in (_key(key, depth), value_of(item, depth))])
    items = [value_of(entry[0], depth) if len(entry) == 1 else None for entry in entries]
    known = tuple(item for item in items if item is not None)
    if len(known) < len(items):
        return None
    is_wrapper = opener.endswith("(") and len(pieces) == len(known) == 1
    inner = known[0] if is_wrapper else known
    if not re.match(words().mappings, opener) or not isinstance(inner, tuple) or isinstance(inner, Table):
        return inner
    is_paired = all(isinstance(item, tuple) and len(item) == 2 for item in inner)
    return _table([side for item in inner if isinstance(item, tuple) for side in item] if is_paired else inner)


def _key(tokens: Tokens, depth: int) -> Value | None:
    value = value_of(tokens, depth)
    return tokens[0] if value is None and len(tokens) == 1 else value


def _table(in_turn: Sequence[Value | None]) -> Table | None:
    known = [value for value in in_turn if value is not None]
    return Table(zip(known[::2], known[1::2], strict=False)) if len(known) == len(in_turn) else None
