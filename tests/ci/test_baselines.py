"""The base runs once, and a tested tree is not tested again. Each `setup` reports to the stand-in which side it is."""

import json
import shutil

import pytest

import testguard
from testguard.evidence.bundle import read_manifest
from tests.ci.worlds import PUBLIC_KEY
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


def test_a_chain_of_merges_runs_the_base_only_to_blame_a_test(world):
    after_a_merge(world)
    first = world.head
    second = world.open_next({"side": "second"})
    job = world.run()
    assert (job.code, world.green, sides_set_up(world)) == (0, True, {"second"}), world.resolve_log
    result = testguard.verify(bundle_of(job), world.project.path, base="main", candidate="change")
    assert (result.decision, result.counts.required, result.jobs[0].baseline.candidate) == ("ALLOW", 2, first)

    world.merge("merge")
    world.open_next({"side": "third"})
    bundle = bundle_of(world.run())
    assert sides_set_up(world) == {"third"}
    assert read_manifest(bundle).runs[0].baseline.binding.candidate == second
    assert len(list(bundle.rglob("attestation.json"))) == 2

    world.push({"price": "6"})
    job = world.run()
    assert (job.code, sides_set_up(world)) == (2, {"second", "third"})
    assert not (bundle_of(job) / "baselines").exists()


def test_the_judge_checks_the_baseline_itself(github, tmp_path):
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
    assert "baseline" in github.resolve(github.signal()).outputs
    assert "baseline" not in github.resolve(github.dispatch(rerun=True)).outputs


def test_a_push_runs_only_an_untested_tree_and_then_is_the_baseline(github):
    world = github
    before, merged = after_a_merge(world, "rebase")
    job = world.run(world.pushed(before, merged))
    assert (job.code, world.is_green_on(merged), sides_set_up(world)) == (0, True, set()), world.resolve_log
    result = testguard.verify(bundle_of(job), world.project.path, base=before, candidate=merged)
    assert (result.decision, result.carried_from.candidate) == ("ALLOW", world.head)

    pushed = world.advance({"side": "pushed"})
    assert (world.run(world.pushed(merged, pushed)).code, sides_set_up(world)) == (0, {"pushed"})
    world.open_next({"side": "second"})
    assert (world.run().code, sides_set_up(world)) == (0, {"second"})

    # That tree has been tested, but against another base.
    reverted = world.advance({"side": "first"})
    assert (world.run(world.pushed(pushed, reverted)).code, sides_set_up(world)) == (0, {"first"})
    assert "not enough for this change" in world.resolve_log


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


@pytest.mark.usefixtures("guarded_keys")
def test_in_one_job(github):
    after_a_merge(github)
    github.open_next({"side": "second"})
    job = github.finish(github.signal(), "all")
    assert (job.code, sides_set_up(github)) == (0, {"second"}), job.log
