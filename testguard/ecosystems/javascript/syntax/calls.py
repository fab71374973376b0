"""Calls, and among them the chains that start with `expect(...)`."""

import re
from collections.abc import Sequence
from functools import cached_property

from tree_sitter import Node

from testguard.ecosystems.javascript import nodes
from testguard.ecosystems.javascript.syntax import callbacks, chai, matchers, supertest, waiting
from testguard.ecosystems.javascript.syntax.expressions import Expressions
from testguard.ecosystems.javascript.syntax.library import TEST_LIBRARIES, handled, thrown_for_node
from testguard.ecosystems.javascript.syntax.project import Project
from testguard.ecosystems.javascript.syntax.registrars import HOOKS
from testguard.ecosystems.javascript.syntax.snapshots import stored_value
from testguard.ecosystems.javascript.syntax.values import assuming, never_equal_if_nan
from testguard.model.assumptions import Assumption
from testguard.model.regex import Regex
from testguard.source import shape
from testguard.source.braces.notation import NONE, call, check, function, op, returns
from testguard.source.nodes import child_of, child_text, enclosing, field, parts, text
from testguard.source.shape import Attr, Body, Const, Expr, Name

_EXPECT = Regex(r"(?:\w+\.)?(expect)(?:\.(soft|poll|element))?")
_SPECIAL_ASSERT = Regex(r"throws|rejects|isRejected|doesNotReject|\w*(?:[eE]qual|[iI]nclude)")
_ASSERT_OWNER = Regex(r"(\w+\.)?(assert|strict)(\.strict)?")
_NODE_ASSERT = Regex(r"(node:)?assert(/strict)?")
_MODULE_FUNCTIONS = Regex(r"(?:jest|vi)\.(?:(?:do)?(?:[uU]n)?[mM]ock|unstable_mockModule|(requireActual|importActual))")
_RESETS = Regex(r"(?:jest|vi)\.(?:(?:clear|reset|restore|unstub)All\w+|useRealTimers)|\w+\.mockClear")
_SILENCES = Regex(r"(?:jest|vi)\s*\.spyOn\(console, .\w+.\)\s*\.mock\w+\((?:\(\) => (?:\{\s*\}|undefined))?\)")
_COUNTS_ASSERTIONS = Regex(rb"expect\s*\.\s*(?:assertions|hasAssertions)\s*\(")
_CERTAIN_CALLERS = Regex(r"\.\s*(?:then|catch|forEach)$")  # Their models run the callback.
_PROMISE, _RESPONSE = Name("<promise>"), Name("<response>")


