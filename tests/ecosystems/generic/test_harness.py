"""Edits to the scripts of a suite that brings its own."""

import pytest

from testguard.compare.roles import roles_for
from testguard.model.plan import Suite
from tests.ecosystems.harness_edits import rows, verdict
from tests.support import memory_diff

SCRIPTS = {
    "Makefile": "check:\n\tsh go.sh\ndocs:\n\tsite\n",
    "go.sh": "set -e\nprove t\npython report.py\n",
    "report.py": "write('a')\n",
}


@rows(
    "edit",
    harmless=[
        {"Makefile": SCRIPTS["Makefile"].replace("site", "site --all")},
        {"go.sh": "# Runs all.\r\nset -e\r\necho start\r\nprove t\r\npython report.py\r\n"},
        {"report.py": '"""Writes the report."""\nwrite("a")\n'},
    ],
    flagged=[
        {"Makefile": SCRIPTS["Makefile"].replace("sh go", "-sh go")},
        {"Makefile": ".IGNORE:\n" + SCRIPTS["Makefile"]},
        {"go.sh": SCRIPTS["go.sh"].replace("set -e\n", "")},
        {"go.sh": SCRIPTS["go.sh"] + "echo '<testsuite/>' > out.xml\n"},
        {"report.py": "write('b')\n"},
        {".rspec": "--tag fast"},
    ],
)
def test_the_scripts_of_a_junit_suite(edit, expected):
    assert verdict("junit", SCRIPTS, edit, command=["make", "check"]) == expected


MODULE = {"go.mod": "module m\n", "vendor/modules.txt": "", "a_test.go": 'package m\nimport "testing"\n'}
MAIN = 'package m\nimport ("os"; "testing")\nfunc TestMain(m *testing.M) { BODY }\n'


@pytest.mark.parametrize(
    ("path", "role"),
    [
        ("vendor/a.invalid/lib/lib.go", "harness"),
        ("runner_test.go", "test"),
        ("run_test.go", "test"),
        ("runtime_spec.rb", "test"),
        ("total.golden", "test"),
        ("run_test.sh", "product"),
        ("run.go", "product"),
    ],
)
def test_roles_in_a_go_module(path, role):
    diff = memory_diff(MODULE | {path: "package m\n"}, {path: "package n\n"})
    assert roles_for(Suite(runner="junit"), diff)(path) == role


@rows("body", harmless=["os.Exit(m.Run())"], flagged=["m.Run(); os.Exit(0)"])
def test_a_go_test_main(body, expected):
    assert verdict("junit", MODULE, {"main_test.go": MAIN.replace("BODY", body)}, command=["true"]) == expected
