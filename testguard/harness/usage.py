"""Who uses a file of one tree, test code or the product, as far as their source shows."""

import re
from collections.abc import Iterator
from functools import cache, cached_property

from testguard.harness.files import ancestors, folder_of, name_of
from testguard.harness.layout import Layout, extension
from testguard.harness.mentions import Mention, mention_of, spellings
from testguard.model.source import MAX_SOURCE_BYTES, Role, text_of


class Usage:
    """Sides are told apart by the roles that names and configuration give."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self._text = cache(self._read)
        self._spellings = cache(lambda source: spellings(self._text(source)))

    def only_tests_name(self, path: str) -> bool:
        """The product may get at a file in ways that its text does not show, so any sign of that counts for it."""
        by_tests = list(self._mentions(Role.TEST, path))
        if not by_tests or self.product_names_file(path):
            return False
        # A folder can hold files of both sides. Then only a file's own name tells.
        is_named = any(mention.is_exact for mention in by_tests) or self.says(Role.TEST, _quoted(name_of(path)))
        return is_named or not any(self._mentions(Role.PRODUCT, path))

    def only_product_names(self, path: str) -> bool:
        return any(self._mentions(Role.PRODUCT, path)) and not self.tests_may_name(path)

    def product_names(self, path: str) -> bool:
        return self.product_names_file(path) or any(self._mentions(Role.PRODUCT, path))

    def product_names_file(self, path: str) -> bool:
        return self.says(Role.PRODUCT, _quoted(name_of(path)))

    def tests_may_name(self, path: str) -> bool:
        stem = name_of(path).removesuffix(extension(path))
        return any(self._mentions(Role.TEST, path)) or any(
            self.says(Role.TEST, _quoted(name)) for name in (name_of(path), stem)
        )

    def imports(self, side: Role, path: str) -> bool:
        """Say whether code of one side loads this source file. Other test code among the product is no product."""
        module = name_of(path).partition(".")[0]
        module = name_of(folder_of(path)) if module in ("__init__", "index") else module
        loads = re.compile(self.layout.loading.format(module=re.escape(module)), re.MULTILINE)
        return any(
            source != path and module in text and loads.search(text) and (side is Role.TEST or not self._checks(source))
            for source in self._code[side]
            for text in [self._text(source)]
        )

    def is_test_code(self, path: str) -> bool:
        """Say whether a source file that lies among the product declares tests, or assertions for them."""
        if not self._checks(path) or self.imports(Role.PRODUCT, path):
            return False
        return bool(self.layout.declares_tests.search(self._text(path))) or self.imports(Role.TEST, path)

    def says(self, side: Role, pattern: str) -> bool:
        expression = re.compile(pattern)
        return any(expression.search(self._text(source)) for source in self._code[side])

    @property
    def has_product(self) -> bool:
        return bool(self._code[Role.PRODUCT])

    def lies_among_code(self, path: str, side: Role) -> bool:
        return folder_of(path) in self._folders[side] and folder_of(path) != self.layout.suite.directory

    def _checks(self, path: str) -> bool:
        return self.layout.makes_checks(self._text(path))

    def _mentions(self, side: Role, path: str) -> Iterator[Mention]:
        words = [*path.split("/"), extension(path) or name_of(path)]
        for source in self._code[side]:
            if any(word in self._text(source) for word in words):
                mentions = (mention_of(path, spelling, source) for spelling in self._spellings(source))
                # Code names a folder of code to import or to search it, not for the data in it.
                yield from (each for each in mentions if each and not self._holds_code(each.place))

    def _holds_code(self, folder: str) -> bool:
        return any(folder in folders for folders in self._folders.values())

    @cached_property
    def _code(self) -> dict[Role, list[str]]:
        code: dict[Role, list[str]] = {role: [] for role in Role}
        for path in self.layout.tree.paths:
            if extension(path) in self.layout.sources:
                code[self.layout.role(path)].append(path)
        return code

    @cached_property
    def _folders(self) -> dict[Role, set[str]]:
        """The folders that hold product code, or tests, at any depth."""
        tests = filter(self.layout.is_test_file, self._code[Role.TEST])
        sides = {Role.PRODUCT: self._code[Role.PRODUCT], Role.TEST: list(tests)}
        return {
            side: {folder for home in set(map(folder_of, paths)) for folder in ancestors(home)}
            for side, paths in sides.items()
        }

    def _read(self, path: str) -> str:
        tree = self.layout.tree
        return text_of(tree, path) or "" if path in tree.paths and tree.size(path) <= MAX_SOURCE_BYTES else ""


def _quoted(name: str) -> str:
    """The name comes first, so that the search can skip ahead to it."""
    return rf"""{re.escape(name)}(?<=["'`/]{re.escape(name)})["'`]"""
