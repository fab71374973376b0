"""What the `go.mod` and `go.work` files of a tree say: which module and which import path a folder has."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from testguard.model.paths import ancestors, folder_of, is_within, join, name_of, relative
from testguard.model.regex import Regex
from testguard.model.source import Tree, source_text

MANIFEST = "go.mod"
WORKSPACE = "go.work"
TEST_SUFFIX = "_test.go"
_WORD = Regex(r'//.*|"((?:[^"\\]|\\.)*)"|`([^`]*)`|([()]|(?:(?!//)[^\s()])+)')


class Directive(NamedTuple):
    """One line of a `go.mod` or `go.work`, without quotes and comments. A line in a block has the block's verb."""

    verb: str
    words: tuple[str, ...]


def directives(text: str) -> Iterator[Directive]:
    block: list[str] = []
    for line in text.splitlines():
        words = [found[found.lastindex] for found in _WORD.finditer(line) if found.lastindex]
        if words == [")"]:
            block = []
        elif words[-1:] == ["("]:
            block = words[:1]
        elif words and words[1:] != ["(", ")"]:
            verb, *rest = block + words
            yield Directive(verb, tuple(rest))


def values(tree: Tree, path: str, verb: str) -> list[str]:
    """Return the first word of each line with this verb. A file that is not there has none."""
    return [each.words[0] for each in directives(source_text(tree, path)) if each.verb == verb and each.words]


def module_of(tree: Tree, folder: str) -> str | None:
    """Return the folder of the module that a folder belongs to."""
    return next((up for up in ancestors(folder) if join(up, MANIFEST) in tree.paths), None)


def workspace_of(tree: Tree, folder: str) -> str | None:
    """Return the folder of the `go.work` that a command in this folder obeys."""
    return next((up for up in ancestors(folder) if join(up, WORKSPACE) in tree.paths), None)


def members(tree: Tree, workspace: str) -> list[str]:
    """Return the folders of the modules that a workspace uses."""
    return sorted({join(workspace, used) for used in values(tree, join(workspace, WORKSPACE), "use")})


def is_passed_over(path: str) -> bool:
    """Say whether `./...` leaves a file or folder out. The path is relative to its module."""
    parts = path.split("/")
    return "vendor" in parts[:-1] or any(part == "testdata" or (part != "." and part[:1] in "._") for part in parts)


def is_ignored(tree: Tree, module: str, folder: str) -> bool:
    """Say whether an `ignore` line of the module takes a folder out of `./...`."""
    inner = f"./{relative(folder, module)}/"
    ignored = (name.rstrip("/") for name in values(tree, join(module, MANIFEST), "ignore"))
    return any(inner.startswith(f"{name}/") if name.startswith("./") else f"/{name}/" in inner for name in ignored)


class Modules:
    """Translates between the folders of one tree and import paths."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree

    @cached_property
    def paths(self) -> dict[str, str]:
        """The path that each module declares, by its folder."""
        manifests = sorted(path for path in self._tree.paths if name_of(path) == MANIFEST)
        return {folder_of(path): name for path in manifests for name in values(self._tree, path, "module")[:1]}

    def import_path(self, folder: str) -> str | None:
        module = module_of(self._tree, folder)
        if module is None or module not in self.paths:
            return None
        return join(self.paths[module], relative(folder, module))

    def folder(self, import_path: str, near: str = ".") -> str | None:
        """Find a package of the tree. Of two modules with one path, the one nearest to the folder `near` counts."""
        around = ancestors(near)
        fitting = [module for module, path in self.paths.items() if is_within(import_path, path)]
        fitting.sort(key=lambda module: (-len(self.paths[module]), [*around, module].index(module)))
        folders = (join(module, f".{import_path.removeprefix(self.paths[module])}") for module in fitting)
        return next((folder for folder in folders if self.import_path(folder) == import_path), None)
