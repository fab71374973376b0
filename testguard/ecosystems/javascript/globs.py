"""The globs and regular expressions by which JavaScript's tools select files. Paths are relative to the config.

A pattern that cannot be followed has None for its matcher, so that each caller can choose the safe side.
"""

import re
from collections.abc import Callable, Iterable

from testguard.model.regex import Regex

Matcher = Callable[[str], bool]

_INNERMOST_GROUP = Regex(r"(?:(?<![?*+!@\\])|@|(?<!\\)(\?))\(([^()]*)\)")
# wcmatch takes a bare group literally, and finds no slash inside any group. It expands braces before it negates.
_UNCERTAIN = Regex(r"(?<![?*+@!\\])\(|(?<!\\)\([^)]*/|!\([^)]*\{")


def glob_matcher(pattern: str, *, below: bool = True) -> Matcher | None:
    """With `below`, a pattern that fits a folder also fits what lies in it."""
    from wcmatch import glob
    from wcmatch._wcparse import PatternLimitException

    pattern = re.sub(r"^(<rootDir>|\.)/", "", pattern).rstrip("/")
    # Vitest and Jest use picomatch, to which `**.js` and `a/**{.js,.ts}` reach any depth, and `(a|b/c)` is `{a,b/c}`.
    pattern = re.sub(r"^\*\*(?=\.[\w.]+$)|(?<![^/])\*\*(?=\{)", "**/*", pattern)
    # To it, `[(]` is one way to write a parenthesis, and `!` negates nothing inside brackets.
    pattern = re.sub(r"\[([()])\]", r"\\\1", pattern).replace("[!", r"[\!")
    while _INNERMOST_GROUP.search(pattern):
        pattern = _INNERMOST_GROUP.sub(_as_braces, pattern)
    if _UNCERTAIN.search(pattern):
        return None
    flags = glob.BRACE | glob.EXTGLOB | glob.GLOBSTAR | glob.DOTGLOB | glob.SPLIT | glob.FORCEUNIX
    try:
        return glob.compile([pattern, f"{pattern}/**"] if below else pattern, flags=flags).match
    except (PatternLimitException, re.error, RecursionError):
        return None


def wide_matcher(pattern: str) -> Matcher | None:
    """For where a file too few is the danger. Of what cannot be followed, only the ending counts."""
    pattern = re.sub(r"\[![^]]*\]", "?", pattern)
    return glob_matcher(pattern) or glob_matcher(f"**/*{re.split(r'[*)/]', pattern)[-1]}")


def regex_matcher(expression: str) -> Matcher | None:
    """A runner searches the absolute path, so `/dist/` must also find the folder at the top."""
    try:
        compiled = re.compile(expression.replace("<rootDir>", "^"))
    except re.error:
        return None
    return lambda path: bool(compiled.search(f"/{path}"))


def any_of(matchers: Iterable[Matcher | None]) -> Matcher:
    followed = list(filter(None, matchers))
    return lambda path: any(matches(path) for matches in followed)


def _as_braces(group: re.Match[str]) -> str:
    is_optional, choices = group[1], group[2].split("|")
    choices += [""] if is_optional else []
    return "{" + ",".join(choices) + "}" if len(choices) > 1 else choices[0]
