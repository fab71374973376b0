"""The `testguard` command. Each subcommand is a module with a `command`, imported only when it is called."""

import importlib
import io
import os
import sys
from contextlib import suppress

import click

from testguard.model.start import start_quickly
from testguard.model.version import VERSION

COMMANDS = (
    *("check", "diff", "history", "plan", "run", "judge"),
    *("keygen", "sign", "verify", "report", "trace", "inspect"),
    *("init", "hook", "setup", "doctor", "demo", "prune", "ci"),
)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = importlib.import_module(f"{__name__}.{cmd_name}").command
        return command


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="Example: testguard check --base main",
)
@click.version_option(VERSION, prog_name="testguard")
def testguard() -> None:
    """Did the tests that had to run really run, on this code, as strict as they were approved, and pass?

    Exit codes: 0 allow, 2 block, 3 needs approval, 4 no decision.
    """


def main() -> None:
    start_quickly()
    from testguard.analysis.secrecy import Secrets, holding
    from testguard.cli.output import run_command

    if isinstance(sys.stdout, io.TextIOWrapper):
        # A test's name may not fit the terminal's encoding.
        sys.stdout.reconfigure(errors="backslashreplace")
    # Unlike a caller of the library, a command has no secrets but those that its environment names.
    with holding(Secrets(may_exist=False)):
        status = run_command(testguard, sys.argv[1:])
    # All is cleaned up by now, and taking the interpreter apart would add a twentieth to a `diff`.
    for stream in filter(None, (sys.stdout, sys.stderr)):
        with suppress(OSError):
            stream.flush()
    os._exit(status)
