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

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from testguard.adapters.packages import Package, Packages, Probe, Wish
from testguard.model.source import Tree, text_of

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
        for line, is_needed_to_run in _lines(path.rpartition("/")[2], text_of(tree, path) or ""):
            with suppress(ValueError, KeyError):
                wanted = Requirement(line.strip())
                if wanted.marker is None or wanted.marker.evaluate(self._answer.get("interpreter")):
                    yield Wish(canonicalize_name(wanted.name), str(wanted.specifier), is_needed_to_run)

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
    def _answer(self) -> dict[str, Any]:
        script = Path(__file__).with_name("distributions.py").read_text()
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


def _lines(name: str, text: str) -> Iterator[tuple[str, bool]]:
    """Yield each requirement of a manifest, and whether the product itself needs it."""
    needed: Iterable[str] = ()
    others: Iterable[str] = ()
    if name in _LOCKS:
        lock = tomllib.loads(text)
        pinned = (each for each in lock.get("package") or lock.get("packages", ()) if "version" in each)
        others = (f"{each['name']}=={each['version']}" for each in pinned)
    elif name == "Pipfile.lock":
        groups = (json.loads(text or "{}").get(group, {}) for group in ("default", "develop"))
        others = (package + each.get("version", "") for group in groups for package, each in group.items())
    elif name == "pyproject.toml":
        needed, others = _of_project(tomllib.loads(text))
    elif name == "setup.cfg":
        needed = _install_requires(text)
    elif name == "setup.py":
        lists = re.findall(r"(?s)install_requires\s*=\s*\[(.*?)\]\s*[,)\n]", text)
        needed = re.findall(r"""(?<=["'])\w[^"']*(?=["'])""", "".join(lists))
    else:
        lines = [re.split(r"\s(#|--|\\)", line)[0] for line in text.splitlines()]
        needed, others = (lines, ()) if name == "requirements.txt" else ((), lines)
    yield from ((line, True) for line in needed)
    yield from ((line, False) for line in others)


def _of_project(manifest: dict[str, Any]) -> tuple[list[str], list[str]]:
    project, poetry = manifest.get("project", {}), manifest.get("tool", {}).get("poetry", {})
    groups = [*project.get("optional-dependencies", {}).values(), *manifest.get("dependency-groups", {}).values()]
    tables = [
        poetry.get("dev-dependencies", {}),
        *(each.get("dependencies", {}) for each in poetry.get("group", {}).values()),
    ]
    others = [line for group in (*groups, *map(_of_poetry, tables)) for line in group if isinstance(line, str)]
    return [*project.get("dependencies", ()), *_of_poetry(poetry.get("dependencies", {}))], others


def _of_poetry(table: dict[str, Any]) -> Iterator[str]:
    for name, entry in table.items():
        wanted = entry.get("version", "*") if isinstance(entry, dict) else entry
        yield name + _as_specifier(str(wanted).strip())


def _as_specifier(constraint: str) -> str:
    """Translate from Poetry. A caret fixes the parts up to the first that is not zero, and a tilde the first two."""
    if found := re.fullmatch(r"([~^])(\d+(?:\.\d+)*)", constraint):
        operator, version = found.groups()
        parts = version.split(".")
        up_to_nonzero = next((count for count, part in enumerate(parts, 1) if int(part)), len(parts))
        fixed = parts[:up_to_nonzero] if operator == "^" else parts[:2]
        return f">={version},=={'.'.join(fixed)}.*"
    if constraint == "*":
        return ""
    return f"=={constraint}" if constraint[:1].isdigit() else constraint


def _install_requires(text: str) -> list[str]:
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        parser.read_string(text)
    except configparser.Error as error:
        raise ValueError(error) from error
    return parser.get("options", "install_requires", fallback="").splitlines()
