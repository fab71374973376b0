"""Other people's tools check every CI file, those that `init` writes included."""

import shutil
import subprocess

import pytest
from ruamel.yaml import YAML

from testguard.cli.ci import command
from testguard.model.finding import GateError
from testguard.onboarding.ci_files import ci_files
from tests.support import ROOT, require

ACTIONS = [ROOT / "action.yml", ROOT / ".github/actions/on-runner/action.yml"]


def lint(folder, program, *arguments):
    require(program)
    done = subprocess.run([program, *map(str, arguments)], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("whose", ["ours", "init's"])
def test_workflows(project, whose):
    require("shellcheck")
    if whose == "ours":
        shutil.copytree(ROOT / ".github", project.path / ".github")
        shutil.copy(ROOT / "action.yml", project.path)
    else:
        project.write(ci_files("github", "main"))
    lint(project.path, "actionlint")
    lint(project.path, "zizmor", "--offline", "--strict-collection", ".")
    workflows = project.path.glob(".github/workflows/*")
    lint(project.path, "check-jsonschema", "--builtin-schema", "vendor.github-workflows", *workflows)


def test_actionlint_accepts_each_call_of_our_own_action_and_workflows(project):
    """With `./` for `$/` it reads the called files, and checks inputs, secrets and outputs against them."""
    shutil.copytree(ROOT / ".github", project.path / ".github")
    for file in project.path.glob(".github/workflows/*"):
        file.write_text(file.read_text().replace("uses: $/", "uses: ./"))
    lint(project.path, "actionlint")


def test_actions_and_scripts():
    lint(ROOT, "check-jsonschema", "--builtin-schema", "vendor.github-actions", *ACTIONS)
    scripts = ("install-from-checkout", "apt-install", "install.d/forges.sh", "install.d/containers.sh")
    lint(ROOT / ".ci", "shellcheck", *scripts)


def test_gitlab_files(tmp_path):
    # The schema describes one document, with its inputs filled in.
    for index, text in enumerate(
        [(ROOT / ".gitlab-ci-template.yml").read_text(), *ci_files("gitlab", "main").values()]
    ):
        for part, document in enumerate(text.replace("$[[ inputs.shards ]]", "2").split("\n---\n")):
            (tmp_path / f"{index}-{part}.yml").write_text(document)
    lint(tmp_path, "check-jsonschema", "--builtin-schema", "vendor.gitlab-ci", *tmp_path.iterdir())


def test_both_actions_hand_over_every_option_of_the_command():
    container, composite = (YAML().load(path) for path in ACTIONS)
    assert container["runs"]["env"] | {"STAGE": "${{ inputs.stage }}"} == composite["runs"]["steps"][-1]["env"]
    assert container["inputs"].keys() == composite["inputs"].keys()
    assert container["outputs"].keys() == composite["outputs"].keys()
    assert {option.envvar for option in command.params} - container["runs"]["env"].keys() == {None, "TESTGUARD_OUT"}


def test_the_job_that_runs_the_tests_has_no_key_and_may_not_write():
    jobs = YAML().load(ROOT / ".github/workflows/gate.yml")["jobs"]

    def having(sign):
        return [name for name, job in jobs.items() if sign in str(job)]

    assert having("TESTGUARD_SIGNING_KEY") == ["judge"]
    for sign in ("TESTGUARD_APP_KEY", "'write'", "'environment'", "'deployment': False"):
        assert having(sign) == ["resolve", "judge", "close"]
    assert having("secrets)") == having("secrets[") == []
    assert "secrets." not in str(jobs["resolve"]["steps"][0])
    assert jobs["judge"]["if"] == "always() && needs.resolve.outputs.judge != 'false'"


def test_no_job_of_an_advisory_run_can_fail_it():
    for job in YAML().load(ROOT / ".github/workflows/gate.yml")["jobs"].values():
        stages = (step["with"] for step in job["steps"] if "stage" in step.get("with", {}))
        assert {job["continue-on-error"]} == {stage["advisory"] for stage in stages} == {"${{ inputs.advisory }}"}


def test_no_expression_is_pasted_into_a_script():
    texts = [path.read_text() for path in (ROOT / ".github/workflows/gate.yml", ACTIONS[1])]
    for document in map(YAML().load, [*texts, *ci_files("github", "main").values()]):
        for job in document["jobs"].values() if "jobs" in document else [document["runs"]]:
            assert not [step for step in job.get("steps", ()) if "${{" in step.get("run", "")]


def test_this_repository_is_guarded_by_what_init_writes():
    for path, text in ci_files("github", "main", "o/r@v").items():
        assert (ROOT / path).read_text() == text.replace(
            "o/r/.github/workflows/gate.yml@v", "$/.github/workflows/gate.yml"
        )


@pytest.mark.parametrize("platform", ["github", "gitlab"])
def test_the_source_is_a_placeholder_until_one_is_given(platform):
    assert "YOUR-ORG" in str(ci_files(platform, "main"))
    assert "YOUR-ORG" not in str(ci_files(platform, "main", "acme/testguard@v1"))
    with pytest.raises(GateError, match="as a copy of TestGuard"):
        ci_files(platform, "main", "https://example.com/acme/testguard")
