"""The lines of source that a test depends on, and how they differ from those of its successors."""

import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from functools import lru_cache

from testguard.adapters.reader import Reader
from testguard.compare.proof import Traced
from testguard.compare.renames import words
from testguard.model.regex import Regex
from testguard.model.source import source_text
from testguard.source import shape
from testguard.source.shape import Span
from testguard.source.walk import root_name

_MAX_MATCHED = 3000
_SAYS_LITTLE = Regex(r"\s*(import |from \S+ import |use |# |//|/?\*)|\W*$")

Hunk = tuple[Span | None, Span | None]
"""Before and after."""


def hunks(base: Reader, old: Traced, head: Reader, new: Sequence[Traced]) -> list[Hunk]:
    """Imports, comments and lines that merely moved count only if nothing else differs."""
    sides = [_lines(base, [old], head), _lines(head, new, base)]
    telling = [[line for line in side if not _SAYS_LITTLE.match(line.text)] for side in sides]
    return list(_differences(telling)) or list(_differences(sides))


def _differences(sides: Sequence[Sequence[Span]]) -> Iterator[Hunk]:
    before, after = ([line.text.strip() for line in side] for side in sides)
    differing = (Counter(before) - Counter(after)) + (Counter(after) - Counter(before))
    changes = SequenceMatcher(None, before, after, autojunk=len(after) > _MAX_MATCHED).get_opcodes()
    ranges = [change[1:] for change in changes if change[0] != "equal"]
    if ranges and not differing:
        ranges = [(ranges[0][0], ranges[-1][1], ranges[0][2], ranges[-1][3])]
    for start, end, new_start, new_end in ranges:
        gone, come = sides[0][start:end], sides[1][new_start:new_end]
        if not differing or any(line.text.strip() in differing for line in (*gone, *come)):
            yield _joined(gone), _joined(come)


def _joined(lines: Sequence[Span]) -> Span | None:
    return lines[0]._replace(text=textwrap.dedent("\n".join(line.text for line in lines))) if lines else None


def _lines(reader: Reader, tests: Sequence[Traced], other: Reader) -> list[Span]:
    """List the tests' own lines, and of those that they use elsewhere the ones that the other tree lacks."""
    own = {place for test in tests for place in _places(test.source.test.at)}
    found = []
    for path, number in sorted({place for test in tests for span in _used(reader, test) for place in _places(span)}):
        lines, counts = _file(reader, path)
        text = lines[number - 1] if 0 < number <= len(lines) else ""
        if text.strip() and ((path, number) in own or counts[text.strip()] > _file(other, path)[1][text.strip()]):
            found.append(Span(path, number, text))
    return found


def _places(span: Span) -> Iterator[tuple[str, int]]:
    return ((span.path, span.line + offset) for offset in range(span.text.count("\n") + 1))


@lru_cache(maxsize=64)
def _file(reader: Reader, path: str) -> tuple[list[str], Counter[str]]:
    lines = source_text(reader.tree, path).split("\n") if path in reader.tree.paths else []
    return lines, Counter(map(str.strip, lines))


def _used(reader: Reader, test: Traced) -> list[Span]:
    """List what a test ran, and the definitions that any of that names, in turn."""
    trace, own = test.trace, test.source.test
    named: dict[str | None, list[Span]] = {}
    in_groups = [each for each in trace.reached.values() if isinstance(each, shape.Define)]
    for statement in (*in_groups, *(each for path in trace.modules for each in reader.module(path).body)):
        named.setdefault(_name(statement), []).append(statement.at)
    named.pop(own.names[0], None)  # Its class also holds other tests.
    spans = [at for at, statement in trace.reached.items() if not isinstance(statement, shape.Define)]
    spans += [own.at, *named.pop(None, ()), *(effect.at for effect in trace.effects.values())]
    for span in spans:
        spans += [at for word in words(span.text) & named.keys() for at in named.pop(word)]
    return spans


def _name(statement: shape.Statement) -> str | None:
    if isinstance(statement, shape.Assign | shape.Do):
        return root_name(statement.target if isinstance(statement, shape.Assign) else statement.value)
    return statement.name if isinstance(statement, shape.Define) else None
