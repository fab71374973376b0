"""Joins nextest's list of tests to its status lines, and holds those against its JUnit report."""

import json
import re
from collections.abc import Iterator, Mapping
from itertools import islice

from testguard.adapters.runner import RawEvidence, number_namesakes
from testguard.ecosystems.rust.first_plan import FIND_NEXTEST, INSTALL_NEXTEST
from testguard.ecosystems.rust.reports.libtest import log_lines
from testguard.ecosystems.rust.reports.nextest import Run, TestKey, Try, read_statuses
from testguard.ecosystems.rust.runners.cargo.build_errors import MOST_BUILD_LINES, build_problems, end_of
from testguard.ecosystems.rust.runners.cargo.modules import Modules
from testguard.ecosystems.rust.runners.nextest.binaries import binaries_of
from testguard.ecosystems.rust.runners.nextest.junit import reports_in
from testguard.ecosystems.rust.runners.nextest.verdicts import Verdict, verdict_of
from testguard.model.cases import Case, Outcome, Problem, Report, Trouble
from testguard.model.evidence import Stop
from testguard.reports.files import UnreadableReportError
from testguard.reports.junit import read_junit

_NO_NEXTEST = re.compile(r"no such (sub)?command: `nextest`|cargo-nextest: (command )?not found")
_NO_PROGRAM, _TOO_OLD = 127, 92
_REFUSALS = {
    2: "nextest refuses the options of the command",
    94: "nextest refuses a filterset",
    95: "nextest lacks an experimental feature that the configuration uses",
    96: "nextest refuses its configuration",
    104: "nextest cannot list the tests of a binary",
}
_PASS_ARGUMENTS = 'make the command pass its arguments on to `cargo nextest run`, or mark their place with "{args}"'


def read_run(raw: RawEvidence) -> Report:
    exited = raw.attempt.exit.stop is Stop.EXITED
    try:
        run = read_statuses(log_lines(raw.log)) if raw.log.stat().st_size else Run()
        listed = _listed(raw)
    except UnreadableReportError as error:
        return Report(problems=(error.problem,))
    if not run.has_started and (listed is None or raw.attempt.exit.code):
        return Report(problems=tuple(_why_nothing_ran(raw)) if exited else ())
    binaries = binaries_of(raw.tree, raw.suite.directory)
    verdicts = listed or dict.fromkeys(run.skipped, Verdict(Outcome.SKIPPED))
    for key, tries in run.tries.items():
        uses_libtest = key.binary not in binaries or binaries[key.binary].uses_libtest
        verdicts[key] = verdict_of(tries, uses_libtest=uses_libtest, was_stopped=not exited)

    modules, cases = Modules(raw.tree), {}
    for key, verdict in sorted(verdicts.items()):
        seconds = sum(each.seconds for each in run.tries.get(key, ()))
        case = Case(key.name, verdict.outcome, seconds=seconds, message=verdict.message)
        if binary := binaries.get(key.binary):
            cases[key] = modules.placed(case, binary.root, raw.suite.directory)
        else:
            cases[key] = case._replace(id=f"{key.binary}::{key.name}")

    problems = [Problem(Trouble.NOT_BUILT, f"nextest's setup script failed: {script}") for script in run.failed_scripts]
    if rigged := [cases[key].id for key, verdict in verdicts.items() if verdict.is_false_pass]:
        problems.append(Problem(Trouble.FALSE_PASS, "a test failed, and nextest was told that it passed", tests=rigged))
    if exited and run.has_started:
        problems += _disagreements(raw, run, cases)
    has_own_failure = any(tries and not tries[-1].succeeded for tries in run.tries.values())
    return Report(number_namesakes(cases.values()), tuple(problems), exit_ignores_failures=not has_own_failure)


