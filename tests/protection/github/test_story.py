"""From a clone to a required check: the real `setup`, and then act with nothing but what that stored."""

import json
import os
import re
import subprocess
from contextlib import closing

import pytest

from tests.ci.act import Act
from tests.ci.worlds import GitHubWorld, plan_file
from tests.protection.github.admin import GATE, PLAN, SIGNAL, clone_of, credentials, press_buttons
from tests.protection.github.server import SOURCE, AdminServer
from tests.support import TESTGUARD

pytestmark = pytest.mark.slow


def set_up(server, clone):
    """Answer yes, open the address that is printed, and press the two buttons."""
    env = os.environ | credentials(server) | {"DISPLAY": "", "WAYLAND_DISPLAY": ""}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen([TESTGUARD, "setup", "github"], cwd=clone.path, env=env, text=True, **pipes) as process:
        print("y", file=process.stdin, flush=True)
        output = ""
        for line in process.stdout:
            output += line
            if address := re.search(r'open (\S+) and press "Create', line):
                press_buttons(address[1])
    assert (process.returncode, server.misfits) == (0, []), output
    assert "All is set up" in output


def test_a_weakening_cannot_be_merged_until_the_app_has_seen_an_approval(offline, tmp_path):
    github = GitHubWorld(tmp_path, AdminServer)
    with closing(github.server) as server:
        server.push({PLAN: None})
        clone = clone_of(server, tmp_path / "clone")
        clone.write(plan_file(keys=[]))
        assert clone.cli("init", "--github", "--source", SOURCE).returncode == 0
        clone.write(clone.edited(GATE, "shards: 1", "shards: 2"))
        set_up(server, clone)
        doctor = clone.cli("doctor", "--github", env=credentials(server))
        assert doctor.returncode == 0, doctor.stdout

        act = Act(tmp_path, {path: server.text(path) for path in (GATE, SIGNAL)}, f"{server.url}/acme/shop.git")
        stored = server.values("secrets", "environment"), server.values("variables", "repository")
        github.project.git("merge", "-q", "main")
        head = github.push(github.project.edited(PLAN, '"flaky": "review"', '"flaky": "allow"'))
        done = act.run(github.signal(), *stored)
        assert done.returncode == 1
        assert github.check(), done.stdout
        assert github.check()["conclusion"] == "action_required", done.stdout
        assert [request.method for request in server.requests if b"in_progress" in request.data] == ["POST"]
        names = sorted(re.sub(r"-[0-9a-f]{12,}", "", artifact["name"]) for artifact in server.artifacts)
        assert names == ["testguard-evidence", "testguard-report", "testguard-run-1", "testguard-run-2"]
        server.statuses.append({"sha": head, "context": "testguard", "state": "success"})
        assert server.unmet_checks(head) == ["testguard"]

        # No test runs again, which shows that the plan lists the stored key.
        done = act.run(github.approve("ben"), *stored)
        assert (done.returncode, server.unmet_checks(head)) == (0, []), done.stdout
        assert len([artifact for artifact in server.artifacts if "-run-" in artifact["name"]]) == 2
        assert json.loads(re.search(r"counts=(\{.*\})", done.stdout)[1])["passed"] == 3

        done = act.run(github.signal(head_sha=server.project.git("rev-parse", "main")), *stored)
        assert (done.returncode, re.findall(r"container for job (\w+)", done.stdout)) == (0, ["resolve"]), done.stdout
