"""A JavaScript project's dependencies, and the packages that the checkout's `node_modules` has."""

import json
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from semantic_version import NpmSpec, Version

from testguard.adapters.packages import Package, Packages, Wish
from testguard.model.paths import ancestors
from testguard.model.source import Tree, text_of

_NAME = r"(?P<name>(?:@[\w.-]+/)?[\w.-]+)"
_VERSION = r"(?P<version>\d[\w.+-]*)"
_PINS = {
    "pnpm-lock.yaml": re.compile(rf"(?m)^  ['\"]?/?{_NAME}[@/]{_VERSION}"),
    "yarn.lock": re.compile(rf"(?m)^\"?{_NAME}@.*:\r?\n  version:? \"?{_VERSION}"),
    "bun.lock": re.compile(rf"\[\"{_NAME}@{_VERSION}\""),
}
_NPM_LOCKS = ("package-lock.json", "npm-shrinkwrap.json")
_SECTIONS = ("dependencies", "devDependencies", "optionalDependencies")
_CERTAIN_IMPORT = re.compile(rf"""(?m)^(?:(?:import|export|\}})(?! type).*?|const .*require\()["']{_NAME}""")
# Configuration names its plugins and presets in plain strings.
_ANY_NAME = re.compile(rf"""["']{_NAME}[/"']""")


class NodePackages(Packages):
    sources = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte")

    def __init__(self, checkout: Path) -> None:
        self._checkout = checkout

    def is_manifest(self, path: str) -> bool:
        return posixpath.basename(path) in ("package.json", *_NPM_LOCKS, *_PINS)

    def wishes(self, tree: Tree, path: str) -> Iterator[Wish]:
        name, text = posixpath.basename(path), text_of(tree, path) or ""
        if name in _PINS:
            return (Wish(found["name"], found["version"]) for found in _PINS[name].finditer(text))
        manifest = json.loads(text or "{}")
        if name in _NPM_LOCKS:
            places = (place for place in manifest.get("packages", {}).items() if "node_modules/" in place[0])
            return (Wish(place.rpartition("node_modules/")[2], each.get("version", "")) for place, each in places)
        forced = {
            **manifest.get("overrides", {}),
            **manifest.get("resolutions", {}),
            **manifest.get("pnpm", {}).get("overrides", {}),
        }
        listed = [(section, *entry) for section in _SECTIONS for entry in manifest.get(section, {}).items()]
        listed = [entry for entry in listed if entry[1] not in forced] + [("", *entry) for entry in forced.items()]
        return (Wish(package, str(wanted), section == "dependencies") for section, package, wanted in listed)

    def installed(self, name: str, manifest: str) -> Package | None:
        homes = (self._checkout / folder / "node_modules" for folder in ancestors(posixpath.dirname(manifest) or "."))
        for folder in (place for home in homes for place in (home / name, home / ".pnpm/node_modules" / name)):
            with suppress(OSError, ValueError, LookupError, TypeError):
                own = json.loads((folder / "package.json").read_bytes())
                requires = (other for section in ("dependencies", "peerDependencies") for other in own.get(section, ()))
                return Package(
                    str(own["version"]), (name,), tuple(requires), "node_modules" not in folder.resolve().parts
                )
        return None

    def fits(self, version: str, wanted: str) -> bool:
        with suppress(ValueError):
            return version == wanted or bool(Version(version) in NpmSpec(wanted or "*"))
        return True

    def imports(self, source: str, *, only_certain: bool = False) -> Iterator[str]:
        return (found["name"] for found in (_CERTAIN_IMPORT if only_certain else _ANY_NAME).finditer(source))

    def runs_tests(self, name: str) -> bool:
        return bool(re.search(r"^(?!eslint|@types/).*(jest|vitest|playwright)", name))
