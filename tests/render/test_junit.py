import re
from xml.etree.ElementTree import fromstring

import pytest
from hypothesis import given

from testguard.model.codes import Code
from testguard.model.finding import Finding
from testguard.render.junit import junit
from tests.render.samples import FAILED, RENAMED, TIMEOUT, WEAKENED, hostile_text, ran, record, record_of_text


def read(made):
    """Each case's children."""
    return {case.get("name"): [child.tag for child in case] for case in fromstring(junit(made)).iter("testcase")}


@pytest.mark.parametrize(
    ("findings", "children"), [([], []), ([RENAMED], []), ([WEAKENED], ["failure"]), ([TIMEOUT], ["error"])]
)
def test_the_report_is_green_only_if_the_gate_is(findings, children):
    assert read(record(*findings)) == {"decision": children, "tests/test_pay.py::test_total": []}


def test_every_outcome_and_attempt_is_kept():
    tests = [
        *(ran("failed", "failed", "failed"), ran("flaky", "failed", "passed"), ran("skipped", "skipped")),
        *(ran("hung", "unfinished"), ran("missing"), ran("removed"), ran("narrowed", "deselected")),
        ran("slow", "deselected", required=False),
    ]
    made = record(FAILED, Finding.of(Code.TEST_MISSING, "gone", tests=["missing", "narrowed"]), tests=tests)
    assert read(made) == {
        "decision": ["failure"],
        "failed": ["failure", "rerunFailure"],
        "flaky": ["flakyFailure"],
        "skipped": ["skipped"],
        "hung": ["error"],
        "missing": ["error"],
        "removed": ["skipped"],
        "narrowed": ["error"],
    }
    assert '<testsuites name="TestGuard" tests="8" failures="2" errors="3" skipped="2" time=' in junit(made)


@given(hostile_text)
def test_the_authors_text_stays_text(text):
    made = record_of_text(text)
    assert list(read(made).values()) == [["failure"], ["flakyFailure"], ["failure"]]
    assert not re.search(r"^\s*::|##\[", junit(made), re.MULTILINE)
