"""Parsing with tree-sitter. A grammar is loaded only when a file needs it."""

import importlib
import posixpath
import re
from functools import cache, lru_cache
from typing import Literal

import tree_sitter

Language = Literal["python", "javascript", "rust", "java"]

# extension: (language, module, function that returns the grammar)
_GRAMMARS: dict[str, tuple[Language, str, str]] = {
    ".py": ("python", "tree_sitter_python", "language"),
    ".rs": ("rust", "tree_sitter_rust", "language"),
    ".java": ("java", "tree_sitter_java", "language"),
    ".tsx": ("javascript", "tree_sitter_typescript", "language_tsx"),
    **dict.fromkeys((".ts", ".mts", ".cts"), ("javascript", "tree_sitter_typescript", "language_typescript")),
    **dict.fromkeys((".js", ".jsx", ".mjs", ".cjs"), ("javascript", "tree_sitter_javascript", "language")),
}


def language_of(path: str) -> Language | None:
    """TypeScript counts as JavaScript."""
    grammar = _GRAMMARS.get(posixpath.splitext(path)[1])
    return grammar[0] if grammar else None


@lru_cache(maxsize=256)
def parse(path: str, source: bytes) -> tree_sitter.Node:
    """Parse a file that `language_of` knows. The root's `has_error` says whether all of it was understood."""
    _, module, function = _GRAMMARS[posixpath.splitext(path)[1]]
    return tree_sitter.Parser(_grammar(module, function)).parse(source).root_node


def parse_to_read(path: str, source: bytes) -> tree_sitter.Node:
    """Like `parse`, for a tree whose text is not written back. Rust's grammar takes the `try!` macro for a keyword."""
    return parse(path, re.sub(rb"\btry!(?=\s*[({\[])", b"Try!", source) if path.endswith(".rs") else source)


def text(node: tree_sitter.Node) -> str:
    """Bytes that are not UTF-8 stay distinct, as they are to a compiler that was told of another encoding."""
    return (node.text or b"").decode(errors="backslashreplace")


@cache
def _grammar(module: str, function: str) -> tree_sitter.Language:
    return tree_sitter.Language(getattr(importlib.import_module(module), function)())
