"""Symbolic values. Two terms are equal when they are computed in the same way from the same things."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from hashlib import blake2b

from testguard.source.shape import Scalar

SEQUENCES = frozenset({"list", "tuple", "set"})
MAPPINGS = frozenset({"dict", "record"})
CONTAINERS = SEQUENCES | MAPPINGS
_WRITTEN_OUT = CONTAINERS | {"and", "or", "not", "variant"}
_MAX_WEIGHT = 500_000


class TooLargeError(Exception):
    """Following the test any further would take too long."""


class Term:
    """Compared by digest, so that neither equality nor hashing depends on its size.

    `after(value, state...)` is a value seen after some effects. `bare` is the digest with all of those left out.
    """

    __slots__ = ("args", "bare", "key", "literal", "op", "product", "value", "weight")

    def __init__(self, op: str, *args: "Term", value: Scalar = None) -> None:
        self.op, self.args, self.value = op, args, value
        self.weight: int = 1 + sum([arg.weight for arg in args]) if op in _WRITTEN_OUT else 1
        """Its size as a tree, in the operators that are taken apart. Sharing can double that with every line."""
        if self.weight > _MAX_WEIGHT:
            raise TooLargeError
        spelling = hex(value) if type(value) is int else repr(value)
        head = f"{op}\0{spelling}\0".encode(errors="backslashreplace")
        keys, bares = b"".join([arg.key for arg in args]), b"".join([arg.bare for arg in args])
        self.key: bytes = blake2b(head + keys, digest_size=16).digest()
        self.bare: bytes = self.key
        if op == "after":
            self.bare = args[0].bare
        elif bares != keys:
            self.bare = blake2b(head + bares, digest_size=16).digest()
        self.product: bool = op == "product" or any(arg.product for arg in (args[:1] if op == "after" else args))
        """Whether something other than the test code and the standard library has a say in it."""
        self.literal: bool = op == "const" or ((op in CONTAINERS or op == "variant") and all(a.literal for a in args))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Term) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)

    def __repr__(self) -> str:
        return show(self)


def const(value: Scalar) -> Term:
    return Term("const", value=value)


TRUE, FALSE, NONE = const(True), const(False), const(None)


def ordered(terms: Iterable[Term]) -> list[Term]:
    """Put terms whose order means nothing in one order, the same whatever effects they have seen."""
    return sorted(set(terms), key=lambda term: (term.bare, term.key))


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


def contains(whole: Term, part: Term) -> bool:
    """Say whether a term is computed from another, also inside calls, whatever effects either has seen."""
    pending, seen = [whole], {whole.bare}
    while pending and part.bare not in seen:
        current = pending.pop()
        while current.op == "after":
            current = current.args[0]
        pending += [arg for arg in current.args if arg.bare not in seen]
        seen.update(arg.bare for arg in current.args)
    return part.bare in seen


def show(term: Term, depth: int = 4) -> str:
    """Spell a term roughly, to name a row of a table."""
    if term.op == "const":
        return "..." if isinstance(term.value, int) and term.value.bit_length() > 200 else repr(term.value)[:80]
    if term.op == "after":
        return show(term.args[0], depth)
    if not term.args and term.op not in CONTAINERS:
        return str(term.value or term.op).rpartition(":")[2]
    if term.op in ("function", "class"):
        return f"<{term.op}>"
    if term.op in ("==", "is", "in", "<", "<=") and len(term.args) == 2:
        sides = sorted(term.args, key=lambda side: side.literal) if term.op in ("==", "is") else term.args
        return f" {term.op} ".join(show(side, depth) for side in sides)
    inner = [show(arg, depth - 1) for arg in term.args[:12]] if depth else ["..."]
    if term.op in MAPPINGS and depth:
        return "{" + ", ".join(f"{key}: {value}" for key, value in zip(inner[::2], inner[1::2], strict=True)) + "}"
    if term.op == "call":
        return f"{inner[0]}({', '.join(inner[1:])})"
    if term.op == "attr":
        return f"{inner[0]}.{term.value!s}"
    if term.op == "keyword":
        return f"{term.value!s}={inner[0]}"
    return {"list": "[{}]", "tuple": "({})", "set": "{{{}}}"}.get(term.op, "{1}({0})").format(", ".join(inner), term.op)
