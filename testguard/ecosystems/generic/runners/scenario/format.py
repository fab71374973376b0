"""A scenario file: one test of a live server, as steps."""

import json
from collections.abc import Iterable
from typing import Annotated, Self

from pydantic import Field, StrictInt, ValidationError, model_validator

from testguard.model.patterns import path_matcher
from testguard.model.plan import Section, Suite
from testguard.model.quantities import Expression, Name, Seconds, Text
from testguard.model.source import MAX_SOURCE_BYTES, Tree, text_of

Line = Annotated[str, Field(pattern=r"^[^\r\n\x00]+$")]


class Step(Section):
    name: Line
    commands: tuple[Line, ...] = ()
    expect: tuple[Expression, ...] = ()
    """Each must match the replies of this step."""
    ticks: Annotated[StrictInt, Field(gt=0)] | None = None
    player: Name | None = None
    """Whose client gets the commands and gives the replies, instead of the console."""
    within: Seconds | None = None
    """How long the replies may take to match. Console commands are repeated meanwhile."""

    @model_validator(mode="after")
    def _does_one_thing(self) -> Self:
        talks = bool(self.commands or (self.player and self.expect))
        if talks == (self.ticks is not None) or (self.ticks and (self.expect or self.player)):
            raise ValueError("a step has either `commands` with `expect`, or `ticks`")
        return self


class Scenario(Section):
    name: Line
    scope: Text = ""
    """What it does and does not show, for people."""
    players: tuple[Name, ...] = ()
    steps: Annotated[tuple[Step, ...], Field(min_length=1)]

    @model_validator(mode="after")
    def _players_are_known(self) -> Self:
        if len(set(self.players)) < len(self.players):
            raise ValueError("`players` names someone twice")
        for step in self.steps:
            if step.player not in (None, *self.players):
                raise ValueError(f"the step `{step.name}` names `{step.player}`, who is not in `players`")
        return self


class UnreadableScenarioError(Exception):
    def __init__(self, path: str, reason: str, line: int | None = None) -> None:
        super().__init__(f"{path} is not a valid scenario: {reason}")
        self.path, self.line = path, line


def scenario_paths(suite: Suite, paths: Iterable[str]) -> list[str]:
    return sorted(filter(path_matcher(suite.scenarios), paths))


def read_scenario(tree: Tree, path: str) -> Scenario:
    if tree.size(path) > MAX_SOURCE_BYTES:
        raise UnreadableScenarioError(path, f"it has more than {MAX_SOURCE_BYTES:,} bytes")
    try:
        return Scenario.model_validate(json.loads(text_of(tree, path) or "", object_pairs_hook=_without_repeats))
    except json.JSONDecodeError as error:
        raise UnreadableScenarioError(path, error.msg, error.lineno) from error
    except ValidationError as error:
        first = error.errors()[0]
        where, reason = ".".join(map(str, first["loc"])), first["msg"].removeprefix("Value error, ")
        raise UnreadableScenarioError(path, f"{where}: {reason}" if where else reason) from error
    except (ValueError, RecursionError) as error:
        raise UnreadableScenarioError(path, str(error)) from error


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    """A second `expect` would silently replace the first."""
    values: dict[str, object] = {}
    for key, value in pairs:
        if key in values:
            raise ValueError(f"the key `{key}` appears twice")
        values[key] = value
    return values
