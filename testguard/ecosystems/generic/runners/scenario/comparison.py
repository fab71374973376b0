"""What a change does to a suite's scenarios: does each still take every old step and expect as much of it?"""

import json
import re
from collections.abc import Iterable
from typing import NamedTuple

from testguard.ecosystems.generic.runners.scenario.format import (
    Scenario,
    Step,
    UnreadableScenarioError,
    read_scenario,
    scenario_paths,
)
from testguard.model.observations import Unexamined, VacuousTest
from testguard.model.plan import Suite
from testguard.model.source import Diff, Overlay, Tree
from testguard.model.succession import Declaration, Edit, Fate, Succession, TestChanges

# Plain text, with perhaps an anchor at either end.
_LITERAL = re.compile(r"(\^|\\b|)((?:[^\\.^$*+?()\[\]{}|]|\\[^\w])*)(\$|\\b|)")


class _Loss(NamedTuple):
    fate: Fate
    reason: str
    before: str | None = None
    after: str | None = None


def compare_scenarios(diff: Diff, suite: Suite) -> TestChanges:
    old, _ = _read(diff.base, scenario_paths(suite, (change.old for change in diff.changes if change.old)))
    new, broken = _read(diff.head, scenario_paths(suite, (change.new for change in diff.changes if change.new)))
    moves = {change.old: change.new for change in diff.changes}
    unclaimed = {path: scenario for path, scenario in new.items() if path not in {moves[source] for source in old}}
    successions, replayed = [], {}
    for path, scenario in old.items():
        was = _declared(diff.base, path, scenario)
        heir = moves[path] if moves[path] in new or moves[path] in broken else _find_heir(scenario, unclaimed)
        if heir is None:
            successions.append(Succession(was, (), (Edit(Fate.REMOVED, "was removed", path, 1),)))
        elif heir in new:
            unclaimed.pop(heir, None)
            loss = _loss(scenario, new[heir])
            heirs = (_declared(diff.head, heir, new[heir]),)
            edits = (Edit(loss.fate, loss.reason, heir, 1, loss.before, loss.after),) if loss else ()
            successions.append(Succession(was, heirs, edits))
        # Unless the new scenario plays the old one from its start, the old one is played against the candidate too.
        if heir not in new or not _only_extends(scenario, new[heir]):
            replayed[path] = diff.base.read(path)
    unreadable = [Unexamined(str(error), path, error.line) for path, error in broken.items()]
    vacuous = [
        VacuousTest(f"the scenario `{scenario.name}` expects nothing that could be missing", path)
        for path, scenario in unclaimed.items()
        if not any(step.ticks or _demands(step) for step in scenario.steps)
    ]
    return TestChanges(
        successions=tuple(successions),
        added=tuple(_declared(diff.head, path, scenario) for path, scenario in unclaimed.items()),
        observations=(*unreadable, *vacuous),
        replay=Overlay(replayed, frozenset(replayed)),
        proof=Overlay({path: diff.head.read(path) for path in unclaimed}, frozenset(unclaimed)),
    )


def _read(tree: Tree, paths: Iterable[str]) -> tuple[dict[str, Scenario], dict[str, UnreadableScenarioError]]:
    scenarios, broken = {}, {}
    for path in paths:
        try:
            scenarios[path] = read_scenario(tree, path)
        except UnreadableScenarioError as error:
            broken[path] = error
    return scenarios, broken


def _declared(tree: Tree, path: str, scenario: Scenario) -> Declaration:
    return Declaration(path, (scenario.name,), 1, (tree.read(path) or b"").count(b"\n") + 1)


def _find_heir(old: Scenario, added: dict[str, Scenario]) -> str | None:
    """Git misses a move that also lays the file out anew."""
    as_strong = (path for path, new in added.items() if _loss(old, new) is None)
    return next(as_strong, None) or next((path for path, new in added.items() if new.name == old.name), None)


