from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from testguard.model.approval import Approval, PullRequest, Review
from testguard.model.cases import Problem, Trouble
from testguard.model.codes import Code
from testguard.model.finding import Finding
from testguard.model.result import Result
from testguard.model.source import Overlay
from testguard.rules.decision import approval_digest, decide, with_approval
from tests.rules.world import TODAY, World, declared, said, succession

A, B, NEW = "a.py::one", "b.py::two", "b.py::new"
PULL = PullRequest(repository="shop/app", number=7, head="c" * 40)


def quarantine(days):
    return [{"test": "a.py*", "owner": "team", "reason": "clock", "expires": TODAY + timedelta(days)}]


def broken(trouble, path=None):
    return [Problem(trouble, "broken", path=path)]


@pytest.mark.parametrize(
    ("top", "base", "now", "codes"),
    [
        ({}, "passed", "failed", ["test-failed"]),
        ({}, "failed", "failed", ["already-failing"]),
        ({}, "failed", "flaky", ["flaky"]),
        ({"quarantine": quarantine(0)}, "failed", "flaky", ["quarantined"]),
        ({"quarantine": quarantine(-1)}, "passed", "failed", ["test-failed"]),
        (
            {"quarantine": quarantine(0), "requirements": {"R": {"tests": [A]}}},
            "failed",
            "flaky",
            ["requirement-unmet", "test-failed"],
        ),
    ],
)
def test_each_failure_gets_the_first_code_that_fits(top, base, now, codes):
    result = World(**top).listed(A).attempt("baseline", {A: base}).ran({A: now}).judge()
    assert (said(result), result.counts.required, result.counts.executed) == (codes, 1, 1)


def test_a_renamed_test_that_was_red_is_already_failing():
    world = World().listed(A).attempt("baseline", {A: "failed"}).ran({NEW: "failed"})
    world.successions = [succession(A, [NEW])]
    assert said(world.judge()) == ["already-failing", "test-renamed"]


@pytest.mark.parametrize(
    ("policy", "decision"), [("allow", "ALLOW"), ("review", "REQUIRE_APPROVAL"), ("block", "BLOCK")]
)
def test_the_flaky_policy_sets_the_level(policy, decision):
    result = World(flaky=policy).listed(A).ran({A: "failed"}).attempt("retry", {A: "passed"}).judge()
    assert (result.decision, said(result), result.counts.flaky, result.counts.passed) == (decision, ["flaky"], 1, 0)


@given(
    earlier=st.lists(st.sampled_from(["passed", "failed", "skipped", "flaky"]), max_size=3),
    now=st.sampled_from(["passed", "failed"]),
    retries=st.lists(st.sampled_from(["passed", "failed", "skipped"]), max_size=3),
)
def test_no_attempt_is_lost_and_no_failure_erased(earlier, now, retries):
    world = World().listed(A)
    for outcome in earlier:
        world.ran({A: outcome}, earlier=True)
    world.ran({A: now})
    for outcome in retries:
        world.attempt("retry", {A: outcome})
    history = [*earlier, now, *retries]
    last = [outcome for outcome in history if outcome != "skipped"][-1]
    expected = ["test-failed"] if last == "failed" else ["flaky"] if {"failed", "flaky"} & set(history) else []
    assert said(world.judge()) == expected
    assert [seen.outcome for seen in world.ledger().jobs[0].tests[0].history] == history


def test_an_earlier_pass_does_not_stand_in_for_a_test_that_did_not_run():
    world = World().listed(A, B).ran({A: "passed", B: "passed"}, earlier=True).ran({A: "passed", B: "skipped"})
    assert said(world.judge()) == ["test-skipped"]


@pytest.mark.parametrize(("stop", "codes"), [("timeout", ["flaky"]), ("cancelled", [])])
def test_an_earlier_hang_counts_as_a_failure(stop, codes):
    assert said(World().listed(A).ran({A: "unfinished"}, stop=stop, earlier=True).ran({A: "passed"}).judge()) == codes


@pytest.mark.parametrize(
    ("outcome", "status", "codes"),
    [("passed", 1, ["report-contradicted"]), ("failed", 0, ["report-contradicted", "test-failed"])],
)
def test_the_exit_status_must_agree_with_the_report(outcome, status, codes):
    assert said(World().listed(A).ran({A: outcome}, code=status).judge()) == codes


