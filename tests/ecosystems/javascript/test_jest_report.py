import json

import pytest

from testguard.ecosystems.javascript.reports.jest import read_jest
from testguard.rules.problems import CODES


def read(tmp_path, tests, encoding="utf-8", source=None, **header):
    file = tmp_path / "report.json"
    entries = [{"title": "t", "ancestorTitles": ["", "group"], **test} for test in tests]
    document = {"testResults": [{"name": "/a.test.js", "assertionResults": entries, **(source or {})}], **header}
    file.write_text(json.dumps(document), encoding=encoding)
    return read_jest(file)


@pytest.mark.parametrize(
    ("entry", "outcome"),
    [
        ({"status": "passed", "invocations": 1}, "passed"),
        ({"status": "passed", "invocations": 2}, "flaky"),
        ({"status": "passed", "failureMessages": ["first try"]}, "flaky"),
        ({"status": "passed", "invocations": 0}, "listed"),
        ({"status": "passed", "failing": True}, "skipped"),
        ({"status": "failed", "failing": True}, "failed"),
        ({"status": "pending"}, "skipped"),
        ({"status": "todo"}, "skipped"),
    ],
)
def test_outcomes(tmp_path, entry, outcome):
    report = read(tmp_path, [entry])
    assert [(case.id, case.outcome) for case in report.cases] == [("/a.test.js > group > t", outcome)]
    assert not report.problems


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_report_that_a_shell_saved(tmp_path, encoding):
    assert read(tmp_path, [{"status": "passed"}], encoding) == read(tmp_path, [{"status": "passed"}])


@pytest.mark.parametrize("header", [{"success": False}, {"numFailedTests": 1}, {"wasInterrupted": True}])
def test_a_red_header_over_green_entries(tmp_path, header):
    assert [CODES[problem.trouble] for problem in read(tmp_path, [{"status": "passed"}], **header).problems] == [
        "report-contradicted"
    ]


def test_a_file_that_failed_to_load(tmp_path):
    [problem] = read(tmp_path, [], source={"status": "failed", "message": "\x1b[1mno module\x1b[22m"}).problems
    assert (CODES[problem.trouble], problem.path, problem.detail) == ("build-failed", "/a.test.js", "no module")


def test_an_unknown_status_is_refused_by_its_place(tmp_path):
    [problem] = read(tmp_path, [{"status": "fine"}]).problems
    assert CODES[problem.trouble] == "report-unreadable"
    assert "testResults.0.assertionResults.0.status" in problem.message


@pytest.mark.parametrize("text", ["", "[]", "{}", '{"testResults": [', "[" * 100_000], ids=range(5))
def test_anything_else_is_unreadable(tmp_path, text):
    (tmp_path / "report.json").write_text(text)
    assert [CODES[problem.trouble] for problem in read_jest(tmp_path / "report.json").problems] == ["report-unreadable"]
