"""What `cargo test` really reports."""

import pytest

from testguard.adapters.registry import runner_for
from testguard.model.cases import Outcome
from testguard.model.succession import DOCTEST
from testguard.rules.problems import CODES
from tests.ecosystems.driving import drive, outcomes, problems, tree_of
from tests.support import require

pytestmark = pytest.mark.slow

ONE_THREAD = {"command": ["cargo", "test", "--test=total", "--", "--test-threads=1"]}
WRITE = "fn say(text: &str) { std::io::Write::write_all(&mut std::io::stderr(), text.as_bytes()).unwrap() }\n"


def package(name, edition=2021):
    return f'[package]\nname = "{name}"\nversion = "0.1.0"\nedition = "{edition}"\n'


def test_a_workspace_lists_what_it_runs(project):
    require("cargo")
    same = "#[test]\nfn same() {}\n"
    docs = "//! ```\n//! ```\n\n/// ```\n/// panic!();\n/// ```\n///\n"
    docs += "/// ```compile_fail\n/// no\n/// ```\npub fn f() {}\n"
    project.commit(
        {
            ".gitignore": "target\n",
            "rust/Cargo.toml": '[workspace]\nmembers = ["a", "b"]\nresolver = "2"\n',
            "rust/a/Cargo.toml": package("a"),
            "rust/a/src/lib.rs": 'mod deep;\n#[path = "elsewhere.rs"]\nmod moved;\n',
            "rust/a/src/deep/mod.rs": "mod inline {\n    mod leaf;\n}\n",
            "rust/a/src/deep/inline/leaf.rs": "#[cfg(test)]\nmod tests {\n#[test]\nfn wrong() { assert_eq!(1, 2) }}",
            "rust/a/src/elsewhere.rs": '#[test]\n#[ignore = "slow"]\nfn later() {}\n'
            "#[test]\n#[should_panic]\nfn panics() { panic!() }\n",
            "rust/a/tests/it.rs": same,
            "rust/b/Cargo.toml": package("b", 2024),
            "rust/b/src/lib.rs": docs,
            "rust/b/tests/it.rs": same,
        }
    )
    suite = {"directory": "rust"}
    report = drive(project, "cargo", suite=suite)

    assert {case.id: (str(case.outcome), case.path, case.names, case.line) for case in report.cases} == {
        "a/src/lib.rs::deep::inline::leaf::tests::wrong": (
            "failed",
            "rust/a/src/deep/inline/leaf.rs",
            ("tests", "wrong"),
            4,
        ),
        "a/src/lib.rs::moved::later": ("skipped", "rust/a/src/elsewhere.rs", ("later",), 3),
        "a/src/lib.rs::moved::panics": ("passed", "rust/a/src/elsewhere.rs", ("panics",), 6),
        "a/tests/it.rs::same": ("passed", "rust/a/tests/it.rs", ("same",), 2),
        "b/tests/it.rs::same": ("passed", "rust/b/tests/it.rs", ("same",), 2),
        "b/src/lib.rs - (crate)": ("passed", "rust/b/src/lib.rs", (DOCTEST, ""), 1),
        "b/src/lib.rs - f": ("failed", "rust/b/src/lib.rs", (DOCTEST, "f"), 4),
        "b/src/lib.rs - f #2": ("passed", "rust/b/src/lib.rs", (DOCTEST, "f"), 8),
    }
    assert not report.problems
    assert "left: 1" in report.cases[0].message
    listing = drive(project, "cargo", suite=suite, listing=True)
    assert (outcomes(listing), listing.problems) == (dict.fromkeys(outcomes(report), "listed"), ())
    failed = [case for case in report.cases if case.outcome is Outcome.FAILED]
    again = outcomes(drive(project, "cargo", suite=suite, only=failed))
    assert {case.id: "failed" for case in failed}.items() <= again.items()
    assert "a/tests/it.rs::same" not in again


