"""`testguard prune`."""

import click

from testguard.evidence.pruning import prune_bundles
from testguard.git.repository import open_repository
from testguard.render.words import plural


@click.command("prune", epilog="Example: testguard prune --keep 5 --days 7")
@click.option("--keep", type=click.IntRange(0), default=10, show_default=True, help="Keep this many newest bundles.")
@click.option("--days", type=click.FloatRange(0), default=0, help="Also keep all that are younger than this.")
def command(keep: int, days: float) -> int:
    """Delete old bundles from .testguard/runs."""
    with open_repository(".") as repository:
        click.echo(f"Deleted {plural(len(prune_bundles(repository.root, keep, days)), 'bundle')}.")
    return 0
