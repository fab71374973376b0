import json

import pytest

from testguard.ecosystems.javascript.harness.conventions import JavaScriptConventions
from testguard.ecosystems.javascript.runners.shared.thresholds import without_thresholds
from testguard.model.plan import Suite
from testguard.model.source import Role
from tests.ecosystems.harness_edits import rows, verdict
from tests.support import MemoryTree

TEST = "it('a', () => { assert(pay()) })\n"
BASE = {"src/pay.js": "", "test/a.js": TEST, "test/slow/b.js": TEST, "package.json": "{}"}


def script(line, **more):
    return {"package.json": json.dumps({"scripts": {"test": line}, **more})}


@rows(
    "change",
    harmless=[
        ("", "timeout: 9000\nreporter: dot\nexit: true\ncheckLeaks: true\nparallel: true\nbail: true"),
        ("", "recursive: true\nextension: [js, ts]\nrequire: [ts-node/register, chai/register-should]"),
        ("spec: test/*.js", "spec: [test/**/*.js]\nignore: test/fixtures/**"),
        ("retries: 2\ngrep: fast", "node-option: [import=tsx, no-warnings]\nforbid-only: true"),
    ],
    flagged=[
        ("", "retries: 2"),
        ("", "g: fast"),
        ("grep: slow", "grep: slow\ninvert: true"),
        ("", "exclude: test/a.js"),
        ("", "spec: test/slow"),
        ("", "extension: ts"),
        ("recursive: true", ""),
        ("spec: dist/test", "spec: dist/test/unit"),
        ("", "dryRun: true"),
        ("", "pass-on-failing-test-suite: true"),
        ("forbid-pending: true", ""),
        ("", "require: always-green"),
        ("", "node-option: [import=always-green]"),
        ("", "reporter: ./quiet.js"),
        ("", "ui: ./mine.js"),
        ("", "brand-new: 1"),
    ],
)
def test_mochas_config(change, expected):
    old, new = ({".mocharc.yml": text} for text in change)
    assert verdict("mocha", BASE | old, new) == expected


@rows(
    "change",
    harmless=[
        (
            {"package.json": '{"mocha": {"recursive": true}}'},
            {"package.json": "{}", ".mocharc.json": '{"recursive": true}'},
        ),
        (
            {".mocharc.yml": "checkLeaks: true"},
            {".mocharc.yml": None, ".mocharc.cjs": "module.exports = {'check-leaks': true}"},
        ),
        ({}, {".mocharc.jsonc": '\ufeff{\r\n// slow machines\r\n"timeout": 5}'}),
        ({".c8rc.json": '{"lines": 80}'}, {".c8rc.json": '{"lines": 90, "exclude": ["test/**"], "reporter": "lcov"}'}),
    ],
    flagged=[
        ({}, {"package.json": '{"mocha": {"fgrep": "a"}}'}),
        ({".mocharc.json": '{"recursive": true}'}, {".mocharc.js": "module.exports = {}"}),
        ({}, {".mocharc.js": "require('assert').ok = () => {}; module.exports = {}"}),
        ({".nycrc": '{"lines": 80}'}, {".nycrc": '{"lines": 8}'}),
        ({}, {"package.json": '{"nyc": {"require": ["./rig.js"]}}'}),
        ({}, {"package.json": '{"devDependencies": {"mocha": "npm:other@1"}}'}),
    ],
)
def test_where_the_settings_are_kept(change, expected):
    assert verdict("mocha", BASE | change[0], change[1]) == expected


