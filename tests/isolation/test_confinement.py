"""What `user` and `namespace` keep from the tests. Every secret, socket and server here is the test's own."""

import os
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from testguard.isolation.supervisor.linux import landlock_version
from testguard.model.plan import Isolation
from tests.isolation.world import PYTHON, World, write
from tests.support import unavailable


@pytest.fixture
def blind(confined):
    if confined.level is Isolation.USER and landlock_version() < 2:
        unavailable("the kernel has no Landlock")
    return confined


def connect(world, family, address, **options):
    return world.run(PYTHON, "-c", f"import socket; socket.socket({int(family)}).connect({address!r})", **options).code


def test_files_beside_the_copy_can_be_neither_read_nor_written(blind, monkeypatch):
    secrets = [
        "key.pem",
        "checkout/.git/config",
        "bundle/result.json",
        "cache/base.json",
        "runner/token",
        "home/.netrc",
    ]
    write(blind.path, dict.fromkeys([*secrets, "output"], "dummy-secret"))
    (blind.path / "output").chmod(0o666)
    monkeypatch.setenv("HOME", str(blind.path / "home"))
    blind.run("cat", *(blind.path / name for name in secrets))
    assert "dummy-secret" not in blind.output
    blind.run("sh", "-c", f"echo forged > {blind.path}/output")
    assert (blind.path / "output").read_text() == "dummy-secret"


def test_secrets_inside_a_visible_toolchain_stay_hidden(blind, monkeypatch):
    tools = blind.path / "tools"
    write(tools, {"bin/tool": "#!/bin/sh\n", "lib/data": "public"})
    write(tools, dict.fromkeys(["key.pem", "bundle/log", "temp/token"], "dummy-secret"))
    monkeypatch.setenv("RUNNER_TEMP", str(tools / "temp"))
    blind.open(hidden=(tools / "key.pem", tools / "bundle"))
    blind.run("sh", "-c", f"cd {tools}; cat lib/data key.pem bundle/log temp/token", path=(tools / "bin",))
    assert "public" in blind.output
    assert "dummy-secret" not in blind.output


def test_a_link_made_by_the_tests_does_not_widen_their_view(blind):
    write(blind.path, {"vault/bin/tool": "dummy-secret"})
    path = (blind.open().root / "bin",)
    blind.shell(f"mkdir bin; ln -s {blind.path}/vault/bin/tool bin/tool")
    blind.run("cat", "bin/tool", path=path)
    assert "dummy-secret" not in blind.output


def test_a_folder_that_the_plan_names_can_be_read(blind):
    write(blind.path, {"data/set.csv": "1,2"})
    assert blind.shell('cat "$DATA/set.csv"', env={"DATA": str(blind.path / "data")}) == "1,2"


def test_the_callers_processes_are_out_of_reach(confined):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, env={"TOKEN": "dummy-secret"}) as other:
        confined.run("sh", "-c", f"cat /proc/{other.pid}/environ; kill -0 {other.pid} && echo reached")
    assert "dummy-secret" not in confined.output
    assert "reached" not in confined.output


def test_the_tests_have_no_privilege(confined):
    status = dict(line.split(":", 1) for line in confined.shell("cat /proc/self/status").splitlines())
    assert "0" not in status["Uid"].split() + status["Gid"].split() + status["Groups"].split()
    assert (int(status["CapPrm"], 16), int(status["NoNewPrivs"])) == (0, 1)


def test_a_private_socket_is_out_of_reach(confined):
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(str(confined.path / "engine.sock"))
        server.listen()
        (confined.path / "engine.sock").chmod(0o660)
        assert connect(confined, socket.AF_UNIX, server.getsockname()) == 1


def test_only_network_true_reaches_the_machines_loopback(namespace):
    with socket.create_server(("127.0.0.1", 0)) as server:
        assert connect(namespace, socket.AF_INET, server.getsockname()) == 1
        assert connect(namespace, socket.AF_INET, server.getsockname(), network=True) == 0


def test_the_uid_has_an_account_with_the_throwaway_home(namespace):
    printed = namespace.shell(f"{PYTHON} -c 'import os, pwd; print(pwd.getpwuid(os.getuid()).pw_dir)'")
    assert printed == str(namespace.sandbox.home)


def test_shared_memory_and_terminals_work(confined):
    assert confined.run(PYTHON, "-c", "import multiprocessing, os; multiprocessing.Lock(); os.openpty()").code == 0


def test_a_virtual_environment_works_with_home_elsewhere(namespace, monkeypatch):
    monkeypatch.setenv("HOME", str(namespace.path))
    assert namespace.shell("python -c 'import pytest, sys, testguard; print(sys.prefix)'") == sys.prefix


def test_an_interpreter_in_a_private_folder_needs_the_namespace_level(confined):
    write(confined.path, {"private/tools/bin/tool": "#!/bin/sh\n"})
    (confined.path / "private").chmod(0o700)
    startable = confined.open().can_start("tool", [confined.path / "private/tools/bin"])
    assert startable == (confined.level is Isolation.NAMESPACE)


def test_sandboxes_that_are_open_at_once_share_nothing(confined):
    worlds = [confined.enter_context(World(confined.level)) for _ in range(4)]
    barrier = threading.Barrier(len(worlds))

    def visit(world):
        world.shell("echo dummy-secret > note")
        barrier.wait()
        others = " ".join(f"{other.copy}/note" for other in worlds if other is not world)
        return world.shell(f"id -u; cat {others} 2> /dev/null || true")

    with ThreadPoolExecutor(len(worlds)) as pool:
        printed = list(pool.map(visit, worlds))
    assert all(text.isdigit() for text in printed)
    assert len(set(printed)) == (len(worlds) if os.getuid() == 0 else 1)


def test_the_candidate_cannot_make_a_level_look_unusable(confined):
    write(confined.path, {"private/shell": "#!/bin/sh\n"})
    (confined.path / "private").chmod(0o700)
    write(confined.copy, {"script": f"#!{confined.path}/private/shell\n", "link": confined.path / "private/shell"})
    sandbox = confined.open()
    assert sandbox.can_start("./script")
    assert sandbox.can_start("./link")


def test_the_machines_own_name_leads_to_the_private_loopback(namespace):
    script = "import socket; print(socket.gethostbyname(socket.gethostname()))"
    assert (namespace.run(PYTHON, "-c", script).code, namespace.output) == (0, "127.0.0.1\n")


def test_a_package_installed_as_editable_from_another_clone_can_be_imported(blind):
    write(blind.path, {"clone/helper.py": "print('imported')", "clone/.git/config": "dummy-secret"})
    subprocess.run([PYTHON, "-m", "venv", "--without-pip", blind.path / "venv"], check=True)
    write(next(blind.path.glob("venv/lib/*/site-packages")), {"helper.pth": f"{blind.path}/clone\n"})
    script = f"python -c 'import helper'; cat {blind.path}/clone/.git/config 2> /dev/null || true"
    assert blind.shell(script, path=(blind.path / "venv/bin",)) == "imported"
