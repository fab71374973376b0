"""The text of `cargo test`, which is all that stable Rust offers.

Tests can write to the same pipe, so a line counts only where the totals of its binary bear it out.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from testguard.model.cases import MAX_MESSAGE_CHARACTERS, Case, Outcome, Problem, Report, Trouble
from testguard.reports.files import UnreadableReportError, opened
from testguard.reports.logs import LONGEST_LINE, plain_lines

DOCTEST_NAME = re.compile(r"(?P<file>.+?) - (?:(?P<item>.*) )?\(line (?P<line>\d{1,9})\)")
SUMMARY = re.compile(r"test result: \w+\. (\d{1,9}) passed; (\d{1,9}) failed; (\d{1,9}) ignored; (\d{1,9}) measured")

_HEADER = re.compile(
    r" {5}Running (?:unittests )?(?P<source>[^`]+?) \((?P<executable>.+)\)$| {3}Doc-tests (?P<crate>\S+)$"
)
_RUNNING = re.compile(r"running (\d{1,9}) tests?")
_RESULT = re.compile(
    r"test (?P<name>\S.*?)(?: - (?:should panic|compile fail|compile))? +\.\.\. ?"
    r"(?:(?P<verdict>ok|FAILED|ignored|bench:)(?:$|, (?P<reason>.*)|\s))?"
)
_SLOW = re.compile(r"test (.+) has been running for over \d+ seconds")
_OUTPUT = re.compile(r"---- (.+?)(?: stdout)? ----")
_OVERFLOW = re.compile(r"thread '(.+)'(?: \(\d+\))? has overflowed its stack")
_LISTED = re.compile(r"(.+): (?:test|benchmark|bench)")
_LIST_END = re.compile(r"(\d{1,9}) tests?, (\d{1,9}) benchmarks?")
_RUST_PATH = re.compile(r"[\w#]+(?:::[\w#]+)*")
_VERDICTS = {"ok": Outcome.PASSED, "bench:": Outcome.PASSED, "FAILED": Outcome.FAILED, "ignored": Outcome.SKIPPED}


@dataclass
class Binary:
    """One test program, or the doctests of one crate."""

    source: str = ""
    """Its target's root file, relative to the package."""
    executable: str = ""
    crate: str = ""
    """Set for doctests."""
    cases: list[Case] = field(default_factory=list)
    """Their ids are libtest's names."""
    spoke: bool = False
    """It printed as libtest does; a target with `harness = false` need not."""
    failed: bool = False
    """Cargo says that its exit status was not 0."""
    fault: str = ""
    """Why its output cannot be believed. Continues "BINARY ..."."""

    def __str__(self) -> str:
        return self.source or (f"the doctest run of {self.crate}" if self.crate else "the test binary")


class _Batch:
    """From `running N tests` to `test result:`. Doctests of edition 2024 come in two."""

    def __init__(self, announced: int) -> None:
        self.announced = announced
        self.totals: Counter[Outcome] | None = None
        self.quoting = False
        """libtest is repeating what tests printed, which may look like anything."""
        self._lines: list[Case] = []
        self._failures: set[str] = set()
        self._outputs: dict[str, str] = {}
        self._quoted = ""
        self._naming_failures = False

    def take(self, line: str) -> None:
        if summary := SUMMARY.search(line):
            passed, failed, ignored, measured = map(int, summary.groups())
            # Other totals belong to a libtest program that one of the tests started.
            if passed + failed + ignored + measured == self.announced:
                totals = {Outcome.PASSED: passed + measured, Outcome.FAILED: failed, Outcome.SKIPPED: ignored}
                self.totals, self.quoting = Counter(totals), False
        # A test that prints this heading early must not hide the results that follow.
        elif line in ("failures:", "successes:") and len(self._lines) >= self.announced:
            self.quoting, self._quoted, self._naming_failures = True, "", line == "failures:"
            self._failures.clear()
        elif self.quoting:
            self._quote(line)
        else:
            self._progress(line)

    def _progress(self, line: str) -> None:
        if " ..." in line and (result := _RESULT.search(line)):
            outcome = _VERDICTS.get(result["verdict"], Outcome.UNFINISHED)
            # Stray output may stand before the line. A doctest's name can itself hold "test ".
            name = result["name"].rpartition("test ")[2] if " - " not in result["name"] else result["name"]
            self._lines.append(Case(name, outcome, message=result["reason"] or ""))
        elif line in _VERDICTS and self._lines and self._lines[-1].outcome is Outcome.UNFINISHED:
            # What the test printed came between its name and its verdict.
            self._lines[-1] = self._lines[-1]._replace(outcome=_VERDICTS[line])
        elif slow := _SLOW.fullmatch(line):
            self._lines.append(Case(slow[1], Outcome.UNFINISHED))
        elif overflow := _OVERFLOW.search(line):
            self._lines.append(Case(overflow[1], Outcome.FAILED, message=line))

    def _quote(self, line: str) -> None:
        if output := _OUTPUT.fullmatch(line):
            self._quoted, self._naming_failures = output[1], False
        elif self._quoted:
            # A panic comes last, but its backtrace would crowd it out.
            if line == "stack backtrace:":
                self._quoted = ""
            else:
                text = f"{self._outputs.get(self._quoted, '')}{line}\n"
                self._outputs[self._quoted] = text[-MAX_MESSAGE_CHARACTERS:]
        elif self._naming_failures and line.startswith("    "):
            self._failures.add(line.strip())

    def settle(self) -> tuple[list[Case], str]:
        """Return its tests, and what is wrong with them."""
        lines = self._lines
        if len({case.id for case in lines}) > self.announced:
            # trybuild and its like print lines of the same form about their own files.
            lines = [case for case in lines if _RUST_PATH.fullmatch(case.id) or DOCTEST_NAME.fullmatch(case.id)]
        by_name: dict[str, list[Case]] = {}
        for case in lines:
            by_name.setdefault(case.id, []).append(case)
        # One macro can give two doctests the same name and line.
        twins = len(lines) == self.announced and all(DOCTEST_NAME.fullmatch(name) for name in by_name)
        cases = [self._verdict(same) for same in ([[case] for case in lines] if twins else by_name.values())]
        if self.totals is None:
            return cases, f"announced {self.announced} tests and ended with no result line"
        torn = [name for name, same in by_name.items() if len({c.outcome for c in same} - {Outcome.UNFINISHED}) > 1]
        if torn and not twins:
            return cases, f"printed different results for {torn[0]}"
        if Counter(case.outcome for case in cases) != self.totals:
            return cases, "printed results that do not add up to its totals"
        return cases, ""

    def _verdict(self, lines: list[Case]) -> Case:
        name = lines[0].id
        said = {case.outcome: case for case in lines}
        if name in self._failures or Outcome.FAILED in said:
            return Case(name, Outcome.FAILED, message=self._outputs.get(name, lines[-1].message).strip())
        if Outcome.SKIPPED in said:
            return said[Outcome.SKIPPED]
        # A test's own output can hide its verdict. Then the totals and the list of failures decide.
        return Case(name, Outcome.PASSED if Outcome.PASSED in said or self.totals else Outcome.UNFINISHED)


