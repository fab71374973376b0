"""`history` on real repositories of each shape."""

import json
import os
import signal
import subprocess
import sys
import time

import click
import jsonschema
import psutil
import pytest

import testguard
from testguard.analysis.secrecy import Secrets, holding
from testguard.cli.group import testguard as group
from testguard.cli.output import run_command, write_files
from testguard.git.process import Git
from testguard.history import workers
from testguard.history.mainline import last_changes
from testguard.pipeline.differences import findings_in
from testguard.plan.schemas import schema_text
from testguard.render.history.text import history_lines
from tests.support import Project, codes, plan

# Anything that imported it would leave a trace.
CALC = "open('ran', 'w')\n\n\ndef add(a, b):\n    return a + b\n"
TESTS = "from calc import add\n" + "".join(
    f"\n\ndef test_{name}():\n    assert add({n}, 1) == {n + 1}\n" for n, name in enumerate("abcd")
)


def branch(project, name, *commits):
    project.git("checkout", "-qb", name, "main")
    for files in commits:
        project.commit(files)
    project.git("checkout", "-q", "main")


def merge(project, *branches, message="Merge", evil=None):
    project.git("merge", "-q", "--no-ff", "--no-commit", *branches)
    project.write(evil or {})
    project.git("commit", "-qam", message)
    return project.git("rev-parse", "HEAD")


@pytest.fixture(scope="module")
def past(tmp_path_factory):
    """A project, and its changes by name, oldest first."""
    project = Project(tmp_path_factory.mktemp("past") / "calc")
    project.git("config", "uploadpack.allowFilter", "true")
    project.commit({"calc.py": CALC})
    made = {"first tests": project.commit({"test_calc.py": TESTS})}
    made["breaks the plan"] = project.commit({".testguard.yml": "suites: ["})
    made["under a broken plan"] = project.commit({".testguard.yml": None})

    loosened = project.edited("test_calc.py", "== 1", ">= 0")
    branch(project, "undone", loosened, {"test_calc.py": TESTS, "one.md": ""})
    made["takes its weakening back"] = merge(project, "undone", message="Merge pull request #7 from a/b\n\nTidy up")
    branch(project, "harmless", {"two.md": ""})
    made["evil merge"] = merge(project, "harmless", evil=loosened)
    branch(project, "left", {"three.md": ""})
    branch(project, "right", project.edited("test_calc.py", "\n\ndef test_d():\n    assert add(3, 1) == 4\n", ""))
    made["octopus"] = merge(project, "left", "right")
    made["new expectation"] = project.commit(project.edited("test_calc.py", "== 2", "== 20"))
    made["weakening"] = project.commit(project.edited("test_calc.py", "== 3", "> 0"))
    return project, made


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.fixture(scope="module")
def whole_run(past, tmp_path_factory):
    project, _ = past
    project.write({"test_calc.py": "", "untracked.txt": ""})
    before, out = contents(project.path), tmp_path_factory.mktemp("out") / "new/history.json"
    done = project.cli("history", "--jobs", "3", "--out", out)
    return done, json.loads(out.read_text()), contents(project.path) == before


def test_each_change_of_the_branch_has_its_own_verdict(past, whole_run):
    names = {commit: name for name, commit in past[1].items()}
    found = [
        (names[change["commit"]], change["decision"], [each["code"] for each in change["findings"]])
        for change in whole_run[1]["changes"]
    ]
    assert found == [
        ("weakening", "REQUIRE_APPROVAL", ["assertion-weakened"]),
        ("new expectation", "REQUIRE_APPROVAL", ["expectation-changed"]),
        ("octopus", "REQUIRE_APPROVAL", ["test-removed"]),
        ("evil merge", "REQUIRE_APPROVAL", ["assertion-weakened"]),
        ("takes its weakening back", "ALLOW", []),
        ("under a broken plan", None, ["plan-invalid"]),
        ("breaks the plan", "BLOCK", ["proposed-plan-invalid"]),
        ("first tests", None, ["plan-invalid"]),
    ]


