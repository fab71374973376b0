"""`testguard doctor`."""

import itertools
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

import click

from testguard.cli import options
from testguard.cli.output import progress

if TYPE_CHECKING:
    from testguard.onboarding.doctor import Diagnosis

_OUTPUT_LINES = 15
_COLOURS = {"ok": "green", "absent": "yellow", "problem": "red"}


@click.command(epilog="Example: testguard doctor --base main")
@options.base
@click.option("--run", is_flag=True, help="Run the plan's setup and list the tests, as a bare CI machine would.")
@options.output_format
def command(base: str | None, run: bool, output_format: str) -> int:
    """Check the tools, the isolation levels and the plan. Nothing is installed outside a sandbox.

    Exit codes: 0 ready; 4 something would stop a check.
    """
    from testguard.onboarding.doctor import diagnose

    with progress() if run else nullcontext() as update:
        found = diagnose(Path.cwd(), base, run=run, progress=update)
    click.echo(found.model_dump_json(indent=2) if output_format == "json" else "\n".join(_lines(found)))
    return 4 if found.problems else 0


def _lines(found: "Diagnosis") -> Iterator[str]:
    from testguard.render.words import plural, printable

    yield f"TestGuard {found.version} on {found.platform}"
    width = max(len(check.name) for check in found.checks)
    for area, checks in itertools.groupby(found.checks, lambda check: check.area):
        yield f"\n{area.capitalize()}"
        for check in checks:
            status = click.style(f"{check.status:<7}", fg=_COLOURS[check.status])
            yield f"  {status}  {check.name:<{width}}  {printable(check.detail)}"
            if check.help:
                yield f"{'':{width + 13}}help: {printable(check.help)}"
            for line in (*check.lines, *(check.output or "").splitlines()[-_OUTPUT_LINES:]):
                yield f"{'':{width + 15}}{printable(line)}"
    yield f"\nNot ready: {plural(found.problems, 'problem')}." if found.problems else "\nReady."
