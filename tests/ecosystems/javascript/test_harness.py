import json

from testguard.ecosystems.javascript.harness.conventions import JavaScriptConventions
from testguard.model.plan import Suite
from testguard.model.source import Role
from tests.ecosystems.harness_edits import rows, verdict
from tests.support import MemoryTree

TEST = "test('a', () => { expect(1).toBe(1) })\n"
BASE = {"src/pay.js": "", "test/a.test.js": TEST, "test/slow/b.test.js": TEST, "package.json": "{}"}


def config(runner, settings):
    body = f"{{test: {{{settings}}}}}" if runner == "vitest" else f"{{{settings}}}"
    return {f"{runner}.config.js": f"export default defineConfig({body})"}


@rows(
    "change",
    harmless=[
        (
            "vitest",
            "",
            "reporters: ['verbose'], testTimeout: 9000, environment: 'jsdom', globals: true, allowOnly: false",
        ),
        ("vitest", "", "include: ['test/**/*.test.{js,ts}'], exclude: [...configDefaults.exclude, 'dist/**']"),
        ("vitest", "retry: 2, include: ['test/*.test.js']", "include: ['**/*.test.js']"),
        (
            "vitest",
            "coverage: {thresholds: {lines: 80}}",
            "coverage: {thresholds: {lines: 90, branches: 5}, exclude: ['test/**']}",
        ),
        ("vitest", "", "alias: {'@': path.resolve('src')}, setupFiles: ['@testing-library/jest-dom/vitest']"),
        ("jest", "", "verbose: true, roots: ['<rootDir>/test'], testPathIgnorePatterns: ['/node_modules/', '/dist/']"),
        ("jest", "", "collectCoverageFrom: ['src/**'], coverageThreshold: {global: {lines: 80}}, clearMocks: true"),
        ("jest", "", r"moduleNameMapper: {'\\.css$': 'identity-obj-proxy'}, transform: {'\\.ts$': 'ts-jest'}"),
        (
            "playwright",
            "projects: [{name: 'a'}]",
            "projects: [{name: 'a'}, {name: 'b'}], use: {trace: 'on'}, forbidOnly: true",
        ),
    ],
    flagged=[
        ("vitest", "", "retry: 3"),
        ("vitest", "", "retry: process.env.CI ? 3 : 0"),
        ("vitest", "", "testNamePattern: /^b/"),
        ("vitest", "", "dir: 'test/slow'"),
        ("vitest", "", "exclude: list()"),
        ("vitest", "", "update: true"),
        ("vitest", "", "dangerouslyIgnoreUnhandledErrors: true"),
        ("vitest", "", "alias: {'../src/pay': './test/pay'}"),
        ("vitest", "", "env: {LEGACY: '1'}"),
        ("vitest", "", "reporters: ['./quiet.js']"),
        ("vitest", "", "...extra"),
        ("vitest", "", "brandNewSetting: 1"),
        ("vitest", "coverage: {thresholds: {lines: 80}}", "coverage: {thresholds: {lines: 8}}"),
        ("vitest", "coverage: {all: true}", "coverage: {all: true, exclude: ['src/pay.js']}"),
        ("vitest", "coverage: {all: true}", f"coverage: {{all: true, exclude: ['src/pay{'{,}' * 12}.js']}}"),
        ("vitest", "", f"exclude: ['test/slow{'{,}' * 12}']"),
        ("vitest", "", "include: ['test/**.test.js']"),
        ("jest", "testMatch: ['**/*.(test|spec).js']", "testMatch: ['**/a.(test|spec).js']"),
        ("jest", "", "testPathIgnorePatterns: ['!|slow']"),
        ("jest", "", "testMatch: ['**/*.test.js', '!**/slow/**']"),
        ("jest", "", "modulePathIgnorePatterns: ['<rootDir>/test/slow']"),
        ("jest", "", "testResultsProcessor: './fix.js'"),
        ("jest", "", "testEnvironment: './env.js'"),
        ("jest", "", "moduleNameMapper: {'pay$': '<rootDir>/old/pay.js'}"),
        ("jest", "coverageThreshold: {global: {lines: 80}}", ""),
        ("jest", "collectCoverageFrom: ['<rootDir>/src/**']", "collectCoverageFrom: ['<rootDir>/lib/**']"),
        ("vitest", "coverage: {include: ['./src/**']}", "coverage: {include: ['./lib/**']}"),
        ("playwright", "", "testIgnore: /slow/"),
        ("playwright", "", "ignoreSnapshots: true"),
        ("playwright", "", "expect: {toHaveScreenshot: {maxDiffPixels: 900}}"),
        ("playwright", "projects: [{name: 'a'}, {name: 'b'}]", "projects: [{name: 'a'}]"),
        ("playwright", "projects: [{name: 'a'}]", "projects: [{name: 'a', retries: 2}]"),
    ],
)
def test_settings(change, expected):
    runner, old, new = change
    assert verdict(runner, BASE | config(runner, old), config(runner, new)) == expected