def test_the_document_fits_its_schema_and_adds_up(whole_run):
    document = whole_run[1]
    jsonschema.validate(document, json.loads(schema_text("history")))
    assert (document["schema"], document["branch"], document["ends_at"]) == (
        "testguard.history/v1",
        "main",
        "first-commit",
    )
    reasons = {"assertion-weakened": 2, "expectation-changed": 1, "test-removed": 1, "proposed-plan-invalid": 1}
    totals = {"changes": 8, "allowed": 1, "interrupted": 5, "not_checked": 2, "with_weakenings": 3}
    assert document["totals"] == totals | {"reasons": reasons}
    merged = document["changes"][4]
    assert (merged["author"], merged["title"], merged["is_merge"]) == ("Author", "Tidy up (#7)", True)


def test_it_exits_0_with_progress_apart_and_leaves_the_checkout_alone(whole_run):
    done, _, is_unchanged = whole_run
    assert (done.returncode, is_unchanged) == (0, True)
    assert "judging past changes (0 of 8)" in done.stderr
    assert "would have interrupted 5 of the 6 changes that it could check (83%)" in done.stdout
    assert "before: assert add(2, 1) == 3" in done.stdout


def test_the_library_gives_what_diff_gives_from_a_new_interpreter(past, monkeypatch, capfd):
    project, _ = past
    alone = testguard.diff(project.path, "main~", candidate="main")
    monkeypatch.setenv("TESTGUARD_SIGNING_KEY", "not for a worker")
    with holding(Secrets()):
        history = testguard.diff_history(project.path, last=1)
    assert [(change.decision, change.findings) for change in history.changes] == [(alone.decision, alone.findings)]
    assert (history.ends_at, capfd.readouterr()) == ("limit", ("", ""))


def test_a_trial_plan_stands_in_even_where_the_plan_was_broken(past, tmp_path):
    project, made = past
    (tmp_path / "trial.yml").write_text(plan())
    history = testguard.diff_history(project.path, made["under a broken plan"], last=1, plan=tmp_path / "trial.yml")
    assert (history.changes[0].decision, history.trial_plan) == ("ALLOW", str(tmp_path / "trial.yml"))


def test_a_trial_plan_is_read_once_with_todays_files_and_must_fit_each_change(project):
    project.commit({"calc.py": CALC})
    project.commit({"app/test_calc.py": TESTS, "old.md": ""})
    project.commit({"old.md": None})
    project.write({"new.patch": "It fits no past commit.\n"})
    pipe, its_end = os.pipe()
    os.write(its_end, plan({"directory": "app"}, faults=[{"patch": "new.patch"}]).encode())
    os.close(its_end)
    history = testguard.diff_history(project.path, jobs=1, plan=f"/dev/fd/{pipe}")
    os.close(pipe)
    assert [(each.decision, codes(each)) for each in history.changes] == [("ALLOW", set()), (None, {"plan-invalid"})]
    assert "does not fit the project as it was then" in "\n".join(history_lines(history))


@pytest.mark.parametrize(
    "arguments",
    [("--last", "0"), ("--base", "nowhere"), ("--plan", "absent.yml"), ("--plan", "calc.py"), ("--out", ".")],
    ids=" ".join,
)
def test_wrong_usage_is_one_error_and_exit_4(past, arguments, monkeypatch, capsys):
    monkeypatch.chdir(past[0].path)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    assert run_command(group, ["history", "--format", "json", *arguments]) == 4
    assert [each["level"] for each in json.loads(capsys.readouterr().out)["findings"]] == ["error"]


def clone(project, folder, *options):
    project.git("clone", "-q", *options, project.path.as_uri(), folder)
    return folder


def test_the_oldest_commit_of_a_shallow_clone_is_not_judged_against_nothing(past, tmp_path):
    project, made = past
    history = testguard.diff_history(clone(project, tmp_path / "clone", "--depth=2"), last=5)
    assert [(change.commit, codes(change)) for change in history.changes] == [
        (made["weakening"], {"assertion-weakened"})
    ]
    assert history.ends_at == "shallow-clone"


@pytest.mark.parametrize("left_out", ["blob:none", "tree:0"])
def test_a_partial_clone_is_completed_at_once_and_not_written_to(past, tmp_path, left_out):
    folder = clone(past[0], tmp_path / "clone", f"--filter={left_out}")
    before = contents(folder)

    def lose_the_remote(step):
        if step.startswith("judging"):
            patch.setenv("GIT_ALLOW_PROTOCOL", "none")

    with pytest.MonkeyPatch.context() as patch:
        history = testguard.diff_history(folder, last=2, progress=lose_the_remote)
    assert [codes(change) for change in history.changes] == [{"assertion-weakened"}, {"expectation-changed"}]
    assert contents(folder) == before


