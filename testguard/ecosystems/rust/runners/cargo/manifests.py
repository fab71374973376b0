"""What the `Cargo.toml` files of a tree say."""

import re
import tomllib
from collections.abc import Iterator
from typing import Any

from testguard.model.paths import ancestors, join
from testguard.model.source import Tree, text_of
from testguard.source.projects import project_folders

_HAS_TESTS = re.compile(rb"#\[\s*[\w:]*test|^\s*//[/!]\s*```", re.MULTILINE)


def manifest(tree: Tree, folder: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text_of(tree, join(folder, "Cargo.toml")) or "")
    except (ValueError, RecursionError):
        return {}  # Cargo will say what is wrong with it.


def workspace_root(tree: Tree, folder: str) -> str:
    """Return the folder of the workspace that a package belongs to, else its own."""
    for up in ancestors(folder):
        workspace = manifest(tree, up).get("workspace")
        if isinstance(workspace, dict):
            excluded = {join(up, str(path)) for path in _listed(workspace, "exclude")}
            return up if excluded.isdisjoint(ancestors(folder)) else folder
    return folder


def workspaces_with_tests(tree: Tree) -> Iterator[str]:
    roots = {folder: workspace_root(tree, folder) for folder in project_folders(tree, "Cargo.toml")}
    tested = set()
    for path in tree.paths if roots else ():
        if path.endswith(".rs"):
            root = roots.get(package_of(tree, path) or "")
            if root and root not in tested and _HAS_TESTS.search(tree.read(path) or b""):
                tested.add(root)
    yield from sorted(tested)


def package_of(tree: Tree, path: str) -> str | None:
    return next((folder for folder in ancestors(path)[1:] if join(folder, "Cargo.toml") in tree.paths), None)


def declared_targets(tree: Tree, folder: str) -> list[dict[str, Any]]:
    """Return the targets that a manifest spells out, each with its `kind`."""
    content = manifest(tree, folder)
    content["lib"] = [content.get("lib")]
    kinds = ("lib", "bin", "test", "example", "bench")
    return [{**t, "kind": kind} for kind in kinds for t in _listed(content, kind) if isinstance(t, dict)]


def has_own_harness(tree: Tree, folder: str) -> bool:
    """Say whether a test program below this folder does without libtest, and so may refuse its options."""
    packages = (p for p in project_folders(tree, "Cargo.toml") if p == folder or folder in ancestors(p))
    targets = (target for package in packages for target in declared_targets(tree, package))
    return any(
        target.get("harness") is False and target.get("test", target["kind"] not in ("bench", "example"))
        for target in targets
    )


def _listed(table: dict[str, Any], key: str) -> list[Any]:
    value = table.get(key)
    return value if isinstance(value, list) else []
