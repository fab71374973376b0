import os
import signal
import subprocess
import sys
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from testguard.isolation.sandbox import available_levels, working_levels
from testguard.model.evidence import Stop
from testguard.model.finding import GateError
from testguard.model.plan import Isolation, Limits
from tests.isolation.world import PYTHON, World, running, write
from tests.support import Project


def sleeper(marker):
    return f"{PYTHON} -c 'import time; print(\"up\", flush=True); time.sleep(100)' {marker}"


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_output_status_and_signals_are_reported(world):
    pids = []
    ended = world.run("sh", "-c", "echo out; echo err > /dev/stderr; exit 7", on_start=pids.append)
    assert (ended.stop, ended.code, world.output, len(pids)) == (Stop.EXITED, 7, "out\nerr\n", 1)
    assert world.run("sh", "-c", "kill -9 $$").code == -9


def test_only_allowed_variables_get_in(world, monkeypatch):
    for name, value in {
        "SHOP_TOKEN": "dummy",
        "SHOP_URL": "given",
        "LANG": "de_DE",
        "PIP_INDEX_URL": "https://index.example/simple",
        "PIP_EXTRA_INDEX_URL": "https://me:dummy@index.example/simple",
    }.items():
        monkeypatch.setenv(name, value)
    printed = world.shell("env", pass_env=("SHOP_URL", "HOME", "LANG"), env={"TZ": "CET", "XDG_CONFIG_HOME": ""})
    env = dict(line.split("=", 1) for line in printed.splitlines())
    assert "dummy" not in printed
    assert (env["SHOP_URL"], env["CI"], env["TZ"], env["LANG"]) == ("given", "true", "CET", "C.UTF-8")
    assert env["PIP_INDEX_URL"] == "https://index.example/simple"
    assert env["XDG_CONFIG_HOME"] == f"{world.sandbox.home}/.config"


@pytest.mark.parametrize(
    ("address", "is_passed"),
    [
        ("https://index.invalid/whl/cu118/manylinux2014/", True),
        ("https://index.invalid/api/v4/projects/12345678/packages/pypi/simple", True),
        ("https://index.invalid/artifactory/MyCompanyRepo/simple", True),
        ("https://index.invalid/simple/?token=dummy", False),
        ("https://index.invalid/dummy-Zq81xK47/shop/simple", False),
        ("https://index.invalid/simple https://index.invalid/0b5e2c9a-dummy/simple", False),
    ],
)
def test_an_index_is_passed_on_only_without_a_token(plain, monkeypatch, address, is_passed):
    monkeypatch.setenv("PIP_EXTRA_INDEX_URL", address)
    assert plain.shell('echo "$PIP_EXTRA_INDEX_URL"', network=True) == (address if is_passed else "")


def test_home_and_copy_persist_between_commands(world):
    world.shell("echo 1 > ~/kept; echo 2 > made")
    assert world.shell("cat ~/kept made; pwd").split() == ["1", "2", str(world.sandbox.root)]
    assert not any(world.checkout.iterdir())


def test_a_new_folder_carries_files_and_a_pipe_both_ways(world):
    folder = world.open().new_folder("attempt")
    (folder / "in").write_text("hello")
    (folder / "in").chmod(0o600)
    os.mkfifo(folder / "pipe", 0o600)
    pipe = os.open(folder / "pipe", os.O_RDWR)
    world.shell(f"cp {folder}/in {folder}/out; echo event > {folder}/pipe")
    assert ((folder / "out").read_text(), os.read(pipe, 99)) == ("hello", b"event\n")
    os.close(pipe)


def test_programs_are_found_as_the_tests_will_find_them(world):
    write(world.copy, {"app/bin/tool": "#!/bin/sh\necho tool\n", "app/text": "", "app/odd": "#!/no/such/shell\n"})
    sandbox = world.open()
    path = (sandbox.root / "app/bin",)
    assert sandbox.can_start("tool", path)
    assert sandbox.can_start("bin/tool", directory="app")
    assert not sandbox.can_start("tool")
    assert world.run("tool", path=path).code == world.run("bin/tool", directory="app").code == 0
    reasons = {"tool": "it was not found", "app/text": "permission denied", "app/odd": "interpreter was not found"}
    for program, reason in reasons.items():
        ended = world.run(program)
        assert ended.stop is Stop.NOT_FOUND
        assert reason in ended.reason


