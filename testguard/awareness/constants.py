"""The value of an expression that is built from literals alone, however it is split or encoded."""

import base64
import codecs
import re
from collections.abc import Callable
from contextlib import suppress

from tree_sitter import Node

from testguard.awareness.module import CALLS, Module, arguments_of, callee_of
from testguard.source.nodes import STRINGS, child_text, descendants, text

NUMBERS = frozenset(
    {
        "integer",
        "float",
        "number",
        "integer_literal",
        "float_literal",
        "decimal_integer_literal",
        "decimal_floating_point_literal",
    }
)
TEXTS = STRINGS | {"template_string", "regex", "char_literal", "character_literal"}
FOLDABLE = TEXTS | {
    *CALLS,
    "concatenated_string",
    "binary_operator",
    "binary_expression",
    "subscript",
    "macro_invocation",
}
_SEQUENCES = {"list", "tuple", "array", "array_expression", "parenthesized_expression", "reference_expression"}
_ESCAPE = re.compile(r"\\(?:x([0-9a-fA-F]{2})|u\{?([0-9a-fA-F]{2,4})\}?|(.))")
_MAX_DEPTH = 30
_LONGEST = 10_000

_Step = Callable[[str, list[str]], str]
_METHODS: dict[str, _Step] = {
    "upper|toUpperCase|to_(ascii_)?uppercase": lambda value, _: value.upper(),
    "lower|casefold|toLowerCase|to_(ascii_)?lowercase": lambda value, _: value.lower(),
    "replace|replaceAll": lambda value, rest: value.replace(rest[0], rest[1]),
    "concat": lambda value, rest: value + "".join(rest),
    "format|formatted": lambda value, rest: _filled(value, rest),
    "reverse|rev": lambda value, _: value[::-1],
    "strip|trim|decode|encode|toString|to_string|to_owned|as_str|into|chars|split|collect.*": lambda value, _: value,
}
_FUNCTIONS: dict[str, _Step] = {
    r"(.*\.)?(b64decode|atob)|Base64\.getDecoder\(\)\.decode": lambda value, _: base64.b64decode(value).decode(),
    r"Buffer\.from": lambda value, rest: (bytes.fromhex if rest == ["hex"] else base64.b64decode)(value).decode(),
    r"bytes\.fromhex|(.*\.)?unhexlify": lambda value, _: bytes.fromhex(value).decode(),
    r"codecs\.(de|en)code": lambda value, _: codecs.decode(value, "rot13"),
    r"reversed": lambda value, _: value[::-1],
    r"String\.format": lambda value, rest: _filled(value, rest),
    r"String\.join": lambda value, rest: value.join(rest),
    r"str|String|String::from": lambda value, _: value,
}


def unescaped(literal: str) -> str:
    def character(found: re.Match[str]) -> str:
        code = found[1] or found[2]
        return chr(int(code, 16)) if code else {"n": "\n", "t": "\t"}.get(found[3], found[3])

    return _ESCAPE.sub(character, literal)


def number_of(spelling: str) -> float | None:
    found = re.match(r"\d[\d_]*(\.\d+)?([eE]-?\d+)?", spelling)
    return float(found[0].replace("_", "")) if found else None


class Folder:
    def __init__(self, module: Module) -> None:
        self.module = module
        self.known: dict[Node, str | None] = {}

    def string(self, node: Node | None, depth: int = 0) -> str | None:
        if node is None or depth > _MAX_DEPTH:
            return None
        if node not in self.known:
            self.known[node] = None
            with suppress(ValueError, IndexError, OverflowError):  # It is no constant, or not a valid encoding.
                value = self._fold(node, depth + 1)
                self.known[node] = value if value is None or len(value) < _LONGEST else None
        return self.known[node]

    def _fold(self, node: Node, depth: int) -> str | None:
        if node.type in TEXTS:
            return self._literal(node, depth)
        if node.type == "identifier":
            return self.string(self.module.value_of(node), depth)
        if node.type in CALLS:
            return self._call(node, depth)
        if node.type == "macro_invocation" and child_text(node, "macro") in ("concat", "format"):
            first, *rest = self._all(node.named_children[-1].named_children, depth)
            return _filled(first, rest) if "{}" in first else first + "".join(rest)
        if node.type == "subscript" and text(node).endswith("[::-1]"):
            return self._all(node.named_children[:1], depth)[0][::-1]
        if node.type in ("parenthesized_expression", "reference_expression", "concatenated_string"):
            return "".join(self._all(node.named_children, depth))
        if child_text(node, "operator") in ("+", "%"):
            first, *rest = self._all([node.named_children[0], *self._items(node.named_children[-1])], depth)
            return _filled(first, rest) if child_text(node, "operator") == "%" else first + "".join(rest)
        return None

    def _literal(self, node: Node, depth: int) -> str:
        if node.type == "regex":
            return re.sub(r"\\b|[\\^$]", "", child_text(node, "pattern"))
        if node.type.startswith("char"):
            return text(node)[1:-1]
        parts = (part for part in node.named_children if part.type not in ("string_start", "string_end"))
        return "".join(
            (self.string(part.named_children[0], depth) or "{}")
            if part.type in ("interpolation", "template_substitution")
            else unescaped(text(part))
            for part in parts
        )

    def _call(self, call: Node, depth: int) -> str | None:
        callee, arguments = callee_of(call), arguments_of(call)
        if re.fullmatch(r"chr|bytes|String\.fromCharCode", callee) or (callee == "map" and text(arguments[0]) == "chr"):
            return "".join(chr(int(text(code), 0)) for code in descendants(call, *NUMBERS)) or None
        if step := _step(_FUNCTIONS, callee):
            first, *rest = self._all(arguments, depth)
            return step(first, rest)
        function = call.child_by_field_name("function")
        receiver = (
            function.named_children[0] if function and function.named_children else call.child_by_field_name("object")
        )
        method = callee.rpartition(".")[2]
        if receiver is None:
            return None
        if method in ("join", "concat") and self.module.language == "python":
            return self._all([receiver], depth)[0].join(self._all(self._items(arguments[0]), depth))
        if method == "join" or (method == "concat" and not arguments):
            return "".join(self._all(arguments, depth)).join(self._all(self._items(receiver), depth))
        step = _step(_METHODS, method)
        return step(self._all([receiver], depth)[0], self._all(arguments, depth)) if step else None

    def _items(self, node: Node) -> list[Node]:
        node = self.module.value_of(node) or node
        return node.named_children if node.type in _SEQUENCES else [node]

    def _all(self, nodes: list[Node], depth: int) -> list[str]:
        values = [self.string(node, depth) for node in nodes]
        if None in values:
            raise ValueError
        return [value for value in values if value is not None]


def _step(table: dict[str, _Step], name: str) -> _Step | None:
    return next((step for pattern, step in table.items() if re.fullmatch(pattern, name)), None)


def _filled(template: str, values: list[str]) -> str:
    remaining = iter(values)
    return re.sub(r"\{\d?\}|%s", lambda _: next(remaining, ""), template)
