"""The evidence must be whole: every job, every shard once, and every attempt that the change calls for."""

from collections import Counter
from collections.abc import Iterator, Sequence

from testguard.model.codes import Code
from testguard.model.evidence import Purpose, Shard
from testguard.model.facts import Facts
from testguard.model.finding import Finding
from testguard.model.plan import Isolation
from testguard.rules.standing import Standing

_ALL_PARTS = "give `judge` the bundle of every suite, environment and shard, once each"


def unfinished_runs(facts: Facts) -> Iterator[Finding]:
    for run in facts.manifest.runs:
        yield from run.errors
        if run.finished is None:
            yield Finding.of(Code.CANCELLED, f"run {run.id} was killed before it finished")


def missing_attempts(standing: Standing, facts: Facts) -> Iterator[Finding]:
    tally, job = standing.tally, standing.tally.facts
    if any(run.errors or run.finished is None for run in facts.manifest.runs):
        return
    if gap := gap_in([reading.attempt.shard for reading in tally.own_runs]):
        yield Finding.of(Code.EVIDENCE_INVALID, f"{job.job}: the evidence {gap}", help=_ALL_PARTS)
        return
    # Every shard lists the base for itself.
    parts = {"the base's tests": list({reading.attempt.shard for reading in job.current(Purpose.LISTING)})}
    if not tally.cut_short:
        yield from _missing_replays(standing)
        for patch in facts.applicable_faults:
            planted = (reading.attempt for reading in job.current(Purpose.FAULT))
            parts[f"the fault {patch}"] = [attempt.shard for attempt in planted if attempt.subject == patch]
    for part, shards in parts.items():
        if gap := gap_in(shards):
            yield Finding.of(Code.EVIDENCE_INVALID, f"{job.job}: the evidence of {part} {gap}", help=_ALL_PARTS)


def _missing_replays(standing: Standing) -> Iterator[Finding]:
    job = standing.tally.facts
    done = Counter(
        (reading.attempt.purpose, reading.attempt.subject) for reading in job.readings if not reading.earlier
    )
    has_run = any(case.outcome.executed for case in standing.tally.cases.values())
    if has_run and any(done[replay] < count for replay, count in job.replays_due.items()):
        yield Finding.of(Code.EVIDENCE_INVALID, f"{job.job}: the evidence lacks a replay that this change calls for")


def weak_isolation(standing: Standing, facts: Facts, least: Isolation | None) -> Iterator[Finding]:
    job = standing.tally.facts
    demanded = Isolation.NAMESPACE if job.suite.network is False else facts.frozen.plan.isolation or least
    for reading in job.readings:
        level = reading.attempt.isolation
        if demanded and not reading.earlier and level.rank < demanded.rank:
            yield Finding.of(
                Code.ISOLATION_INSUFFICIENT, f"{job.job} ran at `{level}` isolation, and needs `{demanded}`"
            )
            return


def gap_in(shards: Sequence[Shard | None]) -> str | None:
    """Say what keeps these parts from adding up to one whole."""
    if not shards:
        return "is missing"
    counts = {shard.count if shard else 1 for shard in shards}
    if len(counts) > 1:
        return f"mixes splits into {' and '.join(map(str, sorted(counts)))} shards"
    [count] = counts
    seen = Counter(shard.index if shard else 1 for shard in shards)
    for index in range(1, count + 1):
        if seen[index] != 1:
            part = f"shard {index}/{count}" if count > 1 else "the same run"
            return f"has {part} more than once" if seen[index] else f"lacks {part}"
    return None
