"""Whether the tests can start the programs that a suite needs, also those that a wrapper starts."""

import re
from collections.abc import Sequence

from testguard.adapters.registry import runner_for
from testguard.adapters.runner import Tooling
from testguard.adapters.toolchain import known_tools, names_in
from testguard.isolation.sandbox import Sandbox
from testguard.model.cases import Outcome
from testguard.model.codes import Code
from testguard.model.facts import Reading
from testguard.model.finding import GateError
from testguard.model.plan import Isolation, Suite
from testguard.model.source import Tree, text_of
from testguard.source.commands import scripts_of, shell_lines

_WORD = re.compile(r"(?<![\w$./-])[\w./][\w.+/-]*")
_REMEDY = "install bubblewrap, or put it where every user can read it, or set TESTGUARD_ISOLATION=process"


def out_of_reach(sandbox: Sandbox, suite: Suite, base: Tree, tooling: Tooling, programs: Sequence[str]) -> str | None:
    """Name a program, or a folder, that the caller can use and the tests cannot.

    `programs` start the suite. Scripts are read on the base, or a change could name a program to get a weaker level.
    """
    if missing := next((name for name in programs if not sandbox.can_start(name, tooling.path, suite.directory)), None):
        return missing
    if sandbox.level is not Isolation.USER:
        return None
    runner = runner_for(suite.runner)
    # What `setup` installs comes before the machine's programs of the same name.
    named = set() if suite.setup and tooling.path else _words_of_scripts(suite, base)
    return sandbox.closed_place({*runner.programs, *named}, tooling.path, suite.directory, runner.homes)


def demand_reach(sandbox: Sandbox, tooling: Tooling, reading: Reading) -> None:
    """Raise if a run failed because its uid may not start a program of the machine."""
    texts = [case.message for case in reading.report.cases if case.outcome is Outcome.FAILED]
    texts += [] if reading.sound and reading.attempt.exit.code == 0 else [reading.log_excerpt]
    denied = {name for name, _ in names_in("\n".join(texts), known_tools().not_allowed)}
    if denied and sandbox.level is Isolation.USER and (closed := sandbox.closed_place(denied, tooling.path)):
        message = f"at `user` isolation the tests run as another user, who may not use {closed}"
        raise GateError(Code.ENVIRONMENT_FAULT, message, help=_REMEDY, detail=reading.log_excerpt)


def _words_of_scripts(suite: Suite, base: Tree) -> set[str]:
    lines = [" ".join(argv) for argv in (suite.command or (), *suite.setup)]
    lines += [line for path in scripts_of(suite, base) for line in shell_lines(text_of(base, path) or "")]
    return set(_WORD.findall("\n".join(lines)))
