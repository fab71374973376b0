"""What nextest's configuration does to a test run. A profile is judged with all that it inherits."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from testguard.adapters.harness import SuiteDiff
from testguard.ecosystems.rust.manifests import workspace_root
from testguard.ecosystems.rust.nextest_config import chosen_profile, config_in, config_path, lineage, profile_names
from testguard.harness.settings import FREE, UNKNOWN, Rule, Site, compare_settings, falls
from testguard.model.observations import HarnessEdit
from testguard.model.plan import PLAN_PATH, Suite
from testguard.model.source import Tree
from testguard.source.commands import words
from testguard.source.config_files import Table, listed, read_toml, table

_FREE_AT_THE_TOP = ("profile", "script", "scripts", "store", "test-groups", "nextest-version", "experimental")
_FREE_IN_A_PROFILE = {
    *("inherits", "overrides", "scripts", "filter", "platform"),  # These count by what they bring.
    *("test-threads", "threads-required", "test-group", "priority", "fail-fast", "global-timeout", "bench", "archive"),
    *("status-level", "final-status-level", "failure-output", "success-output", "junit"),
}
_SCOPE = ("filter", "platform")
_SCRIPT_KINDS = ("setup", "list-wrapper", "run-wrapper")
_OF_A_SCRIPT = ("command", "target-runner")


def _count(retries: object) -> object:
    return retries.get("count") if isinstance(retries, dict) else retries


def _plain(filterset: object) -> str:
    """Layout counts only between words."""
    return re.sub(r" ?([()|&]) ?", r"\1", " ".join(str(filterset or "all()").split()))


def _as_strict_on_timeout(old: object, new: object) -> bool:
    return table(new).get("on-timeout") != "pass" or new == old


def _beside_threads(arguments: object) -> str:
    return re.sub(r"--test-threads[ =]\d+", "", " ".join(map(str, listed(arguments)))).strip()


_RULES = {
    "retries": Rule("runs a failed test again until it passes", lambda old, new: falls(_count(old), _count(new))),
    "flaky-result": Rule(
        "decides whether a test that needs a retry fails", lambda old, new: new == "fail" or old != "fail"
    ),
    "default-filter": Rule("selects which tests run", lambda old, new: _plain(new) in ("all()", _plain(old))),
    "slow-timeout": Rule("decides whether a test that hangs counts as passed", _as_strict_on_timeout),
    "leak-timeout": Rule(
        "decides whether a test that leaves a process behind fails",
        lambda old, new: table(new).get("result") == "fail" or table(old).get("result") != "fail",
    ),
    "run-extra-args": Rule(
        "passes arguments to each test's process", lambda old, new: _beside_threads(new) in ("", _beside_threads(old))
    ),
}
_SCRIPTS = Rule("runs other programs before or around the tests")


class _Entry(NamedTuple):
    """A setting's value for some tests. Of several entries, the first that matches a test applies to it."""

    scope: Table
    value: object

    def covers(self, other: "_Entry") -> bool:
        filters = ("all()", _plain(other.scope.get("filter")))
        platforms = (None, other.scope.get("platform"))
        return _plain(self.scope.get("filter")) in filters and self.scope.get("platform") in platforms


def changed_nextest_config(change: SuiteDiff) -> Iterator[HarnessEdit]:
    diff, suite = change.diff, change.suite
    # Without a plan, the configuration also decides what later changes are run with.
    is_planned = PLAN_PATH in diff.base.paths
    if suite.runner != "nextest" and (is_planned or "--doc" in (suite.command or ())):
        return
    paths = [config_path(suite, tree) for tree in (diff.base, diff.head)]
    if diff.paths.isdisjoint(paths):
        return
    site, old, new = Site(diff, paths[1]), read_toml(diff.base, paths[0]), read_toml(diff.head, paths[1])
    yield from compare_settings(site, old, new, dict.fromkeys(_FREE_AT_THE_TOP, FREE))
    chosen = chosen_profile(suite) if is_planned else None
    # What a profile only inherits is reported once, for the first.
    seen: list[tuple[str, object, object]] = []
    for name in [chosen] if chosen else dict.fromkeys([*profile_names(new), *profile_names(old)]):
        for key, rule, before, after in _laxer(old, new, name):
            if (key, before, after) not in seen:
                seen.append((key, before, after))
                yield from compare_settings(site, {key: before}, {key: after}, {".*": rule}, prefix=f"profile.{name}.")


