"""Which file of the repository an import names."""

import re
from collections.abc import Iterator
from functools import cache

from testguard.ecosystems.javascript.manifest import settings_in
from testguard.model.paths import ancestors, folder_of, join
from testguard.model.regex import Regex
from testguard.model.source import Tree
from testguard.source.config_files import strings, table

EXTENSIONS = (".ts", ".js", ".mts", ".mjs", ".cts", ".cjs", ".tsx", ".jsx")
"""Of code, in the order in which they are tried."""
RELATIVE_IMPORT = Regex(r"""(?:from|import|require)\s*\(?\s*["'](\.[^"']*)["']""")


def file_at(tree: Tree, stem: str) -> str | None:
    """An import may leave out the extension, name a folder, or say `.js` for the TypeScript that compiles to it."""
    endings = (*EXTENSIONS, ".json")
    files = [stem, *(stem + ending for ending in endings), re.sub(r"\.([cm]?)js(x?)$", r".\1ts\2", stem)]
    files += (join(stem, f"index{ending}") for ending in endings)
    return next((path for path in files if path in tree.paths), None)


class Resolver:
    """Follows relative paths, the compiler's `paths`, the customary aliases, and a package's `main`."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self._file = cache(self._find_file)
        self._aliases = cache(self._read_aliases)

    def resolve(self, importer: str, specifier: str) -> str | None:
        folder, specifier = folder_of(importer), specifier.partition("?")[0]  # Vite allows a query, as in `?raw`.
        stems = [join(folder, specifier)] if specifier.startswith(".") else self._aliased(folder, specifier)
        return next(filter(None, map(self._file, stems)), None)

    def _find_file(self, stem: str) -> str | None:
        if path := file_at(self.tree, stem):
            return path
        main = settings_in(self.tree, stem).get("main")
        return file_at(self.tree, join(stem, main)) if isinstance(main, str) else None

    def _aliased(self, folder: str, specifier: str) -> Iterator[str]:
        homes = ancestors(folder)
        for home in homes:
            for alias, target in self._aliases(home):
                if alias == specifier or (alias.endswith("*") and specifier.startswith(alias[:-1])):
                    yield join(target.replace("*", specifier[len(alias) - 1 :]))
        # A bundler's config often defines these by code, which is not run here.
        if specifier.startswith(("@/", "~/", "#/")):
            yield from (join(home, inner, specifier[2:]) for home in homes for inner in ("src", ""))

    def _read_aliases(self, folder: str) -> list[tuple[str, str]]:
        aliases = []
        for name in ("tsconfig.json", "tsconfig.base.json", "jsconfig.json"):
            options = table(settings_in(self.tree, folder, name), "compilerOptions")
            base = join(folder, str(options.get("baseUrl", ".")))
            for alias, targets in table(options, "paths").items():
                aliases += [(alias, join(base, target)) for target in strings(targets)][:1]
            if "baseUrl" in options:  # Any bare specifier may then be a path below it.
                aliases.append(("*", join(base, "*")))
        return aliases
