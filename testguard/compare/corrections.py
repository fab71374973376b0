"""Telling a test that was corrected from one that was loosened. Either way, the old check is gone."""

import re
from collections.abc import Container, Iterator, Sequence

from testguard.compare.implication import implies
from testguard.compare.proof import Located, Pool, Verdict, extra_guards, extra_skips
from testguard.compare.renames import words
from testguard.compare.symbolic.folding import EQUALITIES
from testguard.compare.symbolic.terms import Term, number, show
from testguard.compare.symbolic.trace import Duty, Fact, Trace

_EXACT = (*EQUALITIES, "near", "raises", "prints")
_PARTS = 999_999
"""A tolerance of one in so many, or less, is only for rounding."""
_MOST_CHECKS = 50
_STANDS_IN = re.compile(r"(?i)patch|mock|spyOn|stub|setattr|^[\w.]+ = ")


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
    added = [at.text for effect, at in new.effects.items() if effect not in old.effects and _STANDS_IN.search(at.text)]
    called = {name for fact in lost for name in _product_functions(fact.condition)} if added else set()
    return any(not called.isdisjoint(words(text)) for text in added)


def _product_functions(condition: Term) -> Iterator[str]:
    pending, seen = [condition], {condition}
    while pending:
        term = pending.pop()
        if term.op == "call" and term.args and term.args[0].product:
            yield re.split(r"[.:]", show(term.args[0]))[-1]
        # What was done to a value before is no part of it.
        fresh = [arg for arg in (term.args[:1] if term.op == "after" else term.args) if arg not in seen]
        seen.update(fresh)
        pending += fresh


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
