"""Compares the base's tests in one language with the candidate's."""

import posixpath
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from testguard.adapters.registry import language_of
from testguard.compare.data import KeptData
from testguard.compare.explanation import excerpt, explain
from testguard.compare.impact import Impact
from testguard.compare.proof import Located, Pool, Traced, Verdict, prove
from testguard.compare.renames import Renames, words
from testguard.compare.symbolic.evaluator import top_level, trace
from testguard.compare.symbolic.product import Product
from testguard.compare.symbolic.program import Program
from testguard.compare.symbolic.terms import TRUE, TooLargeError
from testguard.compare.symbolic.trace import Duty, Options, Trace
from testguard.model.observations import DiffObservation, Unexamined, VacuousTest
from testguard.model.source import FileChange, Role, source_text, text_of
from testguard.model.succession import DOCTEST, Declaration, Fate, Succession
from testguard.source import shape

_MAX_PARTNERS = 6


@dataclass
class Outcome:
    successions: list[Succession] = field(default_factory=list)
    added: list[Declaration] = field(default_factory=list)
    observations: list[DiffObservation] = field(default_factory=list)
    touched: set[str] = field(default_factory=set)
    """The base's files that have a test which the change can affect."""
    compared_data: set[str] = field(default_factory=set)
    """Data files whose changes show in the successions."""
    leaks: bool = False
    """Whether new test code changes something that every test can see."""


