"""Says in a reviewer's words what became of a test. Nothing here decides whether it is as strong."""

import os.path
import textwrap
from collections.abc import Container, Sequence
from dataclasses import dataclass

from testguard.compare.corrections import is_correction
from testguard.compare.proof import (
    Evidence,
    Located,
    Pool,
    Traced,
    Verdict,
    extra_guards,
    extra_skips,
    says_as_much,
    subjects,
)
from testguard.compare.symbolic.folding import EQUALITIES
from testguard.compare.symbolic.terms import TRUE, Term, show
from testguard.compare.symbolic.trace import CALLBACK, CAUGHT, EACH, Duty, Fact, Skipped
from testguard.model.succession import Fate, Succession
from testguard.source.shape import Span

_MAX_LINES, _MAX_CHARACTERS, _MAX_SPELLING = 12, 1200, 300
_GUARDS = {
    CAUGHT: "now has a check whose failure can be caught",
    EACH: "now has a check in a loop that may not run",
    CALLBACK: "now has a check in a function that may never be called",
}


@dataclass
class _Cause:
    fate: Fate
    reason: str
    before: Span | str | None = None
    after: Span | str | None = None


def explain(verdict: Verdict, pool: Pool, existing: Container[Located], *, follows_rename: bool) -> Succession:
    """`existing` has the candidate's tests that the base has too."""
    old = verdict.old.source.declaration
    new = tuple(test.source.declaration for test in verdict.successors)
    rows_proven = verdict.old.trace.rows_known and all(test.trace.rows_known for test in verdict.successors)
    if (cause := _cause(verdict, pool, existing)) is None:
        return Succession(old, new, Fate.KEPT, follows_rename=follows_rename, rows_proven=rows_proven)
    place = cause.after if isinstance(cause.after, Span) else None
    if place is None and isinstance(cause.before, Span) and cause.before.path != old.path:
        place = cause.before
    path, line = place[:2] if place else (None, None)
    before, after = excerpt(cause.before), excerpt(cause.after)
    loosened = cause.fate is Fate.DISABLED or not is_correction(verdict, pool, existing)
    return Succession(
        old, new, cause.fate, cause.reason, path, line, before, after, rows_proven=rows_proven, loosened=loosened
    )


def excerpt(source: Span | str | None) -> str | None:
    if source is None:
        return None
    first, *rest = (source.text if isinstance(source, Span) else source)[: 4 * _MAX_CHARACTERS].split("\n")
    inner = textwrap.dedent("\n".join(rest[: _MAX_LINES - 1]))
    if first.rstrip().endswith(":"):
        inner = textwrap.indent(inner, "    ")
    whole = "\n".join(filter(None, (first, inner)))
    return whole if len(rest) < _MAX_LINES and len(whole) <= _MAX_CHARACTERS else f"{whole[:_MAX_CHARACTERS]}\n..."


def _cause(verdict: Verdict, pool: Pool, existing: Container[Located]) -> _Cause | None:
    old, twin = verdict.old, verdict.twin
    if not verdict.lost:
        if not verdict.successors:
            return _Cause(Fate.REMOVED, "was removed", old.source.test.at)
        skips = extra_skips(twin.trace.skips, old.trace.skips) if twin and not verdict.kept else []
        return _skipped(skips[0]) if skips else None
    fact = verdict.lost[0]
    nearby = _nearby(verdict, fact, pool)
    is_gone = not twin and all(each.duty is not Duty.CHECK for each in verdict.kept)
    if is_gone and all(test.source in existing for test in (*verdict.successors, *(test for test, _ in nearby))):
        return _Cause(Fate.REMOVED, "was removed, or is no longer collected", old.source.test.at)
    for test, other in nearby:
        if says_as_much(other, fact):
            return _undermined(fact, other)
        if other.condition.bare == fact.condition.bare and other.condition != fact.condition:
            return _disturbed(old, fact, test, other)
    if twin and (skips := extra_skips(twin.trace.skips, old.trace.skips)):
        return _skipped(skips[0])
    if not verdict.successors and not (nearby and nearby[0][0].source.test.names[-1] == old.source.test.names[-1]):
        return _Cause(Fate.REMOVED, "was removed, or is no longer collected", old.source.test.at)
    return _replaced(verdict, fact, [other for _, other in nearby])


def _nearby(verdict: Verdict, fact: Fact, pool: Pool) -> list[Evidence]:
    """List the new facts that are most like a lost one, those of its own successors first."""
    pools = [test.pool for test in verdict.successors[:4]] or [pool]
    return [evidence for each in pools for evidence in (*each.same(fact)[:5], *each.related(fact))]


def _skipped(skip: Skipped) -> _Cause:
    when = "" if skip.condition == TRUE else " under a new condition"
    return _Cause(Fate.DISABLED, f"is now skipped or expected to fail{when}", None, skip.at)


def _undermined(old: Fact, new: Fact) -> _Cause:
    if skips := extra_skips(new.skips, old.skips):
        return _skipped(skips[0])
    if not (guards := extra_guards(new, old)):
        return _Cause(Fate.WEAKENED, "no longer makes a check after the call that it was about", old.at, new.at)
    if new.condition.op == "raises" and guards[0].op == CAUGHT and len(guards[0].args) > 1:
        return _Cause(Fate.WEAKENED, "now accepts the error from more statements", old.at, new.at)
    reason = next((text for op, text in _GUARDS.items() if any(guard.op == op for guard in guards)), None)
    if reason:
        return _Cause(Fate.WEAKENED, reason, old.at, new.at)
    condition = min(map(show, guards))[:_MAX_SPELLING]
    return _Cause(Fate.WEAKENED, "now makes a check only under a condition", old.at, _noted(new.at, f"if {condition}"))


