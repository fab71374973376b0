"""Tests that are untouched, and yet drop out of discovery because a package around them lost its `__init__.py`."""

from collections.abc import Iterator

from testguard.adapters.harness import SuiteDiff
from testguard.ecosystems.python.harness.unittest.discovery import Discovery
from testguard.ecosystems.python.harness.unittest.project import Project
from testguard.harness.selection import leaves_out
from testguard.harness.settings import Site
from testguard.model.observations import HarnessEdit
from testguard.model.paths import folder_of, is_within, name_of
from testguard.model.source import Role


def lost_packages(change: SuiteDiff) -> Iterator[HarnessEdit]:
    diff = change.diff
    old, new = (Discovery(Project(change.suite, tree)) for tree in (diff.base, diff.head))
    for marker in sorted(path for path in diff.paths if name_of(path) == "__init__.py" and path not in diff.head.paths):
        inside = (
            path for path in new.project.modules if is_within(path, folder_of(marker)) and path in diff.base.paths
        )
        tests = (path for path in inside if change.role_of(path) is Role.TEST and new.project.has_tests(path))
        if hidden := sorted(path for path in tests if not new.obstacles(path) <= old.obstacles(path)):
            yield Site(diff, marker).edit(f"{marker} was deleted, so discovery {leaves_out(hidden)}", None, None)
