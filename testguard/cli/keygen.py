"""`testguard keygen`."""

from pathlib import Path

import click

from testguard.cli import options
from testguard.model.keys import KEY_VARIABLE
from testguard.model.plan import PLAN_PATH


@click.command(epilog="Example: testguard keygen --out ~/keys/shop.pem")
@click.option(
    "--out", type=options.PATH, metavar="FILE", help="A new file outside any checkout. Default: in the git folder."
)
def command(out: Path | None) -> int:
    """Make an Ed25519 key pair for signing evidence, and print the lines for the plan."""
    from testguard.onboarding.keygen import write_key_pair

    pair = write_key_pair(out)
    click.echo(
        f"Private key: {pair.private}\nPublic key:  {pair.public}\nKey id:      {pair.key_id}\n\n"
        f"1. Store the private key as the secret {KEY_VARIABLE} of the judging job, then delete the file.\n"
        f"2. Add these lines to {PLAN_PATH}:\n",
        err=True,
    )
    click.echo(pair.plan_lines, nl=False)
    return 0
