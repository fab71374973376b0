"""Did an edited test get weaker? A witness is a bug that its old version catches, and no test of the candidate."""

from collections.abc import Callable, Mapping, Sequence

from testguard.execution.experiments.lab import Lab, Series, Side, Tests
from testguard.experiments.reach import Lines
from testguard.model.cases import Case
from testguard.model.experiments import BugFate
from testguard.model.mutants import Mutant
from testguard.model.succession import Succession

_STEP = "comparing the edited tests with the base's"


class WitnessSearch:
    def __init__(
        self,
        lab: Lab,
        base: Side,
        own: Side,
        old: Mapping[Succession, Sequence[Case]],
        most: int,
        say: Callable[[str], None],
    ) -> None:
        """`old` has the rows of the base's versions that pass on this code."""
        self._lab, self._base, self._own, self._most, self._say = lab, base, own, most, say
        self._unwitnessed = {test: {case.id for case in rows} for test, rows in old.items()}
        self._old_tests = Tests.of([case for rows in old.values() for case in rows])
        self._queue: Sequence[Mutant] = ()
        self._now: Series | None = None
        """The candidate's tests that are likeliest to catch a bug."""

    @property
    def planned(self) -> int:
        return len(self._sample)

    def run(self, new_tests: Tests, rank: Callable[[Lines, Lines], Sequence[Mutant]], *, can_trace: bool) -> None:
        """`rank` gives the bugs, from the lines that the two versions run or, without those, by names alone."""
        lab = self._lab
        if not can_trace:
            self._queue = rank({}, {})
            lab.paths = {mutant.bug.path for mutant in self._sample}
            if not self._queue:
                return
        self._say(_STEP)
        before = lab.series(self._base, self._old_tests, traces=True)
        if new_tests.cases != []:
            self._now = lab.series(self._own, new_tests, traces=True)
        if can_trace:
            self._queue = rank(before.control.report.lines, self._now.control.report.lines if self._now else {})
        while untried := [mutant for mutant in self._sample if mutant.bug not in lab.outcomes.planted]:
            self._say(f"{_STEP} ({self.planned - len(untried) + 1} of {self.planned})")
            for mutant in lab.plant(self._now, untried) if self._now else untried[:1]:
                # One witness is enough for the tests that go to review anyway.
                if self._is_witness(mutant, before) and not any(test.fate.keeps_checks for test in self._unwitnessed):
                    return

    @property
    def _sample(self) -> list[Mutant]:
        return self._lab.outcomes.without_void(self._queue)[: self._most]

    def _fate(self, mutant: Mutant) -> BugFate:
        planted = self._lab.outcomes.planted.get(mutant.bug)
        return planted.fate if planted else BugFate.MISSED

    def _is_witness(self, mutant: Mutant, before: Series) -> bool:
        lab = self._lab
        if self._fate(mutant) in (BugFate.CAUGHT, BugFate.VOID):
            return False
        lab.plant(before, [mutant])
        if all(rows.isdisjoint(lab.outcomes.caught_on_base(mutant.bug)) for rows in self._unwitnessed.values()):
            return False
        if self._fate(mutant) is BugFate.MISSED:
            self._try_all_tests(mutant)
        if self._fate(mutant) is BugFate.SURVIVED:
            # With a new control, in case the trials so far have left something behind.
            lab.plant(lab.series(self._base, before.tests), [mutant])
        if self._fate(mutant) is not BugFate.WITNESS:
            return False
        catchers = lab.outcomes.caught_on_base(mutant.bug)
        self._unwitnessed = {test: rows for test, rows in self._unwitnessed.items() if rows.isdisjoint(catchers)}
        return True

    def _try_all_tests(self, mutant: Mutant) -> None:
        """A test that catches this bug may well catch the next, so it joins those that are tried first."""
        lab = self._lab
        self._say("trying all tests on a bug that only the base's version has caught")
        if failed := lab.plant_in_suite(self._own, mutant):
            known = self._now.passed if self._now else []
            self._now = lab.series(self._own, Tests.of([*known, *failed]))
            lab.plant(self._now, [mutant])
        if self._fate(mutant) is BugFate.MISSED:
            lab.plant(lab.series(self._own, Tests()), [mutant])
