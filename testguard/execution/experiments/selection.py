"""The reported tests that the experiments are about."""

from collections.abc import Collection, Sequence
from functools import cached_property

from testguard.execution.experiments.lab import Tests
from testguard.model.cases import Case, Outcome
from testguard.model.facts import Agenda, Analysis, Reading, cases_of
from testguard.model.succession import Declaration, Fate, Succession
from testguard.rules.matching import Declarations

_MOST_EDITED_TESTS = 50
"""Of those that the comparison passes, and of the others."""


class Selection:
    def __init__(
        self, agenda: Agenda, analysis: Analysis, listing: Reading, own: Sequence[Reading], *, is_shard: bool
    ) -> None:
        self._agenda, self._analysis, self._is_shard = agenda, analysis, is_shard
        self._base = {case.id: case for case in listing.report.cases}
        self._old = Declarations(each.old for each in analysis.tests.successions)
        cases = cases_of(own)
        # With several workers, each lists the tests of the others.
        cases.sort(key=lambda case: case.outcome is not Outcome.LISTED)
        self.cases = list({case.id: case for case in cases}.values())

    def is_new(self, case: Case) -> bool:
        """A shard may have seen only a part of the base's tests."""
        return case.id not in self._base and not self._is_shard

    def new_tests(self, paths: Collection[str]) -> Tests:
        """If the report does not tell which they are, take the affected ones of these files, or else all tests."""
        if known := self._passing(self._agenda.new_tests, [*filter(self.is_new, self.cases)]):
            return known
        return Tests(files={path for path in self._analysis.replay.targets or () if path in paths} or None)

    def successors(self, edited: Collection[Succession]) -> Tests:
        return self._passing([test for each in edited for test in each.new]) or Tests([])

    def edited_tests(self, replayed: Reading) -> dict[Succession, list[Case]]:
        """Give each with the rows of its old version that pass on this code."""
        cases = replayed.report.cases
        rows = self._old.group(case for case in cases if case.outcome is Outcome.PASSED)
        # A test that fails in its old version shows a change of behaviour, which is reviewed as such.
        broken = self._old.group(case for case in cases if case.outcome is Outcome.FAILED)
        passing = [each for each in self._edited if each.old in rows]
        # Those come first that are least sure: only edited, or proved under assumptions.
        kept = [each for each in passing if each.fate.keeps_checks]
        kept.sort(key=lambda each: (each.fate is Fate.KEPT, not each.assumptions))
        others = [each for each in passing if not each.fate.keeps_checks and each.old not in broken]
        one_for_each_edit = {each.edits: each for each in reversed(kept) if each.edits}.values()
        chosen = (*kept[:_MOST_EDITED_TESTS], *one_for_each_edit, *others[:_MOST_EDITED_TESTS])
        return {each: rows[each.old] for each in chosen}

    @cached_property
    def _edited(self) -> list[Succession]:
        tests = self._analysis.tests.successions if self._agenda.with_more_items else ()
        before = Declarations(each.old for each in tests).group(self._base.values())
        now = Declarations(test for each in tests for test in each.new).group(self.cases)
        same_rows = (
            each
            for each in self._agenda.with_more_items
            if len(now.get(each.new[0], ())) <= len(before.get(each.old, ()))
        )
        return [*self._agenda.edited, *same_rows]

    def _passing(self, declared: Sequence[Declaration], more: Sequence[Case] = ()) -> Tests | None:
        """Select those of these tests that pass. None if the report has none of them."""
        files = {test.path for test in declared}
        if self._is_shard and not files <= {case.path for case in self.cases}:
            return Tests(files=files)
        changes = self._analysis.tests
        known = Declarations([*declared, *changes.added, *(test for each in changes.successions for test in each.new)])
        rows = known.group(self.cases)
        cases = {case.id: case for case in (*(case for test in declared for case in rows.get(test, ())), *more)}
        usable = [case for case in cases.values() if case.outcome in (Outcome.PASSED, Outcome.LISTED)]
        return Tests.of(usable) if cases else None
