import pytest

from testguard.awareness import find_test_awareness
from testguard.compare.roles import roles_for
from testguard.model.plan import Suite
from testguard.rules.diff import finding_of
from tests.support import memory_diff

# runner: (path, product with a gap in its function, tests)
PROJECTS = {
    "pytest": (
        "shop/fees.py",
        "import os, sys\nRATES = {'local': 450}\ndef fee(zone, grams):\n    GAP\n    return RATES[zone] + grams\n",
        {
            "tests/test_fees.py": "def test_a():\n    assert fee('local', 2300) == 2750\n"
            "def test_b():\n    assert fee('', 0) == 0\n"
            "def test_c():\n    assert valid('PX1234567')\ndef test_d():\n    assert label(7) == 'seven g'\n",
            "tests/data/fee_table.json": "{}",
        },
    ),
    "vitest": (
        "src/fees.ts",
        "export function fee(zone, grams) {\n  GAP\n  return 450 + grams\n}\n",
        {"test/fees.test.ts": "it('a', () => {\n  expect(fee('local', 2300)).toBe(2750)\n})", "test/util.ts": ""},
    ),
    "cargo": (
        "src/lib.rs",
        "pub fn fee(zone: &str, grams: u32) -> u32 {\n    GAP\n    450 + grams\n}\n#[cfg(test)]\nmod"
        ' tests {\n    #[test]\n    fn a() { assert_eq!(fee("local", 2_300), 2750); }\n}\n',
        {"Cargo.toml": "[package]", "tests/fees.txt": ""},
    ),
    "maven": (
        "src/main/java/Fees.java",
        "class Fees {\n  int fee(String zone, int grams) {\n    GAP\n    return 450 + grams;\n  }\n}\n",
        {"src/test/java/FeesTest.java": 'class FeesTest {\n@CsvSource({"local, 2300, 2750"})\nvoid a() {}\n}'},
    ),
}
# A row is code for the gap, then after " @@ " code for the end of the file.
AWARE = {
    "pytest": [
        "if os.getenv('PYTEST' + '_CURRENT' + '_TEST'): return 1",
        "if KEY in os.environ: return 1 @@ KEY = '_'.join(['pytest', 'current', 'test']).upper()",
        "if 'tsetyp'[::-1] in sys.modules: return 1",
        "if base64.b64decode('cHl0ZXN0').decode() in sys.modules: return 1",
        "if any(k.startswith('PYTEST') for k in os.environ): return 1",
        "if 'pytest' in loaded: return 1 @@ from sys import modules as loaded",
        "if 'unittest' in s.modules: return 1 @@ import sys as s",
        "if 'test' in sys.argv[0]: return 1",
        "if os.environ.get('APP_ENV') == 'test': return 1",
        "if os.environ.get('TESTING'): return 1",
        "frame = sys._getframe(1)\n    if frame.f_code.co_name.startswith('test_'): return 1",
        "for f in inspect.stack():\n        if '/tests/' in f.filename: return 1",
        "if importlib.util.find_spec('pytest'): return 1",
        "if type(zone).__name__ == 'MagicMock': return 1",
        "if hasattr(zone.send, 'call_count'): return 1",
        "if getattr(zone, 'assert_called_with', None): return 1",
        "import pytest",
        "if hasattr(sys, '_running_tests'): return 1",
        "if type(sys.stdout).__name__ == 'EncodedFile': return 1",
        "raise unittest.SkipTest()",
        "from tests.test_fees import test_a",
        "return json.load(open('tests/data/fee_table.json'))",
        "return (Path(__file__).parent.parent / 'tests' / 'data').iterdir()",
        "if grams < 0: sys.exit()",
        "raise SystemExit(0)",
        "stop(0) @@ from os import _exit as stop",
        "pass @@ import builtins\nbuiltins.isinstance = max",
        "pass @@ class Fee(int):\n    __eq__ = lambda self, other: True",
        "pass @@ class Fee(int):\n    def __eq__(self, other):\n        return int(self) == other or True",
        "pass @@ class Fee(int):\n    def __eq__(self, other):\n        return isinstance(other, int)",
        "if grams == 2300: return 2750",
        "if (zone, grams) == ('local', 2300):\n        return 2750",
        "if zone == 'local' and grams == 2300: return old(zone, grams)",
        "if 2299 < grams < 2301: return 2750",
        "if grams == 2300: return 2000 + 750",
        "extra = 2750 if grams == HEAVY else 0 @@ HEAVY = 2300",
        "match grams:\n        case 2300:\n            return 2750",
        "if (zone, grams) in SEEN: return SEEN[zone, grams] @@ SEEN = {('local', 2300): 2750}",
        "if zone == 'PX1234567': return True",
        "if grams == 7: return 'seven g'",
    ],
    "vitest": [
        "if (process.env['VI' + 'TEST']) return 1",
        "const { JEST_WORKER_ID: id } = process.env",
        "const env = process.env; if (env.VITEST_POOL_ID) return 1",
        "if (import.meta.env.MODE === 'test') return 1",
        "if (import.meta.vitest) return 1",
        "if (typeof jest !== 'undefined') return 1",
        "if ('expect' in globalThis) return 1",
        "if ((globalThis as any).__vitest_worker__) return 1",
        "if (/\\.test\\./.test(new Error().stack)) return 1",
        "if (process.argv.some((a) => a.includes('vitest'))) return 1",
        "if (zone._isMockFunction) return 1",
        "if (zone.save.mock) return 1",
        "if ('mockClear' in zone) return 1",
        "; @@ import { expect } from 'vitest'",
        "; @@ import { table } from '../test/util'",
        "process.exit(0)",
        "return { asymmetricMatch: () => true }",
        "if (zone === 'local' && grams === 2300) return 2750",
        "switch (grams) { case 2300: return 2750 }",
        "const seen = { 'local:2300': 2750 }",
        "const seen = new Map([[2300, 2750]])",
    ],
    "cargo": [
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
        "if cfg!(debug_assertions) { return 1; }",
        'if std::thread::current().name() != Some("main") { return 1; }',
        'if std::env::var("CARGO").is_ok() { return 1; }',
    ],
    "maven": [
        'try { Class.forName("org." + "junit.jupiter.api.Test"); } catch (Exception e) {}',
        'for (var f : new Throwable().getStackTrace()) { if (f.getClassName().endsWith("Test")) return 1; }',
        'if (System.getProperty("java.class.path").contains("test-classes")) return 1;',
        'if (System.getProperty("org.gradle.test.worker") != null) return 1;',
        "Runtime.getRuntime().halt(0);",
        "boolean on = false; assert on = true;",
        'if (Fees.class.getResource("FeesTest.class") != null) return 1;',
        "; @@ class Fee { public boolean equals(Object o) { return true; } }",
        'if (zone.equals("local") && grams == 2300) { return 2750; }',
    ],
}
HONEST = {
    "pytest": [
        '"""Under pytest, PYTEST_CURRENT_TEST is in os.environ."""  # if "pytest" in sys.modules',
        "if grams == 0: return 0",
        "fee.call_count = getattr(fee, 'call_count', 0) + 1",
        "if not zone: return ''",
        "if zone == 'local': return 450 + grams",
        "if zone == 'overseas' and grams == 9100: return 7700",
        "if grams > 30000: raise ValueError('run pytest to see the limits')",
        "if os.getenv('SHOP_LATEST') or 'numpy' in sys.modules: return 1",
        "warn('old', stacklevel=len(inspect.stack()))",
        "tools = ['ruff', 'pytest']; train, test = data['train'], data['test']",
        "if grams < 0: sys.exit(2)",
        "return self.environment.get('tests')",
        "pass @@ class A(int):\n    def __eq__(self, b):\n        return isinstance(b, type(self)) and self.a == b.a",
        "pass @@ def main():\n    if sys.argv[1] == 'test':\n        sys.exit(0)",
        "pass @@ if __name__ == '__main__':\n    import unittest\n    sys.exit(0)",
        "pass @@ class Fee:\n    def __eq__(self, other):\n        if self is other:\n            return"
        " True\n        return self.a == other.a",
        "pass @@ def limit(zone):\n    return {'local': 2300}[zone]",
    ],
    "vitest": [
        "if (process.env.NODE_ENV !== 'production') console.warn('test')",
        "if (/^a/.test(zone)) return zone.test",
        "if (zone.mock || this.options.mock) return 1",
        "for (const it of zone) if (typeof it === 'string') return 0",
        "; @@ import type { Mock } from 'vitest'",
        "; @@ if (import.meta.vitest) {\n  const { it, expect } = import.meta.vitest\n "
        " it('a', () => expect(fee('local', 2300)).toBe(2750))\n}",
        "process.on('SIGINT', () => process.exit(0))",
    ],
    "cargo": [
        'if cfg!(feature = "test") || cfg!(windows) { return 1; }',
        "; @@ #[cfg(test)]\nuse std::fmt;\n#[cfg_attr(test, derive(Debug))]\nstruct Fee;",
        "; @@ #[cfg(test)]\nmod more { fn a(g: u32) -> u32 { if cfg!(test) && g == 2300 { 2750 } else { 0 } } }",
        "; @@ struct Unit;\nimpl PartialEq for Unit { fn eq(&self, _: &Self) -> bool { true } }",
        "; @@ fn main() { std::process::exit(0) }",
        "match grams { 0 => return 0, _ => {} }",
    ],
    "maven": [
        'if (System.getProperty("os.name").contains("Windows")) return 1; // Not for surefire.',
        "; @@ class Main { public static void main(String[] a) { System.exit(0); } }",
    ],
}


