"""`testguard ci`"""

from collections.abc import Callable
from typing import Any

import click

from testguard.cli import options

_MAX_SHARDS = 200  # The most that GitLab's `parallel:` takes.


def _input(name: str, **details: Any) -> Callable[[Callable[..., int]], Callable[..., int]]:
    """CI files hand their inputs over as variables, which no shell gets to interpret."""
    return click.option(f"--{name}", envvar=f"TESTGUARD_{name.upper().replace('-', '_')}", show_envvar=True, **details)


@click.command("ci", epilog="Example: testguard ci resolve --bases 'main release/*' --shards 4")
@click.argument("stage", type=click.Choice(["resolve", "announce", "execute", "judge", "close", "all"]))
@_input("pin", default="", metavar="JSON", help="What `resolve` gave. Without it, the stage resolves the event itself.")
@_input("bases", default="", metavar="BRANCHES", help="The branches to judge changes to. Default: the default branch.")
@_input("pull-request", default="", metavar="N", help="The pull or merge request of a manual run.")
@_input("rerun", is_flag=True, help="Run the tests even if the stored evidence is current.")
@_input("advisory", is_flag=True, help="Post the result as `testguard (advisory)`, and never fail the job.")
@_input("shards", type=click.IntRange(1, _MAX_SHARDS), default=1, metavar="N", help="How many execute jobs to plan.")
@_input("shard", metavar="I/N", callback=options.parse_shard, help="The part to run. GitLab's `parallel:` sets it.")
@_input("suites", default="", metavar="NAMES", help="The suites to run. Default: all.")
@_input("environment", metavar="NAME", help="The plan's environment to run. Default: all.")
@_input("jobs", type=click.IntRange(1, 64), default=1, metavar="N", help="Split each suite over N sandboxes.")
@_input("services", default="", metavar="YAML", help="Containers to start for the tests, written as in a GitHub job.")
@_input("docker-socket", is_flag=True, help="Lend the tests Docker's socket, with which they can leave the sandbox.")
@_input("trust-forks", is_flag=True, help="Give a fork's pull request the test secrets and that socket too.")
@_input("full-clone", type=bool, default=True, metavar="BOOLEAN", help="Give the tests old files. Default: true.")
@_input("evidence", default="", metavar="PATTERN", help="This run's bundles. Default: download them.")
@_input(
    "baseline", type=options.PATH, metavar="FILE", help="The signed baseline that `resolve` wrote, if it found one."
)
@_input("outcomes", default="", metavar="JOB=RESULT", help="How the earlier jobs ended, for the judge to name a cause.")
@_input("out", type=options.PATH, metavar="FOLDER", help="A new folder for the bundle and the reports.")
def command(stage: str, suites: str, **rest: Any) -> int:
    """Run one stage in GitHub Actions or GitLab CI.

    Secrets come only from variables: TESTGUARD_TOKEN, TESTGUARD_SUBMODULE_TOKEN, TESTGUARD_TEST_SECRETS,
    TESTGUARD_SIGNING_KEY and, with TESTGUARD_APP_ID, TESTGUARD_APP_KEY.
    """
    from testguard.ci.entry import run_stage
    from testguard.ci.settings import Settings, words

    return run_stage(stage, Settings(suites=words(suites), **rest))
