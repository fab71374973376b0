"""JUnit XML in its many dialects. Entries are counted; a header only speaks where it knows more than they do."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from testguard.model.cases import MAX_MESSAGE_CHARACTERS, Outcome, Problem, Trouble
from testguard.reports.files import UnreadableReportError
from testguard.reports.xml_stream import Attributes, XmlReader

MAX_ENTRIES = 5_000_000
SUITE_TAGS = frozenset({"testsuites", "testsuite", "testrun"})

_MOST_PROBLEMS = 20
_MARKS = {
    **dict.fromkeys(["failure", "error"], Outcome.FAILED),
    **dict.fromkeys(["skipped", "ignored"], Outcome.SKIPPED),
    **dict.fromkeys(["flakyFailure", "flakyError", "rerunFailure", "rerunError", "rerun"], Outcome.FLAKY),
}
_STATUSES = {
    **dict.fromkeys(["fail", "failed", "failure", "error", "errored", "broken", "timeout"], Outcome.FAILED),
    **dict.fromkeys(["skip", "skipped", "disabled", "ignored", "notrun", "suppressed"], Outcome.SKIPPED),
    **dict.fromkeys(["pending", "todo", "untested"], Outcome.SKIPPED),
}
_FLAGS = {"skipped", "ignored", "disabled"}
_OUTCOME_ATTRIBUTES = frozenset({"status", "result", *_FLAGS})
_PASSED = Outcome.PASSED
_RANK = {Outcome.PASSED: 0, Outcome.FLAKY: 1, Outcome.SKIPPED: 2, Outcome.FAILED: 3}
# CTest fails the run for these, and writes the test as skipped.
_COULD_NOT_START = re.compile(
    "Unable to find executable|Required Files Missing|Fixture dependency failed|Missing Configuration"
    "|Failed to (start|change working directory)"
)
_ADDRESS = re.compile(
    r"(?<=[\w;]@)[0-9a-f]{4,8}\b(?![.-]\w)"  # Java
    r"|(?:(?<= at )|(?<=\w[:/]))0x[0-9a-fA-F]{8,16}\b|\b0xc0[0-9a-f]{8}\b"  # Python, Ruby, lambdas; Go
    r"|(?<=\$\$Lambda\$)\d+(?:/\d+\b)?"
)


class Owner(NamedTuple):
    """What the entries of one class share."""

    suite: str
    classname: str
    file: str


class Entry(NamedTuple):
    owner: Owner
    name: str
    outcome: Outcome
    line: int | None
    seconds: float
    message: str

    @property
    def id(self) -> str:
        """The class, else the suite, and then the name. Namesakes share it."""
        scope = self.owner.classname or self.owner.suite
        return without_addresses(f"{scope}::{self.name}" if scope and scope != self.name else self.name)


@dataclass(frozen=True)
class JUnitReport:
    entries: list[Entry]
    """The attempts of a retried test are one entry."""
    problems: tuple[Problem, ...]


def read_junit(file: Path) -> JUnitReport:
    """Never raises: a fault is a `report-unreadable` problem, beside the entries that came before it."""
    reader = _Reader(file)
    try:
        reader.parse()
    except UnreadableReportError as error:
        reader.keep_unfinished_failures()
        reader.problems.insert(0, error.problem)
    return JUnitReport(reader.entries, tuple(reader.problems))


def without_addresses(name: str) -> str:
    """Blank the object addresses that a default `toString` or `repr` puts into a test's name."""
    return _ADDRESS.sub("...", name) if "@" in name or "0x" in name or "$$" in name else name


@dataclass(slots=True)
class _Suite:
    name: str
    file: str
    tests: int | None
    failures: int
    first: int
    """The index of its first entry."""
    owners: dict[tuple[str | None, str | None], Owner] = field(default_factory=dict)
    retries: int = 0
    red: bool = False


