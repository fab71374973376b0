import pytest

from testguard.model.finding import GateError
from tests.ecosystems.first_plans import recipe, steps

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


PYTHON = {
    "nothing": ({}, ["pip install pytest"]),
    "plugins that only the settings show": (
        {"pytest.ini": "[pytest]\nDJANGO_SETTINGS_MODULE = a\naddopts = --cov=a -q\n"},
        ["pip install pytest pytest-django pytest-cov"],
    ),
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


@pytest.mark.parametrize("name", ["pyproject.toml", "tox.ini", "setup.py"])
def test_a_broken_file_is_named(name):
    with pytest.raises(GateError, match=f"cannot read {name}"):
        recipe("pytest", {name: "[oops"})


def test_of_toxs_variants_the_one_for_most_pythons_is_taken():
    tox = "[tox]\nenvlist = py{311,312}-dj5, py312-dj6\n[testenv]\ndeps =\n dj5: django<6\n dj6: django<7"
    assert steps("django", {"tox.ini": tox}) == ["pip install django<6"]


SITE = {"manage.py": ""}
DEPENDS = 'dependencies = ["Django>=5"]\n'
WITHOUT_PYTEST = {
    "nothing": ("unittest", {"tests/test_a.py": "import unittest", "requirements-dev.txt": "sphinx"}, []),
    "a tool": (
        "unittest",
        {"tests/test_a.py": "import freezegun", "requirements-dev.txt": "freezegun"},
        ["pip install -r requirements-dev.txt"],
    ),
    "package": ("unittest", {"pyproject.toml": PACKAGE + EXTRAS + 'test = ["mock"]'}, ["pip install -e .[test]"]),
    "undeclared": ("django", SITE, ["pip install django"]),
    "requirements": (
        "django",
        SITE | {"requirements/base.txt": "Django", "requirements/local.txt": "x", "requirements/production.txt": "y"},
        ["pip install -r requirements/base.txt", "pip install -r requirements/local.txt"],
    ),
    "site that does not build": (
        "django",
        SITE | {"pyproject.toml": PACKAGE + DEPENDS},
        ["pip install uv", "uv pip install -r pyproject.toml"],
    ),
    "uv": ("django", SITE | {"pyproject.toml": PACKAGE + DEPENDS, "uv.lock": ""}, ["pip install uv", UV]),
    "poetry": (
        "django",
        SITE | {"pyproject.toml": '[tool.poetry.dependencies]\ndjango = "^5"'},
        ["pip install pipx", "pipx run poetry install --no-interaction --no-root"],
    ),
    "Pipfile": (
        "django",
        SITE | {"Pipfile": '[packages]\ndjango = "==5.2"\n[dev-packages]\nfaker = "*"'},
        ["pip install django==5.2 faker"],
    ),
    "Pipfile.lock": (
        "django",
        SITE | {"Pipfile": '[packages]\ndjango = "*"', "Pipfile.lock": "{}"},
        ["pip install pipx", "pipx run pipenv sync --dev"],
    ),
}


@pytest.mark.parametrize(("runner", "files", "expected"), WITHOUT_PYTEST.values(), ids=WITHOUT_PYTEST)
def test_unittest_and_django_get_what_they_need_and_no_pytest(runner, files, expected):
    assert steps(runner, files) == expected


def test_manifests_may_lie_above_manage_py():
    files = {"src/manage.py": "", "src/setup.cfg": "[flake8]", "requirements.txt": "Django"}
    assert steps("django", files, "src") == ["pip install -r ../requirements.txt"]


SETTINGS = """\
SECRET_KEY = os.environ["SECRET_KEY"]
DEBUG = env.bool("DEBUG")
TIME_ZONE = env("TZ", default="UTC")
DATABASES = {"default": {
    "ENGINE": "django.db.backends.postgresql",
    "HOST": config("DB_HOST"),
}}
STATIC_ROOT = BASE_DIR / "collected"
STORAGES = {"staticfiles": {"BACKEND": "whitenoise.storage.CompressedManifestStaticFilesStorage"}}
if not DEBUG:
    SENTRY = os.environ["SENTRY"]
"""


def test_the_settings_get_their_variables_and_static_files_and_a_note_on_postgresql():
    example = "SECRET_KEY=in-use\nDEBUG='on' # for now\nDB_HOST=db\nTZ=CET\n"
    found = recipe("django", SITE | {"config/settings.py": SETTINGS, ".env.example": example})
    assert found.env == {"SECRET_KEY": "only-for-tests", "DEBUG": "on"}
    assert found.steps[-1] == ["python", "manage.py", "collectstatic", "--noinput"]
    database, variables = found.notes
    assert ("docs/databases.md" in database, "read DB_HOST without" in variables) == (True, True)
