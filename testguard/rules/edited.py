"""A test whose set-up or input grew stays a note only if the experiments that could speak against it were made."""

from collections.abc import Iterator, Sequence

from testguard.model.cases import Outcome
from testguard.model.codes import Code
from testguard.model.evidence import Purpose
from testguard.model.experiments import Question
from testguard.model.facts import cases_of
from testguard.model.finding import Finding
from testguard.model.plan import Plan
from testguard.rules.experiments import GIVE_MORE_TIME, Answer


def settled(findings: Sequence[Finding], answers: Sequence[Answer], plan: Plan) -> Iterator[Finding]:
    searches = [answer for answer in answers if answer.question is Question.WEAKER]
    finished = [answer.standing.tally.facts for answer in searches if not answer.why_unfinished]
    replayed = (case for job in finished for case in cases_of(job.current(Purpose.REPLAY)))
    tried = {case.id for case in replayed if case.outcome is Outcome.PASSED}
    witnessed = {test for finding in findings if finding.bugs for test in finding.tests}
    # Another environment may have run the tests that this one skips.
    cleared = {_edit(each) for each in findings if each.code is Code.TEST_EDITED and tried.intersection(each.tests)}
    for finding in findings:
        if finding.code is not Code.TEST_EDITED:
            yield finding
        elif witnessed.isdisjoint(finding.tests):
            yield finding if _edit(finding) in cleared else _unsettled(finding, searches, plan)


def _edit(finding: Finding) -> tuple[object, ...]:
    return finding.path, finding.line, finding.before, finding.after


def _unsettled(finding: Finding, searches: Sequence[Answer], plan: Plan) -> Finding:
    why = next(filter(None, (answer.why_unfinished for answer in searches)), "the base's version did not pass here")
    advice = "leave the old test as it was and add a new one, or ask a reviewer to approve the change"
    if not plan.experiments.mutants:
        why = "the base's plan turns the experiments off"
    elif any(answer.is_out_of_time for answer in searches):
        advice = GIVE_MORE_TIME
    code = Code.ANALYSIS_INCOMPLETE
    message = f"{finding.message}; no experiment shows whether it is still as strong"
    return finding.model_copy(
        update={"code": code, "level": code.level, "message": message, "detail": why, "help": advice}
    )
