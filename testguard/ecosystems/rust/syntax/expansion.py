"""Expands `macro_rules!` macros, on tokens. Hygiene is ignored."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias

from tree_sitter import Node

from testguard.model.regex import Regex
from testguard.source.nodes import field, parts, text

_MOST_CHARACTERS = 2**20
_TOKEN = Regex(
    r"""//[^\n]*|/\*.*?\*/|(?P<token>[bc]?r(?P<hashes>\#*)".*?"(?P=hashes)|[bc]?"(?:\\.|[^"\\])*"|b?'(?:\\.[^']*|[^'\\])'"""
    r"|\d\w*(?:\.\d\w*)?(?:(?<=[eE])[-+]\w+)?|(?:r\#|'|\$)?\w+|\.\.[.=]?|::|[-=]>|&&|\|\||[-+*/%^&|=!<>]=|<<|\S)",
    re.DOTALL,
)
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_SINGLE = ("ident", "tt", "block", "lifetime")


class Group(NamedTuple):
    opener: str
    tokens: "list[Token]"


Token: TypeAlias = str | Group
Bindings: TypeAlias = "dict[str, str | list[Bindings]]"


class _TooLargeError(Exception):
    """Nested repetitions can make a short call grow beyond any memory."""


def tokens_of(source: str) -> list[Token]:
    stack = [Group("", [])]
    for token in filter(None, (found["token"] for found in _TOKEN.finditer(source))):
        if token in _CLOSERS:
            stack.append(Group(token, []))
            stack[-2].tokens.append(stack[-1])
        elif token in _CLOSERS.values() and len(stack) > 1:
            stack.pop()
        else:
            stack[-1].tokens.append(token)
    return stack[0].tokens


def spelling(tokens: Sequence[Token]) -> str:
    words = (t if isinstance(t, str) else f"{t.opener}{spelling(t.tokens)}{_CLOSERS[t.opener]}" for t in tokens)
    # `>>` is read as two tokens, because it may close two lists of types.
    return "\0".join(words).replace(">\0>", ">>").replace("\0", " ")


def without_layout(source: str) -> str:
    return spelling(tokens_of(source))


def expand(definition: Node, arguments: str, depth: int) -> str | None:
    """None if no rule fits, or the result is too large. The limit halves at each depth, which bounds a recursion."""
    given = tokens_of(arguments)
    for rule in (each for each in parts(definition) if each.type == "macro_rule"):
        pattern, template = (tokens_of(text(field(rule, side) or rule)[1:-1]) for side in ("left", "right"))
        bindings: Bindings = {}
        if _match(pattern, given, 0, bindings, ()) == len(given):
            try:
                expansion = spelling(list(_transcribe(template, bindings)))
            except _TooLargeError:
                return None
            return expansion if len(expansion) <= _MOST_CHARACTERS >> depth else None
    return None


def _repetition(tokens: Sequence[Token], at: int) -> tuple[Group, Token | None, Token, int] | None:
    """Read `$(...) separator operator`, and return where it ends."""
    if tokens[at] != "$" or len(tokens) < at + 3 or not isinstance(group := tokens[at + 1], Group):
        return None
    if tokens[at + 2] in ("*", "+", "?") or len(tokens) == at + 3:
        return group, None, tokens[at + 2], at + 3
    return group, tokens[at + 2], tokens[at + 3], at + 4


def _match(
    pattern: Sequence[Token], given: Sequence[Token], at: int, found: Bindings, follow: Sequence[Token]
) -> int | None:
    """Match a pattern against the tokens from `at`, and return where it ends. `follow` may come after it."""
    step = 0
    while step < len(pattern):
        wanted, end = pattern[step], None
        if repeated := _repetition(pattern, step):
            group, separator, operator, step = repeated
            end = _repeat(group.tokens, separator, operator, given, at, found, [*pattern[step : step + 1], *follow])
        elif isinstance(wanted, str) and wanted.startswith("$") and len(pattern) > step + 2:
            kind, step = pattern[step + 2], step + 3
            if (end := _fragment(kind, given, at, pattern[step : step + 1] or follow)) is not None:
                taken = spelling(given[at:end])
                # An expression stays one operand, whatever operators the template puts around it.
                found[wanted] = f"({taken})" if kind == "expr" and end > at + 1 else taken
        else:
            step += 1
            end = at + 1 if at < len(given) and _is_same(wanted, given[at], found) else None
        if end is None:
            return None
        at = end
    return at


