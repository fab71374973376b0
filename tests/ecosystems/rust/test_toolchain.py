import pytest

from testguard.isolation.toolchains import furnish
from testguard.isolation.visibility import secret_places
from testguard.model.plan import Isolation
from tests.isolation.world import World, write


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
