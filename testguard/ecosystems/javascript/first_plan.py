"""Installing a JavaScript project with the package manager that its lock file belongs to."""

import json
import posixpath
import re

from testguard.adapters.first_plan import Folder, Recipe
from testguard.ecosystems.javascript.manifest import (
    DEPENDENCY_SECTIONS,
    MANAGER_OF_LOCK,
    MANAGERS,
    is_workspace_member,
    locked_install,
    workspace_patterns,
)
from testguard.model.paths import ancestors
from testguard.model.regex import Regex
from testguard.source.config_files import table

# By the major version of the lock file's format.
_PNPM_FOR_LOCK = {"5": "7", "6": "8"}
_BUILD_FIRST = Regex(r"\b(?:npm run|(?:pnpm|yarn|bun)(?: run)?) (build[\w:-]*|compile)\s*&&")


def node_recipe(folder: Folder) -> Recipe:
    root = _installed_from(folder)
    manifest = root.parsed("package.json", json.loads)
    declared, _, version = str(table(manifest).get("packageManager", "")).partition("+")[0].partition("@")
    locked = [manager for name, manager in MANAGER_OF_LOCK.items() if root.has(name)]
    # `packageManager` chooses among the lock files, but cannot overrule them: only their own managers read them.
    manager = declared if declared in (locked or MANAGERS) else next(iter(locked), "npm")
    package, install, env = _manager(root, manager, version if manager == declared else "", bool(locked))
    to_root = posixpath.relpath(root.path, folder.path)
    # A bare machine has only npm, and the project's scripts call their manager by name.
    steps = [["npm", "install", "--global", package]] if package else []
    steps.append(_in_folder(to_root, manager, *install))
    command = " ".join(folder.command)
    # The packages of a workspace usually import one another's build output.
    if "build" in table(manifest, "scripts") and workspace_patterns(root.tree, root.path):
        builds_the_root = _runs(command, "build") and (root == folder or f"(cd {to_root} " in command)
        steps += [] if builds_the_root else [_in_folder(to_root, manager, "run", "build")]
    elif (script := _build_script(folder)) and not _runs(command, script):
        steps.append([manager, "run", script])
    return Recipe(steps, env=env)


def playwright_recipe(folder: Folder) -> Recipe:
    recipe = node_recipe(folder)
    note = "The browsers need system libraries, which `setup` cannot install: see `playwright install-deps`."
    return Recipe([*recipe.steps, ["npx", "playwright", "install"]], [note], recipe.env)


def _installed_from(folder: Folder) -> Folder:
    """A member of a workspace is installed from its root. Another package is too, if it needs nothing else."""
    if is_workspace_member(folder.tree, folder.path) and not any(map(folder.has, MANAGER_OF_LOCK)):
        above = (Folder(folder.tree, path) for path in ancestors(folder.path)[1:])
        return folder.nearest(*MANAGER_OF_LOCK) or next(up for up in above if workspace_patterns(up.tree, up.path))
    root = folder.nearest(*MANAGER_OF_LOCK) or folder
    return root if _dependencies(folder) <= _dependencies(root) else folder


def _dependencies(folder: Folder) -> set[str]:
    manifest = folder.parsed("package.json", json.loads)
    return {name for section in DEPENDENCY_SECTIONS for name in table(manifest, section)}


def _in_folder(path: str, manager: str, command: str, *arguments: str) -> list[str]:
    elsewhere = [] if path == "." else [{"npm": "--prefix", "pnpm": "--dir"}.get(manager, "--cwd"), path]
    # Bun takes a command that follows an option for the name of a script.
    return (
        [manager, command, *elsewhere, *arguments] if manager == "bun" else [manager, *elsewhere, command, *arguments]
    )


def _manager(root: Folder, name: str, version: str, locked: bool) -> tuple[str | None, list[str], dict[str, str]]:
    """Return the npm package that holds the manager, the arguments of its install, and the variables for it."""
    if name == "npm":
        return None, locked_install(name) if locked else ["install", "--no-package-lock"], {}
    # From version 2 on, Yarn is another package with other options.
    if name == "yarn" and ("__metadata:" in root.text("yarn.lock") or (version and not version.startswith("1."))):
        package = f"@yarnpkg/cli-dist@{version or 4}"
        # Runners are started from node_modules, which Plug'n'Play does not make.
        return package, ["install", "--immutable" if locked else "--no-immutable"], {"YARN_NODE_LINKER": "node-modules"}
    lock_format = re.search(r"lockfileVersion: '?(\d+)", root.text("pnpm-lock.yaml"))
    usual = {"pnpm": _PNPM_FOR_LOCK.get(lock_format[1] if lock_format else "", "10"), "yarn": "1", "bun": "1"}
    return f"{name}@{version or usual[name]}", locked_install(name) if locked else ["install"], {}


def _runs(command: str, script: str) -> bool:
    """A second build would only cost time, and one that fails in `setup` would be blamed on the machine."""
    return re.search(rf"\brun {re.escape(script)}(?![\w:-])", command) is not None


def _build_script(folder: Folder) -> str | None:
    """The build that `npm test` would run before the tests."""
    scripts = table(folder.parsed("package.json", json.loads), "scripts")
    found = _BUILD_FIRST.search(f"{scripts.get('pretest', '')} && {scripts.get('test', '')}")
    return found[1] if found else None
