"""Symbolic values. Two terms are equal when they are computed in the same way from the same things."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from hashlib import blake2b

from testguard.source.shape import Scalar

SEQUENCES = frozenset({"list", "tuple", "set"})
MAPPINGS = frozenset({"dict", "record"})
CONTAINERS = SEQUENCES | MAPPINGS
_WRITTEN_OUT = CONTAINERS | {"and", "or", "not", "variant"}
_HISTORIES = ("state", "then")
_MAX_WEIGHT = 500_000


class TooLargeError(Exception):
    """Following the test any further would take too long."""


class Term:
    """Compared by digest, so that neither equality nor hashing depends on its size.

    `after(value, state...)` is a value seen after some effects. `bare` is the term with all of those left out.
    """

    __slots__ = ("_bare", "args", "key", "literal", "op", "product", "value", "weight")

    def __init__(self, op: str, *args: "Term", value: Scalar = None) -> None:
        self.op, self.args, self.value = op, args, value
        spelling = hex(value) if type(value) is int else repr(value)
        digest = blake2b(f"{op}\0{spelling}\0".encode(errors="backslashreplace"), digest_size=16)
        product, has_history = op == "product", False
        for arg in args:
            digest.update(arg.key)
            product, has_history = product or arg.product, has_history or arg._bare is not None
        self.key: bytes = digest.digest()
        self._bare: Term | None = None
        if op == "after":
            self._bare, product = args[0].bare, args[0].product
        elif has_history and op not in _HISTORIES:
            self._bare = Term(op, *[arg._bare or arg for arg in args], value=value)
        self.product: bool = product
        """Whether something other than the test code and the standard library has a say in it."""
        self.literal: bool = op == "const" or ((op in CONTAINERS or op == "variant") and all(a.literal for a in args))
        self.weight: int = 1 + sum([arg.weight for arg in args]) if op in _WRITTEN_OUT else 1
        """Its size as a tree, in the operators that are taken apart. Sharing can double that with every line."""
        if self.weight > _MAX_WEIGHT:
            raise TooLargeError

    @property
    def bare(self) -> "Term":
        return self._bare or self

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Term) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)


@lru_cache(maxsize=8192, typed=True)
def _remembered(value: Scalar) -> Term:
    return Term("const", value=value)


def const(value: Scalar) -> Term:
    return Term("const", value=value) if isinstance(value, float) else _remembered(value)  # 0.0 equals -0.0.


TRUE, FALSE, NONE = const(True), const(False), const(None)
TYPE = const("<type>")
"""The field that tells a struct from a plain record."""


def ordered(terms: Iterable[Term]) -> list[Term]:
    """Put terms whose order means nothing in one order, the same whatever effects they have seen."""
    return sorted(set(terms), key=lambda term: (term.bare.key, term.key))


def number(term: Term) -> float | None:
    value = term.value
    return value if term.op == "const" and isinstance(value, int | float) and not isinstance(value, bool) else None


def string(term: Term) -> str | None:
    return term.value if term.op == "const" and isinstance(term.value, str) else None


def conjuncts(term: Term) -> tuple[Term, ...]:
    return term.args if term.op == "and" else (term,)


@lru_cache(maxsize=1024)
def parts(term: Term) -> tuple[Term, ...]:
    """List a term and what it is computed from, short of the insides of calls, literals and histories."""
    return tuple(_parts(term))


def _parts(term: Term) -> Iterator[Term]:
    pending, seen = [term], {term}
    while pending:
        yield (current := pending.pop())
        if current.op not in ("call", "after", "function", "class") and not current.literal:
            fresh = [arg for arg in current.args if arg not in seen]
            seen.update(fresh)
            pending += fresh


def subterms(term: Term) -> set[Term]:
    """Return all that a term is computed from, also inside calls, whatever effects any of it has seen."""
    pending, seen = [term.bare], {term.bare}
    while pending:
        fresh = set(pending.pop().args) - seen
        seen |= fresh
        pending += fresh
    return seen


def callee_name(call: Term) -> str:
    """Return the last part of the name of what is called."""
    return str(call.args[0].bare.value or "").rpartition(":")[2].rpartition(".")[2]


def awaited(term: Term) -> Term | None:
    """Return the `x` of `await x`."""
    return term.args[0].args[0] if term.op == "call" and term.args[0].value == "await" else None
