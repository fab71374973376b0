"""Shows the source that made a test lose what it has lost. Nothing here decides whether it is as strong."""

import re
from collections import Counter
from collections.abc import Container, Sequence
from functools import cache

from testguard.adapters.reader import Reader
from testguard.compare.causes import Cause, causes_of
from testguard.compare.excerpts import excerpt, excerpts
from testguard.compare.proof import Located, Verdict
from testguard.compare.renames import only_gains_tokens
from testguard.compare.sources import Hunk, hunks
from testguard.compare.symbolic.terms import string, subterms
from testguard.compare.symbolic.trace import Duty, Fact
from testguard.model.succession import Edit, Fate
from testguard.source.shape import Span


def edits_of(verdict: Verdict, existing: Container[Located], base: Reader, head: Reader) -> tuple[Edit, ...]:
    """`existing` has the candidate's tests that the base has too."""
    at, is_checked = verdict.old.source.test.at, any(fact.duty is Duty.CHECK for fact in verdict.kept)
    has_heir = verdict.twin or is_checked or any(test.source not in existing for test in verdict.successors)
    if not verdict.successors or (verdict.lost and not has_heir):
        reason = "was removed, or is no longer collected" if verdict.lost else "was removed"
        return (Edit(Fate.REMOVED, reason, at.path, at.line, excerpt(at.text)),)
    causes = list(causes_of(verdict))
    if not causes:
        return ()
    before = Counter(at.text for at in {*verdict.old.trace.reached, *verdict.old.trace.written})
    after = Counter(at.text for test in verdict.successors for at in {*test.trace.reached, *test.trace.written})
    gone = before - after
    shown: dict[Hunk, Cause] = {}
    unseen: list[Cause] = []
    found = cache(lambda: hunks(base, verdict.old, head, verdict.successors[:4]))
    for cause in causes:
        if hunk := _at_the_check(cause, gone):
            shown.setdefault(hunk if hunk[1] else _with_replacement(hunk[0], found()), cause)
        else:
            unseen.append(cause)
    if unseen:
        cause = max(unseen, key=lambda cause: cause.fate is not Fate.WEAKENED)
        shown |= dict.fromkeys(_elsewhere(cause, found(), list(shown)), cause)
    return tuple(_edit(verdict, cause, hunk) for hunk, cause in shown.items())


def _at_the_check(cause: Cause, gone: Container[str]) -> Hunk | None:
    """Return the check, or the statement that leads to it, if that is what was edited."""
    old, new = cause.old, cause.new
    if old is None or (new and not isinstance(new, Fact)):
        return None, new.at if new else None
    for before, after in ((old.at, new and new.at), (old.via, new and new.via)):
        if before.text in gone and cause.fate is not Fate.EDITED and not (after and after.text == before.text):
            return before, after or None
    return None


def _with_replacement(gone: Span | None, found: Sequence[Hunk]) -> Hunk:
    """Show what now stands where just this statement stood, even if it is no check."""
    alike = (
        after
        for before, after in found
        if gone and before and before[:2] == gone[:2] and before.text.count("\n") <= gone.text.count("\n")
    )
    after = next(alike, None)
    return gone, after if after and gone and after.text.strip() != gone.text.strip() else None


def _elsewhere(cause: Cause, found: Sequence[Hunk], shown: Sequence[Hunk]) -> Sequence[Hunk]:
    """The check reads as it did, so show the other lines that changed. Those that only grew are seldom to blame."""
    seen = re.sub(r"[\s;]", "", "".join(side.text for hunk in shown for side in hunk if side))
    unseen = [hunk for hunk in found if any(re.sub(r"[\s;]", "", side.text) not in seen for side in hunk if side)]
    losing = [hunk for hunk in unseen if cause.fate is not Fate.EDITED and not _only_grows(hunk)]
    if losing or shown or unseen or not cause.old:
        return losing or ([] if shown else unseen)
    # Text that was read from a file of test data is in no statement.
    facts = (cause.old, cause.new or cause.old)
    was, now = ({text for part in subterms(fact.condition) if (text := string(part))} for fact in facts)
    if was - now and now - was:
        return [(cause.old.at._replace(text=min(was - now)), facts[1].at._replace(text=min(now - was)))]
    return [(cause.old.at, None)]


def _only_grows(hunk: Hunk) -> bool:
    return only_gains_tokens(*(side.text if side else "" for side in hunk))


def _edit(verdict: Verdict, cause: Cause, hunk: Hunk) -> Edit:
    tests = [test.source for test in (verdict.successors if hunk[1] else [verdict.old])]
    path, line, _ = hunk[1] or hunk[0] or tests[0].test.at
    is_own = any(test.path == path and test.test.at.line <= line <= test.test.end_line for test in tests)
    before, after = excerpts(*(side.text if side else None for side in hunk))
    return Edit(cause.fate, cause.reason, path, line, before, after, is_shared=not is_own)