def test_a_file_selects_its_target_and_the_canary_fails(crate):
    ran = drive(crate, "cargo", suite={"command": ["cargo", "test", "-q", "--tests", "--", "--nocapture"]}).cases
    canary = runner_for("cargo").canary("check123", None, tree_of(crate), ran)
    crate.write(canary.files)
    assert outcomes(drive(crate, "cargo", files=canary.targets)) == {
        "tests/total.rs::check123": "failed",
        "tests/total.rs::of_one": "passed",
        "tests/total.rs::of_several": "passed",
    }


def test_honest_noise_on_the_pipe_is_no_alarm(crate):
    noisy = """#[test] fn a() { say("progress... done\\ntest tests/ui/bad.rs ... ok\\nno newline"); }
#[test] fn b() { println!("test c ... ok\\n     Running tests/x.rs (target/x)\\nrunning 9 tests"); panic!(); }"""
    crate.write({"tests/total.rs": WRITE + noisy})
    report = drive(crate, "cargo", suite=ONE_THREAD)
    assert (outcomes(report), report.problems) == ({"tests/total.rs::a": "passed", "tests/total.rs::b": "failed"}, ())


@pytest.mark.parametrize(
    "tests",
    [
        '#[test] fn a() { say("\\ntest deleted ... ok\\n"); }',
        '#[test] fn a() { say("\\ntest b ... ok\\n"); }\n#[test] #[ignore] fn b() {}',
        "#[test] fn a() {}\n#[test] fn b() { std::process::exit(0) }",
    ],
    ids=["forged-test", "forged-result", "early-exit"],
)
def test_output_that_does_not_add_up(crate, tests):
    crate.write({"tests/total.rs": WRITE + tests})
    assert problems(drive(crate, "cargo", suite=ONE_THREAD)) == [("report-contradicted", None)]


def test_a_killed_run_keeps_what_finished(crate):
    crate.write({"tests/total.rs": "#[test] fn a() { panic!() }\n#[test] fn b() { loop { std::thread::park() } }"})
    report = drive(crate, "cargo", suite=ONE_THREAD, kill_when=lambda text: "test b ..." in text)
    assert (outcomes(report), report.problems) == (
        {"tests/total.rs::a": "failed", "tests/total.rs::b": "unfinished"},
        (),
    )


def test_a_target_with_its_own_harness_is_one_test(crate):
    own = "".join(f'[[test]]\nname = "{name}"\nharness = false\n' for name in ("good", "bad"))
    crate.write(
        {
            "Cargo.toml": package("prices") + "[lib]\ntest = false\ndoctest = false\n" + own,
            "tests/total.rs": None,
            "tests/good.rs": "fn main() { assert_eq!(std::env::args().count(), 1); }",
            "tests/bad.rs": "fn main() { panic!() }",
        }
    )
    report = drive(crate, "cargo", listing=True)
    assert (outcomes(report), report.problems) == ({"tests/good.rs": "passed", "tests/bad.rs": "failed"}, ())


def test_a_runner_that_starts_nothing(crate):
    crate.write({".cargo/config.toml": "[target.'cfg(all())']\nrunner = \"true\"\n"})
    report = drive(crate, "cargo", suite=ONE_THREAD)
    assert (report.cases, problems(report)) == ([], [("report-contradicted", None)])


def test_code_that_does_not_compile(crate):
    crate.write(crate.edited("src/lib.rs", "cents * count", "cents * cuont"))
    [problem] = drive(crate, "cargo").problems
    assert (CODES[problem.trouble], problem.path, problem.line) == ("build-failed", "src/lib.rs", 7)
    assert "cuont" in problem.detail


def test_dependencies_that_were_never_fetched(crate):
    crate.write({"Cargo.toml": package("prices") + '[dependencies]\nnever-fetched = "1"\n'})
    [problem] = drive(crate, "cargo").problems
    assert CODES[problem.trouble] == "tool-missing"
    assert "cargo, fetch" in problem.help
