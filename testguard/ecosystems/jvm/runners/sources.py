"""From a reported class and method to the source that declares the test."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from testguard.ecosystems.jvm.runners.outline import Outline, outline_of
from testguard.model.source import MAX_SOURCE_BYTES, Tree, text_of

SOURCE_SUFFIXES = (".java", ".kt", ".groovy", ".scala")

_PRODUCT = re.compile(r"(?:^|/)src/main/")
_METHOD = re.compile(r"[^(\[{]*")


class Origin(NamedTuple):
    path: str | None
    names: tuple[str, ...]
    line: int | None = None


class Sources:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._outlines: dict[str, Outline] = {}
        self._files: dict[tuple[str, str], str | None] = {}

    @cached_property
    def paths(self) -> list[str]:
        """Every source file that can hold tests."""
        return sorted(path for path in self._tree.paths if path.endswith(SOURCE_SUFFIXES) and not _PRODUCT.search(path))

    def text(self, path: str) -> str:
        return "" if self._tree.size(path) > MAX_SOURCE_BYTES else text_of(self._tree, path) or ""

    def outline(self, path: str) -> Outline:
        if path not in self._outlines:
            self._outlines[path] = outline_of(self.text(path))
        return self._outlines[path]

    def origin(self, classname: str, test: str, module: str) -> Origin:
        """`test` may carry parameter types and a row. An inherited test belongs to the type that declares it."""
        top, *nested = classname.split("$")
        method = _METHOD.findall(test)[0].strip()
        owner = (top.rpartition(".")[2], *nested)
        path = self._file_of(top, module)
        if path and method:
            for file, names in self._lineage(path, owner):
                methods = self.outline(file).types[names].methods
                if method in methods:
                    return Origin(file, (*names, method), methods[method])
        return Origin(path, (*owner, method) if method else owner)

    @cached_property
    def _by_stem(self) -> dict[str, list[str]]:
        """With the main sources, from which a class may inherit its tests."""
        stems = defaultdict(list)
        for path in sorted(path for path in self._tree.paths if path.endswith(SOURCE_SUFFIXES)):
            stems[posixpath.splitext(posixpath.basename(path))[0]].append(path)
        return stems

    @cached_property
    def _by_class(self) -> dict[str, list[str]]:
        classes = defaultdict(list)
        for path in self.paths:
            for name in self.outline(path).classes:
                classes[name].append(path)
        return classes

    def _file_of(self, top: str, module: str) -> str | None:
        if (top, module) not in self._files:
            # Nearly every class is in the file of its name, which saves reading the others.
            named = [
                path for path in self._by_stem.get(top.rpartition(".")[2], ()) if top in self.outline(path).classes
            ]
            nearest = _nearest_first(named or self._by_class.get(top, []), posixpath.join(module, "src/test"))
            self._files[top, module] = next(iter(nearest), None)
        return self._files[top, module]

    def _lineage(self, path: str, names: tuple[str, ...]) -> Iterator[tuple[str, tuple[str, ...]]]:
        """Yield a type and then what it inherits from."""
        queue = [(path, names)] if names in self.outline(path).types else []
        for file, owner in queue:
            yield file, owner
            for parent in self.outline(file).types[owner].parents:
                for home in [file, *_nearest_first(self._by_stem.get(parent, []), file)]:
                    queue += [(home, n) for n in self.outline(home).types if n[-1] == parent and (home, n) not in queue]


def _nearest_first(paths: list[str], place: str) -> list[str]:
    return sorted(paths, key=lambda path: -len(posixpath.commonpath([path, place])))
