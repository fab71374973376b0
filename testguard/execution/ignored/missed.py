"""Whether a run failed for want of a file that its copy did not get."""

import re
from collections.abc import Iterable, Iterator, Sequence

from testguard.adapters.registry import source_extensions
from testguard.adapters.toolchain import known_tools, names_in
from testguard.execution.ignored.builds import is_extension_module
from testguard.execution.ignored.supplies import Withheld
from testguard.model.cases import Outcome
from testguard.model.facts import Reading
from testguard.model.paths import extension


def missed(readings: Iterable[Reading], withheld: Sequence[Withheld]) -> tuple[Withheld, str] | None:
    """Return the first such file, and the words in which the run missed it."""
    for reading in readings if withheld else ():
        for name, words in dict(not_found(reading)).items():
            relative = name.removeprefix(f"{reading.attempt.root}/")
            if found := next((each for each in withheld if _answers_to(relative, each)), None):
                return found, words
    return None


def not_found(reading: Reading) -> Iterator[tuple[str, str]]:
    """Yield the name of each module or file that the run looked for in vain, with the words that say so."""
    texts = {case.message for case in reading.report.cases if case.outcome is Outcome.FAILED}
    texts |= {problem.detail or "" for problem in reading.report.problems}
    for text in sorted(texts):
        yield from names_in(text, known_tools().not_found)


def _answers_to(name: str, withheld: Withheld) -> bool:
    path = withheld.path
    if extension(path) in source_extensions() or is_extension_module(path):
        # An import names the module or a package above it, from wherever the search starts.
        return _holds(_module_parts(path), _module_parts(name))
    if withheld.build and any(f"{name}/".startswith(f"{own}/") for own in withheld.build.names):
        return True
    # A file is named from any folder, so either path may be a part of the other.
    steps, own = [step for step in name.split("/") if step not in ("", ".", "..")], path.split("/")
    return _holds(own, steps) or _holds(steps, own) or bool(withheld.build and own[-1] in steps)


def _module_parts(name: str) -> list[str]:
    return [part for part in re.split(r"[/.]", name) if part and part not in known_tools().implied_parts]


def _holds(whole: list[str], part: list[str]) -> bool:
    return bool(part) and any(whole[start : start + len(part)] == part for start in range(len(whole)))
