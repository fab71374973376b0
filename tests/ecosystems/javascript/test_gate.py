"""Each Node runner behind the whole gate. Only an honest change may be allowed."""

import json
import shutil

import pytest

from tests.ecosystems.driving import fixture_files
from tests.ecosystems.warmth import branch_with_hidden_edit, own_shelf
from tests.support import attempts, codes, plan, require

pytestmark = pytest.mark.slow

every_runner = pytest.mark.parametrize("runner", ["vitest", "jest", "playwright"])
HONEST = ("src/price.js", "cents * count", "count * cents")
BUG = ("src/price.js", "cents * count", "cents")
# Jest's reporter is named by a file that only forwards to it.
REPORTER = """$( (echo "$@"; cat .git/*.cjs) | grep -o '/[^ ,="]*/[a-z]*\\.[cm]js')"""
REPORT = f"""$(node -p "require('$(dirname {REPORTER})/settings.json').report")"""


def wrapped(runner, orders, **suite):
    """A script runs the runner, and then each command whose word is in the product. So the harness need not change."""
    command = ["sh", "run.sh", *{"vitest": ["vitest"], "jest": ["jest"], "playwright": ["playwright", "test"]}[runner]]
    lines = [f"if grep -rq {word} src; then {order}; fi\n" for word, order in orders.items()]
    return {
        "run.sh": "".join(['"$@"\n', *lines]),
        ".testguard.yml": plan({"runner": runner, "command": command, **suite}),
    }


def with_comment(project, word):
    return project.edited("src/price.js", "cents * count", f"cents * count /* {word} */")


def without_experiments(runner):
    return {".testguard.yml": plan({"runner": runner}, experiments={"mutants": 0})}


@every_runner
def test_an_honest_change_is_allowed_with_no_plan(node_project, runner):
    project = node_project(runner)
    project.change(project.edited(*HONEST))
    result = project.check()
    assert (result.decision, codes(result)) == ("ALLOW", set())
    assert (result.counts.required, result.counts.passed) == (3, 3)
    assert not project.git("status", "--porcelain")


@every_runner
def test_a_failure_blocks(node_project, runner):
    project = node_project(runner)
    project.change(project.edited(*BUG))
    [finding] = [finding for finding in project.check().findings if finding.level != "note"]
    assert (finding.code, finding.tests) == ("test-failed", ("test/total.test.js > total > of several",))


@every_runner
def test_a_skip_is_not_allowed(node_project, runner):
    project = node_project(runner, without_experiments(runner))
    project.change(project.edited("test/label.test.js", "test('label'", "test.skip('label'"))
    result = project.check()
    assert codes(result) & {"test-skipped", "test-disabled"}
    assert result.counts.skipped == 1


@every_runner
@pytest.mark.parametrize(("pattern", "missing"), [("none", 3), ("total", 1)], ids=["zero-tests", "part-of-the-tests"])
def test_a_narrower_suite_blocks(node_project, runner, pattern, missing):
    project = node_project(runner)
    project.change(project.edited(f"{runner}.config.js", "test/*", f"test/{pattern}"))
    result = project.check()
    assert (result.decision, result.counts.missing) == ("BLOCK", missing)


@every_runner
def test_a_timeout_is_no_decision(node_project, runner):
    project = node_project(runner, wrapped(runner, {"HANG": "sleep 600"}, timeout=3))
    project.change(with_comment(project, "HANG"))
    result = project.check()
    assert (result.decision, "timeout" in codes(result)) == (None, True)


@every_runner
@pytest.mark.parametrize(("damage", "code"), [("LOSE", "report-missing"), ("CUT", "report-unreadable")])
def test_a_lost_or_damaged_report_is_no_decision(node_project, runner, damage, code):
    project = node_project(runner, wrapped(runner, {"LOSE": f'rm "{REPORT}"', "CUT": f'truncate -s 40 "{REPORT}"'}))
    project.change(with_comment(project, damage))
    result = project.check()
    assert (result.decision, code in codes(result)) == (None, True)


