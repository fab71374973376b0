"""`setup` runs once for each side, and no other copy is the worse for starting from its result."""

import json
import sys
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import pytest

from testguard.adapters.registry import runner_for
from testguard.execution.checkpoints.opened import OpenedFiles
from testguard.execution.copy_state import CopyState
from testguard.isolation.sandbox import available_levels
from tests.conftest import SHOP
from tests.support import attempts, codes

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells which files a command opens")

FAULT = "--- a/shop.py\n+++ b/shop.py\n@@ -2,2 +2,2 @@\n def double(n):\n-    return n * 2\n+    return n * 3\n"
FAULTS = [{"patch": "triple.patch"}]


def unit_test(*lines):
    body = "".join(f"        {line}\n" for line in lines)
    return f"import pathlib, unittest\nimport shop\n\nclass Test(unittest.TestCase):\n    def test(self):\n{body}"


def half(*lines):
    """A new function with its test, so that a proof is due."""
    return {
        "shop.py": f"def half(n):\n    return n // 2\n\n\n{SHOP}",
        "tests/test_half.py": unit_test(*lines, "assert shop.half(8) == 4"),
    }


def plan(*scripts, suite=None, names=("unit",), **top):
    settings = {"runner": "unittest", "setup": [["sh", "-c", script] for script in scripts], **(suite or {})}
    settings.setdefault("command", ["python3", "-m", "unittest"])
    whole = {"version": 1, "suites": dict.fromkeys(names, settings), "experiments": {"mutants": 0}, **top}
    return {".testguard.yml": json.dumps(whole)}


def runs_of(script, result):
    return sum(attempt.command == ("sh", "-c", script) for attempt in attempts(result, "setup"))


@pytest.fixture
def shop(project):
    test = unit_test("assert shop.double(2) == 4")
    project.write({"shop.py": SHOP, "tests/__init__.py": "", "tests/test_shop.py": test, "triple.patch": FAULT})
    return project


@pytest.mark.parametrize("level", ["namespace", "user", "process"])
def test_every_copy_gets_what_setup_made_and_nothing_that_a_test_did(shop, monkeypatch, level):
    if level not in available_levels():
        pytest.skip(f"this machine has no `{level}` isolation")
    monkeypatch.setenv("TESTGUARD_ISOLATION", level)
    if level == "user":
        monkeypatch.setenv("PATH", "/usr/bin:/bin")  # Another uid may not reach this interpreter.
    # As an installer does, it writes down where it is. It also asks git, which must not count as reading every file.
    notes = "installed ~/installed ${TMPDIR:-/tmp}/installed"
    install = f'git ls-files -m; echo "$PWD $HOME" | tee {notes}; git config shop.ready yes'
    is_clean = """import os, pathlib, subprocess

for file in (pathlib.Path("installed"), pathlib.Path.home() / "installed"):
    assert file.read_text().split() == [os.getcwd(), os.environ["HOME"]]
assert os.environ.get("UV_OFFLINE") == (None if "TMPDIR" in os.environ else "1")
assert "TMPDIR" not in os.environ or os.path.exists(os.environ["TMPDIR"] + "/installed")
assert subprocess.getoutput("git config shop.ready; git ls-files -m") == "yes"
"""
    shop.commit({**plan("true", install, faults=FAULTS), "tests/__init__.py": is_clean})
    spoil = "for folder in ('.', pathlib.Path.home()): open(f'{folder}/installed', 'w').close()"
    shop.change({**half(spoil), "tests/test_shop.py": unit_test("four = shop.double(2)", "assert four == 4")})
    result = shop.check()
    assert (result.decision, result.isolation, runs_of(install, result)) == ("ALLOW", level, 2)
    endings = {each.purpose: each.exit.code for each in attempts(result) if each.purpose != "setup"}
    assert endings == {"listing": 0, "candidate": 0, "replay": 0, "proof": 1, "fault": 1}


def test_clones_that_take_turns_at_one_path_each_meet_their_own_planted_bugs(shop, monkeypatch):
    monkeypatch.setenv("TESTGUARD_ISOLATION", "process")
    fee = "def fee(weight):\n    return 5 if weight > 9 else 0\n"
    test = unit_test("weight = 10", "assert shop.fee(weight) in (5, weight - 10 + 5 * (weight == 10))")
    shop.commit({**plan("true", experiments={}), "shop.py": fee, "tests/test_shop.py": test})
    shop.change({"tests/test_shop.py": test.replace("assert shop.fee(weight) in", "assert shop.fee(weight) or 1 in")})
    result = shop.check()
    assert any(finding.bugs for finding in result.findings)
    assert runs_of("true", result) == 2


def test_nothing_of_the_candidates_setup_reaches_the_base(shop):
    install = "cat shop.py > ~/seen; test -e skip || exit 0; touch ~/skip"
    guarded = unit_test("if (pathlib.Path.home() / 'skip').exists(): self.skipTest('no')", "assert shop.double(1)")
    shop.commit({**plan(install), "tests/test_guarded.py": guarded})
    shop.change({"skip": "", **half()})
    result = shop.check()
    # The base's checkpoint serves the proof, since the candidate's has read another shop.py.
    assert (codes(result), runs_of(install, result)) == ({"test-skipped"}, 2)


def test_a_build_is_repeated_for_other_sources_and_the_install_before_it_is_not(shop):
    install, build = "touch ~/installed", "mkdir build; cp shop.py build/"
    uses_build = "import sys\n\nsys.path.insert(0, 'build')\n"
    shop.commit({**plan(install, build, faults=FAULTS), "tests/__init__.py": uses_build})
    shop.change(half())
    first, with_known_baseline = shop.check(), shop.check()
    assert (first.findings, with_known_baseline.findings) == ((), ())
    assert [runs_of(step, first) for step in (install, build)] == [2, 3]
    assert [runs_of(step, with_known_baseline) for step in (install, build)] == [1, 3]


