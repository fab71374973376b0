"""What TestGuard needs to know about a family of runners."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from testguard.adapters.conventions import Conventions
from testguard.model.observations import HarnessEdit, Unexamined
from testguard.model.plan import Suite
from testguard.model.source import Diff, FileChange, Role, RoleOf, Tree
from testguard.source.config_files import UnreadableFileError


class SuiteDiff(NamedTuple):
    """A diff as one suite sees it."""

    suite: Suite
    diff: Diff
    role_of: RoleOf

    def files(self, *roles: Role) -> list[FileChange]:
        return [file for file in self.diff.changes if any(self.role_of(path) in roles for path in file.paths)]

    def harness_paths(self, wanted: Callable[[str], object] = bool) -> list[str]:
        """List the changed harness files. A rename is a deletion and an addition, as the name gives the meaning."""
        return sorted(path for path in self.diff.paths if wanted(path) and self.role_of(path) is Role.HARNESS)


Check = Callable[[SuiteDiff], Iterable[HarnessEdit]]


class Harness:
    conventions: type[Conventions]
    checks: tuple[Check, ...] = ()

    def compare(self, suite: Suite, diff: Diff, role_of: RoleOf) -> Iterator[HarnessEdit | Unexamined]:
        """Yield what the change does to the harness that could alter selection or outcomes."""
        variants = [suite.in_environment(name) for name in suite.environments] or [suite]
        changes = [SuiteDiff(variant, diff, role_of) for variant in variants]
        found = (edit for change in changes for check in self.checks for edit in _edits(check, change))
        yield from dict.fromkeys(found)

    def runs_doctests(self, suite: Suite, tree: Tree) -> bool:
        return False

    def runs_only_doctests(self, suite: Suite) -> bool:
        """Such a suite stands beside one for the other tests, and does not answer for them."""
        return False


def _edits(check: Check, change: SuiteDiff) -> Iterator[HarnessEdit | Unexamined]:
    try:
        yield from check(change)
    except UnreadableFileError as error:
        yield Unexamined(str(error), error.path)
