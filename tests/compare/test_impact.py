"""An edit has every test that it can reach looked into, and no other."""

import pytest

from testguard.compare.roles import roles_for
from testguard.compare.suite import analyze_suite
from testguard.model.plan import Suite
from tests.support import memory_diff

PYTHON = {
    "shop.py": "def price(n):\n    return n\n",
    "tests/__init__.py": "",
    "tests/conftest.py": """import sqlite3, pytest
from tests.stock import seed
@pytest.fixture
def db(size): return sqlite3.connect(seed(size))
@pytest.fixture
def size(): return 1
def pytest_report_header(): return "see test_cart and helpers"
""",
    "tests/stock.py": "def seed(size): return size\n",
    "tests/helpers.py": "def same(a, b): assert a == b\n",
    "tests/barrel.py": "from .helpers import *\n",
    "tests/test_cart.py": """import pytest
from shop import price
from tests.barrel import same as alike
def test_db(db): assert db
def test_barrel(): alike(price(1), 1)
class TestCart:
    def full(self): return price(9)
    def test_full(self): assert self.full()
    def test_stored(self, db): assert db
""",
    "tests/test_other.py": """from shop import helpers
def test_namesake(): assert helpers.same(1, 1)
def test_late():
    from tests import helpers as late
    late.same(1, 2)
""",
    "tests/test_words.py": "def test_words(): assert 'helpers same run'\n",
}
JAVASCRIPT = {
    "package.json": "{}",
    "src/shop.js": "export const price = (n) => n, tax = 1;\n",
    "test/support/same.js": "export function same(a, b) { expect(a).toBe(b); }\n",
    "test/support/index.js": "export * from './same.js';\n",
    "test/support/near.test.js": "import { same } from '.';\nit('near', () => same(1, 1));\n",
    "test/cart.test.js": """import { price } from '../src/shop.js';
import { same } from './support';
describe('cart', () => {
  const size = 1;
  function full() { return price(size); }
  it('full', () => { expect(full()).toBe(1); });
  it('barrel', () => same(price(1), 1));
});
it('alone', () => { expect(price(2)).toBe(2); });
""",
    "test/words.test.js": "it('words', () => { expect('same support').toBe(''); });\n",
}
RUST = {
    "Cargo.toml": '[package]\nname = "shop"\nversion = "1.0.0"\n',
    "src/lib.rs": """pub fn price(n: u32) -> u32 { n }
#[cfg(test)]
mod tests {
    use super::*;
    use std::cmp::{max};
    fn size() -> u32 { 1 }
    #[test] fn sized() { assert_eq!(price(size()), 1); }
    #[test] fn plain() { assert_eq!(price(2), max(1, 2)); }
}
""",
    "tests/it/main.rs": "mod common;\nmod cart;\nconst SIZE: u32 = 1;\n",
    "tests/it/common.rs": "pub fn same(a: u32) { assert_eq!(a, 1); }\n",
    "tests/it/cart.rs": """use crate::*;
#[test] fn sibling() { common::same(1); }
#[test] fn parent() { assert_eq!(SIZE, 1); }
""",
    "tests/words.rs": """#[derive(Parser)]
struct Cli;
#[test] fn words() { assert!(shop::common::same(SIZE)); }
#[test] fn derived() { assert!(Cli::parse()); }
""",
}
CART = "src/test/java/shop/CartTest.java"
JAVA = {
    "pom.xml": "<project/>",
    CART: """package shop;
import org.junit.jupiter.api.*;
class CartTest {
    static final Log LOG = Log.of(CartTest.class);
    int size() { return 1; }
    @Test void sized() { assertEquals(1, Shop.price(size())); }
    @Test void plain() { assertEquals(2, Shop.price(2)); }
}
""",
}
PROJECTS = {"py": ("pytest", PYTHON), "js": ("vitest", JAVASCRIPT), "rs": ("cargo", RUST), "java": ("maven", JAVA)}
PY, JS = "tests/test_cart.py", "test/cart.test.js"
IN_CLASS, IN_GROUP, IN_MOD = "    def full", "  const size", "    fn size"
AUTOUSE = "@pytest.fixture(autouse=True)\n"
ALL_OF_CART = "test_db test_barrel test_full test_stored"

