"""Which file an import means, which files pytest loads, and which names it collects."""

import posixpath
import re
import sys
from fnmatch import fnmatchcase
from functools import cache, cached_property

from testguard.ecosystems.python.pytest_config import (
    CONFIG_NAMES,
    DEFAULTS,
    entries_of,
    matches,
    plugins_named,
    section_of,
)
from testguard.model.paths import ancestors, folder_of, join, name_of
from testguard.model.regex import Regex
from testguard.model.source import Tree, text_of
from testguard.source import shape
from testguard.source.config_files import UnreadableFileError

_BACKPORTS = {"mock": "unittest.mock", "unittest2": "unittest"}
# A template of a project may have a config that is no TOML yet. That must neither stop the run nor hide a test.
_WHEN_UNREADABLE = {"python_files": "*.py", "filterwarnings": "error"}
_IMPORT = Regex(r"(?:\bfrom\s+([\w.]+)\s*)?\bimport\b\s*(\([^)]*\)|(?:.*\\\r?\n)*.*)")
_DYNAMIC_IMPORT = Regex(r"import_module|__import__|importorskip|pytest_plugins")


class Modules:
    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        # Each is asked for many files of one folder.
        self.plugins_in = cache(self._find_plugins)
        self._roots_in = cache(self._find_roots)
        self._settings_in = cache(self._read_settings)
        self._text_of = cache(lambda path: text_of(tree, path) or "")
        self._named_by = cache(self._find_named)

    def module(self, importer: str, name: str) -> shape.Source | shape.External:
        """Resolve a dotted name, which may start with dots."""
        parts = [part for part in name.split(".") if part]
        if dots := len(name) - len(name.lstrip(".")):
            folders = ancestors(folder_of(importer))
            place = join(folders[min(dots, len(folders)) - 1], *parts)
            return shape.Source(self._at(place) or f"{place}.py")
        if parts[0] not in sys.stdlib_module_names:
            for root in (*self._roots_in(folder_of(importer)), *self._homes.get(parts[0], ())):
                if found := self._at(join(root, *parts)):
                    return shape.Source(found)
        return shape.External(".".join([_BACKPORTS.get(parts[0], parts[0]), *parts[1:]]))

    def may_import(self, user: str, path: str, handle: str) -> bool:
        """A module that is not found may be this one, if the tests add to `sys.path`."""
        # Without its name, only the dots of a relative import lead to a module, and then it is a package of the user.
        is_above = any(path in (join(folder, "__init__.py"), f"{folder}.py", folder) for folder in ancestors(user))
        if not is_above and handle not in self._text_of(user):
            return False
        named = self._named_by(user)
        found = (self.module(user, name) for name in (*named.get(handle, ()), *named.get("", ())))
        return any(isinstance(each, shape.External) or each.path == path for each in found)

    def _find_named(self, path: str) -> dict[str, set[str]]:
        """Find the dotted names that a file imports, or quotes as a patch does, by their last part."""
        source = self._text_of(path)
        quoted = re.findall(r"""["']([\w.]+)["':]""", source)
        names = set(quoted) if _DYNAMIC_IMPORT.search(source) else {name for name in quoted if "." in name[1:]}
        for origin, listed in _IMPORT.findall(source):
            prefix = origin if origin[-1:] in "." else f"{origin}."
            names |= {origin, *(prefix + name for name in re.findall(r"[\w.]+", listed))}
        found: dict[str, set[str]] = {}
        for name in names:
            for part in re.finditer(r"^\.+|\w+", name):
                found.setdefault(part[0].strip("."), set()).add(name[: part.end()])
        return found

    def submodule(self, path: str, name: str) -> str | None:
        if path.endswith(".py") and name_of(path) != "__init__.py":
            return None
        return self._at(posixpath.join(path.removesuffix("__init__.py"), name))

    def _at(self, place: str) -> str | None:
        for path in (join(place, "__init__.py"), f"{place}.py"):
            if path in self.tree.paths:
                return path
        return place if place in self._packages else None

    def _find_roots(self, home: str) -> list[str]:
        """`sys.path` is known only in a run, so try every folder that could be on it, the likeliest first."""
        folders = ancestors(home)
        outside = [folder for folder in folders if join(folder, "__init__.py") not in self.tree.paths]
        usual = [join(folder, inner) for folder in outside for inner in ("src", ".")]
        named = [join(folder, root) for folder in folders for root in self._settings_in(home).get("pythonpath", ())]
        return list(dict.fromkeys([*usual, *folders, *named]))

    @cached_property
    def _packages(self) -> frozenset[str]:
        """Every folder with Python code in or under it, since a package needs no `__init__.py`."""
        folders = {folder_of(path) for path in self.tree.paths if path.endswith(".py")}
        return frozenset(package for folder in folders for package in ancestors(folder)) - {"."}

    @cached_property
    def _homes(self) -> dict[str, list[str]]:
        """Where each top-level package is, for those that the project's configuration puts on the path."""
        homes: dict[str, list[str]] = {}
        for package in sorted(self._packages):
            parent = folder_of(package)
            if f"{package}/__init__.py" in self.tree.paths and join(parent, "__init__.py") not in self.tree.paths:
                homes.setdefault(name_of(package), []).append(parent)
        return homes

    def _find_plugins(self, home: str) -> list[str]:
        """List the conftest files that can apply to a folder, nearest first, and then the plugins that they name."""
        conftests = [join(folder, "conftest.py") for folder in ancestors(home)]
        names = {path: plugins_named(text_of(self.tree, path) or "") for path in conftests}
        named = [self.module(path, name) for path in conftests for name in names[path]]
        return conftests + [found.path for found in named if isinstance(found, shape.Source)]

    def is_collected(self, path: str) -> bool:
        return matches(path, self._settings_in(folder_of(path))["python_files"])

    def collects(self, path: str, setting: str, name: str) -> bool:
        """Apply `python_classes` or `python_functions`, whose entries are prefixes or globs."""
        patterns = self._settings_in(folder_of(path))[setting]
        return any(name.startswith(pattern) or fnmatchcase(name, pattern) for pattern in patterns)

    def fails_on_warnings(self, path: str) -> bool:
        return any(each.startswith("error") for each in self._settings_in(folder_of(path)).get("filterwarnings", ()))

    def _read_settings(self, folder: str) -> dict[str, list[str]]:
        """A reader serves every suite and cannot know which file pytest is given, so the nearest value wins."""
        settings = dict(DEFAULTS if folder == "." else self._settings_in(folder_of(folder)))
        for name in reversed(CONFIG_NAMES):
            try:
                section = section_of(self.tree, path) if (path := join(folder, name)) in self.tree.paths else None
            except UnreadableFileError:
                section = _WHEN_UNREADABLE
            settings |= {key: entries_of(key, value) for key, value in (section or {}).items()}
        return settings
