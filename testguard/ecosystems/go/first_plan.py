"""Fetching what Go would otherwise download while it tests."""

import re

from testguard.adapters.first_plan import Folder, Recipe
from testguard.ecosystems.go.modules import is_passed_over
from testguard.ecosystems.go.runners.gotest.selection import relative
from testguard.ecosystems.go.runners.gotest.sources import PLATFORM, packages_of
from testguard.model.paths import is_within

_SET_BY_GO = re.compile(rf"{PLATFORM}|unix|cgo|gc|gccgo|race|[am]san|go1\.\d+|goexperiment\.\w+|ignore")


def go_recipe(folder: Folder) -> Recipe:
    steps = [] if folder.has("vendor/modules.txt") else [["go", "mod", "download"]]
    tags = ", ".join(sorted(_tags_of_tests(folder) - set(re.findall(r"[\w.]+", " ".join(folder.command)))))
    notes = [f"Some tests are behind build tags ({tags}). To require them, add -tags to the command."] if tags else []
    return Recipe(steps, notes)


def _tags_of_tests(folder: Folder) -> set[str]:
    files = (
        file
        for path, package in packages_of(folder.tree).items()
        if is_within(path, folder.path) and not is_passed_over(relative(path, folder.path))
        for file in package.test_files
    )
    tags = (tag for file in files for tag in re.findall(r"(?<![!\w.])[\w.]+", file.constraint))
    return {tag for tag in tags if not _SET_BY_GO.fullmatch(tag)}
