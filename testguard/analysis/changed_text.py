"""What the rules need to know of the plain text of the changed files."""

import os
from collections.abc import Sequence

from testguard.adapters.registry import ecosystems
from testguard.change.change import Change
from testguard.change.delta import Delta
from testguard.model.evidence import Purpose
from testguard.model.facts import Reading, cases_of
from testguard.model.measures import Coverage
from testguard.model.paths import extension
from testguard.model.regex import Regex
from testguard.model.source import Role, source_of

_BLANK_OR_COMMENT = Regex(rb"\s*(?:$|#|//|/?\*|[\])}]+[;,]?\s*$)")


def changed_code(delta: Delta, coverage: Coverage) -> dict[str, frozenset[int]]:
    """Give the lines of code that the change adds to each product file that the report has, or ought to have."""
    diff, measured = delta.diff, {extension(path) for path in coverage}
    measured = measured.union(*(each.measured_together for each in ecosystems() if each.measured_together & measured))
    never_run = tuple(ending for each in ecosystems() for ending in each.never_run)
    code = {}
    for path in diff.paths:
        is_product = path in diff.head.paths and path not in diff.head_links and delta.role_of(path) is Role.PRODUCT
        is_expected = (extension(path) in measured or not measured) and not path.endswith(never_run)
        if is_product and (path in coverage or is_expected):
            lines = source_of(diff.head, path).splitlines()
            added = (number for number in diff.added_lines(path) if number <= len(lines)) if lines else ()
            code[path] = frozenset(number for number in added if not _BLANK_OR_COMMENT.match(lines[number - 1]))
    return code


def dropped_names(change: Change, readings: Sequence[Reading]) -> frozenset[str]:
    """Of the base's tests that the candidate did not report, name those that the changed files spell less often.

    Where a report does not say which file a test is in, that is the only sign of a deletion.
    """
    readings = [each for each in readings if not each.earlier]
    own = cases_of(each for each in readings if each.attempt.purpose is Purpose.CANDIDATE)
    reported, explained = {case.id for case in own}, {case.path for case in own if case.path} | change.diff.paths
    listed = cases_of(each for each in readings if each.attempt.purpose is Purpose.LISTING)
    names = {case.name for case in listed if case.id not in reported and case.path not in explained}
    if not names:
        return frozenset()
    before, after = (
        b"\0".join(source_of(tree, path) for path in change.diff.paths) for tree in (change.base, change.tested)
    )
    return frozenset(name for name in names if before.count(os.fsencode(name)) > after.count(os.fsencode(name)))
