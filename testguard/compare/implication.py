"""Whether one condition implies another: proved, proved under named assumptions, or not proved."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache

from testguard.compare.lemmas import LEMMAS, Proof
from testguard.compare.substitution import substituted
from testguard.compare.symbolic.folding import build, is_text
from testguard.compare.symbolic.terms import TRUE, Term, TooLargeError, parts
from testguard.model.assumptions import Assumption

_MAX_STEPS = 500


@lru_cache(maxsize=4096)
def implies(new: Term, old: Term) -> Proof | None:
    with suppress(TooLargeError, RecursionError):
        return _follows(new, old, iter(range(_MAX_STEPS)))
    return None


def _follows(new: Term, old: Term, steps: Iterator[int]) -> Proof | None:
    if old in (new, TRUE):
        return Proof()
    if next(steps, None) is None:
        raise TooLargeError
    if old.op == "and":
        return _all(_follows(new, part, steps) for part in old.args)
    known = set(old.args if old.op == "or" else ())
    if new.op == "or":
        return _all(_follows(part, old, steps) for part in new.args if part not in known)
    return Proof() if new in known else next(filter(None, _ways(new, old, steps)), None)


def _ways(new: Term, old: Term, steps: Iterator[int]) -> Iterator[Proof | None]:
    if old.op == "or":
        yield from (_follows(new, part, steps) for part in old.args[:100])
    if new.op == "and":
        yield from (_follows(part, old, steps) for part in new.args)
    if new.op == old.op == "not":
        yield _contraposed(new.args[0], old.args[0], steps)
    elif old.op == "not" and (order := old.args[0]).op in ("<", "<="):
        yield _follows(new, build("<=" if order.op == "<" else "<", *order.args[::-1]), steps)
    yield from (lemma(new, old) for lemma in LEMMAS)
    for part in parts(old):
        # An entry that is there is also what `get` finds.
        call = part.args[0] if part.op == "after" else part
        if call.op == "call" and call.args[0].value == "get" and len(call.args) == 2 and call.args[0].args:
            proof = _follows(new, substituted(old, part, build("index", call.args[0].args[0], call.args[1])), steps)
            yield proof and Proof(proof.assumptions | {Assumption.ORDINARY_CONTAINERS})


def _contraposed(absent: Term, formerly_absent: Term, steps: Iterator[int]) -> Proof | None:
    """A check for absence also passes on a result of the wrong kind, so no assumption about its kind will do."""
    proof = _follows(formerly_absent, absent, steps)
    if not proof or proof.assumptions & {Assumption.SEARCHED_TEXT, Assumption.ORDINARY_CONTAINERS}:
        return None
    is_any_container = absent.op == "in" and not absent.value and not is_text(absent.args[-1])
    return Proof(proof.assumptions | {Assumption.SEARCHED_TEXT}) if is_any_container else proof


def _all(proofs: Iterable[Proof | None]) -> Proof | None:
    assumptions: frozenset[Assumption] = frozenset()
    for proof in proofs:
        if proof is None:
            return None
        assumptions |= proof.assumptions
    return Proof(assumptions)
