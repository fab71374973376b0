"""The list of subcommands. Each is a module with a `command`, imported only when it is called."""

import importlib

import click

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
        command: click.Command = importlib.import_module(f"{__package__}.{cmd_name}").command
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
