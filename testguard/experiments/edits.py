"""The tests that a change edits beyond names and layout. It goes by their syntax, and so takes no proof on trust."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from enum import IntEnum
from functools import cache, partial
from itertools import product

from tree_sitter import Node

from testguard.adapters.parsing import parse
from testguard.adapters.registry import language_of
from testguard.compare.renames import words
from testguard.experiments.sites import mutator_type
from testguard.model.source import Diff, FileChange, Role, RoleOf, Tree, source_of
from testguard.model.succession import Declaration, Fate, Succession, TestChanges
from testguard.source.nodes import (
    STRINGS,
    child_of,
    child_text,
    descendants,
    field,
    is_prose,
    outer_nodes,
    parts,
    string_value,
    text,
)

_Token = tuple[str, str]
"""The type of a node and, for a leaf, its text."""
_LAYOUT = frozenset({",", ";", "(", ")"})
_END: _Token = ("end", "")


class Extent(IntEnum):
    NONE = 0
    """At most names and layout differ."""
    APPENDED = 1
    """It goes on where it used to end, which cannot weaken it."""
    MORE_ITEMS = 2
    """The lists that may hold its rows have more items. If it then has more rows, that is all."""
    EDITED = 3


def extents(diff: Diff, role_of: RoleOf, changes: TestChanges) -> dict[Succession, Extent]:
    """Those whose own source differs come first, and then those that a helper or a fixture may have changed."""
    base, head = _Syntax(diff.base), _Syntax(diff.head)
    own = {each: _extent_of_test(base, head, each, role_of) for each in _affected(changes)}
    if all(extent is Extent.EDITED for extent in own.values()):
        return own
    test_code = (each for each in diff.changes if role_of(each.paths[0]) is Role.TEST and language_of(each.paths[0]))
    support = max((_extent_of_support(base, head, each, changes) for each in test_code), default=Extent.NONE)
    return {each: max(own[each], support) for each in sorted(own, key=own.__getitem__, reverse=True)}


def edits_a_test(diff: Diff, role_of: RoleOf, changes: TestChanges) -> bool:
    """Say whether a test that stays has any extent. Its own source mostly tells, without a look at whole files."""
    base, head = _Syntax(diff.base), _Syntax(diff.head)
    if any(each.new and _extent_of_test(base, head, each, role_of) for each in _affected(changes)):
        return True
    return any(extent and each.new for each, extent in extents(diff, role_of, changes).items())


def _affected(changes: TestChanges) -> list[Succession]:
    return [each for each in changes.successions if each.affected and language_of(each.old.path)]


class _Syntax:
    def __init__(self, tree: Tree) -> None:
        self.root = cache(lambda path: parse(path, source_of(tree, path)))

    def nodes(self, test: Declaration) -> list[Node]:
        """The outermost nodes on the test's lines, other than a block that holds nothing else."""
        found, pending = [], parts(self.root(test.path))[::-1]
        while pending:
            node = pending.pop()
            first, last = node.start_point.row + 1, node.end_point.row + 1
            if test.line <= first and last <= test.end_line and node != field(node.parent, "body"):
                found.append(node)
            elif first <= test.end_line and test.line <= last:
                pending += parts(node)[::-1]
        return found

    def within(self, path: str, tests: Iterable[Declaration]) -> set[Node]:
        return {node for test in tests if test.path == path for node in self.nodes(test)}

    def imports(self, path: str) -> set[Node]:
        return {node for node in parts(self.root(path)) if re.match(mutator_type(path).importing, text(node))}


def _extent_of_test(base: _Syntax, head: _Syntax, succession: Succession, role_of: RoleOf) -> Extent:
    if succession.fate is not Fate.KEPT or len(succession.new) != 1:
        return Extent.EDITED
    [test] = succession.new
    old, new, language = base.nodes(succession.old), head.nodes(test), mutator_type(test.path)
    if [node.text for node in old] == [node.text for node in new]:
        # Inside a product file, only an edit to a doctest or to the helpers beside it can have affected it.
        return Extent.EDITED if role_of(test.path) is Role.PRODUCT else Extent.NONE
    body = _statements(new)
    appended = set(body[len(_statements(old)) :])
    if any(node.type in language.hoisted for statement in appended for node in descendants(statement)):
        return Extent.EDITED
    before = _nameless(old, (), succession.old, follows_rename=succession.follows_rename)
    after = partial(_nameless, new, test=test, follows_rename=succession.follows_rename)
    if before == after(appended):
        return Extent.APPENDED if appended else Extent.NONE
    items = _new_items(old, new, language.tables, appended if language.keeps_rows_inside else set(body))
    return Extent.MORE_ITEMS if before == after(appended | items) else Extent.EDITED


