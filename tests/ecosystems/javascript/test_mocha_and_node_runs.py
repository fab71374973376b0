"""What Mocha and node:test really report."""

import json

import pytest

from testguard.adapters.registry import runner_for
from testguard.model.cases import Case, Outcome
from testguard.model.evidence import Shard
from tests.ecosystems.driving import drive, outcomes, problems, tree_of

pytestmark = pytest.mark.slow

both = pytest.mark.parametrize("runner", ["mocha", "node"])
IMPORTS = {"mocha": "", "node": "import { after, before, describe, it } from 'node:test';"}
TOTAL = {"test/total.test.js > total > of one": "passed", "test/total.test.js > total > of several": "passed"}
ALL = {"test/label.test.js > label": "passed", **TOTAL}
COMMON = """
it('wrong', () => { throw new Error('not so'); });
describe('outer', () => describe('inner', () => {
  it('é > \\ud83d', () => {});
}));
it.skip('later', () => {});
describe('db', () => { before(() => { throw new Error('no database'); }); it('reads', () => {}); });
describe('tidy', () => { after(() => { throw new Error('stuck'); }); it('row', () => {}); it('row', () => {}); });
"""
COMMON_OUTCOMES = {
    "wrong": "failed",
    "outer > inner > é > \\ud83d": "passed",
    "later": "skipped",
    "db > reads": "failed",
    "tidy > row": "passed",
    "tidy > row #2": "passed",
}


def only_files(runner, **bodies):
    files = {f"test/{name}.test.js": f"{IMPORTS[runner]}{body}" for name, body in bodies.items()}
    return {"test/total.test.js": None, "test/label.test.js": None, **files}


def in_file(name, expected):
    return {f"test/{name}.test.js > {title}": outcome for title, outcome in expected.items()}


def assert_common_details(report):
    cases = {case.name: case for case in report.cases}
    nested = cases["é > \\ud83d"]
    assert (nested.path, nested.names[:2], nested.line) == ("test/a.test.js", ("outer", "inner"), 4)
    assert "not so" in cases["wrong"].message
    assert "no database" in cases["reads"].message


@pytest.mark.parametrize("options", [["--watch", "--dry-run", "--reporter=dot"], ["--parallel", "--jobs=2"]])
def test_every_outcome_of_mocha_despite_bail(node_project, options):
    own = """describe('own', function () {
  this.bail(true);
  let n = 0;
  it('flaky', function () { this.retries(1); if (!n++) throw new Error('first'); });
  it('pending');
  it('gives up', function () { this.skip(); });
  it('twice', (done) => { done(); done(); });
  it('uncaught', (done) => { setTimeout(() => { throw new Error('late'); }); });
  it('unwanted', () => {});
});"""
    broken = "describe('half', () => { it('a', () => {}); throw new Error('boom'); });"
    project = node_project("mocha", only_files("mocha", a=COMMON + own, b=broken, c="it('last', () => {});"))
    command = ["mocha", "--bail", "--grep", "unwanted", "--invert", *options]

    report = drive(project, "mocha", suite={"command": command})

    own_outcomes = {"flaky": "flaky", "pending": "skipped", "gives up": "skipped", "unwanted": "deselected"}
    own_outcomes |= {"twice": "failed", "uncaught": "failed"}
    expected = COMMON_OUTCOMES | {f"own > {title}": outcome for title, outcome in own_outcomes.items()}
    assert outcomes(report) == in_file("a", expected) | in_file("c", {"last": "passed"})
    assert sorted(problems(report)) == [("build-failed", "test/a.test.js"), ("build-failed", "test/b.test.js")]
    assert_common_details(report)


def test_every_outcome_of_node_beside_its_own_reporter(node_project):
    own = """it('parent', async (t) => { await t.test('child', () => {}); await t.test('off', { skip: 'why' }); });
it('to do', (t) => { t.todo(); throw new Error('not yet'); });
it('too slow', { timeout: 1 }, () => new Promise((resolve) => setTimeout(resolve, 50)));
it('alone', () => { if (process.env.NODE_OPTIONS !== '--no-warnings') throw new Error('seen by children'); });"""
    leaves = "it('first', () => { throw new Error('no'); }); it('leaves', () => process.exit(0));"
    project = node_project("node", only_files("node", a=COMMON + own, b="not JavaScript", c=leaves, d=""))
    command = ["node", "--test", "--watch", "--test-reporter=junit", "--test-reporter-destination=own.xml"]

    report = drive(project, "node", suite={"command": command, "env": {"NODE_OPTIONS": "--no-warnings"}})

    expected = COMMON_OUTCOMES | {"parent > child": "passed", "parent > off": "skipped", "parent": "passed"}
    expected |= {"to do": "skipped", "too slow": "failed", "alone": "passed"}
    assert outcomes(report) == in_file("a", expected) | in_file("c", {"first": "failed", "leaves": "unfinished"})
    assert sorted(problems(report)) == [
        ("build-failed", "test/a.test.js"),
        ("build-failed", "test/b.test.js"),
        ("report-missing", "test/c.test.js"),
    ]
    assert {case.names for case in report.cases if "parent" in case.id} == {("parent",)}
    assert "<testcase" in (project.path / "own.xml").read_text()
    assert_common_details(report)


