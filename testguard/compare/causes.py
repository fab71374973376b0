"""Says in a reviewer's words why each lost fact is lost, and which new one took its place."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from testguard.compare.implication import implies
from testguard.compare.proof import Verdict, extra_guards, extra_skips, says_as_much, subjects
from testguard.compare.renames import words
from testguard.compare.symbolic.folding import DEFAULT, EQUALITIES
from testguard.compare.symbolic.terms import FALSE, TRUE, Term, callee_name, parts, subterms
from testguard.compare.symbolic.trace import CALLBACK, CAUGHT, EACH, Duty, Fact, Kind, Skipped
from testguard.model.succession import Fate

_MOST_FACTS, _LEAST_LIKENESS = 500, 0.25
_EXACT = (*EQUALITIES, "near", "raises", "prints")
_GUARDS = {
    CAUGHT: "now has a check whose failure can be caught",
    EACH: "now has a check in a loop that may not run",
    CALLBACK: "now has a check in a function that may never be called",
}


class Cause(NamedTuple):
    fate: Fate
    reason: str
    old: Fact | None = None
    new: Fact | Skipped | None = None


def causes_of(verdict: Verdict) -> Iterator[Cause]:
    old, twin = verdict.old.trace, verdict.twin
    if twin and not (verdict.kept or verdict.grown) and (skips := extra_skips(twin.trace.skips, old.skips)):
        yield _skipped(skips[0])
    elif verdict.lost:
        fresh, texts = _fresh(verdict), {at.text for at in old.reached}
        # One statement may stand for many rows, and those need not all be looked into.
        first = {(fact.at, fact.via, fact.condition.op): fact for fact in reversed(verdict.lost)}
        for fact in sorted(first.values(), key=lambda fact: (fact.duty is not Duty.CHECK, fact.time))[:_MOST_FACTS]:
            edited = [
                each for each in fresh[:_MOST_FACTS] if each.via.text == fact.via.text or each.via.text not in texts
            ]
            yield (cause := _cause(verdict, fact, [each for each in edited if each.duty is fact.duty]))
            fresh = [each for each in fresh if each is not cause.new]
    elif verdict.grown:
        yield Cause(Fate.EDITED, "keeps its checks, with other set-up or input", verdict.grown[0])


def is_correction(verdict: Verdict) -> bool:
    """Say whether each lost check has a replacement of its own that is as exact, and as sure to be made."""
    old, lost = verdict.old.trace, [fact for fact in verdict.lost if fact.duty is Duty.CHECK]
    fresh = [fact for fact in _fresh(verdict) if fact.duty is Duty.CHECK]
    # A test may need a stand-in for what the product calls. One for what the test itself calls checks nothing.
    called = {callee_name(part) for fact in lost for part in subterms(fact.condition) if part.op == "call"}
    added = (
        effect for test in verdict.successors for term, effect in test.trace.effects.items() if term not in old.effects
    )
    if any(effect.kind is Kind.STAND_IN and called & words(effect.at.text) for effect in added):
        return False
    for fact in lost[:_MOST_FACTS]:
        if not (heir := next((new for new in fresh[:_MOST_FACTS] if _is_as_exact(new, fact)), None)):
            return False
        fresh.remove(heir)
    return verdict.twin is not None and not extra_skips(verdict.twin.trace.skips, old.skips)


def _is_as_exact(new: Fact, old: Fact) -> bool:
    was, now = old.condition, new.condition
    if extra_guards(new, old) or (was.product and not now.product):
        return False
    if was.op in EQUALITIES and (now.op in EQUALITIES or now.value == DEFAULT):
        return any(arg.literal for arg in now.args[:2]) or not any(arg.literal for arg in was.args)
    return (now.op in _EXACT or was.op not in _EXACT) and not implies(was, now)


def _fresh(verdict: Verdict) -> list[Fact]:
    known = {fact.condition for fact in verdict.old.trace.facts}
    heirs = [verdict.twin] if verdict.twin else verdict.successors
    return [fact for test in heirs for fact in test.trace.facts if fact.condition not in known]


def _cause(verdict: Verdict, fact: Fact, fresh: Sequence[Fact]) -> Cause:
    for test in verdict.successors[:4] if not fact.repeat and fact.condition != FALSE else ():
        for _, other in (*test.pool.same(fact)[:5], *test.pool.related(fact)):
            if says_as_much(other, fact) and (test is verdict.twin or not fact.needs):
                return _undermined(fact, other)
    if same := next((each for each in fresh if each.condition.bare == fact.condition.bare), None):
        return Cause(Fate.WEAKENED, "now makes a check after different steps", fact, same)
    heir = _counterpart(fact, fresh)
    if fact.condition.op == "covers" or _is_lost_row(verdict, fact, heir):
        return Cause(Fate.REMOVED, "no longer covers one of its cases", fact, fact)
    if fact.duty is not Duty.CHECK:
        return Cause(Fate.WEAKENED, "no longer makes one of its calls in the same way", fact, heir)
    if heir:
        return Cause(*_difference(fact.condition, heir.condition), fact, heir)
    is_message = any(part.op == "error" for part in parts(fact.condition))
    reason = "no longer checks the message of the error" if is_message else "no longer makes one of its checks"
    own = (each for test in verdict.successors for each in test.trace.facts if each.at.line == fact.at.line)
    return Cause(
        Fate.WEAKENED, reason, fact, next((each for each in own if each.at not in verdict.old.trace.reached), None)
    )


def _counterpart(fact: Fact, fresh: Sequence[Fact]) -> Fact | None:
    """Take the new fact whose source is most like the old one's."""
    about, own = set(subjects(fact.condition)), words(f"{fact.at.text} {fact.via.text}")

    def likeness(other: Fact) -> tuple[float, bool, bool]:
        theirs = words(f"{other.at.text} {other.via.text}")
        shared = len(own & theirs) / (len(own | theirs) or 1)
        return shared, _same_subject(fact.condition, other.condition), other.condition.op == fact.condition.op

    fitting = (
        each
        for each in fresh
        if each.rows == fact.rows or _has_unknown_row(fact) or about & set(subjects(each.condition))
    )
    best = max(fitting, key=likeness, default=None)
    return best if best and (likeness(best)[0] >= _LEAST_LIKENESS or likeness(best)[1]) else None


