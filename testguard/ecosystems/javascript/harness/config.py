"""The configuration that a runner would use in a folder."""

from collections.abc import Iterable, Iterator
from dataclasses import field

from testguard.ecosystems.javascript.config_names import default_configs
from testguard.ecosystems.javascript.harness.arguments import SETUP_OPTIONS, combined, takes_options
from testguard.ecosystems.javascript.harness.values import exported, literals, resolve
from testguard.model.paths import ancestors, folder_of, join, name_of
from testguard.model.plan import Suite
from testguard.model.regex import Regex
from testguard.model.source import Tree
from testguard.model.structs import struct
from testguard.source.commands import scripts_of
from testguard.source.config_files import Table, read_json, table

SETUP_KEYS = ("setupFiles", "setupFilesAfterEnv", "globalSetup", "globalTeardown", *SETUP_OPTIONS)
_NOT_LOADING = ("coverage", "build", "alias", "include", "exclude")
_LOADING = Regex(
    r"setupFiles\w*|global(Setup|Teardown)|(test)?[eE]nvironment|(testR|r)unner|reporters?|preset|transform|resolver"
    r"|snapshot(Serializers|Resolver|Environment)|testResultsProcessor|testSequencer|filter|projects|workspace|extends"
    r"|plugins|sequencer|pool|diff|ui|test-reporter|" + "|".join(SETUP_OPTIONS)
)


@struct(frozen=True)
class Config:
    path: str
    values: Table = field(default_factory=dict)
    working_folder: str | None = None
    """For a runner whose paths start there, wherever its config lies."""

    @property
    def folder(self) -> str:
        return self.working_folder or folder_of(self.path)

    def under(self, *keys: str) -> Iterator[str]:
        """The strings under these keys, in the config itself, its `test` section or its projects."""
        projects = self.values.get("projects") or table(self.values, "test").get("projects")
        sections = [self.values, *map(table, projects if isinstance(projects, list) else ())]
        for section in (*sections, *(table(section, "test") for section in sections)):
            for key in keys:
                yield from literals(section.get(key))

    def files(self, tree: Tree, names: Iterable[str]) -> set[str]:
        """The repository's files among these names of modules."""
        return {path for name in names if (path := resolve(tree, self.folder, name))}

    def loaded(self, tree: Tree) -> set[str]:
        """The files that the runner is told to load. In `projects: ["."]` the folder is meant, not its index."""
        names = _loaded_names(self.values, loading=False)
        return self.files(tree, (name for name in names if name.removeprefix("<rootDir>").strip("./")))


def effective_config(suite: Suite, tree: Tree, folder: str, options: Table) -> Config:
    """One that the suite's command names comes first. Jest alone falls back on a section of the manifest."""
    if takes_options(suite.runner):
        return _with_options(suite.runner, tree, folder, options)
    named = sorted(path for path in scripts_of(suite, tree) if "config" in name_of(path) and folder == suite.directory)
    for path in (*named, *(join(folder, name) for name in default_configs(suite.runner))):
        if path in tree.paths:
            return Config(path, exported(tree, path))
    manifest = join(folder, "package.json")
    return Config(manifest, table(read_json(tree, manifest), "jest") if suite.runner == "jest" else {})


def _with_options(runner: str, tree: Tree, folder: str, options: Table) -> Config:
    """Mocha adds up the manifest's section, the nearest config file and the command line. Node has only the last."""
    manifest = join(folder, "package.json")
    found = [join(up, name) for up in ancestors(folder) for name in default_configs(runner)]
    if runner == "mocha" and "config" in options:
        found = [join(folder, str(options["config"]))]
    path = next((path for path in found if path in tree.paths), None)
    section = table(read_json(tree, manifest), "mocha") if runner == "mocha" else {}
    layers = (section, exported(tree, path) if path else {}, options)
    return Config(path or manifest, combined(runner, (entry for layer in layers for entry in layer.items())), folder)


def _loaded_names(value: object, *, loading: bool) -> Iterator[str]:
    if isinstance(value, dict):
        for key, item in value.items():
            # The keys of `transform` are patterns, and their values are loaded. A plain word starts another setting.
            is_loaded = bool(_LOADING.fullmatch(key)) or (loading and not key.isalpha())
            if key not in _NOT_LOADING:
                yield from _loaded_names(item, loading=is_loaded)
    elif isinstance(value, list):
        for item in value:
            yield from _loaded_names(item, loading=loading)
    elif loading:
        yield from literals(value)
