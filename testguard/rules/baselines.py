"""When signed evidence may stand in for a run. Each check gives the reason why not, or None."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from testguard.model.cases import Outcome
from testguard.model.evidence import Manifest, Purpose, Run, SignedManifest, Stop, Trigger
from testguard.model.facts import Reading, cases_of
from testguard.model.frozen import Binding, Job
from testguard.model.plan import Isolation, Suite
from testguard.rules.attempts import may_change
from testguard.rules.completeness import gap_in

# What `setup` downloads can change while no commit does.
MAX_AGE = timedelta(days=7)

_TROUBLED = (Outcome.FAILED, Outcome.FLAKY, Outcome.UNFINISHED)


class Need(NamedTuple):
    """The run that would rely on the evidence."""

    binding: Binding
    base_tree: str
    version: str
    started: datetime
    trigger: Trigger | None


def unfit_as_baseline(signed: SignedManifest, need: Need) -> str | None:
    """All that can be told without knowing the machine."""
    manifest = signed.manifest
    if manifest.binding.tree != need.base_tree:
        return "it is evidence for another tree than the base's"
    if reason := _unfit_for_any_use(manifest, need):
        return reason
    ran_on_base = all((run.carried_from or manifest.binding).candidate == need.binding.base for run in manifest.runs)
    # Otherwise a change could skip tests by its history or its messages, which the base does not share.
    if not signed.passed and not ran_on_base:
        return "its change did not pass the gate"
    for trigger in filter(None, (run.trigger for run in manifest.runs)):
        # The workflow of a push is the base's own, and as trusted as its plan.
        if _is_weaker(trigger, need) and not (trigger.event == "push" and ran_on_base):
            return "its author could have edited the workflow that ran"
        if trigger.docker_socket:
            return "its tests had the Docker socket"
    return None


def unfit_to_carry_over(manifest: Manifest, need: Need) -> str | None:
    """For another commit with the same tree. Whether all attempts that it owes are there is for the verdict to say."""
    if any(run.trigger and _is_weaker(run.trigger, need) for run in manifest.runs):
        return "its author could have edited the workflow that ran"
    return _unfit_for_any_use(manifest, need)


def unfit_for_job(manifest: Manifest, run: Run, job: Job, level: Isolation, *, is_split: bool) -> str | None:
    """`run` relies on the evidence. `is_split` says that the job's runner can run a part of its suite."""
    theirs = [each for each in manifest.runs if job in each.jobs]
    attempts = [a for each in theirs for a in each.attempts if a.job == job and a.purpose is Purpose.CANDIDATE]
    if not attempts:
        return "this suite did not run there"
    if gap := gap_in([attempt.shard for attempt in attempts]):
        return f"it {gap}"
    if is_split and {each.shard and each.shard.count for each in theirs} != {run.shard and run.shard.count}:
        return "it has another number of shards"
    # A shard that runs the base after all must get just those tests that the others leave to it.
    if is_split and run.shard and {attempt.shard for attempt in attempts} != {each.shard for each in theirs}:
        return "its shards were split further"
    if any(attempt.isolation is not level for attempt in attempts):
        return f"it did not run at `{level}` isolation"
    if any(
        attempt.tree != manifest.binding.tree or not all(map(may_change, attempt.changed_files)) for attempt in attempts
    ):
        return "it ran on other files than the base's"
    if any(attempt.exit.stop is not Stop.EXITED or attempt.exit.code for attempt in attempts):
        return "its tests did not pass"
    return next(filter(None, (_unlike(each.conditions_of(job), run.conditions_of(job)) for each in theirs)), None)


def unfit_reports(readings: Sequence[Reading]) -> str | None:
    """A run that broke, or in which a test failed, may never have come to name the other tests."""
    cases = cases_of(readings)
    if not all(reading.sound for reading in readings) or not any(case.outcome.executed for case in cases):
        return "its reports are not whole"
    return "its tests did not pass" if any(case.outcome in _TROUBLED for case in cases) else None


def is_sealed(suite: Suite, level: Isolation) -> bool:
    """Otherwise a test may have skipped, or taken another path, only because a server was down."""
    return level is Isolation.NAMESPACE and not suite.network


def _unfit_for_any_use(manifest: Manifest, need: Need) -> str | None:
    binding, runs = manifest.binding, manifest.runs
    if binding.plan != need.binding.plan or binding.trial_plan or need.binding.trial_plan:
        return "it is evidence for another plan"
    if binding.rules != need.binding.rules or any(run.version != need.version for run in runs):
        return "it comes from another version of TestGuard"
    if not runs or any(run.errors or run.finished is None for run in runs):
        return "its run did not finish"
    if any(need.started.timestamp() - run.started.timestamp() > MAX_AGE.total_seconds() for run in runs):
        return f"it is more than {MAX_AGE.days} days old"
    return "it is from a fork's run without secrets" if any(run.withheld for run in runs) else None


def _is_weaker(trigger: Trigger, need: Need) -> bool:
    """A gate whose own workflow any author can edit loses nothing by believing another such run."""
    return trigger.editable and not (need.trigger and need.trigger.editable)


def _unlike(theirs: dict[str, str], ours: dict[str, str]) -> str | None:
    if not theirs or not ours:
        return "it does not say what it ran with"
    different = sorted(name for name in theirs.keys() | ours.keys() if theirs.get(name) != ours.get(name))
    return f"it differs from this run in its {' and '.join(different)}" if different else None
