"""What the workflow adds to the machine for the tests: secrets, service containers and the Docker socket.

All of it comes from the workflow, and the base's plan says what the tests get of it. A change has no say in either.
"""

import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

import testguard
from testguard.ci.machine.docker_socket import DOCKER_HOST, relayed
from testguard.ci.machine.secrets import check_not_empty, mask, read_secrets
from testguard.ci.machine.services import digest_of_services, read_services, running
from testguard.ci.settings import Settings
from testguard.forges.base import PinnedChange
from testguard.forges.log import say


class Provision(NamedTuple):
    withheld: tuple[str, ...] = ()
    """The variables that the plan asks for and a fork does not get."""
    docker_socket: bool = False
    needs_confinement: bool = False
    """This process holds secrets, or may open a socket, and the tests must get only their share of that."""
    secrets: tuple[str, ...] = ()
    """The variables that the tests get from the test secrets."""
    services: str = ""


@contextmanager
def provided(settings: Settings, change: PinnedChange, repository: Path) -> Iterator[Provision]:
    """Start what the workflow asks for, and put what the plan's `pass-env` names where a sandbox looks for it."""
    secrets, services = read_secrets(settings.test_secrets), read_services(settings.services)
    offered = [*secrets, DOCKER_HOST] if settings.docker_socket else [*secrets]
    if not offered and not services:
        yield Provision()
        return
    mask(secrets)
    frozen = testguard.freeze(repository, base=change.base, candidate=change.candidate)
    suites = [frozen.suite(job) for job in frozen.jobs()]
    passed = tuple(name for name in offered if any(name in suite.pass_env for suite in suites))
    logins = [service.credentials.secret for service in services.values() if service.credentials]
    # The last line of a wrapped base64 value reads as a name with `=` or nothing for a value, and is not for the log.
    named = [name for name in offered if secrets.get(name) not in ("", "=")]
    if unused := [name for name in named if name not in (*passed, *logins)]:
        say(f"the tests do not get {', '.join(unused)}, which no suite that has to run lists in `pass-env`")
    if (services or settings.docker_socket) and not any(suite.network for suite in suites):
        say("no suite that has to run has `network: true`, which it needs to reach a container's ports")

    with ExitStack() as stack:
        stack.enter_context(running(services if suites else {}, secrets))
        if not settings.trusts(change):
            if passed:
                say(f"the pull request comes from a fork or Dependabot, so its tests do not get {', '.join(passed)}")
            stack.enter_context(_exported(dict.fromkeys(passed)))
            yield Provision(withheld=passed, needs_confinement=bool(offered), services=digest_of_services(services))
            return
        variables = {name: value for name, value in secrets.items() if name in passed}
        check_not_empty(variables)
        has_socket = settings.docker_socket and DOCKER_HOST in passed
        if has_socket:
            variables[DOCKER_HOST] = stack.enter_context(relayed())
        stack.enter_context(_exported(variables))
        yield Provision((), has_socket, bool(offered), tuple(variables), digest_of_services(services))


@contextmanager
def _exported(variables: Mapping[str, str | None]) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in variables}
    _export(variables)
    try:
        yield
    finally:
        _export(before)


def _export(variables: Mapping[str, str | None]) -> None:
    for name, value in variables.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value
