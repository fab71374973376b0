"""Which files hold tests, and whether unittest could run them. Text is searched, so that newer syntax does no harm."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from testguard.model.paths import name_of
from testguard.model.source import Tree, source_of
from testguard.source.projects import is_sample

NAMED_FOR_PYTEST = re.compile(r"(?:^|/)(?:test_[^/]*|[^/]*_test|conftest)\.py$")

_NAMED_FOR_UNITTEST = re.compile(r"(?:^|/)(?:test\w*|\w+_tests|\w+Tests?|tests/__init__)\.py$")
_CLASS = re.compile(r"(?m)^[ \t]*class (\w+)(?:\[[^\]]*\])?(?:\(([^)]*))?")
_PLAIN_CLASS = re.compile(r"(?m)^class (Test\w*)")
_FUNCTION = re.compile(r"(?m)^(async )?def test(?!_?suite\b)")
_METHOD = re.compile(r"(?m)^[ \t]+(async )?def (test|runTest)")
_HOOK = re.compile(r"(?m)^def load_tests\(")
_TEST_CASE = re.compile(r"\w*TestCase\w*|\w+Tests?(Base)?")


class Kinds(NamedTuple):
    classes: list[str]
    """The files with tests that unittest finds."""
    plain: list[str]
    """The files with tests that only pytest finds."""


def candidates(tree: Tree) -> list[str]:
    def may_hold_tests(path: str) -> bool:
        if NAMED_FOR_PYTEST.search(path):
            return True
        return bool(_NAMED_FOR_UNITTEST.search(path) and _has_methods_or_hook(_text(tree, path)))

    return sorted(path for path in tree.paths if path.endswith(".py") and may_hold_tests(path) and not is_sample(path))


def kinds_of(tree: Tree, tests: Sequence[str]) -> Kinds:
    texts = {path: _text(tree, path) for path in tests}
    lineage = _Lineage(texts.values())
    if lineage.is_in_doubt:
        lineage = _Lineage(_text(tree, path) for path in tree.paths if path.endswith(".py"))
    kinds = Kinds([], [])
    for path, text in texts.items():
        has_case = any(lineage.is_case(name) for name, _ in _CLASS.findall(text))
        # A file that only inherits its tests is named as discovery wants it.
        if _HOOK.search(text) or (has_case and (_METHOD.search(text) or name_of(path).startswith("test"))):
            kinds.classes.append(path)
        has_plain_class = _METHOD.search(text) and not all(map(lineage.is_part_of_case, _PLAIN_CLASS.findall(text)))
        if NAMED_FOR_PYTEST.search(path) and (_FUNCTION.search(text) or has_plain_class):
            kinds.plain.append(path)
    return kinds


class _Lineage:
    """Classes and their bases, by their bare names."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._bases: dict[str, set[str]] = defaultdict(set)
        self._asserting: set[str] = set()
        for part in (part for text in texts for part in re.split(r"(?m)^(?=class )", text)):
            classes = _CLASS.findall(part)
            for name, bases in classes:
                self._bases[name].update(set(re.findall(r"(\w+)\s*(?:[,\[(]|\Z)", bases)) - {"object"})
            if classes and re.search(r"\bself\.assert[A-Z]", part):
                self._asserting.add(classes[0][0])
        self._mixins = {base for name in list(self._bases) if self.is_case(name) for base in self._ancestors(name)}

    @property
    def is_in_doubt(self) -> bool:
        """Some class has a base that these texts do not define, and whose name does not tell what it is."""
        return any(not base.endswith("TestCase") for name in self._bases for base in self._foreign(name))

    def is_case(self, name: str) -> bool:
        """It descends from a library's class that is named as those of unittest are, or has their methods."""
        foreign = self._foreign(name)
        if "TestCase" in self._ancestors(name) or any(map(_TEST_CASE.fullmatch, foreign)):
            return True
        return bool(foreign) and name in self._asserting

    def is_part_of_case(self, name: str) -> bool:
        return name in self._mixins or self.is_case(name)

    def _foreign(self, name: str) -> list[str]:
        """`class TestCase(django.test.TestCase)` seems to be its own base."""
        return [base for base in self._ancestors(name) if base not in self._bases or base in self._bases[base]]

    def _ancestors(self, name: str) -> set[str]:
        found: set[str] = set()
        pending = [name]
        while pending:
            new = self._bases.get(pending.pop(), set()) - found
            found |= new
            pending += new
        return found


def _has_methods_or_hook(text: str) -> bool:
    return bool(_METHOD.search(text) or _HOOK.search(text))


def _text(tree: Tree, path: str) -> str:
    return source_of(tree, path).decode(errors="replace")
