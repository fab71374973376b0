"""Edits to the scripts of a suite that brings its own."""

from tests.ecosystems.harness_edits import rows, verdict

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
