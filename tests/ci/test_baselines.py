"""The base runs once, and a tested tree is not tested again. Each `setup` reports to the stand-in which side it is."""

import json
import shutil

import pytest

import testguard
from testguard.evidence.bundle import read_manifest
from tests.ci.worlds import PUBLIC_KEY, GitHubWorld
from tests.support import require

RUN = """\
{
  echo '<testsuite>'
  for check in checks/*; do
    sh "$check" && ending= || { ending='<failure/>'; failed=1; }
    echo "<testcase classname='shop' name='${check#*/}' file='$check'>$ending</testcase>"
  done
  echo '</testsuite>'
} >report.xml
exit ${failed:-0}
"""


def with_script_suite(world):
    """A runner that cannot list, and that costs next to nothing."""
    require("curl")
    suite = {
        "runner": "junit",
        "setup": [["sh", "-c", f'curl -s --noproxy "*" "{world.server.url}/set-up/$(cat side)"']],
        "command": ["sh", "run.sh"],
        "reports": ["report.xml"],
        "test-files": ["checks/"],
        "pass-env": ["RAIN"],
    }
    plan = {"version": 1, "suites": {"unit": suite}, "keys": [PUBLIC_KEY], "experiments": {"mutants": 0}}
    checks = {"checks/price": 'test "$(cat price)$RAIN" = 5\n', "checks/side": "test -s side\n"}
    files = {".testguard.yml": json.dumps(plan), "run.sh": RUN, "price": "5", "side": "start", **checks}
    world.advance(files | {"shop.py": None, "tests/test_shop.py": None})
    world.project.git("reset", "-q", "--hard", "main")
    return world


def sides_set_up(world):
    """Name the sides that have run since the last call."""
    paths = [request.path for request in world.server.requests]
    world.server.requests.clear()
    return {path.removeprefix("/set-up/") for path in paths if path.startswith("/set-up/")}


def bundle_of(job):
    return next(job.folder.glob("*/bundle"))


def after_a_merge(world, method="squash"):
    with_script_suite(world).push({"side": "first"})
    assert (world.run().code, sides_set_up(world)) == (0, {"start", "first"})
    return world.merge(method)


def test_the_base_runs_once_over_a_chain_of_merges_and_pushes(world):
    start, _ = after_a_merge(world, "rebase" if isinstance(world, GitHubWorld) else "merge")
    first = world.head
    second = world.open_next({"side": "second"})
    job = world.run()
    assert (job.code, world.green, sides_set_up(world)) == (0, True, {"second"}), world.resolve_log
    result = testguard.verify(bundle_of(job), world.project.path, base="main", candidate="change")
    assert (result.decision, result.counts.required, result.jobs[0].baseline.candidate) == ("ALLOW", 2, first)

    before, merged = world.merge()
    job = world.run(world.pushed(before, merged))
    assert (job.code, world.is_green_on(merged), sides_set_up(world)) == (0, True, set()), world.resolve_log
    result = testguard.verify(bundle_of(job), world.project.path, base=before, candidate=merged)
    assert (result.decision, result.carried_from.candidate) == ("ALLOW", second)

    # Against another base, other tests are required and other replays are owed.
    if isinstance(world, GitHubWorld):
        job = world.resolve(world.pushed(start, merged))
        assert ("not enough for this change" in job.log, job.outputs["execute"]) == (True, "true")

    pushed = world.advance({"side": "pushed"})
    bundle = bundle_of(world.run(world.pushed(merged, pushed)))
    assert (world.is_green_on(pushed), sides_set_up(world)) == (True, {"pushed"})
    assert read_manifest(bundle).runs[0].baseline.binding.candidate == merged
    assert len(list(bundle.rglob("attestation.json"))) == 2

    world.open_next({"side": "third", "price": "6"})
    world.start(world.signal())
    assert f"the signed baseline from {pushed[:12]} stands in" in world.execute_log
    assert sides_set_up(world) == {"third", "pushed"}, "the base runs before a test is blamed"


def test_on_gitlab_a_push_counts_only_if_it_is_on_the_branch(gitlab):
    base, head = gitlab.project.git("rev-parse", "main"), gitlab.push({"side": "first"})
    for before, after in ((head, base), ("0" * 40, base)):
        gitlab.start(gitlab.pushed(before, after))
        assert "nothing to judge" in gitlab.resolve_log
    # The payload does not name the branch.
    gitlab.start(gitlab.pushed(base, head))
    assert "does not judge changes to change" in gitlab.resolve_log


