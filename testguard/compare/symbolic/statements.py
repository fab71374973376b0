"""Runs statements, and keeps track of which of them are reached."""

from collections.abc import Callable
from functools import partial
from typing import Any

from testguard.compare.symbolic.assignments import assign
from testguard.compare.symbolic.cases import run_case
from testguard.compare.symbolic.contexts import with_context
from testguard.compare.symbolic.control import FAILURE, Leave
from testguard.compare.symbolic.errors import attempt, expect_error
from testguard.compare.symbolic.folding import as_condition, truth
from testguard.compare.symbolic.loops import loop
from testguard.compare.symbolic.machine import Machine
from testguard.compare.symbolic.operators import condition_of, operate
from testguard.compare.symbolic.terms import FALSE, Term
from testguard.compare.symbolic.trace import CAUGHT, Skipped
from testguard.compare.symbolic.values import MODELS, NOTHING, Scope, Value, derived
from testguard.source import shape

_MAY_RAISE = frozenset({"call", "after", "index", "attr", "/", "int", "float", "json", "toml", "yaml"})
_CONSUMING = frozenset({"as list", "as tuple", "as set", "sorted"})


def execute(run: Machine, body: shape.Body, scope: Scope) -> None:
    control, trace = run.control, run.trace
    is_own = control.subject_depth is not None and len(control.active) <= control.subject_depth + 1
    for statement in body:
        if isinstance(statement, shape.Define) and statement.name not in scope.names:
            control.put(scope.names, statement.name, run.defer(statement, scope))
        if is_own and scope.path != MODELS:
            trace.written.update(each.at for each in (statement, *_branches(statement)) if isinstance(each, _CHECKING))
    for statement in body:
        if scope.path != MODELS and statement.at.line:
            control.at = statement.at
            trace.reached[statement.at] = statement
            if is_own or control.subject_depth is None:
                control.via = statement.at
        try:
            _STATEMENTS[type(statement)](run, statement, scope)
        except Leave as leave:
            # A test that seems always to fail here is misread, and that must not hide the checks further on.
            if leave.frame is not FAILURE or control.guards:
                raise


def _branches(statement: shape.Statement) -> shape.Body:
    if isinstance(statement, shape.If):
        return statement.then + statement.otherwise
    return statement.body if isinstance(statement, shape.For) else ()


def _assign(run: Machine, statement: shape.Assign, scope: Scope) -> None:
    value = run.evaluate(statement.value, scope)
    if _attempted(run, statement.value, value, scope, is_step=False) and isinstance(statement.target, shape.Name):
        run.recorder.unread[value] = value.term
    assign(run, statement.target, value, scope, statement.declares)


def _do(run: Machine, statement: shape.Do, scope: Scope) -> None:
    _attempted(run, statement.value, run.evaluate(statement.value, scope, dropped=True), scope, is_step=True)


def _attempted(run: Machine, node: shape.Expr, value: Value, scope: Scope, *, is_step: bool) -> bool:
    """Note what a statement computes, and say whether that could have raised."""
    if value.term.literal:
        return False
    run.recorder.last_call = value.term
    may_raise = value.term.op in _MAY_RAISE or (is_step and value.term.op in _CONSUMING)
    # To fetch a name of the product may warn or raise. An import that nothing uses is no step, though.
    may_raise |= value.term.op == "product" and (is_step or isinstance(node, shape.Call))
    if scope.path == MODELS or run.control.behaviour is not None or not may_raise or isinstance(node, shape.Name):
        return False
    run.recorder.attempts.append(value.term)
    if value.term.bare.op != "call":
        run.recorder.call(value, is_step=is_step)
    return True


def _define(run: Machine, statement: shape.Define, scope: Scope) -> None:
    if getattr(scope.names.get(statement.name), "definition", None) is not statement:
        run.control.put(scope.names, statement.name, run.defer(statement, scope))


def _import_all(run: Machine, statement: shape.ImportAll, scope: Scope) -> None:
    scope.wildcards.append(run.evaluate(statement.module, scope))


def _check(run: Machine, statement: shape.Check, scope: Scope) -> None:
    node, control = statement.condition, run.control
    if isinstance(node, shape.Op) and node.name == "throw":
        thrown = operate(run, "throw", [run.evaluate(arg, scope) for arg in node.args])
        run.recorder.last_call = thrown.term
        if control.behaviour is not None:
            run.recorder.behave("throws", thrown)
        else:
            run.recorder.check(Value(FALSE))
        raise Leave(FAILURE)
    outer, control.checking = control.checking, True
    try:
        seen = run.heap.observe(run.evaluate(node, scope))
    finally:
        control.checking = outer
    run.recorder.check(derived(condition_of(run.heap, seen), [seen]))
    if isinstance(node, shape.Const) and not node.value:
        raise Leave(FAILURE)


def _skip(run: Machine, _: shape.Skip, scope: Scope) -> None:
    guards = [guard for guard in run.control.conditions() if guard.op != CAUGHT]
    # Which call of a `try` raised makes no difference to a skip.
    guards = [Term(each.op, each.args[0], *each.args[2:]) if each.op == "raised" else each for each in guards]
    reached = as_condition(Term("and", *guards))
    skips = tuple(Skipped(each, run.control.at) for each in (reached.args if reached.op == "or" else (reached,)))
    run.recorder.behave("skips", NOTHING)
    run.control.skips += skips
    run.trace.skips += skips


def _if(run: Machine, statement: shape.If, scope: Scope) -> None:
    condition = condition_of(run.heap, run.heap.observe(run.evaluate(statement.condition, scope)))
    if (decided := truth(condition)) is not None:
        execute(run, statement.then if decided else statement.otherwise, scope)
    else:
        run.fork(condition, *(partial(execute, run, body, scope) for body in (statement.then, statement.otherwise)))


def _return(run: Machine, statement: shape.Return, scope: Scope) -> None:
    frame = run.control.frame
    value = run.evaluate(statement.value, scope, dropped=frame.dropped) if statement.value else NOTHING
    frame.results.append((run.control.since(frame), value))
    raise Leave(frame)


def _jump(run: Machine, statement: shape.Jump, _: Scope) -> None:
    run.recorder.behave(statement.kind, NOTHING)
    raise Leave(run.control.loop if statement.kind == "break" else run.control.turn)


def _subject(run: Machine, statement: shape.Subject, scope: Scope) -> None:
    outer, run.control.subject_depth = run.control.subject_depth, len(run.control.active)
    try:
        execute(run, statement.body, scope)
    finally:
        run.control.subject_depth, run.recorder.past = outer, run.recorder.past._replace(is_over=True)


_CHECKING = (shape.Check, shape.Do, shape.Raises, shape.If, shape.For, shape.Try, shape.With)
_STATEMENTS: dict[type, Callable[[Machine, Any, Scope], None]] = {
    shape.Assign: _assign,
    shape.Define: _define,
    shape.ImportAll: _import_all,
    shape.Do: _do,
    shape.Check: _check,
    shape.Raises: expect_error,
    shape.Skip: _skip,
    shape.If: _if,
    shape.For: loop,
    shape.Try: attempt,
    shape.With: with_context,
    shape.Return: _return,
    shape.Jump: _jump,
    shape.Subject: _subject,
    shape.Case: run_case,
}
