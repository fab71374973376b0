"""Scenarios: JSON files of steps, each played against freshly started services."""

import json
import shutil
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from testguard.adapters.runner import Invocation, Place, RawEvidence, Request, Runner
from testguard.ecosystems.generic.runners.scenario.format import (
    Scenario,
    UnreadableScenarioError,
    read_scenario,
    scenario_paths,
)
from testguard.isolation.command import PLACEHOLDER, SERVICES_ON_REQUEST
from testguard.model.cases import MAX_MESSAGE_CHARACTERS, Case, Outcome, Problem, Report, Trouble
from testguard.model.evidence import Stop
from testguard.model.plan import Suite
from testguard.model.source import Tree, text_of

_DRIVER = Path(__file__).with_name("driver.py")
_OUTCOMES = {"listed": Outcome.LISTED, "start": Outcome.UNFINISHED, "pass": Outcome.PASSED, "fail": Outcome.FAILED}
_PROBLEMS = {"invalid": Trouble.NOT_BUILT, "missing": Trouble.NOT_INSTALLED}


class ScenarioRunner(Runner):
    lists = True
    shards = True

    def default_command(self, suite: Suite, tree: Tree) -> tuple[str, ...]:
        return (str(Path(sys.executable).resolve()), "-I", "-S")

    def installed(self, suite: Suite, checkout: Path) -> Iterable[Path]:
        commands = filter(None, (suite.console, suite.client, *(s.command for s in suite.services.values())))
        return [Path(found) for command in commands if (found := shutil.which(command[0]))]

    def invocation(self, place: Place, request: Request) -> Invocation:
        suite = place.suite
        scenarios, invalid = [], []
        for path in _selected(place, request):
            try:
                scenario = _playable(place.tree, path, suite)
                scenarios.append({"path": path, "source": text_of(place.tree, path), **scenario.model_dump()})
            except UnreadableScenarioError as error:
                invalid.append({"path": path, "line": error.line, "message": str(error)})
        script = {
            **suite.model_dump(include={"console", "client", "clock"}),
            "scenarios": scenarios,
            "invalid": invalid,
            "listing": request.listing,
            "outbox": str(request.outbox),
            "events": str(request.events),
        }
        (request.inbox / "script.json").write_text(json.dumps(script), encoding="utf-8")
        shutil.copyfile(_DRIVER, request.inbox / _DRIVER.name)
        # The sandbox fills these in, and so tells the driver each port and folder.
        values = sorted(
            {f"{match[1]}:{match[2]}={match[0]}" for match in PLACEHOLDER.finditer(suite.model_dump_json())}
        )
        arguments = (str(request.inbox / _DRIVER.name), str(request.inbox / "script.json"), *values)
        return Invocation(self.command(place, arguments), env={SERVICES_ON_REQUEST: "1"})

    def read(self, raw: RawEvidence) -> Report:
        cases: dict[str, Case] = {}
        problems = []
        ended = False
        try:
            for event in _events(raw):
                kind, message = event["event"], str(event.get("message", ""))[:MAX_MESSAGE_CHARACTERS]
                ended = kind == "end"
                if kind in _PROBLEMS:
                    problems.append(Problem(_PROBLEMS[kind], message, path=event["path"], line=event.get("line")))
                elif kind in _OUTCOMES:
                    path, name = str(event["path"]), str(event["name"])
                    seconds = float(event.get("seconds", 0))
                    if path not in cases or cases[path].outcome is not Outcome.FAILED:
                        cases[path] = Case(f"{path}::{name}", _OUTCOMES[kind], path, (name,), 1, seconds, message)
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            problems.append(Problem(Trouble.DAMAGED_REPORT, f"the scenarios' record is damaged: {error}"))
        if not ended and not problems and raw.attempt.exit.stop is Stop.EXITED:
            message = "the scenarios were not played to the end"
            problems.append(Problem(Trouble.NO_REPORT, message, detail=raw.log_excerpt()))
        return Report(list(cases.values()), tuple(problems))


def _selected(place: Place, request: Request) -> list[str]:
    paths = scenario_paths(place.suite, place.tree.paths)
    if request.only is not None:
        paths = sorted({case.path for case in request.only if case.path}.intersection(paths))
    if request.files is not None:
        paths = sorted(set(request.files).intersection(paths))
    return paths[request.shard.index - 1 :: request.shard.count] if request.shard else paths


def _playable(tree: Tree, path: str, suite: Suite) -> Scenario:
    scenario = read_scenario(tree, path)
    needs = {
        "console": any(step.player is None for step in scenario.steps),
        "clock": any(step.ticks for step in scenario.steps),
        "client": bool(scenario.players),
    }
    for key, needed in needs.items():
        if needed and getattr(suite, key) is None:
            raise UnreadableScenarioError(path, f"it needs a `{key}`, which its suite in the base's plan lacks")
    return scenario


def _events(raw: RawEvidence) -> Iterator[dict[str, Any]]:
    if raw.events is not None:
        with raw.events.open("rb") as file:
            # A run that was stopped may end in half a line.
            yield from (json.loads(line) for line in file if line.endswith(b"\n"))


RUNNER = ScenarioRunner()
