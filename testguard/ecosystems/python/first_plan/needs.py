"""Which of a Python project's extras, groups and requirements files its tests need."""

import ast
import re
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from testguard.adapters.first_plan import Folder
from testguard.ecosystems.python.first_plan.tox import Tox, lines_of, parse_ini
from testguard.ecosystems.python.manifests import groups_of
from testguard.source.config_files import table

Kind = Literal["group", "extra", "file", "packages"]

_FOR_TESTS = {"test", "tests", "testing"}
_FOR_DEVELOPMENT = {"dev", "devel", "develop", "development", "default"}
_REQUIREMENTS_FILE = re.compile(r"(?:[\w-]+/)?[\w.-]*requirements[\w.-]*\.txt|requirements/[\w.-]+\.txt")
_PYTEST = re.compile(r"\s*pytest(?![\w.])", re.IGNORECASE)


class Source(NamedTuple):
    """A named list of dependencies."""

    kind: Kind
    name: str
    entries: list[str]

    @property
    def has_pytest(self) -> bool:
        """A plugin brings pytest along."""
        return any(map(_PYTEST.match, self.entries))

    @property
    def words(self) -> set[str]:
        return set(re.findall(r"[a-z0-9]+", self.name.lower())) - {"requirements", "txt"}


@dataclass
class Needs:
    sources: list[Source]

    def names(self, kind: Kind) -> list[str]:
        return list(dict.fromkeys(source.name for source in self.sources if source.kind == kind))

    @property
    def has_pytest(self) -> bool:
        return any(source.has_pytest for source in self.sources)

    @property
    def packages(self) -> list[str]:
        listed = [entry for source in self.sources if source.kind == "packages" for entry in source.entries]
        return list(dict.fromkeys(listed + ["pytest"] * (not self.has_pytest)))


def needs_of(folder: Folder, pyproject: dict[str, Any], tox: Tox) -> Needs:
    """Believe tox first, then lists that are named for tests, then any list that has pytest."""
    sources = _sources(folder, pyproject)
    named: dict[Kind, list[str]] = {"group": tox.groups, "extra": tox.extras}
    needs = Needs([source for source in sources if source.name in named.get(source.kind, ())])
    needs.sources += [Source("file", name, lines_of(folder.text(name))) for name in tox.files]
    needs.sources.append(Source("packages", "tox", tox.packages))
    if not needs.has_pytest:
        needs.sources += [source for source in sources if source.words and source.words <= _FOR_TESTS | {"hatch"}]
    if not needs.has_pytest:
        with_pytest = (source for source in sources if source.has_pytest)
        needs.sources += sorted(with_pytest, key=lambda source: not source.words <= _FOR_DEVELOPMENT)[:1]
    return needs


def _sources(folder: Folder, pyproject: dict[str, Any]) -> list[Source]:
    extras = (
        table(pyproject, "project", "optional-dependencies")
        or table(folder.parsed("setup.cfg", parse_ini), "options.extras_require")
        or folder.parsed("setup.py", _extras_of_setup_script)
    )
    hatch = table(pyproject, "tool", "hatch", "envs")
    # pip cannot be asked for a list of PDM's or Hatch's, so the plan spells out the packages.
    inline = table(pyproject, "tool", "pdm", "dev-dependencies") | {
        name: [
            *lines_of(table(hatch, name).get("dependencies")),
            *lines_of(table(hatch, name).get("extra-dependencies")),
        ]
        for name in hatch
    }
    packages = {name: [item for item in lines_of(items) if item[0] != "-"] for name, items in inline.items()}
    files = sorted(filter(_REQUIREMENTS_FILE.fullmatch, folder.names()))
    return [
        *(Source("group", name, entries) for name, entries in groups_of(pyproject)),
        *(Source("extra", name, lines_of(entries)) for name, entries in extras.items()),
        *(Source("file", name, lines_of(folder.text(name))) for name in files),
        *(Source("packages", name, entries) for name, entries in packages.items()),
    ]


def _extras_of_setup_script(source: str) -> dict[str, list[str]]:
    """Read `extras_require` without running the script, following names that it assigns at its top level."""
    module = ast.parse(source)
    assigned = {ast.unparse(node.targets[0]): node.value for node in module.body if isinstance(node, ast.Assign)}

    def resolved(node: ast.AST) -> ast.AST:
        return assigned.get(node.id, node) if isinstance(node, ast.Name) else node

    def texts(node: ast.AST) -> list[str]:
        parts = (inner for part in ast.walk(node) for inner in ast.walk(resolved(part)))
        return lines_of([part.value for part in parts if isinstance(part, ast.Constant)])

    keywords = {node.arg: resolved(node.value) for node in ast.walk(module) if isinstance(node, ast.keyword)}
    extras = keywords.get("extras_require")
    pairs = zip(extras.keys, extras.values, strict=True) if isinstance(extras, ast.Dict) else ()
    return {str(key.value): texts(value) for key, value in pairs if isinstance(key, ast.Constant)}
