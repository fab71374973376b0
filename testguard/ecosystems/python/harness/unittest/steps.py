"""Spells what a launcher or a runner's class does, so that two versions can be compared.

A statement is a step unless it is known to be harmless. So is whatever gives a step one of its values.
"""

import re
from collections.abc import Sequence

from tree_sitter import Node

from testguard.ecosystems.python.harness.names import Names
from testguard.ecosystems.python.harness.unittest.harmless import PLUMBING, is_harmless, without_plumbing
from testguard.ecosystems.python.harness.unittest.project import RUNNER_PART
from testguard.ecosystems.python.harness.unittest.statements import Statement, flattened
from testguard.ecosystems.python.nodes import DEFINITIONS, arguments_of, decorators, field, operands, undecorated
from testguard.model.regex import Regex
from testguard.source.nodes import child_text, descendants, normalised, text

Steps = dict[str, Node]
"""By their spelling, which includes their place."""

_RETURNS_NOTHING = Regex(r"__init__|add_arguments|setup_test_environment|teardown_\w+|log|(start|stop|add)[A-Z]\w+")
_NAME = Regex(r"(?<!\. )(?<![\w'])\w+")
_BINDINGS = ("assignment", "augmented_assignment", "named_expression", "as_pattern_target")


class Program:
    def __init__(self, names: Names) -> None:
        self._names = names
        self._top = list(flattened(names.root))

    def top_level(self) -> Steps:
        """A function that is simply called there, such as `main`, is taken to stand in the call's place."""
        functions = (each.node for each in self._top if each.node.type == "function_definition")
        bodies = {f"{child_text(function, 'name')} ( )": field(function, "body") for function in functions}
        statements: list[Statement] = []
        for each in self._top:
            body = bodies.get(normalised(each.node))
            statements += flattened(body, each.guards) if body else [each]
        return self._with_their_values("", self._telling(statements), statements)

    def runner_classes(self) -> Steps:
        steps: Steps = {}
        for kind in (each.node for each in self._top if _is_runner_class(each.node)):
            inner, name = undecorated(kind), child_text(undecorated(kind), "name")
            heading = [*inner.children_by_field_name("superclasses"), *decorators(kind)]
            steps |= self._with_their_values(name, [Statement(part, ()) for part in heading])
            for member in flattened(field(inner, "body")):
                if undecorated(member.node).type == "function_definition" and not member.guards:
                    steps |= self._method(name, member.node)
                else:
                    steps |= self._with_their_values(name, [member])
        return steps

    def _method(self, owner: str, whole: Node) -> Steps:
        """One that hands the call on to its parent, and otherwise does harmless things, is as good as none."""
        method = undecorated(whole)
        place, body = f"{owner}.{child_text(method, 'name')}", list(flattened(field(method, "body")))
        is_plain = all(text(decorator) == "classmethod" for decorator in decorators(whole))
        handing_on = _handing_on(method, body) if is_plain else []
        heading = (
            [] if handing_on else [Statement(part, ()) for part in (*decorators(whole), field(method, "parameters"))]
        )
        rest = [each for each in body if each not in handing_on]
        handed = {word for each in handing_on for word in _words(each.node)}
        return self._with_their_values(place, [*heading, *self._telling(rest)], [*heading, *rest], handed)

    def _telling(self, statements: Sequence[Statement]) -> list[Statement]:
        return [each for each in statements if not is_harmless(self._names, each)]

    def _with_their_values(
        self, place: str, steps: list[Statement], scope: Sequence[Statement] = (), used: set[str] | None = None
    ) -> Steps:
        candidates = list(dict.fromkeys([*self._top, *scope, *steps]))
        kept, pending, used = set(steps), steps, set(used or ())
        while True:
            used.update(word for each in pending for word in re.findall(r"\w+", self._spelling(each)))
            pending = [each for each in candidates if each not in kept and not used.isdisjoint(_bound(each.node))]
            if not pending:
                ordered = enumerate(each for each in candidates if each in kept)
                return {f"{place} {position} {self._spelling(each)}": each.node for position, each in ordered}
            kept.update(pending)

    def _spelling(self, statement: Statement) -> str:
        """Imports are spelled out, so that a name cannot come to mean something else."""
        code = " ".join((*statement.guards, without_plumbing(statement.node)))
        return _NAME.sub(lambda name: self._names.imports.get(name[0], name[0]).replace(".", " . "), code)


def _is_runner_class(node: Node) -> bool:
    kind = undecorated(node)
    heading = child_text(kind, "name") + child_text(kind, "superclasses")
    return kind.type == "class_definition" and bool(re.search(RUNNER_PART, heading))


def _words(node: Node) -> set[str]:
    return set(map(text, descendants(node, "identifier")))


def _bound(node: Node) -> set[str]:
    """The names and fields to which a statement gives a value. A runner's class is compared by itself."""
    if node.type in DEFINITIONS:
        return set() if _is_runner_class(node) else {child_text(undecorated(node), "name")}
    targets = (text(binding.named_children[0]).rpartition(".")[2] for binding in descendants(node, *_BINDINGS))
    return {name for name in targets if not PLUMBING.fullmatch(name)}


def _handing_on(method: Node, body: Sequence[Statement]) -> list[Statement]:
    """Find the statements by which a method gives all its arguments to its parent, and returns the answer."""
    name, listed = child_text(method, "name"), operands(field(method, "parameters"))[1:]
    if any(child_text(each, "value") not in ("", "None") for each in listed):
        return []
    parameters = {word for each in listed for word in re.findall(r"\w+", text(each))[:1]}
    of_parent = re.compile(rf"(?P<returns>return )?((?P<result>\w+) = )?super \([\w ]*\) \. {name} \([\w *=]*\)")
    for statement in body:
        found = None if statement.guards else of_parent.fullmatch(normalised(statement.node))
        if not found or not _passes(next(descendants(statement.node, "call")), parameters):
            continue
        if found["returns"] or _RETURNS_NOTHING.fullmatch(name):
            return [statement]
        if not body[-1].guards and normalised(body[-1].node) == f"return {found['result']}":
            return [statement, body[-1]]
    return []


def _passes(call: Node, parameters: set[str]) -> bool:
    """Each parameter goes on under its own name, and nothing else does."""
    arguments = arguments_of(call)
    is_plain = all(child_text(each, "name") == child_text(each, "value") and _words(each) for each in arguments)
    return is_plain and {word for each in arguments for word in _words(each)} == parameters
