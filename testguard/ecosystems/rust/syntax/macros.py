"""Macro calls. The grammar leaves their arguments as tokens, so those are parsed again as what they are."""

import copy
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Self

from tree_sitter import Node

from testguard.adapters.parsing import parse
from testguard.ecosystems.rust.crates import is_test_target
from testguard.ecosystems.rust.syntax.attributes import holds, inside, items, split
from testguard.ecosystems.rust.syntax.control import Control
from testguard.ecosystems.rust.syntax.expansion import expand, without_layout
from testguard.ecosystems.rust.syntax.expressions import converted
from testguard.model.paths import folder_of, join
from testguard.model.regex import Regex
from testguard.model.source import source_of
from testguard.source import shape
from testguard.source.braces.notation import call, op
from testguard.source.nodes import child_of, child_text, field, parts, text
from testguard.source.shape import Const, Expr, Name
from testguard.source.walk import dotted

_MAX_EXPANSION_DEPTH = 16
_PLACEHOLDER = Regex(r"(\{\{|\}\}|\{[^{}]*\})")


class Macros(Control):
    def apart(self, origin: Node, *, has_lines: bool = True, is_expansion: bool = False) -> Self:
        """Return a lowering for code that is parsed apart, and starts on the line of `origin`."""
        other = copy.copy(self)
        other.site, other.first_row = self.site or origin, self.line(origin.start_point.row) - 1
        other.has_lines, other.depth = self.has_lines and has_lines, self.depth + is_expansion
        return other

    def parsed_arguments(self, source: str, origin: Node) -> tuple[tuple[Expr, ...], dict[str, Expr]]:
        """Lower a list of expressions, some of which may be `name = value`."""
        node = _expression(f"f({source}\n)")
        if node is None or node.type != "call_expression":
            return (_opaque(source),), {}
        given, lower = parts(field(node, "arguments")), self.apart(origin).expression
        named = {
            child_text(each, "left"): lower(field(each, "right"))
            for each in given
            if each.type == "assignment_expression"
        }
        return tuple(lower(each) for each in given if each.type != "assignment_expression"), named

    def expr_macro_invocation(self, node: Node) -> Expr:
        tree, name = child_of(node, "token_tree"), child_text(node, "macro").rpartition("::")[2]
        if tree is None:
            return self.unknown(node)
        source = text(tree)[1:-1]
        if (expansion := self.expansion(node)) is not None and (block := _expression(f"{{{expansion}}}")):
            lowering = self.apart(tree, has_lines=False, is_expansion=True)
            is_statement = node.parent is not None and node.parent.type == "expression_statement"
            return lowering.as_block(block) if is_statement else lowering.expression(block)
        if name == "vec" and (array := _expression(f"[{source}\n]")):
            return self.apart(tree).expression(array)
        if re.fullmatch(r"((debug_|prop_)?assert_)?matches", name) and (matches := self._matches(tree)):
            assertion = shape.External(name.replace("_matches", "!"))
            return matches if name == "matches" else call(assertion, matches)
        if name == "cfg":
            return holds(inside(tree))
        if name == "stringify":
            return Const(without_layout(source))
        given, named = self.parsed_arguments(source, tree)
        # What these macros take by name only fills in their message.
        keywords = () if name in ("assert", "assert_eq", "assert_ne", "panic") else tuple(named.items())
        called = shape.Call(shape.External(f"{_library(name)}{name}!"), given, keywords)
        return self._computed(name, given, named) or called

    def _computed(self, name: str, given: Sequence[Expr], named: dict[str, Expr]) -> Expr | None:
        """Spell a macro as the plainer code that means the same, so that a rewrite between the two is no change."""
        match name, given:
            case "format", [Const(str(template)), *values]:
                return op("concat", *_formatted(template, values, named))
            case "assert_eq", [left, shape.Op("variant", (Const(True), value)), *_] if outcome := converted(left):
                return call(shape.External("assert_eq!"), outcome[0], op("variant", Const(outcome[1]), value))
            case "assert", [shape.Call(shape.Attr(shape.Call(catcher, (action,)), "is_err")), *_] if (
                dotted(catcher).rpartition(".")[2] == "catch_unwind"
            ):
                return call(shape.External("assert_panics!"), action)
            case "concat", _:
                return op("concat", *given)
            case "include_str" | "include_bytes", [Const(str(file))]:
                return op("read", op("file", Const(join(folder_of(self.path), file))))
        return None

    def _matches(self, tree: Node) -> Expr | None:
        groups = split(inside(tree))
        if len(groups) < 2:
            return None
        node = _expression(f"match ({between(tree, groups[0])}) {{ {between(tree, groups[1])} => () }}")
        arms = parts(field(node, "body"))
        if not arms:
            return None
        lowering, value = self.apart(tree), Name("<matched>")
        subject = shape.Assign(self.span(tree), value, lowering.expression(field(node, "value")))
        return shape.Block((subject,), lowering.arm(field(arms[0], "pattern"), value)[0])

    def expansion(self, node: Node) -> str | None:
        """Expand a call of a macro that the tests define."""
        name, tree = child_text(node, "macro").rpartition("::")[2], child_of(node, "token_tree")
        if tree is None or name not in self.macro_names or self.depth > _MAX_EXPANSION_DEPTH:
            return None
        # A macro can be defined again, and a call means the last definition before it.
        used = (self.site or node).start_byte
        scopes = (scope for scope in self.around(node) if scope.type in ("block", "declaration_list", "source_file"))
        nearest = (each for scope in scopes for each in reversed(parts(scope)) if each.start_byte <= used)
        local = next(
            (each for each in nearest if each.type == "macro_definition" and child_text(each, "name") == name), None
        )
        definition = local or self.shared_macros.get(name)
        return expand(definition, text(tree)[1:-1], self.depth) if definition else None

    @cached_property
    def macro_names(self) -> set[str]:
        return {*re.findall(r"macro_rules!\s*(\w+)", text(self.root)), *self.shared_macros}

    @cached_property
    def shared_macros(self) -> dict[str, Node]:
        """Find the macros of the test code around this file: its own modules' and those of the modules above."""
        owners = {path: self._file(path) for path in self.crates.lineage(self.path) if is_test_target(path)}
        modules = ((path, each) for path, root in owners.items() for each in items(root))
        files = [self.crates.child(path, [each.name]) for path, each in modules if each.node.type == "mod_item"]
        roots = [*owners.values(), *map(self._file, filter(None, files))]
        bodies = [*roots, *filter(None, (field(each, "body") for each in parts(self.root) if each.type == "mod_item"))]
        nodes = (node for body in bodies for node in parts(body) if node.type == "macro_definition")
        return {child_text(node, "name"): node for node in nodes if node not in parts(self.root)}

    def _file(self, path: str) -> Node:
        return parse("module.rs", source_of(self.crates.tree, path))


