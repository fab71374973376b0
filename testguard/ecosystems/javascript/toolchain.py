"""What Node, its package managers, bundlers and browsers keep outside a commit."""

import hashlib
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from testguard.adapters.kept import downloads, matching
from testguard.adapters.toolchain import (
    ANY_VALUE,
    NAME,
    Installation,
    MadeFrom,
    PackageCache,
    PackageOutput,
    SettingsFile,
    Toolchain,
)
from testguard.ecosystems.javascript import ECOSYSTEM
from testguard.model.paths import join
from testguard.model.regex import Regex
from testguard.model.source import Tree

PNPM_STORE = ".local/share/pnpm/store"
_BUILDS_A_PACKAGE = re.compile(r"build|compile|bundle|prepare|prepack|prepublish")
_STORED_FILE = Regex(r"v\d+/files/(\w\w)/(\w+)(?:-exec)?")
_STORE_INDEX = Regex(r"v\d+/(index|files/.*-index\.json$)")


def _built_package(base: Tree, paths: Collection[str], folder: str) -> str | None:
    # This import is too heavy for `isolated_home`.
    from testguard.ecosystems.javascript.manifest import settings_in

    manifest = settings_in(base, folder)
    is_built = _BUILDS_A_PACKAGE.search(str(manifest.get("scripts"))) or join(folder, "tsconfig.json") in paths
    return str(manifest.get("name", "")) if manifest and is_built else None


def _as_downloaded(store: Path, written: list[str]) -> Iterator[str]:
    """pnpm fetches again whatever this leaves out."""
    for path in written:
        if digest := _STORED_FILE.fullmatch(path):
            # An installed file can be a hard link to this one, and may have been patched.
            with (store / path).open("rb") as file:
                is_intact = hashlib.file_digest(file, "sha512").hexdigest() == digest[1] + digest[2]
            if is_intact:
                yield path
        # With the result of an install script on record, pnpm would not run the script for the other tree.
        elif _STORE_INDEX.match(path) and b"sideEffects" not in (store / path).read_bytes():
            yield path


_OUTPUT_FOLDERS = ("dist", "build", "lib", "out", "es", "esm", "cjs")
_COMPILED = (".ts", ".tsx", ".mts", ".cts", ".coffee", ".proto", ".pegjs", ".peggy", ".jison")

TOOLCHAIN = Toolchain(
    installations=(
        Installation("NVM_DIR", (".nvm", ".config/nvm")),
        Installation("FNM_DIR", (".local/share/fnm", ".fnm")),
        Installation("VOLTA_HOME", (".volta",)),
        Installation("NODENV_ROOT", (".nodenv",)),
        Installation("CHROME_BIN"),
    ),
    caches=(
        PackageCache("COREPACK_HOME", (".cache/node/corepack",), {".": 3}),
        PackageCache(
            "PLAYWRIGHT_BROWSERS_PATH",
            (".cache/ms-playwright", "Library/Caches/ms-playwright"),
            {".": 1},
            keywords=("0",),  # The browsers are in `node_modules`.
        ),
        PackageCache("PUPPETEER_CACHE_DIR", (".cache/puppeteer",), {".": 2}),
    ),
    kept=(
        downloads(".npm/_cacache", matching("^(content|index)-"), "^content-"),
        downloads(PNPM_STORE, _as_downloaded),
    ),
    rewritten=(r"lastKnownGood\.json$", "DEPENDENCIES_VALIDATED$"),
    settings=(SettingsFile(".npmrc"),),
    safe_lines=(
        rf"((@[\w.-]+:)?registry|cafile|strict-ssl|(https-)?proxy|omit-lockfile-registry-resolved){ANY_VALUE}",
    ),
    passed_variables=(
        "NODENV_VERSION|NODE_EXTRA_CA_CERTS|(?i:npm_config_(registry|cafile))|YARN_(NPM_REGISTRY_SERVER|REGISTRY)",
        r"COREPACK_(NPM_REGISTRY|INTEGRITY_KEYS|ENABLE_\w+)|PLAYWRIGHT_DOWNLOAD_HOST",
    ),
    personal_variables=("(?i:npm_config_userconfig)",),
    version_commands=("node --version", "npm --version"),
    offline=(("COREPACK_ENABLE_NETWORK", "0"),),
    package_folders=("node_modules", "bower_components", ".yarn"),
    module_folders=("node_modules",),
    module_caches=(".cache", ".tmp", ".vite", ".vite-temp", ".vitest"),
    module_groups=("@*", ".bin"),
    extension_modules=(".node",),
    project_files=("package.json",),
    package_outputs=(
        PackageOutput("package.json", _OUTPUT_FOLDERS, ECOSYSTEM.sources, "*.tsbuildinfo", _built_package),
    ),
    output_folders=(".next", ".nuxt", ".output", ".svelte-kit", ".astro", ".react-router"),
    made_from=(MadeFrom((".js", ".mjs", ".cjs"), _COMPILED),),
    generated_affixes=("_pb$",),
    generated_paths=(r"(^|/)\.pnp\.", r"\.d\.ts$"),
    build_scripts=(r"package\.json", r".*(build|gen).*\.[cm]?[jt]s"),
    common_stems=("index",),
    not_found=(
        rf"(?:Cannot find (?:module|package)|no such file or directory, \w+|spawn\w*(?= \S+ ENOENT)) {NAME}",
        f"Failed to (?:resolve (?:import|entry for package)|load url) {NAME}",  # Vite.
    ),
    not_allowed=(r"spawn\w* (\S+) EACCES",),
    implied_parts=("js", "mjs", "cjs", "ts", "mts", "cts", "jsx", "tsx", "index"),
    never_committed=("node_modules",),
    not_set_up=("Cannot find (module|package)", "Failed to (resolve import|load url)"),
    unknown_name=(r"Cannot find \w+ \S+", r"\w+\)? is not a (function|constructor)"),
    exclusions=(r"(/\*|//)\s*(istanbul|[cv]8) ignore", "node:coverage (ignore|disable)"),
)
