"""Items: functions, types with their `impl` blocks, modules and `use`."""

from collections.abc import Iterator, Sequence
from functools import cache

from tree_sitter import Node

from testguard.ecosystems.rust.syntax.attributes import Item, attributes_before, compiled, items
from testguard.ecosystems.rust.syntax.macros import Macros
from testguard.source import shape
from testguard.source.nodes import child_text, field, parts, text
from testguard.source.shape import Attr, Body, Const, Expr, Name

_TYPES = ("struct_item", "enum_item", "union_item", "trait_item")


class Items(Macros):
    stmt_function_signature_item = stmt_foreign_mod_item = stmt_associated_type = stmt_shebang = Macros.nothing

    def declarations(self, listed: Sequence[Item]) -> Body:
        """Lower items. Namesakes for different configurations are one definition, which picks between them."""
        by_name: dict[str, list[Item]] = {}
        for each in listed:
            by_name.setdefault(each.name if each.node.type in ("function_item", "const_item") else "", []).append(each)
        body = self.statements(each.node for each in by_name.pop("", ()))
        return body + tuple(self._alternatives(name, options) for name, options in by_name.items())

    def _alternatives(self, name: str, options: Sequence[Item]) -> shape.Define:
        def value() -> Expr:
            lowered = [self._value(each.node) for each in options]
            chosen = lowered[-1]
            for each, option in zip(options[-2::-1], lowered[-2::-1], strict=True):
                chosen = shape.Op("if", (compiled(each.attributes) or Const(True), option, chosen))
            return chosen

        at = self.span(options[0].node)._replace(text="\n".join(each.text for each in options))
        return shape.Define(at, name, cache(value))

    def _value(self, node: Node) -> Expr:
        if node.type == "function_item":
            return self.function(node)
        return self.expression(field(node, "value") or field(node, "type"))

    def stmt_function_item(self, node: Node) -> Body:
        return (shape.Define(self.span(node), child_text(node, "name"), cache(lambda: self._value(node))),)

    stmt_const_item = stmt_static_item = stmt_type_item = stmt_function_item

    def stmt_macro_definition(self, node: Node) -> Body:
        """It is expanded where it is used. The definition only tells which tests a change to it touches."""
        name = child_text(node, "name")
        if any(each != node and child_text(each, "name") == name for each in parts(node.parent)):
            return ()  # Macros have names of their own in Rust, and here it would hide its namesake.
        return (shape.Define(self.span(node), name, lambda: Const(text(node))),)

    def stmt_struct_item(self, node: Node) -> Body:
        """A type and the `impl` blocks beside it are one class."""
        name = child_text(node, "name")
        blocks = [each for each in parts(node.parent) if each.type == "impl_item" and implemented(each) == name]

        def members() -> Body:
            bodies = [field(each, "body") for each in (*blocks, *([node] if node.type == "trait_item" else []))]
            cases = [each for each in parts(field(node, "body")) if each.type == "enum_variant"]
            named = tuple(
                shape.Assign(self.span(each), Name(child_text(each, "name")), Const(text(each))) for each in cases
            )
            return named + self.declarations([each for body in bodies for each in items(body)])

        at = self.span(node)._replace(text="\n".join((*attributes_before(node), *map(text, (node, *blocks)))))
        return (shape.Define(at, name, cache(lambda: shape.Class(name, (), cache(members)))),)

    stmt_enum_item = stmt_union_item = stmt_trait_item = stmt_struct_item

    def stmt_impl_item(self, node: Node) -> Body:
        """Methods that no call is seen to reach, given to a type from elsewhere, are taken to affect every test."""
        name, own = implemented(node), list(items(field(node, "body")))
        if all(each.name in self.added_methods for each in own):
            return self.declarations(own)
        if any(each.type in _TYPES and child_text(each, "name") == name for each in parts(node.parent)):
            return ()
        methods = shape.Class(name, (), cache(lambda: self.declarations(own)))
        return (shape.Do(self.span(node), shape.Call(shape.External("std.implement"), (methods,))),)

    def stmt_mod_item(self, node: Node) -> Body:
        at, name, body = self.span(node), child_text(node, "name"), field(node, "body")
        if body:
            members = cache(lambda: self.declarations([each for each in items(body) if not each.is_test]))
            return (shape.Define(at, name, cache(lambda: shape.Class(name, (), members, open_scope=True))),)
        own = next((each for each in items(node.parent) if each.node == node), Item(node, ()))
        paths = (text(each.tokens[0])[1:-1] for each in own.attributes if each.name == "path" and each.tokens)
        inline = [child_text(each, "name") for each in reversed(self.around(node)) if each.type == "mod_item"]
        file = self.crates.child(self.path, [*inline, name], next(paths, None))
        return (shape.Define(at._replace(text=own.text), name, lambda: shape.Source(file)),) if file else ()

    def stmt_extern_crate_declaration(self, node: Node) -> Body:
        alias, name = child_text(node, "alias"), child_text(node, "name")
        return (shape.Define(self.span(node), alias, lambda: Name(name)),) if alias else ()

    def stmt_use_declaration(self, node: Node) -> Body:
        lowered = (self._use(node, path, name) for path, name in _used(field(node, "argument"), ()))
        return tuple(filter(None, lowered))

    def _use(self, node: Node, path: Sequence[str], name: str) -> shape.Statement | None:
        prefix = [step for step in path if step in ("crate", "self", "super")]
        steps = list(path[len(prefix) :])
        start: Expr | None = self.relative(node, "::".join(prefix)) if prefix else None
        if start is None and steps:
            first = steps.pop(0)
            library = None if prefix else self.crates.library(self.path, first)
            # A name must not be defined as itself: it is in scope already, or else it is another crate.
            is_own_name = name == first
            if is_own_name and (prefix or not steps):
                return None
            start = library or (shape.External(first) if is_own_name else Name(first))
        if start is None or (name == "*" and not steps and start == shape.Source(self.path)):
            return None  # What is around an inline module is in its scope anyway.
        value: Expr = start
        for step in steps:
            value = Attr(value, step)
        # Each name's import is spelt apart, so that one is not taken to change when its neighbours do.
        alias = "::*" if name == "*" else "" if name == path[-1] else f" as {name}"
        at = self.span(node)._replace(text=f"use {'::'.join(path)}{alias};")
        return shape.ImportAll(at, value) if name == "*" else shape.Define(at, name, lambda: value)


def implemented(block: Node) -> str:
    return child_text(block, "type").partition("<")[0].rpartition("::")[2]


def _used(node: Node | None, prefix: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], str]]:
    """Yield each path of a `use`, with the name that it binds."""
    if node is None:
        return
    if node.type in ("use_list", "scoped_use_list"):
        for each in parts(field(node, "list") or node):
            yield from _used(each, prefix + _steps(child_text(node, "path")))
        return
    path = prefix + _steps(child_text(node, "path") if node.type == "use_as_clause" else text(node))
    path = path[:-1] if path[1:] and path[-1] == "self" else path
    if path:
        yield (path[:-1], "*") if path[-1] == "*" else (path, child_text(node, "alias") or path[-1])


def _steps(path: str) -> tuple[str, ...]:
    return tuple(step.strip().removeprefix("r#") for step in path.split("::") if step.strip())
