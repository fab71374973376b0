"""Expressions and paths, without types, references or lifetimes."""

import re
from functools import cache, cached_property

from tree_sitter import Node

from testguard.ecosystems.rust.crates import Crates, is_test_target
from testguard.ecosystems.rust.syntax.attributes import added_impls, items
from testguard.ecosystems.rust.syntax.library import TAGS
from testguard.model.regex import Regex
from testguard.source import shape
from testguard.source.braces.literals import number, unescape
from testguard.source.braces.notation import FALSE, NONE, call, item, op
from testguard.source.braces.typed import Typed
from testguard.source.nodes import child_of, child_text, descendants, field, outer_nodes, parts, text
from testguard.source.shape import Attr, Body, Const, Expr, Name, Op

_UNWRAPPED_SIDES = (".ok().unwrap", ".ok().expect", ".err().unwrap", ".err().expect")
_CASE_OF_ENUM = Regex(r"(?:^|::)[A-Z]\w*::[A-Z]\w*$")


class Expressions(Typed):
    narrow_types = (*(sign + size for sign in "iu" for size in ("8", "16", "32", "64", "128", "size")), "f32")

    def __init__(self, path: str, root: Node, crates: Crates) -> None:
        super().__init__(path)
        self.root, self.crates = root, crates
        self.is_test_file = is_test_target(path)
        self.site: Node | None = None
        """For code that was parsed apart, such as a macro's arguments: the node of the file that it comes from."""
        self.first_row, self.has_lines = 0, True
        self.depth = 0
        """How many macros were expanded to get here."""

    def line(self, row: int) -> int:
        return self.first_row + (row if self.has_lines else 0) + 1

    def around(self, node: Node) -> list[Node]:
        return [*outer_nodes(node), *(outer_nodes(self.site) if self.site else ())]

    # Literals

    def expr_integer_literal(self, node: Node) -> Expr:
        suffix = r"[iu]\w+$" if "x" in text(node) else r"[iu](\d+|size)$|(?<=\d)f(32|64)$"  # In hex, `f32` is digits.
        return number(re.sub(suffix, "", text(node)))

    def expr_float_literal(self, node: Node) -> Expr:
        return number(re.sub(r"f(32|64)$", "", text(node)))

    def expr_negative_literal(self, node: Node) -> Expr:
        return op("neg", self.inner(node))

    def expr_boolean_literal(self, node: Node) -> Expr:
        return Const(text(node) == "true")

    def expr_string_literal(self, node: Node) -> Expr:
        content = text(node).lstrip("bc")[1:-1]
        return Const(unescape(re.sub(r"(\\\\)|\\\n\s*", r"\1", content).replace("\\0", "\\x00")))

    expr_char_literal = expr_string_literal

    def expr_raw_string_literal(self, node: Node) -> Expr:
        return Const(text(node).lstrip("bcr").strip("#")[1:-1])

    def expr_unit_expression(self, _: Node) -> Expr:
        return NONE

    def expr_tuple_expression(self, node: Node) -> Expr:
        return Op("tuple", self.expressions(parts(node)))

    def expr_array_expression(self, node: Node) -> Expr:
        if length := field(node, "length"):
            return op("*", op("list", self.inner(node)), self.expression(length))
        return Op("list", self.expressions(parts(node)))

    def expr_struct_expression(self, node: Node) -> Expr:
        fields: list[Expr] = [Const("<type>"), self.expression(field(node, "name"))]
        for entry in parts(field(node, "body")):
            if entry.type == "base_field_initializer":
                fields[:0] = op("**"), self.inner(entry)  # `..base` is written last, and the named fields override it.
            else:
                value = self.expression(next(reversed(parts(entry)), entry))
                fields += Const(child_text(entry, "field") or text(entry)), value
        return op("record", *fields)

    def expr_range_expression(self, node: Node) -> Expr:
        bounds = self.expressions(parts(node))
        if len(bounds) < 2:
            return self.unknown(node)
        if not child_of(node, "..="):
            return op("range", *bounds)
        if any(descendants(node, "float_literal")):
            return op("closed range", *bounds)
        return op("range", bounds[0], op("+", bounds[1], Const(1)))

    # Paths

    def expr_identifier(self, node: Node) -> Expr:
        name = text(node).removeprefix("r#")
        if name == "Self":
            block = next((each for each in self.around(node) if each.type == "impl_item"), None)
            return self.expression(field(block, "type"))
        return op("variant", FALSE) if name == "None" else Name(name)

    expr_type_identifier = expr_primitive_type = expr_self = expr_identifier

    def expr_generic_type(self, node: Node) -> Expr:
        return self.expression(field(node, "type"))

    expr_generic_type_with_turbofish = expr_generic_type
    expr_bracketed_type = expr_qualified_type = Typed.inner

    def expr_scoped_identifier(self, node: Node) -> Expr:
        if limit := re.fullmatch(r"(?:std::)?([iu])(8|16|32|64)::MAX", text(node)):
            return Const(2 ** (int(limit[2]) - (limit[1] == "i")) - 1)
        owner, name = field(node, "path"), child_text(node, "name")
        if owner is None:
            return Name(name)
        if re.fullmatch(r"crate|self|super(::super)*", text(owner)):
            module = self.relative(node, text(owner))
            return Attr(module, name) if module else Name(name)
        return Attr(self.expression(owner), name.removeprefix("r#"))

    expr_scoped_type_identifier = expr_scoped_identifier

    def relative(self, node: Node, prefix: str) -> shape.Source | None:
        """Find the module that `crate`, `self` or `super` means. None is one around the node, which is in scope."""
        files = self.crates.lineage(self.path)
        steps = prefix.count("super") - sum(each.type == "mod_item" for each in self.around(node))
        if prefix == "crate":
            return shape.Source(files[-1])
        return shape.Source(files[min(steps, len(files) - 1)]) if steps >= 0 and prefix != "self" else None

    def expr_field_expression(self, node: Node) -> Expr:
        owner, name = self.expression(field(node, "value")), child_text(node, "field")
        return item(owner, int(name)) if name.isdecimal() and len(name) < 6 else Attr(owner, name)

    # Operators and calls

    expr_index_expression, expr_type_cast_expression = Typed.indexed, Typed.cast

    def expr_reference_expression(self, node: Node) -> Expr:
        return self.expression(field(node, "value"))

    def expr_unary_expression(self, node: Node) -> Expr:
        sign = node.children[0].type
        return self.inner(node) if sign == "*" else op("not" if sign == "!" else "neg", self.inner(node))

    def expr_await_expression(self, node: Node) -> Expr:
        return op("await", self.inner(node))

    def expr_try_expression(self, node: Node) -> Expr:
        """An error that `?` hands up fails the test, as `unwrap` would."""
        return call(Attr(self.inner(node), "unwrap"))

    def expr_generic_function(self, node: Node) -> Expr:
        return self.expression(field(node, "function"))

    def expr_call_expression(self, node: Node) -> Expr:
        callee, name = field(node, "function"), child_text(node, "function")
        given = tuple(map(self._argument, parts(field(node, "arguments"))))
        if name in TAGS:
            return op("variant", TAGS[name], *given)
        if callee and callee.type.endswith("identifier") and self.is_case(name):
            return op("variant", self.expression(callee), *given)
        if (method := child_text(callee, "field")) in self.added_methods:
            return call(Name(method), self.expression(field(callee, "value")), *given)
        if callee and callee.type == "scoped_identifier" and child_text(callee, "name") in self.added_methods:
            return call(Name(child_text(callee, "name")), *given)
        if method == "map" and _is_unused_iterator(node):  # Iterators are lazy, so its checks are never made.
            return op("never run", self.expression(field(callee, "value")))
        if callee and name.endswith(_UNWRAPPED_SIDES) and (outcome := converted(self.inner(callee))):
            return call(Attr(outcome[0], "unwrap" if outcome[1] else "unwrap_err"))
        is_method = field(field(callee, "function"), "field") is not None
        if not given and not is_method and (types := field(callee, "type_arguments")):
            # As in `size_of::<T>()`, the types are all that is passed. That they fit the bounds may be the test.
            given = (op("types", *self.expressions(parts(types))),)
        return call(self.expression(callee), *given)

    @cached_property
    def added_methods(self) -> set[str]:
        """Name the methods that this file's tests give to the product's types, where no other has the name."""
        source = text(self.root)
        if "impl" not in source or (self.is_test_file and not self.crates.is_root(self.path)):
            return set()
        blocks = added_impls(self.root, is_test_code=self.is_test_file)
        names = {each.name for block in blocks for each in items(field(block, "body"))}
        return {name for name in names if len(re.findall(rf"\bfn {name}\b[^;{{]*\{{", source)) == 1}

    def is_case(self, path: str) -> bool:
        """Say whether a path names a case of an enum, in full or as imported from one."""
        if not (path.isidentifier() and path[0].isupper()):
            return bool(_CASE_OF_ENUM.search(path))
        source = text(self.root)
        imported = rf"\buse [^;]*\b[A-Z]\w*::(\*|(\{{[^}}]*)?\b{path}\b)"
        return bool(re.search(imported, source)) and not re.search(rf"\bstruct {path}\b", source)

    def _argument(self, node: Node) -> Expr:
        """Whether a value is moved or cloned into a call is the borrow checker's concern."""
        callee = field(node, "function")
        return self.expression(field(callee, "value") if child_text(callee, "field") == "clone" else node)

    def stmt_assignment_expression(self, node: Node) -> Body:
        if child_text(node, "left") == "_":
            return (shape.Do(self.span(node), self.expression(field(node, "right"))),)
        return super().stmt_assignment_expression(node)

    stmt_compound_assignment_expr = stmt_assignment_expression

    def as_block(self, node: Node) -> Expr:
        """Lower what is a statement in other languages."""
        return shape.Block(self.statement(node))

    expr_assignment_expression = expr_compound_assignment_expr = as_block

    def expr_async_block(self, node: Node) -> Expr:
        body = cache(lambda: self.stmt_return_statement(node))
        return call(shape.Function((), body, deferred=True))


def converted(value: Expr) -> tuple[Expr, bool] | None:
    """Take `result.ok()` or `result.err()` apart, into the result and whether it is the first."""
    match value:
        case shape.Call(Attr(result, "ok" | "err" as side), ()):
            return result, side == "ok"
    return None


def _is_unused_iterator(node: Node) -> bool:
    parent = node.parent
    is_dropped = parent and (parent.type == "expression_statement" or child_text(parent, "pattern").startswith("_"))
    return bool(is_dropped and re.search(r"iter\(\)|\.\.", child_text(node, "function")))
