import os
import subprocess
import sys
from pathlib import Path

import pytest

from testguard.isolation import home as homes
from tests.isolation.world import write


@pytest.fixture
def real(tmp_path, monkeypatch):
    write(tmp_path / "real", {".shoprc": "real", ".config/shop/login": "dummy", ".pyenv/version": "3"})
    monkeypatch.setenv("HOME", str(tmp_path / "real"))
    monkeypatch.delenv("PYENV_ROOT", raising=False)
    for name in ("CODEX_HOME", "CLAUDE_CONFIG_DIR", "SHOP_API_KEY", "GH_TOKEN", "SHOP_DIR", "TOKENIZERS", "LC_TIME"):
        monkeypatch.setenv(name, "real")
    return tmp_path / "real"


def kept():
    return {name for name, value in os.environ.items() if value == "real"}


def test_everything_is_restored_even_after_an_error(real):
    before = dict(os.environ)
    with pytest.raises(KeyError), homes.isolated_home() as home:  # noqa: PT012
        assert Path.home() == home
        assert all(Path(os.environ[name]).is_relative_to(home) for name in ("XDG_CACHE_HOME", "LOCALAPPDATA"))
        os.environ["ADDED"] = os.environ["NO_SUCH_VARIABLE"]
    assert (dict(os.environ), home.exists()) == (before, False)


def test_credentials_and_redirects_come_only_by_opt_in(real):
    with homes.isolated_home() as home:
        assert (kept(), (home / ".shoprc").exists()) == ({"SHOP_DIR", "TOKENIZERS"}, False)
    with homes.isolated_home(pass_env=["GH_TOKEN", "HOME"], pass_home=[".config/shop"], clear=["SHOP_DIR"]) as home:
        assert (kept(), Path.home()) == ({"GH_TOKEN", "TOKENIZERS"}, home)
        assert (home / ".config/shop/login").read_text() == "dummy"


def test_an_empty_override_cannot_undo_isolation(real):
    with homes.isolated_home(env={"HOME": None, "XDG_DATA_HOME": "", "SHOP_DIR": None, "EMPTY": ""}) as home:
        assert (os.environ["HOME"], os.environ["XDG_DATA_HOME"]) == (str(home), str(home / ".local/share"))
        assert (os.environ.get("SHOP_DIR"), os.environ["EMPTY"]) == (None, "")


def test_a_given_home_keeps_what_the_caller_put_there(real, tmp_path):
    write(given := tmp_path / "given", {".shoprc": "mine"})
    with homes.isolated_home(given, pass_home=[".shoprc", ".config/shop/login"]):
        (given / ".cache/made").write_text("")
    assert sorted(str(path.relative_to(given)) for path in given.rglob("*")) == [".cache", ".cache/made", ".shoprc"]
    assert (given / ".shoprc").read_text() == "mine"


def test_toolchains_of_the_real_home_are_still_found(real):
    with homes.isolated_home():
        assert os.environ["PYENV_ROOT"] == str(real / ".pyenv")


def test_a_path_outside_the_home_is_refused(real):
    with pytest.raises(ValueError, match="inside the home"), homes.isolated_home(pass_home=["../x"]):
        pass


def test_pytest_offers_the_fixture(isolated_home):
    assert Path.home() == isolated_home


def test_it_loads_no_library_into_the_callers_process():
    script = """import sys
before = set(sys.modules)
import testguard
with testguard.isolated_home():
    print(*{name.partition(".")[0] for name in sys.modules.keys() - before} - sys.stdlib_module_names)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["testguard"]
