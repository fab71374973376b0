"""The old way to expect an error: note it in a variable when it is caught, and test that variable afterwards."""

import re

from tree_sitter import Node

from testguard.source.nodes import child_text, field, parts, text


def is_noted_and_demanded(attempt: Node, handler: Node) -> bool:
    """Say whether the statement after a `try` is sure to fail unless the handler ran."""
    siblings = parts(attempt.parent)
    if attempt not in siblings[:-1]:
        return False
    position = siblings.index(attempt)
    before, following = " ".join(map(text, siblings[:position])), text(siblings[position + 1])
    assigned = (child_text(inner, "left") for each in parts(field(handler, "body")) for inner in parts(each)[:1])
    # A variable that the `try` block also mentions could be set without any error.
    flags = (
        name for name in assigned if name.isidentifier() and not re.search(rf"\b{name}\b", child_text(attempt, "body"))
    )
    return any(_starts_unset(name, before) and _demands(name, following) for name in flags)


def _starts_unset(name: str, code: str) -> bool:
    is_declared = re.search(rf"\w {name}\b\s*(: \w+\s*)?(=\s*(false|null|undefined)\s*)?(;|$)", code)
    return bool(is_declared) and len(re.findall(rf"\b{name}\b", code)) == 1


def _demands(name: str, code: str) -> bool:
    return bool(
        re.match(
            rf"assert(True|NotNull)\({name}[,)]|expect\({name}\)\.(toBe\(true\)|toBeTruthy\(|toBeInstanceOf\()"
            rf"|expect\({name}\.\w+\)\.to(Be|Equal|Match|Contain)\(",
            code,
        )
    )
