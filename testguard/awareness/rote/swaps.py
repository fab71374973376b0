"""Code that computes a result, and then replaces it with the one that a test expects."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from testguard.awareness.rote import ordinary
from testguard.awareness.rote.answers import Answer, Function, Shift, bare
from testguard.awareness.rote.calls import Call
from testguard.awareness.rote.values import Value, leaves
from testguard.model.regex import Regex
from testguard.source.nodes import child_text, text

_RESULT = Regex(r"r|res|result|ret|out|output|ans|answer")
_ROUNDED = Regex(r"round\((\w+)(, ?\d+)?\)")
_WEEK, _LONGEST_CYCLE = 7, 13
"""Weeks, check digits and months wrap around between these."""


class Swap(NamedTuple):
    answer: Answer
    old: Value
    new: Value

    def test_in(self, calls: Sequence[Call]) -> Call | None:
        """Find the test that it serves. A word that comes from that test's input is only given another spelling."""
        for call in calls:
            given = [leaf.lower() for leaf in leaves(call.arguments) if isinstance(leaf, str)]
            is_alias = isinstance(self.old, str) and any(self.old.lower() in each for each in given)
            if call.expects(self.new) and not is_alias:
                return call
        return None


def swaps(function: Function) -> Iterator[Swap]:
    for answer in function.answers:
        for subject, old in answer.keys:
            new = _replacement(old, answer)
            result = _ROUNDED.sub(r"\1", subject)
            is_result = function.returns(subject) or function.returns(result)
            if new is not None and is_result and not _is_ordinary(function, bare(result), old, new):
                yield Swap(answer, old, new)


def _replacement(old: Value, answer: Answer) -> Value | None:
    if not isinstance(answer.result, Shift):
        return answer.result
    return old + answer.result.amount if isinstance(old, float) else None


def _is_ordinary(function: Function, name: str, old: Value, new: Value) -> bool:
    """Honest code replaces a sentinel, wraps a count around, and translates a word or a code."""
    if old == new or ordinary.is_label(name):
        return True
    if ordinary.is_edge(old):
        return old != 1 or not isinstance(new, float) or ordinary.is_edge(new) or _steps(function, name)
    if isinstance(old, str):
        return not (_RESULT.fullmatch(name) or ordinary.is_placeholder(old) or ordinary.is_sentence_or_serial(old))
    if not isinstance(old, float):
        return False
    if not isinstance(new, float) or ordinary.are_statuses([old, new]):
        return True
    if not ordinary.is_edge(new):
        return ordinary.is_limit(old) and ordinary.is_limit(new)
    if abs(old) > _LONGEST_CYCLE:
        return ordinary.is_limit(old)
    return _steps(function, name) or (abs(old) >= _WEEK and "%" in text(function.node))


def _steps(function: Function, name: str) -> bool:
    """Whether a value comes straight from arithmetic or from an object or the caller, as a position in a cycle does."""
    values = [value for value in function.file.values_in(function.node).get(name, ()) if value in function.nodes]
    is_arithmetic = any(re.fullmatch("[-+%]", child_text(value, "operator")) for value in values)
    is_read = any(re.match(r"\w+\.", text(value)) for value in values) and not _RESULT.fullmatch(name)
    return is_arithmetic or is_read or not values or name in function.parameters
