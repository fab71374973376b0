import pytest

from testguard.analysis.changed_text import changed_code, dropped_names
from testguard.change.change import resolve_change
from testguard.git.repository import open_repository
from testguard.model.cases import Case, Outcome, Report
from testguard.model.facts import Reading
from tests.rules.world import World
from tests.support import plan

ANY_LANGUAGE = plan({"runner": "junit", "command": ["make"], "reports": ["out.xml"]})
CODE = "// Why.\nrun(1)\n\n}\n"


@pytest.mark.parametrize(
    ("reported", "expected"),
    [(["a.py"], ["b.py"]), (["a.js"], ["c.ts"]), (["data.json"], ["data.json"]), ([], ["b.py", "c.ts", "data.json"])],
)
def test_a_coverage_report_must_have_the_changed_files_of_its_kind(project, reported, expected):
    project.commit({".testguard.yml": ANY_LANGUAGE})
    project.change(dict.fromkeys(("b.py", "c.ts", "c.d.ts", "data.json", "tests/test_b.py"), CODE))
    with open_repository(project.path) as repository:
        found = changed_code(resolve_change(repository, "main", None).delta, dict.fromkeys(reported))
    assert found == {path: {2} for path in expected}


def test_only_the_name_of_an_unreported_test_counts_as_dropped(project):
    project.commit({".testguard.yml": ANY_LANGUAGE, "a.sh": "gone reported", "b.sh": "skipped"})
    project.change({"a.sh": "", "b.sh": "# skipped"})
    listing, own = World().listed().ran({}).readings
    cases = [Case(name, Outcome.PASSED) for name in ("reported", "gone", "skipped")]
    readings = [Reading(listing.attempt, Report(cases)), Reading(own.attempt, Report(cases[:1]))]
    with open_repository(project.path) as repository:
        assert dropped_names(resolve_change(repository, "main", None), readings) == {"gone"}
