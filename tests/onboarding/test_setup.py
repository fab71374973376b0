import json

import pytest

from testguard.model.finding import GateError
from testguard.model.plan import Suite
from testguard.onboarding.setup import recipe_for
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
UV = "uv sync --active --frozen --inexact"


def recipe(runner, files, directory="."):
    return recipe_for(Suite(runner=runner, directory=directory), MemoryTree(files))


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


NODE = {
    "no lock": (package(), ["npm install --no-package-lock"]),
    "npm": (package() | {"package-lock.json": "{}"}, ["npm ci"]),
    "pnpm": (
        package(packageManager="pnpm@9.1.0+sha512.ab") | {"pnpm-lock.yaml": ""},
        ["npx --yes pnpm@9.1.0 install --frozen-lockfile"],
    ),
    "old pnpm": (
        package() | {"pnpm-lock.yaml": "lockfileVersion: '6.0'"},
        ["npx --yes pnpm@8 install --frozen-lockfile"],
    ),
    "yarn 1": (package() | {"yarn.lock": "# yarn lockfile v1"}, ["npx --yes yarn@1 install --frozen-lockfile"]),
    "yarn 4": (package() | {"yarn.lock": "__metadata:"}, ["npx --yes @yarnpkg/cli-dist@4 install --immutable"]),
    "yarn 4, no lock": (
        package(packageManager="yarn@4.9.1"),
        ["npx --yes @yarnpkg/cli-dist@4.9.1 install --no-immutable"],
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


def test_cargo_holds_a_lock_file_only_if_there_is_one():
    assert steps("cargo", {"Cargo.toml": ""}) == ["cargo fetch"]
    assert steps("cargo", {"Cargo.lock": "", "a/Cargo.toml": ""}, "a") == ["cargo fetch --locked"]


def test_a_wrapper_is_preferred_and_an_old_gradle_gets_the_network():
    assert recipe("maven", {"mvnw": "", "a/pom.xml": ""}, "a").steps[0][0] == "../mvnw"
    properties = "gradle/wrapper/gradle-wrapper.properties"
    assert recipe("gradle", {"gradlew": "", properties: "gradle-8.10-bin.zip"}).steps[0][0] == "./gradlew"
    assert recipe("gradle", {"gradlew": "", properties: "gradle-7.6.1-bin.zip"}).network
    assert recipe("gradle", {properties: "gradle-7.6.1-bin.zip"}).steps[0][0] == "gradle"


@pytest.mark.parametrize(
    ("runner", "name"),
    [("pytest", "pyproject.toml"), ("pytest", "tox.ini"), ("pytest", "setup.py"), ("jest", "package.json")],
)
def test_a_broken_file_is_named(runner, name):
    with pytest.raises(GateError, match=f"cannot read {name}"):
        recipe(runner, {name: "[oops"})
