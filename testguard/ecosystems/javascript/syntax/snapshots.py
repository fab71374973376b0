"""Stored snapshots, which are expected values."""

import posixpath
import re
import textwrap

from testguard.model.regex import Regex
from testguard.source.braces.literals import number, unescape
from testguard.source.braces.notation import Formula, equal, op
from testguard.source.shape import Const, Expr

_ENTRY = Regex(r"^exports\[`((?:[^`\\]|\\.)*)`\] = `((?:[^`\\]|\\.)*)`;", re.MULTILINE | re.DOTALL)
_OLD_PREFIX = Regex(r"\b(?:Array|Object) (?=[\[{])")  # Jest 29 stopped printing these.


def snapshot_file(path: str) -> str:
    folder, name = posixpath.split(path)
    return posixpath.join(folder, "__snapshots__", f"{name}.snap")


def entries(source: bytes) -> dict[str, list[str]]:
    """Return the snapshots of a file in the order in which they are taken, by their title with its hint."""
    found = _ENTRY.findall(source.decode(errors="replace"))
    by_title: dict[str, list[str]] = {}
    # A key ends in a counter, and 9 must come before 10.
    for key, content in sorted(found, key=lambda entry: (len(entry[0]), entry[0])):
        by_title.setdefault(spaced(unescape(key).rpartition(" ")[0]), []).append(unescape(content))
    return by_title


def spaced(title: str) -> str:
    """Vitest joins titles with ` > `, and Jest with a space."""
    return title.replace(" > ", " ")


def stored_value(stored: str, *, inline: bool) -> Formula:
    """Return the test that a value is the one printed here. A text or a number is compared as such."""
    printed = (textwrap.dedent(stored) if inline else stored).strip()
    plain: Expr | None = {"true": Const(True), "false": Const(False)}.get(printed)
    if len(printed) > 1 and printed[0] == printed[-1] == '"':
        plain = Const(printed[1:-1])
    elif re.fullmatch(r"-?\d+(\.\d+)?", printed):
        plain = number(printed)
    if plain:
        return lambda actual: op("is", actual, plain)
    if error := re.fullmatch(r"\[\w*Error: (.*)\]", printed):
        whole, message = Const(printed), Const(error[1])
        return lambda actual: op("and", equal(op("snapshot", actual), whole), equal(op("str", actual), message))
    return lambda actual: equal(op("snapshot", actual), Const(_OLD_PREFIX.sub("", printed)))