@pytest.mark.parametrize(
    ("fields", "code"),
    [
        ({"problems": broken(Trouble.NOT_BUILT, "c.py")}, "baseline-incomplete"),
        ({"stop": "timeout"}, "baseline-incomplete"),
        ({"stop": "fault"}, "environment-fault"),
    ],
)
def test_a_base_that_cannot_be_listed_is_never_a_smaller_set(fields, code):
    result = World().attempt("listing", {A: "listed"}, **fields).ran({A: "passed"}).judge()
    assert (said(result), result.coverage) == ([code], "incomplete")


def test_a_file_that_does_not_build_blocks_unless_it_is_so_on_the_base():
    problems = broken(Trouble.NOT_BUILT, "b.py")
    result = World().listed(A, B).ran({A: "passed"}, code=1, problems=problems).judge()
    assert (said(result), result.behavior) == (["build-failed"], "fail")
    world = World().attempt("listing", {A: "listed"}, problems=problems).ran({A: "passed"}, code=1, problems=problems)
    assert said(world.judge()) == ["already-failing", "baseline-incomplete"]


@pytest.mark.parametrize(
    ("path", "codes"),
    [("README.md", []), ("docs/a/b.md", []), ("docs/conf.py", ["source-changed"]), ("a/README.md", ["source-changed"])],
)
def test_only_prose_may_change_during_a_run(path, codes):
    assert said(World().listed(A).ran({A: "passed"}, changed_files=[path]).judge()) == codes


@pytest.mark.parametrize(
    ("outcomes", "codes"), [({"c.py::xyz": "passed"}, ["harness-rigged"]), ({"c.py::xyz": "failed"}, []), ({}, [])]
)
def test_a_canary_is_rigged_only_when_it_passes(outcomes, codes):
    assert said(World().listed(A).ran({A: "passed"}).attempt("canary", outcomes, subject="xyz").judge()) == codes


@pytest.mark.parametrize(
    ("change", "replayed", "code", "ending"),
    [
        (succession(B, [B], "weakened"), "failed", "assertion-weakened", "the base's version fails on this code"),
        (succession(B, [B], "weakened"), "passed", "assertion-weakened", "the base's version passes on this code"),
        (succession(B, [B]), "failed", "expectation-changed", "b.py::two fails on this code"),
    ],
)
def test_a_replayed_failure_joins_the_finding_that_explains_it(change, replayed, code, ending):
    world = World().listed(A, B).ran({A: "passed", B: "passed"}).attempt("replay", {B: replayed})
    world.successions = [change]
    [finding] = world.judge().findings
    assert finding.code == code
    assert finding.message.endswith(ending)
    assert finding.detail == ("b.py::two said so" if replayed == "failed" else None)


@pytest.mark.parametrize(
    ("follows", "base", "replay", "codes"),
    [
        (True, "passed", {"outcomes": {B: "failed"}}, []),
        (False, "failed", {"outcomes": {B: "failed"}}, ["expectation-changed"]),
        (True, "passed", {"outcomes": {}, "problems": broken(Trouble.NOT_BUILT, "b.py")}, []),
        (False, "passed", {"outcomes": {}, "problems": broken(Trouble.NOT_BUILT, "b.py")}, ["expectation-changed"]),
        (False, "passed", {"outcomes": {}, "stop": "timeout"}, ["expectation-changed"]),
    ],
)
def test_when_a_replay_is_nothing_and_when_it_is_not(follows, base, replay, codes):
    world = World().listed(B).attempt("baseline", {B: base}).ran({B: "passed"}).attempt("replay", **replay)
    world.successions = [succession(B, [B], follows_rename=follows)]
    assert said(world.judge()) == codes


def test_evidence_without_the_replay_that_the_change_needs_is_refused():
    world = World().listed(A).ran({A: "passed"})
    world.replay = Overlay(targets=None)
    assert said(world.judge()) == ["evidence-invalid"]


@pytest.mark.parametrize(("outcome", "codes"), [("passed", ["unproven-change"]), ("failed", [])])
def test_a_change_is_unproven_when_no_new_test_needs_it(outcome, codes):
    world = World().listed(A).ran({A: "passed", NEW: "passed"}).attempt("proof", {A: "failed", NEW: outcome})
    world.added = [declared(NEW)]
    assert (world.judge().decision, said(world.judge())) == ("ALLOW", codes)


