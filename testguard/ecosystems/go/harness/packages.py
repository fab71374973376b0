"""Which side each package of a tree is on. In Go a folder's name says little, so the imports decide."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import field
from functools import cached_property

from testguard.ecosystems.go.modules import MANIFEST, TEST_SUFFIX, WORKSPACE, Modules
from testguard.model.paths import ancestors, folder_of, is_within, join, name_of
from testguard.model.regex import Regex
from testguard.model.source import Tree, source_text
from testguard.model.structs import struct

_COMMENT = Regex(r"""("[^"\n]*")|//[^\n]*|/\*.*?\*/""", re.DOTALL)
_FIRST_DECLARATION = Regex(r"^(func|type|var|const)\b", re.MULTILINE)
_IMPORT_PATH = Regex(r"""["`]([^"`\s]+)["`]""")

_TOP_TESTS = Regex(r"tests?|e2e|(e2e|integration|acceptance|functional)[-_]?tests?")
_ONLY_FOR_TESTS = Regex(r"test(ing)?[-_]?(utils?|helpers?|support|lib|kit|env|common)|mocks?|\w*fakes")
_MAYBE_FOR_TESTS = Regex(r"\w*(?<!la)(?<!at)(?<!con)(?<!pro)tests?|test\w+|mock\w+|fake\w*|stubs?|fixtures?")
_TEST_LIBRARY = Regex(r"testing|.*/(testify|gomock|gomega|ginkgo|quicktest|minimock)(/.*)?|gotest\.tools/.*")
_SIDE_FOLDER = Regex(r"scripts?|tools?|hack|ci|docs?|examples?|samples?|bench(es|marks?)?")


def is_skipped_name(name: str) -> bool:
    """Whether `./...` passes over a folder of this name, and the compiler over such a file."""
    return name == "testdata" or (name.startswith(("_", ".")) and name != ".")


def imports_of(source: str) -> set[str]:
    """Imports come before all else in a file, so they can be had without parsing it."""
    code = _COMMENT.sub(r"\1", source)
    return set(_IMPORT_PATH.findall(_FIRST_DECLARATION.split(code, maxsplit=1)[0]))


@struct()
class _Package:
    code: list[str] = field(default_factory=list)
    tests: list[str] = field(default_factory=list)


class Packages:
    """Each is named by its folder."""

    def __init__(self, tree: Tree, home: str) -> None:
        self._tree, self._home = tree, home
        self._imports: dict[str, set[str]] = {}

    def is_vendored(self, path: str) -> bool:
        """Only beside a `go.mod` or `go.work` does the name mean anything."""
        folders = ancestors(folder_of(path)) if "vendor/" in path else ()
        owners = (folder_of(folder) for folder in folders if name_of(folder) == "vendor")
        return any(join(owner, name) in self._tree.paths for owner in owners for name in (MANIFEST, WORKSPACE))

    def owner(self, path: str) -> str | None:
        """The nearest package above a file, which may embed or read it."""
        return next((folder for folder in ancestors(folder_of(path)) if folder in self._all), None)

    def folders_of(self, import_paths: Iterable[str]) -> set[str]:
        """Leave out the packages that are not in this tree."""
        return {folder for path in import_paths for folder in self._by_import_path.get(path, ())}

    def is_product(self, folder: str) -> bool:
        return folder in self._product

    def serves_tests(self, folder: str) -> bool:
        return folder in self._helpers and folder not in self._product

    @cached_property
    def _product(self) -> set[str]:
        """Whatever the product imports is product too, wherever it lies and whatever it is called."""
        roots = [folder for folder, package in self._all.items() if package.code and folder not in self._helpers]
        return self._reached(folder for folder in roots if not self._lies_aside(folder))

    @cached_property
    def _helpers(self) -> set[str]:
        by_tests = (self.folders_of(self._imported(each.tests)) - {folder} for folder, each in self._all.items())
        used = self._reached(folder for folders in by_tests for folder in folders)
        return set(filter(self._lies_among_tests, self._all)) | set(filter(self._is_made_for_tests, used))

    def _lies_among_tests(self, folder: str) -> bool:
        parts = self._parts(folder)
        return "testdata" in parts or bool(parts and _TOP_TESTS.fullmatch(parts[0]))

    def _is_made_for_tests(self, folder: str) -> bool:
        """A library's own packages may also be imported by nothing but tests, so more must speak for it."""
        parts, package = self._parts(folder), self._all[folder]
        if any(map(_ONLY_FOR_TESTS.fullmatch, parts)):
            return True
        is_named_so = any(map(_MAYBE_FOR_TESTS.fullmatch, parts))
        looks_so = bool(parts) and (is_named_so or any(map(_TEST_LIBRARY.fullmatch, self._imported(package.code))))
        signs = (looks_so, "internal" in parts, not package.tests)
        return sum(signs) > 1

    def _lies_aside(self, folder: str) -> bool:
        parts = self._parts(folder)
        is_example = bool(parts and _SIDE_FOLDER.fullmatch(parts[0])) and not self._all[folder].tests
        return is_example or any(map(is_skipped_name, parts))

    def _parts(self, folder: str) -> list[str]:
        """The names on the way from the suite's folder."""
        inner = folder.removeprefix(f"{self._home}/") if is_within(folder, self._home) else folder
        return [] if folder == self._home else inner.split("/")

    def _reached(self, start: Iterable[str]) -> set[str]:
        reached: set[str] = set()
        pending = list(start)
        while pending:
            folder = pending.pop()
            if folder not in reached:
                reached.add(folder)
                pending += self.folders_of(self._imported(self._all[folder].code))
        return reached

    def _imported(self, files: list[str]) -> set[str]:
        for path in files:
            if path not in self._imports:
                self._imports[path] = imports_of(source_text(self._tree, path))
        return {name for path in files for name in self._imports[path]}

    @cached_property
    def _all(self) -> dict[str, _Package]:
        packages: dict[str, _Package] = defaultdict(_Package)
        for path in self._tree.paths:
            if path.endswith(".go") and not self.is_vendored(path):
                package = packages[folder_of(path)]
                (package.tests if path.endswith(TEST_SUFFIX) else package.code).append(path)
        return dict(packages)

    @cached_property
    def _by_import_path(self) -> dict[str, list[str]]:
        modules, folders = Modules(self._tree), defaultdict(list)
        for folder in self._all:
            folders[modules.import_path(folder) or ""].append(folder)
        return dict(folders)
