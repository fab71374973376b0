"""Numbers and texts by value."""

import re

from testguard.model.regex import Regex
from testguard.source.shape import Const

_ESCAPE = Regex(r"\\(?:u\{([\da-fA-F_]{1,8})\}|u+([\da-fA-F]{4})|x([\da-fA-F]{2})|([0-7]{1,3})|(.))", re.DOTALL)
_LETTERS = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v", "\n": ""}
_LARGEST_EXACT_FLOAT = 2**53


def unescape(text: str) -> str:
    def character(found: re.Match[str]) -> str:
        if found[5]:
            return _LETTERS.get(found[5], found[5])
        code = int(found[4], 8) if found[4] else int(f"0{found[1] or found[2] or found[3]}".replace("_", ""), 16)
        return chr(code) if code <= 0x10FFFF else found[0]

    if "\\" not in text:
        return text
    # Two escapes may spell the halves of one character.
    return _ESCAPE.sub(character, text).encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")


def number(text: str) -> Const:
    """Read digits without a type suffix. Whole numbers are one value however they are written."""
    digits = text.replace("_", "").lower()
    try:
        if digits[:2] in ("0x", "0o", "0b"):
            return Const(int(digits, 0))
        if digits.isdigit():
            return Const(int(digits))
        value = float(digits)
    except ValueError:
        return Const(text)
    return Const(int(value) if value.is_integer() and abs(value) < _LARGEST_EXACT_FLOAT else value)
