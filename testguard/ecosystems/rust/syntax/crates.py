"""Which file is which module of which crate."""

import posixpath
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from tree_sitter import Node

from testguard.adapters.parsing import parse
from testguard.adapters.reader import clean
from testguard.model.source import MAX_SOURCE_BYTES, Tree, text_of
from testguard.source.shape import Expr, External, Source

_OWNERS = ("mod.rs", "lib.rs", "main.rs")
_TARGET_FOLDERS = ("tests", "bin", "examples", "benches")


class Crates:
    def __init__(self, tree: Tree) -> None:
        self.tree = tree

    def root_node(self, path: str) -> Node:
        is_readable = path in self.tree.paths and self.tree.size(path) <= MAX_SOURCE_BYTES
        return parse("module.rs", clean(self.tree.read(path) or b"") if is_readable else b"")

    def library(self, path: str, name: str) -> Expr | None:
        """Find a crate by the name that code uses for it. The one that holds the file wins over a namesake."""
        if name in ("core", "alloc"):
            return External("std")
        roots = self._libraries.get(name)
        return Source(max(roots, key=lambda root: len(posixpath.commonpath([root, path])))) if roots else None

    @cached_property
    def _libraries(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in sorted(path for path in self.tree.paths if posixpath.basename(path) == "Cargo.toml"):
            with suppress(
                tomllib.TOMLDecodeError, AttributeError, KeyError, TypeError
            ):  # Cargo will say what is wrong.
                manifest = tomllib.loads(text_of(self.tree, path) or "")
                target = manifest.get("lib", {})
                root = posixpath.normpath(posixpath.join(posixpath.dirname(path), target.get("path", "src/lib.rs")))
                found.setdefault((target.get("name") or manifest["package"]["name"]).replace("-", "_"), []).append(root)
        return found

    def is_root(self, path: str) -> bool:
        folder, name = posixpath.split(path)
        above = posixpath.dirname(folder)
        is_target = posixpath.basename(folder) in _TARGET_FOLDERS and name != "mod.rs"
        return name in _OWNERS[1:] or (
            is_target and (folder.endswith("bin") or posixpath.join(above, "Cargo.toml") in self.tree.paths)
        )

    def is_test_target(self, path: str) -> bool:
        return "tests" in path.split("/")[:-1] or posixpath.basename(path) in ("tests.rs", "test.rs")

    def child(self, path: str, inline: tuple[str, ...], name: str, named: str | None) -> str | None:
        """Find the file of `mod NAME;`, which `#[path]` may have named."""
        folder = posixpath.dirname(path)
        own = folder if path.endswith("/mod.rs") or self.is_root(path) else path.removesuffix(".rs")
        stem = posixpath.join(own, *inline, name)
        files = (
            [posixpath.join(own if inline else folder, *inline, named)] if named else [f"{stem}.rs", f"{stem}/mod.rs"]
        )
        return next((file for file in map(posixpath.normpath, files) if file in self.tree.paths), None)

    def parent(self, path: str) -> str | None:
        if self.is_root(path):
            return None
        folder = posixpath.dirname(path.removesuffix("/mod.rs"))
        files = (f"{folder}.rs", *(posixpath.join(folder, owner) for owner in _OWNERS))
        return next((file for file in files if file in self.tree.paths and file != path), None)

    def lineage(self, path: str) -> Iterator[str]:
        """Yield a file and those of the modules around it, up to the root of its crate."""
        current: str | None = path
        while current:
            yield current
            current = self.parent(current)

    def module_path(self, path: str) -> list[str]:
        files = list(self.lineage(path))[:-1]
        return [posixpath.basename(file.removesuffix(".rs").removesuffix("/mod")) for file in reversed(files)]
