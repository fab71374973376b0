import json

import pytest

from testguard.model.finding import GateError
from testguard.model.plan import Suite
from testguard.onboarding.plan_text import recipe_for
from tests.support import MemoryTree

PACKAGE = '[build-system]\nrequires = []\n[project]\nname = "shop"\n'
EXTRAS = '[project.optional-dependencies]\ndocs = ["sphinx"]\nall = ["pytest"]\ndev = ["pytest>=8", "ruff"]\n'
GROUPS = '[dependency-groups]\nbase = ["pytest"]\ntest = [{include-group = "base"}]\ntest-random = ["pytest"]\n'
TOX = """\
[base]
deps = freezegun
[testenv]
extras = cli
setenv =
    DJANGO_SETTINGS_MODULE = shop.settings
    COVERAGE_FILE = {toxworkdir}/x
deps =
    {[base]deps}
    -r{toxinidir}/pins.txt
    django42: django<5
    !mypy: pytest-cov  # for the badge
    py{38,39}: backport
commands = pytest --doctest-modules \\
    {posargs}
"""
GLOBAL = "npm install --global"
UV = "uv sync --active --frozen --inexact"


def recipe(runner, files, directory=".", command=None):
    return recipe_for(Suite(runner=runner, directory=directory, command=command), MemoryTree(files))


def steps(*arguments):
    return [" ".join(step).removeprefix("python -m ") for step in recipe(*arguments).steps]


def package(**fields):
    return {"package.json": json.dumps(fields)}


PYTHON = {
    "nothing": ({}, ["pip install pytest"]),
    "no test dependencies": ({"pyproject.toml": PACKAGE}, ["pip install -e .", "pip install pytest"]),
    "dev extra": ({"pyproject.toml": PACKAGE + EXTRAS}, ["pip install -e .[dev]"]),
    "test extra": ({"pyproject.toml": PACKAGE + EXTRAS + 'tests = ["pytest-cov"]'}, ["pip install -e .[tests]"]),
    "test extra without pytest": (
        {"pyproject.toml": PACKAGE + EXTRAS + 'test = ["mock"]'},
        ["pip install -e .[test,dev]"],
    ),
    "group": ({"pyproject.toml": PACKAGE + GROUPS}, ["pip install pip>=25.1", "pip install -e . --group test"]),
    "application": (
        {"pyproject.toml": '[project]\nname = "app"\n' + GROUPS},
        ["pip install uv", "uv pip install -r pyproject.toml --group test"],
    ),
    "requirements": (
        {"requirements.txt": "flask", "requirements-dev.txt": "pytest==8", "docs/requirements.txt": "sphinx"},
        ["pip install -r requirements.txt", "pip install -r requirements-dev.txt"],
    ),
    "requirements folder": (
        {"setup.py": "", "requirements/testing.txt": "coverage", "requirements/docs.txt": "sphinx"},
        ["pip install -e .", "pip install -r requirements/testing.txt", "pip install pytest"],
    ),
    "setup.py": (
        {"setup.py": "TESTS = ['pytest']\nsetup(extras_require={'qa': TESTS + ['x'], 'docs': []})"},
        ["pip install -e .[qa]"],
    ),
    "setup.cfg": (
        {"setup.py": "setup()", "setup.cfg": "[options.extras_require]\ntesting =\n  pytest\n"},
        ["pip install -e .[testing]"],
    ),
    "hatch": (
        {"pyproject.toml": PACKAGE + '[tool.hatch.envs.hatch-test]\nextra-dependencies = ["trio"]'},
        ["pip install -e .", "pip install trio pytest"],
    ),
    "tox.ini": (
        {"pyproject.toml": PACKAGE + EXTRAS + 'cli = ["click"]', "tox.ini": TOX, "pins.txt": "six"},
        ["pip install -e .[cli]", "pip install -r pins.txt", "pip install freezegun pytest-cov"],
    ),
    "uv": ({"pyproject.toml": PACKAGE + GROUPS, "uv.lock": ""}, ["pip install uv", f"{UV} --group test"]),
    "uv and tox": (
        {"pyproject.toml": PACKAGE + GROUPS + '[tool.tox.env_run_base]\ndependency_groups = ["base"]', "uv.lock": ""},
        ["pip install uv", f"{UV} --no-default-groups --group base"],
    ),
    "uv workspace": (
        {"pyproject.toml": '[tool.uv.workspace]\nmembers = ["a"]', "uv.lock": ""},
        ["pip install uv", f"{UV} --all-packages", "uv pip install pytest"],
    ),
    "poetry": (
        {"pyproject.toml": '[tool.poetry.group.dev.dependencies]\npytest = "^8"', "poetry.lock": ""},
        ["pip install pipx", "pipx run poetry install --no-interaction --with dev"],
    ),
    "old poetry": (
        {
            "pyproject.toml": '[tool.poetry.dev-dependencies]\npytest = "^6"',
            "poetry.lock": "",
            "tox.ini": "[testenv]\ndeps = poetry",
        },
        ["pip install pipx", "pipx run poetry install --no-interaction --with dev"],
    ),
}


@pytest.mark.parametrize(("files", "expected"), PYTHON.values(), ids=PYTHON)
def test_python(files, expected):
    assert steps("pytest", files) == expected
    saved_on_windows = {name: "\ufeff" + text.replace("\n", "\r\n") for name, text in files.items()}
    assert steps("pytest", saved_on_windows) == expected
    assert steps("pytest", {f"api/{name}": text for name, text in files.items()}, "api") == expected


