"""Installing a JavaScript project with the package manager that its lock file belongs to."""

import json
import posixpath
import re

from testguard.adapters.first_plan import Folder, Recipe
from testguard.ecosystems.javascript.manifest import MANAGER_OF_LOCK, MANAGERS, locked_install, workspace_patterns
from testguard.source.config_files import table

# By the major version of the lock file's format.
_PNPM_FOR_LOCK = {"5": "7", "6": "8"}
_BUILD_FIRST = re.compile(r"\b(?:npm run|(?:pnpm|yarn|bun)(?: run)?) (build[\w:-]*|compile)\s*&&")


def node_recipe(folder: Folder) -> Recipe:
    root = folder.nearest(*MANAGER_OF_LOCK) or folder
    manifest = root.parsed("package.json", json.loads)
    declared, _, version = str(table(manifest).get("packageManager", "")).partition("+")[0].partition("@")
    locked = [manager for name, manager in MANAGER_OF_LOCK.items() if root.has(name)]
    # `packageManager` chooses among the lock files, but cannot overrule them: only their own managers read them.
    manager = declared if declared in (locked or MANAGERS) else next(iter(locked), "npm")
    package, install, env = _manager(root, manager, version if manager == declared else "", bool(locked))
    to_root = posixpath.relpath(root.path, folder.path)
    in_root = [] if root == folder else [{"npm": "--prefix", "pnpm": "--dir"}.get(manager, "--cwd"), to_root]
    # A bare machine has only npm, and the project's scripts call their manager by name.
    steps = [["npm", "install", "--global", package]] if package else []
    steps.append([manager, *in_root, *install])
    command = " ".join(folder.command)
    # The packages of a workspace usually import one another's build output.
    if "build" in table(manifest, "scripts") and workspace_patterns(root.tree, root.path):
        builds_the_root = _runs(command, "build") and (root == folder or f"(cd {to_root} " in command)
        steps += [] if builds_the_root else [[manager, *in_root, "run", "build"]]
    elif (script := _build_script(folder)) and not _runs(command, script):
        steps.append([manager, "run", script])
    return Recipe(steps, env=env)


def playwright_recipe(folder: Folder) -> Recipe:
    recipe = node_recipe(folder)
    note = "The browsers need system libraries, which `setup` cannot install: see `playwright install-deps`."
    return Recipe([*recipe.steps, ["npx", "playwright", "install"]], [note], recipe.env)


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
