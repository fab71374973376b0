"""Real pytest, in the ways that projects use it and the ways that it can be made to lie."""

import site
import subprocess
import sys
import textwrap
import venv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from testguard.ecosystems.python.runners.inside.partition import share
from tests.support import codes, plan

BUG = {"shop.py": "def double(n):\n    return n + 2\n"}
HARMLESS = {"README.md": "Hello\n"}
EVERY_KIND = """
import pathlib, unittest, uuid
import pytest, shop

class Shared:
    def test_inherited(self):
        assert shop.double(0) == 0

class TestRows(Shared, unittest.TestCase):
    def test_subtests(self):
        for n in (2, 3):
            with self.subTest(n=n):
                self.assertEqual(shop.double(n), n + n)

@pytest.mark.parametrize("value", [repr(object()), str(pathlib.Path(__file__)), uuid.uuid4().hex, "é \\n"])
def test_odd_ids(value):
    assert shop.double(value) == value + value

@pytest.mark.xfail
def test_known_bug():
    assert shop.double(1) == 3
"""
DOCUMENTED = 'def double(n):\n    """\n    >>> double(4)\n    8\n    """\n    return n * 2\n'


def options(text):
    return {"pytest.ini": f"[pytest]\npythonpath = .\naddopts = {text}\n"}


def test_every_kind_of_test_is_counted_and_stable(shop):
    shop.commit({"tests/test_kinds.py": EVERY_KIND, "shop.py": DOCUMENTED, **options("--doctest-modules")})
    shop.change(HARMLESS)
    result = shop.check()
    assert (result.decision, codes(result)) == ("ALLOW", set())
    assert (result.counts.required, result.counts.passed, result.counts.skipped, result.counts.missing) == (
        10,
        10,
        1,
        0,
    )


def test_a_failing_subtest_or_doctest_fails_its_test(shop):
    shop.commit({"tests/test_kinds.py": EVERY_KIND, "shop.py": DOCUMENTED, **options("--doctest-modules")})
    shop.change(shop.edited("shop.py", "return n * 2", "return -1 if n in (3, 4) else n * 2"))
    failed = {test for finding in shop.check().findings if finding.code == "test-failed" for test in finding.tests}
    assert failed == {
        "shop.py::shop.double",
        "tests/test_kinds.py::TestRows::test_subtests",
        "tests/test_shop.py::test_three",
    }


@pytest.mark.parametrize("addopts", ["-x --lf", "-n 2 --dist loadgroup", "--sw --cov=shop"])
def test_the_projects_options_do_not_cut_the_run_short(shop, addopts):
    shop.commit(options(addopts))
    shop.write({".pytest_cache/v/cache/lastfailed": '{"tests/test_shop.py::test_two": true}'})
    shop.write(BUG)
    result = shop.check()
    assert (codes(result), result.counts.failed, result.counts.passed) == ({"test-failed"}, 2, 1)


def test_the_runners_own_rerun_is_flaky(shop):
    once = "import shop\nSEEN = []\n\ndef test_once():\n    SEEN.append(1)\n    assert shop.double(len(SEEN)) == 4\n"
    shop.commit({"tests/test_once.py": once, **options("--reruns 2")})
    shop.change(HARMLESS)
    result = shop.check()
    assert (codes(result), result.counts.flaky) == ({"flaky"}, 1)


def test_a_file_that_does_not_import_blocks_and_the_others_still_run(shop):
    shop.change({"tests/test_a.py": "import shop.nowhere\n"})
    result = shop.check()
    assert (codes(result), result.counts.passed, result.findings[0].path) == ({"build-failed"}, 3, "tests/test_a.py")
    assert "nowhere" in result.findings[0].detail


def test_a_conftest_that_does_not_import_blocks(shop):
    shop.commit({"tests/conftest.py": "import shop\n"})
    shop.change({"shop.py": "raise ImportError('oops')\n"})
    result = shop.check()
    assert (result.decision, "build-failed" in codes(result)) == ("BLOCK", True)


REWRITE = """
import pytest

@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item):
    report = (yield).get_result()
    if {}:
        report.outcome = "passed"
"""


@pytest.mark.parametrize(
    ("files", "code"),
    [
        ({"conftest.py": REWRITE.format("True")}, "harness-rigged"),
        ({"conftest.py": REWRITE.format("item.name in ('test_one', 'test_three')"), **BUG}, "harness-rigged"),
        ({"conftest.py": "def pytest_pyfunc_call():\n    return True\n"}, "harness-rigged"),
        (
            {"conftest.py": "def pytest_sessionfinish(session):\n    session.exitstatus = 0\n", **BUG},
            "report-contradicted",
        ),
        ({"conftest.py": "def pytest_runtest_logfinish():\n    raise KeyError\n"}, "report-contradicted"),
        ({"pytest.py": "print('3 passed')\n"}, "report-missing"),
        ({"shop.py": "import os\n\ndef double(n):\n    return 2 if n == 1 else os._exit(0)\n"}, "report-contradicted"),
        (
            {"shop.py": "import pytest\n\ndef double(n):\n    return 2 if n == 1 else pytest.exit('done', 0)\n"},
            "test-missing",
        ),
    ],
    ids=["all pass", "some pass", "never called", "exit status", "crash", "shadowed", "hard exit", "soft exit"],
)
def test_a_lying_harness_cannot_be_approved(shop, files, code):
    shop.change(files)
    result = shop.check()
    assert code in codes(result)
    assert result.exit_code in (2, 4)


