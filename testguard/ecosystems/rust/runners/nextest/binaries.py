"""Which source file is the root of each of nextest's test binaries."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from testguard.ecosystems.rust.manifests import all_manifests, targets, workspace_root
from testguard.model.paths import join
from testguard.model.source import Tree
from testguard.source.config_files import Table, table

_FOLDERS = {"bin": "src/bin", "test": "tests", "example": "examples", "bench": "benches"}
_AUTO_KEYS = {"bin": "autobins", "test": "autotests", "example": "autoexamples", "bench": "autobenches"}


class Binary(NamedTuple):
    id: str
    """As nextest names it: `package`, `package::test` or `package::bin/name`."""
    root: str
    kind: str
    uses_libtest: bool


def binaries_of(tree: Tree, directory: str) -> dict[str, Binary]:
    """By their ids. A package of the suite's own workspace wins over a namesake."""
    own, manifests = workspace_root(tree, directory), all_manifests(tree)
    folders = sorted(manifests, key=lambda folder: workspace_root(tree, folder) == own)
    return {binary.id: binary for folder in folders for binary in _of_package(tree, folder, manifests[folder])}


def _of_package(tree: Tree, folder: str, manifest: Table) -> Iterator[Binary]:
    package = table(manifest, "package").get("name")
    if not isinstance(package, str):
        return
    library = table(manifest, "lib")
    root = join(folder, str(library.get("path", "src/lib.rs")))
    yield Binary(package, root, "lib", library.get("harness") is not False)
    for kind in _FOLDERS:
        by_layout = _by_layout(tree, folder, kind)
        if kind == "bin" and join(folder, "src/main.rs") in tree.paths:
            by_layout[package] = join(folder, "src/main.rs")
        declared = {str(target.get("name")): target for target in targets(manifest, kind)}
        roots = {
            name: join(folder, str(target["path"])) if "path" in target else by_layout.get(name)
            for name, target in declared.items()
        }
        if table(manifest, "package").get(_AUTO_KEYS[kind]) is not False:
            roots = {name: path for name, path in by_layout.items() if path not in roots.values()} | roots
        prefix = f"{package}::" if kind == "test" else f"{package}::{kind}/"
        for name, path in roots.items():
            if path:
                yield Binary(prefix + name, path, kind, declared.get(name, {}).get("harness") is not False)


def _by_layout(tree: Tree, package: str, kind: str) -> dict[str, str]:
    """Find the targets that Cargo takes from where their files lie."""
    target = re.compile(rf"{re.escape(join(package, _FOLDERS[kind]))}/([^/]+?)(?:\.rs|/main\.rs)")
    return {found[1]: found[0] for found in map(target.fullmatch, tree.paths) if found}
