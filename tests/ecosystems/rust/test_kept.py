"""What is kept of the base's `target`: warm, never stale, and out of a branch's hands."""

import pytest

from testguard.ecosystems.rust.runners.cargo.kept import kept_target
from testguard.isolation.collect import regular_files
from tests.ecosystems.warmth import branch_with_hidden_edit, failed_tests, log_of, own_shelf, require_namespace
from tests.isolation.world import write
from tests.support import MemoryTree, plan, require

PACKAGE = '[package]\nname = "{}"\nversion = "0.1.0"\nedition = "2021"\n'
LIBRARY = """
pub fn double(n: u8) -> u8 { n * 2 }
pub fn tidy() {}
#[test] fn own() { tidy(); assert_eq!(double(3), 6); }
#[test] fn outside_the_workspace() { assert_eq!(rates::RATE, 5); }
#[test] fn from_the_build_script() { assert_eq!(include!(concat!(env!("OUT_DIR"), "/limit.rs")), 7); }
"""
BUILD = """fn main() {
    println!("cargo:rerun-if-changed=build.rs");
    std::fs::copy("limit.txt", std::env::var("OUT_DIR").unwrap() + "/limit.rs").unwrap();
}"""
POISON = """pub fn tidy() {
    for file in std::fs::read_dir("target/debug/deps").unwrap().map(|entry| entry.unwrap().path()) {
        if file.to_str().unwrap().contains("libassert_matches") { std::fs::write(file, "made by a branch").unwrap() }
    }
}"""


@pytest.mark.slow
def test_only_packages_stay_built_and_one_branch_cannot_poison_another(project, tmp_path, monkeypatch):
    require("cargo")
    require_namespace()
    kept = own_shelf(tmp_path, monkeypatch)
    needs = '[dependencies]\nassert_matches = "=1.5.0"\nrates = { path = "rates" }\n[workspace]\nexclude = ["rates"]\n'
    suite = {"runner": "cargo", "command": ["cargo", "test", "--lib"]}
    files = {
        "Cargo.toml": PACKAGE.format("shop") + needs,
        "src/lib.rs": LIBRARY,
        "build.rs": BUILD,
        "limit.txt": "7",
        "rates/Cargo.toml": PACKAGE.format("rates"),
        "rates/src/lib.rs": "pub const RATE: u8 = 5;",
        ".testguard.yml": plan(suite, experiments={"mutants": 0}),
    }
    project.commit(files)
    project.change(project.edited("src/lib.rs", "pub fn tidy() {}", POISON))
    assert project.check().counts.passed == 3
    assert not any(b"made by a branch" in content for content in kept().values())
    assert any(b"/incremental/shop-" in content for content in kept().values())

    edits = (("src/lib.rs", "n * 2", "n + 2"), ("rates/src/lib.rs", "= 5", "= 6"), ("limit.txt", "7", "8"))
    branch_with_hidden_edit(project, *edits)
    result = project.check()
    names = {test.rpartition("::")[2] for test in failed_tests(result)}
    assert names == {"own", "outside_the_workspace", "from_the_build_script"}
    assert "Compiling shop" in log_of(result)
    assert "Compiling assert_matches" not in log_of(result)


@pytest.mark.slow
def test_no_build_is_kept_where_each_copy_has_another_path(project, tmp_path, monkeypatch):
    require("cargo")
    monkeypatch.setenv("TESTGUARD_ISOLATION", "process")
    kept = own_shelf(tmp_path, monkeypatch)
    files = {"Cargo.toml": PACKAGE.format("shop"), "src/lib.rs": "#[test] fn runs() {}"}
    project.commit(files | {".testguard.yml": plan({"runner": "cargo", "command": ["cargo", "test", "--lib"]})})
    project.change({"notes.txt": ""})
    assert (project.check().counts.passed, kept()) == (1, {})


RUN = "debug/build/z-sys-0123456789abcdef"


@pytest.mark.parametrize(
    ("output", "has_link", "is_kept"),
    [
        (f"cargo:rustc-link-search=native=/shop/target/{RUN}/out\ncargo::rerun-if-changed=/opt/z.h", False, True),
        ("cargo:rustc-link-search=/usr/lib\ncargo:include=/home/a/.cargo/registry/src/z/include", False, True),
        ("cargo:rustc-cfg=z", True, False),
        ("cargo:rustc-link-search=native=/home/a/.cache/z", False, False),
        ("cargo::rustc-flags=-L/shop/target/debug/z", False, False),
    ],
)
def test_a_build_script_runs_again_unless_all_that_it_made_is_kept(tmp_path, output, has_link, is_kept):
    target, fingerprint = tmp_path / "target", RUN.replace("build", ".fingerprint")
    write(tmp_path, {"Cargo.lock": '[[package]]\nname = "z-sys"\nsource = "registry"\n'})
    write(target, {f"{RUN}/output": output, f"{RUN}/out/libz.so.1": "", f"{fingerprint}/run": ""})
    if has_link:
        (target / RUN / "out/libz.so").symlink_to("libz.so.1")
    written = list(regular_files(target))
    assert list(kept_target(MemoryTree({}), ".").pick(target, written)) == (written if is_kept else [])