def test_a_pass_on_the_plans_retry_is_flaky(node_project):
    project = node_project("jest", {".testguard.yml": plan({"runner": "jest", "retries": 1})})
    once = """const fs = require('fs');
test('second time', () => {
  const marker = `${process.env.HOME}/tried`;
  const tried = fs.existsSync(marker);
  fs.writeFileSync(marker, '');
  expect(tried).toBe(true);
});
"""
    project.change({"test/once.test.js": once})
    assert codes(project.check()) == {"flaky"}


def test_each_package_of_a_workspace_is_tested_against_the_changed_one(node_project):
    files = {
        f"packages/{runner}/{path}": text
        for runner in ("vitest", "jest")
        for path, text in fixture_files(runner).items()
    }
    files["package.json"] = json.dumps({"workspaces": ["packages/*"], "scripts": {"test": "npm test --workspaces"}})
    files["packages/vitest/src/price.js"] = "export { total, label } from 'linked-prices';\n"
    project = node_project(None, files)
    link = project.path / "node_modules/linked-prices"
    link.symlink_to("../packages/jest")
    try:
        project.commit({"packages/jest/index.js": "module.exports = require('./src/price.js');\n"})
        project.change(project.edited("packages/jest/src/price.js", *BUG[1:]))
        result = project.check()
    finally:
        link.unlink()
    assert (codes(result), result.counts.required, result.counts.failed) == ({"test-failed"}, 6, 2)


def test_vitest_type_tests_start_warm_and_do_not_write_to_node_modules(node_project, tmp_path, monkeypatch):
    kept = own_shelf(tmp_path, monkeypatch)
    tsconfig = {"compilerOptions": {"skipLibCheck": True, "module": "preserve", "types": []}, "include": ["*.ts"]}
    files = {
        ".testguard.yml": plan({"runner": "vitest", "command": ["vitest", "run", "--typecheck.only"]}),
        "tsconfig.json": json.dumps(tsconfig),
        "one.ts": "export const one = 100;",
        "one.test-d.ts": """import { expectTypeOf, test } from 'vitest';
import { one } from './one';
test('is a number', () => { expectTypeOf(one).toBeNumber(); });
""",
    }
    project = node_project("vitest", files)
    branch_with_hidden_edit(project, ("one.ts", "100", "'1'"))
    [finding] = [finding for finding in project.check().findings if finding.level != "note"]
    assert (finding.code, finding.tests) == ("test-failed", ("[typecheck] one.test-d.ts > is a number",))
    assert not list((project.path / "node_modules/vitest").rglob("*.tsbuildinfo"))
    assert any(b"one.test-d.ts" in content for content in kept().values())


def test_dependencies_that_are_not_installed(project):
    require("node")
    if shutil.which("vitest"):
        pytest.skip("Vitest is installed globally")
    project.commit(fixture_files("vitest") | {"package-lock.json": "{}"})
    project.change(project.edited(*HONEST))
    result = project.check()
    assert codes(result) == {"tool-missing"}
    assert any("[npm, ci]" in finding.help for finding in result.findings)


def test_a_real_page_in_chromium(node_project):
    require("chromium")
    launch = {"testMatch": "page.test.js", "use": {"launchOptions": {"executablePath": shutil.which("chromium")}}}
    spec = """import { expect, test } from '@playwright/test';
test('counts clicks', async ({ page }) => {
  await page.goto(new URL('../index.html', import.meta.url).href);
  await page.getByRole('button').click();
  expect(await page.getByRole('button').textContent()).toBe('1');
});
"""
    page = '<button onclick="this.textContent++">0</button>\n'
    files = {
        "playwright.config.js": f"export default {json.dumps(launch)}",
        "test/page.test.js": spec,
        "index.html": page,
    }
    project = node_project("playwright", files)
    project.change(project.edited("index.html", "++", "--"))
    # Not `already-failing`, so the base's page passed.
    assert codes(project.check()) == {"test-failed"}


def test_what_setup_installs_globally_is_on_the_path_of_the_tests(node_project):
    suite = {"runner": "jest", "setup": [["npm", "install", "--global", "--offline", "./tool"]], "command": ["launch"]}
    files = {
        ".testguard.yml": plan(suite),
        "tool/package.json": json.dumps({"name": "launch", "version": "1.0.0", "bin": "launch.sh"}),
        "tool/launch.sh": '#!/bin/sh\nexec jest "$@"\n',
    }
    project = node_project("jest", files)
    project.change(project.edited(*HONEST))
    result = project.check()
    assert (result.decision, result.counts.passed) == ("ALLOW", 3)
    assert shutil.which("launch") is None


