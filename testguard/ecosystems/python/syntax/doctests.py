"""The examples in docstrings, as tests."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from functools import cache, partial

from tree_sitter import Node

from testguard.adapters.parsing import parse
from testguard.ecosystems.python.nodes import field, operands, undecorated
from testguard.ecosystems.python.syntax.literals import value_of
from testguard.ecosystems.python.syntax.lowering import Lowering
from testguard.ecosystems.python.syntax.outline import Outline
from testguard.model.regex import Regex
from testguard.model.succession import DOCTEST
from testguard.source import shape
from testguard.source.nodes import text
from testguard.source.shape import Const, Name, Op

_SESSION = Regex(rb"^[ \t]*(?:[ru]?(?:\"\"\"|'''))?>>>.*(?:\n[ \t]*\S.*)*", re.MULTILINE)
_EXAMPLE = Regex(r"^(?P<source> *>>>.*(?:\n *\.\.\..*)*)(?P<want>(?:\n(?! *>>>) *\S.*)*)", re.MULTILINE)


def sessions(source: bytes) -> Sequence[bytes]:
    """Cut out the examples. Code that directly follows a docstring is left off."""
    if b">>>" not in source:
        return ()
    return [re.split(rb"(?<=\n)[ \t]*(?:\"\"\"|''')\s*\n", session)[0] for session in _SESSION.findall(source)]


def tests(outline: Outline) -> Iterator[shape.Test]:
    if b">>>" not in outline.source:
        return
    for item, node in _docstrings(outline.root).items():
        if (at := outline.lowering.span(node)).text.count(">>>"):
            program = cache(partial(_program, outline.lowering, at))
            yield shape.Test((DOCTEST, item), at, node.end_point.row + 1, program)


def splice(path: str, base: bytes, head: bytes) -> bytes:
    old, new = _docstrings(parse(path, base)), _docstrings(parse(path, head))
    # From the end, so that the offsets of the earlier ones stay true.
    for item, node in sorted(new.items(), key=lambda pair: -pair[1].start_byte):
        if item in old and b">>>" in (examples := old[item].text or b""):
            head = head[: node.start_byte] + examples + head[node.end_byte :]
    return head


def _docstrings(block: Node, item: str = "") -> dict[str, Node]:
    """Index them by dotted name. doctest looks inside classes, but not inside functions."""
    statements = operands(block)
    first = operands(statements[0]) if statements and statements[0].type == "expression_statement" else []
    found = {item: first[0]} if first and first[0].type == "string" else {}
    is_function = block.parent is not None and block.parent.type == "function_definition"
    for node in () if is_function else map(undecorated, statements):
        if node.type in ("function_definition", "class_definition"):
            found |= _docstrings(field(node, "body"), f"{item}.{text(field(node, 'name'))}".lstrip("."))
    return found


def _program(file: Lowering, docstring: shape.Span) -> shape.Body:
    content = str(value_of(docstring.text)).expandtabs()
    body: list[shape.Statement] = [shape.Assign(docstring, Name("print"), shape.External("doctest.print"))]
    line, position = docstring.line, 0
    for example in _EXAMPLE.finditer(content):
        line, position = line + content.count("\n", position, example.start()), example.start()
        if not re.search(r"#\s*doctest:.*\+SKIP", example["source"]):
            at = shape.Span(file.path, line, textwrap.dedent(example[0]))
            code = "\n".join(each.lstrip()[4:] for each in example["source"].split("\n"))
            body += _example(_Example(file, at), code, textwrap.dedent(example["want"]).strip("\n"))
    return (shape.Subject(docstring, tuple(body)),)


class _Example(Lowering):
    """Shows every part of an example as the whole of it."""

    def __init__(self, file: Lowering, at: shape.Span) -> None:
        super().__init__(file.path, file.modules)
        self.at = at

    def span(self, node: Node) -> shape.Span:
        return self.at


def _example(lowering: _Example, code: str, want: str) -> shape.Body:
    root, at = parse("example.py", f"{code}\n".encode()), lowering.at
    body = (shape.Do(at, Op("unparsed", (Const(code),))),) if root.has_error else lowering.block(root)
    if not want:
        return body
    if want.startswith("Traceback"):  # doctest ignores the stack, and compares the error's type and message.
        error = Name("<error>")
        message = Const("\n".join(line for line in want.split("\n")[1:] if line[:1].isalpha()))
        return shape.Raises(at, body, None, error), shape.Check(at, Op("prints", (error, message)))
    shown = body[0].value if len(body) == 1 and isinstance(body[0], shape.Do) else shape.Function((), lambda: body)
    return (shape.Check(at, Op("prints", (shown, Const(want)))),)
