"""Which runner a Python project gets with no plan, and whether that command finds its tests."""

import pytest

from testguard.plan.derive import derive_plan
from tests.ecosystems.driving import drive
from tests.support import MemoryTree

CASE = "import unittest\n\nclass ShopTests(unittest.TestCase):\n    def test_it(self):\n        pass\n"
DJANGO_CASE = CASE.replace("import unittest", "from django import test").replace("unittest.", "test.Simple")
FUNCTION = "def test_it():\n    assert True\n"
INHERITS = "class TestB(BaseTest):\n    def test_b(self):\n"
MANAGE = """\
import os
from django.core.management import execute_from_command_line
os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
execute_from_command_line()
"""
SITE = {"manage.py": MANAGE, "config/settings.py": "SECRET_KEY = 'x'\nINSTALLED_APPS = []\n"}
SHOP = {"shop/__init__.py": "", "shop/test_views.py": DJANGO_CASE}
APP = {
    "setup.py": "",
    "tests/__init__.py": "",
    "tests/test_a.py": DJANGO_CASE,
    "tests/settings.py": "INSTALLED_APPS = []",
}
WORKFLOW = """\
env: {SECRET_KEY: abc, PYTHON_VERSION: 3}
jobs:
  test:
    env: {DATABASE_URL: "postgres://localhost/ci", TOKEN: "${{ secrets.TOKEN }}"}
    steps:
      - run: python manage.py test --tag smoke
      - run: |
          export TZ=UTC
          MODE=ci uv run coverage run manage.py test --exclude-tag=browser && coverage xml
"""


def below(folder, files):
    return {f"{folder}/{name}": text for name, text in files.items()}


def suites(files):
    return list(derive_plan(MemoryTree(files)).suites.values())


def summary(suite):
    env = [f"{name}={value}" for name, value in suite.env.items()]
    return " ".join([f"{suite.runner} in {suite.directory}:", *env, *suite.command[1:]])


