"""Source text as its interpreter or compiler reads it. Any other reading would let code hide in a comment."""

import re
from importlib.util import decode_source

_LONE_CARRIAGE_RETURN = re.compile(rb"\r(?!\n)")
_CODING_LINE = re.compile(r"\A((?:.*\n)??[ \t\f]*#.*?coding[:=][ \t]*)[-\w.]+")
# A pair of backslashes starts no escape. Of the characters, only line ends and printable ASCII can be syntax.
_JAVA_ESCAPE = re.compile(rb"\\\\|\\u+00(0[aAdD]|[2-7][0-9a-fA-F])")
_JAVASCRIPT = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts")


def as_interpreted(path: str, content: bytes) -> bytes:
    """Return text that means the same to the parsers here as `content` does to the program that runs it."""
    if path.endswith(".java"):
        content = _JAVA_ESCAPE.sub(lambda found: bytes.fromhex(found[1].decode()) if found[1] else found[0], content)
    if path.endswith((".py", ".java", *_JAVASCRIPT)):
        content = _LONE_CARRIAGE_RETURN.sub(b"\n", content)
    return _python(content) if path.endswith(".py") else content


def _python(content: bytes) -> bytes:
    try:
        # Replay may write this text to a file, so its coding line must stay true.
        return _CODING_LINE.sub(r"\1utf-8", decode_source(content)).encode()
    except (SyntaxError, UnicodeError, LookupError):
        return content  # Python refuses the file too, and the reader reports it.
