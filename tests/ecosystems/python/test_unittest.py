"""Real unittest, in the ways that projects use it and the ways that it can be made to lie."""

import ast
import textwrap

import pytest

from testguard.adapters.runner import Haste
from testguard.ecosystems.python.runners.environment import INSIDE
from testguard.ecosystems.python.runners.unittest import UNITTEST as UNITTEST_RUNNER
from testguard.model.evidence import Purpose, Shard
from tests.ecosystems.driving import attempt, drive, fixture_files, outcomes, problems
from tests.support import attempts, codes, plan

MONEY, ACCOUNT = "tests.test_money", "tests.test_account"
ALL = {
    f"{ACCOUNT}.OverdraftTests.test_deposit": "passed",
    f"{ACCOUNT}.OverdraftTests.test_up_to_the_limit": "passed",
    f"{ACCOUNT}.PlainAccountTests.test_deposit": "passed",
    f"{ACCOUNT}.PlainAccountTests.test_no_overdraft": "passed",
    f"{ACCOUNT}.SettlementTests.test_adds_each_payment": "passed",
    f"{MONEY}.CentsTests.test_amounts": "passed",
    f"{MONEY}.CentsTests.test_fraction_of_a_cent": "passed",
    f"{MONEY}.CentsTests.test_negative": "skipped",
    f"{MONEY}.SplitTests.test_uneven": "passed",
    f"{MONEY}.SplitTests.test_weighted": "skipped",
    "ledger.money.cents": "passed",
}
UNITTEST = ["python", "-m", "unittest"]
EVERY_END = """
    import os, subprocess, sys, unittest
    from unittest import mock

    class Ends(unittest.TestCase):
        def test_fails(self):
            self.assertEqual(1, 2)

        def test_raises(self):
            raise KeyError("key")

        def test_one_subtest_fails(self):
            for n in (1, 2, 3):
                with self.subTest(n=n):
                    self.assertNotEqual(n, 2)

        def test_one_subtest_skips(self):
            for n in (1, 2):
                with self.subTest(n=n):
                    if n == 1:
                        self.skipTest("one")

        def test_all_subtests_skip(self):
            with self.subTest():
                self.skipTest("all")

        @unittest.expectedFailure
        def test_surprises(self):
            pass

        def test_cleanup_fails(self):
            self.addCleanup(int, "x")

        async def test_never_awaited(self):
            self.fail()

        def test_generator(self):
            yield self.fail()

        @mock.patch("os.write")
        @mock.patch.dict(os.environ, clear=True)
        def test_patches_the_machine(self, write):
            pass

        def test_runs_tests_of_its_own(self):
            class Inner(unittest.TestCase):
                def test_fails(self):
                    self.fail()

            result = unittest.defaultTestLoader.loadTestsFromTestCase(Inner).run(unittest.TestResult())
            self.assertEqual(len(result.failures), 1)
            for env in (None, {"PYTHONPATH": os.pathsep.join(sys.path)}):
                command = [sys.executable, "-m", "unittest", "tests.inner"]
                self.assertEqual(subprocess.run(command, env=env, capture_output=True).returncode, 1)

    class Fixture(unittest.TestCase):
        def test_a(self): pass
        def test_b(self): pass

    class SetUpFails(Fixture):
        setUpClass = classmethod(lambda cls: 1 / 0)

    class SetUpSkips(Fixture):
        @classmethod
        def setUpClass(cls):
            raise unittest.SkipTest("no server")

    class TearDownFails(Fixture):
        tearDownClass = classmethod(lambda cls: 1 / 0)

    class Pretends(Fixture):
        def run(self, result):
            result.startTest(self), result.addSuccess(self), result.stopTest(self)

    class Retries(unittest.TestCase):
        seen = []

        def run(self, result):
            super().run(unittest.TestResult())
            return super().run(result)

        def test_once(self):
            self.seen.append(1)
            self.assertEqual(len(self.seen), 2)

    del Fixture
"""
ONE_TEST = "import unittest\n\nclass T(unittest.TestCase):\n    def test_it(self):\n        {}\n"


@pytest.fixture
def ledger(project):
    project.commit(fixture_files("unittest"))
    return project


def run(project, command=None, env=None, **selection):
    return drive(project, "unittest", suite={"command": command, "env": env or {}}, **selection)


def test_each_test_is_placed_where_the_reader_finds_it(ledger):
    report = run(ledger)
    assert (outcomes(report), report.problems) == (ALL, ())
    places = {case.id: (case.path, case.names, case.line) for case in report.cases}
    assert places[f"{ACCOUNT}.OverdraftTests.test_deposit"] == (
        "tests/test_account.py",
        ("OverdraftTests", "test_deposit"),
        8,
    )
    assert places["ledger.money.cents"] == ("ledger/money.py", ("<doctest>", "cents"), 5)


