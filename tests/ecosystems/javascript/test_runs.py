"""What Vitest, Jest and Playwright really report."""

import json

import pytest

from testguard.adapters.registry import runner_for
from testguard.model.cases import Case, Outcome
from testguard.model.evidence import Shard
from tests.ecosystems.driving import attempt, drive, outcomes, problems, tree_of

pytestmark = pytest.mark.slow

every_runner = pytest.mark.parametrize("runner", ["vitest", "jest", "playwright"])
IMPORTS = {
    "vitest": "import { beforeAll, describe, expect, test } from 'vitest';",
    "jest": "",
    "playwright": "import { expect, test } from '@playwright/test'; const { beforeAll, describe } = test;",
}
CONFIGS = {runner: f"{runner}.config.js" for runner in IMPORTS}
TOTAL = {"test/total.test.js > total > of one": "passed", "test/total.test.js > total > of several": "passed"}
ALL = {"test/label.test.js > label": "passed", **TOTAL}


def only_file(runner, body):
    return {"test/total.test.js": None, "test/label.test.js": None, "test/a.test.js": f"{IMPORTS[runner]}\n{body}"}


def config(runner, settings):
    text = {"vitest": "export default {{ test: {} }}", "jest": "module.exports = {}", "playwright": "export default {}"}
    return {CONFIGS[runner]: text[runner].format(json.dumps(settings))}


@every_runner
def test_every_kind_of_outcome_despite_bail(node_project, runner):
    flaky = {
        "vitest": "let n = 0; test('flaky', { retry: 1 }, () => expect(n++).toBe(1));",
        "jest": "describe('', () => { jest.retryTimes(1); let n = 0; test('flaky', () => expect(n++).toBe(1)); });",
        "playwright": "describe(() => { describe.configure({ retries: 1 });"
        " test('flaky', ({}, info) => expect(info.retry).toBe(1)); });",
    }
    inverted = {"vitest": "fails", "jest": "failing", "playwright": "fail"}
    bail = {
        "vitest": ["vitest", "run", "--bail=1"],
        "jest": ["jest", "--bail"],
        "playwright": ["playwright", "test", "-x"],
    }
    body = f"""test('wrong', () => expect(1).toBe(2));
describe('outer', () => describe('inner', () => {{
  test('é > \\ud83d', () => {{}});
}}));
test.skip('later', () => {{}});
test.{inverted[runner]}('known bug', () => expect(1).toBe(2));
{flaky[runner]}
"""
    broken = {} if runner == "playwright" else {"test/b.test.js": "this is not JavaScript"}
    report = drive(node_project(runner, only_file(runner, body) | broken), runner, suite={"command": bail[runner]})

    assert outcomes(report) == {
        "test/a.test.js > wrong": "failed",
        "test/a.test.js > outer > inner > é > \\ud83d": "passed",
        "test/a.test.js > later": "skipped",
        "test/a.test.js > known bug": "skipped",
        "test/a.test.js > flaky": "flaky",
    }
    assert problems(report) == [("build-failed", path) for path in broken]
    wrong, nested = report.cases[:2]
    assert (nested.path, nested.names[:2], nested.line) == ("test/a.test.js", ("outer", "inner"), 4)
    assert "toBe" in wrong.message or "to be" in wrong.message
    assert "\x1b" not in wrong.message


@pytest.mark.parametrize("runner", ["vitest", "jest"])
def test_namesakes_hooks_and_missing_snapshots(node_project, runner):
    body = """test.each([1, 2, 3])('row', (n) => expect(n).not.toBe(2));
describe('db', () => { beforeAll(() => { throw new Error('no database'); }); test('reads', () => {}); });
test('picture', () => expect('new').toMatchSnapshot());
"""
    project = node_project(runner, only_file(runner, body))
    report = drive(project, runner, suite={"command": [runner, "-u"]})

    assert outcomes(report) == {
        "test/a.test.js > row": "passed",
        "test/a.test.js > row #2": "failed",
        "test/a.test.js > row #3": "passed",
        "test/a.test.js > db > reads": "failed",
        "test/a.test.js > picture": "failed",
    }
    assert "no database" in report.cases[3].message
    assert not report.problems
    assert not project.git("status", "--porcelain")


