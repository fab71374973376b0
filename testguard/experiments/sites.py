"""The places for bugs in a tree, and the order in which to take them."""

from __future__ import annotations

import hashlib
from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from typing import TYPE_CHECKING, TypeVar

from testguard.adapters.registry import language_of
from testguard.model.mutants import Mutant
from testguard.model.source import Diff, Role, RoleOf, Tree, source_of

if TYPE_CHECKING:
    from testguard.adapters.mutator import Mutator

RESERVE = 3
"""So many times the plan's number of bugs are held ready, since some will not build."""

T = TypeVar("T")


def takes_bugs(diff: Diff, role_of: RoleOf, path: str) -> bool:
    """The evidence must be able to spell its name."""
    is_code = language_of(path) is not None and role_of(path) is Role.PRODUCT
    return is_code and path not in diff.head_links and path.isprintable()


def mutator_type(path: str) -> type[Mutator]:
    language = language_of(path)
    assert language
    return language.mutator.load()


def mutator_of(tree: Tree, path: str) -> Mutator:
    return mutator_type(path)(path, source_of(tree, path))


def spread(mutants: Iterable[Mutant]) -> list[Mutant]:
    """Order them so that any first few lie in many functions and on many lines, and are the same on every machine."""
    at_place = _turns(mutants, lambda mutant: (mutant.bug.path, mutant.edit.start))
    shuffled = sorted(at_place, key=lambda entry: (entry[0], _lot(entry[1])))
    on_line = _in_turn([mutant for _, mutant in shuffled], lambda mutant: (mutant.bug.path, mutant.bug.line))
    return _in_turn(on_line, lambda mutant: (mutant.bug.path, mutant.bug.function))


def _in_turn(items: Iterable[T], group: Callable[[T], Hashable]) -> list[T]:
    """Take the first of each group, then the second of each, and so on."""
    return [item for _, item in sorted(_turns(items, group), key=lambda entry: entry[0])]


def _turns(items: Iterable[T], group: Callable[[T], Hashable]) -> list[tuple[int, T]]:
    """Number the items within their groups, from 1."""
    seen: Counter[Hashable] = Counter()
    numbered = []
    for item in items:
        seen[group(item)] += 1
        numbered.append((seen[group(item)], item))
    return numbered


def _lot(mutant: Mutant) -> bytes:
    """It leaves out the line, so that a rebase draws the same bugs."""
    return hashlib.sha256(mutant.bug.model_dump_json(include={"path", "function", "after"}).encode()).digest()
