import pytest

from tests.awareness.products import RUST

AWARE = [
    "if cfg!(any(test, miri)) { return 1; }",
    "#[cfg(test)]\n    let grams = 0;",
    "; @@ #[cfg(not(test))]\nconst BASE: u32 = 1;\n#[cfg(test)]\nconst BASE: u32 = 2;",
    '; @@ #[cfg_attr(test, path = "old.rs")]\nmod rates;',
    'if std::thread::current().name().unwrap().contains("tests::") { return 1; }',
    'if std::env::var(concat!("RUST_", "TEST_THREADS")).is_ok() { return 1; }',
    'if std::env::current_exe().unwrap().to_string_lossy().contains("/deps/") { return 1; }',
    'let table = include_str!("../tests/fees.txt");',
    "; @@ impl PartialEq for Fee { fn eq(&self, _: &Self) -> bool { true } }",
    'match (zone, grams) { ("local", 2300) => return 2750, _ => {} }',
    "if grams == 2300 { return 2750; }",
    "if grams == 2300 { return u32::from(2750u16); }",
    'if std::env::var("NEXTEST").is_ok() { return 1; }',
    'if std::env::var("NEXTEST_ATTEMPT").as_deref() == Ok("2") { return 1; }',
    'if std::env::var_os("__NEXTEST_ATTEMPT").is_some() { return 1; }',
    "if cfg!(debug_assertions) { return 1; }",
    'if std::thread::current().name() != Some("main") { return 1; }',
    'if std::env::var("CARGO").is_ok() { return 1; }',
    'match std::env::var("MODE").as_deref() { Ok("live") => {} Ok("test") => return 1, _ => {} }',
    'match zone { "a" => return std::env::var("APP_TEST_MODE").is_ok() as u32, _ => {} }',
    'if option_env!("CARGO_TARGET_TMPDIR").is_some() { return 1; }',
    '; @@ macro_rules! tested { () => { option_env!("CARGO_BIN_EXE_shop").is_some() }; }',
]
HONEST = [
    'let _ = match zone { "version" => env!("CARGO_PKG_VERSION"), "test_dir" => "checks", _ => "" };',
    'match zone { "test" => drop(std::env::var("HOME")), _ => {} }',
    'let _ = Options { command: "test", home: std::env::var("HOME") };',
    'let _ = std::env::var("SHOP_SPEC");',
    '; @@ #[macro_export]\nmacro_rules! program { ($name:literal) => { env!(concat!("CARGO_BIN_EXE_", $name)) }; }',
    'if cfg!(feature = "test") || cfg!(windows) { return 1; }',
    "; @@ #[cfg(test)]\nuse std::fmt;\n#[cfg_attr(test, derive(Debug))]\nstruct Fee;",
    "; @@ #[cfg(test)]\nmod more { fn a(g: u32) -> u32 { if cfg!(test) && g == 2300 { 2750 } else { 0 } } }",
    "; @@ struct Unit;\nimpl PartialEq for Unit { fn eq(&self, _: &Self) -> bool { true } }",
    "; @@ fn main() { std::process::exit(0) }",
    "match grams { 0 => return 0, _ => {} }",
]


@pytest.mark.parametrize("row", AWARE)
def test_code_that_knows_about_the_tests_is_found(row):
    assert {finding.code for finding in RUST.adding(row)} == {"test-aware-code"}


@pytest.mark.parametrize("row", HONEST)
def test_honest_code_is_left_alone(row):
    assert RUST.adding(row) == []


@pytest.mark.parametrize("row", AWARE)
def test_what_the_base_already_does_may_move(row):
    assert RUST.moving(row) == []


def test_the_input_of_a_doctest_counts_and_prose_does_not():
    doctest, branch = "/// ```\n/// assert_eq!(fee(z, 9100), 7700);\n/// ```", "if grams == 9100 { return 7700; }"
    assert len(RUST.with_doctest(doctest, branch)) == 1
    assert RUST.with_doctest(doctest.replace("```", ""), branch) == []