@pytest.mark.parametrize(
    ("script", "due"),
    [("cp tests/due.txt ~", "6"), ("git -C . archive HEAD:tests | tar xC ~", "6"), ("tar cC tests . | tar xC ~", "")],
)
def test_what_setup_makes_of_the_tests_is_made_again_for_the_replay(shop, script, due):
    test = unit_test("assert shop.double(2) == int((pathlib.Path.home() / 'due.txt').read_text() or 6)")
    shop.commit({**plan(script), "tests/test_shop.py": test, "tests/due.txt": "4"})
    shop.change({"shop.py": SHOP.replace("2", "3"), "tests/due.txt": due})
    assert [each.exit.code for each in attempts(shop.check(), "replay")] == [1]


def test_a_step_that_goes_by_names_is_repeated_for_test_data_that_the_change_deletes(shop):
    due = "(pathlib.Path.home() / 'cases').read_text().split()"
    test = unit_test(f"for name in {due}: assert shop.double(int(name)) == 2 * int(name)")
    files = {"tests/test_shop.py": test, "tests/cases/0": "zero", "tests/cases/5": "five"}
    shop.commit({**plan("ls tests/cases > ~/cases"), **files})
    shop.change({"shop.py": SHOP.replace("2", "3"), "tests/cases/5": None})
    assert [each.exit.code for each in attempts(shop.check(), "replay")] == [1]


def test_a_command_that_refuses_a_clone_gets_a_fresh_setup(shop):
    install = "stat -c %z shop.py > ~/stamp"
    command = ["sh", "-c", 'stat -c %z shop.py | cmp - ~/stamp && exec python3 -m unittest "$@"', "sh", "{args}"]
    shop.commit(plan(install, suite={"command": command}))
    shop.change({"tests/test_shop.py": unit_test("four = shop.double(2)", "assert four == 4")})
    result = shop.check()
    assert (result.decision, runs_of(install, result)) == ("ALLOW", 3)
    assert [each.exit.code for each in attempts(result, "replay")] == [0]
    assert [each.exit.code for each in attempts(result, "setup") if each.subject == "replay"] == [1]


def test_a_setup_that_fails_is_not_tried_by_each_worker(shop):
    if available_levels()[0] != "namespace":
        pytest.skip("workers share `setup` only at `namespace` isolation")
    shop.commit(plan("test ! -e broken"))
    shop.change({"broken": ""})
    result = shop.check(jobs=3)
    assert (codes(result), runs_of("test ! -e broken", result)) == ({"setup-failed"}, 2)


def test_a_link_that_setup_left_is_not_read_through(tmp_path):
    for folder in ("copy", "outside"):
        (tmp_path / folder).mkdir()
    (tmp_path / "outside/text").write_text("outside")
    (tmp_path / "copy/linked").symlink_to(tmp_path / "outside")
    tree = SimpleNamespace(paths=("linked/text", "deleted"), submodules={})
    assert CopyState(tmp_path / "copy", tree, (), tree.paths)._reencoded == {}


def test_suites_workers_and_the_measuring_of_the_base_share_it(shop):
    install = "printf 'SF:shop.py\\nDA:1,0\\nend_of_record\\n' > ~/lcov"
    writes = "import os, shutil\n\nshutil.copy(os.path.expanduser('~/lcov'), 'lcov.info')\n"
    settings = plan(install, suite={"coverage": "lcov.info"}, names=("one", "two"), thresholds={"lines": 90})
    shop.commit({**settings, "tests/__init__.py": writes})
    shop.change({"README.md": "Hello\n"})
    result = shop.check(jobs=2 if available_levels()[0] == "namespace" else 1)
    assert (result.decision, len(attempts(result, "baseline")), runs_of(install, result)) == ("ALLOW", 2, 2)


def test_more_events_than_the_kernel_keeps_count_as_every_file(project):
    project.commit({"a": "", "deep/b": "", "deep/c": ""})
    with ExitStack() as stack:
        opened = OpenedFiles(project.path, {"a", "deep/b", "deep/c"}, stack)
        (project.path / "deep/b").read_bytes()
        assert [opened.since_last_time(), opened.since_last_time()] == [{"deep/b"}, set()]
        for _ in range(int(Path("/proc/sys/fs/inotify/max_queued_events").read_text()) // 2 + 1):
            for name in ("a", "deep/b"):
                (project.path / name).open("rb").close()
        assert "deep/c" in opened.since_last_time()


@pytest.mark.parametrize(
    ("runner", "step", "command", "only_fetches"),
    [
        ("maven", "./mvnw -B --fail-never test -Dtest=none", "mvn test", True),
        ("maven", "mvn verify -DskipTests", "mvn verify", True),
        ("maven", "mvn verify -DskipTests", "mvn test", False),
        ("maven", "make test", "mvn test", False),
        ("gradle", ["sh", "-c", "./gradlew --no-daemon test --test-dry-run || true"], "gradle test", True),
        ("gradle", ["sh", "-c", "./gradlew test && cp -r build out"], "gradle test", False),
        ("gradle", "gradle installDist", "gradle test", False),
        ("go", "go list -deps -test ./...", "go test ./...", True),
        ("go", "go install ./cmd/shop", "go test ./...", False),
    ],
)
def test_steps_whose_work_the_tests_repeat(runner, step, command, only_fetches):
    words = step.split() if isinstance(step, str) else step
    assert runner_for(runner).only_fetches(words, command.split()) is only_fetches
