import subprocess
import venv

import pytest

from testguard.adapters.toolchain import known_tools, names_in
from testguard.ecosystems.python.runners.environment import INSIDE
from testguard.isolation.visibility import needed_to_run
from tests.isolation.world import write


def test_a_virtual_environment_brings_its_interpreter_and_its_editable_packages(tmp_path):
    write(tmp_path, {"base/bin/python": "", "clone/helper.py": "", "other/secret": "", "venv/bin/pip": ""})
    write(tmp_path / "venv", {"pyvenv.cfg": f"home = {tmp_path}/base/bin\n"})
    write(tmp_path / "venv", {"lib/python3.12/site-packages/helper.pth": f"{tmp_path}/clone\n"})
    shown = needed_to_run([tmp_path / "venv/bin"], [], tmp_path / "checkout")
    assert {path.name for path in shown if path.parent == tmp_path} == {"venv", "base", "clone"}


@pytest.mark.parametrize(
    ("message", "name"),
    [
        ("ModuleNotFoundError: No module named 'shop.tables'", "shop.tables"),
        ("ImportError: cannot import name 'tables' from 'shop' (shop/__init__.py)", "shop.tables"),
        ("[Errno 2] No such file or directory: 'data/a.txt'", "data/a.txt"),
    ],
)
def test_an_error_names_what_is_missing(message, name):
    assert [found for found, _ in names_in(message, known_tools().not_found)] == [name]


@pytest.mark.slow
def test_an_isolated_build_does_not_see_the_packages_under_the_copys_environment(tmp_path):
    """The pip that comes with Python is needed, since the latest ones isolate a build in another way."""
    venv.create(tmp_path / "machine", symlinks=True, with_pip=True)
    [packages] = tmp_path.glob("machine/lib/*/site-packages")
    (packages / "old_tool.py").touch()
    layer = [tmp_path / "machine/bin/python", INSIDE / "layer.py", tmp_path / "copy", tmp_path, tmp_path]
    subprocess.run(layer, check=True)
    (tmp_path / "pyproject.toml").write_text('[build-system]\nrequires = []\nbuild-backend = "b"\nbackend-path = ["."]')
    (tmp_path / "b.py").write_text("import old_tool")
    python = tmp_path / "copy/bin/python"
    assert subprocess.run([python, tmp_path / "b.py"]).returncode == 0
    built = subprocess.run([python, "-m", "pip", "install", "--no-index", tmp_path], capture_output=True, text=True)
    assert "No module named 'old_tool'" in built.stderr
