"""What the analysis process is asked before there is any evidence. Each function takes the change first."""

from collections.abc import Collection, Sequence
from functools import cache
from itertools import islice

from testguard.adapters.registry import harness_for
from testguard.awareness import find_test_awareness
from testguard.change.change import Change
from testguard.change.encodings import reencoded_files
from testguard.compare.gate import find_gate_changes
from testguard.compare.other_languages import edits_outside_derived_suites
from testguard.compare.shared_files import worth_watching
from testguard.experiments.agenda import agenda_of, brings_tests
from testguard.experiments.new_code import new_mutants
from testguard.experiments.reach import Lines, reached_mutants
from testguard.experiments.sites import RESERVE, takes_bugs
from testguard.model.facts import Agenda, Analysis, DiffFacts, StagedFacts
from testguard.model.frozen import FrozenPlan, Job
from testguard.model.mutants import Mutant
from testguard.model.observations import DiffObservation, LostFault, UntestedLogic
from testguard.model.patterns import path_matcher
from testguard.model.succession import DOCTEST, Succession
from testguard.plan.strictness import compare_plans


def frozen_plan(change: Change) -> FrozenPlan:
    return change.frozen


def suite_analysis(change: Change, job: Job) -> Analysis:
    return change.delta.analysis(job)


def proof_commit(change: Change, job: Job) -> str:
    return change.delta.proof_tree(job).commit


def may_need_other_trees(change: Change, job: Job) -> bool:
    """Say whether a replay, a fault, a canary or a proof is likely to follow the candidate's run."""
    analysis = change.delta.analysis(job)
    if analysis.replay.needed or analysis.tests.proof.needed or analysis.harness:
        return True
    is_data_changed = worth_watching(change.diff, change.delta.roles[job])
    return bool(is_data_changed or change.plan.faults or change.concealed or change.branch_review(job).has_versions)


@cache
def agenda(change: Change, job: Job) -> Agenda:
    if change.not_analysed or not change.plan.experiments.mutants:
        return Agenda()
    found = agenda_of(change.diff, change.suites[job], change.delta.roles[job], change.delta.analysis(job).tests)
    return found._replace(mutants=found.mutants[: RESERVE * change.plan.experiments.mutants])


def mutants_near(change: Change, job: Job, tests: Sequence[Succession], before: Lines, now: Lines) -> list[Mutant]:
    ranked = () if change.not_analysed else reached_mutants(change.diff, change.delta.roles[job], tests, before, now)
    return list(islice(ranked, RESERVE * change.plan.experiments.mutants))


def rehearse(change: Change, jobs: Collection[Job]) -> None:
    """Do now what judging will need. If that proves fatal, the run must replay what a judge without it expects."""
    diff_facts(change, running=jobs)
    for job in jobs:
        change.branch_review(job)
        agenda(change, job)


def diff_facts(change: Change, running: Collection[Job] = ()) -> DiffFacts:
    """The fates of the tests of the `running` jobs are left to be judged with their evidence."""
    observations = _observations(change)
    facts = DiffFacts(observations, _fates(change, running))
    if change.staged is None or change.not_analysed:
        return facts
    return facts._replace(
        staged=StagedFacts(change.staged.paths, _as_staged(change), DiffFacts(observations, _fates(change)))
    )


@cache
def _as_staged(change: Change) -> DiffFacts:
    assert change.staged
    return diff_facts(change.with_candidate(change.staged.tree))


@cache
def _observations(change: Change) -> list[DiffObservation]:
    delta = change.delta
    found: list[DiffObservation] = [
        *compare_plans(change.plan, delta.stored),
        *(LostFault(patch, is_edited=False) for patch, tree in change.faulty_trees.items() if tree is None),
        *find_gate_changes(delta.stored),
        *reencoded_files(change.repository, change.base, change.tested, delta.diff, delta.role_of),
        *edits_outside_derived_suites(delta.diff, delta.role_of),
    ]
    if not change.not_analysed:
        found += find_test_awareness(delta.diff, delta.role_of, path_matcher(change.plan.allow_test_aware))
        found += _untested_logic(change)
    for analysis in map(delta.analysis, change.suites):
        found += (*analysis.harness, *analysis.tests.observations)
    return found


def _untested_logic(change: Change) -> list[UntestedLogic]:
    delta = change.delta
    if not any(takes_bugs(delta.diff, delta.role_of, each.new) for each in delta.diff.changes if each.new):
        return []
    if any(brings_tests(delta.diff, delta.roles[job], delta.analysis(job).tests) for job in change.suites):
        return []
    first = next(new_mutants(delta.diff, delta.role_of), None)
    return [UntestedLogic(first.bug.path, first.bug.line)] if first else []


def _fates(change: Change, running: Collection[Job] = ()) -> list[Succession]:
    fates: list[Succession] = []
    for job, suite in change.suites.items():
        successions = () if job in running else change.delta.analysis(job).tests.successions
        tests = [each for each in successions if each.old.names[:1] != (DOCTEST,)]
        # An example in a docstring is a test only if the suite runs it.
        with_doctests = len(tests) < len(successions) and harness_for(suite.runner).runs_doctests(suite, change.base)
        fates += successions if with_doctests else tests
    return fates
