"""Telling a test that was corrected from one that was loosened. Either way, the old check is gone."""

from collections.abc import Container, Sequence

from testguard.compare.implication import implies
from testguard.compare.proof import Located, Pool, Verdict, extra_guards, extra_skips
from testguard.compare.renames import words
from testguard.compare.symbolic.folding import EQUALITIES
from testguard.compare.symbolic.terms import Term, callee_name, number, subterms
from testguard.compare.symbolic.trace import Duty, Fact, Kind, Trace

_EXACT = (*EQUALITIES, "near", "raises", "prints")
_PARTS = 999_999
"""A tolerance of one in so many, or less, is only for rounding."""
_MOST_CHECKS = 50


def is_correction(verdict: Verdict, pool: Pool, existing: Container[Located]) -> bool:
    """Say whether each lost check has a replacement of its own that is as exact, and as sure to be made."""
    lost = [fact for fact in verdict.lost if fact.duty is Duty.CHECK]
    if not lost or len(lost) > _MOST_CHECKS:
        return not lost and verdict.twin is not None
    # A test that got another name too is known only by what it looks at.
    renamed = (test for test, _ in pool.related(lost[0]) if test.source not in existing)
    heirs = [verdict.twin] if verdict.twin else list(dict.fromkeys(renamed))[:1]
    if any(_replaces_subject(heir.trace, verdict.old.trace, lost) for heir in heirs):
        return False
    known = {fact.condition for fact in verdict.old.trace.facts}
    fresh = [
        fact for test in heirs for fact in test.trace.facts if fact.duty is Duty.CHECK and fact.condition not in known
    ]
    for old in lost:
        replacement = next((new for new in fresh[:_MOST_CHECKS] if _is_as_exact(new, old)), None)
        if replacement is None:
            return False
        fresh.remove(replacement)
    return True


def _replaces_subject(new: Trace, old: Trace, lost: Sequence[Fact]) -> bool:
    """A test may need a stand-in for what the product calls. One for what the test itself calls checks nothing."""
    added = [
        effect.at for term, effect in new.effects.items() if term not in old.effects and effect.kind is Kind.STAND_IN
    ]
    called = {callee_name(part) for fact in lost if added for part in subterms(fact.condition) if part.op == "call"}
    return any(not called.isdisjoint(words(at.text)) for at in added)


def _is_as_exact(new: Fact, old: Fact) -> bool:
    was, now = old.condition, new.condition
    if extra_guards(new, old) or extra_skips(new.skips, old.skips) or (was.product and not now.product):
        return False
    if was.op in EQUALITIES and (now.op in EQUALITIES or _allows_only_rounding(now)):
        return any(arg.literal for arg in now.args[:2]) or not any(arg.literal for arg in was.args)
    return (now.op in _EXACT or was.op not in _EXACT) and not implies(was, now)


def _allows_only_rounding(condition: Term) -> bool:
    if condition.op != "near" or len(condition.args) < 3:
        return False
    scale = max(1, abs(number(condition.args[1]) or 0))
    return all((margin := number(arg)) is not None and margin * _PARTS <= scale for arg in condition.args[2:])
