import json
import os
import pty
import subprocess
import sys

import pytest
from click.testing import CliRunner

from testguard.cli.group import COMMANDS
from testguard.cli.group import testguard as group
from testguard.model.result import Result
from testguard.render.words import printable
from tests.support import TESTGUARD, attempts, plan


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["check", "--no-such-flag"], "--no-such-flag"),
        (["chekc"], "chekc"),
        (["check", "--base", "nowhere"], "'nowhere' is not a commit"),
        (["diff", "--candidate=--all"], "'--all' is not a commit"),
        (["run", "--shard", "3/2"], "write I/N"),
        (["run", "--suite", "other"], "no suite 'other'"),
        (["plan", "--base", "nowhere"], "'nowhere' is not a commit"),
    ],
)
def test_wrong_usage_is_one_message_and_exit_4(shop, arguments, words):
    done = shop.cli(*arguments, "--format", "json")
    [finding] = json.loads(done.stdout)["findings"]
    assert (done.returncode, finding["code"], done.stderr) == (4, "usage-error", "")
    assert words in finding["message"]


def test_a_folder_that_is_no_repository_is_refused(tmp_path):
    done = subprocess.run([TESTGUARD, "check"], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (4, "")
    assert "is not a git checkout" in done.stdout


def test_a_machine_without_git_is_told_so(shop):
    done = shop.cli("diff", env={"PATH": "/nowhere"})
    assert (done.returncode, done.stdout.splitlines()[0]) == (4, "error[tool-missing]: git is not on PATH")


def test_the_verdict_says_what_where_and_what_next_in_plain_text(shop):
    shop.change(shop.edited("shop.py", "n * 2", "n * 2 + (n == 3)"))
    done = shop.cli("check")
    assert done.returncode == 2
    assert done.stdout.splitlines()[:5] == [
        "This change leaves 1 test failing.",
        "",
        "block[test-failed]: tests/test_shop.py::test_three failed",
        "       at: tests/test_shop.py:12",
        "   detail: assert 7 == 6",
    ]
    assert "3 required, 3 executed: 2 passed, 1 failed" in done.stdout
    assert "python -m pytest" in done.stdout
    assert "running the tests" in done.stderr
    assert "\x1b" not in done.stdout + done.stderr


@pytest.mark.parametrize(("no_color", "coloured"), [("", True), ("1", False)])
def test_a_terminal_gets_colour_unless_it_is_turned_off(shop, no_color, coloured):
    reader, terminal = pty.openpty()
    subprocess.run(
        [TESTGUARD, "diff"], cwd=shop.path, stdout=terminal, env=os.environ | {"NO_COLOR": no_color}, check=True
    )
    shown = os.read(reader, 4096)
    os.close(reader)
    os.close(terminal)
    assert (b"Allowed" in shown, b"\x1b[" in shown) == (True, coloured)


def test_the_authors_text_cannot_steer_a_terminal_or_a_ci_runner():
    text = printable("\x1b[2J\x1b]0;title\x07a\rb\u202e\n  ::error::x ##[group]y")
    assert text == "a\ufffdb\ufffd\n  \\::error::x ## [group]y"


def test_plan_says_why_each_obligation_is_in_or_out(shop):
    requirements = {"PAY": {"tests": ["*"], "when-changed": ["pay/"], "origin": "specs/pay.md"}}
    shop.commit({".testguard.yml": plan(requirements=requirements)})
    text = shop.cli("plan").stdout
    assert "in  suite unit\n  because: it applies to every change" in text
    assert (
        "out requirement PAY\n  because: no changed path is covered by `when-changed`\n   origin: specs/pay.md" in text
    )


def test_diff_loads_nothing_that_only_a_run_needs(shop):
    shop.change({"README.md": "Hello\n"})
    script = "import sys, testguard; assert testguard.diff().decision == 'ALLOW'; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", script], cwd=shop.path, text=True).split())
    assert not loaded & {
        "rich",
        "ruamel",
        "testguard.ecosystems.jvm.runners.maven",
        "requests",
        "cryptography",
        "jinja2",
        "psutil",
        "testguard.execution",
        "tree_sitter_python",
    }


def test_prune_keeps_the_newest_bundles(shop):
    shop.write({f".testguard/runs/{age}/result.json": "{}" for age in range(3)})
    for age in range(3):
        os.utime(shop.path / f".testguard/runs/{age}/result.json", (100 - age, 100 - age))
    assert shop.cli("prune", "--keep", "1").stdout == "Deleted 2 bundles.\n"
    assert [folder.name for folder in (shop.path / ".testguard/runs").iterdir()] == ["0"]


@pytest.mark.parametrize("name", COMMANDS)
def test_every_help_has_an_example(name):
    assert f"Example: testguard {name}" in CliRunner().invoke(group, [name, "--help"]).output


def test_the_demo_shows_green_pytest_beside_each_decision(tmp_path):
    done = subprocess.run([TESTGUARD, "demo"], cwd=tmp_path, capture_output=True, text=True)
    verdicts = [line for line in done.stdout.splitlines() if line.startswith(("Blocked", "Needs approval", "Allowed"))]
    assert (done.returncode, [line.partition(":")[0] for line in verdicts]) == (
        0,
        ["Blocked", "Needs approval", "Needs approval", "Allowed"],
    )
    assert "review[thin-test]" in done.stdout
    assert list(tmp_path.iterdir()) == []


def test_python_dash_m_is_the_command(shop):
    done = subprocess.run(
        [sys.executable, "-m", "testguard", "diff", "--base", "main"], cwd=shop.path, capture_output=True
    )
    assert (done.returncode, done.stdout.decode()) == (0, shop.cli("diff", "--base", "main").stdout)


@pytest.mark.parametrize(("flags", "cached"), [((), True), (("--no-cache",), False)])
def test_the_base_is_cached_unless_that_is_turned_off(shop, flags, cached):
    for _ in range(2):
        done = shop.cli("check", "--base", "main", "--format", "json", *flags)
    [listing] = attempts(Result.model_validate_json(done.stdout), "listing")
    assert listing.cached is cached
