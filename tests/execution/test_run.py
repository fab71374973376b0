import json
import signal
import subprocess
import time
import uuid
from pathlib import Path

import psutil
import pytest

from testguard.evidence.bundle import read_record
from tests.support import TESTGUARD, attempts, codes, plan

pytestmark = pytest.mark.usefixtures("without_plugins")

HARMLESS = {"README.md": "Hello\n"}


def new_test(*lines, name="new"):
    body = "".join(f"    {line}\n" for line in (*lines, "assert shop.double(21) == 42"))
    return {
        f"tests/test_{name}.py": f"import os, pathlib, subprocess, sys, time\nimport shop\n\ndef test_{name}():\n{body}"
    }


def running(marker):
    return any(marker in " ".join(process.info["cmdline"] or ()) for process in psutil.process_iter(["cmdline"]))


def test_uncommitted_work_is_judged_kept_as_a_patch_and_left_alone(shop):
    shop.write({"shop.py": "def double(n):\n    return n + 2\n"})
    before = shop.git("status", "--porcelain"), shop.git("for-each-ref"), (shop.path / ".git/index").read_bytes()
    result = shop.check()
    assert (shop.path / ".git/index").read_bytes() == before[2]
    assert (shop.git("status", "--porcelain"), shop.git("for-each-ref")) == before[:2]
    assert codes(result) == {"test-failed"}
    assert "+    return n + 2" in Path(result.bundle, "uncommitted.patch").read_text()
    assert shop.check(candidate="HEAD").decision == "ALLOW"


def test_ignored_build_output_comes_along_and_credentials_do_not(shop):
    shop.commit({".gitignore": "generated.py\n.env\n__pycache__/\n"})
    shop.change(new_test("import generated", "assert not os.path.exists('.env')"))
    shop.write({"generated.py": "", ".env": "TOKEN=dummy"})
    assert shop.check().counts.passed == 4


def test_a_failing_setup_is_an_error_with_its_output(shop):
    shop.commit({".testguard.yml": plan({"setup": [["python", "-c", "import shop"]]})})
    shop.change({"shop.py": "raise SystemExit('no such package')\n"})
    [finding] = shop.check().findings
    assert (finding.code, finding.detail) == ("setup-failed", "no such package")


def test_a_program_that_is_not_there_is_named_once(shop):
    shop.commit({".testguard.yml": plan({"command": ["no-such-runner"]})})
    [finding] = shop.check().findings
    assert (finding.code, "no-such-runner" in finding.message) == ("tool-missing", True)


def test_a_test_that_edits_the_source_is_an_error_by_content(shop):
    same = "pathlib.Path('pytest.ini').write_text(pathlib.Path('pytest.ini').read_text())"
    backdated = "open('shop.py', 'a').write('#'); os.utime('shop.py', (0, 0))"
    shop.change(new_test(same, backdated, "open('made.txt', 'w').close()"))
    result = shop.check()
    [attempt] = [attempt for attempt in attempts(result) if attempt.purpose == "candidate"]
    assert (codes(result), attempt.changed_files, attempt.new_files) == (
        {"source-changed"},
        ("shop.py",),
        ("made.txt",),
    )


def test_a_passed_secret_is_in_no_stored_file(shop, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "dummy-token-1234")
    shop.commit({".testguard.yml": plan({"pass-env": ["SHOP_TOKEN"]})})
    shop.change(new_test("assert shop.double(1) == 3, os.environ['SHOP_TOKEN']"))
    result = shop.check()
    assert codes(result) == {"test-failed"}
    assert not [file for file in Path(result.bundle).rglob("*.*") if b"dummy-token-1234" in file.read_bytes()]


def test_a_report_past_its_limit_is_refused(shop):
    shop.commit({".testguard.yml": plan({"artifacts": ["big.txt"], "limits": {"report": "100kB"}})})
    shop.change(new_test("open('big.txt', 'w').write('x' * 200_000)"))
    assert codes(shop.check()) == {"limit-exceeded"}


@pytest.mark.parametrize(("number", "execution"), [(signal.SIGINT, "cancelled"), (signal.SIGKILL, "running")])
def test_stopping_the_gate_ends_the_tests_and_is_never_a_pass(shop, tmp_path, number, execution):
    marker = uuid.uuid4().hex
    sleeper = f"subprocess.run([sys.executable, '-c', 'import time; time.sleep(300)', '{marker}'])"
    shop.change(new_test("assert shop.double(1) == 3", name="a") | new_test(sleeper))
    bundle = tmp_path / "bundle"
    with subprocess.Popen([TESTGUARD, "check", "--base", "main", "--out", bundle], cwd=shop.path) as gate:
        while not running(marker):
            assert gate.poll() is None
            time.sleep(0.1)
        assert json.loads((bundle / "processes.json").read_text())
        gate.send_signal(number)
    stored = read_record(bundle).result
    assert (stored.execution, stored.decision) == (execution, None)
    assert ("test-failed" in codes(stored)) == (number == signal.SIGINT)
    assert shop.cli("judge", bundle, "--base", "main").returncode == 4
    deadline = time.monotonic() + 60
    while running(marker):
        assert time.monotonic() < deadline, "the test outlived the gate"
        time.sleep(0.1)


