"""Roles in a Cargo workspace."""

import re
from contextlib import suppress
from functools import cached_property

from testguard.adapters.conventions import Conventions
from testguard.ecosystems.rust import ECOSYSTEM
from testguard.model.finding import GateError
from testguard.model.paths import ancestors, folder_of, join, name_of
from testguard.source.config_files import listed, read_toml, table

_CONFIGS = {"Cargo.toml", "Cargo.lock", "rust-toolchain", "rust-toolchain.toml"}
TOOL_CONFIG = re.compile(r"(^|/)(\.cargo/config(\.toml)?|\.config/nextest\.toml)$")


class CargoConventions(Conventions):
    """Inline tests lie in product files, so a file under `src` is a test only if it is a whole test module."""

    sources = ECOSYSTEM.sources
    inline_tests = re.compile(r"#\[cfg\(test\)\]\s*mod \w+ \{")

    def is_config(self, path: str) -> bool:
        return name_of(path) in _CONFIGS or path in self.build_scripts

    def is_loaded(self, path: str) -> bool:
        return bool(TOOL_CONFIG.search(path)) and folder_of(folder_of(path)) in ancestors(self.suite.directory)

    def is_test_file(self, path: str) -> bool:
        return path.endswith(".rs") and (path in self._named_tests or self._is_test_module(path))

    def is_support(self, path: str) -> bool:
        folders = ancestors(folder_of(path))
        if any(name_of(folder) == "tests" and folder_of(folder) in self._crates for folder in folders):
            return True
        return path.endswith(".snap") or (not path.endswith(".rs") and super().is_support(path))

    def is_aside(self, path: str) -> bool:
        folders = (each for each in ancestors(folder_of(path)) if name_of(each) in ("benches", "examples", "fuzz"))
        return super().is_aside(path) or any(folder_of(folder) in self._crates for folder in folders)

    @cached_property
    def build_scripts(self) -> frozenset[str]:
        named = {crate: table(manifest, "package").get("build", "build.rs") for crate, manifest in self._crates.items()}
        return frozenset(join(crate, name) for crate, name in named.items() if isinstance(name, str))

    def _is_test_module(self, path: str) -> bool:
        """Whether `#[cfg(test)] mod NAME;` brings in this file or a folder that holds it."""
        module = path.removesuffix(".rs").removesuffix("/mod")
        for inner in ancestors(module)[:-1]:
            name, parent = name_of(inner), folder_of(inner)
            if "test" not in name:
                continue
            declaration = rf"#\[cfg\(test\)\]\s*(#\[[^\n]*\]\s*)*(pub(\([^)]*\))?\s+)?mod\s+{re.escape(name)}\s*;"
            owners = (f"{parent}.rs", *(join(parent, file) for file in ("mod.rs", "lib.rs", "main.rs")))
            if any(re.search(declaration.encode(), self.tree.read(owner) or b"") for owner in owners):
                return True
        return False

    @cached_property
    def _named_tests(self) -> set[str]:
        targets = [
            (crate, target) for crate, manifest in self._crates.items() for target in listed(manifest.get("test"))
        ]
        paths = {join(crate, str(table(target).get("path", ""))) for crate, target in targets}
        return {path for path in paths if name_of(path) not in ("lib.rs", "main.rs") or "test" in path}

    @cached_property
    def _crates(self) -> dict[str, dict[str, object]]:
        crates: dict[str, dict[str, object]] = {}
        for path in self.tree.paths:
            if name_of(path) == "Cargo.toml":
                crates[folder_of(path)] = {}
                with suppress(GateError):  # The comparison reports a file that cannot be read.
                    crates[folder_of(path)] = read_toml(self.tree, path)
        return crates
