"""Chai's chains. Each link may set a flag for the rest of the chain, check the subject, or replace it."""

import re
from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

from testguard.ecosystems.javascript.syntax import matchers
from testguard.ecosystems.javascript.syntax.values import NULL, member, never_equal_if_nan
from testguard.source import shape
from testguard.source.braces.notation import FALSE, NONE, TRUE, call, function, op
from testguard.source.shape import Attr, Const, Expr, Name, Op


class Link(NamedTuple):
    word: str
    given: Sequence[Expr] | None
    """None if it is read and not called."""


Matcher = tuple[str, Sequence[Expr]]

_FILLERS = "to be been is that which and has have with at of same but does still also should a an"
_FLAGS = "not deep nested own ordered any all itself"
_INCLUDES = ("include", "includes", "contain", "contains")
_LENGTHS = ("length", "lengthOf")
_THROWS = ("throw", "throws", "Throw")
_EQUALS = ("equal", "equals", "eq")
_OF_PROMISES = {"resolves": "resolves", "eventually": "resolves", "rejects": "rejects"}
_MUST_BE_AWAITED = ("fulfilled", "rejected", "rejectedWith", "become")

_COMPARISONS = {
    **dict.fromkeys(("above", "gt", "greaterThan"), "toBeGreaterThan"),
    **dict.fromkeys(("below", "lt", "lessThan"), "toBeLessThan"),
    **dict.fromkeys(("least", "gte", "greaterThanOrEqual"), "toBeGreaterThanOrEqual"),
    **dict.fromkeys(("most", "lte", "lessThanOrEqual"), "toBeLessThanOrEqual"),
    "within": "chai within",
}
_METHODS = {
    **_COMPARISONS,
    **dict.fromkeys(("eql", "eqls"), "chai eql"),
    **dict.fromkeys(_LENGTHS, "toHaveLength"),
    **dict.fromkeys(("instanceOf", "instanceof"), "toBeInstanceOf"),
    **dict.fromkeys(("closeTo", "approximately"), "chai closeTo"),
    **dict.fromkeys(("match", "matches", "string"), "toMatch"),
    **dict.fromkeys(("satisfy", "satisfies"), "toSatisfy"),
    **{word: matcher for word, matcher in matchers.SPY_CHECKS.items() if "With" in word or word == "callCount"},
}
_PROPERTIES: dict[str, Matcher] = {
    "true": ("toBe", (TRUE,)),
    "false": ("toBe", (FALSE,)),
    "ok": ("toBeTruthy", ()),
    "null": ("toBeNull", ()),
    "undefined": ("toBeUndefined", ()),
    "NaN": ("toBeNaN", ()),
    "empty": ("chai empty", ()),
    **dict.fromkeys(("exist", "exists"), ("chai exist", ())),
    **{word: (matchers.SPY_CHECKS[word], ()) for word in ("called", "calledOnce", "calledTwice", "calledThrice")},
}
_KNOWN_METHODS = frozenset({*_METHODS, *_INCLUDES, *_THROWS, *_EQUALS, "a", "an", "property", "oneOf"})
ASSERTS_AS_CHAINS = {
    "property": ("property", 1),
    "notProperty": ("not property", 1),
    "propertyVal": ("property", 2),
    "deepPropertyVal": ("deep property", 2),
    "nestedProperty": ("nested property", 1),
    "nestedPropertyVal": ("nested property", 2),
    "typeOf": ("a", 1),
}
"""The words of the chain that a member of `assert` stands for, and how many arguments come before the message."""
_SUBJECT = Name("<subject>")


def is_chain(links: Sequence[Link]) -> bool:
    """Jest has only modifiers and one matcher, which does nothing unless it is called."""
    *before, last = links
    if any(word not in matchers.MODIFIERS or given is not None for word, given in before):
        return True
    if last.given is None:
        return last.word not in matchers.MODIFIERS and not re.match("to[A-Z]", last.word)
    return last.word in _KNOWN_METHODS or last.word in _MUST_BE_AWAITED


def follows_should(words: Sequence[str]) -> bool:
    """Tell `a.should.equal(1)` from a field that happens to be called `should`."""
    checks = _KNOWN_METHODS.difference(_LENGTHS, ("includes",)).union(_PROPERTIES, _OF_PROMISES)
    return bool(words) and words[0] not in ("at", "with") and words[0] in {*_FILLERS.split(), *_FLAGS.split(), *checks}


def lowered(at: shape.Span, expect: Expr, actual: Expr, links: Sequence[Link], modifiers: Sequence[str]) -> Expr:
    """Make one check of each link that may be one. `modifiers` apply to them all."""
    links = _without_promise_words(links)
    chain = _Chain(modifiers)
    # Under Jest, `expect(a).ok` is just undefined.
    chain.is_understood = links[-1].given is not None or any(word not in matchers.MODIFIERS for word, _ in links[:-1])
    for position, link in enumerate(links, 1):
        chain.add(link, is_last=position == len(links))
    if len(chain.steps) == 1:
        return call(Attr(expect, chain.steps[0].name), actual, *chain.steps[0].given)
    body: list[shape.Statement] = []
    for name, given, successor in chain.steps:
        checked: Expr = call(Attr(expect, name), _SUBJECT, *given)
        checked = op("await", checked) if chain.is_deferred else checked
        if name.endswith(matchers.THROWN):
            body.append(shape.Assign(at, _SUBJECT, checked))
        else:
            body += [shape.Do(at, checked), shape.Assign(at, _SUBJECT, successor)]
    return call(shape.Function((shape.Parameter(_SUBJECT),), lambda: tuple(body), chain.is_deferred), actual)


