"""Finding the files of a JVM build by name, as its class loader does."""

from collections import defaultdict
from functools import cached_property

from testguard.model.paths import join, name_of, nearest_first
from testguard.model.source import Tree, source_of, source_text


class Files:
    def __init__(self, tree: Tree) -> None:
        self.tree = tree

    def source(self, path: str) -> bytes:
        return source_of(self.tree, path)

    def text(self, path: str) -> str:
        return source_text(self.tree, path)

    def named(self, name: str) -> list[str]:
        return self._by_name.get(name, [])

    def resource(self, user: str, name: str) -> str | None:
        """Find what the file `user` would load as `a/b/NAME`. Any folder may be a root of the class path."""
        ending = "/" + join(name.lstrip("/"))
        fitting = (path for path in self.named(name_of(ending)) if f"/{path}".endswith(ending))
        return next(iter(nearest_first(fitting, user)), None)

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in sorted(self.tree.paths):
            found[name_of(path)].append(path)
        return found
