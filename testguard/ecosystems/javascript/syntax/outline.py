"""Finds the tests that a file registers, and the groups, loops and conditions around each."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from tree_sitter import Node

from testguard.ecosystems.javascript.syntax.project import FUNCTIONS, Project, arguments, unwrapped
from testguard.ecosystems.javascript.syntax.registrars import HOOKS, Registrar, Registrars
from testguard.source.braces import lowering
from testguard.source.braces.literals import unescape
from testguard.source.braces.lowering import child_of, parts, text_before, word
from testguard.source.nodes import text

_PLACEHOLDER = re.compile(r"%[sdifjoOp#$%]|\$[\w#]+(?:\.\w+)*")


@dataclass(eq=False)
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
    context: tuple[str, ...] = ()

    @property
    def line(self) -> list["Level"]:
        """List the levels from the outermost to this one."""
        return [*self.parent.line, self] if self.parent else [self]

    @property
    def is_focused(self) -> bool:
        return bool(self.registrar and self.registrar.only) or self.option("only") is not None

    def option(self, name: str) -> Node | None:
        entry = next((each for each in parts(self.options) if (word(each, "key") or text(each)) == name), None)
        value = lowering.field(entry, "value") or entry
        return None if value is None or text(value) in ("false", "0") else value

    @property
    def name(self) -> str:
        title = self.title or self.node
        return (
            unescape(text(title)[1:-1])
            if title.type in ("string", "template_string")
            else " ".join(text(title).split())
        )

    @property
    def pattern(self) -> str | None:
        """Return an expression for a title that is computed."""
        if self.title is None or self.title.type not in ("string", "template_string"):
            return ".*"
        pieces = [
            "\0" if part.type == "template_substitution" else unescape(text(part)) for part in self.title.named_children
        ]
        spelt = _PLACEHOLDER.sub("\0", "".join(pieces)) if self.registrar and self.registrar.rows else "".join(pieces)
        return ".*".join(map(re.escape, re.split("\0+", spelt))) if "\0" in spelt else None


class Outline:
    def __init__(self, path: str, project: Project, registrars: Registrars) -> None:
        self._path, self._project, self._registrars = path, project, registrars
        self.tests: list[Level] = []

    def read(self, level: Level, statements: Sequence[Node], header: str = "") -> bool:
        """Sort a level's statements into tests, hooks and declarations. Say whether it has tests."""
        found = len(self.tests)
        level.declarations = [statement for statement in statements if not self._registers(level, statement)]
        own = level.declarations if level.parent else []
        level.context = (header, *map(text, own), *(text(hook) for _, hook in level.hooks))
        return len(self.tests) > found

    def _registers(self, level: Level, node: Node) -> bool:
        if node.type in ("expression_statement", "await_expression", "return_statement") and parts(node):
            return self._registers(level, unwrapped(parts(node)[0]))
        if node.type == "call_expression":
            return self._call(level, node)
        if node.type in ("for_statement", "for_in_statement"):
            return self._around(Level(node, level), lowering.field(node, "body"))
        if node.type == "statement_block":
            return self._around(Level(node, level), node)
        if node.type == "if_statement":
            sides = [lowering.field(node, "consequence"), *parts(lowering.field(node, "alternative"))]
            return sum(self._around(Level(node, level, branch=side), side) for side in sides) > 0
        return False

    def _around(self, level: Level, body: Node | None) -> bool:
        if body is None:
            return False
        return self.read(
            level, parts(body) if body.type == "statement_block" else [body], text_before(level.node, body)
        )

    def _call(self, parent: Level, node: Node) -> bool:
        callee, given = lowering.field(node, "function"), arguments(node)
        registrar = self._registrars.of(self._path, callee)
        if registrar is None:
            return self._indirect(parent, node, callee, given)
        code = [each for each in given if each.type not in ("string", "template_string", "number", "object")]
        if registrar.kind in HOOKS:
            parent.hooks += [(registrar.kind, hook) for hook in code[:1]]
            return True
        # Playwright's `test.skip(condition, reason)` is a statement.
        if not given or (given[0] in code and not any(each in code for each in given[1:]) and registrar.kind == "test"):
            return False
        title = None if len(given) == 1 and given[0].type in FUNCTIONS else given[0]
        callback = next((unwrapped(each) for each in code if each != title), None)
        level = Level(node, parent, registrar, title, callback, child_of(lowering.field(node, "arguments"), "object"))
        function = self._project.value(callback) if callback else None
        if registrar.kind == "group" and function and function.type in FUNCTIONS:
            level.callback = function
            self._around(level, lowering.field(function, "body"))
        else:
            self.tests.append(level)
        return True

    def _indirect(self, parent: Level, node: Node, callee: Node | None, given: Sequence[Node]) -> bool:
        """A loop by callback, a function called on the spot, or one that holds tests for several callers."""
        if word(callee, "property") in ("forEach", "map") and given and given[0].type in FUNCTIONS:
            return self._around(Level(node, parent, callback=given[0]), lowering.field(given[0], "body"))
        if callee and unwrapped(callee).type in FUNCTIONS and not given:
            return self._around(Level(node, parent), lowering.field(unwrapped(callee), "body"))
        if self._registrars.shares_tests(self._path, callee):
            self.tests.append(Level(node, parent, Registrar("shared")))
            return True
        return False
