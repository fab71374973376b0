"""Recognises the functions that register tests, groups and hooks, under whatever name and with whatever modifiers."""

import re
from collections.abc import Callable
from typing import NamedTuple

from tree_sitter import Node

from testguard.ecosystems.javascript.nodes import (
    FUNCTIONS,
    Imported,
    arguments,
    first_part,
    is_parameter,
    receiver_of,
    required,
    unwrapped,
)
from testguard.ecosystems.javascript.syntax.library import HOOK_ALIASES, TEST_LIBRARIES
from testguard.ecosystems.javascript.syntax.project import Project
from testguard.model.regex import Regex
from testguard.source.braces.notation import FALSE, TRUE, negation, op
from testguard.source.nodes import child_text, field, parts, text
from testguard.source.shape import Expr

HOOKS = ("beforeAll", "beforeEach", "afterEach", "afterAll")
# A test that is expected to fail proves no more than one that is skipped.
_SKIPS = ("skip", "todo", "fixme", "fails", "failing", "fail", "expectFailure")
_NEUTRAL = ("concurrent", "sequential", "serial", "parallel", "shuffle")
_REGISTERS = Regex(rb"(?<![\w.])(?:it|test|describe|specify)(?:\.(?!step|skip\(\))\w+)*\s*[(`]")
_MAX_HOPS = 8


class Registrar(NamedTuple):
    kind: str
    """`test`, `group`, a hook, `runner` for the module that has them all, or `shared` for a function with tests."""
    skipped: Expr = FALSE
    only: bool = False
    rows: Node | None = None
    spreads_rows: bool = False
    fixtures: tuple[Node, ...] = ()
    """The entries given to `extend`, from the first."""
    is_of_node: bool = False
    """Node's `test` is also the module that has all the others."""

    def skipped_if(self, condition: Expr) -> "Registrar":
        return self._replace(skipped=condition if self.skipped == FALSE else op("or", self.skipped, condition))


GLOBALS = {
    **dict.fromkeys(("it", "test"), Registrar("test")),
    **dict.fromkeys(("xit", "xtest"), Registrar("test", TRUE)),
    **dict.fromkeys(("describe", "suite"), Registrar("group")),
    "fit": Registrar("test", only=True),
    "xdescribe": Registrar("group", TRUE),
    "fdescribe": Registrar("group", only=True),
    **{hook: Registrar(hook) for hook in HOOKS},
}
# Projects use these words for other things too, so an import counts only if it is from a runner.
_OF_MOCHA_AND_NODE = {
    "specify": GLOBALS["it"],
    "xspecify": GLOBALS["xit"],
    "context": GLOBALS["describe"],
    "xcontext": GLOBALS["xdescribe"],
    **{name: Registrar(hook) for name, hook in HOOK_ALIASES.items()},
}
KNOWN_NAMES = GLOBALS | _OF_MOCHA_AND_NODE


class Registrars:
    def __init__(self, project: Project, lower: Callable[[Node | None], Expr]) -> None:
        self._project, self._lower = project, lower

    def of(self, path: str, node: Node | None, hops: int = 0) -> Registrar | None:
        if node is None or hops > _MAX_HOPS:
            return None
        node = unwrapped(node)
        if node.type == "identifier":
            declared = self._project.declaration(node)
            return self._declared(path, declared, hops) if declared else KNOWN_NAMES.get(text(node))
        if specifier := required(node):
            return _whole(specifier)
        if is_subtest(node):
            return GLOBALS["test"]
        if node.type in ("member_expression", "subscript_expression"):
            owner = self.of(path, field(node, "object"), hops)
            return _modified(owner, child_text(node, "property") or child_text(node, "index")[1:-1]) if owner else None
        if node.type == "call_expression":
            owner = self.of(path, receiver_of(node), hops)
            return self._configured(owner, node) if owner else None
        if node.type == "ternary_expression":  # As in `(isWindows ? it.skip : it)(...)`.
            condition, *options = parts(node)
            then, otherwise = (self.of(path, option, hops) for option in options)
            if then and otherwise:
                holds = self._lower(condition)
                skipped = op("or", op("and", holds, then.skipped), op("and", negation(holds), otherwise.skipped))
                return then._replace(skipped=skipped, only=then.only or otherwise.only)
        return None

    def _declared(self, path: str, declared: Node | Imported, hops: int) -> Registrar | None:
        if isinstance(declared, Node):
            return self.of(path, declared, hops + 1)
        if (whole := _whole(declared.specifier)) and declared.name != "*":
            return whole._replace(kind="test") if declared.name == "default" else _modified(whole, declared.name)
        if whole:
            return whole
        # A project may export its own `test`. Following every import to find it would parse the whole product.
        if declared.name not in GLOBALS and not re.search(r"(?i)test|^it|describe", declared.name):
            return None
        home = self._project.resolve(path, declared.specifier)
        root = self._project.root(home) if home else None
        origin = self._project.declarations(root).get(declared.name) if root else None
        if home and origin and hops < _MAX_HOPS:
            return self._declared(home, origin, hops + 1)
        return GLOBALS.get(declared.name)

    def _configured(self, owner: Registrar, call: Node) -> Registrar | None:
        name, given = child_text(field(call, "function"), "property"), field(call, "arguments")
        first = given if given and given.type == "template_string" else first_part(given)
        if name in ("each", "for"):
            return owner._replace(rows=first, spreads_rows=name == "each")
        if name in ("skipIf", "runIf"):
            return owner.skipped_if(self._lower(first) if name == "skipIf" else negation(self._lower(first)))
        if name == "extend":
            return owner._replace(fixtures=(*owner.fixtures, *parts(first)))
        return None

    def shares_tests(self, path: str, callee: Node | None) -> bool:
        """Say whether a function of the test code registers tests when it is called."""
        declared = self._project.declaration(callee) if callee and callee.type == "identifier" else None
        if isinstance(declared, Imported):
            home = self._project.resolve(path, declared.specifier)
            if home is None or not _REGISTERS.search(self._project.source(home)):
                return False
            root = self._project.root(home)
            declared = self._project.declarations(root).get(declared.name, root) if root else None
        if not isinstance(declared, Node) or declared.type not in (*FUNCTIONS, "program"):
            return False
        return bool(_REGISTERS.search(declared.text or b""))


def is_subtest(callee: Node) -> bool:
    """Say whether this is the `t.test` of `t.test("title", () => {})`."""
    given = arguments(callee.parent) if callee.parent else []
    takes_code = any(each.type in FUNCTIONS for each in given)
    return child_text(callee, "property") == "test" and takes_code and is_parameter(field(callee, "object"))


def _whole(specifier: str) -> Registrar | None:
    if specifier == "node:test":
        return Registrar("test", is_of_node=True)
    return Registrar("runner") if specifier in TEST_LIBRARIES else None


def _modified(owner: Registrar, name: str) -> Registrar | None:
    if owner.kind == "runner" or (owner.is_of_node and name in KNOWN_NAMES):
        return KNOWN_NAMES.get(name)
    if name in _SKIPS:
        return owner._replace(skipped=TRUE)
    if name == "only":
        return owner._replace(only=True)
    if name in (*HOOKS, "describe"):
        return owner._replace(kind=GLOBALS[name].kind)
    return owner if name in _NEUTRAL else None
