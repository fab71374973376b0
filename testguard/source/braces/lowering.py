"""Turns nodes into shapes, by a method for each type of node: `expr_TYPE` or `stmt_TYPE`."""

from collections.abc import Iterable, Sequence

from tree_sitter import Node

from testguard.source import shape
from testguard.source.braces.notation import FALSE, NONE, TRUE, equal, op
from testguard.source.nodes import child_of, field, parts, text, tokens
from testguard.source.shape import Body, Const, Expr, Name, Op

_PUNCTUATION = frozenset("(){}[],;")


class Lowering:
    def __init__(self, path: str) -> None:
        self.path = path

    def line(self, row: int) -> int:
        return row + 1

    def span(self, node: Node) -> shape.Span:
        return shape.Span(self.path, self.line(node.start_point.row), text(node))

    def expression(self, node: Node | None) -> Expr:
        if node is None:
            return NONE
        lowered: Expr = getattr(self, f"expr_{node.type}", self.unknown)(node)
        return lowered

    def expressions(self, nodes: Iterable[Node]) -> tuple[Expr, ...]:
        return tuple(map(self.expression, nodes))

    def statement(self, node: Node | None) -> Body:
        if node is None:
            return ()
        lowered: Body = getattr(self, f"stmt_{node.type}", self.evaluated)(node)
        return lowered

    def statements(self, nodes: Iterable[Node]) -> Body:
        return tuple(lowered for node in nodes for lowered in self.statement(node))

    def evaluated(self, node: Node) -> Body:
        return (shape.Do(self.span(node), self.expression(node)),)

    def unknown(self, node: Node) -> Expr:
        """Keep all of a syntax that has no method, so that an edit to it is not proved harmless."""
        if not node.child_count:
            return Const(text(node))
        return Op(node.type, self.expressions(child for child in tokens(node) if child.type not in _PUNCTUATION))

    def inner(self, node: Node) -> Expr:
        """Lower a node that only wraps its first part."""
        return self.expression(next(iter(parts(node)), None))

    def nothing(self, _: Node) -> Body:
        return ()

    def jump(self, node: Node, *, is_labelled: bool) -> Body:
        """Lower `break` or `continue`. A label may name any enclosing loop, so it is taken to leave them all."""
        at = self.span(node)
        if is_labelled:
            return (shape.Return(at),)
        return (shape.Jump(at, "break" if node.type.startswith("break") else "continue"),)

    def stmt_expression_statement(self, node: Node) -> Body:
        return self.statements(parts(node))

    def stmt_return_statement(self, node: Node) -> Body:
        return (shape.Return(self.span(node), self.inner(node)),)

    expr_parenthesized_expression = inner
    stmt_empty_statement = nothing

    def expr_identifier(self, node: Node) -> Expr:
        return Name(text(node))

    def expr_true(self, _: Node) -> Expr:
        return TRUE

    def expr_false(self, _: Node) -> Expr:
        return FALSE


class CLike(Lowering):
    """The statements that JavaScript and Java spell alike."""

    def branch(self, node: Node | None) -> Body:
        """Lower the body of a statement or a function, with or without braces."""
        return self.statements(parts(node)) if node and node.type.endswith(("block", "body")) else self.statement(node)

    def stmt_if_statement(self, node: Node) -> Body:
        condition, otherwise = self.expression(field(node, "condition")), field(node, "alternative")
        if otherwise and otherwise.type == "else_clause":
            otherwise = next(iter(parts(otherwise)), None)
        return (shape.If(self.span(node), condition, self.branch(field(node, "consequence")), self.branch(otherwise)),)

    def stmt_while_statement(self, node: Node) -> Body:
        turns = op("while", self.expression(field(node, "condition")))
        return (shape.For(self.span(node), Name("<turn>"), turns, self.branch(field(node, "body"))),)

    def stmt_do_statement(self, node: Node) -> Body:
        once = shape.For(self.span(node), Name("<turn>"), op("tuple", NONE), self.branch(field(node, "body")))
        return (once, *self.stmt_while_statement(node))

    def stmt_throw_statement(self, node: Node) -> Body:
        return (shape.Check(self.span(node), op("throw", self.inner(node))),)

    def stmt_break_statement(self, node: Node) -> Body:
        return self.jump(node, is_labelled=bool(parts(node)))

    stmt_continue_statement = stmt_break_statement

    def stmt_labeled_statement(self, node: Node) -> Body:
        return self.statements(parts(node)[1:])

    def expr_ternary_expression(self, node: Node) -> Expr:
        return Op("if", self.expressions(parts(node)))

    def stmt_update_expression(self, node: Node) -> Body:
        target, sign = self.inner(node), "+" if child_of(node, "++") else "-"
        return (shape.Assign(self.span(node), target, op(sign, target, Const(1)), declares=False),)

    def expr_update_expression(self, node: Node) -> Expr:
        before = (shape.Assign(self.span(node), Name("<before>"), self.inner(node)),)
        is_prefix = node.children[0].type in ("++", "--")
        return shape.Block(
            before + self.stmt_update_expression(node), self.inner(node) if is_prefix else Name("<before>")
        )

    def counted_loop(self, at: shape.Span, start: Body, condition: Expr, step: Body, body: Body, table: bool) -> Body:
        """Lower `for (start; condition; step)`, to a range where it plainly is one."""
        match start, condition, step:
            case (
                (shape.Assign(_, Name(name), first),),
                Op("<" | "<=" as test, (Name(tested), last)),
                (shape.Assign(_, Name(stepped), Op("+", (Name(added), stride))),),
            ) if name == tested == stepped == added and not _assigns(body, name):
                stop = last if test == "<" else op("+", last, Const(1))
                bounds = (first, stop) if stride == Const(1) else (first, stop, stride)
                return (shape.For(at, Name(name), Op("range", bounds), body, table),)
        return (*start, shape.For(at, Name("<turn>"), op("while", shape.Block(step, condition)), body, table))

    def switch(self, node: Node, subject: Expr, cases: Sequence[tuple[Sequence[Expr], Body]]) -> Body:
        """Lower cases that fall through until a `break`. One without values is the default."""
        at, value = self.span(node), Name("<switched>")
        entered = [sum((body for _, body in cases[position:]), ()) for position in range(len(cases))]
        chain = next((body for (values, _), body in zip(cases, entered, strict=True) if not values), ())
        for (values, _), body in reversed(list(zip(cases, entered, strict=True))):
            if values:
                chain = (shape.If(at, op("or", *(equal(value, each) for each in values)), body, chain),)
        return (shape.For(at, value, op("tuple", subject), chain),)


def _assigns(body: Body, name: str) -> bool:
    for statement in body:
        if isinstance(statement, shape.Assign) and statement.target == Name(name):
            return True
        if isinstance(statement, shape.If) and _assigns(statement.then + statement.otherwise, name):
            return True
    return False
