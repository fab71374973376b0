"""Whether one term is another with more to it. Only what goes into the product may gain, not what comes out of it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import zip_longest

from testguard.compare.renames import only_gains_tokens
from testguard.compare.symbolic.folding import entries
from testguard.compare.symbolic.program import Program
from testguard.compare.symbolic.terms import (
    CONTAINERS,
    MAPPINGS,
    NONE,
    TYPE,
    Term,
    TooLargeError,
    awaited,
    callee_name,
    const,
    string,
    subterms,
)
from testguard.compare.symbolic.trace import JUDGES, Kind, Trace
from testguard.model.regex import Regex

_MAX_STEPS = 50_000
_LENIENCY = Regex(r"(?i)^(exclude|include|only|ignore|skip|default$|fallback|errors$|exact|strict|lenient|\w?tol)")
"""A new option of such a name may make a check more lenient."""
_LONG_TEXT = 8
"""In tokens. A query or a document can grow, while a shorter text that gains something is another text."""
_UNORDERED = frozenset({"and", "or", "set", "==", "is", "strict==", "when", "class", "function"})


class Embedding:
    def __init__(self, old: Trace, new: Trace, following: Callable[[], Program]) -> None:
        self._old, self._new, self._following = old, new, following
        self._steps = _MAX_STEPS
        self._known: dict[tuple[Term, Term, bool], bool] = {}
        self.inputs: set[tuple[Term, Term]] = set()
        """The arguments of the product that have grown, before and after."""
        self.replaced: set[Term] = set()
        """What the old test computed on its way to a call that the product now offers in another form."""

    @cached_property
    def _reshaped(self) -> Mapping[str, tuple[Sequence[str], Sequence[str]]]:
        """The functions of the product whose every caller, and every fake, had to change."""
        return self._following().renames.reshaped if self._is_typed else {}

    @cached_property
    def _is_typed(self) -> bool:
        return self._following().reader.dialect.exact_signatures

    def grows(self, old: Term, new: Term, is_input: bool = False) -> bool:
        if old == new:
            return True
        if (key := (old, new, is_input)) not in self._known:
            # Histories are long, so first see whether the values could be alike at all.
            is_bare = old.bare is old and new.bare is new
            may_be_alike = is_bare or self.grows(old.bare, new.bare, True)
            self._known[key] = may_be_alike and self._grows_in_time(old, new, is_input)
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
        if new.op == "result" and old.op == "call" and callee_name(old) in self._reshaped:
            new, more = _history(new.args[0])  # Where results are counted, the product now returns more of them.
            effects = tuple(dict.fromkeys((*more, *effects)))
        if is_input and old.op == "if" and not earlier and all(self.grows(way, grown, True) for way in old.args[1:]):
            return True
        if is_input and new.op == "tuple" != old.op and new.args[1:] == (NONE,) and self._reshaped:
            new, more = _history(new.args[0])  # A fake now also returns that there is no error.
            effects = tuple(dict.fromkeys((*more, *effects)))
        if old.op != new.op and not is_input:
            return False
        added, kept = dict.fromkeys(effects), []
        for effect in earlier:
            alike = [effect] if effect in added else added
            if heir := next((each for each in alike if self.grows(effect, each, True)), None):
                del added[heir]
                kept.append(heir)
            elif effect.bare != old.bare and not self._may_drop(effect):
                return False
        if old != new and not self._grows_in_itself(old, new, is_input):
            return False
        return all(self._may_add(each, kept, new, call, is_input) for each in added if each.bare != new.bare)

    def _may_drop(self, effect: Term) -> bool:
        """A value may be made before a patch that the test still has, such as one of an automatic fixture."""
        kind = _noted(self._old, effect)[0]
        is_background = kind is Kind.SET_UP and effect.op == "patched" and effect.bare in self._new.effects
        return is_background or kind is Kind.DISPENSABLE or bool(awaited(effect.bare))

    def _may_add(self, effect: Term, kept: Sequence[Term], value: Term, call: Term | None, is_input: bool) -> bool:
        """Set-up comes before the product acts. A new step after the old ones could put the result right."""
        kind, time = _noted(self._new, effect)
        if kind in (Kind.SET_UP, Kind.DISPENSABLE) or awaited(effect.bare):
            return True
        if kind is Kind.STAND_IN or (kind is Kind.ALTERATION and effect.bare in self._old.effects):
            return False
        if any(time < _noted(self._new, each)[1] for each in kept):
            return True
        steps = {
            callee_name(each.bare)
            for each in kept
            if each.bare.op == "call" and _noted(self._new, each)[0] is Kind.STEP
        }
        if steps and effect.bare.op == "call" and callee_name(effect.bare) not in steps:
            return False
        if is_input or (value.product and time < self._new.calls.get(value.bare, 0)):
            return True
        return call is not None and (call.bare in self._new.defined or (call.product and kind is Kind.STEP))

    def _grows_in_itself(self, old: Term, new: Term, is_input: bool) -> bool:
        if old.op == new.op == "call":
            return self._call_grows(old, new, is_input) or self._follows(old, new)
        is_input |= old.op == "class" or (old.op == "record" and TYPE in old.args)
        if is_input and new.op == "if" and any(self.grows(old, way, True) for way in new.args[1:]):
            return True
        if is_input and (before := string(old)) and (after := string(new)):
            return only_gains_tokens(before, after, least=_LONG_TEXT)
        if old.op == new.op == "parameter" and self._is_shifted(old, new):
            return True
        if (old.op, old.value) != (new.op, new.value):
            return False
        if old.op == "class" and self._is_typed:
            retired = self._following().renames.retired  # A fake need not keep what an interface loses.
            old = Term("class", *(each for each in old.args if not each.args or each.args[0].value not in retired))
        if (old, new) in self.inputs:
            return True  # It is the input too, as in a round trip.
        if old.op in ("map", "filter") and old.args[-1].op == new.args[-1].op == "list":
            has_rows = self.grows(old.args[-1], new.args[-1], True)
            return has_rows and self._embeds(old.args[:-1], new.args[:-1], is_input)
        if old.op == "index" and old.args[0].op == new.args[0].op == "dict" and self._is_typed:
            # A table of expected values, looked up by what the product lists, gains rows.
            has_rows = entries(old.args[0]).items() <= entries(new.args[0]).items()
            return (has_rows and self.grows(old.args[1], new.args[1])) or self._embeds(old.args, new.args, is_input)
        if old.op in MAPPINGS:
            return self._has_entries(entries(old), entries(new), is_input)
        # An empty list is a case of its own, and an effect that gains a condition may no longer happen.
        may_gain = is_input and (old.args or old.op == "function") and old.op != "when"
        if len(old.args) != len(new.args) and not may_gain:
            return False
        return self._embeds(old.args, new.args, is_input, in_order=old.op not in _UNORDERED)

    def _is_shifted(self, old: Term, new: Term) -> bool:
        """A fake's parameter has moved as one of the product's has."""
        (level, _, was), (new_level, _, now) = (str(each.value).partition(".") for each in (old, new))
        moves = (
            (str(position + receivers), str(after.index(name) + receivers))
            for before, after in self._reshaped.values()
            for position, name in enumerate(before)
            if name in after
            for receivers in (0, 1)
        )
        return level == new_level and (was, now) in moves

    def _embeds(self, old: Sequence[Term], new: Sequence[Term], is_input: bool, *, in_order: bool = True) -> bool:
        rest = list(new)
        for part in old if in_order else sorted(old, key=lambda part: part.literal):
            spare = len(rest) if not in_order else len(new) - len(old) + 1
            at = next((at for at, each in enumerate(rest[:spare]) if self.grows(part, each, is_input)), None)
            if at is None:
                return False
            del rest[0 if in_order else at : at + 1]
        return True

    def _has_entries(self, old: dict[Term, Term], new: dict[Term, Term], is_input: bool) -> bool:
        if not (is_input or new.keys() <= old.keys()):
            return False
        return all(
            self.grows(value, new[key], is_input)
            if key in new
            else is_input and key.value in self._following().renames.retired
            for key, value in old.items()
        )

    def _call_grows(self, old: Term, new: Term, is_input: bool) -> bool:
        name, (before, named), (after, now_named) = callee_name(new), _arguments(old), _arguments(new)
        is_product = new.bare in self._new.defined or new.args[0].bare.op == "class"
        if not self._callee_grows(old.args[0], new, is_input):
            return False
        is_judge, is_standard = JUDGES.search(name), not (is_product or new.args[0].product)
        if not is_input and (is_judge or is_standard):
            pairs = zip(old.args[1:], new.args[1:], strict=False)
            are_alike = all(self.grows(was, now, was.op in MAPPINGS and not is_judge) for was, now in pairs)
            return len(old.args) == len(new.args) and are_alike
        if name in self._reshaped and new.args[0].product and self._passes_the_same(name, before, after):
            return True
        options = [*(now_named.keys() - named.keys()), *(key for arg in after[len(before) :] for key in _keys(arg))]
        if not is_input and any(_LENIENCY.search(str(option.value)) for option in options):
            return False
        # To a method of unknown origin, one more value may be what to answer if there is nothing.
        is_unknown = len(after) > len(before) and not (is_input or is_product or _keys(after[-1]))
        if is_unknown and (name not in self._following().renames.arrivals or name.startswith(("get", "pop", "split"))):
            return False
        if len(after) < len(before):
            was, now = self._following().signatures(self._old.defined.get(old.bare))
            before = [arg for arg, name in zip_longest(before, was[: len(before)]) if name is None or name in now]
        grows = self._embeds(before, after, True) and self._has_entries(named, now_named, True)
        if grows and new.args[0].product and not is_judge:
            pairs = zip((*before, *named.values()), (*after, *now_named.values()), strict=False)
            self.inputs.update(pair for pair in pairs if self._known.get((*pair, True)))
        return grows

    def _passes_the_same(self, name: str, before: Sequence[Term], after: Sequence[Term]) -> bool:
        """Under a new signature, each value has to go to its parameter still, if only as part of a larger one."""
        was, now = self._reshaped[name]
        if (len(was), len(now)) != (len(before), len(after)):
            return False
        given = dict(zip(now, after, strict=True))
        added = subterms(Term("all", *(value for parameter, value in given.items() if parameter not in was)))

        def is_passed(parameter: str, value: Term) -> bool:
            if parameter not in given:
                return value.bare in added or set(now) <= set(was)
            return self.grows(value, given[parameter], True) or (
                given[parameter].op in CONTAINERS and value.bare in given[parameter].bare.args
            )

        return all(map(is_passed, was, before))

    def _callee_grows(self, old: Term, call: Term, is_input: bool) -> bool:
        """The way to a method may gain links, as a builder does."""
        new = call.args[0]
        if old.op != "attr" or new.op != "attr" or old.value != new.value:
            return self.grows(old, new, is_input)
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
        if not (is_offered and values <= was & now and self.grows(method.args[0], heir.args[0])):
            return False
        self.replaced |= was - now
        return True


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


def _keys(options: Term) -> Sequence[Term]:
    return options.bare.args[::2] if options.bare.op in MAPPINGS else ()


def _arguments(call: Term) -> tuple[list[Term], dict[Term, Term]]:
    named = {const(arg.value): arg.args[0] for arg in call.args[1:] if arg.op == "keyword"}
    return [arg for arg in call.args[1:] if arg.op != "keyword"], named
