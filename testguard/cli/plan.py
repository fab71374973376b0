import sys

import click

from testguard.change.change import open_change
from testguard.cli import options
from testguard.render.terminal import print_plan


@click.command("plan", epilog="Example: testguard plan --base main --format json")
@options.base
@options.candidate
@options.output_format
def command(base: str | None, candidate: str | None, output_format: str) -> int:
    """Print the frozen plan, with the reason and origin of each obligation."""
    with open_change(".", base, candidate) as change:
        if output_format == "json":
            click.echo(change.frozen.as_json())
        else:
            print_plan(change.frozen, {job.suite: change.command(job) for job in change.suites}, sys.stdout)
    return 0
