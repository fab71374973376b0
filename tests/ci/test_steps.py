"""The scripts in the workflows, each run as a runner would run it."""

import os
import shlex
import subprocess

import pytest
from ruamel.yaml import YAML

import testguard
from testguard.ci.baselines import BASELINE_FILE
from testguard.git.process import Git
from testguard.onboarding.ci_files import ci_files
from tests.ci.worlds import HONEST
from tests.forges.server import Reply
from tests.support import ROOT, require

EXECUTE = YAML().load(ROOT / ".github/workflows/gate.yml")["jobs"]["execute"]
STEPS = {step.get("name"): step for step in EXECUTE["steps"]}


def run(step, **env):
    assert step["env"].keys() <= env.keys()
    command = ["bash", "-eo", "pipefail", "-c", step["run"]]
    env = {"PATH": os.environ["PATH"]} | {name: str(value) for name, value in env.items()}
    return subprocess.run(command, env=env, capture_output=True, text=True, check=True).stdout


@pytest.fixture
def listing(tmp_path):
    """A PATH on which the programs that would change this machine only print their arguments."""
    for name in ("sudo", "rustup"):
        (tmp_path / name).write_text('#!/bin/sh\nprintf "<%s>" "$@"\n')
        (tmp_path / name).chmod(0o755)
    return f"{tmp_path}:{os.environ['PATH']}"


def test_each_package_is_one_argument_that_no_shell_reads(listing):
    called = run(STEPS["Install the system packages"], PATH=listing, PACKAGES="libpq-dev, jq=1.7\n* $(id)\r\n")
    assert called.endswith("<--><libpq-dev><jq=1.7><*><$(id)>")


@pytest.mark.parametrize(("components", "options"), [("", ""), ("a b", "<--component=a><--component=b>")])
def test_the_rust_version_outranks_the_projects_file(listing, tmp_path, components, options):
    env = {"VERSION": "1.85", "COMPONENTS": components, "GITHUB_ENV": tmp_path / "env"}
    assert run(STEPS["Set up Rust"], PATH=listing, **env).endswith(f"<--no-self-update>{options}<--><1.85>")
    assert (tmp_path / "env").read_text() == "RUSTUP_TOOLCHAIN=1.85\n"


def test_a_comment_or_a_manual_run_finds_the_head_to_wait_for(github, tmp_path):
    require("curl", "jq")
    caller = YAML().load(ci_files("github", "main")[".github/workflows/testguard.yml"])
    (step,) = caller["jobs"]["head"]["steps"]
    run(step, **github.dispatch(), NUMBER=" #1", TOKEN="read-token", GITHUB_OUTPUT=tmp_path / "output")
    assert (tmp_path / "output").read_text() == f"commit={github.head}\n"


def test_on_gitlab_a_job_with_nothing_to_do_ends_before_it_installs(gitlab):
    _, jobs = YAML().load_all(ROOT / ".gitlab-ci-template.yml")
    script = jobs[".testguard"]["before_script"][0] + "echo installing"

    def installing(event):
        folder = gitlab.job("resolve", event | gitlab.secrets | {"CI_JOB_ID": 1}, "--out", "testguard-pin").folder
        step = {"env": {}, "run": f"cd {shlex.quote(str(folder))}\n{script}"}
        stages = ("execute", "judge")
        return [name for name in stages if run(step, **jobs[f"testguard-{name}"]["variables"]) == "installing\n"]

    gitlab.push(HONEST)
    assert installing(gitlab.signal()) == ["execute", "judge"]
    assert installing(gitlab.hook(object_kind="push", ref="refs/heads/new", before="0" * 40, after=gitlab.head)) == []
    gitlab.server.refuse("GET", "merge_requests", Reply({"message": "no"}, 403))
    assert installing(gitlab.signal()) == ["judge"]


@pytest.mark.parametrize(("value", "has_old_file"), [("", True), ("false", False)])
def test_the_tests_get_the_files_of_old_commits_unless_that_is_turned_off(github, monkeypatch, value, has_old_file):
    old = github.advance({"notes": "old\n"})
    github.advance({"notes": "new\n"})
    github.project.git("merge", "-q", "main")
    github.push(HONEST)
    seen = []

    def look(path, **_):
        seen.append(Git(path).attempt("cat-file", "-e", f"{old}:notes").returncode == 0)
        raise KeyboardInterrupt

    monkeypatch.setattr(testguard, "run", look)
    job = github.execute(github.signal(), TESTGUARD_FULL_CLONE=value)
    assert (seen, "`full-clone` is false" in job.log) == ([has_old_file], not has_old_file)


def test_both_platforms_hand_the_tests_the_baseline_that_resolve_writes():
    _, jobs = YAML().load_all(ROOT / ".gitlab-ci-template.yml")
    assert jobs["testguard-execute"]["variables"]["TESTGUARD_BASELINE"] == f"testguard-pin/{BASELINE_FILE}"
    download, stage, _ = (step["with"] for step in EXECUTE["steps"][-3:])
    assert stage["baseline"] == f"{download['path']}/{BASELINE_FILE}"
