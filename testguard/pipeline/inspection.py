"""What TestGuard reads in one report, of any format that it knows."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from operator import attrgetter
from pathlib import Path

from testguard.ecosystems.javascript.reports.jest import read_jest
from testguard.ecosystems.javascript.reports.playwright import read_playwright
from testguard.ecosystems.rust.reports.libtest import read_libtest
from testguard.model.cases import Case, Outcome, Problem, Report
from testguard.model.codes import Code
from testguard.model.finding import Finding, GateError
from testguard.model.inspection import EntryCounts, Inspection
from testguard.model.measures import Metric
from testguard.reports.coverage import coverage_format, read_coverage
from testguard.reports.files import UnreadableReportError, head, load_json
from testguard.reports.junit import Entry, read_junit
from testguard.reports.mutation import mutation_format, read_mutation
from testguard.reports.xml_stream import root_tag
from testguard.rules.problems import problem_finding

_MOST_LISTED = 100
_TEST_READERS: dict[str, Callable[[Path], Report]] = {
    "jest-json": read_jest,
    "playwright-json": read_playwright,
    "libtest": read_libtest,
}
_LIBTEST = re.compile(r"^(running \d+ tests?\s*$|\s*(Compiling|Finished|Running|Updating|Downloading) )", re.MULTILINE)
_HELP = {
    Code.REPORT_UNREADABLE: "write the report again; the tool must run to its end",
    Code.REPORT_CONTRADICTED: "read the runner's own output to see what broke the run",
}


def inspect_report(file: Path) -> Inspection:
    name = None
    try:
        name = _format_of(file)
        return _inspect(file, name)
    except GateError as error:
        return Inspection(format=name, findings=(_outside_a_run(error.finding),))


def _format_of(file: Path) -> str:
    start = head(file)
    name = coverage_format(file)
    if name is None and start.startswith("<"):
        name = "pit" if root_tag(file) == "mutations" else "junit"
    elif name is None and start.startswith("{"):
        document = load_json(file)
        tests = {"testResults": "jest-json", "suites": "playwright-json"}
        name = mutation_format(document) or next((tests[key] for key in tests if key in document), None)
    elif name is None and _LIBTEST.search(start):
        name = "libtest"
    if name is None:
        raise UnreadableReportError(
            file,
            "is not a test, coverage or mutation report that TestGuard knows",
            help="see `testguard inspect --help` for the formats",
        )
    return name


def _inspect(file: Path, name: str) -> Inspection:
    if name == "junit":
        junit = read_junit(file)
        return _of_tests(name, junit.entries, junit.problems)
    if name in _TEST_READERS:
        report = _TEST_READERS[name](file)
        return _of_tests(name, report.cases, report.problems)
    if name not in ("cobertura", "jacoco", "lcov"):
        return Inspection(format=name, metrics={"mutation": read_mutation(file)})
    files = read_coverage(file).files.values()
    lines = [ran for covered in files for ran in covered.lines.values()]
    branches = [pair for covered in files for pair in covered.branches.values()]
    metrics = {
        "lines": Metric(covered=sum(lines), total=len(lines)),
        "branches": Metric(covered=sum(taken for taken, _ in branches), total=sum(total for _, total in branches)),
    }
    return Inspection(format=name, metrics=metrics)


def _of_tests(name: str, tests: Sequence[Case | Entry], problems: Sequence[Problem]) -> Inspection:
    tally = Counter(map(attrgetter("outcome"), tests))
    passed, flaky = tally[Outcome.PASSED], tally[Outcome.FLAKY]
    failed = tally[Outcome.FAILED] + tally[Outcome.UNFINISHED]
    skipped = len(tests) - passed - failed - flaky
    findings = [_outside_a_run(problem_finding(problem)) for problem in problems]
    for outcome, code, what, remedy in (
        (Outcome.FAILED, Code.TEST_FAILED, "failed", None),
        (Outcome.UNFINISHED, Code.TEST_FAILED, "never finished", None),
        (Outcome.FLAKY, Code.FLAKY, "passed only on a retry", "make the test reliable"),
    ):
        noted = [test for test in tests if test.outcome is outcome][:_MOST_LISTED] if tally[outcome] else []
        findings += [Finding.of(code, f"{t.id} {what}", help=remedy, tests=[t.id], detail=t.message) for t in noted]
    if not findings and not passed:
        findings.append(Finding.of(Code.NO_TESTS, "no test passed"))
    counts = EntryCounts(entries=len(tests), passed=passed, failed=failed, skipped=skipped, flaky=flaky)
    return Inspection(format=name, counts=counts, findings=tuple(findings))


def _outside_a_run(finding: Finding) -> Finding:
    """The usual remedies point to a bundle, and here there is none."""
    if finding.help != finding.code.remedy:
        return finding
    return finding.model_copy(update={"help": _HELP.get(finding.code, finding.help)})