def test_a_relative_entry_of_path_cannot_stand_in_for_a_program(plain, monkeypatch):
    write(plain.copy, {"false": "#!/bin/sh\n"})
    monkeypatch.setenv("PATH", f".::{os.environ['PATH']}")
    assert plain.run("false").code == 1


def test_detached_children_end_with_the_run(world):
    marker = uuid.uuid4().hex
    world.shell(f"mkfifo up; (setsid {sleeper(marker)} > up &); read line < up")
    assert not running(marker)


def test_a_timeout_sends_term(world):
    ended = world.run("sleep", "100", timeout=0.2)
    assert (ended.stop, ended.killed) == (Stop.TIMEOUT, False)


def test_cancelling_kills_what_ignores_term(namespace):
    cancel, marker = threading.Event(), uuid.uuid4().hex
    with ThreadPoolExecutor() as pool:
        run = pool.submit(namespace.run, "sh", "-c", f"trap '' TERM; {sleeper(marker)}", cancel=cancel)
        until(lambda: running(marker) and namespace.output == "up\n")
        cancel.set()
    assert (run.result().stop, run.result().killed, running(marker)) == (Stop.CANCELLED, True, [])


@pytest.mark.parametrize("level", list(Isolation))
def test_the_tests_die_with_testguard(level):
    marker = uuid.uuid4().hex
    script = (
        "import sys; from testguard.model.plan import Isolation; from tests.isolation.world import World\n"
        f"world = World(Isolation('{level}')); print(world.path, flush=True); world.run('sh', '-c', sys.argv[1])"
    )
    with World(level) as outer:
        command = [sys.executable, "-c", script, f"setsid {sleeper(marker)} & wait"]
        env = os.environ | {"TMPDIR": str(outer.path)}
        with subprocess.Popen(command, cwd=Path(__file__).parents[2], env=env, stdout=subprocess.DEVNULL) as gate:
            until(lambda: running(marker))
            gate.send_signal(signal.SIGKILL)
        until(lambda: not running(marker))


@pytest.mark.parametrize(
    ("limit", "amount", "script"),
    [
        ("output", 1000, "yes"),
        ("processes", 10, "for n in $(seq 20); do sleep 100 & done; wait"),
        ("memory", "60MB", f"{PYTHON} -c 'import time; held = b\"x\" * 10**8; time.sleep(100)'"),
    ],
)
def test_a_run_ends_at_a_limit(namespace, limit, amount, script):
    ended = namespace.run("sh", "-c", script, limits=Limits(**{limit: amount}))
    assert ended.stop is Stop.LIMIT
    assert f"limits.{limit}" in ended.reason
    assert len(namespace.output) < 1100


def test_killing_the_supervisor_is_no_pass(plain):
    ended = plain.run("sh", "-c", "kill -9 $PPID")
    assert (ended.stop, ended.code) == (Stop.FAULT, None)


def test_git_history_works_in_the_copy(world):
    commit = Project(world.checkout).commit({"a.txt": "one"})
    Project(world.copy)
    world.open(objects=(world.checkout / ".git/objects",))
    assert world.shell(f"git show {commit}:a.txt") == "one"


def test_a_level_is_tried_only_when_those_above_it_are_not_enough(monkeypatch):
    tried = []
    monkeypatch.setattr("testguard.isolation.sandbox.obstacle", tried.append)
    assert [next(working_levels())] == tried == [Isolation.NAMESPACE]


def test_the_level_can_be_capped(monkeypatch):
    monkeypatch.setenv("TESTGUARD_ISOLATION", "process")
    assert available_levels() == (Isolation.PROCESS,)
    monkeypatch.setenv("TESTGUARD_ISOLATION", "none")
    with pytest.raises(GateError, match="TESTGUARD_ISOLATION is 'none'"):
        available_levels()