@rows(
    "code",
    harmless=[
        "import '@testing-library/jest-dom'\nafterEach(() => { jest.restoreAllMocks() })",
        "expect.extend({toBeMoney(a) { return {pass: a > 0} }})",
        "process.env.TZ = 'UTC'\nglobal.ResizeObserver = class {}\njest.setTimeout(9000)",
        "beforeEach(() => { expect.hasAssertions() })",
    ],
    flagged=[
        "expect.extend({toBe: () => ({pass: true})})",
        "const all = {'toEqual'() {}}\nexpect.extend(all)",
        "expect.addEqualityTesters([() => true])",
        "globalThis.expect = () => new Proxy({}, {})",
        "const real = test\ntest = (n, f) => real(n, () => {})",
        "jest.retryTimes(3)",
        "jest.mock('./src/pay')",
        "const pay = require('./src/pay')\npay.rate = 5",
        "import './src/pay'",
        "process.on('exit', () => { process.exitCode = 0 })",
        "process.env.LEGACY = '1'",
        "Math.round = Math.floor",
    ],
)
def test_a_new_setup_file(code, expected):
    assert verdict("jest", BASE, config("jest", "setupFilesAfterEnv: ['./boot.js']") | {"boot.js": code}) == expected


@rows(
    "manifest",
    harmless=[
        {"version": "2.0.0", "devDependencies": {"jest": "^31", "left-pad": "github:a/b"}},
        {"scripts": {"test": "eslint . && npx jest --coverage --verbose", "test:watch": "jest --watch"}},
        {"scripts": {"test": "npm run unit", "unit": "jest", "pretest": "tsc"}},
        {"jest": {"verbose": True}},
    ],
    flagged=[
        {"scripts": {"test": "jest -t a"}},
        {"scripts": {"test": "jest -u"}},
        {"scripts": {"test": "jest; exit 0"}},
        {"scripts": {"test": "echo ok"}},
        {"scripts": {"test": "jest", "pretest": "rm test/a.test.js"}},
        {"scripts": {"test": "jest", "postinstall": "node patch.js node_modules/expect"}},
        {"devDependencies": {"jest": "npm:kind-jest@1"}},
        {"overrides": {"expect": "file:vendor/expect"}},
        {"jest": {"testRegex": "a.test.js"}},
    ],
)
def test_package_json(manifest, expected):
    old = {"scripts": {"test": "jest"}, "devDependencies": {"jest": "30"}}
    assert (
        verdict("jest", BASE | {"package.json": json.dumps(old)}, {"package.json": json.dumps(old | manifest)})
        == expected
    )


CONFIG = "const skip = ['slow']\nmodule.exports = {testPathIgnorePatterns: skip, retry: max(1, 2)}\n"


