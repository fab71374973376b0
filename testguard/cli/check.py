"""`testguard check`."""

from typing import Any

import click

from testguard.cli import options
from testguard.cli.output import progress, show
from testguard.pipeline.stages import check


@click.command("check", epilog="Example: testguard check --base main")
@options.base
@options.candidate
@options.plan
@options.out
@options.retry_of
@options.baseline
@options.jobs
@options.no_cache
@options.output_format
def command(output_format: str, **arguments: Any) -> int:
    """Freeze the base's plan, run the tests, and judge the change."""
    with progress() as update:
        result = check(**arguments, progress=update)
    return show(result, output_format)
