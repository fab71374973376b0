"""Parsing a file with the tree-sitter grammar that an ecosystem has for its extension."""

from collections.abc import Callable
from functools import cache, lru_cache

from tree_sitter import Language as Grammar
from tree_sitter import Node, Parser, Query, QueryCursor

from testguard.adapters.ecosystem import Language, Part
from testguard.adapters.registry import language_of
from testguard.model.paths import extension
from testguard.model.source import Tree
from testguard.source.config_files import UnreadableFileError, read_text


@lru_cache(maxsize=4096)  # The arguments of each macro are parsed too.
def parse(path: str, source: bytes) -> Node:
    """The root's `has_error` says whether all of the file was understood."""
    language = _language(path)
    parser = Parser(_grammar(language.grammars[extension(path)]))
    root = parser.parse(source).root_node
    if not root.has_error:
        return root
    shown = bytearray(language.as_parsable(source))
    if shown == source or len(shown) != len(source):
        return root
    second = parser.parse(shown).root_node
    shown[:] = source  # Nodes take their text from this buffer, so they spell what the file really says.
    return root if second.has_error else second


def identifiers(path: str, source: bytes) -> list[Node]:
    query = _identifier_query(_language(path).grammars[extension(path)])
    return QueryCursor(query).captures(parse(path, source)).get("name", [])


@cache
def _identifier_query(part: Part[Callable[[], object]]) -> Query:
    grammar = _grammar(part)
    kinds = (number for number in range(grammar.node_kind_count) if grammar.node_kind_is_named(number))
    names = {grammar.node_kind_for_id(number) or "" for number in kinds if grammar.node_kind_is_visible(number)}
    leaves = (name for name in names if name.endswith("identifier") and not name.startswith(("scoped", "nested")))
    return Query(grammar, f"[{' '.join(f'({name})' for name in sorted(leaves))}] @name")


def syntax_of(tree: Tree, path: str) -> Node:
    root = parse(path, read_text(tree, path).encode())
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
