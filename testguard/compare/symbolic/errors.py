"""Statements that expect an error or catch one."""

from abc import ABC
from functools import partial

from testguard.compare.symbolic.machine import FAILURE, Leave
from testguard.compare.symbolic.objects import Objects
from testguard.compare.symbolic.terms import NONE, Term, const, contains, ordered
from testguard.compare.symbolic.trace import CAUGHT, Duty, Trace
from testguard.compare.symbolic.values import NOTHING, Definition, Scope, Symbol, Value, fresh
from testguard.source import shape

ANY_ERROR = Term("any error")


class Errors(Objects, ABC):
    def _raises(self, statement: shape.Raises, scope: Scope) -> None:
        expected = self._error_type(statement.error, scope)
        at, first_fact, first_query = self.at, len(self.trace.facts), len(self.queries)
        states, self.last_call, first_attempt = self.states, NONE, len(self.attempts)
        if statement.kind == "warns":
            self.execute(statement.body, scope)
        else:
            with self.guarded(Term(CAUGHT, expected)), self.entering(FAILURE):
                self.states = dict(states)
                self.execute(statement.body, scope)
            self.states = states
            self.queries = (*self.queries[:first_query], *(q._replace(raised=True) for q in self.queries[first_query:]))
        subject, inner = self.last_call, self.trace.facts[first_fact:]
        room = []
        if statement.kind == "raises":
            # The more that runs inside, the more places the error can come from.
            steps = [fact for fact in inner if fact.duty is Duty.STEP and fact.condition.args[0] != subject]
            room = [
                Term(CAUGHT, expected, fact.condition)
                for fact in steps
                if not _is_part(fact.condition.args[0], subject)
            ]
            self.spend(len(others := self.attempts[first_attempt:]) ** 2 // 8)
            room += [
                Term(CAUGHT, expected, Term("bare", value=term.bare)) for term in others if not contains(subject, term)
            ]
            self.trace.facts[first_fact:] = [fact for fact in inner if fact.duty is Duty.CHECK]
            self.record(Term("runs", subject), Duty.CALL, [*self.conditions(), Term(CAUGHT, expected)])
        self.at = at
        self.behave(statement.kind, Value(subject))
        with self.guarded(*room):
            self.check(Value(Term(statement.kind, subject, expected)))
        if statement.target:
            self.assign(statement.target, fresh(Term("error", subject)), scope)

    def _error_type(self, node: shape.Expr | None, scope: Scope) -> Term:
        """Return the accepted types, each with its ancestors."""
        value = self.evaluate(node, scope) if node else NOTHING
        if value.term == NONE:
            return Term("types", Term("type", ANY_ERROR))
        options = self.items_of(value) if value.term.op in ("tuple", "list") else None
        return Term("types", *ordered(Term("type", *self._ancestry(option)) for option in options or [value]))

    def _ancestry(self, kind: Value) -> list[Term]:
        if not isinstance(kind, Symbol):
            return [self.observe(kind).term]
        line = self.program.product.lineage(kind.definition) if kind.definition else [shape.External(kind.name)]
        names = [f"{each.path}:{each.name}" if isinstance(each, Definition) else each.name for each in line]
        for name in names:
            if (parent := self.dialect.supertypes.get(name)) and parent not in names:
                names.append(parent)
        return [const(name) for name in names]

    def _try(self, statement: shape.Try, scope: Scope) -> None:
        escapes = any(isinstance(inner, shape.Return | shape.Jump) for inner in statement.finally_)
        try:
            with self.guarded(*([Term(CAUGHT, self._error_type(None, scope))] if escapes else [])):
                self._handled(statement, scope)
        except Leave:
            self.execute(statement.finally_, scope)
            raise
        self.execute(statement.finally_, scope)

    def _handled(self, statement: shape.Try, scope: Scope) -> None:
        handlers = [handler for handler in statement.handlers if not self._fails(handler.body, scope)]
        types = [self._error_type(handler.error, scope) for handler in handlers]
        if len(handlers) == 1 and (body := self._expected_to_raise(statement, types[0], scope)):
            self._raises(shape.Raises(statement.at, body, handlers[0].error, handlers[0].target), scope)
            self.execute(handlers[0].body, scope)
            return
        self.last_call, left = NONE, None
        try:
            with self.guarded(*(Term(CAUGHT, accepted) for accepted in types)):
                self.execute(statement.body, scope)
        except Leave as leave:
            left = leave
        imported = [scope.names.get(getattr(getattr(inner, "target", None), "name", "")) for inner in statement.body]
        cause = [self.last_call, *(value.term for value in imported if isinstance(value, Symbol))]

        def unwind(position: int) -> None:
            if position < len(handlers):
                error = fresh(Term("raised", types[position], *cause))
                self.fork(
                    error.term,
                    partial(self._handle_error, handlers[position], error, scope),
                    partial(unwind, position + 1),
                )
            elif left is None:
                self.execute(statement.otherwise, scope)
            elif left.frame is not FAILURE or not handlers:
                raise left

        unwind(0)

    def _handle_error(self, handler: shape.Handler, error: Value, scope: Scope) -> None:
        if handler.target:
            self.assign(handler.target, error, scope)
        self.execute(handler.body, scope)

    def _expected_to_raise(self, statement: shape.Try, accepted: Term, scope: Scope) -> shape.Body:
        """Recognise `try: f(); fail()` and `try: f() ... else: fail()`, and return the part that must raise."""
        if self._fails(statement.otherwise, scope):
            return statement.body
        if len(statement.body) > 1 and not self.is_swallowed([Term(CAUGHT, accepted)]):
            return statement.body[:-1] if self._fails(statement.body[-1:], scope) else ()
        return ()

    def _fails(self, body: shape.Body, scope: Scope) -> bool:
        """Try whether statements always end the test with a failure."""
        outer, self.trace = (self.trace, self.behaviour, self.at, self.via), Trace()
        self.behaviour, exits, failed = None, len(self.exits), False
        try:
            with self.isolated():
                try:
                    self.execute(body, scope)
                except Leave as leave:
                    failed = leave.frame is FAILURE and len(self.exits) == exits and not self.trace.skips
        finally:
            self.trace, self.behaviour, self.at, self.via = outer
        return failed


def _is_part(call: Term, whole: Term) -> bool:
    """Say whether a call is a link in the chain that ends in another."""
    while whole.args and whole.bare != call.bare:
        whole = whole.args[-1] if whole.op in ("keyword", "as list") else whole.args[0]
    return whole.bare == call.bare
