"""Reading the observer's event stream. The tests can write to it too, so no field is trusted to have its type."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from testguard.adapters.runner import RawEvidence
from testguard.model.cases import Case, Outcome, Problem, Report, Trouble
from testguard.model.evidence import Stop
from testguard.model.wire import printable

_UNEXPECTED_PASS = re.compile(r"\[XPASS\(strict\)\]|(Failed: )?Unexpected success")
PASS_THE_PATH = (
    "let PYTHONPATH reach the tests; in tox, list it in `pass_env`, "
    "and end a `set_env` of it with `{:}{env:PYTHONPATH:}`"
)


def read_events(raw: RawEvidence, runner: str, explain: Callable[[RawEvidence, "Stream"], Problem | None]) -> Report:
    """`explain` may know why a run of this runner did not come to its end."""
    stream = Stream(runner)
    try:
        if raw.events is not None:
            with raw.events.open("rb") as lines:
                # A killed run can leave half a line.
                stream.read(line for line in lines if line.endswith(b"\n"))
    except (ValueError, TypeError, LookupError, RecursionError) as error:
        stream.problems.append(Problem(Trouble.DAMAGED_REPORT, f"{runner}'s event stream is damaged: {error}"))
    if raw.attempt.exit.stop is Stop.EXITED and not stream.is_finished(raw.attempt.exit.code):
        stream.problems.append(explain(raw, stream) or _why_unfinished(raw, stream))
        if stream.obstacles and not stream.seen["started"]:
            stream.cases.clear()  # They were found, and the obstacle says why none ran.
    cases = [stream.with_unmarked_outcome(case) for case in stream.cases.values()]
    skipped = frozenset(stream.skipped_files)
    return Report(cases, tuple(stream.problems), skipped, reads=frozenset(stream.reads), lines=stream.lines)


class Stream:
    def __init__(self, runner: str) -> None:
        self.runner = runner
        self.cases: dict[str, Case] = {}
        self.problems: list[Problem] = []
        self.skipped_files: set[str] = set()
        self.expected: set[str] = set()
        self.reads: set[tuple[str, str | None]] = set()
        self.lines: dict[str, list[int]] = {}
        self.seen: Counter[str] = Counter()
        self.obstacles: list[Problem] = []
        """What kept a process from starting its tests. A wrapper may go on regardless."""

    def read(self, lines: Iterable[bytes]) -> None:
        for line in lines:
            kind, *fields = json.loads(line)
            self.seen[kind] += 1
            if kind == "collected":
                self._collect(fields[0], Outcome.LISTED)
                self._collect(fields[1], Outcome.DESELECTED)
            elif kind == "begin":
                self._record(fields[0], Outcome.UNFINISHED)
            elif kind == "failed":
                self._record(fields[0], Outcome.FAILED, message=fields[1])
            elif kind == "ended":
                self._record(fields[0], Outcome(fields[1]), float(fields[2]), fields[3])
            elif kind == "skipped-file":
                self.skipped_files.add(str(fields[0]))
            elif kind == "failed-as-expected":
                self.expected.add(_text(fields[0]))
            elif kind == "read":
                self.reads.add((str(fields[0]), fields[1] and str(fields[1])))
            elif kind == "lines":
                self._add_lines(fields[0])
            elif kind in _PROBLEMS:
                problem = _PROBLEMS[kind](self.runner, *(field and _text(field) for field in fields))
                (self.obstacles if kind in _OBSTACLES else self.problems).append(problem)

    def is_finished(self, status: int | None) -> bool:
        """One command may make several runs, and each must end."""
        return self.seen["finished"] >= max(1, self.seen["started"]) and not (status and self.obstacles)

    def with_unmarked_outcome(self, case: Case) -> Case:
        """Say how a test that is expected to fail would have ended without its mark."""
        if case.id in self.expected:
            return case._replace(unmarked=Outcome.FAILED)
        is_surprise = case.outcome is Outcome.FAILED and _UNEXPECTED_PASS.match(case.message)
        return case._replace(unmarked=Outcome.PASSED) if is_surprise else case

    def _add_lines(self, by_file: Any) -> None:
        for path, lines in dict(by_file).items():
            self.lines[str(path)] = sorted({*self.lines.get(str(path), ()), *map(int, lines)})

    def _collect(self, tests: Sequence[Any], outcome: Outcome) -> None:
        for raw_id, path, names, line in tests:
            test = _text(raw_id)
            known = self.cases.get(test)
            if known is None or known.outcome is Outcome.DESELECTED:  # An earlier run may have left it to this one.
                known = Case(test, outcome)
            self.cases[test] = known._replace(
                path=path and str(path), names=tuple(map(_text, names)), line=line and int(line)
            )

    def _record(self, raw_id: object, outcome: Outcome, seconds: float = 0.0, message: object = "") -> None:
        test = _text(raw_id)
        case = self.cases.get(test) or Case(test, outcome)
        # Nothing that comes later in the stream takes a failure back.
        if case.outcome is Outcome.FAILED and case.message:
            self.cases[test] = case._replace(seconds=seconds)
        else:
            said = _text(message) or ("failed" if outcome is Outcome.FAILED else "")
            self.cases[test] = Case(test, outcome, case.path, case.names, case.line, seconds, said)


def _text(value: object) -> str:
    return printable(str(value))


def broken(runner: str, path: str | None, message: str) -> Problem:
    return Problem(Trouble.NOT_BUILT, f"{runner} cannot collect {path or 'some tests'}", path=path, detail=message)


def _rigged(runner: str, test: str | None) -> Problem:
    if test is None:
        return Problem(Trouble.FALSE_PASS, "an injected test that always fails was reported as passed")
    return Problem(Trouble.FALSE_PASS, f"{test} failed an assertion and was reported as passed", tests=[test])


def _foreign(runner: str, file: str) -> Problem:
    advice = "install the project with `pip install -e .`, or in the plan's `setup`"
    return Problem(Trouble.OTHER_CODE, f"the tests imported {file}, which is not the code under test", help=advice)


def _crashed(runner: str, error: str) -> Problem:
    return Problem(Trouble.CONTRADICTION, f"{runner} stopped with an internal error", detail=error)


def _not_started(runner: str, reason: str, path: str | None, error: str) -> Problem:
    return Problem(Trouble.NOT_BUILT, f"{runner} cannot start the tests: {reason}", path=path, detail=error)


def _no_database(runner: str, error: str) -> Problem:
    advice = "start the server under the suite's `services`, as docs/databases.md shows, or test with SQLite"
    return Problem(Trouble.UNREACHABLE, f"{runner} cannot make its test database", help=advice, detail=error)


_OBSTACLES: dict[str, Any] = {"not-started": _not_started, "no-database": _no_database}
_PROBLEMS: dict[str, Any] = {"crashed": _crashed, "broken": broken, "rigged": _rigged, "foreign": _foreign} | _OBSTACLES


def _why_unfinished(raw: RawEvidence, stream: Stream) -> Problem:
    log, status, runner = raw.log_excerpt(), raw.attempt.exit.code, stream.runner
    if stream.obstacles:
        return stream.obstacles[0]
    if not stream.cases:
        message = f"the command exited with {status} before {runner} reported a test"
        return Problem(Trouble.NO_REPORT, message, detail=log)
    running = [case.id for case in stream.cases.values() if case.outcome is Outcome.UNFINISHED]
    return Problem(Trouble.CONTRADICTION, f"{runner} exited with {status} in mid-run", tests=running, detail=log)
