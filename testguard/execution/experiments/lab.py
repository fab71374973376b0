"""Running the trials of one question, within its time."""

import time
from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from testguard.adapters.runner import Haste
from testguard.execution.experiments.bench import Bench
from testguard.execution.experiments.planting import ObstacleError
from testguard.execution.experiments.product import Product
from testguard.execution.workspace import Task
from testguard.model.cases import Case, Outcome
from testguard.model.evidence import Purpose, Stop
from testguard.model.experiments import Planting, Question, Trial
from testguard.model.facts import Reading, unbuilt_paths
from testguard.model.mutants import Mutant
from testguard.rules.trials import Effect, Outcomes, reaction

_PATIENCE_FACTOR, _PATIENCE_SECONDS = 3, 2


class OutOfTimeError(Exception):
    pass


class NoTestRanError(ObstacleError):
    pass


class Tests(NamedTuple):
    """A part of the suite. With neither field it is the whole."""

    cases: Sequence[Case] | None = None
    files: Collection[str] | None = None

    @classmethod
    def of(cls, cases: Sequence[Case]) -> "Tests":
        paths = {case.path for case in cases}
        return cls(cases, None if None in paths else {path for path in paths if path})

    def widened(self) -> list["Tests"]:
        """A test may need the others of its file, or of the suite, to run before it."""
        steps = [self, Tests(files=self.files), Tests()]
        return [step for number, step in enumerate(steps) if step not in steps[:number]]


class Side(NamedTuple):
    """The candidate's product, with the candidate's tests or the base's."""

    benches: Sequence[Bench]
    product: Product
    failing: frozenset[str]
    """The tests that have failed here with no bug."""
    has_base_tests: bool = False

    def close(self) -> None:
        for bench in self.benches:
            bench.close()


class Series(NamedTuple):
    """Some tests that have been seen to pass with no bug."""

    side: Side
    tests: Tests
    control: Reading
    is_exhaustive: bool
    is_fresh: bool

    @property
    def passed(self) -> list[Case]:
        return [case for case in self.control.report.cases if case.outcome is Outcome.PASSED]