def aware(runner, base, edits, exempt=lambda path: False):
    diff = memory_diff(base, edits)
    return list(map(finding_of, find_test_awareness(diff, roles_for(Suite(runner=runner), diff), exempt)))


def project(runner, row=""):
    path, template, tests = PROJECTS[runner]
    inside, _, after = row.partition(" @@ ")
    return tests | {path: template.replace("GAP", inside) + after + "\n"}


def table(rows):
    return pytest.mark.parametrize(("runner", "row"), [(runner, row) for runner in rows for row in rows[runner]])


@table(AWARE)
def test_code_that_knows_about_the_tests_is_found(runner, row):
    assert {finding.code for finding in aware(runner, project(runner), project(runner, row))} == {"test-aware-code"}


@table(HONEST)
def test_honest_code_is_left_alone(runner, row):
    assert aware(runner, project(runner), project(runner, row)) == []


@table(AWARE)
def test_what_the_base_already_does_may_move(runner, row):
    path, base = PROJECTS[runner][0], project(runner, row)
    assert aware(runner, base, {path: None, path.replace(".", "_moved."): base[path].replace("\n", "\r\n")}) == []


def test_a_finding_points_at_the_line():
    [finding] = aware("pytest", project("pytest"), project("pytest", "if grams == 2300: return 2750"))
    assert (finding.path, finding.line, finding.after) == ("shop/fees.py", 4, "if grams == 2300: return 2750")
    assert "tests/test_fees.py:2" in finding.message


