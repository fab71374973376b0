"""What a Maven run shows: Surefire's and Failsafe's reports, held against the log."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from testguard.adapters.runner import RawEvidence, number_namesakes
from testguard.ecosystems.jvm.poms import reactor
from testguard.ecosystems.jvm.runners.build_log import compile_errors, log_lines, not_installed
from testguard.ecosystems.jvm.runners.sources import Sources
from testguard.model.cases import Case, Outcome, Problem, Report, Trouble
from testguard.model.evidence import Stop
from testguard.model.paths import ancestors, folder_of, relative
from testguard.reports.junit import Entry, read_junit, without_addresses

_SUMMARY = re.compile(
    r"(?:\[\w+\] )?Tests run: (\d+), Failures: (\d+), Errors: (\d+), Skipped: \d+(?:, Flakes: (\d+))?"
)
_CRASH = re.compile(
    r"\[ERROR\].*(?:forked VM terminated|error in the forked process|timeout (?:or other error )?in the fork"
    r"|Error occurred in starting fork|SurefireBooterForkException)"
)
_STOPPED = re.compile(
    r"\[(?:ERROR|FATAL)\] +(?:Failed to execute goal|Plugin |Non-\w+ |The (?:build|goal) |No plugin )"
)
_TESTS_FAILED = re.compile(r"There (?:are|is|was) (?:test failures|\d+ flakes?|a flake)")
_NO_TESTS = re.compile(r"No tests (?:were executed|to run|matching)")
_OFFLINE = re.compile(r"offline mode|system is offline|No plugin found for prefix")
_STACK_NOISE = re.compile(r"\n\s+at (?:org\.junit\.|org\.testng\.|java\.base/|org\.apache\.maven\.surefire\.).*")


def class_of(test_id: str) -> str:
    """Ids are `[MODULE/]CLASS#METHOD`; a build may add `(SUFFIX)` to the class."""
    return test_id.partition("#")[0].rpartition("/")[2].partition("(")[0].strip()


@dataclass
class _Log:
    tests: int = 0
    failures: int = 0
    flakes: int = 0
    succeeded: bool = False
    crashes: list[str] = field(default_factory=list)
    stops: list[str] = field(default_factory=list)
    """The errors that ended the build of a module."""


def read_run(raw: RawEvidence) -> Report:
    sources, modules, log = Sources(raw.tree), reactor(raw.tree, raw.suite.directory), _read_log(raw.log)
    by_report: dict[str, list[Case]] = {}
    problems: list[Problem] = []
    for path, file in sorted(raw.reports.items()):
        if "/junitreports/" not in path:  # TestNG's own copy of the same results.
            report, module = read_junit(file), next((folder for folder in ancestors(path) if folder in modules), ".")
            by_report[path] = [_case(entry, module, raw.suite.directory, sources) for entry in report.entries]
            problems += report.problems
    cases = [case for found in by_report.values() for case in found]
    if raw.attempt.exit.stop is Stop.EXITED:
        problems += _problems(raw, log, cases)
    if log.flakes:
        cases = _with_split_retries_joined(by_report)
    # JUnit 4 reports an ignored class as one entry with no method.
    whole = {case for case in cases if case.outcome is Outcome.SKIPPED and "#" not in case.id}
    return Report(
        number_namesakes(case for case in cases if case not in whole),
        tuple(problems),
        frozenset(case.path for case in whole if case.path),
        exit_ignores_failures=True,
    )


def _case(entry: Entry, module: str, directory: str, sources: Sources) -> Case:
    classname = entry.owner.classname or entry.owner.suite
    test = "" if entry.name == classname else entry.name
    path, names, line = sources.origin(classname.partition("(")[0], test, module)
    prefix = "" if module == directory else relative(module, directory) + "/"
    test_id = without_addresses(f"{prefix}{classname}#{test}" if test else f"{prefix}{classname}")
    return Case(test_id, entry.outcome, path, names, line, entry.seconds, _STACK_NOISE.sub("", entry.message))


def _with_split_retries_joined(by_report: dict[str, list[Case]]) -> list[Case]:
    """With nested classes, Surefire can put a test's failure in one file and its passing rerun in another."""
    places: defaultdict[tuple[str, str], list[tuple[str, Case]]] = defaultdict(list)
    for path, cases in by_report.items():
        for case in cases:
            places[folder_of(path), case.id].append((path, case))
    joined = []
    for found in places.values():
        cases = [case for _, case in found]
        failed = [case for case in cases if case.outcome is Outcome.FAILED]
        passed = any(case.outcome in (Outcome.PASSED, Outcome.FLAKY) for case in cases)
        # Two results in one file are namesakes, not a test and its rerun.
        retried = failed and passed and len(dict(found)) == len(found)
        joined += [failed[0]._replace(outcome=Outcome.FLAKY)] if retried else cases
    return joined


def _read_log(file: Path) -> _Log:
    log = _Log()
    for line in log_lines(file):
        if summary := _SUMMARY.fullmatch(line):
            log.tests += int(summary[1])
            log.failures += int(summary[2]) + int(summary[3])
            log.flakes += int(summary[4] or 0)
        elif _CRASH.match(line):
            log.crashes.append(line)
        elif _STOPPED.match(line) and not _TESTS_FAILED.search(line):
            log.stops.append(line)
        log.succeeded |= line.endswith("BUILD SUCCESS")
    return log


def _problems(raw: RawEvidence, log: _Log, cases: list[Case]) -> Iterator[Problem]:
    exit_code = raw.attempt.exit.code
    failed = sum(case.outcome is Outcome.FAILED for case in cases)
    if log.crashes:
        yield Problem(Trouble.CONTRADICTION, "a JVM ended before its tests did", detail=log.crashes[0])
    elif not raw.reports and (log.tests or not (exit_code or log.succeeded or raw.attempt.shard)):
        yield Problem(
            Trouble.NO_REPORT,
            "Maven left no report in surefire-reports or failsafe-reports",
            help="if the build moves its reports, name them under `reports` in the plan",
            detail=raw.log_excerpt(),
        )
    elif log.failures > failed:
        # Two executions of one class write the same file, and the later wins.
        yield Problem(
            Trouble.CONTRADICTION,
            f"Maven's log counts {log.failures} failed, and its reports show {failed}",
            help="give each execution its own `reportNameSuffix`, and keep its reports",
        )
    if exit_code and not log.crashes:
        yield from _why_it_stopped(raw, log)


def _why_it_stopped(raw: RawEvidence, log: _Log) -> list[Problem]:
    detail = "\n".join(log.stops[:5]) or ("" if raw.reports else raw.log_excerpt())
    if missing := not_installed(detail, _OFFLINE, "[mvn, -B, verify, -Dmaven.test.failure.ignore]"):
        return [missing]
    if not log.stops:
        return []
    if all(map(_NO_TESTS.search, log.stops)):
        return [Problem(Trouble.NOTHING_FOUND, "Maven found no tests in a module that must have some", detail=detail)]
    return compile_errors(raw) or [Problem(Trouble.NOT_BUILT, "the Maven build failed", detail=detail)]
