"""`testguard verify`."""

from pathlib import Path
from typing import BinaryIO

import click

from testguard.cli import options
from testguard.cli.output import show
from testguard.pipeline.stages import verify


@click.command("verify", epilog="Example: testguard verify evidence --base main --candidate HEAD")
@click.argument("bundle", type=options.PATH)
@click.option("--pubkey", type=click.File("rb"), metavar="PEM", multiple=True, help="Default: the base plan's keys.")
@options.base
@options.candidate
@options.output_format
def command(
    bundle: Path, pubkey: tuple[BinaryIO, ...], base: str | None, candidate: str | None, output_format: str
) -> int:
    """Check a bundle's signature, digests and commits, and judge it again."""
    keys = [file.read() for file in pubkey]
    return show(verify(bundle, base=base, candidate=candidate, public_keys=keys), output_format)