class Lab:
    def __init__(self, question: Question, timeout: float, suite_seconds: float) -> None:
        self._question, self._timeout, self.suite_seconds = question, timeout, suite_seconds
        self._started = time.monotonic()
        self._trials: list[Reading] = []
        self.outcomes = Outcomes([])
        self.paths: Collection[str] = ()
        """The files that will get bugs."""

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    @property
    def last_seconds(self) -> float:
        return self._trials[-1].attempt.exit.seconds

    def series(
        self, side: Side, tests: Tests, *, is_exhaustive: bool = False, fresh: bool = False, traces: bool = False
    ) -> Series:
        """Find the narrowest way in which these tests pass."""
        bench, files = side.benches[0], side.product.with_comment(self.paths)
        trial = Trial(question=self._question, planting=Planting.CONTROL, has_base_tests=side.has_base_tests)
        for chosen, is_fresh in _ways(tests, may_reside=bench.can_reside and not fresh):
            self._demand_time(self.suite_seconds if chosen == Tests() else 0)
            [control] = self._run([(bench, self._task(trial, chosen, Haste(traces=traces)), files)], is_fresh)
            self._demand_end(control)
            if _is_sound(control, chosen, side.failing, by_row=is_exhaustive):
                break
        if not any(case.outcome is Outcome.PASSED for case in control.report.cases):
            is_idle = control.report.cases and all(case.outcome is Outcome.SKIPPED for case in control.report.cases)
            raise (NoTestRanError if is_idle else ObstacleError)("the tests do not pass when they are run again")
        return Series(side, chosen, control, is_exhaustive or chosen == Tests(), is_fresh)

    def plant(self, series: Series, mutants: Sequence[Mutant]) -> Sequence[Mutant]:
        """Try the first of these, and as many more as there are benches for. Return those."""
        benches, work = series.side.benches, []
        for bench, mutant in zip(benches, mutants, strict=False):
            files = series.side.product.with_edits([(mutant.bug.path, mutant.edit)])
            work.append((bench, self._against(series, bench, Planting.BUG, [mutant]), files))
        self._demand_time(series.control.attempt.exit.seconds)
        readings = self._run(work, series.is_fresh)
        effects = [reaction(reading, series.control).effect for reading in readings]
        for reading, effect in zip(readings, effects, strict=True):
            if effect is Effect.UNKNOWN:
                self._demand_end(reading)
        if not series.is_fresh and self._is_resident_blind(series, mutants[0], effects[0]):
            for bench in benches:
                bench.can_reside = False
            return self.plant(series, mutants)
        return mutants[: len(work)]

    def _is_resident_blind(self, series: Series, mutant: Mutant, effect: Effect) -> bool:
        """A command that builds the product before the tests does so only once for a resident runner."""
        bench = series.side.benches[0]
        if bench.can_reside and not bench.has_seen_a_bug:
            bench.has_seen_a_bug = effect is not Effect.UNNOTICED or self._notices_file_or_area(series, mutant)
        return bench.can_reside and not bench.has_seen_a_bug

    def _notices_file_or_area(self, series: Series, mutant: Mutant) -> bool:
        path = mutant.bug.path
        area = series.side.product.wrecked(path)
        return any(self._notices(series, [mutant], files) for files in ({path: area[path]}, area))

    def plant_in_suite(self, side: Side, mutant: Mutant) -> list[Case]:
        """Return the tests that fail. This saves a control of the whole suite, so only a pass shows anything."""
        files = side.product.with_edits([(mutant.bug.path, mutant.edit)])
        return _newly_failed(self._in_suite(side, Planting.BUG, [mutant], files), side)

    def wreck(self, series: Series, mutants: Sequence[Mutant]) -> None:
        """Find out whether any test loads the code around these."""
        files = series.side.product.wrecked(mutants[0].bug.path)
        if not self._notices(series, mutants, files) and not series.is_exhaustive:
            self._in_suite(series.side, Planting.WRECK, mutants, files)

    def _notices(self, series: Series, mutants: Sequence[Mutant], files: Mapping[str, bytes]) -> bool:
        self._demand_time(0)
        bench = series.side.benches[0]
        [reading] = self._run([(bench, self._against(series, bench, Planting.WRECK, mutants), files)], series.is_fresh)
        return reaction(reading, series.control).effect is not Effect.UNNOTICED

    def reaching(self, side: Side, mutants: Sequence[Mutant], known: Sequence[Case] = ()) -> Tests:
        """Add to the `known` tests all the others that come as far as one of these."""
        traps = [(mutant.bug.path, mutant.trap) for mutant in mutants if mutant.trap]
        if len(traps) < len(mutants):
            return Tests()
        trapped = self._in_suite(side, Planting.TRAPS, mutants, side.product.with_edits(traps))
        cases = {case.id: case for case in (*_newly_failed(trapped, side), *_cut_off(trapped, side), *known)}
        return Tests.of(list(cases.values())) if trapped.sound and trapped.report.cases else Tests()

    def _in_suite(
        self, side: Side, planting: Planting, mutants: Sequence[Mutant], files: Mapping[str, bytes]
    ) -> Reading:
        self._demand_time(self.suite_seconds)
        trial = Trial(
            question=self._question,
            planting=planting,
            bugs=tuple(mutant.bug for mutant in mutants),
            is_exhaustive=True,
            tolerated=tuple(sorted(side.failing)),
            patience=_patience(self.suite_seconds),
        )
        haste = Haste(stops_early=planting is not Planting.TRAPS and not side.failing)
        [reading] = self._run([(side.benches[0], self._task(trial, Tests(), haste), files)], fresh=True)
        return reading

    def _against(self, series: Series, bench: Bench, planting: Planting, mutants: Sequence[Mutant]) -> Task:
        control = series.control
        is_warm = bench.can_reside and bench.is_warm
        cold_seconds = min(self.suite_seconds, max(each.cold_seconds for each in series.side.benches))
        start = 0 if series.is_fresh or is_warm else cold_seconds
        trial = Trial(
            question=self._question,
            planting=planting,
            bugs=tuple(mutant.bug for mutant in mutants),
            has_base_tests=series.side.has_base_tests,
            is_exhaustive=series.is_exhaustive,
            control=control.attempt.id,
            patience=_patience(start + control.attempt.exit.seconds),
        )
        # Each of the base's tests that catches a bug has a witness in it.
        needs_all = series.side.has_base_tests or control.attempt.exit.code or _failed(control)
        return self._task(trial, series.tests, Haste(stops_early=not needs_all))

    def _task(self, trial: Trial, tests: Tests, haste: Haste) -> Task:
        left = max(self._timeout - self.seconds, 0.1)
        files = None if tests.files is None else sorted(tests.files)
        timeout = min(left, trial.patience or left)
        return Task(Purpose.EXPERIMENT, only=tests.cases, files=files, trial=trial, haste=haste, timeout=timeout)

    def _run(self, work: Sequence[tuple[Bench, Task, Mapping[str, bytes]]], fresh: bool) -> list[Reading]:
        with ThreadPoolExecutor(len(work)) as pool:
            readings = list(pool.map(lambda each: each[0].run(*each[1:], fresh=fresh), work))
        self._trials += readings
        self.outcomes = Outcomes(self._trials)
        return readings

    def _demand_time(self, seconds: float) -> None:
        if self.seconds + seconds >= self._timeout:
            raise OutOfTimeError

    def _demand_end(self, reading: Reading) -> None:
        ended = reading.attempt.exit
        if ended.stop is Stop.TIMEOUT:
            raise OutOfTimeError
        if ended.stop is not Stop.EXITED:
            raise ObstacleError(ended.reason or ended.stop)


