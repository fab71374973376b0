"""What of the base's `target` folder serves another tree.

Cargo goes by modification times for all that lies in the repository, so none of that is kept, and it is always built
again. What is kept is the packages from registries and git, and rustc's incremental cache, which goes by content.
"""

import tomllib
from collections.abc import Collection, Iterator
from functools import partial
from pathlib import Path

from testguard.adapters.kept import KeptCache
from testguard.ecosystems.rust.manifests import all_manifests
from testguard.model.paths import join
from testguard.model.regex import Regex
from testguard.model.source import Tree
from testguard.source.config_files import listed, table

_PROFILE = r"(?:[\w.]+(?:-[\w.]+){2,}/)?[\w-]+"
_FINGERPRINT = Regex(rf"{_PROFILE}/\.fingerprint/([\w-]+)-([0-9a-f]{{16}})/")
_OF_A_UNIT = Regex(rf"{_PROFILE}/(?:deps|build|\.fingerprint)/[\w-]+-([0-9a-f]{{16}})\b")
_INCREMENTAL = Regex(rf"{_PROFILE}/incremental/(?!.*-working/)")
_SCRIPT_OUTPUT = Regex(rf"({_PROFILE}/build/[\w-]+-([0-9a-f]{{16}}))/output")
_PATH_FOR_THE_BUILD = Regex(r"(?m)^cargo::?(?!:|rerun-if-|warning=).*?[=,\s](?:-\w)?(/.*)")
_ALWAYS_THERE = Regex(r"^/(usr|lib\w*)(/|$)|/registry/src/")
_STEERS_EVERY_BUILD = Regex(r"(^|/)(\.cargo/|rust-toolchain)")


def kept_target(tree: Tree, workspace: str) -> KeptCache:
    return KeptCache(join(workspace, "target"), partial(_pick, tree), _is_built_alike, goes_by_paths=True)


def _is_built_alike(base: Tree, tree: Tree, differing: Collection[str]) -> bool:
    """A path that is a file of neither is a submodule, which may hold vendored packages."""
    return not any(
        _STEERS_EVERY_BUILD.search(path) or not (path in base.paths or path in tree.paths) for path in differing
    )


def _pick(tree: Tree, target: Path, written: list[str]) -> Iterator[str]:
    # A vendored package has a source in the lock file too.
    own = {table(manifest, "package").get("name") for manifest in all_manifests(tree).values()}
    foreign = _fetched_packages(target.with_name("Cargo.lock")) - own
    units = {found[2] for found in map(_FINGERPRINT.match, written) if found and found[1] in foreign}
    units -= {run[2] for run in map(_SCRIPT_OUTPUT.fullmatch, written) if run and not _is_portable(target / run[1])}
    for path in written:
        if _INCREMENTAL.match(path) or ((unit := _OF_A_UNIT.match(path)) and unit[1] in units):
            yield path


def _is_portable(run: Path) -> bool:
    """Say whether the regular files in this folder are all that a build script made. If not, it must run again."""
    named = _PATH_FOR_THE_BUILD.findall((run / "output").read_text(errors="replace"))
    stays_at_home = all(f"/{run.name}/out" in path or _ALWAYS_THERE.search(path) for path in named)
    return stays_at_home and not any(path.is_symlink() for path in run.rglob("*"))


def _fetched_packages(lock: Path) -> set[str]:
    """Read the copy's lock file, since many libraries commit none."""
    try:
        locked = tomllib.loads(lock.read_text()) if lock.is_file() and not lock.is_symlink() else {}
    except ValueError:
        return set()
    packages = list(map(table, listed(locked.get("package"))))
    local = {str(each.get("name")) for each in packages if "source" not in each}
    return {str(each.get("name")) for each in packages} - local
