import json
import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from testguard.adapters.registry import runner_for
from testguard.ecosystems.javascript.config_names import RUNNERS
from tests.support import MemoryTree


def detected(files):
    tree = MemoryTree({path: text if isinstance(text, str) else json.dumps(text) for path, text in files.items()})
    return [suite for name in RUNNERS for suite in runner_for(name).detect(tree)]


def commands(scripts, files=None):
    suites = detected({"package.json": {"scripts": scripts}, "a.test.js": "", **(files or {})})
    return [shlex.join((*(f"{key}={value}" for key, value in suite.env.items()), *suite.command)) for suite in suites]


def package(folder, script="vitest run"):
    return {f"{folder}/package.json": {"scripts": {"test": script}}, f"{folder}/a.test.ts": ""}


@pytest.mark.parametrize(
    ("scripts", "expected"),
    [
        ({"test": "pnpm lint && vitest run --coverage", "lint": "eslint ."}, ["vitest run --coverage"]),
        ({"test": "vitest watch --ui"}, ["vitest"]),
        (
            {"test": 'cross-env TZ=UTC NODE_OPTIONS="-a -b" npx jest -t "a && b"'},
            ["TZ=UTC 'NODE_OPTIONS=-a -b' jest -t 'a && b'"],
        ),
        ({"test": "jest --watchAll 2>&1 | tee log || true"}, ["jest"]),
        (
            {"test": "node --experimental-vm-modules node_modules/jest/bin/jest.js"},
            ["node --experimental-vm-modules node_modules/jest/bin/jest.js"],
        ),
        ({"test": "dotenv -e .env.test -- jest"}, ["dotenv -e .env.test -- jest"]),
        ({"test": "A=1 npm run unit -- --ci", "unit": "B=2 jest"}, ["A=1 B=2 jest --ci"]),
        ({"test": "yarn jest --ci", "jest": "jest -i"}, ["jest -i --ci"]),
        (
            {"test": "run-s test:*", "test:a": "jest -c a.js", "test:b": "jest -c b.js"},
            ["jest -c a.js", "jest -c b.js"],
        ),
        (
            {"test": "vitest run", "test:e2e": "playwright test", "test:ui": "playwright test --ui"},
            ["vitest run", "playwright test"],
        ),
        ({"test": "react-scripts test"}, ["react-scripts test"]),
        ({"test": "tsc --noEmit && jest"}, ["jest"]),
        ({"pretest": "pnpm build", "build": "tsup", "test": "jest"}, ["""sh -c 'npm run build && jest "$@"' sh"""]),
        ({"test": "jest test/*.js"}, ["""sh -c 'jest test/*.js "$@"' sh"""]),
        ({"test": 'jest "test/*.js"'}, ["jest 'test/*.js'"]),
        ({"test": r'jest --globals="{\"a\": 1}"'}, ["""jest '--globals={"a": 1}'"""]),
        ({"test": "npm test"}, []),
        ({"test": "echo use jest && mocha"}, ["mocha"]),
        ({"test": "nyc -r lcov _mocha -w --recursive"}, ["nyc -r lcov _mocha --recursive"]),
        ({"test": "c8 --clean npm run unit", "unit": "ts-mocha spec"}, ["ts-mocha spec"]),
        ({"test": "node -r ./env.js --watch --test 'a/*.js'"}, ["node -r ./env.js --test 'a/*.js'"]),
        ({"test": "c8 tsx --test"}, ["c8 tsx --test"]),
        ({"test": "borp -C"}, ["borp -C"]),
        ({"test": "node build.js --test"}, []),
        ({"test": "node a.test.js"}, []),
        ({"test": "tap --reporter mocha test/jest"}, []),
        ({"test": "bun test vitest"}, []),
        ({"test": "karma start --frameworks mocha"}, []),
        ({"test": "vitest bench"}, []),
    ],
)
def test_the_command_keeps_what_the_script_gives_the_runner(scripts, expected):
    assert commands(scripts) == expected


def test_each_time_zone_is_a_suite():
    assert commands({"test": "TZ=A jest && TZ=B jest && TZ=B jest"}) == ["TZ=A jest", "TZ=B jest"]


def test_a_package_is_built_as_the_roots_script_builds_it():
    root = {"package.json": {"scripts": {"pretest": "pnpm run build", "build": "x", "test": "pnpm -r run test"}}}
    [suite] = detected(root | package("packages/a"))
    assert suite.command == ("sh", "-c", '(cd ../.. && npm run build) && vitest run "$@"', "sh")


