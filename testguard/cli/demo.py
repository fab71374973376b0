"""`testguard demo`."""

import sys
import textwrap

import click

from testguard.onboarding.demo import play_demo
from testguard.render.terminal import print_result


@click.command("demo", epilog="Example: testguard demo")
def command() -> int:
    """Show the gate on a built-in sample.

    Exits 0 when it behaves as shown.
    """
    surprises = 0
    for number, scene in enumerate(play_demo(), 1):
        click.echo(f"== {number}. {scene.title}\n\n{textwrap.indent(scene.patch, '    ')}\n")
        click.echo(f"$ pytest\n{scene.pytest_says}\n\n$ testguard check")
        print_result(scene.result, sys.stdout)
        click.echo()
        if not scene.as_expected:
            surprises += 1
            click.echo(f"Unexpected: pytest should pass here, and TestGuard say {scene.expected}.\n", err=True)
    return 4 if surprises else 0
