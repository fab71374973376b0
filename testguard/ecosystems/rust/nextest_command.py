"""The parts of a command line that starts nextest."""

from collections.abc import Collection, Sequence
from typing import NamedTuple


class Options(NamedTuple):
    """Some words of a command line."""

    words: tuple[str, ...]

    def values(self, *names: str) -> list[str]:
        return self._parted(names)[0]

    def without(self, flags: Collection[str] = (), valued: Collection[str] = ()) -> "Options":
        return Options(tuple(word for word in self._parted(valued)[1] if word not in flags))

    def _parted(self, names: Collection[str]) -> tuple[list[str], list[str]]:
        """Return the values of these options, and the other words. `-j 2`, `-j2` and `--jobs=2` are all read."""
        values, others = [], []
        words = iter(self.words)
        for word in words:
            name, _, value = word.partition("=")
            if word in names:
                values.append(next(words, ""))
            elif name in names:
                values.append(value)
            elif word[:2] in names:
                values.append(word[2:])
            else:
                others.append(word)
        return values, others


class NextestCommand(NamedTuple):
    launcher: tuple[str, ...]
    """All the words before the options, such as `cargo +beta nextest run` or `cargo llvm-cov nextest`."""
    options: Options
    filters: tuple[str, ...]
    """From `--` on."""

    @classmethod
    def of(cls, command: Sequence[str]) -> "NextestCommand | None":
        """None for a wrapper, such as a script, whose words do not show what nextest gets."""
        words = [word for word in command if word != "{args}"]
        if "nextest" not in words or not any(word.endswith(("cargo", "cargo-nextest")) for word in words):
            return None
        start = words.index("nextest") + 1
        end = words.index("--", start) if "--" in words[start:] else len(words)
        options = words[start:end]
        # Options such as the profile may also stand before the subcommand.
        subcommand = [word for word in options if word in ("run", "r")][:1]
        if subcommand:
            options.remove(subcommand[0])
        elif "llvm-cov" not in words[:start]:
            return None
        return cls((*words[:start], *subcommand), Options(tuple(options)), tuple(words[end:]))

    @property
    def is_plain(self) -> bool:
        """Nothing stands between Cargo and nextest, so `list` can take the place of `run`."""
        return "llvm-cov" not in self.launcher
