"""Runs statements inside something: a fixture, a patch, a mark, or a context of unknown meaning."""

from collections.abc import Callable
from dataclasses import replace

from testguard.compare.symbolic import patches
from testguard.compare.symbolic.calls import call
from testguard.compare.symbolic.containers import collect, items_of
from testguard.compare.symbolic.folding import is_temporary
from testguard.compare.symbolic.functions import enter
from testguard.compare.symbolic.machine import Machine
from testguard.compare.symbolic.program import covers
from testguard.compare.symbolic.terms import Term, const
from testguard.compare.symbolic.trace import CAUGHT, Kind
from testguard.compare.symbolic.values import (
    MODELS,
    NOTHING,
    Arguments,
    Closure,
    Patch,
    Pending,
    Scope,
    Symbol,
    Value,
    derived,
)
from testguard.source import shape


def with_context(run: Machine, statement: shape.With, scope: Scope) -> None:
    control, manager = run.control, run.evaluate(statement.manager, scope)
    here = (control.frame, control.loop, control.turn, control.active)

    def inside(value: Value) -> None:
        there = (control.frame, control.loop, control.turn, control.active)
        control.frame, control.loop, control.turn, control.active = here
        try:
            if statement.target:
                run.assign(statement.target, value, scope)
            run.execute(statement.body, scope)
        finally:
            control.frame, control.loop, control.turn, control.active = there
            control.at = statement.at if scope.path != MODELS else control.at

    within(run, manager, inside)


def within(run: Machine, manager: Value, inside: Callable[[Value], None]) -> None:
    if isinstance(manager, Closure) and manager.stands_for and manager.node.deferred:
        manager = call(run, manager, Arguments())  # A mark needs no parentheses.
    if isinstance(manager, Pending):
        enter(run, manager.closure, manager.scope.child(), inside)
    elif isinstance(manager, Patch):
        former = run.heap.patches
        try:
            inside(patches.start(run, manager) or NOTHING)
        finally:
            patches.stop(run, manager, former)
    elif manager.term.op in ("list", "tuple") and (marks := items_of(run.heap, manager)):
        within(run, marks[0], lambda _: within(run, collect(run.heap, "tuple", marks[1:]), inside))
    elif _only_gives_itself(run, run.settle(manager)):
        inside(manager)
    else:
        _within_unknown(run, run.heap.observe(manager), inside)


def _only_gives_itself(run: Machine, manager: Value) -> bool:
    if isinstance(manager, Symbol):
        return covers(run.dialect.harmless, manager.name)
    return manager.term.op in ("const", "file", "reading", "list", "tuple") or is_temporary(manager.term)


def _within_unknown(run: Machine, seen: Value, inside: Callable[[Value], None]) -> None:
    entered = replace(derived(Term("entered", seen.term), [seen]), kind=seen.kind)
    # An unknown decorator or annotation decides how the test runs, and whether.
    is_wrapper = run.control.subject_depth is None and len(run.control.active) == 0
    run.heap.note(seen.term, Kind.STAND_IN if is_wrapper else Kind.STEP)
    run.recorder.behave("enters", seen)
    run.recorder.call(entered, is_step=True)
    outer = (run.heap.contexts, run.control.catchers)
    run.heap.contexts += (seen.term,)
    if run.dialect.contexts_can_swallow and _is_foreign(seen.term):
        run.control.catchers += (Term(CAUGHT, const("context"), seen.term.bare),)
    try:
        inside(entered)
    finally:
        run.heap.contexts, run.control.catchers = outer


def _is_foreign(manager: Term) -> bool:
    """Say whether a context manager's exit is code of the project or of a library, or a stack of such."""
    while manager.op in ("after", "call") and not manager.product:
        manager = manager.args[0]
    return manager.product or manager.op == "class" or str(manager.value).endswith("ExitStack")
