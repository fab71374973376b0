"""The `testguard` command."""

import io
import os
import sys
from contextlib import suppress

from testguard.model.start import start_quickly


def main() -> None:
    start_quickly()
    from testguard.analysis.secrecy import Secrets, holding
    from testguard.cli.group import testguard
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
