"""Installing a Python project and its test dependencies into the copy's own environment."""

import tomllib
from typing import Any

from testguard.adapters.first_plan import Folder, Recipe
from testguard.ecosystems.python.first_plan.needs import Needs, needs_of
from testguard.ecosystems.python.first_plan.tox import read_tox
from testguard.source.config_files import table

_PIP = ["python", "-m", "pip", "install"]
_UV = ["python", "-m", "uv"]


def python_recipe(folder: Folder) -> Recipe:
    pyproject = folder.parsed("pyproject.toml", tomllib.loads)
    tox = read_tox(folder, pyproject)
    needs = needs_of(folder, pyproject, tox)
    if pyproject and (workspace := folder.nearest("uv.lock")):
        members = table(workspace.parsed("pyproject.toml", tomllib.loads), "tool", "uv", "workspace")
        steps = _with_uv(needs, all_packages=bool(members) and workspace == folder, only_named_groups=bool(tox.groups))
    elif folder.has("poetry.lock") or table(pyproject, "tool", "poetry", "dependencies"):
        steps = _with_poetry(needs)
    else:
        steps = _with_pip(folder, pyproject, needs)
    calls = [line for line in tox.commands if "pytest" in line]
    notes = [f"tox runs `{call}`. Copy to `command` any argument that selects tests." for call in calls[:1]]
    return Recipe(steps, notes, tox.env)


def _with_uv(needs: Needs, *, all_packages: bool, only_named_groups: bool) -> list[list[str]]:
    # The lock file is tracked, so it must not change; and uv must not remove itself.
    sync = [*_UV, "sync", "--active", "--frozen", "--inexact"]
    sync += ["--all-packages"] * all_packages + ["--no-default-groups"] * only_named_groups
    sync += _options("--group", needs.names("group")) + _options("--extra", needs.names("extra"))
    return [[*_PIP, "uv"], sync, *_the_rest([*_UV, "pip", "install"], needs.names("file"), needs.packages)]


def _with_poetry(needs: Needs) -> list[list[str]]:
    # pipx keeps Poetry's own dependencies apart from the project's.
    install = ["python", "-m", "pipx", "run", "poetry", "install", "--no-interaction"]
    install += _options("--with", needs.names("group")) + _options("--extras", needs.names("extra"))
    return [[*_PIP, "pipx"], install, *_the_rest(_PIP, needs.names("file"), needs.packages)]


def _with_pip(folder: Folder, pyproject: dict[str, Any], needs: Needs) -> list[list[str]]:
    extras, groups, files = needs.names("extra"), _options("--group", needs.names("group")), needs.names("file")
    if _is_package(folder, pyproject):
        project = f".[{','.join(extras)}]" if extras else "."
        steps = [[*_PIP, "pip>=25.1"]] if groups else []  # The first that knows `--group`.
        return [*steps, [*_PIP, "-e", project, *groups], *_the_rest(_PIP, files, needs.packages)]
    steps = []
    if "project" in pyproject or groups:
        # pip cannot install a project's dependencies without building it.
        steps = [[*_PIP, "uv"], [*_UV, "pip", "install", "-r", "pyproject.toml", *_options("--extra", extras), *groups]]
    runtime = [name for name in ("requirements.txt", "requirements/base.txt") if folder.has(name)]
    return steps + _the_rest(_PIP, list(dict.fromkeys(runtime + files)), needs.packages)


def _is_package(folder: Folder, pyproject: dict[str, Any]) -> bool:
    has_sources = "project" in pyproject and any(name.startswith("src/") for name in folder.names())
    return "build-system" in pyproject or folder.has("setup.py") or has_sources


def _the_rest(install: list[str], files: list[str], packages: list[str]) -> list[list[str]]:
    """A file with hashes cannot share a command with anything else."""
    return [[*install, "-r", name] for name in files] + [[*install, *packages]] * bool(packages)


def _options(flag: str, values: list[str]) -> list[str]:
    return [part for value in values for part in (flag, value)]