def with_nextest_scripts(suite: Suite, *trees: Tree) -> Suite:
    """Add the setup and wrapper scripts to a suite's commands, so that the files which they run are followed."""
    commands = []
    for tree in trees if suite.runner == "nextest" else ():
        config, chosen = config_in(tree, config_path(suite, tree)), chosen_profile(suite)
        way_up = "../" * (_depth(suite.directory) - _depth(workspace_root(tree, suite.directory)))
        for entry in (each for name in listed(chosen) or profile_names(config) for each in _scripts(config, name)):
            for argv in (_command_of(script) for kind in _SCRIPT_KINDS for script in entry.get(kind, ())):
                # A path may start from the workspace's root as well as from the suite's folder.
                commands += [argv, tuple(way_up + word if "." in word[1:] else word for word in argv)]
    return suite.model_copy(update={"setup": (*suite.setup, *commands)}) if commands else suite


def _depth(folder: str) -> int:
    return 0 if folder == "." else folder.count("/") + 1


def _command_of(script: Table) -> tuple[str, ...]:
    command = script.get("command")
    line = command.get("command-line") if isinstance(command, dict) else command
    return tuple(words(line) if isinstance(line, str) else map(str, listed(line)))


def _laxer(old: Table, new: Table, name: str) -> Iterator[tuple[str, Rule, object, object]]:
    """Yield each setting of a profile that may let more pass, with its rule and what it was and is."""
    sides = lineage(old, name), lineage(new, name)
    layers = (layer for profiles in sides for layer in (*profiles, *_listed_in(profiles, "overrides")))
    for key in sorted({key for layer in layers for key in layer} - _FREE_IN_A_PROFILE):
        before, after = (_entries(profiles, key) for profiles in sides)
        rule = _RULES.get(key, UNKNOWN)
        if before != after and not all(_is_as_strict(before, after[: at + 1], rule) for at in range(len(after))):
            yield key, Rule(rule.does), _shown(before, key), _shown(after, key)
    if _scripts(old, name) != _scripts(new, name):
        yield "scripts", _SCRIPTS, _scripts(old, name) or None, _scripts(new, name) or None


def _listed_in(profiles: Sequence[Table], key: str) -> list[Table]:
    return [table(each) for profile in profiles for each in listed(profile.get(key))]


def _entries(profiles: Sequence[Table], key: str) -> list[_Entry]:
    overrides = [
        _Entry({name: override[name] for name in _SCOPE if name in override}, override[key])
        for override in _listed_in(profiles, "overrides")
        if key in override
    ]
    return [*overrides, _Entry({}, next((profile[key] for profile in profiles if key in profile), None))]


def _is_as_strict(before: Sequence[_Entry], after: Sequence[_Entry], rule: Rule) -> bool:
    """Say whether the last of the new entries is as strict as any old one that its tests could have had."""
    *earlier, entry = after
    for old in before:
        is_shadowed = any(each.covers(old) for each in earlier)
        if not (is_shadowed or old.value == entry.value or rule.harmless(old.value, entry.value)):
            return False
        if old.covers(entry):
            break
    return True


def _shown(entries: Sequence[_Entry], key: str) -> object:
    if len(entries) == 1:
        return entries[0].value
    return [{**entry.scope, key: entry.value} for entry in entries if entry.value is not None]


def _scripts(config: Table, name: str) -> list[Table]:
    """List the rules that start scripts in a profile, with what each script does in place of its name."""
    definitions = {
        **table(config, "script"),
        **table(config, "scripts", "setup"),
        **table(config, "scripts", "wrapper"),
    }

    def effect(script: object) -> Table:
        return {key: value for key, value in table(definitions, str(script)).items() if key in _OF_A_SCRIPT}

    return [
        {key: list(map(effect, listed(value))) if key in _SCRIPT_KINDS else value for key, value in entry.items()}
        for entry in _listed_in(lineage(config, name), "scripts")
    ]
