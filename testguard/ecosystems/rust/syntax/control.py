"""Blocks, patterns, branches, loops and functions."""

import re
from collections.abc import Callable, Sequence
from functools import cache, lru_cache

from tree_sitter import Node

from testguard.ecosystems.rust.syntax.attributes import compiled, items
from testguard.ecosystems.rust.syntax.expressions import Expressions
from testguard.ecosystems.rust.syntax.library import TAGS, payload, succeeded
from testguard.source import shape
from testguard.source.braces.notation import NONE, TRUE, equal, every, item, negation, nested, op
from testguard.source.nodes import child_of, child_text, descendants, enclosing, field, parts, text, tokens
from testguard.source.shape import Attr, Body, Const, Expr, Name

_VALUE = Name("<value>")
_Bound = list[tuple[str, Expr]]
_Lower = Callable[[Node | None], Body]


class Control(Expressions):
    # Blocks

    def contents(self, block: Node | None, finish: _Lower) -> Body:
        """Lower a block's statements. `finish` lowers the expression that gives its value."""
        if block is None or block.type != "block":
            return finish(block) if block else ()
        body: list[shape.Statement] = []
        listed = [each for each in items(block) if each.node.type not in ("label", "empty_statement")]
        for each in listed:
            node = each.node
            if each is listed[-1] and _gives_value(node):
                lowered = finish(parts(node)[0] if node.type == "expression_statement" else node)
            else:
                lowered = self.statement(node)
            condition = compiled(each.attributes) if each.preamble else None
            body += (shape.If(self.span(node), condition, lowered),) if condition else lowered
        return tuple(body)

    def _giving(self, finish: _Lower) -> _Lower:
        """Return a way to lower an expression that hands the value of each of its branches to `finish`."""

        def lower(node: Node | None) -> Body:
            if node is not None and node.type in ("if_expression", "match_expression"):
                return (self._branches if node.type == "if_expression" else self._arms)(node, lower)
            if node is not None and node.type == "block":
                return nested(self.span(node), self.contents(node, lower))
            return finish(node)

        return lower

    def expr_block(self, node: Node) -> Expr:
        at, result = self.span(node), Name(f"<result {node.start_byte}>")
        keep = self._giving(lambda value: (shape.Assign(at, result, self.expression(value), declares=False),))
        return shape.Block((shape.Assign(at, result, NONE), *keep(node)), result)

    expr_if_expression = expr_match_expression = expr_block
    expr_unsafe_block = expr_const_block = Expressions.inner

    def stmt_block(self, node: Node) -> Body:
        return self._giving(self.statement)(node)

    stmt_if_expression = stmt_match_expression = stmt_block
    stmt_unsafe_block = Expressions.stmt_expression_statement

    def stmt_let_declaration(self, node: Node) -> Body:
        at, pattern, value = self.span(node), field(node, "pattern"), self.expression(field(node, "value"))
        if child_text(node, "pattern") == "_":
            return self._discarded(field(node, "value"), (shape.Do(at, value),))
        if pattern and pattern.type == "identifier":
            return (shape.Assign(at, Name(text(pattern)), value),)
        condition, bound = self.matched(at, pattern, _VALUE)
        otherwise = field(node, "alternative")
        guard = (shape.If(at, condition, (), self.statement(otherwise)),) if otherwise else ()
        return (shape.Assign(at, _VALUE, value), *guard, *bound)

    def stmt_expression_statement(self, node: Node) -> Body:
        body = super().stmt_expression_statement(node)
        return self._discarded(parts(node)[0], body) if text(node).endswith(";") else body

    def _discarded(self, value: Node | None, body: Body) -> Body:
        """A helper's `?` is lowered as a check. It is none where the caller drops the error that it hands up."""
        if child_text(field(value, "function"), "field") == "ok":
            value = field(field(value, "function"), "value")
        name = child_text(value, "function")
        if value is None or not name.isidentifier() or name not in _fallible_helpers(self.root, self.is_test_file):
            return body
        return (shape.If(self.span(value), op("hands up no error"), body),)

    # Patterns

    def matched(self, at: shape.Span, pattern: Node | None, value: Expr) -> tuple[Expr, Body]:
        """Return the condition on which a pattern matches, and the names that it then binds."""
        bound: _Bound = []
        condition = self._test(pattern, value, bound) if pattern else TRUE
        return condition, tuple(shape.Assign(at, Name(name), part) for name, part in bound)

    def _test(self, node: Node, value: Expr, bound: _Bound) -> Expr:
        inner = [each for each in parts(node) if each.type != "mutable_specifier"]
        match node.type:
            case "_" | "remaining_field_pattern":
                return TRUE
            case "identifier" | "self" if not text(node)[0].isupper():  # A capital means a constant or a case.
                bound.append((text(node), value))
                return TRUE
            case "ref_pattern" | "mut_pattern" | "reference_pattern" | "captured_pattern":
                return every([self._test(each, value, bound) for each in inner])
            case "or_pattern":
                return op("or", *(self._test(each, value, bound) for each in node.children if each.type != "|"))
            case "tuple_pattern" | "slice_pattern" | "tuple_struct_pattern":
                return self._test_items(node, value, bound)
            case "struct_pattern":
                fields = [each for each in inner if each.type == "field_pattern"]
                tests = [self._test_field(each, Attr(value, child_text(each, "name")), bound) for each in fields]
                kind = child_text(node, "type")
                if "::" in kind or self.is_case(kind):  # The case of an enum. A struct always matches its own name.
                    tests.insert(0, equal(Attr(value, "<type>"), self.expression(inner[0])))
                return every(tests)
            case "range_pattern":
                low, high, sign = field(node, "left"), field(node, "right"), "<" if child_of(node, "..") else "<="
                above = op("<=", self.expression(low), value) if low else TRUE
                return op("and", above, op(sign, value, self.expression(high)) if high else TRUE)
        return negation(succeeded(value)) if text(node) == "None" else equal(value, self.expression(node))

    def _test_field(self, node: Node, value: Expr, bound: _Bound) -> Expr:
        if pattern := field(node, "pattern"):
            return self._test(pattern, value, bound)
        bound.append((child_text(node, "name"), value))
        return TRUE

    def _test_items(self, node: Node, value: Expr, bound: _Bound) -> Expr:
        kind = field(node, "type")
        inner = [each for each in _patterns(node) if each != kind]
        # What comes after `..` is counted from the end.
        rest = next((n for n, each in enumerate(inner) if text(each).endswith("..")), None)
        positions = [n if rest is None or n < rest else n - len(inner) for n in range(len(inner))]
        shaped: Expr = TRUE
        is_case = kind is not None and (text(kind) in TAGS or "::" in text(kind) or self.is_case(text(kind)))
        if kind and is_case:
            shaped = equal(succeeded(value), TAGS.get(text(kind)) or self.expression(kind))
        elif node.type == "slice_pattern":
            shaped = op("==" if rest is None else ">=", op("len", value), Const(len(inner) - (rest is not None)))
        part = payload if is_case else item
        tests = [self._test(each, part(value, n), bound) for each, n in zip(inner, positions, strict=True)]
        return every([shaped, *tests])

    # Branches

    def _condition(self, node: Node | None) -> tuple[Body, Expr]:
        """Return what a condition binds, and what it tests."""
        if node is None or node.type not in ("let_condition", "let_chain"):
            return (), self.expression(node) if node else TRUE
        if node.type == "let_chain":
            links = [self._condition(each) for each in parts(node)]
            return sum((bound for bound, _ in links), ()), every(test for _, test in links)
        at, value = self.span(node), Name(f"<value {node.start_byte}>")
        test, bound = self.matched(at, field(node, "pattern"), value)
        return (shape.Assign(at, value, self.expression(field(node, "value"))), *bound), test

    def _branches(self, node: Node, lower: _Lower) -> Body:
        at, (bound, test) = self.span(node), self._condition(field(node, "condition"))
        then, other = field(node, "consequence"), next(iter(parts(field(node, "alternative"))), None)
        otherwise = lower(other) if other else ()
        return nested(at, (*bound, *_choice(at, test, lower(then), otherwise, (_panics(then), _panics(other)))))

    def _arms(self, node: Node, lower: _Lower) -> Body:
        at, value = self.span(node), Name(f"<value {node.start_byte}>")
        chain: Body = ()
        rest_panics = True
        arms = [each for each in parts(field(node, "body")) if each.type == "match_arm"]
        for position, arm in enumerate(reversed(arms)):
            test, bound = self.arm(field(arm, "pattern"), value)
            taken = nested(at, bound + lower(field(arm, "value")))
            panics = _panics(field(arm, "value"))
            # A match is exhaustive, so the last arm needs no test.
            chain = _choice(self.span(arm), test, taken, chain, (panics, rest_panics)) if position else taken
            rest_panics &= panics
        return (shape.Assign(at, value, self.expression(field(node, "value"))), *chain)

    def arm(self, pattern: Node | None, value: Expr) -> tuple[Expr, Body]:
        if pattern is None or not pattern.children:
            return TRUE, ()
        test, bound = self.matched(self.span(pattern), pattern.children[0], value)
        guard = field(pattern, "condition")
        return op("and", test, shape.Block(bound, self.expression(guard))) if guard else test, bound

    # Loops and jumps

    def stmt_for_expression(self, node: Node) -> Body:
        at, source = self.span(node), field(node, "value")
        # How the items are borrowed makes no difference to which they are.
        while child_text(field(source, "function"), "field") in ("iter", "into_iter", "iter_mut", "copied", "cloned"):
            source = field(field(source, "function"), "value")
        _, bound = self.matched(at, field(node, "pattern"), _VALUE)
        body = nested(at, bound + self.contents(field(node, "body"), self.statement))
        return (shape.For(at, _VALUE, self.expression(source), body),)

    def stmt_while_expression(self, node: Node) -> Body:
        at, (bound, test) = self.span(node), self._condition(field(node, "condition"))
        loop = shape.For(at, Name("<turn>"), op("while", test), self.statement(field(node, "body")))
        return nested(at, (*bound, loop))

    def stmt_break_expression(self, node: Node) -> Body:
        return self.jump(node, is_labelled=child_of(node, "label") is not None)

    stmt_return_expression = Expressions.stmt_return_statement
    stmt_loop_expression, stmt_continue_expression = stmt_while_expression, stmt_break_expression
    expr_for_expression = expr_while_expression = expr_loop_expression = Expressions.as_block
    expr_return_expression = expr_break_expression = expr_continue_expression = Expressions.as_block

    # Functions

    def function(self, node: Node) -> shape.Function:
        patterns = parameter_patterns(node)
        # A parameter that is a pattern gets a name that no source can spell, and is taken apart in the body.
        names = [Name(text(p) if p.type in ("identifier", "self") else f"<{n}>") for n, p in enumerate(patterns)]

        def body() -> Body:
            pairs = (pair for pair in zip(patterns, names, strict=True) if pair[1].name.startswith("<"))
            bound = sum((self.matched(self.span(pattern), pattern, name)[1] for pattern, name in pairs), ())
            give = self._giving(lambda value: (shape.Return(self.span(value or node), self.expression(value)),))
            has_result = node.type == "closure_expression" or field(node, "return_type") is not None
            return bound + self.contents(field(node, "body"), give if has_result else self.statement)

        is_async = "async" in (text(child_of(node, "function_modifiers", "async") or node.children[0]))
        declared = tuple(map(shape.Parameter, names))
        return shape.Function(declared, cache(body), is_async, "instance" if Name("self") in names else "none")

    expr_closure_expression = function


