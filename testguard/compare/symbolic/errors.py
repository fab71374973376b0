"""Statements that expect an error or catch one."""

from functools import partial

from testguard.compare.symbolic.containers import items_of
from testguard.compare.symbolic.control import FAILURE, Leave
from testguard.compare.symbolic.machine import Machine
from testguard.compare.symbolic.terms import FALSE, NONE, Term, conjuncts, const, ordered, subterms
from testguard.compare.symbolic.trace import ANY_ERROR, CALLBACK, CAUGHT, Duty, Trace
from testguard.compare.symbolic.values import NOTHING, Scope, Symbol, Value, fresh
from testguard.source import shape


def expect_error(run: Machine, statement: shape.Raises, scope: Scope) -> None:
    control, recorder, facts = run.control, run.recorder, run.trace.facts
    expected, room = _error_type(run, statement.error, scope), []
    at, first_fact, first_attempt, past, states = (
        control.at,
        len(facts),
        len(recorder.attempts),
        recorder.past,
        run.heap.states,
    )
    recorder.last_call = NONE
    if statement.kind == "warns":
        run.execute(statement.body, scope)
    else:
        with control.guarded(Term(CAUGHT, expected)), control.entering(FAILURE):
            run.heap.states = dict(states)
            run.execute(statement.body, scope)
        raised = (query._replace(raised=True) for query in recorder.past.queries[len(past.queries) :])
        run.heap.states, recorder.past = states, past._replace(queries=(*past.queries, *raised))
    subject, inner = recorder.last_call, facts[first_fact:]
    if statement.kind == "raises":
        # The more that runs inside, the more places the error can come from.
        steps = [fact.condition for fact in inner if fact.duty is Duty.STEP]
        room = [Term(CAUGHT, expected, step) for step in steps if not _is_link(step.args[0].bare, subject.bare)]
        others = recorder.attempts[first_attempt:]
        inputs = subterms(subject) if others else set()
        room += [Term(CAUGHT, expected, term.bare) for term in others if term.bare not in inputs]
        facts[first_fact:] = checks = [fact for fact in inner if fact.duty is Duty.CHECK]
        if control.is_swallowed([Term(CAUGHT, expected)]):
            room += [Term(CAUGHT, expected, fact.condition) for fact in checks]
        recorder.record(Term("runs", subject), Duty.CALL, [*control.conditions(), Term(CAUGHT, expected)])
    control.at = at
    recorder.behave(statement.kind, Value(subject))
    with control.guarded(*room):
        recorder.check(Value(Term(statement.kind, subject, expected)))
    if statement.target:
        run.assign(statement.target, fresh(Term("error", subject)), scope)


def _is_link(call: Term, whole: Term) -> bool:
    """Say whether a call is part of the chain that ends in another."""
    while whole.args and whole != call:
        whole = whole.args[-1] if whole.op in ("keyword", "as list") else whole.args[0]
    return whole == call


def _error_type(run: Machine, node: shape.Expr | None, scope: Scope) -> Term:
    """Return the accepted types, each with its ancestors."""
    value = run.evaluate(node, scope) if node else NOTHING
    if value.term == NONE:
        return Term("types", Term("type", ANY_ERROR))
    options = items_of(run.heap, value) if value.term.op in ("tuple", "list") else None
    return Term("types", *ordered(Term("type", *_ancestry(run, option)) for option in options or [value]))


def _ancestry(run: Machine, kind: Value) -> list[Term]:
    if not isinstance(kind, Symbol):
        return [run.heap.observe(kind).term]
    names = run.program.product.ancestry(kind.definition) if kind.definition else [kind.name]
    for name in names:
        if (parent := run.dialect.supertypes.get(name)) and parent not in names:
            names.append(parent)
    return [const(name) for name in names]


def attempt(run: Machine, statement: shape.Try, scope: Scope) -> None:
    escapes = any(isinstance(inner, shape.Return | shape.Jump) for inner in statement.finally_)
    try:
        with run.control.guarded(*([Term(CAUGHT, _error_type(run, None, scope))] if escapes else [])):
            _handled(run, statement, scope)
    except Leave:
        run.execute(statement.finally_, scope)
        raise
    run.execute(statement.finally_, scope)


def _handled(run: Machine, statement: shape.Try, scope: Scope) -> None:
    handlers = [handler for handler in statement.handlers if not _fails(run, handler.body, scope)]
    types = [_error_type(run, handler.error, scope) for handler in handlers]
    if len(handlers) == 1 and (body := _expected_to_raise(run, statement, types[0], scope)):
        expect_error(run, shape.Raises(statement.at, body, handlers[0].error, handlers[0].target), scope)
        run.execute(handlers[0].body, scope)
        return
    run.recorder.last_call, left = NONE, None
    try:
        with run.control.guarded(*(Term(CAUGHT, accepted) for accepted in types)):
            run.execute(statement.body, scope)
    except Leave as leave:
        left = leave
    imported = [scope.names.get(getattr(getattr(inner, "target", None), "name", "")) for inner in statement.body]
    cause = [run.recorder.last_call, *(value.term for value in imported if isinstance(value, Symbol))]

    def unwind(position: int) -> None:
        if position < len(handlers):
            error = fresh(Term("raised", types[position], *cause))
            run.fork(error.term, partial(_handle, run, handlers[position], error, scope), partial(unwind, position + 1))
        elif left is None:
            run.execute(statement.otherwise, scope)
        elif left.frame is not FAILURE or not handlers:
            raise left

    unwind(0)


def _handle(run: Machine, handler: shape.Handler, error: Value, scope: Scope) -> None:
    if handler.target:
        run.assign(handler.target, error, scope)
    run.execute(handler.body, scope)


def _expected_to_raise(run: Machine, statement: shape.Try, accepted: Term, scope: Scope) -> shape.Body:
    """Recognise `try: f(); fail()` and `try: f() ... else: fail()`, and return the part that must raise."""
    if _fails(run, statement.otherwise, scope):
        return statement.body
    if len(statement.body) > 1 and not run.control.is_swallowed([Term(CAUGHT, accepted)]):
        return statement.body[:-1] if _fails(run, statement.body[-1:], scope) else ()
    return ()


def _fails(run: Machine, body: shape.Body, scope: Scope) -> bool:
    """Try whether statements always end the test with a failure."""
    control, failed = run.control, False
    outer, exits = (run.trace, control.behaviour, control.at, control.via), len(control.exits)
    run.heap.trace, control.behaviour = Trace(), None
    try:
        with run.isolated(), control.guarded(Term(CALLBACK)):
            given = {part for guard in control.conditions() for part in conjuncts(guard)}
            try:
                run.execute(body, scope)
                failed = any(
                    fact.condition == FALSE and fact.guards <= given and not fact.skips for fact in run.trace.facts
                )
            except Leave as leave:
                failed = leave.frame is FAILURE and len(control.exits) == exits and not run.trace.skips
    finally:
        run.heap.trace, control.behaviour, control.at, control.via = outer
    return failed
