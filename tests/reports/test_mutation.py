import json
from pathlib import Path

import pytest

from testguard.model.finding import GateError
from testguard.model.measures import Metric
from testguard.reports.mutation import read_mutation

SAMPLES = Path(__file__).parent / "samples/mutation"


def stryker(*statuses):
    return json.dumps({"schemaVersion": "1.0", "files": {"a.js": {"mutants": [{"status": s} for s in statuses]}}})


def pit(*statuses):
    return "<mutations>" + "".join(f"<mutation status='{status}'/>" for status in statuses) + "</mutations>"


def cargo_mutants(*summaries, baseline="Success", **rest):
    mutants = [{"scenario": {"Mutant": {}}, "summary": summary} for summary in summaries]
    outcomes = [{"scenario": "Baseline", "summary": baseline}, *mutants]
    return json.dumps({"outcomes": outcomes, "total_mutants": len(mutants), **rest})


def mutmut(**counts):
    return json.dumps({"killed": 0, "survived": 0, **counts})


@pytest.mark.parametrize(
    ("name", "covered", "total", "excluded"),
    [("pit.xml", 4, 5, 0), ("stryker.json", 6, 7, 2), ("mutmut.json", 3, 6, 0)],
)
def test_reports_of_the_real_tools_give_the_figures_that_they_printed(name, covered, total, excluded):
    """Written by PIT 1.17, StrykerJS 8 (less its settings and paths) and mutmut 3.10."""
    assert read_mutation(SAMPLES / name) == Metric(covered=covered, total=total, excluded=excluded)


@pytest.mark.parametrize(
    "text",
    [
        stryker("Killed", "Timeout", "NoCoverage", "CompileError"),
        pit("KILLED", "TIMED_OUT", "NO_COVERAGE", "NON_VIABLE"),
        cargo_mutants("CaughtMutant", "Timeout", "MissedMutant", "Unviable"),
        mutmut(killed=1, timeout=1, no_tests=1, skipped=1, total=4),
        mutmut(killed=2, skipped=1, total=4),
    ],
)
def test_excluded_mutants_are_counted_apart(tmp_path, text):
    (tmp_path / "report").write_text(text, encoding="utf-8-sig")
    assert read_mutation(tmp_path / "report") == Metric(covered=2, total=3, excluded=1)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (stryker("Killed", "Pending"), "no result for 1"),
        (stryker("Killed")[:-3], "cut off"),
        ('{"schemaVersion": "1", "files": []}', "not a complete report of stryker"),
        (pit("KILLED", "NOT_STARTED"), "no result for 1"),
        (pit("KILLED").removesuffix("</mutations>"), "cut off"),
        (cargo_mutants(baseline="Failure"), "fail without any mutant"),
        (cargo_mutants("CaughtMutant", end_time=None), "did not finish"),
        (mutmut(killed=1, total=2, check_was_interrupted_by_user=1), "interrupted"),
        (mutmut(killed=3, total=2), "do not add up"),
        ('{"a":' * 100_000, "not JSON"),
        ("<testsuite/>", "not a mutation report"),
    ],
    ids=lambda value: value[:24],
)
def test_an_unfinished_or_damaged_run_has_no_score(tmp_path, text, reason):
    (tmp_path / "report").write_text(text)
    with pytest.raises(GateError, match=reason) as caught:
        read_mutation(tmp_path / "report")
    assert caught.value.finding.code == "report-unreadable"