@lru_cache(maxsize=8)
def _fallible_helpers(root: Node, is_test_file: bool) -> frozenset[str]:
    """Name the closures and the tests' functions that use `?`, which may be among the tokens of a macro."""
    names = set()
    for node in descendants(root, "function_item", "closure_expression"):
        is_test_code = is_test_file or enclosing(node, "mod_item", "function_item")
        if is_test_code and re.search(r"[\w)\]]\?[\s;.,)]", child_text(node, "body")):
            names.add(child_text(node, "name") or child_text(node.parent, "pattern"))
    return frozenset(names - {""})


def _panics(branch: Node | None) -> bool:
    while branch and branch.type in ("block", "expression_statement") and len(parts(branch)) == 1:
        branch = parts(branch)[0]
    return child_text(branch, "macro") in ("panic", "unreachable", "todo", "unimplemented")


def _choice(at: shape.Span, test: Expr, then: Body, otherwise: Body, panics: tuple[bool, bool]) -> Body:
    """Where one way only panics, the condition is a check, and the other way is not conditional."""
    if panics[1]:
        return (shape.If(at, test, (), otherwise), *then)
    return (shape.If(at, test, then), *otherwise) if panics[0] else (shape.If(at, test, then, otherwise),)


def parameter_patterns(function: Node) -> Sequence[Node]:
    declared = (each for each in _patterns(field(function, "parameters")) if not each.type.endswith("attribute_item"))
    return [
        field(each, "pattern") or child_of(each, "self") or each if each.type.endswith("parameter") else each
        for each in declared
    ]


def _patterns(node: Node | None) -> list[Node]:
    """The grammar leaves `_` unnamed, but it takes up a position."""
    return [each for each in tokens(node) if each.is_named or each.type == "_"]


def _gives_value(last: Node) -> bool:
    is_declaration = last.type.endswith(("_item", "_declaration", "_definition"))
    return not is_declaration and not (last.children and last.children[-1].type == ";")
