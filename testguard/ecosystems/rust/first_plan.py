"""Fetching what Cargo would otherwise download while it tests."""

from testguard.adapters.first_plan import Folder, Recipe


def cargo_recipe(folder: Folder) -> Recipe:
    return Recipe([["cargo", "fetch", *["--locked"] * bool(folder.nearest("Cargo.lock"))]])
