"""The configuration that pytest would use in a tree."""

import posixpath
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import field

from testguard.ecosystems.python.pytest_config import CONFIG_NAMES, DEFAULTS, PYTEST, entries_of, options_in, section_of
from testguard.model.finding import GateError
from testguard.model.paths import ancestors, folder_of, join, name_of
from testguard.model.plan import Suite
from testguard.model.source import Tree
from testguard.model.structs import struct
from testguard.source.commands import words
from testguard.source.config_files import Table


@struct(frozen=True)
class Config:
    folder: str
    path: str | None = None
    values: Table = field(default_factory=dict)
    command: Sequence[str] = ()

    def setting(self, key: str) -> list[str]:
        return entries_of(key, self.values.get(key, DEFAULTS.get(key)))

    def option(self, name: str) -> list[str]:
        """Every value that `addopts` and the command give an option."""
        return _values_of(name, self.arguments)

    @property
    def arguments(self) -> list[str]:
        return [*self.setting("addopts"), *self.command]

    @property
    def import_roots(self) -> list[str]:
        return [join(self.folder, root) for root in (".", "src", *self.setting("pythonpath"))]


def effective_config(suite: Suite, tree: Tree) -> Config:
    """pytest uses one file and ignores the others, so a new `pytest.ini` can drop settings without touching them."""
    command = [*words(suite.env.get("PYTEST_ADDOPTS", "")), *_runner_arguments(suite.command or ())]
    for name in _values_of("-c", command) + _values_of("--config-file", command):
        if (path := join(suite.directory, name)) in tree.paths:
            return Config(folder_of(path), path, section_of(tree, path) or {}, command)
    for folder in ancestors(_start(suite, tree, command)):
        for path in (join(folder, name) for name in CONFIG_NAMES):
            if path in tree.paths and (values := section_of(tree, path)) is not None:
                return Config(folder, path, values, command)
    return Config(suite.directory, command=command)


def config_or_default(suite: Suite, tree: Tree) -> Config:
    """For roles, which every tree needs. The comparison reports a file that cannot be read."""
    with suppress(GateError):
        return effective_config(suite, tree)
    return Config(suite.directory)


def module_files(module: str, roots: Sequence[str], tree: Tree) -> list[str]:
    stems = [join(root, module.replace(".", "/")) for root in roots]
    return [path for stem in stems for path in (f"{stem}.py", f"{stem}/__init__.py") if path in tree.paths]


def _values_of(option: str, arguments: Sequence[str]) -> list[str]:
    return [value for key, value in options_in(arguments) if key == option and isinstance(value, str)]


def _runner_arguments(command: Sequence[str]) -> Sequence[str]:
    """tox and nox hand on to pytest what follows `--`."""
    starts = [index for index, word in enumerate(command) if word == "--" or PYTEST.fullmatch(name_of(word))]
    return command[starts[0] + 1 :] if starts else ()


def _start(suite: Suite, tree: Tree, command: Sequence[str]) -> str:
    """pytest looks for its config from the common ancestor of the paths that it is given."""
    named = [join(suite.directory, word.partition("::")[0]) for word in command if not word.startswith("-")]
    folders = [
        posixpath.dirname(path) if path in tree.paths else path
        for path in named
        if path in tree.paths or any(other.startswith(f"{path}/") for other in tree.paths)
    ]
    return (posixpath.commonpath(folders) or ".") if folders else suite.directory
