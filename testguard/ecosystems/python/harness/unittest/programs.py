"""Changes to the code that starts the runner or takes its place: manage.py, runtests.py, `TEST_RUNNER`."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from testguard.adapters.harness import SuiteDiff
from testguard.adapters.parsing import syntax_of
from testguard.ecosystems.python.harness.names import Names
from testguard.ecosystems.python.harness.unittest.project import RUNNER_PART, Project
from testguard.ecosystems.python.harness.unittest.statements import Program
from testguard.ecosystems.python.nodes import DEFINITIONS, undecorated
from testguard.harness.settings import Site
from testguard.model.observations import HarnessEdit
from testguard.model.source import Role, Tree
from testguard.source.nodes import child_text, line_of, normalised, text


def changed_programs(change: SuiteDiff) -> Iterator[HarnessEdit]:
    """A runner that is new, or newly named, shows as a change of `TEST_RUNNER`."""
    diff = change.diff
    if not any(path.endswith(".py") for path in diff.paths):
        return
    old, new = Project(change.suite, diff.base), Project(change.suite, diff.head)
    launchers = {path for path in old.launchers if path in diff.head.paths} | old.started | new.started
    for path in sorted((launchers | old.runners | new.commands).intersection(diff.paths)):
        is_whole = path in launchers or change.role_of(path) is Role.HARNESS
        before, after = (_steps(tree, path, is_whole=is_whole) for tree in (diff.base, diff.head))
        if before.keys() != after.keys():
            verb = "changed" if path in diff.base.paths else "is new"
            does = (
                "starts the tests and gives the exit status"
                if path in launchers
                else "selects, runs and counts the tests"
            )
            gone, come = _only_in(before, after), _only_in(after, before)
            was, now = ("\n".join(map(text, nodes)) or None for nodes in (gone, come))
            yield Site(diff, path).edit(f"{path} {verb}, and it {does}", was, now, line_of(come[0]) if come else None)


def _steps(tree: Tree, path: str, *, is_whole: bool) -> dict[str, Node]:
    if path not in tree.paths:
        return {}
    names = Names(syntax_of(tree, path))
    program = Program(names)
    steps = program.whole() if is_whole else {}
    for node in (node for node in names.root.named_children if node.type in DEFINITIONS):
        kind = undecorated(node)
        header = child_text(kind, "name") + child_text(kind, "superclasses")
        if kind.type == "class_definition" and re.search(RUNNER_PART, header):
            steps |= {f"{child_text(kind, 'name')} {key}": each for key, each in program.members(node).items()}
    return steps


def _only_in(these: dict[str, Node], those: dict[str, Node]) -> list[Node]:
    """Statements that merely moved or came under a condition are shown only if nothing else differs."""
    differing = [node for key, node in these.items() if key not in those]
    known = set(map(normalised, those.values()))
    is_only_moved = known == set(map(normalised, these.values()))
    return (
        [node.parent or node for node in differing[:1]]
        if is_only_moved
        else [node for node in differing if normalised(node) not in known]
    )
