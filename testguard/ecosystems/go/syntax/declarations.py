"""The top level of a file."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, partial
from itertools import takewhile

from tree_sitter import Node

from testguard.ecosystems.go.syntax import library
from testguard.ecosystems.go.syntax.functions import Functions
from testguard.ecosystems.go.syntax.packages import (
    FOUND_BY_INTERFACE,
    TYPE_SPECS,
    names_of,
    receiver_type,
    specifications,
)
from testguard.ecosystems.go.syntax.statements import statements_of
from testguard.model.regex import Regex
from testguard.source import shape
from testguard.source.braces.notation import NONE, call
from testguard.source.nodes import child_text, descendants, field, parts, text
from testguard.source.shape import Attr, Body, Const, Source

_RUN_BY_GO = Regex(r"(Test|Benchmark|Fuzz|Example)(?![a-z])")


class Declarations(Functions):
    def top_level(self) -> Body:
        marks = [each for kind, methods in self.file.methods.items() for each in self._methods(kind, methods)]
        return (*marks, *(each for node in specifications(self.file.root) for each in self._declaration(node)))

    def imports_in(self, source: str) -> list[str]:
        """List what else decides the meaning of some of the file's source: its imports and its constraints."""
        used = set(re.findall(r"(\w+)\.", source))
        imports = [f"{name} {path}" for name, path in self.imports.items() if name in used or name.startswith(".")]
        return sorted(imports) + [each.at.text for each in self.constraints]

    def _span(self, node: Node, *others: Node) -> shape.Span:
        """Its text tells whether a definition has changed, so it has all that the definition is made from."""
        at = self.span(node)
        source = " ".join([at.text, *(" ".join(text(other).split()) for other in others)])
        return at._replace(text=" ".join([source, *self.imports_in(source)]))

    def _declaration(self, node: Node) -> Iterator[shape.Statement]:
        name = child_text(node, "name")
        if node.type == "function_declaration":
            yield from self._function(node, name)
        elif node.type in TYPE_SPECS:
            at = self._span(node, *_helpers(self.file.methods.get(name, ())))
            yield shape.Define(at, name, cache(partial(self.initial, node, 0)))
        elif node.type in ("var_spec", "const_spec"):
            is_counted = node.type == "const_spec" and (not field(node, "value") or "iota" in text(node))
            at = self._span(node, *([node.parent] if is_counted and node.parent else []))
            for position, each in enumerate(names_of(node)):
                if text(each) != "_":
                    yield shape.Define(at, text(each), cache(partial(self.initial, node, position)))
                elif self.file.is_test and not field(node, "type") and "(" in text(node):
                    yield shape.Do(at, self.initial(node, position))

    def _function(self, node: Node, name: str) -> Iterator[shape.Statement]:
        if name == "init" or (name == "TestMain" and self.file.is_test):
            # What comes before the tests are run is set-up for all of them.
            runner = {text(each) for one in parts(field(node, "parameters")) for each in names_of(one)}
            statements = statements_of(field(node, "body"))
            before = takewhile(lambda each: runner.isdisjoint(map(text, descendants(each, "identifier"))), statements)
            set_up = [each for each in before if each.type != "defer_statement"]
            yield shape.Do(self._span(node), call(self.function(node, set_up)))
        elif not (self.file.is_test and _RUN_BY_GO.match(name)) or name in self.packages.called_tests(self.file.folder):
            yield shape.Define(self._span(node), name, cache(lambda: self.function(node)))

    def _methods(self, kind: str, methods: Sequence[Node]) -> Iterator[shape.Statement]:
        """Methods are part of their type. These definitions tell which tests an edit to one in another file reaches."""
        if kind in self.file.names:
            return
        owners = self.packages.declarations(self.file.folder, kind)
        is_added = self.file.is_test and not any(each.file.is_test for each in owners)
        for node in _helpers(methods):
            at, name = self._span(node), child_text(node, "name")
            if is_added:
                yield from self._added(at, node, name)
            elif owners:
                yield shape.Define(at, kind, lambda: Attr(Source(owners[0].file.path), kind))

    def _added(self, at: shape.Span, node: Node, name: str) -> Iterator[shape.Statement]:
        """A method that the tests give to the product's type may be called by anyone who looks for an interface."""
        value = cache(lambda: self.function(node))
        yield shape.Define(at, name, lambda: NONE)  # Tests mention it by this name.
        yield shape.Define(at, f"{receiver_type(node)}.{name}", value)
        if name not in self.packages.added_methods(self.file.folder):
            action = library.ADD_JUDGE if FOUND_BY_INTERFACE.fullmatch(name) else library.ADD_METHOD
            yield shape.Do(at, call(action, Const(receiver_type(node)), Const(name), value()))


def _helpers(methods: Sequence[Node]) -> list[Node]:
    """Leave out the tests of a suite."""
    return [
        each for each in methods if not child_text(each, "name").startswith("Test") or parts(field(each, "parameters"))
    ]
