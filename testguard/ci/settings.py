"""What a stage is asked to do, and what `resolve` hands to the others."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from pydantic import ValidationError

from testguard.forges.base import PinnedChange
from testguard.model.codes import Code
from testguard.model.evidence import Shard
from testguard.model.finding import GateError
from testguard.model.keys import KEY_VARIABLE
from testguard.model.result import Result
from testguard.model.wire import Wire

PIN_FILE = "pin.json"
IDLE_FILE = "idle"
"""Names the stages that have nothing to do, so that their jobs need not install TestGuard."""


class Pin(Wire):
    """Every job of a run works on these commits, whatever is pushed meanwhile."""

    change: PinnedChange | None = None
    """None when the event asks for no judgement."""
    execute: bool = False
    has_baseline: bool = False
    """Signed evidence of the base's tree is stored."""
    carried: str = ""
    """Names the run for another commit with the same tree whose evidence is judged, in place of running the tests."""
    failure: Result | None = None
    """Why resolving failed. Nothing is then run or judged, and the judge posts this."""
    refused: bool = False
    """The failure is that the change's base is not listed."""
    advisory: bool = False
    """For a failure that names no change."""

    @classmethod
    def parse(cls, text: str) -> Self:
        try:
            return cls.model_validate_json(text)
        except ValidationError as error:
            advice = "pass the `pin` output of the resolve stage unchanged"
            raise GateError(Code.USAGE_ERROR, "the pin cannot be read", help=advice) from error


@dataclass(frozen=True)
class Settings:
    pin: str = ""
    bases: str = ""
    pull_request: str = ""
    rerun: bool = False
    advisory: bool = False
    shards: int = 1
    shard: Shard | None = None
    suites: tuple[str, ...] = ()
    environment: str | None = None
    jobs: int = 1
    evidence: str = ""
    """A pattern for this run's bundles, where they are not to be downloaded."""
    baseline: Path | None = None
    """The file in which `resolve` handed over the signed baseline."""
    services: str = ""
    docker_socket: bool = False
    trust_forks: bool = False
    full_clone: bool = True
    outcomes: str = ""
    """How the earlier jobs ended, as in `resolve=success execute=cancelled`."""
    out: Path | None = None
    signing_key: bytes | None = field(default=None, repr=False)
    submodule_token: str = field(default="", repr=False)
    test_secrets: str = field(default="", repr=False)

    def trusts(self, change: PinnedChange) -> bool:
        """Whether its tests may have the test secrets and the Docker socket."""
        return self.trust_forks or not change.from_fork

    def jobs_that(self, outcome: str) -> list[str]:
        return [word.removesuffix(f"={outcome}") for word in words(self.outcomes) if word.endswith(f"={outcome}")]


def words(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\s,]+", text))


def signing_key(env: Mapping[str, str]) -> bytes | None:
    value = env.get(KEY_VARIABLE, "")
    file = key_file(value)
    return file.read_bytes() if file else value.strip().encode() or None


def key_file(value: str) -> Path | None:
    """A variable holds a key or, as GitLab's variables of type File do, the path of one."""
    file = Path(value.strip())
    return file if file.is_absolute() and file.is_file() else None
