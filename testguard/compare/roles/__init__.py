"""The role of each file of a change. Names and configuration give a first answer, and who uses the file corrects it."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache

from testguard.adapters.conventions import TEST_FOLDER, Conventions, in_data_folder, is_prose
from testguard.adapters.registry import harness_for, source_extensions
from testguard.compare.roles.usage import Usage
from testguard.model.paths import ancestors, extension, folder_of, is_within, name_of
from testguard.model.patterns import path_matcher
from testguard.model.plan import Suite
from testguard.model.regex import Regex
from testguard.model.source import Diff, Role

_NOTE = Regex(r"(?i)(readme|agents?|claude|gemini|copilot[\w-]*|notes?|todo|contributing|testing)(\.[\w.]+)?")
_DATA_FORMATS = {".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".txt", ".out", ".snap", ".npy", ".npz", ".parquet"}
_DELIVERED = Regex(r"(^|/)(configs?|settings|locales?|i18n|translations|schemas?|static|public|assets|deploy\w*)/")
_EXPECTATIONS = Regex(r"(?i)gold|expect|fixture|snapshot|baseline|reference|approved|vectors|cases|answers|oracle")


class Roles:
    """The base classes each file that it has, so that the candidate cannot give one another role."""

    def __init__(self, diff: Diff, base: Conventions, head: Conventions) -> None:
        self._diff = diff
        self._changed = diff.paths
        self.on_base, self._on_head = Usage(base), Usage(head)
        self._links = [(links, _by_target(links)) for links in (diff.base_links, diff.head_links)]
        self._cached = cache(self._role_of)

    def __call__(self, path: str) -> Role:
        return self._cached(path)

    def usage(self, path: str) -> Usage:
        is_old = path in self._diff.base.paths or path in self._diff.submodules
        return self.on_base if is_old else self._on_head

    def is_expectation(self, path: str) -> bool:
        """Tests also read what they test: a schema, a workflow, an example. Say whether this is likely not such."""
        usage = self.usage(path)
        conventions, home = usage.conventions, usage.conventions.suite.directory
        if is_document(path, conventions.suite) or path.startswith(".") or conventions.is_config(path):
            return False
        # What lies outside the suite's folder may be another package's product.
        is_apart = is_within(folder_of(path), home) and folder_of(path) != home and not conventions.is_aside(path)
        is_data = is_apart and extension(path) in _DATA_FORMATS and not _DELIVERED.search(path)
        return (is_data or bool(_EXPECTATIONS.search(path))) and usage.has_product

    def _role_of(self, path: str) -> Role:
        if submodule := next((folder for folder in self._diff.submodules if is_within(path, folder)), None):
            return self._in_submodule(path, submodule)
        is_old = path in self._diff.base.paths
        links, aliases = self._links[0 if is_old else 1]
        target = links.get(path, path)
        return self._linked(target, aliases[target]) if target in aliases else self._by_use(path)

    def _by_use(self, path: str) -> Role:
        usage = self.usage(path)
        named = usage.conventions.role(path)
        # Finding a file's users takes a look at all the code, so it is done only where the answer matters.
        if path not in self._changed or named is Role.HARNESS or self._is_declared(path):
            return named
        if extension(path) in source_extensions():
            return Role.TEST if named is Role.PRODUCT and self._is_test_code(path) else named
        if named is Role.TEST:
            return self._among_tests(path)
        return Role.TEST if self.is_expectation(path) and usage.only_tests_name(path) else named

    def _is_declared(self, path: str) -> bool:
        conventions = self.usage(path).conventions
        declared = path_matcher((*conventions.suite.test_files, *conventions.suite.scenarios))
        return declared(path) or conventions.is_always_test(path)

    def _is_test_code(self, path: str) -> bool:
        usage = self.usage(path)
        return not usage.conventions.suite.test_files and usage.is_test_code(path)

    def _among_tests(self, path: str) -> Role:
        usage = self.usage(path)
        if usage.conventions.is_test_file(path) or extension(path) == ".feature":
            return Role.TEST
        if self._is_note(path):
            return Role.OTHER
        return Role.PRODUCT if usage.only_product_names(path) else Role.TEST

    def _is_note(self, path: str) -> bool:
        usage = self.usage(path)
        is_named_as_note = _NOTE.fullmatch(name_of(path)) and extension(path) in ("", ".txt", ".md", ".rst")
        if not (is_named_as_note or is_prose(path)) or in_data_folder(path) or usage.tests_may_name(path):
            return False
        # A plugin may keep a test's files in a folder of its name, and a test may compute all but the suffix.
        by_plugin = any(name_of(folder).startswith("test_") for folder in ancestors(folder_of(path)))
        by_suffix = usage.says(Role.TEST, rf"""["'`*}}]{re.escape(extension(path))}["'`]""")
        return bool(is_named_as_note) or not (by_plugin or by_suffix)

    def _linked(self, target: str, aliases: Sequence[str]) -> Role:
        """A file and the links to it share one role. A link among the tests does not make the product a test."""
        for alias in aliases:
            usage = self.usage(alias)
            named = self._by_use(alias)
            if named is Role.HARNESS or (named is Role.TEST and usage.conventions.is_test_file(alias)):
                return named
            is_data = extension(alias) not in source_extensions() and not usage.lies_among_code(target, Role.PRODUCT)
            if named is Role.TEST and (not usage.product_names(target) if is_data else usage.is_test_code(alias)):
                return named
        return self._by_use(target)

    def _in_submodule(self, path: str, submodule: str) -> Role:
        usage = self.usage(submodule)
        conventions, inside = usage.conventions, f"{submodule}/file"
        is_named_as_tests = TEST_FOLDER.fullmatch(name_of(submodule)) and is_within(
            submodule, conventions.suite.directory
        )
        if not (is_named_as_tests or conventions.role(inside) is Role.TEST or usage.only_tests_name(inside)):
            return conventions.role(path)
        if path == submodule:
            return Role.TEST
        if self.usage(path).conventions.role(path) is Role.HARNESS:
            return Role.HARNESS
        return Role.OTHER if path.startswith(f"{submodule}/.") or self._is_note(path) else Role.TEST


def roles_for(suite: Suite, diff: Diff, *, by_base_alone: bool = False) -> Roles:
    """Without `by_base_alone`, the candidate's configuration is parsed to class the files that it adds."""
    conventions = harness_for(suite.runner).conventions
    return Roles(diff, conventions(suite, diff.base), conventions(suite, diff.base if by_base_alone else diff.head))


def is_document(path: str, suite: Suite) -> bool:
    """Prose for people, of which only the examples can be tests. Elsewhere it may be what a test expects."""
    folders = {name_of(folder) for folder in ancestors(folder_of(path))}
    is_for_people = folder_of(path) in (".", suite.directory) or not folders.isdisjoint(("doc", "docs"))
    is_among_tests = in_data_folder(path) or any(map(TEST_FOLDER.fullmatch, folders))
    return is_prose(path) and is_for_people and not is_among_tests and not _EXPECTATIONS.search(name_of(path))


def _by_target(links: Mapping[str, str]) -> dict[str, list[str]]:
    aliases = defaultdict(list)
    for alias, target in links.items():
        aliases[target].append(alias)
    return dict(aliases)
