import pytest

from testguard.plan.derive import derive_plan
from tests.ecosystems.first_plans import steps
from tests.support import MemoryTree

MANIFEST = '[package]\nname = "a"\n'
CRATE = {"Cargo.toml": MANIFEST, "tests/a.rs": "#[test]\nfn a() {}\n"}
CONFIG, WORKFLOW = ".config/nextest.toml", ".github/workflows/ci.yml"
EXAMPLE = "/// ```\n/// ```\npub fn f() {}\n"


def commands(files):
    return [" ".join(suite.command) for suite in derive_plan(MemoryTree(files)).suites.values()]


def test_cargo_holds_a_lock_file_only_if_there_is_one():
    assert steps("cargo", {"Cargo.toml": ""}) == ["cargo fetch"]
    assert steps("cargo", {"Cargo.lock": "", "a/Cargo.toml": ""}, "a") == ["cargo fetch --locked"]


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({}, "cargo test"),
        (
            {"README.md": "cargo nextest run", WORKFLOW: "# cargo nextest run\nrun: cargo miri nextest run"},
            "cargo test",
        ),
        ({"justfile": "tools:\n  cargo install cargo-nextest\n"}, "cargo test"),
        ({CONFIG: "[profile.ci]", WORKFLOW: "run: cargo build --profile ci"}, "cargo nextest run"),
        ({"Makefile": "test:\n\t$(CARGO) nextest run\n"}, "cargo nextest run"),
        ({".gitlab-ci.yml": "- cargo llvm-cov --no-report nextest"}, "cargo nextest run"),
        ({CONFIG: "[profile.ci]", WORKFLOW: "NEXTEST_PROFILE: ci"}, "cargo nextest run --profile ci"),
        ({CONFIG: "[profile.all]", WORKFLOW: "run: cargo nextest run -P all"}, "cargo nextest run --profile all"),
        ({CONFIG: "[profile.e2e]", "justfile": "cargo nextest run\ncargo nextest run -P e2e"}, "cargo nextest run"),
        ({CONFIG: "", "Cargo.toml": MANIFEST + "[workspace]"}, "cargo nextest run --workspace"),
        ({CONFIG: "", "tests/a.rs": "", "src/lib.rs": EXAMPLE}, "cargo test"),
    ],
)
def test_nextest_is_chosen_where_the_project_uses_it(files, command):
    assert commands(CRATE | files) == [command]


def test_ci_speaks_only_for_a_workspace_that_it_names():
    crates = {f"{folder}/{path}": text for folder in ("server", "agent") for path, text in CRATE.items()}
    assert commands(crates | {WORKFLOW: "run: cd server && cargo nextest run"}) == ["cargo nextest run", "cargo test"]


@pytest.mark.parametrize(
    ("files", "has_suite"),
    [
        ({"src/lib.rs": "mod inner;", "src/inner.rs": EXAMPLE}, True),
        ({"src/lib.rs": '#![doc = include_str!("../README.md")]', "README.md": "```rust\nf();\n```\n"}, True),
        ({"src/lib.rs": "/// ```ignore\n/// ```\n/// ```text\n/// ```\npub fn f() {}"}, False),
        ({"src/main.rs": EXAMPLE}, False),
        ({"src/lib.rs": "", "src/main.rs": "mod cli;", "src/cli.rs": EXAMPLE}, False),
        ({"src/lib.rs": EXAMPLE, "Cargo.toml": MANIFEST + "[lib]\ndoctest = false"}, False),
        ({"src/lib.rs": EXAMPLE, "Cargo.toml": MANIFEST + '[lib]\ncrate-type = ["cdylib"]'}, False),
    ],
)
def test_doctests_get_a_suite_only_if_one_would_run(files, has_suite):
    assert commands(CRATE | {CONFIG: ""} | files) == ["cargo nextest run", *["cargo test --doc"] * has_suite]


@pytest.mark.parametrize(
    ("config", "versions"),
    [
        ("", ["0.9.132", "0.9.100"]),
        ('nextest-version = {required = "0.9.115", recommended = "0.9.140"}', ["0.9.132"]),
        ('nextest-version = "0.9.140"', ["0.9.140"]),
    ],
)
def test_nextest_is_installed_only_if_it_is_missing(config, versions):
    fetch, install = steps("nextest", CRATE | {CONFIG: config})
    probe, *tries = install.split(" || ")
    assert (fetch, probe) == ("cargo fetch", "sh -c cargo nextest --version")
    assert [each.split()[-1] for each in tries] == versions