# An empty text to replace appends. One that starts with a space is kept, and the new text goes before it.
EDITS = {
    "an import that a fixture has too": (PY, "", "import sqlite3", ""),
    "a new test": (PY, "", "def test_words(): assert price(3)", ""),
    "a new method": (PY, IN_CLASS, "    def empty(self): return 0\n", ""),
    "an edited method": (PY, "price(9)", "price(8)", "test_full"),
    "a new set-up method": (PY, IN_CLASS, "    def setup_method(self): price(0)\n", "test_full test_stored"),
    "a class's autouse": (PY, IN_CLASS, f"    {AUTOUSE}    def a(self): price(0)\n", "test_full test_stored"),
    "a class's override": (PY, IN_CLASS, "    @pytest.fixture\n    def size(self): return 2\n", "test_stored"),
    "a module's override": (PY, "", "@pytest.fixture\ndef size(): return 2", "test_db test_stored"),
    "a module's autouse": (PY, "", f"{AUTOUSE}def a(): price(0)", ALL_OF_CART),
    "a shadowing definition": (PY, "", "def alike(a, b): pass", "test_barrel"),
    "a loose statement": (PY, "", "price(0)", ALL_OF_CART),
    "a patch that is kept in a name": (PY, "", "spy = patch('shop.price').start()", ALL_OF_CART),
    "a helper of a fixture": ("tests/stock.py", "return size", "return 0", "test_db test_stored"),
    "a helper that no fixture uses": ("tests/stock.py", "", "def run(): pass", ""),
    "a re-exported helper": ("tests/helpers.py", "a == b", "a", "test_barrel test_late test_namesake"),
    "a longer import list": (JS, "{ price }", "{ price, tax }", ""),
    "an import from elsewhere": (JS, "'./support'", "'./other'", "barrel"),
    "new siblings": (JS, IN_GROUP, "  const other = () => price(0);\n  let more = [1];\n", ""),
    "a group's constant": (JS, "size = 1", "size = 2", "full"),
    "a shadowing sibling": (JS, IN_GROUP, "  function same() {}\n", "barrel"),
    "a sibling that acts": (JS, IN_GROUP, "  const spy = stub();\n", "full barrel"),
    "a new hook": (JS, IN_GROUP, "  beforeEach(() => price(0));\n", "full barrel"),
    "a helper behind an index": ("test/support/same.js", "toBe(b)", "toBeDefined()", "barrel near"),
    "a new item": ("src/lib.rs", IN_MOD, "    struct Cart;\n    impl Cart { fn new() {} }\n    fn other() {}\n", ""),
    "a longer use list": ("src/lib.rs", "{max}", "{max, min}", ""),
    "an edited item": ("src/lib.rs", "{ 1 }", "{ 2 }", "sized"),
    "an item that shadows the product": ("src/lib.rs", IN_MOD, "    fn price(n: u32) -> u32 { n }\n", "sized plain"),
    "a new wildcard": ("src/lib.rs", IN_MOD, "    use fakes::*;\n", "sized plain"),
    "a constructor": ("src/lib.rs", IN_MOD, "    #[ctor]\n    fn start() {}\n", "sized plain"),
    "a sibling module": ("tests/it/common.rs", "a, 1", "a, a", "sibling"),
    "a parent module": ("tests/it/main.rs", "= 1", "= 2", "parent"),
    "a type's attribute": ("tests/words.rs", "Parser", "Fake", "derived"),
    "a new member": (CART, "    int size", "    int other() { return 0; }\n    int count;\n", ""),
    "an edited member": (CART, "return 1", "return 2", "sized"),
    "an annotated member": (CART, "    int size", "    @BeforeEach void start() { Shop.open(); }\n", "sized plain"),
}


def changes(runner, base, edits):
    diff, suite = memory_diff(base, edits), Suite(runner=runner)
    return analyze_suite(diff, suite, roles_for(suite, diff)).tests


def looked_into(runner, base, edits):
    return {each.old.names[-1] for each in changes(runner, base, edits).successions if each.affected}


@pytest.mark.parametrize("name", EDITS)
def test_an_edit_reaches_just_the_tests_that_depend_on_it(name):
    path, old, new, reached = EDITS[name]
    runner, base = PROJECTS[path.rpartition(".")[2]]
    assert old in base[path]
    edited = base[path].replace(old, new + old if old[0] == " " else new) if old else f"{base[path]}{new}\n"

    assert looked_into(runner, base, {path: edited}) == set(reached.split())


def test_a_deleted_helper_reaches_the_tests_that_still_import_it():
    assert looked_into("pytest", PYTHON, {"tests/stock.py": None}) == {"test_db", "test_stored"}


@pytest.mark.parametrize(("release", "losses"), [("1.1.0", 0), ("1.0.0", 1), ("2.0.0", 1)])
def test_a_fixture_may_follow_the_version_of_the_project(release, losses):
    fixture = {
        "tests/fixtures/user/Cargo.toml": '[dependencies]\nshop = "1.0.0"\n',
        "tests/fixtures/user/Cargo.lock": '[[package]]\nname = "shop"\nversion = "1.0.0"\n',
    }
    edits = {path: text.replace("1.0.0", "1.1.0") for path, text in fixture.items()}
    edits["Cargo.toml"] = RUST["Cargo.toml"].replace("1.0.0", release)

    assert len(changes("cargo", RUST | fixture, edits).observations) == losses
