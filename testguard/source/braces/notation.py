"""A short way to write shapes, above all the models of library functions."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import Literal

from testguard.source import shape
from testguard.source.shape import Body, Const, Expr, Name, Op

NOWHERE = shape.Span("", 0, "")
TRUE, FALSE, NONE, ZERO = Const(True), Const(False), Const(None), Const(0)

ERROR = Name("<error>")
"""What a `Raises` caught."""

Formula = Callable[..., Expr]
"""Builds an expression from those of its operands."""
Recipe = Callable[..., Expr | Body]
"""Builds the result or the body of a function from its parameters, which are named and defaulted as its own."""


def op(name: str, *args: Expr) -> Op:
    return Op(name, args)


def call(callee: Expr, *args: Expr) -> shape.Call:
    return shape.Call(callee, args)


def negation(condition: Expr) -> Op:
    return op("not", condition)


def equal(left: Expr, right: Expr) -> Op:
    return op("==", left, right)


def unequal(left: Expr, right: Expr) -> Op:
    return op("!=", left, right)


def same(value: Expr) -> Expr:
    return value


def contains(whole: Expr, part: Expr) -> Op:
    return op("in", part, whole)


def is_empty(whole: Expr) -> Op:
    return equal(op("len", whole), ZERO)


def every(conditions: Iterable[Expr]) -> Expr:
    return op("and", TRUE, *conditions)


def item(container: Expr, position: int) -> Op:
    return op("index", container, Const(position))


def record(fields: Mapping[str, Expr]) -> Op:
    return op("record", *(part for name, value in fields.items() for part in (Const(name), value)))


def check(condition: Expr) -> Body:
    return (shape.Check(NOWHERE, condition),)


def do(value: Expr) -> Body:
    return (shape.Do(NOWHERE, value),)


def returns(value: Expr) -> Body:
    return (shape.Return(NOWHERE, value),)


def skip_if(at: shape.Span, condition: Expr) -> Body:
    return (shape.If(at, condition, (shape.Skip(at),)),)


def nested(at: shape.Span, body: Body) -> Body:
    """Run statements in a scope of their own."""
    return (shape.Do(at, shape.Block(body)),)


def function(
    recipe: Recipe, *, deferred: bool = False, receiver: Literal["none", "instance", "property"] = "none"
) -> shape.Function:
    """Make a function. Its parameters get names that no source can spell, so they hide none of the source's."""
    parameters, positional, keywords = [], [], {}
    for name, declared in inspect.signature(recipe).parameters.items():
        default = None if declared.default is declared.empty else declared.default
        if declared.kind is declared.KEYWORD_ONLY:
            keywords[name] = Name(name)
            parameters.append(shape.Parameter(Name(name), default, "keyword"))
        else:
            positional.append(Name(f"<{name}>"))
            is_rest = declared.kind is declared.VAR_POSITIONAL
            parameters.append(shape.Parameter(positional[-1], default, "rest" if is_rest else "plain"))

    def body() -> Body:
        built = recipe(*positional, **keywords)
        return built if isinstance(built, tuple) else returns(built)

    return shape.Function(tuple(parameters), cache(body), deferred, receiver)


def method(recipe: Recipe, *, deferred: bool = False) -> shape.Function:
    return function(recipe, deferred=deferred, receiver="instance")


def assertion(formula: Formula, finish: Callable[..., Body] = check, *, deferred: bool = False) -> shape.Function:
    """Make a function that checks a formula of its first arguments, and ignores the others: they are the message."""
    plain = function(formula)
    operands = [parameter.target for parameter in plain.parameters]
    has_rest = any(parameter.kind == "rest" for parameter in plain.parameters)
    message = () if has_rest else (shape.Parameter(Name("<message>"), kind="rest"),)
    return shape.Function(plain.parameters + message, cache(lambda: finish(formula(*operands))), deferred)


def each(items: Expr, action: Expr) -> Body:
    return (shape.For(NOWHERE, Name("<item>"), items, do(call(action, Name("<item>")))),)
