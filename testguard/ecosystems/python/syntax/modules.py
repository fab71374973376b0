"""Which file an import means, which files pytest loads, and which names it collects."""

import posixpath
import re
import sys
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cached_property

from testguard.model.source import Tree, text_of
from testguard.source import shape

_BACKPORTS = {"mock": "unittest.mock", "unittest2": "unittest"}
_CONFIGURATIONS = ("pytest.toml", "pytest.ini", ".pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg")
_DEFAULT_NAMING = {
    "python_files": ("test_*.py", "*_test.py"),
    "python_classes": ("Test",),
    "python_functions": ("test",),
}
_NAMING = re.compile(
    r"^(python_(?:files|classes|functions)|pythonpath|filterwarnings)"
    r"[ \t]*[=:][ \t]*(\[[^\]]*\]|.*(?:\n[ \t]+\S.*)*)",
    re.MULTILINE,
)
_PLUGINS = re.compile(r"^pytest_plugins\b[^=\n]*=\s*([\[(][^\])]*|.*)", re.MULTILINE)


class Modules:
    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self._plugins: dict[str, list[str]] = {}
        self._naming: dict[str, dict[str, Sequence[str]]] = {}

    def module(self, importer: str, name: str) -> shape.Source | shape.External:
        """Resolve a dotted name, which may start with dots."""
        parts = [part for part in name.split(".") if part]
        if name.startswith("."):
            folders = list(_folders(importer))
            folder = folders[min(len(name) - len(name.lstrip(".")), len(folders)) - 1]
            place = posixpath.join(folder, *parts)
            return shape.Source(self._at(place) or f"{place}.py")
        if parts[0] not in sys.stdlib_module_names:
            for root in self._roots(importer, parts[0]):
                if found := self._at(posixpath.join(root, *parts)):
                    return shape.Source(found)
        return shape.External(".".join([_BACKPORTS.get(parts[0], parts[0]), *parts[1:]]))

    def submodule(self, path: str, name: str) -> str | None:
        if path.endswith(".py") and posixpath.basename(path) != "__init__.py":
            return None
        return self._at(posixpath.join(path.removesuffix("__init__.py"), name))

    def _at(self, place: str) -> str | None:
        for path in (posixpath.join(place, "__init__.py"), f"{place}.py"):
            if path in self.tree.paths:
                return path
        return place if place in self._packages else None

    def _roots(self, importer: str, top: str) -> Iterator[str]:
        folders = list(_folders(importer))
        outside = [folder for folder in folders if posixpath.join(folder, "__init__.py") not in self.tree.paths]
        yield from (posixpath.join(folder, inner) for folder in outside for inner in ("src", ""))
        yield from folders
        settings = self._naming_in(folders[0])
        yield from (posixpath.normpath(posixpath.join(a, b)) for a in folders for b in settings.get("pythonpath", ()))
        yield from self._homes.get(top, ())

    @cached_property
    def _packages(self) -> frozenset[str]:
        """Every folder with Python code in or under it."""
        return frozenset(folder for path in self.tree.paths if path.endswith(".py") for folder in _folders(path))

    @cached_property
    def _homes(self) -> dict[str, list[str]]:
        """Where each top-level package is, for those that the project's configuration puts on the path."""
        homes: dict[str, list[str]] = {}
        for package in sorted(self._packages):
            parent, name = posixpath.split(package)
            if f"{package}/__init__.py" in self.tree.paths and f"{parent}/__init__.py" not in self.tree.paths:
                homes.setdefault(name, []).append(parent)
        return homes

    def plugins(self, path: str) -> Sequence[str]:
        """List the conftest files that can apply to a test file, nearest first, and then the plugins that they name."""
        home = posixpath.dirname(path)
        if home not in self._plugins:
            conftests = [posixpath.join(folder, "conftest.py") for folder in _folders(path)]
            named = [
                self.module(conftest, name)
                for conftest in conftests
                for listing in _PLUGINS.findall(text_of(self.tree, conftest) or "")
                for name in re.findall(r"""["'](\w[\w.]*)["']""", listing)
            ]
            self._plugins[home] = conftests + [found.path for found in named if isinstance(found, shape.Source)]
        return self._plugins[home]

    def collects(self, path: str, kind: str, name: str) -> bool:
        """Apply `python_files`, `python_classes` or `python_functions`."""
        patterns = self._naming_in(posixpath.dirname(path))[f"python_{kind}"]
        if kind == "files":
            return any(fnmatchcase(path, f"*{each}") if "/" in each else fnmatchcase(name, each) for each in patterns)
        return any(name.startswith(pattern) or fnmatchcase(name, pattern) for pattern in patterns)

    def fails_on_warnings(self, path: str) -> bool:
        return any(
            each.startswith("error") for each in self._naming_in(posixpath.dirname(path)).get("filterwarnings", ())
        )

    def _naming_in(self, folder: str) -> dict[str, Sequence[str]]:
        if folder not in self._naming:
            texts = (text_of(self.tree, posixpath.join(folder, name)) or "" for name in reversed(_CONFIGURATIONS))
            own = {
                kind: re.findall(r"""[^\s,"'\[\]]+""", value) for text in texts for kind, value in _NAMING.findall(text)
            }
            inherited = self._naming_in(posixpath.dirname(folder)) if folder else _DEFAULT_NAMING
            self._naming[folder] = {**inherited, **own}
        return self._naming[folder]


def _folders(path: str) -> Iterator[str]:
    """Yield the folders above a file, nearest first, and last the root."""
    while path := posixpath.dirname(path):
        yield path
    yield ""