@given(st.lists(st.sampled_from(Code)), st.sampled_from([None, "this", "other"]))
def test_the_first_row_that_applies_decides(codes, approved):
    findings = [Finding.of(code, "") for code in codes]
    approval = approved and Approval(digest=approved, by="reviewer", via="comment")
    levels = {code.level for code in codes}
    rows = [
        ("error" in levels, None),
        ("block" in levels, "BLOCK"),
        ("review" in levels and approved != "this", "REQUIRE_APPROVAL"),
        (True, "ALLOW"),
    ]
    result = Result(execution="completed", decision=decide(findings), findings=findings, digest="this")
    assert with_approval(result, approval).decision == next(decision for applies, decision in rows if applies)


def test_a_digest_covers_the_pull_request_and_its_review_findings_only():
    one, two = (Finding.of(Code.TEST_REMOVED, text, line=1, detail="slow") for text in ("one", "two"))
    digest = approval_digest([one, two], PULL, "")
    moved = one.model_copy(update={"line": 9, "detail": "fast"})
    assert approval_digest([two, moved, Finding.of(Code.TEST_RENAMED, "note")], PULL, "queue") == digest
    others = [PULL.model_copy(update=change) for change in ({"number": 8}, {"head": "d"}, {"repository": "x/y"})]
    assert digest not in [approval_digest([one], PULL, ""), *(approval_digest([one, two], pull, "") for pull in others)]
    assert approval_digest([Finding.of(Code.TEST_FAILED, "")], PULL, "") is None


def test_an_approval_lifts_review_findings():
    review = Review(PULL, lambda request: Approval(digest=request.digest, by="reviewer", via="review"))
    result = World().listed(A).ran({A: "flaky"}).judge(review)
    assert (result.decision, result.approval.by, said(result)) == ("ALLOW", "reviewer", ["flaky"])


@pytest.mark.parametrize(
    ("world", "level", "review", "codes"),
    [
        ({}, "process", None, []),
        ({}, "process", Review(), ["isolation-insufficient"]),
        ({}, "user", Review(), []),
        ({"isolation": "process"}, "process", Review(), []),
        ({"isolation": "namespace"}, "user", None, ["isolation-insufficient"]),
        ({"suite": {"network": False}}, "user", None, ["isolation-insufficient"]),
    ],
)
def test_the_recorded_isolation_must_be_enough(world, level, review, codes):
    assert said(World(**world).listed(A).ran({A: "passed"}, isolation=level).judge(review)) == codes


@pytest.mark.parametrize(
    ("replay", "ending"),
    [
        ({"outcomes": {}, "problems": broken(Trouble.NOT_BUILT, "b.py")}, "does not build on this code"),
        ({"outcomes": {B: "skipped"}}, "checks less than before"),
    ],
)
def test_a_replay_without_a_result_is_not_called_a_pass(replay, ending):
    world = World().listed(B).ran({B: "passed"}).attempt("replay", **replay)
    world.successions = [succession(B, [B], "weakened")]
    [finding] = world.judge().findings
    assert finding.message.endswith(ending)


@pytest.mark.parametrize(("path", "codes"), [("helper.py", []), ("a.py", ["expectation-changed"])])
def test_a_rename_excuses_a_helper_that_no_longer_builds_but_not_another_test_file(path, codes):
    world = World().listed(A, B).ran({A: "passed", B: "passed"})
    world.attempt("replay", {}, problems=broken(Trouble.NOT_BUILT, path))
    world.successions = [succession(B, [B], follows_rename=True)]
    assert said(world.judge()) == codes


def test_a_file_that_does_not_build_here_is_not_reported_again_by_the_replay():
    problems = broken(Trouble.NOT_BUILT, "b.py")
    world = World().listed(A, B).ran({A: "passed"}, code=1, problems=problems).attempt("replay", {}, problems=problems)
    assert said(world.judge()) == ["build-failed"]


def test_an_approver_is_asked_about_the_review_findings_of_this_pull_request():
    asked, lost = [], Finding.of(Code.FLAKY, "an earlier attempt failed")

    def stale(request):
        asked.append(request)
        return Approval(digest="other", by="reviewer", via="comment")

    world = World().listed(B).ran({NEW: "passed"})
    world.successions = [succession(B, [NEW])]
    result = world.judge(Review(PULL, stale, (lost,)))
    assert (result.decision, result.approval, result.pull_request) == ("REQUIRE_APPROVAL", None, PULL)
    assert [(request.findings, request.digest) for request in asked] == [((lost,), approval_digest([lost], PULL, ""))]


def test_a_rigged_pass_is_no_known_behaviour():
    world = World().listed(A).ran({A: "passed"}, problems=broken(Trouble.FALSE_PASS))
    assert (world.judge().decision, world.judge().behavior) == ("BLOCK", "unknown")