@every_runner
def test_a_stray_only_leaves_the_others_unrun(node_project, runner):
    body = "test.only('mine', () => {}); test('other', () => {});"
    report = drive(node_project(runner, only_file(runner, body)), runner)
    assert outcomes(report).get("test/a.test.js > other", "skipped") == "skipped"
    assert "test/a.test.js > mine" in outcomes(report)


@every_runner
def test_a_killed_run_keeps_what_finished(node_project, runner):
    body = """test('done', () => expect(1).toBe(2));
test('hangs', () => new Promise((resolve) => setTimeout(resolve, 1e6)));"""
    patient = config(runner, {"timeout" if runner == "playwright" else "testTimeout": 10**6})

    def hanging(text):
        return any('"hangs"' in line and '"running"' in line for line in text.splitlines())

    report = drive(node_project(runner, only_file(runner, body) | patient), runner, kill_when=hanging)
    assert outcomes(report) == {"test/a.test.js > done": "failed", "test/a.test.js > hangs": "unfinished"}
    assert not report.problems


@every_runner
def test_a_report_that_was_tampered_with(node_project, runner):
    project = node_project(runner, only_file(runner, "test('wrong', () => expect(1).toBe(2));"))
    raw = attempt(project, runner)
    file = raw.outbox["report.json"]
    honest = file.read_text()

    def read(report=honest, **changes):
        file.write_text(report)
        return runner_for(runner).read(raw._replace(**changes))

    assert not read().problems
    rewritten = read(honest.replace('"failed"', '"passed"').replace('"unexpected"', '"expected"'))
    assert problems(rewritten) == [("report-contradicted", "test/a.test.js")]
    assert outcomes(rewritten) == {"test/a.test.js > wrong": "failed"}
    assert problems(read(honest[:50])) == [("report-unreadable", None)]
    assert problems(read(outbox={})) == [("report-missing", None)]
    assert problems(read(events=None)) == [("report-contradicted", None)]


@every_runner
def test_selecting_files_and_tests(node_project, runner):
    odd = "test/a (b) [c]+.test.js"
    project = node_project(runner, {odd: f"{IMPORTS[runner]}\ntest('odd', () => {{}});"})
    one = Case("test/total.test.js > total > of one", Outcome.FAILED, "test/total.test.js")
    report = drive(project, runner, files=[odd, "test/gone.test.js"], only=[one])
    assert (outcomes(report), report.problems) == ({f"{odd} > odd": "passed", **TOTAL}, ())


@every_runner
def test_shards_part_the_suite_and_may_be_empty(node_project, runner):
    project = node_project(runner)
    reports = [drive(project, runner, shard=Shard(index=index, count=3)) for index in (1, 2, 3)]
    assert sorted(case.id for report in reports for case in report.cases) == sorted(ALL)
    assert not any(report.problems for report in reports)


@every_runner
def test_projects_are_part_of_the_id(node_project, runner):
    project_of = {
        "vitest": lambda name: {"test": {"name": name}},
        "jest": lambda name: {"displayName": name, "transform": {}},
        "playwright": lambda name: {"name": name},
    }[runner]
    files = config(runner, {"projects": [project_of("old"), project_of("new")]}) | {"test/total.test.js": None}
    project = node_project(runner, files)
    ids = [f"[{name}] test/label.test.js > label" for name in ("new", "old")]
    assert outcomes(drive(project, runner)) == dict.fromkeys(ids, "passed")
    if runner_for(runner).lists:
        listing = drive(project, runner, listing=True)
        assert (outcomes(listing), listing.problems) == (dict.fromkeys(ids, "listed"), ())


