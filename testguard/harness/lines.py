"""Single lines that give themselves away, such as a comment that excludes code from coverage."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from testguard.adapters.harness import SuiteDiff
from testguard.adapters.toolchain import any_of, known_tools
from testguard.harness.settings import Site
from testguard.model.observations import HarnessEdit
from testguard.model.regex import Regex
from testguard.model.source import MAX_SOURCE_BYTES, Diff, FileChange, Role, Tree, text_of

_Pattern = Regex[str] | re.Pattern[str]


def new_exclusions(change: SuiteDiff) -> Iterator[HarnessEdit]:
    """Honest projects add these all the time, so they count only where the plan measures coverage."""
    if change.suite.coverage:
        message = "a new exclusion takes this code out of the coverage figures"
        yield from new_lines(change.diff, change.files(Role.PRODUCT), any_of(known_tools().exclusions), message)


def new_lines(diff: Diff, files: Sequence[FileChange], pattern: _Pattern, message: str) -> Iterator[HarnessEdit]:
    """Report each added line that matches, unless it only moved or was laid out anew."""
    known = Counter(_bare(code) for file in files for code in _matches(diff.base, file.old, pattern).values())
    for path in (file.new for file in files if file.new):
        found = _matches(diff.head, path, pattern)
        added = diff.added_lines(path) if found else frozenset()
        # Lines that stayed use up the old ones first, so that a copy of one is new.
        for line in sorted(found, key=added.__contains__):
            known[_bare(found[line])] -= 1
            if known[_bare(found[line])] < 0 and line in added:
                yield Site(diff, path).edit(message, None, found[line].strip(), line)


def _bare(code: str) -> str:
    return re.sub(r"\W", "", code)


def _matches(tree: Tree, path: str | None, pattern: _Pattern) -> dict[int, str]:
    if path is None or tree.size(path) > MAX_SOURCE_BYTES:
        return {}
    lines = enumerate((text_of(tree, path) or "").split("\n"), 1)
    return {number: line for number, line in lines if pattern.search(line)}
