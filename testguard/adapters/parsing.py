"""Parsing a file with the tree-sitter grammar that an ecosystem has for its extension."""

from collections.abc import Callable
from functools import cache, lru_cache

from tree_sitter import Language as Grammar
from tree_sitter import Node, Parser

from testguard.adapters.ecosystem import Language, Part
from testguard.adapters.registry import language_of
from testguard.model.paths import extension
from testguard.model.source import Tree
from testguard.source.config_files import UnreadableFileError, read_text


@lru_cache(maxsize=256)
def parse(path: str, source: bytes) -> Node:
    """The root's `has_error` says whether all of the file was understood."""
    return Parser(_grammar(_language(path).grammars[extension(path)])).parse(source).root_node


def parse_to_read(path: str, source: bytes) -> Node:
    """Like `parse`, for a tree whose text is not written back."""
    return parse(path, _language(path).as_parsable(source))


def syntax_of(tree: Tree, path: str) -> Node:
    root = parse_to_read(path, read_text(tree, path).encode())
    if root.has_error:
        raise UnreadableFileError(path, "it has a syntax error")
    return root


def _language(path: str) -> Language:
    language = language_of(path)
    if language is None:
        raise UnreadableFileError(path, "it is in no language that TestGuard parses")
    return language


@cache
def _grammar(part: Part[Callable[[], object]]) -> Grammar:
    return Grammar(part.load()())
