"""`testguard sign`."""

import os
from pathlib import Path

import click

from testguard.cli import options
from testguard.model.codes import Code
from testguard.model.finding import GateError
from testguard.model.keys import KEY_VARIABLE


@click.command(epilog="Example: testguard sign evidence --key ~/keys/shop.pem")
@click.argument("bundle", type=options.PATH)
@click.option(
    "--key", type=options.PATH, metavar="FILE", help=f"The private key. Default: the text of ${KEY_VARIABLE}."
)
def command(bundle: Path, key: Path | None) -> int:
    """Sign a judged bundle, so that `verify` can tell where it came from."""
    from testguard.evidence.signing import ATTESTATION, claimed_signers, read_key, sign_bundle

    if key is None and not os.environ.get(KEY_VARIABLE):
        raise GateError(
            Code.USAGE_ERROR, "there is no key to sign with", help=f"give --key FILE, or set {KEY_VARIABLE}"
        )
    sign_bundle(bundle, read_key(key) if key else os.fsencode(os.environ[KEY_VARIABLE]))
    click.echo(f"Wrote {bundle / ATTESTATION}, signed with key {claimed_signers(bundle)[-1]}")
    return 0
