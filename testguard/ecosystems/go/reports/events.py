"""The events that `go test -json` prints.

Go makes them from the text of each test program, so they are only believed where they tell one story.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from testguard.model.cases import MAX_MESSAGE_CHARACTERS, Case, Outcome, Problem, Report, Trouble
from testguard.model.paths import ancestors
from testguard.reports.files import opened
from testguard.reports.logs import LONGEST_LINE, plain_lines

_RESULTS = {"pass": Outcome.PASSED, "fail": Outcome.FAILED, "skip": Outcome.SKIPPED}
_WORST_FIRST = (Outcome.FAILED, Outcome.UNFINISHED, Outcome.PASSED, Outcome.SKIPPED)
_FRAMING = re.compile(r"=== [A-Z]+ |\s*--- (PASS|FAIL|SKIP): ")
_CRASH = ("panic: ", "fatal error: ", "*** Test killed")
_NOT_BUILT = re.compile(r"FAIL\t(\S+) \[(build|setup) failed\]")
_MOST_OTHER_LINES = 20_000


class _Event(NamedTuple):
    action: str
    package: str
    test: str
    output: str
    seconds: float


class _Text:
    """The end of some output, which says why a test failed. Of a crash it is the start that does."""

    def __init__(self) -> None:
        self.has_crash = False
        self._text = ""

    def add(self, output: str) -> None:
        if output.startswith(_CRASH) and not self.has_crash:
            self.has_crash, self._text = True, self._text[-MAX_MESSAGE_CHARACTERS // 2 :]
        text = self._text + output
        self._text = text[:MAX_MESSAGE_CHARACTERS] if self.has_crash else text[-MAX_MESSAGE_CHARACTERS:]

    def __str__(self) -> str:
        return self._text.strip()


@dataclass
class Execution:
    """One start of a test. With `-count` or `-cpu` there are several of one name."""

    name: str
    outcome: Outcome = Outcome.UNFINISHED
    seconds: float = 0.0
    is_paused: bool = False
    text: _Text = field(default_factory=_Text)


class Program:
    """One run of the test program of one package."""

    def __init__(self, package: str) -> None:
        self.package = package
        self.tests: dict[str, list[Execution]] = {}
        self.ending: Outcome | None = None
        """What Go made of its exit status."""
        self.has_verdict = False
        """It came to the end of its tests, and printed PASS or FAIL."""
        self.is_built = True
        self.is_cached = False
        self.text = _Text()
        self._unstarted: list[str] = []
        self._has_exited = False

    def take(self, event: _Event) -> None:
        executions = self.tests.get(event.test, [])
        # A parallel test can be open twice, if both the package and its `_test` package declare it.
        running = next((each for each in executions[-2:] if each.outcome is Outcome.UNFINISHED), None)
        if event.action == "output":
            self._take_output(event, running or next(reversed(executions), None))
        elif event.action in _RESULTS and (self._has_exited or not event.test):
            # When a program exits in the middle of a test, Go reports its exit status under that test's name.
            self._end(_RESULTS[event.action])
        elif event.test.startswith("Benchmark") and event.action != "fail":
            pass  # Go gives no result for one that passes.
        elif event.action == "run":
            self.tests.setdefault(event.test, []).append(Execution(event.test))
        elif event.action in ("pause", "cont") and running:
            running.is_paused = event.action == "pause"
        elif event.action in _RESULTS and running:
            running.outcome, running.seconds = _RESULTS[event.action], event.seconds
        elif event.action == "fail":
            self.tests.setdefault(event.test, []).append(Execution(event.test, Outcome.FAILED))
        elif event.action in _RESULTS:
            self._unstarted.append(event.test)

    def _take_output(self, event: _Event, test: Execution | None) -> None:
        self._has_exited = f"ok  \t{self.package}\t" in event.output
        self.is_cached |= self._has_exited and "\t(cached)" in event.output
        self.is_built &= _NOT_BUILT.match(event.output) is None
        if not event.test and event.output in ("PASS\n", "FAIL\n"):
            self.has_verdict = True
        elif not _FRAMING.match(event.output):
            (test.text if test else self.text).add(event.output)

    def _end(self, ending: Outcome) -> None:
        """If a crash or a timeout ended the program, and no test has failed of it, those that were running have."""
        self.ending = ending
        is_explained = any(each.text.has_crash for each in self._having(Outcome.FAILED))
        if ending is Outcome.FAILED and not is_explained:
            cause = next((each.text for each in self._having(Outcome.UNFINISHED) if each.text.has_crash), self.text)
            reason = f"the test program ended while this test ran\n{cause}"
            for each in self._having(Outcome.UNFINISHED):
                if not each.is_paused:
                    each.outcome = Outcome.FAILED
                    each.text.add("" if each.text.has_crash else reason)

    def _having(self, outcome: Outcome) -> list[Execution]:
        return [each for executions in self.tests.values() for each in executions if each.outcome is outcome]

    @property
    def has_crashed(self) -> bool:
        return self.is_built and self.ending is Outcome.FAILED and not self.has_verdict

    @property
    def failed_outside_tests(self) -> bool:
        return self.is_built and self.ending is Outcome.FAILED and not self._having(Outcome.FAILED)

    def contradictions(self) -> Iterator[Problem]:
        package = self.package
        if self.is_cached:
            advice = "make the command pass `-count=1` to `go test`"
            yield Problem(Trouble.CONTRADICTION, f"the results of {package} come from Go's cache", help=advice)
        if self._unstarted:
            yield Problem(Trouble.CONTRADICTION, f"{package} reports {self._unstarted[0]}, which was not running")
        if self.ending is None:
            yield Problem(Trouble.CONTRADICTION, f"the events of {package} are cut off")
        elif self.ending is not Outcome.FAILED and (failed := self._having(Outcome.FAILED)):
            advice = "make `TestMain` return, or exit with the result of `m.Run()`"
            yield Problem(Trouble.FALSE_PASS, f"{failed[0].name} failed, yet {package} exited with 0", help=advice)
        elif self.ending is not Outcome.FAILED and self.tests and not self._ran_to_its_end:
            yield Problem(Trouble.CONTRADICTION, f"{package} exited with 0 before the end of its tests")

    @property
    def _ran_to_its_end(self) -> bool:
        return self.has_verdict and not self._having(Outcome.UNFINISHED)

    def case(self, test_id: str, executions: list[Execution]) -> Case:
        """Of repeats, the worst counts. A test that fails through a subtest says nothing itself."""
        worst = min(executions, key=lambda each: _WORST_FIRST.index(each.outcome))
        message = "" if worst.outcome is Outcome.PASSED else str(worst.text)
        if worst.outcome is Outcome.FAILED and not message:
            message = self._messages_of_subtests.get(worst.name, "")
        return Case(test_id, worst.outcome, seconds=sum(each.seconds for each in executions), message=message)

    @cached_property
    def _messages_of_subtests(self) -> dict[str, str]:
        failed = (each for each in reversed(self._having(Outcome.FAILED)) if str(each.text))
        return {above: f"{each.name}: {each.text}" for each in failed for above in ancestors(each.name)[1:]}


class Stream:
    """All the events of one command."""

    def __init__(self) -> None:
        self.programs: list[Program] = []
        self.words: list[str] = []
        """What the compiler said, and whatever else was no event."""
        self._open: dict[str, Program] = {}

    def read(self, file: Path) -> None:
        with opened(file) as stream:
            for line in plain_lines(stream):
                self._take(line)

    def _take(self, line: str) -> None:
        event = _parsed(line)
        if event is None and (unbuilt := _NOT_BUILT.match(line)):
            # Before Go 1.24, this is plain text.
            self._deliver(_Event("output", unbuilt[1], "", line, 0.0))
            self._deliver(_Event("fail", unbuilt[1], "", "", 0.0))
        elif event is None or event.action == "build-output":
            if len(self.words) < _MOST_OTHER_LINES:
                self.words.append((event.output.rstrip() if event else line)[:LONGEST_LINE])
        elif event.package or event.test:
            self._deliver(event)

    def _deliver(self, event: _Event) -> None:
        program = self._open.get(event.package)
        if program is None or program.ending or event.action == "start":
            program = self._open[event.package] = Program(event.package)
            self.programs.append(program)
        program.take(event)


def _parsed(line: str) -> _Event | None:
    try:
        event = json.loads(line) if line.startswith("{") else {}
        texts = (str(event.get(key, "")) for key in ("Package", "Test", "Output"))
        package, test, output = (text.encode(errors="replace").decode() for text in texts)
        return _Event(str(event["Action"]), package, test, output, float(event.get("Elapsed", 0)))
    except (ValueError, LookupError, TypeError, OverflowError, RecursionError):
        return None


def joined(cases: Iterable[Case], *, is_green: bool) -> list[Case]:
    """Join the runs of one test by several programs. Where the whole is green, a pass after a failure was a retry."""
    runs = defaultdict(list)
    for case in cases:
        runs[case.id].append(case)
    return [_of_several(each, is_green) for each in runs.values()]


def _of_several(runs: list[Case], is_green: bool) -> Case:
    order = (*_WORST_FIRST, Outcome.LISTED, Outcome.DESELECTED)
    worst = min(runs, key=lambda case: order.index(case.outcome))
    results = [case.outcome for case in runs if case.outcome.executed]
    is_flaky = is_green and worst.outcome is Outcome.FAILED and results[-1] is Outcome.PASSED
    return worst._replace(outcome=Outcome.FLAKY) if is_flaky else worst


def read_events(file: Path) -> Report:
    stream = Stream()
    stream.read(file)
    cases: list[Case] = []
    problems: list[Problem] = []
    for program in stream.programs:
        cases += [program.case(f"{program.package}::{name}", each) for name, each in program.tests.items()]
        problems += program.contradictions()
        if not program.is_built:
            detail = "\n".join(stream.words)[:MAX_MESSAGE_CHARACTERS]
            problems.append(Problem(Trouble.NOT_BUILT, f"{program.package} does not build", detail=detail))
        elif program.failed_outside_tests:
            message = f"{program.package} fails outside its tests"
            problems.append(Problem(Trouble.NOT_BUILT, message, detail=str(program.text)))
    return Report(joined(cases, is_green=True), tuple(problems))