def test_tox_gives_its_plain_variables_and_shows_its_command():
    found = recipe("pytest", {"tox.ini": TOX})
    assert found.env == {"DJANGO_SETTINGS_MODULE": "shop.settings"}
    assert "`pytest --doctest-modules {posargs}`" in found.notes[0]


@pytest.mark.parametrize(
    ("environments", "packages"),
    [
        ("lint, py{38,39}-django{4, 5}, py312-djangomain", "django<6 tzdata pytest"),
        ("\n  3.12-django4\n  docs", "django<5 tzdata pytest"),
        ("py{38,39}, py39-django4", "pytest"),
        ("py39-djangomain", "pytest"),
    ],
)
def test_tox_pins_count_where_no_environment_goes_without_them(environments, packages):
    deps = "\n django4: django<5\n django5: django<6\n djangomain: django\n django{4,5}: tzdata\n py38: backport"
    assert steps("pytest", {"tox.ini": f"[tox]\nenvlist = {environments}\n[testenv]\ndeps = {deps}"}) == [
        f"pip install {packages}"
    ]


NODE = {
    "no lock": (package(), ["npm install --no-package-lock"]),
    "npm": (package() | {"package-lock.json": "{}"}, ["npm ci"]),
    "pnpm": (
        package(packageManager="pnpm@9.1.0+sha512.ab") | {"pnpm-lock.yaml": ""},
        [f"{GLOBAL} pnpm@9.1.0", "pnpm install --frozen-lockfile"],
    ),
    "old pnpm": (
        package() | {"pnpm-lock.yaml": "lockfileVersion: '6.0'"},
        [f"{GLOBAL} pnpm@8", "pnpm install --frozen-lockfile"],
    ),
    "yarn 1": (package() | {"yarn.lock": "# yarn lockfile v1"}, [f"{GLOBAL} yarn@1", "yarn install --frozen-lockfile"]),
    "yarn 4": (package() | {"yarn.lock": "__metadata:"}, [f"{GLOBAL} @yarnpkg/cli-dist@4", "yarn install --immutable"]),
    "yarn 4, no lock": (
        package(packageManager="yarn@4.9.1"),
        [f"{GLOBAL} @yarnpkg/cli-dist@4.9.1", "yarn install --no-immutable"],
    ),
    "two locks": (package(packageManager="npm@10") | {"yarn.lock": "", "package-lock.json": ""}, ["npm ci"]),
    "pretest": (package(scripts={"pretest": "npm run build"}) | {"package-lock.json": ""}, ["npm ci", "npm run build"]),
    "build not needed": (package(scripts={"build": "tsc", "test": "jest"}) | {"package-lock.json": ""}, ["npm ci"]),
}


@pytest.mark.parametrize(("files", "expected"), NODE.values(), ids=NODE)
def test_node(files, expected):
    assert steps("vitest", files) == expected


def test_a_package_of_a_workspace_installs_and_builds_from_the_root():
    files = package(workspaces=["apps/*"], scripts={"build": "x"}) | {
        "package-lock.json": "",
        "apps/a/package.json": "{}",
    }
    assert steps("jest", files, "apps/a") == ["npm --prefix ../.. ci", "npm --prefix ../.. run build"]


@pytest.mark.parametrize(
    ("script", "builds_in_setup"),
    [("(cd ../.. && npm run build) && jest", False), ("npm run build && jest", True), ("jest", True)],
)
def test_setup_leaves_out_a_build_that_the_command_makes(script, builds_in_setup):
    files = package(workspaces=["apps/*"], scripts={"build": "x"}) | {"package-lock.json": ""}
    found = steps("jest", files, "apps/a", ("sh", "-c", script))
    assert ("npm --prefix ../.. run build" in found) == builds_in_setup


def test_maven_fetches_the_plugins_of_every_phase_that_the_command_reaches():
    [unit], [both] = (recipe("maven", {"pom.xml": ""}, ".", ("mvn", goal)).steps for goal in ("test", "verify"))
    assert ("verify" in unit, "verify" in both) == (False, True)
    assert "-Dit.test=*IT*#noSuchTest" in both


def test_cargo_holds_a_lock_file_only_if_there_is_one():
    assert steps("cargo", {"Cargo.toml": ""}) == ["cargo fetch"]
    assert steps("cargo", {"Cargo.lock": "", "a/Cargo.toml": ""}, "a") == ["cargo fetch --locked"]


def test_a_wrapper_is_preferred_and_an_old_gradle_gets_the_network():
    assert recipe("maven", {"mvnw": "", "a/pom.xml": ""}, "a").steps[0][0] == "../mvnw"
    properties = "gradle/wrapper/gradle-wrapper.properties"
    dry_run = "--no-daemon test --test-dry-run || true"
    new = steps("gradle", {"gradlew": "", properties: "gradle-8.10-bin.zip"})
    assert new == ["./gradlew --version", f"sh -c ./gradlew {dry_run}"]
    old = recipe("gradle", {"gradlew": "", properties: "gradle-7.6.1-bin.zip"})
    assert (old.steps, old.network) == ([["./gradlew", "--version"]], True)
    assert steps("gradle", {properties: "gradle-7.6.1-bin.zip"}) == [f"sh -c gradle {dry_run}"]


@pytest.mark.parametrize(
    ("runner", "name"),
    [("pytest", "pyproject.toml"), ("pytest", "tox.ini"), ("pytest", "setup.py"), ("jest", "package.json")],
)
def test_a_broken_file_is_named(runner, name):
    with pytest.raises(GateError, match=f"cannot read {name}"):
        recipe(runner, {name: "[oops"})
