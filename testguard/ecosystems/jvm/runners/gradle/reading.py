"""What a Gradle run shows: the init script's events, held against Gradle's own reports and its log."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import Literal

from pydantic import ValidationError

from testguard.adapters.runner import RawEvidence, number_namesakes
from testguard.ecosystems.jvm.runners.build_log import compile_errors, log_lines, not_installed
from testguard.ecosystems.jvm.runners.sources import Sources
from testguard.model.cases import Case, Outcome, Problem, Report, Trouble
from testguard.model.evidence import Stop
from testguard.model.wire import Wire
from testguard.reports.junit import read_junit, without_addresses

_OUTCOMES = {"SUCCESS": Outcome.PASSED, "FAILURE": Outcome.FAILED, "SKIPPED": Outcome.SKIPPED}
_LONGEST_CAUSE = 30
_NO_TESTS = re.compile(r"did not discover any tests|No tests found for given includes")
_CRASH = re.compile(r"Executor \d+. finished with|Test process encountered|daemon disappeared|Could not complete")
_COMPILER_CRASH = re.compile(
    r"An exception has occurred in the compiler|java\.lang\.(?:StackOverflow|OutOfMemory)Error"
)
_OFFLINE = re.compile(
    r"No cached (?:version|resource)|offline mode|Plugin \[.*\] was not found|UnknownHost|Network is unreachable"
)


class _Event(Wire):
    event: Literal["loaded", "started", "SUCCESS", "FAILURE", "SKIPPED"]
    task: str = ""
    folder: str = ""
    classname: str = ""
    name: str = ""
    worker: str = ""
    millis: int = 0
    message: str = ""

    @property
    def id(self) -> str:
        """As `--tests` takes it, after the task unless that is the root project's `test`."""
        test = f"{self.classname}.{self.name.removesuffix('()')}"
        return without_addresses(test if self.task == ":test" else f"{self.task} {test}")


def class_of(test_id: str) -> str:
    return re.sub(r"^:\S+ |[^\w$.].*", "", test_id).rpartition(".")[0]


def read_run(raw: RawEvidence) -> Report:
    events, problems = _events(raw)
    sources = Sources(raw.tree)
    cases = []
    for event, outcome in _results([event for event in events if event.event != "loaded"]):
        path, names, line = sources.origin(event.classname, event.name, raw.repository_path(event.folder))
        cases.append(Case(event.id, outcome, path, names, line, max(0, event.millis) / 1000, event.message))
    if raw.attempt.exit.stop is Stop.EXITED:
        problems += _against_reports(raw, events)
        if raw.attempt.exit.code:
            problems += _why_it_stopped(raw)
        elif not events:
            message = "the command did not start Gradle with TestGuard's arguments"
            problems.append(Problem(Trouble.NO_REPORT, message, detail=raw.log_excerpt()))
    return Report(number_namesakes(cases), tuple(problems))


def _events(raw: RawEvidence) -> tuple[list[_Event], list[Problem]]:
    events: list[_Event] = []
    if raw.events is None:
        return events, []
    with raw.events.open("rb") as file:
        try:
            events.extend(map(_Event.model_validate_json, file))
        except ValidationError:
            return events, [Problem(Trouble.DAMAGED_REPORT, f"Gradle's event {len(events) + 1} is damaged")]
    return events, []


def _results(events: list[_Event]) -> Iterator[tuple[_Event, Outcome]]:
    by_id = defaultdict(list)
    for event in events:
        by_id[event.id].append(event)
    for found in by_id.values():
        ended = [event for event in found if event.event != "started"]
        failed = [event for event in ended if event.event == "FAILURE"]
        # The retry plugin starts a new worker for each round. Namesakes share one.
        if failed and failed == ended[:-1] and len({event.worker for event in ended}) == len(ended):
            yield failed[0], Outcome.FLAKY if ended[-1].event == "SUCCESS" else Outcome.FAILED
        else:
            yield from ((event, _OUTCOMES[event.event]) for event in ended)
        if len(found) > 2 * len(ended):  # It started more often than it ended.
            yield found[-1], Outcome.UNFINISHED


def _against_reports(raw: RawEvidence, events: list[_Event]) -> Iterator[Problem]:
    """The events come from inside the build, which could keep a failure from them."""
    failed = 0
    for file in raw.reports.values():
        report = read_junit(file)
        failed += sum(entry.outcome is Outcome.FAILED for entry in report.entries)
        yield from report.problems
    if failed and not any(event.event == "FAILURE" for event in events):
        yield Problem(Trouble.CONTRADICTION, f"Gradle's reports show {failed} failed, and its events show none")


def _why_it_stopped(raw: RawEvidence) -> Iterator[Problem]:
    all_causes = _causes(raw)
    causes = [cause for cause in all_causes if "There were failing tests" not in cause]
    detail = "\n".join(causes[:5]) if all_causes else raw.log_excerpt()
    if missing := not_installed(detail, _OFFLINE, "[./gradlew, test]"):
        yield missing
    elif _CRASH.search(detail):
        yield Problem(Trouble.CONTRADICTION, "a JVM ended before its tests did", detail=detail)
    elif causes and all(map(_NO_TESTS.search, causes)):
        yield Problem(Trouble.NOTHING_FOUND, "a Gradle test task found no tests", detail=detail)
    elif causes:
        detail = "\n".join([*islice(filter(_COMPILER_CRASH.match, log_lines(raw.log)), 2), detail])
        yield from compile_errors(raw) or [Problem(Trouble.NOT_BUILT, "the Gradle build failed", detail=detail)]


def _causes(raw: RawEvidence) -> list[str]:
    """Return each "What went wrong" of the build itself, which come after any that its tests printed."""
    causes: list[list[str]] = []
    reading = False
    for line in log_lines(raw.log):
        if line.startswith("FAILURE: Build "):
            causes.clear()
        elif line.startswith(("* ", "BUILD FAILED")):
            reading = line == "* What went wrong:"
            causes += [[]] if reading else []
        elif reading and causes and len(causes[-1]) < _LONGEST_CAUSE:
            causes[-1].append(line)
    return ["\n".join(lines).strip() for lines in causes]