def _listed(raw: RawEvidence) -> dict[TestKey, Verdict] | None:
    """Read what `nextest list` wrote before any test ran."""
    if raw.events is None or not raw.events.stat().st_size:
        return None
    text = next((line for line in log_lines(raw.events) if line.startswith("{")), "")
    try:
        return {
            TestKey(binary, name): Verdict(_before_the_run(test["ignored"], test["filter-match"]["status"]))
            for binary, suite in json.loads(text)["rust-suites"].items()
            for name, test in suite["testcases"].items()
        }
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        if raw.attempt.exit.code:
            return None
        raise UnreadableReportError(raw.events, "is not nextest's list of tests") from error


def _before_the_run(is_ignored: bool, match: str) -> Outcome:
    if match == "matches":
        return Outcome.LISTED
    return Outcome.SKIPPED if is_ignored else Outcome.DESELECTED


def _disagreements(raw: RawEvidence, run: Run, cases: Mapping[TestKey, Case]) -> Iterator[Problem]:
    reports = [read_junit(file) for file in reports_in(raw)]
    if not reports:
        advice = f"{_PASS_ARGUMENTS}; a `junit.path` of the project's own must lie inside the repository"
        yield Problem(Trouble.NO_REPORT, "nextest wrote no JUnit report", help=advice, detail=raw.log_excerpt())
        return
    if faults := [problem for report in reports for problem in report.problems]:
        yield from faults
        return
    reported: dict[TestKey, set[Outcome]] = {}
    for entry in (entry for report in reports for entry in report.entries):
        if entry.outcome is not Outcome.SKIPPED and not entry.owner.classname.startswith("@setup-script:"):
            reported.setdefault(TestKey(entry.owner.classname, entry.name), set()).add(entry.outcome)
    torn = [key for key in {*reported, *run.tries} if not _agrees(run.tries.get(key, []), reported.get(key, set()))]
    if torn:
        tests = sorted(cases[key].id if key in cases else "::".join(key) for key in torn)
        message = f"nextest's report and its status lines disagree about {tests[0]}"
        yield Problem(Trouble.CONTRADICTION, message, tests=tests)


def _agrees(tries: list[Try], reported: set[Outcome]) -> bool:
    """The project chooses whether the report has a flaky test as failed."""
    if not (tries and reported):
        return False
    if all(each.succeeded for each in tries):
        return reported == {Outcome.PASSED}
    return Outcome.FAILED in reported or (Outcome.FLAKY in reported and any(each.succeeded for each in tries))


def _why_nothing_ran(raw: RawEvidence) -> Iterator[Problem]:
    lines = islice(log_lines(raw.log), MOST_BUILD_LINES) if raw.log.stat().st_size else ()
    words, status = "".join(f"{line}\n" for line in lines), raw.attempt.exit.code
    tail = end_of(words)
    if _NO_NEXTEST.search(tail):
        step = f"- [sh, -c, {FIND_NEXTEST} || {INSTALL_NEXTEST}]"
        advice = f"run `{INSTALL_NEXTEST}`, or add `{step}` to the suite's `setup`"
        yield Problem(Trouble.NOT_INSTALLED, "cargo-nextest is not installed", help=advice, detail=tail)
    elif status == _TOO_OLD:
        message, advice = "cargo-nextest is older than the project requires", f"run `{INSTALL_NEXTEST} --force`"
        yield Problem(Trouble.NOT_INSTALLED, message, help=advice, detail=tail)
    elif status == _NO_PROGRAM:
        yield Problem(Trouble.NOT_INSTALLED, "a program of the command is not installed", detail=tail)
    elif not status:
        yield Problem(
            Trouble.NO_REPORT, "the command ended, and nextest ran nothing", help=_PASS_ARGUMENTS, detail=tail
        )
    elif status in _REFUSALS and "could not compile" not in tail:
        yield Problem(Trouble.NOT_BUILT, _REFUSALS[status], detail=tail)
    else:
        yield from build_problems(raw, words, has_compiled="could not compile" in tail)
