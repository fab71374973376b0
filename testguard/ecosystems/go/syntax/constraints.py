"""The condition on which a file is built, from its `//go:build` line and its name."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from testguard.ecosystems.go.syntax.library import GOARCH, GOOS
from testguard.ecosystems.go.syntax.packages import File
from testguard.model.paths import name_of
from testguard.source.braces.notation import FALSE, equal, every, negation, op
from testguard.source.nodes import line_of, text
from testguard.source.shape import Const, Expr, Span

_SYSTEMS = "aix android darwin dragonfly freebsd hurd illumos ios js linux nacl netbsd openbsd plan9 solaris wasip1 windows zos"  # noqa: E501
_ARCHITECTURES = (
    "386 amd64 amd64p32 arm armbe arm64 arm64be loong64 mips mipsle mips64 mips64le mips64p32 mips64p32le "
    "ppc ppc64 ppc64le riscv riscv64 s390 s390x sparc sparc64 wasm"
)


class Constraint(NamedTuple):
    at: Span
    holds: Expr


def constraints_of(file: File) -> list[Constraint]:
    header = takewhile(lambda node: node.type == "comment", file.root.named_children)
    lines = [Span(file.path, line_of(node), text(node)) for node in header]
    found = [Constraint(at, _expression(at.text)) for at in lines if re.match(r"//go:build\b", at.text)]
    found = found or [Constraint(at, _options(at.text)) for at in lines if re.match(r"//\s*\+build\b", at.text)]
    return found + [Constraint(Span(file.path, 1, name_of(file.path)), _tag(tag)) for tag in _suffixes(file.path)]


def _suffixes(path: str) -> list[str]:
    *_, system, last = "", "", *name_of(path).partition(".")[0].removesuffix("_test").split("_")[1:]
    if last in _ARCHITECTURES.split():
        return [system, last] if system in _SYSTEMS.split() else [last]
    return [last] if last in _SYSTEMS.split() else []


def _tag(name: str) -> Expr:
    if name in _SYSTEMS.split():
        return equal(GOOS, Const(name))
    return equal(GOARCH, Const(name)) if name in _ARCHITECTURES.split() else op("build tag", Const(name))


def _options(line: str) -> Expr:
    """Read the older form, in which a space means "or" and a comma "and"."""
    options = (option.split(",") for option in line.partition("build")[2].split())
    return op("or", FALSE, *(every(_term(iter(re.findall(r"!|[^!]+", tag))) for tag in tags) for tags in options))


def _expression(line: str) -> Expr:
    return _alternatives(iter(re.findall(r"[\w.]+|&&|\|\||\S", line.removeprefix("//go:build"))))


def _alternatives(tokens: Iterator[str]) -> Expr:
    """Read up to a closing parenthesis, or to the end."""
    groups = [[_term(tokens)]]
    while (sign := next(tokens, ")")) != ")":
        groups += [[]] if sign == "||" else []
        groups[-1].append(_term(tokens))
    return op("or", FALSE, *map(every, groups))


def _term(tokens: Iterator[str]) -> Expr:
    token = next(tokens, "")
    if token == "!":
        return negation(_term(tokens))
    return _alternatives(tokens) if token == "(" else _tag(token)
