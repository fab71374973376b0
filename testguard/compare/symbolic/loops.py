"""Loops and tables. One over known items is written out, and any other runs once on an unknown item."""

from collections.abc import Callable, Sequence
from functools import partial

from testguard.compare.symbolic.calls import drained
from testguard.compare.symbolic.containers import collect, items_of
from testguard.compare.symbolic.contexts import within
from testguard.compare.symbolic.control import Frame
from testguard.compare.symbolic.machine import Machine
from testguard.compare.symbolic.operators import operate
from testguard.compare.symbolic.terms import Term, TooLargeError, const
from testguard.compare.symbolic.trace import EACH
from testguard.compare.symbolic.values import NOTHING, Joined, Scope, Value, derived, fresh
from testguard.source import shape

_MOST_TURNS = 100
"""Each turn adds to the history of the next. A test with a longer loop is read with none written out."""


def loop(run: Machine, statement: shape.For, scope: Scope) -> None:
    control, source = run.control, drained(run, run.evaluate(statement.items, scope))
    outer, control.loop = (control.loop, control.turn), Frame(len(control.guards))
    try:
        with run.inside(control.loop):
            for piece in _pieces(run, source):
                _iterate(run, statement, piece, scope)
    finally:
        control.loop, control.turn = outer


def _pieces(run: Machine, source: Value) -> Sequence[Value]:
    """Split a table that is partly written out and partly computed."""
    run.control.spend()
    if not isinstance(source, Joined) or run.heap.observe(source) is not source:
        return [source]
    return [part for piece in source.pieces for part in _pieces(run, piece)]


def _iterate(run: Machine, statement: shape.For, source: Value, scope: Scope) -> None:
    control, items, turn = run.control, items_of(run.heap, source), partial(_turn, run, statement, scope)
    if items is not None and run.options.unroll:
        if len(items) > _MOST_TURNS and not _has_cases(statement):
            raise TooLargeError
        for item in items:
            _case(run, statement, item, turn)
        return
    level = const(sum(guard.op == EACH for guard in control.guards))
    seen = run.heap.observe(source)
    if items is None:
        run.trace.rows_known &= not _has_cases(statement)
        is_numbered = seen.term.op == "enumerate" and len(seen.term.args) == 1
        unknown = derived(Term("element", seen.term.args[0] if is_numbered else seen.term, level), [seen])
        row = collect(run.heap, "tuple", [Value(Term("position", unknown.term)), unknown]) if is_numbered else unknown
    else:
        row = unknown = fresh(Term("element", level))
        for item in items:
            _case(run, statement, item, lambda each: run.recorder.check(operate(run, "covers", [each])))
    first_fact, first_exit = len(run.trace.facts), len(control.exits)
    run.fork(Term(EACH, unknown.term), partial(_case, run, statement, row, turn), lambda: None)
    # Leaving the loop in one turn keeps its checks from all later ones.
    if stops := [Term(EACH, Term("until", condition)) for _, condition in control.exits[first_exit:]]:
        for fact in run.trace.facts[first_fact:]:
            fact.guards = fact.guards.union(stops)
        control.exits[first_exit:] = [(frame, Term("in some turn", when)) for frame, when in control.exits[first_exit:]]


def _has_cases(statement: shape.For) -> bool:
    return statement.table or [type(each) for each in statement.body] == [shape.Case]


def _case(run: Machine, statement: shape.For, item: Value, action: Callable[[Value], None]) -> None:
    control, marks = run.control, NOTHING
    if item.term.op == "row" and (pair := items_of(run.heap, item)):
        item, marks = pair
        if isinstance(statement.target, shape.Name) and len(only := items_of(run.heap, item) or ()) == 1:
            item = only[0]
    if not statement.table:
        outer, control.rows = control.rows, (*control.rows, run.heap.settled.get(item, item).term)
        try:
            action(item)
        finally:
            control.rows = outer
        return
    with run.isolated():
        control.rows += (run.heap.observe(item).term,)
        within(run, marks, lambda _: action(item))


def _turn(run: Machine, statement: shape.For, scope: Scope, item: Value) -> None:
    run.control.turn = Frame(len(run.control.guards))
    with run.inside(run.control.turn):
        run.assign(statement.target, item, scope)
        run.execute(statement.body, scope)
