import json

import pytest

from testguard.cli.group import testguard as command

PASS = '<testcase name="a"/>'
JEST = {"testResults": [{"name": "/a.test.js", "assertionResults": [{"title": "a", "status": "failed"}]}]}
LIBTEST = (
    "running 1 test\ntest a ... ok\n\ntest result: ok. 1 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out\n"
)


@pytest.mark.parametrize(
    ("text", "name", "code", "findings"),
    [
        (f"<testsuite>{PASS}</testsuite>", "junit", 0, []),
        ('<testcase name="a"><flakyFailure/></testcase>', "junit", 3, ["flaky"]),
        ('<testcase name="a"><skipped/></testcase>', "junit", 2, ["no-tests"]),
        (f'<testsuite errors="1">{PASS}</testsuite>', "junit", 2, ["report-contradicted"]),
        ('<testsuite><testcase name="a"><error/></testcase><te', "junit", 4, ["report-unreadable", "test-failed"]),
        (json.dumps(JEST), "jest-json", 2, ["test-failed"]),
        ('{"config": {}, "suites": [], "errors": []}', "playwright-json", 2, ["no-tests"]),
        (LIBTEST, "libtest", 0, []),
        ("SF:a\nDA:1,0\nend_of_record\n", "lcov", 0, []),
        ('{"killed": 1, "survived": 0, "total": 1}', "mutmut", 0, []),
        ('{"name": "a package"}', None, 4, ["report-unreadable"]),
        (None, None, 4, ["report-unreadable"]),
    ],
)
def test_the_format_is_told_by_content_and_the_exit_code_by_findings(tmp_path, capsys, text, name, code, findings):
    if text is not None:
        (tmp_path / "report").write_text(text)
    assert command.main(["inspect", str(tmp_path / "report"), "--format", "json"], standalone_mode=False) == code
    output = json.loads(capsys.readouterr().out)
    assert (output["format"], [finding["code"] for finding in output["findings"]]) == (name, findings)


def test_text_for_tests(project):
    failure = '<testcase classname="c" name="b"><failure message="1 is not 2"/></testcase>'
    project.write({"junit.xml": f"<testsuite>{PASS}{failure}</testsuite>"})
    done = project.cli("inspect", "junit.xml")
    assert done.returncode == 2
    assert done.stdout.splitlines() == [
        "test-failed: c::b failed",
        "    1 is not 2",
        "help: fix the code so that the test passes",
        "",
        "Red junit report",
        "  entries 2, passed 1, failed 1, skipped 0, flaky 0",
    ]


def test_text_for_coverage(project):
    project.write({"lcov.info": "SF:a\nDA:1,0\nDA:2,1\nend_of_record\n"})
    assert (
        project.cli("inspect", "lcov.info").stdout == "Readable lcov report\n  lines 50.0% (1 of 2)\n  branches N/A\n"
    )
