import json

import pytest
from hypothesis import given, strategies
from ruamel.yaml import YAML

from testguard.model.approval import Approval
from testguard.model.codes import Code, Level
from testguard.model.finding import Finding
from testguard.render.guard import API_VERSION, evaluate, guard
from testguard.rules.decision import decide
from tests.render.samples import FAILED, RENAMED, TIMEOUT, WEAKENED, hostile_text, ran, record

RELATION = {"subject": "pr", "predicate": "weakens", "object": "tests"}


def documents(made):
    files = guard(made)
    return {
        name.partition(".")[0]: (YAML(typ="safe").load if "yaml" in name else json.loads)(files[name]) for name in files
    }


@pytest.mark.parametrize("sources", [["t/a.py", "t/é<1>.py"], ["t/é<1>.py", "t/a.py", "t/é<1>.py"]])
def test_the_digests_match_the_protocols_vector_in_any_order_of_facts(sources):
    rule = {
        "id": "R1",
        "description": "",
        "enforcement": "review",
        "assertion": {"type": "forbid_relation", **RELATION},
    }
    contract = {
        "apiVersion": API_VERSION,
        "kind": "GuardContract",
        "metadata": {"id": "demo", "revision": "1"},
        "spec": {"rules": [rule]},
    }
    facts = {
        "apiVersion": API_VERSION,
        "kind": "GuardFacts",
        "analyzer": {"id": "testguard", "version": "1.0.0"},
        "subject": {"id": "acme/app", "snapshotDigest": "sha256:00"},
        "completeness": "complete",
        "facts": [RELATION | {"source": source} for source in sources],
        "diagnostics": [],
    }
    report = evaluate(contract, facts)
    assert report["contractDigest"] == "sha256:c2d00f2305def12dad56de784912b0c5ad89228d491869d53988a77efe3fe4c1"
    assert report["factsDigest"] == "sha256:f2809bc25b1a436242d94fd848b37548e79dac40b363eac67bef60d5dba8199c"
    assert report["evaluationId"] == "sha256:7e29fc5cfce6fdf4c5d136c3831c860e8b5d1e0d50899c35af5758034f806841"
    [evaluation] = report["evaluations"]
    assert (evaluation["status"], evaluation["detail"]) == ("REVIEW_REQUIRED", "2 relation(s) need approval")


def test_the_files_have_exactly_the_protocols_keys_in_the_order_that_is_hashed():
    contract, facts, report = documents(record(FAILED, WEAKENED, RENAMED)).values()
    rule, [fact, *_] = contract["spec"]["rules"][0], facts["facts"]
    assert [" ".join(item) for item in (contract, contract["metadata"], rule, rule["assertion"], facts, fact)] == [
        "apiVersion kind metadata spec",
        "id revision",
        "id description enforcement assertion",
        "type subject predicate object",
        "apiVersion kind analyzer subject completeness facts diagnostics",
        "subject predicate object source",
    ]
    assert [(item["status"], item["detail"]) for item in report["evaluations"]] == [
        ("FAIL", "found 1 forbidden relation(s)"),
        ("REVIEW_REQUIRED", "1 relation(s) need approval"),
        ("PASS", "advisory: found 1 matching relation(s)"),
    ]


findings = strategies.builds(
    Finding,
    code=strategies.sampled_from(Code),
    level=strategies.sampled_from([Level.BLOCK, Level.REVIEW, Level.NOTE]),
    message=hostile_text,
    help=strategies.just(""),
)


@given(strategies.lists(findings, max_size=4), strategies.booleans(), strategies.booleans())
def test_the_report_agrees_with_the_decision_before_approval_and_can_be_recomputed(found, approved, complete):
    digest = record(*found).result.digest
    approval = Approval(digest=digest, by="ben", via="review") if approved and digest else None
    files = documents(record(*found, approval=approval, tests=[ran("a", *["passed"] * complete)]))
    assert files["report"]["decision"] == decide(found)
    assert files["report"] == evaluate(files["contract"], files["facts"])


def test_a_run_that_missed_required_tests_is_partial():
    files = documents(record(Finding.of(Code.TEST_MISSING, "a did not run"), tests=[ran("a")]))
    assert files["facts"]["completeness"] == "partial"
    assert {(item["status"], item["detail"]) for item in files["report"]["evaluations"]} == {
        ("INDETERMINATE", "analyzer did not provide a complete fact set: not every required test was executed")
    }


def test_a_run_without_a_decision_has_partial_facts_and_no_report():
    files = documents(record(TIMEOUT, FAILED))
    assert list(files) == ["contract", "facts"]
    assert files["facts"]["diagnostics"] == ["timeout: the suite took more than 60 s"]
    assert (files["facts"]["completeness"], len(files["facts"]["facts"])) == ("partial", 1)
