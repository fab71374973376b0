"""Compares the base's tests in one language with the candidate's."""

import posixpath
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import field, replace
from functools import cached_property
from itertools import islice

from testguard.compare.causes import is_correction
from testguard.compare.data import KeptData
from testguard.compare.excerpts import excerpt
from testguard.compare.explanation import edits_of
from testguard.compare.growth import with_growth
from testguard.compare.impact import Impact
from testguard.compare.proof import Located, Pool, Traced, Verdict, prove
from testguard.compare.renames import Renames, words
from testguard.compare.symbolic.evaluator import top_level, trace
from testguard.compare.symbolic.product import Product
from testguard.compare.symbolic.program import Program
from testguard.compare.symbolic.terms import TRUE, Term, TooLargeError, subterms
from testguard.compare.symbolic.trace import Duty, Options, Trace
from testguard.model.assumptions import Assumption
from testguard.model.observations import DiffObservation, Unexamined, VacuousTest
from testguard.model.source import FileChange
from testguard.model.structs import struct
from testguard.model.succession import DOCTEST, Declaration, Succession, worst
from testguard.source import shape

_MAX_PARTNERS, _MAX_HEIRS = 6, 100


@struct()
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
        self._head = Program(impact.head, Product(impact.head), impact.role_of)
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
        self._old_leaks: set[Term] = set()
        self._reported: set[Located] = set()

    def run(self) -> Outcome:
        for path, change in self._impact.files.items():
            try:
                self._pair(path, change)
            except (TooLargeError, RecursionError):
                self._incomplete(change, path, None, f"{path} is too large or too deeply nested to analyse")
        new = {test: traced for test in self._new if (traced := self._traced(self._head, test))}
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
                    same = Succession(test.declaration, (twin.declaration,), affected=False)
                    self.outcome.successions.append(same)
                continue
            self._old.append((test, twin))
            self._new += [twin] if twin else []
            self.outcome.touched.add(test.path)
        self._new += new.values()
        self.outcome.leaks |= bool(change.new) and self._impact.has_lasting_changes(path)
        if change.new and self._impact.has_loose_changes(path) and change in self._changed:
            self.outcome.leaks = self.outcome.leaks or self._gains_effects(change.old, change.new)

    def _gains_effects(self, old: str | None, new: str) -> bool:
        """A file without tests is there for others, and one that is too large to follow may do anything."""
        if not self._impact.head.module(new).tests():
            return True
        try:
            before = top_level(self._base, old).effects if old else {}
            return not top_level(self._head, new).effects.keys() <= before.keys()
        except TooLargeError:
            return True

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

    # What became of each

    def _traced(self, program: Program, located: Located, options: Options | None = None) -> Traced | None:
        try:
            return Traced(located, trace(program, located.path, located.test, options or Options()))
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
        traced = self._traced(self._base, old)
        if traced is None or (twin and twin not in new):
            return ()
        self._old_leaks |= traced.trace.leaks
        counterpart = twin or moved
        namesake = new.get(counterpart) if counterpart else None
        if not namesake and not traced.trace.obligations():
            namesake = new.get(self._copies.get(_body(old), old))
        best, follows_rename = self._best(traced, namesake, pool)
        # A test that got another name too is known only by what it looks at, or by its words.
        if best.lost and not namesake and (heir := self._heir(best, new, pool)):
            verdict, is_renamed = self._best(traced, heir, pool)
            looks_alike = any(heir.pool.related(best.lost[0]))
            if not verdict.lost or (looks_alike and not best.successors):
                best, follows_rename = verdict, is_renamed
        self.outcome.successions.append(self._succession(best, follows_rename))
        return [successor.source for successor in best.successors]

    def _best(self, old: Traced, twin: Traced | None, pool: Pool) -> tuple[Verdict, bool]:
        """Any reading under which the proof succeeds is as good as any other, so the cheapest goes first."""
        verdict = self._read(self._base, old, twin, pool)
        if (
            (verdict.lost or verdict.grown)
            and self._may_follow(old.trace)
            and (renamed := self._traced(self._following, old.source))
        ):
            other = self._read(self._following, renamed, twin, pool)
            if _shortfall(other) < _shortfall(verdict):
                return other, True
        return verdict, False

    def _read(self, program: Program, old: Traced, twin: Traced | None, pool: Pool) -> Verdict:
        verdict = prove(old, twin, pool)
        if not verdict.lost:
            return verdict
        partners = self._partners(verdict, pool)
        verdict = with_growth(verdict, partners, lambda: self._following)
        if not verdict.lost and old.trace.calls.keys() - {call for each in partners for call in each.trace.calls}:
            return verdict  # Its calls get other input, so no reading will prove it.
        # Read both versions alike where they differ in which results they use, or in how far they were unrolled.
        traces = [old.trace, *(partner.trace for partner in partners)]
        options = Options(
            all(each.unrolled for each in traces), frozenset(effect for each in traces for effect in each.effects)
        )
        again = {
            test: test if _is_read_with(test.trace, options) else self._traced(side, test.source, options) or test
            for side, test in ((program, old), *((self._head, partner) for partner in partners))
        }
        if all(test is traced for test, traced in again.items()):
            return verdict
        aligned = prove(again.pop(old), again.get(twin) if twin else None, Pool(list(again.values())))
        return min(verdict, with_growth(aligned, list(again.values()), lambda: self._following), key=_shortfall)

    def _partners(self, verdict: Verdict, pool: Pool) -> list[Traced]:
        """List the tests that may take over what is lost: the successors so far, and new tests about the same."""
        added = (test for test, _ in pool.related(verdict.lost[0]) if test.source not in self._existing)
        return list(dict.fromkeys([*verdict.successors, *added]))[:_MAX_PARTNERS]

    def _heir(self, verdict: Verdict, new: Mapping[Located, Traced], pool: Pool) -> Traced | None:
        old, related = verdict.old.source, [test.source for test, _ in pool.related(verdict.lost[0])]
        added = (test for test in new if test not in self._existing and (test.path == old.path or test in related))
        own = words(old.test.at.text)
        likest = min(islice(added, _MAX_HEIRS), key=lambda test: len(own ^ words(test.test.at.text)), default=None)
        return new[likest] if likest else None

    def _succession(self, verdict: Verdict, follows_rename: bool) -> Succession:
        edits = edits_of(verdict, self._existing, self._impact.base, self._impact.head)
        fate = worst(edit.fate for edit in edits)
        return Succession(
            verdict.old.source.declaration,
            tuple(test.source.declaration for test in verdict.successors),
            edits,
            frozenset(verdict.assumptions | ({Assumption.SAME_UNDER_NEW_NAME} if follows_rename else set())),
            follows_rename=follows_rename and fate.keeps_checks,
            rows_proven=all(test.trace.rows_known for test in (verdict.old, *verdict.successors)),
            loosened=not fate.keeps_checks and not is_correction(verdict),
        )

    @cached_property
    def _existing(self) -> frozenset[Located]:
        return frozenset(twin for _, twin in self._old if twin)

    @cached_property
    def _copies(self) -> dict[str, Located]:
        return {_body(test): test for test in self._new}

    def _may_follow(self, old: Trace) -> bool:
        """Say whether a test uses a name that the product gives up, or a keyword that it no longer takes."""
        renames = self._renames()
        keywords = (
            (arg.value, callee) for call, callee in old.defined.items() for arg in call.args if arg.op == "keyword"
        )
        if renames.paths or any(name in self._following.keywords(callee) for name, callee in keywords):
            return bool(renames)
        used = subterms(Term("all", *old.effects, *(fact.condition for fact in old.facts)))
        names = words(" ".join(term.value[:200] for term in used if isinstance(term.value, str)))
        symbols = words(" ".join(str(term.value) for term in used if term.op == "product"))
        return bool(names & renames.names.keys() or symbols & renames.retired)

    @cached_property
    def _following(self) -> Program:
        """The base's tests as they would be if they followed the product's renames."""
        return replace(self._base, renames=self._renames(), former=Product(self._impact.base), modules={})

    def _add(self, located: Located, traced: Traced | None) -> None:
        self.outcome.added.append(located.declaration)
        if traced is None:
            return
        if _is_vacuous(traced.trace) and located.test.names[0] != DOCTEST:
            at, message = located.test.at, f"{located.declaration} cannot fail"
            self.outcome.observations.append(VacuousTest(message, located.path, at.line, excerpt(at.text)))


def _shortfall(verdict: Verdict) -> tuple[int, int]:
    return len(verdict.lost), len(verdict.grown)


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
