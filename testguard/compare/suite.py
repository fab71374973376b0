"""Everything that a diff shows about one suite: its tests, its harness, and what must be replayed."""

from testguard.adapters.registry import harness_for, runners
from testguard.model.facts import Analysis
from testguard.model.observations import Unexamined
from testguard.model.plan import Suite
from testguard.model.source import Diff, Overlay, Role, RoleOf
from testguard.model.succession import TestChanges


def analyze_suite(diff: Diff, suite: Suite, role_of: RoleOf) -> Analysis:
    tests = _compare_tests(diff, suite, role_of)
    harness = tuple(harness_for(suite.runner).compare(suite, diff, role_of))
    replay = tests.replay
    if harness:
        # A changed harness can affect any test.
        restored = {path: diff.base.read(path) for path in diff.paths if role_of(path) is Role.HARNESS}
        replay = Overlay({**replay.files, **restored}, targets=None)
    return Analysis(tests, harness, replay)


def without_analysis(diff: Diff, role_of: RoleOf, cause: str) -> Analysis:
    """Assume the worst: the harness has changed, and all of the base's tests must be replayed under the old one."""
    advice = "split the change or leave out the file that causes this, or ask a reviewer to read all of it and approve"
    restored = {path: diff.base.read(path) for path in diff.paths if role_of(path) in (Role.TEST, Role.HARNESS)}
    return Analysis(TestChanges(), (Unexamined(cause, advice=advice),), Overlay(restored, targets=None))


def _compare_tests(diff: Diff, suite: Suite, role_of: RoleOf) -> TestChanges:
    if own := runners()[suite.runner].comparison:
        return own.load()(diff, suite)
    from testguard.compare.tests import analyze

    return analyze(diff, suite, role_of)
