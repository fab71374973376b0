"""The recipes of docs/databases.md, as the page has them, against a real PostgreSQL."""

import os
import re
from pathlib import Path

import pytest

from testguard.isolation.sandbox import obstacle
from testguard.model.plan import Isolation
from tests.ecosystems.driving import fixture_files
from tests.support import ROOT, attempts, codes, plan, require, unavailable

pytestmark = pytest.mark.slow
SECTIONS = (ROOT / "docs/databases.md").read_text().split("\n## ")

NEXT_MIGRATION = """\
from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("shop", "0001_initial")]
    operations = [migrations.RunSQL({!r})]
"""


def files_of(*headings):
    text = "".join(section for section in SECTIONS if section.startswith(headings))
    return dict(re.findall(r'(?m)^```\w+ title="(.+)"\n((?s:.*?))^```', text))


def django(sql):
    return {"shop/migrations/0002_next.py": NEXT_MIGRATION.format(sql)}


def go(sql):
    return {"migrations/002_next.sql": sql}


@pytest.fixture(autouse=True)
def _postgres():
    if not any(Path("/usr/lib/postgresql").glob("*/bin/initdb")):
        require("initdb")


@pytest.mark.parametrize(
    ("heading", "migration", "harmless", "harmful", "test"),
    [
        (
            "Django",
            django,
            "CREATE INDEX ON shop_order USING hash (reference)",
            "ALTER TABLE shop_order DROP CONSTRAINT shop_order_reference_key",
            "shop.tests.OrderTests.test_an_order_is_placed_once",
        ),
        (
            "Go",
            go,
            "CREATE INDEX ON orders USING gin (tags)",
            "ALTER TABLE orders DROP CONSTRAINT orders_pkey",
            "TestAnOrderIsPlacedOnce",
        ),
    ],
    ids=["django", "go"],
)
def test_a_migration_is_tested_on_a_fresh_server(project, heading, migration, harmless, harmful, test):
    if heading == "Go":
        require("go")
    project.commit(fixture_files(f"{heading.lower()}-postgres") | files_of("PostgreSQL", heading))
    project.change(migration(harmless))
    result = project.check()
    assert (result.exit_code, result.counts.passed) == (0, result.counts.required), result
    project.change(migration(harmful))
    result = project.check()
    [failure] = [finding for finding in result.findings if finding.level != "note"]
    assert (failure.code, failure.tests[0].endswith(test)) == ("test-failed", True), result


def test_the_server_starts_under_a_uid_without_an_account(project, monkeypatch):
    if reason := obstacle(Isolation.USER):
        unavailable(reason) if os.getuid() == 0 else pytest.skip(reason)
    monkeypatch.setenv("TESTGUARD_ISOLATION", "user")
    report = "SELECT '<testsuite><testcase name=\"a\"/></testsuite>'"
    suite = {
        "runner": "junit",
        "command": ["psql", "--tuples-only", "--output=out.xml", "--command", report],
        "reports": ["out.xml"],
        "env": {"PGHOST": "{dir:postgres}", "PGUSER": "postgres"},
        "services": {"postgres": {"command": ["sh", "scripts/postgres.sh"], "ready": "ready to accept connections"}},
    }
    project.commit({".testguard.yml": plan(suite)} | files_of("PostgreSQL"))
    result = project.check()
    assert (codes(result), {attempt.isolation for attempt in attempts(result)}) == (set(), {"user"}), result
