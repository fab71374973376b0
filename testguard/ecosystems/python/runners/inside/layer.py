"""Give a copy a `.venv` of its own, so that `setup` installs nothing outside it.

Run by the project's interpreter as `layer.py VENV CHECKOUT ROOT`.
"""

from __future__ import annotations

import importlib.util
import site
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

_LARGEST_SCRIPT = 2**16


def relocate(folder: Path, checkout: str, root: str) -> None:
    """A copied environment still names the checkout in its scripts and editable installs."""
    for file in [*folder.glob("bin/*"), *folder.glob("lib/*/site-packages/*.pth")]:
        if file.is_file() and not file.is_symlink() and file.stat().st_size < _LARGEST_SCRIPT:
            content = file.read_bytes()
            if checkout != root and checkout.encode() in content:
                file.write_bytes(content.replace(checkout.encode(), root.encode()))


def layer(folder: Path) -> None:
    """Make an environment that sees this interpreter's packages, and has its scripts."""
    venv.create(folder, symlinks=True, with_pip=importlib.util.find_spec("pip") is None)
    [packages] = folder.glob("lib/*/site-packages")
    # Sorted last, so that what setup installs comes first.
    # Only by the plain line does pip know to keep these out of a build, which would else get an old setuptools.
    lines = [f"{path}\nimport site; site.addsitedir({path!r})\n" for path in site.getsitepackages()]
    (packages / "zzz-testguard.pth").write_text("".join(lines))
    for script in Path(sysconfig.get_path("scripts")).iterdir():
        own = folder / "bin" / script.name
        if own.exists() or not script.is_file() or script.stat().st_size > _LARGEST_SCRIPT:
            continue
        first, _, rest = script.read_bytes().partition(b"\n")
        if first.startswith(b"#!") and b"python" in first:
            own.write_bytes(b"#!" + bytes(folder / "bin/python") + b"\n" + rest)
            own.chmod(0o755)


if __name__ == "__main__":
    target = Path(sys.argv[1])
    if not (target / "pyvenv.cfg").exists():
        layer(target)
    else:
        relocate(target, sys.argv[2], sys.argv[3])
        if not any(target.glob("lib/*/site-packages/pip")):  # uv makes environments without it.
            subprocess.run([target / "bin/python", "-m", "ensurepip"], check=False)
