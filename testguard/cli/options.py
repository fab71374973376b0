"""Options that several commands share. Each is named as the library's argument is."""

from pathlib import Path

import click

from testguard.model.evidence import Shard

PATH = click.Path(path_type=Path)

base = click.option(
    "--base", metavar="REF", help="The protected branch. Default: the remote's default branch, else main or master."
)
candidate = click.option(
    "--candidate", metavar="REF", help="The commit to judge. Default: the working tree, uncommitted files included."
)
plan = click.option(
    "--plan", type=PATH, metavar="FILE", help="Try this plan in place of the base's. The evidence cannot be signed."
)
output_format = click.option(
    "--format", "output_format", type=click.Choice(["text", "json"]), default="text", help="What to print on stdout."
)
out = click.option("--out", type=PATH, metavar="BUNDLE", help="A new folder for the evidence.")
retry_of = click.option(
    "--retry-of", type=PATH, metavar="BUNDLE", multiple=True, help="An earlier attempt, whose failures still count."
)
baseline = click.option(
    "--baseline", type=PATH, metavar="BUNDLE", help="Signed evidence of the base's tree, so that the base need not run."
)
jobs = click.option(
    "--jobs", type=click.IntRange(1, 64), default=1, metavar="N", help="Split each suite over N sandboxes."
)
source = click.option("--source", metavar="OWNER/REPO@COMMIT", help="Your copy of TestGuard, for the CI files.")
gate_project = click.option(
    "--gate-project",
    metavar="PATH",
    help="On GitLab, the project that runs the gate. Default: the present one; `setup` makes one if there is none.",
)
no_cache = click.option(
    "--no-cache",
    "cache",
    is_flag=True,
    callback=lambda _context, _option, given: not given,
    help="Neither use nor store cached runs of the base.",
)


def parse_shard(context: click.Context, parameter: click.Parameter, text: str | None) -> Shard | None:
    if text is None:
        return None
    index, _, count = text.partition("/")
    try:
        return Shard(index=int(index), count=int(count))
    except ValueError as error:
        raise click.BadParameter("write I/N, such as 1/4, with I from 1 to N and N at most 1024") from error