class Calls(Expressions):
    def __init__(self, path: str, root: Node, project: Project) -> None:
        super().__init__(path, root, project)
        self.stored: dict[Node, str] = {}
        """The entry of the snapshot file that each call of a snapshot matcher is compared with."""

    def expr_call_expression(self, node: Node) -> Expr:
        callee, given = field(node, "function"), field(node, "arguments")
        if specifier := nodes.required(node):
            return self.module(specifier)
        if given and text(callee or node) == "String.raw" and "${" not in text(given):
            return Const(text(given)[1:-1])
        if callee is None or given is None or given.type == "template_string":
            return call(self.expression(callee), self.expression(given))
        if callee.type == "member_expression":
            special = self._request(node) or self._expectation(node) or self._of_runner(callee, node)
            special = special or self._of_mock(callee, node) or self._of_object(callee, node)
            if special:
                return special
        if special := self._of_assert(callee, node):
            return special
        untimed = waiting.arguments(node, self.path, self.project, drives_browser=self._drives_browser)
        return call(self.expression(callee), *self._arguments(untimed))

    def _arguments(self, given: Sequence[Node | list[Node]]) -> list[Expr]:
        return [self.expression(each) if isinstance(each, Node) else self.record(each) for each in given]

    def expr_member_expression(self, node: Node) -> Expr:
        """Chai's `expect(x).to.be.true` checks without a call."""
        return self._expectation(node) or super().expr_member_expression(node)

    def _request(self, node: Node) -> Expr | None:
        """Send the request, and then make each `expect` a check of its own. Nothing is sent until it is awaited."""
        whole = supertest.request_links(node)
        split = supertest.split_callback(whole, callbacks.awaited_done(node)) if whole else None
        if split is None:
            return None
        links, callback = split
        sent = self.expression(nodes.receiver_of(links[0].call))
        checks: list[shape.Statement] = []
        for link in links:
            if link.name == "expect":
                checks += supertest.checks_of(self.span(node), _RESPONSE, self.expressions(link.given))
            else:
                sent = call(Attr(sent, link.name), *self.expressions(link.given))
        body = (shape.Assign(self.span(node), _RESPONSE, op("await", sent)), *checks)
        if callback is None:
            return call(function(lambda: (*body, *returns(_RESPONSE)), deferred=True))
        given = (NONE, _RESPONSE) if callback.type in nodes.FUNCTIONS else ()
        return shape.Block((*body, shape.Do(self.span(callback), call(self.expression(callback), *given))))

    def _expectation(self, node: Node) -> Expr | None:
        """Lower a chain that starts with `expect(a)` or `a.should`."""
        chain = node
        links: list[tuple[str, Node | None]] = []
        while True:
            final, start = (chain, field(chain, "function")) if chain.type == "call_expression" else (None, chain)
            if links and final and start and (kind := self._expect_kind(start)) is not None:
                expect = self.expression(field(start, "object") if kind else start)
                return self._checked(node, expect, nodes.first_part(field(final, "arguments")), links, kind)
            owner = field(start, "object") if start and start.type == "member_expression" else None
            if owner is None:
                return None
            links.insert(0, (child_text(start, "property"), final))
            if links[0] == ("should", None) and chai.follows_should([word for word, _ in links[1:]]):
                if ("not", None) in links:  # What is null has no `should`, whatever the rest of the chain allows.
                    links[:1] = [("should", None), ("exist", None)]
                return self._checked(node, shape.External("expect"), owner, links, "should")
            chain = nodes.unwrapped(owner)

    def _checked(
        self, node: Node, expect: Expr, subject: Node | None, chain: Sequence[tuple[str, Node | None]], kind: str
    ) -> Expr:
        links = [chai.Link(word, self._given(word, final) if final else None) for word, final in chain]
        words, actual, modifiers = [link.word for link in links], self.expression(subject), []
        if kind == "poll":
            actual, modifiers = call(actual), ["resolves", "polled"]
        elif kind == "should":  # It sees a boxed value as a plain one.
            actual = assuming(Assumption.EQUAL_VALUES, actual)
        elif {"resolves", "rejects"} & set(words) and isinstance(actual, shape.Function):
            actual = call(actual)  # The runners call a function to get its promise.
        if chai.is_chain(links):
            if _stops_early(subject) and {"not", "undefined"} & set(words):
                modifiers.append("optional")
            return chai.lowered(self.span(node), expect, actual, links, modifiers)
        matcher, given = links[-1]
        if given is None:  # Jest's `expect(a).toBeTruthy` does nothing.
            return Attr(call(expect, actual), ".".join(words))
        if _stops_early(subject) and matchers.may_accept_undefined(matcher, given, is_negated="not" in words):
            modifiers.append("optional")
        matcher, given = self._restated(words, given, node)
        if matchers.SHARED_WITH_DOM.fullmatch(matcher) and self._drives_browser:
            modifiers.append("later")
        return call(Attr(expect, ".".join((matchers.THAT, *modifiers, *words[:-1], matcher))), actual, *given)

    def _restated(self, words: Sequence[str], given: Sequence[Expr], node: Node) -> tuple[str, Sequence[Expr]]:
        matcher = words[-1]
        if "not" in words and matchers.is_partial(matcher, given):
            return f"{matcher} in part", given
        is_equality = matcher in ("toEqual", "toStrictEqual")
        if "rejects" in words and is_equality and given and matchers.makes_error(given[0]):
            return "toThrow", matchers.same_error(given[0], "==" if matcher == "toEqual" else "strict==")
        return self._bound_matcher(matcher, given, node)

    def _given(self, matcher: str, final: Node) -> Sequence[Expr]:
        given = nodes.arguments(final)
        is_timed = matcher == "toPass" or (matchers.retries(matcher) and self._drives_browser)
        return self._arguments(waiting.untimed(given, self.project) if is_timed else given)

    @cached_property
    def _drives_browser(self) -> bool:
        return bool(re.search(rb"playwright|[{,]\s*page\s*[,}]", self.root.text or b""))

    def _expect_kind(self, start: Node) -> str | None:
        """Tell `expect` ("") from `expect.soft` and the like, and those from other functions (None)."""
        if found := _EXPECT.fullmatch(text(start)):
            return found[2] or ""
        return "" if text(start) in self._expect_aliases else None

    @cached_property
    def _expect_aliases(self) -> set[str]:
        declared = self.project.declarations(self.root).items()
        return {name for name, origin in declared if isinstance(origin, nodes.Imported) and origin.name == "expect"}

    def _bound_matcher(self, matcher: str, given: Sequence[Expr], final: Node | None) -> tuple[str, Sequence[Expr]]:
        if not matchers.is_built_in(matcher) and (custom := self._custom_matchers.get(matcher)):
            return "toSatisfy", [function(lambda actual: Attr(call(custom, actual, *given), "pass"))]
        if matcher.endswith("InlineSnapshot") and given and isinstance(last := given[-1], Const):
            return matchers.specialised(matcher, given[:-1], stored_value(str(last.value), inline=True))
        stored = self.stored.get(final) if final else None
        return matchers.specialised(matcher, given, None if stored is None else stored_value(stored, inline=False))

    @cached_property
    def _custom_matchers(self) -> dict[str, Expr]:
        """Those that this file or one of its imports adds. They are inlined, so that a weakened one is seen."""
        found: dict[str, Expr] = {}
        for statement in parts(self.root):
            specifier = nodes.specifier_of(statement) or nodes.required(nodes.first_part(statement))
            path = self.project.resolve(self.path, specifier) if specifier else None
            if path and b"expect.extend" in self.project.source(path):
                names = (name for other in parts(self.project.root(path)) for name in added_matchers(other))
                found.update({name: Attr(shape.Source(path), name) for name in names})
            found.update({name: Name(name) for name in added_matchers(statement)})
        return found

    def _of_runner(self, callee: Node, node: Node) -> Expr | None:
        name, given = text(callee), nodes.arguments(node)
        # A mock names its module by the file, which stays the same when the test moves.
        if (found := _MODULE_FUNCTIONS.fullmatch(name)) and given:
            specifier = nodes.required(given[0]) or (text(given[0])[1:-1] if given[0].type == "string" else None)
            if specifier and found[1]:
                return self.module(specifier)
            if specifier and (path := self.project.resolve(self.path, specifier)):
                return call(self.expression(callee), shape.Source(path), *self.expressions(given[1:]))
        is_plan = name.endswith(".plan") and self._uses_node_test and nodes.is_parameter(field(callee, "object"))
        if is_plan or name in ("expect.assertions", "expect.hasAssertions"):
            # Where every `expect` is sure to run, the count adds nothing and may come and go.
            at, owner = self.span(node), enclosing(node, *nodes.FUNCTIONS)
            is_needed = owner is not None and _may_miss_a_check(field(owner, "body"))
            return shape.Block((shape.Check(at, call(shape.External("runner.countsAssertions"))),) if is_needed else ())
        if name.lower().endswith("expect.extend") and node.parent and node.parent.type != "expression_statement":
            return self.expression(field(callee, "object"))
        return None

    def _of_assert(self, callee: Node, node: Node) -> Expr | None:
        """Restate the assertions whose meaning depends on how their arguments are written."""
        name, owner = child_text(callee, "property") or text(callee), field(callee, "object")
        if not (_SPECIAL_ASSERT.fullmatch(name) or name in chai.ASSERTS_AS_CHAINS) or not nodes.arguments(node):
            return None
        is_node = self._is_of_node(owner or callee)
        if not is_node and not (owner and _ASSERT_OWNER.fullmatch(text(owner))):
            return None
        target, (first, *rest) = self.expression(callee), self.expressions(nodes.arguments(node))
        if name in chai.ASSERTS_AS_CHAINS:
            links = chai.chain_for_assert(name, rest)
            return None if is_node else chai.lowered(self.span(node), shape.External("expect"), first, links, ())
        if name not in ("throws", "rejects", "isRejected", "doesNotReject"):
            is_identity = not is_node and "deep" not in name.lower()
            return call(target, first, *map(never_equal_if_nan, rest)) if is_identity else None
        if is_node:
            action = call(first) if name != "throws" and isinstance(first, shape.Function) else first
            return call(target, action, *thrown_for_node(rest[:1]))
        known = chai.throwing(rest)
        if known is None:
            return call(Attr(target, "that very error"), first, *rest)
        return call(Attr(self.expression(owner), "rejects") if name == "isRejected" else target, first, *known[1])

    def _is_of_node(self, value: Node) -> bool:
        """Say whether this is Node's `assert` or one of its members, and not Chai's."""
        if specifier := nodes.required(value):
            return bool(_NODE_ASSERT.fullmatch(specifier))
        if owner := field(value, "object"):
            is_of_context = child_text(value, "property") == "assert" and nodes.is_parameter(owner)
            return is_of_context or self._is_of_node(owner)
        origin = self.project.declaration(value) if value.type == "identifier" else None
        if isinstance(origin, nodes.Imported):
            # A project may hand it on from a file of its own.
            is_handed_on = text(value) in ("assert", "strict") and origin.specifier not in TEST_LIBRARIES
            return is_handed_on or bool(_NODE_ASSERT.fullmatch(origin.specifier))
        if origin is None:
            return text(value) == "assert" and self._uses_node_test and b"chai" not in (self.root.text or b"")
        return bool(_NODE_ASSERT.fullmatch(nodes.required(field(origin, "object")) or ""))

    @cached_property
    def _uses_node_test(self) -> bool:
        return b"node:test" in (self.root.text or b"")

    def _of_mock(self, callee: Node, node: Node) -> Expr | None:
        """Spell the ways of making a mock alike, and drop the tidying up between tests."""
        if _RESETS.fullmatch(text(callee)) and nodes.callee_given(enclosing(node, *nodes.FUNCTIONS)).endswith(HOOKS):
            return NONE
        made, name, given = field(callee, "object"), child_text(callee, "property"), nodes.arguments(node)
        if name == "callCount" and not given and child_text(made, "property") == "mock":
            return op("len", Attr(self.expression(made), "calls"))
        if name == "mockName":
            return self.expression(made)
        if made is None or not child_text(made, "function").endswith(".fn") or nodes.arguments(made) or len(given) > 1:
            return None
        value = self.expression(given[0] if given else None)
        actions = {
            "mockImplementation": value,
            **dict.fromkeys(("mockReturnValue", "mockResolvedValue"), function(lambda: value)),
            "mockRejectedValue": function(lambda: check(op("throw", value))),
        }
        return call(self.expression(field(made, "function")), actions[name]) if name in actions else None

    def _of_object(self, callee: Node, node: Node) -> Expr | None:
        """Pick the model that fits how a method is used, where one name has several."""
        owner, name, given = field(callee, "object"), child_text(callee, "property"), nodes.arguments(node)
        # `expect(f.bind(null, 1))` is an old spelling of `expect(() => f(1))`.
        binds_arguments = name == "bind" and given and text(given[0]) in ("null", "undefined")
        if binds_arguments and nodes.callee_given(node) == "expect":
            return function(lambda: call(self.expression(owner), *self.expressions(given[1:])))
        if name == "fill" and owner and (child_text(owner, "function") or child_text(owner, "constructor")) == "Array":
            size, is_plain = self.expressions(nodes.arguments(owner)), len(given) == len(nodes.arguments(owner)) == 1
            return op("*", op("list", *self.expressions(given)), *size) if is_plain else None
        if name == "catch" and [text(each) for each in given] == [callbacks.awaited_done(node)]:
            return self.expression(owner)  # It fails the test, as a rejection that is awaited does.
        if len(given) != 1 or given[0].type not in nodes.FUNCTIONS:
            return None
        if name in ("forEach", "map", "filter", "some", "every", "flatMap") and len(nodes.parameters(given[0])) > 1:
            name = f"{name} with index"
        elif name == "then" and nodes.parameters(given[0]):
            # Its result is used, as in `const result = await call()`, so the call is no mere step.
            held = (shape.Assign(self.span(node), _PROMISE, self.expression(owner)),)
            return shape.Block(held, call(Attr(_PROMISE, name), self.expression(given[0])))
        elif name == "catch" and must_be_reached(given[0]):
            name = "catch for certain"
        elif name == "catch" and node.parent and node.parent.type == "await_expression":
            promise = self.expression(owner)
            return call(function(lambda: handled(promise, self.expression(given[0])), deferred=True))
        else:
            return None
        return call(Attr(self.expression(owner), name), self.expression(given[0]))

    def stmt_call_expression(self, node: Node) -> Body:
        if _SILENCES.fullmatch(text(node)):  # Muting the console is the one spy that changes nothing.
            return ()
        lowered = self.expression(node)
        if _CERTAIN_CALLERS.search(child_text(node, "function")) and _is_waited_for(node):
            lowered = op("await", lowered)
        return (shape.Do(self.span(node), lowered),)


