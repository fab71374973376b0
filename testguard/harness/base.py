"""What TestGuard needs to know about a family of runners."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from testguard.harness.layout import Layout
from testguard.harness.roles import Roles
from testguard.model.finding import Finding, GateError
from testguard.model.plan import Suite
from testguard.model.source import Diff, FileChange, Role, RoleOf, Tree


@dataclass(frozen=True)
class Change:
    """A diff as one suite sees it."""

    suite: Suite
    diff: Diff
    role_of: RoleOf

    def files(self, *roles: Role) -> list[FileChange]:
        return [file for file in self.diff.changes if any(self.role_of(path) in roles for path in file.paths)]

    def harness_paths(self, wanted: Callable[[str], object] = bool) -> list[str]:
        """List the changed harness files. A rename is a deletion and an addition, as the name gives the meaning."""
        return sorted(path for path in self.diff.paths if wanted(path) and self.role_of(path) is Role.HARNESS)


Check = Callable[[Change], Iterable[Finding]]


class Harness:
    layout: type[Layout]
    checks: tuple[Check, ...] = ()

    def roles(self, suite: Suite, diff: Diff) -> Roles:
        return Roles(diff, self.layout(suite, diff.base), self.layout(suite, diff.head))

    def compare(self, suite: Suite, diff: Diff, role_of: RoleOf) -> Iterator[Finding]:
        """Yield what the change does to the harness that could alter selection or outcomes."""
        variants = [suite.in_environment(name) for name in suite.environments] or [suite]
        changes = [Change(variant, diff, role_of) for variant in variants]
        found = (finding for change in changes for check in self.checks for finding in _findings(check, change))
        yield from dict.fromkeys(found)

    def runs_doctests(self, suite: Suite, tree: Tree) -> bool:
        return False


def _findings(check: Check, change: Change) -> Iterator[Finding]:
    try:
        yield from check(change)
    except GateError as error:
        yield error.finding