def test_the_judge_checks_the_baseline_itself_and_one_job_can_use_it(github, tmp_path):
    after_a_merge(github)
    github.open_next({"side": "second"})
    event = github.announced(github.signal())
    bundle = bundle_of(github.execute(event))

    def judged(edit):
        copy = shutil.copytree(bundle, tmp_path / edit.__name__)
        edit(copy)
        result = testguard.judge(copy, github.project.path, base="main", candidate="change", out=f"{copy}-judged")
        assert result.findings[0].code == "evidence-invalid"
        return result.findings[0].message

    def replace(file, old, new):
        assert old in file.read_text()
        file.write_text(file.read_text().replace(old, new))

    def with_fewer_tests(copy):
        replace(next(copy.glob("baselines/*/attempts/*/reports/report.xml")), "name='side'", "name='price'")

    def with_another_manifest(copy):
        replace(next(copy.glob("baselines/*/bundle.json")), '"cached": false', '"cached": true')

    def on_another_machine(copy):
        replace(copy / "bundle.json", '"tools": "', '"tools": "0')

    assert "report.xml is missing or was changed" in judged(with_fewer_tests)
    assert "bundle.json was changed after the bundle was signed" in judged(with_another_manifest)
    assert "differs from this run in its tools" in judged(on_another_machine)

    # The same evidence, once its pull request is not the one that made the base.
    github.server.pulls[2]["merged_at"] = None
    job = github.finish(event)
    assert (job.code, "did not make the base" in job.log) == (4, True)
    assert "baseline" not in github.resolve(github.signal()).outputs
    github.server.pulls[2]["merged_at"] = github.server.now()
    assert "baseline" not in github.resolve(github.dispatch(rerun=True)).outputs

    sides_set_up(github)
    job = github.finish(github.signal(), "all")
    assert (job.code, sides_set_up(github)) == (0, {"second"}), job.log


def test_a_queue_entry_keeps_the_failures_and_needs_the_approval(github):
    with_script_suite(github).push({"side": "first"})
    github.run(RAIN="1")
    assert github.run(github.dispatch(rerun=True)).code == 3
    sides_set_up(github)
    before = github.project.git("rev-parse", "main")
    entry = github.project.git("commit-tree", "-p", before, "-m", "Squash", "change^{tree}")
    branch = f"gh-readonly-queue/main/pr-1-{before}"
    github.project.git("branch", branch, entry)
    signal = {"head_branch": branch, "head_sha": entry}
    assert (github.run(github.signal("merge_group", **signal)).code, sides_set_up(github)) == (3, set())
    assert all(words in github.check(entry)["output"]["summary"] for words in ("flaky", "No test ran again"))
    github.review("ben")
    assert (github.run(github.signal("merge_group", **signal)).code, github.is_green_on(entry)) == (0, True)
    assert sides_set_up(github) == set()


def test_the_push_of_another_way_to_call_the_gate_is_tested_anew(github):
    workflow = "on: push\njobs:\n  gate:\n    uses: acme/testguard/.github/workflows/gate.yml@v1\n"
    with_script_suite(github).advance({".github/workflows/gate.yml": workflow})
    github.project.git("reset", "-q", "--hard", "main")
    github.push({".github/workflows/gate.yml": workflow + "    with: {advisory: true}\n"})
    assert github.run().code == 3
    assert github.resolve(github.pushed(*github.merge())).outputs["execute"] == "true"


@pytest.mark.usefixtures("without_plugins")
def test_a_replay_of_the_branch_outlasts_a_rebase_and_is_not_owed_after_a_squash(github):
    test = "import shop\n\n\ndef test_new():\n    assert shop.double(4) %s 7\n"
    github.push({"tests/test_new.py": test % "=="})
    github.push({"tests/test_new.py": test % ">="})
    assert github.run().code == 3
    for method, code in (("rebase", 3), ("squash", 0)):
        before, after = github.merge(method)
        job = github.run(github.pushed(before, after))
        assert (job.code, github.test_runs) == (code, 1), github.resolve_log + job.log
        github.project.git("branch", "-f", "main", before)
