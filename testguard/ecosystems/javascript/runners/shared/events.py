"""What the reporters in `reporters/` streamed. Cases come from here; the runner's own report must agree."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Literal

from testguard.adapters.runner import RawEvidence, number_namesakes
from testguard.ecosystems.javascript.reports.common import Shape, Text, broken_file, case_id, plain
from testguard.ecosystems.javascript.runners.shared.origins import Origins
from testguard.model.cases import Case, Outcome, Problem, Trouble
from testguard.model.paths import relative

_Entry = tuple[str | None, str, bool]

_OUTCOMES = {
    "listed": Outcome.LISTED,
    "deselected": Outcome.DESELECTED,
    "running": Outcome.UNFINISHED,
    "passed": Outcome.PASSED,
    "failed": Outcome.FAILED,
    "skipped": Outcome.SKIPPED,
}
# What a test that is expected to fail would have come to without that mark.
_WITHOUT_MARK = {"passed": Outcome.FAILED, "failed": Outcome.PASSED}


class _Event(Shape):
    event: Literal["begin", "test", "drop", "open", "close", "broken", "obsolete", "error", "end"]
    key: str = ""
    keys: tuple[str, ...] = ()
    """Of provisional entries that later ones replace."""
    project: Text = ""
    file: Text = ""
    origin: Text | None = None
    """The file of the call that registered it, from a runner whose `file` is only the one that it was given."""
    names: tuple[Text, ...] = ()
    depth: int | None = None
    """For a subtest: how many of its names are those of the test that holds it."""
    line: int | None = None
    status: Literal["listed", "deselected", "running", "passed", "failed", "skipped"] = "listed"
    milliseconds: float | None = None
    retried: bool = False
    inverted: bool = False
    """It is expected to fail."""
    blocked: bool = False
    """A hook failed before it could run."""
    loaded: bool = False
    message: Text = ""

    @property
    def outcome(self) -> Outcome:
        if self.status == "passed" and (self.inverted or self.retried):
            return Outcome.SKIPPED if self.inverted else Outcome.FLAKY
        return Outcome.FAILED if self.blocked else _OUTCOMES[self.status]

    @property
    def identity(self) -> tuple[str, str, tuple[str, ...]]:
        return self.file, self.project, self.names


@dataclass
class Stream:
    cases: list[Case] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    obsolete: list[Problem] = field(default_factory=list)
    """Snapshots that no test uses. Some versions of Jest fail the run for them."""
    tally: Counter[_Entry] = field(default_factory=Counter)
    """What the runner's report must hold, as `tally_of` counts it."""
    unfinished_files: list[str | None] = field(default_factory=list)
    """Their processes ended while they still owed results, and the runner did not mind."""
    began: bool = False
    ended: bool = False


def tally_of(cases: Iterable[Case]) -> Counter[_Entry]:
    """Count by file, title and failure. Reports leave out projects, and some take the file for a group."""
    return Counter((case.path, "".join(case.names[-1:]), case.outcome is Outcome.FAILED) for case in cases)


def read_stream(raw: RawEvidence) -> Stream:
    events, damage = _events(raw)
    kinds = Counter(event.event for event in events)
    stream = Stream(problems=damage, began="begin" in kinds, ended=bool(events) and events[-1].event == "end")
    if kinds["begin"] > 1:
        message = "the command ran the runner more than once"
        stream.problems.append(Problem(Trouble.CONTRADICTION, message, help="give each run a suite of its own"))
    locate = cache(raw.repository_path)
    shown = cache(lambda path: relative(path, raw.suite.directory))
    origins = Origins(raw.tree)
    source = cache(lambda file: origins.source_of(locate(file)) if file else None)

    # Files finish in any order. Within one, the order of declaration numbers the namesakes.
    tests = sorted(_latest(events), key=lambda test: (test.file, test.project))
    for test in tests:
        names = (*filter(None, test.names[:-1]), *test.names[-1:])
        seconds = (test.milliseconds or 0) / 1000
        path, line = locate(test.file), test.line
        if test.origin is not None:
            path = origins.home(path, locate(test.origin))
            line = line if path == locate(test.origin) else None
        name = case_id(test.project, shown(path), names)
        unmarked = _WITHOUT_MARK.get(test.status) if test.inverted else None
        message = plain(test.message)
        stream.cases.append(Case(name, test.outcome, path, names[: test.depth], line, seconds, message, unmarked))
    # The runner's report goes by the bare status: to it, a test that a hook kept from running has not failed.
    pairs = zip(stream.cases, tests, strict=True)
    stream.tally = tally_of(case._replace(outcome=_OUTCOMES[test.status]) for case, test in pairs)
    stream.cases = number_namesakes(stream.cases)

    # Only a retry may follow a failure. Anything else is code that rewrote the result.
    failed = {event.identity for event in events if event.status == "failed" and not event.inverted}
    failed -= {test.identity for test in tests if test.status in ("failed", "running") or test.retried}
    if taken_back := [case.id for case, test in zip(stream.cases, tests, strict=True) if test.identity in failed]:
        message = f"the runner reported a failure of {taken_back[0]} and then took it back"
        stream.problems.append(Problem(Trouble.CONTRADICTION, message, tests=taken_back))
    loaded = {test.file for test in tests if test.origin is not None}
    for event in events:
        if event.event == "broken":
            has_run = event.loaded or event.file in loaded
            stream.problems.append(broken_file(source(event.file), event.message, loaded=has_run))
        elif event.event == "obsolete":
            stream.obsolete.append(_obsolete(locate(event.file), event.message))
        elif event.event == "error":
            message = "the runner met an error outside any test"
            stream.problems.append(Problem(Trouble.CONTRADICTION, message, detail=plain(event.message)))
    stream.unfinished_files = list(map(source, _left_open(events)))
    stream.problems = list(dict.fromkeys(stream.problems))
    return stream


def _events(raw: RawEvidence) -> tuple[list[_Event], list[Problem]]:
    events: list[_Event] = []
    if raw.events is None:
        return events, []
    with raw.events.open("rb") as lines:
        for number, line in enumerate(lines, 1):
            try:
                events.append(_Event.model_validate(json.loads(line)))
            except (ValueError, RecursionError):
                # A line that a kill cut short says nothing.
                damage = Problem(Trouble.DAMAGED_REPORT, f"line {number} of the runner's events is damaged")
                return events, [damage] if line.endswith(b"\n") else []
    return events, []


def _latest(events: Iterable[_Event]) -> Iterable[_Event]:
    tests: dict[str, _Event] = {}
    for event in events:
        if event.event == "test":
            tests[event.key] = event
        for key in event.keys:
            tests.pop(key, None)
    return tests.values()


def _left_open(events: Sequence[_Event]) -> list[str]:
    states = {event.file: event.event for event in events if event.event in ("open", "close")}
    broken = {event.file for event in events if event.event == "broken"}
    return sorted(file for file, state in states.items() if state == "open" and file not in broken)


def _obsolete(path: str, names: str) -> Problem:
    message = f"the runner fails for snapshots that no test of {path} uses"
    return Problem(Trouble.NOT_BUILT, message, path=path, detail=names, help="restore the test or delete them")
