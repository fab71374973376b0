"""Mocha and Node name the file that they were given. The tests may be declared in another."""

import posixpath
from collections import defaultdict
from collections.abc import Collection
from functools import cache, cached_property

from testguard.ecosystems.javascript import LANGUAGE
from testguard.ecosystems.javascript.imports import RELATIVE_IMPORT, file_at
from testguard.ecosystems.javascript.recognition import DECLARES_TESTS, LIKE_A_TEST
from testguard.model.paths import extension, folder_of, join, name_of
from testguard.model.source import Tree, text_of


class Origins:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self.source_of = cache(self._find_source)
        self._declares_tests = cache(lambda path: bool(DECLARES_TESTS.search(text_of(tree, path) or "")))

    def home(self, entry: str, origin: str) -> str:
        """A test that a helper registers belongs to the file that ran. One in a file that this imports does not."""
        entry, origin = self.source_of(entry), self.source_of(origin)
        return origin if origin != entry and origin in self._tree.paths and self._declares_tests(origin) else entry

    def with_importers(self, files: Collection[str]) -> list[str]:
        """Add the files through which the runner may reach these."""
        found = list(files)
        for path in found:
            found += sorted(self._importers[path].difference(found))
        return found

    @cached_property
    def _importers(self) -> dict[str | None, set[str]]:
        importers = defaultdict(set)
        for path in self._tree.paths:
            if LIKE_A_TEST.search(f"/{path}"):
                for specifier in RELATIVE_IMPORT.findall(text_of(self._tree, path) or ""):
                    importers[file_at(self._tree, join(folder_of(path), specifier))].add(path)
        return importers

    def _find_source(self, path: str) -> str:
        """Of a file that a build made: the namesake that shares the most folders with it, if there is just one."""
        if path in self._tree.paths:
            return path
        ranked = sorted((_likeness(path, source), source) for source in self._by_stem[_stem(path)])
        is_clear = len(ranked) == 1 or (len(ranked) > 1 and ranked[-1][0] > ranked[-2][0])
        return ranked[-1][1] if is_clear else path

    @cached_property
    def _by_stem(self) -> dict[str, list[str]]:
        sources = defaultdict(list)
        for path in self._tree.paths:
            if extension(path) in LANGUAGE.grammars and LIKE_A_TEST.search(f"/{path}"):
                sources[_stem(path)].append(path)
        return sources


def _stem(path: str) -> str:
    return posixpath.splitext(name_of(path))[0]


def _likeness(built: str, source: str) -> int:
    """Count the folders on one path that are not on the other, negated."""
    return -len(set(folder_of(built).split("/")) ^ set(folder_of(source).split("/")))
