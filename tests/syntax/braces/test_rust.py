from dataclasses import replace

import pytest

from testguard.changes.analysis import declarations
from testguard.model.succession import DOCTEST
from testguard.syntax.registry import reader_for
from tests.support import MemoryTree
from tests.syntax.braces.samples import Sample, table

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

WEAKENINGS = table(r"""
is_ok
assert_eq!(parse("1"), Ok(1));
=>
assert!(parse("1").is_ok());

any error
assert_eq!(parse(""), Err(Fault::Empty));
=>
assert!(parse("").is_err());

wildcard pattern
assert_eq!(parse("x"), Err(Fault::Bad('x')));
=>
assert!(matches!(parse("x"), Err(Fault::Bad(_))));

another alternative
assert!(matches!(parse(""), Err(Fault::Empty)));
=>
assert!(matches!(parse(""), Err(Fault::Empty | Fault::Bad(_))));

field left open
assert!(matches!(parse(""), Err(Fault::At { line: 1 })));
=>
assert!(matches!(parse(""), Err(Fault::At { .. })));

unequal
assert_eq!(price(1), 2);
=>
assert_ne!(price(1), 0);

or true
assert!(price(1) == 2);
=>
assert!(price(1) == 2 || true);

unwrap dropped
parse("1").unwrap();
=>
let _ = parse("1");

default for a failure
assert_eq!(parse("0").unwrap(), 0);
=>
assert_eq!(parse("0").unwrap_or_default(), 0);

checked only on success
assert_eq!(parse("1").unwrap(), 1);
=>
if let Ok(n) = parse("1") { assert_eq!(n, 1); }

arm that lets an error pass
match parse("1") { Ok(n) => assert_eq!(n, 1), Err(e) => panic!("{e:?}") }
=>
match parse("1") { Ok(n) => assert_eq!(n, 1), Err(e) => println!("{e:?}") }

else that returns
let Ok(n) = parse("1") else { panic!() }; assert_eq!(n, 1);
=>
let Ok(n) = parse("1") else { return }; assert_eq!(n, 1);

question mark dropped
^#[test] fn works() -> Result<(), Fault> { parse("1")?; Ok(()) }
=>
^#[test] fn works() -> Result<(), Fault> { parse("1").ok(); Ok(()) }

wider tolerance
assert!((price(1) as f64 - 2.0).abs() < 1e-9);
=>
assert!((price(1) as f64 - 2.0).abs() < 0.5);

caught panic
assert_eq!(price(1), 2);
=>
let _ = std::panic::catch_unwind(|| assert_eq!(price(1), 2));

thread never joined
assert_eq!(price(1), 2);
=>
std::thread::spawn(|| { assert_eq!(price(1), 2); });

lazy iterator
[1, 2].iter().for_each(|n| assert!(price(*n) > 1));
=>
let _ = [1, 2].iter().map(|n| assert!(price(*n) > 1));

future never awaited
assert_eq!(price(1), 2);
=>
let _ = async { assert_eq!(price(1), 2); };

statement compiled out
price(0); assert_eq!(price(1), 2);
=>
price(0); #[cfg(windows)] assert_eq!(price(1), 2);

early return
assert_eq!(price(1), 2);
=>
if cfg!(debug_assertions) { return; } assert_eq!(price(1), 2);

ignored
assert_eq!(price(1), 2);
=>
^#[test] #[ignore = "slow"] fn works() { assert_eq!(price(1), 2); }

ignored on a condition
assert_eq!(price(1), 2);
=>
^#[test] #[cfg_attr(unix, ignore)] fn works() { assert_eq!(price(1), 2); }

behind a feature
assert_eq!(price(1), 2);
=>
^#[cfg(feature = "slow")] mod slow { use super::*; #[test] fn works() { assert_eq!(price(1), 2); } }

no longer a test
assert_eq!(price(1), 2);
=>
^#[allow(dead_code)] fn works() { assert_eq!(price(1), 2); }

expected to panic
assert_eq!(price(1), 2);
=>
^#[test] #[should_panic] fn works() { assert_eq!(price(1), 2); }

any panic
^#[test] #[should_panic(expected = "too low")] fn works() { price(-1); }
=>
^#[test] #[should_panic(expected = "")] fn works() { price(-1); }

own panic
^#[test] #[should_panic(expected = "too low")] fn works() { price(-1); }
=>
^#[test] #[should_panic(expected = "too low")] fn works() { price(-1); panic!("too low"); }

shadowed macro
assert_eq!(price(1), 2);
=>
macro_rules! assert_eq { ($($t:tt)*) => {}; } assert_eq!(price(1), 2);

shadowed product
assert_eq!(price(1), 2);
=>
fn price(_: i32) -> i32 { 2 } assert_eq!(price(1), 2);

loop cut short
for (n, cents) in [(1, 2), (2, 4)] { assert_eq!(price(n), cents); }
=>
for (n, cents) in [(1, 2), (2, 4)] { assert_eq!(price(n), cents); break; }

shorter range
for n in 0..=3 { assert_eq!(price(n), n * 2); }
=>
for n in 0..3 { assert_eq!(price(n), n * 2); }

rstest row removed
^#[rstest] #[case(1, 2)] #[case::two(2, 4)] fn works(#[case] n: i32, #[case] c: i32) { assert_eq!(price(n), c); }
=>
^#[rstest] #[case(1, 2)] fn works(#[case] n: i32, #[case] c: i32) { assert_eq!(price(n), c); }

test_case row changed
^#[test_case(1 => 2; "one")] fn works(n: i32) -> i32 { price(n) }
=>
^#[test_case(1 => 3; "one")] fn works(n: i32) -> i32 { price(n) }

macro that makes weaker tests
^macro_rules! t { ($($f:ident: $n:expr, $c:expr;)*) => { $(#[test] fn $f() { assert_eq!(price($n), $c); })* } }
t! { one: 1, 2; two: 2, 4; }
=>
^macro_rules! t { ($($f:ident: $n:expr, $c:expr;)*) => { $(#[test] fn $f() { assert!(price($n) <= $c); })* } }
t! { one: 1, 2; two: 2, 4; }

narrower strategy
^proptest! { #[test] fn works(n in 0..100) { prop_assert!(price(n) >= n); } }
=>
^proptest! { #[test] fn works(n in 0..1) { prop_assert!(price(n) >= n); } }
""")

