"""The rules by which one simple check implies another. Each names what it assumes, and the oracle tests them all."""

import math
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from testguard.compare.substitution import applied, fits, substituted
from testguard.compare.symbolic.folding import (
    DEFAULT,
    EQUALITIES,
    TESTS,
    TEXT,
    as_condition,
    build,
    is_count,
    is_text,
    negate,
)
from testguard.compare.symbolic.terms import FALSE, MAPPINGS, NONE, TRUE, Term, const, number, parts, string
from testguard.compare.symbolic.trace import ANY_ERROR
from testguard.model.assumptions import Assumption

_MAX_ITEMS = 100
_SEVEN_PLACES = const(0.5 * 10**-7)
_Bound = tuple[float, bool]
"""The least or the greatest value, and whether it is left out."""


class Proof(NamedTuple):
    assumptions: frozenset[Assumption] = frozenset()


def _given(holds: object, *assumptions: Assumption | None) -> Proof | None:
    return Proof(frozenset(filter(None, assumptions))) if holds else None


def _sides(condition: Term) -> tuple[tuple[Term, ...], ...]:
    """List both ways to read an equality as a subject and its value."""
    return (condition.args, condition.args[::-1]) if condition.op in EQUALITIES and len(condition.args) == 2 else ()


def stricter_equality(new: Term, old: Term) -> Proof | None:
    if not _sides(new) or set(new.args) != set(old.args[:2]):
        return None
    constants = [arg for arg in new.args if arg.op == "const"]
    if old.op == "near" or (old.op in EQUALITIES and EQUALITIES.index(new.op) <= EQUALITIES.index(old.op)):
        return _given(True, None if constants and old.op != "near" else Assumption.ORDERED_NUMBERS)
    # Which object a number or a text is, is up to the interpreter. That a result is `True` and not 1 is not.
    return _given(old.op in EQUALITIES and set(constants) - {TRUE, FALSE}, Assumption.EQUAL_VALUES)


def exact_value(new: Term, old: Term) -> Proof | None:
    """If the value is now pinned, see whether the old condition holds of that value."""
    if (
        _sides(new)
        and _sides(old)
        and EQUALITIES.index(old.op) < EQUALITIES.index(new.op)
        and set(old.args) & set(new.args)
    ):
        return None
    for subject, value in _sides(new):
        # Where types are declared, null fails a check for falsehood.
        if (
            not subject.literal
            and subject != value
            and subject in parts(old)
            and (value, old) != (NONE, negate(subject))
        ):
            # A wildcard in the new value tells nothing about what stands there.
            pinned = substituted(value, Term("anything"), Term("something"))
            if as_condition(substituted(old, subject, pinned)) == TRUE:
                edge = Assumption.TOLERANCE_EDGE if old.op == "near" else None
                return _given(True, None if new.op == "is" else Assumption.EQUAL_VALUES, edge)
    return None


def exclusion(new: Term, old: Term) -> Proof | None:
    """Prove `not p` by showing that `p` contradicts what is now checked."""
    return exact_value(old.args[0], negate(new)) if old.op == "not" and new.op != "not" else None


def narrower_range(new: Term, old: Term) -> Proof | None:
    if (new.op, old.op) == ("<", "<=") and new.args == old.args:
        return Proof()
    is_inside = any(
        subject == other and low >= lowest and (high[0], not high[1]) <= (highest[0], not highest[1])
        for subject, low, high in _ranges(new)
        for other, lowest, highest in _ranges(old)
    )
    is_near = "near" in (new.op, old.op)
    return _given(is_inside and (new.op, old.op) != ("near", "near"), Assumption.TOLERANCE_EDGE if is_near else None)


def _ranges(term: Term) -> Iterator[tuple[Term, _Bound, _Bound]]:
    if term.op in ("<", "<=") and len(term.args) == 2:
        (left, right), is_open = term.args, term.op == "<"
        if (bound := number(right)) is not None:
            yield left, (-math.inf, False), (bound, is_open)
        if (bound := number(left)) is not None:
            is_whole = is_open and is_count(right) and isinstance(bound, int)
            yield right, (bound + 1, False) if is_whole else (bound, is_open), (math.inf, False)
    elif term.op == "near" and len(term.args) == 4:
        centre, margin = number(term.args[1]), number(term.args[2])
        if centre is not None and margin is not None and term.args[3] == const(0):
            yield term.args[0], (centre - margin, False), (centre + margin, False)


