import pytest

from testguard.adapters.registry import harness_for
from testguard.compare.roles import roles_for
from testguard.model.plan import Suite
from tests.support import MemoryTree, memory_diff

TEST = "def test_it():\n    pass\n"
LAYOUTS = {
    "pytest": (
        {"runner": "pytest"},
        {
            "pyproject.toml": '[tool.pytest.ini_options]\naddopts = "-p tools.timing"',
            "shop/tests/test_a.py": TEST,
            "shop/b_test.py": TEST,
        },
        {
            "product": (
                "shop/__init__.py shop/testing.py shop/test_utils.py shop/testing/fakes.py"
                " shop/test/client.py shop/setup.py shop/rates.json"
            ),
            "test": (
                "conftest.py tests/helpers.py tests/data/pyproject.toml tests/data/a.js shop/tests/test_a.py"
                " shop/tests/util.py shop/b_test.py"
            ),
            "harness": (
                "pyproject.toml tox.ini uv.lock requirements/dev.txt tools/timing.py sitecustomize.py pytest.py x.pth"
            ),
            "other": "README.md docs/conf.py .github/workflows/ci.yml web/app.js .testguard.yml",
        },
    ),
    "own names": (
        {"runner": "pytest"},
        {
            "pytest.ini": "[pytest]\ntestpaths = checks\npython_files = check_*.py",
            "checks/check_a.py": TEST,
            "checks/check_b.py": TEST,
        },
        {"test": "checks/check_a.py checks/util.py checks/rates.csv", "product": "shop.py"},
    ),
    "testpaths that hold the product": (
        {"runner": "pytest"},
        {"pytest.ini": "[pytest]\ntestpaths = shop", "shop/test_a.py": TEST, "shop/test_b.py": TEST},
        {"test": "shop/test_a.py", "product": "shop/a.py"},
    ),
    "directory": (
        {"runner": "pytest", "directory": "api"},
        {},
        {
            "product": "api/a.py",
            "test": "api/tests/a.py",
            "harness": "pytest.ini api/tox.ini",
            "other": "web/tests/test_a.py web/a.py",
        },
    ),
    "test-files": (
        {"runner": "pytest", "test_files": ["qa/**"]},
        {},
        {"test": "qa/a.py conftest.py", "product": "tests/a.py"},
    ),
    "vitest": (
        {"runner": "vitest"},
        {
            "vitest.config.ts": (
                "import a from './shared'; export default {test: {include: ['qa/**/*.check.ts'], setupFiles:"
                " ['./test/boot']}}"
            )
        },
        {
            "product": "src/a.ts src/testing.ts",
            "test": "src/a.test.ts qa/x/a.check.ts src/__mocks__/a.ts src/__snapshots__/a.snap test/util.ts",
            "harness": "package.json pnpm-lock.yaml tsconfig.json shared.ts test/boot.ts",
            "other": "eslint.config.js tool.py",
        },
    ),
    "jest": (
        {"runner": "jest"},
        {"package.json": '{"jest": {"testRegex": "it\\\\.js$", "testEnvironment": "<rootDir>/env.js"}}'},
        {"product": "src/a.js", "test": "src/a.it.js __tests__/a.js", "harness": "env.js babel.config.js"},
    ),
    "playwright": (
        {"runner": "playwright"},
        {
            "playwright.config.ts": (
                "export default defineConfig({testDir: './flows', globalSetup: require.resolve('./boot')})"
            )
        },
        {
            "test": "flows/a.spec.ts flows/pages/home.ts",
            "harness": "boot.ts",
            "other": "src/a.test.ts",
            "product": "src/a.ts",
        },
    ),
    "cargo": (
        {"runner": "cargo"},
        {
            "Cargo.toml": "[package]",
            "a/Cargo.toml": "[package]",
            "src/lib.rs": "#[cfg(test)]\nmod tests;\npub mod test_utils;",
        },
        {
            "product": "src/lib.rs src/test_utils.rs src/build.rs",
            "test": "tests/a.rs a/tests/common/mod.rs src/tests.rs src/snapshots/a.snap",
            "harness": "Cargo.lock a/Cargo.toml build.rs .cargo/config.toml",
            "other": "benches/a.rs a/examples/a.rs",
        },
    ),
    "maven": (
        {"runner": "maven"},
        {},
        {
            "product": "a/src/main/java/test/A.java",
            "test": "a/src/test/java/Fixtures.java src/test/resources/pom.xml",
            "harness": (
                "a/pom.xml .mvn/maven.config src/test/resources/junit-platform.properties"
                " src/test/java/org/junit/Assert.java"
            ),
        },
    ),
    "gradle": (
        {"runner": "gradle"},
        {},
        {
            "test": "src/integrationTest/java/A.java",
            "harness": "a/build.gradle.kts buildSrc/src/main/A.kt gradle/libs.versions.toml",
        },
    ),
    "junit": (
        {"runner": "junit", "command": ["make", "check"]},
        {"Makefile": "check:\n\tsh ci/go.sh\ndocs:\n\tpython site.py", "ci/go.sh": 'python "$HERE/report.py"'},
        {"harness": "Makefile ci/go.sh ci/report.py", "test": "pay_test.go tests/a.txt", "product": "pay.go site.py"},
    ),
    "scenario": (
        {
            "runner": "scenario",
            "scenarios": ["plays/*.json"],
            "console": ["bin/console"],
            "services": {"a": {"command": ["python", "server.py"], "ready": "up"}},
        },
        {},
        {"test": "plays/a.json", "harness": "bin/console", "product": "server.py"},
    ),
}


@pytest.mark.parametrize(("settings", "contents", "roles"), LAYOUTS.values(), ids=LAYOUTS)
def test_roles(settings, contents, roles):
    expected = {path: role for role, paths in roles.items() for path in paths.split()}
    role_of = roles_for(Suite(**settings), memory_diff(dict.fromkeys(expected, "") | contents, {}))
    assert {path: str(role_of(path)) for path in expected} == expected


def test_the_candidate_classes_its_new_files_but_not_the_old_ones():
    base = {"shop/rules.py": TEST, "tests/test_a.py": TEST}
    diff = memory_diff(base, {"pytest.ini": "[pytest]\npython_files = rules*.py", "shop/rules_two.py": TEST})
    role_of = roles_for(Suite(runner="pytest"), diff)
    assert [role_of(path) for path in (*base, "shop/rules_two.py")] == ["product", "test", "test"]


@pytest.mark.parametrize(
    ("settings", "files", "expected"),
    [
        ({"runner": "pytest"}, {}, False),
        ({"runner": "pytest"}, {"setup.cfg": "[tool:pytest]\naddopts = --doctest-modules"}, True),
        ({"runner": "pytest", "command": ["pytest", "--doctest-modules"]}, {}, True),
        ({"runner": "cargo"}, {"Cargo.toml": "[package]"}, True),
        ({"runner": "cargo"}, {"Cargo.toml": "[lib]\ndoctest = false"}, False),
        ({"runner": "cargo", "command": ["cargo", "test", "--all-targets"]}, {}, False),
        ({"runner": "jest"}, {}, False),
    ],
)
def test_runs_doctests(settings, files, expected):
    assert harness_for(settings["runner"]).runs_doctests(Suite(**settings), MemoryTree(files)) is expected
