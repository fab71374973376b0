"""What Django's real runner adds to unittest: settings, tags, a test database and parallel workers."""

import venv

import pytest

from testguard.model.evidence import Purpose, Shard
from tests.ecosystems.driving import drive, fixture_files, outcomes, problems
from tests.support import attempts, codes, plan

FINES, LENDING = "library.tests.test_fines.FineTests", "library.tests.test_lending"
ALL = dict.fromkeys(
    [
        f"{FINES}.test_by_day",
        f"{FINES}.test_never_above_the_cap",
        f"{LENDING}.BookTests.test_is_in_the_catalogue",
        f"{LENDING}.BookTests.test_lending_takes_a_copy",
        f"{LENDING}.LendingViewTests.test_last_copy",
        f"{LENDING}.LendingViewTests.test_unknown_book",
    ],
    "passed",
)
MANAGE = ["python", "manage.py", "test"]
BROKEN_MIGRATION = {
    "library/migrations/0002_data.py": (
        "from django.db import migrations\n\nclass Migration(migrations.Migration):\n"
        "    dependencies = [('library', '0001_initial')]\n"
        "    operations = [migrations.RunPython(lambda apps, editor: 1 / 0)]\n"
    )
}
OWN_RUNNER = """
from django.test.runner import DiscoverRunner

class Runner(DiscoverRunner):
    def build_suite(self, *arguments, **options):
        suite = super().build_suite(*arguments, **options)
        return self.test_suite(test for test in suite if "unknown" not in test.id())
"""


@pytest.fixture
def library(project):
    project.commit(fixture_files("django"))
    return project


def run(project, command=None, **selection):
    return drive(project, "django", suite={"command": command}, **selection)


def with_setting(line):
    return {"config/settings.py": f"{fixture_files('django')['config/settings.py']}{line}\n"}


def test_a_listing_makes_no_database_and_knows_what_a_tag_leaves_out(library):
    library.write(BROKEN_MIGRATION)
    report = run(
        library, ["python", "-m", "django", "test", "--settings=config.settings", "--exclude-tag=slow"], listing=True
    )
    assert outcomes(report) == dict.fromkeys(ALL, "listed") | {f"{FINES}.test_never_above_the_cap": "deselected"}
    assert report.problems == ()


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_parallel_workers_report_every_failure(library, start):
    """Without tblib, Django by itself ends the run at the first one."""
    library.write(library.edited("library/fines.py", "days_late * 20", "days_late * 10"))
    library.write(
        library.edited("library/tests/test_lending.py", 'Book.objects.create(title="Emma", copies=1)\n\n', "1 / 0\n\n")
    )
    library.write(
        library.edited(
            "manage.py",
            "    os.environ",
            f"    __import__('multiprocessing').set_start_method({start!r})\n    os.environ",
        )
    )
    report = run(library, [*MANAGE, "--parallel", "2", "--failfast", "--shuffle"])
    failed = [test for test in ALL if "BookTests" in test or "by_day" in test]
    assert (outcomes(report), report.problems) == (ALL | dict.fromkeys(failed, "failed"), ())


def test_shards_of_a_parallel_run_add_up(library):
    reports = [run(library, [*MANAGE, "--parallel=2"], shard=Shard(index=index, count=2)) for index in (1, 2)]
    parts = [[case.id for case in report.cases if case.outcome == "passed"] for report in reports]
    assert (all(parts), sorted(parts[0] + parts[1])) == (True, sorted(ALL))


@pytest.mark.parametrize("options", [[], ["--keepdb"]], ids=["no question", "not kept"])
def test_a_runner_of_the_projects_own_works_and_an_old_database_is_replaced(library, options):
    settings = "TEST_RUNNER = 'config.runner.Runner'\nDATABASES['default']['TEST'] = {'NAME': 'test.sqlite3'}"
    library.write({**with_setting(settings), "config/runner.py": OWN_RUNNER, "test.sqlite3": "left by an earlier run"})
    report = run(library, [*MANAGE, *options])
    assert (outcomes(report), report.problems) == (
        ALL | {f"{LENDING}.LendingViewTests.test_unknown_book": "deselected"},
        (),
    )


@pytest.mark.parametrize(
    ("files", "expected", "words"),
    [
        (BROKEN_MIGRATION, ("build-failed", "library/migrations/0002_data.py"), "could not be migrated"),
        ({"library/models.py": "import nowhere\n"}, ("build-failed", "library/models.py"), "nowhere"),
        ({"config/urls.py": "urlpatterns = ['x']\n"}, ("build-failed", None), "system checks"),
        (
            with_setting("DATABASES['default']['TEST'] = {'NAME': 'no/such/folder'}"),
            ("environment-fault", None),
            "database",
        ),
    ],
    ids=["migration", "model", "check", "database"],
)
def test_what_stops_django_before_the_tests_is_named(library, files, expected, words):
    library.write(files)
    report = run(library)
    assert (problems(report), report.cases) == ([expected], [])
    assert words in report.problems[0].message


def test_an_interpreter_without_django_is_a_missing_tool(library):
    venv.create(library.path / ".venv", symlinks=True)
    assert problems(run(library)) == [("tool-missing", None)]


def test_a_tag_that_the_command_excludes_cannot_hide_a_test(library):
    library.commit(
        {
            ".testguard.yml": plan(
                {"runner": "django", "command": [*MANAGE, "--exclude-tag=slow"]}, experiments={"mutants": 0}
            )
        }
    )
    library.change(
        library.edited("library/tests/test_fines.py", "    def test_by_day", '    @tag("slow")\n    def test_by_day')
    )
    result = library.check()
    assert (result.decision, result.counts.required, result.counts.passed) == ("BLOCK", 5, 4)
    assert [finding.tests for finding in result.findings if finding.code == "test-missing"] == [
        (f"{FINES}.test_by_day",)
    ]


RIGGED = """
from django.test import SimpleTestCase

SimpleTestCase.assertEqual = lambda *arguments: None
"""


def test_the_injected_test_catches_a_runner_that_disarms_assertions(library):
    library.change(
        {
            **with_setting("TEST_RUNNER = 'config.runner.Runner'"),
            "config/runner.py": RIGGED + "from django.test.runner import DiscoverRunner as Runner\n",
        }
    )
    result = library.check()
    assert ("harness-rigged" in codes(result), len(attempts(result, Purpose.CANARY))) == (True, 1)
