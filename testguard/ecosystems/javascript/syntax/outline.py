"""Finds the tests that a file registers, and the groups, loops and conditions around each."""

import re
from collections.abc import Sequence
from dataclasses import field

from tree_sitter import Node

from testguard.ecosystems.javascript.nodes import (
    FUNCTIONS,
    STRINGS,
    VARIABLES,
    arguments,
    key_of,
    receiver_of,
    unwrapped,
    value_of,
)
from testguard.ecosystems.javascript.syntax.project import Project
from testguard.ecosystems.javascript.syntax.registrars import HOOKS, Registrar, Registrars
from testguard.model.regex import Regex
from testguard.model.structs import struct
from testguard.source import nodes
from testguard.source.braces.literals import unescape
from testguard.source.nodes import child_of, child_text, parts, text, text_before
from testguard.source.shape import Helper

_PLACEHOLDER = Regex(r"%[sdifjoOp#$%]|\$[\w#]+(?:\.\w+)*")  # What `each` fills in from a row.
_ACTS = Regex(r"[(=`]|\+\+|--|\b(await|new|delete)\b")
_GAP = "\0"


@struct(eq=False)
class Level:
    """A test, or something around tests: a `describe`, a loop, a branch, or the file."""

    node: Node
    parent: "Level | None" = None
    registrar: Registrar | None = None
    title: Node | None = None
    callback: Node | None = None
    options: Node | None = None
    branch: Node | None = None
    """For an `if`, the side that holds the tests."""
    declarations: list[Node] = field(default_factory=list)
    hooks: list[tuple[str, Node]] = field(default_factory=list)
    retries: Node | None = None
    """From Mocha's `it(...).retries(2)`."""
    context: tuple[str, ...] = ()
    helpers: tuple[Helper, ...] = ()

    @property
    def line(self) -> list["Level"]:
        """List the levels from the outermost to this one."""
        return [*self.parent.line, self] if self.parent else [self]

    @property
    def is_focused(self) -> bool:
        return bool(self.registrar and self.registrar.only) or self.option("only") is not None

    def option(self, name: str) -> Node | None:
        """The value of `skip` in `it("a", { skip: isWindows }, ...)`, unless it is plainly off."""
        value = next((value_of(entry) for entry in parts(self.options) if key_of(entry) == name), None)
        return None if value is None or text(value) in ("false", "0") else value

    @property
    def name(self) -> str:
        if self.title is None and (own := child_text(self.callback, "name")):  # Node goes by the function's name.
            return own
        title = self.title or self.node
        return unescape(text(title)[1:-1]) if title.type in STRINGS else " ".join(text(title).split())

    @property
    def pattern(self) -> str | None:
        """Return an expression for a title that is computed."""
        if self.title is None or self.title.type not in STRINGS:
            return ".*"
        pieces = self.title.named_children
        spelt = "".join(_GAP if each.type == "template_substitution" else unescape(text(each)) for each in pieces)
        if self.registrar and self.registrar.rows:
            spelt = _PLACEHOLDER.sub(_GAP, spelt)
        return ".*".join(map(re.escape, re.split(f"{_GAP}+", spelt))) if _GAP in spelt else None


def _inert_name(statement: Node) -> str:
    """Return the name that a statement declares, if it does nothing else."""
    if statement.type == "function_declaration":
        return name if (name := child_text(statement, "name")).isidentifier() else ""
    if statement.type not in VARIABLES or len(parts(statement)) != 1:
        return ""
    name, value = child_text(parts(statement)[0], "name"), nodes.field(parts(statement)[0], "value")
    is_inert = value is None or value.type in FUNCTIONS or not _ACTS.search(text(value))
    return name if is_inert and name.isidentifier() else ""


