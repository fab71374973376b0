"""Runs statements, and keeps track of whether a check is reached and whether its failure can escape."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from testguard.compare.symbolic.errors import Errors
from testguard.compare.symbolic.expressions import MODELS
from testguard.compare.symbolic.folding import as_condition, is_temporary, truth
from testguard.compare.symbolic.machine import FAILURE, Frame, Leave
from testguard.compare.symbolic.program import covers
from testguard.compare.symbolic.signatures import Arguments
from testguard.compare.symbolic.terms import FALSE, Term, const
from testguard.compare.symbolic.trace import CAUGHT, EACH, Skipped
from testguard.compare.symbolic.values import (
    NOTHING,
    WORLD,
    Binding,
    Closure,
    Joined,
    Patch,
    Pending,
    Scope,
    Symbol,
    Value,
    derived,
    fresh,
)
from testguard.source import shape

_MAY_RAISE = frozenset({"call", "after", "index", "attr", "/", "int", "float"})


def _only_gives_itself(context: Term) -> bool:
    return context.op in ("const", "file", "reading", "list", "tuple") or is_temporary(context)


class Statements(Errors, ABC):
    @abstractmethod
    def defer(self, definition: shape.Define, scope: Scope) -> Binding: ...

    def execute(self, body: shape.Body, scope: Scope) -> None:
        for statement in body:
            if isinstance(statement, shape.Define) and statement.name not in scope.names:
                self.put(scope.names, statement.name, self.defer(statement, scope))
        for statement in body:
            if scope.path != MODELS:
                self.at = statement.at
                if self.subject_depth is None or len(self.active) <= self.subject_depth + 1:
                    self.via = statement.at
            _STATEMENTS[type(statement)](self, statement, scope)

    def _assign(self, statement: shape.Assign, scope: Scope) -> None:
        value = self.evaluate(statement.value, scope)
        self._attempted(value, scope)
        self.assign(statement.target, value, scope, declares=statement.declares)

    def _attempted(self, value: Value, scope: Scope) -> None:
        if not value.term.literal:
            self.last_call = value.term
            if scope.path != MODELS and self.behaviour is None and value.term.op in _MAY_RAISE:
                self.attempts.append(value.term)

    def _define(self, statement: shape.Define, scope: Scope) -> None:
        if getattr(scope.names.get(statement.name), "definition", None) is not statement:
            self.put(scope.names, statement.name, self.defer(statement, scope))

    def _import_all(self, statement: shape.ImportAll, scope: Scope) -> None:
        scope.wildcards.append(self.evaluate(statement.module, scope))

    def _do(self, statement: shape.Do, scope: Scope) -> None:
        value = self.evaluate(statement.value, scope, dropped=True)
        self._attempted(value, scope)
        if isinstance(statement.value, shape.Attr | shape.Op) and value.term.op in ("attr", "index", "product"):
            self.note_call(value.term, is_step=True)

    def _check(self, statement: shape.Check, scope: Scope) -> None:
        node = statement.condition
        if isinstance(node, shape.Op) and node.name == "throw":
            thrown = self.operate("throw", [self.evaluate(arg, scope) for arg in node.args])
            self.last_call = thrown.term
            if self.behaviour is not None:
                self.behave("throws", thrown)
            else:
                self.check(Value(FALSE))
            raise Leave(FAILURE)
        outer, self.checking = self.checking, True
        try:
            seen = self.observe(self.evaluate(node, scope))
        finally:
            self.checking = outer
        self.check(derived(self.condition(seen), [seen]))
        if isinstance(node, shape.Const) and not node.value:
            raise Leave(FAILURE)

    def _skip(self, _: shape.Skip, scope: Scope) -> None:
        guards = [guard for guard in self.conditions() if guard.op != CAUGHT]
        # Which call of a `try` raised makes no difference to a skip.
        guards = [Term(each.op, each.args[0], *each.args[2:]) if each.op == "raised" else each for each in guards]
        reached = as_condition(Term("and", *guards))
        skips = tuple(Skipped(each, self.at) for each in (reached.args if reached.op == "or" else (reached,)))
        self.behave("skips", NOTHING)
        self.skips += skips
        self.trace.skips += skips

    def _if(self, statement: shape.If, scope: Scope) -> None:
        seen = self.observe(self.evaluate(statement.condition, scope))
        condition = self.condition(seen)
        if (known := truth(condition)) is not None:
            self.execute(statement.then if known else statement.otherwise, scope)
        else:
            self.fork(
                condition,
                partial(self.execute, statement.then, scope),
                partial(self.execute, statement.otherwise, scope),
            )

    def _return(self, statement: shape.Return, scope: Scope) -> None:
        frame = self.frame
        value = self.evaluate(statement.value, scope, dropped=frame.dropped) if statement.value else NOTHING
        frame.results.append((self.since(frame), value))
        raise Leave(frame)

    def _jump(self, statement: shape.Jump, _: Scope) -> None:
        self.behave(statement.kind, NOTHING)
        raise Leave(self.loop if statement.kind == "break" else self.turn)

    def _subject(self, statement: shape.Subject, scope: Scope) -> None:
        outer, self.subject_depth = self.subject_depth, len(self.active)
        patches = [
            Term("patched", place, value.term) for place, value in self.patches.items() if value.term.op != "mock"
        ]
        self.trace.background.update(
            self.trace.tidying, (term.bare for term in (*patches, *self.state(WORLD).stores.values()))
        )
        try:
            self.execute(statement.body, scope)
        finally:
            self.subject_depth = outer

    # Loops and tables

    def _for(self, statement: shape.For, scope: Scope) -> None:
        source = self.drained(self.evaluate(statement.items, scope))
        outer, self.loop = (self.loop, self.turn), Frame(len(self.guards))
        try:
            with self.entering(self.loop):
                for piece in self._pieces(source):
                    self._iterate(statement, piece, scope)
        finally:
            self.loop, self.turn = outer

    def _pieces(self, source: Value) -> Sequence[Value]:
        """Split a table that is partly written out and partly computed."""
        self.spend()
        if not isinstance(source, Joined) or self.observe(source) is not source:
            return [source]
        return [part for piece in source.pieces for part in self._pieces(piece)]

    def _iterate(self, statement: shape.For, source: Value, scope: Scope) -> None:
        items = self.items_of(source)
        if items is not None and self.options.unroll:
            for item in items:
                self._case(statement, item, partial(self._turn, statement, scope))
            return
        level = const(sum(guard.op == EACH for guard in self.guards))
        seen = self.observe(source)
        if items is None:
            self.trace.rows_known &= not statement.table
            is_numbered = seen.term.op == "enumerate" and len(seen.term.args) == 1
            unknown = derived(Term("element", seen.term.args[0] if is_numbered else seen.term, level), [seen])
            row = self.collect("tuple", [Value(Term("position", unknown.term)), unknown]) if is_numbered else unknown
        else:
            row = unknown = fresh(Term("element", level))
            for item in items:
                self._case(statement, item, lambda each: self.check(self.operate("covers", [each])))
        once = partial(self._case, statement, row, partial(self._turn, statement, scope))
        first_fact, first_exit = len(self.trace.facts), len(self.exits)
        self.fork(Term(EACH, unknown.term), once, lambda: None)
        # Leaving the loop in one turn keeps its checks from all later ones.
        if stops := [Term(EACH, Term("until", condition)) for _, condition in self.exits[first_exit:]]:
            for fact in self.trace.facts[first_fact:]:
                fact.guards = fact.guards.union(stops)
            self.exits[first_exit:] = [(frame, Term("in some turn", when)) for frame, when in self.exits[first_exit:]]

    def _case(self, statement: shape.For, item: Value, action: Callable[[Value], None]) -> None:
        marks = NOTHING
        if item.term.op == "row" and (pair := self.items_of(item)):
            item, marks = pair
            if isinstance(statement.target, shape.Name) and len(only := self.items_of(item) or ()) == 1:
                item = only[0]
        if not statement.table:
            outer, self.rows = self.rows, (*self.rows, self.settled.get(item, item).term)
            try:
                action(item)
            finally:
                self.rows = outer
            return
        with self.isolated():
            self.rows += (self.observe(item).term,)
            self._enter(marks, lambda _: action(item))

    def _turn(self, statement: shape.For, scope: Scope, item: Value) -> None:
        self.turn = Frame(len(self.guards))
        with self.entering(self.turn):
            self.assign(statement.target, item, scope)
            self.execute(statement.body, scope)

    # Contexts

    def _with(self, statement: shape.With, scope: Scope) -> None:
        manager = self.evaluate(statement.manager, scope)
        here = (self.frame, self.loop, self.turn, self.active)

        def inside(value: Value) -> None:
            there = (self.frame, self.loop, self.turn, self.active)
            self.frame, self.loop, self.turn, self.active = here
            try:
                if statement.target:
                    self.assign(statement.target, value, scope)
                self.execute(statement.body, scope)
            finally:
                self.frame, self.loop, self.turn, self.active = there
                self.at = statement.at if scope.path != MODELS else self.at

        self._enter(manager, inside)

    def _enter(self, manager: Value, inside: Callable[[Value], None]) -> None:
        if isinstance(manager, Closure) and manager.stands_for and manager.node.deferred:
            manager = self.call(manager, Arguments())  # A mark needs no parentheses.
        if isinstance(manager, Pending):
            self.run(manager.closure, manager.scope.child(), inside)
        elif isinstance(manager, Patch):
            former = self.patches
            try:
                inside(self.start(manager) or NOTHING)
            finally:
                self.stop(manager, former)
        elif manager.term.op in ("list", "tuple") and (marks := self.items_of(manager)):
            self._enter(marks[0], lambda _: self._enter(self.collect("tuple", marks[1:]), inside))
        elif _only_gives_itself(self.settle(manager).term) or self._is_harmless(manager):
            inside(manager)
        else:
            seen = self.observe(manager)
            self.trace.effects.setdefault(seen.term.bare, self.at)
            self.behave("enters", seen)
            self.note_call(Term("entered", seen.term), is_step=True)
            outer = (self.contexts, self.catchers)
            self.contexts += (seen.term,)
            if self.dialect.contexts_can_swallow and self._is_foreign(seen.term):
                self.catchers += (Term(CAUGHT, const("context"), Term("bare", value=seen.term.bare)),)
            try:
                inside(replace(derived(Term("entered", seen.term), [seen]), kind=seen.kind))
            finally:
                self.contexts, self.catchers = outer

    def _is_foreign(self, manager: Term) -> bool:
        """Say whether a context manager's exit is code of the project or of a library, or a stack of such."""
        while manager.op in ("after", "call") and not manager.product:
            manager = manager.args[0]
        return manager.product or manager.op == "class" or str(manager.value).endswith("ExitStack")

    def _is_harmless(self, value: Value) -> bool:
        return isinstance(value, Symbol) and covers(self.dialect.harmless, value.name)


_STATEMENTS: dict[type, Callable[[Statements, Any, Scope], None]] = {
    shape.Assign: Statements._assign,
    shape.Define: Statements._define,
    shape.ImportAll: Statements._import_all,
    shape.Do: Statements._do,
    shape.Check: Statements._check,
    shape.Raises: Statements._raises,
    shape.Skip: Statements._skip,
    shape.If: Statements._if,
    shape.For: Statements._for,
    shape.Try: Statements._try,
    shape.With: Statements._with,
    shape.Return: Statements._return,
    shape.Jump: Statements._jump,
    shape.Subject: Statements._subject,
}
