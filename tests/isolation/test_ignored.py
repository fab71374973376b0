import os
from dataclasses import replace
from pathlib import Path

import pytest

from testguard.isolation.command import Layout
from testguard.isolation.namespace_level import NamespaceSandbox
from testguard.isolation.sandbox import _maker
from tests.isolation.world import write
from tests.support import require

MODULES = {
    "node_modules/left/index.js": "module.exports = require('@shop/core')",
    "node_modules/left/cli.js": "#!/bin/sh\necho cli\n",
    "node_modules/.bin/left": Path("../left/cli.js"),
    "node_modules/.vite/results.json": "stale",
}
WORKSPACE = {"node_modules/@shop/core": Path("../../packages/core")}


def snapshot(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path: (path.read_bytes(), path.stat().st_uid, path.stat().st_mode) for path in files}


@pytest.mark.parametrize("links", [{}, WORKSPACE], ids=["single", "workspace"])
def test_a_borrowed_folder_takes_caches_that_never_reach_the_checkout(world, links):
    write(world.checkout, MODULES | links)
    before = snapshot(world.checkout)
    sandbox = world.open(borrowed=("node_modules",))
    script = "left; cd node_modules; test ! -e .vite/results.json; mkdir -p .vite .cache; touch .vite/a .cache/b"
    assert world.shell(script, path=(sandbox.root / "node_modules/.bin",)) == "cli"
    assert snapshot(world.checkout) == before


@pytest.mark.parametrize("links", [{}, WORKSPACE], ids=["single", "workspace"])
def test_a_confined_test_cannot_change_a_borrowed_file(confined, links):
    write(confined.checkout, MODULES | links)
    before = snapshot(confined.checkout)
    confined.open(borrowed=("node_modules",))
    confined.run("sh", "-c", "cd node_modules/left; echo x >> index.js; chmod 777 index.js; rm cli.js; touch new")
    assert snapshot(confined.checkout) == before


@pytest.mark.slow
def test_workspace_packages_resolve_to_the_copy_even_from_a_dependency(world):
    require("node")
    write(world.checkout, MODULES | WORKSPACE | {"packages/core/index.js": "module.exports = 'checkout'"})
    write(world.copy, {"packages/core/index.js": "module.exports = 'copy'"})
    world.open(borrowed=("node_modules",))
    assert world.shell("node -p \"require('left') + ' ' + require('@shop/core')\"") == "copy copy"


def test_without_overlays_node_modules_is_copied_and_the_rest_is_read_only(namespace):
    write(namespace.checkout, MODULES | {".venv/pyvenv.cfg": "venv"})
    layout = Layout(namespace.checkout, namespace.copy, namespace.path / "scratch", borrowed=("node_modules", ".venv"))
    working = _maker(namespace.level).keywords["bubblewrap"]
    namespace.sandbox = NamespaceSandbox(layout, replace(working, overlays=False))
    namespace.sandbox.open(namespace)
    assert namespace.shell("mkdir node_modules/.cache; cat .venv/pyvenv.cfg; ! touch .venv/new 2> /dev/null") == "venv"


def test_private_files_are_writable_and_keep_their_times(world):
    write(world.checkout, {"target/debug/app": "built", "target/link": world.checkout / "source", "source": "old"})
    write(world.copy, {"source": "new"})
    os.utime(world.checkout / "target/debug/app", (1000, 1000))
    world.open(private=("target",))
    assert world.shell("stat -c %Y target/debug/app; cat target/link; echo x > target/debug/app") == "1000\nnew"
    assert (world.checkout / "target/debug/app").read_text() == "built"


def test_a_path_of_the_copy_wins_over_an_ignored_one(world):
    write(world.checkout, {"build/a": "old", "build/b": "b", "vendor/a": "old", "vendor/b": "b"})
    write(world.copy, {"build/a": "new", "vendor/a": "new"})
    world.open(private=("build",), borrowed=("vendor",))
    assert world.shell("cat build/a build/b vendor/a vendor/b") == "newbnewb"


def test_nothing_is_written_through_a_committed_link(world):
    (outside := world.path / "outside").mkdir()
    write(world.checkout, {"app/build/a": "a", "app/node_modules/m/b": "b", "dist/c": "c"})
    write(world.copy, {"app": outside, "dist": outside})
    world.open(private=("app/build", "dist"), borrowed=("app/node_modules",))
    world.shell("true")
    assert (list(outside.iterdir()), outside.stat().st_uid) == ([], os.getuid())


def test_a_hidden_file_does_not_come_along(confined):
    write(confined.checkout, {"local/key.pem": "dummy-secret", "local/a": "a", "deps/in/key.pem": "dummy-secret"})
    hidden = (confined.checkout / "local/key.pem", confined.checkout / "deps/in/key.pem")
    confined.open(private=("local",), borrowed=("deps",), hidden=hidden)
    assert confined.shell("cat local/* deps/in/key.pem 2> /dev/null || true") == "a"


def test_the_scripts_of_a_private_virtual_environment_use_its_copy(world):
    launcher = f"#!{world.checkout}/.venv/bin/python\n"
    write(world.checkout, {".venv/bin/python": '#!/bin/sh\ntouch "$0.installed"\n', ".venv/bin/pip": launcher})
    world.open(private=(".venv",))
    world.shell(".venv/bin/pip")
    assert [(root / ".venv/bin/python.installed").exists() for root in (world.copy, world.checkout)] == [True, False]
