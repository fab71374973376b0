import pytest

from testguard.compare.renames import find_renames
from testguard.model.source import Role
from tests.support import memory_diff


def renames(path, source):
    diff = memory_diff({path: source.replace("NAME", "Before")}, {path: source.replace("NAME", "After")})
    return find_renames(diff, lambda _: Role.PRODUCT).names


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("a.py", "class NAME(Exception): ..."),
        ("a.py", "NAME = 1"),
        ("a.py", "def f(self):\n    self.NAME = 1"),
        ("a.py", "def f(NAME: int = 1): ..."),
        ("a.ts", "export const NAME = () => 1"),
        ("a.ts", "export const f = () => ({ NAME: 1 })"),
        ("a.ts", "export enum Kind { NAME }"),
        ("a.js", "exports.NAME = 1"),
        ("a.rs", "pub enum Kind { NAME }"),
        ("a.rs", "pub struct A { pub NAME: u8 }"),
        ("A.java", "class A { int NAME() { return 1; } }"),
        ("A.java", "enum A { NAME }"),
    ],
)
def test_what_the_product_declares_can_be_renamed(path, source):
    assert renames(path, source) == {"Before": "After"}


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("a.py", "def f():\n    raise NAME()"),
        ("a.py", "from errors import NAME\ndef f():\n    raise NAME"),
        ("a.py", "def f(text):\n    result = text.NAME"),
        ("a.ts", "import { NAME } from './errors'\nexport function f() { throw new NAME() }"),
        ("a.rs", "pub fn f() -> Error { Error::new(ErrorKind::NAME) }"),
        ("A.java", "class A { void f() { throw new NAME(); } }"),
        ("A.java", "class A { NAME f() { return a.NAME(); } }"),
    ],
)
def test_using_something_else_is_no_rename(path, source):
    assert renames(path, source) == {}
