"""What a change does to the way in which CI calls TestGuard."""

import re
from collections.abc import Iterator

from testguard.model.observations import GateEdit
from testguard.model.regex import Regex
from testguard.model.source import Diff

_CI_FILE = Regex(
    r"(\.github/workflows/[^/]+|\.github/actions/.+/action|\.gitlab/.+|(.+/)?[^/]*\.gitlab-ci[^/]*)\.ya?ml", re.DOTALL
)


def find_gate_changes(diff: Diff) -> Iterator[GateEdit]:
    """Compare, by meaning, the parts of the CI files that decide whether and how the gate runs."""
    changes = [change for change in diff.changes if any(map(_CI_FILE.fullmatch, change.paths))]
    if not changes:
        return
    from testguard.compare.gate_settings import gate_settings

    before, after = (gate_settings(tree, filter(_CI_FILE.fullmatch, tree.paths)) for tree in (diff.base, diff.head))
    if not before:
        return  # Adopting the gate is free.
    for change in changes:
        old, new = before.get(change.old or "", {}), after.get(change.new or "", {})
        if old != new:
            line = min(diff.added_lines(change.new), default=None) if change.new else None
            yield GateEdit(change.paths[-1], line, old, new)