def test_without_a_script_a_config_or_a_dependency_will_do():
    assert commands({}, {"playwright.config.ts": ""}) == ["playwright test"]
    assert commands({}, {"package.json": {"devDependencies": {"jest": "30"}}}) == ["jest"]
    assert commands({}, {"package.json": {"devDependencies": {"jest": "30"}, "scripts": {"test": "ava"}}}) == []
    assert commands({}, {".mocharc.yml": ""}) == ["mocha"]
    assert commands({}, {"vite.config.ts": ""}) == []


def test_node_is_known_by_its_import():
    tests = {"a.test.js": "import test from 'node:test';"}
    assert commands({}, tests) == ["node --test"]
    assert commands({"test": "node --no-warnings a.test.js"}, tests) == ["node --no-warnings a.test.js"]
    assert commands({"test": "bun test"}, tests) == []


@pytest.mark.parametrize(("script", "module"), [("bun test", "bun:test"), ("ava", "ava"), ("tap", "tap")])
def test_what_is_left_of_a_former_runner_makes_no_suite(script, module):
    assert commands({"test": script}, {"jest.config.js": "", ".mocharc.yml": ""}) == []
    manifest = {"devDependencies": {"jest": "30", "mocha": "12"}}
    assert commands({}, {"package.json": manifest, "a.test.js": f"import test from '{module}';"}) == []


def test_mocha_at_the_root_leaves_the_packages_their_own_suites():
    files = package(".", "mocha") | package("packages/a", "mocha")
    assert [suite.directory for suite in detected({path.removeprefix("./"): text for path, text in files.items()})] == [
        ".",
        "packages/a",
    ]


def test_plug_and_play_goes_through_yarn():
    assert commands({"test": "jest"}, {".yarnrc.yml": "enableTelemetry: false"}) == ["yarn jest"]
    assert commands({"test": "jest"}, {".yarnrc.yml": "nodeLinker: node-modules"}) == ["jest"]


def test_a_manifest_with_a_byte_order_mark():
    assert commands({}, {"package.json": '\ufeff{"scripts":\r\n{"test": "jest"}}'}) == ["jest"]


@pytest.mark.parametrize(
    ("script", "config", "expected"),
    [
        ("pnpm -r test", None, ["packages/a", "packages/b"]),
        ("pnpm -r exec vitest run", None, ["packages/a", "packages/b"]),
        ("vitest run", None, ["."]),
        ("vitest run", "export default {test: {projects: ['packages/*'], exclude: []}}", ["."]),
        ("vitest run", "export default {test: {include: ['test/*']}}", [".", "packages/a", "packages/b"]),
        ("vitest run test", None, [".", "packages/a", "packages/b"]),
    ],
)
def test_one_suite_per_package_unless_the_root_runs_them_all(script, config, expected):
    files = (
        {"package.json": {"scripts": {"test": script, "test:all": "vitest"}}}
        | package("packages/a")
        | package("packages/b")
    )
    files |= package("examples/shop") | package("packages/a/test/fixtures/app") | package("packages/a/__fixtures__/x")
    files |= {"packages/untested/package.json": {"scripts": {"test": "vitest --passWithNoTests"}}}
    files |= {"vitest.config.ts": config} if config else {}
    assert [suite.directory for suite in detected(files)] == expected


def test_a_package_whose_name_only_resembles_an_example():
    files = package("packages/resample") | package("packages/email-templates") | package("e2e")
    assert len(detected(files)) == 3


@given(
    st.lists(
        st.sampled_from(
            [
                *"\"'\\$&|;()<>=* \n",
                "jest ",
                "node ",
                "--test ",
                "c8 ",
                "npm run ",
                "test ",
                "run-s ",
                "A=",
                "--",
                "env ",
            ]
        )
    )
)
def test_no_script_breaks_detection(pieces):
    assert all(suite.command for suite in detected({"package.json": {"scripts": {"test": "".join(pieces)}}}))


@pytest.mark.parametrize("manifest", ["", "[]", '{"scripts": 1}', '{"scripts": {"test": null}}'])
def test_a_damaged_manifest_has_no_suite(manifest):
    assert detected({"package.json": manifest, "a.test.js": ""}) == []
