"""When the base has to run, beyond naming its tests, and what of it.

A test may skip or fail there only for want of its neighbours, so it never runs there without them.
"""

import re
from collections import defaultdict
from collections.abc import Sequence

from testguard.execution.workspace import Task
from testguard.model.cases import Case, Outcome
from testguard.model.evidence import Purpose, Shard
from testguard.model.facts import Analysis, Reading, cases_of
from testguard.model.patterns import id_matcher
from testguard.model.plan import Suite

_PASSES = (Outcome.PASSED, Outcome.FLAKY)


class Questions:
    def __init__(
        self, suite: Suite, analysis: Analysis, changed: frozenset[str], listing: Reading, own: Sequence[Reading]
    ) -> None:
        self._is_excluded = id_matcher(suite.exclude)
        self._changed, self._listing = changed, listing
        self._edited = {succession.old.path for succession in analysis.tests.successions}
        self._base = {case.id: case for case in listing.report.cases}
        cases = cases_of(own)
        self._known = {case.id for case in cases}
        self._outcomes = {case.id: case.outcome for case in cases if case.outcome is not Outcome.LISTED}
        self._fresh: dict[str | None, list[Case]] = defaultdict(list)
        for case in cases:
            if case.id not in self._base:
                self._fresh[case.path].append(case)
        self._reporting = {case.path for case in cases} | {p for each in own for p in each.report.skipped_files}
        self._unbuilt = {problem.path for reading in own for problem in reading.report.problems}

    def task(self, shard: Shard | None) -> Task | None:
        if not self._outcomes:
            return None
        if not any(case.outcome is Outcome.LISTED for case in self._base.values()):
            # The base has run already. A second run shows whether it gives the same ids twice.
            again = any(self._may_have_other_id(case) for case in self._base.values())
            return Task(Purpose.BASELINE, shard=self._listing.attempt.shard) if again else None
        in_question = [case for case in self._base.values() if self._is_in_question(case, shard)]
        if not in_question:
            return None
        if shard is None:
            return Task(Purpose.BASELINE)
        files = {case.path for case in in_question}
        neighbours = [
            case
            for case in self._base.values()
            if case.id in self._outcomes or case.path in files or self._is_lost(case, shard)
        ]
        return Task(Purpose.BASELINE, only=neighbours)

    def doubts_a_test(self, shard: Shard | None) -> bool:
        """Say whether a test is missing, skipped or failing that an earlier run of the base does not excuse."""
        as_listed = (
            case._replace(outcome=Outcome.LISTED) if case.outcome.executed else case for case in self._base.values()
        )
        return bool(self._unbuilt) or any(self._is_in_question(case, shard) for case in as_listed)

    def _is_in_question(self, case: Case, shard: Shard | None) -> bool:
        outcome = self._outcomes.get(case.id)
        if outcome is Outcome.FAILED:
            return case.outcome in (Outcome.LISTED, Outcome.SKIPPED)
        if outcome in _PASSES or case.outcome is not Outcome.LISTED or self._is_excluded(case.id):
            return False
        if outcome is not None:
            return True
        if not self._is_lost(case, shard) or case.path in self._unbuilt:
            return False
        # The diff accounts for a test that it removes or renames, unless what takes its place needs an excuse.
        return case.path not in self._edited or self._has_idle_successors or self._may_have_other_id(case)

    def _is_lost(self, case: Case, shard: Shard | None) -> bool:
        """A shard may name only the files of its own share."""
        is_seen = shard is None or case.path in self._reporting or case.path in self._changed
        return case.id not in self._known and is_seen

    @property
    def _has_idle_successors(self) -> bool:
        return any(case.outcome not in _PASSES for cases in self._fresh.values() for case in cases)

    def _may_have_other_id(self, case: Case) -> bool:
        fresh = self._fresh.get(case.path) if case.id not in self._known else None
        if not fresh or case.path not in self._edited:
            return bool(fresh)
        return _without_numbers(case.id) in {_without_numbers(other.id) for other in fresh}


def _without_numbers(test: str) -> str:
    return re.sub(r"-?\b\w*\d\w*", "", test)
