"""Logs, reports and events that are too dear to provoke in every run of the tests."""

import json

import pytest

from testguard.adapters.registry import runner_for
from testguard.model.evidence import Stop
from testguard.rules.problems import CODES
from tests.ecosystems.jvm.samples import FREE_TEST, PRICES, evidence

REPORT = "target/surefire-reports/TEST-shop.FreeTest.xml"
PASS = '<testsuite><testcase classname="shop.FreeTest" name="zeroIsFree"/></testsuite>'
FAIL = PASS.replace("/>", "><failure/></testcase>")
GOAL = "[ERROR] Failed to execute goal "


def wrong(cause):
    return f"FAILURE: Build failed with an exception.\n\n* What went wrong:\n{cause}\n\n* Try:\n> Run with --scan\n"


def events(*results):
    test = {"task": ":test", "folder": "/repo", "classname": "shop.FreeTest", "name": "zeroIsFree()"}
    lines = [test | {"event": event, "worker": worker} for result, worker in results for event in ("started", result)]
    return "".join(json.dumps(line) + "\n" for line in lines if line["event"])


@pytest.fixture
def read(tmp_path):
    return lambda runner, **parts: runner_for(runner).read(evidence(tmp_path, runner, **parts))


def seen(report):
    return [*(case.outcome for case in report.cases), *(CODES[problem.trouble] for problem in report.problems)]


@pytest.mark.parametrize(
    ("runner", "log", "code"),
    [
        ("maven", f"{GOAL}on project shop: Cannot access central (x) in offline mode", "tool-missing"),
        ("maven", f"{GOAL}compile: Fatal error compiling: error: release version 99 not supported", "tool-missing"),
        ("maven", "The JAVA_HOME environment variable is not defined correctly", "tool-missing"),
        ("maven", f"{GOAL}checkstyle:check: You have 1 Checkstyle violation.", "build-failed"),
        ("maven", "[FATAL] Non-parseable POM /repo/pom.xml: end tag", "build-failed"),
        ("maven", f"{GOAL}surefire:test: No tests were executed!", "no-tests"),
        ("gradle", wrong("> No cached version of a:b:1 available for offline mode."), "tool-missing"),
        ("gradle", wrong("> Cannot find a Java installation on your machine"), "tool-missing"),
        (
            "gradle",
            wrong("> Process 'Gradle Test Executor 1' finished with non-zero exit value 3"),
            "report-contradicted",
        ),
        ("gradle", wrong("> The test task did not discover any tests to execute."), "no-tests"),
        ("gradle", wrong("printed by a test: offline mode") + wrong("Could not compile build file"), "build-failed"),
    ],
)
def test_why_a_build_stopped(read, runner, log, code):
    assert seen(read(runner, log=log, code=1)) == [code]


@pytest.mark.parametrize(
    "line",
    [
        f"/repo/{PRICES}:5: error: wrong type",
        f"e: file:///repo/{PRICES}:5:16 wrong type",
        f"e: /repo/{PRICES}: (5, 16): wrong type",
        f"\x1b[31m[ERROR]\x1b[m /repo/{PRICES}:[5,16] wrong type\r",
    ],
)
def test_compilers_errors(read, line):
    log = f"/repo/{FREE_TEST}:1: warning: old\n{line}\n{line}\n{wrong('Compilation failed')}"
    [problem] = read("gradle", log=log, code=1).problems
    assert (problem.path, problem.line, problem.detail) == (PRICES, 5, "line 5: wrong type")


def test_a_failure_that_a_later_execution_overwrote_is_not_lost(read):
    log = "[ERROR] Tests run: 1, Failures: 1, Errors: 0, Skipped: 0\n[INFO] BUILD SUCCESS"
    assert seen(read("maven", log=log, reports={REPORT: PASS})) == ["passed", "report-contradicted"]
    assert seen(read("maven", log=log, reports={REPORT: FAIL})) == ["failed"]
    assert seen(read("maven", log=log)) == ["report-missing"]


@pytest.mark.parametrize(("flakes", "outcomes"), [(", Flakes: 1", ["flaky"]), ("", ["passed", "failed"])])
def test_a_failure_and_a_pass_in_two_files_are_a_rerun_only_if_maven_says_so(read, flakes, outcomes):
    log = f"[WARNING] Tests run: 1, Failures: 0, Errors: 0, Skipped: 0{flakes}"
    assert seen(read("maven", log=log, reports={REPORT: FAIL, REPORT.replace("Test.", "Test$In."): PASS})) == outcomes


def test_a_class_that_junit_4_ignores_is_a_skipped_file(read):
    ignored = '<testsuite><testcase classname="shop.FreeTest" name=""><skipped/></testcase></testsuite>'
    report = read("maven", reports={REPORT: ignored, REPORT.replace("/TEST", "/junitreports/TEST"): PASS})
    assert (seen(report), report.skipped_files) == ([], {FREE_TEST})


@pytest.mark.parametrize(
    ("results", "outcomes"),
    [
        ([("FAILURE", "1"), ("SUCCESS", "2")], ["flaky"]),
        ([("FAILURE", "1"), ("FAILURE", "2"), ("SKIPPED", "3")], ["failed"]),
        ([("FAILURE", "1"), ("SUCCESS", "1")], ["failed", "passed"]),
        ([("SUCCESS", "1"), (None, "1")], ["passed", "unfinished"]),
    ],
)
def test_gradles_retries_namesakes_and_unfinished_tests(read, results, outcomes):
    assert seen(read("gradle", events=events(*results), stop=Stop.TIMEOUT)) == outcomes


def test_gradles_events_must_be_whole_and_agree_with_its_reports(read):
    passed = events(("SUCCESS", "1"))
    assert seen(read("gradle", events=passed + '{"eve')) == ["passed", "report-unreadable"]
    assert seen(read("gradle", events=passed, reports={"TEST-a.xml": FAIL})) == ["passed", "report-contradicted"]


def test_a_crash_of_the_compiler_is_named(read):
    log = "java.lang.StackOverflowError\n" + "\tat javac\n" * 500 + wrong("Compilation failed; see the output")
    [problem] = read("gradle", log=log, code=1).problems
    assert (CODES[problem.trouble], problem.detail.splitlines()[0]) == ("build-failed", "java.lang.StackOverflowError")


def test_an_excerpt_of_a_long_log_starts_with_a_whole_line(tmp_path):
    excerpt = evidence(tmp_path, "gradle", log="one whole line!!\n" * 1000).log_excerpt()
    assert set(excerpt.splitlines()) == {"one whole line!!"}
