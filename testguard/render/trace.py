"""From a requirement to its tests, attempts and raw reports, and from a test to its requirements."""

import difflib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

from pydantic import Field

from testguard.model.cases import Outcome
from testguard.model.codes import Code
from testguard.model.evidence import Purpose
from testguard.model.finding import GateError
from testguard.model.frozen import Job
from testguard.model.patterns import id_matcher
from testguard.model.record import Record
from testguard.model.result import Observation
from testguard.model.wire import Wire
from testguard.render.phrases import outcome_word
from testguard.render.words import first_line, printable

_Key = tuple[Job, str]
_State = Literal["met", "unmet", "not-selected", "unknown"]


class TracedAttempt(Wire):
    id: str
    purpose: Purpose
    outcome: Outcome
    message: str
    files: tuple[str, ...]
    """Its log and raw reports, relative to the bundle."""


class TracedTest(Wire):
    id: str
    job: Job
    outcome: Outcome | None
    requirements: tuple[str, ...]
    attempts: tuple[TracedAttempt, ...]


class TracedRequirement(Wire):
    id: str
    title: str
    kind: str
    origin: str
    state: _State
    reasons: tuple[str, ...]
    tests: tuple[TracedTest, ...]


class Trace(Wire):
    format: Literal["testguard.trace/v1"] = Field("testguard.trace/v1", alias="schema")
    query: str | None
    requirements: tuple[TracedRequirement, ...]
    tests: tuple[TracedTest, ...]
    """The tests asked for; without a query, those that failed or that put a requirement at risk."""


def trace(record: Record, query: str | None = None) -> Trace:
    """`query` is the id of a requirement or a test, a pattern, or the start of some ids up to a separator."""
    index, names = _Index(record), list(record.plan.plan.requirements)
    if query is None:
        troubled = [key for key in index.outcomes if index.in_trouble(key)]
        return Trace(query=None, requirements=index.requirements(names), tests=index.tests(troubled))
    test_ids = list(dict.fromkeys(test for _, test in index.outcomes))
    found = _matching(query, [*names, *test_ids])
    if not found:
        close = difflib.get_close_matches(query, [*names, *test_ids[:5000]], n=1)
        hint = f"did you mean {close[0]}?" if close else "leave the id out to list the requirements"
        raise GateError(Code.USAGE_ERROR, f"the bundle has no requirement or test {query}", help=hint)
    return Trace(
        query=query,
        requirements=index.requirements([name for name in names if name in found]),
        tests=index.tests([key for key in index.outcomes if key[1] in found]),
    )


def _matching(query: str, ids: Sequence[str]) -> set[str]:
    if query in ids:
        return {query}
    return set(filter(id_matcher((query, *(f"{query}{mark}*" for mark in ("/", "::", "[", " > ", "#", ".")))), ids))


