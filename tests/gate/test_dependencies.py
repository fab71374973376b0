"""Without `setup`, the installed packages must fit the manifests that a change edits."""

from importlib.metadata import version

import pytest

from testguard.ecosystems.javascript.runners.shared.installed import NodePackages
from testguard.ecosystems.python.runners.packages import PythonPackages
from tests.conftest import SHOP
from tests.support import MemoryTree, codes

INSTALLED = version("filelock")
PRODUCT = {"shop.py": f"import filelock\n{SHOP}"}
TYPING = "[[tool.mypy.overrides]]\nmodule = 'filelock'\n"


def project_file(*needed, development=()):
    return {
        "pyproject.toml": f"""[project]
name = 'shop'
dependencies = {list(needed)}
[dependency-groups]
dev = {list(development)}
"""
    }


def lock(pinned):
    return {"uv.lock": f"[[package]]\nname = 'filelock'\nversion = '{pinned}'\n"}


@pytest.mark.parametrize(
    ("before", "after", "words"),
    [
        (project_file("filelock>=1"), project_file("filelock>=999"), "filelock >=999"),
        ({"requirements.txt": "filelock\n"}, {"requirements.txt": "FileLock==1.0  # older\n"}, "filelock ==1.0"),
        (lock(INSTALLED), lock("1.0"), f"{INSTALLED} is installed"),
        (project_file("filelock"), project_file(), "no longer asks for filelock"),
        ({"requirements.txt": "filelock\n"}, {"requirements.txt": "# filelock\n"}, "no longer asks for filelock"),
        ({"requirements.txt": "filelock\n", "pyproject.toml": TYPING}, {"requirements.txt": ""}, "no longer asks for"),
        (project_file(), project_file("dummy-absent") | {"shop.py": f"import dummy_absent\n{SHOP}"}, "not installed"),
    ],
    ids=["range", "list", "lock", "dropped", "commented-out", "named-in-settings", "added"],
)
def test_a_package_that_does_not_fit_gives_no_decision(shop, before, after, words):
    shop.commit(PRODUCT | before)
    shop.change(after)
    result = shop.check()
    assert (result.decision, result.findings[0].path) == (None, next(iter(after)))
    assert words in result.findings[0].message


@pytest.mark.parametrize(
    "after",
    [project_file(f"filelock>={INSTALLED}"), project_file("filelock", development=["ruff>=999", "dummy-absent"])],
    ids=["fits", "unused"],
)
def test_a_manifest_may_change_where_the_tests_meet_what_it_asks_for(shop, after):
    shop.commit(PRODUCT | project_file("filelock"))
    shop.change(after)
    assert codes(shop.check()) == set()


def test_a_package_may_move_to_a_form_that_is_not_read(shop):
    shop.commit(PRODUCT | {"setup.py": "setup(install_requires=['filelock'])\n"})
    shop.change({"setup.py": "NEEDED = ['filelock']\nsetup(install_requires=NEEDED)\n"})
    assert codes(shop.check()) == set()


def test_a_test_that_the_new_version_breaks_is_not_already_failing(shop):
    test = "import filelock\n\ndef test_old():\n    assert filelock.__version__ == '1.0'\n"
    shop.commit(project_file("filelock==1.0") | {"tests/test_old.py": test})
    shop.change(project_file(f"filelock=={INSTALLED}"))
    assert codes(shop.check()) == {"test-failed"}


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (
            "package-lock.json",
            '{"packages": {"": {"version": "9.0.0"}, "node_modules/a/node_modules/@b/c": {"version": "1.2.3"}}}',
        ),
        ("pnpm-lock.yaml", "lockfileVersion: '9.0'\npackages:\n\n  '@b/c@1.2.3':\n    resolution: {}\n"),
        ("pnpm-lock.yaml", "packages:\n\n  /@b/c@1.2.3(d@2.0.0):\n    dev: true\n"),
        ("yarn.lock", '"@b/c@^1.0.0", "@b/c@^1.2.0":\n  version "1.2.3"\n'),
        ("yarn.lock", '"@b/c@npm:^1.0.0":\r\n  version: 1.2.3\r\n'),
        ("bun.lock", '{"packages": {"@b/c": ["@b/c@1.2.3", "", {}],}}'),
        ("package.json", '{"dependencies": {"@b/c": "^1"}, "overrides": {"@b/c": "1.2.3"}}'),
        ("package.json", '\ufeff{"devDependencies": {"@b/c": "1.2.3"}}'),
    ],
)
def test_what_a_node_manifest_asks_for(tmp_path, path, text):
    assert [wish[:2] for wish in NodePackages(tmp_path).wishes(MemoryTree({path: text}), path)] == [("@b/c", "1.2.3")]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("requirements/test.txt", "-r base.txt\r\nA_b==1.2 \\\r\n    --hash=sha256:00\r\n"),
        ("setup.cfg", "[options]\ninstall_requires =\n    a-b[x]==1.2; python_version > '3'\n"),
        ("setup.py", "setup(name='x', install_requires=['a.b[x]==1.2'])\n"),
        ("requirements.txt", "a-b==1.2; python_version > '3'\na-b==0.1; python_version < '3'\n"),
        ("pyproject.toml", "[tool.poetry.group.test.dependencies]\na_b = { version = '1.2' }\n"),
        ("Pipfile.lock", '{"default": {"a-b": {"version": "==1.2"}}}'),
        ("pylock.toml", "[[packages]]\nname = 'a-b'\nversion = '1.2'\n"),
    ],
)
def test_what_a_python_manifest_asks_for(path, text):
    wishes = PythonPackages("python", lambda _: "").wishes(MemoryTree({path: text}), path)
    assert [wish[:2] for wish in wishes] == [("a-b", "==1.2")]


@pytest.mark.parametrize(
    ("constraint", "specifier"),
    [("^1.2.3", "==1.*,>=1.2.3"), ("^0.2.3", "==0.2.*,>=0.2.3"), ("~1.2.3", "==1.2.*,>=1.2.3"), ("*", "")],
)
def test_what_a_constraint_of_poetry_means(constraint, specifier):
    tree = MemoryTree({"pyproject.toml": f"[tool.poetry.dependencies]\na = '{constraint}'\n"})
    wishes = PythonPackages("python", lambda _: "").wishes(tree, "pyproject.toml")
    assert [wish.versions for wish in wishes] == [specifier]


def test_a_list_of_the_oldest_versions_need_not_fit(shop):
    shop.commit(PRODUCT | project_file("filelock") | {"requirements/oldest.txt": "filelock==1.0\n"})
    shop.change({"requirements/oldest.txt": "filelock==2.0\n"})
    assert codes(shop.check()) == set()