class _Transcript:
    """The lines under one header."""

    def __init__(self, binary: Binary) -> None:
        self._binary = binary
        self._batches: list[_Batch] = []
        self._listed: list[str] = []

    @property
    def quoting(self) -> bool:
        return bool(self._batches) and self._batches[-1].quoting

    def take(self, line: str) -> None:
        running = _RUNNING.fullmatch(line)
        if running and (not self._batches or self._batches[-1].totals is not None):
            self._batches.append(_Batch(int(running[1])))
        elif line.startswith(("error: test failed", "error: doctest failed")) and not self.quoting:
            self._binary.failed = True
        elif self._batches:
            self._batches[-1].take(line)
        elif listed := _LISTED.fullmatch(line):
            self._listed.append(listed[1])
        elif end := _LIST_END.fullmatch(line):
            if int(end[1]) + int(end[2]) != len(self._listed):
                self._binary.fault = "listed tests that do not add up to its total"
            self._binary.cases += (Case(name, Outcome.LISTED) for name in self._listed)
            self._binary.spoke, self._listed = True, []

    def close(self) -> Binary:
        for batch in self._batches:
            cases, fault = batch.settle()
            self._binary.cases += cases
            self._binary.spoke, self._binary.fault = True, self._binary.fault or fault
        return self._binary


def log_lines(file: Path) -> Iterator[str]:
    with opened(file) as stream:
        yield from plain_lines(stream)


def read_binaries(lines: Iterable[str]) -> list[Binary]:
    transcripts = [_Transcript(Binary())]
    for line in lines:
        line = line[:LONGEST_LINE]
        header = _HEADER.search(line)
        if header and not transcripts[-1].quoting:
            transcripts[-1].take(line[: header.start()])
            source, executable, crate = header.groups("")
            transcripts.append(_Transcript(Binary(source, executable, crate)))
        else:
            transcripts[-1].take(line)
    headless, *binaries = (transcript.close() for transcript in transcripts)
    return [headless, *binaries] if headless.spoke else binaries


def contradictions(binaries: Iterable[Binary]) -> Iterator[Problem]:
    for binary in binaries:
        if binary.fault:
            yield Problem(Trouble.CONTRADICTION, f"{binary} {binary.fault}")
        elif binary.failed and all(case.outcome is not Outcome.FAILED for case in binary.cases):
            yield Problem(Trouble.CONTRADICTION, f"{binary} failed, but none of its tests did")


def read_libtest(file: Path) -> Report:
    """Never raises: a fault is a problem of the report. Namesakes share their id."""
    try:
        binaries = read_binaries(log_lines(file))
        uncompiled = [line for line in log_lines(file) if line.startswith("error: could not compile")]
    except UnreadableReportError as error:
        return Report(problems=(error.problem,))
    cases = [
        case._replace(id=f"{binary.source}::{case.id}" if binary.source else case.id)
        for binary in binaries
        for case in binary.cases
    ]
    problems = list(contradictions(binaries))
    if uncompiled and not binaries:
        problems.append(Problem(Trouble.NOT_BUILT, uncompiled[0].removeprefix("error: ")))
    return Report(cases, tuple(problems))
