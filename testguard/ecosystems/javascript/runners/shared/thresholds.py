"""A part of a suite cannot meet the coverage that nyc, c8 or Node demands of the whole."""

import re
from collections.abc import Sequence

from testguard.model.paths import name_of

_DEMAND = r"--(?:100|check-coverage(?:=\w+)?|test-coverage-(?:lines|branches|functions)=[\d.]+)"
COVERAGE_TOOLS = ("nyc", "c8")
_NO_DEMAND = "--check-coverage=false"  # This overrules their config files.


def without_thresholds(command: Sequence[str]) -> tuple[str, ...]:
    words: list[str] = []
    for before, word in zip(("", *command), command, strict=False):
        if before == "-c" and command[0] == "sh":
            script = re.sub(rf" {_DEMAND}(?= )", "", word)
            words.append(re.sub(rf"(?<![^ /])({'|'.join(COVERAGE_TOOLS)}) ", rf"\1 {_NO_DEMAND} ", script))
        elif name_of(word) in COVERAGE_TOOLS:
            words += (word, _NO_DEMAND)
        elif not re.fullmatch(_DEMAND, word):
            words.append(word)
    return tuple(words)
