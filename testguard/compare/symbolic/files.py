"""Computes paths and reads test data, so that a table can move between code and a file."""

import csv
import io
import posixpath
from collections.abc import Sequence

from testguard.compare.formats import parsed
from testguard.compare.symbolic.folding import literal
from testguard.compare.symbolic.program import Program
from testguard.compare.symbolic.terms import Term, const, string


def computed(program: Program, op: str, operands: Sequence[Term]) -> Term | None:
    first = operands[0]
    if op in ("is file", "is text"):
        return const(first.op == "file" if op == "is file" else string(first) is not None)
    if op == "is bytes":
        return const(first.op == "const" and isinstance(first.value, bytes))
    if op in ("json", "toml", "yaml", "csv", "csv records") and (text := string(first)) is not None:
        return _parsed(op, text)
    if op == "path" or (op == "/" and first.op == "file"):
        return _path(program, operands)
    if op == "parent" and first.op == "file":
        return Term("file", value=posixpath.normpath(f"{first.value!s}/.."))
    if op == "read" and (file := _path(program, [first])):
        return program.read(str(file.value))
    return None


def _path(program: Program, pieces: Sequence[Term]) -> Term | None:
    if pieces[0].op == "concat" and pieces[0].args[0].op == "file":
        pieces = [pieces[0].args[0], *(const((string(arg) or "\0").lstrip("/")) for arg in pieces[0].args[1:])]
    names = [piece.value for piece in pieces if piece.op in ("file", "const") and isinstance(piece.value, str)]
    if len(names) != len(pieces) or "\0" in names:
        return None
    path = posixpath.normpath(posixpath.join(*names))
    is_file = pieces[0].op == "file" or path in program.reader.tree.paths
    return Term("file", value=program.moves.get(path, path)) if is_file else None


def _parsed(op: str, text: str) -> Term | None:
    try:
        if op in ("json", "toml", "yaml"):
            value = parsed(f"data.{op}", text)
            return literal(value[0] if op == "yaml" and isinstance(value, list) and value else value)
        return literal(list(csv.reader(io.StringIO(text)) if op == "csv" else csv.DictReader(io.StringIO(text))))
    except (ValueError, csv.Error):
        return None
