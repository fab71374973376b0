"""The author's text, made inert for a Markdown page on GitHub or GitLab.

Three things together keep it text. It stands only inside an HTML block of one line, in which neither platform parses
Markdown and no line can start with a quick action or a workflow command. It is escaped. And whatever is not an ordinary
word goes inside `<code>` or `<pre>`, where the platforms make no mention, reference, link or emoji.
"""

import re
from collections.abc import Iterable, Sequence

from testguard.model.regex import Regex
from testguard.render.phrases import pieces
from testguard.render.words import printable

MAX_INLINE_CHARACTERS = 600
MAX_BLOCK_CHARACTERS = 2000

_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"} | {mark: f"&#{ord(mark)};" for mark in "@[`\n"})
_WORD = Regex(r"(\S*?)([.,;:]{0,3})(?!\S)(\s*)")
# Seven hexadecimal digits could name a commit.
_ORDINARY = Regex(
    r"""[("']?(?![0-9a-fA-F]{7})(?:[^\W\d_]+(?:['-][^\W\d_]+)*|\d{1,3}(?:,?\d{3})?(?:\.\d+)?%?|…)?[)"']?"""
)


def prose(text: str, ids: Sequence[str] = ()) -> str:
    """A sentence in which these ids, `quoted` parts and anything but an ordinary word are set as code."""
    parts = pieces(_clipped(text, MAX_INLINE_CHARACTERS), ids)
    marked = "".join(_as_code(piece) if is_code else _WORD.sub(_word, piece) for is_code, piece in parts)
    return marked.replace("</code> <code>", " ")


def _word(match: re.Match[str]) -> str:
    word, punctuation, space = match.groups()
    return (word if _ORDINARY.fullmatch(word) else _as_code(word)) + punctuation + " " * bool(space)


def _as_code(text: str) -> str:
    return f"<code>{text.translate(_ESCAPES)}</code>"


def code(text: str) -> str:
    return _as_code(_clipped(text, MAX_INLINE_CHARACTERS))


def block(text: str, limit: int = MAX_BLOCK_CHARACTERS) -> str:
    return "<pre>" + _as_code(_clipped(text.strip("\n"), limit)) + "</pre>"


def paragraph(markup: str) -> str:
    return f"<p>{markup}</p>"


def folded(title: str, markup: str) -> str:
    return f"<details><summary>{title}</summary>{markup}</details>"


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    head = "".join(f"<th>{heading}</th>" for heading in headings)
    body = "".join("<tr>" + "".join(f"<td>{cell}</td>" for cell in row) + "</tr>" for row in rows)
    return f"<table><tr>{head}</tr>{body}</table>"


def _clipped(text: str, limit: int) -> str:
    """Cut out the middle, because a log ends with its cause."""
    if len(text) > limit:
        text = f"{text[: limit // 2]} … {text[-limit // 2 :]}"
    return printable(text)