def test_only_failed_tests_are_retried_and_every_attempt_is_kept(shop):
    shop.commit({".testguard.yml": plan({"retries": 2})})
    once = ("flag = pathlib.Path.home() / 'ran'", "again = flag.exists()", "flag.touch()", "assert again")
    shop.change(new_test(*once) | new_test("assert shop.double(1) == 3", name="never"))
    result = shop.check()
    [job] = read_record(Path(result.bundle)).ledger.jobs
    history = {test.id.split("::")[1]: [str(seen.outcome) for seen in test.history] for test in job.tests}
    assert (history["test_one"], history["test_new"], history["test_never"]) == (
        ["passed"],
        ["failed", "passed"],
        ["failed"] * 3,
    )
    assert codes(result) == {"flaky", "test-failed"}


def test_jobs_split_a_suite_and_add_up(shop):
    shop.change(new_test())
    result = shop.check(jobs=2)
    assert (result.decision, result.counts.passed) == ("ALLOW", 4)
    assert sorted(str(attempt.shard) for attempt in attempts(result) if attempt.purpose == "candidate") == [
        "1/2",
        "2/2",
    ]


def test_the_base_is_listed_once_until_something_that_it_depends_on_changes(shop, monkeypatch, tmp_path):
    monkeypatch.setenv("TESTGUARD_CACHE", str(tmp_path / "cache"))
    shop.commit({".testguard.yml": plan({"pass-env": ["SHOP_MODE"]})})
    shop.change(HARMLESS)

    environments = []

    def cached():
        result = shop.check()
        environments.append(read_record(Path(result.bundle)).manifest.runs[0].environment)
        assert (result.decision, result.counts.required) == ("ALLOW", 3)
        return [attempt.cached for attempt in attempts(result) if attempt.purpose == "listing"]

    assert (cached(), cached()) == ([False], [True])
    [events] = (tmp_path / "cache").rglob("events.jsonl")
    events.write_text('["loaded"]\n["finished"]\n')
    assert cached() == [False]
    monkeypatch.setenv("SHOP_MODE", "other")
    assert cached() == [False]
    assert environments[0] == environments[1] == environments[2] != environments[3]


def test_a_change_that_no_suite_covers_runs_nothing(shop):
    shop.commit({".testguard.yml": plan({"when-changed": ["*.py"]})})
    shop.change(HARMLESS)
    result = shop.check()
    assert (result.decision, result.behavior, result.coverage, attempts(result)) == (
        "ALLOW",
        *["not-applicable"] * 2,
        [],
    )


def test_replay_runs_only_the_edited_file_and_says_what_fails(shop):
    shop.commit(new_test("assert shop.double(50) == 100", name="large"))
    shop.change({"tests/test_large.py": None, "shop.py": "def double(n):\n    return min(n * 2, 99)\n"})
    result = shop.check()
    [finding, note] = result.findings
    assert note.code == "untested-change"
    assert (finding.code, finding.detail.splitlines()[0]) == ("test-removed", "assert 99 == 100")
    assert finding.message.endswith("the base's version fails on this code")
    [job] = read_record(Path(result.bundle)).ledger.jobs
    replayed = [test.id for test in job.tests if any(seen.purpose == "replay" for seen in test.history)]
    assert replayed == ["tests/test_large.py::test_large"]


@pytest.mark.usefixtures("with_plugins")
@pytest.mark.parametrize(
    ("more", "found"), [("", set()), ("\n\ndef more():\n    a = 1\n    b = 2\n    return a + b\n", {"coverage-low"})]
)
def test_a_threshold_that_the_base_misses_is_measured_there(shop, more, found):
    product = "def double(n):\n    return n * 2\n\n\ndef untested():\n    return 1\n"
    suite = {"command": ["python", "-m", "pytest", "--cov=shop", "--cov-report=lcov"], "coverage": "coverage.lcov"}
    shop.commit({"shop.py": product, ".testguard.yml": plan(suite, thresholds={"lines": 90})})
    shop.change({"shop.py": product + more, **HARMLESS})
    assert codes(shop.check()) == found


def test_a_fault_patch_that_no_longer_applies_weakens_the_plan(shop):
    shop.write({"shop.py": "def double(n):\n    return n * 3\n"})
    patch = shop.git("diff") + "\n"
    shop.git("checkout", ".")
    shop.commit({"triple.patch": patch, ".testguard.yml": plan(faults=[{"patch": "triple.patch"}])})
    assert str(shop.check().metrics["faults"]) == "100.0% (1 of 1)"
    shop.change({"shop.py": "def double(n):\n    return n + n\n"})
    assert codes(shop.check()) == codes(shop.diff()) == {"plan-weakened"}


def test_progress_names_each_setup_step_and_an_empty_submodule(shop):
    commit = shop.commit({".testguard.yml": plan({"setup": [["echo", "installing"]]})})
    (shop.path / "samples").mkdir()
    shop.git("update-index", "--add", "--cacheinfo", f"160000,{commit},samples")
    shop.commit({})
    said = []
    assert shop.check(progress=said.append).decision == "ALLOW"
    assert "unit: setup: echo installing" in said
    assert any("submodule samples is empty" in line for line in said)
