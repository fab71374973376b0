"""Which file is which module of which crate."""

from collections.abc import Sequence
from functools import cached_property

from testguard.ecosystems.rust.manifests import MANIFEST, all_manifests
from testguard.model.paths import folder_of, join, name_of, nearest_first
from testguard.model.source import Tree
from testguard.source.config_files import table
from testguard.source.shape import Expr, External, Source

ROOT_FILES = ("lib.rs", "main.rs")
_TARGET_FOLDERS = ("tests", "examples", "benches")


def module_stem(path: str) -> str:
    """`a/b.rs` and `a/b/mod.rs` are both the module `a/b`, whose own modules lie in the folder of that name."""
    return path.removesuffix(".rs").removesuffix("/mod")


def module_file(tree: Tree, owner: str, folder: str, names: Sequence[str], named: str | None) -> str | None:
    """Find the file of a `mod NAME;` in the file `owner`, whose modules lie in `folder`.

    `names` are those of the inline modules around it, then its own. `named` is its `#[path]`.
    """
    if named:
        # Outside an inline module, `#[path]` starts from the declaring file.
        files = [join(folder, *names[:-1], named) if names[:-1] else join(folder_of(owner), named)]
    else:
        files = [f"{join(folder, *names)}.rs", join(folder, *names, "mod.rs")]
    return next((file for file in files if file in tree.paths), None)


def declaring_files(folder: str) -> list[str]:
    """The files in which the `mod NAME;` of a module in this folder can stand."""
    return [f"{folder}.rs", *(join(folder, file) for file in ("mod.rs", *ROOT_FILES))]


def is_test_target(path: str) -> bool:
    return "tests" in path.split("/")[:-1] or name_of(path) in ("tests.rs", "test.rs")


class Crates:
    """Places a file by Cargo's usual layout, so that it can be read without the rest of its crate."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree

    def library(self, path: str, name: str) -> Expr | None:
        """Find a crate by the name that code uses for it. The one that holds the file wins over a namesake."""
        if name in ("core", "alloc"):
            return External("std")
        roots = self._libraries.get(name)
        return Source(nearest_first(roots, path)[0]) if roots else None

    def names_of(self, path: str) -> list[str]:
        """List the names of the library whose root a file is."""
        return [name for name, roots in self._libraries.items() if path in roots]

    @cached_property
    def _libraries(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for folder, manifest in all_manifests(self.tree).items():
            target = table(manifest, "lib")
            if name := target.get("name") or table(manifest, "package").get("name"):
                root = join(folder, str(target.get("path", "src/lib.rs")))
                found.setdefault(str(name).replace("-", "_"), []).append(root)
        return found

    def is_root(self, path: str) -> bool:
        folder, name = folder_of(path), name_of(path)
        is_beside_manifest = join(folder_of(folder), MANIFEST) in self.tree.paths
        holds_targets = name_of(folder) == "bin" or (name_of(folder) in _TARGET_FOLDERS and is_beside_manifest)
        return name in ROOT_FILES or (holds_targets and name != "mod.rs")

    def child(self, path: str, names: Sequence[str], named: str | None = None) -> str | None:
        return module_file(self.tree, path, folder_of(path) if self.is_root(path) else module_stem(path), names, named)

    def lineage(self, path: str) -> list[str]:
        """List a file and those of the modules around it, up to the root of its crate."""
        owners = [] if self.is_root(path) else declaring_files(folder_of(module_stem(path)))
        parent = next((file for file in owners if file in self.tree.paths and file != path), None)
        return [path, *(self.lineage(parent) if parent else ())]

    def module_path(self, path: str) -> list[str]:
        return [name_of(module_stem(file)) for file in reversed(self.lineage(path)[:-1])]