class Comparison:
    def __init__(
        self, impact: Impact, renames: Callable[[], Renames], data: KeptData, doctests: Callable[[], bool]
    ) -> None:
        self._impact, self._renames, self._runs_doctests = impact, renames, doctests
        self._head = Program(impact.head, Product(impact.head), impact.role_of, is_new_member=self._is_new_member)
        self._base = replace(
            self._head,
            reader=impact.base,
            data=data.contents,
            moves=data.moves,
            modules={},
            consumed=set(),
            too_large=set(),
        )
        self.outcome = Outcome()
        self._old: list[tuple[Located, Located | None]] = []
        self._new: list[Located] = []
        self._old_leaks: set[bytes] = set()
        self._reported: set[Located] = set()

    def run(self) -> Outcome:
        for path, change in self._impact.files.items():
            try:
                self._pair(path, change)
            except (TooLargeError, RecursionError):
                self._incomplete(change, path, None, f"{path} is too large or too deeply nested to analyse")
        new = {test: traced for test in self._new if (traced := self._traced(self._head, test, Options()))}
        pool = Pool(list(new.values()))
        unclaimed = dict.fromkeys(self._new)
        for _, twin in self._old:
            if twin:
                unclaimed.pop(twin, None)
        by_name = {test.test.names[-1:]: test for test in unclaimed}
        by_name |= {test.test.names: test for test in unclaimed}
        for old, twin in self._old:
            moved = by_name.get(old.test.names) or by_name.get(old.test.names[-1:])
            for successor in self._succeed(old, twin, moved, new, pool):
                unclaimed.pop(successor, None)
        for test in unclaimed:
            self._add(test, new.get(test))
        self.outcome.leaks |= any(not test.trace.leaks <= self._old_leaks for test in new.values())
        self.outcome.compared_data |= self._base.consumed
        return self.outcome

    # Which tests

    def _pair(self, path: str, change: FileChange) -> None:
        modules = self._impact.modules(change)
        old, new = (self._tests(module) for module in modules)
        if broken := next((module for module in reversed(modules) if module and module.error_line), None):
            # A file that is only input to tests need not be valid code.
            if old or new or "test" in posixpath.basename(path).lower() or any(self._impact.users(path)):
                side = "" if broken is modules[1] else " on the base"
                self._incomplete(change, broken.path, broken.error_line, f"{broken.path} cannot be parsed{side}")
            return
        self.outcome.compared_data.update(snapshot for module in modules if module for snapshot in module.snapshots)
        for key, test in old.items():
            twin = new.pop(key, None)
            if twin and change.old == change.new and not self._impact.is_affected(path, test.test, twin.test):
                if change in self._changed:
                    same = Succession(test.declaration, (twin.declaration,), Fate.KEPT, affected=False)
                    self.outcome.successions.append(same)
                continue
            self._old.append((test, twin))
            self._new += [twin] if twin else []
            self.outcome.touched.add(test.path)
        self._new += new.values()
        self.outcome.leaks |= bool(change.new) and self._impact.has_lasting_changes(path)
        if change.new and self._impact.has_loose_changes(path) and change in self._changed:
            before = top_level(self._base, change.old).effects if change.old else {}
            self.outcome.leaks |= not top_level(self._head, change.new).effects.keys() <= before.keys()

    @cached_property
    def _changed(self) -> frozenset[FileChange]:
        return frozenset(self._impact.changed)

    def _tests(self, module: shape.Module | None) -> dict[tuple[tuple[str, ...], int], Located]:
        seen: Counter[tuple[str, ...]] = Counter()
        tests = {}
        for test in module.tests() if module else ():
            if module and (test.names[0] != DOCTEST or self._runs_doctests()):
                seen[test.names] += 1
                tests[test.names, seen[test.names]] = Located(module.path, test)
        return tests

    def _incomplete(self, change: FileChange, path: str, line: int | None, message: str) -> None:
        self.outcome.observations.append(Unexamined(message, path, line))
        self.outcome.touched.update([change.old] if change.old else [])

    def _is_new_member(self, path: str, name: str) -> bool:
        is_hook = name.startswith("__") and name not in ("__str__", "__repr__")
        is_special = is_hook or name == self._impact.head.dialect.constructor
        return not is_special and path in self._impact.diff.paths and name not in self._base_words

    @cached_property
    def _base_words(self) -> frozenset[str]:
        tree = self._impact.diff.base
        return frozenset().union(*(words(text_of(tree, each.old) or "") for each in self._impact.changed if each.old))

    # What became of each

    def _traced(self, program: Program, located: Located, options: Options) -> Traced | None:
        try:
            return Traced(located, trace(program, located.path, located.test, options))
        except (TooLargeError, RecursionError):
            message = f"{located.declaration} is too large or too deeply nested to analyse"
            unexamined = Unexamined(message, located.path, located.test.at.line)
            if located not in self._reported and unexamined not in self.outcome.observations[-1:]:
                self._reported.add(located)
                self.outcome.observations.append(unexamined)
            return None

    def _succeed(
        self, old: Located, twin: Located | None, moved: Located | None, new: Mapping[Located, Traced], pool: Pool
    ) -> Sequence[Located]:
        traced = self._traced(self._base, old, Options())
        if traced is None or (twin and twin not in new):
            return ()
        self._old_leaks |= traced.trace.leaks
        counterpart = twin or moved
        namesake = new.get(counterpart) if counterpart else None
        if not namesake and all(fact.condition == TRUE for fact in traced.trace.obligations()):
            namesake = new.get(self._copies.get(_body(old), old))
        best, follows_rename = None, False
        for verdict, is_renamed in self._attempts(traced, namesake, pool):
            if best is None or len(verdict.lost) < len(best.lost):
                best, follows_rename = verdict, is_renamed
            if not verdict.lost:
                break
        assert best is not None
        self.outcome.successions.append(explain(best, pool, self._existing, follows_rename=follows_rename))
        return [successor.source for successor in best.successors]

    @cached_property
    def _existing(self) -> frozenset[Located]:
        return frozenset(twin for _, twin in self._old if twin)

    @cached_property
    def _copies(self) -> dict[str, Located]:
        return {_body(test): test for test in self._new}

    def _attempts(self, old: Traced, twin: Traced | None, pool: Pool) -> Iterator[tuple[Verdict, bool]]:
        """Any reading under which the proof succeeds is as good as any other, so the cheapest goes first."""
        verdict = prove(old, twin, pool)
        yield verdict, False
        yield from ((aligned, False) for aligned in self._aligned(self._base, verdict, pool))
        if self._renames() and (renamed := self._traced(self._following, old.source, Options())):
            verdict = prove(renamed, twin, pool)
            yield verdict, True
            yield from ((aligned, True) for aligned in self._aligned(self._following, verdict, pool))

    @cached_property
    def _following(self) -> Program:
        """The base's tests as they would be if they followed the product's renames."""
        return replace(self._base, renames=self._renames(), former=Product(self._impact.base), modules={})

    def _aligned(self, program: Program, verdict: Verdict, pool: Pool) -> Iterator[Verdict]:
        """Read both versions alike where they differ in which results they use, or in how far they were unrolled."""
        related = [test for test, _ in pool.related(verdict.lost[0])]
        partners = list(dict.fromkeys([*verdict.successors, *related]))[:_MAX_PARTNERS]
        if verdict.twin and len(partners) > len(verdict.successors):
            yield from self._realigned(program, verdict, verdict.successors[:_MAX_PARTNERS])
        yield from self._realigned(program, verdict, partners)

    def _realigned(self, program: Program, verdict: Verdict, partners: Sequence[Traced]) -> Iterator[Verdict]:
        traces = [verdict.old.trace, *(partner.trace for partner in partners)]
        effects = frozenset(effect for each in traces for effect in each.effects)
        options = Options(all(each.unrolled for each in traces), effects, *self._excusable(traces[0], traces[1:]))
        if not (options.ignored or options.interludes) and all(_is_read_with(each, options) for each in traces):
            return
        old = self._traced(program, verdict.old.source, options)
        again = {
            partner: traced for partner in partners if (traced := self._traced(self._head, partner.source, options))
        }
        if old:
            yield prove(old, again.get(verdict.twin) if verdict.twin else None, Pool(list(again.values())))

    def _excusable(self, old: Trace, new: Sequence[Trace]) -> tuple[frozenset[bytes], frozenset[bytes]]:
        """Find the `ignored` and the `interludes` of `Options`."""
        tidying = {effect: word for each in new for effect, word in each.tidying.items() if effect not in old.effects}
        functions = set(old.settings.values())
        settings = {call for each in new for call, function in each.settings.items() if function in functions}
        ignored = frozenset(effect for effect, word in tidying.items() if not word or word not in self._product_words)
        ignored |= old.dispensable.difference(*(each.effects for each in new))
        ignored |= old.background.intersection(*(each.background for each in new))
        return ignored, frozenset(settings - old.calls.keys())

    @cached_property
    def _product_words(self) -> frozenset[str]:
        tree, role_of = self._impact.diff.base, self._impact.role_of
        code = (path for path in tree.paths if language_of(path) and role_of(path) is Role.PRODUCT)
        return frozenset(word for path in code for word in words(source_text(tree, path)))

    def _add(self, located: Located, traced: Traced | None) -> None:
        self.outcome.added.append(located.declaration)
        if traced is None:
            return
        if _is_vacuous(traced.trace) and located.test.names[0] != DOCTEST:
            at, message = located.test.at, f"{located.declaration} cannot fail"
            self.outcome.observations.append(VacuousTest(message, located.path, at.line, excerpt(at)))


def _is_read_with(trace: Trace, options: Options) -> bool:
    return trace.unrolled == options.unroll and all(
        call in trace.effects for call in trace.calls.keys() & options.effects
    )


def _is_vacuous(trace: Trace) -> bool:
    """A test without checks may be there to see that nothing raises. One with only idle checks meant to check more."""
    is_placeholder = any(skip.condition == TRUE for skip in trace.skips)
    is_fixture_test = bool(trace.facts) and all(fact.duty is Duty.SET_UP for fact in trace.facts)
    return not (trace.can_fail or is_placeholder) and (trace.has_idle_check or not (trace.acts or is_fixture_test))


def _body(located: Located) -> str:
    return "".join(located.test.at.text.replace(located.test.names[-1], "").split())
