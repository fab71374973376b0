"""Roles in a Cargo workspace."""

import re
from functools import cached_property

from testguard.adapters.conventions import Conventions
from testguard.ecosystems.rust import ECOSYSTEM
from testguard.ecosystems.rust.crates import ROOT_FILES, declaring_files, module_stem
from testguard.ecosystems.rust.harness.nextest import with_nextest_scripts
from testguard.ecosystems.rust.manifests import MANIFEST, all_manifests, targets
from testguard.ecosystems.rust.nextest_config import CONFIG
from testguard.model.paths import ancestors, folder_of, join, name_of
from testguard.model.plan import Suite
from testguard.model.regex import Regex
from testguard.model.source import Role
from testguard.source.commands import scripts_of
from testguard.source.config_files import Table, table

_CONFIGS = {MANIFEST, "Cargo.lock", "rust-toolchain", "rust-toolchain.toml"}
CARGO_CONFIG = Regex(r"(^|/)\.cargo/config(\.toml)?$")


def is_doctest_suite(suite: Suite) -> bool:
    return "--doc" in (suite.command or ())


class CargoConventions(Conventions):
    """Inline tests lie in product files, so a file under `src` is a test only if it is a whole test module."""

    sources = ECOSYSTEM.sources
    inline_tests = Regex(r"#\[cfg\(test\)\]\s*mod \w+ \{")

    def role(self, path: str) -> Role:
        """Doctests lie in the product. Test files and their data are another suite's, unless the plan names some."""
        role = super().role(path)
        is_of_another = role is Role.TEST and is_doctest_suite(self.suite) and not self.suite.test_files
        return Role.OTHER if is_of_another else role

    def is_config(self, path: str) -> bool:
        return name_of(path) in _CONFIGS or path in self.build_scripts

    def is_loaded(self, path: str) -> bool:
        is_config = CARGO_CONFIG.search(path) or f"/{path}".endswith(f"/{CONFIG}")
        if is_config and folder_of(folder_of(path)) in ancestors(self.suite.directory):
            return True
        return path in self._nextest_scripts and not self.is_test_file(path)

    def is_test_file(self, path: str) -> bool:
        return path.endswith(".rs") and (path in self._named_tests or self._is_test_module(path))

    def is_support(self, path: str) -> bool:
        if self._is_in_package_folder(path, "tests"):
            return True
        return path.endswith(".snap") or (not path.endswith(".rs") and super().is_support(path))

    def is_aside(self, path: str) -> bool:
        return super().is_aside(path) or self._is_in_package_folder(path, "benches", "examples", "fuzz")

    def _is_in_package_folder(self, path: str, *names: str) -> bool:
        """These names mean something to Cargo only beside a manifest. Under `src` they are modules like any other."""
        return any(name_of(each) in names and folder_of(each) in self._crates for each in ancestors(folder_of(path)))

    @cached_property
    def build_scripts(self) -> frozenset[str]:
        named = {crate: table(manifest, "package").get("build", "build.rs") for crate, manifest in self._crates.items()}
        return frozenset(join(crate, name) for crate, name in named.items() if isinstance(name, str))

    def _is_test_module(self, path: str) -> bool:
        """Whether `#[cfg(test)] mod NAME;` brings in this file or a folder that holds it."""
        for inner in ancestors(module_stem(path))[:-1]:
            name, parent = name_of(inner), folder_of(inner)
            if "test" not in name:
                continue
            declaration = rf"#\[cfg\(test\)\]\s*(#\[[^\n]*\]\s*)*(pub(\([^)]*\))?\s+)?mod\s+{re.escape(name)}\s*;"
            if any(re.search(declaration.encode(), self.tree.read(owner) or b"") for owner in declaring_files(parent)):
                return True
        return False

    @cached_property
    def _named_tests(self) -> set[str]:
        """The files of `[[test]]` targets. One may name the product's own root, which stays product."""
        paths = {
            join(crate, str(target.get("path", "")))
            for crate, manifest in self._crates.items()
            for target in targets(manifest, "test")
        }
        return {path for path in paths if name_of(path) not in ROOT_FILES or "test" in path}

    @cached_property
    def _nextest_scripts(self) -> frozenset[str]:
        with_scripts = with_nextest_scripts(self.suite, self.tree)
        return frozenset() if with_scripts is self.suite else scripts_of(with_scripts, self.tree)

    @cached_property
    def _crates(self) -> dict[str, Table]:
        return all_manifests(self.tree)
