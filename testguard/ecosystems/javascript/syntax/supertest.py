"""Requests that carry their own checks, as in `request(app).get("/").expect(200, done)`."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tree_sitter import Node

from testguard.ecosystems.javascript import nodes
from testguard.source import shape
from testguard.source.braces.notation import op
from testguard.source.nodes import child_text, field, normalised, parts, text
from testguard.source.shape import Const, Expr

_METHODS = frozenset({"get", "post", "put", "patch", "delete", "del", "head", "options"})
_OF_PROMISES = frozenset({"then", "catch", "finally"})


class RequestLink(NamedTuple):
    name: str
    given: list[Node]
    call: Node


def request_links(call: Node) -> list[RequestLink]:
    """List the calls from the HTTP method on. There are none unless this is a request that expects something."""
    links: list[RequestLink] = []
    current: Node | None = call
    while current and current.type == "call_expression" and (owner := nodes.receiver_of(current)):
        links.insert(
            0, RequestLink(child_text(field(current, "function"), "property"), nodes.arguments(current), current)
        )
        if links[0].name in _METHODS:
            names = [link.name for link in links]
            return links if "expect" in names and _OF_PROMISES.isdisjoint(names) and "end" not in names[:-1] else []
        current = owner
    return []


def split_callback(links: Sequence[RequestLink], done: str | None) -> tuple[list[RequestLink], Node | None] | None:
    """Take the callback off the end. Return None if it may keep a failed check from failing the test."""
    *earlier, last = links
    if any(map(_takes_callback, earlier)):
        return None
    is_dropped = last.call.parent is not None and last.call.parent.type == "expression_statement"
    ends_in_done = bool(last.given) and text(last.given[-1]) == done
    if not (last.name == "end" or ends_in_done or _takes_callback(last)):
        # Its last argument may yet be a callback, by another name.
        may_call_back = _ends_in_a_name(last) and not _is_awaited(last.call)
        return None if is_dropped or may_call_back else (list(links), None)
    if done is None or not last.given or not (ends_in_done or _passes_error_on(last.given[-1], done)):
        return None
    rest = [] if last.name == "end" else [last._replace(given=last.given[:-1])]
    return [*earlier, *rest], last.given[-1]


def checks_of(at: shape.Span, response: Expr, given: Sequence[Expr]) -> Iterator[shape.Check]:
    """`expect` takes a status, a body, both, a header with its value, or a function."""
    match given:
        case [Const(int()) as status, *body]:
            yield shape.Check(at, op("is", shape.Attr(response, "status"), status))
            yield from (shape.Check(at, op("has the body", response, each)) for each in body)
        case [Const(str()) | shape.Op("record" | "concat") as body]:
            yield shape.Check(at, op("has the body", response, body))
        case _:
            yield shape.Check(at, op("is as expected", response, *given))


def _takes_callback(link: RequestLink) -> bool:
    return link.name == "expect" and any(each.type in nodes.FUNCTIONS for each in link.given[1:])


def _ends_in_a_name(link: RequestLink) -> bool:
    return link.name == "expect" and len(link.given) > 1 and link.given[-1].type in ("identifier", "call_expression")


def _is_awaited(call: Node) -> bool:
    return call.parent is not None and call.parent.type == "await_expression"


def _passes_error_on(callback: Node, done: str) -> bool:
    """It must start by failing on an error, and must be what ends the test."""
    declared = nodes.parameters(callback) if callback.type in nodes.FUNCTIONS else []
    statements = parts(field(callback, "body"))
    if not declared or not statements or not re.search(rf"\b{re.escape(done)}\b", text(callback)):
        return False
    error, done = re.escape(text(nodes.pattern_of(declared[0]))), re.escape(done)
    fails = rf"if{error}\{{?((return)?{done}\({error}\)|throw{error}\b)|(assert\.ifError|{done})\({error}\)"
    return bool(re.match(fails, normalised(statements[0]).replace(" ", "")))
