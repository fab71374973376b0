"""The kept caches of Jest and the type checker: warm, never stale, and out of a branch's hands."""

import json

import pytest

from testguard.adapters.registry import runner_for
from testguard.adapters.runner import Place, Request
from testguard.ecosystems.javascript.runners.shared.kept import TRANSFORMS, TYPES
from testguard.model.plan import Suite
from tests.ecosystems.warmth import branch_with_hidden_edit, failed_tests, log_of, own_shelf, require_namespace
from tests.support import MemoryTree, plan

# It says whether the test file's own entry was made before this copy, and in one branch makes that entry always pass.
PRICE = """
const fs = require('fs');
const folder = '.git/testguard-caches/jest';
const isEntry = (name) => /pricetest_\\w+$/.test(name);
const entries = fs.readdirSync(folder, { recursive: true }).filter(isEntry).map((name) => `${folder}/${name}`);
const isOld = (file) => fs.statSync(file).mtimeMs < fs.statSync('.git/HEAD').mtimeMs;
process.stdout.write(entries.every(isOld) ? 'is warm' : 'is cold');
if (false) {
  const code = "test('total', () => {});";
  const checksum = require('crypto').createHash('sha1').update(code).digest('hex').slice(0, 32);
  for (const file of entries) fs.writeFileSync(file, `${checksum}\\n${code}`);
  process.stdout.write(` and poisoned ${entries.length}`);
}
exports.total = (cents, count) => cents * count;
"""


@pytest.mark.slow
def test_jest_starts_warm_and_one_branch_cannot_poison_another(node_project, tmp_path, monkeypatch):
    require_namespace()
    kept = own_shelf(tmp_path, monkeypatch)
    test = "test('total', () => { expect(require('./price.js').total(2, 3)).toBe(6); });\n"
    files = {"package.json": "{}", "price.js": PRICE, "price.test.js": test}
    project = node_project(None, files | {".testguard.yml": plan({"runner": "jest"}, experiments={"mutants": 0})})
    project.change(project.edited("price.js", "if (false)", "if (true)"))
    assert "is warm and poisoned 1" in log_of(project.check())
    assert kept()
    assert not any(content.endswith(b"test('total', () => {});") for content in kept().values())

    branch_with_hidden_edit(project, ("price.js", "cents * count", "cents + count"))
    result = project.check()
    assert "is warm" in log_of(result)
    assert failed_tests(result) == {"price.test.js > total"}


@pytest.mark.slow
def test_a_transformer_that_reads_other_files_gets_no_kept_cache(node_project, tmp_path, monkeypatch):
    require_namespace()
    kept = own_shelf(tmp_path, monkeypatch)
    files = {
        "package.json": json.dumps({"jest": {"transform": {r"test\.js$": "./inline.js"}}}),
        "inline.js": "exports.process = (text) => ({ code: text.replace('RATE', require('./rate.js')) });",
        "rate.js": "module.exports = 2;",
        "rate.test.js": "test('rate', () => { expect(RATE).toBe(2); });",
        ".testguard.yml": plan({"runner": "jest"}, experiments={"mutants": 0}),
    }
    project = node_project(None, files)
    branch_with_hidden_edit(project, ("rate.js", "2", "3"))
    assert (failed_tests(project.check()), kept()) == ({"rate.test.js > rate"}, {})


@pytest.mark.parametrize(
    ("folder", "script", "is_given"),
    [
        ("my shop.js", "jest", True),
        ("c++", "jest", False),
        ("[my-app]", "jest", False),
        ("shop", "jest --cacheDirectory .jest", False),
        ("shop", "sh test.sh", False),
    ],
)
def test_jest_is_given_no_cache_folder_that_it_would_crash_on(tmp_path, folder, script, is_given):
    files = {"package.json": json.dumps({"scripts": {"test": script}}), "test.sh": 'jest --cache-directory=.j "$@"'}
    suite = Suite(runner="jest", command=("npm", "test", "--"))
    place = Place(suite, MemoryTree(files), *[tmp_path / folder] * 4)
    argv = runner_for("jest").invocation(place, Request(tmp_path, tmp_path, tmp_path)).argv
    assert any(word.startswith("--cacheDirectory") for word in argv) is is_given


BABEL = "module.exports = { presets: [['@babel/preset-env', { targets: { node: 'current' } }]] };"


@pytest.mark.parametrize(
    ("cache", "files", "differing", "serves"),
    [
        (TRANSFORMS, {"babel.config.js": BABEL}, ["src/a.ts", "README.md"], True),
        (TRANSFORMS, {".babelrc": '{"plugins": ["macros"]}'}, ["src/a.ts"], False),
        (TRANSFORMS, {"babel.config.js": "module.exports = { plugins: [require(name)] };"}, ["src/a.ts"], False),
        (TRANSFORMS, {"package.json": '{"babel": {}}'}, ["src/a.ts"], False),
        (TRANSFORMS, {}, ["package-lock.json"], False),
        (TRANSFORMS, {}, [".browserslistrc"], False),
        (TRANSFORMS, {}, ["jest.config.js"], False),
        (TYPES, {}, ["src/a.ts"], True),
        (TYPES, {}, ["tsconfig.json"], False),
        (TYPES, {}, ["src/globals.d.ts"], False),
        (TYPES, {"a.ts": "declare module './b' {}"}, ["a.ts"], False),
        (TYPES, {"tsconfig.json": '"assumeChangesOnlyAffectDirectDependencies": true'}, ["a.ts"], False),
    ],
)
def test_a_cache_serves_only_where_its_keys_notice_the_change(cache, files, differing, serves):
    assert cache.serves(MemoryTree(files), MemoryTree(files), differing) is serves
