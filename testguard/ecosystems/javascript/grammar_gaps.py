"""Valid JavaScript and TypeScript that the grammars refuse, and what to show them in its place.

A stand-in changes only how the text is parsed. What one covers cannot run, and cannot reach across the edge of a string
or a comment, so no code can hide behind it.
"""

import re

_WORD = rb"""(?:"[\w@.:/~\#-]*"|'[\w@.:/~\#-]*')"""
_ATTRIBUTES = rb"\{\s*(?:(?:\w+|%b)\s*:\s*%b\s*,?\s*)*\}" % (_WORD, _WORD)
_IMPORT = rb"import\s*\(\s*%b\s*(?:,\s*\{\s*with\s*:\s*%b\s*\}\s*)?\)" % (_WORD, _ATTRIBUTES)
_MEMBERS = rb"(?:[\w\s,.:;?|<>\[\]]|%b){0,2000}" % _WORD
_ONE_TYPE = rb"\s*(?:[\w.]+|\{%b\}|\[[\w\s,.:?|]*\])(?:\[\])?\s*" % _MEMBERS
_TYPE_PARAMETERS = rb"<[\w\s,.=?:|&<>\[\]]{1,500}>"

# The pattern's group is covered by the stand-in, and the rest of it by spaces.
_GAPS: tuple[tuple[bytes, bytes], ...] = (
    # A module as a type: `f<typeof import("a")>()`, `import("a").B[]`. The methods of a promise make it a value.
    (rb"\btypeof\s+(%b|import\.meta)" % _IMPORT, b"M"),
    (rb"\b(%b)\s*\.\s*(?!then\b|catch\b|finally\b)" % _IMPORT, b"M"),
    # Escapes in the type of a template, and broken ones in a tagged template, as in `C:\users`.
    (rb"(\\[\w\\{}$.])", b"__"),
    (rb"\w(<%b>)`" % _ONE_TYPE, b""),  # it.each<Row>`...`
    (rb"(?<!&)(&)(?![&=]|#?\w+;)", b"|"),  # Q&A, as the text of an element.
    # Modules
    (rb"\bexport\s+(type)\s*\*", b""),
    (rb"\bimport\s+(defer)\s*\*", b""),
    (rb"\bfrom\s*%b[ \t]*((?:with|assert)\s*%b)" % (_WORD, _ATTRIBUTES), b""),
    (rb"\bas\s+(null|true|false|class|function|new|delete|void|in|enum)\s*(?=[,}])", b"N"),
    (rb"\bexport\s+(default\s+function)\s*\([^{};]*\)\s*:[^{};]*;", b"function f"),  # A signature without a name.
    (rb"(?m)^[ \t]+(global)\s*\{", b""),  # Inside `declare module`.
    # Modifiers
    (rb"[<,]\s*(in out|in|out) +\w+\s*(?=[,>=]|extends\b)", b""),
    (rb"\bkeyof\s+(readonly)\s", b""),
    (rb"\](\?)\s+:", b""),
    (rb"\babstract\s+(override)[ \t]+[\w#]", b""),
    (rb"\b(accessor)[ \t]+(?!(?:in|of|as|instanceof|satisfies)\b)[\w#]", b""),
    (rb"\bfor\s*(?:await\s*)?\(\s*((?:await\s+)?using)\s+\w+\s+of\b", b"const"),
    # Names that are keywords elsewhere.
    (rb"(?m)^[ \t]*(in|instanceof)[\d_$?:]", b"N"),
    (rb"\b(abstract|readonly|any|boolean|never|number|object|string|symbol|unknown)\??:", b"N"),
    (rb"\b(using|unique)\s*[.(]", b"N"),
    # A generic call signature after a member that has no semicolon.
    (rb"[\w>\])}/]\n\s*([ \t])%b\(\s*(?:\)|(?:\.\.\.)?\w+\??)\s*:" % _TYPE_PARAMETERS, b";"),
)


def as_parsable(source: bytes) -> bytes:
    shown = bytearray(source)
    for pattern, stand_in in _GAPS:
        for found in re.finditer(pattern, source):
            shown[found.start(1) : found.end(1)] = _cover(found[1], stand_in)
    return bytes(shown)


def _cover(original: bytes, stand_in: bytes) -> bytes:
    """Keep the length and the lines. A word stays one word, so that its node has all of its text."""
    if original.isalpha() and len(stand_in) == 1:
        return stand_in * len(original)
    return stand_in + re.sub(rb"[^\n]", b" ", original[len(stand_in) :])
