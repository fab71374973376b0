"""Finding the places for small bugs in one file of product code. Each language has a subclass."""

from bisect import bisect_left
from collections.abc import Collection, Iterator
from functools import cached_property

from testguard.adapters.mutations.change import Change
from testguard.adapters.mutations.code import Code
from testguard.adapters.mutations.conditions import Conditions
from testguard.adapters.mutations.kinds import Kinds
from testguard.adapters.mutations.operations import Operations
from testguard.adapters.mutations.scope import Scope
from testguard.adapters.mutations.site import Site, encoded
from testguard.adapters.mutations.statements import Statements
from testguard.adapters.mutations.values import Values
from testguard.model.mutants import Bug, Edit, Function, Mutant, Operator
from testguard.source.nodes import descendants, normalised, text


class Mutator:
    language: type[Code]
    comment: bytes
    """Starts a comment that ends with its line."""

    # For telling whether an edit to test code could have weakened a test.
    importing: str = r"import\b"
    """A pattern for the start of an import."""
    tables: tuple[str, ...] = ()
    """The types of nodes whose items can be the rows of a test."""
    keeps_rows_inside = False
    """A test holds its table in its own body."""
    hoisted: tuple[str, ...] = ()
    """The types of nodes that act on the statements before them in a function."""

    def __init__(self, path: str, source: bytes) -> None:
        self.path, self.source = path, source
        self._contexts: dict[Site, str] = {}

    def functions(self) -> list[Function]:
        """List the named functions and methods, without inline tests."""
        code = self._code
        starts = [node.start_byte for node in descendants(code.root.node, *code.functions)]
        sites = code.root.walk(
            lambda site: _meets(range(site.start, site.end), starts) and not code.is_inline_test(site)
        )
        named = (site for site in sites if code.is_function(site) and code.own_name(site) and site.field("body"))
        return [self._function(site) for site in named if not code.is_inline_test(site)]

    def mutants(self, lines: Collection[int]) -> Iterator[Mutant]:
        """Yield those that lie on these lines, in source order and, for one place, the most telling first."""
        wanted = sorted(lines)
        # An operator is found before its left operand, so a change waits until the walk has passed it.
        waiting: list[Change] = []
        for site, changes in self._changes(wanted):
            while waiting and waiting[-1].target.start <= site.start:
                yield self._mutant(waiting.pop())
            for change in changes:
                spans = change.operator in (Operator.CONDITION, Operator.STATEMENT)
                if _meets(change.target.lines if spans else change.target.lines[:1], wanted):
                    waiting.insert(bisect_left(waiting, -change.target.start, key=_from_the_end), change)
        yield from map(self._mutant, reversed(waiting))

    @cached_property
    def _code(self) -> Code:
        return self.language(self.path, self.source)

    @cached_property
    def _conditions(self) -> Conditions:
        return Conditions(self._code, Kinds(self._code), Scope(self._code))

    def _changes(self, wanted: list[int]) -> Iterator[tuple[Site, list[Change]]]:
        code, conditions = self._code, self._conditions
        kinds, scope = conditions.kinds, conditions.scope
        others = (Statements(code, kinds, scope, conditions), Values(code, kinds), Operations(code, kinds, conditions))
        pending = [code.root]
        while pending:
            site = pending.pop()
            if not _meets(site.lines, wanted) or scope.leaves_out(site):
                continue
            is_settled = conditions.is_settled(site)
            if not site.node.has_error:
                finders = (conditions,) if is_settled else (conditions, *others)
                yield site, [change for finder in finders for change in finder.changes(site)]
            if not is_settled:
                pending += reversed(site.parts)

    def _function(self, site: Site) -> Function:
        code = self._code
        owner = site.outer(code.is_definition)
        is_unspoken = owner is not None and not code.is_function(owner) and code.is_implicit(site)
        name = (code.own_name(owner) if owner and is_unspoken else "") or code.own_name(site)
        words = frozenset(text(node) for node in descendants(site.node) if "identifier" in node.type)
        return Function(name, site.lines, words)

    def _mutant(self, change: Change) -> Mutant:
        target = change.target
        before, after = change.before_and_after()
        function = self._code.full_name(target)
        bug = Bug(
            path=self.path, line=target.lines[0], function=function, before=before, after=after, advice=change.advice
        )
        return Mutant(bug, change.edit(), change.operator, self._trap(target), self._context(target))

    def _trap(self, site: Site) -> Edit | None:
        code = self._code
        statement = site.nearest(code.is_statement)
        function = code.function_around(statement) if statement else None
        if statement is None or function is None or site.outer(code.runs_on_loading):
            return None
        while (catcher := statement.outer(self._is_catcher)) and function.holds(catcher):
            statement = catcher.nearest(code.is_statement) or function
        offset, trap = code.trap_before(statement)
        return Edit(offset, offset, encoded(trap))

    def _context(self, site: Site) -> str:
        holder = site.nearest(self._has_context) or site
        if holder not in self._contexts:
            header = [child for child in holder.children if not self._is_nested_code(child)]
            is_simple = len(header) == len(holder.children)
            spelled = (normalised(part.node) for part in ([holder] if is_simple else header))
            self._contexts[holder] = " ".join(filter(None, spelled))
        return self._contexts[holder]

    def _is_catcher(self, site: Site) -> bool:
        return site.type in self._code.catchers

    def _has_context(self, site: Site) -> bool:
        code = self._code
        is_member = site.parent is not None and site.parent.role == "body" and site.user.user.type in code.classes
        is_braceless = site.type.endswith("_statement")
        return (
            code.is_statement(site) or is_member or is_braceless or site.type in code.clauses or site.user is code.root
        )

    def _is_nested_code(self, site: Site) -> bool:
        code = self._code
        return (
            site.role in ("body", "consequence", "alternative") or site.type in code.blocks or code.is_statement(site)
        )


def _meets(lines: range, wanted: list[int]) -> bool:
    return bisect_left(wanted, lines.start) < bisect_left(wanted, lines.stop)


def _from_the_end(change: Change) -> int:
    return -change.target.start