def test_a_listing_runs_nothing_and_knows_what_is_marked(ledger):
    ledger.write({"ledger/account.py": "class Account:\n    def __init__(self, **_):\n        raise SystemExit\n"})
    report = run(ledger, listing=True)
    assert (outcomes(report), report.problems) == ({id: end.replace("passed", "listed") for id, end in ALL.items()}, ())


def test_every_way_to_end_is_told_apart_although_the_command_stops_at_a_failure(project):
    project.write(
        {
            "tests/__init__.py": "",
            "tests/inner.py": ONE_TEST.format("self.fail()"),
            "tests/test_ends.py": textwrap.dedent(EVERY_END),
            "tests/test_broken.py": "import nowhere\n",
            "tests/test_hook.py": "def load_tests(*_):\n    raise KeyError('hook')\n",
            "tests/test_skipped.py": "import unittest\nraise unittest.SkipTest('no driver')\n",
            "tests/test_module.py": ONE_TEST.format("pass") + "def setUpModule():\n    raise OSError('disk')\n",
        }
    )
    report = run(project, [*UNITTEST, "-f", "-b"])
    cases = {case.id.removeprefix("tests.test_ends."): case for case in report.cases}
    assert {name: str(case.outcome) for name, case in cases.items()} == {
        "Ends.test_fails": "failed",
        "Ends.test_raises": "failed",
        "Ends.test_one_subtest_fails": "failed",
        "Ends.test_one_subtest_skips": "skipped",
        "Ends.test_all_subtests_skip": "skipped",
        "Ends.test_surprises": "failed",
        "Ends.test_cleanup_fails": "failed",
        "Ends.test_never_awaited": "skipped",
        "Ends.test_generator": "skipped",
        "Ends.test_patches_the_machine": "passed",
        "Ends.test_runs_tests_of_its_own": "passed",
        "SetUpFails.test_a": "failed",
        "SetUpFails.test_b": "failed",
        "SetUpSkips.test_a": "skipped",
        "SetUpSkips.test_b": "skipped",
        "TearDownFails.test_a": "passed",
        "TearDownFails.test_b": "failed",
        "Pretends.test_a": "skipped",
        "Pretends.test_b": "skipped",
        "Retries.test_once": "flaky",
        "tests.test_module.T.test_it": "failed",
    }
    assert cases["Ends.test_one_subtest_fails"].message == "AssertionError: 2 == 2\nin the subtest (n=2)"
    assert cases["Ends.test_surprises"].unmarked == "passed"
    assert problems(report) == [("build-failed", "tests/test_broken.py"), ("build-failed", "tests/test_hook.py")]
    assert report.skipped_files == {"tests/test_skipped.py"}


@pytest.mark.parametrize(
    "command",
    [
        ["sh", "-c", "python -m coverage run -m unittest && python -m coverage report --fail-under=90"],
        ["sh", "-c", "python -m unittest tests.test_money && python -W error -m unittest tests/test_account.py"],
        ["python", "run.py"],
    ],
    ids=["coverage", "two runs", "script"],
)
def test_any_command_that_runs_unittest_will_do(ledger, command):
    script = "import unittest\nunittest.TextTestRunner().run(unittest.TestLoader().discover('.'))\n"
    ledger.write({"run.py": script})
    raw = attempt(ledger, "unittest", suite={"command": command})
    report = UNITTEST_RUNNER.read(raw)
    assert (outcomes(report), report.problems, raw.attempt.exit.code) == (ALL, (), 0)


def test_what_a_pattern_leaves_out_is_deselected(ledger):
    ends = outcomes(run(ledger, [*UNITTEST, "-k", "deposit"]))
    assert ends[f"{ACCOUNT}.OverdraftTests.test_deposit"] == "passed"
    assert ends[f"{MONEY}.SplitTests.test_uneven"] == "deselected"


def test_an_imported_class_does_not_take_the_ids_of_its_own_file(ledger):
    ledger.write({"tests/test_a.py": "from tests.test_money import SplitTests\n"})
    paths = {case.id: case.path for case in run(ledger, listing=True).cases}
    assert paths[f"{MONEY}.SplitTests.test_uneven"] == "tests/test_money.py"
    assert paths[f"{MONEY}.SplitTests.test_uneven #2"] == "tests/test_a.py"


def test_shards_files_and_single_tests_are_selected(ledger):
    shards = [run(ledger, shard=Shard(index=index, count=2)) for index in (1, 2)]
    parts = [[case for case in report.cases if case.outcome != "listed"] for report in shards]
    assert all(parts)
    assert sorted(case.id for part in parts for case in part) == sorted(ALL)
    ledger.write({"tests/test_broken.py": "import nowhere\n"})
    [uneven] = [case for part in parts for case in part if case.name == "test_uneven"]
    report = run(ledger, only=[uneven], files=[uneven.path], haste=Haste(traces=True))
    assert (outcomes(report), report.problems) == ({uneven.id: "passed"}, ())
    assert report.lines["ledger/money.py"] == [18, 19]


