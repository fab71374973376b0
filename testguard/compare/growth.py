"""Finds the old checks that are still made, though their set-up or input has grown or has followed the product.

This proves nothing. It only tells the edits that an experiment may settle from those that a reviewer must see. The way
from the product's answer to the verdict must stay as it was. Only what goes into the product may have more to it.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from itertools import zip_longest

from testguard.compare.implication import implies
from testguard.compare.proof import Traced, Verdict, extra_guards, extra_skips
from testguard.compare.renames import words
from testguard.compare.substitution import substituted
from testguard.compare.symbolic.folding import entries
from testguard.compare.symbolic.program import Program
from testguard.compare.symbolic.terms import (
    MAPPINGS,
    NONE,
    Term,
    TooLargeError,
    awaited,
    callee_name,
    const,
    parts,
    string,
    subterms,
)
from testguard.compare.symbolic.trace import Duty, Fact, Kind, Trace

_MAX_STEPS, _MAX_CANDIDATES, _MAX_STRICTER = 50_000, 100, 5
_JUDGES = re.compile(r"(?i)assert|expect|verify|check|should|equal|close|match|compar|snapshot|approx|ignor")
"""More arguments to a library function of such a name may make it more lenient."""
_TOKEN = re.compile(r"\w+|\S")
_TYPE = const("<type>")
"""The field that tells a struct of the product from a plain record."""
_LONG_TEXT = 8
"""In tokens. A query or a document can grow, while a shorter text that gains something is another text."""
_UNORDERED = frozenset({"and", "or", "set", "==", "is", "strict==", "when", "class", "function"})


def with_growth(verdict: Verdict, heirs: Sequence[Traced], following: Callable[[], Program]) -> Verdict:
    lost, grown, used = list(verdict.lost), [], dict.fromkeys(verdict.successors)
    for heir in heirs:
        growth = _Growth(verdict.old.trace, heir.trace, following)
        with suppress(TooLargeError, RecursionError):
            found = {fact for fact in lost if growth.keeps(fact)}
            grown += [fact for fact in lost if fact in found or growth.is_replaced(fact)]
            lost = [fact for fact in lost if fact not in found and not growth.is_replaced(fact)]
            used |= {heir: None} if found else {}
    return replace(verdict, lost=lost, grown=grown, successors=list(used))


class _Growth:
    def __init__(self, old: Trace, new: Trace, following: Callable[[], Program]) -> None:
        self._old, self._new, self._following = old, new, following
        self._steps = _MAX_STEPS
        self._known: dict[tuple[Term, Term, bool], bool] = {}
        self._replaced: set[Term] = set()
        """What the old test computed on its way to a call that the product now offers in another form."""
        self._inputs: set[tuple[Term, Term]] = set()
        self._free = list(new.facts)
        self._conditions = {fact.condition for fact in old.facts}

    def keeps(self, old: Fact) -> bool:
        # A fact that the old test has too, or that stands for another of its facts, is no successor of this one.
        free = (new for new in self._free if new.condition == old.condition or new.condition not in self._conditions)
        alike = [new for new in free if (new.condition.op == "runs") == (old.condition.op == "runs")]
        own = words(old.at.text)
        for rank, new in enumerate(sorted(alike, key=lambda new: len(own ^ words(new.at.text)))[:_MAX_CANDIDATES]):
            is_same = new.repeat >= old.repeat and self._grows(old.condition, new.condition, _is_plain_step(old))
            if (
                is_same or (rank < _MAX_STRICTER and not old.repeat and self._is_stricter(new, old))
            ) and self._is_as_sure(new, old):
                if is_same and new.duty is old.duty and new.condition != old.condition:
                    self._free.remove(new)
                return True
        return False

    def is_replaced(self, old: Fact) -> bool:
        about = [part.bare for part in parts(old.condition) if part.op in ("call", "after")]
        return bool(about) and self._replaced.issuperset(about)

    def _is_stricter(self, new: Fact, old: Fact) -> bool:
        condition, results = old.condition, [part for part in parts(new.condition) if part.op in ("call", "after")]
        for part in (part for part in parts(old.condition) if part.op in ("call", "after") and part not in results):
            condition = substituted(condition, part, next((each for each in results if self._grows(part, each)), part))
        return new.duty is Duty.CHECK and condition != new.condition and bool(implies(new.condition, condition))

    def _is_as_sure(self, new: Fact, old: Fact) -> bool:
        has_guards = all(any(self._grows(held, guard, True) for held in old.guards) for guard in extra_guards(new, old))
        skips = (skip.condition for skip in extra_skips(new.skips, old.skips))
        has_skips = all(any(self._grows(known.condition, skip) for known in old.skips) for skip in skips)
        return has_guards and has_skips and all(self._is_made(call, new.time) for call in (*old.needs, *old.steps))

    def _is_made(self, call: Term, time: int) -> bool:
        if call in self._new.calls:
            return self._new.calls[call] < time
        return any(made < time and self._grows(call, other, True) for other, made in self._new.calls.items())

    def _grows(self, old: Term, new: Term, is_input: bool = False) -> bool:
        if old == new:
            return True
        if (key := (old, new, is_input)) not in self._known:
            # Histories are long, so first see whether the values could be alike at all.
            is_bare = old.bare is old and new.bare is new
            self._known[key] = (is_bare or self._grows(old.bare, new.bare, True)) and self._grows_in_time(
                old, new, is_input
            )
        return self._known[key]

    def _grows_in_time(self, old: Term, new: Term, is_input: bool, call: Term | None = None) -> bool:
        """`call` is a call of one of the new value's methods."""
        grown, (old, earlier), (new, effects) = new, _history(old), _history(new)
        self._steps -= 1 + len(earlier) + len(effects)
        if self._steps < 0:
            raise TooLargeError
        if (inner := awaited(new)) and not awaited(old):
            new, more = _history(inner)
            effects = tuple(dict.fromkeys((*more, *effects)))
        if is_input and old.op == "if" and not earlier and all(self._grows(way, grown, True) for way in old.args[1:]):
            return True
        if old.op != new.op and not is_input:
            return False
        added = dict.fromkeys(effects)
        latest = self._new.calls.get(new.bare, 0) if new.product else 0
        for effect in earlier:
            alike = [effect] if effect in added else added
            if heir := next((each for each in alike if self._grows(effect, each, True)), None):
                del added[heir]
                latest = max(latest, _noted(self._new, heir)[1])
            elif effect.bare != old.bare and not self._may_drop(effect):
                return False
        if old != new and not self._grows_in_itself(old, new, is_input):
            return False
        return all(
            self._may_add(each, call, is_early=is_input or _noted(self._new, each)[1] < latest)
            for each in added
            if each.bare != new.bare
        )

    def _may_drop(self, effect: Term) -> bool:
        """A value may be made before a patch that the test still has, such as one of an automatic fixture."""
        kind = _noted(self._old, effect)[0]
        is_background = kind is Kind.SET_UP and effect.op == "patched" and effect.bare in self._new.effects
        return is_background or kind is Kind.DISPENSABLE or bool(awaited(effect.bare))

    def _may_add(self, effect: Term, call: Term | None, *, is_early: bool) -> bool:
        """Set-up comes before the product acts. A new step right before the check could put the result right."""
        kind = _noted(self._new, effect)[0]
        if kind in (Kind.SET_UP, Kind.DISPENSABLE) or awaited(effect.bare):
            return True
        if kind is Kind.STAND_IN or (kind is Kind.ALTERATION and effect.bare in self._old.effects):
            return False
        return is_early or bool(call and (call.bare in self._new.defined or (call.product and kind is Kind.STEP)))

    def _grows_in_itself(self, old: Term, new: Term, is_input: bool) -> bool:
        if old.op == new.op == "call":
            return self._call_grows(old, new, is_input) or self._follows(old, new)
        is_input |= old.op == "class" or (old.op == "record" and _TYPE in old.args)
        if is_input and new.op == "if" and any(self._grows(old, way, True) for way in new.args[1:]):
            return True
        if is_input and (before := string(old)) and (after := string(new)):
            tokens, rest = _TOKEN.findall(before), iter(_TOKEN.findall(after))
            return len(tokens) >= _LONG_TEXT and all(token in rest for token in tokens)
        if (old.op, old.value) != (new.op, new.value):
            return False
        if (old, new) in self._inputs:
            return True  # It is the input too, as in a round trip.
        if old.op in ("map", "filter") and old.args[-1].op == new.args[-1].op == "list":
            return self._embeds(old.args[:-1], new.args[:-1], is_input) and self._grows(
                old.args[-1], new.args[-1], True
            )
        if old.op in MAPPINGS:
            return self._has_entries(entries(old), entries(new), is_input, may_gain=is_input)
        if len(old.args) != len(new.args) and not (is_input and (old.args or old.op == "function")):
            return False
        return self._embeds(old.args, new.args, is_input, in_order=old.op not in _UNORDERED)

    def _embeds(self, old: Sequence[Term], new: Sequence[Term], is_input: bool, *, in_order: bool = True) -> bool:
        rest = list(new)
        for part in old if in_order else sorted(old, key=lambda part: part.literal):
            spare = len(rest) if not in_order else len(new) - len(old) + 1
            at = next((at for at, each in enumerate(rest[:spare]) if self._grows(part, each, is_input)), None)
            if at is None:
                return False
            del rest[0 if in_order else at : at + 1]
        return True

    def _has_entries(self, old: dict[Term, Term], new: dict[Term, Term], is_input: bool, *, may_gain: bool) -> bool:
        if not (may_gain or new.keys() <= old.keys()):
            return False
        return all(
            self._grows(value, new[key], is_input)
            if key in new
            else is_input and key.value in self._following().renames.retired
            for key, value in old.items()
        )

    def _call_grows(self, old: Term, new: Term, is_input: bool) -> bool:
        name, (before, named), (after, now_named) = callee_name(new), _arguments(old), _arguments(new)
        is_product = new.bare in self._new.defined or new.args[0].bare.op == "class"
        if not self._callee_grows(old.args[0], new, is_input):
            return False
        if not (is_input or is_product) and ((is_judge := _JUDGES.search(name)) or not new.args[0].product):
            pairs = zip(old.args[1:], new.args[1:], strict=False)
            are_alike = all(self._grows(was, now, was.op in MAPPINGS and not is_judge) for was, now in pairs)
            return len(old.args) == len(new.args) and are_alike
        # To a method of unknown origin, one more value may be what to answer if there is nothing.
        if len(after) > len(before) and not (is_input or is_product or after[-1].bare.op in MAPPINGS):
            is_product = name in self._following().renames.arrivals and not name.startswith(("get", "pop", "split"))
            if not is_product:
                return False
        if len(after) < len(before):
            was, now = self._following().signatures(self._old.defined.get(old.bare))
            before = [arg for arg, name in zip_longest(before, was[: len(before)]) if name is None or name in now]
        grows = self._embeds(before, after, True) and self._has_entries(named, now_named, True, may_gain=True)
        if grows and new.args[0].product and not _JUDGES.search(name):
            pairs = zip((*before, *named.values()), (*after, *now_named.values()), strict=False)
            self._inputs.update(pair for pair in pairs if self._known.get((*pair, True)))
        return grows

    def _callee_grows(self, old: Term, call: Term, is_input: bool) -> bool:
        """The way to a method may gain links, as a builder does."""
        new = call.args[0]
        if old.op != "attr" or new.op != "attr" or old.value != new.value:
            return self._grows(old, new, is_input)
        return any(
            self._grows_in_time(old.args[0], link, is_input, call) for link in self._links(new.args[0], is_input)
        )

    def _links(self, receiver: Term, is_input: bool) -> Iterator[Term]:
        yield receiver
        link, effects = _history(receiver)
        if link.op == "call" and (is_input or callee_name(link) in self._following().renames.arrivals):
            link = link.args[0]
        if link.op == "attr" and link.product:
            yield from self._links(Term("after", link.args[0], *effects), is_input)

    def _follows(self, old: Term, new: Term) -> bool:
        """A call may give way to one of a method that the change brings, on the same object and the same values."""
        method, heir, renames = old.args[0], new.args[0], self._following().renames
        if not method.op == heir.op == "attr" or method.value == heir.value or heir.value not in renames.arrivals:
            return False
        was, now = (subterms(Term("arguments", *call.args[1:])) for call in (old, new))
        values = {arg for arg in old.args[1:] if arg.literal} | {part for part in now if part.op == "const"}
        # It may also be one that saves the caller a look-up.
        is_offered = heir.value in renames.fresh or any(part.op == "call" and part.product for part in was - now)
        if not (is_offered and values <= was & now and self._grows(method.args[0], heir.args[0])):
            return False
        self._replaced |= was - now
        return True


