"""What a report shows in full and what it folds, so that repetition buries nothing."""

import itertools
import os
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from testguard.model.codes import Code, Level
from testguard.model.finding import Finding
from testguard.render.bugs import is_witnessed

_MOST_IN_FULL = {Level.ERROR: 5, Level.BLOCK: 5, Level.REVIEW: 5, Level.NOTE: 3}
_MOST_LOSSES_IN_FULL = 20
_MOST_IN_BRIEF = {Level.ERROR: 20, Level.BLOCK: 20, Level.REVIEW: 200, Level.NOTE: 5}
_SHORT_LINES = 8
_LONG_LINE = 200
_SHARED_COLUMNS = 40
_MOST_DIFFERING_COLUMNS = 400
_MOST_LINES_MATCHED = 2000
_MOST_LINES_PAIRED = 200


class Run(NamedTuple):
    """Findings of one kind, one after another."""

    full: Sequence[Finding]
    brief: Sequence[Finding]
    """They get one line each."""
    counted: Sequence[Finding]


def runs(findings: Sequence[Finding]) -> Iterator[Run]:
    kinds = itertools.groupby(findings, key=lambda finding: (finding.level, finding.code, is_witnessed(finding)))
    for (level, code, has_witness), group in kinds:
        alike = list(group)
        is_loss = level is not Level.NOTE and (has_witness or code is Code.ASSERTION_WEAKENED)
        full = _MOST_LOSSES_IN_FULL if is_loss else _MOST_IN_FULL[level]
        listed = full + _MOST_IN_BRIEF[level]
        yield Run(alike[:full], alike[full:listed], alike[listed:])


def first_with_their_help(findings: Sequence[Finding]) -> set[Finding]:
    """Advice is given once. A note needs none."""
    first: dict[tuple[Code, str], Finding] = {}
    for finding in (finding for finding in findings if finding.level is not Level.NOTE):
        first.setdefault((finding.code, finding.help), finding)
    return set(first.values())


def sides(finding: Finding) -> tuple[str, str]:
    """Return `before` and `after`. Where they are long, `...` stands for what they share."""
    old, new = ((text or "").splitlines() for text in (finding.before, finding.after))
    if max(len(old), len(new)) > _SHORT_LINES:
        old, new = _without_shared_lines(old, new)
    return "\n".join(_narrowed(line, new) for line in old), "\n".join(_narrowed(line, old) for line in new)


def _without_shared_lines(old: Sequence[str], new: Sequence[str]) -> tuple[list[str], list[str]]:
    left: list[str] = []
    right: list[str] = []
    # Exact matching takes quadratic time where many lines are alike.
    matcher = SequenceMatcher(None, old, new, autojunk=len(old) + len(new) > _MOST_LINES_MATCHED)
    for change, start, end, new_start, new_end in matcher.get_opcodes():
        is_folded = change == "equal" and end - start > 3
        left += [old[start], "...", old[end - 1]] if is_folded else old[start:end]
        right += [old[start], "...", old[end - 1]] if is_folded else new[new_start:new_end]
    return left, right


def _narrowed(line: str, others: Sequence[str]) -> str:
    """Keep the part of a long line in which it differs from the most similar line of the other side."""
    if len(line) <= _LONG_LINE:
        return line
    if not others or line in others:
        return f"{line[:_LONG_LINE]}..."
    shared = (_shared_ends(line, other) for other in others[:_MOST_LINES_PAIRED])
    start, end = (max(length - _SHARED_COLUMNS, 0) for length in max(shared, key=sum))
    middle, half = line[start : len(line) - end], _MOST_DIFFERING_COLUMNS // 2
    if len(middle) > _MOST_DIFFERING_COLUMNS:
        middle = f"{middle[:half]} ... {middle[-half:]}"
    return f"{'...' * bool(start)}{middle}{'...' * bool(end)}"


def _shared_ends(line: str, other: str) -> tuple[int, int]:
    start = len(os.path.commonprefix([line, other]))  # noqa: RUF071 (not paths)
    return start, len(os.path.commonprefix([line[start:][::-1], other[start:][::-1]]))  # noqa: RUF071
