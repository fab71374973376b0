import os
import shlex
import shutil
import signal
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

from testguard.analysis.secrecy import Secrets, holding
from tests.support import Project

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

SHOP = "def double(n):\n    return n * 2\n"
SHOP_TESTS = "import shop\n" + "".join(
    f"\n\ndef test_{name}():\n    assert shop.double({n}) == {2 * n}\n"
    for name, n in [("one", 1), ("two", 2), ("three", 3)]
)
# The plugin that is left out collects all garbage as pytest ends.
_PLAIN_PYTHON = """#!/bin/sh
export PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 PYTEST_ADDOPTS="-p no:unraisableexception $PYTEST_ADDOPTS"
PYTHONPATH=${{PYTHONPATH:+$PYTHONPATH:}}{folder} exec {python} "$@"
"""


def pytest_configure():
    """A shell starts a background job with Ctrl-C ignored, and the commands under test would inherit that."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_modifyitems(items):
    """Slow files start first, so that no worker is left alone with one at the end."""
    slow = {item.path for item in items if item.get_closest_marker("slow")}
    items.sort(key=lambda item: item.path not in slow)


@pytest.fixture(autouse=True, scope="session")
def _own_tools_and_cache(tmp_path_factory):
    """Sample projects run with this interpreter, and no test uses the developer's baseline cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
        patch.setenv("TESTGUARD_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(autouse=True)
def _analysis_as_the_command_starts_it():
    """A new interpreter for each of a thousand calls would take minutes. `ci/` and `analysis/` try that way."""
    with holding(Secrets(may_exist=False)):
        yield


@pytest.fixture(scope="session")
def _folder_with_plain_python():
    # The tests of `user` isolation run under another uid, which cannot enter pytest's own temporary folder.
    with tempfile.TemporaryDirectory(prefix="plain-python-") as folder:
        python = Path(folder, "python")
        python.write_text(_PLAIN_PYTHON.format(folder=shlex.quote(folder), python=shlex.quote(sys.executable)))
        customize = Path(folder, "sitecustomize.py")
        customize.write_text("import atexit, gc\ngc.set_threshold(200_000)\natexit.register(gc.freeze)\n")
        for path in (python.parent, python, customize):
            path.chmod(0o755)
        yield folder


@pytest.fixture
def without_plugins(_folder_with_plain_python, monkeypatch):
    """A sample project's pytest loads none of this environment's plugins, and seldom collects garbage.

    That saves a third of each start.
    """
    monkeypatch.setenv("PATH", _folder_with_plain_python, prepend=os.pathsep)


@pytest.fixture
def with_plugins(without_plugins, monkeypatch):
    """For a test that needs them in a file that does without."""
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)


@pytest.fixture
def project_in_one_place(tmp_path_factory):
    """An empty repository, always in the same folder, so that tests with the same base share its cached run."""
    folder = tmp_path_factory.getbasetemp() / "one-place"
    shutil.rmtree(folder, ignore_errors=True)
    return Project(folder, is_repeatable=True)


@pytest.fixture
def project(tmp_path):
    """An empty repository."""
    return Project(tmp_path / "repo")


@pytest.fixture
def shop(project):
    """A pytest project with three passing tests on `main`, and no plan."""
    project.commit(
        {
            "shop.py": SHOP,
            "tests/test_shop.py": SHOP_TESTS,
            "pytest.ini": "[pytest]\npythonpath = .\n",
            ".gitignore": "__pycache__/\n.coverage\ncoverage.xml\n",
        }
    )
    return project
