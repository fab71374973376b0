"""Installing a Python project and its test dependencies into the copy's own environment."""

import tomllib
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from testguard.adapters.first_plan import Folder
from testguard.ecosystems.python.first_plan.needs import Needs
from testguard.ecosystems.python.first_plan.tox import Tox, read_tox
from testguard.ecosystems.python.manifests import PROJECT_FILES, from_poetry
from testguard.model.paths import relative
from testguard.source.config_files import table

_PIP = ["python", "-m", "pip", "install"]
_UV = ["python", "-m", "uv"]
# pipx keeps an installer's own dependencies apart from the project's.
_PIPX = ["python", "-m", "pipx", "run"]
_RUNTIME_FILES = ("requirements.txt", "requirements/base.txt", "requirements/common.txt")
MANIFESTS = (*PROJECT_FILES, *_RUNTIME_FILES, "Pipfile", "requirements/dev.txt", "requirements/local.txt")

Steps = list[list[str]]


@dataclass
class Project:
    folder: Folder
    """Where its manifests are."""
    suite: Folder
    """Where the steps run."""
    is_application: bool = False
    """It runs from its folder, and may not build as a package."""

    @cached_property
    def pyproject(self) -> dict[str, Any]:
        return dict(self.folder.parsed("pyproject.toml", tomllib.loads))

    @cached_property
    def tox(self) -> Tox:
        return read_tox(self.folder, self.pyproject)

    @property
    def runtime_files(self) -> list[str]:
        return [name for name in _RUNTIME_FILES if self.folder.has(name)]

    def steps(self, needs: Needs) -> Steps:
        folder = self.folder
        if self.pyproject and (workspace := folder.nearest("uv.lock")):
            members = table(workspace.parsed("pyproject.toml", tomllib.loads), "tool", "uv", "workspace")
            return self._with_uv(needs, all_packages=bool(members) and workspace.path == folder.path)
        if folder.has("poetry.lock") or table(self.pyproject, "tool", "poetry", "dependencies"):
            return self._with_poetry(needs)
        if folder.has("Pipfile") and not self.runtime_files and not self._is_package:
            return self._with_pipenv(needs)
        return self._with_pip(needs)

    def _with_uv(self, needs: Needs, *, all_packages: bool) -> Steps:
        # The lock file is tracked, so it must not change; and uv must not remove itself.
        sync = [*_UV, "sync", "--active", "--frozen", "--inexact"]
        sync += ["--all-packages"] * all_packages + ["--no-default-groups"] * bool(self.tox.groups)
        sync += _options("--group", needs.names("group")) + _options("--extra", needs.names("extra"))
        return [[*_PIP, "uv"], sync, *self._the_rest([*_UV, "pip", "install"], needs.names("file"), needs.packages)]

    def _with_poetry(self, needs: Needs) -> Steps:
        install = [*_PIPX, "poetry", "install", "--no-interaction", *["--no-root"] * self.is_application]
        install += _options("--with", needs.names("group")) + _options("--extras", needs.names("extra"))
        return [[*_PIP, "pipx"], install, *self._the_rest(_PIP, needs.names("file"), needs.packages)]

    def _with_pipenv(self, needs: Needs) -> Steps:
        pipfile = self.folder.parsed("Pipfile", tomllib.loads)
        listed = from_poetry(table(pipfile, "packages") | table(pipfile, "dev-packages"))
        names = {name.lower() for group in ("packages", "dev-packages") for name in table(pipfile, group)}
        others = [name for name in needs.packages if name not in names]
        if not self.folder.has("Pipfile.lock"):
            return self._the_rest(_PIP, needs.names("file"), [*listed, *others])
        return [
            [*_PIP, "pipx"],
            [*_PIPX, "pipenv", "sync", "--dev"],
            *self._the_rest(_PIP, needs.names("file"), others),
        ]

    def _with_pip(self, needs: Needs) -> Steps:
        extras, files, manifest = needs.names("extra"), needs.names("file"), self._from_suite("pyproject.toml")
        home = "" if manifest == "pyproject.toml" else f"{manifest}:"
        groups = _options("--group", [home + name for name in needs.names("group")])
        if self._is_package:
            project = self._from_suite(".") + (f"[{','.join(extras)}]" if extras else "")
            steps = [[*_PIP, "pip>=25.1"]] if groups else []  # The first that knows `--group`.
            return [*steps, [*_PIP, "-e", project, *groups], *self._the_rest(_PIP, files, needs.packages)]
        steps = []
        if "project" in self.pyproject or groups:
            # pip cannot install a project's dependencies without building it.
            steps = [[*_PIP, "uv"], [*_UV, "pip", "install", "-r", manifest, *_options("--extra", extras), *groups]]
        return steps + self._the_rest(_PIP, list(dict.fromkeys(self.runtime_files + files)), needs.packages)

    @property
    def _is_package(self) -> bool:
        if self.is_application and "dependencies" in table(self.pyproject, "project"):
            return False
        has_sources = "project" in self.pyproject and any(name.startswith("src/") for name in self.folder.names())
        return "build-system" in self.pyproject or self.folder.has("setup.py") or has_sources

    def _the_rest(self, install: list[str], files: list[str], packages: list[str]) -> Steps:
        """A file with hashes cannot share a command with anything else."""
        return [[*install, "-r", self._from_suite(name)] for name in files] + [[*install, *packages]] * bool(packages)

    def _from_suite(self, name: str) -> str:
        return relative(self.folder.path_of(name), self.suite.path)


def _options(flag: str, values: list[str]) -> list[str]:
    return [part for value in values for part in (flag, value)]
