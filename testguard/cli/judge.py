"""`testguard judge`."""

from typing import Any

import click

from testguard.cli import options
from testguard.cli.output import show
from testguard.pipeline.stages import judge


@click.command("judge", epilog="Example: testguard judge --base main ../shard-1 ../shard-2")
@click.argument("bundles", metavar="BUNDLE...", type=options.PATH, nargs=-1, required=True)
@options.base
@options.candidate
@options.out
@options.retry_of
@options.output_format
def command(output_format: str, **arguments: Any) -> int:
    """Decide from git objects and collected evidence, running no project code."""
    return show(judge(**arguments), output_format)
