"""The paths that a source file spells out, as far as its text shows."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import NamedTuple

from testguard.model.paths import ancestors, extension, folder_of, is_within, join, name_of
from testguard.model.regex import Regex

_QUOTE = Regex("[\"'`]")
_LITERAL = Regex(r""""([^"\n]*)"|'([^'\n]*)'|`([^`\n]*)`""")
_ABOUT_FILES = Regex(
    r"Path|File|__dirname|import\.meta|\s/\s|DIR|PATH|ROOT|FOLDER|_(dir|path|folder)\b|\b(import|from)\s+['\"]"
    r"|\b(join\w*|resolve|open|r?glob\w*|(list|scan|iter)dir|walk|files|read\w*|load\w*|require|include_\w+!)\("
)
_ELSEWHERE = Regex(r"(?i)tmp|\btemp|tempdir|://|^\s*(#(?!\[)|//|\*)")
_JOINS_ARGUMENTS = Regex(r"\b(join\w*|resolve|Path|Paths\.get|Path\.of|File)\(")
_BETWEEN_PARTS = Regex(r"[\s)]*(/|\.(joinpath|join|resolve|r?glob)\()\s*[rf]?")
_BETWEEN_ARGUMENTS = Regex(r"\s*,\s*[rf]?")
_FILLED_IN = Regex(r"\$?\{[^}]*\}|%[sd]")
_SUFFIX = Regex(r"""["'`](\.[a-z]\w{0,9})["'`]""")
_LONGEST_LINE = 1000

Spelling = tuple[str, ...]
"""The parts of a path, from wherever it starts. `*` stands for what is computed."""


class Mention(NamedTuple):
    place: str
    """The file itself, or a folder above it."""
    is_exact: bool


def mentions(path: str, source: str, text: str) -> Iterator[Mention]:
    """Find where the file `source`, which has this text, names a path or a folder above it."""
    words = [word for word in (*path.split("/"), extension(path) or name_of(path)) if word in text]
    lines = text.splitlines() if words else []
    if not is_within(path, folder_of(source)):
        # From here no pattern leads to it, so the line must spell a part of the path.
        lines = [line for word in words for line in lines if word in line]
    spellings = {spelling for line in lines for spelling in _spellings(line)}
    return filter(None, (_mention_of(path, spelling, source) for spelling in spellings))


@lru_cache(maxsize=2**16)  # Each suite asks about each changed file, in both trees.
def _spellings(line: str) -> frozenset[Spelling]:
    """Join the literals of `ROOT / "a" / "b.json"` or `join(here, "a", "b.json")`. Temporary files are left out."""
    if len(line) > _LONGEST_LINE or not _QUOTE.search(line) or _ELSEWHERE.search(line):
        return frozenset()
    is_about_files = _ABOUT_FILES.search(line)
    found = {_parts(text) for text in _joined_literals(line) if is_about_files or "/" in text}
    return frozenset(found - {()} | {(f"*{suffix}",) for suffix in _SUFFIX.findall(line)})


def _mention_of(path: str, spelling: Spelling, source: str) -> Mention | None:
    """A path in `source` starts at its own folder or at one above it."""
    starts = ancestors(folder_of(source))
    for start in starts[:1] if "*" in spelling[0] else starts:
        parts = path.removeprefix(f"{start}/").split("/")
        if is_within(path, start) and all(map(fnmatchcase, parts, spelling)):
            used = spelling[: len(parts)]
            is_exact = len(used) == len(parts) and "*" not in used[-1]
            plain = next((length for length, part in enumerate(used) if "*" in part), len(used))
            return Mention(path if len(used) == len(parts) else join(start, *parts[:plain]), is_exact)
    return None


def _joined_literals(line: str) -> Iterator[str]:
    joins_arguments = _JOINS_ARGUMENTS.search(line)
    text, end = None, 0
    for literal in _LITERAL.finditer(line):
        gap, own = line[end : literal.start()], literal[0][1:-1]
        if text is not None and (
            _BETWEEN_PARTS.fullmatch(gap) or (joins_arguments and _BETWEEN_ARGUMENTS.fullmatch(gap))
        ):
            text = f"{text}/{own}"
        else:
            yield text or ""
            # A leading slash starts a route or a path of the machine, unless something is put before it.
            text = own if not own.startswith("/") or "+" in gap or "env!" in line else ""
        end = literal.end()
    yield text or ""


def _parts(text: str) -> Spelling:
    parts = [part for part in _FILLED_IN.sub("*", text).split("/") if part not in ("", ".", "..")]
    while parts and not parts[0].strip("*"):
        del parts[0]
    # Whatever lies below `**` is taken to be meant.
    return tuple(parts[: parts.index("**")] if "**" in parts else parts)