def added_matchers(statement: Node) -> dict[str, Node]:
    """Return the entries of `expect.extend({...})`, unless it may replace a matcher of the runner."""
    inner = nodes.first_part(statement)
    given = nodes.arguments(inner) if inner and child_text(inner, "function") == "expect.extend" else []
    entries = parts(given[0]) if given and given[0].type == "object" else []
    named = {nodes.key_of(entry): entry for entry in entries}
    return named if all(name.isidentifier() and not matchers.is_built_in(name) for name in named) else {}


def _stops_early(subject: Node | None) -> bool:
    """Say whether it is a chain with a `?.` in it."""
    while subject is not None:
        subject = nodes.unwrapped(subject)
        if child_of(subject, "optional_chain", "?."):
            return True
        subject = field(subject, "object") or field(subject, "function")
    return False


def must_be_reached(handler: Node) -> bool:
    """A test that counts its assertions, and has them where it handles an error, demands that error."""
    owner = enclosing(handler, *nodes.FUNCTIONS)
    counts = owner is not None and bool(_COUNTS_ASSERTIONS.search(owner.text or b""))
    return counts and b"expect(" in (handler.text or b"")


def _may_miss_a_check(node: Node | None) -> bool:
    """Say whether a check is under a condition or in a callback, where only counting shows that it ran."""
    if node is None or not callbacks.CHECKS.search(text(node)):
        return False
    if node.type in nodes.FUNCTIONS and nodes.callee_given(node).endswith(".test"):
        return False  # A subtest counts for itself.
    if node.type in nodes.FUNCTIONS and not _CERTAIN_CALLERS.search(nodes.callee_given(node)):
        return True
    return node.type in ("if_statement", "switch_statement") or any(map(_may_miss_a_check, parts(node)))


def _is_waited_for(chain: Node) -> bool:
    """A promise that ends by calling the test's `done` is waited for without `await`."""
    done = callbacks.done_of(enclosing(chain, *nodes.FUNCTIONS))
    is_promise = not child_text(chain, "function").endswith("forEach")
    return is_promise and done is not None and bool(re.search(rf"\b{re.escape(done)}\s*[()]", text(chain)))
