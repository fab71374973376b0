"""The examples in a document. Its sentences are no test, even where a test runs its code."""

from testguard.model.regex import Regex

_FENCE = Regex(r"\s*(`{3,}|~{3,})")
_INTRODUCES_CODE = Regex(r"::$|^\s*\.\. (code|code-block|sourcecode|doctest|testcode|testoutput)::")


def examples_of(text: str) -> str:
    """Keep fenced blocks, reStructuredText's literal blocks and doctest sessions."""
    kept = []
    fence, in_session, in_block = None, False, False
    for line in text.splitlines():
        marker = _FENCE.match(line)
        if marker and (fence is None or marker[1].startswith(fence)):
            fence, in_session = None if fence else marker[1], False
            continue
        in_session = line.lstrip().startswith(">>>") or (in_session and bool(line.strip()))
        in_block = in_block and (not line.strip() or line[0].isspace())
        if fence or in_session or in_block:
            kept.append(line)
        in_block = in_block or (fence is None and bool(_INTRODUCES_CODE.search(line)))
    return "\n".join(kept)
