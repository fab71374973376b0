"""What a result says beside its codes: messages, places, counts and the ledger."""

from datetime import timedelta

import pytest

from testguard.model.codes import Code
from testguard.model.finding import Finding
from testguard.model.measures import FileCoverage, Measures, Metric
from testguard.rules.decision import in_order
from tests.rules.world import TODAY, World, succession

A, B, NEW = "a.py::one", "b.py::two", "b.py::new"
ROWS = ["a.py::table[1]", "a.py::table[2]"]


def messages(world):
    return [finding.message for finding in world.judge().findings]


def quarantined(days):
    return World(quarantine=[{"test": A, "owner": "team", "reason": "clock", "expires": TODAY + timedelta(days)}])


@pytest.mark.parametrize(
    ("world", "base", "now", "message"),
    [
        (World(), "passed", "failed", "failed"),
        (World(), "passed", "flaky", "passed only after failing"),
        (World(), "failed", "failed", "failed here and on the base"),
        (quarantined(0), "passed", "failed", "failed, under quarantine by team until 2030-06-01: clock"),
        (quarantined(-1), "passed", "failed", "failed (its quarantine expired on 2030-05-31)"),
    ],
)
def test_a_failure_says_what_happened(world, base, now, message):
    assert messages(world.attempt("listing", {A: base}).ran({A: now})) == [f"{A} {message}"]


def test_the_suggested_quarantine_lies_ahead():
    [finding] = World().attempt("listing", {A: "failed"}).ran({A: "failed"}).judge().findings
    assert "expires: 2030-07-01" in finding.help


@pytest.mark.parametrize(("policy", "approvable"), [("review", True), ("block", False)])
def test_help_offers_approval_only_where_it_can_lift_the_finding(policy, approvable):
    [finding] = World(flaky=policy).listed(A).ran({A: "flaky"}).judge().findings
    assert ("approve" in finding.help) == approvable


@pytest.mark.parametrize(
    ("tests", "message"),
    [(ROWS[:1], "must run, and was skipped"), (ROWS, "and 1 more must run, and were skipped")],
)
def test_a_group_of_tests_is_one_sentence(tests, message):
    world = World().listed(B, *tests).ran({B: "passed", **dict.fromkeys(tests, "skipped")})
    assert messages(world) == [f"{ROWS[0]} {message}"]


def test_replayed_rows_of_one_test_are_one_finding():
    world = World().listed(A, *ROWS).ran(dict.fromkeys([A, *ROWS], "passed"))
    world.attempt("replay", dict.fromkeys([A, *ROWS], "failed"))
    assert [finding.tests for finding in world.judge().findings] == [(A,), tuple(ROWS)]


def test_a_changed_table_names_its_rows():
    world = World().listed(*ROWS).ran(dict.fromkeys(ROWS, "passed"))
    world.successions = [succession("a.py::table", ["a.py::table"], "changed")]
    assert world.judge().findings[0].tests == tuple(ROWS)


def test_findings_of_a_file_are_in_the_order_of_its_lines():
    findings = [Finding.of(Code.TEST_FAILED, "", path="a.py", line=line) for line in (9, 1, None)]
    assert in_order(findings) == tuple(reversed(findings))


def test_a_change_that_two_jobs_replay_is_reviewed_once():
    traces = ("in /first/a.py", "in /second/a.py")
    weakened = [Finding.of(Code.ASSERTION_WEAKENED, "a.py::one is weaker", detail=trace) for trace in traces]
    crashes = [Finding.of(Code.CHECKER_ERROR, "KeyError", detail=trace) for trace in traces]
    assert in_order([*weakened, *crashes]) == (*crashes, weakened[0])


def test_an_unmet_requirement_names_the_tests_that_did_not_pass():
    world = World(requirements={"R": {"tests": [A, B, "c.py::typo"]}}).listed(A, B).ran({A: "passed", B: "skipped"})
    [finding] = [finding for finding in world.judge().findings if finding.code == "requirement-unmet"]
    assert (finding.message, finding.tests) == (f"R is not met: {B} was skipped; c.py::typo matches no test", (B,))


def test_low_coverage_shows_the_base_and_each_run_of_uncovered_lines():
    now = {"a.py": FileCoverage({line: line == 2 for line in range(1, 6)}, {})}
    world = World({"coverage": "c.xml"}, thresholds={"lines": 90, "changed-lines": 90}).listed(A)
    world.ran({A: "passed"}, coverage=now).facts = {
        "measures": Measures(now),
        "base_measures": Measures({"a.py": FileCoverage({1: True}, {})}),
        "changed_code": {"a.py": set(range(1, 6))},
    }
    assert messages(world) == [
        "lines: 20.0% (1 of 5), below 90%; the base has 100.0% (1 of 1)",
        "changed-lines: 20.0% (1 of 5), below 90%",
        "no test runs changed line 1",
        "no test runs changed lines 3 to 5",
    ]


def test_a_threshold_whose_suite_did_not_run_does_not_excuse_the_next():
    world = World(thresholds={"lines": 50, "mutation": 50}).listed(A).ran({A: "passed"})
    world.facts["measures"] = Measures(None, Metric(covered=1, total=4))
    [finding] = world.judge().findings
    assert (finding.code, "mutants" in finding.help) == ("coverage-low", True)


def test_the_ledger_and_the_counts_hold_each_set():
    left_out, crashed = "c.py::slow", "c.py::crash"
    world = World().listed(A, B, crashed)
    world.ran({A: "passed", NEW: "passed", left_out: "deselected", crashed: "unfinished"})
    world.successions = [succession(B, [NEW])]
    [job] = world.ledger().jobs
    assert [(test.id, test.required, test.discovered, test.outcome, test.successors) for test in job.tests] == [
        (A, True, True, "passed", ()),
        (NEW, False, True, "passed", ()),
        (B, True, False, None, (NEW,)),
        (crashed, True, True, "unfinished", ()),
    ]
    counts = world.judge().counts
    assert (counts.discovered, counts.missing, counts.timed_out) == (3, 1, 0)
