"""`runner: junit`, with pytest as the command that writes the report."""

import venv

import pytest

from testguard.adapters.registry import runner_for
from tests.ecosystems.jvm.samples import evidence, named_by, plan_file
from tests.support import codes, stored_text

COMMAND = ["python", "-m", "pytest", "-q", "-p", "no:cacheprovider", "--junitxml=out/junit.xml"]
BODY = "    return n * 2\n"
SECOND = "tests.test_shop::test_two"


def check(shop, body, **suite):
    shop.commit(plan_file("junit", command=COMMAND, reports=["out/*.xml"], **suite))
    shop.change(shop.edited("shop.py", BODY, "".join(f"    {line}\n" for line in body) + BODY))
    return shop.check()


def test_pass(shop):
    result = check(shop, ["n = int(n)"])
    assert (result.exit_code, result.counts.required, result.counts.passed) == (0, 3, 3), result


def test_fail(shop):
    result = check(shop, ["n = 5 if n == 2 else n"])
    assert (result.exit_code, named_by(result, "test-failed")) == (2, {SECOND})
    assert result.findings[0].path == "tests/test_shop.py"


@pytest.mark.parametrize(
    ("body", "exit_code", "code"),
    [
        (["import unittest", "if n == 2: raise unittest.SkipTest()"], 2, "test-skipped"),
        (["import os", "os._exit(0)"], 4, "report-missing"),
        (["import atexit, os", "atexit.register(os.truncate, 'out/junit.xml', 99)"], 4, "report-unreadable"),
        (["import atexit, os", "atexit.register(os._exit, 1)"], 4, "report-contradicted"),
        (["import pytest", "if n == 2: pytest.exit('enough', 0)"], 4, "report-contradicted"),
    ],
    ids=["skip", "no report", "damaged report", "green report with a red exit", "stopped early"],
)
def test_a_run_that_shows_no_failure_is_still_no_pass(shop, body, exit_code, code):
    result = check(shop, body)
    assert result.exit_code == exit_code
    assert code in codes(result)


@pytest.mark.parametrize(("option", "passed"), [("-k one", 1), ("-k nothing", 0)], ids=["part", "zero tests"])
def test_tests_that_do_not_run(shop, option, passed):
    shop.commit(plan_file("junit", command=COMMAND, reports=["out/*.xml"]))
    shop.change({"pytest.ini": f"[pytest]\npythonpath = .\naddopts = {option}\n"})
    result = shop.check()
    assert (result.exit_code, result.counts.passed, result.counts.missing) == (2, passed, 3 - passed)


def test_timeout(shop):
    result = check(shop, ["import time", "time.sleep(600)"], timeout="2s")
    assert result.exit_code == 4
    assert "timeout" in codes(result)


@pytest.mark.parametrize(
    ("attributes", "test_id", "path", "names"),
    [
        ('classname="tests.a.TestA" name="t[1]"', "tests.a.TestA::t[1]", "web/tests/a.py", ("TestA", "t")),
        ('classname="shop.B$In" name="t()"', "shop.B$In::t()", "src/shop/B.java", ("B", "In", "t")),
        ('classname="c.test.js" name="cart > adds"', "c.test.js::cart > adds", "web/c.test.js", ("cart", "adds")),
        ('file="/repo/web/c.test.js" name="/repo/web/x"', "web/x", "web/c.test.js", ("/repo/web/x",)),
        ('file="/etc/c.test.js" name="t"', "t", None, ("t",)),
    ],
)
def test_ids_and_sources(tmp_path, attributes, test_id, path, names):
    files = dict.fromkeys(["web/tests/a.py", "src/shop/B.java", "web/c.test.js"], "")
    reports = {"out.xml": f"<testsuite><testcase {attributes}/><testcase {attributes}/></testsuite>"}
    first, second = (
        runner_for("junit").read(evidence(tmp_path, "junit", reports=reports, files=files, directory="web")).cases
    )
    assert (first.id, first.path, first.names, second.id) == (test_id, path, names, f"{test_id} #2")


RUN_TESTS = """\
import only_in_venv, shop
outcome = "" if shop.double(2) == 4 else "<failure/>"
open("r.xml", "w").write(f'<testsuite><testcase classname="a" name="b">{outcome}</testcase></testsuite>')
raise SystemExit(bool(outcome))
"""


@pytest.mark.parametrize("level", ["process", "namespace"])
def test_python_is_that_of_the_checkouts_venv_and_imports_the_commits_code(project, monkeypatch, level):
    monkeypatch.setenv("TESTGUARD_ISOLATION", level)
    venv.create(project.path / ".venv", symlinks=True)
    [packages] = project.path.glob(".venv/lib/*/site-packages")
    (packages / "only_in_venv.py").touch()
    (packages / "shop.pth").write_text(f"{project.path / 'src'}\n")
    files = {".gitignore": ".venv\nr.xml\n", "run.py": RUN_TESTS, "src/shop.py": "def double(n):\n" + BODY}
    project.commit(plan_file("junit", command=["python", "run.py"], reports=["r.xml"]) | files)
    broken = project.change(project.edited("src/shop.py", "* 2", "* 3"))
    project.git("checkout", "-q", "main")
    assert codes(project.check(candidate=broken)) == {"test-failed"}


@pytest.mark.parametrize(("step", "has_venv"), [(["python3", "--version"], True), (["true"], False)])
def test_setup_gets_a_venv_of_its_own_only_if_it_uses_python(project, step, has_venv):
    script = """echo "<testsuite><testcase name='$(ls -d .venv)x'/></testsuite>" > r.xml"""
    project.commit(plan_file("junit", setup=[step], command=["sh", "-c", script], reports=["r.xml"]))
    result = project.check()
    assert (result.exit_code, "name='.venvx'" in stored_text(result)) == (0, has_venv)