class _Index:
    def __init__(self, record: Record) -> None:
        self._record = record
        runs = (*record.manifest.earlier, *record.manifest.runs)
        self._files = {
            attempt.id: tuple(f"attempts/{attempt.id}/{name}" for name in attempt.files)
            for run in runs
            for attempt in run.attempts
        }
        self._statuses = {status.id: status for status in record.result.requirements}
        self._left_out = {
            item.name: item.reason
            for item in record.plan.obligations
            if item.kind == "requirement" and not item.selected
        }
        tests = {(group.job, test.id): test for group in record.ledger.jobs for test in group.tests}
        self._history: Mapping[_Key, Sequence[Observation]] = {key: test.history for key, test in tests.items()}
        self.outcomes = {key: test.outcome for key, test in tests.items()}
        self._proves: dict[_Key, list[str]] = defaultdict(list)
        for status in record.result.requirements:
            for proof in status.proofs:
                self._proves[proof.job, proof.test].append(status.id)
                self.outcomes.setdefault((proof.job, proof.test), proof.outcome)

    def in_trouble(self, key: _Key) -> bool:
        outcome = self.outcomes[key]
        if outcome in (Outcome.FAILED, Outcome.FLAKY, Outcome.UNFINISHED):
            return True
        return outcome is not Outcome.PASSED and any(not self._statuses[name].met for name in self._proves.get(key, ()))

    def requirements(self, names: Sequence[str]) -> tuple[TracedRequirement, ...]:
        return tuple(map(self._requirement, names))

    def tests(self, keys: Sequence[_Key]) -> tuple[TracedTest, ...]:
        return tuple(
            TracedTest(
                id=key[1],
                job=key[0],
                outcome=self.outcomes[key],
                requirements=tuple(self._proves.get(key, ())),
                attempts=tuple(map(self._attempt, self._history.get(key, ()))),
            )
            for key in keys
        )

    def _requirement(self, name: str) -> TracedRequirement:
        state: _State
        status, planned = self._statuses.get(name), self._record.plan.plan.requirements[name]
        if status:
            state, reasons = "met" if status.met else "unmet", status.gaps
        elif name in self._left_out:
            state, reasons = "not-selected", (self._left_out[name],)
        else:
            state, reasons = "unknown", ("the run ended before this requirement was judged",)
        tests = self.tests([(proof.job, proof.test) for proof in status.proofs] if status else [])
        return TracedRequirement(
            id=name,
            title=planned.title,
            kind=planned.kind,
            origin=planned.origin,
            state=state,
            reasons=reasons,
            tests=tests,
        )

    def _attempt(self, seen: Observation) -> TracedAttempt:
        files = self._files.get(seen.attempt, ())
        return TracedAttempt(
            id=seen.attempt, purpose=seen.purpose, outcome=seen.outcome, message=seen.message, files=files
        )


def trace_text(found: Trace) -> str:
    """Without a query this is an overview, which counts a requirement's tests and shows no attempts."""
    detailed = found.query is not None
    blocks = [list(_requirement_lines(item, detailed)) for item in found.requirements]
    if not detailed and not blocks:
        blocks.append(["The plan has no requirements."])
    blocks += [list(_test_lines(test, detailed)) for test in found.tests]
    # An id with a line break in it must not pass for a line of ours.
    return "\n\n".join("\n".join(printable(line.replace("\n", "\\n")) for line in lines) for lines in blocks) + "\n"


def _requirement_lines(item: TracedRequirement, detailed: bool) -> Iterator[str]:
    yield f"{item.kind} {item.id}: {item.state.replace('-', ' ')}"
    yield from (f"  {label}: {text}" for label, text in {"title": item.title, "origin": item.origin}.items() if text)
    shown = item.reasons if detailed else item.reasons[:3]
    yield from (f"  why: {reason}" for reason in shown)
    if len(shown) < len(item.reasons):
        yield f"  why: ... and {len(item.reasons) - len(shown):,} more"
    if item.tests:
        yield f"  tests: {sum(test.outcome is Outcome.PASSED for test in item.tests):,} of {len(item.tests):,} passed"
    for test in item.tests if detailed else ():
        yield f"  {outcome_word(test.outcome):<8} {test.id}  in {test.job}"
        yield from (f"    {line}" for line in _attempt_lines(test))


def _test_lines(test: TracedTest, detailed: bool) -> Iterator[str]:
    yield f"test {test.id} in {test.job}: {outcome_word(test.outcome)}"
    verb = "proves" if test.outcome is Outcome.PASSED else "puts at risk"
    yield f"  {verb}: {', '.join(test.requirements)}" if test.requirements else "  no requirement names it"
    if detailed:
        yield from (f"  {line}" for line in _attempt_lines(test))


def _attempt_lines(test: TracedTest) -> Iterator[str]:
    for attempt in test.attempts:
        reason = first_line(attempt.message)
        yield f"{attempt.purpose}: {outcome_word(attempt.outcome)}" + (f" ({reason})" if reason else "")
        yield from (f"  {file}" for file in attempt.files)