def parse_code(code: str) -> Node:
    """Parse code that is no file of its own: a macro's arguments, its expansion, or a doctest."""
    return parse("code.rs", code.encode(errors="replace"))


def between(container: Node, tokens: Sequence[Node]) -> str:
    """Return the source from the first of some tokens to the last."""
    if not tokens:
        return ""
    start, end = tokens[0].start_byte - container.start_byte, tokens[-1].end_byte - container.start_byte
    return (container.text or b"")[start:end].decode(errors="replace")


def _library(macro: str) -> str:
    """A macro that the standard library does not have may be the product's."""
    return "" if re.fullmatch(r"e?print(ln)?|write(ln)?|env|line|file", macro) else "macro."


def _expression(source: str) -> Node | None:
    root = parse_code(f"const _: _ = {source};")
    return None if root.has_error else field(root.children[0], "value")


def _opaque(source: str) -> Expr:
    """Compare unknown syntax token by token, following the names in it."""
    spelt = without_layout(source)
    return op("tokens", Const(spelt), *map(Name, sorted(set(re.findall(r"\b[^\W\d]\w*", spelt)))))


def _formatted(template: str, values: Sequence[Expr], named: dict[str, Expr]) -> Iterator[Expr]:
    unused = iter(values)
    known = {str(position): value for position, value in enumerate(values)} | named
    for piece in _PLACEHOLDER.split(template):
        if piece in ("{{", "}}") or not _PLACEHOLDER.fullmatch(piece):
            yield Const(piece[0] if piece in ("{{", "}}") else piece)
            continue
        name, _, style = piece[1:-1].partition(":")
        value = known.get(name, Name(name)) if name else next(unused, Const(piece))
        yield op("formatted", value, Const(style)) if style else value
    yield from unused
