"""Fetching what Cargo would otherwise download while it tests, and getting nextest."""

import re

from testguard.adapters.first_plan import Folder, Recipe
from testguard.ecosystems.rust.nextest_config import CONFIG, config_in
from testguard.source.config_files import table

FIND_NEXTEST = "cargo nextest --version"
INSTALL_NEXTEST = "cargo install cargo-nextest --locked"

_VERSIONS = ("0.9.132", "0.9.100")
"""They need Rust 1.91 and 1.85. Cargo refuses at once to build one that needs a newer Rust than it has."""
OLDEST_FOR_NEXTEST = "1.85"
_BUILD_NOTE = (
    "nextest is built only where it is missing. That takes minutes in each check, "
    "so install it on your CI machine beforehand."
)


def cargo_recipe(folder: Folder) -> Recipe:
    return Recipe([["cargo", "fetch", *["--locked"] * bool(folder.nearest("Cargo.lock"))]])


def nextest_recipe(folder: Folder) -> Recipe:
    # Without optimisation and without the code that updates it, it builds much faster.
    install = f"{INSTALL_NEXTEST} --debug --no-default-features --features default-no-update --version"
    tries = [FIND_NEXTEST, *(f"{install} {version}" for version in _usable_versions(folder))]
    return Recipe([*cargo_recipe(folder).steps, ["sh", "-c", " || ".join(tries)]], [_BUILD_NOTE])


def _usable_versions(folder: Folder) -> list[str]:
    demand = config_in(folder.tree, folder.path_of(CONFIG)).get("nextest-version")
    required = _numbers(str(table(demand).get("required", "") if isinstance(demand, dict) else demand or ""))
    usable = [version for version in _VERSIONS if _numbers(version) >= required]
    return usable or [".".join(map(str, (*required, 0, 0)[:3]))]


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", version)[:3]))
