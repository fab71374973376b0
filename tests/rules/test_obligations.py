import pytest
from hypothesis import given
from hypothesis import strategies as st

from testguard.model.approval import Approval, Review
from testguard.model.cases import Problem, Trouble
from testguard.model.measures import FileCoverage, Measures, Metric
from tests.rules.world import World, said, succession

A, B, NEW = "a.py::one", "b.py::two", "b.py::new"
ENVIRONMENTS = ("sqlite", "postgres")
MATRIX = {f"R{n}": [f"r{n}.py::first", f"r{n}.py::second"] for n in range(3)}
TESTS = [test for tests in MATRIX.values() for test in tests]
APPROVES_ALL = Review(find_approval=lambda request: Approval(digest=request.digest, by="reviewer", via="review"))


def matrix(change=lambda environment, outcomes: outcomes):
    requirements = {name: {"tests": [f"{name.lower()}.py::*"]} for name in MATRIX}
    world = World({"environments": dict.fromkeys(ENVIRONMENTS)}, requirements=requirements)
    for environment in ENVIRONMENTS:
        world.listed(*TESTS, environment=environment)
        world.ran(change(environment, dict.fromkeys(TESTS, "passed")), environment=environment)
    return world


def test_a_passing_matrix_is_allowed():
    result = matrix().judge()
    assert (result.decision, result.counts.required) == ("ALLOW", 12)
    assert result.metrics == {"requirement": Metric(covered=3, total=3)}


@given(
    lost=st.sampled_from(TESTS),
    where=st.sampled_from(ENVIRONMENTS),
    how=st.sampled_from([None, "skipped", "deselected", "listed", "failed", "flaky"]),
    extra=st.lists(st.from_regex(r"r[0-3]\.py::[a-z]{1,4}(\[\d\])?", fullmatch=True), max_size=12),
)
def test_taking_one_observation_out_never_allows_even_with_approval(lost, where, how, extra):
    def change(environment, outcomes):
        outcomes |= dict.fromkeys(extra, "passed") | ({lost: how} if environment == where else {})
        return {test: outcome for test, outcome in outcomes.items() if outcome}

    result = matrix(change).judge(APPROVES_ALL)
    assert result.decision == "BLOCK"
    assert [status.id for status in result.requirements if not status.met] == [lost[:2].upper()]


def test_an_environment_without_evidence_is_an_error():
    world = matrix()
    world.readings = world.readings[:2]
    assert (world.judge().decision, said(world.judge())) == (None, ["evidence-invalid"])


def test_a_requirement_can_name_its_environments_and_each_kind_has_its_metric():
    requirements = {"R": {"tests": [A], "environments": ["a"], "kind": "invariant"}, "S": {"tests": [A]}}
    world = World({"environments": {"a": {}, "b": {}}}, requirements=requirements)
    for environment, outcome in (("a", "passed"), ("b", "skipped")):
        world.attempt("listing", {A: outcome, B: "passed"}, environment=environment)
        world.ran({A: outcome, B: "passed"}, environment=environment)
    assert world.judge().metrics == {"invariant": Metric(covered=1, total=1), "requirement": Metric(covered=0, total=1)}


def test_a_pattern_that_matches_nothing_is_unmet_and_a_new_match_must_pass():
    requirements = {"R": {"tests": ["b.py::n*"]}}
    assert said(World(requirements=requirements).listed(A).ran({A: "passed"}).judge()) == ["requirement-unmet"]
    assert said(World(requirements=requirements).listed(A).ran({A: "passed", NEW: "passed"}).judge()) == []
    assert "requirement-unmet" in said(
        World(requirements=requirements).listed(A).ran({A: "passed", NEW: "skipped"}).judge()
    )


@pytest.mark.parametrize(
    ("pattern", "fate", "codes"),
    [
        ("b.py::*", "kept", ["test-renamed"]),
        (B, "kept", ["proposed-plan-invalid", "test-renamed"]),
        ("b.py::*", "weakened", ["assertion-weakened", "requirement-unmet", "test-renamed"]),
    ],
)
def test_a_successor_meets_a_requirement_if_it_is_as_strong_and_still_named(pattern, fate, codes):
    world = World(requirements={"R": {"tests": [pattern]}}).listed(B).ran({NEW: "passed"})
    world.successions = [succession(B, [NEW], fate)]
    assert said(world.judge()) == codes


