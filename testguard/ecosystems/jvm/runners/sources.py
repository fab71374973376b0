"""From a reported class and method to the source that declares the test."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property
from typing import NamedTuple

from testguard.ecosystems.jvm import ECOSYSTEM
from testguard.ecosystems.jvm.files import Files
from testguard.ecosystems.jvm.runners.outline import outline_of
from testguard.model.paths import join, nearest_first
from testguard.model.source import Tree

SOURCE_SUFFIXES = tuple(sorted(ECOSYSTEM.sources))

_PRODUCT = re.compile(r"(?:^|/)src/main/")
_METHOD = re.compile(r"[^(\[{]*")


class Origin(NamedTuple):
    path: str | None
    names: tuple[str, ...]
    line: int | None = None


class Sources(Files):
    def __init__(self, tree: Tree) -> None:
        super().__init__(tree)
        self.outline = cache(lambda path: outline_of(self.text(path)))
        self._file_of = cache(self._find_file)

    @cached_property
    def paths(self) -> list[str]:
        """Every source file that can hold tests."""
        return sorted(path for path in self.tree.paths if path.endswith(SOURCE_SUFFIXES) and not _PRODUCT.search(path))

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

    def _named_after(self, class_name: str) -> list[str]:
        """With the main sources, from which a class may inherit its tests."""
        return sorted(path for suffix in SOURCE_SUFFIXES for path in self.named(class_name + suffix))

    @cached_property
    def _by_class(self) -> dict[str, list[str]]:
        classes = defaultdict(list)
        for path in self.paths:
            for name in self.outline(path).classes:
                classes[name].append(path)
        return classes

    def _find_file(self, top: str, module: str) -> str | None:
        # Nearly every class is in the file of its name, which saves reading the others.
        named = [path for path in self._named_after(top.rpartition(".")[2]) if top in self.outline(path).classes]
        return next(iter(nearest_first(named or self._by_class.get(top, []), join(module, "src/test"))), None)

    def _lineage(self, path: str, names: tuple[str, ...]) -> Iterator[tuple[str, tuple[str, ...]]]:
        """Yield a type and then what it inherits from."""
        queue = [(path, names)] if names in self.outline(path).types else []
        for file, owner in queue:
            yield file, owner
            for parent in self.outline(file).types[owner].parents:
                for home in [file, *nearest_first(self._named_after(parent), file)]:
                    queue += [(home, n) for n in self.outline(home).types if n[-1] == parent and (home, n) not in queue]