def _only_extends(old: Scenario, new: Scenario) -> bool:
    """A step put before an old one could arrange for it to pass, which only playing the old scenario shows."""
    same_start = len(new.steps) >= len(old.steps) and all(map(_implies, new.steps, old.steps))
    return same_start and old.players == new.players


def _loss(old: Scenario, new: Scenario) -> _Loss | None:
    """The first thing lost. Each old step needs a successor, in the old order; new steps may stand between."""
    if gone := [player for player in old.players if player not in new.players]:
        return _Loss(Fate.WEAKENED, f"no longer has the player `{gone[0]}`")
    position = 0
    for step in old.steps:
        rest = new.steps[position:]
        found = next((index for index, later in enumerate(rest) if _implies(later, step)), None)
        if found is None:
            namesakes = (later for later in rest if later.name == step.name)
            renamed = (later for later in rest if _action(later) == _action(step) and later not in old.steps)
            return _step_loss(step, next(namesakes, None) or next(renamed, None))
        position += found + 1
    return None


def _step_loss(old: Step, new: Step | None) -> _Loss:
    if new is None:
        return _Loss(Fate.WEAKENED, f"no longer has the step `{old.name}` in its place", _shown(old))
    lost = [pattern for pattern in _demands(old) if not any(_is_stricter(other, pattern) for other in new.expect)]
    gained = [pattern for pattern in new.expect if pattern not in old.expect]
    if _action(old) != _action(new):
        fate, reason = Fate.CHANGED, "does something else"
    elif not lost:
        fate, reason = Fate.WEAKENED, "now waits longer for the right reply"
    elif len(gained) < len(lost) or any(_accepts(pattern, lost[0]) for pattern in gained):
        fate, reason = Fate.WEAKENED, f"no longer demands `{lost[0]}`"
    else:
        fate, reason = Fate.CHANGED, f"expects something other than `{lost[0]}`"
    return _Loss(fate, f"{reason} in the step `{old.name}`", _shown(old), _shown(new))


def _action(step: Step) -> object:
    return step.commands, step.ticks, step.player


def _demands(step: Step) -> list[str]:
    """The patterns that a reply could fail to match."""
    return [pattern for pattern in step.expect if pattern not in ("", ".*", "^", "$", "^.*$", "(?s).*")]


def _implies(new: Step, old: Step) -> bool:
    # Only a console step is repeated while it waits, and so gets more chances.
    patient = old.commands and not old.player and (new.within or 0) > (old.within or 0)
    kept = all(any(_is_stricter(other, pattern) for other in new.expect) for pattern in _demands(old))
    return _action(new) == _action(old) and kept and not patient


def _is_stricter(new: str, old: str) -> bool:
    """Say whether every reply that matches `new` provably matches `old`."""
    wanted, given = _LITERAL.fullmatch(old), _LITERAL.fullmatch(new)
    if new == old or not wanted or not given:
        return new == old
    needle = _text(wanted)
    left, found, right = _text(given).partition(needle or "\0")
    return (
        bool(found)
        and _keeps_anchor(wanted[1], needle[0], left[-1:], given[1])
        and _keeps_anchor(wanted[3], needle[-1], right[:1], given[3])
    )


def _keeps_anchor(anchor: str, edge: str, neighbour: str, given: str) -> bool:
    """Say whether `anchor` must hold beside the character `edge`, next to which is `neighbour` or else `given`."""
    if not anchor or (not neighbour and anchor == given):
        return True
    return anchor == r"\b" and bool(neighbour or given in ("^", "$")) and re.match(r".\b", edge + neighbour) is not None


def _accepts(new: str, old: str) -> bool:
    """Whether `new` looks like a loosening of `old`. It is the author's pattern, so it only gets a short text."""
    literal = _LITERAL.fullmatch(old)
    return bool(literal and len(new) < 200 and re.search(new, _text(literal)[:20]))


def _text(literal: re.Match[str]) -> str:
    return re.sub(r"\\(.)", r"\1", literal[2])


def _shown(step: Step) -> str:
    return json.dumps(step.model_dump(exclude_defaults=True, exclude={"name"}), ensure_ascii=False)
