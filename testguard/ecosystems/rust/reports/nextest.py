"""The status lines that nextest prints as each attempt of a test ends.

It captures what a test prints, and repeats that indented, so that none of it is in the place of a status.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from testguard.ecosystems.rust.reports.libtest import SUMMARY
from testguard.model.cases import MAX_MESSAGE_CHARACTERS
from testguard.reports.logs import LONGEST_LINE

_STARTING = re.compile(r" {4}Starting \d+ tests? across ")
# A status ends in column 12 unless it is longer. A line of a test's own log can look much the same.
_STATUS = re.compile(
    r"(?P<status>[ \w+-]{11}\w|\w[ \w+-]{11,19}\w) \[(?=[^\]]{9})>? *(?:(?P<seconds>\d+\.\d{3})s)?\] (?P<subject>.*)"
)
# A stress run's iteration and the count of finished tests may come first.
_TEST = re.compile(r"(?:\[[\d/]+\] )?(?:\([^()]*\) )?(?P<binary>\S+) (?P<name>.+)")
_RETRY = re.compile(r"TRY (\d+) (.+)")
_UNDER_WAY = re.compile(r"START|SLOW|TERMINATING|TRMNTG|RETRY.*|DELAY.*")
_STREAM = re.compile(r" {2}(stdout|stderr|output|execfail) [─-]+")
_FLAKY_FAILS = " " * 11 + "- test configured to fail if flaky"
_BOILERPLATE = re.compile(r"running 1 test|test .* \.\.\. \w+|test result: .*|note: run with `RUST_BACKTRACE.*")
_SIGNAL_OF_A_STOP = re.compile(r"(SIG)?(TERM|KILL|INT|HUP)")


class TestKey(NamedTuple):
    binary: str
    name: str


class Totals(NamedTuple):
    passed: int
    failed: int
    ignored: int


@dataclass
class Try:
    """One process of one test."""

    status: str
    seconds: float
    is_retry: bool
    totals: Totals | None = None
    """What libtest itself said last in that process."""
    output: str = ""
    fails_as_flaky: bool = False
    _stream: str = ""
    _is_in_list: bool = False

    @property
    def succeeded(self) -> bool:
        """As nextest sees it, which goes by the exit status."""
        return self.status in ("PASS", "LEAK", "TIMEOUT-PASS")

    @property
    def has_output(self) -> bool:
        return bool(self._stream)

    @property
    def was_killed(self) -> bool:
        return bool(_SIGNAL_OF_A_STOP.fullmatch(self.status))

    def take(self, line: str) -> None:
        if stream := _STREAM.fullmatch(line):
            self._stream = stream[1]
        elif line == _FLAKY_FAILS:
            self.fails_as_flaky = True
        elif self._stream and line.startswith("    "):
            self._take_output(line[4:])

    def _take_output(self, line: str) -> None:
        if self._stream != "stderr" and (summary := SUMMARY.search(line)):
            passed, failed, ignored, measured = map(int, summary.groups())
            self.totals = Totals(passed + measured, failed, ignored)
        # A panic comes last, but its backtrace would crowd it out.
        self._is_in_list = line in ("stack backtrace:", "failures:") or (self._is_in_list and line.startswith(" "))
        if not (self.succeeded or self._is_in_list or _BOILERPLATE.fullmatch(line)):
            self.output = f"{self.output}{line}\n"[-MAX_MESSAGE_CHARACTERS:]


@dataclass
class Run:
    has_started: bool = False
    tries: dict[TestKey, list[Try]] = field(default_factory=dict)
    """A test that has started and not ended has none."""
    skipped: set[TestKey] = field(default_factory=set)
    """Ignored or filtered out; the line does not say which."""
    failed_scripts: list[str] = field(default_factory=list)


def read_statuses(lines: Iterable[str]) -> Run:
    run, latest = Run(), None
    for line in (line[:LONGEST_LINE] for line in lines):
        if not run.has_started:
            run.has_started = bool(_STARTING.match(line))
        elif found := _STATUS.fullmatch(line):
            if found["status"].strip() == "Summary":
                break
            latest = _note(run, found["status"].strip(), float(found["seconds"] or 0), found["subject"])
        elif latest:
            latest.take(line)
    return run


def _note(run: Run, status: str, seconds: float, subject: str) -> Try | None:
    """Return the attempt that the line ends, if it ends one."""
    if status.startswith("SETUP"):
        if status not in ("SETUP SLOW", "SETUP PASS", "SETUP LEAK"):
            run.failed_scripts.append(subject)
        return None
    test = _TEST.fullmatch(subject)
    # A setup script that is being stopped is named with a colon, and a stress run sums up in mixed case.
    if test is None or test["binary"].endswith(":") or not status.isupper():
        return None
    key, retry = TestKey(test["binary"], test["name"]), _RETRY.fullmatch(status)
    status = retry[2] if retry else status
    if status == "SKIP":
        run.skipped.add(key)
        return None
    tries = run.tries.setdefault(key, [])
    if _UNDER_WAY.fullmatch(status):
        return None
    tries.append(Try(status, seconds, is_retry=retry is not None and retry[1] != "1"))
    return tries[-1]
