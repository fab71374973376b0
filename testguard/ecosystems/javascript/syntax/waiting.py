"""How long a library waits for something is no part of what a test checks."""

from tree_sitter import Node

from testguard.ecosystems.javascript import nodes
from testguard.ecosystems.javascript.syntax.project import Project
from testguard.model.regex import Regex
from testguard.source.nodes import child_text, descendants, field, outer_nodes, parts, text

_TIMING = frozenset({"timeout", "interval", "intervals", "polling"})
_MAY_ACT = ("call_expression", "new_expression", "assignment_expression", "update_expression", "await_expression")
_OF_VITEST = Regex(r"(?:vi|vitest)\.(?:waitFor|waitUntil)")
_OF_TESTING_LIBRARY = ("waitFor", "waitForElementToBeRemoved")
_QUERY = Regex(r"find(?:All)?By(?:Role|(?:Label|Placeholder|Alt)?Text|DisplayValue|Title|TestId)")
_RENDERS = Regex(rb"testing-library|\bscreen\b|\brender\w*\(")
_OF_PLAYWRIGHT = Regex(
    r"waitFor(?:Selector|URL|LoadState|Function|Event|Request|Response|Navigation)?"
    r"|goto|reload|click|dblclick|tap|hover|fill|press|check|uncheck|selectOption"
)


def untimed(given: list[Node], project: Project) -> list[Node | list[Node]]:
    """Take the timing out of the last argument. What is left of that object is a list of its entries."""
    options = project.value(given[-1]) if given else None
    if options is None or options.type != "object":
        return list(given)
    kept = [entry for entry in parts(options) if nodes.key_of(entry) not in _TIMING or _may_act(entry)]
    if not kept:
        return list(given[:-1])
    # The entries of an object that is declared elsewhere mean what they do there.
    return [*given[:-1], kept] if options == nodes.unwrapped(given[-1]) else list(given)


def arguments(call: Node, path: str, project: Project, *, drives_browser: bool) -> list[Node | list[Node]]:
    """Return a call's arguments, without the timing if it is one that waits."""
    given, callee = nodes.arguments(call), field(call, "function")
    if callee is None or not given:
        return list(given)
    name = child_text(callee, "property") or text(callee)
    if _QUERY.fullmatch(name) and _RENDERS.search(project.source(path)) and not _may_time_out(call):
        kept: list[Node | list[Node]] = untimed(given, project) if len(given) == 3 else list(given)
        return kept[:1] if len(kept) == 2 and text(given[1]) in ("{}", "undefined") else kept
    if _OF_VITEST.fullmatch(text(callee)) and not _may_time_out(call):
        is_duration = len(given) == 2 and project.value(given[1]).type == "number"
        return [given[0]] if is_duration else untimed(given, project)
    is_of_browser = drives_browser and callee.type == "member_expression" and _OF_PLAYWRIGHT.fullmatch(name)
    waits = is_of_browser or (name in _OF_TESTING_LIBRARY and _is_testing_library(callee, path, project))
    return untimed(given, project) if waits and not _may_time_out(call) else list(given)


def _is_testing_library(callee: Node, path: str, project: Project) -> bool:
    """Projects often export it again from a file of their own."""
    origin = project.declaration(field(callee, "object") or callee)
    if not isinstance(origin, nodes.Imported):
        return False
    file = project.resolve(path, origin.specifier)
    source = project.source(file) if file else origin.specifier.encode()
    return b"@testing-library/" in source or b"storybook/test" in source


def _may_act(entry: Node) -> bool:
    return any(descendants(entry, *_MAY_ACT))


def _may_time_out(call: Node) -> bool:
    """Where running out of time is expected or put up with, the length of the wait is what is tested."""
    for outer in outer_nodes(call):
        if outer.type == "try_statement" and field(outer, "handler"):
            return True
        if outer.type == "member_expression" and child_text(outer, "property") in ("rejects", "catch", "then"):
            return True
    return False
