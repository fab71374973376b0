"""`gate-changed`: the change alters how CI calls TestGuard."""

import re
from collections.abc import Iterator, Mapping

from testguard.model.codes import Code
from testguard.model.finding import Finding
from testguard.model.source import Diff, FileChange

_CI_FILE = re.compile(
    r"(\.github/workflows/[^/]+|\.github/actions/.+/action|\.gitlab/.+|(.+/)?[^/]*\.gitlab-ci[^/]*)\.ya?ml", re.DOTALL
)
_SHOWN_SETTINGS = 12


def find_gate_changes(diff: Diff) -> Iterator[Finding]:
    """Compare, by meaning, the parts of the CI files that decide whether and how the gate runs."""
    changes = [change for change in diff.changes if any(map(_CI_FILE.fullmatch, change.paths))]
    if not changes:
        return
    from testguard.changes.gate_settings import gate_settings

    before, after = (gate_settings(tree, filter(_CI_FILE.fullmatch, tree.paths)) for tree in (diff.base, diff.head))
    if not before:
        return  # Adopting the gate is free.
    for change in changes:
        old, new = before.get(change.old or "", {}), after.get(change.new or "", {})
        if old != new:
            yield _finding(diff, change, old, new)


def _finding(diff: Diff, change: FileChange, old: Mapping[str, str], new: Mapping[str, str]) -> Finding:
    keys = [key for key in {**old, **new} if old.get(key) != new.get(key)]
    if not new:
        message = "CI no longer calls the gate from this file"
    elif not old:
        message = "this CI file now calls the gate, or uses its name or its secrets"
    else:
        message = f"the gate's CI set-up changes at {keys[0]}" + (f" and {len(keys) - 1} more" if keys[1:] else "")
    return Finding.of(
        Code.GATE_CHANGED,
        message,
        path=change.paths[-1],
        line=min(diff.added_lines(change.new), default=None) if change.new else None,
        before=_shown(old, keys),
        after=_shown(new, keys),
    )


def _shown(settings: Mapping[str, str], keys: list[str]) -> str | None:
    lines = [f"{key}: {settings[key]}" for key in keys if key in settings]
    more = [f"... and {len(lines) - _SHOWN_SETTINGS} more"] if lines[_SHOWN_SETTINGS:] else []
    return "\n".join(lines[:_SHOWN_SETTINGS] + more) or None
