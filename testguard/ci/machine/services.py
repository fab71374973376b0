"""Service containers, written as in a GitHub job. A reusable workflow cannot be given its caller's own."""

import json
import shlex
import subprocess
import tempfile
import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from typing import Annotated

from pydantic import AfterValidator, Field, RootModel

from testguard.ci.machine.secrets import check_not_empty
from testguard.forges.log import say
from testguard.model.codes import Code
from testguard.model.finding import GateError
from testguard.model.plan import Section
from testguard.model.wire import digest_of
from testguard.plan.document import parse_document

_START_SECONDS = 600
_POLL_SECONDS = 0.5
_LOG_LINES = 30


def _splittable(text: str) -> str:
    shlex.split(text)
    return text


def _on_loopback(port: str) -> str:
    """A lone port keeps its number, because the plan could not learn of one that Docker picks."""
    if ":" not in port:
        port = f"{port.partition('/')[0]}:{port}"
    return f"127.0.0.1:{port}" if port.count(":") == 1 else port


_Words = Annotated[str, AfterValidator(_splittable)]


class Login(Section):
    username: str
    secret: str
    """The name of the test secret that is the password. An input cannot hold a secret itself."""


class Container(Section):
    image: Annotated[str, Field(pattern=r"^\w\S*$")]
    env: dict[str, str] = Field(default_factory=dict)
    ports: tuple[Annotated[str, AfterValidator(_on_loopback)], ...] = ()
    volumes: tuple[str, ...] = ()
    options: _Words = ""
    entrypoint: str | None = None
    command: _Words = ""
    credentials: Login | None = None


class _Containers(RootModel[dict[Annotated[str, Field(pattern=r"^\w[\w.-]*$")], Container]]):
    pass


def read_services(text: str) -> dict[str, Container]:
    try:
        return parse_document(text.encode(), "services").validate(_Containers).root if text.strip() else {}
    except GateError as error:
        message = f"line {error.finding.line} of the input `services`: {error.finding.message}"
        raise GateError(Code.USAGE_ERROR, message, help="see docs/github-machine.md") from error


def digest_of_services(services: Mapping[str, Container]) -> str:
    """It goes into the evidence, so it leaves out all that could hold a password."""
    kinds = {name: [each.image, each.ports, each.entrypoint, sorted(each.env)] for name, each in services.items()}
    return digest_of(kinds) if kinds else ""


@contextmanager
def running(services: Mapping[str, Container], secrets: Mapping[str, str]) -> Iterator[None]:
    """Start all, wait until each is healthy, and remove them afterwards. They know each other by name."""
    network = f"testguard-{uuid.uuid4().hex[:8]}"
    with ExitStack() as stack:
        if services:
            _docker("make a network for the services", "network", "create", network)
            stack.callback(_discard, "network", "rm", network)
        for name, service in services.items():
            say(f"starting the service {name} from {service.image}")
            if service.credentials:
                _pull(service.image, service.credentials, secrets)
            container = f"{network}-{name}"
            stack.callback(_discard, "rm", "--force", "--volumes", container)
            place = (f"--name={container}", f"--network={network}", f"--network-alias={name}")
            _docker(f"start the service {name}", "run", "--detach", *place, *_arguments(service))
        for name in services:
            _await_health(name, f"{network}-{name}")
        yield


def _arguments(service: Container) -> list[str]:
    return [
        *(f"--env={name}={value}" for name, value in service.env.items()),
        *(f"--publish={port}" for port in service.ports),
        *(f"--volume={volume}" for volume in service.volumes),
        *([] if service.entrypoint is None else [f"--entrypoint={service.entrypoint}"]),
        *shlex.split(service.options),
        service.image,
        *shlex.split(service.command),
    ]


def _pull(image: str, login: Login, secrets: Mapping[str, str]) -> None:
    """The login is gone before any test starts."""
    password = secrets.get(login.secret, "")
    check_not_empty({login.secret: password})
    host, has_path, _ = image.partition("/")
    registry = [host] if has_path and ("." in host or ":" in host or host == "localhost") else []
    with tempfile.TemporaryDirectory() as folder:
        settings, user = f"--config={folder}", f"--username={login.username}"
        _docker(f"log in for {image}", settings, "login", user, "--password-stdin", *registry, stdin=password)
        _docker(f"pull {image}", settings, "pull", "--quiet", image)


def _await_health(name: str, container: str) -> None:
    """Without a health check, a container counts as ready once it runs."""
    deadline = time.monotonic() + _START_SECONDS
    while True:
        state = json.loads(_docker(f"inspect the service {name}", "inspect", "--format={{json .State}}", container))
        health = (state.get("Health") or {}).get("Status") or "healthy"
        if not state["Running"] or health != "starting" or time.monotonic() > deadline:
            break
        time.sleep(_POLL_SECONDS)
    if not state["Running"] or health != "healthy":
        problem = "did not pass its health check" if state["Running"] else f"exited with {state['ExitCode']}"
        log = _call("logs", f"--tail={_LOG_LINES}", container)
        raise GateError(
            Code.ENVIRONMENT_FAULT,
            f"the service {name} {problem}",
            help="check its `env` and `options` in the workflow's input `services`",
            detail=(log.stdout + log.stderr).strip() or None,
        )


def _docker(purpose: str, *arguments: str, stdin: str = "") -> str:
    done = _call(*arguments, stdin=stdin)
    if done.returncode:
        advice = "check the workflow's input `services`, and that the runner has Docker"
        raise GateError(Code.ENVIRONMENT_FAULT, f"cannot {purpose}", help=advice, detail=done.stderr.strip())
    return done.stdout


def _discard(*arguments: str) -> None:
    """The tests' result stands, whether or not this works."""
    with suppress(GateError):
        _call(*arguments)


def _call(*arguments: str, stdin: str = "") -> subprocess.CompletedProcess[str]:
    command = ["docker", *arguments]
    try:
        return subprocess.run(
            command, input=stdin, capture_output=True, errors="replace", timeout=_START_SECONDS, check=False
        )
    except FileNotFoundError as error:
        message = "service containers need the program docker"
        raise GateError(Code.TOOL_MISSING, message, help="choose a runner that has Docker") from error
    except subprocess.TimeoutExpired as error:
        message = f"Docker did not answer within {_START_SECONDS} s"
        raise GateError(Code.ENVIRONMENT_FAULT, message, help="run all jobs again") from error