def _without_settings(call: Node) -> tuple[Node, Node | None]:
    """Take `.timeout(...)` and the like off a call. Return what is left, and the number of retries."""
    retries = None
    while (inner := receiver_of(call)) and inner.type == "call_expression":
        setting = child_text(nodes.field(call, "function"), "property")
        if setting not in ("timeout", "slow", "retries"):
            break
        retries = next(iter(arguments(call)), None) if setting == "retries" else retries
        call = inner
    return call, retries


class Outline:
    def __init__(self, path: str, project: Project, registrars: Registrars) -> None:
        self._path, self._project, self._registrars = path, project, registrars
        self.tests: list[Level] = []

    def read(self, level: Level, statements: Sequence[Node], header: str = "") -> bool:
        """Sort a level's statements into tests, hooks and declarations. Say whether it has tests."""
        found = len(self.tests)
        level.declarations = [statement for statement in statements if not self._registers(level, statement)]
        own = [(_inert_name(each), text(each)) for each in level.declarations if level.parent]
        level.helpers = tuple(Helper(name, source) for name, source in own if name)
        acting = (source for name, source in own if not name)
        level.context = (header, *acting, *(text(hook) for _, hook in level.hooks))
        return len(self.tests) > found

    def _registers(self, level: Level, node: Node) -> bool:
        if node.type in ("expression_statement", "await_expression", "return_statement") and parts(node):
            return self._registers(level, unwrapped(parts(node)[0]))
        if node.type == "call_expression":
            return self._call(level, node)
        if node.type in ("for_statement", "for_in_statement"):
            return self._around(Level(node, level), nodes.field(node, "body"))
        if node.type == "statement_block":
            return self._around(Level(node, level), node)
        if node.type == "if_statement":
            sides = [nodes.field(node, "consequence"), *parts(nodes.field(node, "alternative"))]
            return sum(self._around(Level(node, level, branch=side), side) for side in sides) > 0
        return False

    def _around(self, level: Level, body: Node | None) -> bool:
        if body is None:
            return False
        statements = parts(body) if body.type == "statement_block" else [body]
        return self.read(level, statements, text_before(level.node, body))

    def _call(self, parent: Level, node: Node) -> bool:
        registration, retries = _without_settings(node)
        callee, given = nodes.field(registration, "function"), arguments(registration)
        registrar = self._registrars.of(self._path, callee)
        if registrar is None:
            return registration == node and self._indirect(parent, node, callee, given)
        # Titles, time limits and options aside. Runners differ on whether options come before the function.
        code = [each for each in given if each.type not in (*STRINGS, "number", "object")]
        if registrar.kind in HOOKS:
            parent.hooks += [(registrar.kind, hook) for hook in code[:1]]
            return bool(code)
        # Playwright's `test.skip(condition, reason)` is a statement.
        if not given or (registrar.kind == "test" and code == given[:1] and given[0].type != "function_expression"):
            return False
        title = None if len(given) == 1 and given[0].type in FUNCTIONS else given[0]
        callback = next((unwrapped(each) for each in code if each != title), None)
        options = child_of(nodes.field(registration, "arguments"), "object")
        level = Level(node, parent, registrar, title, callback, options, retries=retries)
        function = self._project.value(callback) if callback else None
        if registrar.kind == "group" and function and function.type in FUNCTIONS:
            level.callback = function
            self._around(level, nodes.field(function, "body"))
        else:  # A group that cannot be looked into counts as one test.
            self.tests.append(level)
        return True

    def _indirect(self, parent: Level, node: Node, callee: Node | None, given: Sequence[Node]) -> bool:
        """A loop by callback, a function called on the spot, or one that holds tests for several callers."""
        if child_text(callee, "property") in ("forEach", "map") and given and given[0].type in FUNCTIONS:
            return self._around(Level(node, parent, callback=given[0]), nodes.field(given[0], "body"))
        if callee and unwrapped(callee).type in FUNCTIONS and not given:
            return self._around(Level(node, parent), nodes.field(unwrapped(callee), "body"))
        if self._registrars.shares_tests(self._path, callee):
            self.tests.append(Level(node, parent, Registrar("shared")))
            return True
        return False
