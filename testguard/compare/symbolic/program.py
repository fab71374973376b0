"""One version of the test code, set against the candidate's product.

Both versions resolve product names in the candidate, so two spellings are the same symbol exactly when they would
reach the same code there.
"""

from collections.abc import Mapping, Sequence
from dataclasses import field
from functools import cached_property, lru_cache

from testguard.adapters.reader import Reader
from testguard.compare.renames import Renames
from testguard.compare.symbolic.product import Found, Product
from testguard.compare.symbolic.terms import Term, const
from testguard.compare.symbolic.trace import Effect, Skipped
from testguard.compare.symbolic.values import WORLD, Cell, Definition, Namespace, Scope, Symbol, Value
from testguard.model.source import Role, RoleOf, clean
from testguard.model.structs import struct
from testguard.source import shape

_MAX_DATA_BYTES = 2**20
_SPARE_STEPS = 600_000
_GLOBAL = frozenset({WORLD})


@struct()
class Loaded:
    """A module of test code after its top level has run."""

    scope: Scope
    effects: dict[Term, Effect] = field(default_factory=dict)
    """What it did to the world."""
    skips: tuple[Skipped, ...] = ()
    imports: set[str] = field(default_factory=set)


@struct(eq=False)
class Program:
    reader: Reader
    product: Product
    role_of: RoleOf
    renames: Renames = field(default_factory=Renames)
    data: Mapping[str, bytes] = field(default_factory=dict)
    """Read in place of the tree's own files."""
    moves: Mapping[str, str] = field(default_factory=dict)
    """Where files and folders of test data went. They are known by their new paths."""
    modules: dict[str, Loaded] = field(default_factory=dict)
    changed: set[Cell] = field(default_factory=set)
    """The objects that any run has changed."""
    consumed: set[str] = field(default_factory=set)
    """Data files whose content went into the checks."""
    former: Product | None = None
    """The base's product, where the tests are to follow its renames."""
    spare: int = _SPARE_STEPS
    too_large: set[str] = field(default_factory=set)
    """Modules whose top level could not be followed."""

    def charge(self, steps: int) -> None:
        self.spare = max(self.spare - max(steps, 0), 0)

    def keywords(self, callee: Definition | None) -> Mapping[str, str]:
        """Map the keywords of a call to their new names. A parameter is renamed if a new name takes its place."""
        before, after = self.signatures(callee)
        pairs = zip(before, after, strict=False)
        return {**self.renames.names, **{was: now for was, now in pairs if was not in after and now not in before}}

    def signatures(self, callee: Definition | None) -> tuple[Sequence[str], Sequence[str]]:
        """Name the parameters of a function of the product, before the change and after."""
        if self.former is None or callee is None:
            return (), ()
        outer, _, member = callee.name.partition(".")
        old = self.former.find(callee.path, outer)
        if isinstance(old, Definition) and member:
            old = self.former.member(old, member)
        return self.former.parameters(old) if isinstance(old, Definition) else (), self.product.parameters(callee)

    def is_test_code(self, path: str) -> bool:
        return path in self.reader.tree.paths and self.role_of(path) in (Role.TEST, Role.HARNESS)

    def namespace(self, path: str) -> Namespace:
        if self.is_test_code(path):
            return Namespace(Term("module", value=self.reader.handle(path)), writes=_GLOBAL, path=path)
        moved = self.renames.paths.get(path, path)
        return Namespace(Term("product", value=moved), writes=_GLOBAL, path=path)

    def external(self, name: str) -> Symbol:
        # The project may be installed under a name that is not in its tree, so any other library may be the product.
        is_standard = covers(self.reader.dialect.standard, name)
        return Symbol(Term("external" if is_standard else "product", value=name), writes=_GLOBAL, name=name)

    def symbol(self, definition: Definition) -> Symbol:
        name = f"{definition.path}:{definition.name}"
        return Symbol(Term("product", value=name), writes=_GLOBAL, name=name, definition=definition)

    def exported(self, path: str, name: str) -> Value | None:
        """Look a name up in a product module."""
        found = self._find(path, name)
        if isinstance(found, shape.Source):
            return self.namespace(found.path)
        if isinstance(found, shape.External):
            return self.external(found.name)
        if found and isinstance(node := found.node, shape.Op) and node.name == "platform":
            return Value(Term(node.name, *(const(arg.value) for arg in node.args if isinstance(arg, shape.Const))))
        return self.symbol(found) if found else None

    def _find(self, path: str, name: str) -> Found | None:
        home, renamed = self.renames.paths.get(path, path), self.renames.names.get(name, name)
        found = self.product.find(home, name)
        if renamed != name and not isinstance(found, Definition | shape.Source):
            found = self.product.find(home, renamed) or found
        if found or not self.renames:
            return found
        if isinstance(submodule := self.reader.member(path, name), shape.Source):
            return submodule
        new_homes = [self.product.find(other, renamed) for other in self.renames.arrivals.get(renamed, ())]
        places = {found[:2]: found for found in new_homes if isinstance(found, Definition)}
        return next(iter(places.values())) if len(places) == 1 else None

    @cached_property
    def _origins(self) -> dict[str, str]:
        return {new: old for old, new in self.moves.items()}

    def read(self, path: str) -> Term | None:
        """Return the text of a file of test data."""
        tree, path = self.reader.tree, self._origins.get(path, path)
        is_new = path in self.data and path not in tree.paths
        if not is_new and (not self.is_test_code(path) or tree.size(path) > _MAX_DATA_BYTES):
            return None
        self.consumed.add(path)
        return const(clean(self.data.get(path) or tree.read(path) or b"").decode(errors="surrogateescape"))


@lru_cache(maxsize=16384)
def covers(names: frozenset[str], name: str) -> bool:
    """Say whether a dotted name, or one that it is under, is listed."""
    while name and name not in names:
        name = name.rpartition(".")[0]
    return bool(name)
