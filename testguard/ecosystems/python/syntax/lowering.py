"""Lowers a Python file: its definitions and imports here, the rest in the base classes."""

import re
from collections.abc import Iterator
from functools import cache, partial
from typing import Literal

from tree_sitter import Node

from testguard.adapters.parsing import parse
from testguard.ecosystems.python.nodes import DEFINITIONS, IMPORTS, decorators, field, last_name, undecorated
from testguard.ecosystems.python.syntax.cleanups import CLEANUPS, takes_cleanups
from testguard.ecosystems.python.syntax.expressions import SELF
from testguard.ecosystems.python.syntax.idioms import data_class, named_tuple
from testguard.ecosystems.python.syntax.modules import Modules
from testguard.ecosystems.python.syntax.statements import Statements
from testguard.model.regex import Regex
from testguard.source import shape
from testguard.source.nodes import line_of, text
from testguard.source.shape import Attr, Body, Call, Expr, Name, Statement
from testguard.source.walk import dotted

FIXTURES = ("fixture", "yield_fixture")
_RECEIVERS: dict[str, Literal["none", "class", "property"]] = {
    "staticmethod": "none",
    "classmethod": "class",
    "property": "property",
    "cached_property": "property",
}
# Decorators whose meaning is known. Any other may replace what it decorates, so it is kept as a call.
_TRANSPARENT = {*_RECEIVERS, *FIXTURES, "contextmanager", "asynccontextmanager", "wraps", "override", "abstractmethod"}
_TRANSPARENT |= {"cache", "lru_cache", "no_type_check", "final"}
_INHERITED = ("override_settings", "modify_settings", "tag")
"""These leave a class as it is, and are part of the program of each test that inherits from it."""
_SCOPES = ("function_definition", "class_definition", "lambda")
_OWN_INIT = Regex(r"__(post_)?init__")


def is_transparent(decorator: Node) -> bool:
    return last_name(decorator) in _TRANSPARENT


def has_yield(function: Node) -> bool:
    pending = [field(function, "body")] if b"yield" in (function.text or b"") else []
    while pending:
        if (node := pending.pop()).type == "yield":
            return True
        pending += [child for child in node.named_children if child.type not in _SCOPES]
    return False


class Lowering(Statements):
    def __init__(self, path: str, modules: Modules | None) -> None:
        super().__init__(path)
        self.modules = modules
        self._in_class = False

    def declaration(self, node: Node) -> Iterator[Statement]:
        if node.type in DEFINITIONS:
            yield self._definition(node)
        elif node.type in IMPORTS:
            yield from self.imports(node)
        elif node.type == "type_alias_statement" and re.match(r"type\s*[(\[.]", text(node)):
            # The grammar takes `type(x).a = b` for an alias.
            source = "\n" * node.start_point.row + f"(type){text(node).removeprefix('type')}\n"
            yield from self.block(parse("assignment.py", source.encode()))
        elif node.type not in ("pass_statement", "future_import_statement", "type_alias_statement"):
            yield shape.Do(self.span(node), Call(Name(node.type), (self.expression(node),)))

    def imports(self, node: Node) -> Iterator[shape.Assign | shape.ImportAll]:
        """Spell each name's import apart, so that one is not taken to change when its neighbours do."""
        line, origin = line_of(node), node.child_by_field_name("module_name")
        source = "".join(text(origin).split()) if origin else ""
        if any(child.type == "wildcard_import" for child in node.children):
            yield shape.ImportAll(self.span(node), self._module(source))
        for item in node.children_by_field_name("name"):
            alias = item.child_by_field_name("alias")
            name = text(field(item, "name") if alias else item)
            top = name.partition(".")[0]
            value = Attr(self._module(source), name) if origin else self._module(name if alias else top)
            spelling = f"from {source} import {text(item)}" if origin else f"import {text(item)}"
            yield shape.Assign(shape.Span(self.path, line, spelling), Name(text(alias) if alias else top), value)

    def _module(self, name: str) -> Expr:
        return self.modules.module(self.path, name) if self.modules else shape.External(name)

    def _definition(self, node: Node) -> Statement:
        inner, at = undecorated(node), self.span(node)
        name = text(field(inner, "name"))
        wrappers = [] if self._is_test(inner, name) else [each for each in decorators(node) if not is_transparent(each)]
        if inner.type == "class_definition":
            wrappers = [each for each in wrappers if last_name(each) not in _INHERITED]
        value = cache(partial(self._value, node, name, wrappers, self._in_class))
        # A decorator may register what it decorates, so that cannot wait until the name is used.
        if self.function_text or (wrappers and not self._in_class):
            return shape.Assign(at, Name(name), value())
        return shape.Define(at, name, value)

    def _is_test(self, node: Node, name: str) -> bool:
        """A test's decorators are part of its program."""
        if self.function_text or self.modules is None:
            return False
        if node.type == "class_definition":
            return self.modules.collects(self.path, "python_classes", name) or b"def test" in (node.text or b"")
        return name.startswith("test") or self.modules.collects(self.path, "python_functions", name)

    def _value(self, node: Node, name: str, wrappers: list[Node], is_member: bool) -> Expr:
        is_class = undecorated(node).type == "class_definition"
        value = self._class(node, name) if is_class else self._function(node, is_member)
        is_data = list(map(last_name, wrappers)) == ["dataclass"] and not _OWN_INIT.search(text(undecorated(node)))
        if is_data and isinstance(value, shape.Class) and not value.bases:
            options = "".join(text(wrappers[0]).split()).partition("(")[2]
            return data_class(self.span(node), name, value.members(), options)
        for wrapper in reversed(wrappers):
            value = Call(self.expression(wrapper), (value,))
        return value

    def _function(self, node: Node, is_member: bool) -> shape.Function:
        inner = undecorated(node)
        kinds = [_RECEIVERS[kind] for kind in map(last_name, decorators(node)) if kind in _RECEIVERS]
        function = shape.Function(self.parameters(inner), tuple, inner.children[0].type == "async" or has_yield(inner))
        function.receiver = kinds[0] if kinds else "instance" if is_member else "none"
        if not self.function_text and takes_cleanups(text(node)):
            # Only the runner passes the list. For another caller, to register is an ordinary call.
            hidden = shape.Parameter(CLEANUPS, shape.External("clean-ups"), "keyword")
            position = len([each for each in function.parameters if each.kind != "keywords"])
            function.parameters = (*function.parameters[:position], hidden, *function.parameters[position:])
        function.body = cache(partial(self._body, inner, function))
        return function

    def _class(self, node: Node, name: str) -> Expr:
        inner = undecorated(node)
        bases = inner.child_by_field_name("superclasses")
        parents = tuple(base for base in (self.arguments(bases)[0] if bases else ()) if base != Name("object"))
        kinds = [dotted(parent).rpartition(".")[2] for parent in parents]
        if kinds == ["TypedDict"]:
            return shape.External("dict")
        as_tuple = named_tuple(self.span(node), self._members(inner)) if kinds == ["NamedTuple"] else None
        return as_tuple or shape.Class(name, parents, cache(partial(self._members, inner)))

    def _members(self, node: Node) -> Body:
        members = Lowering(self.path, self.modules)
        members._in_class = True
        return members.block(field(node, "body"))

    def _body(self, node: Node, function: shape.Function) -> Body:
        inside = Lowering(self.path, self.modules)
        inside.function_text = source = text(node)
        body = inside.block(field(node, "body"))
        if function.receiver != "none" and function.parameters and "super" in source:
            return (shape.Assign(self.span(node), Name(SELF), function.parameters[0].target), *body)
        return body
