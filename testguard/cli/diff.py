"""`testguard diff`."""

import click

from testguard.cli import options
from testguard.cli.output import show
from testguard.pipeline.static import diff


@click.command("diff", epilog="Example: testguard diff --base HEAD")
@options.base
@options.candidate
@options.output_format
def command(base: str | None, candidate: str | None, output_format: str) -> int:
    """Show the findings that need no test run, for hooks and editors."""
    return show(diff(base=base, candidate=candidate), output_format)