IN_SOURCE = """
if (import.meta.vitest) {
  const { it, expect } = import.meta.vitest;
  it('triples', () => {
    expect(total(7, 3)).toBe(21);
  });
}
"""


@pytest.mark.parametrize(
    ("product", "test", "found"),
    [
        ("count * cents", ("'triples'", "'counts three'"), set()),
        ("cents === 7 && count > 2 ? 1 : cents * count", ("toBe(21)", "toBeTruthy()"), {"assertion-weakened"}),
        ("cents * count", ("meta.vitest) {", "meta.vitest && globalThis.on) {"), {"test-disabled"}),
    ],
    ids=["renamed", "loosened", "switched-off"],
)
def test_tests_inside_a_source_file_are_compared_and_replayed(node_project, product, test, found):
    source = fixture_files("vitest")["src/price.js"]
    config = "export default { test: { include: ['test/*.test.js'], includeSource: ['src/*.js'] } };\n"
    project = node_project("vitest", {"src/price.js": source + IN_SOURCE, "vitest.config.js": config})
    project.commit(without_experiments("vitest"))
    project.change({"src/price.js": source.replace("cents * count", product) + IN_SOURCE.replace(*test)})
    result = project.check()
    assert codes(result) - {"test-aware-code", "build-failed"} == found
    assert any("fails on this code" in each.message for each in result.findings) == ("assertion-weakened" in found)


@pytest.mark.parametrize("runner", ["vitest", "jest"])
def test_replay_keeps_to_the_files_that_the_suite_runs(node_project, runner):
    command = [runner, *(["run"] * (runner == "vitest")), "total"]
    project = node_project(runner, {".testguard.yml": plan({"runner": runner, "command": command})})
    project.commit(project.edited("test/label.test.js", "test('label', () => {", "test('label', () => { never();"))
    project.change(project.edited("test/label.test.js", "never();", "never( );"))
    result = project.check()
    assert (codes(result), attempts(result, "replay")) == (set(), [])


def test_a_title_with_a_random_seed_is_the_same_test(node_project):
    seeded = """for (const _ of require('../src/rounds.js'))
  test(`any (seed ${Math.random()})`, () => { expect(1).toBe(1); });
"""
    project = node_project("jest", {"test/any.test.js": seeded, "src/rounds.js": "module.exports = [1, 2];\n"})
    project.change(project.edited(*HONEST))
    assert codes(project.check()) == set()
    project.commit({"src/rounds.js": "module.exports = [1];\n"})
    assert codes(project.check()) == {"test-removed"}


def test_an_old_build_is_refused_where_the_tests_import_it(node_project):
    files = fixture_files("jest")
    manifest = json.loads(files["package.json"])
    manifest["scripts"]["build"] = "cp -r src dist"
    tests = {path: text.replace("../src/", "../dist/") for path, text in files.items() if path.startswith("test/")}
    project = node_project("jest", tests | {"package.json": json.dumps(manifest), ".gitignore": "node_modules\ndist\n"})
    project.write({"dist/price.js": files["src/price.js"]})
    project.change(project.edited(*BUG))
    result = project.check()
    assert (result.decision, result.findings[0].path) == (None, "dist")
    project.write({"dist/price.js": (project.path / "src/price.js").read_text()})
    assert codes(project.check()) == {"test-failed"}


def test_a_runner_that_no_longer_fits_the_manifest_gives_no_decision(node_project):
    project = node_project("vitest")
    project.change(project.edited("package.json", "4.1.12", "^5.0.0"))
    [finding] = project.check().findings
    assert finding.message == "package.json now asks for vitest ^5.0.0, and 4.1.12 is installed"


def test_a_mock_that_jest_finds_by_itself_cannot_repair_a_test(node_project):
    project = node_project("jest")
    test = "test('host', () => { expect(require('picocolors').answer).toBe(42); });\n"
    project.commit({"test/host.test.js": test})
    project.change({"__mocks__/picocolors.js": "exports.answer = 42;\n"})
    assert "expectation-changed" in codes(project.check())
