"""Finds the tests that pytest would collect from a file. One that it would pass over is as good as deleted."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial

from testguard.ecosystems.python.nodes import field, operands, undecorated
from testguard.ecosystems.python.syntax import doctests
from testguard.ecosystems.python.syntax.fixtures import Fixtures, fixtures_in, is_fixture
from testguard.ecosystems.python.syntax.marks import Marks
from testguard.ecosystems.python.syntax.outline import Entry, Outline, Outlines
from testguard.ecosystems.python.syntax.program import MODULE_HOOKS, Group, program
from testguard.model.paths import folder_of
from testguard.model.regex import Regex
from testguard.source import shape
from testguard.source.nodes import child_text, line_of, text

TEST_CASE_NAMES = ("TestCase", "Test", "Tests")
"""How the name of a base class from a library ends."""
_MAX_CLASS_DEPTH = 8
_CALLED_BY_RUNNER = Regex(r"(?i)test|__|pytest_|_?(set_?up|tear_?down|run|call|do|add|fail|skip|base|get_?assert)")


def collect(outlines: Outlines, outline: Outline) -> tuple[shape.Test, ...]:
    path, modules = outline.path, outlines.modules
    found = list(doctests.tests(outline))
    if modules.is_collected(path) and not _opts_out(names := outlines.visible(path)):
        plugins = [
            outlines.visible(file) for file in modules.plugins_in(folder_of(path)) if file in outlines.tree.paths
        ]
        fixtures = Fixtures([fixtures_in(each) for each in (names, *plugins)])
        generates = any("pytest_generate_tests" in each for each in (names, *plugins))
        group = Group(outlines, Marks(outlines), outline, (), names, (), fixtures, generates)
        found += _tests(group, is_test_case=False)
    return tuple(found)


def _opts_out(names: Mapping[str, Entry], name: str = "__test__") -> bool:
    return name in names and names[name].text != "True"


def _tests(group: Group, *, is_test_case: bool) -> Iterator[shape.Test]:
    path, collects = group.outline.path, group.outlines.modules.collects
    # Naming what applies to every test is enough to have its changes followed.
    implicit = " ".join((*MODULE_HOOKS, *group.fixtures.implicit()))
    context = (implicit, *(surroundings(entry) for entry in group.classes))
    helpers = class_helpers(group.classes)
    for name, entry in group.members.items():
        if _opts_out(group.members, f"{name}.__test__"):
            continue
        # unittest finds the methods of a `TestCase`, and knows nothing of pytest's settings.
        is_named = name.startswith("test") if is_test_case else collects(path, "python_functions", name)
        if entry.kind == "class_definition":
            yield from _class_tests(group, name, entry)
        elif entry.kind == "function_definition" and is_named and not is_fixture(entry):
            yield replace(declared(group, name, entry, context), helpers=helpers)


def class_helpers(classes: Sequence[Entry]) -> tuple[shape.Helper, ...]:
    return tuple(shape.Helper(each.name, each.text) for kind in classes for each in _helpers(kind))


def _helpers(kind: Entry) -> list[Entry]:
    """List the methods that run only where they are named. A base class or `getattr` could call any."""
    bases = child_text(undecorated(kind.node), "superclasses")
    if not re.fullmatch(r"(\(((unittest\.)?TestCase|object)?\))?", bases) or "getattr" in kind.text:
        return []
    methods = (entry for entry in kind.members.values() if entry.kind == "function_definition")
    return [entry for entry in methods if not _CALLED_BY_RUNNER.match(entry.name) and not entry.conditions]


def surroundings(kind: Entry) -> str:
    """Return a class's text without its name, tests and helpers, so that those can change and affect no other test."""
    definition = undecorated(kind.node)
    tests = {entry.node for name, entry in kind.members.items() if name.startswith("test")}
    tests |= {entry.node for entry in _helpers(kind)}
    parts = [*kind.decorators, *definition.children_by_field_name("superclasses"), *operands(field(definition, "body"))]
    return "\n".join(text(part) for part in parts if part not in tests)


def _class_tests(outer: Group, name: str, entry: Entry) -> Iterator[shape.Test]:
    line, foreign = outer.outlines.lineage(entry)
    is_test_case = any(base.endswith(TEST_CASE_NAMES) for base in foreign)
    members = {key: member for kind in reversed(line) for key, member in kind.members.items()}
    is_named = outer.outlines.modules.collects(outer.outline.path, "python_classes", name) or "__test__" in members
    has_constructor = "__init__" in members or "__new__" in members  # Then pytest only warns, and runs none.
    if _opts_out(members) or len(outer.names) > _MAX_CLASS_DEPTH:
        return
    if is_test_case or (is_named and not has_constructor):
        fixtures = Fixtures([fixtures_in(members), *outer.fixtures.levels])
        names, classes = (*outer.names, name), (*outer.classes, entry)
        group = replace(outer, names=names, members=members, classes=classes, fixtures=fixtures)
        yield from _tests(group, is_test_case=is_test_case)


def declared(group: Group, name: str, entry: Entry, context: Sequence[str]) -> shape.Test:
    """An inherited or imported test is shown at what brings it into the file."""
    home = group.outline
    is_own = entry.home is home and (entry.owner is None or entry.owner in group.classes)
    is_in_a_class_here = bool(group.classes) and any(each.home is home for each in (entry, *group.classes))
    node = entry.node if is_own else group.classes[-1].node if is_in_a_class_here else home.root
    conditions = [f"{outcome} {text(guard)}" for each in (*group.classes, entry) for guard, outcome in each.conditions]
    return shape.Test(
        (*group.names, name),
        shape.Span(home.path, line_of(node), entry.text),
        (node.end_point if is_own else node.start_point).row + 1,
        cache(partial(program, group, entry)),
        (*context, *conditions),
    )
