"""What a change does to a suite's tests, as far as their source shows. No project code runs."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from functools import cache, partial
from typing import TYPE_CHECKING

from testguard.adapters.ecosystem import Language
from testguard.adapters.registry import harness_for, language_of, languages_of
from testguard.compare.renames import find_renames
from testguard.compare.roles import is_document
from testguard.model.plan import Suite
from testguard.model.source import Diff, FileChange, Role, RoleOf, Tree, source_of
from testguard.model.succession import TestChanges

if TYPE_CHECKING:
    from testguard.compare.impact import Impact


def analyze(diff: Diff, suite: Suite, role_of: RoleOf) -> TestChanges:
    role_of = cache(role_of)
    languages = languages_of(suite.runner)
    data = [each for each in diff.changes if _is_data(each, role_of, languages) or _is_closed(each, diff, role_of)]
    changed = [language_of(path) for path in diff.paths if role_of(path) in (Role.TEST, Role.PRODUCT)]
    concerned = [language for language in languages if data or language in changed]
    if not data and not concerned:
        return TestChanges()
    from testguard.compare.impact import Impact

    trees = (diff.base, diff.head)
    impacts = [
        Impact(diff, role_of, language, *(language.reader.load()(tree).for_suite(suite) for tree in trees))
        for language in concerned
    ]
    # Most changes end here, before the prover is even imported.
    if not data and not any(impact.files for impact in impacts):
        return TestChanges()
    return _compare(diff, suite, role_of, impacts, data)


def inline_tests(tree: Tree, path: str) -> list[bytes]:
    """Return the text of the tests inside a product file."""
    language = language_of(path)
    return list(language.reader.load()(tree).inline_tests(path, source_of(tree, path))) if language else []


def _is_data(change: FileChange, role_of: RoleOf, languages: Sequence[Language]) -> bool:
    path = change.paths[0]
    return role_of(path) is Role.TEST and language_of(path) not in languages


def _is_closed(change: FileChange, diff: Diff, role_of: RoleOf) -> bool:
    """A submodule of tests whose files do not show."""
    return change.paths[0] in diff.submodules and role_of(change.paths[0]) is Role.TEST


def _compare(
    diff: Diff, suite: Suite, role_of: RoleOf, impacts: Sequence[Impact], changed_data: Sequence[FileChange]
) -> TestChanges:
    from testguard.compare import data, replay
    from testguard.compare.comparison import Comparison
    from testguard.compare.other_languages import unread_edit

    renames = cache(partial(find_renames, diff, role_of))
    runs_doctests = cache(partial(harness_for(suite.runner).runs_doctests, suite, diff.base))
    losses = {
        change: data.loss(diff, change, only_examples=is_document(change.paths[0], suite))
        for change in changed_data
        if data.is_data(change.paths[0]) or is_document(change.paths[0], suite)
    }
    # That lines were only removed can be told in any language.
    in_doubt = (change for change, lost in losses.items() if not (lost and lost.is_removal))
    unread = {change: edit for change in in_doubt if (edit := unread_edit(diff, change, suite))}
    edited = [change.old for change in losses if change.old]
    kept = data.kept(diff, [change for change, lost in losses.items() if not lost and change not in unread])
    outcomes = []
    for impact in impacts:
        with suppress(RecursionError):  # The comparison meets the same file, and reports it.
            impact.spread([path for change in losses for path in change.paths])
        outcomes.append(Comparison(impact, renames, kept, runs_doctests).run())

    successions = tuple(each for outcome in outcomes for each in outcome.successions)
    added = tuple(each for outcome in outcomes for each in outcome.added)
    compared = {path for outcome in outcomes for path in outcome.compared_data}
    observations = [each for outcome in outcomes for each in outcome.observations]
    observations += unread.values()
    observations += [
        data.observed(change, lost)
        for change, lost in losses.items()
        if lost and change.old not in compared and change not in unread
    ]
    edited += [path for impact in impacts for path in impact.code_read_as_text()]
    targets = _targets(impacts, edited, {path for outcome in outcomes for path in outcome.touched})
    inline = {
        (change.old, change.new): impact.head
        for impact in impacts
        for change in impact.changed
        if change.old and change.new and role_of(change.new) is Role.PRODUCT
    }
    # New test code that every test can see may be what makes an old one pass.
    everything = any(outcome.leaks for outcome in outcomes)
    everything |= any(impact.head.is_loaded_unasked(path) for impact in impacts for path in impact.files)
    return TestChanges(
        successions,
        added,
        tuple(observations),
        replay.plan_replay(diff, role_of, inline, None if everything else targets, successions, renames),
        replay.plan_proof(diff, role_of, inline, added),
    )


def _targets(impacts: Sequence[Impact], data: Sequence[str], touched: set[str]) -> set[str] | None:
    """Add the test files that may read edited data. If nothing tells which do, any may."""
    for path in data:
        readers = [
            reader
            for impact in impacts
            for user in impact.readers(path) or ()
            if (reader := impact.files.get(user, FileChange(user, user)).old) and impact.base.module(reader).tests()
        ]
        if not readers:
            return None
        touched.update(readers)
    return touched
