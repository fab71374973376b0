"""As root without bubblewrap the tests get another uid, to which a private home is closed."""

import os

import pytest

from testguard.isolation.sandbox import obstacle
from testguard.model.plan import Isolation
from tests.isolation.world import write
from tests.support import codes, plan, unavailable

REPORT = '#!/bin/sh\necho \'<testsuite><testcase classname="a" name="one"/></testsuite>\' >out.xml\n'


def wrapped(project, script, **top):
    suite = {"runner": "junit", "command": ["sh", "run.sh"], "reports": ["out.xml"]}
    project.commit({"run.sh": script, ".testguard.yml": plan(suite, **top)})
    project.change({"README.md": "Hello\n"})


@pytest.fixture
def private_tool(tmp_path, monkeypatch):
    if reason := obstacle(Isolation.USER):
        unavailable(reason)
    write(tmp_path, {"home/bin/private-tool": REPORT})
    (tmp_path / "home").chmod(0o700)
    monkeypatch.setenv("PATH", f"{tmp_path}/home/bin{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("TESTGUARD_ISOLATION", "user")


@pytest.mark.usefixtures("private_tool")
def test_a_wrapped_program_in_a_private_home_runs_at_the_level_that_can_start_it(project):
    wrapped(project, "exec private-tool\n")
    result = project.check()
    assert (result.decision, result.isolation) == ("ALLOW", "process")
    assert "cannot use" in project.cli("doctor").stdout


@pytest.mark.usefixtures("private_tool")
def test_a_plan_that_demands_more_is_told_what_is_in_the_way(project):
    wrapped(project, "exec private-tool\n", isolation="user")
    [finding] = project.check().findings
    assert (finding.code, "home/bin/private-tool" in finding.detail) == ("isolation-insufficient", True)


@pytest.mark.usefixtures("private_tool")
def test_a_program_that_no_script_spells_out_gives_no_decision(project):
    wrapped(project, "what=tool\nexec private-$what\n")
    result = project.check()
    assert (result.decision, any("home/bin/private-tool" in each.message for each in result.findings)) == (None, True)


@pytest.mark.usefixtures("private_tool")
def test_a_change_cannot_name_a_program_to_get_a_weaker_level(project):
    wrapped(project, REPORT)
    project.commit({"run.sh": f"{REPORT}private-tool || true\n"})
    assert project.check().isolation == "user"


def test_a_program_that_a_wrapper_cannot_find_is_no_failed_build(project):
    project.commit(
        {"run.sh": 'dummy-cargo test "$@"\n', ".testguard.yml": plan({"runner": "cargo", "command": ["sh", "run.sh"]})}
    )
    result = project.check()
    assert (codes(result), "`dummy-cargo`" in result.findings[0].message) == ({"tool-missing"}, True)
