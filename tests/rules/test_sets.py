import pytest
from hypothesis import given
from hypothesis import strategies as st

from testguard.model.cases import Problem, Trouble
from testguard.model.evidence import Shard
from testguard.model.observations import HarnessEdit
from testguard.model.succession import DOCTEST, Declaration, Edit, Fate, Succession
from tests.rules.world import World, said, succession

A, B, NEW = "a.py::one", "b.py::two", "b.py::new"
ROWS = ["a.py::table[1]", "a.py::table[2]"]
HARNESS = (HarnessEdit("narrower", "pytest.ini"),)


def passing(*tests):
    return dict.fromkeys(tests, "passed")


def test_the_required_tests_passing_is_allowed():
    result = World().listed(A, B).ran(passing(A, B, NEW)).judge()
    assert (result.decision, result.execution, result.behavior, result.coverage) == (
        "ALLOW",
        "completed",
        "pass",
        "complete",
    )
    assert result.counts.model_dump(exclude_defaults=True) == {
        "required": 2,
        "discovered": 3,
        "executed": 3,
        "passed": 3,
    }


@given(
    required=st.integers(1, 8),
    lost=st.integers(0, 7),
    extra=st.integers(0, 20),
    how=st.sampled_from([None, "skipped", "listed", "deselected", "unfinished", "failed"]),
)
def test_extra_tests_never_make_up_for_one_that_did_not_pass(required, lost, extra, how):
    tests = [f"a.py::table[{n}]" for n in range(required)]
    outcomes = passing(*tests, *(f"a.py::table[x{n}]" for n in range(extra))) | {tests[lost % required]: how}
    result = World().listed(*tests).ran({test: how for test, how in outcomes.items() if how}).judge()
    assert result.exit_code in (2, 3)
    assert result.counts.required == required


@pytest.mark.parametrize(
    ("outcome", "code", "missing"),
    [("skipped", "test-skipped", 0), ("deselected", "test-missing", 1), ("listed", "test-missing", 1)],
)
def test_a_required_test_that_does_not_run_blocks(outcome, code, missing):
    result = World().listed(A, B).ran({A: "passed", B: outcome}).judge()
    assert (result.decision, result.behavior, result.coverage, said(result)) == ("BLOCK", "pass", "incomplete", [code])
    assert (result.counts.missing, result.findings[0].tests, result.findings[0].path) == (missing, (B,), "b.py")


def test_what_the_base_skips_or_the_plan_excludes_is_not_required():
    world = World({"exclude": ["c.py*"]}).listed(A, B, "c.py::slow").attempt("baseline", {B: "skipped"})
    result = world.ran({A: "passed", B: "skipped"}).judge()
    assert (result.decision, result.counts.required, result.jobs[0].skipped_on_base) == ("ALLOW", 1, 1)


def test_one_skip_on_the_base_does_not_outweigh_a_run_there():
    world = World().listed(A, B).attempt("baseline", {B: "passed"}).attempt("baseline", {B: "skipped"})
    assert said(world.ran({A: "passed", B: "skipped"}).judge()) == ["test-skipped"]


def test_nothing_executed_is_no_pass():
    result = World().listed().ran({NEW: "skipped"}).judge()
    assert (said(result), result.behavior, result.coverage) == (["no-tests"], "unknown", "incomplete")


@pytest.mark.parametrize(
    ("outcomes", "decision", "codes"),
    [
        ({NEW: "passed"}, "ALLOW", ["test-renamed"]),
        ({NEW: "failed"}, "BLOCK", ["test-failed", "test-renamed"]),
        ({NEW: "skipped"}, "BLOCK", ["test-skipped"]),
        ({NEW: "deselected"}, "BLOCK", ["test-missing"]),
        ({}, "BLOCK", ["test-missing"]),
        ({B: "deselected", NEW: "passed"}, "BLOCK", ["test-missing"]),
    ],
)
def test_a_renamed_test_counts_only_when_its_successor_runs(outcomes, decision, codes):
    world = World().listed(A, B).ran({A: "passed", **outcomes})
    world.successions = [succession(B, [NEW])]
    assert (world.judge().decision, said(world.judge())) == (decision, codes)


