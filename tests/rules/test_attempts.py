"""What went wrong with a command or a run, as opposed to a test."""

import errno
from datetime import UTC, datetime

import pytest

from testguard.model.cases import Problem, Trouble
from testguard.model.codes import Code
from testguard.model.evidence import Manifest, Run, Shard
from testguard.model.finding import Finding, GateError
from testguard.rules.decision import finding_for, undecided
from tests.rules.world import BINDING, World, said

A, B = "a.py::one", "b.py::two"
NOW = datetime(2030, 1, 1, tzinfo=UTC)


def run(**fields):
    known = {"id": "r1", "version": "1", "machine": "m", "environment": "e", "started": NOW, "jobs": ()}
    return Manifest(binding=BINDING, runs=[Run(**known, **fields)])


@pytest.mark.parametrize(
    ("fields", "execution", "codes"),
    [
        ({"finished": NOW}, "error", ["evidence-invalid"]),
        ({}, "cancelled", ["cancelled"]),
        ({"finished": NOW, "errors": [Finding.of(Code.TOOL_MISSING, "no git")]}, "error", ["tool-missing"]),
    ],
)
def test_a_run_without_attempts_says_only_why(fields, execution, codes):
    world = World()
    world.facts["manifest"] = run(**fields)
    assert (world.judge().execution, said(world.judge())) == (execution, codes)


def test_a_killed_run_is_no_pass_though_its_tests_passed():
    world = World().listed(A).ran({A: "passed"})
    world.facts["manifest"] = run()
    assert world.judge().decision is None


def test_a_failing_test_is_a_completed_run():
    assert World().listed(A).ran({A: "failed"}).judge().execution == "completed"


def test_a_timeout_names_the_running_test_and_drops_only_its_own_consequences():
    problems = [Problem(Trouble.DAMAGED_REPORT, "cut off"), Problem(Trouble.FALSE_PASS, "lied")]
    world = World({"artifacts": ["*.png"]}).listed(A, B)
    result = world.ran({A: "passed", B: "unfinished"}, stop="timeout", reason="after 5 s", problems=problems).judge()
    timeout, rigged = result.findings
    assert (timeout.message, timeout.tests, timeout.help) == ("after 5 s", (B,), Code.TIMEOUT.remedy)
    assert rigged.code == "harness-rigged"


def test_a_missing_tool_keeps_the_runners_advice():
    problems = [Problem(Trouble.NOT_INSTALLED, "", help="run npm ci")]
    assert World().listed(A).ran({}, stop="not-found", problems=problems).judge().findings[0].help == "run npm ci"


def test_of_an_earlier_run_only_rigging_and_failures_still_count():
    problems = [Problem(Trouble.FALSE_PASS, "lied"), Problem(Trouble.NO_REPORT, "none")]
    world = World().listed(A).ran({}, earlier=True, problems=problems, changed_files=["a.py"])
    assert said(world.ran({A: "passed"}).judge()) == ["harness-rigged"]


def test_a_shard_that_does_not_build_does_not_hide_anothers_false_exit():
    world = World().listed(A)
    world.ran({}, shard=Shard(index=1, count=2), problems=[Problem(Trouble.NOT_BUILT, "syntax")])
    assert "report-contradicted" in said(world.ran({A: "passed"}, shard=Shard(index=2, count=2), code=1).judge())


@pytest.mark.parametrize(
    ("by_runner", "stop", "codes"),
    [(False, "exited", ["environment-fault"]), (True, "exited", []), (False, "timeout", ["timeout"])],
)
def test_a_service_must_stop_cleanly(by_runner, stop, codes):
    world = World().listed(A).ran({A: "passed"}, stop=stop, unclean_services=["store"])
    world.job_facts["judges_services"] = by_runner
    assert said(world.judge()) == codes


@pytest.mark.parametrize(("count", "ending"), [(10, "9.py"), (11, "9.py, ...")])
def test_a_long_list_of_changed_files_says_that_it_is_cut(count, ending):
    files = [f"{n:x}.py" for n in range(count)]
    assert World().listed(A).ran({A: "passed"}, changed_files=files).judge().findings[0].message.endswith(ending)


@pytest.mark.parametrize(
    ("error", "code"),
    [
        (OSError(errno.ENOSPC, "full"), "environment-fault"),
        (OSError(errno.ENOENT, "gone"), "checker-error"),
        (KeyError("bug"), "checker-error"),
        (KeyboardInterrupt(), "cancelled"),
    ],
)
def test_any_exception_is_an_error_that_says_whose_fault_it_is(error, code):
    assert (undecided(error).exit_code, said(undecided(error))) == (4, [code])


def test_an_error_that_ends_a_stage_cannot_be_approved_whatever_its_code():
    assert finding_for(GateError(Code.ANALYSIS_INCOMPLETE, "a manifest cannot be read")).level == "error"
