"""Gives a call's arguments one spelling, whether the test passes them by position, by name or by default."""

from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import NamedTuple

from testguard.compare.symbolic.containers import collect
from testguard.compare.symbolic.machine import Machine
from testguard.compare.symbolic.terms import Term, const
from testguard.compare.symbolic.values import Arguments, Closure, Definition, Type, Value, forced
from testguard.source import shape


class Callee(NamedTuple):
    """Something outside the test code that is about to be called."""

    value: Value
    name: str = ""
    """As in `Dialect`."""
    receiver: Value | None = None
    definition: Definition | None = None


def canonical(run: Machine, callee: Callee, arguments: Arguments) -> tuple[Sequence[Value], dict[str, Value]]:
    """Pass by position whatever can be, so that it does not matter how the test does."""
    renames = run.program.keywords(callee.definition) if arguments.named else {}
    named = {renames.get(name, name): value for name, value in arguments.named.items()}
    positional = list(arguments.positional)
    if callee.definition and not arguments.is_open:
        # A container is filled in, not left out, since the test may look at the one that it passes.
        empty = run.program.product.empty_defaults(callee.definition, len(positional))
        named = {name: collect(run.heap, kind, []) for name, kind in empty.items()} | named
    names, defaults = _signature(run, callee) if not arguments.is_open and (named or positional) else ((), {})
    for name in names[len(positional) :] if named else ():
        if name not in named and name not in defaults:
            break
        positional.append(named.pop(name) if name in named else Value(defaults[name]))
    while 0 < len(positional) <= len(names) and positional[-1].term == defaults.get(names[len(positional) - 1]):
        positional.pop()
    return positional, {name: value for name, value in sorted(named.items()) if value.term != defaults.get(name)}


def _signature(run: Machine, callee: Callee) -> tuple[Sequence[str], dict[str, Term]]:
    if callee.definition:
        names = run.program.product.parameters(callee.definition)
        defaults: Mapping[str, shape.Scalar] = run.program.product.defaults(callee.definition)
    elif isinstance(callee.value, Type) and (found := callee.value.members.names.get(run.dialect.constructor)):
        names, defaults = _plain_parameters(forced(found)), {}
    else:
        names = list(defaults := run.dialect.signatures.get(callee.name, {}))
    return names, {name: const(value) for name, value in defaults.items()}


def _plain_parameters(method: Value) -> list[str]:
    parameters = method.node.parameters[method.node.receiver != "none" :] if isinstance(method, Closure) else ()
    return [getattr(each.target, "name", "") for each in takewhile(lambda each: each.kind == "plain", parameters)]
