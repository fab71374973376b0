import json

import pytest

from testguard.ecosystems.javascript.reports.playwright import read_playwright
from testguard.rules.problems import CODES


def read(tmp_path, tests, **rest):
    group = {"title": "group", "specs": [{"title": "t", "line": 3, "tests": tests}]}
    document = {"config": {"rootDir": "/e2e"}, "suites": [{"title": "a.js", "file": "a.js", "suites": [group]}], **rest}
    (tmp_path / "report.json").write_text(json.dumps(document))
    return read_playwright(tmp_path / "report.json")


@pytest.mark.parametrize(
    ("entry", "outcome"),
    [
        ({"status": "expected"}, "passed"),
        ({"status": "expected", "expectedStatus": "failed"}, "skipped"),
        ({"status": "unexpected"}, "failed"),
        ({"status": "flaky"}, "flaky"),
        ({"status": "skipped", "expectedStatus": "skipped"}, "skipped"),
        ({"status": "skipped"}, "listed"),
        ({"status": "skipped", "results": [{"status": "interrupted"}]}, "unfinished"),
    ],
)
def test_each_project_has_its_own_outcome(tmp_path, entry, outcome):
    report = read(tmp_path, [{"status": "expected", "projectName": "firefox"}, entry])
    assert [(case.id, case.outcome) for case in report.cases] == [
        ("[firefox] /e2e/a.js > group > t", "passed"),
        ("/e2e/a.js > group > t", outcome),
    ]


@pytest.mark.parametrize(
    ("rest", "code"),
    [
        ({"errors": [{"message": "SyntaxError", "location": {"file": "/e2e/b.js"}}]}, "build-failed"),
        ({"errors": [{"message": "the web server did not start"}]}, "report-contradicted"),
        ({"stats": {"unexpected": 1}}, "report-contradicted"),
        ({"suites": 1}, "report-unreadable"),
    ],
)
def test_a_run_that_broke_beside_green_tests(tmp_path, rest, code):
    assert [CODES[problem.trouble] for problem in read(tmp_path, [{"status": "expected"}], **rest).problems] == [code]
