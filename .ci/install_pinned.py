"""Make FOLDER a virtual environment with this checkout of TestGuard. `install-from-checkout` finds the Python.

pip gets uv, and uv gets the rest with pip's settings. Where that fails, pip gets the rest too, more slowly.
"""

import ast
import importlib.util
import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import venv
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent
PINNED = ("--quiet", "--no-deps", "--require-hashes", "--only-binary=:all:")
REQUIREMENTS = f"--requirement={CHECKOUT / 'requirements.txt'}"
UV_REQUIREMENT = f"--requirement={CHECKOUT / '.ci/requirements-uv.txt'}"
PIP_INSTALL = ("install", *PINNED, "--no-compile", "--no-cache-dir", "--no-user", "--disable-pip-version-check")
# Half of pip's time goes into the thousands of uv's files in an index, each of which it holds against every tag.
_TAGS_OF_UV = ("--implementation=py", "--python-version=3", "--abi=none", "--ignore-requires-python")
_START_PIP = """
import gc, runpy, sys
gc.disable()
sys.path[:0] = {!r}
runpy.run_module("pip", run_name="__main__", alter_sys=True)
"""

# A later section outranks an earlier one.
_SECTIONS = ("global", "install", ":env:")
_ALIASES = {"pypi-url": "index-url", "default-timeout": "timeout"}
_YES = ("y", "yes", "t", "true", "on", "1")


def main(folder: Path) -> int:
    venv.create(folder, symlinks=True)
    python = folder / "bin/python"
    with ThreadPoolExecutor() as pool:
        own_code = pool.submit(_add_own_code, folder, python)
        if not _install_with_uv(folder, python):
            print("uv could not install TestGuard's dependencies, so pip tries.", file=sys.stderr)
            if _pip("--python", python, *PIP_INSTALL, REQUIREMENTS).wait():
                return 1
        own_code.result()
    launcher = folder / "bin/testguard"
    start = shlex.join([str(python), "-I", "-c", "from testguard.cli import main; main()"])
    launcher.write_text(f'#!/bin/sh\nexec {start} "$@"\n')
    launcher.chmod(0o755)
    return 0


def _add_own_code(folder: Path, python: Path) -> None:
    """Building a wheel would download a build backend that nothing pins."""
    package = Path(sysconfig.get_path("purelib", "venv", {"base": str(folder)})) / "testguard"
    shutil.copytree(CHECKOUT / "testguard", package, ignore=shutil.ignore_patterns("__pycache__"), dirs_exist_ok=True)
    # The analysis process may not store bytecode, and would compile its part at each start. The dependencies are left
    # as they are: a stage imports a small part of them, and stores that itself.
    subprocess.run([python, "-I", "-m", "compileall", "-q", package], check=True)


def _install_with_uv(folder: Path, python: Path) -> bool:
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        listing = _pip("config", "list", stdout=subprocess.PIPE)
        download = _pip(*PIP_INSTALL, *_TAGS_OF_UV, f"--target={scratch}", UV_REQUIREMENT)
        listed = os.fsdecode(listing.communicate()[0])
        if download.wait() or listing.returncode:
            return False
        settings = pip_settings(listed)
        # The working directory can hold a pull request's uv.toml or pyproject.toml.
        own = ("--no-config", f"--cache-dir={scratch}/cache", f"--python={python}", *PINNED, REQUIREMENTS)
        command = [f"{scratch}/bin/uv", "pip", "install", *own, *uv_options(settings, os.environ)]
        try:
            return subprocess.run(command, env=uv_environment(settings, os.environ)).returncode == 0
        except OSError:
            return False


def _pip(*arguments: str | Path, stdout: int | None = None) -> subprocess.Popen[bytes]:
    """Start the machine's pip, or the one that Python keeps for new environments. Installing that takes seconds."""
    wheels = []
    if not importlib.util.find_spec("pip"):
        places = (sysconfig.get_config_var("WHEEL_PKG_DIR"), f"{sysconfig.get_path('stdlib')}/ensurepip/_bundled")
        wheels = [str(wheel) for place in places if place for wheel in Path(place).glob("pip-*.whl")]
    # A quiet pip would list no settings.
    env = os.environ | {"PIP_QUIET": "0", "PIP_REQUIRE_VIRTUALENV": "0", "PIP_ROOT_USER_ACTION": "ignore"}
    return subprocess.Popen(
        [sys.executable, "-I", "-c", _START_PIP.format(wheels[:1]), *arguments], env=env, stdout=stdout
    )


def pip_settings(listing: str) -> dict[str, str]:
    """Return what `pip install` makes of the output of `pip config list`."""
    entries = [line.partition("=") for line in listing.splitlines()]
    settings = {}
    for section in _SECTIONS:
        for key, _, text in entries:
            name = key.removeprefix(f"{section}.")
            if name != key and (value := ast.literal_eval(text)):
                settings[_ALIASES.get(name, name)] = value
    return settings


def uv_options(settings: Mapping[str, str], env: Mapping[str, str]) -> list[str]:
    # pip looks in all indexes. The hashes make that safe.
    options = ["--index-strategy=unsafe-best-match"]
    if settings.get("no-index", "").lower() in _YES:
        options.append("--no-index")
    options += (f"--find-links={os.path.expanduser(place)}" for place in settings.get("find-links", "").split())  # noqa: PTH111
    options += (f"--allow-insecure-host={host}" for host in settings.get("trusted-host", "").split())
    bundle = settings.get("cert") or env.get("REQUESTS_CA_BUNDLE") or env.get("CURL_CA_BUNDLE")
    return [*options, f"--cert={Path(bundle).expanduser()}" if bundle else "--system-certs"]


def uv_environment(settings: Mapping[str, str], env: Mapping[str, str]) -> dict[str, str]:
    """An address can hold a password, so it goes here. A job's own `UV_` variables are meant for its project."""
    given = {
        "UV_DEFAULT_INDEX": settings.get("index-url"),
        "UV_INDEX": " ".join(settings.get("extra-index-url", "").split()),
        "UV_HTTP_TIMEOUT": settings.get("timeout", "").partition(".")[0],
        "SSL_CLIENT_CERT": settings.get("client-cert"),
        **dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"), settings.get("proxy")),
    }
    inherited = {name: value for name, value in env.items() if not name.startswith("UV_")}
    return inherited | {name: value for name, value in given.items() if value}


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).absolute()))
