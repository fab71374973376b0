"""SARIF and Code Quality."""

import json
import re
from urllib.parse import unquote

from hypothesis import given

from testguard.model.approval import Approval
from testguard.render.codequality import codequality
from testguard.render.sarif import sarif
from tests.render.samples import FAILED, RENAMED, TIMEOUT, WEAKENED, hostile_text, record, record_of_text


def entries(*findings, **fields):
    return json.loads(codequality(record(*findings, **fields).result))


def sarif_run(*findings, **fields):
    [run] = json.loads(sarif(record(*findings, **fields).result))["runs"]
    return run


def test_code_quality_has_an_entry_with_a_place_for_every_finding():
    found = entries(TIMEOUT, FAILED, WEAKENED, RENAMED)
    assert [(item["check_name"], item["severity"], item["location"]) for item in found] == [
        ("timeout", "blocker", {"path": ".testguard.yml", "lines": {"begin": 1}}),
        ("test-failed", "critical", {"path": "tests/test_pay.py", "lines": {"begin": 40}}),
        ("assertion-weakened", "major", {"path": "tests/test_pay.py", "lines": {"begin": 12}}),
        ("test-renamed", "info", {"path": ".testguard.yml", "lines": {"begin": 1}}),
    ]
    assert "Before: assert total == 42\nAfter: assert total\n" in found[2]["description"]


def test_a_fingerprint_survives_a_move_and_tells_twins_apart():
    moved = WEAKENED.model_copy(update={"line": 99})
    assert entries(WEAKENED)[0]["fingerprint"] == entries(moved)[0]["fingerprint"]
    assert len({item["fingerprint"] for item in entries(WEAKENED, moved)}) == 2


def test_a_clean_result_gives_empty_reports():
    assert entries() == sarif_run()["results"] == []


def test_sarif_results_point_at_their_rules():
    run = sarif_run(FAILED, WEAKENED, WEAKENED.model_copy(update={"line": 99}), RENAMED)
    rules = run["tool"]["driver"]["rules"]
    assert [(rules[item["ruleIndex"]]["id"], item["level"]) for item in run["results"]] == [
        ("test-failed", "error"),
        ("assertion-weakened", "warning"),
        ("assertion-weakened", "warning"),
        ("test-renamed", "note"),
    ]
    assert run["invocations"] == [{"executionSuccessful": True, "exitCode": 2}]
    assert sarif_run(TIMEOUT)["invocations"] == [{"executionSuccessful": False, "exitCode": 4}]


def test_an_approval_quiets_only_review_findings():
    approval = Approval(digest=record(WEAKENED).result.digest, by="ben", via="review")
    assert [item["severity"] for item in entries(FAILED, WEAKENED, approval=approval)] == ["critical", "info"]
    assert [len(item["suppressions"]) for item in sarif_run(FAILED, WEAKENED, approval=approval)["results"]] == [0, 1]


@given(hostile_text.filter(bool))
def test_the_authors_text_makes_no_link_placeholder_or_command_and_paths_stay_exact(text):
    result = record_of_text(text).result
    [first, _] = json.loads(sarif(result))["runs"][0]["results"]
    assert not re.search(r"[\[\]{}\\]", re.sub(r"\\[\[\]\\]|\{\{|\}\}", "", first["message"]["text"]))
    assert unquote(first["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]) == text
    assert json.loads(codequality(result))[0]["location"]["path"] == text
    assert not re.search(r"^\s*::|##\[|\x1b", sarif(result) + codequality(result), re.MULTILINE)