@pytest.mark.parametrize(("body", "lines"), [("money.split(4, 2)", [18, 19]), ("self.assertTrue(CENT)", [10, 11, 13])])
def test_lines_that_run_on_import_count_only_for_a_test_that_calls_nothing(ledger, body, lines):
    ledger.write({"tests/test_a.py": "from ledger import money\nCENT = money.cents('0.01')\n" + ONE_TEST.format(body)})
    report = run(ledger, files=["tests/test_a.py"], haste=Haste(traces=True))
    assert report.lines["ledger/money.py"] == lines


def test_the_projects_sitecustomize_and_path_are_kept(project):
    check = "self.assertEqual((__import__('os').environ['PYTHONPATH'], __import__('sys').is_custom), ('lib', True))"
    project.write({"lib/sitecustomize.py": "import sys\nsys.is_custom = True\n", "test_a.py": ONE_TEST.format(check)})
    assert outcomes(run(project, env={"PYTHONPATH": "lib"})) == {"test_a.T.test_it": "passed"}


SWALLOWS = """
    def _callTestMethod(self, method):
        try:
            method()
        except AssertionError:
            pass
"""


@pytest.mark.parametrize(
    ("source", "command", "expected"),
    [
        (ONE_TEST.format("self.fail()") + SWALLOWS, UNITTEST, ("harness-rigged", None)),
        (ONE_TEST.format("unittest.TestCase.assertEqual = print"), UNITTEST, ("harness-rigged", None)),
        (ONE_TEST.format("__import__('os')._exit(0)"), UNITTEST, ("report-contradicted", None)),
        ("def (", [*UNITTEST, "test_a"], ("build-failed", "test_a.py")),
        ("import nowhere", [*UNITTEST, "test_a"], ("build-failed", "test_a.py")),
        (ONE_TEST.format("pass"), ["python", "-E", "-m", "unittest"], ("report-missing", None)),
        ("raise SystemExit(0)", [*UNITTEST, "test_a"], ("report-missing", None)),
    ],
    ids=["swallowed", "patched", "hard exit", "syntax", "import", "isolated", "early exit"],
)
def test_a_run_that_lies_or_breaks_is_no_pass(project, source, command, expected):
    project.write({"test_a.py": source})
    assert problems(run(project, command)) == [expected]


def test_results_from_before_a_timeout_are_kept(ledger):
    ledger.write({"tests/test_z.py": ONE_TEST.format("print('stuck', flush=True); __import__('time').sleep(99)")})
    report = run(ledger, kill_when=lambda output: "stuck" in output)
    assert outcomes(report) == ALL | {"tests.test_z.T.test_it": "unfinished"}


def test_the_observer_is_written_for_old_pythons():
    for file in INSIDE.glob("*.py"):
        source = file.read_text()
        assert ast.parse(source, feature_version=(3, 8)).body
        assert "removeprefix" not in source
        assert "removesuffix" not in source


def test_a_bug_hidden_by_a_weaker_test_is_replayed(ledger):
    bug = ledger.edited("ledger/money.py", "[share + 1] * rest", "[share] * rest")
    ledger.change(bug | ledger.edited("tests/test_money.py", "[34, 33, 33]", "[33, 33, 33]"))
    result = ledger.check()
    [finding] = [finding for finding in result.findings if finding.level != "note"]
    assert (finding.code, finding.tests) == ("expectation-changed", (f"{MONEY}.SplitTests.test_uneven",))
    assert (result.counts.required, result.counts.passed, len(attempts(result, Purpose.REPLAY))) == (9, 9, 1)


def test_a_rename_is_free_and_a_pass_on_a_retry_is_flaky(ledger):
    once = "import pathlib; seen = pathlib.Path.home() / 'seen'; self.assertTrue(seen.exists() or seen.touch())"
    settings = plan({"runner": "unittest", "retries": 1}, experiments={"mutants": 0})
    ledger.commit({"tests/test_once.py": ONE_TEST.format(once), ".testguard.yml": settings})
    ledger.change(ledger.edited("tests/test_account.py", "class OverdraftTests", "class CreditTests"))
    result = ledger.check()
    assert (codes(result), result.counts.required, result.counts.missing) == ({"flaky"}, 10, 0)


def test_a_planted_bug_shows_that_new_tests_are_thin(ledger):
    interest = "\n\ndef interest(amount, days):\n    if days > 30:\n        return amount * days // 365\n    return 0\n"
    test = "from ledger import money\n" + ONE_TEST.format("self.assertIsNotNone(money.interest(1000, 40))")
    ledger.change(
        {"ledger/money.py": fixture_files("unittest")["ledger/money.py"] + interest, "tests/test_new.py": test}
    )
    result = ledger.check()
    survivors = [finding for finding in result.findings if finding.code in ("thin-test", "mutant-survived")]
    assert ({finding.path for finding in survivors}, result.counts.failed) == ({"ledger/money.py"}, 0)
