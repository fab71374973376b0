"""Finds, for each thing that an old test established, a new test that establishes it too."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, islice

from testguard.compare.implication import implies
from testguard.compare.symbolic.terms import TRUE, Term, parts
from testguard.compare.symbolic.trace import Duty, Fact, Skipped, Trace
from testguard.compare.wholes import divisions
from testguard.model.assumptions import Assumption
from testguard.model.succession import Declaration
from testguard.source import shape

_MAX_CANDIDATES = 300
"""For one check, so that the work stays linear where thousands of tests look at the same thing."""
_MAX_DIVISIONS = 3
_TRIES, _TRIES_PER_CHECK = 3000, 20
"""For one test. What is not proved within them goes to review."""


@dataclass(eq=False)
class Located:
    path: str
    test: shape.Test

    @property
    def declaration(self) -> Declaration:
        return Declaration(self.path, self.test.names, self.test.at.line, self.test.end_line, self.test.pattern)


@dataclass(eq=False)
class Traced:
    source: Located
    trace: Trace

    @cached_property
    def pool(self) -> "Pool":
        return Pool([self])


Evidence = tuple[Traced, Fact]


class Pool:
    """The facts of some tests, indexed by what they say and by what they are about."""

    def __init__(self, tests: Sequence[Traced]) -> None:
        self._facts = [(test, fact) for test in tests for fact in test.trace.facts]
        self._exact: dict[Term, list[Evidence]] = defaultdict(list)
        for evidence in self._facts:
            self._exact[evidence[1].condition].append(evidence)

    @cached_property
    def _about(self) -> dict[bytes, list[Evidence]]:
        index = defaultdict(list)
        for evidence in self._facts:
            for subject in subjects(evidence[1].condition):
                index[subject].append(evidence)
        return index

    def same(self, fact: Fact) -> Sequence[Evidence]:
        return self._exact.get(fact.condition, ())

    def related(self, fact: Fact) -> Iterator[Evidence]:
        """Yield facts about the same things, whatever was done to those before, from the most telling."""
        buckets = sorted((self._about.get(subject, ()) for subject in subjects(fact.condition)), key=len)
        return islice(chain.from_iterable(buckets), _MAX_CANDIDATES)

    def witness(self, fact: Fact, tries: Iterator[int]) -> Traced | None:
        """Each candidate but the likeliest uses up one of the tries."""
        same = self.same(fact)
        if same and establishes(same[0][0].trace, same[0][1], fact):
            return same[0][0]
        candidates = zip(chain(islice(same, 1, _MAX_CANDIDATES), self.related(fact)), tries, strict=False)
        return next((test for (test, other), _ in candidates if establishes(test.trace, other, fact)), None)


def subjects(condition: Term) -> list[bytes]:
    return list(dict.fromkeys(part.bare for part in parts(condition) if not part.literal and part.op != "type"))


def establishes(trace: Trace, new: Fact, old: Fact) -> bool:
    return (
        says_as_much(new, old)
        and not extra_guards(new, old)
        and not extra_skips(new.skips, old.skips)
        and follows(trace, new, old)
    )


def says_as_much(new: Fact, old: Fact) -> bool:
    if new.condition == old.condition:
        return new.repeat >= old.repeat
    return new.duty is old.duty is Duty.CHECK and implies(new.condition, old.condition)


def extra_guards(new: Fact, old: Fact) -> list[Term]:
    return [guard for guard in new.guards - old.guards if not any(implies(held, guard) for held in old.guards)]


def extra_skips(new: Iterable[Skipped], old: Sequence[Skipped]) -> list[Skipped]:
    known = {skip.condition for skip in old}
    return [
        skip for skip in new if skip.condition not in known and not any(implies(skip.condition, each) for each in known)
    ]


def follows(trace: Trace, new: Fact, old: Fact) -> bool:
    return all(trace.calls.get(call, new.time) < new.time for call in old.needs)


@dataclass
class Verdict:
    old: Traced
    twin: Traced | None
    """The candidate's test of the same name."""
    successors: list[Traced] = field(default_factory=list)
    kept: list[Fact] = field(default_factory=list)
    lost: list[Fact] = field(default_factory=list)
    assumptions: set[Assumption] = field(default_factory=set)


def _in_parts(test: Traced, fact: Fact, depth: int, tries: Iterator[int]) -> bool:
    def holds(part: Fact) -> bool:
        return bool(test.pool.witness(part, tries)) or (depth > 1 and _in_parts(test, part, depth - 1, tries))

    return any(all(holds(replace(fact, condition=part)) for part in parts) for parts in divisions(fact.condition))


def prove(old: Traced, twin: Traced | None, pool: Pool) -> Verdict:
    """Use as few successors as may be: the namesake, then those already used, starting from the rarest fact."""
    verdict, used = Verdict(old, twin), {} if twin is None else {twin: False}
    obligations = [fact for fact in old.trace.obligations() if fact.condition != TRUE]
    tries = iter(range(_TRIES + _TRIES_PER_CHECK * len(obligations)))
    for fact in sorted(obligations, key=lambda fact: len(pool.same(fact)) or len(obligations) + _MAX_CANDIDATES):
        pools = [*(test.pool for test in islice(used, 4)), pool]
        witness = next((found for each in pools if (found := each.witness(fact, tries))), None)
        if witness is None:
            witness = next((test for test in islice(used, 4) if _in_parts(test, fact, _MAX_DIVISIONS, tries)), None)
        (verdict.kept if witness else verdict.lost).append(fact)
        if witness:
            used[witness] = True
    verdict.successors = [test for test, is_used in used.items() if is_used or not obligations or verdict.lost]
    verdict.lost.sort(key=lambda fact: (fact.duty is not Duty.CHECK, fact.time))
    return verdict
