"""Whether a run failed for want of a file that its copy did not get."""

import re
from collections.abc import Iterable, Iterator, Sequence

from testguard.execution.ignored.supplies import Withheld
from testguard.model.cases import Outcome
from testguard.model.facts import Reading

_NOT_FOUND = re.compile(
    r"cannot import name '(?P<member>\w+)' from (?:partially initialized module )?'(?P<owner>[\w.]+)'"
    r"|(?:No module named|No such file or directory:|no such file or directory, \w+|Cannot find (?:module|package)"
    r"|Failed to (?:resolve (?:import|entry for package)|load url)|couldn't read|file not found for module"
    r"|can't open file|symbol: +class) ['\"`]?(?P<name>[^\s'\"`]+)"
    r"|(?P<library>[^\s'\"`:]+): (?:cannot open shared object|No such file)"
)
_SUFFIXES = {"py", "js", "mjs", "cjs", "ts", "mts", "cts", "jsx", "tsx", "index", "__init__"}


def missed(readings: Iterable[Reading], withheld: Sequence[Withheld]) -> tuple[Withheld, str] | None:
    """Return the first such file, and the words in which the run missed it."""
    for reading in readings if withheld else ():
        for name, words in dict(not_found(reading)).items():
            wanted = _parts(name.removeprefix(reading.attempt.root))
            for each in withheld:
                is_package = each.build and any(f"{name}/".startswith(f"{own}/") for own in each.build.names)
                if is_package or _overlap(wanted, _parts(each.path)):
                    return each, words
    return None


def not_found(reading: Reading) -> Iterator[tuple[str, str]]:
    """Yield the name of each module or file that the run looked for in vain, with the words that say so."""
    texts = {case.message for case in reading.report.cases if case.outcome is Outcome.FAILED}
    texts |= {problem.detail or "" for problem in reading.report.problems}
    for text in sorted(texts):
        for found in _NOT_FOUND.finditer(text):
            yield found["name"] or found["library"] or f"{found['owner']}.{found['member']}", found[0]


def _parts(name: str) -> list[str]:
    return [part for part in re.split(r"[/.]", name) if part and part not in _SUFFIXES]


def _overlap(wanted: list[str], path: list[str]) -> bool:
    """The name is a part of the path, as an import is, or it goes on from the path's end, into a folder."""
    starts = (path[start:] for start in range(len(path)))
    return bool(wanted) and any(rest[: len(wanted)] == wanted or wanted[: len(rest)] == rest for rest in starts)
