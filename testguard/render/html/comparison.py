"""An old and a new check, with the words that differ marked."""

import re
from difflib import SequenceMatcher

from markupsafe import Markup

from testguard.model.mutants import Bug
from testguard.render import bugs
from testguard.render.words import printable

_TOKEN = re.compile(r"\w+|\s+|.")
# Matching takes quadratic time, so a longer text is marked by whole lines.
_MAX_TOKENS = 600


def side_by_side(before: str | None, after: str | None) -> tuple[Markup, Markup]:
    old, new = (_TOKEN.findall(printable(text or "")) for text in (before, after))
    if len(old) + len(new) > _MAX_TOKENS:
        old, new = ("".join(side).splitlines(keepends=True) for side in (old, new))
    if not old or not new or len(old) + len(new) > _MAX_TOKENS:
        return Markup().join(old), Markup().join(new)
    left, right = [], []
    for change, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        left.append(_marked("del", old[old_start:old_end], change))
        right.append(_marked("ins", new[new_start:new_end], change))
    return Markup().join(left), Markup().join(right)


def bug_diff(bug: Bug) -> Markup:
    """The lines that go, above those that take their place."""
    sides = side_by_side(*("\n".join(lines) for lines in bugs.excerpts(bug)))
    return Markup().join(
        Markup('<span class="{}">{} {}</span>').format(tone, sign, text.replace("\n", f"\n{sign} "))
        for tone, sign, text in zip(("bad", "good"), "-+", sides, strict=True)
        if text
    )


def _marked(tag: str, tokens: list[str], change: str) -> Markup:
    text = Markup().join(tokens)
    return text if change == "equal" or not text else Markup("<{0}>{1}</{0}>").format(tag, text)
