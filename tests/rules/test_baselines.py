"""Start from evidence that fits, change one thing, and expect the refusal."""

from datetime import UTC, datetime, timedelta

import pytest

from testguard.model.cases import Problem, Trouble
from testguard.model.evidence import Attempt, Conditions, Exit, Manifest, Run, Shard, SignedManifest, Trigger
from testguard.model.frozen import Binding, Job
from testguard.model.plan import Isolation
from testguard.rules import baselines
from testguard.rules.decision import cancelled
from tests.rules.world import World

NOW = datetime(2030, 1, 9, tzinfo=UTC)
JOB = Job(suite="unit")
MERGED = Binding(base="old", candidate="head", tree="base-tree", plan="plan", rules=1)
AS_BASE = {"candidate": "base"}
GATE = Trigger(platform="github", event="workflow_run")
NEED = baselines.Need(
    Binding(base="base", candidate="new", tree="new", plan="plan", rules=1), "base-tree", "1", NOW, GATE
)
FAILED = Exit(stop="exited", code=1)


def changed(model, **fields):
    return model.model_validate(model.model_dump() | fields)


def attempt(**fields):
    passed = {"tree": "base-tree", "isolation": "namespace", "exit": Exit(stop="exited", code=0)}
    return Attempt(id="a", job=JOB, purpose="candidate", command=(), root="/", started=NOW, **passed | fields)


def run(**fields):
    conditions = [Conditions(job=JOB, digests={"tools": "1", "variables": "1"})]
    usual = {"version": "1", "started": NOW - timedelta(days=6), "finished": NOW, "trigger": GATE, "jobs": [JOB]}
    usual |= {"attempts": [attempt()], "conditions": conditions}
    return Run(id="r", machine="", environment="", **usual | fields)


def shard(index, count, *parts):
    whole = Shard(index=index, count=count)
    return run(shard=whole, attempts=[attempt(shard=each) for each in parts or [whole]])


def reason(*runs, binding=(), passed=True, earlier=(), need=NEED, own=None):
    manifest = Manifest(binding=changed(MERGED, **dict(binding)), runs=runs or [run()], earlier=earlier)
    return baselines.unfit_as_baseline(SignedManifest(manifest, passed), need) or baselines.unfit_for_job(
        manifest, own or run(), JOB, Isolation.NAMESPACE, is_split=True
    )


def triggered(**fields):
    return run(trigger=changed(GATE, **fields))


def test_what_fits():
    assert reason() is None
    assert reason(shard(1, 2), shard(2, 2), own=shard(2, 2)) is None
    assert reason(run(attempts=[attempt(shard=Shard(index=index, count=2)) for index in (1, 2)])) is None
    assert reason(triggered(event="push", editable=True), binding=AS_BASE, passed=False) is None
    assert reason(triggered(editable=True), need=NEED._replace(trigger=changed(GATE, editable=True))) is None
    assert reason(earlier=[run(attempts=[attempt(exit=FAILED)])]) is None


QUARTERS = [Shard(index=index, count=4) for index in (1, 2, 3, 4)]
REFUSALS = [
    ("another tree", reason(binding={"tree": "other"})),
    ("another plan", reason(binding={"plan": "other"})),
    ("another plan", reason(need=NEED._replace(binding=changed(NEED.binding, trial_plan="new.yml")))),
    ("another version", reason(binding={"rules": 2})),
    ("another version", reason(run(version="2"))),
    ("did not finish", reason(run(finished=None))),
    ("did not finish", reason(run(errors=[cancelled()]))),
    ("7 days old", reason(run(started=NOW - timedelta(days=8)))),
    ("without secrets", reason(triggered(withheld=["TOKEN"]))),
    ("could have edited", reason(triggered(editable=True))),
    ("could have edited", reason(triggered(editable=True), need=NEED._replace(trigger=None))),
    ("could have edited", reason(triggered(event="merge_group", editable=True), binding=AS_BASE)),
    ("Docker socket", reason(triggered(docker_socket=True))),
    ("did not pass the gate", reason(passed=False)),
    ("did not pass the gate", reason(run(carried_from=MERGED), binding=AS_BASE, passed=False)),
    ("did not run there", reason(run(jobs=[], attempts=[]))),
    ("lacks shard 2/2", reason(shard(1, 2), own=shard(1, 2))),
    ("number of shards", reason(shard(1, 2), shard(2, 2))),
    ("number of shards", reason(own=shard(1, 2))),
    ("split further", reason(shard(1, 2, *QUARTERS[:2]), shard(2, 2, *QUARTERS[2:]), own=shard(1, 2))),
    ("`namespace` isolation", reason(run(attempts=[attempt(isolation="user")]))),
    ("other files", reason(run(attempts=[attempt(changed_files=["tests/test_a.py"])]))),
    ("did not pass", reason(run(attempts=[attempt(exit=FAILED)]))),
    ("did not pass", reason(run(attempts=[attempt(exit=Exit(stop="timeout"))]))),
    ("does not say what it ran with", reason(run(conditions=[]))),
    ("in its tools", reason(run(conditions=[Conditions(job=JOB, digests={"tools": "2", "variables": "1"})]))),
]


@pytest.mark.parametrize(("expected", "given"), REFUSALS)
def test_what_does_not_fit(expected, given):
    assert expected in given


def test_only_whole_reports_of_passing_tests_name_the_base():
    def of(outcomes, **fields):
        return baselines.unfit_reports(World().ran(outcomes, code=0, **fields).readings)

    assert of({"t.py::a": "passed", "t.py::b": "skipped"}) is None
    for outcome in ("failed", "flaky", "unfinished"):
        assert of({"t.py::a": "passed", "t.py::b": outcome}) == "its tests did not pass"
    assert of({"t.py::a": "skipped"}) == "its reports are not whole"
    assert of({"t.py::a": "passed"}, problems=[Problem(Trouble.NOT_BUILT, "")]) == "its reports are not whole"


def test_a_failure_is_carried_over_but_not_a_weaker_run():
    def of(source):
        return baselines.unfit_to_carry_over(Manifest(binding=MERGED, runs=[source]), NEED)

    assert of(run(attempts=[attempt(exit=FAILED)])) is None
    assert "without secrets" in of(triggered(withheld=["TOKEN"]))
    assert "could have edited" in of(triggered(editable=True))
    assert "days old" in of(run(started=NOW - timedelta(days=8)))
