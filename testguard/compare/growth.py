"""Finds the old checks that are still made, though their set-up or input has grown or has followed the product.

This proves nothing. It only tells the edits that an experiment may settle from those that a reviewer must see. The way
from the product's answer to the verdict must stay as it was. Only what goes into the product may have more to it.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from testguard.compare.embedding import Embedding
from testguard.compare.implication import implies
from testguard.compare.proof import Traced, Verdict, extra_guards, extra_skips
from testguard.compare.renames import words
from testguard.compare.substitution import substituted
from testguard.compare.symbolic.folding import EQUALITIES, entries
from testguard.compare.symbolic.program import Program
from testguard.compare.symbolic.terms import CONTAINERS, FALSE, TYPE, Term, TooLargeError, callee_name, parts
from testguard.compare.symbolic.trace import JUDGES, Duty, Fact, Trace
from testguard.source.shape import Class

_MAX_CANDIDATES, _MAX_STRICTER = 100, 5


def with_growth(verdict: Verdict, heirs: Sequence[Traced], following: Callable[[], Program]) -> Verdict:
    lost, grown, used = list(verdict.lost), [], dict.fromkeys(verdict.successors)
    for heir in heirs:
        growth = _Growth(verdict.old.trace, heir.trace, following)
        with suppress(TooLargeError, RecursionError):
            found = {fact for fact in lost if fact.condition != FALSE and growth.keeps(fact)}
            grown += [fact for fact in lost if fact in found or growth.is_replaced(fact)]
            lost = [fact for fact in lost if fact not in found and not growth.is_replaced(fact)]
            used |= {heir: None} if found else {}
    return replace(verdict, lost=lost, grown=grown, successors=list(used))


class _Growth:
    def __init__(self, old: Trace, new: Trace, following: Callable[[], Program]) -> None:
        self._old, self._new, self._following = old, new, following
        self._terms = Embedding(old, new, following)
        self._free = list(new.facts)
        self._conditions = {fact.condition for fact in old.facts}

    def keeps(self, old: Fact) -> bool:
        # A fact that the old test has too, or that stands for another of its facts, is no successor of this one.
        free = (new for new in self._free if new.condition == old.condition or new.condition not in self._conditions)
        alike = [new for new in free if (new.condition.op == "runs") == (old.condition.op == "runs")]
        own = words(old.at.text)
        for rank, new in enumerate(sorted(alike, key=lambda new: len(own ^ words(new.at.text)))[:_MAX_CANDIDATES]):
            is_same = new.repeat >= old.repeat and self._terms.grows(old.condition, new.condition, _is_plain_step(old))
            if (
                (is_same or (rank < _MAX_STRICTER and not old.repeat and self._is_stricter(new, old)))
                and self._is_as_sure(new, old)
                and self._expects_the_same(new, old)
            ):
                if is_same and new.duty is old.duty and new.condition != old.condition:
                    self._free.remove(new)
                return True
        return False

    def is_replaced(self, old: Fact) -> bool:
        about = [part.bare for part in parts(old.condition) if part.op in ("call", "after")]
        return bool(about) and self._terms.replaced.issuperset(about)

    def _is_stricter(self, new: Fact, old: Fact) -> bool:
        condition, results = old.condition, [part for part in parts(new.condition) if part.op in ("call", "after")]
        for part in (part for part in parts(old.condition) if part.op in ("call", "after") and part not in results):
            condition = substituted(
                condition, part, next((each for each in results if self._terms.grows(part, each)), part)
            )
        return new.duty is Duty.CHECK and condition != new.condition and bool(implies(new.condition, condition))

    def _is_as_sure(self, new: Fact, old: Fact) -> bool:
        has_guards = all(
            any(self._terms.grows(held, guard, True) for held in old.guards) for guard in extra_guards(new, old)
        )
        skips = (skip.condition for skip in extra_skips(new.skips, old.skips))
        has_skips = all(any(self._terms.grows(known.condition, skip) for known in old.skips) for skip in skips)
        return has_guards and has_skips and all(self._is_made(call, new.time) for call in (*old.needs, *old.steps))

    def _expects_the_same(self, new: Fact, old: Fact) -> bool:
        """An expected object may gain only a field that the product gains, or what the input gains too."""
        was, now = (self._made(fact.condition, trace) for fact, trace in ((old, self._old), (new, self._new)))
        if not was or not now or was == now or (was, now) in self._terms.inputs:
            return True
        if was.op in CONTAINERS:
            return self._gains_only_new_fields(was, now)
        before, after = self._following().signatures(self._new.defined.get(now))
        return len(after) > len(before)

    def _gains_only_new_fields(self, was: Term, now: Term) -> bool:
        if was == now or (was, now) in self._terms.inputs:
            return True
        if was.op not in CONTAINERS:
            return was.op != "const"
        if was.op != "record" or now.op != "record":
            return len(was.args) == len(now.args) and all(map(self._gains_only_new_fields, was.args, now.args))
        before, fresh = entries(was), self._following().renames.fresh
        return all(
            self._gains_only_new_fields(before[key], value) if key in before else key.value in fresh
            for key, value in entries(now).items()
        )

    def _made(self, condition: Term, trace: Trace) -> Term | None:
        sides = [side.bare for side in condition.args] if condition.op in EQUALITIES else []
        made = [
            side
            for side in sides
            if _holds_struct(side) or isinstance(getattr(trace.defined.get(side), "node", None), Class)
        ]
        return made[0] if len(made) == 1 else None

    def _is_made(self, call: Term, time: int) -> bool:
        if call in self._new.calls:
            return self._new.calls[call] < time
        return any(made < time and self._terms.grows(call, other, True) for other, made in self._new.calls.items())


def _holds_struct(term: Term) -> bool:
    return term.op in CONTAINERS and any(TYPE in part.args for part in parts(term))


def _is_plain_step(fact: Fact) -> bool:
    """Nothing that it computes goes into a verdict."""
    call = fact.condition.args[0].bare if fact.condition.op == "runs" else None
    return call is not None and call.op == "call" and not call.args[0].product and not JUDGES.search(callee_name(call))
