"""What a change gives one suite to ask."""

from testguard.adapters.registry import language_of, languages_of
from testguard.experiments.edits import Extent, edits_a_test, extents
from testguard.experiments.new_code import new_mutants
from testguard.experiments.sites import spread
from testguard.model.facts import Agenda
from testguard.model.observations import Unexamined
from testguard.model.plan import Suite
from testguard.model.source import Diff, Role, RoleOf
from testguard.model.succession import TestChanges


def agenda_of(diff: Diff, suite: Suite, role_of: RoleOf, changes: TestChanges) -> Agenda:
    edits = extents(diff, role_of, changes)
    successors = (test for each, extent in edits.items() if extent for test in each.new)
    new_tests = list(dict.fromkeys([*changes.added, *successors]))
    has_tests = new_tests or _has_other_tests(diff, role_of, changes)
    languages = languages_of(suite.runner)
    mutants = (each for each in new_mutants(diff, role_of) if language_of(each.bug.path) in languages)
    return Agenda(
        new_tests,
        spread({each.bug: each for each in mutants}.values()) if has_tests else (),
        edited=[each for each, extent in edits.items() if extent is Extent.EDITED],
        with_more_items=[each for each, extent in edits.items() if extent is Extent.MORE_ITEMS],
    )


def brings_tests(diff: Diff, role_of: RoleOf, changes: TestChanges) -> bool:
    """A comment in a test file, or a test's new name, is no test."""
    if changes.added or _has_other_tests(diff, role_of, changes):
        return True
    return edits_a_test(diff, role_of, changes)


def _has_other_tests(diff: Diff, role_of: RoleOf, changes: TestChanges) -> bool:
    """Test data, or tests that cannot be read."""
    is_unread = any(isinstance(each, Unexamined) for each in changes.observations)
    paths = (each.new for each in diff.changes if each.new)
    return is_unread or any(role_of(path) is Role.TEST and not language_of(path) for path in paths)