def covered(hit, total):
    return {"shop.py": FileCoverage({line: line <= hit for line in range(1, total + 1)}, {})}


def measured(thresholds, now, before=None):
    world = World({"coverage": "c.xml"}, thresholds=thresholds).listed(A).ran({A: "passed"}, coverage=now)
    world.facts |= {"measures": Measures(now), "base_measures": Measures(before)}
    return world


@pytest.mark.parametrize(
    ("now", "before", "codes"),
    [
        (covered(8, 10), None, []),
        (covered(7, 10), None, ["coverage-low"]),
        (covered(7, 10), covered(8, 10), ["coverage-low"]),
        (covered(7, 10), covered(14, 20), []),
        (covered(7, 10), covered(15, 20), ["coverage-low"]),
        (covered(0, 0), None, ["report-missing"]),
        (None, None, ["report-missing"]),
    ],
)
def test_a_threshold_that_the_base_misses_blocks_only_what_makes_it_worse(now, before, codes):
    assert said(measured({"lines": 80}, now, before).judge()) == codes


def test_changed_lines_of_a_file_that_the_report_leaves_out_are_uncovered():
    world = measured({"changed-lines": 50}, covered(2, 4))
    world.facts["changed_code"] = {"shop.py": {2, 3, 4, 9}, "omitted.py": {7}}
    result = world.judge()
    assert result.metrics["changed-lines"] == Metric(covered=1, total=4)
    assert [(finding.path, finding.line) for finding in result.findings] == [
        (None, None),
        ("omitted.py", 7),
        ("shop.py", 3),
    ]


def test_no_changed_code_is_not_applicable():
    result = measured({"changed-lines": 100}, covered(0, 4)).judge()
    assert (result.decision, str(result.metrics["changed-lines"])) == ("ALLOW", "N/A")


@pytest.mark.parametrize(
    ("planted", "survives"),
    [
        ({"outcomes": {A: "failed"}}, False),
        ({"outcomes": {A: "passed", NEW: "failed"}}, True),
        ({"outcomes": {A: "passed", B: "failed"}}, True),
        ({"outcomes": {}, "problems": [Problem(Trouble.NOT_BUILT, "syntax")]}, True),
    ],
    ids=["required", "new", "red anyway", "broken build"],
)
def test_a_fault_is_caught_only_by_a_required_test_that_passes_without_it(planted, survives):
    world = World(faults=[{"patch": "f.patch"}]).listed(A, B).ran({A: "passed", B: "failed", NEW: "passed"})
    result = world.attempt("fault", subject="f.patch", **planted).judge()
    assert ("fault-survived" in said(result), result.metrics["faults"].covered) == (survives, 1 - survives)


@pytest.mark.parametrize(("kept", "codes"), [(("shots/a.png",), []), ((), ["requirement-unmet"])])
def test_an_artifact_must_be_written(kept, codes):
    assert said(World({"artifacts": ["shots/*.png"]}).listed(A).ran({A: "passed"}, artifacts=kept).judge()) == codes


def test_a_pattern_must_match_in_each_environment():
    world = World({"environments": {"a": {}, "b": {}}}, requirements={"R": {"tests": [B]}})
    for environment, tests in (("a", [A, B]), ("b", [A])):
        world.listed(*tests, environment=environment).ran(dict.fromkeys(tests, "passed"), environment=environment)
    assert world.judge().requirements[0].gaps == (f"{B} matches no test in unit (b)",)


def test_a_rename_passes_when_the_plan_follows_it():
    world = World(requirements={"R": {"tests": [B]}}).listed(B).ran({NEW: "passed"})
    world.successions = [succession(B, [NEW])]
    world.facts["proposed"] = World(requirements={"R": {"tests": [NEW]}}).plan
    assert said(world.judge()) == ["test-renamed"]
