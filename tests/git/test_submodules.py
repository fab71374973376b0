"""A submodule that holds test data is part of the tests."""

import pytest

from tests.support import Project, codes

TEST = """\
import pathlib

import pytest

import shop

CASES = pathlib.Path(__file__).parent / "cases"


@pytest.mark.parametrize("name", (CASES / "index").read_text().split())
def test_case(name):
    assert shop.double(int(name)) == int((CASES / name).read_text())
"""


@pytest.fixture
def cases(project, tmp_path):
    origin = Project(tmp_path / "cases")
    origin.commit({"index": "1 2", "1": "2", "2": "4"})
    project.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(origin.path), "tests/cases")
    project.commit({"shop.py": "def double(n):\n    return 2 * n\n", "tests/test_cases.py": TEST})
    return Project(project.path / "tests/cases")


def test_another_commit_of_it_needs_a_look(project, cases):
    cases.commit({"index": "1 2 3", "3": "6"})
    project.change({})
    result = project.check()
    assert (codes(result), result.counts.passed) == ({"analysis-incomplete"}, 3)


def test_a_bug_cannot_hide_behind_other_expected_values(project, cases):
    cases.commit({"1": "3", "2": "5"})
    project.change(project.edited("shop.py", "2 * n", "2 * n + 1"))
    assert codes(project.check()) == {"analysis-incomplete", "expectation-changed"}


def test_a_dropped_case_needs_approval(project, cases):
    cases.commit({"index": "1"})
    project.change({})
    assert project.check().decision == "REQUIRE_APPROVAL"


@pytest.mark.parametrize("path", ["vendor/library", "vendor/library.py"])
def test_another_commit_of_a_library_is_no_finding(shop, path):
    (shop.path / path).mkdir(parents=True)
    for commit, save in ((shop.git("rev-parse", "HEAD"), shop.commit), ("1" * 40, shop.change)):
        shop.git("update-index", "--add", "--cacheinfo", f"160000,{commit},{path}")
        save({})
    assert shop.git("diff", "--name-only", "main") == path
    assert shop.diff().decision == "ALLOW"
