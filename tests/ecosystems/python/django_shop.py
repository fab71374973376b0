"""A small Django project, and what `testguard diff` finds in a change to it."""

from pathlib import Path

from testguard.awareness import find_test_awareness
from testguard.compare.roles import roles_for
from testguard.compare.suite import analyze_suite
from testguard.model.plan import Suite
from testguard.rules.diff import findings_of
from testguard.rules.fates import fate_findings
from tests.compare.samples import edited, sections
from tests.support import memory_diff

TABLES = Path(__file__).with_name("tables")
COMMAND = ("python", "manage.py", "test", "--exclude-tag=slow")
BASE = dict(sections((TABLES / "django_project.txt").read_text(), "@@"))


def changes(name):
    """Read a table in the format of `tests/compare/samples.py`."""
    return dict(sections((TABLES / f"{name}.txt").read_text(), "##"))


def findings(script, base=BASE, runner="django", command=COMMAND):
    diff, suite = memory_diff(base, *edited(base, script)), Suite(runner=runner, command=command)
    role_of = roles_for(suite, diff)
    analysis = analyze_suite(diff, suite, role_of)
    seen = [*analysis.tests.observations, *analysis.harness, *find_test_awareness(diff, role_of, lambda _: False)]
    found = [*fate_findings(analysis.tests.successions), *findings_of(seen)]
    return [finding for finding in found if finding.level != "note"]
