import re

import pytest
from hypothesis import given

from testguard.model.finding import GateError
from testguard.render.trace import trace, trace_text
from tests.render.samples import FAILED, hostile_text, ran, record, record_of_text, requirement

GOOD, BAD, GONE = ran("t.py::good[1]", "passed"), ran("t.py::bad", "failed", "failed"), ran("u.py::gone")
RECORD = record(
    FAILED,
    tests=[GOOD, BAD, ran("u.py::other", "passed")],
    requirements=[
        requirement("REQ-1/AC-1", GOOD),
        requirement("REQ-1/AC-2", GOOD, BAD, title="Declined"),
        requirement("REQ-10", BAD, GONE),
    ],
    left_out=["REQ-2"],
)


def test_a_requirement_leads_to_its_tests_attempts_and_files():
    assert trace_text(trace(RECORD, "REQ-1/AC-2")).splitlines() == [
        "requirement REQ-1/AC-2: unmet",
        "  title: Declined",
        "  origin: specs/pay.md",
        "  why: t.py::bad did not pass",
        "  tests: 1 of 2 passed",
        "  passed   t.py::good[1]  in unit",
        "    candidate: passed",
        "      attempts/candidate/output.log",
        "  failed   t.py::bad  in unit",
        "    candidate: failed (assert 3 == 4)",
        "      attempts/candidate/output.log",
        "    retry: failed (assert 3 == 4)",
        "      attempts/retry/output.log",
    ]


@pytest.mark.parametrize(
    ("test", "line"),
    [
        ("t.py::bad", "  puts at risk: REQ-1/AC-2, REQ-10"),
        ("u.py::gone", "  puts at risk: REQ-10"),
        ("t.py::good[1]", "  proves: REQ-1/AC-1, REQ-1/AC-2"),
        ("u.py::other", "  no requirement names it"),
    ],
)
def test_a_test_leads_to_its_requirements(test, line):
    assert trace_text(trace(RECORD, test)).splitlines()[1] == line


def test_the_overview_has_every_requirement_and_the_tests_in_trouble():
    found = trace(RECORD)
    assert [item.state for item in found.requirements] == ["met", "unmet", "unmet", "not-selected"]
    assert found.requirements[3].reasons == ("no path changed",)
    assert [test.id for test in found.tests] == ["t.py::bad", "u.py::gone"]


@pytest.mark.parametrize(
    ("query", "ids"),
    [
        ("REQ-1", ["REQ-1/AC-1", "REQ-1/AC-2"]),
        ("REQ-1*", ["REQ-1/AC-1", "REQ-1/AC-2", "REQ-10"]),
        ("t.py", ["t.py::good[1]", "t.py::bad"]),
        ("t.py::good", ["t.py::good[1]"]),
    ],
)
def test_a_prefix_stops_at_a_separator_and_a_star_does_not(query, ids):
    found = trace(RECORD, query)
    assert [item.id for item in (*found.requirements, *found.tests)] == ids


def test_an_unknown_id_is_an_error_with_the_nearest_one():
    with pytest.raises(GateError) as caught:
        trace(RECORD, "t.py::bda")
    assert caught.value.finding.help == "did you mean t.py::bad?"


@given(hostile_text)
def test_the_authors_text_forges_no_line_escape_or_command(text):
    printed = trace_text(trace(record_of_text(text), "*"))
    assert len(re.findall(r"^\S", printed, re.MULTILINE)) == 3
    assert not re.search(r"^\s*::|##\[|[\x00-\x08\x0b-\x1f]", printed, re.MULTILINE)
