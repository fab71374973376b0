"""`doctor --run`, on projects that work here and would not on a fresh machine."""

import json
import os
import venv

import pytest

from testguard.change.change import resolve_change
from testguard.git.repository import open_repository
from testguard.onboarding.bare import try_plan
from tests.support import plan

REPORT = """echo '<testsuite><testcase name="a"/><testcase name="b"/></testsuite>' > out.xml\n"""
SUITE = {"runner": "junit", "command": ["sh", "-eu", "run.sh"], "reports": ["out.xml"]}


def tried(project):
    with open_repository(project.path) as repository:
        return list(try_plan(resolve_change(repository, "HEAD", "HEAD"), None))


def install(program, tmp_path, monkeypatch):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / program).write_text("#!/bin/sh\n")
    (tmp_path / "bin" / program).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")


def test_the_working_plan_is_tried_and_the_checkout_stays_untouched(project):
    project.commit({".testguard.yml": plan(SUITE), "run.sh": f"cat made\n{REPORT}"})
    assert project.cli("doctor", "--run").returncode == 4
    project.write({".testguard.yml": plan(SUITE | {"setup": [["touch", "made"]]})})
    done = project.cli("doctor", "--run", "--format", "json")
    assert done.returncode == 0, done.stdout
    assert json.loads(done.stdout)["checks"][-1]["detail"].startswith("a bare machine runs 2 tests")
    assert project.git("status", "--porcelain", "--ignored") == "M .testguard.yml"


@pytest.mark.parametrize(
    ("script", "says", "lines"),
    [
        ("pnpm test", "the program pnpm is not installed", ("setup:", "  - [npm, install, --global, pnpm]")),
        ("no-such-tool", "the program no-such-tool is not installed", ()),
        ("echo $SHOP_URL", "the variable SHOP_URL is not set", ("env: {SHOP_URL: VALUE}",)),
        ("echo $SHOP_TOKEN", "the variable SHOP_TOKEN is not set", ("pass-env: [SHOP_TOKEN]",)),
        (
            "cat local.conf",
            "the tests need local.conf, which only your checkout has",
            ("setup:", "  - [cp, local.conf.example, local.conf]"),
        ),
        ("cat built.bin", "the tests need built.bin, which only your checkout has", ()),
        ("echo changed > run.sh.in", "the run changes tracked files: run.sh.in", ()),
    ],
)
def test_what_is_missing_is_named_with_its_line(project, tmp_path, monkeypatch, script, says, lines):
    install("pnpm", tmp_path, monkeypatch)
    monkeypatch.setenv("SHOP_TOKEN", "abc")
    files = {".gitignore": "local.conf\n*.bin\n", "local.conf": "", "built.bin": "", "local.conf.example": ""}
    project.commit({".testguard.yml": plan(SUITE), "run.sh": f"{script}\n{REPORT}", "run.sh.in": "", **files})
    assert [(check.detail, check.lines) for check in tried(project) if check.status == "problem"] == [(says, lines)]


def test_a_program_of_this_machine_is_named_and_the_run_goes_on(project, tmp_path, monkeypatch):
    install("shopdb", tmp_path, monkeypatch)
    project.commit({".testguard.yml": plan(SUITE), "run.sh": f"shopdb\n{REPORT}"})
    lent, listed = tried(project)
    assert (lent.status, listed.status) == ("absent", "ok")
    assert f"needs shopdb, which a fresh machine may lack; here it is {tmp_path}" in lent.detail


def test_a_failure_of_no_known_kind_shows_its_output(project):
    project.commit({".testguard.yml": plan(SUITE | {"setup": [["sh", "-c", "echo out of luck; exit 7"]]})})
    done = project.cli("doctor", "--run")
    assert done.returncode == 4
    assert "exited with 7" in done.stdout
    assert "  out of luck\n" in done.stdout


def test_a_module_is_traced_to_its_package_and_the_list_that_has_it(project):
    """The checkout's environment has both modules, and this interpreter has pytest. The bare machine has none."""
    venv.create(project.path / ".venv", symlinks=True)
    [packages] = project.path.glob(".venv/lib/*/site-packages")
    installed = {"yaml.py": "", "Y.dist-info/METADATA": "Name: PyYAML\n", "Y.dist-info/RECORD": "yaml.py,,\n"}
    project.write({packages / name: text for name, text in installed.items()})
    script = "python -c 'import yaml' || python -c 'import pytest'\n"
    files = {".gitignore": ".venv\n", "run.sh": script + REPORT, "a.py": "", "requirements-dev.txt": "pyyaml==6\n"}
    project.commit({".testguard.yml": plan(SUITE), **files})
    assert [(check.detail, check.lines[1]) for check in tried(project)] == [
        ("the module yaml is not installed", "  - [python, -m, pip, install, -r, requirements-dev.txt]"),
        ("the module pytest is not installed", "  - [python, -m, pip, install, pytest]"),
    ]


@pytest.mark.slow
def test_a_suite_without_setup_is_given_that_of_init(project):
    manifest = json.dumps({"scripts": {"test": "jest"}, "devDependencies": {"jest": "30"}})
    project.commit({".testguard.yml": plan({"runner": "jest"}), "package.json": manifest, "a.test.js": ""})
    [check] = tried(project)
    assert check.detail.endswith("and the suite has no `setup`")
    assert check.lines == ("setup:", "  - [npm, install, --no-package-lock]")
