"""Taking a run's signed baseline for one job, and recording that. One that does not fit is no error."""

from pathlib import Path
from typing import TYPE_CHECKING

from testguard.evidence.bundle import baseline_folder
from testguard.execution.conditions import conditions_of
from testguard.execution.session import Session
from testguard.model.evidence import BaselineUse
from testguard.model.finding import GateError
from testguard.model.frozen import Job
from testguard.model.plan import Isolation

if TYPE_CHECKING:
    from testguard.analysis.stand_in import StandIn


class SignedBaseline:
    def __init__(self, session: Session, job: Job, level: Isolation) -> None:
        self._session, self._job, self._recorder = session, job, session.recorder
        self.stand_in: StandIn | None = None
        run = self._recorder.run
        # A job comes here again when the base is to be measured. What it has refused stays refused.
        is_first = not run.conditions_of(job)
        if is_first:
            conditions = conditions_of(session.change, job, run, session.providers[job].offered)
            self._recorder.note_conditions(conditions)
        if session.options.baseline and (is_first or run.baseline_of(job)):
            try:
                self._take(session.options.baseline, level)
            except (GateError, OSError) as error:
                self.drop(str(error))

    def drop(self, reason: str) -> None:
        self.stand_in = None
        self._session.say(f"{self._job}: the signed baseline is not used: {reason}")
        if use := self._recorder.run.baseline:
            jobs = tuple(job for job in use.jobs if job != self._job)
            self._recorder.note_baseline(use.model_copy(update={"jobs": jobs}) if jobs else None)

    def _take(self, folder: Path, level: Isolation) -> None:
        # Checking a signature takes imports that most local runs can do without.
        from testguard.analysis.stand_in import stand_in_for
        from testguard.evidence.excerpt import open_excerpt

        change, run = self._session.change, self._recorder.run
        excerpt = open_excerpt(
            baseline_folder(self._recorder.bundle, run.baseline.id) if run.baseline else folder, change.plan.keys
        )
        self.stand_in = stand_in_for(change, self._job, run, level, excerpt)
        if run.baseline_of(self._job):
            return
        if not (kept := baseline_folder(self._recorder.bundle, excerpt.id)).exists():
            excerpt.copy_to(kept)
        binding, others = excerpt.signed.manifest.binding, run.baseline.jobs if run.baseline else ()
        self._recorder.note_baseline(BaselineUse(id=excerpt.id, binding=binding, jobs=(*others, self._job)))
        self._session.say(f"{self._job}: the signed baseline from {binding.candidate[:12]} stands in for the base")
