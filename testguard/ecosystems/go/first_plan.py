"""Fetching what Go would otherwise download while it tests."""

import re

from testguard.adapters.first_plan import Folder, Recipe
from testguard.ecosystems.go.modules import WORKSPACE, is_passed_over
from testguard.ecosystems.go.runners.gotest.sources import PLATFORM, packages_of, tags_in
from testguard.model.paths import is_within, relative
from testguard.model.regex import Regex

_SET_BY_GO = Regex(rf"{PLATFORM}|unix|cgo|gc|gccgo|race|[am]san|go1\.\d+|goexperiment\.\w+|ignore")


def go_recipe(folder: Folder) -> Recipe:
    tags = ", ".join(sorted(_tags_of_tests(folder) - tags_in(folder.command)))
    notes = [f"Some tests are behind build tags ({tags}). To require them, add -tags to the command."] if tags else []
    return Recipe([] if folder.has("vendor/modules.txt") else [_download(folder)], notes)


def _download(folder: Folder) -> list[str]:
    """In a workspace, `go mod download` fetches more than the tests need, and adds its sums to `go.work.sum`."""
    if not folder.has(WORKSPACE):
        return ["go", "mod", "download"]
    return [
        "go",
        "list",
        "-e",
        "-deps",
        "-test",
        *(word for word in folder.command if word.startswith(("-tags=", "./"))),
    ]


def _tags_of_tests(folder: Folder) -> set[str]:
    files = (
        file
        for path, package in packages_of(folder.tree).items()
        if is_within(path, folder.path) and not is_passed_over(relative(path, folder.path))
        for file in package.test_files
    )
    tags = (tag for file in files for tag in re.findall(r"(?<![!\w.])[\w.]+", file.constraint))
    return {tag for tag in tags if not _SET_BY_GO.fullmatch(tag)}
