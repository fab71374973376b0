"""Lowers Python's statements, other than definitions and imports."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator

from tree_sitter import Node

from testguard.ecosystems.python.nodes import field, operands
from testguard.ecosystems.python.syntax.expressions import MODELS, Expressions
from testguard.ecosystems.python.syntax.idioms import (
    around_warnings,
    may_not_run,
    returning,
    with_comprehensions,
    with_uncaught_failure,
)
from testguard.source import shape
from testguard.source.nodes import text
from testguard.source.shape import Body, Call, Const, Expr, Name, Op, Statement
from testguard.source.walk import dotted

_NEVER_UNDER_TEST = ("TYPE_CHECKING", "__name__=='__main__'")


def is_never_true(condition: Node) -> bool:
    return "".join(text(condition).replace('"', "'").split()).rpartition(".")[2] in _NEVER_UNDER_TEST


class Statements(Expressions, ABC):
    def __init__(self, path: str) -> None:
        super().__init__(path)
        self.outer_names: set[str] = set()
        """Those that the function being lowered declares `global` or `nonlocal`."""
        self.function_text = ""  # Empty outside a function.

    @abstractmethod
    def declaration(self, node: Node) -> Iterator[Statement]: ...

    def block(self, node: Node | None) -> Body:
        body: list[Statement] = []
        outer, self.hoisted = self.hoisted, []
        for child in operands(node) if node else ():
            method = _STATEMENTS.get(child.type)
            lowered = list(method(self, child) if method else self.declaration(child))
            body += [shape.Assign(self.span(child), Name(name), Const(None)) for name in self.hoisted] + lowered
            self.hoisted.clear()
        self.hoisted = outer
        return with_comprehensions(body)

    def _outcome(self, node: Node, *, is_dropped: bool) -> Expr:
        value = self.expression(node)
        is_lazy = may_not_run(value, node.type, is_dropped=is_dropped)
        return Op("iterator", (returning(self.span(node), (), value),)) if is_lazy else value

    def _expression_statement(self, node: Node) -> Iterator[Statement]:
        for inner in operands(node):
            if inner.type in ("assignment", "augmented_assignment"):
                yield from self._assignment(inner)
            elif re.fullmatch(r"\d+ *//? *0", text(inner)):  # `1 / 0` is a way to write `raise`.
                yield shape.Check(self.span(node), Op("throw", (Call(Name("ZeroDivisionError")),)))
            elif inner.type not in ("string", "ellipsis"):
                value = self._outcome(inner, is_dropped=True)
                is_skip = self.path == MODELS and value == Call(Name("__skip__"))
                yield shape.Skip(self.span(node)) if is_skip else shape.Do(self.span(node), value)

    def _assignment(self, node: Node) -> Iterator[Statement]:
        at, targets, source = self.span(node), [], node
        while source.type in ("assignment", "augmented_assignment"):
            targets.append(self.target(source))
            if (right := source.child_by_field_name("right")) is None:
                yield shape.Assign(at, targets[0], Op("undefined"))
                return
            source = right
        value = self._outcome(source, is_dropped=False)
        if node.type == "augmented_assignment":
            value = Op(text(field(node, "operator"))[:-1], (targets[0], value))
        elif len(targets) == 1 and isinstance(value, Call) and self._is_unused(targets[0]):
            yield shape.Do(at, value)
            return
        if len(targets) > 1:
            yield shape.Assign(at, Name("<value>"), value)
            value = Name("<value>")
        for target in targets:
            yield shape.Assign(at, target, value, not (isinstance(target, Name) and target.name in self.outer_names))

    def _is_unused(self, target: Expr) -> bool:
        """`_ = cart.reset()` is there for its effect."""
        if not isinstance(target, Name) or target.name in self.outer_names or not self.function_text:
            return False
        return target.name == "_" or len(re.findall(rf"\b{re.escape(target.name)}\b", self.function_text)) == 1

    def _assert(self, node: Node) -> Iterator[Statement]:
        """`assert all(c for x in xs)` is a loop of checks, so that a test may be rewritten from one to the other."""
        at, condition = self.span(node), operands(node)[0]
        inner = None
        if condition.type == "call" and text(field(condition, "function")) == "all":
            inner = field(condition, "arguments")
            if inner.type == "argument_list":
                inner = next(iter(operands(inner)), None)
        if inner is None or inner.type not in ("generator_expression", "list_comprehension"):
            yield shape.Check(at, self.expression(condition))
            return
        element, *clauses = operands(inner)
        loop: Statement = shape.Check(at, self.expression(element))
        for clause in reversed(clauses):
            if clause.type == "if_clause":
                loop = shape.If(at, self.expression(operands(clause)[0]), (loop,))
            else:
                loop = shape.For(at, self.target(clause), self.expression(field(clause, "right")), (loop,))
        yield shape.Do(at, shape.Block((loop,)))

    def _raise(self, node: Node) -> Iterator[Statement]:
        error = tuple(map(self.expression, operands(node)[:1]))
        kind = dotted(error[0].callee if isinstance(error[0], Call) else error[0]) if error else ""
        if kind[:1].isupper() and isinstance(error[0], Name):
            error = (Call(error[0]),)  # `raise E` is `raise E()`.
        if kind.endswith(("SkipTest", "skip.Exception", "xfail.Exception", "Skipped")):
            yield shape.Skip(self.span(node))
        else:
            yield shape.Check(self.span(node), Const(False) if kind == "AssertionError" else Op("throw", error))

    def _return(self, node: Node) -> Iterator[Statement]:
        yield shape.Return(self.span(node), next(map(self.expression, operands(node)), None))

    def _jump(self, node: Node) -> Iterator[Statement]:
        yield shape.Jump(self.span(node), "break" if node.type == "break_statement" else "continue")

    def _delete(self, node: Node) -> Iterator[Statement]:
        for target in map(self.expression, operands(node)):
            for inner in target.args if isinstance(target, Op) and target.name == "tuple" else (target,):
                yield shape.Assign(self.span(node), inner, Op("deleted"))

    def _outer(self, node: Node) -> Iterator[Statement]:
        self.outer_names.update(map(text, operands(node)))
        yield from ()

    def _if(self, node: Node) -> Iterator[Statement]:
        rest: Body = ()
        for clause in reversed([node, *node.children_by_field_name("alternative")]):
            if clause.type == "else_clause":
                rest = self.block(field(clause, "body"))
            elif not is_never_true(condition := field(clause, "condition")):
                then = self.block(field(clause, "consequence"))
                rest = (shape.If(self.span(clause), self.expression(condition), then, rest),)
        yield from rest

    def _match(self, node: Node) -> Iterator[Statement]:
        subject = self.expression(field(node, "subject"))
        rest: Body = ()
        for case in reversed(operands(field(node, "body"))):
            pattern = "".join(text(part) for part in operands(case) if part.type != "block")
            matches = Op("case", (subject, Const("".join(pattern.replace('"', "'").split()))))
            then = self.block(field(case, "consequence"))
            rest = then if pattern == "_" else (shape.If(self.span(case), matches, then, rest),)
        yield from rest

    def _loop(self, node: Node) -> Iterator[Statement]:
        at, body = self.span(node), self.block(field(node, "body"))
        if node.type == "for_statement":
            target, items = self.target(node), self.expression(field(node, "right"))
        else:
            target, items = Name("<turn>"), Op("while", (self.expression(field(node, "condition")),))
        yield shape.For(at, target, items, body)
        if otherwise := node.child_by_field_name("alternative"):  # It runs unless the body breaks out.
            turn = shape.Function((shape.Parameter(target),), lambda: body)
            completed = Op("no break", (items, turn)) if "break" in at.text else Const(True)
            yield shape.If(self.span(otherwise), completed, self.block(field(otherwise, "body")))

    def _try(self, node: Node) -> Iterator[Statement]:
        statement = shape.Try(self.span(node), self.block(field(node, "body")))
        for clause in operands(node):
            if clause.type in ("except_clause", "except_group_clause"):
                *caught, body = operands(clause)
                error, target = self._aliased(caught[0]) if caught else (None, None)
                if error and len(caught) > 1:
                    error = Op("tuple", tuple(map(self.expression, caught)))
                statement.handlers += (shape.Handler(error, target, self.block(body)),)
            elif clause.type == "else_clause":
                statement.otherwise = self.block(field(clause, "body"))
            elif clause.type == "finally_clause":
                statement.finally_ = self.block(operands(clause)[-1])
        yield with_uncaught_failure(statement)

    def _aliased(self, node: Node) -> tuple[Expr, Expr | None]:
        """Split `value as target`."""
        while node.type in ("parenthesized_expression", "tuple") and [n.type for n in operands(node)] == ["as_pattern"]:
            node = operands(node)[0]
        if node.type != "as_pattern":
            return self.expression(node), None
        return self.expression(operands(node)[0]), self.expression(field(node, "alias"))

    def _with(self, node: Node) -> Iterator[Statement]:
        at, body = self.span(node), self.block(field(node, "body"))
        for item in reversed(operands(operands(node)[0])):
            manager, target = self._aliased(field(item, "value"))
            name = dotted(manager.callee) if isinstance(manager, Call) and self.path == MODELS else ""
            if isinstance(manager, Call) and name in ("__raises__", "__warns__"):
                body = (shape.Raises(at, body, manager.args[0], target, "warns" if name == "__warns__" else "raises"),)
            else:
                body = (shape.With(at, manager, target, around_warnings(manager, body)),)
        yield from body


_STATEMENTS: dict[str, Callable[[Statements, Node], Iterator[Statement]]] = {
    "expression_statement": Statements._expression_statement,
    "assert_statement": Statements._assert,
    "raise_statement": Statements._raise,
    "return_statement": Statements._return,
    "break_statement": Statements._jump,
    "continue_statement": Statements._jump,
    "delete_statement": Statements._delete,
    "global_statement": Statements._outer,
    "nonlocal_statement": Statements._outer,
    "if_statement": Statements._if,
    "match_statement": Statements._match,
    "for_statement": Statements._loop,
    "while_statement": Statements._loop,
    "try_statement": Statements._try,
    "with_statement": Statements._with,
}
