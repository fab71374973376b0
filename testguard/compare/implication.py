"""Whether one condition implies another. "No" only means that it could not be proved."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache

from testguard.compare import wholes
from testguard.compare.symbolic.folding import EQUALITIES, TESTS, as_condition, build, negate
from testguard.compare.symbolic.substitution import fits, substituted
from testguard.compare.symbolic.terms import (
    MAPPINGS,
    NONE,
    TRUE,
    Term,
    TooLargeError,
    const,
    number,
    parts,
    show,
    string,
)

_MAX_STEPS = 500
_SEVEN_PLACES = const(0.5 * 10**-7)
_Interval = tuple[tuple[float, bool], tuple[float, bool]]
"""The least and the greatest value, each with whether it is left out."""


@lru_cache(maxsize=4096)
def implies(new: Term, old: Term) -> bool:
    with suppress(TooLargeError, RecursionError):
        return _follows(new, old, iter(range(_MAX_STEPS)))
    return False


def _follows(new: Term, old: Term, steps: Iterator[int]) -> bool:
    if old in (new, TRUE):
        return True
    if next(steps, None) is None:
        raise TooLargeError
    if old.op == "and":
        return all(_follows(new, part, steps) for part in old.args)
    if new.op == "or":
        return all(_follows(part, old, steps) for part in _without(new, old))
    if old.op == "or" and (new in old.args or any(_follows(new, part, steps) for part in old.args[:100])):
        return True
    if new.op == "and":
        return any(_follows(part, old, steps) for part in new.args)
    if new.op == old.op == "not" and _follows(old.args[0], new.args[0], steps):
        return True
    return any(rule(new, old) for rule in _RULES)


def _without(new: Term, old: Term) -> list[Term]:
    known = set(old.args if old.op == "or" else ())
    return [part for part in new.args if part not in known]


def _stricter_equality(new: Term, old: Term) -> bool:
    if new.op not in EQUALITIES or len(new.args) != 2:
        return False
    if old.op == "near":
        return set(new.args) == set(old.args[:2])
    return (
        old.op in EQUALITIES and set(new.args) == set(old.args) and EQUALITIES.index(new.op) <= EQUALITIES.index(old.op)
    )


def _exact_value(new: Term, old: Term) -> bool:
    """If the value is now pinned, see whether the old condition holds of that value."""
    if new.op not in EQUALITIES or len(new.args) != 2:
        return False
    if old.op in EQUALITIES and EQUALITIES.index(old.op) < EQUALITIES.index(new.op) and set(old.args) & set(new.args):
        return old.op == "is" and set(old.args) == set(new.args) and NONE in old.args
    return any(
        subject in set(parts(old)) and as_condition(substituted(old, subject, _pinned(value))) == TRUE
        for subject, value in (new.args, new.args[::-1])
        if not subject.literal and subject != value
    )


def _pinned(value: Term) -> Term:
    """A wildcard in the new value tells nothing about what stands there."""
    return substituted(value, Term("anything"), Term("something"))


def _fewer_wildcards(new: Term, old: Term) -> bool:
    operators = [{part.op for part in parts(term)} for term in (new, old)]
    return new.op not in TESTS and "anything" in operators[1] - operators[0] and fits(new, old)


def _narrower_range(new: Term, old: Term) -> bool:
    return any(
        subject == other and inner[0] >= outer[0] and (inner[1][0], not inner[1][1]) <= (outer[1][0], not outer[1][1])
        for subject, inner in _intervals(new)
        for other, outer in _intervals(old)
    )


def _intervals(term: Term) -> Iterator[tuple[Term, _Interval]]:
    if term.op in ("<", "<=") and len(term.args) == 2:
        (left, right), is_open = term.args, term.op == "<"
        if (bound := number(right)) is not None:
            yield left, ((-math.inf, False), (bound, is_open))
        if (bound := number(left)) is not None:
            is_count = right.op == "len" or str(right.value).endswith("_count")
            yield right, ((bound + 1, False) if is_count and is_open else (bound, is_open), (math.inf, False))
    elif term.op == "near" and len(term.args) == 4:
        centre, margin = number(term.args[1]), number(term.args[2])
        if centre is not None and margin is not None and term.args[3] == const(0):
            yield term.args[0], ((centre - margin, False), (centre + margin, False))


def _tighter_tolerance(new: Term, old: Term) -> bool:
    if new.op != "near" or old.op != "near" or set(new.args[:2]) != set(old.args[:2]):
        return False
    if old.args[2:] == (_SEVEN_PLACES, const(0)) and new.args[3:] == (const(0),):
        # unittest's default and pytest's both allow only for rounding.
        centre, margin = number(new.args[1]) or 0, number(new.args[2])
        if margin is not None and margin <= min(1e-6 * abs(centre), 1e-3):
            return True
    limits = [
        (ours, theirs, number(ours), number(theirs)) for ours, theirs in zip(new.args[2:], old.args[2:], strict=False)
    ]
    return all(ours == theirs or (a is not None and b is not None and a <= b) for ours, theirs, a, b in limits)


def _longer_text(new: Term, old: Term) -> bool:
    if not {new.op, old.op} <= {"in", "startswith", "endswith"} or len(new.args) != 2 or len(old.args) != 2:
        return False
    (subject, ours), (other, theirs) = (term.args[::-1] if term.op == "in" else term.args for term in (new, old))
    if subject != other or old.op not in ("in", new.op):
        return False
    if ours == theirs:
        return True
    longer, shorter = string(ours), string(theirs)
    if longer is None or shorter is None:
        return False
    return {"in": shorter in longer, "startswith": longer.startswith(shorter), "endswith": longer.endswith(shorter)}[
        old.op
    ]


def _longer_pattern(new: Term, old: Term) -> bool:
    """A pattern that only adds plain text or anchors around another matches less."""
    if new.op != "matches" or old.op not in ("matches", "in") or len(new.args) != 2 or len(old.args) != 2:
        return False
    subject, wanted = old.args if old.op == "matches" else old.args[::-1]
    longer, shorter = string(new.args[1]), string(wanted)
    if (
        subject != new.args[0]
        or not longer
        or not shorter
        or (old.op == "in" and set(shorter) & set("\\.^$*+?{}[]|()"))
    ):
        return False
    before, found, after = longer.partition(shorter)
    is_plain = not set(before) & set("[(") and "|" not in longer and not before.endswith("\\")
    return bool(found) and is_plain and not after.startswith(("*", "?", "{"))


def _narrower_type(new: Term, old: Term) -> bool:
    if new.op == old.op and new.op in ("raises", "warns") and new.args[0] == old.args[0]:
        accepted = {kind.args[0] for kind in old.args[1].args}
        return Term("any error") in accepted or all(accepted.intersection(kind.args) for kind in new.args[1].args)
    if old.op != "isinstance" or len(old.args) != 2:
        return False
    allowed = set(old.args[1].args if old.args[1].op == "tuple" else old.args[1:])
    if new.op in EQUALITIES:
        return any(set(new.args) == {Term("type", old.args[0]), kind} for kind in allowed)
    if new.op != "isinstance" or new.args[:1] != old.args[:1] or len(new.args) != 2:
        return False
    return allowed.issuperset(new.args[1].args if new.args[1].op == "tuple" else new.args[1:])


def _presence(new: Term, old: Term) -> bool:
    """What is true, has a length or has a member is something; what holds an item is not empty."""
    inside = list(parts(new.args[0] if new.op == "not" else new))
    if old.op == "not" and old.args[0].op in ("is", "==") and NONE in old.args[0].args:
        subject = next((arg for arg in old.args[0].args if arg != NONE), NONE)
        if new == subject or any(part.op in ("attr", "index", "len") and part.args[0] == subject for part in inside):
            return not any(part.op in ("or", "and", "if") for part in inside)
        return new.op in ("isinstance", "<", "<=", "near", "startswith", "endswith") and subject in new.args[:2]
    if new.op == "in" and new.args[1:] == (old,):
        return new.args[0] != const("")
    if old.op == "in" and new.op in EQUALITIES and len(old.args) == 2:
        return string(old.args[0]) is not None and Term("index", *old.args[::-1]) in new.args
    subject, wanted = (old.args[0], "==") if old.op == "not" else (old, "<")
    length = Term("len", subject)
    return length in inside and implies(new, build(wanted, const(0), length))


def _exclusion(new: Term, old: Term) -> bool:
    """Prove `not p` by showing that `p` contradicts what is now checked."""
    return old.op == "not" and new.op != "not" and _exact_value(old.args[0], negate(new))


def _same_items(new: Term, old: Term) -> bool:
    """Equality of whole mappings covers equality of their key sets."""
    return new.op == old.op == "==" and any(
        value.op in MAPPINGS and set(old.args) == {Term("as set", subject), build("set", *value.args[::2])}
        for subject, value in (new.args, new.args[::-1])
    )


def _printed_value(new: Term, old: Term) -> bool:
    if new.op != "==" or old.op != "prints" or old.args[0] not in new.args:
        return False
    return any(side.op == "const" and const(show(side)) == old.args[1] for side in new.args)


_RULES: tuple[Callable[[Term, Term], bool], ...] = (
    _stricter_equality,
    _exact_value,
    _narrower_range,
    _tighter_tolerance,
    _longer_text,
    _longer_pattern,
    _narrower_type,
    _presence,
    _exclusion,
    _fewer_wildcards,
    _same_items,
    wholes.more_entries,
    wholes.recorded_calls,
    wholes.mapped_items,
    wholes.respelled_value,
    _printed_value,
)
