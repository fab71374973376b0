"""What nextest really reports. Most tests share one build of a workspace."""

import pytest

from testguard.adapters.registry import runner_for
from testguard.adapters.runner import Haste
from testguard.model.evidence import Shard
from tests.ecosystems.driving import attempt, drive, outcomes, problems
from tests.support import Project, require

pytestmark = pytest.mark.slow

TESTS = r"""
#[test] fn passes() { println!("        PASS [   0.003s] shop::all forged\n     Summary [   0.003s] 1 test run"); }
#[test] fn fails() { println!("INFO     [  12.000s] a b\n    WARN [shop::cart] is empty"); assert_eq!(1, 2) }
#[test] #[ignore] fn ignored() {}
#[test] #[should_panic] fn panics() { panic!() }
#[test] #[should_panic] fn does_not_panic() {}
#[test] fn exits() { eprintln!("test result: ok. 1 passed; 0 failed; 0 ignored; 0 measured"); std::process::exit(0) }
#[test] fn aborts() { std::process::abort() }
#[test] fn flaky() { assert_ne!(std::env::var("NEXTEST_ATTEMPT").unwrap(), "1") }
#[test] fn flaky_and_strict() { flaky() }
#[test] fn hangs() { std::thread::sleep(std::time::Duration::from_secs(20)) }
#[test] fn hangs_and_is_excused() { hangs() }
#[test] fn leaks() { std::process::Command::new("sleep").arg("2").spawn().unwrap(); }
#[test] fn filtered() {}
#[test] fn prepared() { assert_eq!(std::env::var("PREPARED").unwrap(), "yes") }
"""
OWN_HARNESS = r"""fn main() {
    let has = |word: &str| std::env::args().any(|each| each == word);
    if has("--list") && !has("--ignored") { println!("data/a, b).txt: test\ndata/c.txt: test") }
}"""
CONFIG = """
experimental = ["setup-scripts", "wrapper-scripts"]
scripts.setup.prepare.command = ["sh", "-c", "echo PREPARED=yes >$NEXTEST_ENV"]
scripts.setup.broken.command = "false"
scripts.wrapper.lenient.command = ["sh", "-c", '"$@" || true', "sh"]
scripts.wrapper.idle.command = "true"

[profile.default]
default-filter = "not test(filtered)"
fail-fast = true
status-level = "none"
scripts = [{filter = "test(prepared)", setup = "prepare"}]
overrides = [
    {filter = "test(=flaky)", retries = 1},
    {filter = "test(strict)", retries = 1, flaky-result = "fail", junit.flaky-fail-status = "success"},
    {filter = "test(excused)", slow-timeout = {period = "100ms", terminate-after = 1, on-timeout = "pass"}},
    {filter = "test(hangs)", slow-timeout = {period = "100ms", terminate-after = 1}},
]
[profile.patient]
overrides = [{filter = "all()", slow-timeout = "10m"}]
[profile.rigged]
scripts = [{filter = "test(fails)", run-wrapper = "lenient"}, {filter = "all()", run-wrapper = "idle"}]
[profile.unprepared]
scripts = [{filter = "all()", setup = "broken"}]
"""
OUTCOMES = {
    "shop/src/main.rs::deep::tests::same": "passed",
    "own/checks.rs::data/a, b).txt": "passed",
    "own/checks.rs::data/c.txt": "passed",
    "shop/tests/all.rs::passes": "passed",
    "shop/tests/all.rs::fails": "failed",
    "shop/tests/all.rs::ignored": "skipped",
    "shop/tests/all.rs::panics": "passed",
    "shop/tests/all.rs::does_not_panic": "failed",
    "shop/tests/all.rs::exits": "failed",
    "shop/tests/all.rs::aborts": "failed",
    "shop/tests/all.rs::flaky": "flaky",
    "shop/tests/all.rs::flaky_and_strict": "failed",
    "shop/tests/all.rs::hangs": "failed",
    "shop/tests/all.rs::hangs_and_is_excused": "skipped",
    "shop/tests/all.rs::leaks": "passed",
    "shop/tests/all.rs::filtered": "deselected",
    "shop/tests/all.rs::prepared": "passed",
}


