"""Taking a `go test` command apart, as Go does, so that flags can be added and packages left out."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from testguard.model.paths import name_of

_FLAG = re.compile(r"--?(?:test\.)?([^=]*)(?:=(.*))?", re.DOTALL)
_WITH_VALUE = re.compile(
    "C|o|p|exec|vet|tags|mod|modfile|overlay|pgo|pkgdir|toolexec|compiler|buildmode|installsuffix|outputdir|trace"
    r"|(asm|gc|gccgo|ld)flags|cover(mode|pkg)|\w+profile(rate|fraction)?"
    "|run|skip|list|count|cpu|parallel|shuffle|timeout|bench(time)?|fuzz(time|minimizetime)?"
)
_WITHOUT_VALUE = re.compile(
    "[acnvx]|json|race|[am]san|cover|work|buildvcs|linkshared|modcacherw|trimpath"
    "|short|failfast|fullpath|benchmem|artifacts"
)


@dataclass(frozen=True)
class GoCommand:
    start: tuple[str, ...]
    """All up to the arguments of `go test`."""
    flags: tuple[tuple[str, str | None], ...]
    packages: tuple[str, ...] | None
    """None where they cannot be told."""
    rest: tuple[str, ...]
    """What Go passes on to the tests."""

    def value(self, name: str) -> str | None:
        """As with Go, the last counts."""
        return next((value or "" for flag, value in reversed(self.flags) if flag == name), None)

    def with_flag(self, name: str, value: str | None = None) -> "GoCommand":
        others = (flag for flag in self.flags if flag[0] != name)
        return replace(self, flags=(*others, (name, value)))

    @property
    def argv(self) -> tuple[str, ...]:
        flags = (f"-{name}" if value is None else f"-{name}={value}" for name, value in self.flags)
        return (*self.start, *flags, *(self.packages or ()), *self.rest)


def parse(argv: Sequence[str], events: str = "") -> GoCommand | None:
    """Return None for a wrapper. gotestsum prints no events, so it is told to write them to the file `events`."""
    words = [word for word in argv if word != "{args}"]
    for at, (word, following) in enumerate(pairwise([*words, ""])):
        if re.fullmatch(r"go(1[\w.]+|tip)?", name_of(word)) and following == "test":
            return _go_test(words[: at + 2], words[at + 2 :])
        if name_of(word).partition("@")[0] == "gotestsum" and "--raw-command" not in words:
            return _gotestsum(words, at, events)
    return None


def _gotestsum(words: list[str], at: int, events: str) -> GoCommand:
    end = words.index("--", at) if "--" in words[at:] else len(words)
    names_packages = any(word.startswith("--packages") for word in words[at:end])
    arguments = words[end + 1 :] or ([] if names_packages else ["./..."])
    # Its reruns refuse to start unless it is told the packages by its own option.
    if not names_packages and end == len(words) and any(word.startswith("--rerun-fails") for word in words):
        return _gotestsum([*words, "--packages=./..."], at, events)
    command = _go_test([*words[:end], f"--jsonfile={events}", "--max-fails=0", "--"], arguments)
    return (
        replace(command, packages=None, rest=(*(command.packages or ()), *command.rest)) if names_packages else command
    )


def _go_test(start: list[str], arguments: list[str]) -> GoCommand:
    flags: list[tuple[str, str | None]] = []
    packages: list[str] = []
    rest: list[str] = []
    pending = iter(arguments)
    for word in pending:
        flag = _FLAG.fullmatch(word)
        if flag is None:
            (rest if rest else packages).append(word)
        elif flag[1] in ("", "args"):
            rest += [word, *pending]
        elif _WITH_VALUE.fullmatch(flag[1]):
            flags.append((flag[1], next(pending, "") if flag[2] is None else flag[2]))
        elif _WITHOUT_VALUE.fullmatch(flag[1]):
            flags.append((flag[1], flag[2]))
        else:
            rest.append(word)
    # A flag that a later Go knows may stand before the packages.
    return GoCommand(tuple(start), tuple(flags), None if rest and not packages else tuple(packages), tuple(rest))
