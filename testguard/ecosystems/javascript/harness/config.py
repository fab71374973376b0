"""The configuration that Vitest, Jest or Playwright would use in a folder."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from testguard.ecosystems.javascript.harness.values import Opaque, exported, resolve
from testguard.model.paths import folder_of, join, name_of
from testguard.model.plan import Suite
from testguard.model.source import Tree
from testguard.source.commands import scripts_of
from testguard.source.config_files import Table, read_json, table

_EXTENSIONS = ("ts", "mts", "cts", "js", "mjs", "cjs", "json")
# In order of precedence.
_STEMS = {"vitest": ("vitest.config", "vite.config"), "jest": ("jest.config",), "playwright": ("playwright.config",)}
_LOADING = re.compile(
    r"setupFiles\w*|global(Setup|Teardown)|(test)?[eE]nvironment|(testR|r)unner|reporters?|preset|transform|resolver"
    r"|snapshot(Serializers|Resolver|Environment)|testResultsProcessor|testSequencer|filter|projects|workspace|extends"
    r"|plugins|sequencer|pool|diff"
)


@dataclass(frozen=True)
class Config:
    path: str
    values: Table = field(default_factory=dict)

    @property
    def folder(self) -> str:
        return folder_of(self.path)

    def under(self, *keys: str) -> Iterator[str]:
        """The strings under these keys, in the config itself, its `test` section or its projects."""
        sections = [self.values, *(p for p in _projects(self.values) if isinstance(p, dict))]
        for section in (*sections, *(table(section, "test") for section in sections)):
            for key in keys:
                yield from literals(section.get(key))

    def loaded(self, tree: Tree) -> set[str]:
        """The repository's files that the runner is told to load."""
        names = _strings_under(self.values, loading=False)
        return {path for name in names if (path := resolve(tree, self.folder, name)) and name.strip("./")}


def is_config_name(runner: str, path: str) -> bool:
    stem = "vite(st)?" if runner == "vitest" else runner
    return bool(
        re.fullmatch(rf"{stem}[.-]([\w.-]+\.)?(config|workspace|projects)(\.[\w-]+)*\.([cm]?[jt]s|json)", name_of(path))
    )


def effective_config(suite: Suite, tree: Tree, folder: str) -> Config:
    named = sorted(path for path in scripts_of(suite, tree) if "config" in name_of(path) and folder == suite.directory)
    usual = [join(folder, f"{stem}.{extension}") for stem in _STEMS[suite.runner] for extension in _EXTENSIONS]
    for path in (*named, *usual):
        if path in tree.paths:
            return Config(path, exported(tree, path))
    manifest = join(folder, "package.json")
    return Config(manifest, table(read_json(tree, manifest), "jest") if suite.runner == "jest" else {})


def literals(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Opaque):
        yield from value.strings
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from literals(item)


def _projects(values: Table) -> list[object]:
    projects = values.get("projects") or table(values, "test").get("projects")
    return projects if isinstance(projects, list) else []


def _strings_under(value: object, *, loading: bool) -> Iterator[str]:
    if isinstance(value, dict):
        for key, item in value.items():
            if key not in ("coverage", "build", "alias", "include", "exclude"):
                yield from _strings_under(
                    item, loading=bool(_LOADING.fullmatch(key)) or (loading and not key.isalpha())
                )
    elif isinstance(value, list):
        for item in value:
            yield from _strings_under(item, loading=loading)
    elif loading:
        yield from literals(value)