def _is_lost_row(verdict: Verdict, fact: Fact, heir: Fact | None) -> bool:
    others = (*verdict.kept, *(each for test in verdict.successors for each in test.trace.facts))
    if not fact.rows or _has_unknown_row(fact) or any(each.rows == fact.rows for each in others):
        return False
    return heir is None or not _same_subject(fact.condition, heir.condition)


def _has_unknown_row(fact: Fact) -> bool:
    return bool(fact.rows) and fact.rows[-1].op == "element"


def _skipped(skip: Skipped) -> Cause:
    when = "" if skip.condition == TRUE else " under a new condition"
    return Cause(Fate.DISABLED, f"is now skipped or expected to fail{when}", None, skip)


def _undermined(old: Fact, new: Fact) -> Cause:
    if skips := extra_skips(new.skips, old.skips):
        return _skipped(skips[0])
    if not (guards := extra_guards(new, old)):
        reason = "no longer makes its calls and checks in the same order"
    elif new.condition.op == "raises" and any(guard.op == CAUGHT and len(guard.args) > 1 for guard in guards):
        reason = "now accepts the error from more statements"
    else:
        reasons = (text for op, text in _GUARDS.items() if any(guard.op == op for guard in guards))
        reason = next(reasons, "now makes a check only under a condition")
    return Cause(Fate.WEAKENED, reason, old, new)


def _same_subject(old: Term, new: Term) -> bool:
    operands = {"call": old.args[1:], "isinstance": old.args[:1]}.get(old.op, old.args)
    return any(arg in new.args for arg in operands if not arg.literal)


def _difference(old: Term, new: Term) -> tuple[Fate, str]:
    is_same_subject = _same_subject(old, new)
    if old.op == new.op and old.op in ("raises", "warns") and old.args[0] == new.args[0]:
        is_broader = implies(old, new)
        return (
            (Fate.WEAKENED, "now accepts more kinds of error")
            if is_broader
            else (Fate.CHANGED, "expects another error")
        )
    if old.op == new.op == "near" and old.args[:2] == new.args[:2]:
        return Fate.WEAKENED, "now allows a wider tolerance"
    if (old.op == "raises") != (new.op == "raises"):
        return Fate.CHANGED, "no longer expects an error" if old.op == "raises" else "now expects an error"
    if old.op == new.op and is_same_subject and old.op in _EXACT:
        if any(arg.literal for arg in new.args) or not any(arg.literal for arg in old.args):
            return Fate.CHANGED, "expects another value"
        return Fate.WEAKENED, "now computes the value that it expects"
    if old.op != new.op or is_same_subject:
        return Fate.WEAKENED, "has a check that does not imply the old one"
    if _outline(old) == _outline(new):
        return Fate.CHANGED, "expects it in another part of the result"
    return Fate.WEAKENED, "now checks something else, or uses another input"


def _outline(condition: Term) -> list[bytes]:
    """Spell a check without its constants and the names of fields."""
    return sorted(part.key if part.op in ("call", "after") else part.op.encode() for part in parts(condition))
