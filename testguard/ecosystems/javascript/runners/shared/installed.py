"""A JavaScript project's dependencies, and the packages that the checkout's `node_modules` has."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from semantic_version import NpmSpec, Version

from testguard.adapters.packages import Package, Packages, Wish
from testguard.ecosystems.javascript import ECOSYSTEM
from testguard.ecosystems.javascript.manifest import DEPENDENCY_SECTIONS, NPM_LOCKS
from testguard.model.paths import ancestors, folder_of, name_of
from testguard.model.source import Tree, text_of
from testguard.source.config_files import table

_NAME = r"(?P<name>(?:@[\w.-]+/)?[\w.-]+)"
_VERSION = r"(?P<version>\d[\w.+-]*)"
_PINS = {
    "pnpm-lock.yaml": re.compile(rf"(?m)^  ['\"]?/?{_NAME}[@/]{_VERSION}"),
    "yarn.lock": re.compile(rf"(?m)^\"?{_NAME}@.*:\r?\n  version:? \"?{_VERSION}"),
    "bun.lock": re.compile(rf"\[\"{_NAME}@{_VERSION}\""),
}
_CERTAIN_IMPORT = re.compile(rf"""(?m)^(?:(?:import|export|\}})(?! type).*?|const .*require\()["']{_NAME}""")
# Configuration names its plugins and presets in plain strings.
_ANY_NAME = re.compile(rf"""["']{_NAME}[/"']""")


class NodePackages(Packages):
    sources = tuple(ECOSYSTEM.sources)

    def __init__(self, checkout: Path) -> None:
        self._checkout = checkout

    def is_manifest(self, path: str) -> bool:
        return name_of(path) in ("package.json", *NPM_LOCKS, *_PINS)

    def wishes(self, tree: Tree, path: str) -> Iterator[Wish]:
        name, text = name_of(path), text_of(tree, path) or ""
        if name in _PINS:
            return (Wish(found["name"], found["version"]) for found in _PINS[name].finditer(text))
        manifest = json.loads(text or "{}")
        if name in NPM_LOCKS:
            places = (place for place in table(manifest, "packages").items() if "node_modules/" in place[0])
            return (Wish(place.rpartition("node_modules/")[2], each.get("version", "")) for place, each in places)
        # An override is what gets installed, whatever the package's own entry asks for.
        forced = table(manifest, "overrides") | table(manifest, "resolutions") | table(manifest, "pnpm", "overrides")
        listed = [(section, *entry) for section in DEPENDENCY_SECTIONS for entry in table(manifest, section).items()]
        listed = [entry for entry in listed if entry[1] not in forced] + [("", *entry) for entry in forced.items()]
        return (Wish(package, str(wanted), section == "dependencies") for section, package, wanted in listed)

    def installed(self, name: str, manifest: str) -> Package | None:
        """pnpm keeps indirect dependencies apart, and every manager links a workspace's own packages."""
        homes = (self._checkout / folder / "node_modules" for folder in ancestors(folder_of(manifest)))
        for folder in (place for home in homes for place in (home / name, home / ".pnpm/node_modules" / name)):
            with suppress(OSError, ValueError, LookupError, TypeError):
                found = json.loads((folder / "package.json").read_bytes())
                requires = (*table(found, "dependencies"), *table(found, "peerDependencies"))
                return Package(str(found["version"]), (name,), requires, "node_modules" not in folder.resolve().parts)
        return None

    def fits(self, version: str, wanted: str) -> bool:
        with suppress(ValueError):
            return version == wanted or bool(Version(version) in NpmSpec(wanted or "*"))
        return True

    def imports(self, source: str, *, only_certain: bool = False) -> Iterator[str]:
        return (found["name"] for found in (_CERTAIN_IMPORT if only_certain else _ANY_NAME).finditer(source))

    def runs_tests(self, name: str) -> bool:
        return bool(re.search(r"^(?!eslint|@types/).*(jest|vitest|playwright|mocha)", name))