PYTEST = "pytest in .: -m pytest"
CHOICES = {
    "functions": ({"tests/test_a.py": CASE, "tests/test_b.py": FUNCTION}, [PYTEST]),
    "plain class": ({"test_a.py": CASE + "class TestB:\n    def test_b(self): ...\n"}, [PYTEST]),
    "mixin": (
        {"test_a.py": "class TestAny:\n    def test_b(self): ...\nclass B(TestAny, unittest.TestCase): ..."},
        ["unittest in .: -m unittest"],
    ),
    "plain base": (
        {"test_a.py": CASE, "test_b.py": INHERITS, "base.py": "class BaseTest:\n    pass"},
        [PYTEST],
    ),
    "a library's base": (
        {"test_b.py": INHERITS.replace("BaseTest", "Harness") + "        self.assertTrue(1)"},
        ["unittest in .: -m unittest"],
    ),
    "declared pytest": ({"test_a.py": CASE, "requirements-dev.txt": "pytest-cov"}, [PYTEST]),
    "pytest in CI": ({"test_a.py": CASE, ".github/workflows/ci.yml": "run: python -m pytest"}, [PYTEST]),
    "conftest": ({"test_a.py": CASE, "conftest.py": ""}, [PYTEST]),
    "mere mentions": (
        {"test_a.py": CASE, "pyproject.toml": "# no pytest\nx = ['.pytest_cache', 'flake8-pytest-style']"},
        ["unittest in .: -m unittest"],
    ),
    "own call": (
        {"tests/test_a.py": CASE, "Makefile": "PY = python3\ntest:\n\tTZ=UTC $(PY) -m unittest discover tests -v\n"},
        ["unittest in .: TZ=UTC -m unittest discover tests -v"],
    ),
    "own call that loses tests": (
        {"tests/test_a.py": CASE, "tests/test_b.py": CASE, "Makefile": "test:\n\tpython -m unittest tests.test_a\n"},
        ["unittest in .: -m unittest discover -s tests"],
    ),
    "site": (SITE | SHOP, ["django in .: manage.py test"]),
    "site with a stray script": (SITE | SHOP | {"test_api.py": FUNCTION}, ["django in .: manage.py test"]),
    "site beside a front end": ({"package.json": "{}", **below("api", SITE | SHOP)}, ["django in api: manage.py test"]),
    "pytest-django": (SITE | SHOP | {"pytest.ini": "[pytest]\nDJANGO_SETTINGS_MODULE = x"}, [PYTEST]),
    "pytest-django without settings": (
        SITE | SHOP | {"requirements.txt": "pytest-django"},
        ["pytest in .: DJANGO_SETTINGS_MODULE=config.settings -m pytest"],
    ),
    "pytest-django under tox": (
        SITE | SHOP | {"tox.ini": "[testenv]\ndeps = pytest-django\nsetenv = DJANGO_SETTINGS_MODULE = config.ci"},
        ["pytest in .: DJANGO_SETTINGS_MODULE=config.ci -m pytest"],
    ),
    "pytest without the plugin": (
        SITE | SHOP | {"requirements.txt": "pytest", "tools/test_a.py": FUNCTION},
        [f"{PYTEST} tools/test_a.py", "django in .: manage.py test"],
    ),
    "settings for tests": (
        SITE | SHOP | {"config/settings_test.py": "from .settings import *"},
        ["django in .: manage.py test --settings=config.settings_test"],
    ),
    "workflow": (
        SITE | SHOP | {".github/workflows/ci.yml": WORKFLOW},
        ["django in .: SECRET_KEY=abc TZ=UTC MODE=ci manage.py test --exclude-tag=browser"],
    ),
    "broken workflow": (SITE | SHOP | {".github/workflows/ci.yml": "test: ["}, ["django in .: manage.py test"]),
    "call from the root": (
        {"Makefile": "test:\n\tpython src/manage.py test src/shop $(ARGS)\n", **below("src", SITE | SHOP)},
        ["django in src: manage.py test shop"],
    ),
    "app": (APP, ["django in .: -m django test --settings=tests.settings"]),
    "app with a script": (APP | {"runtests.py": "import django"}, ["django in .: runtests.py"]),
    "app with tox and a sample": (
        APP
        | below("showcase", SITE)
        | {"tox.ini": "[testenv]\ncommands = django-admin test --settings=a {posargs:tests}"},
        ["django in .: -m django test --settings=a tests"],
    ),
}


@pytest.mark.parametrize(("files", "expected"), CHOICES.values(), ids=CHOICES)
def test_the_runner_is_one_that_the_project_has(files, expected):
    assert list(map(summary, suites(files))) == expected
    saved_on_windows = {name: "\ufeff" + text.replace("\n", "\r\n") for name, text in files.items()}
    assert list(map(summary, suites(saved_on_windows))) == expected


RELATIVE = f"from . import models\n{DJANGO_CASE}"
LAYOUTS = {
    "no packages": {"shop.py": "", "tests/test_a.py": f"import shop\n{CASE}", "tests/api/test_b.py": CASE},
    "src": {"src/shop/__init__.py": "", "tests/a_test.py": f"import shop\n{CASE}", "tests/test_b.py": CASE},
    "in the package": {
        "src/shop/__init__.py": "",
        "src/shop/models.py": "",
        "src/shop/tests.py": f"from . import models\n{CASE}",
    },
    "apps folder": {
        **SITE,
        **SHOP,
        "config/settings.py": "SECRET_KEY = 'x'\nINSTALLED_APPS = ['apps.cart']\n",
        **below(
            "apps/cart", {"__init__.py": "", "models.py": "", "tests.py": f"assert 'apps.' in __name__\n{RELATIVE}"}
        ),
    },
    "tests beside src": {"setup.py": "", "tests/test_a.py": DJANGO_CASE, **below("src", SITE | SHOP)},
}


@pytest.mark.parametrize("files", LAYOUTS.values(), ids=LAYOUTS)
def test_the_commands_run_the_tests_of_every_file(project, files):
    project.write(files)
    reports = [
        drive(project, each.runner, suite=each.model_dump(include={"directory", "command", "env"}))
        for each in suites(files)
    ]
    passed = sorted(case.path for report in reports for case in report.cases if case.outcome == "passed")
    assert passed == sorted(name for name, text in files.items() if "def test_it" in text)