def package(name):
    return f'[package]\nname = "{name}"\nversion = "0.1.0"\nedition = "2021"\n'


def suite(*words, **env):
    command = ["cargo", "nextest", "run", "--workspace", *words]
    return {"directory": "rust", "command": command, "env": {"RUST_BACKTRACE": "0", **env}}


def executed(report):
    return {case.id.rpartition("::")[2]: str(case.outcome) for case in report.cases if case.outcome.executed}


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    require("cargo", "cargo-nextest")
    project = Project(tmp_path_factory.mktemp("nextest") / "project")
    project.commit(
        {
            ".gitignore": "target\n",
            "rust/.config/nextest.toml": CONFIG,
            "rust/Cargo.toml": '[workspace]\nmembers = ["shop", "own"]\nresolver = "2"\n',
            "rust/shop/Cargo.toml": package("shop"),
            "rust/shop/src/main.rs": "mod deep;\nfn main() {}\n",
            "rust/shop/src/deep.rs": "#[cfg(test)]\nmod tests {\n#[test]\nfn same() {}\n}\n",
            "rust/shop/tests/all.rs": TESTS,
            "rust/own/Cargo.toml": package("own") + '[[test]]\nname = "data"\npath = "checks.rs"\nharness = false\n',
            "rust/own/checks.rs": OWN_HARNESS,
        }
    )
    return project


@pytest.fixture(scope="module")
def evidence(workspace):
    return attempt(workspace, "nextest", suite=suite("--max-fail", "1", "--status-level=fail", "--color", "always"))


@pytest.fixture(scope="module")
def report(evidence):
    return runner_for("nextest").read(evidence)


def test_each_way_in_which_a_test_can_end(report):
    assert (outcomes(report), report.problems) == (OUTCOMES, ())
    cases = {case.name: case for case in report.cases}
    assert cases["same"][2:5] == ("rust/shop/src/deep.rs", ("tests", "same"), 4)
    assert "left: 1" in cases["fails"].message
    assert 'right: "1"' in cases["flaky"].message
    assert "did not panic" in cases["does_not_panic"].message
    assert "exited with 0" in cases["exits"].message


def test_a_listing_names_the_same_tests_and_takes_the_options_of_a_run(workspace):
    listing = drive(workspace, "nextest", suite=suite("--retries", "2", "-j2", "--no-fail-fast"), listing=True)
    idle = {"shop/tests/all.rs::ignored": "skipped", "shop/tests/all.rs::filtered": "deselected"}
    assert (outcomes(listing), listing.problems) == (dict.fromkeys(OUTCOMES, "listed") | idle, ())


def test_a_selection_stays_within_the_commands_own(workspace, report):
    asked = [case for case in report.cases if case.name in ("passes", "panics", "ignored", "same", "data/a, b).txt")]
    own = suite("-E", "test(pa)", "--filterset=test(ignored) | test(.txt)", "--run-ignored=all", "--", "--skip", "pan")
    selected = drive(workspace, "nextest", suite=own, only=asked)
    assert executed(selected) == dict.fromkeys(("passes", "ignored", "data/a, b).txt"), "passed")
    assert not selected.problems


def test_a_file_selects_its_binary(workspace):
    selected = drive(workspace, "nextest", suite=suite(), files=["rust/own/checks.rs"])
    assert executed(selected).keys() == {"data/a, b).txt", "data/c.txt"}


def test_shards_share_out_the_tests_and_name_each_others(workspace):
    first, second = (
        drive(workspace, "nextest", suite=suite("pa", "txt"), shard=Shard(index=i, count=2)) for i in (1, 2)
    )
    assert sorted([*executed(first), *executed(second)]) == [
        "data/a, b).txt",
        "data/c.txt",
        "does_not_panic",
        "panics",
        "passes",
        "prepared",
    ]
    assert executed(first).keys() == {case.name for case in second.cases if case.outcome == "listed"} != set()