def chain_for_assert(name: str, given: Sequence[Expr]) -> list[Link]:
    words, count = ASSERTS_AS_CHAINS[name]
    *flags, last = words.split()
    return [*(Link(flag, None) for flag in flags), Link(last, [*given, NONE, NONE][:count])]


def _without_promise_words(links: Sequence[Link]) -> Sequence[Link]:
    """Restate what chai-as-promised adds, where it is all that a chain checks."""
    *before, (word, given) = links
    if any(link.word not in _FILLERS.split() or link.given is not None for link in before):
        return links
    if word == "become" and given:
        return [*before, Link("eventually", None), Link("eql", given)]
    if (word == "rejected" and given is None) or (word == "rejectedWith" and given is not None and throwing(given)):
        return [*before, Link("rejects", None), Link("throw", given or ())]
    return links


class _Step(NamedTuple):
    name: str
    given: Sequence[Expr]
    successor: Expr = _SUBJECT
    """The subject of the links after it."""


class _Chain:
    def __init__(self, modifiers: Sequence[str]) -> None:
        self.steps: list[_Step] = []
        self.is_understood = True
        self._modifiers = list(modifiers)
        self._flags: set[str] = set()
        self._unknown: list[Expr] = []
        """The links from the first one that is not understood, which may have changed what the others mean."""

    @property
    def is_deferred(self) -> bool:
        return not {"resolves", "rejects", "later"}.isdisjoint(self._modifiers)

    def add(self, link: Link, *, is_last: bool) -> None:
        word, given = link
        if word in _INCLUDES or word in _LENGTHS:  # These are flags even where they are called.
            self._flags.add("contains" if word in _INCLUDES else "length")
        if word in _MUST_BE_AWAITED:
            self._modifiers.append("later")
        if given is not None or word in _PROPERTIES:
            self._check(link, is_last)
        elif word in _FLAGS.split():
            self._flags.add(word)
        elif word in _OF_PROMISES:
            self._modifiers.append(_OF_PROMISES[word])
        elif word not in _FILLERS.split() and word not in _KNOWN_METHODS:
            self._check(link, is_last)

    def _check(self, link: Link, is_last: bool) -> None:
        known = self._known(link) if self.is_understood else None
        if known is None:
            self.is_understood = False
            self._unknown.append(op(" ".join((*sorted(self._flags), link.word)), *link.given or ()))
            self.steps.append(_Step(self._name("chai chain"), tuple(self._unknown)))
            return
        (matcher, given), successor = known, None
        is_negated = "not" in self._flags
        if link.word in (*_THROWS, "property") and not is_last:
            self.is_understood = not (is_negated or self.is_deferred)
            if not self.is_understood:
                self._unknown.append(op(link.word, *link.given or ()))
            elif link.word == "property":
                successor = self._property(_SUBJECT, (link.given or ())[0])
            else:
                matcher = matchers.THROWN
        self.steps.append(_Step(self._name(f"not.{matcher}" if is_negated else matcher), given, successor or _SUBJECT))

    def _name(self, matcher: str) -> str:
        return ".".join((matchers.THAT, *self._modifiers, matcher))

    def _known(self, link: Link) -> Matcher | None:
        word, given = link
        if given is None:
            return _PROPERTIES.get(word)
        if any(isinstance(each, Op) and each.name == "*" and len(each.args) == 1 for each in given):
            return None
        if word in _THROWS:
            return throwing(given)
        if not given:
            return None
        if word in _COMPARISONS and "length" in self._flags:
            return f"length {_COMPARISONS[word]}", given
        if word in _METHODS:
            return _METHODS[word], given
        return self._by_arguments(word, given) if word != "property" else self._has_property(given)

    def _by_arguments(self, word: str, given: Sequence[Expr]) -> Matcher | None:
        first, is_deep = given[0], "deep" in self._flags
        if word in _EQUALS:
            return ("chai eql", given) if is_deep else ("chai equal", [never_equal_if_nan(first)])
        if word in _INCLUDES and self._flags.isdisjoint(("deep", "nested", "own")):
            return "chai include", [never_equal_if_nan(first)]
        if word in ("a", "an") and isinstance(first, Const):
            return ("chai typeof" if first.value in matchers.TYPEOF_NAMES else "chai type"), [first]
        is_plain = isinstance(first, Op) and first.name == "list" and all(isinstance(x, Const) for x in first.args)
        return ("chai oneOf", given) if word == "oneOf" and is_plain and "contains" not in self._flags else None

    def _has_property(self, given: Sequence[Expr]) -> Matcher | None:
        key, *value = given
        if "own" in self._flags or ("nested" in self._flags and not matchers.is_plain_path(key)):
            return None
        *path, last = matchers.steps_of(key) if "nested" in self._flags else [key]
        is_deep = "deep" in self._flags
        expected = next((each if is_deep else never_equal_if_nan(each) for each in value), None)
        is_equal = matchers.FORMULAS["chai eql" if is_deep else "chai equal"]
        return "toSatisfy", [
            function(lambda actual: matchers.has_property(reduce(member, path, actual), last, expected, is_equal))
        ]

    def _property(self, owner: Expr, key: Expr) -> Expr:
        return reduce(member, matchers.steps_of(key) if "nested" in self._flags else [key], owner)


def throwing(given: Sequence[Expr]) -> Matcher | None:
    """Chai takes a class and then a text or a pattern. Given an error, it demands that very object."""
    expected = [each for each in given[:2] if each != NONE]
    if any(isinstance(each, shape.Call | shape.Function) for each in expected[:1]):
        return None
    is_text_first = bool(given) and not matchers.is_class(given[0]) and given[0] not in (NONE, NULL)
    if is_text_first and isinstance(given[0], Const | Op):
        expected = expected[:1]
    return "toThrow", matchers.expected_error([each for each in expected if each != NULL])
