"""The harness and the reader of tests take the same view of pytest's configuration."""

import pytest

from testguard.ecosystems.python.pytest_config import PATHS, matches, options_in, plugins_named
from testguard.ecosystems.python.syntax import PythonReader
from tests.support import MemoryTree

CHECKS = "def check_one():\n    assert 1\n\ndef test_two():\n    assert 2\n"


def collected(path, files):
    return [test.names[-1] for test in PythonReader(MemoryTree(files | {path: CHECKS})).module(path).tests()]


@pytest.mark.parametrize(
    "files",
    [
        {"pytest.ini": "[pytest]\npython_files =\n  a.py\n  rules_*.py\npython_functions = check"},
        {"setup.cfg": "[tool:pytest]\npython_files = tests/*.py\npython_functions: check"},
        {".pytest.toml": "[pytest]\npython_files = ['rules_[a-c].py']\npython_functions = ['check']"},
        {"pyproject.toml": "[tool.pytest]\nini_options = { python_files = '*.py', python_functions = 'check' }"},
        {"tox.ini": "[pytest]\npython_files = *.py", "tests/pytest.ini": "[pytest]\npython_functions = check"},
    ],
)
def test_the_reader_collects_what_the_settings_name(files):
    assert collected("tests/rules_a.py", files) == ["check_one"]


def test_the_settings_of_another_tool_are_not_pytests():
    assert collected("tests/test_a.py", {"pyproject.toml": "[tool.other]\npython_files = ['a.py']"}) == ["test_two"]


def test_a_config_that_cannot_be_read_hides_no_file():
    assert collected("tests/rules_a.py", {"pyproject.toml": "{% if tests %}"}) == ["test_two"]


def test_options_are_read_in_every_spelling():
    found = options_in(["-qm", "fast", "-pplug", "--tb", "short", "--cov=shop", "--cov", "--lf", "tests"])
    assert list(found) == [
        ("-q", True),
        ("-m", "fast"),
        ("-p", "plug"),
        ("--tb", "short"),
        ("--cov", "shop"),
        ("--cov", True),
        ("--lf", True),
        (PATHS, "tests"),
    ]


def test_a_glob_with_a_folder_matches_whole_folders():
    paths = ["tests/a.py", "shop/tests/a.py", "unittests/a.py", "a.py"]
    assert [path for path in paths if matches(path, ["tests/*.py"])] == paths[:2]


@pytest.mark.parametrize("listing", [" = 'a.b'", ": list[str] = [\n    'a.b',\n]", ' += ("a.b",)'])
def test_plugins_are_named_alone_or_in_a_list(listing):
    assert plugins_named(f"pytest_plugins{listing}\nother = 'c'\n") == ["a.b"]
