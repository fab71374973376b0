"""What a name can stand for while a test runs on symbols."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import field
from typing import NamedTuple

from testguard.compare.symbolic.terms import NONE, Term, const
from testguard.model.structs import struct
from testguard.source import shape

tick = itertools.count(1).__next__
"""Orders values and effects in time."""


class State(NamedTuple):
    """What has been done to an object. Stores to different places commute, so they are kept apart from the rest."""

    time: int = 0
    history: Term = NONE
    stores: Mapping[Term, Term] = {}
    term: Term = NONE
    holds: frozenset[Cell] = frozenset()
    """Objects that were put into it."""
    contents: Collection | None = None
    """For a list that the test only appended to: its items by now."""


class Cell:
    """The identity of something that can change."""

    __slots__ = ("initial", "is_lasting", "is_literal", "is_mock", "is_struct")

    def __init__(self, *, is_literal: bool = False, is_mock: bool = False) -> None:
        self.is_literal, self.is_mock = is_literal, is_mock
        self.is_struct = False
        self.is_lasting = False
        """Whether other tests get the same object."""
        self.initial = _UNTOUCHED
        """Its state when a test starts."""


_UNTOUCHED = State()
WORLD = Cell()
"""Everything global: modules, the environment, the clock, the file system."""
Cells = frozenset[Cell]
_NO_CELLS: Cells = frozenset()


@struct(slots=True, eq=False)
class Value:
    term: Term
    reads: Cells = _NO_CELLS
    """A change to any of these may show in it."""
    writes: Cells = _NO_CELLS
    """A change to it may change these."""
    views: Cells = _NO_CELLS
    """It is one of these, or was read from one without a call."""
    born: int = 0
    """`term` accounts for all effects up to this time."""
    kind: Definition | None = None
    """The product class of which it is an instance."""


NOTHING = Value(NONE)


class Arguments(NamedTuple):
    positional: Sequence[Value] = ()
    named: Mapping[str, Value] = {}
    is_open: bool = False
    """Whether some are spread from a value whose items are unknown."""


class Definition(NamedTuple):
    """Where the product defines a name."""

    path: str
    name: str
    node: shape.Expr | None = None


@struct(slots=True, eq=False, kw_only=True)
class Symbol(Value):
    """A name of the product or of a library."""

    name: str
    definition: Definition | None = None


@struct(slots=True, eq=False, kw_only=True)
class Namespace(Value):
    """A module of the repository."""

    path: str


@struct(slots=True, eq=False, kw_only=True)
class Collection(Value):
    """A literal whose items are known. A mapping's are keys and values in turn."""

    items: Sequence[Value]
    cell: Cell
    names: Sequence[object] = ()
    """For a named tuple."""


@struct(slots=True, eq=False, kw_only=True)
class Patch(Value):
    """Replacements that are in force between a start and a stop, however the library spells that."""

    owner: Value
    replacements: Mapping[Term, Value]
    """By place."""
    result: Value


@struct(slots=True, eq=False, kw_only=True)
class Joined(Value):
    """A sequence put together from others, not all of whose items are known."""

    pieces: Sequence[Value]


@struct(slots=True, eq=False, kw_only=True)
class Closure(Value):
    node: shape.Function
    scope: Scope
    bound: tuple[Value, ...] = ()
    owner: Type | None = None
    stands_for: Value | None = None
    """For a model: the library function that it replaces."""


@struct(slots=True, eq=False, kw_only=True)
class Pending(Value):
    """A call of a deferred function, with its parameters bound in `scope`, that has not run yet."""

    closure: Closure
    scope: Scope


@struct(slots=True, eq=False, kw_only=True)
class Type(Value):
    """A class of the test code."""

    node: shape.Class
    bases: Sequence[Value]
    members: Scope

    _line: Sequence[Type] = ()

    def lineage(self) -> Sequence[Type]:
        """List it and its ancestors in the test code, each before its own bases."""
        if not self._line:
            line = [self, *(kind for base in self.bases if isinstance(base, Type) for kind in base.lineage())]
            self._line = list(reversed(dict.fromkeys(reversed(line))))
        return self._line


@struct(slots=True, eq=False, kw_only=True)
class Instance(Value):
    """An object whose fields are as transparent as variables, such as a test's `self`."""

    types: Sequence[Type]
    fields: dict[str, Binding]
    whole: Instance | None = None
    """For `super`: the object of which this is a view."""
    cell: Cell | None = None
    """For one that the test constructs. Once that is handed to other code, its fields are no longer known."""


MODELS = ""
"""The path of the scope in which a reader's models run."""
Binding = Value | Callable[[], Value]


@struct(slots=True, eq=False)
class Scope:
    path: str
    parent: Scope | None = None
    names: dict[str, Binding] = field(default_factory=dict)
    wildcards: list[Value] = field(default_factory=list)
    is_class: bool = False
    """Whether functions defined in it cannot see its names."""

    def child(self) -> Scope:
        return Scope(self.path, self)

    def holder(self, name: str) -> Scope | None:
        scope: Scope | None = self
        while scope is not None and name not in scope.names:
            scope = scope.parent
        return scope


def constant(value: shape.Scalar) -> Value:
    return Value(const(value))


def forced(binding: Binding) -> Value:
    return binding if isinstance(binding, Value) else binding()


def derived(term: Term, sources: Sequence[Value]) -> Value:
    """Make a value that is computed from others without a call."""
    reads, writes, views = _NO_CELLS, _NO_CELLS, _NO_CELLS
    if objects := [source for source in sources if source.reads or source.writes]:
        reads = reads.union(*[source.reads for source in objects])
        writes = writes.union(*[source.writes for source in objects])
        views = views.union(*[source.views for source in objects])
    return Value(term, reads, writes, views, tick())


def fresh(term: Term, reads: Cells = _NO_CELLS, writes: Cells = _NO_CELLS) -> Value:
    """Make a new object, which may share state with others."""
    own = frozenset({Cell()})
    return Value(term, reads | own, writes | own, own, tick())
