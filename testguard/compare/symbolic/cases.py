"""The cases that a test runs itself, and what it does to clean up."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from testguard.compare.symbolic.calls import call
from testguard.compare.symbolic.control import Leave
from testguard.compare.symbolic.machine import Machine
from testguard.compare.symbolic.values import NOTHING, Arguments, Scope, Value
from testguard.source import shape


def run_case(run: Machine, statement: shape.Case, scope: Scope) -> None:
    with _apart(run):
        if statement.is_test:
            _run_test(run, statement.body, scope)
        else:
            run.execute(statement.body, scope)


@contextmanager
def _apart(run: Machine) -> Iterator[None]:
    """Forget the steps afterwards. What the test put into its own containers is kept, as its variables are."""
    heap, recorder = run.heap, run.recorder
    states, settled, past = heap.states, heap.settled, (recorder.past, recorder.asked)
    heap.states, heap.settled, recorder.asked = dict(states), dict(settled), {}
    run.control.spend((len(states) + len(settled)) // 64)
    try:
        yield
    finally:
        heap.states = states | {cell: state for cell, state in heap.states.items() if state.contents}
        heap.settled, (recorder.past, recorder.asked) = settled, past


def _run_test(run: Machine, body: shape.Body, scope: Scope) -> None:
    control = run.control
    outer = (control.skips, control.clean_ups, control.subject_depth)
    control.clean_ups = ()
    if control.subject_depth is not None:
        control.subject_depth = len(control.active)
    try:
        run.execute(body, scope)
        while control.clean_ups:
            (function, conditions), control.clean_ups = control.clean_ups[-1], control.clean_ups[:-1]
            with suppress(Leave), control.guarded(*(each for each in conditions if each not in control.guards)):
                clean_up(run, function)
    finally:
        control.skips, control.clean_ups, control.subject_depth = outer


def clean_up(run: Machine, function: Value) -> Value:
    control, recorder = run.control, run.recorder
    outer = (control.subject_depth, recorder.past)
    control.subject_depth, recorder.past = None, recorder.past._replace(is_over=True)
    try:
        call(run, function, Arguments(), dropped=True)
    finally:
        control.subject_depth, recorder.past = outer
    return NOTHING


def clean_up_later(run: Machine, function: Value) -> Value:
    if run.control.behaviour is None:
        run.control.clean_ups += ((function, run.control.conditions()),)
    else:
        run.recorder.behave("cleans up", function)
    return NOTHING
