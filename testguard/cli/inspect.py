"""`testguard inspect`."""

import sys
from pathlib import Path

import click

from testguard.cli import options


@click.command(epilog="Example: testguard inspect target/surefire-reports/TEST-shop.CartTest.xml")
@click.argument("file", type=options.PATH)
@options.output_format
def command(file: Path, output_format: str) -> int:
    """Show what TestGuard reads in a test, coverage or mutation report.

    \b
    Tests:     JUnit XML; Jest, Vitest and Playwright JSON; `cargo test`; `go test -json`
    Coverage:  Cobertura, JaCoCo, LCOV, Go's cover profiles
    Mutation:  Stryker, PIT, cargo-mutants, mutmut

    Exit codes: 0 clean; 2 a test failed, none passed or the run broke; 3 flaky at worst; 4 unreadable.
    """
    from testguard.pipeline.inspection import inspect_report

    found = inspect_report(file)
    if output_format == "json":
        click.echo(found.model_dump_json(indent=2))
    else:
        from testguard.render.inspection import print_inspection

        print_inspection(found, sys.stdout)
    return found.exit_code