def _noted(source: Span, note: str) -> Span:
    return source._replace(text=f"{source.text}\n  {note}")


def _disturbed(old: Traced, fact: Fact, new: Traced, other: Fact) -> _Cause:
    added = next((at for effect, at in new.trace.effects.items() if effect not in old.trace.effects), None)
    gone = next((at for effect, at in old.trace.effects.items() if effect not in new.trace.effects), None)
    if added and not gone:
        return _Cause(Fate.WEAKENED, "now runs a step before its check that may change what it sees", fact.at, added)
    return _Cause(Fate.WEAKENED, "now makes its check after different steps", gone or fact.at, added or other.at)


def _replaced(verdict: Verdict, fact: Fact, nearby: Sequence[Fact]) -> _Cause:
    known = {each.condition for each in verdict.old.trace.facts}
    own = [each for test in verdict.successors for each in test.trace.facts]
    fresh = [each for each in (*nearby, *own) if each.condition not in known and each.duty is fact.duty]
    about = set(subjects(fact.condition))
    other = next((each for each in fresh if each.rows == fact.rows or about & set(subjects(each.condition))), None)
    if other is None and _has_unknown_row(fact):
        other = next((each for each in fresh if each.at.text == fact.at.text), None)
    if fact.condition.op == "covers" or _is_lost_row(verdict, fact, other, own):
        row = fact.condition.args[0] if fact.condition.op == "covers" else fact.rows[-1]
        return _Cause(Fate.REMOVED, f"no longer covers the case {show(row)[:200]}", fact.at)
    if fact.duty is not Duty.CHECK:
        sides = _sides(fact, other) if other else (fact.at, None)
        return _Cause(Fate.WEAKENED, "no longer makes one of its calls in the same way", *sides)
    if other is None:
        is_message = any(part.op == "error" for arg in fact.condition.args for part in (arg, *arg.args))
        reason = "no longer checks the message of the error" if is_message else "no longer makes one of its checks"
        still = next((each.at for each in own if each.at.line == fact.at.line and each.at != fact.at), None)
        return _Cause(Fate.WEAKENED, reason, fact.at, still)
    return _Cause(*_difference(fact.condition, other.condition), *_sides(fact, other))


def _has_unknown_row(fact: Fact) -> bool:
    return bool(fact.rows) and fact.rows[-1].op == "element"


def _is_lost_row(verdict: Verdict, fact: Fact, other: Fact | None, own: Sequence[Fact]) -> bool:
    if not fact.rows or _has_unknown_row(fact) or any(each.rows == fact.rows for each in (*verdict.kept, *own)):
        return False
    return other is None or not _same_subject(fact.condition, other.condition)


def _same_subject(old: Term, new: Term) -> bool:
    operands = {"call": old.args[1:], "isinstance": old.args[:1]}.get(old.op, old.args)
    return any(arg in new.args for arg in operands if not arg.literal)


def _difference(old: Term, new: Term) -> tuple[Fate, str]:
    if old.op == new.op and old.op in ("raises", "warns") and old.args[0] == new.args[0]:
        is_broader = any(kind.args[0] in old.args[1].args[0].args for kind in new.args[1].args)
        return (
            (Fate.WEAKENED, "now accepts more kinds of error")
            if is_broader
            else (Fate.CHANGED, "expects another error")
        )
    if old.op == new.op == "near" and old.args[:2] == new.args[:2]:
        return Fate.WEAKENED, "now allows a wider tolerance"
    if (old.op == "raises") != (new.op == "raises"):
        return Fate.CHANGED, "no longer expects an error" if old.op == "raises" else "now expects an error"
    if old.op == new.op and _same_subject(old, new) and old.op in (*EQUALITIES, "near", "prints"):
        if any(arg.literal for arg in new.args) or not any(arg.literal for arg in old.args):
            return Fate.CHANGED, "expects another value"
        return Fate.WEAKENED, "now computes the value that it expects"
    if old.op == new.op and not _same_subject(old, new):
        return Fate.WEAKENED, "now checks something else, or uses another input"
    return Fate.WEAKENED, "has a check that does not imply the old one"


def _sides(old: Fact, new: Fact) -> tuple[Span | str, Span | str]:
    """Show the nearest source that differs. If none does, the difference is in what the check was given."""
    for before, after in ((old.at, new.at), (old.via, new.via)):
        if before.text != after.text:
            return before, after
    was, now = _spelt_apart(old.condition, new.condition)
    return _noted(old.at, f"with {was}"), _noted(new.at, f"with {now}")


def _spelt_apart(old: Term, new: Term) -> tuple[str, str]:
    """Spellings are abridged, so go down to the parts that differ until the difference shows."""
    while (was := show(old)[:_MAX_SPELLING]) == (now := show(new)[:_MAX_SPELLING]):
        if isinstance(old.value, str) and isinstance(new.value, str) and old.value != new.value:
            start = max(0, len(os.path.commonprefix([old.value, new.value])) - 20)  # noqa: RUF071 (not paths)
            return f"...{old.value[start : start + 80]!r}", f"...{new.value[start : start + 80]!r}"
        gone, come = [arg for arg in old.args if arg not in new.args], [arg for arg in new.args if arg not in old.args]
        pairs = [*zip(gone, come, strict=False), *zip(old.args, new.args, strict=False)]
        if (pair := next((pair for pair in pairs if pair[0] != pair[1]), None)) is None:
            break
        old, new = pair
    return was, now
