"""The interpreter and the virtual environment in which a Python suite runs."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from testguard.adapters.runner import Place, Tooling
from testguard.model.paths import ancestors
from testguard.model.plan import Suite

INSIDE = Path(__file__).with_name("inside")
ENVIRONMENT_FOLDERS = (".venv/", "venv/")


def python_tooling(place: Place) -> Tooling:
    """Put the checkout's environment on PATH. With `setup`, the copy gets one of its own to install into."""
    environment = environment_of(place.suite, place.checkout)
    if not place.suite.setup:
        return Tooling(path=(environment / "bin",) if environment else ())
    inside = environment.relative_to(place.checkout) if environment else Path(place.suite.directory, ".venv")
    own = place.root / inside
    script = Path(shutil.copy(INSIDE / "layer.py", place.home / ".testguard-layer.py"))
    layer = (interpreter(environment), str(script), str(own), str(place.checkout), str(place.root))
    # Poetry and Pipenv would otherwise make an environment of their own, unless this one lies beside their files.
    return Tooling(env={"VIRTUAL_ENV": str(own)}, path=(own / "bin",), before_setup=(layer,))


def environment_of(suite: Suite, checkout: Path) -> Path | None:
    folders = (checkout / folder / name for folder in ancestors(suite.directory) for name in ENVIRONMENT_FOLDERS)
    return next((folder for folder in folders if (folder / "pyvenv.cfg").is_file()), None)


def interpreter(environment: Path | None) -> str:
    """Debian and macOS have only `python3`."""
    return "python" if environment or shutil.which("python") else "python3"


def installed_paths(suite: Suite, checkout: Path) -> list[Path]:
    """Name the interpreter and the folders of its packages."""
    environment = environment_of(suite, checkout)
    python = Path(shutil.which(interpreter(None)) or "/")
    # A version manager's shim stands for any of its interpreters.
    prefixes = [environment] if environment else [python.parent.parent, *python.parent.parent.glob("versions/*")]
    return [python, *(folder for prefix in prefixes for folder in prefix.glob("lib/python3*/*-packages"))]


def own_extensions(suite: Suite, checkout: Path) -> Iterator[tuple[str, int]]:
    """An installer notes in `direct_url.json` which folder a package was built from."""
    for packages in installed_paths(suite, checkout):
        for origin in packages.glob("*.dist-info/direct_url.json"):
            with suppress(OSError):
                if f'"{(checkout / suite.directory).as_uri()}"' in origin.read_text():
                    files = re.findall(r"(?m)^([^,]+\.(?:so|pyd)),", origin.with_name("RECORD").read_text())
                    for file in (packages / name for name in files):
                        yield os.fspath(file).removeprefix(f"{checkout}/"), file.stat().st_mtime_ns
