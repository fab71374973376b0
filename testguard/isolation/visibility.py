"""Which of the machine's files the tests can read: the system, and the programs that they are meant to start."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from testguard.adapters.toolchain import known_tools
from testguard.isolation.toolchains import locate, real_homes

SYSTEM = tuple(
    Path("/", name)
    for name in (
        *("usr", "bin", "sbin", "lib", "lib32", "lib64", "libx32", "etc", "opt", "sys", "snap", "nix", "gnu/store"),
        *("var/cache/fontconfig", "var/lib/dpkg", "var/lib/ca-certificates", "run/current-system"),
    )
)
# Through these, a step of GitHub Actions reads the job's secrets or steers the later steps.
_CI_FILES = (
    *("RUNNER_TEMP", "GITHUB_OUTPUT", "GITHUB_ENV", "GITHUB_PATH", "GITHUB_STATE", "GITHUB_STEP_SUMMARY"),
    "GITHUB_EVENT_PATH",
)
_NEVER = tuple(map(Path, ("/proc", "/dev")))
_SHARED = tuple(map(Path, ("/tmp", "/var/tmp", "/run", "/var/run", "/home")))


def within(path: Path, folders: Iterable[Path]) -> bool:
    text = f"{path}/"
    return any(text.startswith(f"{folder}/") for folder in folders)


def secret_places(checkout: Path, hidden: Iterable[Path]) -> list[Path]:
    """Return what stays unseen even where it lies in a folder that the tests can read."""
    places = [*hidden, *real_homes(), *(Path(os.environ[name]) for name in _CI_FILES if os.environ.get(name))]
    # GitLab keeps its file variables and git credentials here.
    places.append(Path(f"{checkout}.tmp"))
    for cache in known_tools().caches:
        if folder := locate(cache.variable, cache.places):
            places += [folder / name for name in cache.logins]
    # Nothing would run if a place that holds a part of the system were hidden, such as a home at `/bin`.
    return [place for place in map(Path.resolve, places) if not any(within(path, [place]) for path in SYSTEM)]


def search_path(first: Iterable[Path] = (), rest: str | None = None) -> list[Path]:
    """A relative entry would let the candidate stand in for any program, so it is dropped."""
    folders = [*first, *map(Path, (rest or os.environ.get("PATH") or os.defpath).split(os.pathsep))]
    return [folder for folder in dict.fromkeys(folders) if folder.is_absolute()]


def named_paths(values: Iterable[str]) -> list[Path]:
    """Return the files and folders that these values of variables open to the tests."""
    return [Path(part) for value in values for part in value.split(os.pathsep) if part.startswith("/")]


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
    """Return the installations of a folder's programs. `_modified` is there to outdate the cached answer."""
    if folder.resolve() in (Path("/usr/bin"), Path("/usr/sbin")):
        return frozenset()
    with os.scandir(folder) as entries:
        targets = {hop.parent for entry in entries if entry.is_symlink() for hop in _hops(Path(entry))}
    found = {path for place in {folder, *targets} for path in _installation(place, homes)}
    outside = {path for prefix in found for needed_by in known_tools().needed_by for path in needed_by(prefix)}
    return frozenset(found | outside)


def _installation(folder: Path, homes: tuple[Path, ...]) -> list[Path]:
    """Programs need what was installed with them, but a home is no installation."""
    tools, prefix = known_tools(), folder.parent
    for above in (*reversed(folder.parents), folder):
        if above.name in tools.module_folders:
            return [above]
    if folder.name not in ("bin", "sbin", *tools.program_folders) or prefix in homes:
        return [folder]
    # These hold much else beside programs.
    if prefix.name == ".local" or os.access(prefix / ".git", os.F_OK):
        return [folder, prefix / "lib", prefix / "libexec"]
    is_prefix = any(
        os.access(prefix / part, os.F_OK) for part in ("lib", "libexec", "share", *tools.environment_markers)
    )
    return [prefix] if is_prefix else [folder]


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
