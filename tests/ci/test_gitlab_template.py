"""The template, in both of its modes, run by gitlab-ci-local."""

import json
import os
import subprocess
from contextlib import closing

import pytest

from tests.ci.source import SOURCE, copy_source, offline_pip, sharing_one_install
from tests.ci.worlds import BROKEN
from tests.forges.server import REPOSITORY, zipped
from tests.protection.gitlab_world import ENVIRONMENT, SetupWorld
from tests.support import ROOT, require

pytestmark = pytest.mark.slow


def emulate(gitlab, folder, variables, stored, *options):
    """Run gitlab-ci-local with a pipeline's own variables, and those stored in the project, each in its scope."""
    require("gitlab-ci-local", "rsync")
    home = gitlab.server.folder / "home"
    home.mkdir(exist_ok=True)
    scoped = {
        each["key"]: {
            "type": each.get("variable_type", "variable"),
            "values": {each["environment_scope"]: each["value"]},
        }
        for each in stored
    }
    (home / "variables.yml").write_text(json.dumps(scoped))
    # For gitlab-ci-local's own fetch of `include:project`. The jobs must bring the token themselves.
    (home / ".git-credentials").write_text(gitlab.server.url.replace("//", "//x:job-token@"))
    (home / ".gitconfig").write_text("[credential]\nhelper = store\n")
    options += ("--force-shell-executor", "--shell-isolation", "--no-artifacts-to-source", "--no-color")
    options += ("--variables-file", os.path.relpath(home / "variables.yml", folder))
    options += tuple(f"--variable={name}={value}" for name, value in variables.items())
    env = {"PATH": os.environ["PATH"], "HOME": str(home)}
    return subprocess.run(["gitlab-ci-local", *options], cwd=folder, env=env, capture_output=True, text=True)


def run_pipeline(gitlab, folder, variables, stored=()):
    """Return the exit code, the log, and the folder of each job's artifacts."""
    artifacts = folder / ".gitlab-ci-local/artifacts"

    def serve_artifacts(request):
        if request.path.endswith("/jobs") and request.query["page"] == "1":
            for job in artifacts.glob("testguard-execute*"):
                store(job, next(gitlab.server.ids))

    def store(job, number):
        entry = {"id": number, "name": job.name, "pipeline": variables["CI_PIPELINE_ID"]}
        gitlab.server.jobs.append(entry | {"content": zipped(job, job)})

    gitlab.server.before[:] = [serve_artifacts]
    judge = next(gitlab.server.ids)
    variables = variables | offline_pip() | {"CI_JOB_ID": judge, "HOME": gitlab.server.folder}
    done = emulate(gitlab, folder, variables, stored)
    store(artifacts / "testguard-judge", judge)
    return done.returncode, done.stdout + done.stderr, artifacts


@pytest.fixture
def world(offline, tmp_path):
    world = SetupWorld(tmp_path)
    with closing(world.server):
        yield world


def test_from_setup_to_a_required_status_with_two_shards(world):
    server, shop = world.server, world.project
    source = server.source.repository
    sharing_one_install(copy_source(source.path))
    source.git("tag", "-f", "v1", source.commit({}))
    assert world.clone.cli("init", "--gitlab", "--source", SOURCE).returncode == 0
    file = world.clone.path / ".gitlab/testguard-gate.yml"
    file.write_text(file.read_text().replace("shards: 1", "shards: 2"))
    done = world.clone.cli("setup", "gitlab", "--yes", env=ENVIRONMENT)
    assert (done.returncode, "All is set up" in done.stdout) == (0, True), done.stdout + done.stderr
    on_disk = b"".join(path.read_bytes() for path in world.clone.path.rglob("*") if path.is_file()).decode("latin-1")
    assert not [secret for secret in world.held_secrets if secret in done.stdout + done.stderr + on_disk]

    gate = server.gate.repository
    for project, path in ((shop, REPOSITORY), (gate, server.gate.path)):
        project.git("remote", "add", "origin", f"{server.url}/{path}.git")
    shop.git("merge", "-q", "main")
    world.push({".testguard.yml": (shop.path / ".testguard.yml").read_text().replace("review", "allow")})
    branch = {"CI_COMMIT_BRANCH": "change", "CI_DEFAULT_BRANCH": "main", "CI_COMMIT_REF_PROTECTED": "false"}
    listing = emulate(world, shop.path, branch, server.shop.variables, "--list-json").stdout
    jobs = json.loads(listing[listing.index("[\n") :])
    held = {
        job["name"]: (job["allow_failure"], [need["job"] for need in job["needs"]])
        for job in jobs
        if job["when"] == "delayed"
    }
    assert held == {"testguard-hold": (True, []), "testguard-hold-expired": (False, ["testguard-hold"])}
    server.add_pipeline(world.head, {"build": "success", "testguard-hold": "scheduled"})
    assert not server.mergeable

    event = world.signal()
    del event["TESTGUARD_PROJECT"]
    code, log, artifacts = run_pipeline(world, gate.path, event, server.deliver("merge_requests_events"))
    assert [each["state"] for each in server.statuses if each["name"] == "testguard"] == ["running", "failed"], log
    assert (code, server.mergeable) == (1, False)
    assert "Needs approval: plan-weakened" in world.summary, log
    runs = sorted(path.parent.name for path in artifacts.glob("*execute*/*/bundle"))
    assert runs == ["testguard-run-1", "testguard-run-2"]

    # No test runs again, so the plan lists the key that signed those runs.
    world.secrets = {each["key"]: each["value"] for each in server.deliver("note_events")}
    job = world.run(world.approve("ben"))
    assert (job.code, server.mergeable, world.test_runs) == (0, True, 0), job.log


def test_the_merge_requests_own_pipeline_with_no_token(offline, gitlab):
    include = "include:\n  - local: template.yml\n    inputs: {source: ''}\n"
    gitlab.advance({".gitlab-ci.yml": include, "template.yml": (ROOT / ".gitlab-ci-template.yml").read_text()})
    gitlab.project.git("merge", "-q", "main")
    gitlab.push(BROKEN)
    gitlab.project.git("remote", "add", "origin", f"{gitlab.server.url}/acme/shop.git")

    code, log, artifacts = run_pipeline(gitlab, gitlab.project.path, gitlab.own_pipeline())
    assert code == 1
    result = artifacts / "testguard-judge/testguard-result"
    assert (result / "report.html").exists(), log
    quality = json.loads((result / "codequality.json").read_text())
    assert {item["check_name"] for item in quality} == {"test-failed", "untested-change"}
    assert "<failure" in (result / "junit.xml").read_text()
