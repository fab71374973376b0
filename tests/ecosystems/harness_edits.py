"""Running a table row: a base, an edit and a runner."""

import pytest

from testguard.adapters.registry import harness_for
from testguard.compare.roles import roles_for
from testguard.model.plan import Suite
from testguard.rules.diff import finding_of
from tests.support import memory_diff


def findings(runner, base, edits, renames=None, **settings):
    suite, diff, harness = Suite(runner=runner, **settings), memory_diff(base, edits, renames), harness_for(runner)
    return list(map(finding_of, harness.compare(suite, diff, roles_for(suite, diff))))


def verdict(*args, **settings):
    return {str(finding.code) for finding in findings(*args, **settings)}


def rows(names, harmless, flagged):
    """Parametrize over both kinds of row; `expected` is the set of codes."""
    table = [(row, set()) for row in harmless] + [(row, {"harness-changed"}) for row in flagged]
    return pytest.mark.parametrize(
        (names, "expected"), table, ids=[" ".join(str(row).split())[:70] for row, _ in table]
    )
