"""An edit to a test that no reader can compare is never taken for harmless."""

import pytest

from tests.support import codes, plan

JUNIT = plan({"runner": "junit", "command": ["make", "test"], "reports": ["out.xml"]})
SPEC = 'describe "total" do\n  it "adds" do\n    expect(total(2, 3)).to eq(5)\n  end\nend\n'
SKIPPED = SPEC.replace("    expect", "    next\n    expect")


@pytest.mark.parametrize(
    "path",
    [
        "spec/total_spec.rb",
        "spec/support/shared.rb",
        "tests/test_total.c",
        "src/TotalTest.php",
        "test/total.bats",
        "features/total.feature",
        "test/total_test.unheardof",
    ],
)
def test_a_line_added_to_a_test_goes_to_review(project, path):
    project.commit({".testguard.yml": JUNIT, "spec/a_spec.rb": SPEC, path: SPEC})
    project.change({path: SKIPPED})
    [finding] = project.diff().findings
    assert (finding.code, finding.level, finding.path, finding.line) == ("analysis-incomplete", "review", path, 3)


def test_so_does_one_in_a_language_that_the_runner_runs_and_its_reader_lacks(project):
    path = "src/test/kotlin/Totals.kt"
    project.commit({"pom.xml": "<project/>", ".testguard.yml": plan({"runner": "maven"}), path: "fun a() {\n}\n"})
    project.change({path: "fun a() {\nreturn\n}\n"})
    assert codes(project.diff()) == {"analysis-incomplete"}


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        ({"spec/refund_spec.rb": SPEC}, set()),
        ({"spec/total_spec.rb": "\ufeff" + SPEC.replace("\n", " \r\n\r\n")}, set()),
        ({"spec/total_spec.rb": None, "spec/sum_spec.rb": SPEC}, set()),
        ({"spec/fixtures/sample_spec.rb": SKIPPED}, set()),
        ({"spec/test_prices.csv": "a,1\nb,2\n"}, set()),
        ({"spec/total_spec.rb": SPEC.replace("do\n    expect", "do expect")}, {"analysis-incomplete"}),
        ({"spec/total_spec.rb": None}, {"test-removed"}),
    ],
    ids=["new file", "line ends", "moved", "sample grows", "data grows", "lines joined", "deleted"],
)
def test_other_edits(project, edit, expected):
    data = {"spec/fixtures/sample_spec.rb": SPEC, "spec/test_prices.csv": "a,1\n"}
    project.commit({".testguard.yml": JUNIT, "spec/total_spec.rb": SPEC, **data})
    project.change(edit)
    assert codes(project.diff()) == expected


@pytest.mark.parametrize("text", [SKIPPED, None])
@pytest.mark.parametrize(("files", "expected"), [({}, {"analysis-incomplete"}), ({".testguard.yml": plan()}, set())])
def test_only_a_plan_can_leave_such_tests_out(shop, text, files, expected):
    shop.commit({"client/total_spec.rb": SPEC, **files})
    shop.change({"client/total_spec.rb": text})
    assert codes(shop.diff()) == expected
