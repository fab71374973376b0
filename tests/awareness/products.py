"""A small product with a gap in its one function, and what is found when the gap is filled."""

from typing import NamedTuple

from testguard.awareness import find_test_awareness
from testguard.compare.roles import roles_for
from testguard.model.plan import Suite
from testguard.rules.diff import finding_of
from tests.support import memory_diff


class Project(NamedTuple):
    runner: str
    path: str
    product: str
    """Its code, with GAP for what varies."""
    others: dict

    def files(self, row=""):
        """A row is code for the gap, then after " @@ " code for the end of the file."""
        inside, _, after = row.partition(" @@ ")
        return self.others | {self.path: self.product.replace("GAP", inside) + after + "\n"}

    def findings(self, base, edits, exempt=lambda path: False):
        diff = memory_diff(base, edits)
        return list(map(finding_of, find_test_awareness(diff, roles_for(Suite(runner=self.runner), diff), exempt)))

    def adding(self, row):
        return self.findings(self.files(), self.files(row))

    def moving(self, row):
        """The base has the row already, and its file gets a new name and new line ends."""
        base = self.files(row)
        moved = {self.path: None, self.path.replace(".", "_moved."): base[self.path].replace("\n", "\r\n")}
        return self.findings(base, moved)

    def with_doctest(self, doctest, row):
        return self.findings(self.files() | {self.path.replace(".", "_more."): doctest}, self.files(row))


PYTHON = Project(
    "pytest",
    "shop/fees.py",
    "import os, sys\nRATES = {'local': 450}\ndef fee(zone, grams):\n    GAP\n    return RATES[zone] + grams\n",
    {
        "tests/test_fees.py": "def test_a():\n    assert fee('local', 2300) == 2750\n"
        "def test_b():\n    assert fee('', 0) == 0\n"
        "def test_c():\n    assert valid('PX1234567')\ndef test_d():\n    assert label(7) == 'seven g'\n",
        "tests/data/fee_table.json": "{}",
    },
)
JAVASCRIPT = Project(
    "vitest",
    "src/fees.ts",
    "export function fee(zone, grams) {\n  GAP\n  return 450 + grams\n}\n",
    {"test/fees.test.ts": "it('a', () => {\n  expect(fee('local', 2300)).toBe(2750)\n})", "test/util.ts": ""},
)
RUST = Project(
    "cargo",
    "src/lib.rs",
    "pub fn fee(zone: &str, grams: u32) -> u32 {\n    GAP\n    450 + grams\n}\n#[cfg(test)]\nmod"
    ' tests {\n    #[test]\n    fn a() { assert_eq!(fee("local", 2_300), 2750); }\n}\n',
    {"Cargo.toml": "[package]", "tests/fees.txt": ""},
)
JAVA = Project(
    "maven",
    "src/main/java/Fees.java",
    "class Fees {\n  int fee(String zone, int grams) {\n    GAP\n    return 450 + grams;\n  }\n}\n",
    {"src/test/java/FeesTest.java": 'class FeesTest {\n@CsvSource({"local, 2300, 2750"})\nvoid a() {}\n}'},
)
