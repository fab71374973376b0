import os
import shutil
import subprocess
from pathlib import Path

import pytest

from testguard.isolation.toolchains import furnish
from testguard.isolation.visibility import secret_places
from testguard.model.plan import Isolation
from tests.isolation.world import World, write
from tests.support import require


def test_a_moved_cargo_home_gives_its_settings_and_keeps_its_logins(tmp_path, monkeypatch):
    settings = '[registries.a]\nindex = "r"\n'
    write(tmp_path / "moved", {"config.toml": f'{settings}token = "dummy"\n', "credentials.toml": "dummy"})
    monkeypatch.setenv("CARGO_HOME", str(tmp_path / "moved"))
    furnish(tmp_path / "home")
    assert {file.name: file.read_text() for file in (tmp_path / "home/.cargo").iterdir()} == {"config.toml": settings}
    assert (tmp_path / "moved/credentials.toml").resolve() in secret_places(tmp_path / "checkout", ())


@pytest.mark.parametrize("level", list(Isolation))
def test_what_setup_installs_comes_first_on_path_and_the_callers_own_programs_do_not(level, monkeypatch):
    with World(level) as world:
        write(world.path / "cargo", {"bin/true": "#!/bin/sh\nexit 1\n"})
        monkeypatch.setenv("CARGO_HOME", str(world.path / "cargo"))
        world.shell('env true; cp /bin/echo "$CARGO_HOME/bin/false"')
        assert world.shell("env false installed") == "installed"


@pytest.mark.slow
@pytest.mark.parametrize("level", list(Isolation))
def test_cargo_install_serves_later_commands_and_leaves_the_callers_home_alone(level, monkeypatch):
    require("cargo")
    with World(level) as world:
        own = {
            "bin/greet": "#!/bin/sh\necho old\n",
            ".crates.toml": '[v1]\n"greet 0.1.0 (path+file:///elsewhere)" = ["greet"]\n',
        }
        write(world.path / "cargo", own)
        monkeypatch.setenv("CARGO_HOME", str(world.path / "cargo"))
        manifest = '[package]\nname = "greet"\nversion = "0.2.0"\nedition = "2021"\n'
        write(world.copy, {"Cargo.toml": manifest, "src/main.rs": 'fn main() { println!("new") }'})
        path = (readable_rust(world.path / "rust"),) if level is Isolation.USER else ()
        world.shell("cargo install --quiet --debug --offline --path .", network=True, path=path)
        assert world.shell("greet") == "new"
        assert files_in(world.path / "cargo") == own


@pytest.mark.parametrize("level", list(Isolation))
def test_a_fetch_can_add_to_the_index_and_update_it(level, monkeypatch):
    index = "registry/index/example.com-0123456789abcdef/.cache"
    with World(level) as world:
        own = {f"{index}/se/rd/serde": "old"}
        write(world.path / "cargo", own)
        monkeypatch.setenv("CARGO_HOME", str(world.path / "cargo"))
        write(world.copy, {"Cargo.toml": ""})
        world.shell(f'cd "$CARGO_HOME/{index}"; echo newer >>se/rd/serde; echo added >se/rd/serde_json', network=True)
        assert world.shell(f'cat "$CARGO_HOME/{index}"/se/rd/*') == "oldnewer\nadded"
        assert files_in(world.path / "cargo") == own


@pytest.mark.parametrize("level", list(Isolation))
def test_compiled_packages_can_be_read_and_replaced_and_the_checkouts_stay(level):
    with World(level) as world:
        own = {"debug/deps/liba-0123456789abcdef.rlib": "old", "debug/deps/shop-0123456789abcdef": "a program"}
        write(world.checkout / "target", own)
        world.open(private=("target",))
        script = "cd target/debug/deps; cat *; echo x >>liba-*.rlib; echo new >t; mv t liba-*.rlib; cat *"
        assert world.shell(f"exec 2>/dev/null; bash -c '{script}'") == "oldnew"
        assert files_in(world.checkout / "target") == own


def readable_rust(folder):
    """The machine's own may lie in a home that another user cannot enter. Return the folder of its programs."""
    printed = subprocess.run(["rustc", "--print", "sysroot"], check=True, capture_output=True, text=True)
    sysroot = Path(printed.stdout.strip())
    if not sysroot.is_relative_to(Path.home()):
        return sysroot / "bin"
    is_same_disk = sysroot.stat().st_dev == folder.parent.stat().st_dev
    for part in ("bin", "lib"):
        shutil.copytree(sysroot / part, folder / part, copy_function=os.link if is_same_disk else shutil.copy)
    return folder / "bin"


def files_in(folder):
    return {str(file.relative_to(folder)): file.read_text() for file in folder.rglob("*") if file.is_file()}
