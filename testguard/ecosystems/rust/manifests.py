"""What the `Cargo.toml` files of a tree say about its packages and their targets."""

from testguard.model.paths import ancestors, folder_of, join, name_of
from testguard.model.source import Tree
from testguard.source.config_files import Table, UnreadableFileError, listed, read_toml, table

MANIFEST = "Cargo.toml"
_KINDS = ("lib", "bin", "test", "example", "bench")


def manifest_in(tree: Tree, folder: str) -> Table:
    """One that cannot be read is empty: Cargo says what is wrong with it, and so does the check of the harness."""
    try:
        return read_toml(tree, join(folder, MANIFEST))
    except UnreadableFileError:
        return {}


def all_manifests(tree: Tree) -> dict[str, Table]:
    """By their folders."""
    paths = sorted(path for path in tree.paths if name_of(path) == MANIFEST)
    return {folder: manifest_in(tree, folder) for folder in map(folder_of, paths)}


def package_of(tree: Tree, path: str) -> str | None:
    return next((folder for folder in ancestors(path)[1:] if join(folder, MANIFEST) in tree.paths), None)


def workspace_root(tree: Tree, folder: str) -> str:
    """Return the folder of the workspace that a package belongs to, else its own."""
    for up in ancestors(folder):
        workspace = manifest_in(tree, up).get("workspace")
        if isinstance(workspace, dict):
            excluded = {join(up, str(path)) for path in listed(workspace.get("exclude"))}
            return up if excluded.isdisjoint(ancestors(folder)) else folder
    return folder


def targets(manifest: Table, kind: str) -> list[Table]:
    """Those that the manifest spells out. Cargo finds others by where their files lie."""
    return [table(target) for target in listed(manifest.get(kind))]


def without_libtest(manifest: Table) -> list[tuple[str, Table]]:
    """Return the kind and settings of each target that has a `main` of its own, in place of Rust's test harness."""
    return [(kind, target) for kind in _KINDS for target in targets(manifest, kind) if target.get("harness") is False]
