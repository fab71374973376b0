"""The author's text, made inert for a Markdown page on GitHub or GitLab.

Three things together keep it text. It stands only inside an HTML block of one line, in which neither platform parses
Markdown and no line can start with a quick action or a workflow command. It is escaped. And whatever is not an ordinary
word goes inside `<code>` or `<pre>`, where the platforms make no mention, reference, link or emoji.
"""

import itertools
import re
from collections.abc import Iterable, Sequence

from testguard.render.words import printable

MAX_INLINE_CHARACTERS = 600
MAX_BLOCK_CHARACTERS = 2000

_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"} | {mark: f"&#{ord(mark)};" for mark in "@[`\n"})
_TOKEN = re.compile(r"`([^`]+)`([.,;:)]*)(?!\S)|(\S+?)([.,;:]?)(?!\S)")
# Seven hexadecimal digits could name a commit.
_ORDINARY = re.compile(r"\(?(?![0-9a-fA-F]{7})(?:[^\W\d_]+(?:['-][^\W\d_]+)*|\d{1,3}(?:,?\d{3})?(?:\.\d+)?%?|N/A)\)?")


def prose(text: str) -> str:
    """A sentence in which ids, paths and `quoted` parts are set as code."""
    tokens = [
        (bool(quoted) or not _ORDINARY.fullmatch(word), quoted or word, after_quoted or after_word)
        for quoted, after_quoted, word, after_word in _TOKEN.findall(_clipped(text, MAX_INLINE_CHARACTERS))
    ]
    parts = []
    for is_code, group in itertools.groupby(tokens, key=lambda token: token[0]):
        *others, (_, word, punctuation) = group
        words = " ".join([*(other + mark for _, other, mark in others), word]).translate(_ESCAPES)
        parts.append((f"<code>{words}</code>" if is_code else words) + punctuation)
    return " ".join(parts)


def code(text: str) -> str:
    return f"<code>{_clipped(text, MAX_INLINE_CHARACTERS).translate(_ESCAPES)}</code>"


def block(text: str) -> str:
    return f"<pre><code>{_clipped(text.strip(chr(10)), MAX_BLOCK_CHARACTERS).translate(_ESCAPES)}</code></pre>"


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
