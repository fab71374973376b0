"""Which of a Python project's extras, groups and requirements files its tests need."""

import ast
import re
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from testguard.adapters.first_plan import Folder
from testguard.ecosystems.python.first_plan.tox import Tox, lines_of, parse_ini
from testguard.ecosystems.python.manifests import groups_of
from testguard.ecosystems.python.pytest_config import CONFIG_NAMES, entries_of, options_in, section_of
from testguard.source.config_files import table

Kind = Literal["group", "extra", "file", "packages"]

_FOR_TESTS = {"test", "tests", "testing"}
_FOR_DEVELOPMENT = {"dev", "devel", "develop", "development", "default", "local"}
_REQUIREMENTS_FILE = re.compile(r"(?:[\w-]+/)?[\w.-]*requirements[\w.-]*\.txt|requirements/[\w.-]+\.txt")
_SIGNS_OF_PLUGINS = {
    "pytest-django": {"django_settings_module", "--ds", "--reuse-db"},
    "pytest-asyncio": {"asyncio_mode", "--asyncio-mode"},
    "pytest-cov": {"--cov"},
    "pytest-xdist": {"-n", "--numprocesses"},
    "pytest-timeout": {"timeout", "--timeout"},
    "pytest-env": {"env"},
}


class Source(NamedTuple):
    """A named list of dependencies."""

    kind: Kind
    name: str
    entries: list[str]

    def has(self, package: str) -> bool:
        """A plugin brings its package along."""
        return any(re.match(rf"(?i)\s*{package}(?![\w.])", entry) for entry in self.entries)

    @property
    def words(self) -> set[str]:
        return set(re.findall(r"[a-z0-9]+", self.name.lower())) - {"requirements", "txt"}


@dataclass
class Needs:
    sources: list[Source]

    def names(self, kind: Kind) -> list[str]:
        return list(dict.fromkeys(source.name for source in self.sources if source.kind == kind))

    def has(self, package: str) -> bool:
        return any(source.has(package) for source in self.sources)

    def add_package(self, name: str) -> None:
        self.sources.append(Source("packages", name, [name]))

    @property
    def packages(self) -> list[str]:
        listed = [entry for source in self.sources if source.kind == "packages" for entry in source.entries]
        return list(dict.fromkeys(listed))


def needs_of_pytest(folder: Folder, pyproject: dict[str, Any], tox: Tox) -> Needs:
    """Believe tox first, then lists that are named for tests, then any list that has pytest."""
    sources = sources_of(folder, pyproject)
    needs = _named_by_tox(folder, sources, tox)
    if not needs.has("pytest"):
        needs.sources += _for_tests(sources)
    if not needs.has("pytest"):
        with_pytest = (source for source in sources if source.has("pytest"))
        needs.sources += sorted(with_pytest, key=lambda source: not source.words <= _FOR_DEVELOPMENT)[:1]
    if not needs.has("pytest"):
        for name in ("pytest", *_configured_plugins(folder)):
            needs.add_package(name)
    return needs


def _configured_plugins(folder: Folder) -> list[str]:
    """A project that lists no pytest lists no plugins either. Its settings show which it counts on."""
    sections = (section_of(folder.tree, folder.path_of(name)) for name in CONFIG_NAMES if folder.has(name))
    settings = next((section for section in sections if section is not None), {})
    options = (option for option, _ in options_in(entries_of("addopts", settings.get("addopts", ""))))
    used = {name.lower() for name in (*settings, *options)}
    return [plugin for plugin, signs in _SIGNS_OF_PLUGINS.items() if used & signs]


def needs_of_unittest(folder: Folder, pyproject: dict[str, Any], tox: Tox, *, may_need_tools: bool) -> Needs:
    """No package marks the list that the tests need. Those for development are taken only if there is no other."""
    sources = sources_of(folder, pyproject)
    needs = _named_by_tox(folder, sources, tox)
    if not any(source.entries for source in needs.sources):
        needs.sources += _for_tests(sources)
    if may_need_tools and not any(source.entries for source in needs.sources):
        needs.sources += [source for source in sources if source.words and source.words <= _FOR_DEVELOPMENT][:1]
    return needs


def _named_by_tox(folder: Folder, sources: list[Source], tox: Tox) -> Needs:
    named: dict[Kind, list[str]] = {"group": tox.groups, "extra": tox.extras}
    needs = Needs([source for source in sources if source.name in named.get(source.kind, ())])
    needs.sources += [Source("file", name, lines_of(folder.text(name))) for name in tox.files]
    needs.sources.append(Source("packages", "tox", tox.packages))
    return needs


def _for_tests(sources: list[Source]) -> list[Source]:
    return [source for source in sources if source.words and source.words <= _FOR_TESTS | {"hatch"}]


def sources_of(folder: Folder, pyproject: dict[str, Any]) -> list[Source]:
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
