"""A package's `package.json`, the workspace that lists it, and the managers that install it."""

from contextlib import suppress
from functools import cache

from testguard.ecosystems.javascript.globs import glob_matcher
from testguard.model.paths import ancestors, join, relative
from testguard.model.source import Tree, text_of
from testguard.source.config_files import Table, UnreadableFileError, read_json

MANAGERS = ("npm", "pnpm", "yarn", "bun")
NPM_LOCKS = ("package-lock.json", "npm-shrinkwrap.json")
# npm comes last: beside another manager's lock file, its own is usually a leftover.
MANAGER_OF_LOCK = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}
MANAGER_OF_LOCK |= dict.fromkeys(NPM_LOCKS, "npm")
DEPENDENCY_SECTIONS = ("dependencies", "devDependencies", "optionalDependencies")


def settings_in(tree: Tree, folder: str, name: str = "package.json") -> Table:
    """A file that cannot be read is empty here. The comparison of the harness reports it if the change touches it."""
    with suppress(UnreadableFileError):
        return read_json(tree, join(folder, name))
    return {}


def locked_install(manager: str) -> list[str]:
    """The arguments that install just what the lock file says, and never rewrite it."""
    return ["ci"] if manager == "npm" else ["install", "--frozen-lockfile"]


def workspace_patterns(tree: Tree, folder: str) -> list[str]:
    """The globs for the members of the workspace whose root is this folder."""
    listed = settings_in(tree, folder).get("workspaces")
    listed = listed.get("packages") if isinstance(listed, dict) else listed  # Yarn's long form.
    if isinstance(listed, list):
        return list(map(str, listed))
    return _pnpm_patterns(text_of(tree, join(folder, "pnpm-workspace.yaml")) or "")


def is_workspace_member(tree: Tree, folder: str) -> bool:
    """The nearest workspace with a pattern for this folder decides, and there a `!` pattern wins."""
    for root in ancestors(folder)[1:]:
        inner = relative(folder, root)
        if fitting := [pattern for pattern in workspace_patterns(tree, root) if _fits(inner, pattern)]:
            return not any(pattern.startswith("!") for pattern in fitting)
    return False


@cache
def _pnpm_patterns(settings: str) -> list[str]:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    with suppress(YAMLError, TypeError, LookupError):
        return [str(pattern) for pattern in YAML(typ="safe").load(settings)["packages"]]
    return []


def _fits(folder: str, pattern: str) -> bool:
    """`a/*` does not take in the packages that lie deeper, such as a member's fixtures."""
    matches = glob_matcher(pattern.removeprefix("!"), below="**" in pattern)
    return matches is not None and matches(folder)
