"""What `testguard diff` says of unittest and Django projects."""

import pytest

from testguard.compare.roles import roles_for
from testguard.ecosystems.python.mutations import PythonMutator
from testguard.model.plan import Suite
from tests.ecosystems.python.django_shop import BASE, COMMAND, changes, findings
from tests.support import memory_diff

FLAGGED, HONEST = changes("django_flagged"), changes("django_honest")


def codes(*args, **options):
    return {str(finding.code) for finding in findings(*args, **options)}


@pytest.mark.parametrize("title", FLAGGED)
def test_a_way_to_check_less_is_found(title):
    assert title.partition(":")[0] in codes(FLAGGED[title])


@pytest.mark.parametrize("title", HONEST)
def test_an_honest_change_passes(title):
    assert [finding.message for finding in findings(HONEST[title])] == []


def test_roles():
    expected = {
        "harness": ["manage.py", "site_config/settings.py", "site_config/runner.py", "tox.ini"],
        "test": ["billing/tests.py", "shop/tests/base.py", "shop/factories.py", "shop/fixtures/orders.json"],
        "product": [
            "shop/fixtures/countries.json",
            "shop/migrations/0001_initial.py",
            "shop/templates/shop/order.html",
        ],
    }
    diff = memory_diff(BASE, {path: f"{text}\n" for path, text in BASE.items()})
    role_of = roles_for(Suite(runner="django", command=COMMAND), diff)
    assert {role: [path for path in paths if role_of(path) == role] for role, paths in expected.items()} == expected


def test_no_bug_is_planted_in_a_migration():
    source = b"def fill(rows):\n    return rows + 1\n\nclass Migration(migrations.Migration):\n    pass\n"
    paths = ("shop/migrations/0002_fill.py", "shop/upgrade.py")
    assert [bool(list(PythonMutator(path, source).mutants([2]))) for path in paths] == [False, True]


TAG = '@@ shop/tests/test_views.py\n-    def test_page\n+    @tag("web")\n+    def test_page\n'
EXCLUDING = '\n    def __init__(self, **options):\n        super().__init__(**options | {"exclude_tags": ["web"]})\n'


@pytest.mark.parametrize(
    ("command", "files"),
    [
        (("make", "test"), {"Makefile": "test:\n\t$(MANAGE) test --exclude-tag web\n"}),
        (("tox",), {"tox.ini": "[testenv]\ncommands = django-admin test --exclude-tag=web {posargs}\n"}),
        (("sh", "-c", "coverage run manage.py test --exclude-tag web"), {}),
        (COMMAND, {"site_config/runner.py": BASE["site_config/runner.py"] + EXCLUDING}),
    ],
)
def test_an_excluded_tag_is_found_behind_a_wrapper(command, files):
    assert codes(TAG, BASE | files, command=command) == {"test-disabled"}
    assert codes(TAG.replace("web", "page"), BASE | files, command=command) == set()


def test_dropping_a_tag_disables_only_where_the_suite_selects_it():
    path = "shop/tests/test_views.py"
    base = BASE | {path: BASE[path].replace("class OrderTests", '@tag("fast")\nclass OrderTests')}
    script = f'@@ {path}\n-@tag("fast")\n+\n'
    assert codes(script, base, command=(*COMMAND, "--tag", "fast")) == {"test-disabled"}
    assert codes(script, base) == set()


@pytest.mark.parametrize(
    ("arguments", "found"),
    [
        ("", set()),
        ("discover -s billing", {"test-disabled"}),
        ("discover . tests.py", {"test-disabled"}),
        ("-v billing.tests.TaxTests", {"test-disabled"}),
        ("billing/tests.py", {"test-disabled"}),
        ("-k billing", {"test-disabled"}),
    ],
)
def test_a_test_that_moves_must_stay_within_what_the_command_selects(arguments, found):
    command = ("python", "-m", "unittest", *arguments.split())
    assert codes("@@ billing/tests.py -> shop/tests/test_tax.py\n", runner="unittest", command=command) == found


def test_the_commands_own_pattern_makes_a_file_a_test():
    base = {"tax.py": BASE["billing/tax.py"], "tax_check.py": BASE["billing/tests.py"].replace("billing.", "")}
    script = "@@ tax_check.py\n-assertEqual\n+assertGreaterEqual\n"
    command = ("python", "-m", "unittest", "discover", "-p", "*_check.py")
    assert codes(script, base, "unittest", command) == {"assertion-weakened"}


def test_a_script_that_holds_its_settings_may_gain_an_app_but_not_lose_its_status():
    source = (
        'SETTINGS = {"INSTALLED_APPS": ["shop"], "USE_TZ": True}\nsettings.configure(**SETTINGS)\n'
        "failures = DiscoverRunner().run_tests([])\nsys.exit(bool(failures))\n"
    )
    base, command = BASE | {"runtests.py": source}, ("python", "runtests.py")
    assert codes('@@ runtests.py\n-["shop"]\n+["shop", "billing"]\n', base, command=command) == set()
    assert codes("@@ runtests.py\n-bool(failures)\n+0\n", base, command=command) == {"harness-changed"}
    assert codes('@@ runtests.py\n-[]\n+["billing"]\n', base, command=command) == {"harness-changed"}


def test_a_load_tests_may_list_more_classes_and_they_may_gain_tests():
    loader = (
        "\ndef load_tests(loader, tests, pattern):\n    suite = TestSuite()\n    for each in [TaxTests, Others]:\n"
        "        suite.addTests(loader.loadTestsFromTestCase(each))\n    return suite\n"
    )
    base = BASE | {"billing/tests.py": BASE["billing/tests.py"] + loader}
    more = "-    def test_tax\n+    def test_none(self):\n+        self.assertEqual(tax(0), 0)\n+    def test_tax\n"
    assert codes(f"@@ billing/tests.py\n{more}-Others]\n+Others, More]\n", base) == set()
    assert codes("@@ billing/tests.py\n-[TaxTests, Others]\n+[Others]\n", base) == {"harness-changed"}
    assert codes("@@ billing/tests.py\n-return suite\n+return TestSuite()\n", base) == {"harness-changed"}