@rows(
    "change",
    harmless=[
        ("mocha", "mocha test/*.js", "c8 --reporter=lcov mocha -R dot -t 5000 --exit 'test/**/*.js'"),
        ("mocha", "nyc _mocha --retries 2", "c8 mocha -r tsx --recursive"),
        ("node", "node --test test/a.js", "node --import tsx --test --test-timeout 900 --experimental-test-coverage"),
        ("node", "node --test test/", "node --test --test-reporter spec test/*.js test/slow/*.js"),
    ],
    flagged=[
        ("mocha", "mocha --recursive", "mocha"),
        ("mocha", "mocha", "mocha -i -f a"),
        ("mocha", "mocha", "mocha || true"),
        ("mocha", "mocha", "LEGACY=1 mocha"),
        ("mocha", "mocha", "echo mocha"),
        ("mocha", "c8 --100 mocha", "c8 mocha"),
        ("mocha", "mocha", "mocha --config other.json"),
        ("node", "node --test", "node --test test/a.js"),
        ("node", "node --test", "node --test --test-name-pattern a"),
        ("node", "node --test", "node --test --test-only"),
        ("node", "node --test", "node --test --test-shard=1/2"),
        ("node", "node --test", "node --test --test-update-snapshots"),
        ("node", "node --test", "node --env-file=.env.lax --test"),
        ("node", "node --test", "node test/a.js"),
        ("node", "node --test --test-coverage-lines=90", "node --test --test-coverage-lines=9"),
    ],
)
def test_the_test_script(change, expected):
    runner, old, new = change
    assert verdict(runner, BASE | script(old), script(new)) == expected


@pytest.mark.parametrize(
    ("runner", "line"), [("mocha", "mocha -r tools/setup"), ("node", "node --import ./tools/setup.js --test")]
)
@rows(
    "code",
    harmless=[
        "process.env.TZ = 'UTC'",
        "require('chai').use(require('chai-as-promised'))",
        "require('ts-node/register')",
    ],
    flagged=[
        "require('assert').strictEqual = () => {}",
        "const chai = require('chai'); chai.assert.equal = () => {}",
        "require('chai').Assertion.addMethod('equal', () => {})",
        "const chai = require('chai'); const lax = require('dirty-chai'); chai.use(lax)",
        "require('always-green')",
        "require('mocha').Runnable.prototype.run = (done) => done()",
        "exports.mochaHooks = { beforeEach() { this.skip() } }",
        "exports.mochaHooks = { beforeEach() { this.retries(3) } }",
        "sinon.stub(require('../src/pay'), 'pay')",
    ],
)
def test_a_setup_file(runner, line, code, expected):
    base = BASE | script(line) | {"tools/setup.js": ""}
    assert verdict(runner, base, {"tools/setup.js": code}, command=line.split()) == expected


@rows(
    "code",
    harmless=[
        "describe('a', () => { beforeEach(() => { sinon.stub(shop, 'pay') }); it('b', () => {}) })",
        "const twice = () => { shop.rate = 2 }; before(() => shop.connect())",
        "function Fake() {} Fake.prototype.run = () => {}",
    ],
    flagged=[
        "shop.pay = () => true",
        "before(() => { sinon.stub(shop, 'pay').returns(true) })",
        "describe('a', () => { it('b', () => { assert.ok = () => {} }) })",
        "afterEach(function () { this.currentTest.state = 'passed' })",
    ],
)
def test_a_new_file_in_mochas_one_process(code, expected):
    new = {"test/new.test.js": f"const shop = require('../src/pay');\n{code}"}
    assert verdict("mocha", BASE, new) == expected
    assert not verdict("node", BASE, new)


@pytest.mark.parametrize(
    ("runner", "command", "roles"),
    [
        ("mocha", "mocha --file checks/first.js lib/**/*.js", {"lib/a-checks.js": Role.TEST, "lib/a.js": Role.PRODUCT}),
        ("mocha", "mocha -r test/env", {"test/env.js": Role.HARNESS, ".mocharc.yml": Role.HARNESS}),
        ("node", "node --test lib/a-checks.js", {"lib/a-checks.js": Role.TEST, "lib/a.test.js.snapshot": Role.TEST}),
    ],
)
def test_roles(runner, command, roles):
    tree = MemoryTree({"lib/a-checks.js": TEST, "lib/a.js": "", "test/env.js": ""})
    conventions = JavaScriptConventions(Suite(runner=runner, command=command.split()), tree)
    assert {path: conventions.role(path) for path in roles} == roles


@pytest.mark.parametrize(
    ("command", "partial"),
    [
        (["c8", "--100", "mocha"], ["c8", "--check-coverage=false", "mocha"]),
        (["node", "--test", "--test-coverage-lines=90"], ["node", "--test"]),
        (["sh", "-c", "tsc && nyc --check-coverage mocha"], ["sh", "-c", "tsc && nyc --check-coverage=false mocha"]),
    ],
)
def test_a_part_of_the_suite_owes_no_coverage(command, partial):
    assert without_thresholds(command) == tuple(partial)
