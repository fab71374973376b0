"""What a bare machine has of Node, and which install a missing package calls for."""

import json
from collections.abc import Iterator

from testguard.adapters.provisions import Failure, Lack, Provisions
from testguard.ecosystems.javascript.first_plan import node_recipe
from testguard.model.regex import Regex
from testguard.source.config_files import table

_NO_PACKAGE = Regex(
    r"""(?:Cannot find (?:module|package)|Failed to (?:resolve import|load url)) ['"]?((?:@[\w.-]+/)?\w[\w.-]*)"""
)


def _missing_packages(failure: Failure) -> Iterator[Lack]:
    folder = failure.folder.nearest("package.json")
    if folder is None:
        return
    manifest = folder.parsed("package.json", json.loads)
    declared = {*table(manifest, "dependencies"), *table(manifest, "devDependencies")}
    for name in dict.fromkeys(_NO_PACKAGE.findall(failure.output)):
        says = f"the package {name} is not installed"
        if name in declared:
            yield Lack(says, "add this to the suite", {"setup": node_recipe(failure.folder).steps})
        else:
            advice = f"{folder.path_of('package.json')} does not name it; if it is a package of the registry, run "
            yield Lack(says, f"{advice}`npm install --save-dev {name}` or the like, and commit the result")


PROVISIONS = Provisions(
    # Corepack no longer comes with Node.js 25.
    programs=("node", "npm", "npx"),
    installers={name: [["npm", "install", "--global", name]] for name in ("pnpm", "yarn", "bun", "corepack")},
    missing_program=(r"spawn\w* ([\w.+-]+) ENOENT",),
    missing_packages=_missing_packages,
)
