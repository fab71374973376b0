"""A Python project's requirements, and the distributions that its interpreter has."""

import json
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from testguard.adapters.packages import Package, Packages, Probe, Wish
from testguard.ecosystems.python.manifests import LOCK_FILES, PROJECT_FILES, REQUIREMENTS, from_poetry, groups_of
from testguard.ecosystems.python.runners.environment import INSIDE
from testguard.model.paths import name_of
from testguard.model.source import Tree, text_of
from testguard.source.config_files import UnreadableFileError, read_ini, strings, table

_IMPORT = re.compile(r"(?m)^(?P<indent>[ \t]*)(?:from (\w+)|import (\w+))|(?:importorskip|import_module)\(.(\w+)")


class PythonPackages(Packages):
    sources = (".py",)

    def __init__(self, python: str, probe: Probe) -> None:
        self._python, self._probe = python, probe

    def is_manifest(self, path: str) -> bool:
        return name_of(path) in (*LOCK_FILES, *PROJECT_FILES) or bool(REQUIREMENTS.search(path))

    def wishes(self, tree: Tree, path: str) -> Iterator[Wish]:
        needed, others = _requirements(tree, path)
        for index, line in enumerate([*needed, *others]):
            with suppress(ValueError, KeyError):  # The line is an option, a path or a comment.
                wanted = Requirement(line.strip())
                if wanted.marker is None or wanted.marker.evaluate(self._answer.get("interpreter")):
                    yield Wish(
                        canonicalize_name(wanted.name), str(wanted.specifier), is_needed_to_run=index < len(needed)
                    )

    def installed(self, name: str, manifest: str) -> Package | None:
        return self._distributions.get(name)

    def fits(self, version: str, wanted: str) -> bool:
        with suppress(ValueError):
            return SpecifierSet(wanted).contains(version, prereleases=True)
        return True

    def imports(self, source: str, *, only_certain: bool = False) -> Iterator[str]:
        for found in _IMPORT.finditer(source):
            if not only_certain or found["indent"] == "":  # An indented import may be under a `try` or an `if`.
                yield found[2] or found[3] or found[4]

    def runs_tests(self, name: str) -> bool:
        return "pytest" in name

    @cached_property
    def _answer(self) -> dict[str, Any]:
        script = (INSIDE / "distributions.py").read_text()
        printed = self._probe((self._python, "-c", script)).strip().rpartition("\n")[2]
        # Where the interpreter does not start, the run itself says so.
        return dict(json.loads(printed)) if printed.startswith("{") else {}

    @cached_property
    def _distributions(self) -> dict[str, Package]:
        found: dict[str, Package] = {}
        for name, version, modules, requires, is_own in self._answer.get("distributions", ()):
            needs = tuple(canonicalize_name(re.split(r"[^\w.-]", line)[0]) for line in requires)
            found.setdefault(canonicalize_name(name), Package(version, tuple(modules), needs, is_own))
        return found


def _requirements(tree: Tree, path: str) -> tuple[list[str], list[str]]:
    """List a manifest's requirements: those that the product itself needs, and the others."""
    name, text = name_of(path), text_of(tree, path) or ""
    if name == "Pipfile.lock":
        groups = (json.loads(text or "{}").get(group, {}) for group in ("default", "develop"))
        return [], [package + each.get("version", "") for group in groups for package, each in group.items()]
    if name in LOCK_FILES:
        lock = tomllib.loads(text)
        pinned = (each for each in lock.get("package") or lock.get("packages", ()) if "version" in each)
        return [], [f"{each['name']}=={each['version']}" for each in pinned]
    if name == "pyproject.toml":
        pyproject = tomllib.loads(text)
        project, poetry = table(pyproject, "project"), table(pyproject, "tool", "poetry", "dependencies")
        others = [project.get("optional-dependencies"), *(entries for _, entries in groups_of(pyproject))]
        return [*strings(project.get("dependencies")), *from_poetry(poetry)], list(strings(others))
    if name == "setup.cfg":
        try:
            return table(read_ini(tree, path), "options").get("install_requires", "").splitlines(), []
        except UnreadableFileError as error:
            raise ValueError(error) from error
    if name == "setup.py":
        lists = re.findall(r"(?s)install_requires\s*=\s*\[(.*?)\]\s*[,)\n]", text)
        return re.findall(r"""(?<=["'])\w[^"']*(?=["'])""", "".join(lists)), []
    lines = [re.split(r"\s(#|--|\\)", line)[0] for line in text.splitlines()]
    return (lines, []) if name == "requirements.txt" else ([], lines)
