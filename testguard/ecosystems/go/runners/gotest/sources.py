"""Where the tests of a package are declared. Go's events name only the package."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from testguard.ecosystems.go.modules import TEST_SUFFIX
from testguard.model.paths import folder_of, name_of
from testguard.model.source import Tree, source_text

_NOT_CODE = re.compile(r"""//[^\n]*|/\*.*?(?:\*/|\Z)|`[^`]*`?|"(?:[^"\\\n]|\\.)*"?|'(?:[^'\\\n]|\\.)*'?""", re.DOTALL)
_FUNCTION = re.compile(
    r"^[ \t]*func\b\s*(?:\(\s*(?:\w+\b\s*)??\*?\s*(?P<receiver>\w+)(?:\[[^\]]*\])?\s*\)\s*)?"
    r"(?P<name>(?:Test|Fuzz|Example|Benchmark)\w*)\s*\(",
    re.MULTILINE,
)
_PACKAGE = re.compile(r"^[ \t]*package\s+(\w+)", re.MULTILINE)
_CONSTRAINT = re.compile(r"^//(?:go:build| ?\+build) (.*)", re.MULTILINE)
_ALWAYS_RUN = re.compile(r"(?!TestMain$)(Test|Fuzz)($|[A-Z\d_])")
PLATFORM = (
    "aix|android|darwin|dragonfly|freebsd|hurd|illumos|ios|js|linux|nacl|netbsd|openbsd|plan9|solaris|wasip1|windows"
    r"|zos|386|amd64\w*|arm\w*|loong64|mips\w*|ppc\w*|riscv\w*|s390x?|sparc\w*|wasm"
)
_FOR_ONE_PLATFORM = re.compile(rf"_({PLATFORM})(?:_test)?\.go$")
_USUAL_TAGS = ("linux", "unix", "amd64", "cgo", "gc")


class Function(NamedTuple):
    name: str
    receiver: str | None
    path: str
    line: int
    body: str
    """Its text, and what follows up to the next test."""

    @property
    def is_test(self) -> bool:
        """An example is one only if it states its output."""
        return not self.receiver and _ALWAYS_RUN.match(self.name) is not None


class SourceFile:
    def __init__(self, tree: Tree, path: str) -> None:
        self.path = path
        self._text = source_text(tree, path)

    @cached_property
    def _code(self) -> str:
        return _NOT_CODE.sub(lambda found: "\n" * found[0].count("\n") or " ", self._text)

    @cached_property
    def package(self) -> str:
        found = _PACKAGE.search(self._code)
        return found[1] if found else ""

    @cached_property
    def constraint(self) -> str:
        """The platform in its name, and its build line."""
        heading = self._text.partition("\npackage ")[0]
        found = (_FOR_ONE_PLATFORM.search(name_of(self.path)), _CONSTRAINT.search(heading))
        return " && ".join(each[1] for each in found if each)

    @property
    def is_always_built(self) -> bool:
        return not self.constraint and '"C"' not in self._text

    def misfits(self, tags: frozenset[str]) -> int:
        """Rate how unlikely it is to have been built. Brackets are not heeded, so this only serves to guess."""
        alternatives = (re.findall(r"(!?)\(*([\w.]+)", each) for each in self.constraint.split("||"))
        is_set = {*tags, *_USUAL_TAGS, *re.findall(r"go1\.\d+", self.constraint)}.__contains__
        return min(sum(is_set(tag) == bool(negated) for negated, tag in terms) for terms in alternatives)

    @cached_property
    def functions(self) -> list[Function]:
        code, functions, line, counted = self._code, [], 1, 0
        starts = list(_FUNCTION.finditer(code))
        for found, following in zip(starts, [*starts[1:], None], strict=False):
            line, counted = line + code.count("\n", counted, found.start()), found.start()
            body = code[found.end() : following.start() if following else None]
            functions.append(Function(found["name"], found["receiver"], self.path, line, body))
        return functions


class Package:
    def __init__(self, tree: Tree, paths: list[str], tags: frozenset[str]) -> None:
        self._tree, self._paths, self._tags = tree, paths, tags

    @cached_property
    def test_files(self) -> list[SourceFile]:
        return [SourceFile(self._tree, path) for path in self._paths if path.endswith(TEST_SUFFIX)]

    @property
    def is_always_built(self) -> bool:
        return any(SourceFile(self._tree, path).is_always_built for path in self._paths)

    def certain_tests(self) -> Iterator[Function]:
        """Yield those that no build tag can leave out."""
        functions = (function for file in self.test_files if file.is_always_built for function in file.functions)
        return (function for function in functions if function.is_test)

    def functions(self, name: str) -> list[Function]:
        """There can be two, which Go runs in this order: one in the package and one in its `_test` package."""
        found: dict[bool, Function] = {}
        for file, function in self._by_name.get(name, ()):
            if not function.receiver and (not found or not file.misfits(self._tags)):
                found.setdefault(file.package.endswith("_test"), function)
        return [found[is_outside] for is_outside in sorted(found)]

    def method(self, name: str, runner: Function) -> Function | None:
        """Find the method of a testify suite that ran as a subtest of `runner`."""
        methods = [function for _, function in self._by_name.get(name, ()) if function.receiver]
        words = set(re.findall(r"\w+", runner.body)) if methods else set()
        named = [method for method in methods if method.receiver in words]
        # A suite can inherit the method, or come from a constructor.
        near = [method for method in methods if method.path == runner.path]
        return next(iter(named or near or methods), None)

    @cached_property
    def _by_name(self) -> dict[str, list[tuple[SourceFile, Function]]]:
        by_name = defaultdict(list)
        for file in sorted(self.test_files, key=lambda file: file.misfits(self._tags)):
            for function in file.functions:
                by_name[function.name].append((file, function))
        return by_name


def tags_in(words: Iterable[str]) -> frozenset[str]:
    lists = re.findall(r"-tags[= ]([\w., ]+)", " ".join(words))
    return frozenset(re.findall(r"[\w.]+", " ".join(lists)))


def packages_of(tree: Tree, tags: frozenset[str] = frozenset()) -> dict[str, Package]:
    """By their folders. No file is read until it is needed."""
    by_folder = defaultdict(list)
    for path in sorted(path for path in tree.paths if path.endswith(".go") and name_of(path)[0] not in "._"):
        by_folder[folder_of(path)].append(path)
    return {folder: Package(tree, paths, tags) for folder, paths in by_folder.items()}