def test_mocha_with_a_stray_only_that_exits_early(node_project):
    body = """it.only('wrong', () => { throw new Error(); });
it('other', () => {});
it.only('leaves', () => process.exit(0));"""
    project = node_project("mocha", only_files("mocha", a=body))
    report = drive(project, "mocha", suite={"command": ["mocha", "--no-forbid-only"]})
    assert outcomes(report) == in_file("a", {"wrong": "failed", "other": "skipped", "leaves": "unfinished"})
    assert problems(report) == [("report-missing", None)]


@both
def test_a_killed_run_keeps_what_finished(node_project, runner):
    body = "it('done', () => { throw new Error(); }); it('hangs', () => new Promise((end) => setTimeout(end, 1e6)));"
    project = node_project(runner, only_files(runner, a=body) | {".mocharc.yml": "timeout: 0"})

    def hanging(text):
        return any('"hangs"' in line and '"running"' in line for line in text.splitlines())

    report = drive(project, runner, kill_when=hanging)
    assert (outcomes(report), report.problems) == (in_file("a", {"done": "failed", "hangs": "unfinished"}), ())


@both
def test_a_selection_stays_within_the_suite(node_project, runner):
    odd, outside = "test/a (b) [c]+.test.js", "tools/check.js"
    files = dict.fromkeys((odd, outside), f"{IMPORTS[runner]}it('odd', () => {{}});")
    one = Case("test/total.test.js > total > of one", Outcome.FAILED, "test/total.test.js")
    suite = {"command": ["npm", "test"]}
    report = drive(node_project(runner, files), runner, suite=suite, files=[odd, outside, "test/gone.js"], only=[one])
    assert (outcomes(report), report.problems) == ({f"{odd} > odd": "passed", **TOTAL}, ())


@both
def test_shards_part_the_suite_and_may_be_empty(node_project, runner):
    project = node_project(runner)
    reports = [drive(project, runner, shard=Shard(index=index, count=3)) for index in (1, 2, 3)]
    assert sorted(case.id for report in reports for case in report.cases) == sorted(ALL)
    assert not any(report.problems for report in reports)


@both
def test_a_test_belongs_to_the_source_that_declares_it(node_project, runner):
    declare = f"{IMPORTS[runner]}\nit('TITLE', () => {{}});"
    files = {
        ".gitignore": "node_modules\ndist\n",
        ".mocharc.yml": None,
        "test/index.js": "import './inner.js'; import shared from './helper.js'; shared();",
        "test/inner.js": declare.replace("TITLE", "imported"),
        "test/helper.js": f"{IMPORTS[runner]}\nexport default () => it('shared', () => {{}});",
        "test/typed.test.ts": declare.replace("TITLE", "built"),
        "dist/test/typed.test.js": declare.replace("TITLE", "built"),
    }
    command = [*{"mocha": ["mocha"], "node": ["node", "--test"]}[runner], "test/index.js", "dist/test/typed.test.js"]
    selected = ["test/inner.js", "test/typed.test.ts"]
    report = drive(node_project(runner, files), runner, suite={"command": command}, files=selected)
    assert set(outcomes(report)) == {"test/inner.js > imported", "test/index.js > shared", "test/typed.test.ts > built"}


def test_a_file_that_node_is_given_directly_runs_in_the_first_shard(node_project):
    project, suite = node_project("node"), {"command": ["node", "test/total.test.js"]}
    reports = [drive(project, "node", suite=suite, shard=Shard(index=index, count=2)) for index in (1, 2)]
    assert [(outcomes(report), report.problems) for report in reports] == [(TOTAL, ()), ({}, ())]


@pytest.mark.parametrize(
    ("runner", "command", "code"),
    [
        ("mocha", "mocha none", "no-tests"),
        ("mocha", "mocha -r ./none.js", "build-failed"),
        ("node", "node -v", "report-missing"),
    ],
)
def test_a_command_that_runs_no_test(node_project, runner, command, code):
    project = node_project(runner, {".mocharc.yml": None})
    assert problems(drive(project, runner, suite={"command": command.split()})) == [(code, None)]


@pytest.mark.parametrize(
    ("runner", "rig"),
    [
        ("mocha", "import { Assertion } from 'chai'; Assertion.addMethod('eql', () => {});"),
        ("node", "import assert from 'node:assert/strict'; assert.deepEqual = () => {};"),
    ],
)
def test_the_canary_fails_unless_an_assertion_is_rigged(node_project, runner, rig):
    project = node_project(runner, {"rig.js": rig})
    canary = runner_for(runner).canary(
        "check123", None, tree_of(project), [Case("x", Outcome.PASSED, "test/label.test.js")]
    )
    project.write(canary.files)
    command = json.loads((project.path / "package.json").read_text())["scripts"]["test"].split()
    for options, outcome in (([], "failed"), (["--import=./rig.js"], "passed")):
        report = drive(project, runner, suite={"command": command + options}, files=canary.targets)
        assert outcomes(report)["test/label.test.js > check123"] == outcome