@dataclass(slots=True)
class _Marks:
    """What the children of an entry say."""

    outcome: Outcome = Outcome.PASSED
    message: str = ""


class _Reader(XmlReader):
    def __init__(self, file: Path) -> None:
        super().__init__(file)
        self.entries: list[Entry] = []
        self.problems: list[Problem] = []
        self._suites = [_Suite("", "", None, 0, 0)]
        self._cases: list[Attributes] = []
        self._marks: dict[int, _Marks] = {}
        """By the depth of the open entry; 0 is for a mark on the suite itself."""

    def start(self, tag: str, attributes: Attributes) -> None:
        if tag == "testcase":
            self._cases.append(attributes)
        elif tag in SUITE_TAGS:
            self._start_suite(attributes)
        elif not self.open_tags:
            self.refuse(f"is not a JUnit report: its root is <{tag[:80]}>")
        elif tag in _MARKS and (self.open_tags[-1] == "testcase" or self.open_tags[-1] in SUITE_TAGS):
            self._start_mark(_MARKS[tag], attributes)

    def end(self, tag: str) -> None:
        if tag == "testcase":
            self._end_case()
        elif tag in SUITE_TAGS:
            self._end_suite()
        elif tag in _MARKS:
            self.send_text_to(None)
            if (marks := self._marks.pop(0, None)) and marks.outcome is Outcome.FAILED:
                self._contradict(f"shows an error of {self._suite_name()} outside any test", marks.message)

    def keep_unfinished_failures(self) -> None:
        while self._cases:
            if self._marks.get(len(self._cases), _Marks()).outcome is Outcome.FAILED:
                self._end_case()
            else:
                self._cases.pop()

    def _start_suite(self, attributes: Attributes) -> None:
        failures = sum(_count(attributes.get(key)) or 0 for key in ("failures", "errors"))
        file = attributes.get("file") or attributes.get("filepath") or self._suites[-1].file
        name = attributes.get("name", "")
        # Surefire marks its retries, and miscounts the tests of a class with nested ones.
        by_surefire = "surefire" in attributes.get("xsi:noNamespaceSchemaLocation", "")
        tests = None if by_surefire else _count(attributes.get("tests"))
        self._suites.append(_Suite(name, file, tests, failures, len(self.entries)))

    def _start_mark(self, outcome: Outcome, attributes: Attributes) -> None:
        self._suites[-1].retries += outcome is Outcome.FLAKY
        marks = self._marks.setdefault(len(self._cases), _Marks())
        if _RANK[outcome] <= _RANK[marks.outcome]:
            return
        summary = attributes.get("message", "")[:MAX_MESSAGE_CHARACTERS]
        marks.outcome, marks.message = outcome, f"{summary}\n"

        def receive(text: str) -> None:
            marks.message += text[:MAX_MESSAGE_CHARACTERS]
            if len(marks.message) > MAX_MESSAGE_CHARACTERS:
                self.send_text_to(None)

        self.send_text_to(receive)

    def _end_case(self) -> None:
        marks = self._marks.pop(len(self._cases), None) if self._marks else None
        attributes, suite = self._cases.pop(), self._suites[-1]
        get = attributes.get
        key = get("classname"), get("file")
        owner = suite.owners.get(key)
        if owner is None:
            owner = suite.owners[key] = Owner(suite.name, key[0] or "", key[1] or suite.file)
        outcome, message, name, line = _PASSED, "", get("name"), get("line")
        if marks or name is None or not _OUTCOME_ATTRIBUTES.isdisjoint(attributes):
            outcome, message = self._verdict(attributes, marks or _Marks())
        fields = owner, name or "", outcome, _count(line) if line else None, _seconds(get("time")), message
        # The generated constructor is Python code, and this runs once for each test.
        self.entries.append(tuple.__new__(Entry, fields))
        if len(self.entries) == MAX_ENTRIES + 1:
            self.refuse(f"has more than {MAX_ENTRIES:,} tests")

    def _verdict(self, attributes: Attributes, marks: _Marks) -> tuple[Outcome, str]:
        outcomes = [_STATUSES.get(attributes.get(key, "").lower(), _PASSED) for key in ("status", "result")]
        outcomes += [Outcome.SKIPPED for key in _FLAGS if attributes.get(key, "").lower() in ("true", "1")]
        outcome, message = max(marks.outcome, *outcomes, key=_RANK.__getitem__), _tidy(marks.message)
        if outcome is Outcome.FAILED:
            self._suites[-1].red = True
        elif attributes.get("status") == "notrun" and _COULD_NOT_START.match(message):
            self._contradict(f"shows that {attributes.get('name')} could not be started", message)
        elif outcome is _PASSED and not {"name", "classname"} & attributes.keys():
            self._contradict("has a test with no name and no result, as when a run is stopped early")
        return outcome, message

    def _end_suite(self) -> None:
        suite = self._suites[-1]
        # A header that counts fewer tests than there are entries has counted a retried test once.
        if suite.tests and suite.tests < len(self.entries) - suite.first:
            self._fold_retries(suite, suite.tests)
        if suite.failures > suite.retries and not suite.red:
            self._contradict(f"declares {suite.failures} failed in {self._suite_name()}, but no test shows that")
        self._suites.pop()
        self._suites[-1].retries += suite.retries
        self._suites[-1].red |= suite.red

    def _fold_retries(self, suite: _Suite, declared: int) -> None:
        entries = self.entries[suite.first :]
        attempts: dict[tuple[Owner, str], list[Entry]] = {}
        for entry in entries:
            attempts.setdefault((entry.owner, entry.name), []).append(entry)
        if declared < len(attempts):
            return
        suite.retries += len(entries) - declared
        if declared == len(attempts):
            self.entries[suite.first :] = map(_after_attempts, attempts.values())
            return
        # Some repeats are retries and some are namesakes. Nothing tells which, so none is a clean pass.
        for index, entry in enumerate(entries, suite.first):
            if entry.outcome is _PASSED and len(attempts[entry.owner, entry.name]) > 1:
                self.entries[index] = entry._replace(outcome=Outcome.FLAKY)

    def _suite_name(self) -> str:
        return f"suite {self._suites[-1].name!r}" if self._suites[-1].name else "the run"

    def _contradict(self, what: str, detail: str = "") -> None:
        self._suites[-1].red = True
        if len(self.problems) < _MOST_PROBLEMS:
            message = f"{self.file.name} {what}"[:MAX_MESSAGE_CHARACTERS]
            self.problems.append(Problem(Trouble.CONTRADICTION, message, detail=_tidy(detail)))


def _after_attempts(attempts: Iterable[Entry]) -> Entry:
    """Fold the attempts of one test. Each but the last has failed, whether or not it says so."""
    *earlier, last = attempts
    if not earlier or last.outcome is Outcome.FAILED:
        return last
    failure = next((entry for entry in earlier if entry.outcome is Outcome.FAILED), None)
    if last.outcome is Outcome.SKIPPED:
        return failure or last
    return last._replace(outcome=Outcome.FLAKY, message=(failure or last).message)


def _tidy(message: str) -> str:
    """The text of a failure usually repeats its `message` attribute."""
    summary, _, text = message.partition("\n")
    return (text if summary in text else message).strip()[:MAX_MESSAGE_CHARACTERS]


def _count(text: str | None) -> int | None:
    return int(text) if text and len(text) < 19 and text.strip().isdecimal() else None


@lru_cache(maxsize=4096)
def _seconds(text: str | None) -> float:
    """Times only balance shards, so one that cannot be read is no fault."""
    text = text or "0"
    try:
        seconds = float(text.replace(",", "" if "." in text else "."))
    except ValueError:
        return 0.0
    return seconds if 0 < seconds < math.inf else 0.0
