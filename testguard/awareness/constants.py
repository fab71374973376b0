"""The value of an expression that is built from literals alone, so that `"py" + "test"` hides nothing."""

import base64
import re
from contextlib import suppress

from tree_sitter import Node

from testguard.adapters.product_file import Folding, ProductFile, Step, arguments_of, callee_of
from testguard.awareness.pool import all_signs
from testguard.model.regex import Regex
from testguard.source.nodes import child_text, descendants, text

_ESCAPE = Regex(r"\\(?:x([0-9a-fA-F]{2})|u\{?([0-9a-fA-F]{2,4})\}?|(.))")
_MAX_DEPTH = 30
_LONGEST = 10_000


def unescaped(literal: str) -> str:
    def character(found: re.Match[str]) -> str:
        code = found[1] or found[2]
        return chr(int(code, 16)) if code else {"n": "\n", "t": "\t"}.get(found[3], found[3])

    return _ESCAPE.sub(character, literal)


def number_of(spelling: str) -> float | None:
    found = re.match(r"\d[\d_]*(\.\d+)?([eE]-?\d+)?", spelling)
    return float(found[0].replace("_", "")) if found else None


def filled(operands: list[str]) -> str:
    values = iter(operands[1:])
    return re.sub(r"\{\d?\}|%s", lambda _: next(values, ""), operands[0])


def separated(operands: list[str]) -> str:
    return operands[0].join(operands[1:])


def backwards(operands: list[str]) -> str:
    return operands[0][::-1]


def from_base64(operands: list[str]) -> str:
    return base64.b64decode(operands[0]).decode()


def from_codes(operands: list[str]) -> str:
    """The one step whose operands are numbers: all those in the call, as they are written."""
    return "".join(chr(int(code, 0)) for code in operands)


# Languages differ only in how they spell these. The receiver is the first operand.
_METHODS: dict[str, Step] = {
    "upper|toUpperCase|to_(ascii_)?uppercase": lambda operands: operands[0].upper(),
    "lower|casefold|toLowerCase|to_(ascii_)?lowercase": lambda operands: operands[0].lower(),
    "replace|replaceAll": lambda operands: operands[0].replace(operands[1], operands[2]),
    "concat": "".join,
    "format|formatted": filled,
    "reverse|rev": backwards,
    "strip|trim|decode|encode|toString|to_string|to_owned|as_str|into|chars|split|collect.*": lambda each: each[0],
}


class Constants:
    def __init__(self, file: ProductFile) -> None:
        self.file = file
        self._functions = {name: step for signs in all_signs() for name, step in signs.string_functions.items()}
        self._known: dict[Node, str | None] = {}

    def string(self, node: Node | None, depth: int = 0) -> str | None:
        if node is None or depth > _MAX_DEPTH:
            return None
        if node not in self._known:
            self._known[node] = None  # A value that refers to itself is no constant.
            with suppress(ValueError, IndexError, OverflowError):  # Wrong operands, or not a valid encoding.
                value = self._fold(node, depth + 1)
                self._known[node] = value if value is None or len(value) < _LONGEST else None
        return self._known[node]

    def _fold(self, node: Node, depth: int) -> str | None:
        if node.type == "identifier":
            return self.string(self.file.value_of(node), depth)
        folding = self._function(node) or self.file.folding(node) or self._method(node) or self._operation(node)
        if folding is None:
            return self._literal(node, depth) if node.type in self.file.strings else None
        step, operands = folding
        if step is from_codes:
            return step([text(code) for code in descendants(node, *self.file.numbers)]) or None
        values = [value for operand in operands if (value := self.string(operand, depth)) is not None]
        return step(values) if len(values) == len(operands) else None

    def _literal(self, node: Node, depth: int) -> str:
        """A part that is no constant becomes `{}`, as the rest may still be the path of a test file."""
        if node.type.startswith("char"):
            return text(node)[1:-1]
        parts = (part for part in node.named_children if part.type not in ("string_start", "string_end"))
        return "".join(
            (self.string(part.named_children[0], depth) or "{}")
            if part.type in self.file.interpolations
            else unescaped(text(part))
            for part in parts
        )

    def _function(self, node: Node) -> Folding | None:
        if node.type not in self.file.calls:
            return None
        callee, arguments = callee_of(node), arguments_of(node)
        if callee == "map" and _step(self._functions, text(arguments[0])) is from_codes:
            return from_codes, ()
        step = _step(self._functions, callee)
        return (step, arguments) if step else None

    def _method(self, node: Node) -> Folding | None:
        if node.type not in self.file.calls or (receiver := receiver_of(node)) is None:
            return None
        method, arguments = callee_of(node).rpartition(".")[2], arguments_of(node)
        if method == "join" or (method == "concat" and not arguments):
            count = len(arguments)
            return lambda each: "".join(each[:count]).join(each[count:]), [*arguments, *self.file.items_of(receiver)]
        step = _step(_METHODS, method)
        return (step, [receiver, *arguments]) if step else None

    def _operation(self, node: Node) -> Folding | None:
        parts = node.named_children
        if node.type in ("parenthesized_expression", "concatenated_string"):
            return "".join, parts
        step = {"+": "".join, "%": filled}.get(child_text(node, "operator"))
        return (step, [parts[0], *self.file.items_of(parts[-1])]) if step else None


def receiver_of(call: Node) -> Node | None:
    function = call.child_by_field_name("function")
    return function.named_children[0] if function and function.named_children else call.child_by_field_name("object")


def _step(table: dict[str, Step], name: str) -> Step | None:
    return next((step for pattern, step in table.items() if re.fullmatch(pattern, name)), None)
