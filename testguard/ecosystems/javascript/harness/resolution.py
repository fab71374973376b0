"""Ways to make a test load other code without any change to the config."""

import posixpath
from collections.abc import Iterator

from testguard.adapters.harness import SuiteDiff
from testguard.ecosystems.javascript.imports import EXTENSIONS
from testguard.harness.lines import new_lines
from testguard.harness.settings import Site
from testguard.model.observations import HarnessEdit
from testguard.model.regex import Regex
from testguard.model.source import Role

_OWN_ENVIRONMENT = Regex(r"^\s*(/\*+|\*|//)\s*@(jest|vitest)-environment\s+(\.|<rootDir>)")


def shadowed_modules(change: SuiteDiff) -> Iterator[HarnessEdit]:
    """With both `a.js` and `a.ts`, the tests may import one while the build ships the other."""
    diff = change.diff
    for path in sorted(path for path in diff.paths if path not in diff.base.paths):
        stem, extension = posixpath.splitext(path)
        if extension in (".js", ".mjs", ".ts") and change.role_of(path) is Role.PRODUCT:
            namesakes = (stem + ending + other for ending in ("", "/index") for other in EXTENSIONS)
            # A namesake that was deleted is a plain migration, and one that is unchanged hides no change.
            edited = (each for each in namesakes if each in diff.paths and each in diff.base.paths)
            if hidden := next((each for each in edited if each in diff.head.paths), None):
                yield Site(diff, path).edit(f"an import of the changed {hidden} may now load this file", None, path)


def own_environments(change: SuiteDiff) -> Iterator[HarnessEdit]:
    message = "this loads the project's own code around the file's tests, which can alter their outcomes"
    return new_lines(change.diff, change.files(Role.TEST), _OWN_ENVIRONMENT, message)
