"""Pieces of test or setup code that act on the runner, and how two versions of them compare."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from tree_sitter import Node

from testguard.harness.settings import Site
from testguard.model.observations import HarnessEdit
from testguard.model.source import Diff, FileChange, Tree
from testguard.source.nodes import line_of, normalised, text


class Effect(NamedTuple):
    subject: str
    does: str
    node: Node
    identity: str = ""
    """What must stay the same for the effect to be the same; by default the node's code."""
    needed: bool = False
    """Whether taking it away can let more pass."""
    may_be_added: bool = False
    """Whether only a change to it counts."""

    @property
    def key(self) -> tuple[str, str]:
        return self.subject, self.identity or normalised(self.node)


def compare_effects(
    diff: Diff, files: Iterable[FileChange], effects_of: Callable[[Tree, str], Iterable[Effect]]
) -> Iterator[HarnessEdit]:
    """Compare over all the files at once, so that code which only moved is nothing."""
    files = list(files)
    old = [(file.new or file.old, effect) for file in files if file.old for effect in effects_of(diff.base, file.old)]
    new = [(file.new, effect) for file in files if file.new for effect in effects_of(diff.head, file.new)]
    gained, lost = _surplus(new, old), _surplus(old, new)
    former = {effect.subject: effect for _, effect in lost}
    for path, effect in gained:
        before = former.get(effect.subject)
        if effect.may_be_added and not before:
            continue
        message = f"{effect.subject} {'changed' if before else 'is new'}, and it {effect.does}"
        yield Site(diff, path).edit(
            message, text(before.node) if before else None, text(effect.node), line_of(effect.node)
        )
    for path, effect in lost:
        if effect.needed and all(effect.subject != other.subject for _, other in gained):
            yield Site(diff, path).edit(f"{effect.subject} was removed, and it {effect.does}", text(effect.node), None)


def _surplus(these: list[tuple[str, Effect]], those: list[tuple[str, Effect]]) -> list[tuple[str, Effect]]:
    """The effects that have no counterpart. Those that stayed in their file are paired first, so a copy is extra."""
    available = Counter(effect.key for _, effect in those)
    in_place = {(path, effect.key) for path, effect in those}
    surplus = []
    for path, effect in sorted(these, key=lambda each: (each[0], each[1].key) not in in_place):
        available[effect.key] -= 1
        if available[effect.key] < 0:
            surplus.append((path, effect))
    return surplus
