"""The findings of the experiments: thin tests, survivors, and witnesses that a test got weaker."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from testguard.model.codes import Code, Level
from testguard.model.evidence import Purpose
from testguard.model.experiments import BugFate, Experiment, Inquiry, Question
from testguard.model.facts import Facts, Reading, cases_of
from testguard.model.finding import Finding
from testguard.model.mutants import Bug, area_of
from testguard.model.succession import Succession
from testguard.rules.fates import HARMFUL
from testguard.rules.matching import Declarations
from testguard.rules.standing import Standing
from testguard.rules.trials import MOST_SHOWN, Outcomes, Score, enough_of, trial_of

_ABOUT_AN_OLD_TEST = set(HARMFUL.values())
GIVE_MORE_TIME = "raise `experiments.timeout` in the base's plan, or ask a reviewer to approve the change"

_Catches = dict[Succession, tuple[Bug, list[str]]]


class Answer(NamedTuple):
    """One question of one job, over all of its shards."""

    standing: Standing
    question: Question
    inquiries: Sequence[Inquiry]
    """There are none if the job has only given a second opinion."""
    trials: Sequence[Reading]
    outcomes: Outcomes

    @property
    def summary(self) -> Experiment:
        return Experiment(
            job=self.standing.tally.job,
            question=self.question,
            planted=tuple(self.outcomes.planted.values()),
            seconds=round(sum(reading.attempt.exit.seconds for reading in self.trials), 3),
            out_of_time=self.is_out_of_time,
        )

    @property
    def is_out_of_time(self) -> bool:
        return any(inquiry.out_of_time for inquiry in self.inquiries)

    @property
    def why_unfinished(self) -> str | None:
        if self.is_out_of_time:
            return "the experiments ran out of time"
        return next((inquiry.obstacle for inquiry in self.inquiries if inquiry.obstacle), None)


def answers_of(standings: Sequence[Standing], facts: Facts) -> list[Answer]:
    asked = [inquiry for run in facts.manifest.runs for inquiry in run.inquiries]
    answers = []
    for standing in standings:
        job = standing.tally.facts
        for question in Question:
            if own := [each for each in asked if (each.job, each.question) == (job.job, question)]:
                inquiries = [each for each in own if not each.is_second_opinion]
                trials = [reading for reading in job.trials if trial_of(reading).question is question]
                answers.append(Answer(standing, question, inquiries, trials, Outcomes(trials)))
    return answers


def with_experiments(findings: Iterable[Finding], answers: Sequence[Answer]) -> list[Finding]:
    """A bug that a test of any suite or environment catches is caught."""
    found = list(findings)
    caught = {bug for answer in answers for bug in answer.outcomes.having(BugFate.CAUGHT)}
    for answer in answers:
        if answer.question is Question.WEAKER:
            witnesses = _by_test(answer, [bug for bug in answer.outcomes.having(BugFate.WITNESS) if bug not in caught])
            found = [*_with_witnesses(found, witnesses), *_lost_catches(found, answer, witnesses)]
        elif answer.inquiries:
            found += (*_thin_tests(answer, caught), *_unloaded_code(answer, caught))
    return _once_for_each_bug(found)


def _once_for_each_bug(findings: Sequence[Finding]) -> list[Finding]:
    """Several jobs may have missed the same."""
    notes = {each.bugs: each for each in reversed(findings) if each.code is Code.MUTANT_SURVIVED}
    return [each for each in findings if each.code is not Code.MUTANT_SURVIVED or notes[each.bugs] is each]


def _thin_tests(answer: Answer, caught: set[Bug]) -> Iterator[Finding]:
    fates = {bug: BugFate.CAUGHT if bug in caught else each.fate for bug, each in answer.outcomes.planted.items()}
    planned = min((inquiry.planned for inquiry in answer.inquiries if inquiry.planned), default=0)
    score = Score.of(planned, fates.values())
    survivors = [bug for bug, fate in fates.items() if fate is BugFate.SURVIVED]
    if score.is_thin:
        message = "the tests catch few of the bugs that were planted in the changed lines"
        detail = f"at least {score.survived} of {planned} planted bugs passed every test{answer.standing.where}"
        yield _at_bugs(Code.THIN_TEST, message, survivors[:MOST_SHOWN], detail=detail)
        return
    own = Score.of(planned, (each.fate for each in answer.outcomes.planted.values()))
    if not (own.is_clear or own.is_thin):
        yield from _undecided(answer, own)
    missed = [bug for bug, fate in fates.items() if fate is BugFate.MISSED]
    for bug in [*survivors, *missed][:MOST_SHOWN]:
        who = "no test notices" if bug in survivors else "the new and edited tests do not notice"
        yield _at_bugs(Code.MUTANT_SURVIVED, f"{who} a bug that was planted in this line{answer.standing.where}", [bug])


def _undecided(answer: Answer, score: Score) -> Iterator[Finding]:
    """Slow tests that catch their share of what could be tried are no reason for alarm."""
    why, missed = answer.why_unfinished, answer.outcomes.having(BugFate.MISSED, BugFate.SURVIVED)
    if score.caught >= max(1, enough_of(score.caught + len(missed))):
        return
    if why is None:
        message = f"{answer.standing.tally.job}: the evidence lacks experiments that this change calls for"
        yield Finding.of(Code.EVIDENCE_INVALID, message)
    else:
        message = f"it is not known whether the tests check the changed lines{answer.standing.where}"
        advice = GIVE_MORE_TIME if answer.is_out_of_time else "let the tests pass when they are run again"
        yield _at_bugs(Code.ANALYSIS_INCOMPLETE, message, missed[:MOST_SHOWN], detail=why, help=advice)


def _unloaded_code(answer: Answer, caught: set[Bug]) -> Iterator[Finding]:
    if not answer.outcomes.planted and not any(inquiry.planned for inquiry in answer.inquiries):
        message = f"the product's logic changes, and none of the new and edited tests ran{answer.standing.where}"
        yield Finding.of(Code.UNTESTED_CHANGE, message)
    tested = {area_of(bug.path) for bug in caught}
    unloaded = (bug for bug in answer.outcomes.having(BugFate.VOID) if answer.outcomes.is_loaded(bug) is False)
    for area, bug in {area_of(bug.path): bug for bug in unloaded}.items():
        if area not in tested:
            advice = "add a test for it; if the tests run a built copy, let the suite's `command` build it"
            message = f"no test loads the changed code in {bug.path}{answer.standing.where}"
            yield Finding.of(Code.UNTESTED_CHANGE, message, help=advice, path=bug.path, line=bug.line)


def _at_bugs(
    code: Code, message: str, bugs: Sequence[Bug], *, detail: str | None = None, help: str | None = None
) -> Finding:
    path, line = (bugs[0].path, bugs[0].line) if bugs else (None, None)
    return Finding.of(code, message, path=path, line=line, bugs=bugs, detail=detail, help=help)


def _with_witnesses(findings: Sequence[Finding], witnesses: _Catches) -> Iterator[Finding]:
    """A witness goes onto the finding about its test. The lack of a witness changes nothing."""
    for finding in findings:
        bug = next((bug for test, (bug, rows) in witnesses.items() if _is_about(finding, test, rows)), None)
        yield finding.model_copy(update={"bugs": (bug,)}) if bug else finding


def _lost_catches(findings: Sequence[Finding], answer: Answer, witnesses: _Catches) -> Iterator[Finding]:
    """Of the tests that nothing else has sent to review."""
    unconfirmed = answer.outcomes.having(BugFate.MISSED, BugFate.SURVIVED) if answer.why_unfinished else []
    missers: dict[Bug, dict[Succession, list[str]]] = defaultdict(dict)
    for test, (bug, rows) in (_by_test(answer, unconfirmed) | witnesses).items():
        if test.fate.keeps_checks and not any(_is_about(finding, test, rows) for finding in findings):
            missers[bug][test] = rows
    for bug, tests in missers.items():
        test, ids = next(iter(tests)), [row for rows in tests.values() for row in rows]
        now = test.new[0] if test.new else test.old
        path, line, before, after = test.edits[0][2:6] if test.edits else (now.path, now.line, None, None)
        about = partial(Finding.of, path=path, line=line, tests=ids, before=before, after=after, bugs=[bug])
        if test in witnesses:
            message = f"{test.old} lets a bug through that the base's version catches"
            assumed = [f"reading the source assumed: {each.statement}" for each in sorted(test.assumptions)]
            yield about(Code.ASSERTION_WEAKENED, message, detail=None if test.edits else "\n".join(assumed))
        else:
            message = f"{test.old} misses a bug that the base's version catches, and the other tests could not be tried"
            yield about(Code.ANALYSIS_INCOMPLETE, message, detail=answer.why_unfinished, help=GIVE_MORE_TIME)


def _by_test(answer: Answer, bugs: Sequence[Bug]) -> _Catches:
    """For each of the base's tests, the first of these bugs that it catches, and the ids of all its rows."""
    job = answer.standing.tally.facts
    successions = {each.old: each for each in job.analysis.tests.successions if each.affected}
    replayed = {case.id: case for case in cases_of(job.current(Purpose.REPLAY))}
    found: _Catches = {}
    for test, cases in Declarations(successions).group(replayed.values()).items():
        rows = sorted(case.id for case in cases)
        if bug := next((bug for bug in bugs if not answer.outcomes.caught_on_base(bug).isdisjoint(rows)), None):
            found[successions[test]] = bug, rows
    return found


def _is_about(finding: Finding, test: Succession, rows: Sequence[str]) -> bool:
    is_about_a_test = finding.code in _ABOUT_AN_OLD_TEST and finding.level is Level.REVIEW
    return is_about_a_test and not {str(test.old), *rows}.isdisjoint(finding.tests)