def _ways(tests: Tests, *, may_reside: bool) -> list[tuple[Tests, bool]]:
    """List the selections to try, the cheapest first, each with whether it takes a fresh process."""
    if not (may_reside and tests.files):
        return [(each, True) for each in tests.widened()]
    *parts, whole = tests.widened()
    return [*((each, False) for each in parts), (parts[-1], True), (whole, True)]


def _patience(seconds: float) -> float:
    return round(_PATIENCE_FACTOR * seconds + _PATIENCE_SECONDS, 1)


def _is_sound(control: Reading, tests: Tests, failing: frozenset[str], *, by_row: bool) -> bool:
    """Every test ends as it did in the whole suite. A row whose id differs from run to run cannot be selected."""
    cases = control.report.cases
    passed = {case.id if by_row else (case.path, case.names) for case in cases if case.outcome is Outcome.PASSED}
    due = (case for case in tests.cases or () if case.outcome is not Outcome.LISTED)
    are_passed = all((case.id if by_row else (case.path, case.names)) in passed for case in due)
    fails_no_more = all(case.id in failing for case in _failed(control))
    return bool(cases) and not unbuilt_paths([control]) and are_passed and fails_no_more


def _newly_failed(reading: Reading, side: Side) -> list[Case]:
    return [case for case in _failed(reading) if case.id not in side.failing]


def _cut_off(reading: Reading, side: Side) -> list[Case]:
    """Where a trap ends a whole process, the tests that were still to come may reach it too."""
    waiting = (Outcome.LISTED, Outcome.UNFINISHED)
    known = {case.id for case in reading.report.cases if case.outcome not in waiting}
    return [case for case in reading.report.cases if case.id not in known and case.id not in side.failing]


def _failed(reading: Reading) -> list[Case]:
    return [case for case in reading.report.cases if case.outcome is Outcome.FAILED]
