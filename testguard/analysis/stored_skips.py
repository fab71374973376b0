"""Which skips of a stored run would happen again, although a server may have been down in that run."""

import re
from collections.abc import Sequence
from functools import cached_property

from testguard.change.change import Change
from testguard.compare.skips import may_skip, skips_by_machine
from testguard.model.cases import Case, Outcome
from testguard.model.codes import Code
from testguard.model.facts import Reading, cases_of
from testguard.model.finding import GateError
from testguard.model.frozen import Job
from testguard.model.paths import extension
from testguard.model.source import Role, text_of


def without_doubtful_skips(change: Change, job: Job, readings: Sequence[Reading]) -> list[Reading]:
    """Such a test counts as required. If it skips now too, that puts it in question, and the base runs."""
    skips = _Skips(change, job, readings)
    if doubtful := skips.whole_files - skips.by_machine:
        raise GateError(Code.EVIDENCE_INVALID, f"it skipped all of {min(doubtful)}, and so does not name those tests")

    def required(case: Case) -> Case:
        is_doubtful = case.outcome is Outcome.SKIPPED and not skips.is_certain(case)
        return case._replace(outcome=Outcome.LISTED) if is_doubtful else case

    return [each.with_cases([required(case) for case in each.report.cases]) for each in readings]


class _Skips:
    def __init__(self, change: Change, job: Job, readings: Sequence[Reading]) -> None:
        self._change, self._job, self._cases = change, job, cases_of(readings)
        self.whole_files = {path for reading in readings for path in reading.report.skipped_files}
        files = self.whole_files | {case.path for case in self._cases if case.outcome is Outcome.SKIPPED and case.path}
        own_names = {name for path in change.base.paths for name in re.split(r"[/.]", path)} if files else set()
        self.by_machine = {path for path in files if skips_by_machine(change.base, path, own_names)}

    def is_certain(self, case: Case) -> bool:
        if case.path is None or case.path not in self.by_machine:
            return False
        # One that is expected to fail has run, so nothing outside its file has skipped it.
        return bool(case.unmarked) or self._spells_reason(case.path, case.message) or not self._a_helper_may_skip

    def _spells_reason(self, path: str, message: str) -> bool:
        reason, source = message.strip().rpartition(": ")[2], text_of(self._change.base, path) or ""
        return bool(reason) and any(f"{quote}{reason}{quote}" in source for quote in "\"'")

    @cached_property
    def _a_helper_may_skip(self) -> bool:
        """A shared fixture or a parent class can skip the tests of any file."""
        base, role_of = self._change.base, self._change.delta.roles[self._job]
        kinds, homes = set(map(extension, self.by_machine)), self.whole_files | {case.path for case in self._cases}
        others = (path for path in base.paths if extension(path) in kinds and path not in homes)
        return any(role_of(path) in (Role.TEST, Role.HARNESS) and may_skip(base, path) for path in others)
