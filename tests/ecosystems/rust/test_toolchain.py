from testguard.isolation.toolchains import furnish
from testguard.isolation.visibility import secret_places
from tests.isolation.world import write


def test_a_moved_cargo_home_gives_its_settings_and_keeps_its_logins(tmp_path, monkeypatch):
    settings = '[registries.a]\nindex = "r"\n'
    write(tmp_path / "moved", {"config.toml": f'{settings}token = "dummy"\n', "credentials.toml": "dummy"})
    monkeypatch.setenv("CARGO_HOME", str(tmp_path / "moved"))
    furnish(tmp_path / "home")
    assert {file.name: file.read_text() for file in (tmp_path / "home/.cargo").iterdir()} == {"config.toml": settings}
    assert (tmp_path / "moved/credentials.toml").resolve() in secret_places(tmp_path / "checkout", ())