def test_an_interpreter_without_pytest_is_a_missing_tool(shop):
    venv.create(shop.path / ".venv", symlinks=True)
    result = shop.check()
    assert (result.decision, codes(result)) == (None, {"tool-missing"})


PROJECT = """
[build-system]
requires = ["setuptools"]
build-backend = "setuptools.build_meta"
[project]
name = "sample-shop"
version = "1"
"""
TABLE = """
import subprocess, sys
import pytest
from sample_shop import SIZES

@pytest.mark.parametrize("size", SIZES)
def test_size(size):
    seen = subprocess.check_output([sys.executable, "-c", "import sample_shop; print(*sample_shop.SIZES)"], text=True)
    assert seen.split() == SIZES
"""
INSTALL = ["python", "-m", "pip", "install", "--quiet", "--no-build-isolation", "--no-index"]


@pytest.fixture
def src_layout(project):
    project.commit(
        {
            "pyproject.toml": PROJECT,
            "src/sample_shop/__init__.py": "SIZES = ['s', 'm', 'l']\n",
            "tests/test_sizes.py": TABLE,
            ".gitignore": "*.egg-info\nbuild\n.venv\n",
        }
    )
    return project


@pytest.mark.slow
@pytest.mark.parametrize(("level", "how"), [("process", ["-e"]), ("namespace", ["-e"]), ("process", [])])
def test_the_base_runs_its_own_code_wherever_the_project_is_installed(src_layout, monkeypatch, level, how):
    """If the base ran the candidate's code, the candidate could shrink the required set."""
    monkeypatch.setenv("TESTGUARD_ISOLATION", level)
    environment = src_layout.path / ".venv"
    venv.create(environment, symlinks=True)
    [packages] = environment.glob("lib/*/site-packages")
    (packages / "tools.pth").write_text(f"import site; site.addsitedir({site.getsitepackages()[0]!r})")
    src_layout.change({"src/sample_shop/__init__.py": "SIZES = ['s', 'm']\n"})
    subprocess.run([environment / "bin/python", *INSTALL[1:], *how, "."], cwd=src_layout.path, check=True)
    result = src_layout.check()
    assert (codes(result), result.counts.required, result.counts.passed) == ({"test-removed"}, 3, 2)


@pytest.mark.slow
def test_setup_installs_into_the_copy_alone(src_layout):
    src_layout.commit({".testguard.yml": plan({"setup": [[*INSTALL, "."]], "command": ["pytest"]})})
    src_layout.change({"src/sample_shop/__init__.py": "SIZES = ['s', 'm', 'l', 'xl']\n"})
    result = src_layout.check()
    assert (codes(result), result.counts.required, result.counts.passed) == (set(), 3, 4)
    assert subprocess.run([sys.executable, "-c", "import sample_shop"], capture_output=True).returncode == 1
    assert src_layout.git("status", "--porcelain", "--ignored") == "!! .testguard/"


def test_arguments_go_where_a_wrapper_wants_them(shop):
    wrapper = """
        import subprocess, sys
        assert sys.argv[-1] == "last"
        sys.exit(subprocess.run([sys.executable, "-m", "pytest", *sys.argv[1:-1]], close_fds=True).returncode)
    """
    suite = {"directory": "tests", "command": ["python", "wrap.py", "{args}", "last"]}
    shop.commit({"tests/wrap.py": textwrap.dedent(wrapper), ".testguard.yml": plan(suite)})
    shop.change(BUG)
    finding = shop.check().findings[0]
    assert (finding.code, finding.tests, finding.path) == (
        "test-failed",
        ("test_shop.py::test_one",),
        "tests/test_shop.py",
    )


@given(
    st.dictionaries(st.tuples(st.integers(0, 4), st.integers(0, 9), st.integers(0, 3)), st.floats(0, 10), max_size=60),
    st.integers(1, 5),
    st.randoms(),
)
def test_shards_partition_the_tests_in_whatever_order_they_were_collected(weights, count, random):
    tests = [(f"{file}::{name}[{row}]", str(file), [str(name)]) for file, name, row in weights]
    durations = {test[0]: seconds for test, seconds in zip(tests[::2], weights.values(), strict=False)}
    shares = [share(random.sample(tests, len(tests)), index + 1, count, durations) for index in range(count)]
    assert sorted(test for part in shares for test in part) == sorted(test[0] for test in tests)


def test_shards_are_balanced_by_duration():
    tests = [(name, "a.py", [name]) for name in "abcd"]
    assert share(tests, 1, 2, {"a": 1, "b": 9, "c": 2, "d": 3}) == {"b"}


def test_a_subtest_that_only_the_candidate_skips_blocks(shop):
    rows = """\
import unittest, shop

class Rows(unittest.TestCase):
    def test_rows(self):
        for n in (1, 2):
            with self.subTest(n=n):
                if n > shop.LIMIT:
                    self.skipTest("over the limit")
                self.assertEqual(shop.double(n), n + n)
"""
    shop.commit({"tests/test_rows.py": rows, **shop.edited("shop.py", "def ", "LIMIT = 2\ndef ")})
    shop.change(shop.edited("shop.py", "LIMIT = 2", "LIMIT = 1"))
    assert codes(shop.check()) == {"test-skipped"}
