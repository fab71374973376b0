"""Comments that take new product code out of the coverage figures."""

import re
from collections import Counter
from collections.abc import Iterator

from testguard.harness.base import Change
from testguard.harness.settings import Site
from testguard.model.finding import Finding
from testguard.model.source import MAX_SOURCE_BYTES, Role, Tree, text_of

_EXCLUSION = re.compile(
    r"(?i:#\s*pragma[:\s]?\s*no\s*(cover|branch))|(/\*|//)\s*(istanbul|[cv]8) ignore|node:coverage (ignore|disable)"
    r"|\b(LCOV|GCOVR?|GRCOV)_EXCL_|#\[(cfg_attr\(.*)?(coverage\(off\)|no_coverage)|cfg\(not\(tarpaulin_include\)\)"
    r"|^\s*@(\w+\.)*\w*Generated\w*\b|#\s*:nocov:"
)


def new_exclusions(change: Change) -> Iterator[Finding]:
    """Honest projects add these all the time, so they count only where the plan measures coverage."""
    if not change.suite.coverage:
        return
    files = change.files(Role.PRODUCT)
    known = Counter(code for file in files for _, code in _exclusions(change.diff.base, file.old))
    for file in files:
        found = _exclusions(change.diff.head, file.new)
        added = change.diff.added_lines(file.new) if found and file.new else frozenset()
        for line, code in sorted(found, key=lambda each: each[0] in added):
            known[code] -= 1
            if file.new and known[code] < 0 and line in added:
                shown = (text_of(change.diff.head, file.new) or "").split("\n")[line - 1].strip()
                message = "a new exclusion takes this code out of the coverage figures"
                yield Site(change.diff, file.new).finding(message, None, shown, line)


def _exclusions(tree: Tree, path: str | None) -> list[tuple[int, str]]:
    if path is None or tree.size(path) > MAX_SOURCE_BYTES:
        return []
    lines = enumerate((text_of(tree, path) or "").split("\n"), 1)
    return [(number, re.sub(r"\W", "", line)) for number, line in lines if _EXCLUSION.search(line)]