def _extent_of_support(base: _Syntax, head: _Syntax, change: FileChange, changes: TestChanges) -> Extent:
    """Compare the code outside the tests. Imports, new groups of tests and new definitions change no old test."""
    if not change.old or not change.new or not language_of(change.new):
        # A test that uses a new file says so itself, unless the runner loads that file unasked.
        return Extent.EDITED if changes.replay.targets is None else Extent.NONE
    old, new = base.root(change.old), head.root(change.new)
    old_tests = base.within(change.old, (each.old for each in changes.successions))
    successors = head.within(change.new, (test for each in changes.successions for test in each.new))
    with_old_tests = {outer for node in successors for outer in outer_nodes(node)} | {new}
    added = {
        next((outer for outer in [*outer_nodes(node)][::-1] if outer not in with_old_tests), node)
        for node in head.within(change.new, changes.added)
    }
    if _redirects(base.imports(change.old), head.imports(change.new)):
        return Extent.EDITED
    left_out = successors | added | _new_helpers(old, new) | head.imports(change.new)
    before = list(_tokens([old], old_tests | base.imports(change.old)))
    if before == list(_tokens([new], left_out)):
        return Extent.NONE
    items = _new_items([old], [new], mutator_type(change.new).tables, left_out)
    return Extent.MORE_ITEMS if before == list(_tokens([new], left_out | items)) else Extent.EDITED


def _redirects(old: Collection[Node], new: Collection[Node]) -> bool:
    """Say whether a name is now imported from elsewhere. An import that only grows or shrinks is the same."""
    before, after = ({_imported(node) for node in nodes} for nodes in (old, new))
    pairs = product(before - after, after - before)
    return any(one & other and not (one <= other or other <= one) for one, other in pairs)


def _imported(statement: Node) -> frozenset[str]:
    return frozenset(word for kind, word in _tokens([statement]) if kind == "string" or kind.endswith("identifier"))


def _new_helpers(old: Node, new: Node) -> set[Node]:
    """A definition that nothing mentions may be a hook, which the runner calls for the old tests too."""
    known, mentions = words(text(old)), Counter(spelling for _, spelling in _tokens([new]))
    names = {node: child_text(node, "name") for node in parts(new)}
    return {node for node, name in names.items() if name and name not in known and mentions[name] > 1}


def _new_items(
    old: Sequence[Node], new: Sequence[Node], tables: Collection[str], left_out: Collection[Node]
) -> set[Node]:
    known = {tuple(_tokens([item])) for item in _items(old, tables, ())}
    return {item for item in _items(new, tables, left_out) if tuple(_tokens([item])) not in known}


def _items(nodes: Sequence[Node], tables: Collection[str], left_out: Collection[Node]) -> Iterator[Node]:
    """Those of the outermost tables."""
    pending = list(nodes)
    while pending:
        node = pending.pop()
        if node.type in tables:
            yield from parts(node)
        elif node not in left_out:
            pending += parts(node)


def _statements(test: Sequence[Node]) -> list[Node]:
    """Those of the body that ends last, which is the test's own."""
    bodies = [body for node in test for each in descendants(node) if (body := field(each, "body"))]
    body = max(bodies, key=lambda body: body.end_byte, default=None)
    if body is None or not body.type.endswith("block"):
        return []
    return [each for each in parts(child_of(body, "statement_list") or body) if not is_prose(each)]


def _tokens(nodes: Sequence[Node], left_out: Collection[Node] = ()) -> Iterator[_Token]:
    pending: list[Node | None] = [*reversed(nodes)]
    while pending:
        node = pending.pop()
        if node is None:
            yield _END
        elif node in left_out or is_prose(node) or node.type in _LAYOUT:
            continue
        elif node.type in STRINGS:
            yield "string", string_value(node)
        elif not node.children:
            yield node.type, text(node)
        elif node.type == "parenthesized_expression":
            pending += reversed(node.children)
        else:
            yield node.type, ""
            pending += [None, *reversed(node.children)]


def _nameless(
    nodes: Sequence[Node], left_out: Collection[Node], test: Declaration, *, follows_rename: bool
) -> list[_Token]:
    """Number the test's own names by their first use. Any other name may now mean another thing."""
    fields = mutator_type(test.path).language.product_file.bindings
    bindings = (each for node in nodes for each in descendants(node, *fields))
    own = {test.names[-1], *(child_text(each, fields[each.type][0]) for each in bindings)}
    numbers: dict[str, str] = {}
    return [
        (kind, numbers.setdefault(spelling, str(len(numbers))))
        if spelling in own or (follows_rename and kind.endswith("identifier"))
        else (kind, spelling)
        for kind, spelling in _tokens(nodes, left_out)
    ]
