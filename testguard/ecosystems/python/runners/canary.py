"""Tests that must fail, added to classes of unittest's whose tests ran."""

from collections import defaultdict
from collections.abc import Sequence

from testguard.model.cases import Case
from testguard.model.paths import folder_of
from testguard.model.source import Overlay, Tree
from testguard.model.succession import DOCTEST

_MOST_FILES = 20
# With the name and the tags of a test that ran, it passes the same filters.
_METHOD = """

def _{name}(owner, sibling):
    def test(self):
        self.assertEqual("This test must be reported as failing.", "")

    test.tags = getattr(getattr(owner, sibling, None), "tags", ())
    if isinstance(owner, type):
        setattr(owner, sibling + "_{name}", test)


_{name}(globals().get({owner!r}), {sibling!r})
"""


def failing_methods(name: str, tree: Tree, ran: Sequence[Case]) -> Overlay | None:
    """Each folder may have a base class of its own, so the quickest file of each gets one."""
    by_file: dict[str, list[Case]] = defaultdict(list)
    for case in ran:
        if case.path and case.path in tree.paths and len(case.names) == 2 and case.names[0] != DOCTEST:
            by_file[case.path].append(case)
    slowest_first = sorted(by_file, key=lambda path: -sum(case.seconds for case in by_file[path]))
    chosen = list({folder_of(path): path for path in slowest_first}.values())[:_MOST_FILES]
    files = {}
    for path in chosen:
        owner, sibling = by_file[path][0].names
        method = _METHOD.format(name=name, owner=owner, sibling=sibling)
        files[path] = (tree.read(path) or b"") + method.encode("ascii", errors="backslashreplace")
    return Overlay(files, frozenset(files)) if files else None
