"""The plan's two kinds of pattern."""

import re
from collections.abc import Callable
from functools import cache


@cache
def id_matcher(patterns: tuple[str, ...]) -> Callable[[str], bool]:
    """Match test ids. Only `*` is special, because ids are full of brackets and question marks."""
    if not patterns:
        return lambda _: False
    expression = re.compile("|".join(map(_id_expression, patterns)), re.DOTALL)
    return lambda test_id: expression.fullmatch(test_id) is not None


def _id_expression(pattern: str) -> str:
    first, *rest = map(re.escape, pattern.split("*"))
    if not rest:
        return first
    # Atomic groups keep a pattern with many stars linear.
    return first + "".join(f"(?>.*?{part})" for part in rest[:-1]) + f".*{rest[-1]}"


@cache
def path_matcher(patterns: tuple[str, ...]) -> Callable[[str], bool]:
    """Match paths relative to the repository root, as `.gitignore` does."""
    if not patterns:
        return lambda _: False
    from pathspec import GitIgnoreSpec

    return GitIgnoreSpec.from_lines(patterns).match_file