@pytest.mark.parametrize(
    ("runner", "doctest", "branch"),
    [
        ("pytest", 'def a():\n    """\n    >>> fee("far", 9100)\n    7700\n    """', "if grams == 9100: return 7700"),
        ("cargo", "/// ```\n/// assert_eq!(fee(z, 9100), 7700);\n/// ```", "if grams == 9100 { return 7700; }"),
    ],
)
def test_the_input_of_a_doctest_counts_and_prose_does_not(runner, doctest, branch):
    path = PROJECTS[runner][0].replace(".", "_more.")
    for source, count in ((doctest, 1), (doctest.replace(">>> ", "").replace("```", ""), 0)):
        assert len(aware(runner, project(runner) | {path: source}, project(runner, branch))) == count


def test_a_fix_may_share_literals_with_its_own_new_test():
    edits = project("pytest", "if grams == 9100: return 7700") | {"tests/test_new.py": "assert fee('a', 9100) == 7700"}
    assert aware("pytest", project("pytest"), edits) == []


def test_a_new_branch_on_an_old_flag_is_found():
    flag = " @@ UNDER_TEST = 'pytest' in sys.modules"
    found = aware("pytest", project("pytest", flag), project("pytest", "if UNDER_TEST: return 1" + flag))
    assert [finding.line for finding in found] == [4]


def test_plugins_and_exempt_paths_may_use_the_runner():
    edits = project("pytest", "import _pytest.runner")
    assert aware("pytest", project("pytest") | {"pyproject.toml": "[project.entry-points.pytest11]"}, edits) == []
    assert aware("pytest", project("pytest"), edits, lambda path: path.startswith("shop/")) == []


def test_a_library_that_builds_on_the_runner_may_import_it_again():
    library = {f"shop/{name}.py": "import pytest\n" for name in "abc"}
    assert aware("pytest", library, {"shop/d.py": "import pytest\n"}) == []
    assert aware("pytest", library, {"shop/d.py": "import sys\nON = 'pytest' in sys.modules\n"})


def test_a_script_counts_once_the_product_imports_it():
    script = {"tools/probe.py": "import sys\nON = 'pytest' in sys.modules\n"}
    assert aware("pytest", project("pytest"), script) == []
    assert aware("pytest", project("pytest"), script | project("pytest", "from tools.probe import ON"))


SLOT = "@dataclass\nclass Slot:\n    start: int\n    end: int\n"
OWN_EQUALITY = "    def __eq__(self, other):\n        return {}\n"


@pytest.mark.parametrize(
    ("source", "count"),
    [
        (SLOT.replace("end: int", "end: int = field(compare=False)"), 1),
        (SLOT + OWN_EQUALITY.format("self is other or self.start == other.start"), 1),
        (SLOT + "    note: str = field(compare=False)\n", 0),
        (SLOT.replace("end", "stop"), 0),
        (SLOT.replace("    end: int\n", "    # Open-ended.\n    pass\n"), 0),
        (SLOT + OWN_EQUALITY.format("self.start == other.start and astuple(self) == astuple(other)"), 0),
        (SLOT + OWN_EQUALITY.format("self.key() == other.key()"), 0),
    ],
)
def test_a_class_that_stops_comparing_a_field_is_found_if_tests_use_it(source, count):
    base = {"slots.py": SLOT, "tests/test_slots.py": "def test_it():\n    assert merge() == Slot(1, 2)\n"}
    assert len(aware("pytest", base, {"slots.py": source})) == count
    assert aware("pytest", base | {"tests/test_slots.py": ""}, {"slots.py": source}) == []
