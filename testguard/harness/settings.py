"""Comparing two sets of settings by a table of rules.

A rule says which changes of its setting are harmless. A setting with no rule counts whenever it changes, so that an
option which a runner gains later cannot slip through.
"""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from testguard.model.observations import HarnessEdit
from testguard.model.source import Diff, text_of
from testguard.source.config_files import Table, listed, table

Harmless = Callable[[object, object], bool]
_LONGEST_EXCERPT = 600


class Rule(NamedTuple):
    does: str
    """Completes the sentence "`SETTING` changed, and it ..."."""
    harmless: Harmless = lambda _old, _new: False
    """Gets the old and the new value, with None for one that is not set."""


Rules = Mapping[str, Rule]
"""By a regular expression for the dotted key. The first that matches applies."""

FREE = Rule("", lambda _old, _new: True)
UNKNOWN = Rule("is not known to leave the selection and the outcomes of tests alone")


class Site(NamedTuple):
    """A changed file, in which edits are placed."""

    diff: Diff
    path: str

    def edit(self, message: str, before: str | None, after: str | None, line: int | None = None) -> HarnessEdit:
        line = line or self.line_of(after or "")
        return HarnessEdit(message, self.path, line, _cut(before), _cut(after))

    def line_of(self, wanted: str) -> int | None:
        """Find the line that shares most words with a setting, preferring those that the change adds."""
        if self.path not in self.diff.head.paths:
            return None
        added = self.diff.added_lines(self.path) if self.path in self.diff.paths else frozenset()
        parts = set(re.findall(r"\w+", wanted))
        lines = (text_of(self.diff.head, self.path) or "").split("\n")

        def likeness(number: int) -> tuple[int, bool]:
            shared = len(parts.intersection(re.findall(r"\w+", lines[number - 1])))
            return (shared * 4, True) if number in added else (shared, False)

        return max(range(1, len(lines) + 1), key=likeness)


def compare_settings(
    site: Site, old: Table, new: Table, rules: Rules, unknown: Rule = UNKNOWN, prefix: str = ""
) -> Iterator[HarnessEdit]:
    for key, rule, before, after in laxer_settings(old, new, rules, unknown, prefix):
        verb = "was added" if before is None else "was removed" if after is None else "changed"
        yield site.edit(f"`{key}` {verb}, and it {rule.does}", _shown(key, before), _shown(key, after))


def laxer_settings(
    old: Table, new: Table, rules: Rules, unknown: Rule = UNKNOWN, prefix: str = ""
) -> Iterator[tuple[str, Rule, object, object]]:
    """Yield the key, the rule and both values of each. A table with no rule of its own is compared key by key."""
    for name in dict.fromkeys([*new, *old]):
        key, before, after = f"{prefix}{name}", old.get(name), new.get(name)
        if before == after or (before in (None, [], {}) and after in (None, [], {})):
            continue
        rule = next((rule for pattern, rule in rules.items() if re.fullmatch(pattern, key)), None)
        if rule is None and all(isinstance(value, dict | None) for value in (before, after)):
            yield from laxer_settings(table(before), table(after), rules, unknown, f"{key}.")
        elif not (rule or unknown).harmless(before, after):
            yield key, rule or unknown, before, after


def grows(*default: object) -> Harmless:
    """Harmless while every entry stays."""
    return lambda old, new: all(item in _entries(new, default) for item in _entries(old, default))


def shrinks(*default: object) -> Harmless:
    """Harmless while no entry is added."""
    return lambda old, new: grows(*default)(new, old)


def rises(old: object, new: object) -> bool:
    """Harmless while the number does not fall; not set is zero."""
    before, after = number(old), number(new)
    return before is not None and after is not None and after >= before


def falls(old: object, new: object) -> bool:
    return rises(new, old)


def is_off(_old: object, new: object) -> bool:
    """Harmless when it ends up off or unset."""
    return new is None or spelled(new) in ("false", "0", "no", "off")


def stays_on(old: object, new: object) -> bool:
    """For a strict mode that is off by default."""
    return is_off(None, old) or spelled(new) in ("true", "1", "yes", "on")


def not_off(_old: object, new: object) -> bool:
    """For something good that is on by default."""
    return new is None or spelled(new) == "true"


def removed(_old: object, new: object) -> bool:
    return new is None


def adds_only(pattern: str) -> Harmless:
    """Harmless while every new entry matches."""
    return lambda old, new: all(item in listed(old) or re.fullmatch(pattern, str(item)) for item in listed(new))


def spelled(value: object) -> str:
    return " ".join(map(str, listed(value))).lower()


def number(value: object) -> float | None:
    """Of an option that is given several times, the last counts."""
    last = str(listed(value)[-1]) if listed(value) else "0"
    return float(last) if re.fullmatch(r"-?\d+(\.\d+)?", last) else None


def _entries(value: object, default: tuple[object, ...]) -> list[object]:
    return list(default) if value is None else listed(value)


def _shown(key: str, value: object) -> str | None:
    if value is None:
        return None
    if key.startswith("-"):
        return " ".join(key if item is True else f"{key} {item}" for item in listed(value))
    return f"{key} = {json.dumps(value, default=str, ensure_ascii=False)}"


def _cut(code: str | None) -> str | None:
    return code if code is None or len(code) <= _LONGEST_EXCERPT else code[:_LONGEST_EXCERPT] + "..."
