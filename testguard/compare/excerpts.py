"""As much of a text as a finding can show."""

import os.path
import textwrap

_MAX_LINES, _MAX_CHARACTERS = 12, 1200


def excerpt(source: str) -> str:
    first, *rest = source[: 4 * _MAX_CHARACTERS].split("\n")
    inner = textwrap.dedent("\n".join(rest[: _MAX_LINES - 1]))
    if first.rstrip().endswith(":"):
        inner = textwrap.indent(inner, "    ")
    whole = "\n".join(filter(None, (first, inner)))
    return whole if len(rest) < _MAX_LINES and len(whole) <= _MAX_CHARACTERS else f"{whole[:_MAX_CHARACTERS]}\n..."


def excerpts(before: str | None, after: str | None) -> tuple[str | None, str | None]:
    """Of two long texts, show the part where they differ."""
    if before and after and max(len(before) / _MAX_CHARACTERS, before.count("\n") / _MAX_LINES) >= 1:
        same = len(os.path.commonprefix([before, after]))  # noqa: RUF071 (not paths)
        start = max(before.rfind("\n", 0, same) + 1, same - 60)
        before, after = before[start:].lstrip(), after[start:].lstrip()
    return excerpt(before) if before else None, excerpt(after) if after else None