def _is_same(wanted: Token, token: Token, found: Bindings) -> bool:
    if isinstance(wanted, Group) and isinstance(token, Group) and wanted.opener == token.opener:
        return _match(wanted.tokens, token.tokens, 0, found, ()) == len(token.tokens)
    return wanted == token


def _repeat(
    pattern: Sequence[Token],
    separator: Token | None,
    operator: Token,
    given: Sequence[Token],
    at: int,
    found: Bindings,
    follow: Sequence[Token],
) -> int | None:
    turns: list[Bindings] = []
    while at < len(given) and not (turns and (operator == "?" or (separator and given[at] != separator))):
        turn: Bindings = {}
        start = at + 1 if turns and separator else at
        end = _match(pattern, given, start, turn, [separator] if separator else follow)
        if end is None or end == start:
            break
        turns.append(turn)
        at = end
    found.update(dict.fromkeys(_variables(pattern), turns))
    return None if operator == "+" and not turns else at


def _fragment(kind: Token, given: Sequence[Token], at: int, follow: Sequence[Token]) -> int | None:
    """Return where a `$name:kind` ends. It goes by what may follow one, since the tokens are not parsed."""
    if kind == "vis":
        return at + (given[at : at + 1] == ["pub"])
    if at == len(given):
        return None
    first = given[at]
    if kind in _SINGLE:
        return None if kind == "ident" and not (isinstance(first, str) and first.isidentifier()) else at + 1
    if kind == "literal":
        is_literal = isinstance(first, str) and re.match(r"""[-\d"']|[bcr]+["'#]|true$|false$""", first)
        return min(len(given), at + 1 + (first == "-")) if is_literal else None
    angles = 0
    for end, token in enumerate(given[at:], at):
        if kind == "item" and (token == ";" or (isinstance(token, Group) and token.opener == "{")):
            return end + 1
        if kind != "item" and not angles and (token in (",", ";", "=>") or (kind != "expr" and token in follow)):
            return end if end > at else None
        # A comma between `<` and `>` ends nothing. In an expression, `<` is such a bracket only after `::`.
        opens = token == "<" and (kind != "expr" or angles > 0 or given[end - 1] == "::")
        angles = max(0, angles + opens - (token == ">"))
    return len(given)


def _variables(tokens: Sequence[Token]) -> Iterator[str]:
    for token in tokens:
        if isinstance(token, Group):
            yield from _variables(token.tokens)
        elif token.startswith("$") and token != "$":
            yield token


def _transcribe(template: Sequence[Token], bindings: Bindings) -> Iterator[Token]:
    step = size = 0
    while step < len(template):
        token = template[step]
        if repeated := _repetition(template, step):
            group, separator, _, step = repeated
            lists = [turns for name in _variables(group.tokens) if isinstance(turns := bindings.get(name), list)]
            for position, together in enumerate(zip(*lists, strict=False)):
                merged = bindings | {name: value for turn in together for name, value in turn.items()}
                turn_text = spelling(list(_transcribe(group.tokens, merged)))
                if (size := size + len(turn_text)) > _MOST_CHARACTERS:
                    raise _TooLargeError
                yield from (separator, turn_text) if position and separator else (turn_text,)
            continue
        step += 1
        if isinstance(token, Group):
            yield Group(token.opener, list(_transcribe(token.tokens, bindings)))
        else:
            yield value if isinstance(value := bindings.get(token), str) else token.replace("$crate", "crate")
