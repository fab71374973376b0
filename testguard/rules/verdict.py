"""Every rule, applied to the facts."""

from collections.abc import Callable, Iterator, Sequence

from testguard.model.approval import ReviewRecord
from testguard.model.cases import Outcome
from testguard.model.codes import Code, Level
from testguard.model.evidence import Purpose
from testguard.model.facts import Facts
from testguard.model.finding import Finding
from testguard.model.measures import Metric
from testguard.model.plan import Isolation
from testguard.model.result import Behavior, Completeness, Counts, JobSummary, Ledger, Result
from testguard.rules import (
    attempts,
    branch,
    completeness,
    edited,
    experiments,
    failures,
    faults,
    replay,
    requirements,
    sets,
    thresholds,
)
from testguard.rules.accounting import Absence
from testguard.rules.decision import approval_digest, decide, execution_of, in_order
from testguard.rules.diff import diff_findings, findings_of
from testguard.rules.ledger import counts_of, ledger_of
from testguard.rules.policy import under_policy
from testguard.rules.standing import Standing, standing_of

JOB_RULES: tuple[Callable[[Standing, Facts], Iterator[Finding]], ...] = (
    completeness.missing_attempts,
    attempts.broken_runs,
    attempts.contradicted_exits,
    attempts.unclean_services,
    attempts.changed_sources,
    attempts.incomplete_baseline,
    attempts.unfit_excuses,
    attempts.passed_canary,
    attempts.missing_artifacts,
    failures.failures,
    failures.earlier_build_failures,
    sets.required_tests_not_run,
    sets.new_tests_not_run,
    sets.no_tests,
    sets.renamed_tests,
    sets.changed_tests,
    replay.unproven_change,
)


def verdict(facts: Facts, review: ReviewRecord | None = None) -> tuple[Result, Ledger]:
    """`review` is what a CI platform adds. An approval names this result's digest, so it comes afterwards."""
    standings = [standing_of(job, facts) for job in facts.jobs]
    statuses = requirements.requirement_statuses(standings, facts)
    changed_lines = thresholds.changed_lines(facts)
    metrics = thresholds.measured_metrics(facts, changed_lines) | requirements.requirement_metrics(statuses)
    caught = faults.caught_faults(standings, facts)
    if caught:
        metrics["faults"] = Metric(covered=sum(caught.values()), total=len(caught))

    found = [*diff_findings(facts.diff), *completeness.unfinished_runs(facts), *(review.findings if review else ())]
    for standing in standings:
        found += replay.with_replay((finding for rule in JOB_RULES for finding in rule(standing, facts)), standing)
        found += (*findings_of(standing.tally.facts.observations), *branch.undone_tests(standing, facts))
        found += completeness.weak_isolation(standing, facts, Isolation.USER if review else None)
    found += thresholds.missing_reports(standings, facts)
    answers = experiments.answers_of(standings, facts)
    # Of a run that broke, these would only repeat that it did.
    if not any(finding.level is Level.ERROR for finding in found):
        found += requirements.unmet_requirements(statuses)
        found += requirements.orphaned_patterns(statuses, standings, facts)
        found += thresholds.missed_thresholds(facts, metrics, changed_lines)
        found += faults.surviving_faults(caught, standings, facts)
        found = list(edited.settled(experiments.with_experiments(found, answers), answers, facts.frozen.plan))
    findings = in_order(under_policy(found, facts.frozen.plan))

    pull_request = review.pull_request if review else None
    digest = approval_digest(findings, pull_request, facts.frozen.binding.candidate)
    counts = counts_of(standings)
    levels = [reading.attempt.isolation for standing in standings for reading in standing.tally.own_runs]
    result = Result(
        decision=decide(findings),
        execution=execution_of(findings),
        behavior=_behavior(standings, findings, counts),
        coverage=_coverage(standings, facts),
        counts=counts,
        findings=findings,
        metrics=metrics,
        isolation=min(levels, key=lambda level: level.rank, default=None),
        binding=facts.frozen.binding,
        jobs=tuple(_summary(standing, facts) for standing in standings if standing.tally.own_runs),
        requirements=statuses,
        experiments=tuple(answer.summary for answer in answers if answer.trials),
        digest=digest,
        pull_request=pull_request,
        trigger=next((run.trigger for run in facts.manifest.runs if run.trigger), None),
        carried_from=next((run.carried_from for run in facts.manifest.runs if run.carried_from), None),
    )
    return result, ledger_of(standings)


def _behavior(standings: Sequence[Standing], findings: Sequence[Finding], counts: Counts) -> Behavior:
    if not standings:
        return "not-applicable"
    if counts.failed or any(standing.tally.broken_paths for standing in standings):
        return "fail"
    doubtful = any(finding.level is Level.ERROR or finding.code is Code.HARNESS_RIGGED for finding in findings)
    return "unknown" if doubtful or not counts.executed else "pass"


def _coverage(standings: Sequence[Standing], facts: Facts) -> Completeness:
    if not standings:
        return "not-applicable"
    complete = all(
        not standing.tally.cut_short
        and all(reading.sound for reading in standing.tally.facts.current(Purpose.LISTING))
        and not sets.lacks_tests(standing, facts)
        and all(account.absence is Absence.REPLACED for account in standing.accounts.values())
        for standing in standings
    )
    return "complete" if complete else "incomplete"


def _summary(standing: Standing, facts: Facts) -> JobSummary:
    tally = standing.tally
    return JobSummary(
        job=tally.job,
        command=tally.facts.command,
        derived=facts.frozen.derived,
        seconds=round(max(reading.attempt.exit.seconds for reading in tally.own_runs), 3),
        skipped_on_base=sum(case.outcome is Outcome.SKIPPED for case in tally.base.values()),
        baseline=next((use.binding for run in facts.manifest.runs if (use := run.baseline_of(tally.job))), None),
    )
