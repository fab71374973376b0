"""Clean-ups that a test registers. Each joins a list, which the test's program runs at its end."""

import re

from testguard.source import shape
from testguard.source.shape import Attr, Call, Expr, Name, Op
from testguard.source.walk import dotted

CLEANUPS = Name("$cleanups")
"""A test case has the list as a field. A function that registers without one gets it as an argument."""

_ON_TEST_CASE = ("addCleanup", "addAsyncCleanup", "addClassCleanup")
_ON_RUNNER = ("addfinalizer", "addModuleCleanup")
_ENTERING = {
    "enterContext": "addCleanup",
    "enterAsyncContext": "addCleanup",
    "enterClassContext": "addClassCleanup",
    "enterModuleContext": "addModuleCleanup",
}


def takes_cleanups(function_text: str) -> bool:
    return any(name in function_text for name in (*_ON_RUNNER, "enterModuleContext"))


def run_cleanups(at: shape.Span) -> shape.Statement:
    """Call each, last first. A `For` would make cases of them, and one that is dropped would look like a lost row."""
    each = Name("$cleanup")
    call = shape.Function((shape.Parameter(each),), lambda: (shape.Do(at, Call(each)),))
    done = Op("all", (Op("map", (call, Op("reversed", (CLEANUPS,)))),))
    # If it is not certain what the list holds, `done` is no constant, and to enter it is one step that names them all.
    return shape.If(at, CLEANUPS, (shape.With(at, done, None, ()),))


def registers(call: Call) -> bool:
    name = getattr(call.callee, "name", "")
    return name in (*_ON_TEST_CASE, *_ON_RUNNER, *_ENTERING) and bool(call.args) and not _is_spread(call.args[0])


def registration(at: shape.Span, call: Call) -> Expr:
    name = getattr(call.callee, "name", "")
    if name in _ENTERING:
        return _entered(at, call, _ENTERING[name])
    return _register(at, call.callee, name, Call(call.args[0], call.args[1:], call.keywords))


def _entered(at: shape.Span, call: Call, name: str) -> Expr:
    manager, source = Name("<manager>"), call.args[0]
    if isinstance(source, Call) and re.search(r"\bpatch(\.\w+)?$", dotted(source.callee)):
        enter, leave = Call(Attr(manager, "start")), Call(Attr(manager, "stop"))
    else:
        enter, leave = Call(call.callee, (manager,)), Call(Attr(manager, "__exit__"))
    body = (shape.Assign(at, manager, source), shape.Do(at, _register(at, call.callee, name, leave)))
    return shape.Block(body, enter)


def _register(at: shape.Span, registrar: Expr, name: str, cleanup: Call) -> Expr:
    """The function and its arguments are evaluated now, since their variables may be used again before the end."""
    held: list[shape.Statement] = []

    def hold(value: Expr) -> Expr:
        if isinstance(value, Op) and _is_spread(value):
            return Op("*", tuple(map(hold, value.args)))
        held.append(shape.Assign(at, variable := Name(f"<held {len(held)}>"), value))
        return variable

    callee = cleanup.callee
    callee = Attr(hold(callee.of), callee.name) if isinstance(callee, Attr) else hold(callee)
    later = Call(callee, tuple(map(hold, cleanup.args)), tuple((key, hold(value)) for key, value in cleanup.keywords))
    cleanups = Attr(registrar.of, CLEANUPS.name) if name in _ON_TEST_CASE and isinstance(registrar, Attr) else CLEANUPS
    step = shape.Do(at, Op("await", (later,)) if name == "addAsyncCleanup" else later)
    return shape.Block((*held, shape.Do(at, Call(Attr(cleanups, "append"), (shape.Function((), lambda: (step,)),)))))


def _is_spread(argument: Expr) -> bool:
    return isinstance(argument, Op) and argument.name == "*"
