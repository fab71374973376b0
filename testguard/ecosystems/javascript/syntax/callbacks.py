"""A test that takes `done` lasts until it calls that, and so waits for the callbacks that do."""

import re

from tree_sitter import Node

from testguard.ecosystems.javascript import nodes
from testguard.ecosystems.javascript.syntax.supertest import request_links
from testguard.model.regex import Regex
from testguard.source.nodes import child_text, descendants, enclosing, field, parts, text

CHECKS = Regex(r"\b(expect\(|assert\b|should\.)")
_TEST_OR_HOOK = Regex(r"(it|test|specify|before|after)(Each|All)?\b")
_CHAINS_PROMISES = Regex(r"\.\s*(then|catch|finally)$")


def awaited_done(node: Node) -> str | None:
    """Name the `done` of the test or hook whose own body holds this node."""
    owner = enclosing(node, *nodes.FUNCTIONS)
    return done_of(owner) if _TEST_OR_HOOK.match(nodes.callee_given(owner)) else None


def waits_for_checks(test: Node) -> bool:
    """Say whether checks in a callback of the product count only because the test ends there."""
    done, body = done_of(test), field(test, "body")
    if done is None or body is None:
        return False
    calls_it = re.compile(rf"(?<![\w.]){re.escape(done)}\(").search
    ending = (each for each in descendants(body, *nodes.FUNCTIONS) if calls_it(text(each)))
    return any(CHECKS.search(text(each)) and not _is_inlined(each) for each in ending)


def done_of(function: Node | None) -> str | None:
    """Name a function's last parameter, unless its body calls that straight away and so waits for nothing."""
    if function is None or function.type not in nodes.FUNCTIONS:
        return None
    name = next((text(nodes.pattern_of(each)) for each in nodes.parameters(function)[-1:]), None)
    statements = map(nodes.first_part, parts(field(function, "body")))
    return None if any(child_text(each, "function") == name for each in statements) else name


def _is_inlined(callback: Node) -> bool:
    """The models of promises and requests run their callbacks, as if the test awaited them."""
    given_to = callback.parent.parent if callback.parent else None
    return bool(_CHAINS_PROMISES.search(nodes.callee_given(callback)) or (given_to and request_links(given_to)))