def test_what_a_partial_clone_cannot_fetch_is_not_checked(past, tmp_path, monkeypatch):
    folder = clone(past[0], tmp_path / "clone", "--filter=blob:none")
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "none")
    [change] = testguard.diff_history(folder, last=1).changes
    assert (change.decision, codes(change)) == (None, {"environment-fault"})


def test_a_report_for_a_link_that_leads_nowhere_is_wrong_usage(tmp_path):
    (tmp_path / "page.html").symlink_to("gone/page.html")
    with pytest.raises(click.UsageError, match="cannot write"):
        write_files({tmp_path / "page.html": ""})


def test_a_worker_that_dies_costs_one_change(past, monkeypatch):
    project, made = past

    def fatal_once(change):
        if change.binding.candidate == made["weakening"]:
            os.kill(os.getpid(), signal.SIGKILL)
        return findings_in(change)

    monkeypatch.setattr(workers, "findings_in", fatal_once)
    history = testguard.diff_history(project.path, last=2, jobs=1)
    assert [codes(change) for change in history.changes] == [{"environment-fault"}, {"expectation-changed"}]


def processes_using(temporary):
    environments = (process.info["environ"] or {} for process in psutil.process_iter(["environ"]))
    return sum(environment.get("TMPDIR") == str(temporary) for environment in environments)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def test_ctrl_c_leaves_no_process_and_no_file(past, tmp_path):
    """The analysis never ends by itself, as on a very large change."""
    start = (
        "import pathlib, time; from testguard.analysis import questions; from testguard.cli import main\n"
        f"questions._observations = lambda _: (pathlib.Path({str(tmp_path / 'stuck')!r}).touch(), time.sleep(600))\n"
        "main()"
    )
    temporary = tmp_path / "temporary"
    temporary.mkdir()
    command = [sys.executable, "-c", start, "history", "--jobs", "2", "--format", "json"]
    env = os.environ | {"TMPDIR": str(temporary)}
    with subprocess.Popen(command, cwd=past[0].path, env=env, stdout=subprocess.PIPE, process_group=0) as process:
        wait_until((tmp_path / "stuck").exists)
        assert processes_using(temporary) >= 4
        os.killpg(process.pid, signal.SIGINT)
        answer = json.loads(process.communicate()[0])
    assert (process.returncode, answer["execution"]) == (4, "cancelled")
    wait_until(lambda: not processes_using(temporary))
    assert list(temporary.iterdir()) == []


def written_commit(project, message, *, parents=1, date=b"1700000000 +0000", extra=b""):
    """Git would refuse or repair some of these, but other tools have written them."""
    head = project.commit({})
    who = b"Ren\xe9 <r@example.com> " + date
    tree = project.git("rev-parse", "HEAD^{tree}")
    others = [project.git("commit-tree", "-m", "Other", tree) for _ in range(parents - 1)]
    lines = [f"tree {tree}".encode(), *(f"parent {each}".encode() for each in (head, *others))]
    text = b"\n".join([*lines, b"author " + who, b"committer " + who + extra, b"", message])
    git = Git(project.path)
    commit = git.line("hash-object", "-w", "-t", "commit", "--literally", "--stdin", stdin=text)
    changes, _ = last_changes(git, commit, 1)
    return changes[0]


@pytest.mark.parametrize(
    ("message", "options", "title"),
    [
        (b"caf\xe9 \x1b[31m%x00\n\nbody", {}, "caf\ufffd \x1b[31m%x00"),
        (b"caf\xe9", {"extra": b"\nencoding ISO-8859-1"}, "café"),
        (b"before\0after", {}, "before"),
        (b"", {"date": b"99999999999999 +0000"}, ""),
        (b"No date", {"date": b""}, "No date"),
        (b"Merge branch 'a' into 'main'\n\nFix it\n\nSee merge request g/p!12\n", {"parents": 2}, "Fix it (!12)"),
        (b"Merge branch 'a'\n\nSee merge request g/p!12\n", {"parents": 2}, "Merge branch 'a'"),
        (b"Merge branch 'a'\n\n# Conflicts:\n", {"parents": 2}, "Merge branch 'a'"),
    ],
)
def test_any_commit_can_be_listed(project, message, options, title):
    assert json.loads(written_commit(project, message, **options).model_dump_json())["title"] == title
