"""Vitest's in-source tests: their text, and how to put the base's into the candidate's file."""

from tree_sitter import Node

from testguard.adapters.parsing import parse
from testguard.model.regex import Regex
from testguard.source.nodes import parts

_ENTRY = b"import.meta.vitest"
_REGISTERS = Regex(rb"(?m)^\s*(\w+\??\.)?(it|test|describe)(\.\w+)*\s*\(\s*[\"'`]")


def texts(path: str, source: bytes) -> list[bytes]:
    return [statement.text or b"" for statement in _statements(path, source)]


def splice(path: str, base: bytes, head: bytes) -> bytes:
    for statement in reversed(_statements(path, head)):
        head = head[: statement.start_byte] + head[statement.end_byte :]
    return b"\n".join([head, *texts(path, base), b""])


def _statements(path: str, source: bytes) -> list[Node]:
    """An export is the product's, even if it mentions the runner."""
    if _ENTRY not in source:
        return []
    products = ("export_statement", "function_declaration")
    statements = (each for each in parts(parse(path, source)) if not each.type.endswith(products))
    return [each for each in statements if _ENTRY in (each.text or b"") or _REGISTERS.search(each.text or b"")]