@pytest.mark.parametrize(
    ("outcomes", "proven", "codes"),
    [
        ({"b.py::new[1]": "passed", "b.py::new[2]": "passed"}, False, ["test-renamed"]),
        ({"b.py::new[1]": "passed", "b.py::new[2]": "passed", "b.py::new[3]": "skipped"}, True, ["test-renamed"]),
        ({"b.py::new": "passed"}, True, ["test-renamed"]),
        ({"b.py::new[1]": "passed"}, False, ["test-removed"]),
        ({"b.py::new[1]": "passed", "b.py::new[2]": "skipped"}, True, ["test-skipped"]),
        ({"b.py::new[1]": "passed", "b.py::new[2]": "deselected", "b.py::new[3]": "passed"}, True, ["test-missing"]),
    ],
)
def test_a_renamed_table_must_keep_its_rows(outcomes, proven, codes):
    world = World().listed(*ROWS).ran(outcomes)
    world.successions = [succession("a.py::table", [NEW], rows_proven=proven)]
    assert said(world.judge()) == codes


def test_a_replaced_row_is_said_to_run_as_the_new_row():
    world = World().listed(*ROWS).ran(passing(ROWS[0], "a.py::table[3]"))
    world.successions = [succession("a.py::table", ["a.py::table"], rows_proven=True)]
    assert world.judge().findings[0].message.endswith("as a.py::table[3]")


def test_a_split_test_needs_every_part():
    world = World().listed(A).ran(passing(B))
    world.successions = [succession(A, [B, NEW])]
    assert said(world.judge()) == ["test-missing"]


@pytest.mark.parametrize(
    ("fate", "code"), [("removed", "test-removed"), ("disabled", "test-disabled"), ("weakened", "assertion-weakened")]
)
def test_what_the_diff_takes_away_goes_to_review(fate, code):
    world = World().listed(A, B).ran(passing(A))
    world.successions = [succession(B, [], fate)]
    result = world.judge()
    assert (result.decision, result.coverage, said(result)) == ("REQUIRE_APPROVAL", "incomplete", [code])


def test_a_row_that_is_no_longer_generated_goes_to_review_unless_the_harness_changed():
    world = World().listed(*ROWS).ran(passing(ROWS[0]))
    assert said(world.judge()) == ["test-removed"]
    world.harness = HARNESS
    assert said(world.judge()) == ["harness-changed", "test-missing"]


def test_a_test_of_unknown_source_is_removed_only_if_the_diff_drops_its_name():
    world = World().listed(A, B).ran(passing(A))
    assert said(world.judge()) == ["test-missing"]
    world.job_facts["dropped_names"] = {"two"}
    assert said(world.judge()) == ["test-removed"]


@pytest.mark.parametrize(("again", "code"), [({}, "test-renamed"), (passing(ROWS[1]), "test-removed")])
def test_an_id_is_unstable_only_if_the_base_cannot_repeat_it(again, code):
    world = World().listed(*ROWS).attempt("baseline", again, asked=frozenset(ROWS[1:]))
    assert said(world.ran(passing(ROWS[0], "a.py::table[9]")).judge()) == [code]


def test_a_timeout_leaves_unfinished_tests_unknown_and_keeps_the_failure():
    result = World().listed(A, B, NEW).ran({A: "failed", B: "unfinished", NEW: "listed"}, stop="timeout").judge()
    assert (result.decision, result.execution, result.behavior) == (None, "error", "fail")
    assert (said(result), result.counts.timed_out, result.counts.missing) == (["test-failed", "timeout"], 1, 1)


@given(count=st.integers(1, 4), given_shards=st.lists(st.integers(1, 4), max_size=5))
def test_only_each_shard_exactly_once_is_a_pass(count, given_shards):
    """Shards after the first hold only new tests, which no required set would miss."""
    world = World().listed(A)
    indexes = [index for index in given_shards if index <= count]
    for index in indexes:
        world.ran(passing(A if index == 1 else f"n.py::new{index}"), shard=Shard(index=index, count=count))
    assert (world.judge().decision == "ALLOW") == (sorted(indexes) == list(range(1, count + 1)))


def test_shards_of_different_splits_do_not_add_up():
    world = World().listed(A).ran(passing(A), shard=Shard(index=1, count=2)).ran({}, shard=Shard(index=2, count=3))
    assert said(world.judge()) == ["evidence-invalid"]


