"""The examples in doc comments, which rustdoc runs as tests."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

from tree_sitter import Node

from testguard.ecosystems.rust.syntax.attributes import items
from testguard.ecosystems.rust.syntax.expansion import without_layout
from testguard.ecosystems.rust.syntax.items import Items, implemented
from testguard.ecosystems.rust.syntax.macros import parse_code
from testguard.model.regex import Regex
from testguard.model.succession import DOCTEST
from testguard.source import shape
from testguard.source.braces.notation import call, op
from testguard.source.nodes import child_text, field, text
from testguard.source.shape import Body, Const, External

_FENCE = Regex(r"\s*(`{3,}|~{3,})([^`]*)")
_RUST_FLAG = Regex(
    r"rust|ignore(-[\w-]+)?|no_run|should_panic|compile_fail|test_harness|edition\d+|E\d+|standalone_crate"
)
_HIDDEN = Regex(r"^\s*#(?: |$|(?=#))", re.MULTILINE)


class Documentation(NamedTuple):
    names: tuple[str, ...]
    comments: Sequence[Node]
    before: Node | None
    """The item, for comments that stand before it and not inside it."""


class Example(NamedTuple):
    comment: Node
    row: int
    flags: frozenset[str]
    lines: list[str]

    @property
    def is_ignored(self) -> bool:
        return any(flag.startswith("ignore") for flag in self.flags)


def documentation(container: Node | None, names: tuple[str, ...] = ()) -> Iterator[Documentation]:
    """Yield the doc comments of a module and of every item in it, even where there are none."""
    if container is None:
        return
    yield Documentation(names, [each for each in container.named_children if field(each, "inner")], None)
    for each in items(container):
        own = (*names, implemented(each.node) if each.node.type == "impl_item" else each.name)
        if own[-1] and not each.is_test_only:
            yield Documentation(own, [node for node in each.preamble if field(node, "outer")], each.first)
            body = field(each.node, "body")
            if body and body.type.endswith("_list"):
                yield from documentation(body, own)


def examples(comments: Sequence[Node]) -> Iterator[Example]:
    """Yield the fenced blocks that rustdoc takes for Rust. Any flag that it does not know names another language."""
    fence, current = "", None
    for comment in comments:
        content = child_text(comment, "doc").removesuffix("\n")
        for row, line in enumerate(content.split("\n"), comment.start_point.row):
            line = re.sub(r"^\s*\*(?= |$)", "", line) if comment.type == "block_comment" else line
            found = _FENCE.fullmatch(line)
            if current is None and found:
                fence, current = found[1], Example(comment, row, frozenset(re.findall(r"[\w-]+", found[2])), [])
            elif current and found and found[1].startswith(fence):
                if all(map(_RUST_FLAG.fullmatch, current.flags)) or "rust" in current.flags:
                    yield current
                current = None
            elif current:
                current.lines.append(line.removeprefix(" "))


def has_running_example(root: Node) -> bool:
    found = (example for documented in documentation(root) for example in examples(documented.comments))
    return not all(example.is_ignored for example in found)


def tests(lowering: Items) -> Iterator[shape.Test]:
    if not re.search(r"```|~~~", text(lowering.root)):
        return
    module = lowering.crates.module_path(lowering.path)
    for documented in documentation(lowering.root):
        for example in examples(documented.comments):
            at = shape.Span(lowering.path, example.row + 1, "\n".join(example.lines))
            names, end = (DOCTEST, "::".join((*module, *documented.names))), at.line + len(example.lines) + 1
            program = cache(partial(_program, lowering, example, at))
            yield shape.Test(names, at, end, program, tuple(sorted(example.flags)))


def _program(outer: Items, example: Example, at: shape.Span) -> Body:
    code = _HIDDEN.sub("", at.text)  # A line after `#` is hidden from readers, and runs all the same.
    if example.is_ignored:
        return (shape.Skip(at),)
    root = parse_code(f"fn main() {{\n{code}\n}}")
    if "compile_fail" in example.flags or root.has_error:
        verdict = call(External("rustc.rejects"), Const(without_layout(code)))
        return (shape.Subject(at, (shape.Check(at, verdict),)),)
    lowering = type(outer)(outer.path, root, outer.crates)
    lowering.first_row = example.row
    body = lowering.contents(field(root.children[0], "body"), lowering.statement)
    if any(isinstance(each, shape.Define) and each.name == "main" for each in body):
        body += (shape.Do(at, op("await", call(shape.Name("main")))),)
    if "should_panic" in example.flags:
        body = (shape.Raises(at, body),)
    # An example is a test even if it only declares things, or is never run: it has to compile.
    compiles = shape.Check(at, call(External("rustc.accepts")))
    return (shape.Subject(at, (compiles,) if "no_run" in example.flags else (compiles, *body)),)