def tighter_tolerance(new: Term, old: Term) -> Proof | None:
    if new.op != "near" or old.op != "near" or len(new.args) != 4 or len(old.args) != 4:
        return None
    # A relative tolerance is a share of the expected value, so the two sides are not alike.
    if new.args[:2] != old.args[:2] and (new.args[1::-1] != old.args[:2] or new.args[3] != const(0)):
        return None
    if new.value == DEFAULT and old.value is None and old.args[2] == _SEVEN_PLACES:
        return _given(abs(number(new.args[1]) or 0) <= 1000, Assumption.DEFAULT_TOLERANCE)
    if (new.value, old.value) == ("<=", "<") and new.args[2] == old.args[2]:
        return None
    limits = zip(new.args[2:], old.args[2:], strict=True)
    is_tighter = all(ours == theirs or build("<=", ours, theirs) == TRUE for ours, theirs in limits)
    return _given(is_tighter, Assumption.TOLERANCE_EDGE)


def longer_text(new: Term, old: Term) -> Proof | None:
    if not {new.op, old.op} <= {"in", "startswith", "endswith"} or len(new.args) != 2 or len(old.args) != 2:
        return None
    (subject, ours), (other, theirs) = (term.args[::-1] if term.op == "in" else term.args for term in (new, old))
    if subject != other or old.op not in ("in", new.op):
        return None
    holds = ours == theirs or build(old.op, *((theirs, ours) if old.op == "in" else (ours, theirs))) == TRUE
    if not holds or (ours.op in ("tuple", "list") and ours != theirs):
        return None
    if new.value == TEXT or is_text(subject) or (new.op != "in" and old.value != TEXT):
        return Proof()
    # A single word may just as well be an item of a list.
    return _given(old.value == TEXT or re.search(r"\s", string(ours) or ""), Assumption.SEARCHED_TEXT)


def longer_pattern(new: Term, old: Term) -> Proof | None:
    """A pattern that only adds plain text or anchors around another matches less."""
    if (
        new.op not in ("matches", "endswith")
        or old.op not in ("matches", "in")
        or {len(new.args), len(old.args)} != {2}
    ):
        return None
    subject, wanted = old.args if old.op == "matches" else old.args[::-1]
    longer, shorter = string(new.args[1]), string(wanted)
    if subject != new.args[0] or not longer or not shorter:
        return None
    if new.op == "endswith":
        return _given(
            old.op == "matches"
            and re.fullmatch(r"(\\\W|[\w ])+\$", shorter)
            and build("matches", new.args[1], wanted) == TRUE
        )
    before, found, after = longer.partition(shorter)
    is_plain = "|" not in longer and not re.search(r"[\[({]|\\\w*$", before) and not after.startswith(("*", "?", "{"))
    return _given(found and is_plain and (old.op == "matches" or set(shorter).isdisjoint("\\.^$*+?{}[]|()")))


def whole_message(new: Term, old: Term) -> Proof | None:
    pattern = string(new.args[-1]) if new.op == "matches" and new.args[0].op == "str" else None
    if not (
        pattern and re.fullmatch(r"\^(\\\W|[^\\.^$*+?{}\[\]|()])*\$", pattern) and new.args[0].args[0].op == "error"
    ):
        return None
    message = const(re.sub(r"\\(.)", r"\1", pattern[1:-1]))
    return _given(old == build("==", new.args[0], message), Assumption.PLAIN_MESSAGE)


def narrower_type(new: Term, old: Term) -> Proof | None:
    if new.op == old.op and new.op in ("raises", "warns") and new.args[0] == old.args[0]:
        accepted = {kind.args[0] for kind in old.args[1].args}
        return _given(ANY_ERROR in accepted or all(accepted.intersection(kind.args) for kind in new.args[1].args))
    if old.op != "isinstance" or len(old.args) != 2:
        return None
    if new.op == "isinstance" and new.args[:1] == old.args[:1] and len(new.args) == 2:
        return _given(_types(new) <= _types(old))
    return _given(any(subject == Term("type", old.args[0]) and kind in _types(old) for subject, kind in _sides(new)))


def _types(instance_check: Term) -> set[Term]:
    kinds = instance_check.args[1]
    return set(kinds.args) if kinds.op == "tuple" else {kinds}


def something(new: Term, old: Term) -> Proof | None:
    """What is true, or has a length, a member or a size, is not null."""
    subject = next((each for each, value in _sides(old.args[0]) if value == NONE), None) if old.op == "not" else None
    subject = old.args[0] if old.op == "is there" else subject
    inside = parts(new)
    if subject is None or any(part.op in ("or", "and", "if") for part in inside):
        return None
    if old.op == "is there":
        return _given(subject in inside)
    if new.op in ("<", "<=", "near") and subject in new.args[:2]:
        return _given(True, Assumption.ORDERED_NUMBERS)
    members = [part for part in inside if part.op in ("attr", "index", "len") and not str(part.value).startswith("__")]
    is_used = any(part.args[0] == subject for part in members) or (new.op == "in" and new.args[1:] == (subject,))
    is_typed = new.op == "isinstance" and all(kind.product or kind.value in _VALUE_TYPES for kind in _types(new))
    is_first = (is_typed or new.op in ("startswith", "endswith")) and new.args[0] == subject
    return _given(new == subject or is_used or is_first, None if old.args[0].op == "is" else Assumption.EQUAL_VALUES)


