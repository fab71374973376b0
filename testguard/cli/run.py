"""`testguard run`."""

from typing import Any

import click

from testguard.cli import options
from testguard.cli.output import progress, show
from testguard.pipeline.stages import run
from testguard.render.words import printable


@click.command("run", epilog="Example: testguard run --base main --shard 1/2 --out ../shard-1")
@options.base
@options.candidate
@options.out
@click.option("--suite", "suites", metavar="S", multiple=True, help="Run only this suite.")
@click.option("--environment", metavar="E", help="Run only this environment.")
@click.option("--shard", metavar="I/N", callback=options.parse_shard, help="Run only this part of each suite.")
@options.baseline
@options.jobs
@options.no_cache
@options.output_format
def command(output_format: str, **arguments: Any) -> int:
    """Run the tests and collect evidence for `judge`.

    Exits 0 when the evidence was written, whatever it shows.
    """
    with progress() as update:
        result = run(**arguments, progress=update)
    if result.findings or output_format == "json":
        show(result, output_format)
    else:
        click.echo(printable(f"Evidence written to {result.bundle}; decide with `testguard judge`."))
    return result.exit_code if result.findings else 0
