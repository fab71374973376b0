"""A Python project's requirements, and the distributions that its interpreter has."""

import configparser
import json
import re
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from testguard.model.source import Tree, text_of
from testguard.runners.packages import Package, Packages, Probe, Wish

_LISTS = re.compile(r"(^|/)([\w.-]*(requirements|constraints)[\w.-]*|requirements/[\w.-]+)\.(txt|in)$")
_LOCKS = ("uv.lock", "poetry.lock", "pdm.lock", "pylock.toml")
_OTHERS = ("pyproject.toml", "setup.cfg", "setup.py", "Pipfile.lock")
_IMPORT = re.compile(r"(?m)^(?P<indent>[ \t]*)(?:from (\w+)|import (\w+))|(?:importorskip|import_module)\(.(\w+)")


class PythonPackages(Packages):
    sources = (".py",)

    def __init__(self, python: str, probe: Probe) -> None:
        self._python, self._probe = python, probe

    def is_manifest(self, path: str) -> bool:
        return path.rpartition("/")[2] in (*_LOCKS, *_OTHERS) or bool(_LISTS.search(path))

    def wishes(self, tree: Tree, path: str) -> Iterator[Wish]:
        name, text = path.rpartition("/")[2], text_of(tree, path) or ""
        if name in _LOCKS:
            lock = tomllib.loads(text)
            pinned = (each for each in lock.get("package") or lock.get("packages", ()) if "version" in each)
            return _parsed(f"{each['name']}=={each['version']}" for each in pinned)
        if name == "Pipfile.lock":
            groups = (json.loads(text or "{}").get(group, {}) for group in ("default", "develop"))
            return _parsed(name + each.get("version", "") for group in groups for name, each in group.items())
        if name == "pyproject.toml":
            return _of_project(tomllib.loads(text))
        if name == "setup.cfg":
            return _parsed(_install_requires(text), is_needed_to_run=True)
        if name == "setup.py":
            lists = re.findall(r"(?s)install_requires\s*=\s*\[(.*?)\]\s*[,)\n]", text)
            return _parsed(re.findall(r"""(?<=["'])\w[^"']*(?=["'])""", "".join(lists)), is_needed_to_run=True)
        lines = (re.split(r"\s(#|--|\\)", line)[0] for line in text.splitlines())
        return _parsed(lines, is_needed_to_run=name == "requirements.txt")

    def installed(self, name: str, manifest: str) -> Package | None:
        return self._distributions.get(name)

    def fits(self, version: str, wanted: str) -> bool:
        with suppress(ValueError):
            return SpecifierSet(wanted).contains(version, prereleases=True)
        return True

    def imports(self, source: str, *, only_certain: bool = False) -> Iterator[str]:
        for found in _IMPORT.finditer(source):
            if not only_certain or found["indent"] == "":
                yield found[2] or found[3] or found[4]

    def runs_tests(self, name: str) -> bool:
        return "pytest" in name

    @cached_property
    def _distributions(self) -> dict[str, Package]:
        script = Path(__file__).with_name("distributions.py").read_text()
        printed = self._probe((self._python, "-c", script)).strip().rpartition("\n")[2]
        found: dict[str, Package] = {}
        # Where the interpreter does not start, the run itself says so.
        for name, version, modules, requires, is_own in json.loads(printed) if printed.startswith("[") else ():
            needs = tuple(wish.name for wish in _parsed(requires))
            found.setdefault(canonicalize_name(name), Package(version, tuple(modules), needs, is_own))
        return found


def _of_project(manifest: dict[str, Any]) -> Iterator[Wish]:
    project = manifest.get("project", {})
    yield from _parsed(project.get("dependencies", ()), is_needed_to_run=True)
    for groups in (project.get("optional-dependencies", {}), manifest.get("dependency-groups", {})):
        yield from _parsed(line for group in groups.values() for line in group if isinstance(line, str))


def _install_requires(text: str) -> list[str]:
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        parser.read_string(text)
    except configparser.Error as error:
        raise ValueError(error) from error
    return parser.get("options", "install_requires", fallback="").splitlines()


def _parsed(lines: Iterable[str], *, is_needed_to_run: bool = False) -> Iterator[Wish]:
    for line in lines:
        with suppress(InvalidRequirement):
            requirement = Requirement(line.strip())
            yield Wish(canonicalize_name(requirement.name), str(requirement.specifier), is_needed_to_run)
