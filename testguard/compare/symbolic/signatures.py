"""Gives a call's arguments one spelling, whether the test passes them by position, by name or by default."""

from abc import ABC
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from testguard.compare.symbolic.operations import Operations
from testguard.compare.symbolic.terms import Term, const
from testguard.compare.symbolic.values import Closure, Definition, Type, Value, forced
from testguard.source import shape


@dataclass
class Arguments:
    positional: Sequence[Value] = ()
    named: Mapping[str, Value] = field(default_factory=dict)
    is_open: bool = False
    """Whether some are spread from a value whose items are unknown."""


@dataclass
class Callee:
    """Something outside the test code that is about to be called."""

    value: Value
    name: str = ""
    """As in `Dialect`."""
    receiver: Value | None = None
    definition: Definition | None = None


class Signatures(Operations, ABC):
    def canonical(self, callee: Callee, arguments: Arguments) -> tuple[Sequence[Value], dict[str, Value]]:
        """Pass by position whatever can be, so that it does not matter how the test does."""
        renames = self.program.keywords(callee.definition) if arguments.named else {}
        named = {renames.get(name, name): value for name, value in arguments.named.items()}
        positional = list(arguments.positional)
        if callee.definition and not arguments.is_open:
            # A container is filled in, not left out, since the test may look at the one that it passes.
            empty = self.program.product.empty_defaults(callee.definition, len(positional))
            named = {name: self.collect(kind, []) for name, kind in empty.items()} | named
        names, defaults = self._signature(callee) if not arguments.is_open and (named or positional) else ((), {})
        for name in names[len(positional) :] if named else ():
            if name not in named and name not in defaults:
                break
            positional.append(named.pop(name) if name in named else Value(defaults[name]))
        while 0 < len(positional) <= len(names) and positional[-1].term == defaults.get(names[len(positional) - 1]):
            positional.pop()
        return positional, {name: value for name, value in sorted(named.items()) if value.term != defaults.get(name)}

    def _signature(self, callee: Callee) -> tuple[Sequence[str], dict[str, Term]]:
        if callee.definition:
            names = self.program.product.parameters(callee.definition)
            defaults: Mapping[str, shape.Scalar] = self.program.product.defaults(callee.definition)
        elif isinstance(callee.value, Type):
            names, defaults = self._constructor_parameters(callee.value), {}
        else:
            names = list(defaults := self.dialect.signatures.get(callee.name, {}))
        return names, {name: const(value) for name, value in defaults.items()}

    def _constructor_parameters(self, kind: Type) -> list[str]:
        found = kind.members.names.get(self.dialect.constructor)
        made = forced(found) if found else None
        parameters = made.node.parameters[made.node.receiver != "none" :] if isinstance(made, Closure) else ()
        return [getattr(each.target, "name", "") for each in takewhile(lambda each: each.kind == "plain", parameters)]
