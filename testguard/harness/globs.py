"""The globs and regular expressions by which JavaScript runners and Surefire select files."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress

_PARTS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]", "{": "(?:", "}": ")", ",": "|", "|": "|"}


def glob_expression(glob: str) -> str:
    """The expression also matches what lies below a match."""
    groups: list[str] = []

    def translate(found: re.Match[str]) -> str:
        part = found[0]
        if part.endswith("("):
            groups.append(part[:-1].replace("@", ""))
            return "(?:"
        if part == ")" and groups:
            return ")" + groups.pop()
        return part if len(part) > 2 and part.startswith("[") else _PARTS.get(part, re.escape(part))

    plain = re.sub(r"^(<rootDir>|\.)/", "", glob).rstrip("/")
    return "^/" + re.sub(r"[?*+@]?\(|\*\*/?|\[[^]]+\]|.", translate, plain) + "(/|$)"


def matcher(expressions: Iterable[str]) -> Callable[[str], bool]:
    """Match paths relative to the config's folder. An expression that Python cannot compile matches nothing."""
    patterns = []
    for expression in expressions:
        with suppress(re.error):
            patterns.append(re.compile(expression.replace("<rootDir>", "^")))
    return lambda path: any(pattern.search(f"/{path}") for pattern in patterns)
