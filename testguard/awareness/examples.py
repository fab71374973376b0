"""The literals in one commit's tests, data and doctests. They are read as plain lines, as data has no grammar."""

import re
from collections.abc import Callable, Iterable
from functools import cache, cached_property, partial
from itertools import accumulate

from testguard.adapters.registry import language_of
from testguard.awareness.branches import Literal
from testguard.awareness.constants import number_of, unescaped
from testguard.awareness.pool import signs_of, words
from testguard.model.regex import Regex
from testguard.model.source import MAX_SOURCE_BYTES, Role, RoleOf, Tree, text_of

MAX_SEARCHED_BYTES = MAX_SOURCE_BYTES // 8
_LITERAL = Regex(
    r"""\"((?:\\.|[^"\\\n])*)"|'((?:\\.|[^'\\\n])*)'|`([^`\n]*)`|(?<![\w.])(\d[\d_]*(?:\.\d+)?(?:[eE]-?\d+)?)"""
)
_ROW = Regex(r"[\w .-]+([,|][\w .-]+)+")
"""A string that holds the arguments of a parametrised test, such as "local, 2300, 2750"."""


class Examples:
    def __init__(self, tree: Tree, role_of: RoleOf) -> None:
        self.tree, self.role_of = tree, role_of
        self._literals = cache(_literals)

    def use(self, name: str) -> bool:
        return any(re.search(rf"\b{name}\b", source) for source in self.sources.values())

    def have_snapshot_of(self, value: str) -> bool:
        is_snapshot = re.compile(rf"\.{words().snapshots}\Z").search
        return any(value in source for path, source in self.sources.items() if is_snapshot(path))

    def together(self, anchor: Literal, others: Iterable[Literal], distance: int) -> str | None:
        """Find a place where one test has all these literals within some lines of the first."""
        wanted = set(others)
        may_have = _screen_for(anchor)
        screens = [may_have, *map(_screen_for, wanted)]
        # A table of cases stands just above the line that starts its test.
        may_cross_tests = distance < 4
        for path, source in self.sources.items():
            if not all(passes(source) for passes in screens):
                continue
            lines, literals = source.split("\n"), partial(self._literals, as_table=path.endswith((".csv", ".tsv")))
            for index, line in enumerate(lines):
                if may_have(line) and anchor in literals(line):
                    start, end = max(0, index - distance), index + distance + 1
                    window = lines[start:end] if may_cross_tests else _same_test(lines[start:end], index - start)
                    if wanted <= set().union(*map(literals, window)):
                        return f"{path}:{index + 1}"
        return None

    @cached_property
    def sources(self) -> dict[str, str]:
        found = {}
        for path in sorted(self.tree.paths):
            role = self.role_of(path)
            has_inline_tests = role is Role.PRODUCT and language_of(path) and signs_of(path).words.inline_tests
            if (role is Role.TEST or has_inline_tests) and self.tree.size(path) < MAX_SEARCHED_BYTES:
                source = text_of(self.tree, path) or ""
                found[path] = _inline_tests(source) if has_inline_tests else source
        return {path: source for path, source in found.items() if "\0" not in source}


def _screen_for(literal: Literal) -> Callable[[str], bool]:
    """Make a quick test that any text with this literal passes, however it is spelled."""
    if isinstance(literal, str):
        word = max(re.findall(r"\w+", literal), key=len, default="")
        return lambda text: word in text or "\\" in text  # An escape may spell the word.
    digits = re.sub(r"e.*|\D", "", repr(literal)).strip("0")
    leading = re.compile("[_.]*".join(digits[:4]))
    return lambda text: leading.search(text) is not None


def _same_test(lines: list[str], index: int) -> list[str]:
    """The lines that are in the same test as one of them."""
    starts_test = re.compile(rf"\s*{words().test_start}").match
    tests = list(accumulate(int(bool(starts_test(line))) for line in lines))
    return [line for line, test in zip(lines, tests, strict=True) if test == tests[index]]


def _inline_tests(source: str) -> str:
    """Leave the rest of a product file as empty lines, so that the line numbers stay."""
    parts = re.split(f"(?m)({words().inline_tests})", source)
    return "".join(part if position % 2 else "\n" * part.count("\n") for position, part in enumerate(parts))


def _literals(line: str, *, as_table: bool) -> set[Literal]:
    found: set[Literal | None] = set()
    for match in _LITERAL.finditer(line):
        value, is_number = unescaped(match[match.lastindex or 0]), match[4]
        found.add(number_of(value) if is_number else value)
        if not is_number and _ROW.fullmatch(value):
            found |= _literals(value, as_table=True)
    cells = {cell.strip() for cell in re.split(r"[,|\t]", line)} if as_table else set()
    return {literal for literal in found | cells if literal is not None}