@pytest.mark.parametrize(
    ("runner", "command"),
    [
        ("jest", "npm test"),
        ("jest", "pnpm test"),
        ("jest", "yarn run test --"),
        ("vitest", "npm run test -- {args}"),
        ("vitest", "pnpm test --"),
        ("vitest", "yarn test"),
        ("playwright", "npm exec playwright test"),
    ],
)
def test_package_managers_pass_the_arguments_on(node_project, runner, command):
    report = drive(node_project(runner), runner, suite={"command": command.split()}, files=["test/total.test.js"])
    assert (outcomes(report), report.problems) == (TOTAL, ())


@every_runner
def test_the_canary_fails_unless_a_matcher_is_rigged(node_project, runner):
    project = node_project(runner)
    ran = [Case("x", Outcome.PASSED, "test/label.test.js")]
    canary = runner_for(runner).canary("check123", None, tree_of(project), ran)
    project.write(canary.files)
    assert outcomes(drive(project, runner, files=canary.targets))["test/label.test.js > check123"] == "failed"
    if runner != "playwright":
        rig = f"{IMPORTS[runner]}\nexpect.extend({{ toEqual: () => ({{ pass: true, message: () => '' }}) }});"
        project.write(
            {"rig.js": rig}
            | config(runner, {{"vitest": "setupFiles", "jest": "setupFilesAfterEnv"}[runner]: ["./rig.js"]})
        )
        assert outcomes(drive(project, runner, files=canary.targets))["test/label.test.js > check123"] == "passed"


def test_vitest_with_an_unhandled_rejection_beside_success(node_project):
    body = "test('leaks', async () => { Promise.reject(new Error('lost')); await new Promise((r) => setTimeout(r)); });"
    report = drive(node_project("vitest", only_file("vitest", body)), "vitest")
    assert problems(report) == [("report-contradicted", None)]
    assert "lost" in report.problems[0].detail


def test_vitest_leaves_the_projects_own_report_alone(node_project):
    project = node_project("vitest")
    command = ["vitest", "--run", "--reporter=junit", "--outputFile=own.xml", "--passWithNoTests"]
    report = drive(project, "vitest", suite={"command": command})
    assert (outcomes(report), report.problems) == (ALL, ())
    assert "<testcase" in (project.path / "own.xml").read_text()


def test_jest_that_exits_in_a_test_keeps_the_failure_before(node_project):
    body = "test('wrong', () => expect(1).toBe(2)); test('leaves', () => process.exit(0));"
    report = drive(node_project("jest", only_file("jest", body)), "jest")
    assert outcomes(report) == {"test/a.test.js > wrong": "failed", "test/a.test.js > leaves": "unfinished"}
    assert problems(report) == [("report-missing", None)]


def test_jest_coverage_threshold_binds_only_the_whole_suite(node_project):
    project = node_project("jest", config("jest", {}) | {"test/label.test.js": None})
    threshold = '--coverageThreshold={"global": {"functions": 100}}'
    suite = {"command": ["jest", "--coverage", threshold, "--json", "--outputFile", "own.json"]}
    assert problems(drive(project, "jest", suite=suite)) == [("coverage-low", None)]
    assert not drive(project, "jest", suite=suite, files=["test/total.test.js"]).problems


def test_playwright_with_a_file_that_does_not_load(node_project):
    report = drive(node_project("playwright", {"test/b.test.js": "this is not JavaScript"}), "playwright")
    assert problems(report) == [("build-failed", "test/b.test.js")]


def test_playwright_without_its_browser(node_project):
    files = only_file("playwright", "test('page', ({ page }) => page.title());")
    suite = {"env": {"PLAYWRIGHT_BROWSERS_PATH": "/nonexistent"}}
    assert problems(drive(node_project("playwright", files), "playwright", suite=suite)) == [("tool-missing", None)]


def test_a_broken_config_is_a_failed_build(node_project):
    report = drive(node_project("jest", {"jest.config.js": "throw new Error('bad config')"}), "jest")
    assert problems(report) == [("build-failed", None)]
    assert "bad config" in report.problems[0].detail
