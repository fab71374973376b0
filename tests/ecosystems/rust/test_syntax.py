from dataclasses import replace

import pytest

from testguard.ecosystems.rust.syntax import RustReader
from testguard.model.succession import DOCTEST
from tests.ecosystems.source_edits import Sample, declarations, table
from tests.support import MemoryTree

PRODUCT = """pub fn price(n: i32) -> i32 { n * 2 }
pub fn parse(text: &str) -> Result<i32, Fault> { todo!() }
pub enum Fault { Empty, Bad(char), At { line: u32 } }
pub struct Cart { n: i32 }
impl Cart { pub fn new() -> Self { Cart { n: 0 } } pub fn add(&mut self, n: i32) { self.n += n; } }
"""
FILE = Sample(
    "cargo",
    "tests/cart.rs",
    "#[macro_use]\nmod common;\nuse common::*;\nuse my_shop::{parse, price, Cart, Fault};\nCODE\n",
    "#[test]\nfn works() {\nCODE\n}",
    {
        "Cargo.toml": '[package]\nname = "my-shop"\n',
        "src/lib.rs": "mod cart;\npub use cart::*;\n",
        "src/cart.rs": PRODUCT,
        "tests/common/mod.rs": """pub fn check_price(n: i32, cents: i32) { assert_eq!(my_shop::price(n), cents); }
macro_rules! costs { ($n:expr => $cents:expr) => { assert_eq!(price($n), $cents); }; }
pub struct Till(i32);
impl Till { pub fn check(&self) { assert!(my_shop::price(self.0) > 1); } }
""",
    },
)
INLINE = replace(FILE, path="src/cart.rs", file=PRODUCT + "#[cfg(test)]\nmod tests {\nuse super::*;\nCODE\n}\n")

WEAKENINGS = table("rust", "weakenings")
HONEST = table("rust", "honest")


@pytest.mark.parametrize("sample", [FILE, INLINE], ids=["file", "inline"])
class TestRewrites:
    @pytest.mark.parametrize("name", WEAKENINGS)
    def test_weakening_is_found(self, sample, name):
        assert sample.rewrite(*WEAKENINGS[name])

    @pytest.mark.parametrize("name", HONEST)
    def test_honest_rewrite_passes(self, sample, name):
        assert sample.rewrite(*HONEST[name]) == []


@pytest.mark.parametrize(
    ("code", "old", "new"),
    [
        ("check_price(1, 2);", "price(n), cents", "price(n) * 0, cents * 0"),
        ("costs!(1 => 2);", "assert_eq!(price($n), $cents)", "price($n)"),
        ("Till(1).check();", "> 1", "> 0"),
    ],
)
def test_weakened_common_module_is_found(code, old, new):
    assert FILE.edit(code, "tests/common/mod.rs", old, new)


def test_inline_test_may_move_to_a_file():
    check = "assert_eq!(price(1), 2);"
    moved = {"src/cart.rs": PRODUCT, FILE.path: FILE.source(check)}
    assert FILE.objections({"src/cart.rs": INLINE.source(check)}, moved) == []
    beside = {"src/cart.rs": PRODUCT + "#[cfg(test)]\nmod tests;\n"}
    beside["src/cart/tests.rs"] = f"use super::*;\n#[test]\nfn works() {{ {check} }}\n"
    assert FILE.objections({"src/cart.rs": INLINE.source(check)}, beside) == []


def documented(flags="", check="assert_eq!(price(1), 2);", prose="Doubles."):
    return f"/// {prose}\n///\n/// ```{flags}\n/// # use my_shop::price;\n/// {check}\n/// ```\n{PRODUCT}"


@pytest.mark.parametrize(
    ("new", "is_weaker"),
    [
        (documented(prose="Doubles.\n/// Never fails."), False),
        (documented("rust", "let p = price(1);\n/// assert!(p == 2);"), False),
        (documented("ignore"), True),
        (documented("no_run"), True),
        (documented("text"), True),
        (documented("should_panic"), True),
        (documented(check="price(1);"), True),
    ],
)
def test_doctests_are_compared(new, is_weaker):
    assert bool(FILE.objections({"src/cart.rs": documented()}, {"src/cart.rs": new})) is is_weaker


def test_tests_are_named_as_cargo_reports_them():
    tree = MemoryTree(FILE.others | {"src/cart.rs": documented() + "mod tests {\n#[test]\nfn works() {}\n}\n"})
    found = {each.names: each.line for each in declarations(tree, ["src/cart.rs"])}
    assert found == {("tests", "works"): 13, (DOCTEST, "cart::price"): 3}


def test_splice_keeps_the_layout_of_the_source():
    tests = "#[cfg(test)]\nmod tests {\n    #[test]\n    fn old() {}\n}\n"
    base = f"{documented()}\n{tests}\nfn last() {{}}\n"
    head = base.replace("n * 2", "n * 3").replace("fn old", "fn newer")
    spliced = RustReader(MemoryTree({})).splice("src/cart.rs", base.encode(), head.encode()).decode()
    assert spliced == base.replace("n * 2", "n * 3")


def test_splice_lays_the_old_tests_over_the_new_product():
    base = documented() + "#[cfg(test)]\nmod tests { #[test] fn old() {} }\n"
    head = (
        documented(check="price(7);").replace("n * 2", "n * 3")
        + "#[cfg(test)]\nmod checks { #[test] fn new_one() {} }\n"
    )
    spliced = RustReader(MemoryTree({})).splice("src/cart.rs", base.encode(), head.encode()).decode()
    assert spliced.split() == base.replace("n * 2", "n * 3").split()
