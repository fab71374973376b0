"""What a Go file says of itself: when it is compiled, what it imports, and what runs as soon as it is loaded."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache

from tree_sitter import Node

from testguard.model.regex import Regex
from testguard.source.nodes import child_text, descendants, field, parts, text, walk

_HEADER = Regex(r"(?ms)\A.*?^package\b")


def build_constraint(source: str) -> str:
    found = re.search(r"(?m)^//(?:go:build| \+build)\s(.*)", _header(source))
    return found[1].strip() if found else ""


def is_generated(source: str) -> bool:
    return bool(re.search(r"(?m)^// Code generated .*DO NOT EDIT", _header(source)))


def imported_names(root: Node) -> dict[str, str]:
    """Give the path for each name. Those that are imported with a dot are under `.` and their path."""
    names = {}
    for declaration in (node for node in parts(root) if node.type == "import_declaration"):
        for spec in descendants(declaration, "import_spec"):
            path = child_text(spec, "path")[1:-1]
            name = child_text(spec, "name") or re.sub(r"[./]v\d+$", "", path).rpartition("/")[2]
            names[name + path if name in (".", "_") else name] = path
    return names


def qualified(node: Node | None, packages: Mapping[str, str]) -> str:
    """Spell a name from another package with that package's path, however it was imported. Anything else is empty."""
    if node is None:
        return ""
    if node.type == "identifier":
        # Only of the standard library is it known here which names a dot brings in.
        standard = (path for name, path in packages.items() if name[0] == "." and "." not in path)
        return next((f"{path}.{text(node)}" for path in standard if text(node)[0].isupper()), "")
    package, _, member = re.sub(r"\s", "", text(node)).partition(".")
    return f"{packages[package]}.{member}" if node.type == "selector_expression" and package in packages else ""


@lru_cache(maxsize=4)
def on_loading(root: Node) -> frozenset[Node]:
    """The code of `init` and of the package's variables, with the functions of this file that it calls."""
    functions = [node for node in parts(root) if node.type == "function_declaration"]
    starts = [node for node in functions if child_text(node, "name") == "init"]
    starts += [node for node in parts(root) if node.type == "var_declaration"]
    return frozenset(code_run(starts, {child_text(node, "name"): node for node in functions}))


def code_run(starts: Iterable[Node], functions: Mapping[str, Node]) -> list[Node]:
    """List the nodes in these and in the functions that they call. A function that is only stored does not run."""
    pending, found = list(starts), []
    for start in pending:
        for node in walk(start, _runs_here):
            found.append(node)
            called = functions.get(child_text(node, "function")) if node.type == "call_expression" else None
            if called and called not in pending:
                pending.append(called)
    return found


def _runs_here(node: Node) -> bool:
    return node.type != "func_literal" or field(node.parent, "function") == node


def _header(source: str) -> str:
    found = _HEADER.match(source)
    return found[0] if found else ""
