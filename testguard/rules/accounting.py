"""Accounting for every required test that did not run under its own id."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

from testguard.model.cases import Case, Outcome
from testguard.model.evidence import Purpose
from testguard.model.facts import MEASURED, Facts, unbuilt_paths
from testguard.model.succession import Declaration, Fate, Succession
from testguard.rules.tally import Tally

Test = tuple[str | None, tuple[str, ...]]


class Absence(Enum):
    REPLACED = auto()
    """Its successors ran in its place."""
    DECLARED = auto()
    """The diff removes or disables it, which is a finding already."""
    VANISHED = auto()
    """The change removes what generated it."""
    SKIPPED = auto()
    MISSING = auto()
    UNKNOWN = auto()
    """The run or the build broke first, which is a finding already."""


@dataclass(frozen=True)
class Account:
    case: Case
    absence: Absence
    successors: tuple[Case, ...] = ()


def accounts(tally: Tally, facts: Facts) -> dict[str, Account]:
    accountant = _Accountant(tally, facts)
    return {test: accountant.account(case) for test, case in tally.required.items() if not tally.executed(test)}


class _Accountant:
    def __init__(self, tally: Tally, facts: Facts) -> None:
        self._tally = tally
        self._facts = facts
        self._skipped_files = {path for reading in tally.own_runs for path in reading.report.skipped_files}
        self._verdicts: dict[Declaration, tuple[Absence, tuple[Case, ...]]] = {}

    def account(self, case: Case) -> Account:
        tally = self._tally
        now, succession = tally.cases.get(case.id), tally.succession_of.get(case.id)
        # Leaving a test out through configuration is never explained by an edit beside it.
        if succession is not None and (now is None or now.outcome is Outcome.SKIPPED):
            if succession.fate is Fate.DISABLED and self._is_from_outside(succession):
                return Account(case, self._why_not_run(case, now))
            gone_and_flagged = not succession.new and succession.fate in (Fate.WEAKENED, Fate.CHANGED)
            if gone_and_flagged or succession.fate in (Fate.REMOVED, Fate.DISABLED):
                return Account(case, Absence.DECLARED)
            if succession.rows_proven or not _is_itself(succession):
                if succession.old not in self._verdicts:
                    self._verdicts[succession.old] = self._through_successors(succession)
                return Account(case, *self._verdicts[succession.old])
        if now is None and (stand_ins := self._under_other_ids.get(case.id)):
            return Account(case, Absence.REPLACED, stand_ins)
        return Account(case, self._why_not_run(case, now))

    def _is_from_outside(self, succession: Succession) -> bool:
        """A shared file that skips tests whose own file is untouched narrows the suite, as configuration would."""
        path = succession.old.path
        is_elsewhere = any(edit.fate is Fate.DISABLED and edit.path != path for edit in succession.edits)
        return is_elsewhere and path not in self._facts.changed_paths

    def _through_successors(self, succession: Succession) -> tuple[Absence, tuple[Case, ...]]:
        tally = self._tally
        rows = tally.successors(succession)
        ran = tuple(case for case in rows if case.outcome.executed)
        idle = [case for case in rows if not case.outcome.executed]
        # 1. Every successor ran.
        unrun = [new for new in succession.new if not any(case.outcome.executed for case in tally.rows.get(new, ()))]
        # 2. No fewer rows ran, unless the source proves that rows were merged and none was left out.
        enough = len(ran) >= max(self._demand[new] for new in succession.new) if succession.new else False
        # 3. New rows may bring their own skips, but nothing more is deselected than before.
        deselected = _count(rows, Outcome.DESELECTED) > _count(tally.base_rows[succession.old], Outcome.DESELECTED)
        if ran and not unrun and not deselected and (enough or (succession.rows_proven and not idle)):
            return Absence.REPLACED, ran
        paths = {new.path for new in succession.new}
        if _count(idle, Outcome.SKIPPED) or paths & self._skipped_files:
            return Absence.SKIPPED, ()
        if tally.cut_short or self._is_unbuilt(paths):
            return Absence.UNKNOWN, ()
        return Absence.VANISHED if ran and not idle and not unrun else Absence.MISSING, ()

    def _why_not_run(self, case: Case, now: Case | None) -> Absence:
        tally = self._tally
        now = now or self._idle_parent(case)
        if (now and now.outcome is Outcome.SKIPPED) or (now is None and case.path in self._skipped_files):
            return Absence.SKIPPED
        if now and now.outcome is Outcome.DESELECTED:
            return Absence.MISSING
        if tally.cut_short or (now is None and self._is_unbuilt({case.path})):
            return Absence.UNKNOWN
        if now is not None:
            return Absence.MISSING
        if tally.facts.analysis.harness and case.path not in self._facts.changed_paths and case.path is not None:
            return Absence.MISSING
        if case.path in self._reporting_paths or case.path in self._facts.changed_paths:
            return Absence.VANISHED
        # With no source to go by, the test's name leaving the changed files is the only sign of a deletion.
        return Absence.VANISHED if case.name in tally.facts.dropped_names else Absence.MISSING

    def _idle_parent(self, case: Case) -> Case | None:
        """A subtest is named only when its parent runs, so until then it shares that one's fate."""
        parent = next(filter(None, map(self._tally.cases.get, case.parents)), None)
        return parent if parent and not parent.outcome.executed else None

    def _is_unbuilt(self, paths: set[str] | set[str | None]) -> bool:
        """An error in one file can stop others, unless the base has it too and still gave these tests."""
        return bool(self._tally.broken_paths & paths or self._newly_broken)

    @cached_property
    def _newly_broken(self) -> set[str | None]:
        return self._tally.broken_paths - unbuilt_paths(self._tally.facts.current(Purpose.LISTING))

    @cached_property
    def _reporting_paths(self) -> set[str]:
        return {case.path for case in self._tally.cases.values() if case.path}

    @cached_property
    def _demand(self) -> Counter[Declaration]:
        """How many required rows each successor takes over. Rows that are split over several count for none."""
        demand: Counter[Declaration] = Counter()
        for succession in self._tally.successions:
            required = sum(case.id in self._tally.required for case in self._tally.base_rows.get(succession.old, ()))
            for new in succession.new:
                demand[new] += required if len(succession.new) == 1 else 1
        return demand

    @cached_property
    def _under_other_ids(self) -> dict[str, tuple[Case, ...]]:
        """Find the stand-ins of tests whose ids hold a time or a random value: the base does not give them twice."""
        tally = self._tally
        added = {case.id for new in tally.facts.analysis.tests.added for case in tally.rows.get(new, ())}
        now = [case for case in tally.cases.values() if case.outcome.executed and case.id not in added]
        found: dict[str, tuple[Case, ...]] = {}
        for listed, again in self._base_run_twice():
            # Where the random part is in a test's very name, only its file is left to go by.
            steady = {_test(case) for case in listed} & {_test(case) for case in again}
            # A row that the second run was not asked for answers for itself alone.
            unasked = tally.base.keys() - {case.id for case in listed}
            second_run = _grouped(again, steady)
            candidate = _grouped((case for case in now if case.id not in unasked), steady)
            for key, cases in _grouped(listed, steady).items():
                second, stand_ins = second_run[key], tuple(candidate[key])
                is_unstable = {case.id for case in cases} != {case.id for case in second}
                owed = len(cases) - _count(second, Outcome.SKIPPED)
                if is_unstable and stand_ins and len(stand_ins) >= owed:
                    found |= dict.fromkeys((case.id for case in cases), stand_ins)
        return found

    def _base_run_twice(self) -> Iterator[tuple[list[Case], Sequence[Case]]]:
        job = self._tally.facts
        for reading in job.current(Purpose.BASELINE):
            listings = [each for each in job.current(Purpose.LISTING) if each.attempt.shard == reading.attempt.shard]
            if reading.sound and reading.attempt.subject != MEASURED and listings:
                cases = (case for case in listings[0].report.cases if case.outcome is not Outcome.DESELECTED)
                yield [case for case in cases if not reading.asked or case.id in reading.asked], reading.report.cases


def _grouped(cases: Iterable[Case], steady: set[Test]) -> dict[Test, list[Case]]:
    groups: dict[Test, list[Case]] = defaultdict(list)
    for case in cases:
        groups[_test(case) if _test(case) in steady else (case.path, ())].append(case)
    return groups


def _test(case: Case) -> Test:
    return case.path, case.names


def _is_itself(succession: Succession) -> bool:
    return [(new.path, new.names) for new in succession.new] == [(succession.old.path, succession.old.names)]


def _count(cases: list[Case], outcome: Outcome) -> int:
    return sum(case.outcome is outcome for case in cases)
