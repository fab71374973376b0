"""Finds, for each thing that an old test established, a new test that establishes it too."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import field
from functools import cached_property
from itertools import chain, islice

from testguard.compare.implication import implies
from testguard.compare.lemmas import Proof
from testguard.compare.symbolic.terms import FALSE, Term, parts
from testguard.compare.symbolic.trace import Duty, Fact, Skipped, Trace
from testguard.model.assumptions import Assumption
from testguard.model.structs import struct
from testguard.model.succession import Declaration
from testguard.source import shape

_MAX_CANDIDATES = 300
"""For one check, so that the work stays linear where thousands of tests look at the same thing."""
_TRIES, _TRIES_PER_CHECK = 3000, 20
"""For one test. What is not proved within them goes to review."""


@struct(eq=False)
class Located:
    path: str
    test: shape.Test

    @property
    def declaration(self) -> Declaration:
        return Declaration(self.path, self.test.names, self.test.at.line, self.test.end_line, self.test.pattern)


@struct(eq=False)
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
    def _about(self) -> dict[Term, list[Evidence]]:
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

    def witness(self, fact: Fact, tries: Iterator[int]) -> tuple[Traced, Proof] | None:
        """Each candidate but the likeliest uses up one of the tries."""
        same = self.same(fact)
        others = zip(chain(islice(same, 1, _MAX_CANDIDATES), self.related(fact)), tries, strict=False)
        for test, other in chain(same[:1], (evidence for evidence, _ in others)):
            if (proof := establishes(test.trace, other, fact)) and _is_asked_as_often(test, fact):
                return test, proof
        return None


def subjects(condition: Term) -> list[Term]:
    found = [part.bare for part in parts(condition) if not part.literal and part.op != "type"]
    mappings = (arg for call in found if call.op == "call" and call.args[0].value == "get" for arg in call.args[0].args)
    return list(dict.fromkeys([*found, *mappings]))


def establishes(trace: Trace, new: Fact, old: Fact) -> Proof | None:
    proof = says_as_much(new, old)
    if proof and not extra_guards(new, old) and not extra_skips(new.skips, old.skips) and follows(trace, new, old):
        return proof
    return None


def says_as_much(new: Fact, old: Fact) -> Proof | None:
    if new.condition == old.condition:
        return Proof()
    return implies(new.condition, old.condition) if new.duty is old.duty is Duty.CHECK else None


def extra_guards(new: Fact, old: Fact) -> list[Term]:
    return [guard for guard in new.guards - old.guards if not any(implies(held, guard) for held in old.guards)]


def extra_skips(new: Iterable[Skipped], old: Sequence[Skipped]) -> list[Skipped]:
    known = {skip.condition for skip in old}
    return [
        skip for skip in new if skip.condition not in known and not any(implies(skip.condition, each) for each in known)
    ]


def follows(trace: Trace, new: Fact, old: Fact) -> bool:
    """Say whether the calls that came before the old fact come before the new one."""
    has_needs = all(trace.calls.get(call, new.time) < new.time for call in old.needs)
    return has_needs and all(trace.calls.get(step, 0) < new.time for step in old.steps)


def _is_asked_as_often(test: Traced, old: Fact) -> bool:
    """The second result of a call may come from a cache, so a check of the first says nothing about it."""
    if not old.repeat or len({new.objects for _, new in test.pool.same(old)}) > old.repeat:
        return True
    return len({new.objects for _, new in test.pool.related(old) if says_as_much(new, old)}) > old.repeat


@struct()
class Verdict:
    old: Traced
    twin: Traced | None
    """The candidate's test of the same name."""
    successors: list[Traced] = field(default_factory=list)
    kept: list[Fact] = field(default_factory=list)
    grown: list[Fact] = field(default_factory=list)
    """Checks that are still made, but on more input or after more set-up."""
    lost: list[Fact] = field(default_factory=list)
    assumptions: set[Assumption] = field(default_factory=set)


def prove(old: Traced, twin: Traced | None, pool: Pool) -> Verdict:
    """Use as few successors as may be: the namesake, then those already used, starting from the rarest fact."""
    verdict, used = Verdict(old, twin), {} if twin is None else {twin: False}
    obligations = old.trace.obligations()
    tries = iter(range(_TRIES + _TRIES_PER_CHECK * len(obligations)))
    for fact in sorted(obligations, key=lambda fact: len(pool.same(fact)) or len(obligations) + _MAX_CANDIDATES):
        pools = [*(test.pool for test in islice(used, 4)), pool]
        witness = next((found for each in pools if (found := each.witness(fact, tries))), None)
        (verdict.kept if witness else verdict.lost).append(fact)
        if witness:
            used[witness[0]] = True
            verdict.assumptions |= witness[1].assumptions
    verdict.successors = [test for test, is_used in used.items() if is_used or not obligations or verdict.lost]
    verdict.lost += _unread(old, verdict.successors)
    verdict.lost.sort(key=lambda fact: (fact.duty is not Duty.CHECK, fact.time))
    for test in verdict.successors:
        verdict.assumptions |= test.trace.assumptions | old.trace.assumptions
        if list(test.trace.calls) != list(old.trace.calls):
            verdict.assumptions.add(Assumption.INDEPENDENT_CALLS)
    return verdict


def _unread(old: Traced, successors: Sequence[Traced]) -> list[Fact]:
    """A statement that the analysis never got to, or that it takes always to fail, is misread and must stay."""
    failing = {fact.at for fact in old.trace.facts if fact.condition == FALSE and not fact.guards and not fact.skips}
    unreached = sorted(old.trace.written.difference(old.trace.reached) | failing)
    texts = [
        "".join(at.text.split())
        for test in successors
        if unreached
        for at in (test.source.test.at, *test.trace.written, *(test.trace.reached if failing else ()))
    ]
    gone = (at for at in unreached if not any("".join(at.text.split()) in text for text in texts))
    return [Fact(FALSE, Duty.CHECK, frozenset(), (), at, at, (), 0) for at in gone]
