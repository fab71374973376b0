"""`working-tree-encoding` decides which bytes a checkout holds, and the diff shows none of that."""

from collections.abc import Iterator

from testguard.adapters.registry import language_of
from testguard.git.repository import Repository
from testguard.git.tree import GitTree
from testguard.model.observations import HarnessEdit
from testguard.model.source import Diff, Role, RoleOf


def reencoded_files(
    repository: Repository, base: GitTree, tested: GitTree, diff: Diff, role_of: RoleOf
) -> Iterator[HarnessEdit]:
    if not any(path.endswith(".gitattributes") for path in diff.paths):
        return
    before, after = (repository.encodings(tree, tested.paths) for tree in (base, tested))
    for path in sorted(before.keys() | after.keys()):
        decides_outcomes = language_of(path) or (path in base.paths and role_of(path) in (Role.TEST, Role.HARNESS))
        if decides_outcomes and before.get(path) != after.get(path):
            message = f"{path} is now checked out in another encoding, so what runs is not the text in the diff"
            yield HarnessEdit(message, path, before=before.get(path), after=after.get(path))
