"""Roles in a Go module or workspace."""

from functools import cached_property

from testguard.adapters.conventions import DATA_FOLDER, Conventions
from testguard.ecosystems.go.harness.packages import Packages, is_skipped_name
from testguard.ecosystems.go.modules import MANIFEST, TEST_SUFFIX, WORKSPACE
from testguard.model.paths import ancestors, folder_of, is_within, join, name_of
from testguard.model.regex import Regex
from testguard.source.commands import commands_of

_CONFIGS = {MANIFEST, "go.sum", WORKSPACE, "go.work.sum"}
_SNAPSHOT = Regex(r"\.(golden|snap)(\.\w+)?$|(^|/)\.snapshots/|\.approved\.\w+$")


class GoConventions(Conventions):
    """Tests lie beside the code. Any other file is on the side of its package."""

    sources = frozenset({".go"})
    loading = "(?!)"  # Go imports packages, never files.

    def is_config(self, path: str) -> bool:
        return name_of(path) in _CONFIGS

    def is_loaded(self, path: str) -> bool:
        """Vendored code must match `go.mod`, so a replay takes both from the same side."""
        if not self.packages.is_vendored(path) or "testdata" in path.partition("vendor/")[0].split("/"):
            return False
        owner = path.partition("vendor/")[0].rstrip("/") or "."
        return is_within(owner, self.suite.directory) or owner in ancestors(self.suite.directory)

    def is_test_file(self, path: str) -> bool:
        return path.endswith(TEST_SUFFIX) and not self.is_skipped(path) and not self.packages.is_vendored(path)

    def is_support(self, path: str) -> bool:
        folder = folder_of(path)
        if path.endswith(".go"):
            return self.packages.serves_tests(folder)
        if _SNAPSHOT.search(path) or any(map(DATA_FOLDER.fullmatch, folder.split("/"))):
            return True
        if self.is_config(path):
            return False
        owner = self.packages.owner(path)
        if owner and self.packages.serves_tests(owner):
            return True
        # A product's package may be called `testing` or `spec`, and embed the files below it.
        named = (each for each in ancestors(folder) if each in self.test_folders)
        return any(not (owner and is_within(owner, each) and self.packages.is_product(owner)) for each in named)

    def is_aside(self, path: str) -> bool:
        if path.endswith(".go"):
            return self.is_skipped(name_of(path)) or not self.packages.is_product(folder_of(path))
        owner = self.packages.owner(path)
        if owner and owner != self.suite.directory and self.packages.is_product(owner):
            return False
        return super().is_aside(path) or (self.is_config(path) and self.is_skipped(path))

    def is_skipped(self, path: str) -> bool:
        """Whether Go passes over a file for its name or that of a folder, which the suite's command does not name."""
        return any(is_skipped_name(name_of(each)) and each not in self._named_folders for each in ancestors(path))

    @cached_property
    def packages(self) -> Packages:
        return Packages(self.tree, self.suite.directory)

    @cached_property
    def _named_folders(self) -> set[str]:
        patterns = [word for argv in commands_of(self.suite) for word in argv if word.startswith("./")]
        named = (join(self.suite.directory, pattern.removesuffix("...")) for pattern in (".", *patterns))
        return {folder for each in named for folder in ancestors(each)}
