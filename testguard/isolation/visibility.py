"""Which of the machine's files the tests can read: the system, and the programs that they are meant to start."""

import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from testguard.isolation.toolchains import locate, real_homes

SYSTEM = tuple(
    Path("/", name)
    for name in (
        *("usr", "bin", "sbin", "lib", "lib32", "lib64", "libx32", "etc", "opt", "sys", "snap", "nix", "gnu/store"),
        *("var/cache/fontconfig", "var/lib/dpkg", "var/lib/ca-certificates", "run/current-system"),
    )
)
_CI_FILES = (
    *("RUNNER_TEMP", "GITHUB_OUTPUT", "GITHUB_ENV", "GITHUB_PATH", "GITHUB_STATE", "GITHUB_STEP_SUMMARY"),
    "GITHUB_EVENT_PATH",
)
_NEVER = tuple(map(Path, ("/proc", "/dev")))
_SHARED = tuple(map(Path, ("/tmp", "/var/tmp", "/run", "/var/run", "/home")))
_EDITABLE_PATH = re.compile(r"^(/.*?)\s*$|: '(/[^']+)'", re.MULTILINE)


def within(path: Path, folders: Iterable[Path]) -> bool:
    text = f"{path}/"
    return any(text.startswith(f"{folder}/") for folder in folders)


def secret_places(checkout: Path, hidden: Iterable[Path]) -> list[Path]:
    """Return what stays unseen even where it lies in a folder that the tests can read."""
    cargo = locate("CARGO_HOME", (".cargo",))
    places = [
        *hidden,
        *real_homes(),
        *(Path(os.environ[name]) for name in _CI_FILES if os.environ.get(name)),
        *([cargo / "credentials.toml", cargo / "credentials"] if cargo else []),
        # GitLab keeps its file variables and git credentials here.
        Path(f"{checkout}.tmp"),
    ]
    return [place for place in map(Path.resolve, places) if not any(within(path, [place]) for path in SYSTEM)]


def search_path(first: Iterable[Path] = (), rest: str | None = None) -> list[Path]:
    """A relative entry would let the candidate stand in for any program, so it is dropped."""
    folders = [*first, *map(Path, (rest or os.environ.get("PATH") or os.defpath).split(os.pathsep))]
    return [folder for folder in dict.fromkeys(folders) if folder.is_absolute()]


def needed_to_run(folders: Iterable[Path], named: Iterable[Path], checkout: Path) -> set[Path]:
    """Return what the programs in `folders` need, and the `named` paths, with all that links lead to."""
    homes = tuple(real_homes())
    found = {Path(sys.base_prefix), Path(__file__).parent.parent, Path("/etc/resolv.conf"), *named}
    for folder in {Path(sys.executable).resolve().parent, *folders}:
        with suppress(OSError):
            found |= _behind(folder, homes, folder.stat().st_mtime_ns)
    reached = {hop for path in found for hop in _hops(path) if os.access(hop, os.F_OK)}
    return {
        path
        for path in reached
        if not within(path, (checkout, *_NEVER)) and path != Path("/")
        if not any(within(private, [path]) for private in (*homes, *_SHARED))
    }


@lru_cache(maxsize=256)
def _behind(folder: Path, homes: tuple[Path, ...], _modified: int) -> frozenset[Path]:
    if folder.resolve() in (Path("/usr/bin"), Path("/usr/sbin")):
        return frozenset()
    with os.scandir(folder) as entries:
        targets = {hop.parent for entry in entries if entry.is_symlink() for hop in _hops(Path(entry))}
    found = {path for place in {folder, *targets} for path in _installation(place, homes)}
    return frozenset(found | {path for prefix in found for path in _python_sources(prefix)})


def _installation(folder: Path, homes: tuple[Path, ...]) -> list[Path]:
    """Programs need what was installed with them, but a home is no installation."""
    if "node_modules" in folder.parts:
        return [Path(*folder.parts[: folder.parts.index("node_modules") + 1])]
    prefix = folder.parent
    if folder.name not in ("bin", "sbin", "shims", "condabin") or prefix in homes:
        return [folder]
    if prefix.name == ".local" or os.access(prefix / ".git", os.F_OK):
        return [folder, prefix / "lib", prefix / "libexec"]
    is_prefix = any(os.access(prefix / part, os.F_OK) for part in ("lib", "libexec", "share", "pyvenv.cfg"))
    return [prefix] if is_prefix else [folder]


def _python_sources(prefix: Path) -> Iterator[Path]:
    """Yield a virtual environment's interpreter, and the folders of packages that are installed as editable."""
    with suppress(OSError):
        for home in re.findall(r"^home = (.+)$", (prefix / "pyvenv.cfg").read_text(errors="replace"), re.MULTILINE):
            yield Path(home).parent
    with suppress(OSError):
        for packages in prefix.glob("lib/python*/site-packages"):
            for file in (*packages.glob("*.pth"), *packages.glob("__editable__*finder.py")):
                for line, mapped in _EDITABLE_PATH.findall(file.read_text(errors="replace")):
                    yield Path(line or mapped)


def _hops(path: Path) -> Iterator[Path]:
    """Yield a path and each step on the way to the file that it names."""
    for _ in range(16):
        path = Path(os.path.normpath(path))
        yield path
        if not os.path.islink(path):  # noqa: PTH114 - never raises
            break
        path = path.parent.resolve() / path.readlink()
    yield Path(os.path.realpath(path))


def outermost(paths: Iterable[Path], hidden: Iterable[Path]) -> list[Path]:
    """Drop each path that another already shows, unless something hidden lies between the two."""
    hidden = set(hidden)
    kept: set[Path] = set()
    for path in sorted(set(paths) - hidden):
        if next((parent for parent in path.parents if parent in kept or parent in hidden), None) not in kept:
            kept.add(path)
    return sorted(kept)


def around(path: Path, hidden: Iterable[Path]) -> Iterator[Path]:
    """Yield the largest parts of `path` that hold nothing hidden, for Landlock, which can only allow."""
    inside = [secret for secret in hidden if within(secret, [path])]
    if not inside:
        yield path
    elif path not in inside:
        for child in path.iterdir():
            if not child.is_symlink():
                yield from around(child, inside)
