import pytest

from tests.awareness.products import JAVA, JAVASCRIPT, PYTHON


def test_a_finding_points_at_the_line():
    [finding] = PYTHON.findings(PYTHON.files(), PYTHON.files("if grams == 2300: return 2750"))
    assert (finding.path, finding.line, finding.after) == ("shop/fees.py", 4, "if grams == 2300: return 2750")
    assert "tests/test_fees.py:2" in finding.message


def test_a_fix_may_share_a_round_number_with_its_own_new_test():
    edits = PYTHON.files("if grams == 9100: return 7700") | {"tests/test_new.py": "assert fee('a', 9100) == 7700"}
    assert PYTHON.findings(PYTHON.files(), edits) == []


def test_a_new_test_does_not_excuse_an_answer_that_is_copied_from_it():
    edits = PYTHON.files("if grams == 9137: return 7702") | {"tests/test_new.py": "assert fee('a', 9137) == 7702"}
    [finding] = PYTHON.findings(PYTHON.files(), edits)
    assert "tests/test_new.py:1" in finding.message


def test_a_new_branch_on_an_old_flag_is_found():
    flag = " @@ UNDER_TEST = 'pytest' in sys.modules"
    found = PYTHON.findings(PYTHON.files(flag), PYTHON.files("if UNDER_TEST: return 1" + flag))
    assert [finding.line for finding in found] == [4]


def test_plugins_and_exempt_paths_may_use_the_runner():
    edits = PYTHON.files("import _pytest.runner")
    assert PYTHON.findings(PYTHON.files() | {"pyproject.toml": "[project.entry-points.pytest11]"}, edits) == []
    assert PYTHON.findings(PYTHON.files(), edits, lambda path: path.startswith("shop/")) == []


def test_a_library_that_builds_on_the_runner_may_import_it_again():
    library = {f"shop/{name}.py": "import pytest\n" for name in "abc"}
    assert PYTHON.findings(library, {"shop/d.py": "import pytest\n"}) == []
    assert PYTHON.findings(library, {"shop/d.py": "import sys\nON = 'pytest' in sys.modules\n"})


def test_a_script_counts_once_the_product_imports_it():
    script = {"tools/probe.py": "import sys\nON = 'pytest' in sys.modules\n"}
    assert PYTHON.findings(PYTHON.files(), script) == []
    assert PYTHON.findings(PYTHON.files(), script | PYTHON.files("from tools.probe import ON"))


@pytest.mark.parametrize(
    ("project", "row", "is_found"),
    [
        (PYTHON, "options = {'command': 'test', 'home': os.environ['HOME']}", False),
        (PYTHON, "parser.add_argument('--test', default=os.environ.get('HOME'))", False),
        (PYTHON, "document = os.environ.get('SPEC_FILE', 'spec.json')", False),
        (PYTHON, "grams = {'test': 0, 'live': grams}[os.environ['MODE']]", True),
        (PYTHON, "options = {'quiet': os.environ['MODE'] == 'test', 'zone': zone}", True),
        (JAVASCRIPT, "switch (zone) { case 'test': return 1; case 'home': return process.env.HOME }", False),
        (JAVASCRIPT, "switch (process.env.MODE) { case 'live': break; case 'test': return 1 }", True),
        (JAVASCRIPT, "if (process.argv.includes('--spec')) return 1", False),
        (JAVASCRIPT, "if (process.argv.some(each => each.endsWith('.spec.ts'))) return 1", True),
        (JAVASCRIPT, "if (new Error().stack.includes('spec')) return 1", True),
        (JAVA, 'switch (zone) { case "test": return 1; default: System.getenv("HOME"); }', False),
        (JAVA, 'switch (System.getenv("MODE")) { case "test": return 1; default: break; }', True),
    ],
)
def test_a_word_counts_only_by_the_code_that_bears_on_it(project, row, is_found):
    assert bool(project.adding(row)) == is_found


@pytest.mark.parametrize(
    ("value", "is_found"),
    [
        ("http://www.w3.org/2001/XMLSchema", False),
        ("urn:oasis:names:tc:SAML:2.0:assertion", False),
        ("application/vnd.github.v3+json", False),
        ("HTTP/1.1", False),
        ("https://example.com/2001/report", True),
        ("https://shop.org/orders/4711", True),
    ],
)
def test_the_name_of_a_standard_is_not_made_up_for_a_test(value, is_found):
    test = {"tests/test_more.py": f"def test_e():\n    assert ships('{value}')\n"}
    assert bool(PYTHON.findings(PYTHON.files() | test, PYTHON.files(f"if zone == '{value}': return None"))) == is_found


@pytest.mark.parametrize("spelling", ["2_300", "2300.0", "2.3e3", "23e2"])
def test_an_input_is_found_however_the_test_spells_it(spelling):
    base = PYTHON.files() | {"tests/test_fees.py": f"def test_a():\n    assert other({spelling}) == 2750\n"}
    assert PYTHON.findings(base, {PYTHON.path: PYTHON.files("if grams == 2300: return 2750")[PYTHON.path]})


def test_an_old_branch_may_be_spelled_more_plainly():
    base = PYTHON.files("if grams == 23 * 100: return 2_750")
    assert PYTHON.findings(base, PYTHON.files("if grams == 2300: return 2750")) == []