def _is_plain_step(fact: Fact) -> bool:
    """Nothing that it computes goes into a verdict."""
    call = fact.condition.args[0].bare if fact.condition.op == "runs" else None
    return call is not None and call.op == "call" and not call.args[0].product and not _JUDGES.search(callee_name(call))


@lru_cache(maxsize=1024)
def _history(term: Term) -> tuple[Term, tuple[Term, ...]]:
    """Split a value into what it was at first, and the effects on it since, from the earliest."""
    pending, effects = [], []
    while term.op == "after":
        term, *states = term.args
        pending += states
    while pending:
        if (state := pending.pop()).op in ("state", "then"):
            pending += state.args[::-1]
        elif state != NONE:
            effects.append(state)
    return term, tuple(dict.fromkeys(effects))


def _noted(trace: Trace, effect: Term) -> tuple[Kind, int]:
    known = trace.effects.get((effect.args[0] if effect.op == "when" else effect).bare)
    return (known.kind, known.time) if known else (Kind.SET_UP, 0)


def _arguments(call: Term) -> tuple[list[Term], dict[Term, Term]]:
    named = {const(arg.value): arg.args[0] for arg in call.args[1:] if arg.op == "keyword"}
    return [arg for arg in call.args[1:] if arg.op != "keyword"], named
