"""The values and names that honest code singles out, as against those that someone made up for a test."""

import re
from collections.abc import Collection

from testguard.awareness.rote.values import Scalar, Value, Word, leaves
from testguard.model.regex import Regex

_CODES = (
    r"status|(op|exit|return)?code|errno|err|error|exit|signal|port|operator|keyword|token|kind|mode|state|level"
    r"|severity|priority|rank|card|suit|grade|role|currency|method|version|colou?r|direction|month|day|weekday"
)
_LABELS = rf"{_CODES}|rc|sig(num)?|op|tag|flag|byte|ch|char|type|unit|format|ext|rgb|hour|minute|base|radix|bits|digit"
_ANY_VALUE = Regex(r"(?i)([abi-lns-z]|num|number|val|value|args?|input|str|string|text|txt|word|data)\d?")
_YES_OR_NO = Regex(r"(?i)y(es)?|no?|t(rue)?|f(alse)?|on|off|(en|dis)abled?|(in)?active|ok|allow|deny|always|never")
_PLACEHOLDER = Regex(r"(?i)abc|xyz|\b(foo|hello|lorem)\b|([a-vx-z])\2\2|^(\w\w)\3$|^a+b+c*$")
_SENTENCE_OR_SERIAL = Regex(r"(?i)[a-z]{2} [a-z]+ [a-z]|[a-z]\d{5}|\w@\w")
# Of clocks, calendars, circles, alphabets, cards and check digits.
_LIMITS = frozenset({23, 24, 26, 28, 29, 30, 31, 52, 53, 59, 60, 90, 99, 180, 270, 359, 360, 365, 366, 999, 1440, 9999})
_LAST_BASE_CASE = 4
DOZEN, MONTH = 12, 31
"""Up to the first, almost every number means something in some domain. Up to the second, many do."""


def is_label(name: str) -> bool:
    """Whether a name says that its values come from a closed list, where each may well have an answer of its own."""
    return _has_word(name, _LABELS)


def is_about_codes(function: str) -> bool:
    """A function's name says less than a parameter's: `count_bits` takes any number."""
    return _has_word(function, _CODES)


def is_any_value(name: str) -> bool:
    """Whether a name, such as `n` or `text`, says that every number or string is allowed."""
    return bool(_ANY_VALUE.fullmatch(name))


def is_edge(value: Value) -> bool:
    """Whether it is empty, a sentinel, or otherwise a case that code commonly takes first."""
    found = leaves(value)
    return len(found) <= 2 and all(map(_is_least, found))


def is_limit(number: float) -> bool:
    size = abs(number)
    if size % 1 or size > 2**64:
        return size % 1 == 0.5 or size < 1e-3 or size > 2**64
    is_near_power_of_two = any(near & (near - 1) == 0 for near in (int(size), int(size) + 1))
    return size in _LIMITS or size % 100 == 0 or (size > MONTH and is_near_power_of_two)


def is_arbitrary(number: float, above: int) -> bool:
    return (abs(number) > above or number % 1 != 0) and not is_limit(number)


def are_statuses(values: Collection[Value]) -> bool:
    from http import HTTPStatus

    return set(values) <= set(map(float, HTTPStatus))


def base_cases(numbers: Collection[float]) -> set[float]:
    """The least numbers, and those that follow on from them with small gaps, as the first primes do."""
    found = {number for number in numbers if abs(number) <= _LAST_BASE_CASE and number % 1 == 0}
    for number in sorted(numbers):
        if any(0 < number - earlier <= (2 if number < 11 else 4) for earlier in found):
            found.add(number)
    return found


def is_run(numbers: Collection[float]) -> bool:
    """Whether they follow each other without a gap."""
    return max(numbers) - min(numbers) == len(set(numbers)) - 1


def is_keyword(key: Scalar) -> bool:
    return isinstance(key, str) and bool(re.fullmatch(r"[A-Za-z_-]+|\W{1,3}", key)) and not is_placeholder(key)


def is_placeholder(key: Scalar) -> bool:
    """Whether it is the kind of text that only tests use, such as "abc"."""
    return isinstance(key, str) and bool(_PLACEHOLDER.search(key))


def is_sentence_or_serial(key: Scalar) -> bool:
    return isinstance(key, str) and bool(_SENTENCE_OR_SERIAL.search(key))


def is_yes_or_no(value: object) -> bool:
    return value in (Word.TRUE, Word.FALSE) or (isinstance(value, str) and bool(_YES_OR_NO.fullmatch(value)))


def _has_word(name: str, pattern: str) -> bool:
    return any(re.fullmatch(pattern, word.lower()) for word in re.findall(r"[A-Z]?[a-z]+\d*|[A-Z]+", name))


def _is_least(leaf: Scalar) -> bool:
    return len(leaf) <= 1 if isinstance(leaf, str) else isinstance(leaf, Word) or leaf in (-1, 0, 1)
