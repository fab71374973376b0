"""Who uses a file of one tree, test code or the product, as far as their source shows."""

import re
from collections.abc import Iterator
from functools import cache, cached_property, partial

from testguard.adapters.conventions import Conventions
from testguard.adapters.registry import module_path
from testguard.compare.roles.mentions import Mention, mentions
from testguard.model.paths import ancestors, extension, folder_of, name_of
from testguard.model.regex import Regex
from testguard.model.source import Role, source_text

_FOR_TESTS = Regex(r"(^|/)(fixtures|goldens?|expected|test[-_]?data)/|\.(fixtures?|cases|golden|expected)\.\w+$")
_LOGIC = Regex(
    r"\b(def|class|function|lambda|fn|mod|enum|interface|record)\b|=>|^(export \*|export \{.*from)", re.MULTILINE
)
_NO_TABLE = Regex(r"^(__\w+__|index)\.|version")


class Usage:
    """Sides are told apart by the roles that names and configuration give."""

    def __init__(self, conventions: Conventions) -> None:
        self.conventions = conventions
        self._text = cache(partial(source_text, conventions.tree))
        self._sources = cache(self._sources_of)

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
        """A name alone says little of a file in another folder: a product writes `report.json`, a test has its own."""
        if not self.says(Role.PRODUCT, _quoted(name_of(path))):
            return False
        is_near = folder_of(path) == self.conventions.suite.directory or self.lies_among_code(path, Role.PRODUCT)
        return is_near or self.says(Role.PRODUCT, _quoted(name_of(folder_of(path)), or_before="/"))

    def tests_may_name(self, path: str) -> bool:
        stem = name_of(path).removesuffix(extension(path))
        return any(self._mentions(Role.TEST, path)) or any(
            self.says(Role.TEST, _quoted(name)) for name in (name_of(path), stem)
        )

    def imports(self, side: Role, path: str) -> bool:
        """Say whether code of one side loads this source file. Other test code among the product is no product."""
        module = module_path(path)[-1]
        loads = re.compile(self.conventions.loading.format(module=re.escape(module)), re.MULTILINE)
        return any(
            source != path
            and module in text
            and loads.search(text)
            and (side is Role.TEST or not self._serves_tests(source))
            for source, text in self._sources(side).items()
        )

    def is_test_code(self, path: str) -> bool:
        """Say whether a source file that lies among the product declares tests, or only serves them."""
        if not self._serves_tests(path) or self.imports(Role.PRODUCT, path):
            return False
        is_declared = self.conventions.declares_tests.search(self._text(path))
        return bool(is_declared) or self.imports(Role.TEST, path) or self.says(Role.TEST, _quoted(name_of(path)))

    def is_table_for_tests(self, path: str) -> bool:
        """Say whether a source file holds only values, which only tests load."""
        if (
            _LOGIC.search(self._text(path))
            or _NO_TABLE.search(name_of(path))
            or extension(path) not in self.conventions.sources
        ):
            return False
        return self.imports(Role.TEST, path) and not self.imports(Role.PRODUCT, path)

    def says(self, side: Role, pattern: str) -> bool:
        expression = re.compile(pattern)
        return any(map(expression.search, self._sources(side).values()))

    @property
    def has_product(self) -> bool:
        return bool(self._code[Role.PRODUCT])

    def lies_among_code(self, path: str, side: Role) -> bool:
        return folder_of(path) in self._folders[side] and folder_of(path) != self.conventions.suite.directory

    def _serves_tests(self, path: str) -> bool:
        return bool(_FOR_TESTS.search(path)) or self.conventions.makes_checks(path, self._text(path))

    def _sources_of(self, side: Role) -> dict[str, str]:
        """The inline tests at the end of a product file are on the tests' side."""
        sources = {path: self._text(path) for path in self._code[side]}
        if inline := self.conventions.inline_tests:
            for path in self._code[Role.PRODUCT]:
                product, *tests = inline.split(self._text(path), maxsplit=1)
                if side is Role.PRODUCT:
                    sources[path] = product
                elif tests:
                    sources[path] = tests[0]
        return sources

    def _mentions(self, side: Role, path: str) -> Iterator[Mention]:
        for source, text in self._sources(side).items():
            # Code names a folder of code to import or to search it, not for the data in it.
            yield from (each for each in mentions(path, source, text) if not self._holds_code(each.place))

    def _holds_code(self, folder: str) -> bool:
        return any(folder in folders for folders in self._folders.values())

    @cached_property
    def _code(self) -> dict[Role, list[str]]:
        code: dict[Role, list[str]] = {role: [] for role in Role}
        for path in self.conventions.tree.paths:
            if extension(path) in self.conventions.sources:
                code[self.conventions.role(path)].append(path)
        return code

    @cached_property
    def _folders(self) -> dict[Role, set[str]]:
        """The folders that hold product code, or tests, at any depth."""
        tests = filter(self.conventions.is_test_file, self._code[Role.TEST])
        sides = {Role.PRODUCT: self._code[Role.PRODUCT], Role.TEST: list(tests)}
        return {
            side: {folder for home in set(map(folder_of, paths)) for folder in ancestors(home)}
            for side, paths in sides.items()
        }


def _quoted(name: str, or_before: str = "") -> str:
    """The name comes first, so that the search can skip ahead to it."""
    return rf"""{re.escape(name)}(?<=["'`/]{re.escape(name)})["'`{or_before}]"""
