"""Everything that a diff shows about one suite: its tests, its harness, and what must be replayed."""

from collections.abc import Iterable
from dataclasses import replace

from testguard.adapters.registry import harness_for, runners
from testguard.model.facts import Analysis
from testguard.model.observations import Unexamined
from testguard.model.plan import Suite
from testguard.model.source import Diff, Overlay, Role, RoleOf
from testguard.model.succession import DOCTEST, Declaration, TestChanges


def analyze_suite(diff: Diff, suite: Suite, role_of: RoleOf) -> Analysis:
    tests = _compare_tests(diff, suite, role_of)
    harness = tuple(harness_for(suite.runner).compare(suite, diff, role_of))
    replay = tests.replay
    if harness:
        # A changed harness can affect any test.
        restored = {path: diff.base.read(path) for path in diff.paths if role_of(path) is Role.HARNESS}
        replay = Overlay({**replay.files, **restored}, targets=None)
    return Analysis(tests, harness, replay, harness_for(suite.runner).runs_only_doctests(suite))


def without_analysis(diff: Diff, role_of: RoleOf, cause: str) -> Analysis:
    """Assume the worst: the harness has changed, and all of the base's tests must be replayed under the old one."""
    advice = "split the change or leave out the file that causes this, or ask a reviewer to read all of it and approve"
    restored = {path: diff.base.read(path) for path in diff.paths if role_of(path) in (Role.TEST, Role.HARNESS)}
    return Analysis(TestChanges(), (Unexamined(cause, advice=advice),), Overlay(restored, targets=None))


def _compare_tests(diff: Diff, suite: Suite, role_of: RoleOf) -> TestChanges:
    if own := runners()[suite.runner].comparison:
        return own.load()(diff, suite)
    from testguard.compare.tests import analyze

    changes = analyze(diff, suite, role_of)
    return _of_doctests(changes) if harness_for(suite.runner).runs_only_doctests(suite) else changes


def _of_doctests(changes: TestChanges) -> TestChanges:
    successions = tuple(each for each in changes.successions if each.old.names[:1] == (DOCTEST,))
    added = tuple(test for test in changes.added if test.names[:1] == (DOCTEST,))
    edited = [test for each in successions if each.affected for test in (each.old, *each.new)]
    replay, proof = _narrowed(changes.replay, edited), _narrowed(changes.proof, added)
    return replace(changes, successions=successions, added=added, replay=replay, proof=proof)


def _narrowed(overlay: Overlay, tests: Iterable[Declaration]) -> Overlay:
    if overlay.targets is None:
        return overlay
    return overlay._replace(targets=overlay.targets & {test.path for test in tests})