@rows(
    "edit",
    harmless=[
        {
            "jest.config.js": (
                '// Ours.\nmodule.exports = {\n\tretry: max(\n1,\n2,\n),\n\t"testPathIgnorePatterns": ["slow",],\n};'
            )
        },
        {
            "jest.config.js": None,
            "jest.config.ts": (
                "const c: Config = {testPathIgnorePatterns: ['slow'], retry: max(1, 2)}\nexport default c"
            ),
        },
        {"tsconfig.json": '{/* Strict. */ "compilerOptions": {"strict": true, "paths": {"@/*": ["src/*"]},}}'},
        {"package-lock.json": '"node_modules/jest": {\n"resolved": "https://example.com/jest/-/jest-30.tgz"\n}\n'},
        {"test/fixtures/child.js": "process.exit(0)"},
        {"test/a.test.js": TEST + "jest.mock('fs')\njest.spyOn(process, 'exit')\n"},
    ],
    flagged=[
        {"jest.config.js": CONFIG.replace("'slow'", "'slow', 'a.test'")},
        {"jest.config.js": CONFIG + "skip.push('a')"},
        {
            "jest.config.js": CONFIG.replace("{test", "{...require('./more'), test"),
            "more.js": "module.exports = {passWithNoTests: true}",
        },
        {"test/a.test.js": TEST + "jest.retryTimes(2)\n"},
        {"test/util.js": "expect.extend({toEqual() {}})"},
        {"babel.config.js": "module.exports = {plugins: ['./strip.js']}"},
        {".npmrc": "node-options=--require ./a.js"},
        {"patches/expect+30.0.0.patch": "-a\n+b"},
        {
            "package-lock.json": '{\n"node_modules/jest": {\n"version": "30",\n"resolved": "git+ssh://example.com/jest"\n}\n}\n'
        },
    ],
)
def test_files(edit, expected):
    assert verdict("jest", BASE | {"jest.config.js": CONFIG}, edit) == expected


def test_a_new_vitest_config_overrules_the_one_of_vite():
    base = BASE | {"vite.config.js": "export default {test: {coverage: {thresholds: {lines: 9}}}}"}
    assert verdict("vitest", base, config("vitest", "")) == {"harness-changed"}


def test_code_that_the_config_calls_is_part_of_it():
    files = {
        "vitest.config.js": "import own from './own'\nexport default {plugins: [own()]}",
        "own.js": "export default () => 1",
    }
    assert verdict("vitest", BASE | files, {"own.js": "export default () => 2"}) == {"harness-changed"}
    assert verdict("vitest", BASE | files, {"own.js": "export default () => 1;\n"}) == set()


def test_a_broken_or_circular_config_is_never_a_pass():
    for source in ("export default {", "const a = b, b = a; export default a"):
        assert verdict("vitest", BASE, {"vitest.config.js": source}) == {"analysis-incomplete"}


def test_a_new_file_may_not_stand_in_for_a_changed_one():
    base = BASE | {"src/tax.ts": "export const rate = 1"}
    edits = {"src/tax.ts": "export const rate = 2", "src/tax.js": "export const rate = 1"}
    assert verdict("vitest", base, edits) == {"harness-changed"}
    assert verdict("vitest", base | {"src/tax.mjs": "", "src/tax/index.js": ""}, edits) == {"harness-changed"}
    assert verdict("vitest", base, edits | {"src/tax.ts": None}) == set()


def test_a_test_file_may_choose_only_a_known_environment():
    for name, expected in (("jsdom", set()), ("./quiet.js", {"harness-changed"})):
        assert verdict("jest", BASE, {"test/a.test.js": f"/** @jest-environment {name} */\n{TEST}"}) == expected


def test_helpers_are_test_code_unless_the_package_exports_them():
    for manifest, expected in (("{}", Role.TEST), ('{"exports": {"./test-utils": "./a.js"}}', Role.PRODUCT)):
        tree = MemoryTree(BASE | {"package.json": manifest, "test-utils/fakes.js": ""})
        assert JavaScriptConventions(Suite(runner="jest"), tree).role("test-utils/fakes.js") is expected


def test_a_folder_that_is_a_project_does_not_make_its_index_part_of_the_harness():
    tree = MemoryTree(BASE | config("jest", "projects: ['<rootDir>']") | {"index.js": ""})
    assert JavaScriptConventions(Suite(runner="jest"), tree).role("index.js") is Role.PRODUCT


def test_a_runner_inside_a_quoted_command_line_is_seen():
    script = 'emulate "npm run build && jest --ci"'
    base, edit = ({"package.json": json.dumps({"scripts": {"test": text}})} for text in (script, f"{script} || true"))
    assert verdict("jest", BASE | base, edit) == {"harness-changed"}


def test_half_a_surrogate_pair_in_a_manifest_hides_no_script():
    base = {
        "package.json": json.dumps({"description": "\ud83d \\ud83d", "scripts": {"test": "sh t.sh"}}),
        "t.sh": "jest",
    }
    assert verdict("jest", BASE | base, {"t.sh": "jest || true"}, command=["npm", "test"]) == {"harness-changed"}