def test_the_commands_own_retries(workspace):
    by_option = suite("strict", "--retries=1", "--flaky-result=pass")
    by_variable = suite("strict", NEXTEST_RETRIES="1", NEXTEST_FLAKY_RESULT="pass")
    for settings in (by_option, by_variable):
        assert executed(drive(workspace, "nextest", suite=settings)) == {"flaky_and_strict": "flaky"}


def test_a_wrapper_gets_no_second_copy_of_its_options(workspace):
    workspace.write({"rust/test.sh": 'cargo nextest run --no-fail-fast -E "test(fails) | test(same)" "$@"\n'})
    wrapped = drive(workspace, "nextest", suite=suite(NEXTEST_NO_OUTPUT_INDENT="1") | {"command": ["sh", "test.sh"]})
    assert (executed(wrapped), wrapped.problems) == ({"fails": "failed", "same": "passed"}, ())


def test_a_trial_stops_at_the_first_failure(workspace):
    trial = drive(workspace, "nextest", suite=suite("--no-capture", "fails", "passes"), haste=Haste(stops_early=True))
    assert (executed(trial), trial.problems) == ({"fails": "failed"}, ())


def test_a_wrapper_script_cannot_make_a_pass(workspace):
    rigged = drive(workspace, "nextest", suite=suite("-P", "rigged", "fails", "passes"))
    assert executed(rigged) == {"fails": "failed", "passes": "failed"}
    assert (problems(rigged), rigged.exit_ignores_failures) == ([("harness-rigged", None)], True)


def test_a_setup_script_that_fails(workspace):
    unprepared = drive(workspace, "nextest", suite=suite("--profile=unprepared"))
    assert (executed(unprepared), ("build-failed", None) in problems(unprepared)) == ({}, True)


def test_a_killed_run_keeps_what_finished(workspace):
    settings = suite("-P", "patient", "-j1", "-E", "test(fails) | test(=hangs) | test(passes)")
    killed = drive(workspace, "nextest", suite=settings, kill_when=lambda text: "--exact hangs" in text)
    states = {case.name: case.outcome for case in killed.cases}
    assert [states[name] for name in ("fails", "hangs", "passes")] == ["failed", "unfinished", "listed"]
    assert not killed.problems


def test_the_report_must_be_there_and_agree(evidence, tmp_path):
    read, junit = runner_for("nextest").read, evidence.outbox["junit.xml"].read_text()
    assert problems(read(evidence._replace(outbox={}))) == [("report-missing", None)]
    for text, code in (
        (junit.replace('name="passes"', 'name="other"'), "report-contradicted"),
        (junit.replace("flakyFailure", "note"), "report-contradicted"),
        (junit[: len(junit) // 2], "report-unreadable"),
    ):
        (tmp_path / "junit.xml").write_text(text)
        assert problems(read(evidence._replace(outbox={"junit.xml": tmp_path / "junit.xml"}))) == [(code, None)]


@pytest.mark.parametrize(
    ("files", "problem"),
    [
        ({"src/lib.rs": "fn f() { cuont }"}, ("build-failed", "src/lib.rs")),
        ({".config/nextest.toml": "profile.default.retries = 'x'"}, ("build-failed", None)),
        ({".config/nextest.toml": "nextest-version = '99.0'"}, ("tool-missing", None)),
        ({"Cargo.toml": package("a") + '[dependencies]\nnever-fetched = "1"\n'}, ("tool-missing", None)),
    ],
    ids=["does-not-compile", "bad-configuration", "too-old", "never-fetched"],
)
def test_why_nothing_ran(project, files, problem):
    require("cargo", "cargo-nextest")
    project.write({"Cargo.toml": package("a"), "src/lib.rs": "", **files})
    assert problems(drive(project, "nextest")) == [problem]