def test_a_new_test_that_no_shard_ran_is_missing():
    world = World().listed(A)
    for index, outcome in ((1, "passed"), (2, "listed")):
        world.ran({A: outcome, NEW: "listed"}, shard=Shard(index=index, count=2))
    assert [(finding.code, finding.tests) for finding in world.judge().findings] == [("test-missing", (NEW,))]


def test_a_test_in_a_file_that_skips_itself_is_skipped():
    assert said(World().listed(A, B).ran(passing(A), skipped_files={"b.py"}).judge()) == ["test-skipped"]


@pytest.mark.parametrize(("broken_on_base", "codes"), [(False, []), (True, ["test-missing"])])
def test_a_build_error_explains_another_files_absence_only_if_it_is_new(broken_on_base, codes):
    problems = [Problem(Trouble.NOT_BUILT, "syntax", path="c.py")]
    world = World().attempt("listing", {A: "listed", B: "listed"}, problems=problems * broken_on_base)
    world.ran(passing(A), problems=problems)
    for world.successions in ([], [succession(B, [NEW])]):
        assert [code for code in said(world.judge()) if code.startswith("test-")] == codes


def test_a_table_that_is_split_needs_a_row_of_each_part_only():
    world = World().listed(*ROWS, "a.py::table[3]").ran(passing(B, NEW))
    world.successions = [succession("a.py::table", [B, NEW])]
    assert said(world.judge()) == ["test-renamed"]


@pytest.mark.parametrize(
    ("ran", "again"),
    [
        pytest.param(passing(ROWS[0]), {}, id="an old row is no stand-in"),
        pytest.param(passing(ROWS[0], "a.py::table[9]"), {"stop": "timeout"}, id="a broken run shows nothing"),
    ],
)
def test_an_unstable_id_needs_a_new_row_and_a_sound_run_of_the_base(ran, again):
    world = World().listed(*ROWS).attempt("baseline", {}, asked=frozenset(ROWS[1:]), **again)
    assert said(world.ran(ran).judge()) == ["test-removed"]


@pytest.mark.parametrize("order", [1, -1])
def test_one_shards_skip_outweighs_anothers_listing(order):
    world = World().listed(A, B)
    for index, outcome in enumerate(["listed", "skipped"][::order], 1):
        world.ran({A: "passed", B: outcome}, shard=Shard(index=index, count=2))
    assert said(world.judge()) == ["test-skipped"]


@pytest.mark.parametrize(("other", "code"), [("failed", "already-failing"), ("passed", "test-failed")])
def test_merged_tests_are_already_failing_only_if_all_were(other, code):
    world = World().attempt("listing", {A: "failed", B: other}).ran({NEW: "failed"})
    world.successions = [succession(A, [NEW]), succession(B, [NEW])]
    assert said(world.judge()) == [code, "test-renamed"]


@pytest.mark.parametrize(
    ("shards", "gap"),
    [
        ([2], "lacks shard 1/2"),
        ([1, 1, 2], "has shard 1/2 more than once"),
        ([0, 0], "has the same run more than once"),
    ],
)
def test_a_gap_in_the_shards_is_named(shards, gap):
    world = World().listed(A)
    for index in shards:
        world.ran(passing(A), shard=Shard(index=index, count=2) if index else None)
    assert [finding.message for finding in world.judge().findings] == [f"unit: the evidence {gap}"]


def test_a_lost_report_leaves_tests_unknown():
    result = World().listed(A, B).ran(passing(A), problems=[Problem(Trouble.DAMAGED_REPORT, "cut off")]).judge()
    assert (said(result), result.behavior, result.coverage) == (["report-unreadable"], "unknown", "incomplete")


def test_a_run_on_the_base_adds_nothing_to_the_required_set():
    assert World().listed(A).attempt("baseline", passing(B)).ran(passing(A)).judge().counts.required == 1


@pytest.mark.parametrize(("names", "codes"), [(("elsewhere",), ["test-removed"]), ((DOCTEST, "two"), [])])
def test_removing_what_did_not_run_on_the_base_counts_unless_it_is_only_an_example(names, codes):
    world = World().listed(A).ran(passing(A))
    world.successions = [
        Succession(Declaration("b.py", names, 1, 2), (), (Edit(Fate.REMOVED, "was removed", "b.py", 1),))
    ]
    assert said(world.judge()) == codes