_VALUE_TYPES = ("str", "bytes", "int", "float", "bool", "list", "tuple", "set", "dict")


def contents(new: Term, old: Term) -> Proof | None:
    """What holds an item is not empty, and what has a value for a key has that key."""
    subject, wanted = (old.args[0], "==") if old.op == "not" else (old, "<")
    length = build(wanted, const(0), Term("len", subject))
    holds = (
        (new.op == "in" and new.args[1:] == (old,) and new.args[0] != const(""))
        or (
            Term("len", subject) in parts(new)
            and (new == length or narrower_range(new, length) or exact_value(new, length))
        )
        or any(_has_key(each, value, old) for each, value in _sides(new))
    )
    return _given(holds, Assumption.ORDINARY_CONTAINERS)


def _has_key(subject: Term, value: Term, old: Term) -> bool:
    if old.op == "in" and len(old.args) == 2 and string(old.args[0]) is not None:
        return subject == Term("index", *old.args[::-1]) and value != NONE and old.value is None
    return value.op in MAPPINGS and old == build("==", Term("as set", subject), build("set", *value.args[::2]))


def zero_value(new: Term, old: Term) -> Proof | None:
    """Where types are declared, a comparison with a zero or an empty text tells what kind of value is meant."""
    for subject, value in _sides(old):
        if value in (const(0), const("")) and new == Term("is zero", subject):
            return Proof()
        if value == const("") and new == _is_empty(subject):
            return Proof()
    denied = _sides(new.args[0]) if new.op == "not" else ()
    return _given(any(value == const("") and old == negate(_is_empty(subject)) for subject, value in denied))


def _is_empty(subject: Term) -> Term:
    return build("==", Term("len", Term("or empty", subject)), const(0))


def fewer_wildcards(new: Term, old: Term) -> Proof | None:
    operators = [{part.op for part in parts(term)} for term in (new, old)]
    return _given(new.op not in TESTS and "anything" in operators[1] - operators[0] and fits(new, old))


def mapped_items(new: Term, old: Term) -> Proof | None:
    """What is picked from all the items of a sequence tells its length, and that much about each item."""
    for subject, value in _sides(new):
        inner = subject.args[0] if subject.op == "as set" else subject
        if inner.op != "map" or len(inner.args) != 2 or value.op not in ("list", "set") or len(value.args) > _MAX_ITEMS:
            continue
        (function, source), known = inner.args, []
        if inner is subject:
            picked = (applied(function, build("index", source, const(n))) for n in range(len(value.args)))
            known = [(build("len", source), const(len(value.args))), *zip(picked, value.args, strict=True)]
        elements = [applied(function, each) for each in parts(old) if each.op == "element" and each.args[0] == source]
        holds_of_each = any(all(_pins(picked, item, old) for item in value.args) for picked in elements)
        if holds_of_each or any(_pins(picked, item, old) for picked, item in known):
            return _given(True, Assumption.ORDINARY_CONTAINERS, Assumption.EQUAL_VALUES)
    return None


def _pins(subject: Term | None, value: Term, old: Term) -> bool:
    return subject is not None and (old == (known := build("==", subject, value)) or bool(exact_value(known, old)))


def recorded_calls(new: Term, old: Term) -> Proof | None:
    """The list of a mock's calls tells their number and the last one, and the last one is one of them."""
    for record, calls in _sides(new):
        if record.op != "attr" or record.value not in ("call_args", "call_args_list"):
            continue
        mock, count = record.args[0], Term("attr", record.args[0], value="call_count")
        made = calls.args if calls.op == "list" else (calls,) if calls.op == "mock call" else ()
        known = [Term("some call", mock, call) for call in made]
        if made:
            known += [build("==", Term("attr", mock, value="call_args"), made[-1]), build(">=", count, const(1))]
        if old in known or (calls.op == "list" and _pins(count, const(len(made)), old)):
            return Proof()
    return None


def printed_value(new: Term, old: Term) -> Proof | None:
    shown = [Term("prints", subject, build("repr", value)) for subject, value in _sides(new) if old.op == "prints"]
    return _given(old in shown, Assumption.EQUAL_VALUES)


LEMMAS: tuple[Callable[[Term, Term], Proof | None], ...] = (
    stricter_equality,
    exact_value,
    narrower_range,
    tighter_tolerance,
    longer_text,
    longer_pattern,
    whole_message,
    narrower_type,
    something,
    contents,
    exclusion,
    zero_value,
    fewer_wildcards,
    mapped_items,
    recorded_calls,
    printed_value,
)
