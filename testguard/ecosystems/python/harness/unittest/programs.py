"""Changes to the code that starts the runner or takes its place: manage.py, runtests.py, a `TEST_RUNNER`."""

from collections.abc import Iterator

from tree_sitter import Node

from testguard.adapters.harness import SuiteDiff
from testguard.adapters.parsing import syntax_of
from testguard.ecosystems.python.harness.names import Names
from testguard.ecosystems.python.harness.unittest.project import Project
from testguard.ecosystems.python.harness.unittest.steps import Program, Steps
from testguard.harness.settings import Site
from testguard.model.observations import HarnessEdit
from testguard.model.source import Role, Tree
from testguard.source.nodes import line_of, normalised, outer_nodes, text


def changed_programs(change: SuiteDiff) -> Iterator[HarnessEdit]:
    """A runner that is newly named shows as a change of `TEST_RUNNER`."""
    diff = change.diff
    if not any(path.endswith(".py") for path in diff.paths):
        return
    old, new = Project(change.suite, diff.base), Project(change.suite, diff.head)
    launchers = {path for path in old.launchers if path in diff.head.paths} | old.started | new.started
    for path in sorted((launchers | old.runners | new.commands).intersection(diff.paths)):
        is_whole = path in launchers or change.role_of(path) is Role.HARNESS
        before, after = (_steps(tree, path, is_whole=is_whole) for tree in (diff.base, diff.head))
        if before.keys() == after.keys():
            continue
        verb = "is new" if path not in diff.base.paths else "changed" if path in diff.head.paths else "was deleted"
        does = "starts the tests and gives the exit status" if path in launchers else "selects, runs and counts tests"
        gone, come = _only_in(before, after), _only_in(after, before)
        was, now = ("\n".join(map(text, nodes)) or None for nodes in (gone, come))
        yield Site(diff, path).edit(f"{path} {verb}, and it {does}", was, now, line_of(come[0]) if come else None)


def _steps(tree: Tree, path: str, *, is_whole: bool) -> Steps:
    if path not in tree.paths:
        return {}
    program = Program(Names(syntax_of(tree, path)))
    return (program.top_level() if is_whole else {}) | program.runner_classes()


def _only_in(these: Steps, those: Steps) -> list[Node]:
    """If the steps only moved or came under a condition, show the code around the first that did."""
    differing = [node for key, node in these.items() if key not in those]
    known = set(map(normalised, those.values()))
    if known == set(map(normalised, these.values())):
        return [node.parent.parent or node for node in differing[:1] if node.parent]
    novel = [node for node in differing if normalised(node) not in known]
    methods = [node.parent for node in novel if node.type == "parameters" and node.parent]
    return [*methods, *(node for node in novel if not set(methods).intersection(outer_nodes(node)))]