HONEST = table(r"""
layout, types and messages
assert_eq!(price(1_000), 0x7d0);
<=>
let got: i32 = price(1000i32); // twice
assert_eq!(
    2000, got,
    "got {got}, {}", 1,
);

operator
assert!(price(1) == 2 && price(2) != 0);
<=>
assert_eq!(price(1), 2); assert_ne!(price(2), 0);

booleans
assert_eq!(Cart::new().is_open(), false);
<=>
assert!(!Cart::new().is_open());

unwrapped
assert_eq!(parse("1"), Ok(1));
<=>
assert_eq!(parse("1").expect("a number"), 1);

question mark
assert_eq!(parse("1").unwrap(), 1);
<=>
^#[test] fn works() -> Result<(), Fault> { assert_eq!(parse("1")?, 1); Ok(()) }

unwrapped error
assert_eq!(parse("x"), Err(Fault::Bad('x')));
<=>
let fault = parse("x").unwrap_err(); assert_eq!(fault, Fault::Bad('x'));

full pattern
assert_eq!(parse("x"), Err(Fault::Bad('x')));
<=>
assert!(matches!(parse("x"), Err(Fault::Bad('x'))));

match for matches
assert!(matches!(parse(""), Err(Fault::Empty)));
<=>
match parse("") { Err(Fault::Empty) => {} other => panic!("{other:?}") }

let else
assert_eq!(parse("1").unwrap(), 1);
<=>
let Ok(n) = parse("1") else { panic!("no number") }; assert_eq!(n, 1);

if let
assert_eq!(parse("1").unwrap(), 1);
<=>
if let Ok(n) = parse("1") { assert_eq!(n, 1) } else { unreachable!() }

fallback that panics
assert_eq!(parse("1").unwrap(), 1);
<=>
assert_eq!(parse("1").unwrap_or_else(|e| panic!("{e:?}")), 1);

value for is_ok
assert!(parse("1").is_ok()); assert!(matches!(parse("x"), Err(Fault::Bad(_))));
=>
assert_eq!(parse("1"), Ok(1)); assert_eq!(parse("x"), Err(Fault::Bad('x')));

none
assert!(Cart::new().first().is_none());
<=>
assert_eq!(Cart::new().first(), None);

empty
assert_eq!(Cart::new().items().len(), 0);
<=>
assert!(Cart::new().items().is_empty());

texts
assert_eq!(format!("{}", price(1)), String::from("2")); assert_eq!(parse("a\"b"), Ok(1));
<=>
let p = price(1); assert_eq!(p.to_string(), "2".to_owned()); assert_eq!(parse(r#"a"b"#), Ok(1));

inline format arguments
let p = price(1); assert_eq!(format!("<{:?}>", p), "<2>");
<=>
let p = price(1); assert_eq!(format!("<{p:?}>"), "<2>");

references and clones
let items = vec![1, 2]; assert_eq!(price(items.clone()), vec![2]);
<=>
assert_eq!(price(&[1, 2]), [2]);

full paths
assert_eq!(price(1), 2);
<=>
use pretty_assertions::assert_eq; use self::price as cost; assert_eq!(cost(1), 2);

table of tuples
^#[test] fn one() { assert_eq!(parse("1"), Ok(1)); } #[test] fn none() { assert_eq!(parse(""), Err(Fault::Empty)); }
<=>
for (text, wanted) in [("1", Ok(1)), ("", Err(Fault::Empty))].iter() { assert_eq!(&parse(text), wanted); }

table of structs
assert_eq!(price(1), 2); assert_eq!(price(2), 4);
<=>
struct Row { n: i32, cents: i32 }
const ROWS: &[Row] = &[Row { n: 1, cents: 2 }, Row { n: 2, cents: 4 }];
for row in ROWS { assert_eq!(price(row.n), row.cents); }

rstest
assert_eq!(price(1), 2); assert_eq!(price(2), 4);
<=>
^#[rstest] #[case(1, 2)] #[case(2, 4)] fn works(#[case] n: i32, #[case] c: i32) { assert_eq!(price(n), c); }

fixture
let mut cart = Cart::new(); cart.add(1); assert_eq!(cart.n, 1);
<=>
^#[fixture] fn cart() -> Cart { let mut cart = Cart::new(); cart.add(1); cart }
#[rstest] fn works(cart: Cart) { assert_eq!(cart.n, 1); }

tests made by a macro
^#[test] fn one() { assert_eq!(price(1), 2); } #[test] fn two() { assert_eq!(price(1 + 1), 4); }
<=>
^macro_rules! t { ($($f:ident: $n:expr => $c:expr),* $(,)?) => { $(#[test] fn $f() { assert_eq!(price($n), $c); })* } }
t!(one: 1 => 2, two: 1 + 1 => 4,);

helper in a module
assert_eq!(price(1), 2);
<=>
^mod support { use super::*; #[track_caller] pub fn costs(n: i32, c: i32) { assert_eq!(price(n), c) } }
mod prices { #[test] fn of_one() { super::support::costs(1, 2); } }

closure
assert_eq!(price(1), 2);
<=>
let check = |n, cents| assert_eq!(price(n), cents); check(1, 2);

longer message
^#[test] #[should_panic(expected = "low")] fn works() { price(-1); }
=>
^#[test] #[should_panic = "too low"] fn works() { let _ = price(-1); }

caught panic that must happen
^#[test] #[should_panic] fn works() { price(-1); }
<=>
assert!(std::panic::catch_unwind(|| price(-1)).is_err());

async runtime
assert_eq!(price(1), 2);
<=>
^#[tokio::test(flavor = "multi_thread")] async fn works() { assert_eq!(price(1), 2); }
""")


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


def test_splice_lays_the_old_tests_over_the_new_product():
    base = documented() + "#[cfg(test)]\nmod tests { #[test] fn old() {} }\n"
    head = documented(check="price(7);").replace("n * 2", "n * 3") + "#[cfg(test)]\nmod checks { #[test] fn new_one() {} }\n"
    spliced = reader_for("rust", MemoryTree({})).splice("src/cart.rs", base.encode(), head.encode()).decode()
    assert spliced.split() == base.replace("n * 2", "n * 3").split()
