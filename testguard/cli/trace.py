"""`testguard trace`."""

from pathlib import Path

import click

from testguard.cli import options


@click.command(epilog="Example: testguard trace evidence REQ-017/AC-2")
@click.argument("bundle", type=options.PATH)
@click.argument("query", metavar="[ID]", required=False)
@options.output_format
def command(bundle: Path, query: str | None, output_format: str) -> int:
    """Go from a requirement to its evidence, or from a test to its requirements.

    ID names a requirement or a test, and `*` matches anything. Without it, list every requirement and every failing
    test.
    """
    from testguard.evidence.bundle import read_record
    from testguard.render.trace import trace, trace_text

    found = trace(read_record(bundle), query)
    click.echo(found.model_dump_json(indent=2) if output_format == "json" else trace_text(found).rstrip())
    return 0
