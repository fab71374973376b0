from pathlib import Path

import click

from testguard.cli import options
from testguard.cli.output import progress, show
from testguard.pipeline.stages import check


@click.command("check", epilog="Example: testguard check --base main")
@options.base
@options.candidate
@options.out
@options.retry_of
@options.jobs
@options.no_cache
@options.output_format
def command(
    base: str | None,
    candidate: str | None,
    out: Path | None,
    retry_of: tuple[Path, ...],
    jobs: int,
    no_cache: bool,
    output_format: str,
) -> int:
    """Freeze the base's plan, run the tests, and judge the change."""
    with progress() as update:
        result = check(
            base=base, candidate=candidate, out=out, retry_of=retry_of, jobs=jobs, cache=not no_cache, progress=update
        )
    return show(result, output_format)
