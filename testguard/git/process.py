"""Calling git so that it runs no hook and writes nothing that was not asked for."""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from testguard.model.codes import Code
from testguard.model.finding import GateError
from testguard.model.source import MAX_SOURCE_BYTES

_SETTINGS = (
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "core.splitIndex=false",
    "core.untrackedCache=false",
    "core.safecrlf=false",
    # Settings by which git would miss an edit.
    "core.ignoreStat=false",
    "core.trustctime=true",
    "core.checkStat=default",
    # A large file is streamed into a pack and out of it, and is never in memory whole.
    f"core.bigFileThreshold={MAX_SOURCE_BYTES}",
    "core.packedGitWindowSize=16m",
    "core.packedGitLimit=64m",
    "maintenance.auto=false",
    "commit.gpgsign=false",
    "gc.auto=0",
)
# Git sets these for hooks, and they would point every call at the hook's repository.
_INHERITED = {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR", "GIT_PREFIX"}
_FIXED = {
    "LC_ALL": "C",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_TERMINAL_PROMPT": "0",
    # The same trees must give the same commits, on any machine.
    **{
        f"GIT_{who}_{key}": value
        for who in ("AUTHOR", "COMMITTER")
        for key, value in (("NAME", "TestGuard"), ("EMAIL", "testguard@localhost"), ("DATE", "2001-01-01T00:00:00Z"))
    },
}


class Git(NamedTuple):
    folder: Path
    env: Mapping[str, str] = {}

    def using(self, **env: str | Path) -> "Git":
        return Git(self.folder, {**self.env, **{name: str(value) for name, value in env.items()}})

    def start(self, *arguments: str) -> subprocess.Popen[bytes]:
        inherited = {name: value for name, value in os.environ.items() if name not in _INHERITED}
        settings = [part for setting in _SETTINGS for part in ("-c", setting)]
        try:
            return subprocess.Popen(
                ["git", *settings, "-C", self.folder, *arguments],
                env={**inherited, **_FIXED, **self.env},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                # Ctrl-C is for TestGuard, which still needs git to judge what has finished.
                start_new_session=True,
            )
        except FileNotFoundError as error:
            raise GateError(Code.TOOL_MISSING, "git is not on PATH", help="install git 2.38 or newer") from error

    def attempt(self, *arguments: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        """Run a command whose failure is an answer."""
        with self.start(*arguments) as process:
            stdout, stderr = process.communicate(stdin)
        return subprocess.CompletedProcess(arguments, process.returncode, stdout, stderr)

    def output(self, *arguments: str, stdin: bytes = b"") -> bytes:
        done = self.attempt(*arguments, stdin=stdin)
        if done.returncode:
            raise GateError(Code.ENVIRONMENT_FAULT, f"`git {arguments[0]}` failed: {os.fsdecode(done.stderr).strip()}")
        return done.stdout

    def line(self, *arguments: str, stdin: bytes = b"") -> str:
        return os.fsdecode(self.output(*arguments, stdin=stdin)).removesuffix("\n")

    def has(self, commit: str) -> bool:
        return self.attempt("cat-file", "-e", f"{commit}^{{commit}}").returncode == 0

    def fields(self, *arguments: str, stdin: bytes = b"") -> list[str]:
        """Return the output of a command that was given `-z`."""
        return os.fsdecode(self.output(*arguments, stdin=stdin)).split("\0")[:-1]
