"""Where `HEAD` has been. Switching branches gives a file a new time, also when it ends up as it was."""

import re
from typing import NamedTuple

from testguard.git.process import Git

_MOST_MOVES = 500
_SLACK_SECONDS = 1


class _Move(NamedTuple):
    commit: str
    seconds: int
    writes_files: bool


class Reflog:
    def __init__(self, git: Git) -> None:
        log = git.attempt(
            "log", "--walk-reflogs", f"-{_MOST_MOVES}", "--date=unix", "--format=%H %gd %gs", "HEAD", "--"
        )
        entries = re.findall(rb"(?m)^(\w+) \S*@\{(\d+)\} (\w*)", log.stdout)
        self._moves = [_Move(commit.decode(), int(at), not verb.startswith(b"commit")) for commit, at, verb in entries]

    def wrote_files_at(self, seconds: float) -> bool:
        return any(move.writes_files and abs(move.seconds - int(seconds)) <= _SLACK_SECONDS for move in self._moves)

    def heads_at(self, seconds: float) -> set[str]:
        """The log has whole seconds, so it can give more than one answer, and for a time before its start none."""
        earlier = [move.commit for move in self._moves if move.seconds < int(seconds)]
        if not earlier:
            return set()
        return {earlier[0], *(move.commit for move in self._moves if move.seconds == int(seconds))}
