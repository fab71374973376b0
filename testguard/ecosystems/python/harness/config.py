"""The configuration that pytest would use in a tree."""

import posixpath
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from testguard.model.finding import GateError
from testguard.model.paths import ancestors, join, name_of
from testguard.model.plan import Suite
from testguard.model.source import Tree
from testguard.source.commands import words
from testguard.source.config_files import Table, listed, read_ini, read_toml, table

# In pytest's order of precedence.
CONFIG_NAMES = ("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg")


@dataclass(frozen=True)
class Config:
    folder: str
    path: str | None = None
    values: Table = field(default_factory=dict)
    command: Sequence[str] = ()

    def args(self, key: str, *default: str) -> list[str]:
        value = self.values.get(key)
        if value is None:
            return list(default)
        return words(value) if isinstance(value, str) else [str(item) for item in listed(value)]

    @property
    def arguments(self) -> list[str]:
        return [*self.args("addopts"), *self.command]

    def option(self, name: str) -> list[str]:
        """Every value that `addopts` and the command give an option."""
        return option_values(self.arguments, name)

    @property
    def import_roots(self) -> list[str]:
        return [join(self.folder, root) for root in (".", "src", *self.args("pythonpath"))]


def option_values(arguments: Sequence[str], name: str) -> list[str]:
    attached = f"{name}=" if name.startswith("--") else name
    return [
        following if word == name else word.removeprefix(attached)
        for word, following in zip(arguments, [*arguments[1:], ""], strict=False)
        if word == name or word.startswith(attached)
    ]


def effective_config(suite: Suite, tree: Tree) -> Config:
    command = [*words(suite.env.get("PYTEST_ADDOPTS", "")), *_runner_arguments(suite.command or ())]
    for name in option_values(command, "-c") + option_values(command, "--config-file"):
        if (path := join(suite.directory, name)) in tree.paths:
            return Config(posixpath.dirname(path) or ".", path, _section(tree, path) or {}, command)
    for folder in ancestors(_start(suite, tree, command)):
        for path in (join(folder, name) for name in CONFIG_NAMES):
            if path in tree.paths and (values := _section(tree, path)) is not None:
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


def _runner_arguments(command: Sequence[str]) -> Sequence[str]:
    starts = [index for index, word in enumerate(command) if re.fullmatch(r"py\.?test|--", name_of(word))]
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


def _section(tree: Tree, path: str) -> Table | None:
    """None where the file does not count as pytest's config."""
    name = name_of(path)
    always: Table | None = {} if name in CONFIG_NAMES[:4] else None
    if not name.endswith(".toml"):
        return read_ini(tree, path).get("tool:pytest" if name.endswith(".cfg") else "pytest", always)
    document = read_toml(tree, path)
    if always is not None:
        return table(document, "pytest")
    native = table(document, "tool", "pytest")
    return ({k: v for k, v in native.items() if k != "ini_options"} | table(native, "ini_options")) if native else None
