"""What the comparison needs from a language. To add one, subclass `Reader` and name it in `registry`."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cache
from typing import ClassVar, NamedTuple

import tree_sitter

from testguard.adapters.parsing import parse
from testguard.adapters.registry import module_path
from testguard.model.plan import Suite
from testguard.model.source import MAX_SOURCE_BYTES, Tree, clean, source_text
from testguard.source.shape import Expr, Function, Module, Scalar


class Dialect(NamedTuple):
    """Facts about a language's libraries. A name is an `External`'s, or `.name` for a method of any object.

    In `harmless`, `effects`, `handles` and `standard`, a name also covers all that is under it: `console` covers
    `console.log`.
    """

    operators: Mapping[str, str] = {}
    """Calls that are an `Op` of their receiver and arguments: `{"Math.abs": "abs", ".startsWith": "startswith"}`."""
    harmless: frozenset[str] = frozenset()
    """Calls that neither check nor change anything, such as printing. They are ignored."""
    effects: frozenset[str] = frozenset()
    """Calls that change something even when their result is used: `.push`, `.pop`, a spy, a module mock."""
    persists: str = "(?!)"
    """A pattern for the last name of a call that writes to a store, such as a database, which any later call may read.
    The runner empties the store between tests."""
    handles: frozenset[str] = frozenset()
    """Calls whose result is a handle on global state, so that changing it changes the world: `require`, a patcher."""
    standard: frozenset[str] = frozenset()
    """Externals that cannot be what a project tests. A test that calls nothing else, and checks nothing, is vacuous."""
    values: frozenset[str] = frozenset()
    """Constructors of plain values, for which it makes no difference when they are called."""
    judges: frozenset[str] = frozenset()
    """What decides whether a check passes. To call or change it in set-up is more than set-up."""
    dispensable: frozenset[str] = frozenset()
    """Calls that a test may lose, such as an addition to the import path."""
    globals: frozenset[str] = frozenset()
    """Objects of the standard library whose changes outlast a test."""
    signatures: Mapping[str, Mapping[str, Scalar]] = {}
    """The parameters of library functions, in order, each with a value that is as good as leaving it out."""
    lasting: str = "(?!)"
    """A pattern for a definition that can affect tests which do not use it, such as a hook of the runner."""
    unpacks_exactly: bool = False
    """Whether unpacking a sequence fails unless it has just that many items."""
    follows_instances: bool = False
    """Whether to run the constructors and methods of the test code's own classes."""
    contexts_can_swallow: bool = False
    """Whether what a `With` enters can keep an error from leaving it."""
    failures: frozenset[str] = frozenset()
    """Error types that a failed check is an instance of."""
    supertypes: Mapping[str, str] = {}
    """The parent of each well-known error type."""
    strict_booleans: bool = False
    """Whether only a boolean can equal one, so that `x == true` is just `x`."""
    strict_scalars: bool = False
    """Whether every kind of equality means the same against `true`, `false` and `null`."""
    empty_is_true: bool = False
    """Whether an empty list or record counts as true."""
    exact_signatures: bool = False
    """Whether a call must fit its function's parameters and results, so that tests have to follow a change of those."""
    wordiness: int = 1
    """How many times the usual number of steps it takes to follow a test."""
    reporter: str = ""
    """The external through which a test fails, where it is passed around. A call that gets it may be a check."""
    constructor: str = "constructor"
    """The member of a `Class` whose parameters are those of a call to the class."""


class Reader(ABC):
    """Reads one language in one tree. There is one instance for each tree, so it may cache what it likes."""

    dialect: ClassVar[Dialect]

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self._modules: dict[str, Module] = {}
        self._source = cache(lambda path: source_text(tree, path))
        self._words = cache(lambda path: frozenset(re.findall(r"\w+", self._source(path))))

    def for_suite(self, suite: Suite) -> "Reader":
        """Return the reader for one suite's tests, where its runner or its command decides what a test is."""
        return self

    def module(self, path: str) -> Module:
        """Read a file, once. A missing file is empty; one too large or too deeply nested has an `error_line`."""
        if path not in self._modules:
            self._modules[path] = self._load(path)
        return self._modules[path]

    def _load(self, path: str) -> Module:
        if path not in self.tree.paths:
            return Module(path, (), tuple)
        if self.tree.size(path) > MAX_SOURCE_BYTES:
            return Module(path, (), tuple, error_line=1)
        try:
            return self.read(path, clean(self.tree.read(path) or b""))
        except RecursionError:
            return Module(path, (), tuple, error_line=1)

    @abstractmethod
    def read(self, path: str, source: bytes) -> Module:
        """Lower a test, helper or product file. `source` has no byte order mark and only `\\n` line ends.

        Resolve imports here, against `self.tree`, to `Source` or `External`. Recurse freely: whoever forces a `Lazy`
        turns `RecursionError` into `analysis-incomplete`. Call `self.module` for other files only inside a `Lazy`.
        """

    def member(self, path: str, name: str) -> Expr | None:
        """Find a name that the module (or folder) at `path` does not bind: a submodule, a class of the same package."""
        return None

    def importable(self, path: str, name: str) -> Expr | None:
        """Find the top-level module that the file at `path` would import under a name."""
        return None

    def model(self, name: str) -> Function | None:
        """Return a function to inline in place of an external one, named as in `Dialect`.

        This is the other way to map assertions, and it sees through aliases and shadowing. A method's model gets the
        receiver first. Its checks are shown at the statement that calls it.
        """
        return None

    def ambient(self, path: str) -> Sequence[str]:
        """List the files that a test file depends on without naming them, such as its snapshots. Parse nothing.

        They need not exist. The top level of those that are code runs before each of its tests.
        """
        return ()

    def is_loaded_unasked(self, path: str) -> bool:
        """Say whether the runner may put this file to work for a test that neither names it nor lies near it."""
        return False

    def handle(self, path: str) -> str:
        """Return the word by which other files name this one."""
        return module_path(re.sub(r"\.[^/]*$", "", path))[-1]

    def may_import(self, user: str, path: str) -> bool:
        """Say, without parsing, whether one file could load another. It is asked for every file of tests."""
        handle = self.handle(path)
        return handle in self._source(user) and handle in self._words(user)

    def inline_tests(self, path: str, source: bytes) -> Sequence[bytes]:
        """Return, cheaply, the text of a product file's inline tests and doctests. If it is unchanged, so are they."""
        return ()

    def splice(self, path: str, base: bytes, head: bytes) -> bytes:
        """Return the candidate's product file with the base's inline tests and doctests in place of its own."""
        return head


def parsed(path: str, source: bytes) -> tuple[tree_sitter.Node, int | None]:
    """Return the root, and the `error_line` of its `Module`."""
    root = node = parse(path, source)
    if not root.has_error:
        return root, None
    while not node.is_error and (broken := next((child for child in node.children if child.has_error), None)):
        node = broken
    return root, node.start_point.row + 1
